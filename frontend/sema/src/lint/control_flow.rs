//! Warnings for loops and `switch` statements.

use super::LintContext;
use crate::constant::convert_bits;
use crate::{BinaryOp, EnumId, ExprId, ExprKind, Hint, LocalId, Scalar, StmtId, StmtKind};
use hlslc_support::{Set, Span, Warning};

impl LintContext<'_> {
    /// Warns if the `case` values `labels`, of type `scalar`, omit an enumerator of `id` and have no `default`.
    pub fn check_switch_coverage(&mut self, id: EnumId, scalar: Scalar, labels: &Set<Option<u64>>, span: Span) {
        if labels.contains(&None) {
            return;
        }
        let declaration = &self.program.enums[id];
        let is_handled = |bits| labels.contains(&Some(convert_bits(declaration.underlying, scalar, bits)));
        let mut missing = declaration.enumerators.iter().filter(|&&(_, bits)| !is_handled(bits));
        let Some(&(first, _)) = missing.next() else { return };
        let name = &self.names[first];
        let message = match missing.count() {
            0 => format!("enumeration value '{name}' is not handled in 'switch'"),
            count => format!("enumeration value '{name}' and {count} more are not handled in 'switch'"),
        };
        self.diagnostics.report_warning(Warning::Switch, span, message);
    }

    /// Warns if `[unroll(n)]` ends the loop `kind`, whose counter `init` declares, before its condition does.
    pub fn check_unroll_count(&mut self, init: StmtId, kind: StmtKind, span: Span) {
        if let StmtKind::Loop { condition: Some(condition), step: Some(step), hint: Hint::Unroll(Some(count)), .. } =
            kind
            && let StmtKind::Declare(counter, Some(start)) = self.program.stmts[init].kind
            && let Some(trip_count) = self.compute_trip_count(counter, start, condition, step)
            && trip_count > i128::from(count)
        {
            let message = format!("'unroll({count})' ends this loop after {count} of its {trip_count} iterations");
            self.diagnostics.report_warning(Warning::UnrollCount, span, message);
        }
    }

    /// Returns the trip count of `for (counter = start; counter < end; counter += stride)` with constant operands.
    fn compute_trip_count(&self, counter: LocalId, start: ExprId, condition: ExprId, step: ExprId) -> Option<i128> {
        let program = self.program;
        let get_constant = |expr: ExprId| {
            let scalar = program.get_scalar_type(program.exprs[expr].ty).filter(|scalar| scalar.is_integer())?;
            Some(i128::from(convert_bits(scalar, Scalar::Int64, program.get_folded_bits(expr)?) as i64))
        };
        let is_counter = |expr: ExprId| {
            let operand = if let ExprKind::Convert(operand) = program.exprs[expr].kind { operand } else { expr };
            matches!(program.exprs[operand].kind, ExprKind::Local(local) if local == counter)
        };
        let ExprKind::Binary(op @ (BinaryOp::Less | BinaryOp::LessEqual), tested, end) = program.exprs[condition].kind
        else {
            return None;
        };
        let ExprKind::Update { op: BinaryOp::Add, target, operand, .. } = program.exprs[step].kind else { return None };
        let stride = get_constant(operand)?;
        if !is_counter(tested) || !is_counter(target) || stride <= 0 {
            return None;
        }
        let distance = get_constant(end)? - get_constant(start)? + i128::from(op == BinaryOp::LessEqual);
        Some((distance + stride - 1) / stride)
    }
}
