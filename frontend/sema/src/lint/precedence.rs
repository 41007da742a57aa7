//! Warnings for operators that probably do not group as intended. Parentheses and macros suppress them.

use super::LintContext;
use hlslc_ast::{Ast, BinaryOp, ExprId, ExprKind, UnaryOp};
use hlslc_support::{Span, Warning};

/// Returns the operator of `expr` if it is a binary expression.
fn get_operator(ast: &Ast, expr: ExprId) -> Option<BinaryOp> {
    if let ExprKind::Binary(op, ..) = ast.exprs[expr].kind { Some(op) } else { None }
}

fn is_additive(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Subtract)
}

impl LintContext<'_> {
    /// Warns about `a & b == c` and `a << b + c`.
    pub fn check_binary_precedence(&mut self, ast: &Ast, op: BinaryOp, operands: [ExprId; 2], span: Span) {
        let operators = operands.map(|operand| get_operator(ast, operand));
        // A bitwise operator between two conditions is a logical operator that does not short-circuit.
        let is_condition =
            |inner: Option<BinaryOp>| inner.is_some_and(|inner| inner.is_comparison() || inner.is_bitwise());
        for (operand, inner) in operands.into_iter().zip(operators) {
            match inner {
                Some(inner) if op.is_bitwise() && inner.is_comparison() && !operators.into_iter().all(is_condition) => {
                    self.warn_precedence(ast, Warning::Parentheses, op.as_str(), operand, span)
                }
                Some(inner) if op.is_shift() && is_additive(inner) => {
                    self.warn_precedence(ast, Warning::ShiftParentheses, op.as_str(), operand, span)
                }
                _ => {}
            }
        }
    }

    /// Warns about `a + (b > c) ? d : e`.
    pub fn check_conditional_precedence(&mut self, ast: &Ast, condition: ExprId, span: Span) {
        let ExprKind::Binary(op, _, right) = ast.exprs[condition].kind else { return };
        let is_arithmetic = !op.is_comparison() && !op.is_logical() && !op.is_bitwise();
        let is_condition = match ast.exprs[right].kind {
            ExprKind::Binary(inner, ..) => inner.is_comparison() || inner.is_logical(),
            kind => matches!(kind, ExprKind::Unary(UnaryOp::Not, _)),
        };
        if is_arithmetic && is_condition {
            self.warn_precedence(ast, Warning::Parentheses, "?:", condition, span);
        }
    }

    /// Warns about `if (a = b)`.
    pub fn check_assignment_condition(&mut self, ast: &Ast, condition: ExprId) {
        let span = ast.exprs[condition].span;
        if matches!(ast.exprs[condition].kind, ExprKind::Assign(None, ..)) && !ast.is_parenthesized(condition) {
            let message = "assignment used as a condition; use '==' to compare, or parenthesize the assignment";
            self.diagnostics.report_warning(Warning::Parentheses, span, message);
        }
    }

    fn warn_precedence(&mut self, ast: &Ast, warning: Warning, outer: &str, operand: ExprId, span: Span) {
        let is_exempt = span.is_in_expansion() || ast.is_parenthesized(operand);
        if !is_exempt && let Some(inner) = get_operator(ast, operand) {
            let inner = inner.as_str();
            let message =
                format!("operator '{outer}' has lower precedence than '{inner}'; '{inner}' is evaluated first");
            self.diagnostics.report_warning(warning, span, message);
        }
    }
}
