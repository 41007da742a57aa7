//! Subobjects and payload qualifiers of a ray-tracing library.

use crate::Type;
use hlslc_support::{Span, Symbol};

/// A ray-tracing pipeline state subobject.
#[derive(Clone, Debug)]
pub struct Subobject {
    pub name: Symbol,
    pub span: Span,
    pub kind: SubobjectKind,
}

#[derive(Clone, Debug)]
pub enum SubobjectKind {
    StateObjectConfig {
        flags: u32,
    },
    RootSignature {
        text: Symbol,
        is_local: bool,
    },
    Association {
        subobject: Symbol,
        exports: Vec<Symbol>,
    },
    ShaderConfig {
        payload_bytes: u32,
        attribute_bytes: u32,
    },
    /// A `RaytracingPipelineConfig1` if `flags` is present.
    PipelineConfig {
        recursion_depth: u32,
        flags: Option<u32>,
    },
    /// `intersection` is present only for a procedural primitive hit group. Any shader name may be empty.
    HitGroup {
        any_hit: Symbol,
        closest_hit: Symbol,
        intersection: Option<Symbol>,
    },
}

/// The access qualifiers of a `[raypayload]` struct.
#[derive(Clone, Debug)]
pub struct PayloadQualifiers {
    pub ty: Type,
    /// The read and write stage masks of each member. Bits 0 to 3: caller, closest hit, miss, any hit.
    pub members: Vec<(u8, u8)>,
}
