//! Options and DXC's flags, includes, sessions, caches and the pipeline. The `hlslc` package re-exports the public API.

#![warn(missing_docs, missing_debug_implementations)]

pub mod analysis;
mod backend;
mod binary;
mod compiler;
mod diagnostic;
mod files;
mod flags;
mod float_mode;
mod frontend;
pub mod host;
mod include;
pub mod jobs;
mod options;
mod output;
mod output_cache;
mod pipeline;
mod predefined;
mod pruning;
mod stack;
mod webgpu;

pub use binary::{Library, link};
pub use compiler::{Batch, Compiler, Session, Source};
pub use diagnostic::{Diagnostic, Error, ErrorKind, Fix, Location, Note, SourceRange};
pub use files::{Disk, Files, MemoryFiles, normalize_path};
pub use flags::{
    Argument, DiagnosticFormat, Invocation, OutputPaths, Task, UnterminatedQuote, format_flag_reference, format_help,
    pair_arguments, partition_arguments, remove_flag, split_arguments,
};
pub use hlslc_ir::Stage;
pub use hlslc_reflect as reflect;
pub use hlslc_sema::DefaultLinkage;
pub use hlslc_support::{LanguageVersion, Severity, WarningLevels};
pub use include::find_case_insensitive_paths;
pub use options::{Emit, Options, ParseProfileError, Profile, Target};
pub use output::{DisassembleError, Output, Parts, disassemble};

/// SPIR-V-specific options.
pub mod spirv {
    pub use hlslc_spirv::{BufferLayout, DebugInfo, Options, RegisterBinding, Shift, Slot, TargetEnv};
}

/// The buffer that `printf` writes to with [`Options::printf_buffer`].
pub mod printf {
    pub use hlslc_ir::Scalar;
    pub use hlslc_passes::printf::{
        BUFFER_NAME, BUFFER_WORD_COUNT, DROPPED_COUNT_INDEX, HEADER_WORD_COUNT, PrintfCall,
    };
}

/// DXIL-specific options.
pub mod dxil {
    pub use hlslc_dxil::{ContainerOptions, DebugOptions, Denormals, Options, ReadError, RootSignatureVersion};
}
