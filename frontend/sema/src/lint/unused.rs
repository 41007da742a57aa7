//! Warnings for expressions whose result is discarded.

use super::LintContext;
use crate::{AttributeKind, Expr, ExprId, ExprKind, Type};
use hlslc_intrinsics::Direction;
use hlslc_support::Warning;

impl LintContext<'_> {
    /// Warns if the outermost operation of the expression statement `value` has no effect. As in DXC, macros are exempt.
    pub fn check_unused_value(&mut self, value: ExprId) {
        let Expr { kind, ty, span } = self.program.exprs[value];
        let (warning, message) = match kind {
            _ if span.is_in_expansion() || ty == Type::VOID => return,
            ExprKind::Binary(op, ..) if op.is_comparison() => {
                (Warning::UnusedComparison, format!("result of comparison '{}' is unused", op.as_str()))
            }
            ExprKind::Binary(op, ..) => {
                (Warning::UnusedValue, format!("result of operator '{}' is unused", op.as_str()))
            }
            ExprKind::Negate(_) | ExprKind::Not(_) | ExprKind::Local(_) => {
                (Warning::UnusedValue, "expression result is unused".to_owned())
            }
            ExprKind::Intrinsic(intrinsic, arguments) if intrinsic.get_effects().is_empty() => {
                if (0..arguments.len()).any(|index| intrinsic.get_parameter_direction(None, index) != Direction::In) {
                    return;
                }
                (
                    Warning::UnusedValue,
                    format!("ignoring return value of '{}', which has no side effects", intrinsic.name),
                )
            }
            _ => return,
        };
        self.diagnostics.report_warning(warning, span, message);
    }

    /// Warns if the discarded `value` is the result of a `nodiscard` function or has a `nodiscard` type.
    pub fn check_unused_result(&mut self, value: ExprId) {
        let program = self.program;
        let Expr { kind: ExprKind::Call(function, _), ty, span } = program.exprs[value] else { return };
        let result = program.functions[function].result;
        let type_annotations = program.types.get_record(ty).map(|record| program.records[record].annotations);
        let is_nodiscard =
            |annotations| program.annotations[annotations].find_attribute(AttributeKind::NoDiscard).is_some();
        if is_nodiscard(result.annotations) || type_annotations.is_some_and(is_nodiscard) {
            let name = &self.names[result.name];
            let message = format!("ignoring return value of function '{name}' declared with 'nodiscard' attribute");
            self.diagnostics.report_warning(Warning::UnusedResult, span, message);
        }
    }
}
