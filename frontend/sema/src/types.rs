//! Interned types: equal types have equal handles. Orientation, `unorm` and `const` are qualifiers stored separately
//! from the type.

use crate::{Argument, Attribute, EnumId, RecordId};
use hlslc_ast::{Modifiers, Numeric, Scalar, Shape};
use hlslc_support::{Map, limits};

/// A type handle. A numeric type is encoded directly in the handle; any other type is an index into [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    String,
    Numeric(Numeric),
    /// An enum, represented as [`Enum::underlying`](crate::Enum).
    Enum(EnumId),
    /// The element type and the length. The length is `None` for an unsized array.
    Array(Type, Option<u32>),
    Record(RecordId),
    Object(Object),
    /// A `vk::SpirvType` or `vk::SpirvOpaqueType`, as an index into [`Types::spirv`].
    Spirv(u32),
    /// A type that exists only during semantic analysis, such as the type of `texture.mips`.
    Transient(Transient),
}

/// A built-in type such as `Texture2D<unorm float4>` or `InputPatch<Vertex, 3>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub class: hlslc_intrinsics::Object,
    /// The type argument, or [`Type::VOID`].
    pub element: Type,
    /// The element's orientation (exactly one for a matrix element) and its `unorm` or `snorm` qualifier.
    pub modifiers: Modifiers,
    /// The integer template argument: sample count, control point count, ray flags, feedback type or alignment.
    pub integer_argument: u32,
    /// The second template argument of a `RayQuery`.
    pub query_flags: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transient {
    /// See [`Type::ERROR`].
    Error,
    /// The type of `texture.mips` or `texture.sample`, before either subscript is applied.
    Levels,
    /// The type of `texture.mips[level]`, before the second subscript is applied.
    Level,
    /// `ResourceDescriptorHeap[i]` or `SamplerDescriptorHeap[i]`, before its conversion to a resource.
    HeapEntry { is_sampler: bool },
    /// The `__decltype` of a literal, which templates can compare. A variable declared with this type gets the concrete
    /// type.
    Literal(Numeric),
    /// `vk::integral_constant<T, value>`, wrapped in `vk::Literal` if `is_literal` is set.
    IntegralConstant { ty: Type, value: u64, is_literal: bool },
}

/// The template arguments of a `vk::SpirvType`. A `vk::SpirvOpaqueType` has no size or alignment.
#[derive(Clone, Debug, Default)]
pub struct SpirvType {
    pub opcode: u32,
    pub size_and_alignment: Option<(u32, u32)>,
    /// A literal operand is an [`Argument::Int`], and a constant operand is an [`Argument::Constant`].
    pub operands: Vec<Argument>,
    /// The attributes of the type's typedefs and aliases, such as `vk::ext_capability`.
    pub attributes: Vec<Attribute>,
    /// The ID of a `vk::ext_type`. A `vk::ext_type_def` call sets its opcode and operands; until then, `opcode` is 0.
    pub(crate) id: Option<u32>,
    pub(crate) nesting_depth: usize,
}

/// Number of handles reserved per scalar type, covering the scalar, then the vector shapes, then the matrix shapes.
const HANDLES_PER_SCALAR: u32 = 2 * limits::MAX_VECTOR_WIDTH;
const FIRST_MATRIX_HANDLE: u32 = HANDLES_PER_SCALAR - 16;
/// Number of [variants](Type::with_variant) per numeric type.
const VARIANT_COUNT: u32 = 3;
const FIRST_NON_NUMERIC: u32 = Scalar::ALL.len() as u32 * VARIANT_COUNT * HANDLES_PER_SCALAR;

impl Type {
    pub const VOID: Self = Self(FIRST_NON_NUMERIC);
    pub const STRING: Self = Self(FIRST_NON_NUMERIC + 1);
    /// The type of a parameter or result whose declaration has an error.
    pub const ERROR: Self = Self(FIRST_NON_NUMERIC + 2);
    pub const BOOL: Self = Self::from_scalar(Scalar::Bool);
    pub const INT: Self = Self::from_scalar(Scalar::Int);
    pub const UINT: Self = Self::from_scalar(Scalar::Uint);
    pub const FLOAT: Self = Self::from_scalar(Scalar::Float);

    pub const fn from_scalar(scalar: Scalar) -> Self {
        Self::new(scalar, Shape::Scalar)
    }

    /// Creates a numeric type. Each dimension of a matrix `shape` must be in the range 1 to 4.
    #[inline]
    pub const fn new(scalar: Scalar, shape: Shape) -> Self {
        let shape = match shape {
            Shape::Scalar => 0,
            Shape::Vector(length) => length as u32,
            Shape::Matrix(rows, columns) => FIRST_MATRIX_HANDLE + ((rows - 1) * 4 + columns - 1) as u32,
        };
        Self(scalar as u32 * VARIANT_COUNT * HANDLES_PER_SCALAR + shape)
    }

    /// Returns a variant of this numeric type that only overload resolution distinguishes, such as `min10float` versus
    /// `min16float`.
    pub(crate) fn with_variant(self, variant: u8) -> Self {
        Self(self.0 + u32::from(variant) * HANDLES_PER_SCALAR)
    }

    pub(crate) fn strip_variant(self) -> Self {
        self.as_numeric().map_or(self, Self::from)
    }

    /// Returns the scalar type and shape, or `None` if the type is not a scalar, vector or matrix.
    #[inline]
    pub fn as_numeric(self) -> Option<Numeric> {
        let scalar = *Scalar::ALL.get((self.0 / (VARIANT_COUNT * HANDLES_PER_SCALAR)) as usize)?;
        let shape = match self.0 % HANDLES_PER_SCALAR {
            0 => Shape::Scalar,
            length @ ..FIRST_MATRIX_HANDLE => Shape::Vector(length as u16),
            matrix => Shape::Matrix((matrix / 4 % 4 + 1) as u8, (matrix % 4 + 1) as u8),
        };
        Some(Numeric { scalar, shape })
    }
}

impl From<Numeric> for Type {
    fn from(numeric: Numeric) -> Self {
        Self::new(numeric.scalar, numeric.shape)
    }
}

pub struct Types {
    kinds: Vec<TypeKind>,
    interned: Map<TypeKind, Type>,
    pub spirv: Vec<SpirvType>,
}

impl Default for Types {
    fn default() -> Self {
        Self {
            kinds: vec![TypeKind::Void, TypeKind::String, TypeKind::Transient(Transient::Error)],
            interned: Map::default(),
            spirv: Vec::new(),
        }
    }
}

impl Types {
    #[inline]
    pub fn get_kind(&self, ty: Type) -> TypeKind {
        ty.as_numeric().map_or_else(|| self.kinds[(ty.0 - FIRST_NON_NUMERIC) as usize], TypeKind::Numeric)
    }

    /// Returns `ty` with all array dimensions removed.
    pub fn strip_arrays(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = self.get_kind(ty) {
            ty = element;
        }
        ty
    }

    pub fn get_object(&self, ty: Type) -> Option<Object> {
        if let TypeKind::Object(object) = self.get_kind(ty) { Some(object) } else { None }
    }

    pub fn get_record(&self, ty: Type) -> Option<RecordId> {
        if let TypeKind::Record(record) = self.get_kind(ty) { Some(record) } else { None }
    }

    pub(crate) fn intern_spirv_type(&mut self, spirv_type: SpirvType) -> TypeKind {
        let SpirvType { opcode, size_and_alignment, ref operands, id, .. } = spirv_type;
        let is_same = |other: &SpirvType| {
            (other.opcode, other.size_and_alignment, &other.operands) == (opcode, size_and_alignment, operands)
        };
        let index = match self.spirv.iter().position(|other| other.id == id && (id.is_some() || is_same(other))) {
            Some(index) => index,
            None => {
                self.spirv.push(spirv_type);
                self.spirv.len() - 1
            }
        };
        TypeKind::Spirv(index as u32)
    }

    /// Returns the unique handle for `kind`, which must not be `Void`, `String` or `Numeric`.
    pub(crate) fn intern_type(&mut self, kind: TypeKind) -> Type {
        *self.interned.entry(kind).or_insert_with(|| {
            self.kinds.push(kind);
            Type(FIRST_NON_NUMERIC + self.kinds.len() as u32 - 1)
        })
    }
}
