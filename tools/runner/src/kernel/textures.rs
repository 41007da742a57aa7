//! Binds textures and samplers, and checks them against their declarations.

use hlslc_reflect::{Access, ResourceKind, Scalar};
use wgpu::{BindingType, StorageTextureAccess, TextureFormat, TextureSampleType, TextureViewDimension};

use super::{Descriptor, Kernel, KernelError};
use crate::{Encoding, Resource, Route, Sampler, TexelFormat, Texture};

const CUBE_FACE_COUNT: u32 = 6;

pub(super) fn get_view_dimension(kind: ResourceKind) -> Option<TextureViewDimension> {
    Some(match kind {
        ResourceKind::Texture1d => TextureViewDimension::D1,
        ResourceKind::Texture2d => TextureViewDimension::D2,
        ResourceKind::Texture2dArray => TextureViewDimension::D2Array,
        ResourceKind::Texture3d => TextureViewDimension::D3,
        ResourceKind::TextureCube => TextureViewDimension::Cube,
        ResourceKind::TextureCubeArray => TextureViewDimension::CubeArray,
        _ => return None,
    })
}

/// Returns the format that stores four components of type `scalar` if that is an integer type.
pub(super) fn select_integer_format(scalar: Scalar) -> Option<TextureFormat> {
    match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => None,
        Scalar::I16 | Scalar::I32 | Scalar::I64 => Some(TextureFormat::Rgba32Sint),
        Scalar::Bool | Scalar::U16 | Scalar::U32 | Scalar::U64 => Some(TextureFormat::Rgba32Uint),
    }
}

/// Returns an error unless a shader can access the texels of `texture` as type `scalar`.
pub(super) fn check_texel_type(name: &str, texture: &Texture, scalar: Scalar) -> Result<(), KernelError> {
    let format = TexelFormat::from_wgpu(texture.format).map_err(|error| error.with_name(name))?;
    let (is_compatible, expected) = match select_integer_format(scalar) {
        None => (!format.is_integer(), "a float or normalized format"),
        Some(TextureFormat::Rgba32Sint) => (format.encoding == Encoding::Sint, "a signed integer format"),
        Some(_) => (format.encoding == Encoding::Uint, "an unsigned integer format"),
    };
    if is_compatible {
        Ok(())
    } else {
        Err(KernelError::FormatMismatch { name: name.to_owned(), actual: format.name, expected })
    }
}

/// Sets the dimension of `texture`. Returns an error if its size is invalid for `dimension`.
pub(super) fn set_dimension(
    name: &str,
    texture: &mut Texture,
    dimension: TextureViewDimension,
) -> Result<(), KernelError> {
    use TextureViewDimension::{Cube, CubeArray, D1, D2};
    if let (Cube | CubeArray, [width, height, 1]) = (dimension, texture.size)
        && width > 0
        && height % width == 0
    {
        texture.size = [width, width, height / width];
    }
    let [width, height, layer_count] = texture.size;
    let expected = match dimension {
        D1 if height != 1 || layer_count != 1 => "one row",
        D2 if layer_count != 1 => "one layer",
        Cube if width != height || layer_count != CUBE_FACE_COUNT => "6 square faces",
        CubeArray if width != height || layer_count % CUBE_FACE_COUNT != 0 => "a multiple of 6 square faces",
        _ => {
            texture.dimension = dimension;
            return Ok(());
        }
    };
    Err(KernelError::SizeMismatch { name: name.to_owned(), actual: texture.size, expected: expected.to_owned() })
}

impl Descriptor<'_> {
    fn get_texel_scalar(&self) -> Scalar {
        let scalars = self.binding.element.as_ref().map(|element| element.scalars()).unwrap_or_default();
        scalars.first().map_or(Scalar::F32, |&(_, scalar)| scalar)
    }

    fn get_storage_format(&self) -> Option<&'static TexelFormat> {
        TexelFormat::from_storage_name(self.binding.format.as_deref()?)
    }
}

impl Kernel<'_> {
    /// Binds `texture` to the texture or render target `name`, with the dimension that the shader declares.
    ///
    /// A writable texture must have the format in the reflection data, which `Options::image_formats` can override.
    /// A single layer that contains square faces from top to bottom is accepted for a cube map.
    pub fn set_texture(&mut self, name: &str, mut texture: Texture) -> Result<(), KernelError> {
        if let Some(output) = self.find_render_target(name) {
            return self.set_render_target(output, texture);
        }
        let descriptor = Descriptor::from_name(self.reflection, name)?;
        let dimension = get_view_dimension(descriptor.binding.kind);
        set_dimension(name, &mut texture, dimension.ok_or_else(|| KernelError::NotATexture(name.to_owned()))?)?;
        check_texel_type(name, &texture, descriptor.get_texel_scalar())?;
        if descriptor.binding.access == Access::Read {
            return self.set_resource(name, Resource::Texture(texture));
        }
        if let Some(expected) = descriptor.get_storage_format()
            && expected.format != texture.format
        {
            let actual = TexelFormat::from_wgpu(texture.format).map_err(|error| error.with_name(name))?.name;
            return Err(KernelError::FormatMismatch { name: name.to_owned(), actual, expected: expected.name });
        }
        let access = match self.find_binding_type(descriptor)? {
            Some(BindingType::StorageTexture { access, .. }) => access,
            _ => StorageTextureAccess::ReadWrite,
        };
        self.set_resource(name, Resource::StorageTexture(texture, access))
    }

    /// Returns the current contents of the texture or render target `name`.
    pub fn get_texture(&self, name: &str) -> Result<&Texture, KernelError> {
        let texture = match self.find_render_target(name) {
            Some(output) => self.render_targets.get(&output.index),
            None => match self.find_resource(Descriptor::from_name(self.reflection, name)?) {
                Some(Resource::Texture(texture) | Resource::StorageTexture(texture, _)) => Some(texture),
                Some(_) => return Err(KernelError::NotATexture(name.to_owned())),
                None => None,
            },
        };
        texture.ok_or_else(|| KernelError::UnreadableResource(name.to_owned()))
    }

    /// Returns the default format of the texture or render target `name`, or `None` if the shader accepts any float or
    /// normalized format.
    pub fn select_texture_format(&self, name: &str) -> Result<Option<TextureFormat>, KernelError> {
        if let Some(output) = self.find_render_target(name) {
            return Ok(Some(output.select_format()));
        }
        let descriptor = Descriptor::from_name(self.reflection, name)?;
        if let Some(format) = descriptor.get_storage_format() {
            return Ok(Some(format.format));
        }
        Ok(match self.find_binding_type(descriptor)? {
            Some(BindingType::Texture { sample_type: TextureSampleType::Depth, .. }) => {
                Some(TextureFormat::Depth16Unorm)
            }
            _ => select_integer_format(descriptor.get_texel_scalar()),
        })
    }

    /// Binds `sampler` to the sampler `name`.
    pub fn set_sampler(&mut self, name: &str, sampler: Sampler) -> Result<(), KernelError> {
        match (Descriptor::from_name(self.reflection, name)?.binding.kind, sampler.compare) {
            (ResourceKind::Sampler, None) | (ResourceKind::ComparisonSampler, Some(_)) => {
                self.set_resource(name, Resource::Sampler(sampler))
            }
            (ResourceKind::Sampler | ResourceKind::ComparisonSampler, _) => {
                Err(KernelError::ComparisonMismatch(name.to_owned()))
            }
            _ => Err(KernelError::NotASampler(name.to_owned())),
        }
    }

    /// Returns the binding type that wgpu requires for `descriptor`. With `Route::Passthrough` it requires none.
    fn find_binding_type(&self, Descriptor { slot, .. }: Descriptor) -> Result<Option<BindingType>, KernelError> {
        if self.shader.route == Route::Passthrough {
            return Ok(None);
        }
        let groups = self.bind_group_layouts.get_or_init(|| {
            hlslc_driver::host::bind_group_layouts(&[self.output])
                .map_err(|error| crate::Error::Shader(error.to_string()))
        });
        let mut entries = groups.as_ref().map_err(Clone::clone)?.get(slot.set as usize).into_iter().flatten();
        Ok(entries.find(|entry| entry.binding == slot.binding).map(|entry| entry.ty))
    }
}
