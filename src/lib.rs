//! A compiler from HLSL to SPIR-V and signed DXIL that accepts DXC's flags and matches DXC's bindings and layouts.
//!
//! ```
//! use hlslc::{Compiler, Options, Source};
//!
//! let source = Source::text("red.hlsl", "float4 main() : SV_Target { return float4(1, 0, 0, 1); }");
//! let options = Options::parse(["-T", "ps_6_0", "-spirv"])?;
//! let output = Compiler::new().compile(source, &options)?;
//! assert_eq!(output.code[..4], 0x0723_0203_u32.to_le_bytes());
//! # Ok::<(), hlslc::Error>(())
//! ```
//!
//! The library returns errors as values. It never prints, exits or propagates a panic, and it reads files only through
//! [`Files`].

#![warn(missing_docs, missing_debug_implementations)]

pub use hlslc_driver::{
    Batch, Compiler, DefaultLinkage, Diagnostic, DisassembleError, Disk, Emit, Error, ErrorKind, Files, Fix,
    LanguageVersion, Library, Location, MemoryFiles, Note, Options, Output, ParseProfileError, Parts, Profile, Session,
    Severity, Source, SourceRange, Stage, Target, WarningLevels, disassemble, dxil, link, printf, reflect, spirv,
};

/// Host integration: a `build.rs` helper, translation to WGSL and MSL, wgpu layouts, and kernel execution.
pub mod host {
    pub use hlslc_driver::host::*;
    #[cfg(feature = "gpu")]
    pub use hlslc_gpu::{self as gpu, COUNTER_SUFFIX, Kernel, KernelError};
}
