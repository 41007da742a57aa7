//! The errors of a [`Kernel`](super::Kernel).

use hlslc_reflect::Slot;

use crate::TextureError;
use crate::texture::format_size;

/// An error from creating, binding or running a [`Kernel`](super::Kernel).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KernelError {
    #[error("a kernel must be compiled to SPIR-V with reflection enabled")]
    MissingReflection,
    #[error("no compute or pixel entry point found; only these stages can be run")]
    MissingEntryPoint,
    #[error("entry point '{name}' is not a {expected} shader")]
    WrongStage { name: String, expected: &'static str },
    #[error("'{0}' is an array of resources; specify an element, such as '{0}[0]'")]
    MissingIndex(String),
    #[error("index {index} is out of bounds for '{name}', which has {count} elements")]
    IndexOutOfBounds { name: String, index: u32, count: u32 },
    #[error("resource array '{0}' exceeds the limit of {max} elements", max = super::names::MAX_ARRAY_LENGTH)]
    ArrayTooLong(String),
    #[error("resources '{first}' and '{second}' overlap at binding {} of set {}", slot.binding, slot.set)]
    OverlappingResources { first: String, second: String, slot: Slot },
    #[error("'{0}' is not a constant, structured or byte-address buffer")]
    NotABuffer(String),
    #[error("'{0}' is not a single-sampled texture or a render target")]
    NotATexture(String),
    #[error("'{0}' is not a sampler")]
    NotASampler(String),
    #[error("sampler '{0}' must have a comparison function if and only if it is a SamplerComparisonState")]
    ComparisonMismatch(String),
    #[error("texture '{name}' has format {actual}; expected {expected}")]
    FormatMismatch { name: String, actual: &'static str, expected: &'static str },
    #[error("texture '{name}' has size {}; expected {expected}", format_size(*.actual))]
    SizeMismatch { name: String, actual: [u32; 3], expected: String },
    #[error("texture '{name}': {error}")]
    Texture { name: String, error: TextureError },
    #[error("resource '{0}' is used by the kernel but is not bound")]
    UnboundResource(String),
    #[error("resource '{0}' has no readable contents")]
    UnreadableResource(String),
    #[error("unknown kernel resource '{name}'; available resources: {}", available.join(", "))]
    UnknownResource { name: String, available: Vec<String> },
    #[error("resource '{0}' has no binding")]
    MissingBinding(String),
    #[error("unknown pixel shader input '{semantic}'; available inputs: {}", available.join(", "))]
    UnknownInput { semantic: String, available: Vec<String> },
    #[error("input '{semantic}' requires {expected_count} finite values")]
    InvalidInput { semantic: String, expected_count: u32 },
    #[error("cannot generate a vertex shader for the pixel shader's inputs: {0}")]
    VertexShader(String),
    #[error(
        "[WaveSize] requires {} to {} lanes, but adapter '{adapter}' uses {} to {}, and wgpu cannot select a size",
        required[0], required[1], supported[0], supported[1]
    )]
    WaveSize { required: [u32; 2], supported: [u32; 2], adapter: String },
    #[error(transparent)]
    Gpu(#[from] crate::Error),
}

impl TextureError {
    /// Returns the error with the `name` of the texture that it applies to.
    pub(crate) fn with_name(self, name: &str) -> KernelError {
        KernelError::Texture { name: name.to_owned(), error: self }
    }
}
