//! The errors of `hlslc run` and `hlslc devices`.

use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, RunError>;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Command(#[from] hlslc_cli::Error),
    #[error(transparent)]
    Compile(#[from] hlslc_driver::Error),
    #[error(transparent)]
    Gpu(#[from] crate::Error),
    #[error(transparent)]
    Kernel(#[from] crate::KernelError),
    #[error("unexpected argument {0:?}; 'hlslc devices' takes no arguments")]
    UnexpectedArgument(std::ffi::OsString),
    #[error("cannot read '{}': {error}", path.display())]
    Read { path: PathBuf, error: std::io::Error },
    #[error("invalid scalar type '{0}'; expected a type such as float, int or uint")]
    InvalidScalarType(String),
    #[error("unknown buffer or constant '{name}'; available resources: {}", available.join(", "))]
    UnknownBuffer { name: String, available: Vec<String> },
    #[error(
        "invalid setting '{setting}' for sampler '{name}'; expected nearest, linear, clamp-to-edge, repeat, \
         mirror-repeat or a comparison such as less-equal"
    )]
    InvalidSamplerSetting { name: String, setting: String },
    #[error("--groups applies only to a compute shader; set the size with --texture SV_Target=WIDTHxHEIGHT")]
    GroupsInPixelShader,
    #[error("invalid element count '{count}' for '{name}'")]
    InvalidElementCount { name: String, count: String },
    #[error("too many values for '{name}': expected at most {max_count}")]
    TooManyValues { name: String, max_count: usize },
    #[error("invalid {scalar_type} value '{value}' for '{name}'")]
    InvalidValue { name: String, scalar_type: &'static str, value: String },
    #[error("value {index} for '{name}' is empty")]
    EmptyValue { name: String, index: usize },
    #[error("no values specified for '{0}'")]
    NoValues(String),
    #[error("'{name}' has {actual_count} values; expected at least {expected_count}")]
    TooFewValues { name: String, actual_count: usize, expected_count: usize },
    /// `details` has a line for each of the first mismatches.
    #[error("{mismatch_count} of {value_count} values in '{name}' do not match:{details}")]
    Mismatch { name: String, mismatch_count: usize, value_count: usize, details: String },
}

impl From<RunError> for hlslc_cli::Error {
    fn from(error: RunError) -> Self {
        Self::Runner(Box::new(error))
    }
}
