//! Signature patterns: the types that a parameter accepts and the constraints between parameters.

use crate::{Direction, Object, ObjectKind};
use hlslc_ast::Scalar::{self, *};

/// Component types that a parameter accepts. All class-typed parameters of a call unify to one component type.
#[derive(Debug, PartialEq)]
pub(crate) struct ScalarClass {
    pub description: &'static str,
    /// Accepted types. Other types are converted to `members[0]`, or rejected if `is_exact` is set.
    pub members: &'static [Scalar],
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Components {
    Fixed(Scalar),
    Class(&'static ScalarClass),
    /// The component type of the object's element type.
    Element,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    /// Larger arguments are truncated to this size.
    AtLeast(u8),
    Exactly(u8),
    /// Size variable: the minimum size of the arguments that reference the variable.
    Variable(u8),
    /// The axis count of the object.
    Axes,
    /// The coordinate component count of the object plus this value.
    Coordinates(u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ShapePattern {
    Scalar,
    Vector(Size),
    Matrix(Size, Size),
    /// Any shape, unified across all `Any` parameters. Scalars are splatted and larger shapes are truncated.
    Any,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Void,
    Numeric(Components, ShapePattern),
    /// The element type of the object.
    Element,
    /// The explicit template argument if present; otherwise the argument type.
    Template,
    /// The type of the argument at this index.
    Argument(usize),
    /// An object that satisfies the predicate. The second predicate argument is the method's receiver.
    Object(&'static str, fn(Object, Option<Object>) -> bool),
    /// Result only: an object of this kind with the receiver's element type.
    New(ObjectKind),
    BufferPointer,
    Struct,
    RayDesc,
    String,
    /// Variadic arguments.
    Variadic,
}

/// Role of a texture method parameter. Expansion functions look up arguments by role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Role {
    None, Sampler, Coordinate, Compare, Bias, Level, Ddx, Ddy, Offset, Clamp, Status, SampleIndex,
    /// The `GetDimensions` output at this index. The parameter exists only if the object has that extent.
    Extent(u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pattern {
    pub kind: Kind,
    pub direction: Direction,
    pub role: Role,
    /// Whether this argument and all following arguments may be omitted.
    pub is_optional: bool,
}

impl Pattern {
    pub const fn new(kind: Kind) -> Self {
        Self { kind, direction: Direction::In, role: Role::None, is_optional: false }
    }

    const fn with_shape(self, form: ShapePattern) -> Self {
        let Kind::Numeric(components, _) = self.kind else { panic!("only Kind::Numeric patterns have a shape") };
        Self { kind: Kind::Numeric(components, form), ..self }
    }

    pub const fn with_any_shape(self) -> Self {
        self.with_shape(ShapePattern::Any)
    }

    pub const fn with_width(self, size: u8) -> Self {
        self.with_vector_shape(Size::AtLeast(size))
    }

    pub const fn with_vector_shape(self, size: Size) -> Self {
        self.with_shape(ShapePattern::Vector(size))
    }

    pub const fn with_matrix_shape(self, rows: Size, columns: Size) -> Self {
        self.with_shape(ShapePattern::Matrix(rows, columns))
    }

    pub const fn with_direction(self, direction: Direction) -> Self {
        Self { direction, ..self }
    }

    pub const fn into_output(self) -> Self {
        self.with_direction(Direction::Out)
    }

    pub const fn into_optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub const fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Returns whether this parameter exists on `object`. For example, cube textures have no offset parameter.
    pub fn applies_to(&self, object: Option<Object>) -> bool {
        let Some(object) = object else { return true };
        let Some(dimension) = object.get_dimension() else {
            return !matches!(self.role, Role::Offset | Role::SampleIndex);
        };
        match self.role {
            Role::Sampler => !matches!(object.kind, ObjectKind::SampledTexture(_)),
            Role::Offset => !dimension.is_cube() && !object.is_writable(),
            Role::SampleIndex => dimension.is_multisampled(),
            Role::Extent(index) => {
                index < dimension.get_coordinate_count() - dimension.is_cube() as u8 + dimension.is_multisampled() as u8
            }
            _ => true,
        }
    }
}

pub(crate) const fn match_scalar(component: Scalar) -> Pattern {
    Pattern::new(Kind::Numeric(Components::Fixed(component), ShapePattern::Scalar))
}

pub(crate) const fn match_object(description: &'static str, predicate: fn(Object, Option<Object>) -> bool) -> Pattern {
    Pattern::new(Kind::Object(description, predicate))
}

pub(crate) const fn match_argument_type(index: usize) -> Pattern {
    Pattern::new(Kind::Argument(index))
}

macro_rules! classes {
    ($($name:ident $description:literal $exact:literal [$($member:ident)*];)*) => {$(
        pub(crate) const $name: Pattern = {
            const CLASS: ScalarClass = ScalarClass { description: $description, members: &[$($member),*], is_exact: $exact };
            Pattern::new(Kind::Numeric(Components::Class(&CLASS), ShapePattern::Scalar))
        };
    )*};
}

classes! {
    REAL "float" false [Float WideHalf Half Min16Float LiteralFloat];
    ANY_REAL "float" false [Float WideHalf Half Double Min16Float LiteralFloat];
    INTEGER "integer" false [Int Uint Int16 Uint16 Int64 Uint64 LiteralInt];
    NUMBER "number" false [
        Float WideHalf Half Double Min16Float Int16 Uint16 Int Uint Int64 Uint64 Min16Int Min16Uint LiteralInt LiteralFloat
    ];
    VALUE "value" false [
        Float WideHalf Half Double Min16Float Int16 Uint16 Int Uint Int64 Uint64 Min16Int Min16Uint LiteralInt LiteralFloat
        Bool
    ];
    INTEGER_32 "32-bit integer" false [Int Uint LiteralInt];
    INTEGER_64 "64-bit integer" false [Int64 Uint64 LiteralInt];
    INTEGER_16_32 "16-bit or 32-bit integer" false [Int Uint Int16 Uint16 LiteralInt];
    ONLY_DOUBLE "double" true [Double LiteralFloat];
    ONLY_FLOAT "float" true [Float LiteralFloat];
    ONLY_UNSIGNED "uint" true [Uint Uint64 LiteralInt];
    ONLY_16_BITS "16-bit number" true [Half Int16 Uint16 LiteralInt LiteralFloat];
    ONLY_32_BITS "32-bit number" true [Float WideHalf Int Uint LiteralInt LiteralFloat];
    ONLY_INTEGER "32-bit or 64-bit integer" true [Int Uint Int64 Uint64 LiteralInt];
    ONLY_SIGNED_16_32 "16-bit or 32-bit signed integer" true [Int Int16 LiteralInt];
}

pub(crate) const VOID: Pattern = Pattern::new(Kind::Void);
pub(crate) const ELEMENT: Pattern = Pattern::new(Kind::Element);
pub(crate) const TEMPLATE: Pattern = Pattern::new(Kind::Template);
pub(crate) const BOOL: Pattern = match_scalar(Bool);
pub(crate) const INT: Pattern = match_scalar(Int);
pub(crate) const UINT: Pattern = match_scalar(Uint);
pub(crate) const UINT64: Pattern = match_scalar(Uint64);
pub(crate) const FLOAT: Pattern = match_scalar(Float);
pub(crate) const BOOLS: Pattern = BOOL.with_any_shape();
pub(crate) const STRUCT: Pattern = Pattern::new(Kind::Struct);
pub(crate) const STATUS: Pattern = ONLY_UNSIGNED.into_output().with_role(Role::Status).into_optional();
pub(crate) const ANY_SAMPLER: Pattern = match_object("sampler", |object, _| object.is_sampler());

/// Size variables.
pub(crate) const L: Size = Size::Variable(0);
pub(crate) const M: Size = Size::Variable(1);
pub(crate) const N: Size = Size::Variable(2);
