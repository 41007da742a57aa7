//! The errors of command lines and job lists.

use std::path::PathBuf;
use std::{fmt, io};

use super::command::{MAX_RESPONSE_FILE_COUNT, MAX_RESPONSE_FILE_DEPTH};
use super::template::MAX_PERMUTATIONS;
use crate::flags::UnterminatedQuote;

/// An error from reading and parsing a command line.
#[derive(Debug)]
pub enum CommandError {
    /// The file at this path cannot be read.
    Read(PathBuf, io::Error),
    /// This response file exceeds the limit on nesting depth or file count.
    ResponseFileLimit(PathBuf),
    /// The flags are invalid.
    InvalidFlags(crate::Error),
}

impl fmt::Display for CommandError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(path, error) => write!(formatter, "cannot read '{}': {error}", path.display()),
            Self::ResponseFileLimit(path) => write!(
                formatter,
                "response file '{}' exceeds the maximum nesting depth of {MAX_RESPONSE_FILE_DEPTH} or the maximum \
                 count of {MAX_RESPONSE_FILE_COUNT} files",
                path.display()
            ),
            Self::InvalidFlags(error) => {
                formatter.write_str(error.get_first_error().map_or("invalid flags", |diagnostic| &diagnostic.message))
            }
        }
    }
}

impl std::error::Error for CommandError {}

/// An invalid line of a job list.
#[derive(Debug)]
pub struct JobError {
    /// The file and line number.
    pub origin: String,
    /// The cause.
    pub kind: JobErrorKind,
}

/// The cause of a [`JobError`].
#[derive(Debug)]
pub enum JobErrorKind {
    /// A quote is not closed.
    Quote(UnterminatedQuote),
    /// The line expands to too many jobs.
    TooManyPermutations,
    /// The arguments are invalid.
    Command(CommandError),
    /// The arguments request an action other than a compile.
    NotACompile,
    /// The name after `--pipeline` is missing or contains a permutation variable.
    InvalidPipelineName,
    /// No source file is specified.
    MissingInput,
    /// This output path contains a `{NAME}` that no `-D` defines.
    UndefinedVariable(String),
}

impl fmt::Display for JobError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: ", self.origin)?;
        match &self.kind {
            JobErrorKind::Quote(error) => error.fmt(formatter),
            JobErrorKind::TooManyPermutations => {
                write!(formatter, "line expands to more than {MAX_PERMUTATIONS} permutations")
            }
            JobErrorKind::Command(error) => error.fmt(formatter),
            JobErrorKind::NotACompile => formatter.write_str(
                "a job must be a compile command; -M, -dumpbin, -link, --help and --version are not allowed",
            ),
            JobErrorKind::InvalidPipelineName => {
                formatter.write_str("--pipeline requires a name that contains no permutation variable")
            }
            JobErrorKind::MissingInput => formatter.write_str("job has no input file"),
            JobErrorKind::UndefinedVariable(path) => write!(
                formatter,
                "undefined permutation variable in output path '{path}'; define it with an unquoted -D NAME={{…}}"
            ),
        }
    }
}

impl std::error::Error for JobError {}
