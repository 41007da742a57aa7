//! Removes instructions whose results are unused, and stores to local variables that are never read.

use super::addresses::Address;
use crate::operations::{Attribute, get_dx_opcode};
use hlslc_llvm::{self as llvm, Body, Op, Value};
use hlslc_support::Map;

pub fn eliminate_dead_code(module: &llvm::Module, body: &mut Body) {
    let mut worklist = Vec::new();
    // The stores to each local variable, which are live if the variable is.
    let mut stores = Map::<Value, Vec<Value>>::default();
    for instruction in body.iter_instructions() {
        let has_side_effects = match body[instruction].op {
            Op::Store { .. } => {
                let root = Address::new(module, body, body.operands(instruction)[0]).root;
                let is_local = root.is_instruction() && matches!(body[root].op, Op::Alloca { .. });
                if is_local {
                    stores.entry(root).or_default().push(instruction);
                }
                !is_local
            }
            Op::Call => get_dx_opcode(module, body, instruction)
                .is_none_or(|dx_op| !matches!(dx_op.info().attribute, Attribute::Pure | Attribute::Reads)),
            Op::Atomic(_) | Op::CompareExchange => true,
            op => op.is_terminator(),
        };
        if has_side_effects {
            worklist.push(instruction);
        }
    }
    let mut is_live = vec![false; body.get_index_bounds().0];
    while let Some(instruction) = worklist.pop() {
        if !std::mem::replace(&mut is_live[instruction.index()], true) {
            worklist.extend(body.operands(instruction).iter().filter(|operand| operand.is_instruction()));
            worklist.extend(stores.remove(&instruction).unwrap_or_default());
        }
    }
    body.retain_instructions(|instruction| is_live[instruction.index()]);
}
