//! Runs SPIR-V compute kernels, draws and ray queries on a GPU through wgpu, and reads back the results.
//!
//! ```no_run
//! use hlslc_gpu::{Gpu, Resource, Resources, Route, Shader};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let spirv = std::fs::read("double.spv")?;
//! let mut resources = Resources::default();
//! resources.bind_resource(0, 0, Resource::Storage { bytes: vec![1, 0, 0, 0], writable: true });
//! Gpu::open(None)?.dispatch(Shader { spirv: &spirv, naga: None, entry: "main", route: Route::Naga }, &mut resources, [1, 1, 1])?;
//! assert_eq!(resources.get_bytes(0, 0), Some(&[2, 0, 0, 0][..]));
//! # Ok(())
//! # }
//! ```

#![warn(missing_debug_implementations)]

mod acceleration;
mod bind;
#[cfg(feature = "cli")]
pub mod commands;
mod compute;
mod device;
mod draw;
mod kernel;
mod printf;
mod resource;
mod shader;
mod texture;
mod timing;

pub use device::{Gpu, enumerate_adapters};
pub use draw::{Draw, Geometry};
pub use kernel::{COUNTER_SUFFIX, Kernel, KernelError};
pub use printf::PrintfOutput;
pub use resource::{Resource, Resources, Sampler};
pub use shader::{Route, Shader};
pub use texture::{Encoding, ImageDifference, ImageFormat, Texel, TexelFormat, Texture, TextureError};
pub use wgpu;

use std::fmt;

/// An error from opening a device or running a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// No adapter that wgpu supports is available.
    NoAdapter,
    /// No adapter name contains this string.
    UnknownAdapter(String),
    /// The module is not valid SPIR-V, or naga or the device rejected it.
    Shader(String),
    /// wgpu rejected the resources or the pipeline, or the device failed.
    Device(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter => f.write_str(
                "no GPU adapter was found. Install your GPU's Vulkan driver, or Mesa's lavapipe, which runs on the CPU \
                 (Debian and Ubuntu: `apt install libvulkan1 mesa-vulkan-drivers`; \
                 Fedora: `dnf install vulkan-loader mesa-vulkan-drivers`; Arch: `pacman -S vulkan-swrast`)",
            ),
            Self::UnknownAdapter(name) => write!(f, "no GPU adapter name contains '{name}'"),
            Self::Shader(message) | Self::Device(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

/// The result of a device operation.
pub type Result<T> = std::result::Result<T, Error>;
