//! The object types: textures, buffers, samplers, streams, patches, ray queries and node records.

use crate::Namespace;
use std::fmt;
use std::ops::Deref;

/// A built-in object type or template. Dereferences to [`ObjectInfo`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Object(u8);

pub struct ObjectInfo {
    /// Unqualified type name.
    pub name: &'static str,
    pub kind: ObjectKind,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Dimension { D1, D1Array, D2, D2Array, D2Ms, D2MsArray, D3, Cube, CubeArray }

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    RasterOrdered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum ObjectKind {
    Texture(Dimension),
    /// A combined image sampler.
    SampledTexture(Dimension),
    FeedbackTexture(Dimension),
    TypedBuffer, RawBuffer, StructuredBuffer, AppendBuffer, ConsumeBuffer,
    /// Element members are accessed with `.`, and the object implicitly converts to the element type.
    ConstantBuffer, TextureBuffer,
    Sampler, ComparisonSampler, AccelerationStructure,
    SubpassInput, SubpassInputMs, BufferPointer,
    PointStream, LineStream, TriangleStream,
    /// Patches also have the constant `Length`.
    InputPatch, OutputPatch,
    RayQuery, HitObject,
    EmptyNodeInput, DispatchNodeInputRecord, GroupNodeInputRecords, ThreadNodeInputRecord,
    NodeOutput, EmptyNodeOutput, NodeOutputArray, EmptyNodeOutputArray,
    ThreadNodeOutputRecords, GroupNodeOutputRecords,
}

/// The template parameters of an object type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Template {
    None,
    /// `<T = float4>`: at most four scalars of one type, in 16 bytes.
    Texel,
    /// `<T = float4, int samples = 0>`
    TexelAndSamples,
    /// `<T>`
    Element,
    /// `<T, int count>`
    ElementAndCount,
    /// `<T, uint alignment = 0>`
    ElementAndAlignment,
    /// `<uint kind>`, one of the `SAMPLER_FEEDBACK_` constants.
    FeedbackKind,
    /// `<uint ray_flags, uint query_flags = 0>`
    RayFlags,
}

use Access::*;
use Dimension::*;
use ObjectKind::*;

const fn define_object(name: &'static str, kind: ObjectKind, access: Access) -> ObjectInfo {
    ObjectInfo { name, kind, access }
}

static OBJECTS: [ObjectInfo; 72] = [
    define_object("Texture1D", Texture(D1), Read),
    define_object("Texture1DArray", Texture(D1Array), Read),
    define_object("Texture2D", Texture(D2), Read),
    define_object("Texture2DArray", Texture(D2Array), Read),
    define_object("Texture2DMS", Texture(D2Ms), Read),
    define_object("Texture2DMSArray", Texture(D2MsArray), Read),
    define_object("Texture3D", Texture(D3), Read),
    define_object("TextureCube", Texture(Cube), Read),
    define_object("TextureCubeArray", Texture(CubeArray), Read),
    define_object("RWTexture1D", Texture(D1), Write),
    define_object("RWTexture1DArray", Texture(D1Array), Write),
    define_object("RWTexture2D", Texture(D2), Write),
    define_object("RWTexture2DArray", Texture(D2Array), Write),
    define_object("RWTexture2DMS", Texture(D2Ms), Write),
    define_object("RWTexture2DMSArray", Texture(D2MsArray), Write),
    define_object("RWTexture3D", Texture(D3), Write),
    define_object("RasterizerOrderedTexture1D", Texture(D1), RasterOrdered),
    define_object("RasterizerOrderedTexture1DArray", Texture(D1Array), RasterOrdered),
    define_object("RasterizerOrderedTexture2D", Texture(D2), RasterOrdered),
    define_object("RasterizerOrderedTexture2DArray", Texture(D2Array), RasterOrdered),
    define_object("RasterizerOrderedTexture3D", Texture(D3), RasterOrdered),
    define_object("FeedbackTexture2D", FeedbackTexture(D2), Write),
    define_object("FeedbackTexture2DArray", FeedbackTexture(D2Array), Write),
    define_object("Buffer", TypedBuffer, Read),
    define_object("RWBuffer", TypedBuffer, Write),
    define_object("RasterizerOrderedBuffer", TypedBuffer, RasterOrdered),
    define_object("ByteAddressBuffer", RawBuffer, Read),
    define_object("RWByteAddressBuffer", RawBuffer, Write),
    define_object("RasterizerOrderedByteAddressBuffer", RawBuffer, RasterOrdered),
    define_object("StructuredBuffer", StructuredBuffer, Read),
    define_object("RWStructuredBuffer", StructuredBuffer, Write),
    define_object("RasterizerOrderedStructuredBuffer", StructuredBuffer, RasterOrdered),
    define_object("AppendStructuredBuffer", AppendBuffer, Write),
    define_object("ConsumeStructuredBuffer", ConsumeBuffer, Write),
    define_object("ConstantBuffer", ConstantBuffer, Read),
    define_object("TextureBuffer", TextureBuffer, Read),
    define_object("SamplerState", Sampler, Read),
    define_object("SamplerComparisonState", ComparisonSampler, Read),
    define_object("RaytracingAccelerationStructure", AccelerationStructure, Read),
    define_object("PointStream", PointStream, Write),
    define_object("LineStream", LineStream, Write),
    define_object("TriangleStream", TriangleStream, Write),
    define_object("InputPatch", InputPatch, Read),
    define_object("OutputPatch", OutputPatch, Read),
    define_object("RayQuery", RayQuery, Write),
    define_object("HitObject", HitObject, Read),
    define_object("EmptyNodeInput", EmptyNodeInput, Read),
    define_object("DispatchNodeInputRecord", DispatchNodeInputRecord, Read),
    define_object("RWDispatchNodeInputRecord", DispatchNodeInputRecord, Write),
    define_object("GroupNodeInputRecords", GroupNodeInputRecords, Read),
    define_object("RWGroupNodeInputRecords", GroupNodeInputRecords, Write),
    define_object("ThreadNodeInputRecord", ThreadNodeInputRecord, Read),
    define_object("RWThreadNodeInputRecord", ThreadNodeInputRecord, Write),
    define_object("NodeOutput", NodeOutput, Write),
    define_object("EmptyNodeOutput", EmptyNodeOutput, Write),
    define_object("NodeOutputArray", NodeOutputArray, Write),
    define_object("EmptyNodeOutputArray", EmptyNodeOutputArray, Write),
    define_object("ThreadNodeOutputRecords", ThreadNodeOutputRecords, Write),
    define_object("GroupNodeOutputRecords", GroupNodeOutputRecords, Write),
    define_object("SubpassInput", SubpassInput, Read),
    define_object("SubpassInputMS", SubpassInputMs, Read),
    define_object("BufferPointer", BufferPointer, Write),
    define_object("SampledTexture1D", SampledTexture(D1), Read),
    define_object("SampledTexture1DArray", SampledTexture(D1Array), Read),
    define_object("SampledTexture2D", SampledTexture(D2), Read),
    define_object("SampledTexture2DArray", SampledTexture(D2Array), Read),
    define_object("SampledTexture2DMS", SampledTexture(D2Ms), Read),
    define_object("SampledTexture2DMSArray", SampledTexture(D2MsArray), Read),
    define_object("SampledTexture3D", SampledTexture(D3), Read),
    define_object("SampledTextureCUBE", SampledTexture(Cube), Read),
    define_object("SampledTextureCUBEArray", SampledTexture(CubeArray), Read),
    // Aliases come last, so that `from_kind` returns the canonical entry of each type.
    define_object("sampler", Sampler, Read),
];

impl Object {
    /// Returns the object type called `name` in `namespace`.
    pub fn from_name(namespace: Namespace, name: &str) -> Option<Self> {
        let entry = OBJECTS.iter().find(|info| info.name == name && info.get_namespace() == namespace)?;
        Self::from_kind(entry.kind, entry.access)
    }

    pub(crate) fn from_kind(kind: ObjectKind, access: Access) -> Option<Self> {
        OBJECTS.iter().position(|info| info.kind == kind && info.access == access).map(|index| Self(index as u8))
    }

    /// Iterates over the object type names in `namespace`, for typo correction.
    pub fn iter_names(namespace: Namespace) -> impl Iterator<Item = &'static str> {
        OBJECTS.iter().filter(move |info| info.get_namespace() == namespace).map(|info| info.name)
    }
}

impl Deref for Object {
    type Target = ObjectInfo;
    fn deref(&self) -> &ObjectInfo {
        &OBJECTS[self.0 as usize]
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl ObjectInfo {
    pub fn get_namespace(&self) -> Namespace {
        match self.kind {
            SampledTexture(_) | SubpassInput | SubpassInputMs | BufferPointer => Namespace::Vk,
            HitObject => Namespace::Dx,
            _ => Namespace::Global,
        }
    }

    pub fn get_template_parameters(&self) -> Template {
        match self.kind {
            Texture(dimension) | SampledTexture(dimension) if dimension.is_multisampled() => Template::TexelAndSamples,
            Texture(_) | SampledTexture(_) | TypedBuffer | SubpassInput | SubpassInputMs => Template::Texel,
            FeedbackTexture(_) => Template::FeedbackKind,
            InputPatch | OutputPatch => Template::ElementAndCount,
            BufferPointer => Template::ElementAndAlignment,
            RayQuery => Template::RayFlags,
            RawBuffer | Sampler | ComparisonSampler | AccelerationStructure | HitObject => Template::None,
            EmptyNodeInput | EmptyNodeOutput | EmptyNodeOutputArray => Template::None,
            _ => Template::Element,
        }
    }

    pub fn get_dimension(&self) -> Option<Dimension> {
        match self.kind {
            Texture(dimension) | SampledTexture(dimension) | FeedbackTexture(dimension) => Some(dimension),
            _ => None,
        }
    }

    pub fn is_writable(&self) -> bool {
        self.access != Read
    }

    pub fn is_sampler(&self) -> bool {
        matches!(self.kind, Sampler | ComparisonSampler)
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.kind, PointStream | LineStream | TriangleStream)
    }

    pub fn is_patch(&self) -> bool {
        matches!(self.kind, InputPatch | OutputPatch)
    }

    /// Returns whether this is a work graph input or output record type.
    pub fn is_node_record(&self) -> bool {
        matches!(self.kind, DispatchNodeInputRecord | GroupNodeInputRecords | ThreadNodeInputRecord)
            || matches!(self.kind, ThreadNodeOutputRecords | GroupNodeOutputRecords)
    }

    /// Returns whether this is a work graph node type, including record types.
    pub fn is_node(&self) -> bool {
        self.is_node_record()
            || matches!(
                self.kind,
                EmptyNodeInput | NodeOutput | EmptyNodeOutput | NodeOutputArray | EmptyNodeOutputArray
            )
    }

    /// Whether a global of this type is bound to a register.
    pub fn is_resource(&self) -> bool {
        !(self.is_node()
            || self.is_stream()
            || self.is_patch()
            || matches!(self.kind, RayQuery | HitObject | BufferPointer))
    }

    /// Returns the register class letter used in `register(…)`, or `None` if the type is not a resource.
    pub fn get_register_class(&self) -> Option<char> {
        if !self.is_resource() {
            return None;
        }
        Some(match self.kind {
            ConstantBuffer => 'b',
            Sampler | ComparisonSampler => 's',
            _ if self.is_writable() => 'u',
            _ => 't',
        })
    }
}

impl Dimension {
    /// Returns the number of spatial axes, which is also the component count of a gradient.
    pub fn get_axis_count(self) -> u8 {
        match self {
            D1 | D1Array => 1,
            D2 | D2Array | D2Ms | D2MsArray => 2,
            D3 | Cube | CubeArray => 3,
        }
    }

    /// Returns the component count of a coordinate, including the array layer.
    pub fn get_coordinate_count(self) -> u8 {
        self.get_axis_count() + self.is_array() as u8
    }

    pub fn is_array(self) -> bool {
        matches!(self, D1Array | D2Array | D2MsArray | CubeArray)
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Cube | CubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, D2Ms | D2MsArray)
    }
}
