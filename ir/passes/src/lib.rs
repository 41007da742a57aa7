//! The passes between lowering and the back ends. The `pipeline` module lists them in order.

mod context;
mod dead_code;
mod forward_copies;
mod hoist;
mod interpolation;
mod legalize_handles;
mod liveness;
mod lower_dynamic_indexing;
mod lower_undef;
mod pipeline;
pub mod printf;
mod promote;
mod propagate_constants;
mod propagate_flags;
mod reassociate;
mod redundant_phis;
mod resolve_handles;
mod rewriter;
mod rotate_loops;
mod scalarize;
mod schedule;
mod split_aggregates;
mod unroll;
mod validate;
pub mod webgpu;
mod zero_initialize;

pub use pipeline::{PIPELINE, PassInfo};

use context::Context;
use hlslc_ir::{Module, TargetInfo};
use hlslc_support::{Diagnostics, Result};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-O0` or `-Od`
    pub disable_optimizations: bool,
    /// `-Gis`: all arithmetic is precise.
    pub strict: bool,
    pub target: TargetInfo,
    /// A loop that `[unroll]` cannot unroll is a warning instead of an error.
    pub allows_failed_unroll: bool,
}

/// Optimizes each root function of `module` and validates it against its shader stage.
pub fn optimize_module(module: &mut Module, options: &Options, diagnostics: &mut Diagnostics) -> Result<()> {
    run_passes(module, PIPELINE, options, diagnostics)
}

/// Runs `passes` on each root function of `module`, and then dead-code elimination and validation.
pub fn run_passes(
    module: &mut Module,
    passes: &[PassInfo],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let mut stages = vec![None; module.functions.len()];
    for entry in &module.entry_points {
        for root in entry.patch_constant_function.into_iter().chain([entry.function]) {
            stages[root.index()] = Some(entry.stage);
        }
    }
    let has_exports =
        module.functions.values().iter().any(|function| function.signature.linkage == hlslc_ir::Linkage::Export);
    for root in module.collect_roots() {
        let function = std::mem::take(&mut module.functions[root]);
        let function = pipeline::run_pipeline(Context::new(module, function, options, has_exports), passes)?;
        validate::validate_function(module, &function, stages[root.index()], options, diagnostics)?;
        module.functions[root] = function;
    }
    Ok(())
}
