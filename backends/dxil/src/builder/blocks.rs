//! Basic blocks, their dominators, and the structured regions that they belong to.

use super::Builder;
use hlslc_llvm::{Attachment, BinaryOp, Block, Body, Op, TypeId, Types, Value, ValueKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionId(pub(super) u32);

impl RegionId {
    pub const FUNCTION: Self = Self(0);
}

/// A single-entry sequence of blocks.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub parent: RegionId,
    pub merge: Block,
}

impl Region {
    pub const FUNCTION: Self = Self { parent: RegionId::FUNCTION, merge: Body::ENTRY };
}

#[derive(Clone, Copy)]
pub(super) struct BlockInfo {
    /// The nearest common dominator of the predecessors added so far.
    dominator: Option<Block>,
    depth: u32,
    pub dominates_current: bool,
    /// The innermost region that contains the block.
    pub region: RegionId,
}

impl BlockInfo {
    pub const ENTRY: Self = Self { dominator: None, depth: 0, dominates_current: true, region: RegionId::FUNCTION };
}

impl Builder {
    fn get_block_info_mut(&mut self, block: Block) -> &mut BlockInfo {
        &mut self.blocks[block.0 as usize]
    }

    /// Returns whether `block` dominates the current block.
    pub fn dominates_current_block(&self, block: Block) -> bool {
        self.blocks[block.0 as usize].dominates_current
    }

    /// Adds a block to the current region.
    pub fn add_block(&mut self) -> Block {
        let region = self.region;
        self.blocks.push(BlockInfo { dominates_current: false, region, ..BlockInfo::ENTRY });
        self.body.add_block()
    }

    /// Opens a region, whose header is the current block, and returns its merge block.
    pub fn open_region(&mut self) -> Block {
        let merge = self.add_block();
        let region = RegionId(self.regions.len() as u32);
        self.regions.push(Region { parent: self.region, merge });
        self.region = region;
        merge
    }

    /// Closes the innermost region and switches to its merge block. Returns whether the merge block is reachable.
    pub fn close_region(&mut self) -> bool {
        let Region { parent, merge, .. } = self.regions[self.region.0 as usize];
        self.region = parent;
        self.enter_block(merge)
    }

    fn find_common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let first = &self.blocks[a.0 as usize];
            let second = &self.blocks[b.0 as usize];
            if first.depth >= second.depth {
                a = first.dominator.unwrap_or(Body::ENTRY);
            } else {
                b = second.dominator.unwrap_or(Body::ENTRY);
            }
        }
        a
    }

    /// Makes `block` the current block if it is reachable, and returns whether it is. All incoming edges except a
    /// loop's back edge must already exist.
    pub fn enter_block(&mut self, block: Block) -> bool {
        let Some(dominator) = self.get_block_info_mut(block).dominator else { return false };
        let common_dominator = self.find_common_dominator(self.body.current(), dominator);
        for (mut ancestor, dominates) in [(self.body.current(), false), (dominator, true)] {
            while ancestor != common_dominator {
                self.get_block_info_mut(ancestor).dominates_current = dominates;
                ancestor = self.get_block_info_mut(ancestor).dominator.unwrap_or(Body::ENTRY);
            }
        }
        self.get_block_info_mut(block).depth = self.get_block_info_mut(dominator).depth + 1;
        self.get_block_info_mut(block).dominates_current = true;
        self.body.switch_to_block(block);
        true
    }

    /// Ends the current block with the terminator `op`.
    pub fn emit_terminator(&mut self, op: Op, operands: &[Value]) -> Value {
        let current = self.body.current();
        for target in operands.iter().filter(|operand| operand.kind() == ValueKind::Block) {
            let info = self.blocks[target.index()];
            // A back edge does not change the dominator of its target, such as a loop header.
            let dominator = match info.dominator {
                _ if info.dominates_current => continue,
                Some(old) if self.get_block_info_mut(old).dominates_current => old,
                Some(old) => self.find_common_dominator(old, current),
                None => current,
            };
            self.blocks[target.index()].dominator = Some(dominator);
        }
        self.append_instruction(op, Types::VOID, operands)
    }

    pub fn emit_branch(&mut self, target: Block) -> Value {
        self.emit_terminator(Op::Branch, &[target.into()])
    }

    pub fn emit_conditional_branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        match self.match_binary_with_constant(BinaryOp::Xor, condition) {
            Some((inner, 1)) => self.emit_terminator(Op::Branch, &[inner, if_false.into(), if_true.into()]),
            _ => self.emit_terminator(Op::Branch, &[condition, if_true.into(), if_false.into()]),
        }
    }

    /// Starts a region that executes only if `condition` is true. Returns the merge block for
    /// [`end_guard`](Self::end_guard).
    pub fn begin_guard(&mut self, condition: Value) -> Block {
        let merge = self.open_region();
        let guarded = self.add_block();
        self.emit_conditional_branch(condition, guarded, merge);
        self.enter_block(guarded);
        merge
    }

    pub fn end_guard(&mut self, merge: Block) {
        self.emit_branch(merge);
        self.close_region();
    }

    /// Emits a phi of the `(value, block)` pairs in `incoming` at the start of the current block.
    pub fn emit_phi(&mut self, ty: TypeId, incoming: &[Value]) -> Value {
        if incoming.iter().step_by(2).all(|&value| value == incoming[0]) {
            return incoming[0];
        }
        self.emit_numbered(super::Reuse::InBlock, Op::Phi, ty, incoming)
    }

    /// Attaches a control-flow hint to `branch`: `[branch]` if `keep_branch` is true, or else `[flatten]`.
    pub fn attach_branch_hint(&mut self, branch: Value, keep_branch: bool) {
        let hint = [
            self.module.add_metadata_string("dx.controlflow.hints"),
            self.module.get_metadata_i32(if keep_branch { 1 } else { 2 }),
        ];
        let node = self.module.add_self_referential_tuple(&hint);
        self.body.attach_metadata(branch, Attachment::ControlFlowHints, node);
    }

    /// Attaches `llvm.loop.unroll.disable` to `branch`, the back edge of a loop.
    pub fn disable_unrolling(&mut self, branch: Value) {
        let name = self.module.add_metadata_string("llvm.loop.unroll.disable");
        let hint = self.module.add_metadata_tuple([name]);
        let node = self.module.add_self_referential_tuple(&[hint]);
        self.body.attach_metadata(branch, Attachment::Loop, node);
    }
}
