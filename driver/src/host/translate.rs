//! Translates SPIR-V compiled with `--wgpu` to a naga module, WGSL and MSL.

pub use hlslc_naga::TranslateError;
use naga::Module;
use naga::valid::ModuleInfo;

/// Parses and validates `spirv`. [`Output::naga`](crate::Output::naga) has an equivalent module without parsing.
///
/// Preserves Direct3D's clip space, which WebGPU and Metal share; naga's parser would flip the Y axis by default.
pub fn to_naga(spirv: &[u8]) -> Result<(Module, ModuleInfo), TranslateError> {
    let module = hlslc_naga::parse_spirv(spirv)?;
    let info = hlslc_naga::validate_module(&module)?;
    Ok((module, info))
}

/// Checks that naga can parse and validate `spirv`.
pub fn validate_with_naga(spirv: &[u8]) -> Result<(), TranslateError> {
    to_naga(spirv).map(drop)
}

/// Translates `spirv` to WGSL for wgpu. `--emit wgsl` also meets the stricter rules of browsers.
pub fn to_wgsl(spirv: &[u8]) -> Result<String, TranslateError> {
    let (module, info) = to_naga(spirv)?;
    hlslc_naga::write_wgsl(&module, &info)
}

/// Translates `spirv` to Metal Shading Language 3.1.
///
/// Buffers, textures and samplers are each numbered from zero, ordered by set and binding. The push constants use the
/// next buffer index, followed by naga's buffer size table. Specialization constants use their default values.
pub fn to_msl(spirv: &[u8]) -> Result<String, TranslateError> {
    let (module, info) = to_naga(spirv)?;
    hlslc_naga::write_msl(&module, &info)
}
