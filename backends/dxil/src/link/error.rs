//! The errors of linking.

use crate::ReadError;
use hlslc_ir::Stage;
use std::fmt;

/// The reason why libraries cannot be linked. Function and variable names are unmangled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    Read(ReadError),
    /// The container has this stage instead of being a library.
    NotALibrary(Stage),
    UndefinedEntryPoint(String),
    StageMismatch {
        name: String,
        actual: Stage,
        expected: Stage,
    },
    UndefinedFunction(String),
    UndefinedExport(String),
    /// A kind of symbol, its name, and the two libraries that define it.
    Redefinition {
        kind: &'static str,
        name: String,
        libraries: [String; 2],
    },
    IncompatibleResource {
        name: String,
        libraries: [String; 2],
    },
    IncompatibleSignature(String),
    IncompatiblePrecision([String; 2]),
    Recursion(String),
    UnresolvedHandle(String),
    OverlappingRegisters([String; 2]),
    NoFreeRegisters(String),
    ShaderModelTooLow {
        name: String,
        minor_version: u8,
        target_minor_version: u8,
    },
    /// A construct in a library that the linker does not support.
    Unsupported(String),
    /// The named quantity exceeds an implementation limit.
    LimitExceeded {
        quantity: &'static str,
        actual: u64,
        limit: u64,
    },
    /// The linked code violates this rule of the validator.
    Validation(String),
}

impl LinkError {
    pub(super) fn new_malformed(construct: &'static str) -> Self {
        Self::Read(ReadError::Malformed(construct))
    }

    pub(super) fn new_invalid_value(construct: &'static str, detail: String) -> Self {
        Self::Read(ReadError::InvalidValue(construct, detail))
    }
}

impl From<ReadError> for LinkError {
    fn from(error: ReadError) -> Self {
        Self::Read(error)
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(error) => error.fmt(f),
            Self::NotALibrary(stage) => write!(
                f,
                "container is not a library; compile it with a 'lib' profile (its stage is '{}')",
                stage.name()
            ),
            Self::UndefinedEntryPoint(name) => {
                write!(f, "no library defines an entry point '{name}' with a 'shader' attribute")
            }
            Self::StageMismatch { name, actual, expected } => {
                write!(
                    f,
                    "entry point '{name}' is a {} shader, but the profile requires a {} shader",
                    actual.name(),
                    expected.name()
                )
            }
            Self::UndefinedFunction(name) => {
                write!(f, "undefined reference to function '{name}'; no library exports it with these parameter types")
            }
            Self::UndefinedExport(name) => write!(f, "-exports: no library defines a function '{name}'"),
            Self::Redefinition { kind, name, libraries: [first, second] } => {
                write!(f, "{kind} '{name}' is defined in both '{first}' and '{second}'")
            }
            Self::IncompatibleResource { name, libraries: [first, second] } => {
                write!(f, "resource '{name}' has different types or registers in '{first}' and '{second}'")
            }
            Self::IncompatibleSignature(name) => {
                write!(f, "the declaration of function '{name}' does not match its definition")
            }
            Self::IncompatiblePrecision([native, minimum]) => {
                write!(f, "'{native}' uses native 16-bit types, but '{minimum}' uses minimum-precision types")
            }
            Self::Recursion(name) => write!(f, "recursive call to '{name}' is not allowed"),
            Self::UnresolvedHandle(name) => write!(
                f,
                "a resource in function '{name}' does not resolve to a unique global resource; only 'lib_6_x' can export or import a function with resource parameters"
            ),
            Self::OverlappingRegisters([first, second]) => {
                write!(f, "the registers of resources '{first}' and '{second}' overlap")
            }
            Self::NoFreeRegisters(name) => write!(f, "no free register range for resource '{name}'"),
            Self::ShaderModelTooLow { name, minor_version, target_minor_version } => {
                write!(
                    f,
                    "function '{name}' requires shader model 6.{minor_version} or later, but the target is \
                     6.{target_minor_version}"
                )
            }
            Self::Unsupported(construct) => write!(f, "linking does not support {construct}"),
            Self::LimitExceeded { quantity, actual, limit } => {
                write!(f, "the {quantity} exceeds the implementation limit of {limit}, found {actual}")
            }
            Self::Validation(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for LinkError {}
