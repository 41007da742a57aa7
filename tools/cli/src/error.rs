//! The errors of the commands.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use hlslc_driver::jobs::{CommandError, JobError};

/// The result of a command. The error has not been printed yet.
pub type Result<T = ExitCode> = std::result::Result<T, Error>;

/// An error that ends a command or fails a job, other than a diagnostic of the compiler.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no arguments specified\n\n{}", crate::USAGE)]
    NoArguments,
    #[error("argument {0:?} is not valid Unicode")]
    InvalidUnicode(OsString),
    #[error("no {0} specified; use --help for usage")]
    MissingOperand(&'static str),
    #[error(transparent)]
    Option(#[from] pico_args::Error),
    #[error(transparent)]
    Command(#[from] CommandError),
    #[error(transparent)]
    Job(#[from] JobError),
    #[error("cannot read '{}': {error}", path.display())]
    Read { path: PathBuf, error: io::Error },
    #[error("cannot write '{}': {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
    #[error("cannot remove '{}': {error}", path.display())]
    Remove { path: PathBuf, error: io::Error },
    #[error(transparent)]
    ReadDirectory(#[from] walkdir::Error),
    #[error("cannot watch for file changes: {0}")]
    Watch(#[from] notify::Error),
    #[error("cannot write binary output to a terminal; specify an output file with -Fo")]
    BinaryOutputToTerminal,
    #[error("{flag}: {reason}")]
    UnavailableOutput { flag: &'static str, reason: &'static str },
    #[error("-Vn: '{0}' is not a valid C identifier")]
    InvalidVariableName(String),
    #[error("depfile path {0:?} contains a line break")]
    LineBreakInDepfile(String),
    #[error("output file '{}' would overwrite an input file", .0.display())]
    OutputOverwritesInput(PathBuf),
    #[error("-P would overwrite '{}', which is not preprocessor output; use -Fi to replace it", .0.display())]
    PreprocessOverwritesSource(PathBuf),
    #[error("multiple outputs are written to '{}'", .0.display())]
    DuplicateOutput(PathBuf),
    #[error("{second_job}: output file '{}' is written by both this job and {first_job}", path.display())]
    ConflictingJobs { path: PathBuf, first_job: String, second_job: String },
    #[error("no jobs to test in '{}'", .0.display())]
    NoTests(PathBuf),
    #[error("missing golden image {}", .0.display())]
    MissingGoldenImage(PathBuf),
    #[error(
        "'{name}' does not match {}: {description}{}",
        path.display(),
        report_paths.iter().map(|path| format!("\n  wrote {}", path.display())).collect::<String>()
    )]
    ImageMismatch { name: String, path: PathBuf, description: String, report_paths: Vec<PathBuf> },
    #[error("invalid golden file manifest '{}': {error}", path.display())]
    InvalidManifest { path: PathBuf, error: serde_json::Error },
    #[error(
        "cannot start '{}': {error}\nThis executable runs kernels, and is installed next to hlslc by the 'gpu' feature.",
        program.display()
    )]
    StartRunner { program: PathBuf, error: io::Error },
    #[error("unknown argument {0:?}; use --help for usage")]
    UnknownArgument(OsString),
    #[error("language server: {0}")]
    LanguageServer(#[from] hlslc_lsp::Error),
    /// An error of the [`Runner`](crate::Runner).
    #[error("{0}")]
    Runner(Box<dyn std::error::Error + Send + Sync>),
}
