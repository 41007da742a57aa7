//! On-demand analysis of the value range and the known zero bits of integers.

use super::Builder;
use crate::{Op, Scalar, Value, fold};

/// Maximum number of instructions between a value and the operands that determine its range.
const MAX_DEPTH: u32 = 4;
/// Maximum operand count of a phi or a vector constructor whose operands are analyzed.
const MAX_MERGED_OPERANDS: usize = 4;

/// A superset of the values that each component of an integer can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerRange {
    pub min: i128,
    pub max: i128,
    /// The bits that are not known to be zero.
    pub possible_bits: u64,
}

impl IntegerRange {
    /// Returns the range of all values of `scalar`.
    fn from_type(scalar: Scalar) -> Self {
        let possible_bits = fold::truncate_bits(scalar, !0);
        let max = i128::from(possible_bits >> u32::from(scalar.is_signed()));
        Self { min: if scalar.is_signed() { !max } else { 0 }, max, possible_bits }
    }

    /// Returns the range of a `scalar` whose value before wrapping is in `min..=max`. The bounds and `possible_bits`
    /// refine each other.
    fn new(scalar: Scalar, min: i128, max: i128, possible_bits: u64) -> Self {
        let mut range = Self::from_type(scalar);
        range.possible_bits &= possible_bits;
        if range.min <= min && max <= range.max {
            range.min = min;
            range.max = max;
        }
        if range.min >= 0 {
            range.possible_bits &= u64::MAX.checked_shr((range.max as u64).leading_zeros()).unwrap_or(0);
        }
        let largest_value = fold::to_integer(scalar, range.possible_bits);
        if largest_value >= 0 {
            range.min = range.min.max(0);
            range.max = range.max.min(largest_value);
        }
        range
    }

    fn from_bits(scalar: Scalar, possible_bits: u64) -> Self {
        Self::new(scalar, i128::MIN, i128::MAX, possible_bits)
    }

    fn join_with(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            possible_bits: self.possible_bits | other.possible_bits,
        }
    }

    /// Returns true if the range includes the constant `bits` of type `scalar`.
    pub fn contains(self, scalar: Scalar, bits: u64) -> bool {
        (self.min..=self.max).contains(&fold::to_integer(scalar, bits)) && bits & !self.possible_bits == 0
    }

    /// Returns an upper bound of the number of values in the range.
    pub fn count_values(self) -> i128 {
        (self.max - self.min + 1).min(1 << self.possible_bits.count_ones())
    }

    fn count_trailing_zeros(self) -> u32 {
        self.possible_bits.trailing_zeros()
    }
}

/// Returns a mask whose lowest `count` bits are zero.
fn make_high_mask(count: u32) -> u64 {
    u64::MAX.checked_shl(count).unwrap_or(0)
}

/// Returns the range of `op` on operands of type `scalar` in the ranges `a` and `b`.
fn evaluate_binary(op: Op, scalar: Scalar, a: IntegerRange, b: IntegerRange) -> Option<IntegerRange> {
    let new = |min, max, possible_bits| Some(IntegerRange::new(scalar, min, max, possible_bits));
    let either_bits = a.possible_bits | b.possible_bits;
    let is_shift_count = b.min == b.max && (0..64).contains(&b.min);
    match op {
        Op::And => Some(IntegerRange::from_bits(scalar, a.possible_bits & b.possible_bits)),
        Op::Or | Op::Xor => Some(IntegerRange::from_bits(scalar, either_bits)),
        Op::Shl if is_shift_count => Some(IntegerRange::from_bits(scalar, a.possible_bits << b.min)),
        Op::Shr if is_shift_count => {
            new(a.min >> b.min, a.max >> b.min, if a.min >= 0 { a.possible_bits >> b.min } else { !0 })
        }
        Op::Add => new(a.min + b.min, a.max + b.max, make_high_mask(either_bits.trailing_zeros())),
        Op::Sub => new(a.min - b.max, a.max - b.min, make_high_mask(either_bits.trailing_zeros())),
        Op::Mul => {
            let possible_bits = make_high_mask(a.count_trailing_zeros() + b.count_trailing_zeros());
            if a.min < 0 || b.min < 0 {
                return Some(IntegerRange::from_bits(scalar, possible_bits));
            }
            new(a.min.saturating_mul(b.min), a.max.saturating_mul(b.max), possible_bits)
        }
        Op::Div if b.min > 0 && b.min == b.max => new(a.min / b.min, a.max / b.min, !0),
        Op::Rem if b.min > 0 => new(a.min.clamp(1 - b.max, 0), a.max.clamp(0, b.max - 1), !0),
        Op::Min => new(a.min.min(b.min), a.max.min(b.max), either_bits),
        Op::Max => new(a.min.max(b.min), a.max.max(b.max), either_bits),
        _ => None,
    }
}

impl Builder<'_> {
    /// Returns the range of the integer or bool `value` that follows from its definition.
    pub(super) fn compute_range(&self, value: Value) -> IntegerRange {
        self.compute_range_to_depth(value, MAX_DEPTH)
    }

    fn compute_range_to_depth(&self, value: Value, depth: u32) -> IntegerRange {
        let scalar = self.get_type(value).get_component_type();
        if let Some(bits) = self.module.constants.get_splat_bits(value) {
            let number = fold::to_integer(scalar, bits);
            return IntegerRange { min: number, max: number, possible_bits: bits };
        }
        // The device chooses the width at which minimum-precision arithmetic wraps.
        if depth == 0 || scalar == Scalar::Bool || scalar.is_min_precision() {
            return IntegerRange::from_type(scalar);
        }
        self.analyze_definition(value, scalar, depth - 1).unwrap_or_else(|| IntegerRange::from_type(scalar))
    }

    fn analyze_definition(&self, value: Value, scalar: Scalar, depth: u32) -> Option<IntegerRange> {
        let get_range = |operand: Value| self.compute_range_to_depth(operand, depth);
        let join_ranges = |operands: &[Value]| {
            if operands.len() > MAX_MERGED_OPERANDS {
                return None;
            }
            operands.iter().map(|&operand| get_range(operand)).reduce(IntegerRange::join_with)
        };
        match self.function.get_definition(value)? {
            // A loop header phi has two equal operands until its loop is closed.
            (Op::Phi, &[first, second]) if first == second => None,
            (Op::Phi | Op::Construct, operands) | (Op::Select, [_, operands @ ..]) => join_ranges(operands),
            (Op::Extract, &[vector, _]) if self.get_type(vector).is_vector() => Some(get_range(vector)),
            (Op::Convert, &[source]) if !self.get_type(source).is_float() => {
                if self.get_type(source).get_component_type().is_min_precision() {
                    return None;
                }
                let range = get_range(source);
                let possible_bits = if range.min >= 0 { range.possible_bits } else { !0 };
                Some(IntegerRange::new(scalar, range.min, range.max, possible_bits))
            }
            (Op::Clamp, &[operand, low, high]) => {
                // The result is undefined if the bounds are inverted, so only ordered bounds imply a range.
                let low = get_range(low);
                let high = get_range(high);
                if low.max > high.min {
                    return None;
                }
                let lower_bounded = evaluate_binary(Op::Max, scalar, get_range(operand), low)?;
                evaluate_binary(Op::Min, scalar, lower_bounded, high)
            }
            (Op::CountBits, _) => Some(IntegerRange::new(scalar, 0, 64, !0)),
            (Op::F32ToF16, _) => Some(IntegerRange::from_bits(scalar, 0xffff)),
            (op, &[left, right]) if op.effect() == crate::Effect::PerComponent => {
                evaluate_binary(op, scalar, get_range(left), get_range(right))
            }
            _ => None,
        }
    }
}
