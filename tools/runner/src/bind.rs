//! Uploads resources, creates their bind groups, and reads back the writable resources.

use std::collections::btree_map::{BTreeMap, ValuesMut};
use std::num::NonZeroU32;

use crate::device::to_device_error;
use crate::{Gpu, Resource, Resources, Result, Sampler, Texture};
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BindingType, BufferBindingType, BufferUsages, SamplerBindingType, TextureUsages};

enum DeviceResource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
    AccelerationStructure(wgpu::Tlas),
    Array(Vec<DeviceResource>),
}

/// The elements of a binding array, in the form that a bind group borrows. At most one list is non-empty.
#[derive(Default)]
struct ArrayElements<'a> {
    buffers: Vec<wgpu::BufferBinding<'a>>,
    textures: Vec<&'a wgpu::TextureView>,
    samplers: Vec<&'a wgpu::Sampler>,
    acceleration_structures: Vec<&'a wgpu::Tlas>,
}

/// Resources that have been uploaded to the device, with their bind groups.
pub(crate) struct BoundResources {
    pub layout: wgpu::PipelineLayout,
    /// One bind group per descriptor set, starting at set 0.
    pub groups: Vec<wgpu::BindGroup>,
    pub push_constants: Vec<u8>,
    /// In the order of `Resources::bindings`.
    objects: Vec<DeviceResource>,
}

impl DeviceResource {
    fn get_array_elements(&self) -> &[Self] {
        match self {
            Self::Array(elements) => elements,
            _ => &[],
        }
    }

    fn borrow_array_elements(&self) -> ArrayElements<'_> {
        let mut elements = ArrayElements::default();
        for element in self.get_array_elements() {
            match element {
                Self::Buffer(buffer) => elements.buffers.push(buffer.as_entire_buffer_binding()),
                Self::Texture(view) => elements.textures.push(view),
                Self::Sampler(sampler) => elements.samplers.push(sampler),
                Self::AccelerationStructure(tlas) => elements.acceleration_structures.push(tlas),
                Self::Array(_) => {}
            }
        }
        elements
    }

    fn as_binding<'a>(&'a self, elements: &'a ArrayElements<'a>) -> BindingResource<'a> {
        match self {
            Self::Buffer(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) => BindingResource::TextureView(view),
            Self::Sampler(sampler) => BindingResource::Sampler(sampler),
            Self::AccelerationStructure(tlas) => tlas.as_binding(),
            Self::Array(_) if !elements.buffers.is_empty() => BindingResource::BufferArray(&elements.buffers),
            Self::Array(_) if !elements.textures.is_empty() => BindingResource::TextureViewArray(&elements.textures),
            Self::Array(_) if !elements.samplers.is_empty() => BindingResource::SamplerArray(&elements.samplers),
            Self::Array(_) => BindingResource::AccelerationStructureArray(&elements.acceleration_structures),
        }
    }
}

impl Gpu {
    pub(crate) fn bind_resources(
        &self,
        resources: &Resources,
        visibility: wgpu::ShaderStages,
    ) -> Result<BoundResources> {
        let set_count = resources.bindings.keys().next_back().map_or(0, |&(set, _)| set.saturating_add(1));
        let max_set_count = self.device.limits().max_bind_groups;
        if set_count > max_set_count {
            return Err(to_device_error(format!(
                "descriptor set {} exceeds the adapter's limit of {max_set_count} sets",
                set_count - 1
            )));
        }
        let uploads = resources.bindings.values().map(|resource| self.upload_resource(resource));
        let (objects, types): (Vec<_>, Vec<_>) = uploads.collect::<Result<_>>()?;
        let arrays: Vec<_> = objects.iter().map(DeviceResource::borrow_array_elements).collect();
        let mut layouts = Vec::new();
        let mut groups = Vec::new();
        for set in 0..set_count {
            let members = resources.bindings.keys().enumerate().filter(|(_, key)| key.0 == set);
            let (slots, entries): (Vec<_>, Vec<_>) = members
                .map(|(index, &(_, binding))| {
                    let count = NonZeroU32::new(objects[index].get_array_elements().len() as u32);
                    let slot = wgpu::BindGroupLayoutEntry { binding, visibility, ty: types[index], count };
                    (slot, wgpu::BindGroupEntry { binding, resource: objects[index].as_binding(&arrays[index]) })
                })
                .unzip();
            let layout =
                self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &slots });
            groups.push(self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &layout,
                entries: &entries,
            }));
            layouts.push(layout);
        }
        let push_constants = pad_to_alignment(&resources.push_constants, 4);
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &layouts.iter().map(Some).collect::<Vec<_>>(),
            immediate_size: push_constants.len() as u32,
        });
        Ok(BoundResources { layout, groups, push_constants, objects })
    }

    pub(crate) fn read_back_resources(&self, bound: &BoundResources, resources: &mut Resources) -> Result<()> {
        self.read_back_elements(resources.bindings.values_mut(), &bound.objects)
    }

    fn read_back_elements<K>(&self, resources: ValuesMut<'_, K, Resource>, objects: &[DeviceResource]) -> Result<()> {
        for pair in resources.zip(objects) {
            match pair {
                (Resource::Storage { bytes, writable: true }, DeviceResource::Buffer(buffer)) => {
                    let length = bytes.len();
                    bytes.copy_from_slice(&self.read_buffer(buffer)?[..length]);
                }
                (Resource::StorageTexture(texture, _), DeviceResource::Texture(view)) => {
                    texture.texels = self.read_texture(view.texture())?;
                }
                (Resource::Array(elements), DeviceResource::Array(objects)) => {
                    self.read_back_elements(elements.values_mut(), objects)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn upload_array(&self, elements: &BTreeMap<u32, Resource>) -> Result<(DeviceResource, BindingType)> {
        let mut objects = Vec::new();
        let mut array_type = None;
        for index in 0..elements.len() as u32 {
            let Some(element) = elements.get(&index) else {
                return Err(to_device_error(format!("element {index} of a resource array is not bound")));
            };
            let (object, ty) = self.upload_resource(element)?;
            objects.push(object);
            // A filtering binding also accepts a non-filtering sampler.
            if array_type.is_none() || ty == BindingType::Sampler(SamplerBindingType::Filtering) {
                array_type = Some(ty);
            }
        }
        let array_type = array_type.ok_or_else(|| to_device_error("a resource array has no elements"))?;
        Ok((DeviceResource::Array(objects), array_type))
    }

    fn upload_sampler(&self, Sampler { filter, address_mode, compare }: Sampler) -> (DeviceResource, BindingType) {
        let sampler = self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: address_mode,
            address_mode_v: address_mode,
            address_mode_w: address_mode,
            mag_filter: filter,
            min_filter: filter,
            compare,
            ..Default::default()
        });
        let ty = match (compare, filter) {
            (Some(_), _) => SamplerBindingType::Comparison,
            (None, wgpu::FilterMode::Linear) => SamplerBindingType::Filtering,
            (None, wgpu::FilterMode::Nearest) => SamplerBindingType::NonFiltering,
        };
        (DeviceResource::Sampler(sampler), BindingType::Sampler(ty))
    }

    fn upload_resource(&self, resource: &Resource) -> Result<(DeviceResource, BindingType)> {
        let buffer = |bytes: &[u8], usage, ty| {
            let binding = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            Ok((DeviceResource::Buffer(self.create_buffer(bytes, usage | BufferUsages::COPY_SRC)?), binding))
        };
        match resource {
            Resource::Uniform(bytes) => {
                buffer(&pad_to_alignment(bytes, 16), BufferUsages::UNIFORM, BufferBindingType::Uniform)
            }
            Resource::Storage { bytes, writable } => {
                buffer(bytes, BufferUsages::STORAGE, BufferBindingType::Storage { read_only: !writable })
            }
            Resource::Texture(texture) => {
                let sample_type = texture.format.sample_type(None, Some(self.device.features()));
                let sample_type = sample_type.ok_or_else(|| {
                    to_device_error(format!("texture format {:?} does not support sampling", texture.format))
                })?;
                let binding =
                    BindingType::Texture { sample_type, view_dimension: texture.dimension, multisampled: false };
                Ok((DeviceResource::Texture(self.upload_texture(texture, TextureUsages::TEXTURE_BINDING)?), binding))
            }
            &Resource::StorageTexture(ref texture, access) => {
                let binding =
                    BindingType::StorageTexture { access, format: texture.format, view_dimension: texture.dimension };
                let view = self.upload_texture(texture, TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC)?;
                Ok((DeviceResource::Texture(view), binding))
            }
            &Resource::Sampler(sampler) => Ok(self.upload_sampler(sampler)),
            Resource::Array(elements) => self.upload_array(elements),
            Resource::Triangles(triangles) => Ok((
                DeviceResource::AccelerationStructure(self.build_acceleration_structure(triangles)?),
                BindingType::AccelerationStructure { vertex_return: false },
            )),
        }
    }

    pub(crate) fn create_buffer(&self, contents: &[u8], usage: BufferUsages) -> Result<wgpu::Buffer> {
        let size = contents.len() as u64;
        let max_size = self.device.limits().max_buffer_size;
        if size == 0 || size > max_size {
            return Err(to_device_error(format!("invalid buffer size of {size} bytes; expected 1 to {max_size}")));
        }
        Ok(self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage }))
    }

    pub(crate) fn upload_texture(&self, texture: &Texture, usage: TextureUsages) -> Result<wgpu::TextureView> {
        let [width, height, depth_or_array_layers] = texture.size;
        let size = wgpu::Extent3d { width, height, depth_or_array_layers };
        let expected = texture.format.theoretical_memory_footprint(size);
        if texture.texels.len() as u64 != expected {
            return Err(to_device_error(format!(
                "texture data has {} bytes; expected {expected} for size {width}x{height}x{depth_or_array_layers} and format {:?}",
                texture.texels.len(),
                texture.format
            )));
        }
        let descriptor = wgpu::TextureDescriptor {
            dimension: texture.dimension.compatible_texture_dimension(),
            ..create_2d_texture_descriptor(size, texture.format, usage)
        };
        let created =
            self.device.create_texture_with_data(&self.queue, &descriptor, Default::default(), &texture.texels);
        let view = wgpu::TextureViewDescriptor { dimension: Some(texture.dimension), ..Default::default() };
        Ok(created.create_view(&view))
    }
}

/// Returns the descriptor of a 2D texture with one mip level and one sample.
pub(crate) fn create_2d_texture_descriptor(
    size: wgpu::Extent3d,
    format: wgpu::TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    let dimension = wgpu::TextureDimension::D2;
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn pad_to_alignment(bytes: &[u8], alignment: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    bytes
}
