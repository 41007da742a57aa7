//! Structured control flow. A branch on a constant and a block without an early exit emit no markers.

use super::conditions::Assumption;
use super::variables::{Change, Checkpoint};
use super::{Builder, Values, Variable};
use crate::{Flags, Op, Origin, Type, Value};

/// Handle of an open block, loop or switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region(usize);

/// The incoming edges of a merge point, and the variable values on each edge.
#[derive(Default)]
pub(super) struct Edges {
    pub from: Values,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RegionKind {
    /// Opened in unreachable code.
    Dead,
    /// An `if` with a constant condition. `falls_through` is true if the taken branch, once closed, reached its end.
    ConstantIf {
        takes_else: bool,
        falls_through: bool,
    },
    If {
        has_else: bool,
    },
    Switch {
        has_default: bool,
    },
    /// `has_exited` is true if the only exit is at the block's top level, so no markers are required.
    Block {
        has_exited: bool,
    },
    Loop {
        is_continuing: bool,
    },
}

struct Frame {
    kind: RegionKind,
    header: Value,
    start: Checkpoint,
    /// The number of blocks that were open when the region was opened.
    outer_block_count: usize,
    exits: Edges,
    continues: Edges,
    /// The slots that have a loop header phi, in phi order.
    loop_carried_slots: Vec<u32>,
}

pub(super) struct Control {
    frames: Vec<Frame>,
    is_reachable: bool,
    /// The blocks whose values are in scope, innermost last.
    open_blocks: Vec<u32>,
    /// Stack of insertion blocks, each with the variable checkpoint at its start.
    current: Vec<(u32, Checkpoint)>,
    is_open: Vec<bool>,
    block_of_inst: Vec<u32>,
    /// The conditions of the dominating branches, innermost last.
    pub(super) assumptions: Vec<Assumption>,
}

impl Control {
    pub(super) fn new(capacity: usize) -> Self {
        let current = vec![(0, Checkpoint::default())];
        Self {
            frames: Vec::new(),
            is_reachable: true,
            open_blocks: Vec::new(),
            current,
            is_open: vec![true],
            block_of_inst: Vec::with_capacity(capacity),
            assumptions: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn get_current_block(&self) -> (u32, Checkpoint) {
        self.current[self.current.len() - 1]
    }

    #[inline]
    pub(super) fn record_instruction(&mut self) {
        self.block_of_inst.push(self.get_current_block().0);
    }

    #[inline]
    pub(super) fn is_visible(&self, value: Value) -> bool {
        !value.is_inst() || self.is_open[self.block_of_inst[value.index()] as usize]
    }

    /// Moves the instructions from index `first` onward into the current block.
    pub(super) fn move_to_current_block(&mut self, first: usize) {
        let block = self.get_current_block().0;
        self.block_of_inst[first..].fill(block);
    }

    fn open_block(&mut self, start: Checkpoint) {
        let block = self.is_open.len() as u32;
        self.is_open.push(true);
        self.open_blocks.push(block);
        self.current.push((block, start));
        self.is_reachable = true;
    }

    fn hide_blocks_from(&mut self, position: usize) {
        self.open_blocks.drain(position..).for_each(|block| self.is_open[block as usize] = false);
        while self.assumptions.pop_if(|assumption| !self.is_open[assumption.block as usize]).is_some() {}
    }

    fn get_top_frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a region is open")
    }
}

impl Builder<'_> {
    /// Returns true if the insertion point is reachable. Instructions emitted in unreachable code are discarded.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.control.is_reachable
    }

    /// Returns the number of open regions that have markers.
    pub fn get_region_depth(&self) -> usize {
        self.control.current.len() - 1
    }

    fn emit_marker(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Value {
        let marker = self.append_instruction(op, flags, Type::VOID, operands);
        self.record_marker(op);
        marker
    }

    fn open_region(&mut self, kind: RegionKind, header: Option<(Op, Flags, &[Value])>) -> Region {
        let kind = if self.is_reachable() { kind } else { RegionKind::Dead };
        let header = match header {
            Some((op, flags, operands)) if self.is_reachable() => self.emit_marker(op, flags, operands),
            _ => Value::NONE,
        };
        let start = self.slots.create_checkpoint();
        let outer_block_count = self.control.open_blocks.len();
        let (exits, continues, carried) = Default::default();
        self.control.frames.push(Frame {
            kind,
            header,
            start,
            outer_block_count,
            exits,
            continues,
            loop_carried_slots: carried,
        });
        if !header.is_none() {
            self.control.open_block(start);
        }
        Region(self.control.frames.len() - 1)
    }

    pub fn begin_if(&mut self, condition: Value, flags: Flags) {
        match self.evaluate_condition(condition) {
            Some(is_true) => {
                self.open_region(RegionKind::ConstantIf { takes_else: !is_true, falls_through: !is_true }, None);
                self.control.is_reachable &= is_true;
            }
            None => {
                self.open_region(RegionKind::If { has_else: false }, Some((Op::If, flags, &[condition, Value::NONE])));
                if self.is_reachable() {
                    self.assume_condition(condition, true);
                }
            }
        }
    }

    /// Records that the condition of the `If` instruction `header` equals `is_true` in the rest of the current block.
    fn assume_branch(&mut self, header: Value, is_true: bool) {
        self.assume_condition(self.function.get_condition(header.index()), is_true);
    }

    pub fn begin_else(&mut self) {
        let is_reachable = self.is_reachable();
        match self.control.get_top_frame().kind {
            RegionKind::ConstantIf { takes_else, .. } => {
                self.control.get_top_frame().kind = RegionKind::ConstantIf { takes_else, falls_through: is_reachable };
                self.control.is_reachable = takes_else;
            }
            RegionKind::If { .. } => {
                self.begin_next_block(Op::Else, &[]);
                let frame = self.control.get_top_frame();
                frame.kind = RegionKind::If { has_else: true };
                let header = frame.header;
                self.assume_branch(header, false);
            }
            _ => {}
        }
    }

    pub fn begin_block(&mut self) -> Region {
        // A block does not change the active lanes until an early exit.
        let lanes = self.writes.lanes;
        let region = self
            .open_region(RegionKind::Block { has_exited: false }, Some((Op::Block, Flags::empty(), &[Value::NONE])));
        self.writes.lanes = lanes;
        region
    }

    pub fn begin_switch(&mut self, selector: Value, flags: Flags) -> Region {
        let region = self.open_region(
            RegionKind::Switch { has_default: false },
            Some((Op::Switch, flags, &[selector, Value::NONE])),
        );
        self.control.is_reachable = false;
        region
    }

    /// Starts the case for `constants`, where [`Value::NONE`] denotes the default. The previous case exits the switch.
    pub fn begin_case(&mut self, constants: &[Value]) {
        if let RegionKind::Switch { has_default } = &mut self.control.get_top_frame().kind {
            *has_default |= constants.contains(&Value::NONE);
            self.begin_next_block(Op::Case, constants);
        }
    }

    /// Opens a loop. `assigned` must contain every loop-carried variable that is declared outside the loop.
    pub fn begin_loop(&mut self, assigned: &[Variable], flags: Flags, count: Option<u32>) -> Region {
        let count = count.map_or(Value::NONE, |count| Value::from_immediate(count.min(1 << 20)));
        let region =
            self.open_region(RegionKind::Loop { is_continuing: false }, Some((Op::Loop, flags, &[count, Value::NONE])));
        if self.is_reachable() {
            let mut carried: Vec<u32> = assigned.iter().flat_map(|&variable| self.get_slot_range(variable)).collect();
            carried.sort_unstable();
            carried.dedup();
            for &slot in &carried {
                let initial = self.get_slot(slot);
                let phi = self.append_instruction(Op::Phi, Flags::empty(), self.get_type(initial), &[initial, initial]);
                self.set_slot(slot, phi);
            }
            let frame = self.control.get_top_frame();
            frame.loop_carried_slots = carried;
            // The header phis must stay visible in the continuing block, so the body is a nested block.
            let start = frame.start;
            self.control.current.pop();
            self.control.open_block(start);
        }
        region
    }

    /// Starts the continuing block, the target of `continue`.
    pub fn begin_continuing(&mut self) {
        let RegionKind::Loop { is_continuing: false } = self.control.get_top_frame().kind else { return };
        self.continue_loop(Region(self.control.frames.len() - 1));
        let start = self.close_block(1);
        self.control.get_top_frame().kind = RegionKind::Loop { is_continuing: true };
        let mut edges = std::mem::take(&mut self.control.get_top_frame().continues);
        self.emit_marker(Op::Continuing, Flags::empty(), &edges.from);
        self.control.open_block(start);
        self.control.is_reachable = !edges.from.is_empty();
        self.merge_slots(&mut edges.changes, edges.from.len(), Self::emit_phi);
    }

    /// Closes a loop whose back edge is taken while `condition` is true.
    pub fn end_loop(&mut self, condition: Value) {
        self.begin_continuing();
        if let RegionKind::Loop { .. } = self.control.get_top_frame().kind {
            let is_reachable = self.is_reachable();
            let condition = if is_reachable { condition } else { self.make_bool(true) };
            let repeat = self.emit_marker(Op::Repeat, Flags::empty(), &[condition]);
            let frame = self.control.get_top_frame();
            let first_phi = frame.header.index() + 1;
            let carried = std::mem::take(&mut frame.loop_carried_slots);
            if is_reachable {
                for (phi, slot) in (first_phi..).zip(carried) {
                    let operands = self.function.insts[phi].operands;
                    let next = self.get_slot(slot);
                    self.function.pool[operands][1] = next;
                }
            }
            if self.module.constants.get_scalar_bits(condition) != Some(1) {
                self.add_edge(self.control.frames.len() - 1, repeat, false);
            }
            self.control.is_reachable = false;
        }
        self.close_region();
    }

    /// Closes an `if`, a block or a switch.
    pub fn end_region(&mut self) {
        match self.control.get_top_frame().kind {
            RegionKind::If { has_else: false } => self.begin_else(),
            RegionKind::Switch { has_default: false } => self.begin_case(&[Value::NONE]),
            _ => {}
        }
        self.exit_region(Region(self.control.frames.len() - 1));
        self.close_region();
    }

    fn close_region(&mut self) {
        let frame = self.control.get_top_frame();
        let kind = frame.kind;
        let header = frame.header;
        let has_exits = !frame.exits.from.is_empty();
        match kind {
            RegionKind::Dead => {}
            RegionKind::ConstantIf { falls_through, .. } => self.control.is_reachable |= falls_through,
            RegionKind::Block { has_exited } if !has_exits => {
                // The values of the region stay visible as part of the enclosing block.
                self.erase_instruction(header.index());
                self.control.current.pop();
                self.control.is_reachable = has_exited;
            }
            _ => return self.merge_region(),
        }
        self.control.frames.pop();
    }

    fn merge_region(&mut self) {
        self.close_block(0);
        let Some(Frame { kind, header, mut exits, .. }) = self.control.frames.pop() else { return };
        self.control.is_reachable = true;
        // Merged values take the source location of the branching statement.
        let saved_origin = self.set_origin(self.function.insts[header.index()].get_origin());
        if !self.flatten_if(header.index(), &mut exits) {
            self.emit_end_marker(header, &mut exits, saved_origin);
        }
        self.set_origin(saved_origin);
        // If one branch of an `if` jumps elsewhere, the other branch dominates the following code.
        if let (RegionKind::If { .. }, &[exit]) = (kind, &exits.from[..]) {
            self.assume_branch(header, self.function.insts[exit.index() + 1].op == Op::Else);
        }
    }

    fn emit_end_marker(&mut self, header: Value, exits: &mut Edges, origin: Origin) {
        let branch_origin = self.set_origin(origin);
        let end = self.emit_marker(Op::End, Flags::empty(), &exits.from);
        self.set_origin(branch_origin);
        let operands = self.function.insts[header.index()].operands;
        self.function.pool[operands][operands.len() - 1] = Value::from_immediate(end.as_u32());
        self.merge_slots(&mut exits.changes, exits.from.len(), Self::emit_phi);
        if exits.from.is_empty() {
            self.emit_unreachable();
        }
    }

    /// Closes the current block of the innermost region. The first `kept_count` blocks of the region stay visible.
    fn close_block(&mut self, kept_count: usize) -> Checkpoint {
        let Frame { start, outer_block_count, .. } = *self.control.get_top_frame();
        self.control.hide_blocks_from(outer_block_count + kept_count);
        self.control.current.pop();
        self.slots.restore_checkpoint(start);
        start
    }

    fn begin_next_block(&mut self, op: Op, operands: &[Value]) {
        self.exit_region(Region(self.control.frames.len() - 1));
        let start = self.close_block(0);
        self.emit_marker(op, Flags::empty(), operands);
        self.control.open_block(start);
    }

    fn add_edge(&mut self, frame: usize, from: Value, is_continue: bool) {
        let frame = &mut self.control.frames[frame];
        let edges = if is_continue { &mut frame.continues } else { &mut frame.exits };
        self.slots.record_edge(frame.start, edges.from.len() as u32, &mut edges.changes);
        edges.from.push(from);
    }

    fn emit_terminator(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let terminator = if self.is_reachable() { Some(self.emit_marker(op, Flags::empty(), operands)) } else { None };
        self.control.is_reachable = false;
        terminator
    }

    pub fn exit_region(&mut self, region: Region) {
        let [frame, inner @ ..] = &mut self.control.frames[region.0..] else { return };
        if !self.control.is_reachable || frame.header.is_none() {
            return;
        }
        let has_no_markers = |frame: &Frame| {
            matches!(frame.kind, RegionKind::ConstantIf { .. } | RegionKind::Block { .. })
                && frame.exits.from.is_empty()
        };
        if has_no_markers(frame) && inner.iter().all(has_no_markers) {
            frame.kind = RegionKind::Block { has_exited: true };
            self.control.is_reachable = false;
            return;
        }
        let header = frame.header;
        if let Some(exit) = self.emit_terminator(Op::Exit, &[header]) {
            self.add_edge(region.0, exit, false);
        }
    }

    pub fn continue_loop(&mut self, region: Region) {
        if let Some(edge) = self.emit_terminator(Op::Continue, &[self.control.frames[region.0].header]) {
            self.add_edge(region.0, edge, true);
        }
    }

    /// Emits a return. `value` is [`Value::NONE`] in a void function.
    pub fn emit_return(&mut self, value: Value) {
        self.emit_terminator(Op::Return, &[value]);
    }

    pub fn emit_unreachable(&mut self) {
        self.emit_terminator(Op::Unreachable, &[]);
    }
}
