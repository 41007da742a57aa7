//! Arithmetic on constants, for the builder and for the front end's constant evaluator.
//!
//! A scalar is stored as its bits, zero-extended to 64. Float functions use `libm`, so results are host-independent.

use crate::{Op, Scalar};
use half::f16;

/// Truncates `bits` to the width of `scalar`.
#[inline]
pub fn truncate_bits(scalar: Scalar, bits: u64) -> u64 {
    bits & if scalar == Scalar::Bool { 1 } else { !0 >> (64 - scalar.get_bit_width()) }
}

/// Decodes `bits` as an integer or bool of type `scalar`.
#[inline]
pub fn to_integer(scalar: Scalar, bits: u64) -> i128 {
    let unused_bits = 64 - scalar.get_bit_width();
    if scalar.is_signed() { i128::from((bits << unused_bits) as i64 >> unused_bits) } else { i128::from(bits) }
}

/// Decodes `bits` of any `scalar` type as an `f64`.
pub fn to_float(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64_const(),
        Scalar::F32 | Scalar::MinF16 => f64::from(f32::from_bits(bits as u32)),
        Scalar::F64 => f64::from_bits(bits),
        _ => to_integer(scalar, bits) as f64,
    }
}

/// Encodes `value` as `scalar`. Floats round to nearest; integers round toward zero and saturate, as in Direct3D.
pub fn from_float(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::Bool => u64::from(value != 0.0),
        Scalar::F16 => f16::from_f64_const(value).to_bits().into(),
        Scalar::F32 | Scalar::MinF16 => (value as f32).to_bits().into(),
        Scalar::F64 => value.to_bits(),
        _ => {
            let high = i128::from(truncate_bits(scalar, !0) >> u32::from(scalar.is_signed()));
            truncate_bits(scalar, (value as i128).clamp(if scalar.is_signed() { !high } else { 0 }, high) as u64)
        }
    }
}

/// Evaluates [`Op::Convert`] on `bits`, from type `from` to type `to`.
pub fn convert_scalar(from: Scalar, to: Scalar, bits: u64) -> u64 {
    match to {
        _ if from.is_float() => from_float(to, to_float(from, bits)),
        Scalar::Bool => u64::from(bits != 0),
        // Converting through `f64` would cause double rounding.
        Scalar::F32 | Scalar::MinF16 => (to_integer(from, bits) as f32).to_bits().into(),
        _ if to.is_float() => from_float(to, to_float(from, bits)),
        _ => truncate_bits(to, to_integer(from, bits) as u64),
    }
}

/// Evaluates the per-component `op` on `operands` of type `scalar`. Returns `None` if the result is undefined, as for
/// integer division by zero, or if `op` is not supported. Shift counts are masked.
pub fn evaluate_op(op: Op, scalar: Scalar, operands: &[u64]) -> Option<u64> {
    let operand = |index: usize| operands.get(index).copied().unwrap_or(0);
    let operands = [operand(0), operand(1), operand(2)];
    if scalar.is_float() { evaluate_float(op, scalar, operands) } else { evaluate_integer(op, scalar, operands) }
}

fn evaluate_comparison<T: PartialOrd>(op: Op, a: T, b: T) -> Option<u64> {
    let result = match op {
        Op::Eq => a == b,
        Op::Ne => a != b,
        Op::Lt => a < b,
        Op::Le => a <= b,
        Op::Gt => a > b,
        Op::Ge => a >= b,
        _ => return None,
    };
    Some(result.into())
}

fn evaluate_integer(op: Op, scalar: Scalar, operands: [u64; 3]) -> Option<u64> {
    let [a, b, c] = operands.map(|bits| to_integer(scalar, bits));
    let bits = operands[0];
    let count = b as u32 & (scalar.get_bit_width() - 1);
    let bit_index = |index: Option<u32>| Some(index.unwrap_or(!0).into());
    let result = match op {
        Op::Neg => -a,
        Op::Not => !a,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::Mad => a.wrapping_mul(b).wrapping_add(c),
        Op::Div => a.checked_div(b)?,
        Op::Rem => a.checked_rem(b)?,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::Shr => a >> count,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Clamp => a.max(b).min(c),
        Op::Abs => a.abs(),
        Op::ReverseBits => (bits.reverse_bits() >> (64 - scalar.get_bit_width())).into(),
        Op::CountBits => return Some(bits.count_ones().into()),
        Op::FirstBitLow => return bit_index((bits != 0).then(|| bits.trailing_zeros())),
        Op::FirstBitHigh => return bit_index(if a < 0 { !a } else { a }.checked_ilog2()),
        Op::F16ToF32 => return Some(convert_scalar(Scalar::F16, Scalar::F32, bits & 0xffff)),
        _ => return evaluate_comparison(op, a, b),
    };
    Some(truncate_bits(scalar, result as u64))
}

fn evaluate_float(op: Op, scalar: Scalar, operands: [u64; 3]) -> Option<u64> {
    let [a, b, c] = operands.map(|bits| to_float(scalar, bits));
    let sign = 1 << (scalar.get_bit_width() - 1);
    let rounded = |value: f64| to_float(scalar, from_float(scalar, value));
    let result = match op {
        Op::Neg => return Some(operands[0] ^ sign),
        Op::Abs => return Some(operands[0] & !sign),
        Op::IsNan => return Some(a.is_nan().into()),
        Op::IsInf => return Some(a.is_infinite().into()),
        // Fold only exact conversions, because Direct3D and Vulkan round differently.
        Op::F32ToF16 => return Some(from_float(Scalar::F16, a)).filter(|&half| to_float(Scalar::F16, half) == a),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => libm::fmod(a, b),
        Op::Min => libm::fmin(a, b),
        Op::Max => libm::fmax(a, b),
        Op::Clamp => libm::fmin(libm::fmax(a, b), c),
        Op::Saturate => libm::fmin(if a > 0.0 { a } else { 0.0 }, 1.0),
        Op::Mad => rounded(a * b) + c,
        Op::Fma => libm::fma(a, b, c),
        Op::Lerp => a + rounded(c * rounded(b - a)),
        Op::Floor => libm::floor(a),
        Op::Ceil => libm::ceil(a),
        Op::Trunc => libm::trunc(a),
        Op::Round => libm::rint(a),
        Op::Frac => a - libm::floor(a),
        Op::Sqrt => libm::sqrt(a),
        Op::Rsqrt => 1.0 / libm::sqrt(a),
        Op::Exp2 => libm::exp2(a),
        Op::Log2 => libm::log2(a),
        Op::Exp => libm::exp(a),
        Op::Log => libm::log(a),
        Op::Pow => libm::pow(a, b),
        Op::Sin => libm::sin(a),
        Op::Cos => libm::cos(a),
        Op::Tan => libm::tan(a),
        Op::Asin => libm::asin(a),
        Op::Acos => libm::acos(a),
        Op::Atan => libm::atan(a),
        Op::Atan2 => libm::atan2(a, b),
        Op::Sinh => libm::sinh(a),
        Op::Cosh => libm::cosh(a),
        Op::Tanh => libm::tanh(a),
        _ => return evaluate_comparison(op, a, b),
    };
    // Canonicalize NaN, because the sign of a generated NaN is host-dependent.
    Some(from_float(scalar, if result.is_nan() { f64::from_bits(0x7ff8 << 48) } else { result }))
}
