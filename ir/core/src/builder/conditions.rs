//! The conditions of the branches that dominate the insertion point, and the values that they imply.

use super::{Builder, IntegerRange};
use crate::{Op, Value, fold};

/// Maximum number of dominating conditions that one query examines, innermost first.
const MAX_EXAMINED_ASSUMPTIONS: usize = 12;
/// Maximum nesting depth of the conjunctions whose operands become assumptions.
const MAX_CONJUNCTION_DEPTH: u32 = 2;

/// A condition in a form that is equal for a comparison and its inverse.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Predicate {
    Comparison(Op, Value, Value),
    Other(Value),
}

/// States that `predicate` equals `is_true` while `block` is open.
pub(super) struct Assumption {
    pub(super) block: u32,
    predicate: Predicate,
    is_true: bool,
}

impl Builder<'_> {
    /// Returns the predicate of `condition`, and whether `condition` is its inverse.
    fn get_predicate(&self, condition: Value) -> (Predicate, bool) {
        let (op, left, right) = match self.function.get_definition(condition) {
            Some((Op::Not, &[operand])) => {
                let (predicate, is_inverted) = self.get_predicate(operand);
                return (predicate, !is_inverted);
            }
            Some((op, &[left, right])) => (op, left, right),
            _ => return (Predicate::Other(condition), false),
        };
        match op {
            Op::Eq | Op::Ne => (Predicate::Comparison(Op::Eq, left, right), op == Op::Ne),
            // An ordered float comparison and its inverse are both false for NaN.
            _ if self.get_type(left).is_float() => (Predicate::Other(condition), false),
            Op::Lt | Op::Ge => (Predicate::Comparison(Op::Lt, left, right), op == Op::Ge),
            Op::Le | Op::Gt => (Predicate::Comparison(Op::Le, left, right), op == Op::Gt),
            _ => (Predicate::Other(condition), false),
        }
    }

    /// Records that `condition` equals `is_true` in the rest of the current block.
    pub(super) fn assume_condition(&mut self, condition: Value, is_true: bool) {
        self.assume_conjunction(condition, is_true, MAX_CONJUNCTION_DEPTH);
    }

    fn assume_conjunction(&mut self, condition: Value, is_true: bool, depth: u32) {
        let (predicate, is_inverted) = self.get_predicate(condition);
        let block = self.control.get_current_block().0;
        self.control.assumptions.push(Assumption { block, predicate, is_true: is_true != is_inverted });
        let implying_op = if is_true { Op::And } else { Op::Or };
        if depth > 0
            && let Some([left, right]) = self.match_operands(implying_op, condition)
        {
            self.assume_conjunction(left, is_true, depth - 1);
            self.assume_conjunction(right, is_true, depth - 1);
        }
    }

    fn iter_assumptions(&self) -> impl Iterator<Item = &Assumption> {
        self.control.assumptions.iter().rev().take(MAX_EXAMINED_ASSUMPTIONS)
    }

    /// Returns the value of `condition` if it is a splat constant or if a dominating branch implies it.
    pub fn evaluate_condition(&self, condition: Value) -> Option<bool> {
        if let Some(bits) = self.module.constants.get_splat_bits(condition) {
            return Some(bits != 0);
        }
        if self.control.assumptions.is_empty() {
            return None;
        }
        let (predicate, is_inverted) = self.get_predicate(condition);
        let assumption = self.iter_assumptions().find(|assumption| assumption.predicate == predicate)?;
        Some(assumption.is_true != is_inverted)
    }

    /// Returns the range of the integer `value` at the insertion point. The range may decide comparisons and switches,
    /// but must not remove a mask or a clamp, because the enclosing branches may be flattened later.
    pub fn compute_conditional_range(&self, value: Value) -> IntegerRange {
        let scalar = self.get_type(value).get_component_type();
        let mut range = self.compute_range(value);
        if scalar.is_min_precision() {
            return range;
        }
        for assumption in self.iter_assumptions() {
            let Predicate::Comparison(op, left, right) = assumption.predicate else { continue };
            if left != value {
                continue;
            }
            let Some(bits) = self.module.constants.get_scalar_bits(right) else { continue };
            let bound = fold::to_integer(scalar, bits);
            let (min, max) = match (op, assumption.is_true) {
                (Op::Eq, true) => (bound, bound),
                (Op::Lt, true) => (range.min, bound - 1),
                (Op::Lt, false) => (bound, range.max),
                (Op::Le, true) => (range.min, bound),
                (Op::Le, false) => (bound + 1, range.max),
                _ => (range.min + i128::from(range.min == bound), range.max - i128::from(range.max == bound)),
            };
            range.min = range.min.max(min);
            range.max = range.max.min(max);
        }
        range
    }
}
