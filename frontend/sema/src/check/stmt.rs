//! Statement checking. Each checked statement is appended to the innermost unfinished block.

use super::Checker;
use super::expr::ConversionMode;
use crate::{ExprId, Hint, Name, Scalar, Stmt, StmtId, StmtKind, Type};
use hlslc_ast as ast;
use hlslc_support::{Diagnostic, LanguageVersion, List, Result, Span, Warning, bail, ensure};

/// Each statement attribute with its hint and the statement kinds that accept the attribute.
const STATEMENT_ATTRIBUTES: [(&str, Hint, &[&str]); 8] = [
    ("unroll", Hint::Unroll(None), &["loop"]),
    ("loop", Hint::Loop, &["loop"]),
    ("fastopt", Hint::FastOpt, &["loop"]),
    ("allow_uav_condition", Hint::None, &["loop"]),
    ("branch", Hint::Branch, &["if", "switch"]),
    ("flatten", Hint::Flatten, &["if", "switch"]),
    ("forcecase", Hint::ForceCase, &["switch"]),
    ("call", Hint::Call, &["switch"]),
];

/// Iterates over the names of the statement attributes and the declaration attributes.
pub fn iter_attribute_names() -> impl Iterator<Item = &'static str> {
    STATEMENT_ATTRIBUTES.iter().map(|entry| entry.0).chain(crate::attribute::ATTRIBUTES.iter().map(|entry| entry.1))
}

impl Checker<'_> {
    pub(super) fn emit_stmt(&mut self, kind: StmtKind, span: Span) {
        let stmt = self.program.stmts.add(Stmt { kind, span });
        self.stmt_stack.push(stmt);
    }

    pub(super) fn finish_stmt_list(&mut self, start: usize) -> List<StmtId> {
        let list = self.program.stmt_lists.add(&self.stmt_stack[start..]);
        self.stmt_stack.truncate(start);
        list
    }

    /// Pops the statements from index `start` off the statement stack and wraps them in a block.
    fn finish_block(&mut self, start: usize, span: Span) -> StmtId {
        let kind = StmtKind::Block(self.finish_stmt_list(start));
        self.program.stmts.add(Stmt { kind, span })
    }

    /// Returns the statements of `syntax` if it is a block, otherwise `syntax` itself.
    pub(super) fn get_block_statements<'s>(ast: &'s ast::Ast, syntax: &'s ast::StmtId) -> &'s [ast::StmtId] {
        match ast.stmts[*syntax].kind {
            ast::StmtKind::Block(list) => &ast.stmt_lists[list],
            _ => std::slice::from_ref(syntax),
        }
    }

    /// Checks `syntax` as a block without opening a new scope.
    pub(super) fn check_block(&mut self, syntax: ast::StmtId) -> StmtId {
        let start = self.stmt_stack.len();
        for &statement in Self::get_block_statements(self.ast, &syntax) {
            self.check_statement(statement);
        }
        self.finish_block(start, self.ast.stmts[syntax].span)
    }

    fn check_scoped_block(&mut self, syntax: ast::StmtId) -> StmtId {
        self.with_block_scope(|this| this.check_block(syntax))
    }

    pub(super) fn check_statement(&mut self, syntax: ast::StmtId) {
        if !self.diagnostics.is_at_error_limit() {
            let result =
                self.with_recursion_guard(self.ast.stmts[syntax].span, |this| this.check_attributed_statement(syntax));
            self.recover_from_error(result);
        }
    }

    fn check_attributed_statement(&mut self, syntax: ast::StmtId) -> Result<()> {
        let (ast::Stmt { kind, span }, hint) = self.strip_attributes(syntax)?;
        let kind = match kind {
            ast::StmtKind::Empty | ast::StmtKind::Attributed(..) => return Ok(()),
            ast::StmtKind::Expr(value) => {
                let value = self.check_discarded_expr(value)?;
                self.borrow_lints().1.check_unused_value(value);
                StmtKind::Expr(value)
            }
            ast::StmtKind::Decl(declaration) => return self.check_declaration(declaration),
            ast::StmtKind::Block(_) => {
                let block = self.check_scoped_block(match self.ast.stmts[syntax].kind {
                    ast::StmtKind::Attributed(_, inner) => inner,
                    _ => syntax,
                });
                self.stmt_stack.push(block);
                return Ok(());
            }
            ast::StmtKind::If(condition, then_branch, else_branch) => {
                return self
                    .with_block_scope(|this| this.check_if_chain(condition, then_branch, else_branch, hint, span));
            }
            ast::StmtKind::For { init, condition, step, body } => {
                let is_scoped = self.is_version_at_least(LanguageVersion::V2021);
                let first_binding = self.symbols.get_binding_count();
                let start = self.stmt_stack.len();
                let check = |this: &mut Self| {
                    let block_start = std::mem::replace(&mut this.context.block_start, first_binding);
                    this.check_statement(init);
                    this.context.block_start = block_start;
                    let init = this.stmt_stack.last().copied();
                    let kind = this.with_block_scope(|this| {
                        // The body cannot redeclare a variable of the `for` statement.
                        let first_shared_binding = is_scoped.then_some(first_binding);
                        this.check_loop(condition, step, body, true, hint, first_shared_binding)
                    });
                    if let Some(init) = init
                        && this.options.target.unroll_count_limits_trip_count
                    {
                        this.borrow_lints().1.check_unroll_count(init, kind, span);
                    }
                    kind
                };
                let kind = if is_scoped { self.with_block_scope(check) } else { check(self) };
                self.leak_loop_variables(first_binding);
                // The block is the scope of the loop variables in debug information.
                self.emit_stmt(kind, span);
                let block = self.finish_block(start, span);
                self.stmt_stack.push(block);
                return Ok(());
            }
            ast::StmtKind::While(condition, body) => {
                self.with_block_scope(|this| this.check_loop(Some(condition), None, body, true, hint, None))
            }
            ast::StmtKind::DoWhile(body, condition) => self.check_loop(Some(condition), None, body, false, hint, None),
            ast::StmtKind::Switch(selector, body) => {
                self.with_block_scope(|this| this.check_switch(selector, body, hint))
            }
            ast::StmtKind::Case(value) => return self.check_nested_label(value, span),
            ast::StmtKind::Break if self.context.in_loop || self.context.in_switch => StmtKind::Break,
            ast::StmtKind::Break => bail!(span, "'break' statement not in loop or switch statement"),
            ast::StmtKind::Continue if self.context.in_loop => StmtKind::Continue,
            ast::StmtKind::Continue => bail!(span, "'continue' statement not in loop statement"),
            ast::StmtKind::Discard => StmtKind::Discard,
            ast::StmtKind::Return(value) => self.check_return(value, span)?,
        };
        self.emit_stmt(kind, span);
        Ok(())
    }

    #[inline]
    fn strip_attributes(&mut self, syntax: ast::StmtId) -> Result<(ast::Stmt, Hint)> {
        match self.ast.stmts[syntax].kind {
            ast::StmtKind::Attributed(attributes, inner) => {
                Ok((self.ast.stmts[inner], self.check_statement_attributes(attributes, inner)?))
            }
            _ => Ok((self.ast.stmts[syntax], Hint::None)),
        }
    }

    fn check_statement_attributes(&mut self, attributes: ast::Exprs, statement: ast::StmtId) -> Result<Hint> {
        let statement_kind = match self.ast.stmts[statement].kind {
            ast::StmtKind::If(..) => "if",
            ast::StmtKind::Switch(..) => "switch",
            ast::StmtKind::For { .. } | ast::StmtKind::While(..) | ast::StmtKind::DoWhile(..) => "loop",
            _ => "",
        };
        let mut selected_hint = Hint::None;
        for &attribute in &self.ast.expr_lists[attributes] {
            let (path, arguments) = self.ast.as_call(attribute);
            let Name { symbol, span } = self.get_attribute_name(path)?;
            let name = &self.names[symbol];
            let Some(&(name, hint, statement_kinds)) =
                STATEMENT_ATTRIBUTES.iter().find(|entry| entry.0.eq_ignore_ascii_case(name))
            else {
                self.diagnostics.report_warning(
                    Warning::UnknownAttributes,
                    span,
                    format!("unknown attribute '{name}' ignored"),
                );
                continue;
            };
            if !statement_kinds.contains(&statement_kind) {
                let message = format!(
                    "'{name}' attribute ignored; it cannot be applied to this kind of statement; valid statements: {}",
                    statement_kinds.join(", ")
                );
                self.diagnostics.report_warning(Warning::IgnoredAttributes, span, message);
                continue;
            }
            let is_conflicting = |a, b| matches!((a, b), (Hint::Unroll(_), Hint::Loop) | (Hint::Branch, Hint::Flatten));
            ensure!(
                !is_conflicting(selected_hint, hint) && !is_conflicting(hint, selected_hint),
                span,
                "'{name}' attribute conflicts with a previous attribute"
            );
            selected_hint = match (hint, arguments) {
                (Hint::None | Hint::FastOpt, []) if selected_hint != Hint::None => selected_hint,
                (Hint::Unroll(_), &[count]) => {
                    let count = self.check_expr(count)?;
                    let Some(value) = self.evaluate_scalar_as(count, Scalar::Double).map(f64::from_bits) else {
                        bail!(
                            span,
                            "'unroll' attribute requires a constant iteration count, found a non-constant expression of type '{}'",
                            self.format_type(self.get_expr_type(count))
                        )
                    };
                    let is_float =
                        self.get_expr_type(count).as_numeric().is_some_and(|numeric| numeric.scalar.is_float());
                    if is_float || value < 0.0 {
                        let message = format!("'unroll' iteration count {value} ignored; expected an unsigned integer");
                        self.diagnostics.report_warning(Warning::IgnoredAttributes, span, message);
                    }
                    Hint::Unroll(if !is_float && value > 0.0 { Some(value as u32) } else { None })
                }
                (_, []) => hint,
                _ => bail!(
                    span,
                    "too many arguments to '{name}' attribute: expected at most {}, found {}",
                    usize::from(matches!(hint, Hint::Unroll(_))),
                    arguments.len()
                ),
            };
        }
        Ok(selected_hint)
    }

    /// Checks a condition and converts it to `bool`. An invalid condition is replaced by `true`, so that the statement
    /// body is still checked.
    fn check_condition(&mut self, syntax: ast::ExprId) -> ExprId {
        let span = self.get_span(syntax);
        let ast = self.ast;
        self.borrow_lints().1.check_assignment_condition(ast, syntax);
        let checked = self.check_expr(syntax).and_then(|value| {
            self.reject_scoped_enum(value, "a condition")?;
            let is_scalar = self
                .program
                .get_numeric_type(self.get_expr_type(value))
                .is_some_and(|numeric| numeric.shape.count_components() == 1);
            ensure!(
                is_scalar,
                span,
                "condition must be a scalar, not '{}'; use 'any' or 'all' to reduce it",
                self.format_type(self.get_expr_type(value))
            );
            self.convert_expr(value, Type::BOOL, ConversionMode::Cast, span)
        });
        self.recover_from_error(checked).unwrap_or_else(|| self.build_bool_constant(true, span))
    }

    /// Checks an `if` statement and its `else if` chain iteratively, because a chain can have thousands of branches.
    fn check_if_chain(
        &mut self,
        condition: ast::ExprId,
        then_branch: ast::StmtId,
        else_branch: Option<ast::StmtId>,
        hint: Hint,
        span: Span,
    ) -> Result<()> {
        let mut branches = smallvec::SmallVec::<[_; 4]>::new();
        let mut next = Some((condition, then_branch, else_branch, hint, span));
        let mut last = None;
        while let Some((condition, then_branch, else_branch, hint, span)) = next.take() {
            let condition = self.check_condition(condition);
            branches.push((
                condition,
                self.with_branch_condition(condition, true, |this| this.check_scoped_block(then_branch)),
                hint,
                span,
            ));
            self.context.is_unreachable |= self.program.get_folded_bits(condition) == Some(1);
            let Some(else_branch) = else_branch else { break };
            match self.strip_attributes(else_branch)? {
                (ast::Stmt { kind: ast::StmtKind::If(condition, then_branch, else_branch), span }, hint) => {
                    next = Some((condition, then_branch, else_branch, hint, span))
                }
                _ => last = Some(self.check_scoped_block(else_branch)),
            }
        }
        for (condition, then_branch, hint, span) in branches.into_iter().rev() {
            last = Some(
                self.program
                    .stmts
                    .add(Stmt { kind: StmtKind::If { condition, then_branch, else_branch: last, hint }, span }),
            );
        }
        self.stmt_stack.extend(last);
        Ok(())
    }

    fn check_loop(
        &mut self,
        condition: Option<ast::ExprId>,
        step: Option<ast::ExprId>,
        body: ast::StmtId,
        is_pre_test: bool,
        hint: Hint,
        first_shared_binding: Option<u32>,
    ) -> StmtKind {
        let pre_test_condition = match condition {
            Some(condition) if is_pre_test => Some(self.check_condition(condition)),
            _ => None,
        };
        let step = step.and_then(|step| {
            let checked = self.check_discarded_expr(step);
            self.recover_from_error(checked)
        });
        let body = self.with_block_scope(|this| {
            this.context.in_loop = true;
            this.context.block_start = first_shared_binding.unwrap_or(this.context.block_start);
            this.check_block(body)
        });
        let condition = pre_test_condition.or_else(|| Some(self.check_condition(condition?)));
        StmtKind::Loop { condition, step, body, is_pre_test, hint }
    }

    fn check_return(&mut self, value: Option<ast::ExprId>, span: Span) -> Result<StmtKind> {
        let function = self.context.function.expect("a statement is inside a function");
        let ty = self.program.functions[function].result.ty;
        if ty == Type::ERROR {
            return Err(self.check_remaining_operands(Diagnostic::new_cascading_error(), value.as_slice()));
        }
        let Some(syntax) = value else {
            ensure!(ty == Type::VOID, span, "non-void function must return a value of type '{}'", self.format_type(ty));
            return Ok(StmtKind::Return(None));
        };
        let value = self.check_expr(syntax)?;
        ensure!(
            ty != Type::VOID || self.get_expr_type(value) == ty,
            span,
            "void function cannot return a value, found '{}'",
            self.format_type(self.get_expr_type(value))
        );
        Ok(StmtKind::Return(Some(self.convert_expr(value, ty, ConversionMode::Implicit, self.get_span(syntax))?)))
    }
}
