//! Host-side descriptions of shader resources.

use std::collections::BTreeMap;

use crate::Texture;

/// The contents of one binding.
#[derive(Clone, Debug)]
pub enum Resource {
    /// A `cbuffer` or `ConstantBuffer`.
    Uniform(Vec<u8>),
    /// A structured or byte-address buffer. If `writable`, it is read back after execution.
    Storage {
        bytes: Vec<u8>,
        writable: bool,
    },
    /// A sampled (read-only) texture.
    Texture(Texture),
    /// An `RWTexture`, which is read back after execution.
    StorageTexture(Texture, wgpu::StorageTextureAccess),
    Sampler(Sampler),
    /// An acceleration structure with one instance of these opaque triangles.
    Triangles(Vec<[[f32; 3]; 3]>),
    /// A binding array of buffers, textures or samplers, keyed by index. The indices must be consecutive from zero.
    Array(BTreeMap<u32, Resource>),
}

/// The state of a sampler. The default has nearest filtering, clamp-to-edge addressing and no comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    pub filter: wgpu::FilterMode,
    pub address_mode: wgpu::AddressMode,
    /// Required for a `SamplerComparisonState`, and invalid for a `SamplerState`.
    pub compare: Option<wgpu::CompareFunction>,
}

impl Resource {
    /// Returns the contents of a buffer or texture, or `None` for other resource kinds.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Uniform(bytes) | Self::Storage { bytes, .. } => Some(bytes),
            Self::Texture(texture) | Self::StorageTexture(texture, _) => Some(&texture.texels),
            Self::Sampler(_) | Self::Triangles(_) | Self::Array(_) => None,
        }
    }
}

/// All resources that a pipeline binds. Execution overwrites the contents of the writable resources.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// Keyed by descriptor set and binding number.
    pub bindings: BTreeMap<(u32, u32), Resource>,
    pub push_constants: Vec<u8>,
}

impl Resources {
    /// Binds `resource` to `set` and `binding`, and returns the previously bound resource.
    pub fn bind_resource(&mut self, set: u32, binding: u32, resource: Resource) -> Option<Resource> {
        self.bindings.insert((set, binding), resource)
    }

    /// Returns the contents of the buffer or texture bound to `set` and `binding`.
    pub fn get_bytes(&self, set: u32, binding: u32) -> Option<&[u8]> {
        self.bindings.get(&(set, binding))?.as_bytes()
    }
}
