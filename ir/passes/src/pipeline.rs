//! The order of the passes. Legalization runs at every optimization level, so all levels accept the same programs.

use crate::context::Context;
use crate::{
    dead_code, forward_copies, hoist, interpolation, legalize_handles, lower_dynamic_indexing, lower_undef, promote,
    propagate_constants, propagate_flags, reassociate, redundant_phis, resolve_handles, rotate_loops, scalarize,
    split_aggregates, unroll, zero_initialize,
};
use hlslc_ir::Function;
use hlslc_support::Result;
use smallvec::SmallVec;

/// Runs a pass and returns true if it changed the function. A pass starts with a cheap test for whether it has work.
type RunPass = fn(&mut Context) -> Result<bool>;

#[derive(Clone, Copy)]
pub struct PassInfo {
    pub name: &'static str,
    run: RunPass,
}

const fn define_pass(name: &'static str, run: RunPass) -> PassInfo {
    PassInfo { name, run }
}

/// The passes in order. A repeated pass is skipped unless another pass has changed the function after its last run.
pub const PIPELINE: &[PassInfo] = &[
    // Uninitialized variables read as zero.
    define_pass("lower_undef", lower_undef::run_pass),
    // A struct with a dynamically indexed member needs memory for that member only.
    define_pass("split_aggregates", split_aggregates::run_pass),
    // Promotion exposes loop counters, and unrolling makes indices constant, which enables further promotion.
    define_pass("promote", promote::run_pass),
    define_pass("propagate_constants", propagate_constants::run_pass),
    define_pass("unroll", unroll::run_pass),
    define_pass("promote", promote::run_pass),
    define_pass("unroll", unroll::run_pass),
    define_pass("promote", promote::run_pass),
    // A dynamically indexed array value is read from the buffer that it was copied from, or else is put in memory.
    define_pass("forward_copies", forward_copies::run_pass),
    define_pass("lower_dynamic_indexing", lower_dynamic_indexing::run_pass),
    define_pass("zero_initialize", zero_initialize::run_pass),
    // Each use of a resource must refer to one global, and each attribute evaluation to one input.
    define_pass("resolve_handles", resolve_handles::run_pass),
    define_pass("legalize_handles", legalize_handles::run_pass),
    define_pass("resolve_interpolants", interpolation::run_pass),
    // Enables the inexact float rules in a function that has precise values.
    define_pass("propagate_precise", propagate_flags::run_precise_pass),
    // Selects instructions for the next rewrite to move.
    define_pass("hoist", hoist::run_pass),
    // Precedes scalarization, which loses the distinction between scalar and vector factors.
    define_pass("reassociate", reassociate::run_pass),
    // Selects loops for the next rewrite to rotate.
    define_pass("rotate_loops", rotate_loops::run_pass),
    // Every rewrite simplifies, so `simplify` runs only for targets that keep their vectors.
    define_pass("scalarize", scalarize::run_pass),
    define_pass("simplify", simplify_function),
    // A loop has a phi for each component of a vector that it assigns, including the unmodified components.
    define_pass("remove_redundant_phis", redundant_phis::run_pass),
    // The flags must also be set on the instructions that the last rewrite created.
    define_pass("propagate_precise", propagate_flags::run_precise_pass),
    define_pass("propagate_non_uniform", propagate_flags::run_non_uniform_pass),
];

/// Applies the builder's rules once more, if an earlier pass left work for them.
fn simplify_function(context: &mut Context) -> Result<bool> {
    if !context.needs_simplification {
        return Ok(false);
    }
    context.rewrite_function(&mut ())
}

pub fn run_pipeline(mut context: Context, passes: &[PassInfo]) -> Result<Function> {
    verify_after(&context, "lowering");
    // The names of the passes that have run on the current version of the function.
    let mut converged: SmallVec<[&str; 32]> = SmallVec::new();
    for pass in passes {
        if converged.contains(&pass.name) {
            continue;
        }
        if (pass.run)(&mut context)? {
            verify_after(&context, pass.name);
            converged.clear();
        }
        converged.push(pass.name);
    }
    context.function = dead_code::eliminate_dead_code(&context.function, &context.liveness);
    verify_after(&context, "dead-code elimination");
    Ok(context.function)
}

fn verify_after(context: &Context, pass_name: &str) {
    if cfg!(debug_assertions)
        && let Err(error) = hlslc_ir::verify_function(context.module, &context.function)
    {
        panic!(
            "invalid IR after {pass_name}: {error}\n{}",
            hlslc_ir::format_function(context.module, &context.function)
        );
    }
}
