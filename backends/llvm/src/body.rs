//! The blocks and instructions of a function.

use crate::{Attachment, FunctionId, MetadataId, Module, Op, TypeId, Types, Value, ValueKind};
use hlslc_support::{List, Pool};
use std::ops::{Index, IndexMut};

bitflags::bitflags! {
    /// Modifiers of integer and memory instructions.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstructionFlags: u8 {
        const NUW = 1;
        const NSW = 2;
        const EXACT = 4;
        const VOLATILE = 8;
        /// A `getelementptr` without `inbounds`.
        const MAY_BE_OUT_OF_BOUNDS = 16;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// Whether a floating-point `Binary` or `Compare` has the `fast` fast-math flags.
    pub fast: bool,
    pub flags: InstructionFlags,
    /// The type of the result.
    pub ty: TypeId,
    /// An index into [`Module::locations`].
    pub location: u32,
    pub(crate) operands: List<Value>,
    next: Option<Value>,
}

/// A basic block. `block.into()` converts it to a branch or phi operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub u32);

impl From<Block> for Value {
    fn from(block: Block) -> Self {
        Self::new(ValueKind::Block, block.0 as usize)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockData {
    first: Option<Value>,
    last: Option<Value>,
    is_in_layout: bool,
}

/// A function body. Instructions are appended to the current block, and blocks are laid out in the order in which they
/// first become current.
#[derive(Clone, Debug)]
pub struct Body {
    pub parameters: Vec<TypeId>,
    /// Debug location index assigned to new instructions.
    pub location: u32,
    pub attachments: Vec<(Value, Attachment, MetadataId)>,
    instructions: Vec<Instruction>,
    operands: Pool<Value>,
    block_data: Vec<BlockData>,
    layout: Vec<Block>,
    current: Block,
}

impl Body {
    pub const ENTRY: Block = Block(0);

    /// Creates a body with `capacity` instructions preallocated and the entry block as the current block.
    pub fn new(parameters: &[TypeId], capacity: usize) -> Self {
        Self {
            parameters: parameters.to_vec(),
            location: 0,
            attachments: Vec::new(),
            instructions: Vec::with_capacity(capacity),
            operands: Pool::with_capacity(capacity * 3),
            block_data: vec![BlockData { is_in_layout: true, ..BlockData::default() }],
            layout: vec![Self::ENTRY],
            current: Self::ENTRY,
        }
    }

    /// Creates a block. The block is added to the layout by the first `switch_to_block` call.
    pub fn add_block(&mut self) -> Block {
        self.block_data.push(BlockData::default());
        Block(self.block_data.len() as u32 - 1)
    }

    pub fn switch_to_block(&mut self, block: Block) {
        if !std::mem::replace(&mut self.block_data[block.0 as usize].is_in_layout, true) {
            self.layout.push(block);
        }
        self.current = block;
    }

    pub fn current(&self) -> Block {
        self.current
    }

    #[inline]
    fn create_instruction(&mut self, op: Op, ty: TypeId, operands: List<Value>) -> Value {
        self.instructions.push(Instruction {
            op,
            fast: false,
            flags: InstructionFlags::empty(),
            ty,
            location: self.location,
            operands,
            next: None,
        });
        Value::new(ValueKind::Instruction, self.instructions.len() - 1)
    }

    /// Links `value` into `block` after the instruction `after`, or at the start if `after` is `None`.
    #[inline]
    fn link_instruction(&mut self, block: Block, after: Option<Value>, value: Value) -> Value {
        let block_data = &mut self.block_data[block.0 as usize];
        let slot = match after {
            Some(previous) => &mut self.instructions[previous.index()].next,
            None => &mut block_data.first,
        };
        let next = slot.replace(value);
        self.instructions[value.index()].next = next;
        if next.is_none() {
            block_data.last = Some(value);
        }
        value
    }

    #[inline]
    pub fn append_instruction(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.insert_instruction(self.current, self.get_last_instruction(self.current), op, ty, operands)
    }

    /// Inserts an instruction into `block` after the instruction `after`, or at the start if `after` is `None`.
    #[inline]
    pub fn insert_instruction(
        &mut self,
        block: Block,
        after: Option<Value>,
        op: Op,
        ty: TypeId,
        operands: &[Value],
    ) -> Value {
        let operands = self.operands.add(operands);
        let value = self.create_instruction(op, ty, operands);
        self.link_instruction(block, after, value)
    }

    #[inline]
    pub fn append_call(&mut self, module: &Module, function: FunctionId, arguments: &[Value]) -> Value {
        let mark = self.operands.push(function.into());
        for &argument in arguments {
            self.operands.push(argument);
        }
        let operands = self.operands.finish_list(mark);
        let value = self.create_instruction(Op::Call, module.functions[function].result, operands);
        self.link_instruction(self.current, self.get_last_instruction(self.current), value)
    }

    pub fn append_branch(&mut self, target: Block) -> Value {
        self.append_instruction(Op::Branch, Types::VOID, &[target.into()])
    }

    pub fn append_conditional_branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.append_instruction(Op::Branch, Types::VOID, &[condition, if_true.into(), if_false.into()])
    }

    /// Replaces all operands of `instruction`, for example to set the incoming values of a phi.
    pub fn set_operands(&mut self, instruction: Value, operands: &[Value]) {
        self[instruction].operands = self.operands.add(operands);
    }

    pub fn attach_metadata(&mut self, instruction: Value, kind: Attachment, node: MetadataId) {
        self.attachments.push((instruction, kind, node));
    }

    #[inline]
    pub fn operands(&self, instruction: Value) -> &[Value] {
        &self.operands[self[instruction].operands]
    }

    pub fn operands_mut(&mut self, instruction: Value) -> &mut [Value] {
        &mut self.operands[self.instructions[instruction.index()].operands]
    }

    /// Replaces each operand of each instruction with the result of `map`.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        for instruction in &self.instructions {
            for operand in &mut self.operands[instruction.operands] {
                *operand = map(*operand);
            }
        }
    }

    #[inline]
    pub fn get_value_type(&self, module: &Module, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Instruction => self[value].ty,
            ValueKind::Argument => self.parameters[value.index()],
            _ => module.get_value_type(value),
        }
    }

    #[inline]
    pub fn get_last_instruction(&self, block: Block) -> Option<Value> {
        self.block_data[block.0 as usize].last
    }

    pub fn is_terminated(&self, block: Block) -> bool {
        self.get_last_instruction(block).is_some_and(|last| self[last].op.is_terminator())
    }

    pub fn iter_successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let operands = self.get_last_instruction(block).map_or(&[][..], |last| self.operands(last));
        operands
            .iter()
            .filter(|operand| operand.kind() == ValueKind::Block)
            .map(|operand| Block(operand.index() as u32))
    }

    /// Returns the blocks in layout order.
    pub fn blocks(&self) -> &[Block] {
        &self.layout
    }

    /// Returns exclusive upper bounds of the instruction and block indices, for sizing side tables.
    pub fn get_index_bounds(&self) -> (usize, usize) {
        (self.instructions.len(), self.block_data.len())
    }

    #[inline]
    pub fn iter_block_instructions(&self, block: Block) -> impl Iterator<Item = Value> {
        std::iter::successors(self.block_data[block.0 as usize].first, |&value| self[value].next)
    }

    /// Iterates over all instructions in layout order.
    #[inline]
    pub fn iter_instructions(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().flat_map(|&block| self.iter_block_instructions(block))
    }

    /// Removes the blocks for which `keep` returns false from the layout.
    pub fn retain_blocks(&mut self, keep: impl Fn(Block) -> bool) {
        self.layout.retain(|&block| keep(block));
    }

    /// Removes the instructions for which `keep` returns false.
    pub fn retain_instructions(&mut self, keep: impl Fn(Value) -> bool) {
        for index in 0..self.layout.len() {
            let block = self.layout[index];
            let block_data = &mut self.block_data[block.0 as usize];
            let mut cursor = block_data.first.take();
            let mut previous = None;
            block_data.last = None;
            while let Some(value) = cursor {
                cursor = self[value].next.take();
                if keep(value) {
                    previous = Some(self.link_instruction(block, previous, value));
                }
            }
        }
        self.attachments.retain(|&(value, ..)| keep(value));
    }
}

impl Index<Value> for Body {
    type Output = Instruction;
    #[inline]
    fn index(&self, value: Value) -> &Instruction {
        &self.instructions[value.index()]
    }
}

impl IndexMut<Value> for Body {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Instruction {
        &mut self.instructions[value.index()]
    }
}
