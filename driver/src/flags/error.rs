//! The errors of flag parsing and option validation.

use std::fmt;

use crate::{Error, ErrorKind, ParseProfileError, Profile};

/// An invalid flag or combination of options. Flag names include their leading dashes.
#[derive(Debug)]
pub(crate) enum OptionError {
    UnknownFlag { argument: String, suggestion: Option<&'static str> },
    UnsupportedFlag { argument: String, reason: &'static str },
    MissingValue { argument: String, usage: String },
    InvalidValue { flag: String, error: ValueError },
    MutuallyExclusive(String, String),
    UnmetRequirement { flag: String, requirement: &'static str },
    UnsupportedWithSpirv { flag: String },
    MultipleInputs(String, String),
    MissingProfile,
    UnsupportedStage(Profile),
}

impl OptionError {
    pub fn new_unmet_requirement(flag: impl Into<String>, requirement: &'static str) -> Self {
        Self::UnmetRequirement { flag: flag.into(), requirement }
    }

    pub fn new_conflict(first: impl Into<String>, second: impl Into<String>) -> Self {
        Self::MutuallyExclusive(first.into(), second.into())
    }
}

impl fmt::Display for OptionError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnknownFlag { argument, suggestion: Some(name) } => {
                write!(formatter, "unknown flag '{argument}'; did you mean '-{name}'?")
            }
            Self::UnknownFlag { argument, suggestion: None } => {
                write!(formatter, "unknown flag '{argument}'; use --help to list the flags")
            }
            Self::UnsupportedFlag { argument, reason } => write!(formatter, "'{argument}' is not supported: {reason}"),
            Self::MissingValue { argument, usage } => {
                write!(formatter, "missing value for '{argument}'; usage: {usage}")
            }
            Self::InvalidValue { flag, error } => write!(formatter, "{flag}: {error}"),
            Self::MutuallyExclusive(first, second) => write!(formatter, "{first} and {second} are mutually exclusive"),
            Self::UnmetRequirement { flag, requirement } => write!(formatter, "{flag} requires {requirement}"),
            Self::UnsupportedWithSpirv { flag } => write!(formatter, "{flag} is not supported with -spirv"),
            Self::MultipleInputs(first, second) => write!(
                formatter,
                "multiple input files, '{first}' and '{second}'; use 'hlslc build' to compile several files"
            ),
            Self::MissingProfile => formatter.write_str("no target profile specified; use -T, for example -T ps_6_0"),
            Self::UnsupportedStage(Profile { stage, minor }) => {
                write!(formatter, "shader model 6.{minor} does not support stage {stage:?}")
            }
        }
    }
}

impl From<OptionError> for Error {
    fn from(error: OptionError) -> Self {
        Self::with_kind(ErrorKind::InvalidOptions, error.to_string())
    }
}

/// An invalid value of a flag.
#[derive(Debug)]
pub(crate) enum ValueError {
    Mismatch {
        expected: String,
        actual: String,
    },
    UnknownName {
        category: &'static str,
        name: String,
        suggestion: Option<&'static str>,
    },
    Profile(ParseProfileError),
    /// The register class has both a shift for all spaces and a per-space shift.
    MixedShifts(char),
}

impl ValueError {
    pub fn new_mismatch(expected: impl Into<String>, actual: &str) -> Self {
        Self::Mismatch { expected: expected.into(), actual: actual.to_owned() }
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Mismatch { expected, actual } => write!(formatter, "expected {expected}, found '{actual}'"),
            Self::UnknownName { category, name, suggestion: None } => write!(formatter, "unknown {category} '{name}'"),
            Self::UnknownName { category, name, suggestion: Some(suggestion) } => {
                write!(formatter, "unknown {category} '{name}'; did you mean '{suggestion}'?")
            }
            Self::Profile(error) => error.fmt(formatter),
            Self::MixedShifts(class) => write!(
                formatter,
                "a shift of '{class}' registers in all spaces cannot be combined with per-space shifts"
            ),
        }
    }
}
