//! Writes the bitcode block of a function body.

use super::{FIRST_ATTACHMENT, METADATA_VALUE, Writer, block, encode_alignment, encode_signed, encode_type};
use crate::numbering::iter_local_metadata;
use crate::{Body, InstructionFlags, Op, Types, Value, ValueKind};

const FAST_MATH: u64 = 0x1f;
const SEQUENTIALLY_CONSISTENT: u64 = 6;
const CROSS_THREAD: u64 = 1;

/// Value and block numbering of a function body.
struct FunctionNumbering<'a> {
    body: &'a Body,
    instructions: Vec<u32>,
    blocks: Vec<u32>,
    first_argument: u32,
    /// Value number of the next result. Relative operands are offsets from this number.
    next_value_number: u32,
}

impl<'a> FunctionNumbering<'a> {
    fn new(body: &'a Body, first_argument: u32, first_instruction: u32) -> Self {
        let (instruction_bound, block_bound) = body.get_index_bounds();
        let mut instructions = vec![0; instruction_bound];
        let mut blocks = vec![0; block_bound];
        let mut next = first_instruction;
        for (number, &block) in (0..).zip(body.blocks()) {
            blocks[block.0 as usize] = number;
            for value in body.iter_block_instructions(block) {
                instructions[value.index()] = next;
                next += u32::from(body[value].ty != Types::VOID);
            }
        }
        Self { body, instructions, blocks, first_argument, next_value_number: first_instruction }
    }
}

impl Writer<'_> {
    pub(super) fn write_function(&mut self, body: &Body) {
        const DECLARE_BLOCKS: u32 = 1;
        const DEBUG_LOC_AGAIN: u32 = 33;
        const DEBUG_LOC: u32 = 35;
        let first_argument = self.numbering.count_values();
        let first_constant = first_argument + body.parameters.len() as u32;
        let constants = self.numbering.number_local_constants(body, first_constant);
        let mut locals = FunctionNumbering::new(body, first_argument, first_constant + constants.len() as u32);
        self.stream.write_record(DECLARE_BLOCKS, &[body.blocks().len() as u32]);
        if !constants.is_empty() {
            self.write_constants(&constants);
        }
        if !self.module.locations.is_empty() {
            self.write_block(block::METADATA, |this| this.write_local_metadata(&locals));
        }
        let mut last_location = None;
        for value in body.iter_instructions() {
            let code = self.encode_instruction(&locals, value);
            self.flush_record(code);
            locals.next_value_number += u32::from(body[value].ty != Types::VOID);
            match self.module.locations.get(body[value].location as usize) {
                Some(&Some(location)) if last_location.replace(location) == Some(location) => {
                    self.flush_record(DEBUG_LOC_AGAIN)
                }
                Some(&Some(location)) => {
                    let scope = self.encode_optional_node(Some(location.scope));
                    let inlined_at = self.encode_optional_node(location.inlined_at);
                    self.stream
                        .write_record(DEBUG_LOC, &[location.line.into(), location.column.into(), scope, inlined_at]);
                }
                _ => {}
            }
        }
        if !body.attachments.is_empty() {
            self.write_block(block::ATTACHMENTS, |this| this.write_attachments(body));
        }
        self.numbering.clear_local_constants(&constants);
    }

    fn write_local_metadata(&mut self, locals: &FunctionNumbering) {
        for (index, (wrapper, value)) in iter_local_metadata(self.module, locals.body).enumerate() {
            self.numbering.set_number(wrapper, self.numbering.metadata.len() + index);
            let ty = encode_type(locals.body.get_value_type(self.module, value));
            self.stream.write_record(METADATA_VALUE, &[ty, self.get_absolute_number(locals, value).into()]);
        }
    }

    fn write_attachments(&mut self, body: &Body) {
        const ATTACHMENT: u32 = 11;
        let mut positions = vec![0; body.get_index_bounds().0];
        for (position, value) in (0..).zip(body.iter_instructions()) {
            positions[value.index()] = position;
        }
        let mut attachments = body.attachments.clone();
        attachments.sort_by_key(|&(value, ..)| positions[value.index()]);
        for group in attachments.chunk_by(|left, right| left.0 == right.0) {
            self.record.push(positions[group[0].0.index()]);
            for &(_, kind, node) in group {
                self.record.extend([FIRST_ATTACHMENT + kind as u32, self.numbering.get_number(node)].map(u64::from));
            }
            self.flush_record(ATTACHMENT);
        }
    }

    #[inline]
    fn get_absolute_number(&self, locals: &FunctionNumbering, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Instruction => locals.instructions[value.index()],
            ValueKind::Argument => locals.first_argument + value.index() as u32,
            ValueKind::Block => locals.blocks[value.index()],
            _ => self.numbering.get_number(value),
        }
    }

    /// Appends `value` as a relative operand whose type is implied by the record.
    #[inline]
    fn push_relative_operand(&mut self, locals: &FunctionNumbering, value: Value) {
        self.record.push(locals.next_value_number.wrapping_sub(self.get_absolute_number(locals, value)).into());
    }

    /// Appends `value` as a relative operand, followed by its type if `value` is a forward reference.
    #[inline]
    fn push_typed_operand(&mut self, locals: &FunctionNumbering, value: Value) {
        let number = self.get_absolute_number(locals, value);
        self.record.push(locals.next_value_number.wrapping_sub(number).into());
        if number >= locals.next_value_number {
            self.record.push(encode_type(locals.body.get_value_type(self.module, value)));
        }
    }

    /// Appends `operands`. `pattern` has one encoding per operand: `t` (typed), `r` (relative) or `a` (absolute).
    #[inline]
    fn push_operands(&mut self, locals: &FunctionNumbering, pattern: &[u8], operands: &[Value]) {
        for (encoding, &operand) in pattern.iter().zip(operands) {
            match encoding {
                b't' => self.push_typed_operand(locals, operand),
                b'r' => self.push_relative_operand(locals, operand),
                _ => self.record.push(self.get_absolute_number(locals, operand).into()),
            }
        }
    }

    /// Appends the operands of instruction `value` to `self.record` and returns the record code.
    fn encode_instruction(&mut self, locals: &FunctionNumbering, value: Value) -> u32 {
        let module = self.module;
        let body = locals.body;
        let instruction = body[value];
        let operands = body.operands(value);
        let ty = encode_type(instruction.ty);
        let fast = usize::from(instruction.fast);
        let is_volatile = instruction.flags.contains(InstructionFlags::VOLATILE).into();
        let first_type = || body.get_value_type(module, operands[0]);
        let (code, pattern, trailer): (u32, &[u8], &[u64]) = match instruction.op {
            Op::Call => {
                const EXPLICIT_TYPE: u64 = 1 << 15;
                self.record.extend([0, EXPLICIT_TYPE, encode_type(module.types.get_element_type(first_type()))]);
                operands.iter().for_each(|&operand| self.push_relative_operand(locals, operand));
                return 34;
            }
            Op::Binary(op) if !instruction.flags.is_empty() => {
                let is_exact = instruction.flags.contains(InstructionFlags::EXACT);
                (2, b"tr", &[op as u64, if is_exact { 1 } else { instruction.flags.bits().into() }])
            }
            Op::Binary(op) => (2, b"tr", &[op as u64, FAST_MATH][..1 + fast]),
            Op::Compare(predicate) => (28, b"tr", &[predicate as u64, FAST_MATH][..1 + fast]),
            Op::Cast(op) => (3, b"t", &[ty, op as u64]),
            Op::ExtractValue(index) => (26, b"t", &[index.into()]),
            Op::InsertValue(index) => (27, b"tt", &[index.into()]),
            Op::ExtractElement => (6, b"tt", &[]),
            Op::InsertElement => (7, b"trt", &[]),
            Op::ShuffleVector => (8, b"trt", &[]),
            Op::Load { alignment } => (20, b"t", &[ty, encode_alignment(alignment), is_volatile]),
            Op::Store { alignment } => (44, b"tt", &[encode_alignment(alignment), is_volatile]),
            Op::Atomic(op) => (38, b"tr", &[op as u64, 0, SEQUENTIALLY_CONSISTENT, CROSS_THREAD]),
            Op::CompareExchange => {
                (46, b"ttr", &[0, SEQUENTIALLY_CONSISTENT, CROSS_THREAD, SEQUENTIALLY_CONSISTENT, 0])
            }
            Op::Return => (10, b"t", &[]),
            Op::Unreachable => (15, b"", &[]),
            Op::Branch if operands.len() == 1 => (11, b"a", &[]),
            Op::Branch => {
                self.push_operands(locals, b"aa", &operands[1..]);
                (11, b"r", &[])
            }
            Op::Select => {
                self.push_operands(locals, b"tr", &operands[1..]);
                (29, b"t", &[])
            }
            Op::Alloca { alignment } => {
                const EXPLICIT_TYPE: u64 = 1 << 6;
                self.record.extend([module.types.get_element_type(instruction.ty), first_type()].map(encode_type));
                (19, b"a", &[encode_alignment(alignment) | EXPLICIT_TYPE])
            }
            Op::ElementPointer => {
                let is_in_bounds = !instruction.flags.contains(InstructionFlags::MAY_BE_OUT_OF_BOUNDS);
                self.record.extend([is_in_bounds.into(), encode_type(module.types.get_element_type(first_type()))]);
                operands.iter().for_each(|&operand| self.push_typed_operand(locals, operand));
                return 43;
            }
            Op::Switch => {
                self.record.push(encode_type(first_type()));
                self.push_relative_operand(locals, operands[0]);
                operands[1..].chunks(1).for_each(|operand| self.push_operands(locals, b"a", operand));
                return 12;
            }
            Op::Phi => {
                self.record.push(ty);
                for &[incoming, block] in operands.as_chunks().0 {
                    let distance =
                        i64::from(locals.next_value_number) - i64::from(self.get_absolute_number(locals, incoming));
                    self.record.extend([encode_signed(distance), self.get_absolute_number(locals, block).into()]);
                }
                return 16;
            }
        };
        self.push_operands(locals, pattern, operands);
        self.record.extend_from_slice(trailer);
        code
    }
}
