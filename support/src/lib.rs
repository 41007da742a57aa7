//! Infrastructure shared by all compiler phases: arenas, interned names, source text, spans and diagnostics.

mod arena;
mod diagnostic;
pub mod limits;
mod map;
mod render;
mod symbol;
mod text;

pub use arena::{Arena, Id, List, Pool};
pub use diagnostic::{
    Diagnostic, Diagnostics, Extent, Fix, FixKind, Note, RecoveryState, Severity, Warning, WarningLevels,
    find_closest_match,
};
pub use map::{
    Expansion, File, FileId, FileRange, Position, Relocation, SourceMap, SourceMapMark, SourceMapSlice, Span,
};
pub use render::render_diagnostic;
pub use rustc_hash::{FxHashMap as Map, FxHashSet as Set};
pub use symbol::{Names, Symbol, sym};
pub use text::SourceText;

/// The result of a step that stops at its first error.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Expands a stored 32-bit `hash` for `HashTable`, which takes the bucket from the low bits and the tag from the high
/// bits.
#[inline]
pub fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Returns an error at a span from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($span:expr, $($format:tt)*) => {
        return Err($crate::Diagnostic::error($span, format!($($format)*)))
    };
}

/// Returns an error at a span unless the condition is true.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $span:expr, $($format:tt)*) => {
        if $condition {} else { $crate::bail!($span, $($format)*) }
    };
}

/// The edition of HLSL that `-HV` selects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LanguageVersion {
    /// `-HV 2016`
    V2016,
    /// `-HV 2017`: enums.
    V2017,
    /// `-HV 2018`: 16-bit types.
    V2018,
    /// `-HV 2021`: templates, operator overloads, bit-fields, short-circuit evaluation and C's `for` scope.
    #[default]
    V2021,
    /// `-HV 202x`: literals have C's types.
    V202x,
}
