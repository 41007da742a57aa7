//! Host integration: a `build.rs` helper, translation to WGSL and MSL, and wgpu layouts.

#[cfg(feature = "wgpu")]
mod bind_groups;
mod build_script;
mod reflect;
#[cfg(feature = "naga")]
mod translate;

#[cfg(feature = "wgpu")]
pub use bind_groups::{BindGroupError, bind_group_layouts};
pub use build_script::Build;
pub(crate) use reflect::{reflect_dxil, reflect_spirv};
#[cfg(feature = "naga")]
pub use translate::{TranslateError, to_msl, to_naga, to_wgsl, validate_with_naga};
