//! The formats of images, and the HLSL names of resource types.

use crate::module_writer::{ModuleWriter, get_component_type};
use crate::resources::Resource;
use hlslc_ir::{Access, BufferForm, Module, Object, ObjectKind, Scalar, Type};
use hlslc_support::Result;

/// The spellings in `[[vk::image_format]]`, in the order of SPIR-V's numbers.
const NAMES: &str = "unknown rgba32f rgba16f r32f rgba8 rgba8snorm rg32f rg16f r11g11b10f r16f rgba16 rgb10a2 rg16 rg8 \
    r16 r8 rgba16snorm rg16snorm rg8snorm r16snorm r8snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i \
    rgba32ui rgba16ui rgba8ui r32ui rgb10a2ui rg32ui rg16ui rg8ui r16ui r8ui r64ui r64i";

/// A SPIR-V `ImageFormat` enumerant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format(pub u32);

impl Format {
    pub const UNKNOWN: Self = Self(0);

    fn from_name(name: &str) -> Option<Self> {
        NAMES.split(' ').position(|candidate| candidate == name).map(|number| Self(number as u32))
    }

    pub fn get_name(self) -> &'static str {
        NAMES.split(' ').nth(self.0 as usize).unwrap_or_default()
    }

    pub fn is_extended(self) -> bool {
        matches!(self.0, 6..=20 | 25..=29 | 34..=39)
    }

    /// Returns the component type that reads from an image of this format produce.
    fn get_sampled_type(self) -> Option<Scalar> {
        match self.0 {
            0 => None,
            1..=20 => Some(Scalar::F32),
            21..=29 => Some(Scalar::I32),
            30..=39 => Some(Scalar::U32),
            40 => Some(Scalar::U64),
            _ => Some(Scalar::I64),
        }
    }
}

/// Returns the component type of SPIR-V reads and writes of the image `object`. It has at least 32 bits.
pub fn get_texel_scalar(module: &Module, object: Object) -> Scalar {
    match get_component_type(module.types.get_texel_type(object.element)) {
        wide @ (Scalar::I64 | Scalar::U64) => wide,
        Scalar::F64 => Scalar::U32,
        scalar if scalar.is_float() => Scalar::F32,
        scalar if scalar.is_signed() => Scalar::I32,
        _ => Scalar::U32,
    }
}

impl ModuleWriter<'_> {
    pub fn resolve_image_format(&mut self, resource: &Resource) -> Result<Format> {
        let object = resource.object;
        let has_format = object.access != Access::Read || object.kind == ObjectKind::TypedBuffer;
        let Some((name, span)) = resource.binding.image_format else {
            let is_inferred = has_format && !self.options.unknown_image_format;
            return Ok(if is_inferred { self.infer_image_format(object) } else { Format::UNKNOWN });
        };
        let name = self.resolve_symbol(name);
        let Some(format) = Format::from_name(name) else {
            return Err(self.make_error_at(span, format!("unknown image format '{name}'")));
        };
        if format.get_sampled_type().is_some_and(|scalar| scalar != get_texel_scalar(self.module, object)) {
            let declaration_span = resource.global.map_or(span, |id| self.module.globals[id].span);
            return Err(self.make_error_at(
                declaration_span,
                format!(
                    "image format '{name}' is incompatible with the resource's element type '{}' in '{}'",
                    format_type_name(self.module, self.module.types.get_texel_type(object.element)),
                    get_resource_name(self.module, resource)
                ),
            ));
        }
        Ok(format)
    }

    fn infer_image_format(&self, object: Object) -> Format {
        let ty = self.module.types.get_texel_type(object.element);

        let channels = ["r", "rg", "", "rgba"][ty.get_width() as usize - 1];
        let components = match get_component_type(ty) {
            Scalar::F32 if !object.is_wide_half => "32f",
            Scalar::F32 | Scalar::MinF16 => "16f",
            Scalar::I32 => "32i",
            Scalar::U32 => "32ui",
            Scalar::MinI16 => "16i",
            Scalar::MinU16 => "16ui",
            Scalar::I64 => "64i",
            Scalar::U64 => "64ui",
            _ => return Format::UNKNOWN,
        };
        Format::from_name(&format!("{channels}{components}")).unwrap_or(Format::UNKNOWN)
    }
}

/// Returns the name of the global variable of `resource`, or the name of its descriptor heap.
pub fn get_resource_name<'a>(module: &'a Module, resource: &Resource) -> &'a str {
    match resource.global {
        Some(id) => &module.names[module.globals[id].name],
        None if resource.is_sampler() => "SamplerDescriptorHeap",
        None => "ResourceDescriptorHeap",
    }
}

/// Returns the HLSL name of the numeric or struct type `ty`.
pub fn format_type_name(module: &Module, ty: Type) -> String {
    const SCALARS: &str =
        "bool int16_t uint16_t int uint int64_t uint64_t half float double min16int min16uint min16float";
    let Some(scalar) = ty.get_scalar() else {
        return module.types.as_struct(ty).map_or("", |definition| &module.names[definition.name]).into();
    };
    let scalar = SCALARS.split(' ').nth(scalar as usize).unwrap_or_default();
    match (ty.is_matrix(), ty.get_width()) {
        (true, columns) => format!("{scalar}{}x{columns}", ty.get_row_count()),
        (false, 1) => scalar.into(),
        (false, width) => format!("{scalar}{width}"),
    }
}

/// The text of the decoration `UserTypeGOOGLE`, such as `rwtexture2d:<float4>`.
pub fn format_user_type(module: &Module, resource: &Resource) -> String {
    use ObjectKind::*;
    let Object { kind, access, element, .. } = resource.object;
    let is_block = resource.binding.form != BufferForm::Template;
    let prefix = match access {
        Access::Read => "",
        Access::ReadWrite => "rw",
        Access::RasterizerOrdered => "rasterizerordered",
    };
    let name = match kind {
        ConstantBuffer if is_block => return "cbuffer".into(),
        TextureBuffer if is_block => return "tbuffer".into(),
        Sampler => return "samplerstate".into(),
        ComparisonSampler => return "samplercomparisonstate".into(),
        AccelerationStructure => return "raytracingaccelerationstructure".into(),
        ByteAddressBuffer => return format!("{prefix}byteaddressbuffer"),
        AppendBuffer => "appendstructuredbuffer".into(),
        ConsumeBuffer => "consumestructuredbuffer".into(),
        TypedBuffer => format!("{prefix}buffer"),
        _ => format!("{prefix}{kind:?}").to_lowercase(),
    };
    format!("{name}:<{}>", format_type_name(module, element))
}
