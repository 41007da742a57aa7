//! Warnings for locals that are read before any write, and for `out` parameters that are never written.
//!
//! The analysis follows source order rather than control flow, so it reports only definite cases.

use super::LintContext;
use crate::{ExprId, FunctionId, Local, LocalId, Modifiers, Program};
use hlslc_support::{Set, Warning};

/// A reference to a local that precedes any write to that local.
struct UninitializedUse {
    expr: ExprId,
    local: LocalId,
    in_loop: bool,
}

#[derive(Default)]
pub(crate) struct UninitializedLint {
    /// The uses in all unfinished functions, in source order.
    uses: Vec<UninitializedUse>,
}

impl UninitializedLint {
    /// Records the reference `expr` to `local` as a read, unless [`remove_read`](Self::remove_read) is called for
    /// `expr` later.
    #[inline]
    pub fn record_read(&mut self, program: &Program, expr: ExprId, local: LocalId, in_loop: bool) {
        let Local { starts_uninitialized, is_written, variable, .. } = program.locals[local];
        if starts_uninitialized && !is_written && variable.ty.as_numeric().is_some() {
            self.uses.push(UninitializedUse { expr, local, in_loop });
        }
    }

    pub fn remove_read(&mut self, expr: ExprId) {
        let recent_count = self.uses.iter().rev().take_while(|entry| entry.expr.index() >= expr.index()).count();
        let first = self.uses.len() - recent_count;
        if self.uses.get(first).is_some_and(|entry| entry.expr == expr) {
            self.uses.remove(first);
        }
    }

    pub fn get_use_count(&self) -> usize {
        self.uses.len()
    }

    pub fn truncate_uses(&mut self, use_count: usize) {
        self.uses.truncate(use_count);
    }

    /// Emits the warnings for `function`, whose recorded uses start at index `first_use`.
    pub fn check_function(&self, context: &mut LintContext, function: FunctionId, first_use: usize) {
        let LintContext { program, names, .. } = *context;
        let mut reported_locals = Set::default();
        for &UninitializedUse { expr, local, in_loop } in &self.uses[first_use..] {
            let Local { variable, starts_uninitialized, is_written, .. } = program.locals[local];
            // In a loop, a write later in source order may execute before the read.
            if starts_uninitialized && !(in_loop && is_written) && reported_locals.insert(local) {
                let message = format!("variable '{}' is uninitialized when used here", &names[variable.name]);
                context.diagnostics.report_warning(Warning::Uninitialized, program.exprs[expr].span, message);
            }
        }
        for local in &program.local_lists[program.functions[function].parameters] {
            let Local { variable, starts_uninitialized, is_written, .. } = program.locals[*local];
            if !starts_uninitialized || is_written || reported_locals.contains(local) {
                continue;
            }
            let is_data = program.count_leaves(variable.ty) > 0 && !program.has_objects(variable.ty);
            if is_data && !variable.modifiers.intersects(Modifiers::MESH) {
                let message = format!("'out' parameter '{}' is never initialized", &names[variable.name]);
                context.diagnostics.report_warning(Warning::ParameterUsage, variable.span, message);
            }
        }
    }
}
