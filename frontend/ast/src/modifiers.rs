//! Type qualifiers, storage classes and other modifier keywords.

use hlslc_support::{Symbol, sym};

macro_rules! modifiers {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Modifiers: u64 {
                $(const $name = 1 << Bit::$name as u64;)*
                /// Has no keyword. Set by `__decltype` on an element of a variable, and observable only by templates.
                const REFERENCE = 1 << 63;
            }
        }

        impl Modifiers {
            #[inline]
            pub fn from_keyword(word: Symbol) -> Option<Self> {
                match word {
                    $(sym::$name => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

modifiers! {
    CONST STATIC EXTERN UNIFORM SHARED GROUPSHARED VOLATILE PRECISE INLINE EXPORT TYPEDEF TYPENAME IN OUT INOUT
    ROW_MAJOR COLUMN_MAJOR SNORM UNORM UNSIGNED GLOBALLYCOHERENT REORDERCOHERENT
    LINEAR CENTER CENTROID NOINTERPOLATION NOPERSPECTIVE SAMPLE
    POINT LINE TRIANGLE LINEADJ TRIANGLEADJ INDICES VERTICES PRIMITIVES PAYLOAD
}

impl Modifiers {
    pub const ORIENTATION: Self = Self::ROW_MAJOR.union(Self::COLUMN_MAJOR);
    pub const NORM: Self = Self::SNORM.union(Self::UNORM);
    pub const COHERENCE: Self = Self::GLOBALLYCOHERENT.union(Self::REORDERCOHERENT);
    pub const DIRECTION: Self = Self::IN.union(Self::OUT).union(Self::INOUT);
    pub const INTERPOLATION: Self = Self::LINEAR
        .union(Self::CENTER)
        .union(Self::CENTROID)
        .union(Self::NOINTERPOLATION)
        .union(Self::NOPERSPECTIVE)
        .union(Self::SAMPLE);
    pub const PRIMITIVE: Self =
        Self::POINT.union(Self::LINE).union(Self::TRIANGLE).union(Self::LINEADJ).union(Self::TRIANGLEADJ);
    pub const MESH: Self = Self::INDICES.union(Self::VERTICES).union(Self::PRIMITIVES).union(Self::PAYLOAD);
    /// Contextual keywords, which are also valid identifiers.
    pub const CONTEXTUAL: Self = Self::PRIMITIVE
        .union(Self::MESH)
        .union(Self::CENTER)
        .union(Self::SAMPLE)
        .union(Self::LINEAR)
        .union(Self::SHARED)
        .union(Self::PRECISE)
        .union(Self::COHERENCE);

    /// Returns the keyword of the first modifier in the set.
    pub fn to_keyword(self) -> String {
        self.iter_names().next().map_or_else(String::new, |(name, _)| name.to_lowercase())
    }

    pub fn count_flags(self) -> u32 {
        self.bits().count_ones()
    }
}
