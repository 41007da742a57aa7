//! Printer for the textual IR format.

use super::{ACCESS_PREFIXES, parse_object_name, parse_primitive_type};
use crate::{Constant, Function, Linkage, Module, Op, Scalar, Type, TypeKind, Value, ValueKind, fold};
use hlslc_support::{Set, Symbol};
use std::fmt::{self, Display, Formatter};

/// A module with a unique label for each struct and each global.
struct ModulePrinter<'a> {
    module: &'a Module,
    structs: Vec<String>,
    globals: Vec<String>,
}

struct DisplayWith<'a, T>(&'a ModulePrinter<'a>, T);

fn quote_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// Returns `name`, quoted unless it is an identifier that is not a type name or keyword.
fn format_label(name: &str) -> String {
    let is_letter = |character: char| character.is_ascii_alphabetic() || character == '$';
    let is_word = name.starts_with(is_letter)
        && name.chars().all(|character| is_letter(character) || matches!(character, '0'..='9' | '_' | '.'));
    let is_reserved =
        parse_primitive_type(name).is_some() || parse_object_name(name).is_some() || matches!(name, "true" | "false");
    if is_word && !is_reserved { name.to_owned() } else { quote_string(name) }
}

/// Returns a unique label for each of `names`. A duplicate name gets its position as a suffix.
fn make_unique_labels(module: &Module, names: impl Iterator<Item = Symbol>) -> Vec<String> {
    let mut taken = Set::default();
    let distinct = |(position, name): (usize, Symbol)| {
        let mut name = module.names[name].to_owned();
        while !taken.insert(name.clone()) {
            name += &format!(".{position}");
        }
        format_label(&name)
    };
    names.enumerate().map(distinct).collect()
}

impl<'a> ModulePrinter<'a> {
    fn new(module: &'a Module) -> Self {
        let structs =
            make_unique_labels(module, module.types.structs.values().iter().map(|definition| definition.name));
        Self {
            module,
            structs,
            globals: make_unique_labels(module, module.globals.values().iter().map(|global| global.name)),
        }
    }

    fn format_name(&self, name: Symbol) -> String {
        format_label(&self.module.names[name])
    }
}

fn write_comma_separated<T: Display>(f: &mut Formatter, items: impl IntoIterator<Item = T>) -> fmt::Result {
    items
        .into_iter()
        .enumerate()
        .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
}

impl Display for DisplayWith<'_, Type> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let printer = self.0;
        match printer.module.types.get_kind(self.1) {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Scalar(scalar) => f.write_str(scalar.name()),
            TypeKind::Vector(scalar, width) => write!(f, "{}x{width}", scalar.name()),
            TypeKind::Matrix(scalar, rows, columns) => write!(f, "{}x{rows}x{columns}", scalar.name()),
            TypeKind::Array(element, 0) => write!(f, "[{}]", DisplayWith(printer, element)),
            TypeKind::Array(element, length) => write!(f, "[{}; {length}]", DisplayWith(printer, element)),
            TypeKind::Struct(id) => f.write_str(&printer.structs[id.index()]),
            TypeKind::Pointer(pointee) => write!(f, "*{}", DisplayWith(printer, pointee)),
            TypeKind::Object(object) => {
                write!(f, "{}{:?}", ACCESS_PREFIXES[object.access as usize].0, object.kind)?;
                if object.element == Type::VOID {
                    Ok(())
                } else {
                    write!(f, "<{}>", DisplayWith(printer, object.element))
                }
            }
        }
    }
}

fn write_scalar(f: &mut Formatter, scalar: Scalar, bits: u64) -> fmt::Result {
    let name = scalar.name();
    let number = fold::to_float(scalar, bits);
    match scalar {
        Scalar::Bool => write!(f, "{}", bits != 0),
        _ if scalar.is_integer() => write!(f, "{}{name}", fold::to_integer(scalar, bits)),
        _ if !number.is_finite() => write!(f, "{bits:#x}{name}"),
        Scalar::F64 => write!(f, "{number:?}{name}"),
        _ => write!(f, "{:?}{name}", number as f32),
    }
}

impl Display for DisplayWith<'_, Value> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let printer = self.0;
        let value = self.1;
        let constants = &self.0.module.constants;
        match (value.get_kind(), constants.get(value)) {
            (_, Some(Constant::Scalar(bits))) => write_scalar(f, constants.get_type(value).get_component_type(), bits),
            (_, Some(Constant::Composite(parts))) => {
                write!(f, "{}{{", DisplayWith(printer, constants.get_type(value)))?;
                write_comma_separated(f, parts.iter().map(|&part| DisplayWith(printer, part)))?;
                f.write_str("}")
            }
            (_, Some(Constant::Zero)) => write!(f, "{}{{}}", DisplayWith(printer, constants.get_type(value))),
            (_, Some(Constant::String(text))) => f.write_str(&quote_string(&printer.module.names[text])),
            (ValueKind::Inst(index), _) => write!(f, "%{index}"),
            (ValueKind::Global(id), _) => write!(f, "@{}", printer.globals[id.index()]),
            (ValueKind::Immediate(number), _) => write!(f, "#{number}"),
            _ => f.write_str("_"),
        }
    }
}

impl Display for DisplayWith<'_, &Function> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let printer = self.0;
        let function = self.1;
        let keyword = match function.signature.linkage {
            Linkage::Internal => "function",
            Linkage::Export => "export",
            Linkage::Import => "import",
        };
        write!(f, "{keyword} {}(", printer.format_name(function.signature.name))?;
        write_comma_separated(f, function.signature.parameters.iter().map(|&ty| DisplayWith(printer, ty)))?;
        writeln!(f, ") -> {} {{", DisplayWith(printer, function.signature.result))?;
        let mut depth = 1usize;
        for (index, inst) in function.insts.iter().enumerate().filter(|(_, inst)| inst.op != Op::Nop) {
            let opens = inst.op.is_region_header();
            let starts_next_block = matches!(inst.op, Op::Else | Op::Case | Op::Continuing);
            depth = depth.saturating_sub(usize::from(starts_next_block || inst.op == Op::End));
            write!(f, "{:1$}%{index}", "", 2 * depth)?;
            if inst.ty != Type::VOID {
                write!(f, ": {}", DisplayWith(printer, inst.ty))?;
            }
            let operands = function.get_operands(index);
            let operands = &operands[..operands.len() - usize::from(opens)];
            write!(f, " = {}{}", inst.op.info().name, if operands.is_empty() { "" } else { " " })?;
            write_comma_separated(f, operands.iter().map(|&operand| DisplayWith(printer, operand)))?;
            inst.flags.iter_names().try_for_each(|(name, _)| write!(f, " !{}", name.to_lowercase()))?;
            writeln!(f)?;
            depth += usize::from(opens || starts_next_block);
        }
        writeln!(f, "}}")
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let printer = &ModulePrinter::new(self);
        for (definition, label) in self.types.structs.values().iter().zip(&printer.structs) {
            write!(f, "struct {label} {{ ")?;
            write_comma_separated(
                f,
                definition
                    .members
                    .iter()
                    .map(|member| format!("{}: {}", printer.format_name(member.name), DisplayWith(printer, member.ty))),
            )?;
            writeln!(f, " }}")?;
        }
        for (global, label) in self.globals.values().iter().zip(&printer.globals) {
            write!(f, "{:?} @{label}: {}", global.storage, DisplayWith(printer, global.ty))?;
            global.initializer.into_iter().try_for_each(|value| write!(f, " = {}", DisplayWith(printer, value)))?;
            writeln!(f)?;
        }
        for entry in &self.entry_points {
            write!(f, "entry {} {} ", entry.stage.name(), printer.format_name(entry.name))?;
            let roots = [entry.function].into_iter().chain(entry.patch_constant_function);
            write_comma_separated(f, roots.map(|root| format!("#{}", root.index())))?;
            writeln!(f)?;
        }
        self.functions.values().iter().try_for_each(|function| write!(f, "\n{}", DisplayWith(printer, function)))
    }
}

pub fn format_function(module: &Module, function: &Function) -> String {
    DisplayWith(&ModulePrinter::new(module), function).to_string()
}
