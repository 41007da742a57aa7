//! Simplification of integer and bool operations.

use super::Builder;
use super::algebra::find_comparison;
use crate::{Op, Scalar, Type, Value, fold};

impl Builder<'_> {
    /// Simplifies the binary `op`. If `op` is commutative or a comparison, a constant operand must be `b`.
    pub(super) fn simplify_integer(&mut self, op: Op, ty: Type, scalar: Scalar, a: Value, b: Value) -> Option<Value> {
        let is_comparison = find_comparison(op).is_some();
        if a == b && op == Op::Xor {
            return Some(self.make_zero(ty));
        }
        if a == b && is_comparison {
            return Some(self.make_int(ty, matches!(op, Op::Eq | Op::Le | Op::Ge).into()));
        }
        if matches!(op, Op::Shl | Op::Shr) && self.module.constants.is_zero(a) {
            return Some(a);
        }
        let Some(bits) = self.module.constants.get_splat_bits(b) else {
            return if op == Op::Or { self.simplify_bit_reversal(ty, a, b) } else { None };
        };
        let is_all_ones = bits == fold::truncate_bits(scalar, !0);
        match op {
            Op::Or | Op::Xor | Op::Shl | Op::Shr if bits == 0 => Some(a),
            Op::Xor if is_all_ones => Some(self.emit_unary(Op::Not, a)),
            Op::Eq | Op::Ne if scalar == Scalar::Bool => {
                Some(if (op == Op::Eq) == (bits == 1) { a } else { self.emit_unary(Op::Not, a) })
            }
            _ if is_comparison => self.simplify_comparison(op, ty, scalar, [a, b], bits),
            Op::And | Op::Or | Op::Min | Op::Max | Op::Div | Op::Rem => {
                self.simplify_by_range(op, scalar, [a, b], bits)
            }
            Op::Shr => self.simplify_by_range(op, scalar, [a, b], bits).or_else(|| self.combine_shifts(op, a, bits)),
            Op::Shl | Op::Mul => self.combine_shifts(op, a, bits),
            _ => None,
        }
    }

    /// Simplifies the comparison `op` of `a` with the constant `b`, whose components are `bits`.
    fn simplify_comparison(
        &mut self,
        op: Op,
        ty: Type,
        scalar: Scalar,
        [a, b]: [Value; 2],
        bits: u64,
    ) -> Option<Value> {
        let range = self.compute_conditional_range(a);
        let number = fold::to_integer(scalar, bits);
        let (is_always_true, is_always_false) = match op {
            Op::Eq | Op::Ne => (range.min == number && range.max == number, !range.contains(scalar, bits)),
            Op::Lt | Op::Ge => (range.max < number, range.min >= number),
            _ => (range.max <= number, range.min > number),
        };
        if is_always_true || is_always_false {
            let is_inverted = matches!(op, Op::Ne | Op::Ge | Op::Gt);
            return Some(self.make_int(ty, (is_always_true != is_inverted).into()));
        }
        match op {
            // Unsigned: x > 0 = x != 0
            Op::Gt if bits == 0 && !scalar.is_signed() => Some(self.emit_binary(Op::Ne, a, b)),
            Op::Le if bits == 0 && !scalar.is_signed() => Some(self.emit_binary(Op::Eq, a, b)),
            Op::Eq | Op::Ne if bits == 0 => self.simplify_bit_test(op, a, b),
            _ => None,
        }
    }

    /// Simplifies `op` on `a` and the constant `b`, whose components are `bits`, by the range of `a`.
    fn simplify_by_range(&mut self, op: Op, scalar: Scalar, [a, b]: [Value; 2], bits: u64) -> Option<Value> {
        let ty = self.get_type(a);
        let range = self.compute_range(a);
        let number = fold::to_integer(scalar, bits);
        let is_divisor = range.min >= 0 && number > 0;
        match op {
            Op::And if range.possible_bits & !bits == 0 => Some(a),
            Op::And if range.possible_bits & bits == 0 => Some(self.make_zero(ty)),
            Op::Or if range.possible_bits & !bits == 0 => Some(b),
            Op::Shr if bits < 64 && range.min >= 0 && range.max >> bits == 0 => Some(self.make_zero(ty)),
            Op::Min | Op::Max if range.max <= number => Some(if op == Op::Min { a } else { b }),
            Op::Min | Op::Max if range.min >= number => Some(if op == Op::Min { b } else { a }),
            Op::Div if is_divisor && range.max < number => Some(self.make_zero(ty)),
            Op::Rem if is_divisor && range.max < number => Some(a),
            // x / 2ⁿ = x >> n
            Op::Div if is_divisor && bits.is_power_of_two() => {
                Some(self.emit_with_bits(Op::Shr, a, bits.ilog2().into()))
            }
            // x % 2ⁿ = x & (2ⁿ - 1)
            Op::Rem if is_divisor && bits.is_power_of_two() => Some(self.emit_with_bits(Op::And, a, bits - 1)),
            _ => None,
        }
    }

    /// Combines the shift or multiplication `op` by the constant `bits` with the one that defines `value`.
    fn combine_shifts(&mut self, op: Op, value: Value, bits: u64) -> Option<Value> {
        let (inner_op, &[x, inner_constant]) = self.function.get_definition(value)? else { return None };
        let inner_bits = self.module.constants.get_splat_bits(inner_constant)?;
        let scalar = self.get_type(value).get_component_type();
        if scalar.is_min_precision() {
            return None;
        }
        let width = u64::from(scalar.get_bit_width());
        let all_ones = fold::truncate_bits(scalar, !0);
        let is_same_count = bits == inner_bits && bits < width;
        let (op, bits) = match (inner_op, op) {
            // (x << a) << b = x << (a + b)
            (Op::Shl, Op::Shl) | (Op::Shr, Op::Shr) if inner_bits.saturating_add(bits) < width => {
                (op, inner_bits + bits)
            }
            // (x >> a) << a = x & (~0 << a)
            (Op::Shr, Op::Shl) if is_same_count => (Op::And, all_ones << bits),
            (Op::Shl, Op::Shr) if is_same_count && !scalar.is_signed() => (Op::And, all_ones >> bits),
            // (x * a) << b = x * (a << b)
            (Op::Mul, Op::Shl) if bits < width => (Op::Mul, inner_bits << bits),
            (Op::Shl, Op::Mul) if inner_bits < width => (Op::Mul, bits << inner_bits),
            _ => return None,
        };
        Some(self.emit_with_bits(op, x, bits))
    }

    /// Emits the binary `op` on `value` and a constant whose components are `bits`.
    pub(super) fn emit_with_bits(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.module.constants.intern_splat(self.get_type(value), bits);
        self.emit_binary(op, value, constant)
    }

    /// Converts the integer `value` from `from` to `to` without the type `from`, which may be an optional feature, if
    /// `value` was computed from integers of the width of `to`.
    pub(super) fn simplify_resize(&mut self, value: Value, from: Scalar, to: Scalar) -> Option<Value> {
        let is_resizable = |scalar: Scalar| scalar.is_integer() && !scalar.is_min_precision();
        if !is_resizable(from) || !is_resizable(to) || from.get_bit_width() == to.get_bit_width() {
            return None;
        }
        let match_source = |converted: Value| {
            let [source] = self.match_operands(Op::Convert, converted)?;
            let scalar = self.get_type(source).get_component_type();
            (is_resizable(scalar) && scalar.get_bit_width() == to.get_bit_width()).then_some((source, scalar))
        };
        if to.get_bit_width() > from.get_bit_width() {
            let (source, _) = match_source(value)?;
            return Some(self.extend_in_place(source, from, to));
        }
        // trunc(ext(a) + ext(b)) = a + b
        let (op, &[left, right]) = self.function.get_definition(value)? else { return None };
        let is_narrow = |operand: Value| match op {
            Op::Add | Op::Sub | Op::Mul => operand.is_constant() || match_source(operand).is_some(),
            Op::Div => !to.is_signed() && match_source(operand).is_some_and(|(_, scalar)| !scalar.is_signed()),
            _ => false,
        };
        if !is_narrow(left) || !is_narrow(right) {
            return None;
        }
        let [left, right] = [left, right].map(|operand| self.emit_convert(operand, to));
        Some(self.emit_binary(op, left, right))
    }

    /// Truncates `value` to `narrow` and extends it to `to`, which has the width of `value`, with a mask or shifts.
    fn extend_in_place(&mut self, value: Value, narrow: Scalar, to: Scalar) -> Value {
        if !narrow.is_signed() {
            let value = self.emit_convert(value, to);
            return self.emit_with_bits(Op::And, value, fold::truncate_bits(narrow, !0));
        }
        let signed = if to.get_bit_width() == 64 { Scalar::I64 } else { Scalar::I32 };
        let count = u64::from(to.get_bit_width() - narrow.get_bit_width());
        let value = self.emit_convert(value, signed);
        let shifted = self.emit_with_bits(Op::Shl, value, count);
        let extended = self.emit_with_bits(Op::Shr, shifted, count);
        self.emit_convert(extended, to)
    }
}
