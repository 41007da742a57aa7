//! The disassembler. It generates ID names that are stable under small changes to the module.

use hlslc_support::{Map, Set};
use rspirv::binary::{Consumer, Disassemble, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{GlslStd450Op, NonsemanticShaderDebuginfo100Op, Op};
use std::fmt::Write;

/// Maximum length of a generated name. Composite names contain their element names, so they are truncated.
const MAX_NAME_LENGTH: usize = 48;

/// Returns the module in SPIRV-Tools assembly syntax, or `None` if `words` cannot be parsed as a SPIR-V module.
pub fn disassemble(words: &[u32]) -> Option<String> {
    let mut listing = Listing::default();
    parse_words(words, &mut listing).ok()?;
    let printer = Printer::new(&listing.instructions);
    let mut text = format!("; SPIR-V {}.{}\n", listing.version.0, listing.version.1);
    for instruction in &listing.instructions {
        printer.print_instruction(instruction, &mut text).ok()?;
    }
    Some(text)
}

#[derive(Default)]
struct Listing {
    version: (u8, u8),
    instructions: Vec<Instruction>,
}

impl Consumer for Listing {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.version = header.version();
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.instructions.push(instruction);
        ParseAction::Continue
    }
}

#[derive(Default)]
struct Printer<'a> {
    names: Map<u32, String>,
    definitions: Map<u32, &'a Instruction>,
}

impl<'a> Printer<'a> {
    fn new(instructions: &'a [Instruction]) -> Self {
        let mut printer = Self::default();
        let mut debug_names = Map::default();
        let mut counts = Map::<String, u32>::default();
        let mut used_names = Set::default();
        for instruction in instructions {
            if let (Op::Name, [Operand::IdRef(id), Operand::LiteralString(name)]) =
                (instruction.class.opcode, &instruction.operands[..])
            {
                debug_names.insert(*id, name);
            }
            let Some(id) = instruction.result_id else { continue };
            printer.definitions.insert(id, instruction);
            let stem = debug_names.get(&id).map_or_else(|| printer.generate_name(instruction), |name| name.to_string());
            let sanitize = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
            let stem: String = stem.chars().take(MAX_NAME_LENGTH).map(sanitize).collect();
            let mut name = stem.clone();
            let count = counts.entry(stem.clone()).or_default();
            while !used_names.insert(name.clone()) {
                *count += 1;
                name = format!("{stem}_{count}");
            }
            printer.names.insert(id, name);
        }
        printer
    }

    /// Generates a name for a result that has no `OpName`.
    fn generate_name(&self, instruction: &Instruction) -> String {
        let operands =
            || (0..instruction.operands.len()).map(|index| self.format_operand(instruction, index).replace('%', ""));
        let ty = || instruction.result_type.map(|id| self.get_name(id)).unwrap_or_default();
        let kind = instruction.class.opname.trim_start_matches("Type").to_lowercase();
        match (instruction.class.opcode, &operands().take(3).collect::<Vec<_>>()[..]) {
            (Op::TypeInt, [bits, signed]) => format!("{}{bits}", if signed == "0" { 'u' } else { 'i' }),
            (Op::TypeFloat, [bits]) => format!("f{bits}"),
            (Op::TypeVector | Op::TypeMatrix, [element, count]) => format!("{element}x{count}"),
            (Op::TypePointer, [class, pointee]) => format!("{class}_{pointee}"),
            (Op::TypeArray | Op::TypeRuntimeArray, parts) => format!("array_{}", parts.join("_")),
            (Op::Constant, [value]) => format!("{}_{}", ty(), value.replace('-', "n")),
            (Op::ConstantComposite | Op::ConstantNull, _) => format!("const_{}", ty()),
            (Op::ExtInstImport, [name]) => name.trim_matches('"').into(),
            (Op::ExtInst, [_, name, ..]) if name.starts_with(char::is_alphabetic) => name.to_lowercase(),
            _ => kind,
        }
    }

    fn get_name(&self, id: u32) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    fn format_literal(&self, ty: Option<u32>, bits: u64) -> String {
        use Operand::LiteralBit32 as Number;
        let definition = ty.and_then(|id| self.definitions.get(&id));
        let float = |value: f64, text: String| if value.is_finite() { text } else { format!("!{bits:#x}") };
        match definition.map(|definition| (definition.class.opcode, &definition.operands[..])) {
            Some((Op::TypeFloat, [Number(16)])) => float(f64::NAN, String::new()),
            Some((Op::TypeFloat, [Number(32)])) => {
                let value = f32::from_bits(bits as u32);
                float(value.into(), format!("{value:?}"))
            }
            Some((Op::TypeFloat, _)) => float(f64::from_bits(bits), format!("{:?}", f64::from_bits(bits))),
            Some((Op::TypeInt, [Number(64), Number(1)])) => (bits as i64).to_string(),
            Some((Op::TypeInt, [_, Number(1)])) => (bits as i32).to_string(),
            _ => bits.to_string(),
        }
    }

    fn get_extended_opcode_name(&self, instruction: &Instruction, number: u32) -> Option<String> {
        let set = self.definitions.get(&instruction.operands.first()?.id_ref_any()?)?;
        let Some(Operand::LiteralString(set)) = set.operands.first() else { return None };
        match set.as_str() {
            "GLSL.std.450" => GlslStd450Op::from_u32(number).map(|op| format!("{op:?}")),
            crate::debug::DEBUG_INFO_SET => {
                NonsemanticShaderDebuginfo100Op::from_u32(number).map(|op| format!("{op:?}"))
            }
            _ => None,
        }
    }

    fn format_operand(&self, instruction: &Instruction, index: usize) -> String {
        let is_constant = matches!(instruction.class.opcode, Op::Constant | Op::SpecConstant);
        match &instruction.operands[index] {
            Operand::LiteralBit32(bits) if is_constant => {
                self.format_literal(instruction.result_type, u64::from(*bits))
            }
            Operand::LiteralBit64(bits) if is_constant => self.format_literal(instruction.result_type, *bits),
            Operand::LiteralString(text) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            Operand::LiteralExtInstInteger(number) => {
                self.get_extended_opcode_name(instruction, *number).unwrap_or_else(|| number.to_string())
            }
            other => other.id_ref_any().map_or_else(|| other.disassemble(), |id| format!("%{}", self.get_name(id))),
        }
    }

    fn print_instruction(&self, instruction: &Instruction, text: &mut String) -> std::fmt::Result {
        if instruction.class.opcode == Op::Function {
            writeln!(text)?;
        }
        let result = instruction.result_id.map(|id| format!("%{} =", self.get_name(id))).unwrap_or_default();
        write!(text, "{result:>24} Op{}", instruction.class.opname)?;
        if let Some(ty) = instruction.result_type {
            write!(text, " %{}", self.get_name(ty))?;
        }
        for index in 0..instruction.operands.len() {
            write!(text, " {}", self.format_operand(instruction, index))?;
        }
        writeln!(text)
    }
}
