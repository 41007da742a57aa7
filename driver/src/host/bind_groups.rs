//! Computes wgpu bind group layouts for compiled shaders.

use std::collections::BTreeMap;
use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};

use naga::{AddressSpace, ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner};
use wgpu_types::{
    BindGroupLayoutEntry, BindingType, BufferBindingType, SamplerBindingType, ShaderStages, StorageTextureAccess,
    TextureSampleType, TextureViewDimension,
};

use super::TranslateError;
use crate::Output;

/// Exceeds every device's limit, while bounding the number of empty groups allocated before the last group.
const MAX_GROUPS: u32 = 256;

/// The error of [`bind_group_layouts`].
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum BindGroupError {
    /// naga rejects the code of a stage.
    Translate(TranslateError),
    /// The resource `name` is in a `group` that no device has.
    GroupOutOfRange { name: String, group: u32 },
    /// wgpu has no binding type for the resource `name`.
    UnsupportedType { name: String },
    /// The resource `name` has a different type than another stage's resource at `binding` of `group`.
    TypeMismatch { name: String, group: u32, binding: u32 },
}

impl fmt::Display for BindGroupError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Translate(error) => error.fmt(formatter),
            Self::GroupOutOfRange { name, group } => {
                write!(formatter, "wgpu cannot bind '{name}': group {group} exceeds the limit of {MAX_GROUPS} groups")
            }
            Self::UnsupportedType { name } => write!(formatter, "wgpu cannot bind '{name}': unsupported resource type"),
            Self::TypeMismatch { name, group, binding } => {
                write!(formatter, "type mismatch between stages for '{name}' (binding {binding} of group {group})")
            }
        }
    }
}

impl std::error::Error for BindGroupError {}

/// Returns the layout entries of each bind group, starting at group 0, for `stages` compiled with `--wgpu`.
///
/// With `--keep-unused-resources` every declared resource has an entry, so permutations share one layout.
pub fn bind_group_layouts(stages: &[&Output]) -> Result<Vec<Vec<BindGroupLayoutEntry>>, BindGroupError> {
    let mut entries = BTreeMap::<_, BindGroupLayoutEntry>::new();
    for stage in stages {
        // Only the code shows whether a texture is used for comparison or a storage texture is read, so use naga's
        // module.
        let module = match &stage.naga {
            Some(module) => module.clone(),
            None => super::to_naga(&stage.code).map_err(BindGroupError::Translate)?.0.into(),
        };
        let visibility = module
            .entry_points
            .iter()
            .map(|entry| wgpu_naga_bridge::map_naga_stage(entry.stage))
            .fold(ShaderStages::NONE, ShaderStages::union);
        for (_, global) in module.global_variables.iter() {
            let Some(slot) = global.binding else { continue };
            let name = global.name.as_deref().unwrap_or_default();
            if slot.group >= MAX_GROUPS {
                return Err(BindGroupError::GroupOutOfRange { name: name.to_owned(), group: slot.group });
            }
            let (ty, count) = get_binding_type(&module, global)
                .ok_or_else(|| BindGroupError::UnsupportedType { name: name.to_owned() })?;
            let entry =
                entries.entry(slot).or_insert(BindGroupLayoutEntry { binding: slot.binding, visibility, ty, count });
            if (entry.ty, entry.count) != (ty, count) {
                return Err(BindGroupError::TypeMismatch {
                    name: name.to_owned(),
                    group: slot.group,
                    binding: slot.binding,
                });
            }
            entry.visibility |= visibility;
        }
    }
    let mut groups = vec![Vec::new(); entries.keys().next_back().map_or(0, |slot| slot.group as usize + 1)];
    entries.into_iter().for_each(|(slot, entry)| groups[slot.group as usize].push(entry));
    Ok(groups)
}

fn get_binding_type(module: &naga::Module, global: &naga::GlobalVariable) -> Option<(BindingType, Option<NonZeroU32>)> {
    let (inner, count) = match module.types[global.ty].inner {
        TypeInner::BindingArray { base, size: naga::ArraySize::Constant(count) } => {
            (&module.types[base].inner, Some(count))
        }
        TypeInner::BindingArray { .. } => return None,
        ref inner => (inner, None),
    };
    let buffer = |ty| BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: NonZeroU64::new(inner.size(module.to_ctx()).into()),
    };
    let ty = match (global.space, inner) {
        (AddressSpace::Uniform, _) => buffer(BufferBindingType::Uniform),
        (AddressSpace::Storage { access }, _) => {
            buffer(BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) })
        }
        (_, TypeInner::Sampler { comparison: true }) => BindingType::Sampler(SamplerBindingType::Comparison),
        (_, TypeInner::Sampler { comparison: false }) => BindingType::Sampler(SamplerBindingType::Filtering),
        (_, &TypeInner::Image { dim, arrayed, class }) => {
            get_texture_binding_type(get_view_dimension(dim, arrayed), class)
        }
        _ => return None,
    };
    Some((ty, count))
}

fn get_texture_binding_type(view_dimension: TextureViewDimension, class: ImageClass) -> BindingType {
    let (sample_type, multisampled) = match class {
        ImageClass::Sampled { kind: ScalarKind::Sint, multi } => (TextureSampleType::Sint, multi),
        ImageClass::Sampled { kind: ScalarKind::Uint, multi } => (TextureSampleType::Uint, multi),
        ImageClass::Sampled { multi, .. } => (TextureSampleType::Float { filterable: !multi }, multi),
        ImageClass::Depth { multi } => (TextureSampleType::Depth, multi),
        ImageClass::External => return BindingType::ExternalTexture,
        ImageClass::Storage { format, access } => {
            let access = match (access.contains(StorageAccess::LOAD), access.contains(StorageAccess::STORE)) {
                _ if access.contains(StorageAccess::ATOMIC) => StorageTextureAccess::Atomic,
                (true, true) => StorageTextureAccess::ReadWrite,
                (true, false) => StorageTextureAccess::ReadOnly,
                (false, _) => StorageTextureAccess::WriteOnly,
            };
            return BindingType::StorageTexture {
                access,
                format: wgpu_naga_bridge::map_storage_format_from_naga(format),
                view_dimension,
            };
        }
    };
    BindingType::Texture { sample_type, view_dimension, multisampled }
}

fn get_view_dimension(dimension: ImageDimension, arrayed: bool) -> TextureViewDimension {
    match (dimension, arrayed) {
        (ImageDimension::D1, _) => TextureViewDimension::D1,
        (ImageDimension::D2, false) => TextureViewDimension::D2,
        (ImageDimension::D2, true) => TextureViewDimension::D2Array,
        (ImageDimension::D3, _) => TextureViewDimension::D3,
        (ImageDimension::Cube, false) => TextureViewDimension::Cube,
        (ImageDimension::Cube, true) => TextureViewDimension::CubeArray,
    }
}
