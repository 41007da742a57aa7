//! Checks that expressions are constant where the language requires it.

use crate::check::Checker;
use crate::constant::{ConstantEvaluator, convert_bits};
use crate::{ExprId, Numeric, Scalar, Shape, Type};
use hlslc_ast as ast;
use hlslc_support::{Result, Span, bail};
use std::rc::Rc;

impl Checker<'_> {
    /// Runs `evaluate` on `expr`, and reports the node count limit if the evaluation exceeds it.
    fn with_evaluator<T>(&mut self, expr: ExprId, evaluate: impl FnOnce(&mut ConstantEvaluator) -> T) -> T {
        let mut evaluator =
            ConstantEvaluator { program: &self.program, table: &mut self.constants, recursion: &mut self.recursion };
        let result = evaluate(&mut evaluator);
        if self.recursion.is_past_node_limit() {
            self.report_node_limit(self.program.exprs[expr].span);
        }
        result
    }

    pub(in crate::check) fn evaluate_constant(&mut self, expr: ExprId) -> Option<Rc<[u64]>> {
        self.with_evaluator(expr, |evaluator| evaluator.evaluate_constant(expr))
    }

    pub(in crate::check) fn evaluate_scalar_as(&mut self, expr: ExprId, to: Scalar) -> Option<u64> {
        self.with_evaluator(expr, |evaluator| evaluator.evaluate_scalar_as(expr, to))
    }

    pub(in crate::check) fn evaluate_uint_components(&mut self, expr: ExprId) -> Option<Vec<i64>> {
        self.with_evaluator(expr, |evaluator| evaluator.evaluate_uint_components(expr))
    }

    /// Returns the value of `expr` as an integer if it is a folded scalar constant.
    pub(super) fn get_folded_integer(&self, expr: ExprId) -> Option<i64> {
        self.convert_bits_to_integer(self.get_expr_type(expr), self.program.get_folded_bits(expr)?)
    }

    pub(in crate::check) fn convert_bits_to_integer(&self, ty: Type, bits: u64) -> Option<i64> {
        Some(convert_bits(self.program.get_scalar_type(ty)?, Scalar::Int64, bits) as i64)
    }

    /// Evaluates the integer constant expression `syntax`. `description` identifies the expression in the error
    /// message.
    pub(in crate::check) fn evaluate_integer_constant(
        &mut self,
        syntax: ast::ExprId,
        description: &str,
    ) -> Result<i64> {
        let value = self.check_expr(syntax)?;
        self.require_integer_constant(value, description, self.get_span(syntax))
    }

    pub(in crate::check) fn require_integer_constant(
        &mut self,
        value: ExprId,
        description: &str,
        span: Span,
    ) -> Result<i64> {
        let is_integer =
            self.program.get_scalar_type(self.get_expr_type(value)).is_some_and(|scalar| !scalar.is_float());
        match self.evaluate_scalar_as(value, Scalar::Int64) {
            Some(bits) if is_integer => Ok(bits as i64),
            _ => bail!(span, "{description} is not an integer constant expression"),
        }
    }

    /// Encodes `value` as a constant of the integer or enum type `ty`.
    pub(in crate::check) fn encode_integer(&self, ty: Type, value: i64, span: Span) -> Result<u64> {
        match self.program.get_numeric_type(ty) {
            Some(Numeric { scalar, shape: Shape::Scalar }) if !scalar.is_float() => {
                Ok(convert_bits(Scalar::Int64, scalar, value as u64))
            }
            _ => bail!(span, "expected an integer type, not '{}'", self.format_type(ty)),
        }
    }
}
