//! The scalar, vector and matrix types of the language.

use std::fmt;

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// An integer literal without a suffix, folded at 64 bits.
    LiteralInt,
    Min16Int,
    Min16Uint,
    Int16,
    Uint16,
    Int,
    Uint,
    Int64,
    Uint64,
    /// `int8_t4_packed`, stored as a `uint`.
    PackedInt8,
    /// `uint8_t4_packed`, stored as a `uint`.
    PackedUint8,
    /// A float literal without a suffix, folded at 64 bits.
    LiteralFloat,
    Min16Float,
    /// A native 16-bit float.
    Half,
    /// `half` without `-enable-16bit-types`: equivalent to `float` except in overload resolution.
    WideHalf,
    Float,
    Double,
}

impl Scalar {
    pub const ALL: [Self; 18] = {
        use Scalar::*;
        [
            Bool,
            LiteralInt,
            Min16Int,
            Min16Uint,
            Int16,
            Uint16,
            Int,
            Uint,
            Int64,
            Uint64,
            PackedInt8,
            PackedUint8,
            LiteralFloat,
            Min16Float,
            Half,
            WideHalf,
            Float,
            Double,
        ]
    };

    pub fn as_str(self) -> &'static str {
        [
            "bool",
            "literal int",
            "min16int",
            "min16uint",
            "int16_t",
            "uint16_t",
            "int",
            "uint",
            "int64_t",
            "uint64_t",
            "int8_t4_packed",
            "uint8_t4_packed",
            "literal float",
            "min16float",
            "half",
            "half",
            "float",
            "double",
        ][self as usize]
    }

    /// Returns the precision in bits: 16 for minimum-precision types and 64 for literals.
    pub fn get_bit_width(self) -> u32 {
        [1, 64, 16, 16, 16, 16, 32, 32, 64, 64, 32, 32, 64, 16, 16, 32, 32, 64][self as usize]
    }

    pub fn is_float(self) -> bool {
        self as u8 >= Self::LiteralFloat as u8
    }

    /// `bool` is not an integer.
    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::LiteralInt | Self::Min16Int | Self::Int16 | Self::Int | Self::Int64)
    }

    pub fn is_unsigned(self) -> bool {
        self.is_integer() && !self.is_signed_integer()
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralFloat)
    }

    pub fn is_min_precision(self) -> bool {
        matches!(self, Self::Min16Int | Self::Min16Uint | Self::Min16Float)
    }

    /// Maps a literal type to its default type, used when the context requires no other.
    pub fn to_concrete(self) -> Self {
        match self {
            Self::LiteralInt => Self::Int,
            Self::LiteralFloat => Self::Float,
            other => other,
        }
    }

    /// Returns the common type of `self` and `other` under the usual arithmetic conversions.
    pub fn get_common_type(self, other: Self) -> Self {
        let (low, high) = if (self as u8) < other as u8 { (self, other) } else { (other, self) };
        match (low, high) {
            _ if low == high => return high,
            (Self::LiteralInt, _) => return high,
            (Self::Bool, _) | (_, Self::LiteralFloat) => return high.to_concrete(),
            (Self::LiteralFloat, _) => return high,
            (_, Self::WideHalf) => return Self::Float,
            _ if high.is_float() => return high,
            _ => {}
        }
        let is_unsigned = low.is_unsigned() || high.is_unsigned();
        let (signed, unsigned) = match low.get_bit_width().max(high.get_bit_width()) {
            16 if high.is_min_precision() => (Self::Min16Int, Self::Min16Uint),
            16 => (Self::Int16, Self::Uint16),
            32 => (Self::Int, Self::Uint),
            _ => (Self::Int64, Self::Uint64),
        };
        if is_unsigned { unsigned } else { signed }
    }
}

/// The dimensions of a numeric type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(u16),
    /// Rows, then columns.
    Matrix(u8, u8),
}

impl Shape {
    /// Returns `(rows, columns)`. A vector has one row.
    pub fn get_dimensions(self) -> (u32, u32) {
        match self {
            Self::Scalar => (1, 1),
            Self::Vector(length) => (1, length.into()),
            Self::Matrix(rows, columns) => (rows.into(), columns.into()),
        }
    }

    pub fn count_components(self) -> u32 {
        self.get_dimensions().0 * self.get_dimensions().1
    }

    /// Whether this is a vector of more than four components.
    pub fn is_long_vector(self) -> bool {
        matches!(self, Self::Vector(5..))
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix(..))
    }
}

/// A scalar, vector or matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub scalar: Scalar,
    pub shape: Shape,
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.scalar.as_str();
        match self.shape {
            Shape::Scalar => f.write_str(name),
            Shape::Vector(length @ 5..) => write!(f, "vector<{name}, {length}>"),
            Shape::Vector(length) => write!(f, "{name}{length}"),
            Shape::Matrix(rows, columns) => write!(f, "{name}{rows}x{columns}"),
        }
    }
}
