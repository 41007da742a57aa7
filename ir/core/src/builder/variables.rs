//! SSA construction for variables. Each scalar, vector or handle in a variable occupies one slot.

use super::{Builder, Values};
use crate::{Flags, Op, Type, TypeKind, Value};
use hlslc_support::Map;
use std::ops::Range;

/// A variable or one of its elements. Valid until the end of the block that declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    first_slot: u32,
    pub ty: Type,
}

#[derive(Clone, Copy)]
struct Slot {
    value: Value,
    /// The block that last added this slot to the undo log.
    logged_block: u32,
}

/// The value of a slot on one incoming edge.
#[derive(Clone, Copy)]
pub(super) struct Change {
    slot: u32,
    edge: u32,
    value: Value,
}

/// The state of the variables at the start of a region.
#[derive(Clone, Copy, Default)]
pub(super) struct Checkpoint {
    slots: u32,
    log: usize,
}

#[derive(Default)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    /// Undo log: the previous state of each slot modified in an open block.
    log: Vec<(u32, Slot)>,
    /// For each struct type, the slot offset of each member, followed by the total slot count.
    member_offsets: Map<Type, Box<[u32]>>,
}

impl Slots {
    pub(super) fn create_checkpoint(&self) -> Checkpoint {
        Checkpoint { slots: self.slots.len() as u32, log: self.log.len() }
    }

    pub(super) fn restore_checkpoint(&mut self, checkpoint: Checkpoint) {
        for (slot, old) in self.log.drain(checkpoint.log..).rev() {
            if slot < checkpoint.slots {
                self.slots[slot as usize] = old;
            }
        }
    }

    /// Appends to `changes` the value on `edge` of each slot modified after the checkpoint `since`.
    pub(super) fn record_edge(&self, since: Checkpoint, edge: u32, changes: &mut Vec<Change>) {
        let changed = self.log[since.log..].iter().filter(|&&(slot, _)| slot < since.slots);
        changes.extend(changed.map(|&(slot, _)| Change { slot, edge, value: self.slots[slot as usize].value }));
    }
}

impl Builder<'_> {
    /// Declares a zero-initialized variable of type `ty`. Reads and writes split an aggregate into its slots, so an
    /// aggregate that is assigned only once is cheaper as an SSA value.
    pub fn declare_variable(&mut self, ty: Type) -> Variable {
        let variable = Variable { first_slot: self.slots.slots.len() as u32, ty };
        self.add_slots(ty);
        variable
    }

    fn add_slots(&mut self, ty: Type) {
        if self.module.types.is_aggregate(ty) {
            (0..self.module.types.get_element_count(ty))
                .for_each(|index| self.add_slots(self.module.types.get_element_type(ty, index)));
        } else {
            let value = self.make_zero(ty);
            self.slots.slots.push(Slot { value, logged_block: u32::MAX });
        }
    }

    /// Returns the number of scalars, vectors and handles in `ty`.
    pub fn count_slots(&mut self, ty: Type) -> u32 {
        let count = self.module.types.get_element_count(ty);
        if self.module.types.is_aggregate(ty) { self.get_slot_offset(ty, count) } else { 1 }
    }

    /// Returns the number of slots in the elements of the aggregate `ty` that precede `index`.
    pub fn get_slot_offset(&mut self, ty: Type, index: u32) -> u32 {
        if !matches!(self.module.types.get_kind(ty), TypeKind::Struct(_)) {
            return self.count_slots(self.module.types.get_element_type(ty, 0)).saturating_mul(index);
        }
        if let Some(offsets) = self.slots.member_offsets.get(&ty) {
            return offsets[index as usize];
        }
        let mut offsets = vec![0u32];
        for member in 0..self.module.types.get_element_count(ty) {
            let size = self.count_slots(self.module.types.get_element_type(ty, member));
            offsets.push(offsets[member as usize].saturating_add(size));
        }
        self.slots.member_offsets.entry(ty).or_insert(offsets.into())[index as usize]
    }

    /// Returns row, element or member `index` of the aggregate `variable`. `index` must be in bounds.
    pub fn get_variable_element(&mut self, variable: Variable, index: u32) -> Variable {
        let first_slot = variable.first_slot + self.get_slot_offset(variable.ty, index);
        Variable { first_slot, ty: self.module.types.get_element_type(variable.ty, index) }
    }

    pub fn read_variable(&mut self, variable: Variable) -> Value {
        let mut next_slot = variable.first_slot;
        self.read_slots(variable.ty, &mut next_slot)
    }

    /// Reads a value of type `ty` from the slots at `next_slot`, and advances `next_slot` past them.
    fn read_slots(&mut self, ty: Type, next_slot: &mut u32) -> Value {
        if !self.module.types.is_aggregate(ty) {
            *next_slot += 1;
            return self.get_slot(*next_slot - 1);
        }
        let mut elements = Values::new();
        for index in 0..self.module.types.get_element_count(ty) {
            elements.push(self.read_slots(self.module.types.get_element_type(ty, index), next_slot));
        }
        self.emit_construct(ty, &elements)
    }

    pub fn write_variable(&mut self, variable: Variable, value: Value) {
        if self.is_reachable() {
            self.write_slots(variable.ty, variable.first_slot, value);
        }
    }

    /// Writes `value` of type `ty` to the slots at `first_slot`. Returns the index of the slot after them.
    fn write_slots(&mut self, ty: Type, first_slot: u32, value: Value) -> u32 {
        if !self.module.types.is_aggregate(ty) {
            self.set_slot(first_slot, value);
            return first_slot + 1;
        }
        let mut next_slot = first_slot;
        for index in 0..self.module.types.get_element_count(ty) {
            let element = self.emit_extract(value, index);
            next_slot = self.write_slots(self.module.types.get_element_type(ty, index), next_slot, element);
        }
        next_slot
    }

    pub(super) fn get_slot_range(&mut self, variable: Variable) -> Range<u32> {
        variable.first_slot..variable.first_slot + self.count_slots(variable.ty)
    }

    pub(super) fn get_slot(&self, slot: u32) -> Value {
        self.slots.slots[slot as usize].value
    }

    pub(super) fn set_slot(&mut self, index: u32, value: Value) {
        let (block, start) = self.control.get_current_block();
        let slot = &mut self.slots.slots[index as usize];
        if index < start.slots && slot.logged_block != block && slot.value != value {
            self.slots.log.push((index, *slot));
            slot.logged_block = block;
        }
        slot.value = value;
    }

    /// Sets each slot in `changes` to the result of `join` on its values from all `edge_count` incoming edges.
    pub(super) fn merge_slots(
        &mut self,
        changes: &mut [Change],
        edge_count: usize,
        mut join: impl FnMut(&mut Self, &[Value]) -> Value,
    ) {
        changes.sort_unstable_by_key(|change| change.slot);
        let mut incoming = Values::new();
        for group in changes.chunk_by(|a, b| a.slot == b.slot) {
            incoming.clear();
            incoming.resize(edge_count, self.get_slot(group[0].slot));
            group.iter().for_each(|change| incoming[change.edge as usize] = change.value);
            let value = join(self, &incoming);
            self.set_slot(group[0].slot, value);
        }
    }

    pub(super) fn emit_phi(&mut self, incoming: &[Value]) -> Value {
        if incoming.iter().all(|&value| value == incoming[0]) && self.control.is_visible(incoming[0]) {
            return incoming[0];
        }
        self.find_or_append_phi(incoming)
    }

    /// Reuses an identical phi of the same merge point, or appends a new phi for `incoming`.
    fn find_or_append_phi(&mut self, incoming: &[Value]) -> Value {
        let recent = (0..self.function.insts.len()).rev().take(8).map(Value::from_inst);
        let mut siblings = recent.map_while(|phi| self.function.match_op(Op::Phi, phi).map(|operands| (phi, operands)));
        match siblings.find(|&(_, operands)| operands == incoming) {
            Some((phi, _)) => phi,
            None => self.append_instruction(Op::Phi, Flags::empty(), self.get_type(incoming[0]), incoming),
        }
    }
}
