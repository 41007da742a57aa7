//! Bindings, entry points and constants.

use crate::{Layout, Scalar};
use serde::{Deserialize, Serialize};

/// The `version` of the JSON format. Incremented when a field changes meaning or is removed, but not when a field is
/// added.
pub const VERSION: u32 = 1;

/// The host-visible interface of a compiled module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reflection {
    /// See [`VERSION`].
    pub version: u32,
    pub target: Target,
    /// The shader model version, such as `6.6`.
    pub shader_model: String,
    /// Exactly one entry point, or any number for a library.
    pub entry_points: Vec<EntryPoint>,
    /// Every declared resource, including unused resources, in declaration order.
    pub bindings: Vec<Binding>,
    /// The `[[vk::push_constant]]` block. For DXIL the block is an ordinary constant buffer in `bindings`.
    pub push_constants: Option<Block>,
    /// The `[[vk::shader_record_ext]]` blocks, for SPIR-V.
    pub shader_records: Vec<Block>,
    /// The `[[vk::constant_id]]` constants, for SPIR-V.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The module's global variables, excluding stage inputs and outputs.
    pub globals: Vec<Global>,
    /// The total size in bytes of the `groupshared` variables that the code uses.
    pub groupshared_bytes: u32,
    /// The Metal buffer indices that no resource uses, for `--wgpu`, WGSL and MSL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metal: Option<MetalBuffers>,
}

impl Reflection {
    /// Returns the resource called `name`. Global constants outside a `cbuffer` are members of `$Globals`.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.name == name)
    }

    /// Serializes the model as indented JSON, which `serde_json` can deserialize into this type.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("the model has no maps or custom serializers") + "\n"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Spirv,
    Dxil,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryPoint {
    /// The name in the compiled module.
    pub name: String,
    pub stage: Stage,
    /// `numthreads`, for the stages that have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread_group_size: Option<[u32; 3]>,
    /// The minimum and maximum wave size that `[WaveSize]` allows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wave_size: Option<[u32; 2]>,
    /// The input vertex or control point count of a geometry, hull or domain shader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_vertices: Option<u32>,
    /// The output control point count of a hull shader, or the maximum vertex count of a geometry or mesh shader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_vertices: Option<u32>,
    /// The maximum primitive count of a mesh shader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_primitives: Option<u32>,
    pub inputs: Vec<StageVariable>,
    pub outputs: Vec<StageVariable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Compute,
    Amplification,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Node,
}

/// An input or output of a stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageVariable {
    /// The semantic without its index.
    pub semantic: String,
    pub semantic_index: u32,
    /// The semantic index of each element, if they are not consecutive, as for a member of an array of structs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub semantic_indices: Vec<u32>,
    /// The HLSL type name, for one vertex or primitive.
    #[serde(rename = "type")]
    pub type_name: String,
    /// True for a `row_major` matrix.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub row_major: bool,
    /// The declared interpolation modifiers other than `linear`, such as `noperspective centroid`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub interpolation: String,
    /// True for an `SV_` semantic or a Vulkan built-in variable.
    pub system_value: bool,
    /// True if the variable is per-patch or per-primitive rather than per-vertex.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub per_primitive: bool,
    /// The SPIR-V location, or the first register in the DXIL signature. `None` for most system values.
    pub location: Option<u32>,
    /// The first component within `location`.
    pub component: u32,
}

/// A resource or resource array.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    pub kind: ResourceKind,
    pub access: Access,
    /// The binding slot. `None` in DXIL for an unused resource without a `register`.
    pub slot: Option<Slot>,
    /// The number of descriptors, or `None` for an unbounded array.
    pub count: Option<u32>,
    /// True if the compiled code uses the resource.
    pub used: bool,
    /// The binding slot of a structured buffer's counter. In DXIL this equals `slot`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counter: Option<Slot>,
    /// The contents of a constant buffer, or one element of another buffer or of a texture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<Layout>,
    /// The element stride of a structured buffer, in bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stride: Option<u32>,
    /// The SPIR-V image format of a storage texture or texel buffer, in `[[vk::image_format]]` spelling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// True if each element of this array has its own binding, starting at `slot`, as WebGPU requires.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_split: bool,
    /// The index in Metal's buffer, texture or sampler table, for a resource that the MSL declares. The elements of a
    /// split array have consecutive indices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metal_index: Option<u32>,
    /// The index of the counter in Metal's buffer table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metal_counter_index: Option<u32>,
}

/// The indices in Metal's buffer table that follow those of the resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MetalBuffers {
    /// The index of the push constants.
    pub push_constants: u32,
    /// The index of the table with the size in bytes of each buffer that has a run-time length.
    pub buffer_sizes: u32,
}

impl Binding {
    /// Returns the Direct3D register letter: `b`, `t`, `u` or `s`.
    pub fn register_class(&self) -> char {
        match (self.kind, self.access) {
            (ResourceKind::ConstantBuffer, _) => 'b',
            (ResourceKind::Sampler | ResourceKind::ComparisonSampler, _) => 's',
            (_, Access::Read) => 't',
            _ => 'u',
        }
    }
}

/// A descriptor set and binding in SPIR-V; a register space and register in DXIL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    ConstantBuffer,
    TextureBuffer,
    /// Includes append and consume buffers.
    StructuredBuffer,
    ByteAddressBuffer,
    TypedBuffer,
    Texture1d,
    Texture1dArray,
    Texture2d,
    Texture2dArray,
    Texture2dMs,
    Texture2dMsArray,
    Texture3d,
    TextureCube,
    TextureCubeArray,
    FeedbackTexture2d,
    FeedbackTexture2dArray,
    Sampler,
    ComparisonSampler,
    AccelerationStructure,
    SubpassInput,
    SubpassInputMs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    ReadWrite,
    RasterizerOrdered,
}

/// A block of constants without a descriptor: push constants or a shader record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub name: String,
    pub used: bool,
    pub layout: Layout,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecializationConstant {
    pub name: String,
    pub id: u32,
    pub scalar: Scalar,
    /// The bits of the default value, which the pipeline may override.
    pub default_bits: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Storage {
    /// A `static` variable, with per-invocation storage.
    Private,
    /// A constant buffer.
    Uniform,
    /// `groupshared`.
    Workgroup,
    /// A texture, a sampler or another buffer.
    Resource,
}
