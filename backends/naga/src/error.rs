//! The errors that naga reports.

use std::error::Error;
use std::fmt;

/// The error of a translation through naga. The boxed values are naga's errors.
#[derive(Debug)]
#[non_exhaustive]
pub enum TranslateError {
    /// naga cannot parse the SPIR-V module.
    Parse(Box<dyn Error + Send + Sync>),
    /// naga's validator rejects the module.
    Validation(Box<dyn Error + Send + Sync>),
    /// The module has no WGSL equivalent.
    Wgsl(Box<dyn Error + Send + Sync>),
    /// The module has no MSL equivalent.
    Msl(Box<dyn Error + Send + Sync>),
    /// The module has more than 256 buffers, textures or samplers.
    TooManyMetalSlots,
}

impl fmt::Display for TranslateError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (context, cause) = match self {
            Self::Parse(cause) => ("naga failed to parse the SPIR-V module", cause),
            Self::Validation(cause) => ("naga validation failed", cause),
            Self::Wgsl(cause) => ("cannot translate the shader to WGSL", cause),
            Self::Msl(cause) => ("cannot translate the shader to MSL", cause),
            Self::TooManyMetalSlots => {
                return formatter.write_str("shader exceeds Metal's limit of 256 buffer, texture or sampler slots");
            }
        };
        formatter.write_str(context)?;
        // The whole source chain is included, since naga's outermost error names only the function.
        let mut chain = std::iter::successors(Some::<&dyn Error>(&**cause), |error| (*error).source());
        chain.try_for_each(|error| write!(formatter, ": {error}"))
    }
}

impl Error for TranslateError {}
