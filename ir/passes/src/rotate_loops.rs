//! Loop rotation: a cheap exit test at the top of a loop moves before the loop and into its latch, which saves a branch
//! per iteration. This pass only selects the loops, so that it shares the next rewrite.

use crate::context::Context;
use hlslc_ir::{Flags, Function, Op, Value, get_speculation_cost, view};
use hlslc_support::Result;

/// Maximum speculation cost of the instructions that rotation duplicates.
const MAX_TEST_COST: usize = 8;

/// An `If` at the top of a loop, one of whose empty branches exits the loop.
#[derive(Clone, Copy)]
pub struct LoopTest {
    /// The index of the `If`.
    pub branch: usize,
    /// The index of the `Exit` that leaves the loop.
    pub exit: usize,
    pub exits_if_true: bool,
}

pub fn run_pass(context: &mut Context) -> Result<bool> {
    if !context.options.target.rotates_loops || context.options.disable_optimizations {
        return Ok(false);
    }
    let loops = context.iter_live(Op::Loop).filter_map(|header| Some((header, match_loop_test(context, header)?)));
    context.rotated_loops = loops.collect();
    context.needs_simplification |= !context.rotated_loops.is_empty();
    Ok(false)
}

fn match_loop_test(context: &Context, header: usize) -> Option<LoopTest> {
    let function = &context.function;
    let repeat = function.get_region_end(header) - 1;
    let repeat_condition = function.get_condition(repeat);
    if function.insts[header].flags.contains(Flags::UNROLL)
        || context.module.constants.get_scalar_bits(repeat_condition) != Some(1)
    {
        return None;
    }
    let mut budget = MAX_TEST_COST;
    let mut branch = function.get_phi_range(header).end;
    while function.insts[branch].op != Op::If {
        let cost = get_speculation_cost(context.module, function, branch);
        if context.liveness.is_live(branch) || function.insts[branch].op.is_region_header() {
            budget = budget.checked_sub(cost?)?;
        }
        branch += 1;
    }
    let [then_exit, else_exit] = [branch + 1, branch + 3];
    if function.get_region_end(branch) != else_exit + 1 {
        return None;
    }
    let targets = [get_exit_target(function, then_exit)?, get_exit_target(function, else_exit)?];
    let has_phis = !function.get_phi_range(else_exit + 1).is_empty();
    if has_phis {
        None
    } else if targets == [header, branch] {
        Some(LoopTest { branch, exit: then_exit, exits_if_true: true })
    } else {
        (targets == [branch, header]).then_some(LoopTest { branch, exit: else_exit, exits_if_true: false })
    }
}

/// Returns the header of the region that the instruction at `index` exits, if it is an `Exit`.
fn get_exit_target(function: &Function, index: usize) -> Option<usize> {
    function.match_op(Op::Exit, Value::from_inst(index)).map(|operands| view::Branch::new(operands).header)
}
