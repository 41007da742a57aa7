//! Algebraic simplification. Floating-point rules are bit-exact unless guarded by [`Builder::is_fast_math`].

use super::{Builder, Values};
use crate::{Effect, Flags, Op, Scalar, Type, Value, fold};

/// Each comparison with its swapped-operand predicate and its inverse predicate (valid for non-NaN operands).
const COMPARISONS: [(Op, Op, Op); 6] = [
    (Op::Eq, Op::Eq, Op::Ne),
    (Op::Ne, Op::Ne, Op::Eq),
    (Op::Lt, Op::Gt, Op::Ge),
    (Op::Le, Op::Ge, Op::Gt),
    (Op::Gt, Op::Lt, Op::Le),
    (Op::Ge, Op::Le, Op::Lt),
];

pub(super) fn find_comparison(op: Op) -> Option<(Op, Op, Op)> {
    COMPARISONS.into_iter().find(|row| row.0 == op)
}

fn is_associative(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max)
}

/// Returns true if every value of `from` round-trips through a conversion to `to`.
fn is_lossless(from: Scalar, to: Scalar) -> bool {
    let is_same_class = from.is_float() == to.is_float() && to != Scalar::Bool;
    from == Scalar::Bool || is_same_class && to.get_bit_width() >= from.get_bit_width() && !to.is_min_precision()
}

/// The sum of `term`, or of its negation, and the constant `addend`.
struct ConstantSum {
    term: Value,
    is_negated: bool,
    addend: Value,
}

impl Builder<'_> {
    fn is_fast_math(&self) -> bool {
        self.optimization_flags.fast_math && !self.inherited_flags.contains(Flags::PRECISE)
    }

    /// Returns true if sums and products of type `scalar` may be regrouped.
    fn can_reassociate(&self, scalar: Scalar) -> bool {
        scalar.is_integer() || scalar.is_float() && self.is_fast_math()
    }

    /// Returns true if the instruction `value` is a float operation that must not be regrouped with its users.
    fn is_precise(&self, value: Value) -> bool {
        let inst = &self.function.insts[value.index()];
        inst.flags.contains(Flags::PRECISE) && inst.ty.is_float()
    }

    /// Returns the operands of `value` if it is an `op` instruction that may be regrouped with its users.
    fn match_relaxed(&self, op: Op, value: Value) -> Option<[Value; 2]> {
        let operands = self.match_operands(op, value)?;
        if self.is_precise(value) { None } else { Some(operands) }
    }

    /// Returns true if identities with zero or one may be folded for `scalar`.
    fn can_fold_identities(&self, scalar: Scalar) -> bool {
        !scalar.is_float() || self.optimization_flags.fold_identities && self.is_fast_math()
    }

    /// Returns the numeric value of `value` if it is a scalar or splat constant.
    fn get_splat_number(&self, value: Value) -> Option<f64> {
        let bits = self.module.constants.get_splat_bits(value)?;
        Some(fold::to_float(self.get_type(value).get_scalar()?, bits))
    }

    /// Returns true if `operand` is a NaN constant that may replace the arithmetic that uses it.
    fn propagates_nan(&self, scalar: Scalar, operand: Value) -> bool {
        operand.is_constant()
            && self.can_fold_identities(scalar)
            && self.get_splat_number(operand).is_some_and(f64::is_nan)
    }

    pub(super) fn simplify_arithmetic(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        if op.effect() != Effect::PerComponent {
            return self.simplify_across_components(op, ty, operands);
        }
        if ty.is_vector() && operands.iter().any(|operand| operand.is_inst()) {
            // op(splat(x), splat(y)) = splat(op(x, y))
            let scalars: Option<Values> = operands.iter().map(|&operand| self.get_splat_scalar(operand)).collect();
            if let Some(scalars) = scalars {
                let scalar = self.emit_op(op, ty.with_width(1), &scalars);
                return Some(self.emit_splat(scalar, ty));
            }
        }
        match *operands {
            [a] if op == Op::Convert => self.simplify_convert(ty, a),
            [a] => self.simplify_unary(op, a),
            [a, b] => self.simplify_binary(op, ty, a, b),
            [a, b, c] => self.simplify_ternary(op, ty, a, b, c),
            _ => None,
        }
    }

    fn simplify_across_components(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let first = *operands.first()?;
        match op {
            Op::Bitcast => {
                let from = self.get_type(first);
                if from == ty {
                    return Some(first);
                }
                if let Some([inner]) = self.match_operands(op, first) {
                    return Some(self.emit_bitcast(inner, ty));
                }
                let old = from.get_scalar()?;
                let new = ty.get_scalar()?;
                (old.is_integer() && new.is_integer() && old.get_bit_width() == new.get_bit_width())
                    .then(|| self.emit_convert(first, new))
            }
            Op::Any | Op::All if self.get_type(first).is_scalar() => Some(first),
            Op::Any | Op::All => self.get_splat_scalar(first),
            Op::Transpose if first.is_constant() => {
                let components = self.extract_components(first);
                let rows = ty.get_row_count() as usize;
                let columns = ty.get_width() as usize;
                let transposed: Values =
                    (0..rows * columns).map(|index| components[index % columns * rows + index / columns]).collect();
                Some(self.construct_from_components(ty, &transposed))
            }
            Op::Transpose => self.match_operands(op, first).map(|[inner]| inner),
            Op::Precise | Op::NonUniform => self.match_operands::<1>(op, first).map(|_| first),
            Op::Discard => self.module.constants.is_zero(first).then_some(Value::NONE),
            _ => None,
        }
    }

    fn simplify_convert(&mut self, ty: Type, value: Value) -> Option<Value> {
        let from = self.get_type(value).get_scalar()?;
        let to = ty.get_scalar()?;
        if from == to {
            return Some(value);
        }
        if self.function.match_op(Op::Undef, value).is_some() {
            return Some(self.emit_undef(ty));
        }
        // Moving the annotation outward lets adjacent conversions combine.
        if let Some([index]) = self.match_operands(Op::NonUniform, value) {
            let converted = self.emit_convert(index, to);
            return Some(self.emit_unary(Op::NonUniform, converted));
        }
        if let Some(resized) = self.simplify_resize(value, from, to) {
            return Some(resized);
        }
        if let Some([condition, if_true, if_false]) = self.match_operands(Op::Select, value)
            && if_true.is_constant()
            && if_false.is_constant()
        {
            let [if_true, if_false] = [if_true, if_false].map(|constant| self.emit_convert(constant, to));
            return Some(self.emit_select(condition, if_true, if_false));
        }
        let [inner] = self.match_operands(Op::Convert, value)?;
        let first = self.get_type(inner).get_scalar()?;
        let is_truncation = from.is_integer() && to.is_integer() && to.get_bit_width() <= from.get_bit_width();
        let keeps_value = first == Scalar::Bool || first.is_float();
        let is_direct = keeps_value || is_truncation || to == Scalar::Bool;
        if is_lossless(first, from) && is_direct { Some(self.emit_convert(inner, to)) } else { None }
    }

    fn simplify_unary(&mut self, op: Op, value: Value) -> Option<Value> {
        let scalar = self.get_type(value).get_scalar()?;
        if op == Op::Abs && !scalar.is_float() && !scalar.is_signed() {
            return Some(value);
        }
        let (inner_op, inner) = self.function.get_definition(value)?;
        let is_rounding = |op| matches!(op, Op::Floor | Op::Ceil | Op::Trunc | Op::Round);
        match (op, inner_op, inner) {
            (Op::Neg, Op::Neg, &[a]) | (Op::Not, Op::Not, &[a]) => Some(a),
            (Op::Abs, Op::Abs | Op::Saturate, _) | (Op::Saturate, Op::Saturate, _) => Some(value),
            // -(a - b) = b - a
            (Op::Neg, Op::Sub, &[a, b]) if self.can_reassociate(scalar) && !self.is_precise(value) => {
                Some(self.emit_binary(Op::Sub, b, a))
            }
            (Op::Abs, Op::Neg, &[a]) => Some(self.emit_unary(op, a)),
            _ if is_rounding(op) && is_rounding(inner_op) => Some(value),
            // An ordered float comparison and its inverse are both false for NaN.
            (Op::Not, _, &[a, b]) if !self.get_type(a).is_float() || matches!(inner_op, Op::Eq | Op::Ne) => {
                find_comparison(inner_op).map(|(_, _, opposite)| self.emit_binary(opposite, a, b))
            }
            _ => None,
        }
    }

    fn simplify_binary(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        // Canonicalize the operand order, constants last, so that value numbering matches equal expressions.
        if a > b {
            let swapped = if is_associative(op) { Some(op) } else { find_comparison(op).map(|row| row.1) };
            if let Some(swapped) = swapped {
                return Some(self.emit_op(swapped, ty, &[b, a]));
            }
        }
        let scalar = self.get_type(a).get_scalar()?;
        let simplified = match op {
            Op::Min | Op::Max | Op::And | Op::Or if a == b => Some(a),
            Op::Add | Op::Sub | Op::Mul | Op::Div if self.propagates_nan(scalar, a) => Some(a),
            Op::Add | Op::Sub | Op::Mul | Op::Div if self.propagates_nan(scalar, b) => Some(b),
            Op::Add | Op::Sub => self.simplify_sum(op, ty, scalar, a, b),
            Op::Mul | Op::Div => self.simplify_product(op, ty, scalar, a, b),
            // Shaders rely on DXC folding this at every optimization level: `pow` is undefined for a negative base.
            Op::Pow if self.get_splat_number(b) == Some(2.0) => Some(self.emit_binary(Op::Mul, a, a)),
            _ => None,
        };
        if simplified.is_some() {
            return simplified;
        }
        if b.is_constant()
            && let Some(folded) = self.fold_into_operand(op, ty, scalar, a, b)
        {
            return Some(folded);
        }
        if scalar.is_float() { None } else { self.simplify_integer(op, ty, scalar, a, b) }
    }

    /// Folds `op` with `constant` into the instruction that defines `value`.
    fn fold_into_operand(&mut self, op: Op, ty: Type, scalar: Scalar, value: Value, constant: Value) -> Option<Value> {
        let value_type = self.get_type(value);
        let [condition, if_true, if_false] = match self.function.get_definition(value)? {
            // (x op a) op b = x op (a op b). `fold_addends` does this for sums.
            (inner_op, &[x, first]) if inner_op == op && op != Op::Add && is_associative(op) => {
                if scalar.is_float() && (!self.is_fast_math() || self.is_precise(value)) {
                    return None;
                }
                let folded = self.fold_constant(op, ty, &[first, constant])?;
                return self.is_in_safe_range(folded, op != Op::Mul).then(|| self.emit_binary(op, x, folded));
            }
            (Op::Convert, &[from]) if self.get_type(from).get_scalar() == Some(Scalar::Bool) => {
                [from, self.make_int(value_type, 1), self.make_zero(value_type)]
            }
            (Op::Select, &[condition, if_true, if_false]) if if_true.is_constant() && if_false.is_constant() => {
                [condition, if_true, if_false]
            }
            _ => return None,
        };
        // select(c, a, b) op k = select(c, a op k, b op k)
        let if_true = self.fold_constant(op, ty, &[if_true, constant])?;
        let if_false = self.fold_constant(op, ty, &[if_false, constant])?;
        Some(self.emit_select(condition, if_true, if_false))
    }

    fn simplify_sum(&mut self, op: Op, ty: Type, scalar: Scalar, a: Value, b: Value) -> Option<Value> {
        if self.can_fold_identities(scalar) {
            if self.get_splat_number(b) == Some(0.0) {
                return Some(a);
            }
            if op == Op::Sub && a == b {
                return Some(self.make_zero(ty));
            }
            if op == Op::Sub && self.get_splat_number(a) == Some(0.0) {
                return Some(self.emit_unary(Op::Neg, b));
            }
        }
        // a + -b = a - b
        if let Some([negated]) = self.match_operands(Op::Neg, b) {
            return Some(self.emit_binary(if op == Op::Add { Op::Sub } else { Op::Add }, a, negated));
        }
        if let (Op::Add, Some([negated])) = (op, self.match_operands(Op::Neg, a)) {
            return Some(self.emit_binary(Op::Sub, b, negated));
        }
        if !self.can_reassociate(scalar) {
            None
        } else if a.is_constant() || b.is_constant() {
            self.fold_addends(op, a, b)
        } else {
            self.cancel_terms(op, a, b)
        }
    }

    /// Simplifies a sum or difference in which a term is both added and subtracted.
    fn cancel_terms(&self, op: Op, a: Value, b: Value) -> Option<Value> {
        if op == Op::Add {
            // (x - y) + y = x
            return match (self.match_relaxed(Op::Sub, a), self.match_relaxed(Op::Sub, b)) {
                (Some([x, y]), _) if y == b => Some(x),
                (_, Some([x, y])) if y == a => Some(x),
                _ => None,
            };
        }
        match (self.match_relaxed(Op::Add, a), self.match_relaxed(Op::Sub, b)) {
            // (x + y) - y = x
            (Some([x, y]), _) if y == b => Some(x),
            (Some([x, y]), _) if x == b => Some(y),
            // x - (x - y) = y
            (_, Some([x, y])) if x == a => Some(y),
            _ => None,
        }
    }

    /// Decomposes the sum or difference `a op b`, if one operand is a constant.
    fn split_addend(&mut self, op: Op, a: Value, b: Value) -> Option<ConstantSum> {
        match op {
            Op::Add if b.is_constant() => Some(ConstantSum { term: a, is_negated: false, addend: b }),
            Op::Sub if b.is_constant() => {
                Some(ConstantSum { term: a, is_negated: false, addend: self.emit_unary(Op::Neg, b) })
            }
            Op::Sub if a.is_constant() => Some(ConstantSum { term: b, is_negated: true, addend: a }),
            _ => None,
        }
    }

    /// Folds the constants of `±(±x + first) + second`, which is the sum or difference `a op b`.
    fn fold_addends(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let term = if b.is_constant() { a } else { b };
        let (inner_op, &[left, right]) = self.function.get_definition(term)? else { return None };
        if self.is_precise(term) {
            return None;
        }
        let inner = self.split_addend(inner_op, left, right)?;
        let outer = self.split_addend(op, a, b)?;
        let addend = self.emit_binary(if outer.is_negated { Op::Sub } else { Op::Add }, outer.addend, inner.addend);
        if !self.is_in_safe_range(addend, true) {
            None
        } else if inner.is_negated == outer.is_negated {
            Some(self.emit_binary(Op::Add, inner.term, addend))
        } else {
            Some(self.emit_binary(Op::Sub, addend, inner.term))
        }
    }

    fn simplify_product(&mut self, op: Op, ty: Type, scalar: Scalar, a: Value, b: Value) -> Option<Value> {
        match self.get_splat_number(b) {
            Some(1.0) => return Some(a),
            Some(-1.0) => return Some(self.emit_unary(Op::Neg, a)),
            Some(0.0) if op == Op::Mul && self.can_fold_identities(scalar) => return Some(b),
            _ => {}
        }
        if op == Op::Div {
            if !b.is_constant() {
                return (self.can_fold_identities(scalar) && self.get_splat_number(a) == Some(0.0)).then_some(a);
            }
            // x / k = x * (1 / k)
            if !scalar.is_float() || !self.is_fast_math() {
                return None;
            }
            let one = self.make_float(ty, 1.0);
            let reciprocal = self.fold_constant(Op::Div, ty, &[one, b])?;
            return self.is_in_safe_range(reciprocal, false).then(|| self.emit_binary(Op::Mul, a, reciprocal));
        }
        // -x * -y = x * y, where `-y` may be a constant
        let [negated] = self.match_operands(Op::Neg, a)?;
        if !b.is_constant() && self.function.match_op(Op::Neg, b).is_none() {
            return None;
        }
        let factor = self.emit_unary(Op::Neg, b);
        Some(self.emit_binary(Op::Mul, negated, factor))
    }

    /// Returns true if `constant` is not a float, or if every component is far from overflow and underflow.
    fn is_in_safe_range(&mut self, constant: Value, allows_zero: bool) -> bool {
        let range = match self.get_type(constant).get_component_type() {
            Scalar::F16 | Scalar::MinF16 => 1e-4..6e4,
            Scalar::F32 | Scalar::F64 => 1e-30..1e30,
            _ => return true,
        };
        let is_safe = |number: f64| range.contains(&number.abs()) || allows_zero && number == 0.0;
        self.extract_elements(constant).iter().all(|&component| self.get_splat_number(component).is_some_and(is_safe))
    }

    fn simplify_ternary(&mut self, op: Op, ty: Type, a: Value, b: Value, c: Value) -> Option<Value> {
        if !self.can_fold_identities(ty.get_scalar()?) {
            return None;
        }
        match (op, [a, b, c].map(|operand| self.get_splat_number(operand))) {
            (Op::Mad, [Some(0.0), _, _] | [_, Some(0.0), _]) => Some(c),
            (Op::Mad, [Some(1.0), _, _]) => Some(self.emit_binary(Op::Add, b, c)),
            (Op::Mad, [_, Some(1.0), _]) => Some(self.emit_binary(Op::Add, a, c)),
            (Op::Mad, [_, _, Some(0.0)]) => Some(self.emit_binary(Op::Mul, a, b)),
            (Op::Mad, _) if a.is_constant() && b.is_constant() => {
                let product = self.emit_binary(Op::Mul, a, b);
                Some(self.emit_binary(Op::Add, product, c))
            }
            (Op::Lerp, [_, _, Some(0.0)]) => Some(a),
            (Op::Lerp, [_, _, Some(1.0)]) => Some(b),
            (Op::Lerp, _) if a == b => Some(a),
            _ => None,
        }
    }
}
