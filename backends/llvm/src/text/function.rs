//! Prints a function body as LLVM assembly.

use super::{Printer, display_list, display_with, format_keyword};
use crate::numbering::find_wrapped_local;
use crate::{Attachment, BinaryOp, Body, InstructionFlags, Op, Predicate, Type, Types, Value, ValueKind};
use hlslc_support::{Id, Map};
use std::fmt::{self, Display, Formatter};

pub(super) struct BodyPrinter<'a> {
    printer: &'a Printer<'a>,
    body: &'a Body,
    /// Slot numbers of arguments, instruction results and blocks.
    slots: Map<Value, usize>,
    /// Formatted metadata attachments of each instruction.
    attachments: Map<Value, String>,
}

impl<'a> BodyPrinter<'a> {
    pub fn new(printer: &'a Printer<'a>, body: &'a Body) -> Self {
        let results = |block| body.iter_block_instructions(block).filter(|&value| body[value].ty != Types::VOID);
        let locals = body.blocks().iter().flat_map(|&block| [block.into()].into_iter().chain(results(block)));
        let slots = (0..body.parameters.len()).map(Value::from_argument_index).chain(locals).zip(0..).collect();
        let mut attachments = Map::<Value, String>::default();
        for &(value, kind, node) in &body.attachments {
            let text = format!(", !{} {}", Attachment::NAMES[kind as usize], printer.display_node(Some(node)));
            attachments.entry(value).or_default().push_str(&text);
        }
        Self { printer, body, slots, attachments }
    }

    fn write_value(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        match (self.slots.get(&value), find_wrapped_local(self.printer.module, value)) {
            (Some(slot), _) => write!(f, "%{slot}"),
            (_, Some(wrapped)) => self.display_typed_value(wrapped).fmt(f),
            _ if value.kind() == ValueKind::Metadata => self.printer.display_node(Some(Id::new(value.index()))).fmt(f),
            _ => self.printer.write_constant(f, value),
        }
    }

    fn display_value(&self, value: Value) -> impl Display {
        display_with(move |f| self.write_value(f, value))
    }

    fn display_typed_value(&self, value: Value) -> impl Display {
        let ty = self.body.get_value_type(self.printer.module, value);
        display_with(move |f| write!(f, "{} {}", self.printer.display_type(ty), self.display_value(value)))
    }

    fn display_typed_values(&self, values: &[Value]) -> impl Display {
        display_list(values.iter().map(|&value| self.display_typed_value(value)))
    }

    fn write_instruction(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let printer = self.printer;
        let types = &self.printer.module.types;
        let instruction = self.body[value];
        let operands = self.body.operands(value);
        let ty = printer.display_type(instruction.ty);
        let typed_operands = self.display_typed_values(operands);
        let fast = if instruction.fast { " fast" } else { "" };
        let modifiers = display_with(|f| {
            let keywords = instruction.flags - InstructionFlags::MAY_BE_OUT_OF_BOUNDS;
            keywords.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))
        });
        let binary_operands = display_with(|f| {
            write!(
                f,
                "{fast}{modifiers} {}, {}",
                self.display_typed_value(operands[0]),
                self.display_value(operands[1])
            )
        });
        match instruction.op {
            Op::Binary(op) => match (op, &types[types.get_element_type(instruction.ty)]) {
                (BinaryOp::SDiv | BinaryOp::SRem, Type::Float(_)) => {
                    write!(f, "f{}{binary_operands}", &format_keyword(op)[1..])
                }
                (_, Type::Float(_)) => write!(f, "f{}{binary_operands}", format_keyword(op)),
                _ => write!(f, "{}{binary_operands}", format_keyword(op)),
            },
            Op::Compare(predicate) => {
                let mnemonic = format_keyword(predicate);
                let is_float = (predicate as u8) < Predicate::Eq as u8;
                let (kind, mnemonic) = if is_float { ('f', &mnemonic[1..]) } else { ('i', &mnemonic[..]) };
                write!(
                    f,
                    "{kind}cmp{fast} {mnemonic} {}, {}",
                    self.display_typed_value(operands[0]),
                    self.display_value(operands[1])
                )
            }
            Op::Cast(op) => write!(f, "{} {typed_operands} to {ty}", format_keyword(op)),
            Op::Select | Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => {
                write!(f, "{} {typed_operands}", format_keyword(instruction.op))
            }
            Op::Call => write!(
                f,
                "call {ty} {}({})",
                self.display_value(operands[0]),
                self.display_typed_values(&operands[1..])
            ),
            Op::Phi => {
                let edge =
                    |edge: &[Value]| format!("[ {}, {} ]", self.display_value(edge[0]), self.display_value(edge[1]));
                write!(f, "phi {ty} {}", display_list(operands.chunks(2).map(edge)))
            }
            Op::ExtractValue(index) => write!(f, "extractvalue {typed_operands}, {index}"),
            Op::InsertValue(index) => write!(f, "insertvalue {typed_operands}, {index}"),
            Op::Alloca { alignment } => {
                write!(
                    f,
                    "alloca {}{}",
                    printer.display_type(types.get_element_type(instruction.ty)),
                    display_alignment(alignment)
                )
            }
            Op::ElementPointer => {
                let pointee = types.get_element_type(self.body.get_value_type(printer.module, operands[0]));
                let inbounds =
                    if instruction.flags.contains(InstructionFlags::MAY_BE_OUT_OF_BOUNDS) { "" } else { " inbounds" };
                write!(f, "getelementptr{inbounds} {}, {typed_operands}", printer.display_type(pointee))
            }
            Op::Load { alignment } => {
                write!(f, "load{modifiers} {ty}, {typed_operands}{}", display_alignment(alignment))
            }
            Op::Store { alignment } => {
                write!(
                    f,
                    "store{modifiers} {}{}",
                    self.display_typed_values(&[operands[1], operands[0]]),
                    display_alignment(alignment)
                )
            }
            Op::Atomic(op) => write!(f, "atomicrmw {} {typed_operands} seq_cst", format_keyword(op)),
            Op::CompareExchange => write!(f, "cmpxchg {typed_operands} seq_cst seq_cst"),
            Op::Branch => write!(f, "br {typed_operands}"),
            Op::Switch => {
                writeln!(f, "switch {} [", self.display_typed_values(&operands[..2]))?;
                operands[2..].chunks(2).try_for_each(|case| writeln!(f, "    {}", self.display_typed_values(case)))?;
                f.write_str("  ]")
            }
            Op::Return if operands.is_empty() => f.write_str("ret void"),
            Op::Return => write!(f, "ret {typed_operands}"),
            Op::Unreachable => f.write_str("unreachable"),
        }
    }

    /// Writes the attachments, debug location and comment that follow instruction `value`.
    fn write_instruction_suffix(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let module = self.printer.module;
        let instruction = self.body[value];
        f.write_str(self.attachments.get(&value).map_or("", String::as_str))?;
        if let Some(Some(location)) = module.locations.get(instruction.location as usize) {
            let scope = self.printer.display_node(Some(location.scope));
            let inlined_at = self.printer.display_node(location.inlined_at);
            write!(
                f,
                ", !dbg !DILocation(line: {}, column: {}, scope: {scope}, inlinedAt: {inlined_at})",
                location.line, location.column
            )?;
        }
        if instruction.op == Op::Call
            && let [callee, first, ..] = *self.body.operands(value)
            && let Some(callee) = callee.as_function()
            && let Some(comment) =
                (self.printer.comment)(&module.functions[callee].name, module.get_constant_bits(first))
        {
            write!(f, "  ; {comment}")?;
        }
        writeln!(f)
    }
}

fn display_alignment(bytes: u8) -> impl Display {
    display_with(move |f| if bytes > 0 { write!(f, ", align {bytes}") } else { Ok(()) })
}

impl Display for BodyPrinter<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(" {\n")?;
        for &block in self.body.blocks() {
            if block != Body::ENTRY {
                writeln!(f, "\n; <label>:{}", self.slots[&block.into()])?;
            }
            for value in self.body.iter_block_instructions(block) {
                f.write_str("  ")?;
                if let Some(slot) = self.slots.get(&value) {
                    write!(f, "%{slot} = ")?;
                }
                self.write_instruction(f, value)?;
                self.write_instruction_suffix(f, value)?;
            }
        }
        f.write_str("}\n")
    }
}
