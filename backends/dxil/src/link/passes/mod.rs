//! The linker's passes over LLVM function bodies.

mod addresses;
mod cfg;
mod dead_code;
mod fold;
mod handles;
mod inline;
mod leaves;
mod memory;
mod promote;
mod rewrite;
mod scalarize;
mod simplify;

pub use inline::inline_calls;

use super::import::Importer;
use super::{LinkError, LinkOptions, Result};
use crate::Options;
use crate::module::get_unmangled_name;
use hlslc_ir::Stage;
use hlslc_llvm::{Body, FunctionId, Type};

/// Maximum number of times that folding and promotion, which enable each other, are repeated.
const MAX_ITERATIONS: usize = 16;

/// Optimizes the inlined `functions`, assigns registers to the resources that remain, and creates their handles.
pub fn optimize_functions(
    importer: &mut Importer,
    functions: &mut [(FunctionId, Body)],
    target: &LinkOptions,
    options: &Options,
) -> Result<()> {
    let is_library = target.stage == Stage::Library;
    // Dead casts would keep variables from being split.
    functions.iter_mut().for_each(|(_, body)| dead_code::eliminate_dead_code(&importer.builder.module, body));
    scalarize::scalarize_functions(importer, functions, is_library)?;
    for (_, body) in functions.iter_mut() {
        for _ in 0..MAX_ITERATIONS {
            let initial_size = body.iter_instructions().count();
            *body = simplify::simplify_body(importer, body)?;
            dead_code::eliminate_dead_code(&importer.builder.module, body);
            let has_promoted = promote::promote_variables(&mut importer.builder.module, body);
            if !has_promoted && body.iter_instructions().count() == initial_size {
                break;
            }
        }
        handles::record_resource_uses(importer, body);
    }
    importer.resources.assign_registers(options.auto_binding_space.or((!is_library).then_some(0)), is_library)?;
    for (function, body) in functions {
        *body = handles::lower_handles(importer, body, target)?;
        if !options.is_link_only {
            check_lowered_body(importer, *function, body, is_library)?;
        }
    }
    Ok(())
}

/// Rejects what the passes could not remove and DXIL does not allow.
fn check_lowered_body(importer: &Importer, function: FunctionId, body: &Body, is_library: bool) -> Result<()> {
    let llvm = &importer.builder.module;
    let name = get_unmangled_name(&llvm.functions[function].name);
    if handles::has_unresolved_handle(llvm, body) {
        return Err(LinkError::UnresolvedHandle(name.into()));
    }
    if cfg::has_infinite_loop(body) {
        return Err(LinkError::Validation(format!(
            "function '{name}' has a loop without an exit, which DXIL does not allow"
        )));
    }
    let is_vector = |value| {
        matches!(llvm.types[llvm.types.get_element_type(body.get_value_type(llvm, value))], Type::Vector { .. })
    };
    if !is_library && body.iter_instructions().any(|value| body.operands(value).iter().copied().any(is_vector)) {
        return Err(LinkError::Unsupported(format!("the pointer to a vector in '{name}'")));
    }
    Ok(())
}
