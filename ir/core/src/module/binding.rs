//! Resource bindings as declared in the source. The back ends assign the remaining bindings.

use hlslc_support::{Span, Symbol};

/// A Direct3D register class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegisterClass {
    /// `t`
    ShaderResource,
    /// `u`
    UnorderedAccess,
    /// `b`
    ConstantBuffer,
    /// `s`
    Sampler,
}

impl RegisterClass {
    pub const ALL: [Self; 4] = [Self::ShaderResource, Self::UnorderedAccess, Self::ConstantBuffer, Self::Sampler];

    pub fn to_letter(self) -> char {
        ['t', 'u', 'b', 's'][self as usize]
    }
}

/// `register(t3, space1)`. The resource type determines the class: see [`Object::get_register_class`](crate::Object).
#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// The register letter in the source, which for SPIR-V need not match the resource type.
    pub letter: Option<char>,
    pub number: Option<u32>,
    pub space: Option<u32>,
    pub span: Span,
}

/// `[[vk::binding(binding, set)]]`
#[derive(Clone, Copy, Debug)]
pub struct VkBinding {
    pub binding: u32,
    pub set: Option<u32>,
    pub span: Span,
}

/// The declaration syntax of a constant buffer or a texture buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BufferForm {
    /// `ConstantBuffer<T>` or `TextureBuffer<T>`. Also the value for all other resource types.
    #[default]
    Template,
    /// `cbuffer` or `tbuffer`. The struct has the buffer's name.
    Block,
    /// `$Globals`
    Globals,
    /// `[[vk::push_constant]]`
    PushConstant,
    /// `[[vk::shader_record_ext]]`
    ShaderRecord,
    /// `[[vk::shader_record_nv]]`
    ShaderRecordNv,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Binding {
    pub register: Option<Register>,
    pub vk: Option<VkBinding>,
    /// `[[vk::counter_binding]]`
    pub counter: Option<u32>,
    /// `[[vk::input_attachment_index]]`
    pub input_attachment: Option<u32>,
    /// The argument of `[[vk::image_format]]` and its source span.
    pub image_format: Option<(Symbol, Span)>,
    /// `[[vk::combinedImageSampler]]`
    pub combined_image_sampler: bool,
    /// `[[vk::constant_id]]`
    pub constant_id: Option<u32>,
    pub form: BufferForm,
    /// For SPIR-V: this resource was split from the same struct variable as the previous global. It has no explicit
    /// binding and takes the next binding number after that global.
    pub follows_previous: bool,
    /// For WebGPU: each element of this resource array takes its own binding. After legalization, this resource is an
    /// element of such an array that the shader uses.
    pub is_split: bool,
    /// For WebGPU: this texture is sampled with comparison, so it is declared as a depth texture.
    pub is_depth: bool,
    /// For WebGPU: the declared access to a storage texture or a storage buffer.
    pub access_mode: Option<AccessMode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessMode {
    Read,
    Write,
    ReadWrite,
}
