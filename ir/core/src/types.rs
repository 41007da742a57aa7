//! Interned types.

use crate::{Decoration, RegisterClass, SpirvType};
use hlslc_support::{Arena, Id, Map, Span, Symbol, limits};

/// The type of one component. Minimum-precision types are folded and stored in buffers as 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    MinI16,
    MinU16,
    MinF16,
}

impl Scalar {
    pub const ALL: [Scalar; 13] = {
        use Scalar::*;
        [Bool, I16, U16, I32, U32, I64, U64, F16, F32, F64, MinI16, MinU16, MinF16]
    };

    pub fn name(self) -> &'static str {
        ["bool", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64", "mini16", "minu16", "minf16"]
            [self as usize]
    }

    /// Returns the bit width in a buffer, which is also the bit width of constants.
    #[inline]
    pub fn get_bit_width(self) -> u32 {
        [32, 16, 16, 32, 32, 64, 64, 16, 32, 64, 32, 32, 32][self as usize]
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::MinF16)
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// Whether this is a signed integer.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I32 | Self::I64 | Self::MinI16)
    }

    pub fn is_min_precision(self) -> bool {
        matches!(self, Self::MinI16 | Self::MinU16 | Self::MinF16)
    }
}

/// A handle into [`Types`]. Numeric types are encoded in the handle and need no table lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

/// Each scalar type has this many codes. A scalar or vector has the code `width - 1`, and a matrix has the code
/// `MATRIX_BIT + (rows - 1) * 4 + columns - 1`.
const SHAPE_CODES: u32 = 2 * MATRIX_BIT;
const MATRIX_BIT: u32 = limits::MAX_VECTOR_WIDTH;
const NUMERIC_CODES: u32 = Scalar::ALL.len() as u32 * SHAPE_CODES;
/// Each scalar type has this many [dense indices](Type::index).
const SHAPE_INDICES: u32 = 32;

impl Type {
    pub const VOID: Type = Type(NUMERIC_CODES);
    pub const BOOL: Type = Type::from_scalar(Scalar::Bool);
    pub const I32: Type = Type::from_scalar(Scalar::I32);
    pub const U32: Type = Type::from_scalar(Scalar::U32);
    pub const U64: Type = Type::from_scalar(Scalar::U64);
    pub const F32: Type = Type::from_scalar(Scalar::F32);

    #[inline]
    pub const fn from_scalar(scalar: Scalar) -> Type {
        Type(scalar as u32 * SHAPE_CODES)
    }

    /// Returns the vector type with `width` components, or the scalar type if `width` is 1.
    #[inline]
    pub const fn new_vector(scalar: Scalar, width: u32) -> Type {
        Type(scalar as u32 * SHAPE_CODES + width - 1)
    }

    /// Returns the HLSL matrix type with `rows` and `columns`. The elements of a matrix are its rows.
    #[inline]
    pub const fn new_matrix(scalar: Scalar, rows: u32, columns: u32) -> Type {
        Type(scalar as u32 * SHAPE_CODES + MATRIX_BIT + (rows - 1) * 4 + columns - 1)
    }

    /// Returns a dense index for per-type tables. See [`Types::get_index_bound`]. A long vector has no index.
    #[inline]
    pub fn index(self) -> usize {
        debug_assert!(!self.is_long_vector());
        let index = if self.is_numeric() {
            self.0 / MATRIX_BIT * (SHAPE_INDICES / 2) + self.0 % MATRIX_BIT
        } else {
            self.0 - NUMERIC_CODES + Scalar::ALL.len() as u32 * SHAPE_INDICES
        };
        index as usize
    }

    /// The component type of a scalar, a vector or a matrix.
    #[inline]
    pub fn get_scalar(self) -> Option<Scalar> {
        Scalar::ALL.get((self.0 / SHAPE_CODES) as usize).copied()
    }

    /// Like [`get_scalar`](Self::get_scalar), for a type that must be numeric.
    #[inline]
    #[track_caller]
    pub fn get_component_type(self) -> Scalar {
        self.get_scalar().expect("the type is a scalar, a vector or a matrix")
    }

    #[inline]
    pub fn is_numeric(self) -> bool {
        self.0 < NUMERIC_CODES
    }

    #[inline]
    pub fn is_scalar(self) -> bool {
        self.is_numeric() && self.0.is_multiple_of(SHAPE_CODES)
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.is_numeric() && (1..MATRIX_BIT).contains(&(self.0 % SHAPE_CODES))
    }

    /// Whether this is a vector of more than four components, which requires shader model 6.9.
    #[inline]
    pub fn is_long_vector(self) -> bool {
        self.is_numeric() && (4..MATRIX_BIT).contains(&(self.0 % SHAPE_CODES))
    }

    /// Whether this is a vector of two to four components.
    #[inline]
    pub fn is_short_vector(self) -> bool {
        self.is_numeric() && (1..4).contains(&(self.0 % SHAPE_CODES))
    }

    #[inline]
    pub fn is_matrix(self) -> bool {
        self.is_numeric() && self.0 & MATRIX_BIT != 0
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.get_scalar().is_some_and(Scalar::is_float)
    }

    /// Returns the component count of a scalar or a vector, or the column count of a matrix.
    #[inline]
    pub fn get_width(self) -> u32 {
        if self.0 & MATRIX_BIT == 0 { self.0 % MATRIX_BIT + 1 } else { self.0 % 4 + 1 }
    }

    /// Returns the row count of a matrix, or 1 for a scalar or a vector.
    #[inline]
    pub fn get_row_count(self) -> u32 {
        if self.is_matrix() { self.0 % MATRIX_BIT / 4 + 1 } else { 1 }
    }

    /// Returns the type with the same shape and the component type `scalar`.
    #[inline]
    pub fn with_scalar(self, scalar: Scalar) -> Type {
        Type(scalar as u32 * SHAPE_CODES + self.0 % SHAPE_CODES)
    }

    /// Returns the vector type with the same component type and `width` components.
    #[inline]
    pub fn with_width(self, width: u32) -> Type {
        Type(self.0 / SHAPE_CODES * SHAPE_CODES + width - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Scalar(Scalar),
    /// Two to [`limits::MAX_VECTOR_WIDTH`] components.
    Vector(Scalar, u32),
    /// Rows and columns, one to four of each.
    Matrix(Scalar, u32, u32),
    /// The element type and length. A length of zero denotes an unbounded array.
    Array(Type, u32),
    Struct(Id<Struct>),
    /// The storage class is that of the pointer's root: see
    /// [`Function::find_pointer_root`](crate::Function::find_pointer_root).
    Pointer(Type),
    Object(Object),
}

#[derive(Clone, Debug, Default)]
pub struct Struct {
    /// The qualified name, including template arguments.
    pub name: Symbol,
    pub members: Vec<Member>,
    pub span: Span,
    pub block: Block,
}

/// Whether a struct's members were declared as globals. Some layout rules apply only to such structs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Block {
    #[default]
    None,
    /// The members of a `cbuffer` or a `tbuffer`.
    Declared,
    /// The members of `$Globals`.
    Globals,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Symbol,
    pub ty: Type,
    pub span: Span,
    /// HLSL's `row_major`, for a matrix or a matrix array. Affects only the layout.
    pub row_major: bool,
    pub norm: Norm,
    /// The byte offset from `packoffset`, or from `register(cN)` in `$Globals`.
    pub pack_offset: Option<u32>,
    /// The byte offset from `[[vk::offset]]`.
    pub vk_offset: Option<u32>,
    /// Whether this member is a base struct.
    pub is_base: bool,
    /// The bit-fields that share this integer, if any.
    pub bit_fields: Vec<BitField>,
    pub decorations: Vec<Decoration>,
}

impl Member {
    pub fn new(name: Symbol, ty: Type, span: Span) -> Self {
        Self {
            name,
            ty,
            span,
            row_major: false,
            norm: Norm::None,
            pack_offset: None,
            vk_offset: None,
            is_base: false,
            bit_fields: Vec::new(),
            decorations: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BitField {
    pub name: Symbol,
    pub scalar: Scalar,
    pub first_bit: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Norm {
    #[default]
    None,
    Unorm,
    Snorm,
}

/// A resource or other opaque type. Values of an object type are handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub kind: ObjectKind,
    pub access: Access,
    /// The template argument, or [`Type::VOID`].
    pub element: Type,
    /// The integer template argument: sample count, ray flags, alignment, or sampler feedback kind.
    pub count: u32,
    pub norm: Norm,
    /// The orientation of a matrix `element`.
    pub row_major: bool,
    pub globally_coherent: bool,
    pub reorder_coherent: bool,
    /// The `RAYQUERY_FLAG`s of a ray query.
    pub query_flags: u8,
    /// True if the `F32` element type is spelled `half`, which determines the SPIR-V storage image format.
    pub is_wide_half: bool,
    /// True for a combined texture and sampler, such as `vk::SampledTexture2D`.
    pub has_sampler: bool,
}

impl Object {
    pub fn new(kind: ObjectKind, access: Access, element: Type) -> Self {
        Self {
            kind,
            access,
            element,
            count: 0,
            norm: Norm::None,
            row_major: false,
            globally_coherent: false,
            reorder_coherent: false,
            query_flags: 0,
            is_wide_half: false,
            has_sampler: false,
        }
    }

    /// Whether an object of this type is bound to a register or a descriptor.
    pub fn is_resource(&self) -> bool {
        (self.kind as u8) < ObjectKind::RayQuery as u8
    }

    /// Returns the register class of a resource of this type.
    pub fn get_register_class(&self) -> RegisterClass {
        match self.kind {
            ObjectKind::ConstantBuffer => RegisterClass::ConstantBuffer,
            ObjectKind::Sampler | ObjectKind::ComparisonSampler => RegisterClass::Sampler,
            _ if self.access == Access::Read => RegisterClass::ShaderResource,
            _ => RegisterClass::UnorderedAccess,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    ReadWrite,
    RasterizerOrdered,
}

macro_rules! object_kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ObjectKind { $($(#[$doc])* $name,)* }

        impl ObjectKind {
            pub(crate) const NAMED: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

object_kinds! {
    Texture1D,
    Texture1DArray,
    Texture2D,
    Texture2DArray,
    Texture2DMs,
    Texture2DMsArray,
    Texture3D,
    TextureCube,
    TextureCubeArray,
    FeedbackTexture2D,
    FeedbackTexture2DArray,
    TypedBuffer,
    StructuredBuffer,
    AppendBuffer,
    ConsumeBuffer,
    ByteAddressBuffer,
    /// `ConstantBuffer<T>`, a `cbuffer`, `$Globals`, a push-constant block or a shader record.
    ConstantBuffer,
    /// `TextureBuffer<T>` or a `tbuffer`.
    TextureBuffer,
    Sampler,
    ComparisonSampler,
    AccelerationStructure,
    SubpassInput,
    SubpassInputMs,
    /// This kind and the following kinds are not resources.
    RayQuery,
    /// `dx::HitObject`: an immutable value. The zero constant is the no-op hit object.
    HitObject,
    /// `vk::BufferPointer<element, count>`: a 64-bit address, which may be stored in buffers.
    BufferPointer,
    /// A `vk::SpirvType`. `count` is an index into [`Types::spirv`].
    Spirv,

    EmptyNodeInput,
    DispatchNodeInputRecord,
    GroupNodeInputRecords,
    ThreadNodeInputRecord,
    NodeOutput,
    EmptyNodeOutput,
    NodeOutputArray,
    EmptyNodeOutputArray,
    ThreadNodeOutputRecords,
    GroupNodeOutputRecords,
}

impl ObjectKind {
    /// Whether this is a texture that can be sampled or indexed.
    pub fn is_texture(self) -> bool {
        self as u8 <= Self::TextureCubeArray as u8
    }

    /// Whether this is a buffer that is accessed through pointers, which excludes typed buffers.
    pub fn is_buffer(self) -> bool {
        use ObjectKind::*;
        matches!(
            self,
            StructuredBuffer | AppendBuffer | ConsumeBuffer | ByteAddressBuffer | ConstantBuffer | TextureBuffer
        )
    }
}

/// The interner for [`Type`] handles.
#[derive(Clone, Debug, Default)]
pub struct Types {
    kinds: Vec<TypeKind>,
    interned: Map<TypeKind, Type>,
    pub structs: Arena<Struct>,
    pub spirv: Vec<SpirvType>,
    pub packing: crate::layout::PackingOptions,
}

impl Types {
    /// Returns the exclusive upper bound of [`Type::index`].
    pub fn get_index_bound(&self) -> usize {
        Type::VOID.index() + 1 + self.kinds.len()
    }

    pub fn intern_type(&mut self, kind: TypeKind) -> Type {
        match kind {
            TypeKind::Void => Type::VOID,
            TypeKind::Scalar(scalar) => Type::from_scalar(scalar),
            TypeKind::Vector(scalar, width) => Type::new_vector(scalar, width),
            TypeKind::Matrix(scalar, rows, columns) => Type::new_matrix(scalar, rows, columns),
            _ => *self.interned.entry(kind).or_insert_with(|| {
                self.kinds.push(kind);
                Type(Type::VOID.0 + self.kinds.len() as u32)
            }),
        }
    }

    #[inline]
    pub fn get_kind(&self, ty: Type) -> TypeKind {
        match ty.get_scalar() {
            Some(scalar) if ty.is_matrix() => TypeKind::Matrix(scalar, ty.get_row_count(), ty.get_width()),
            Some(scalar) if ty.is_vector() => TypeKind::Vector(scalar, ty.get_width()),
            Some(scalar) => TypeKind::Scalar(scalar),
            None if ty == Type::VOID => TypeKind::Void,
            None => self.kinds[(ty.0 - Type::VOID.0 - 1) as usize],
        }
    }

    pub fn intern_array(&mut self, element: Type, length: u32) -> Type {
        self.intern_type(TypeKind::Array(element, length))
    }

    pub fn intern_pointer(&mut self, pointee: Type) -> Type {
        self.intern_type(TypeKind::Pointer(pointee))
    }

    pub fn intern_object(&mut self, object: Object) -> Type {
        self.intern_type(TypeKind::Object(object))
    }

    /// Adds `definition` as a new nominal struct type, distinct from all existing structs.
    pub fn add_struct(&mut self, definition: Struct) -> Type {
        let id = self.structs.add(definition);
        self.intern_type(TypeKind::Struct(id))
    }

    pub fn as_struct(&self, ty: Type) -> Option<&Struct> {
        if let TypeKind::Struct(id) = self.get_kind(ty) { Some(&self.structs[id]) } else { None }
    }

    pub fn as_object(&self, ty: Type) -> Option<Object> {
        if let TypeKind::Object(object) = self.get_kind(ty) { Some(object) } else { None }
    }

    #[inline]
    pub fn get_pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(pointee) = self.get_kind(ty) { Some(pointee) } else { None }
    }

    /// Returns true if `ty` is a matrix, an array or a struct.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.get_kind(ty), TypeKind::Matrix(..) | TypeKind::Array(..) | TypeKind::Struct(_))
    }

    /// Returns true if dynamic indexing of `ty` should use memory instead of a select for each element.
    #[inline]
    pub fn is_indexed_in_memory(&self, ty: Type) -> bool {
        self.is_aggregate(ty) || ty.is_long_vector()
    }

    pub fn is_hit_object(&self, ty: Type) -> bool {
        self.as_object(ty).is_some_and(|object| object.kind == ObjectKind::HitObject)
    }

    /// Returns the number of components, rows, elements or members of `ty`, or zero for other types.
    #[inline]
    pub fn get_element_count(&self, ty: Type) -> u32 {
        match self.get_kind(ty) {
            TypeKind::Vector(_, count) | TypeKind::Matrix(_, count, _) | TypeKind::Array(_, count) => count,
            TypeKind::Struct(id) => self.structs[id].members.len() as u32,
            _ => 0,
        }
    }

    /// Returns the type of a component, row, element or member of `ty`. `index` is used only for structs.
    #[inline]
    pub fn get_element_type(&self, ty: Type, index: u32) -> Type {
        match self.get_kind(ty) {
            TypeKind::Vector(scalar, _) => Type::from_scalar(scalar),
            TypeKind::Matrix(scalar, _, columns) => Type::new_vector(scalar, columns),
            TypeKind::Array(element, _) => element,
            TypeKind::Struct(id) => self.structs[id].members[index as usize].ty,
            _ => ty,
        }
    }

    /// Returns the innermost element type of `ty` and the product of its array lengths, which is zero if any is
    /// unbounded.
    pub fn strip_arrays(&self, mut ty: Type) -> (Type, u32) {
        let mut count = 1u32;
        while let TypeKind::Array(element, length) = self.get_kind(ty) {
            (ty, count) = (element, count.saturating_mul(length));
        }
        (ty, count)
    }

    /// Returns true if `predicate` is true for any numeric or object leaf type of `ty`, including `ty` itself.
    pub fn has_leaf_matching(&self, ty: Type, predicate: &impl Fn(Type) -> bool) -> bool {
        let (ty, _) = self.strip_arrays(ty);
        match self.as_struct(ty) {
            Some(definition) => definition.members.iter().any(|member| self.has_leaf_matching(member.ty, predicate)),
            None => predicate(ty),
        }
    }

    /// Returns the element type `ty` of a texture or a typed buffer as a vector with the components of all members.
    pub fn get_texel_type(&self, ty: Type) -> Type {
        let (element, count) = self.strip_arrays(ty);
        if let Some(scalar) = element.get_scalar() {
            return Type::new_vector(scalar, (count * element.get_row_count() * element.get_width()).clamp(1, 4));
        }
        // The default element type is `float4`.
        let Some(definition) = self.as_struct(element) else { return Type::new_vector(Scalar::F32, 4) };
        let members = definition.members.iter().map(|member| self.get_texel_type(member.ty));
        members.reduce(|all, next| all.with_width((all.get_width() + next.get_width()).min(4))).unwrap_or(Type::F32)
    }

    pub fn contains_object(&self, ty: Type) -> bool {
        self.has_leaf_matching(ty, &|leaf| self.as_object(leaf).is_some())
    }

    /// Returns true if `ty` is a struct without data members, or an array of such structs.
    pub fn is_empty(&self, ty: Type) -> bool {
        !self.has_leaf_matching(ty, &|_| true)
    }
}
