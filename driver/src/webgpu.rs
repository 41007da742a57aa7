//! The pipeline for WebGPU: bindings, legalization, and then WGSL, MSL or SPIR-V for naga.

use hlslc_ir::{Module, RegisterClass, VkBinding};
use hlslc_passes::webgpu::{self, Format};
use hlslc_preprocess::Unit;
use hlslc_spirv::{BufferLayout, DebugInfo, Shift, TargetEnv};
use hlslc_support::{Diagnostics, Result, Span, ensure};

use crate::pipeline::create_module_error;
use crate::{Emit, Options, Output, backend, host};

/// The first binding of each register class, unless the options map registers to bindings. WebGPU has 1,000 bindings
/// per group, so the class with the most registers is last.
const DEFAULT_SHIFTS: [(char, u32); 4] = [('b', 0), ('s', 100), ('u', 200), ('t', 400)];
/// The binding of the counter of `u0` with [`DEFAULT_SHIFTS`].
const COUNTER_SHIFT: u32 = 300;

pub(crate) fn emit_webgpu(
    module: &mut Module,
    unit: &Unit,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Output> {
    let mut spirv_options = backend::build_spirv_options(options);
    ensure!(
        spirv_options.preserve_denormals.is_none(),
        module.entry_points.first().map_or(Span::NONE, |entry| entry.span),
        "WebGPU does not support -denorm preserve or -denorm ftz, found -denorm {}",
        if spirv_options.preserve_denormals == Some(true) { "preserve" } else { "ftz" }
    );
    // Two variables cannot share a location, and the passes decide which arrays are split.
    spirv_options.pack_locations = false;
    spirv_options.flatten_resource_arrays = false;
    if spirv_options.shifts.is_empty() && spirv_options.register_bindings.is_empty() {
        spirv_options.shifts = DEFAULT_SHIFTS.map(|(class, amount)| Shift { class, amount, space: None }).to_vec();
        assign_counter_bindings(module);
    }
    let format = match options.emit {
        Emit::Wgsl => Format::Wgsl,
        Emit::Msl => Format::Msl,
        _ => Format::Spirv,
    };
    let pass_options = webgpu::Options {
        format,
        keeps_unused_resources: spirv_options.preserve_bindings,
        invert_y: spirv_options.invert_y,
        dx_position_w: spirv_options.dx_position_w,
        nonzero_base_vertex: spirv_options.nonzero_base_vertex,
        nonzero_base_instance: spirv_options.nonzero_base_instance,
        legacy_matrix_order: spirv_options.legacy_matrix_order,
        get_layout_rule: &|types, buffer| spirv_options.get_layout_rule(types, buffer),
    };
    webgpu::prepare_resources(module, &pass_options)?;
    let interface = hlslc_spirv::assign_interface(module, &spirv_options, &unit.map)?;
    let reflection = options.needs_reflection().then(|| host::reflect_spirv(module, &interface, &spirv_options));
    let reflection = reflection.transpose().map_err(|error| create_module_error(module, error))?;
    record_interface(module, &interface);
    webgpu::legalize_module(module, &pass_options)?;

    let mut output = Output { reflection, ..Output::default() };
    if format == Format::Spirv || options.needs_listing() {
        let spirv =
            hlslc_spirv::emit_module(module, &build_emitter_options(module, &spirv_options), &unit.map, diagnostics)?;
        output.listing = options.needs_listing().then(|| hlslc_spirv::disassemble(&spirv.words)).flatten();
        output.code = spirv.to_bytes();
    }
    #[cfg(feature = "naga")]
    add_naga_output(&mut output, module, options.emit, &spirv_options)?;
    Ok(output)
}

/// Gives the counter of each buffer with a `u` register a binding that depends on that register alone.
fn assign_counter_bindings(module: &mut Module) {
    for id in module.globals.ids() {
        let object = module.types.as_object(module.types.strip_arrays(module.globals[id].ty).0);
        let binding = &mut module.globals[id].binding;
        if object.is_some_and(|object| object.get_register_class() == RegisterClass::UnorderedAccess)
            && binding.vk.is_none()
            && let Some(number) = binding.register.and_then(|register| register.number)
        {
            binding.counter.get_or_insert(number.saturating_add(COUNTER_SHIFT));
        }
    }
}

/// Records the assigned bindings and locations in `module` as `vk::` attributes.
fn record_interface(module: &mut Module, interface: &hlslc_spirv::Output) {
    for assigned in &interface.bindings {
        let global = &mut module.globals[hlslc_ir::GlobalId::new(assigned.global)];
        global.binding.vk =
            Some(VkBinding { binding: assigned.slot.binding, set: Some(assigned.slot.set), span: global.span });
        global.binding.counter = assigned.counter.map(|slot| slot.binding);
        global.binding.follows_previous = false;
    }
    for assigned in &interface.locations {
        let global = &mut module.globals[hlslc_ir::GlobalId::new(assigned.global)];
        if let Some(varying) = &mut global.varying {
            varying.location = Some((assigned.location, global.span));
        }
    }
}

/// Returns the options that emit the legalized `module` unchanged, as SPIR-V without the extensions that naga lacks.
fn build_emitter_options(module: &Module, options: &hlslc_spirv::Options) -> hlslc_spirv::Options {
    use hlslc_ir::Op::*;
    let wave_ops =
        [WaveLaneCount, WaveLaneIndex, WaveAny, WaveAll, WaveBallot, WaveReadFirst, WaveReadAt, WaveReduce, WavePrefix];
    let mut functions = module.entry_points.iter().map(|entry| &module.functions[entry.function]);
    let has_wave_ops = functions.any(|function| wave_ops.iter().any(|&op| function.ops.contains(op)));
    hlslc_spirv::Options {
        target_env: if has_wave_ops { TargetEnv::Vulkan1_1 } else { options.target_env.min(TargetEnv::Vulkan1_1) },
        // Strict std140 and std430 agree with WGSL's layout of the legalized buffers.
        layout: BufferLayout::OpenGl,
        debug: DebugInfo { vulkan: false, tool: false, ..options.debug },
        entry_point_name: options.entry_point_name.clone(),
        preserve_bindings: options.preserve_bindings,

        max_id: options.max_id,
        ..Default::default()
    }
}

/// Adds the naga module and Metal's indices to `output`, and replaces its code with the text that `emit` selects.
#[cfg(feature = "naga")]
fn add_naga_output(output: &mut Output, module: &Module, emit: Emit, options: &hlslc_spirv::Options) -> Result<()> {
    let naga_options = hlslc_naga::Options {
        is_for_browser: emit == Emit::Wgsl,
        keeps_unused_resources: options.preserve_bindings,
        entry_point_name: options.entry_point_name.as_deref(),
    };
    let translated = hlslc_naga::build_module(module, naga_options)?;
    let locate_error = |error| create_module_error(module, error);
    let info = hlslc_naga::validate_module(&translated).map_err(locate_error)?;
    match emit {
        Emit::Wgsl => output.code = hlslc_naga::write_wgsl(&translated, &info).map_err(locate_error)?.into_bytes(),
        Emit::Msl => output.code = hlslc_naga::write_msl(&translated, &info).map_err(locate_error)?.into_bytes(),
        Emit::Binary => host::validate_with_naga(&output.code).map_err(locate_error)?,
        _ => {}
    }
    if let Some(reflection) = &mut output.reflection {
        let hlslc_naga::MetalSlots { resources, push_constants, buffer_sizes } =
            hlslc_naga::assign_metal_slots(&translated);
        let find_index = |slot: hlslc_reflect::Slot| {
            resources.get(&naga::ResourceBinding { group: slot.set, binding: slot.binding }).copied()
        };
        for binding in reflection.bindings.iter_mut().filter(|binding| binding.used || options.preserve_bindings) {
            binding.metal_index = binding.slot.and_then(find_index);
            binding.metal_counter_index = binding.counter.and_then(find_index);
        }
        reflection.metal = Some(hlslc_reflect::MetalBuffers { push_constants, buffer_sizes });
    }
    output.naga = Some(translated.into());
    Ok(())
}
