//! Promotes the elements of local arrays that have only constant indices to SSA values.

use super::cfg::Cfg;
use hlslc_llvm::{self as llvm, Block, Body, Op, TypeId, Value};
use hlslc_support::{Map, Set};

/// An element of a local array: the `alloca` and the index.
type Slot = (Value, u64);

/// Returns the slot of each pointer into an array that is only loaded from and stored to at constant indices.
fn find_promotable_pointers(module: &llvm::Module, body: &Body) -> Map<Value, Slot> {
    let is_alloca = |value: Value| value.is_instruction() && matches!(body[value].op, Op::Alloca { .. });
    let mut slots = Map::default();
    for instruction in body.iter_instructions() {
        if let (Op::ElementPointer, &[array, first, index]) = (body[instruction].op, body.operands(instruction))
            && is_alloca(array)
            && module.get_constant_bits(first) == Some(0)
            && let Some(index) = module.get_constant_bits(index)
        {
            slots.insert(instruction, (array, index));
        }
    }
    let mut pinned = Set::default();
    for instruction in body.iter_instructions().filter(|instruction| !slots.contains_key(instruction)) {
        let is_access = matches!(body[instruction].op, Op::Load { .. } | Op::Store { .. });
        for (position, operand) in body.operands(instruction).iter().enumerate() {
            match slots.get(operand) {
                Some(&(array, _)) if !is_access || position > 0 => _ = pinned.insert(array),
                None if is_alloca(*operand) => _ = pinned.insert(*operand),
                _ => {}
            }
        }
    }
    slots.retain(|_, (array, _)| !pinned.contains(array));
    slots
}

/// The value of each slot at the end of each block that defines it.
struct Definitions<'a> {
    cfg: &'a Cfg,
    values: Map<(Slot, Block), Value>,
}

impl Definitions<'_> {
    /// Returns the current value of `slot`, of type `ty`, in `block`. An uninitialized slot is zero.
    fn find_value(&mut self, module: &mut llvm::Module, slot: Slot, ty: TypeId, block: Block) -> Value {
        let mut dominators = std::iter::successors(Some(block), |&block| self.cfg.get_immediate_dominator(block));
        let value = dominators
            .find_map(|block| self.values.get(&(slot, block)).copied())
            .unwrap_or_else(|| module.get_null_value(ty));
        self.values.insert((slot, block), value);
        value
    }
}

/// Inserts empty phis in the iterated dominance frontier of the stores to each slot.
fn insert_phis(
    module: &llvm::Module,
    body: &mut Body,
    cfg: &Cfg,
    slots: &Map<Value, Slot>,
) -> Vec<(Slot, Block, Value)> {
    let mut worklist = Vec::new();
    for &block in &cfg.order {
        for instruction in body.iter_block_instructions(block) {
            if let (Op::Store { .. }, &[pointer, value]) = (body[instruction].op, body.operands(instruction)) {
                worklist.extend(slots.get(&pointer).map(|&slot| (slot, body.get_value_type(module, value), block)));
            }
        }
    }
    let frontiers = cfg.compute_frontiers();
    let mut visited = Set::default();
    let mut phis = Vec::new();
    while let Some((slot, ty, block)) = worklist.pop() {
        for &join in &frontiers[block.0 as usize] {
            if visited.insert((slot, join)) {
                phis.push((slot, join, body.insert_instruction(join, None, Op::Phi, ty, &[])));
                worklist.push((slot, ty, join));
            }
        }
    }
    phis
}

/// Returns whether any variable was promoted. Every block of `body` must be reachable.
pub fn promote_variables(module: &mut llvm::Module, body: &mut Body) -> bool {
    let slots = find_promotable_pointers(module, body);
    if slots.is_empty() {
        return false;
    }
    let cfg = Cfg::new(body);
    let phis = insert_phis(module, body, &cfg, &slots);
    let mut definitions =
        Definitions { cfg: &cfg, values: phis.iter().map(|&(slot, block, phi)| ((slot, block), phi)).collect() };
    let mut replacements = Map::default();
    let mut removed: Set<Value> = slots.keys().copied().collect();
    for &block in &cfg.order {
        for instruction in body.iter_block_instructions(block) {
            let operands = body.operands(instruction);
            let Some(&slot) = operands.first().and_then(|pointer| slots.get(pointer)) else { continue };
            removed.insert(instruction);
            match operands.get(1) {
                Some(stored) => definitions.values.insert((slot, block), *replacements.get(stored).unwrap_or(stored)),
                None => {
                    replacements.insert(instruction, definitions.find_value(module, slot, body[instruction].ty, block))
                }
            };
        }
    }
    for (slot, block, phi) in phis {
        let mut operands = Vec::new();
        for &predecessor in cfg.get_predecessors(block) {
            operands.extend([definitions.find_value(module, slot, body[phi].ty, predecessor), predecessor.into()]);
        }
        body.set_operands(phi, &operands);
    }
    body.map_operands(|operand| *replacements.get(&operand).unwrap_or(&operand));
    body.retain_instructions(|instruction| !removed.contains(&instruction));
    true
}
