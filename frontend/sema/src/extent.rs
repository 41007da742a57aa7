//! Widens the diagnostics of expressions from one token to the entire expression.

use hlslc_ast::{Ast, ExprId, ExprKind, UnaryOp};
use hlslc_support::{Diagnostic, Extent, Map, Span, limits};

/// Sets the extent of each of `diagnostics` to the outermost expression that has its span.
pub(crate) fn assign_extents(ast: &Ast, diagnostics: &mut [Diagnostic]) {
    let unspecified = diagnostics.iter().filter(|diagnostic| diagnostic.extent == Extent::Unspecified);
    let mut exprs: Map<Span, Option<ExprId>> =
        unspecified.take(2 * limits::MAX_WARNINGS).map(|diagnostic| (diagnostic.span, None)).collect();
    if exprs.is_empty() {
        return;
    }
    // An expression is stored after its operands.
    for (id, expr) in ast.exprs.iter() {
        if !matches!(expr.kind, ExprKind::Name(_) | ExprKind::Number(_))
            && let Some(entry) = exprs.get_mut(&expr.span)
        {
            *entry = Some(id);
        }
    }
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.extent == Extent::Unspecified) {
        if let Some(&Some(expr)) = exprs.get(&diagnostic.span) {
            let first = find_edge_token(ast, expr, get_leading_operand);
            let last = find_edge_token(ast, expr, get_trailing_operand);
            diagnostic.extent = Extent::Expression { first, last };
        }
    }
}

/// Follows `get_operand` from `expr` and returns the span of the innermost expression.
fn find_edge_token(ast: &Ast, expr: ExprId, get_operand: fn(&Ast, ExprKind) -> Option<ExprId>) -> Span {
    let operands = std::iter::successors(Some(expr), |&expr| get_operand(ast, ast.exprs[expr].kind));
    ast.exprs[operands.take(limits::MAX_NESTING_DEPTH).last().unwrap_or(expr)].span
}

fn get_leading_operand(_: &Ast, kind: ExprKind) -> Option<ExprId> {
    match kind {
        ExprKind::Scoped(qualifier, _) => qualifier,
        ExprKind::Template(operand, _)
        | ExprKind::Unary(UnaryOp::PostIncrement | UnaryOp::PostDecrement, operand)
        | ExprKind::Binary(_, operand, _)
        | ExprKind::Assign(_, operand, _)
        | ExprKind::Conditional(operand, ..)
        | ExprKind::Comma(operand, _)
        | ExprKind::Call(operand, _)
        | ExprKind::Index(operand, _)
        | ExprKind::Member(operand, _) => Some(operand),
        _ => None,
    }
}

fn get_trailing_operand(ast: &Ast, kind: ExprKind) -> Option<ExprId> {
    match kind {
        ExprKind::Unary(UnaryOp::PostIncrement | UnaryOp::PostDecrement, _) => None,
        ExprKind::Call(_, operands) | ExprKind::List(operands) => ast.expr_lists[operands].last().copied(),
        ExprKind::Index(_, index) => index,
        ExprKind::Unary(_, operand)
        | ExprKind::Binary(.., operand)
        | ExprKind::Assign(.., operand)
        | ExprKind::Conditional(.., operand)
        | ExprKind::Comma(_, operand)
        | ExprKind::Cast(_, operand)
        | ExprKind::SizeOf(operand) => Some(operand),
        _ => None,
    }
}
