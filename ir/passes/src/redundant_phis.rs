//! Finds redundant phis that only forward a single value, including phi cycles across nested loops.

use super::context::Context;
use super::liveness::Liveness;
use hlslc_ir::{Function, Op, Value};
use hlslc_support::{Map, Result};

/// Each iteration resolves at least one more loop nesting level. More deeply nested loops keep their phis.
const MAX_ITERATIONS: usize = 12;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    // Only scalarization creates redundant phis.
    if context.options.target.has_compound_operations {
        return Ok(false);
    }
    let replacements = find_redundant_phis(&context.function, &context.liveness);
    Ok(context.replace_uses(&replacements))
}

/// Maps each redundant phi to the equivalent value defined outside its region.
pub fn find_redundant_phis(function: &Function, liveness: &Liveness) -> Map<usize, Value> {
    if !function.ops.contains(Op::Loop) {
        return Map::default();
    }
    let is_live_phi = |&index: &usize| function.insts[index].op == Op::Phi && liveness.is_live(index);
    let merges: Vec<usize> = (0..function.insts.len()).filter(is_live_phi).collect();
    // Optimistic initialization: each merge starts as unknown, which is compatible with any value.
    let mut equivalents: Vec<Value> = (0..function.insts.len()).map(Value::from_inst).collect();
    merges.iter().for_each(|&merge| equivalents[merge] = Value::NONE);
    for _ in 0..MAX_ITERATIONS {
        let mut has_changed = false;
        for &merge in &merges {
            let resolve = |&operand: &Value| {
                if operand.is_inst() { equivalents[operand.index()].to_option() } else { Some(operand) }
            };
            let mut others = function
                .get_operands(merge)
                .iter()
                .filter_map(resolve)
                .filter(|&operand| operand != Value::from_inst(merge));
            let is_outside = |value: Value| !value.is_inst() || Some(value.index()) < liveness.get_parent(merge);
            let unique_value = others.next().filter(|&first| is_outside(first) && others.all(|other| other == first));
            let value = unique_value.unwrap_or(Value::from_inst(merge));
            has_changed |= std::mem::replace(&mut equivalents[merge], value) != value;
        }
        if !has_changed {
            let is_redundant = |&phi: &usize| equivalents[phi] != Value::from_inst(phi);
            return merges.into_iter().filter(is_redundant).map(|phi| (phi, equivalents[phi])).collect();
        }
    }
    Map::default()
}
