//! Maps numeric types and their modifiers to the IR.

use crate::{Modifiers, Numeric, Shape};
use hlslc_ir::{Norm, Scalar, Type};

pub fn lower_scalar(scalar: crate::Scalar) -> Scalar {
    use crate::Scalar::*;
    match scalar {
        Bool => Scalar::Bool,
        Min16Int => Scalar::MinI16,
        Min16Uint => Scalar::MinU16,
        Int16 => Scalar::I16,
        Uint16 => Scalar::U16,
        Int => Scalar::I32,
        Uint | PackedInt8 | PackedUint8 => Scalar::U32,
        Int64 | LiteralInt => Scalar::I64,
        Uint64 => Scalar::U64,
        Min16Float => Scalar::MinF16,
        Half => Scalar::F16,
        WideHalf | Float => Scalar::F32,
        Double | LiteralFloat => Scalar::F64,
    }
}

#[inline]
pub fn lower_numeric(numeric: Numeric) -> Type {
    let scalar = lower_scalar(numeric.scalar);
    match numeric.shape {
        Shape::Scalar => Type::from_scalar(scalar),
        Shape::Vector(length) => Type::new_vector(scalar, length.into()),
        Shape::Matrix(rows, columns) => Type::new_matrix(scalar, rows.into(), columns.into()),
    }
}

pub fn get_norm(modifiers: Modifiers) -> Norm {
    match modifiers & Modifiers::NORM {
        Modifiers::UNORM => Norm::Unorm,
        Modifiers::SNORM => Norm::Snorm,
        _ => Norm::None,
    }
}
