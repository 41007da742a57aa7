//! A command line together with the files that its flags name.

use std::path::{Path, PathBuf};

use hlslc_support::SourceText;

use super::CommandError;
use crate::flags::split_response_file;
use crate::{Files, Invocation};

pub(super) const MAX_RESPONSE_FILE_DEPTH: usize = 16;
pub(super) const MAX_RESPONSE_FILE_COUNT: usize = 4096;

/// A parsed command line whose response files and private data have been read.
#[derive(Debug, Default)]
pub struct Command {
    /// The arguments, with response files expanded.
    pub arguments: Vec<String>,
    /// The result of parsing `arguments`.
    pub invocation: Invocation,
    /// The response files and the file of `-setprivate`.
    pub extra_inputs: Vec<PathBuf>,
}

impl Command {
    /// Parses DXC-style `arguments`, reading the files that they name from `files`.
    pub fn parse(arguments: Vec<String>, files: &dyn Files) -> Result<Self, CommandError> {
        let mut command = Self::expand_response_files(arguments, files)?;
        command.invocation = Invocation::parse(&command.arguments).map_err(CommandError::InvalidFlags)?;
        let invocation = &mut command.invocation;
        if let Some(input) = &mut invocation.input
            && input.contains('\\')
        {
            *input = to_native_path(input).to_string_lossy().into_owned();
        }
        if let Some(path) = invocation.private_data.as_deref().map(to_native_path) {
            invocation.options.dxil.container.private_data = Some(read_bytes(files, &path)?);
            command.extra_inputs.push(path);
        }
        Ok(command)
    }

    /// Returns `arguments` with each `@FILE` expanded, without parsing them.
    pub fn expand_response_files(arguments: Vec<String>, files: &dyn Files) -> Result<Self, CommandError> {
        let mut command = Self::default();
        command.append_arguments(arguments, files, 0)?;
        Ok(command)
    }

    fn append_arguments(
        &mut self,
        arguments: Vec<String>,
        files: &dyn Files,
        depth: usize,
    ) -> Result<(), CommandError> {
        for argument in arguments {
            let Some(path) = argument.strip_prefix('@').map(to_native_path) else {
                self.arguments.push(argument);
                continue;
            };
            if depth == MAX_RESPONSE_FILE_DEPTH || self.extra_inputs.len() == MAX_RESPONSE_FILE_COUNT {
                return Err(CommandError::ResponseFileLimit(path));
            }
            let text = read_text(files, &path)?;
            self.extra_inputs.push(path);
            self.append_arguments(split_response_file(&text), files, depth + 1)?;
        }
        Ok(())
    }
}

/// Converts `path`, in which both slashes and backslashes are separators, to a path of the host system.
pub fn to_native_path(path: &str) -> PathBuf {
    if cfg!(windows) { path.into() } else { path.replace('\\', "/").into() }
}

fn read_bytes(files: &dyn Files, path: &Path) -> Result<Vec<u8>, CommandError> {
    files.read(path).map_err(|error| CommandError::Read(path.to_owned(), error))
}

/// Reads the file at `path` as text, in any encoding that is supported for sources.
pub fn read_text(files: &dyn Files, path: &Path) -> Result<String, CommandError> {
    Ok(SourceText::from_bytes(read_bytes(files, path)?).original().to_owned())
}
