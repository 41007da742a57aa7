//! The naga types of values, variables and resources.
//!
//! A row of an HLSL matrix is a column of the naga matrix. A matrix with one row or column is a vector, and a
//! non-float matrix is an array of vectors. Every type has WGSL's implicit layout.

use crate::module_writer::{ModuleWriter, NO_SPAN, convert_access_mode};
use hlslc_ir::{Access, Global, ObjectKind, Scalar, Type, TypeKind};
use hlslc_support::{Diagnostic, Result, bail};
use naga::proc::Alignment;
use naga::{
    ArraySize, Handle, ImageClass, ImageDimension, ScalarKind, StorageFormat, StructMember, TypeInner, VectorSize,
};
use std::num::NonZeroU32;

/// The struct member indices on the way from a variable to one of its scalars. Array indices are omitted.
pub type MemberPath = Vec<u32>;

pub fn convert_scalar(scalar: Scalar) -> naga::Scalar {
    let kind = match scalar {
        Scalar::Bool => return naga::Scalar::BOOL,
        _ if scalar.is_float() => ScalarKind::Float,
        _ if scalar.is_signed() => ScalarKind::Sint,
        _ => ScalarKind::Uint,
    };
    naga::Scalar { kind, width: (scalar.get_bit_width() / 8) as u8 }
}

/// Converts a component count from 2 to 4.
pub fn convert_size(width: u32) -> VectorSize {
    [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad][width as usize - 2]
}

/// Whether `ty` is a matrix whose only row represents it.
pub fn is_single_row(ty: Type) -> bool {
    ty.is_matrix() && ty.get_row_count() == 1
}

/// Returns the dimension of a texture of `kind`, and whether it is arrayed.
pub fn get_image_dimension(kind: ObjectKind) -> (ImageDimension, bool) {
    use ObjectKind::*;
    match kind {
        Texture1D => (ImageDimension::D1, false),
        Texture3D => (ImageDimension::D3, false),
        TextureCube | TextureCubeArray => (ImageDimension::Cube, kind == TextureCubeArray),
        _ => (ImageDimension::D2, kind == Texture2DArray),
    }
}

impl ModuleWriter<'_> {
    pub fn insert_type(&mut self, name: Option<String>, inner: TypeInner) -> Handle<naga::Type> {
        self.output.types.insert(naga::Type { name, inner }, NO_SPAN)
    }

    fn get_layout(&mut self, ty: Handle<naga::Type>) -> Result<naga::proc::TypeLayout> {
        match self.layouter.update(self.output.to_ctx()) {
            Ok(()) => Ok(self.layouter[ty]),
            Err(_) => Err(Diagnostic::error(self.span, "type exceeds the maximum size for WebGPU")),
        }
    }

    pub fn get_type(&mut self, ty: Type) -> Result<Handle<naga::Type>> {
        if let Some(&cached) = self.types.get(&ty) {
            return Ok(cached);
        }
        let handle = self.declare_type(ty, &[], 0)?;
        self.types.insert(ty, handle);
        Ok(handle)
    }

    /// Returns `ty` with atomic scalars at `atomic_paths`, whose first `depth` indices lead to `ty`.
    pub fn get_memory_type(
        &mut self,
        ty: Type,
        atomic_paths: &[MemberPath],
        depth: usize,
    ) -> Result<Handle<naga::Type>> {
        if atomic_paths.is_empty() { self.get_type(ty) } else { self.declare_type(ty, atomic_paths, depth) }
    }

    fn declare_type(&mut self, ty: Type, atomic_paths: &[MemberPath], depth: usize) -> Result<Handle<naga::Type>> {
        let inner = match self.module.types.get_kind(ty) {
            TypeKind::Scalar(scalar) if atomic_paths.is_empty() => TypeInner::Scalar(convert_scalar(scalar)),
            TypeKind::Scalar(scalar) => TypeInner::Atomic(convert_scalar(scalar)),
            TypeKind::Vector(scalar, width) => {
                TypeInner::Vector { size: convert_size(width), scalar: convert_scalar(scalar) }
            }
            TypeKind::Matrix(_, rows, columns) if rows == 1 || columns == 1 => {
                return self.get_type(ty.with_width(rows * columns));
            }
            TypeKind::Matrix(scalar, rows, columns) if scalar.is_float() => TypeInner::Matrix {
                columns: convert_size(rows),
                rows: convert_size(columns),
                scalar: convert_scalar(scalar),
            },
            TypeKind::Matrix(_, length, _) | TypeKind::Array(_, length) => {
                let element = self.get_memory_type(self.module.types.get_element_type(ty, 0), atomic_paths, depth)?;
                return self.get_array_type(element, length);
            }
            TypeKind::Struct(id) => {
                let definition = &self.module.types.structs[id];
                let mut members = Vec::new();
                for (index, member) in (0..).zip(&definition.members) {
                    let paths: Vec<_> =
                        atomic_paths.iter().filter(|path| path.get(depth) == Some(&index)).cloned().collect();
                    let name = if member.is_base { "base".to_owned() } else { self.format_name(member.name) };
                    let ty = self.get_memory_type(member.ty, &paths, depth + 1)?;
                    members.push(StructMember { name: Some(name), ty, binding: None, offset: 0 });
                }
                return self.declare_struct(self.format_name(definition.name), members);
            }
            _ => return Err(self.make_internal_error("a pointer, a handle or void is used as a value")),
        };
        Ok(self.insert_type(None, inner))
    }

    /// Returns an array type, which is runtime-sized if `length` is zero.
    pub fn get_array_type(&mut self, base: Handle<naga::Type>, length: u32) -> Result<Handle<naga::Type>> {
        let stride = self.get_layout(base)?.to_stride();
        Ok(self.insert_type(None, TypeInner::Array { base, size: convert_length(length), stride }))
    }

    /// Assigns the offsets of `members` and declares their struct.
    pub fn declare_struct(&mut self, name: String, mut members: Vec<StructMember>) -> Result<Handle<naga::Type>> {
        let mut end = 0;
        let mut alignment = Alignment::ONE;
        for member in &mut members {
            let layout = self.get_layout(member.ty)?;
            member.offset = layout.alignment.round_up(end);
            end = member.offset + layout.size;
            alignment = alignment.max(layout.alignment);
        }
        Ok(self.insert_type(Some(name), TypeInner::Struct { members, span: alignment.round_up(end) }))
    }

    /// Returns the type of the texture or sampler `global`, or of its binding array.
    pub fn get_resource_type(&mut self, global: &Global) -> Result<Handle<naga::Type>> {
        let types = &self.module.types;
        let (element, length) = types.strip_arrays(global.ty);
        let Some(object) = types.as_object(element) else {
            return Err(self.make_internal_error("a resource has no object type"));
        };
        let inner = if object.kind.is_texture() {
            let (dim, arrayed) = get_image_dimension(object.kind);
            let multi = object.kind == ObjectKind::Texture2DMs;
            let kind = types.get_texel_type(object.element).get_scalar().map(|scalar| convert_scalar(scalar).kind);
            let class = match (global.binding.image_format, kind) {
                (Some((name, span)), _) if object.access != Access::Read => {
                    let name = &self.module.names[name];
                    let Some(format) = find_storage_format(name) else {
                        bail!(span, "WebGPU does not support the image format '{name}'");
                    };
                    ImageClass::Storage { format, access: convert_access_mode(global.binding.access_mode) }
                }
                _ if global.binding.is_depth => ImageClass::Depth { multi },
                (_, Some(kind @ (ScalarKind::Float | ScalarKind::Sint))) => ImageClass::Sampled { kind, multi },
                _ => ImageClass::Sampled { kind: ScalarKind::Uint, multi },
            };
            TypeInner::Image { dim, arrayed, class }
        } else {
            TypeInner::Sampler { comparison: object.kind == ObjectKind::ComparisonSampler }
        };
        let base = self.insert_type(None, inner);
        if element == global.ty {
            return Ok(base);
        }
        Ok(self.insert_type(None, TypeInner::BindingArray { base, size: convert_length(length) }))
    }
}

fn convert_length(length: u32) -> ArraySize {
    NonZeroU32::new(length).map_or(ArraySize::Dynamic, ArraySize::Constant)
}

/// Returns the format for the `[[vk::image_format]]` spelling `name`.
fn find_storage_format(name: &str) -> Option<StorageFormat> {
    use StorageFormat::*;
    const SUFFIXES: [&str; 12] =
        ["8", "8snorm", "8ui", "8i", "16", "16snorm", "16ui", "16i", "16f", "32ui", "32i", "32f"];
    #[rustfmt::skip]
    const FORMATS: [(&str, [StorageFormat; 12]); 3] = [
        ("r", [R8Unorm, R8Snorm, R8Uint, R8Sint, R16Unorm, R16Snorm, R16Uint, R16Sint, R16Float, R32Uint, R32Sint, R32Float]),
        ("rg", [Rg8Unorm, Rg8Snorm, Rg8Uint, Rg8Sint, Rg16Unorm, Rg16Snorm, Rg16Uint, Rg16Sint, Rg16Float, Rg32Uint,
            Rg32Sint, Rg32Float]),
        ("rgba", [Rgba8Unorm, Rgba8Snorm, Rgba8Uint, Rgba8Sint, Rgba16Unorm, Rgba16Snorm, Rgba16Uint, Rgba16Sint,
            Rgba16Float, Rgba32Uint, Rgba32Sint, Rgba32Float]),
    ];
    match name {
        "r11g11b10f" => Some(Rg11b10Ufloat),
        "rgb10a2" => Some(Rgb10a2Unorm),
        "rgb10a2ui" => Some(Rgb10a2Uint),
        _ => FORMATS.iter().find_map(|(channels, formats)| {
            let suffix = name.strip_prefix(channels)?;
            Some(formats[SUFFIXES.iter().position(|&candidate| candidate == suffix)?])
        }),
    }
}
