//! Shared test helpers: compiling with validation, and executing kernels on a device.

mod browser;
mod container_hash;
mod dxil;
mod execute;
mod kernel;
mod project;
mod tools;
mod validate;

pub use execute::{Buffers, Inputs, add_kernel_defaults, execute_kernel, get_device};
pub use kernel::Kernel;
pub use project::{CommandOutput, Project};
pub use tools::{compile_with_dxc, create_hlslc_command, get_neovim_path, read_with_dxc};
pub use validate::{validate_dxil, validate_module, validate_spirv};

use hlslc::{Compiler, Error, Options, Output, Source};
use std::path::{Path, PathBuf};

/// Resolves a path relative to the repository root.
pub fn resolve_path(relative_path: &str) -> PathBuf {
    // Cargo's value at run time is correct even if another checkout built this binary.
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&root).join(relative_path)
}

pub fn read_file(relative_path: &str) -> String {
    std::fs::read_to_string(resolve_path(relative_path))
        .unwrap_or_else(|error| panic!("cannot read {relative_path}: {error}"))
}

/// Returns the name and text of each `.hlsl` file in `directory`, sorted by name. Panics if there is none.
pub fn read_shaders(directory: &str) -> Vec<(String, String)> {
    let mut shaders = Vec::new();
    for entry in std::fs::read_dir(resolve_path(directory)).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".hlsl") {
            let source = read_file(&format!("{directory}/{name}"));
            shaders.push((name, source));
        }
    }
    assert!(!shaders.is_empty(), "{directory} contains no shader");
    shaders.sort();
    shaders
}

/// Parses whitespace-separated DXC flags, and enables reflection.
#[track_caller]
pub fn parse_options(flags: &str) -> Options {
    let mut options = Options::parse(flags.split_whitespace()).unwrap_or_else(|error| panic!("{flags}: {error}"));
    options.reflect = true;
    options
}

/// Compiles `source` as `test.hlsl`, without validation.
#[track_caller]
pub fn try_compile(source: &str, flags: &str) -> Result<Output, Error> {
    Compiler::new().compile(Source::text("test.hlsl", source), &parse_options(flags))
}

/// A module that its target's validator has accepted.
pub struct ValidatedModule {
    pub output: Output,
    /// The disassembly by spirv-dis or DXC.
    pub text: String,
}

impl ValidatedModule {
    pub fn reflection(&self) -> &hlslc::reflect::Reflection {
        self.output.reflection.as_ref().expect("reflection is enabled")
    }

    /// Asserts that the disassembly contains each of `substrings`.
    #[track_caller]
    pub fn assert_contains(&self, substrings: &[&str]) -> &Self {
        for substring in substrings {
            assert!(self.text.contains(substring), "`{substring}` is not in:\n{}", self.text);
        }
        self
    }
}

/// Compiles for the target that `flags` selects, and panics unless the module is valid.
#[track_caller]
pub fn compile(source: &str, flags: &str) -> ValidatedModule {
    let output = try_compile(source, flags).unwrap_or_else(|error| panic!("with {flags}:\n{error}\n{source}"));
    match validate_module(&output.code, &parse_options(flags)) {
        Ok(text) => ValidatedModule { output, text },
        Err(error) => panic!("with {flags}:\n{error}\n{source}"),
    }
}

/// [`compile`] to SPIR-V and to DXIL, in that order.
#[track_caller]
pub fn compile_both(source: &str, flags: &str) -> [ValidatedModule; 2] {
    [compile(source, &format!("{flags} -spirv")), compile(source, flags)]
}

/// Panics unless the compile fails with an error that is not an internal error.
#[track_caller]
pub fn expect_error(source: &str, flags: &str) -> Error {
    let Err(error) = try_compile(source, flags) else { panic!("expected an error with {flags}:\n{source}") };
    assert!(!is_internal_error(&error), "with {flags}:\n{error}\n{source}");
    error
}

/// Whether `error` is a panic that the library caught, or a violated invariant.
pub fn is_internal_error(error: &Error) -> bool {
    error.diagnostics.iter().any(|diagnostic| diagnostic.message.starts_with("internal"))
}

/// Returns the flags of each `// hlslc: …` comment at the top of `source`.
pub fn parse_job_flags(source: &str) -> impl Iterator<Item = &str> {
    source.lines().take_while(|line| line.starts_with("//")).filter_map(|line| line.strip_prefix("// hlslc: "))
}

/// Asserts that each value is within `tolerance` of the expected one. Above a magnitude of 1 it is relative.
#[track_caller]
pub fn assert_near(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_near = (actual - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(is_near || actual == expected, "value {index} is {actual}, expected {expected}");
    }
}
