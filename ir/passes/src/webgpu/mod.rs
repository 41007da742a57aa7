//! Legalization for WebGPU: rewrites an optimized module into the subset that WGSL expresses directly, or reports the
//! construct that it cannot express. The naga back end and `-spirv --wgpu` both consume the result.
//!
//! [`prepare_resources`] makes the changes that the host sees. The caller then assigns bindings and locations, records
//! them as `vk::` attributes and builds the reflection data. [`legalize_module`] makes the remaining changes.

mod assembler;
mod bits;
mod buffer_access;
mod buffers;
mod check;
mod constants;
mod control_flow;
mod interface;
mod narrow_types;
mod operations;
mod raw_access;
mod resource_arrays;
mod resources;
mod stored_types;
mod textures;
mod waves;

pub use resources::prepare_resources;

use crate::dead_code::eliminate_dead_code;
use crate::liveness::Liveness;
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{FunctionId, Global, GlobalId, Module, OptimizationFlags, Storage, Type, Types};
use hlslc_support::{Result, Set};

/// The consumer of the legalized module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A browser, which has none of wgpu's native extensions.
    Wgsl,
    Msl,
    /// naga's SPIR-V reader.
    Spirv,
}

pub struct Options<'a> {
    pub format: Format,
    /// Unused resources are declared too.
    pub keeps_unused_resources: bool,
    /// `-fvk-invert-y`
    pub invert_y: bool,
    /// `-fvk-use-dx-position-w`
    pub dx_position_w: bool,
    /// `-fvk-support-nonzero-base-vertex`
    pub nonzero_base_vertex: bool,
    /// `-fvk-support-nonzero-base-instance`
    pub nonzero_base_instance: bool,
    /// `-fspv-use-legacy-buffer-matrix-order`
    pub legacy_matrix_order: bool,
    /// Returns the layout rule of a constant, texture or structured buffer.
    pub get_layout_rule: &'a dyn Fn(&Types, &Global) -> LayoutRule,
}

/// Legalizes `module`, in which every resource has a `vk::binding` and every user varying a `vk::location`.
pub fn legalize_module(module: &mut Module, options: &Options) -> Result<()> {
    check::check_binding_conflicts(module)?;
    // No instruction needs these, because inline SPIR-V has been rejected.
    module.inline_spirv = Default::default();
    // Each element of a small resource array becomes a resource.
    resource_arrays::split_resource_arrays(module)?;
    // Buffers get types whose implicit WGSL layout has the required offsets. Counters become buffers.
    buffers::legalize_buffers(module, options)?;
    // Each stage variable gets one location, or the type that WGSL prescribes for its built-in.
    interface::legalize_interface(module, options)?;
    // Operations and operand types that WGSL lacks are expanded.
    operations::legalize_operations(module, options)?;
    // 16-bit integers and minimum-precision types become 32-bit types.
    narrow_types::widen_narrow_types(module)?;
    // The remaining passes bypass the builder, whose folding would undo them.
    for id in collect_entry_functions(module) {
        let function = std::mem::take(&mut module.functions[id]);
        let function = eliminate_dead_code(&function, &Liveness::from_function(&function));
        // Phis become variables, and each branch exits at most one loop or switch.
        let function = control_flow::legalize_control_flow(module, &function);
        // Constants that are errors in a WGSL constant expression become run-time values.
        let function = constants::legalize_constants(module, &function);
        module.functions[id] = eliminate_dead_code(&function, &Liveness::from_function(&function));
        verify_function(module, id);
    }
    constants::remove_non_finite_initializers(module);
    check::check_types(module, options)
}

fn collect_entry_functions(module: &Module) -> Vec<FunctionId> {
    module.entry_points.iter().map(|entry| entry.function).collect()
}

/// Rewrites the function `id` with `pass`, using only bit-exact simplifications.
fn rewrite_function(module: &mut Module, id: FunctionId, pass: &mut impl Pass) -> Result<()> {
    let source = std::mem::take(&mut module.functions[id]);
    let liveness = Liveness::from_function(&source);
    module.functions[id] = Rewriter::new(module, &source, &liveness, OptimizationFlags::default()).run_pass(pass)?;
    verify_function(module, id);
    Ok(())
}

fn verify_function(module: &Module, id: FunctionId) {
    let function = &module.functions[id];
    if cfg!(debug_assertions)
        && let Err(error) = hlslc_ir::verify_function(module, function)
    {
        panic!("invalid IR after WebGPU legalization: {error}\n{}", hlslc_ir::format_function(module, function));
    }
}

/// Returns the globals that any entry point references.
fn collect_used_globals(module: &Module) -> Set<GlobalId> {
    module.entry_points.iter().flat_map(|entry| module.functions[entry.function].iter_used_globals()).collect()
}

fn set_global_type(module: &mut Module, id: GlobalId, ty: Type) {
    module.globals[id].ty = ty;
    module.globals[id].pointer = module.types.intern_pointer(ty);
}

/// Adds a copy of the global `original` that has the type `ty` and `suffix` appended to its name.
fn clone_global(module: &mut Module, original: GlobalId, suffix: &str, ty: Type) -> GlobalId {
    let mut global = module.globals[original].clone();
    global.name = module.names.intern(&format!("{}{suffix}", &module.names[global.name]));
    let id = module.globals.add(global);
    set_global_type(module, id, ty);
    id
}

/// Turns the replaced global `id` into an unused private variable, so that no back end declares it.
fn discard_global(module: &mut Module, id: GlobalId) {
    let Global { name, span, .. } = module.globals[id];
    module.globals[id] = Global::new(&mut module.types, name, span, Storage::Private, Type::U32);
}
