//! DXIL's enumerations of component types, resource kinds and node flags.

use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{Access, Module, Norm, Object, ObjectKind, Scalar, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComponentType {
    Invalid,
    I1,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    SNormF16,
    UNormF16,
    SNormF32,
    UNormF32,
    SNormF64,
    UNormF64,
}

impl ComponentType {
    /// Returns the type whose DXIL code is `code`, or `Invalid`.
    pub fn from_code(code: u32) -> Self {
        use ComponentType::*;
        #[rustfmt::skip]
        const TYPES: [ComponentType; 17] = [
            Invalid, I1, I16, U16, I32, U32, I64, U64, F16, F32, F64, SNormF16, UNormF16, SNormF32, UNormF32, SNormF64,
            UNormF64,
        ];
        TYPES.get(code as usize).copied().unwrap_or(Invalid)
    }

    pub fn from_scalar(scalar: Scalar, norm: Norm) -> Self {
        use ComponentType::*;
        let float = |kinds: [Self; 3]| kinds[norm as usize];
        match scalar {
            Scalar::Bool => I1,
            Scalar::I16 | Scalar::MinI16 => I16,
            Scalar::U16 | Scalar::MinU16 => U16,
            Scalar::I32 => I32,
            Scalar::U32 => U32,
            Scalar::I64 => I64,
            Scalar::U64 => U64,
            Scalar::F16 | Scalar::MinF16 => float([F16, UNormF16, SNormF16]),
            Scalar::F32 => float([F32, UNormF32, SNormF32]),
            Scalar::F64 => float([F64, UNormF64, SNormF64]),
        }
    }

    pub fn is_16_bit(self) -> bool {
        matches!(self, Self::I16 | Self::U16 | Self::F16 | Self::SNormF16 | Self::UNormF16)
    }

    /// Returns the `D3D_REGISTER_COMPONENT_TYPE` of a signature element.
    pub fn to_register_component_type(self) -> u8 {
        [0, 1, 5, 4, 2, 1, 8, 7, 6, 3, 9].get(self as usize).copied().unwrap_or(0)
    }

    /// Returns the `D3D_MIN_PRECISION` of a signature element, for use when 16-bit types are not native.
    pub fn to_min_precision(self) -> u32 {
        match self {
            Self::F16 => 1,
            Self::I16 => 4,
            Self::U16 => 5,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Invalid,
    Texture1D,
    Texture2D,
    Texture2DMs,
    Texture3D,
    TextureCube,
    Texture1DArray,
    Texture2DArray,
    Texture2DMsArray,
    TextureCubeArray,
    TypedBuffer,
    ByteAddressBuffer,
    StructuredBuffer,
    ConstantBuffer,
    Sampler,
    TextureBuffer,
    AccelerationStructure,
    FeedbackTexture2D,
    FeedbackTexture2DArray,
}

impl ResourceKind {
    /// Returns the kind whose DXIL code is `code`, or `Invalid`.
    pub fn from_code(code: u32) -> Self {
        use ResourceKind::*;
        #[rustfmt::skip]
        const KINDS: [ResourceKind; 19] = [
            Invalid, Texture1D, Texture2D, Texture2DMs, Texture3D, TextureCube, Texture1DArray, Texture2DArray,
            Texture2DMsArray, TextureCubeArray, TypedBuffer, ByteAddressBuffer, StructuredBuffer, ConstantBuffer,
            Sampler, TextureBuffer, AccelerationStructure, FeedbackTexture2D, FeedbackTexture2DArray,
        ];
        KINDS.get(code as usize).copied().unwrap_or(Invalid)
    }

    pub fn from_object(object: &Object) -> Self {
        use ObjectKind::*;
        match object.kind {
            Texture1D => Self::Texture1D,
            Texture2D => Self::Texture2D,
            Texture2DMs => Self::Texture2DMs,
            Texture3D => Self::Texture3D,
            TextureCube => Self::TextureCube,
            Texture1DArray => Self::Texture1DArray,
            Texture2DArray => Self::Texture2DArray,
            Texture2DMsArray => Self::Texture2DMsArray,
            TextureCubeArray => Self::TextureCubeArray,
            TypedBuffer => Self::TypedBuffer,
            ByteAddressBuffer => Self::ByteAddressBuffer,
            ConstantBuffer => Self::ConstantBuffer,
            TextureBuffer => Self::TextureBuffer,
            AccelerationStructure => Self::AccelerationStructure,
            FeedbackTexture2D => Self::FeedbackTexture2D,
            FeedbackTexture2DArray => Self::FeedbackTexture2DArray,
            StructuredBuffer | AppendBuffer | ConsumeBuffer => Self::StructuredBuffer,
            Sampler | ComparisonSampler => Self::Sampler,
            _ => Self::Invalid,
        }
    }

    /// Returns whether this is a texture or typed buffer with an element type.
    pub fn has_texels(self) -> bool {
        (Self::Texture1D as u8..=Self::TypedBuffer as u8).contains(&(self as u8))
    }

    pub fn is_raw_or_structured(self) -> bool {
        matches!(self, Self::ByteAddressBuffer | Self::StructuredBuffer)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture2DMs | Self::Texture2DMsArray)
    }

    pub fn is_feedback(self) -> bool {
        matches!(self, Self::FeedbackTexture2D | Self::FeedbackTexture2DArray)
    }
}

pub fn is_structured(object: &Object) -> bool {
    matches!(object.kind, ObjectKind::StructuredBuffer | ObjectKind::AppendBuffer | ObjectKind::ConsumeBuffer)
}

/// Returns whether `object` uses the constant buffer layout of 16-byte rows.
pub fn has_cbuffer_layout(object: &Object) -> bool {
    matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)
}

/// Returns the component type of a texture or typed buffer. A 64-bit component is a pair of `uint`.
pub fn get_element_component_type(types: &Types, object: &Object) -> ComponentType {
    let mut leaf = types.strip_arrays(object.element).0;
    let mut norm = object.norm;
    while let Some(member) = types.as_struct(leaf).and_then(|definition| definition.members.first()) {
        (leaf, norm) = (types.strip_arrays(member.ty).0, member.norm);
    }
    match (object.kind, leaf.get_scalar()) {
        (ObjectKind::TextureBuffer, _) => ComponentType::U32,
        (ObjectKind::AccelerationStructure, _) => ComponentType::I32,
        _ if !ResourceKind::from_object(object).has_texels() => ComponentType::Invalid,
        (_, Some(scalar)) if scalar.get_bit_width() == 64 || scalar == Scalar::Bool => ComponentType::U32,
        (_, Some(scalar)) => ComponentType::from_scalar(scalar, norm),
        (_, None) => ComponentType::Invalid,
    }
}

/// Returns the size of a constant or texture buffer, or the stride of a structured buffer, in bytes.
pub fn compute_buffer_size(module: &Module, object: &Object) -> u32 {
    if has_cbuffer_layout(object) {
        Layouts::new(LayoutRule::ConstantBuffer).get_layout(&module.types, object.element, object.row_major).size
    } else {
        Layouts::new(LayoutRule::Structured).get_array_stride(&module.types, object.element, object.row_major)
    }
}

/// Returns the DXIL I/O flags of a node input, output or record `object`.
pub fn compute_node_flags(object: &Object, tracks_sharing: bool) -> u32 {
    const INPUT: u32 = 1;
    const OUTPUT: u32 = 2;
    const WRITABLE: u32 = 4;
    const EMPTY: u32 = 8;
    const ARRAY: u32 = 0x10;
    const THREAD: u32 = 0x20;
    const GROUP: u32 = 0x40;
    let input = if object.access == Access::Read { INPUT } else { INPUT | WRITABLE };
    let kind = match object.kind {
        ObjectKind::EmptyNodeInput => INPUT | EMPTY,
        ObjectKind::DispatchNodeInputRecord => input | THREAD | GROUP,
        ObjectKind::GroupNodeInputRecords => input | GROUP,
        ObjectKind::ThreadNodeInputRecord => input | THREAD,
        ObjectKind::EmptyNodeOutput => OUTPUT | EMPTY,
        ObjectKind::EmptyNodeOutputArray => OUTPUT | EMPTY | ARRAY,
        ObjectKind::NodeOutputArray => OUTPUT | WRITABLE | ARRAY,
        ObjectKind::ThreadNodeOutputRecords => OUTPUT | WRITABLE | THREAD,
        ObjectKind::GroupNodeOutputRecords => OUTPUT | WRITABLE | GROUP,
        _ => OUTPUT | WRITABLE,
    };
    kind | u32::from(tracks_sharing) << 8 | u32::from(object.globally_coherent) << 9
}
