//! Replaces `Undef` with zero.

use crate::context::Context;
use hlslc_ir::{Op, Value};
use hlslc_support::{Map, Result};

pub fn run_pass(context: &mut Context) -> Result<bool> {
    if !context.function.ops.contains(Op::Undef) {
        return Ok(false);
    }
    let mut zeros: Map<usize, Value> = Map::default();
    for (index, inst) in context.function.insts.iter().enumerate().filter(|(_, inst)| inst.op == Op::Undef) {
        zeros.insert(index, context.module.constants.intern_zero(inst.ty));
    }
    Ok(context.replace_uses(&zeros))
}
