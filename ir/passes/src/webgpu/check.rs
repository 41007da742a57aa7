//! Reports the features that WebGPU lacks and that no pass can express.

use super::constants::is_finite;
use super::{Format, Options};
use hlslc_ir::{
    Effect, EntryPoint, Flags, Function, GlobalId, Linkage, Module, ObjectKind, Op, Scalar, Stage, Storage, Type,
};
use hlslc_support::{Diagnostic, Map, Result, bail, ensure};

pub fn check_entry_points(module: &Module, options: &Options) -> Result<()> {
    if module.entry_points.is_empty() {
        let export = module.functions.values().iter().find(|function| function.signature.linkage == Linkage::Export);
        let span = export.map_or(hlslc_support::Span::NONE, |function| function.signature.span);
        bail!(span, "WebGPU requires an entry point; add a [shader(\"…\")] attribute to a function");
    }
    for entry in &module.entry_points {
        let is_supported = matches!(entry.stage, Stage::Vertex | Stage::Pixel | Stage::Compute);
        ensure!(is_supported, entry.span, "WebGPU does not support {} shaders", entry.stage.name());
        let has_vulkan_modes = !entry.execution_modes.is_empty() || entry.wave_ops_include_helper_lanes;
        ensure!(
            !has_vulkan_modes,
            entry.span,
            "WebGPU does not support the execution modes of this entry point: '{}'",
            &module.names[entry.name]
        );
        let function = &module.functions[entry.function];
        for (index, inst) in function.insts.iter().enumerate() {
            if let Some(feature) = find_unsupported_feature(module, function, index, entry, options.format) {
                bail!(inst.span, "WebGPU does not support {feature}");
            }
        }
    }
    Ok(())
}

fn find_unsupported_operation(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        HeapHandle => "descriptor heaps",
        LevelOfDetail => "LOD queries",
        IsHelperLane => "helper lane queries",
        AttributeAtVertex => "per-vertex attribute access",
        EvaluateAtCentroid | EvaluateAtSample | EvaluateSnapped => "attribute evaluation",
        SamplePosition | RenderTargetSamplePosition | RenderTargetSampleCount => "sample position and count queries",
        Status | IsFullyMapped => "residency status",
        GatherRaw => "GatherRaw",
        WriteFeedback | WriteFeedbackLevel | WriteFeedbackGrad => "sampler feedback",
        WaveMatch | WaveMultiPrefix | WaveMultiPrefixCountBits => "WaveMatch and the WaveMultiPrefix functions",
        AllocateRayQuery => "ray queries",
        SubpassLoad => "subpass inputs",
        AddressPointer | PointerCast => "buffer addresses",
        Printf => "printf",
        Call => "calls to external functions",
        ReadClock | SpirvInstruction | ExecutionMode => "Vulkan-specific intrinsics or inline SPIR-V",
        _ => return None,
    })
}

fn find_unsupported_feature(
    module: &Module,
    function: &Function,
    index: usize,
    entry: &EntryPoint,
    format: Format,
) -> Option<&'static str> {
    use Op::*;
    let inst = &function.insts[index];
    let operands = function.get_operands(index);
    if let Some(feature) = find_unsupported_operation(inst.op) {
        return Some(feature);
    }
    let types = &module.types;
    let contains_object = |ty: Type| types.contains_object(types.get_pointee(ty).unwrap_or(ty));
    let has_object_constant =
        operands.iter().any(|&operand| operand.is_constant() && contains_object(module.constants.get_type(operand)));
    let has_object_result = !matches!(inst.op, Handle | BufferElement | Access) && contains_object(inst.ty);
    let global = operands.first().and_then(|&operand| function.find_accessed_global(operand));
    let global = global.map(|id| &module.globals[id]);
    let object = global.and_then(|global| types.as_object(types.strip_arrays(global.ty).0));
    let is_derivative = matches!(inst.op, Ddx | Ddy | DdxCoarse | DdyCoarse | DdxFine | DdyFine | Sample);
    let is_wave_operation = inst.op == WaveLaneCount || inst.op.effect() == Effect::Convergent && !is_derivative;
    let writes_resource = inst.op.effect() == Effect::Write && object.is_some();
    let is_wgsl = format == Format::Wgsl;
    Some(match inst.op {
        DebugValue => return None,
        _ if inst.flags.contains(Flags::STATUS) => "residency status",
        _ if has_object_constant || has_object_result => {
            "pointers, or resources that are uninitialized or selected at run time"
        }
        TexelPointer if object.is_some_and(|object| object.kind != ObjectKind::TypedBuffer) => {
            "atomic operations on textures; use a buffer"
        }
        Barrier | BarrierByType | BarrierByHandle if entry.stage != Stage::Compute => {
            "barriers outside compute shaders"
        }
        QuadSwap | QuadReadAt | QuadAny | QuadAll if entry.threads[1..] != [1, 1] => {
            "quad operations in a multidimensional thread group"
        }
        _ if is_derivative && entry.stage != Stage::Pixel => "derivatives outside pixel shaders",
        _ if is_wave_operation && entry.stage == Stage::Vertex => "wave operations in vertex shaders",
        _ if writes_resource && is_wgsl && entry.stage == Stage::Vertex => "resource writes in vertex shaders",
        _ if is_wgsl && entry.early_depth_stencil && (writes_resource || inst.op == Discard) => {
            "[earlydepthstencil] in a shader that discards or writes resources"
        }
        _ => match global? {
            global if matches!(global.storage, Storage::Spirv(_)) || !global.decorations.is_empty() => "inline SPIR-V",
            global
                if global.storage == Storage::SpecConstant
                    && global.initializer.is_some_and(|value| !is_finite(module, value)) =>
            {
                "an infinite or NaN default value for a specialization constant"
            }
            global if global.storage == Storage::Workgroup && entry.stage != Stage::Compute => {
                "groupshared variables outside compute shaders"
            }
            _ => return None,
        },
    })
}

/// Checks that the resources of each entry point have distinct bindings.
pub fn check_binding_conflicts(module: &Module) -> Result<()> {
    for entry in &module.entry_points {
        let mut used: Vec<GlobalId> = module.functions[entry.function].iter_used_globals().collect();
        used.sort_unstable_by_key(|id| id.index());
        used.dedup();
        let mut owners = Map::default();
        for global in used.into_iter().map(|id| &module.globals[id]) {
            let Some(slot) = global.binding.vk else { continue };
            let group = slot.set.unwrap_or(0);
            let count = if global.binding.is_split { module.types.strip_arrays(global.ty).1 } else { 1 };
            let first_bindings = [slot.binding].into_iter().chain(global.binding.counter);
            for binding in first_bindings.flat_map(|first| (0..count).map(move |index| first.wrapping_add(index))) {
                let Some(other) = owners.insert((group, binding), global) else { continue };
                let [name, other_name] = [global, other].map(|global| &module.names[global.name]);
                let message = format!(
                    "'{name}' and '{other_name}' both have binding {binding} in group {group}, which WebGPU does not \
                     allow; change a register, a [[vk::binding]] or the -fvk-*-shift flags"
                );
                let error = Diagnostic::error(global.span, message);
                return Err(error.with_note(other.span, format!("'{other_name}' is declared here")));
            }
        }
    }
    Ok(())
}

/// Checks the types that remain after legalization.
pub fn check_types(module: &Module, options: &Options) -> Result<()> {
    /// The limit of Chrome's compiler for arrays outside storage buffers.
    const MAX_ARRAY_LENGTH: u32 = 65_535;
    let types = &module.types;
    let is_64_bit = |ty: Type| ty.get_scalar().is_some_and(|scalar| scalar.get_bit_width() == 64);
    for entry in &module.entry_points {
        let function = &module.functions[entry.function];
        for (index, inst) in function.insts.iter().enumerate().filter(|(_, inst)| inst.op != Op::DebugValue) {
            let operand_types =
                function.get_operands(index).iter().map(|&value| module.get_value_type(function, value));
            for ty in operand_types.map(|ty| types.get_pointee(ty).unwrap_or(ty)).chain([inst.ty]) {
                ensure!(inst.op != Op::Switch || !is_64_bit(ty), inst.span, "WebGPU does not support a 64-bit switch");
                let is_double = |ty: Type| ty.get_scalar() == Some(Scalar::F64);
                ensure!(
                    options.format != Format::Msl || !types.has_leaf_matching(ty, &is_double),
                    inst.span,
                    "Metal does not support 'double'; use 'float'"
                );
                if options.format != Format::Wgsl {
                    continue;
                }
                ensure!(
                    !types.has_leaf_matching(ty, &is_64_bit),
                    inst.span,
                    "WGSL does not support 64-bit types; use 32-bit types, or use --wgpu for native wgpu"
                );
                let length = types.get_element_count(ty);
                ensure!(
                    length <= MAX_ARRAY_LENGTH,
                    inst.span,
                    "array length {length} exceeds the WGSL limit of {MAX_ARRAY_LENGTH}"
                );
            }
        }
    }
    Ok(())
}
