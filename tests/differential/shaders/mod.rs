//! The shaders in `shaders/`, each against a result from the CPU.

mod drawing;
mod kernels;

use crate::common::{self, ValidatedModule};

/// A shader from `shaders/`, with flags that let it find its includes.
fn compile(name: &str, flags: &str) -> ValidatedModule {
    let mut options = common::parse_options(flags);
    options.warnings = common::parse_options("-WX").warnings;
    let compiled =
        hlslc::Compiler::new().compile(hlslc::Source::path(common::resolve_path("shaders").join(name)), &options);
    let output = compiled.unwrap_or_else(|error| panic!("{name} with {flags}:\n{error}"));
    let text =
        common::validate_module(&output.code, &options).unwrap_or_else(|error| panic!("{name} with {flags}:\n{error}"));
    ValidatedModule { output, text }
}

#[test]
fn example_shaders_validate_without_warnings() {
    for (name, source) in common::read_shaders("shaders") {
        assert!(common::parse_job_flags(&source).next().is_some(), "{name} names no job");
        for job in common::parse_job_flags(&source) {
            for variant in
                ["", "-Od -Zi", "-spirv -fspv-target-env=vulkan1.2", "-spirv -fspv-target-env=vulkan1.3 -Od -Zi"]
            {
                compile(&name, &format!("{job} {variant}"));
            }
        }
    }
}
