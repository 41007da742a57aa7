//! Decides the properties of resources that a WebGPU bind group layout declares.

use super::{Format, Options, check, collect_used_globals, set_global_type};
use hlslc_ir::{
    Access, AccessMode, BufferForm, Effect, Global, GlobalId, Module, Norm, Object, ObjectKind, Op, Scalar, Stage,
    Type, view,
};
use hlslc_support::{Map, Result, bail, ensure};

/// The maximum length of a resource array that is split into elements: WebGPU's default texture limit per stage.
pub const MAX_SPLIT_LENGTH: u32 = 16;

#[derive(Clone, Copy, Default)]
struct ResourceUsage {
    is_read: bool,
    is_written: bool,
    is_compared: bool,
    is_in_vertex_stage: bool,
}

/// Rejects unsupported features, turns typed buffers into structured buffers, and sets each resource's image format,
/// access mode and binding count.
pub fn prepare_resources(module: &mut Module, options: &Options) -> Result<()> {
    check::check_entry_points(module, options)?;
    let used = collect_used_globals(module);
    let usages = analyze_usage(module);
    for id in module.globals.ids() {
        let global = &module.globals[id];
        let (element, length) = module.types.strip_arrays(global.ty);
        let Some(object) = module.types.as_object(element) else { continue };
        if !global.storage.is_handle_storage() {
            continue;
        }
        let usage = usages.get(&id).copied().unwrap_or_default();
        let is_array = element != global.ty;
        module.globals[id].binding.is_split = is_array && (1..=MAX_SPLIT_LENGTH).contains(&length);
        module.globals[id].binding.is_depth = usage.is_compared && object.kind.is_texture();
        if used.contains(&id) || options.keeps_unused_resources {
            check_resource(module, &module.globals[id], object, usage, options.format)?;
        }
        let declared = match object.kind {
            ObjectKind::TypedBuffer => {
                module.globals[id].binding.image_format = None;
                Object {
                    kind: ObjectKind::StructuredBuffer,
                    element: module.types.get_texel_type(object.element),
                    ..object
                }
            }
            // Coherence has no effect on a texture that is only read or only written.
            kind if kind.is_texture() => Object { globally_coherent: false, ..object },
            _ => object,
        };
        if declared != object {
            let ty = module.types.intern_object(declared);
            let ty = if is_array { module.types.intern_array(ty, length) } else { ty };
            set_global_type(module, id, ty);
        }
        if object.kind.is_texture()
            && object.access != Access::Read
            && module.globals[id].binding.image_format.is_none()
        {
            let format = infer_storage_format(module.types.get_texel_type(object.element), object);
            module.globals[id].binding.image_format = Some((module.names.intern(&format), module.globals[id].span));
        }
        module.globals[id].binding.access_mode = select_access_mode(object, usage);
    }
    Ok(())
}

fn analyze_usage(module: &Module) -> Map<GlobalId, ResourceUsage> {
    let mut usages: Map<GlobalId, ResourceUsage> = Map::default();
    for entry in &module.entry_points {
        let function = &module.functions[entry.function];
        for (index, inst) in function.insts.iter().enumerate() {
            let operands = function.get_operands(index);
            let Some(id) = operands.first().and_then(|&first| function.find_accessed_global(first)) else { continue };
            let usage = usages.entry(id).or_default();
            usage.is_in_vertex_stage |= entry.stage == Stage::Vertex;
            usage.is_read |= inst.op == Op::TexelLoad;
            usage.is_written |= inst.op.effect() == Effect::Write;
            if matches!(inst.op, Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather) {
                usage.is_compared |= view::Sampling::new(operands).compare.is_some();
            }
        }
    }
    usages
}

fn select_access_mode(object: Object, usage: ResourceUsage) -> Option<AccessMode> {
    use ObjectKind::*;
    if object.kind.is_texture() {
        return match (object.access, usage.is_read, usage.is_written) {
            (Access::Read, ..) => None,
            (_, false, _) => Some(AccessMode::Write),
            (_, true, false) => Some(AccessMode::Read),
            (_, true, true) => Some(AccessMode::ReadWrite),
        };
    }
    if !matches!(
        object.kind,
        TypedBuffer | StructuredBuffer | AppendBuffer | ConsumeBuffer | ByteAddressBuffer | TextureBuffer
    ) {
        return None;
    }
    // A vertex shader cannot bind a writable buffer.
    let is_read_only = object.access == Access::Read || usage.is_in_vertex_stage && !usage.is_written;
    Some(if is_read_only { AccessMode::Read } else { AccessMode::ReadWrite })
}

fn check_resource(
    module: &Module,
    global: &Global,
    object: Object,
    usage: ResourceUsage,
    format: Format,
) -> Result<()> {
    use ObjectKind::*;
    let name = &module.names[global.name];
    let is_texture = object.kind.is_texture();
    let is_writable = object.access != Access::Read;
    let texel = module.types.get_texel_type(object.element);
    let image_format = global.binding.image_format.map(|(format, _)| &module.names[format]);
    let feature = match object.kind {
        _ if object.access == Access::RasterizerOrdered => Some("rasterizer-ordered views"),
        _ if object.has_sampler || global.binding.combined_image_sampler => Some("combined image samplers"),
        _ if matches!(global.binding.form, BufferForm::ShaderRecord | BufferForm::ShaderRecordNv) => {
            Some("shader records")
        }
        AccelerationStructure => Some("acceleration structures"),
        SubpassInput | SubpassInputMs => Some("subpass inputs"),
        FeedbackTexture2D | FeedbackTexture2DArray => Some("sampler feedback"),
        Texture1DArray => Some("1D texture arrays"),
        Texture2DMsArray => Some("multisampled texture arrays"),
        Texture2DMs if is_writable => Some("writable multisampled textures"),
        Texture1D if usage.is_compared => Some("1D depth textures"),
        TypedBuffer if object.norm != Norm::None => Some("normalized elements in a typed buffer"),
        TypedBuffer if image_format.is_some_and(|format| !is_buffer_format(format, texel, object)) => {
            Some("format conversion in a typed buffer")
        }
        _ if !is_texture => None,
        _ if texel.get_scalar().is_some_and(|scalar| scalar.get_bit_width() == 64) => Some("64-bit textures"),
        _ if is_writable && image_format == Some("unknown") => Some("storage textures with an unknown format"),
        _ if usage.is_compared && !texel.is_float() => Some("comparison sampling of integer textures"),
        _ if object.globally_coherent && usage.is_read && usage.is_written => {
            Some("globallycoherent textures that are both read and written")
        }
        _ => None,
    };
    if let Some(feature) = feature {
        bail!(global.span, "WebGPU does not support {feature}, which '{name}' requires");
    }
    // wgpu's native back ends have binding arrays of textures and samplers.
    let allows_binding_array =
        format != Format::Wgsl && (is_texture || matches!(object.kind, Sampler | ComparisonSampler));
    ensure!(
        module.types.as_object(global.ty).is_some() || global.binding.is_split || allows_binding_array,
        global.span,
        "WebGPU requires the resource array '{name}' to have a fixed length of at most {MAX_SPLIT_LENGTH}"
    );
    Ok(())
}

/// Whether the image `format` stores `texel` without conversion.
fn is_buffer_format(format: &str, texel: Type, object: Object) -> bool {
    let is_32_bit = texel.get_scalar().is_some_and(|scalar| matches!(scalar, Scalar::F32 | Scalar::I32 | Scalar::U32));
    format == "unknown" || is_32_bit && !object.is_wide_half && format == infer_storage_format(texel, object)
}

/// Returns the `[[vk::image_format]]` name of the narrowest format that stores `texel`.
fn infer_storage_format(texel: Type, object: Object) -> String {
    let channels = ["r", "rg", "rgba", "rgba"][texel.get_width() as usize - 1];
    let components = match (texel.get_scalar(), object.norm) {
        (_, Norm::Unorm) => "8",
        (_, Norm::Snorm) => "8snorm",
        (Some(Scalar::F32), _) if !object.is_wide_half => "32f",
        (Some(Scalar::F32 | Scalar::F16 | Scalar::MinF16), _) => "16f",
        (Some(Scalar::I32), _) => "32i",
        (Some(Scalar::I16 | Scalar::MinI16), _) => "16i",
        (Some(Scalar::U16 | Scalar::MinU16), _) => "16ui",
        (Some(Scalar::U32 | Scalar::Bool), _) => "32ui",
        _ => return "unknown".to_owned(),
    };
    format!("{channels}{components}")
}
