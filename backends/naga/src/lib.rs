//! Builds a `naga::Module` from IR that `hlslc_passes::webgpu` has legalized, and writes it as WGSL or MSL.
//!
//! After legalization each IR instruction corresponds to one naga expression or statement. Types and variables are
//! declared on first use.

mod arithmetic;
mod control;
mod error;
mod function;
mod interface;
mod memory;
mod module_writer;
mod msl;
mod textures;
mod types;
mod uniformity;
mod waves;
mod wgsl;

pub use error::TranslateError;
pub use msl::{MetalSlots, assign_metal_slots, write_msl};
pub use wgsl::write_wgsl;

use hlslc_support::Result;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Enforces the rules that browsers have but naga does not: uniformity of barriers, and the nesting limit.
    pub is_for_browser: bool,
    /// Declares unused resources too.
    pub keeps_unused_resources: bool,
    /// Replaces the name of the entry point.
    pub entry_point_name: Option<&'a str>,
}

/// Translates the legalized `module`. The result is not yet validated.
pub fn build_module(module: &hlslc_ir::Module, options: Options) -> Result<naga::Module> {
    module_writer::ModuleWriter::new(module, options).write_module()
}

/// Validates `module` with every capability enabled.
pub fn validate_module(module: &naga::Module) -> std::result::Result<ModuleInfo, TranslateError> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(module).map_err(|error| TranslateError::Validation(error.into()))
}

/// Parses the SPIR-V module `spirv`. Preserves Direct3D's clip space, which WebGPU and Metal share.
pub fn parse_spirv(spirv: &[u8]) -> std::result::Result<naga::Module, TranslateError> {
    let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    naga::front::spv::parse_u8_slice(spirv, &options).map_err(|error| TranslateError::Parse(error.into()))
}
