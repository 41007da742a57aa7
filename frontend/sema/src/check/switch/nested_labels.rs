//! Eliminates labels inside the branches and loops of a `switch`, because the typed tree has only structured jumps.
//!
//! The body runs from its start with the flag `is_seeking` set. While the flag is set, statements are skipped and each
//! branch leads towards the selected label, which clears the flag.

use crate::check::Checker;
use crate::{BinaryOp, ExprId, ExprKind, Hint, Stmt, StmtId, StmtKind, Type};
use hlslc_support::{List, Span};

struct LabelRewriter<'c, 'a> {
    checker: &'c mut Checker<'a>,
    /// A local with the one-based index of the selected label in source order, or 0 if no label is selected.
    selected_index: ExprId,
    is_seeking: ExprId,
    /// The labels visited so far.
    labels: Vec<Option<u64>>,
    span: Span,
}

impl Checker<'_> {
    /// Returns a statement that is equivalent to `switch (selector) body`. Emits the statements that must precede it.
    pub(super) fn rewrite_nested_labels(&mut self, selector: ExprId, body: List<StmtId>, span: Span) -> StmtKind {
        let selected_index = self.declare_temporary(Type::UINT, span);
        let is_seeking = self.declare_temporary(Type::BOOL, span);
        let mut rewriter = LabelRewriter { checker: self, selected_index, is_seeking, labels: Vec::new(), span };
        let body = rewriter.add_stmt(StmtKind::Block(body));
        let body = rewriter.rewrite_statement(body).unwrap_or(body);

        let mut cases = Vec::new();
        for (index, label) in (1..).zip(std::mem::take(&mut rewriter.labels)) {
            let index = rewriter.add_constant(index, Type::UINT);
            cases.push(rewriter.add_stmt(StmtKind::Case(label)));
            cases.push(rewriter.add_assignment(selected_index, index));
            cases.push(rewriter.add_stmt(StmtKind::Break));
        }
        let zero = rewriter.add_constant(0, Type::UINT);
        let initial_flag = rewriter.add_constant(1, Type::BOOL);
        let selection = rewriter.build_switch(selector, &cases);
        let prologue = [
            rewriter.add_assignment(selected_index, zero),
            rewriter.add_assignment(is_seeking, initial_flag),
            rewriter.add_stmt(selection),
        ];
        rewriter.checker.stmt_stack.extend(prologue);
        // This `switch` is only the target of `break`.
        let default_label = rewriter.add_stmt(StmtKind::Case(None));
        rewriter.build_switch(zero, &[default_label, body])
    }
}

impl LabelRewriter<'_, '_> {
    fn add_stmt(&mut self, kind: StmtKind) -> StmtId {
        self.checker.program.stmts.add(Stmt { kind, span: self.span })
    }

    fn add_constant(&mut self, bits: u64, ty: Type) -> ExprId {
        self.checker.add_expr(ExprKind::Constant(bits), ty, self.span)
    }

    fn add_condition(&mut self, kind: ExprKind) -> ExprId {
        self.checker.add_expr(kind, Type::BOOL, self.span)
    }

    fn add_assignment(&mut self, target: ExprId, value: ExprId) -> StmtId {
        let assignment =
            self.checker.add_expr(ExprKind::Assign(target, value), self.checker.get_expr_type(value), self.span);
        self.add_stmt(StmtKind::Expr(assignment))
    }

    fn build_switch(&mut self, selector: ExprId, body: &[StmtId]) -> StmtKind {
        StmtKind::Switch { selector, body: self.checker.program.stmt_lists.add(body), hint: Hint::None }
    }

    /// Returns `condition`, extended to be true while seeking exactly if the selected label is one of those visited
    /// after the first `first_label`.
    fn extend_condition(&mut self, condition: ExprId, first_label: usize) -> ExprId {
        let first = self.add_constant(first_label as u64, Type::UINT);
        let last = self.add_constant(self.labels.len() as u64, Type::UINT);
        let is_after_first = self.add_condition(ExprKind::Binary(BinaryOp::Greater, self.selected_index, first));
        let is_before_last = self.add_condition(ExprKind::Binary(BinaryOp::LessEqual, self.selected_index, last));
        let is_in_range = self.add_condition(ExprKind::Binary(BinaryOp::And, is_after_first, is_before_last));
        self.add_condition(ExprKind::Conditional(self.is_seeking, is_in_range, condition))
    }

    /// Returns `body` in a branch that is entered unless seeking a label outside those after the first `first_label`.
    fn add_guard(&mut self, body: StmtId, first_label: usize) -> StmtId {
        let always = self.add_constant(1, Type::BOOL);
        let condition = self.extend_condition(always, first_label);
        self.add_stmt(StmtKind::If { condition, then_branch: body, else_branch: None, hint: Hint::None })
    }

    /// Returns the replacement of the statement `id`, or `None` if it contains no label.
    fn rewrite_statement(&mut self, id: StmtId) -> Option<StmtId> {
        let rewritten = self.checker.recursion.enter_node().map(|()| {
            let rewritten = self.rewrite_statement_kind(self.checker.program.stmts[id].kind);
            self.checker.recursion.exit_node();
            rewritten
        });
        rewritten.unwrap_or_else(|limit| {
            let error = self.checker.build_limit_error(limit, self.span);
            self.checker.report_error(error);
            None
        })
    }

    fn rewrite_statement_kind(&mut self, kind: StmtKind) -> Option<StmtId> {
        let first_label = self.labels.len();
        let kind = match kind {
            StmtKind::Case(label) => {
                self.labels.push(label);
                let cleared = self.add_constant(0, Type::BOOL);
                let assignment = self.add_assignment(self.is_seeking, cleared);
                return Some(self.add_guard(assignment, first_label));
            }
            StmtKind::Block(list) => StmtKind::Block(self.rewrite_block(list)?),
            StmtKind::If { condition, then_branch, else_branch, hint } => {
                let then_branch = self.rewrite_statement(then_branch).unwrap_or(then_branch);
                let condition = self.extend_condition(condition, first_label);
                let else_branch = else_branch.map(|branch| self.rewrite_statement(branch).unwrap_or(branch));
                StmtKind::If { condition, then_branch, else_branch, hint }
            }
            StmtKind::Loop { condition, step, body, is_pre_test, hint } => {
                let body = self.rewrite_statement(body)?;
                let condition = condition.map(|condition| self.extend_condition(condition, first_label));
                StmtKind::Loop { condition, step, body, is_pre_test, hint }
            }
            _ => return None,
        };
        if self.labels.len() == first_label {
            return None;
        }
        let statement = self.add_stmt(kind);
        Some(self.add_guard(statement, first_label))
    }

    fn rewrite_block(&mut self, list: List<StmtId>) -> Option<List<StmtId>> {
        let originals = self.checker.program.stmt_lists[list].to_vec();
        let replacements: Vec<_> = originals.iter().map(|&id| self.rewrite_statement(id)).collect();
        if replacements.iter().all(Option::is_none) {
            return None;
        }
        let mut statements = Vec::new();
        for (original, replacement) in originals.into_iter().zip(replacements) {
            let skipped = match self.checker.program.stmts[original].kind {
                _ if replacement.is_some() => None,
                // The variable remains in scope, and only its initialization is skipped.
                StmtKind::Declare(local, value) => {
                    statements.push(self.add_stmt(StmtKind::Declare(local, None)));
                    self.checker.program.locals[local].is_written = true;
                    let target = self.checker.add_expr(
                        ExprKind::Local(local),
                        self.checker.program.locals[local].variable.ty,
                        self.span,
                    );
                    value.map(|value| self.add_assignment(target, value))
                }
                _ => Some(original),
            };
            statements.extend(replacement.or_else(|| Some(self.add_guard(skipped?, self.labels.len()))));
        }
        Some(self.checker.program.stmt_lists.add(&statements))
    }
}
