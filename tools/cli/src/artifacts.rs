//! Builds the output files that a command line requests from a compile's result.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use hlslc_driver::jobs::{Command, to_native_path};
use hlslc_driver::{Diagnostic, Emit, Invocation, Output, Task};

use crate::{Artifact, Error, Result, depfile, report};

const BYTES_PER_LINE: usize = 12;

pub type CompileResult = std::result::Result<Output, hlslc_driver::Error>;

pub fn get_diagnostics(result: &CompileResult) -> &[Diagnostic] {
    result.as_ref().map_or_else(|error| &error.diagnostics, |output| &output.warnings)
}

/// Returns whether the output `path` names a directory, in which `-Fd` names the file after its hash.
pub fn is_directory_path(path: &str) -> bool {
    path.ends_with(['/', '\\'])
}

/// Returns every output file that `command` requests. A failed compile has only the diagnostics file.
pub fn collect_artifacts<'a>(command: &Command, result: &'a CompileResult) -> Result<Vec<Artifact<'a>>> {
    let invocation = &command.invocation;
    let paths = &invocation.outputs;
    let mut artifacts = Vec::new();
    let mut add_artifact = |path: &Option<String>, build_contents: &dyn Fn() -> Result<Cow<'a, [u8]>>| -> Result<()> {
        if let Some(path) = path {
            artifacts.push((to_native_path(path), build_contents()?));
        }
        Ok(())
    };
    let from_text = |text: String| Ok(text.into_bytes().into());
    add_artifact(&paths.diagnostics, &|| {
        from_text(report::format_diagnostics(get_diagnostics(result), invocation.diagnostics))
    })?;
    let Ok(output) = result else { return Ok(artifacts) };
    if invocation.options.emit == Emit::Nothing {
        return Ok(artifacts);
    }
    add_artifact(&paths.depfile, &|| from_text(depfile::format_depfile(command, output)?))?;
    if invocation.task == Task::Dependencies {
        return Ok(artifacts);
    }

    let require_part =
        |bytes: Option<&'a [u8]>, flag, reason| bytes.map(Cow::from).ok_or(Error::UnavailableOutput { flag, reason });
    let parts = &output.parts;
    add_artifact(&paths.code, &|| Ok(output.code.as_slice().into()))?;
    add_artifact(&paths.header, &|| from_text(format_c_array(invocation, &output.code)?))?;
    add_artifact(&paths.listing, &|| {
        require_part(output.listing.as_deref().map(str::as_bytes), "-Fc", "there is no binary output to disassemble")
    })?;
    add_artifact(&paths.reflection_json, &|| {
        let error = Error::UnavailableOutput { flag: "--reflection", reason: "there is no binary output to reflect" };
        from_text(output.reflection.as_ref().ok_or(error)?.to_json())
    })?;
    add_artifact(&paths.reflection, &|| {
        require_part(parts.reflection.as_deref(), "-Fre", "no reflection data was generated")
    })?;
    add_artifact(&paths.root_signature, &|| {
        require_part(parts.root_signature.as_deref(), "-Frs", "the shader has no root signature")
    })?;
    add_artifact(&paths.hash, &|| require_part(parts.hash.as_deref(), "-Fsh", "no shader hash was generated"))?;
    add_artifact(&paths.private_data, &|| {
        require_part(parts.private_data.as_deref(), "-getprivate", "the container has no private data")
    })?;
    let debug_path = paths.debug.clone().map(|path| {
        if is_directory_path(&path) { path + parts.debug_name.as_deref().unwrap_or_default() } else { path }
    });
    add_artifact(&debug_path, &|| {
        require_part(parts.debug.as_deref(), "-Fd", "no debug information was generated; use -Zi or -Zs")
    })?;
    Ok(artifacts)
}

/// Rejects `-P a.hlsl b.hlsl` if `a.hlsl` is a source. FXC's syntax makes it the output, which is easy to mistake.
pub fn check_preprocess_output(invocation: &Invocation, directory: &Path) -> Result<()> {
    let is_implicit = invocation.has_flag("P") && !invocation.has_flag("Fi") && !invocation.has_flag("Fo");
    if !is_implicit {
        return Ok(());
    }
    let Some(path) = invocation.outputs.code.as_deref().map(to_native_path) else {
        return Ok(());
    };
    let full_path = directory.join(&path);
    if !full_path.is_file() || path.extension().is_some_and(|extension| extension == "i") {
        return Ok(());
    }
    match std::fs::read(full_path) {
        Ok(bytes) if bytes.trim_ascii().is_empty() || bytes.starts_with(b"#line ") => Ok(()),
        _ => Err(Error::PreprocessOverwritesSource(path)),
    }
}

fn format_c_array(invocation: &Invocation, bytes: &[u8]) -> Result<String> {
    let is_identifier_character = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let name = invocation.variable_name.clone().unwrap_or_else(|| {
        let entry_name = invocation.options.get_entry_name();
        format!("g_{}", entry_name.replace(|character| !is_identifier_character(character), "_"))
    });
    if !name.starts_with(|first: char| !first.is_ascii_digit()) || !name.chars().all(is_identifier_character) {
        return Err(Error::InvalidVariableName(name));
    }
    let mut text = format!("const unsigned char {name}[] = {{");
    for (index, byte) in bytes.iter().enumerate() {
        let separator = if index % BYTES_PER_LINE == 0 { "\n  " } else { " " };
        _ = write!(text, "{separator}{byte:#04x},");
    }
    Ok(text + "\n};\n")
}
