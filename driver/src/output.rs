//! The output of a compile.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Diagnostic, float_mode};

/// The result of a successful compile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The binary, or the text output selected by [`Options::emit`](crate::Options::emit).
    pub code: Vec<u8>,
    /// The disassembly of the binary, if [`Options::listing`](crate::Options::listing) is set.
    pub listing: Option<String>,
    /// Bindings, layouts and stage variables, if [`Options::reflect`](crate::Options::reflect) is set.
    pub reflection: Option<hlslc_reflect::Reflection>,
    /// The module for `wgpu::ShaderSource::Naga`, with `--wgpu`, `--emit wgsl` or `--emit msl`.
    #[cfg(feature = "naga")]
    pub naga: Option<std::sync::Arc<naga::Module>>,
    /// The auxiliary outputs of a DXIL compile.
    pub parts: Parts,
    /// The warnings in the order reported.
    pub warnings: Vec<Diagnostic>,
    /// The files that were read, starting with the main source unless it is in memory.
    pub files: Vec<PathBuf>,
    /// The include paths that were searched but did not exist. Creating a file at one of them would change the result.
    pub missing_files: Vec<PathBuf>,
    /// The macros of [`Options::defines`](crate::Options::defines) that the source never expanded or tested.
    pub unread_macros: Vec<String>,
    /// The `printf` calls, if [`Options::printf_buffer`](crate::Options::printf_buffer) is set.
    pub printf_calls: Vec<crate::printf::PrintfCall>,
    /// The duration of each phase that ran, if [`Options::time_phases`](crate::Options::time_phases) is set.
    pub phases: Vec<(&'static str, Duration)>,
}

/// The auxiliary files that DXC can write in addition to a DXIL container.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Parts {
    /// `-Fd`: the debug file, with `-Zi` or `-Zs`.
    pub debug: Option<Vec<u8>>,
    /// The name by which the container refers to its debug file.
    pub debug_name: Option<String>,
    /// `-Fre`: the data for `ID3D12ShaderReflection`.
    pub reflection: Option<Vec<u8>>,
    /// `-Frs`: a container with only the root signature.
    pub root_signature: Option<Vec<u8>>,
    /// `-Fsh`: a `DxcShaderHash`.
    pub hash: Option<Vec<u8>>,
    /// `-getprivate`: the private data of an existing container.
    pub private_data: Option<Vec<u8>>,
}

/// Disassembles `binary`: a SPIR-V module, or a DXIL container, PDB or program part from any compiler.
pub fn disassemble(binary: &[u8]) -> Result<String, DisassembleError> {
    if hlslc_dxil::is_dxil(binary) {
        let disassemble = || float_mode::run_in_default_mode(|| hlslc_dxil::disassemble(binary));
        return crate::stack::run_on_large_stack(disassemble).map_err(DisassembleError::InvalidDxil);
    }
    let words: Vec<u32> = binary.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    float_mode::run_in_default_mode(|| hlslc_spirv::disassemble(&words)).ok_or(DisassembleError::InvalidSpirv)
}

/// The error of [`disassemble`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DisassembleError {
    /// The input is damaged DXIL.
    InvalidDxil(hlslc_dxil::ReadError),
    /// The input is not a valid SPIR-V module.
    InvalidSpirv,
}

impl fmt::Display for DisassembleError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::InvalidDxil(error) => error.fmt(formatter),
            Self::InvalidSpirv => formatter.write_str("input is not a valid SPIR-V module or DXIL container"),
        }
    }
}

impl std::error::Error for DisassembleError {}
