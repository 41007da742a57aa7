//! Removes the unused parts of what translation splits: the components of loads, and the component arrays of variables.

use super::Builder;
use crate::operations::{Attribute, DxOp, get_dx_opcode};
use hlslc_llvm::{Attachment, Block, Body, Op, Type, Types, Value, ValueKind};
use hlslc_support::{Map, Set};

/// The state of the liveness analysis.
struct LiveSet {
    instructions: Vec<bool>,
    worklist: Vec<Value>,
    /// The stores into each private variable.
    stores: Map<Value, Vec<Value>>,
    /// Stores that a later store in the same block overwrites before any read.
    overwritten: Set<Value>,
}

impl LiveSet {
    #[inline]
    fn mark_live(&mut self, value: Value) {
        if value.is_instruction() && !std::mem::replace(&mut self.instructions[value.index()], true) {
            self.worklist.push(value);
        }
    }

    fn mark_stores_live(&mut self, variable: Value) {
        for store in self.stores.remove(&variable).into_iter().flatten() {
            if !self.overwritten.contains(&store) {
                self.mark_live(store);
            }
        }
    }
}

impl Builder {
    /// Ends the function and returns its body. `shares_globals` is true if other functions may read its static
    /// variables.
    pub fn finish_function(&mut self, shares_globals: bool) -> Body {
        let live_set = self.compute_live_set(shares_globals);
        self.body.retain_instructions(|value| live_set.instructions[value.index()]);
        let blocks = &self.blocks;
        if self.regions.len() > 1 {
            let get_loop_merge = |header: Block| self.regions[blocks[header.0 as usize].region.0 as usize].merge;
            super::merges::bypass_empty_blocks(&mut self.body, get_loop_merge);
        }
        self.mark_precise_calls(&live_set);
        self.narrow_loads();
        std::mem::replace(&mut self.body, Body::new(&[], 0))
    }

    /// Returns the variable that `pointer` points into, if no other function or lane can read that variable.
    fn find_private_variable(&self, mut pointer: Value, shares_globals: bool) -> Option<Value> {
        loop {
            pointer = match (self.get_definition(pointer), pointer.kind()) {
                (Some((Op::ElementPointer | Op::Cast(_), operands)), _) => operands[0],
                (Some((Op::Alloca { .. }, _)), _) => return Some(pointer),
                (_, ValueKind::Constant) => *self.module.get_constant_operands(pointer).first()?,
                (_, ValueKind::Global) if !shares_globals => {
                    let is_private =
                        matches!(self.module.types[self.get_type(pointer)], Type::Pointer { space: 0, .. });
                    return is_private.then_some(pointer);
                }
                _ => return None,
            };
        }
    }

    /// Returns the private variables that the instruction `value` may read.
    fn find_read_variables(&self, value: Value, shares_globals: bool) -> impl Iterator<Item = Value> {
        let may_read = matches!(self.body[value].op, Op::Load { .. } | Op::Call);
        let pointers = if may_read { self.body.operands(value) } else { &[] };
        pointers.iter().filter_map(move |&pointer| self.find_private_variable(pointer, shares_globals))
    }

    fn has_side_effects(&self, value: Value) -> bool {
        match self.body[value].op {
            Op::Call => get_dx_opcode(&self.module, &self.body, value).is_none_or(|dx| {
                !matches!(dx.info().attribute, Attribute::Pure | Attribute::Reads)
                    && !matches!(dx, DxOp::AllocateRayQuery | DxOp::AllocateRayQuery2)
            }),
            Op::Atomic(_) | Op::CompareExchange | Op::Branch | Op::Switch | Op::Return | Op::Unreachable => true,
            _ => false,
        }
    }

    fn compute_live_set(&self, shares_globals: bool) -> LiveSet {
        let mut live_set = LiveSet {
            instructions: vec![false; self.instruction_blocks.len()],
            worklist: Vec::with_capacity(64),
            stores: Map::default(),
            overwritten: Set::default(),
        };
        // For each private variable, maps each pointer written since the variable's last read to the store.
        let mut unread_stores: Map<Value, Map<Value, Value>> = Map::default();
        for value in self.body.iter_instructions() {
            let operands = self.body.operands(value);
            match self.body[value].op {
                Op::Store { .. } => match self.find_private_variable(operands[0], shares_globals) {
                    Some(variable) => {
                        live_set.stores.entry(variable).or_default().push(value);
                        let earlier = unread_stores.entry(variable).or_default().insert(operands[0], value);
                        live_set.overwritten.extend(earlier.filter(|store| {
                            self.instruction_blocks[store.index()] == self.instruction_blocks[value.index()]
                        }));
                    }
                    None => live_set.mark_live(value),
                },
                _ if self.has_side_effects(value) => live_set.mark_live(value),
                _ => {}
            }
            if !unread_stores.is_empty() {
                self.find_read_variables(value, shares_globals)
                    .for_each(|variable| drop(unread_stores.remove(&variable)));
            }
        }
        while let Some(value) = live_set.worklist.pop() {
            self.body.operands(value).iter().for_each(|&operand| live_set.mark_live(operand));
            if !live_set.stores.is_empty() {
                self.find_read_variables(value, shares_globals)
                    .for_each(|variable| live_set.mark_stores_live(variable));
            }
        }
        live_set
    }

    fn mark_precise_calls(&mut self, live_set: &LiveSet) {
        let mut calls: Vec<Value> =
            self.precise_calls.drain().filter(|call| live_set.instructions[call.index()]).collect();
        if calls.is_empty() {
            return;
        }
        calls.sort_unstable();
        let one = self.module.get_metadata_i32(1);
        let node = self.module.add_metadata_tuple([one]);
        for call in calls {
            // The validator rejects `dx.precise` on a call with minimum-precision operands.
            let is_narrow = |&value: &Value| {
                [Types::F16, Types::I16].contains(&self.module.types.get_element_type(self.get_type(value)))
            };
            if self.module.native_16_bit || !self.body.operands(call).iter().any(is_narrow) {
                self.body.attach_metadata(call, Attachment::Precise, node);
            }
        }
    }

    /// Narrows the mask of each raw or structured buffer load to end at the last used component.
    fn narrow_loads(&mut self) {
        const MASK_OPERAND: usize = 5;
        if !self.declarations.keys().any(|key| key.0 == DxOp::RawBufferLoad.info().class) {
            return;
        }
        let mut masks: Map<Value, u8> = Map::default();
        let mut loads = Vec::new();
        for value in self.body.iter_instructions() {
            if let (Op::ExtractValue(field), &[load]) = (self.body[value].op, self.body.operands(value))
                && let Some(arguments) = self.match_call(DxOp::RawBufferLoad, load)
            {
                let full_mask = self.get_constant_bits(arguments[MASK_OPERAND - 2]).unwrap_or(0) as u8;
                *masks.entry(load).or_default() |= full_mask & ((2 << field) - 1);
                loads.push(load);
            }
        }
        for load in loads {
            self.body.operands_mut(load)[MASK_OPERAND] = self.module.get_i8(masks[&load]);
        }
    }
}
