//! Recognizes sequences of shifts and masks that have a shorter equivalent.

use super::Builder;
use crate::{Op, Scalar, Type, Value, fold};

/// The distances of the swaps of adjacent bit groups that together reverse 32 bits.
const ALL_SWAP_DISTANCES: u64 = 1 | 2 | 4 | 8 | 16;

/// The bits of `source`, shifted by `distance` and restricted to `mask`.
struct ShiftedBits {
    source: Value,
    distance: u64,
    is_left_shift: bool,
    mask: u32,
}

impl Builder<'_> {
    /// Returns the operands of `value` if it is the binary `op` with a constant second operand.
    fn match_with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        let [operand, constant] = self.match_operands(op, value)?;
        Some((operand, self.module.constants.get_splat_bits(constant)?))
    }

    /// Splits a constant mask off the `u32` value. The mask is all ones if there is none.
    fn split_mask(&self, value: Value) -> (Value, u32) {
        self.match_with_constant(Op::And, value).map_or((value, u32::MAX), |(operand, mask)| (operand, mask as u32))
    }

    fn match_shifted_bits(&self, value: Value) -> Option<ShiftedBits> {
        let (shifted, outer_mask) = self.split_mask(value);
        let (op @ (Op::Shl | Op::Shr), _) = self.function.get_definition(shifted)? else { return None };
        let (operand, distance) = self.match_with_constant(op, shifted)?;
        let (source, inner_mask) = self.split_mask(operand);
        let is_left_shift = op == Op::Shl;
        let shift = if is_left_shift { u32::checked_shl } else { u32::checked_shr };
        Some(ShiftedBits { source, distance, is_left_shift, mask: shift(inner_mask, distance as u32)? & outer_mask })
    }

    /// If `a | b` swaps all adjacent bit groups of a `u32` value, returns that value and the size of the groups.
    fn match_bit_swap(&self, a: Value, b: Value) -> Option<(Value, u64)> {
        let a = self.match_shifted_bits(a)?;
        let b = self.match_shifted_bits(b)?;
        let (left, right) = if a.is_left_shift { (a, b) } else { (b, a) };
        let low_groups = u32::MAX / ((1 << left.distance) + 1);
        let is_swap = left.is_left_shift
            && !right.is_left_shift
            && left.source == right.source
            && left.distance == right.distance
            && left.distance.is_power_of_two()
            && left.mask == !low_groups
            && right.mask == low_groups;
        is_swap.then_some((left.source, left.distance))
    }

    /// Simplifies `a | b` if it completes a bit reversal, whose five swaps may occur in any order.
    pub(super) fn simplify_bit_reversal(&mut self, ty: Type, a: Value, b: Value) -> Option<Value> {
        if ty.get_scalar() != Some(Scalar::U32) {
            return None;
        }
        let (mut source, mut distances) = self.match_bit_swap(a, b)?;
        while distances != ALL_SWAP_DISTANCES {
            let [a, b] = self.match_operands(Op::Or, source)?;
            let (inner_source, distance) = self.match_bit_swap(a, b)?;
            if distances & distance != 0 {
                return None;
            }
            source = inner_source;
            distances |= distance;
        }
        Some(self.emit_unary(Op::ReverseBits, source))
    }

    /// Simplifies the comparison `op` of `value` with `zero`: `((x >> n) & mask) == 0` is `(x & (mask << n)) == 0`.
    pub(super) fn simplify_bit_test(&mut self, op: Op, value: Value, zero: Value) -> Option<Value> {
        let (shifted, mask) = self.match_with_constant(Op::And, value)?;
        let (source, count) = self.match_with_constant(Op::Shr, shifted)?;
        let scalar = self.get_type(value).get_component_type();
        let shifted_mask = fold::truncate_bits(scalar, mask.checked_shl(count as u32)?);
        if scalar.is_min_precision() || shifted_mask >> count != mask {
            return None;
        }
        let masked = self.emit_with_bits(Op::And, source, shifted_mask);
        Some(self.emit_binary(op, masked, zero))
    }
}
