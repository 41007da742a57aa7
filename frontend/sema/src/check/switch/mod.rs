//! `switch` statements and their labels.

mod nested_labels;

use super::Checker;
use super::expr::ConversionMode;
use crate::{ExprId, ExprKind, Hint, Modifiers, Numeric, Scalar, StmtKind, Type, TypeKind};
use hlslc_ast as ast;
use hlslc_support::{Diagnostic, Result, Set, Span, bail};

/// A `switch` whose body is being checked.
pub(super) struct SwitchState {
    /// The type of the selector before promotion, or `None` if the selector is invalid.
    selector_type: Option<Type>,
    scalar: Scalar,
    labels: Set<Option<u64>>,
    /// Whether a label is inside a statement other than a block of the `switch` body.
    has_nested_labels: bool,
}

/// Returns the span of the first non-static local that `statement` declares with an initializer.
fn find_initialized_local(ast: &ast::Ast, statement: ast::StmtId) -> Option<Span> {
    let ast::StmtKind::Decl(declaration) = ast.stmts[statement].kind else { return None };
    let ast::DeclKind::Variables(spec, list) = ast.decls[declaration].kind else { return None };
    let declarator = ast.declarators[list].iter().find(|declarator| declarator.initializer.is_some())?;
    if ast.types[spec].modifiers.contains(Modifiers::STATIC) { None } else { Some(ast.exprs[declarator.name].span) }
}

impl Checker<'_> {
    pub(super) fn check_switch(&mut self, selector: ast::ExprId, body: ast::StmtId, hint: Hint) -> StmtKind {
        let span = self.get_span(selector);
        let checked = self.check_switch_selector(selector);
        // An invalid selector is replaced by a constant, so that the body is still checked.
        let (selector, selector_type, scalar) = match self.recover_from_error(checked) {
            Some((selector, ty, scalar)) => (selector, Some(ty), scalar),
            None => (self.add_expr(ExprKind::Constant(0), Type::from_scalar(Scalar::Int64), span), None, Scalar::Int64),
        };
        let start = self.stmt_stack.len();
        self.context.in_switch = true;
        self.switches.push(SwitchState { selector_type, scalar, labels: Set::default(), has_nested_labels: false });
        self.check_switch_body(body, None);
        let state = self.switches.pop().expect("the state was pushed above");
        let body = self.finish_stmt_list(start);
        if let Some(TypeKind::Enum(id)) = selector_type.map(|ty| self.get_type_kind(ty))
            && self.program.get_folded_bits(selector).is_none()
        {
            self.borrow_lints().1.check_switch_coverage(id, scalar, &state.labels, span);
        }
        if state.has_nested_labels {
            return self.rewrite_nested_labels(selector, body, span);
        }
        StmtKind::Switch { selector, body, hint }
    }

    /// Checks the selector of a `switch`, and returns it with its original and its promoted type.
    fn check_switch_selector(&mut self, selector: ast::ExprId) -> Result<(ExprId, Type, Scalar)> {
        let span = self.get_span(selector);
        let value = self.check_expr(selector)?;
        let numeric = self
            .program
            .get_numeric_type(self.get_expr_type(value))
            .filter(|numeric| numeric.shape.count_components() == 1);
        let Some(Numeric { scalar, .. }) = numeric else {
            bail!(
                span,
                "'switch' statement requires an expression of integer type, not '{}'",
                self.format_type(self.get_expr_type(value))
            )
        };
        let scalar = if scalar.get_bit_width() < 32 || scalar.is_float() {
            Scalar::Int
        } else {
            scalar.get_common_type(Scalar::Int)
        };
        Ok((
            self.convert_expr(value, Type::from_scalar(scalar), ConversionMode::Cast, span)?,
            self.get_expr_type(value),
            scalar,
        ))
    }

    /// Checks a `switch` body. A nested block that contains labels only opens a scope. `bypassed_initializer` is the
    /// span of a variable whose initialization the next label would bypass.
    fn check_switch_body(&mut self, body: ast::StmtId, mut bypassed_initializer: Option<Span>) {
        let ast = self.ast;
        let is_label = |statement: &ast::StmtId| matches!(ast.stmts[*statement].kind, ast::StmtKind::Case(_));
        for &statement in Self::get_block_statements(ast, &body) {
            match ast.stmts[statement] {
                ast::Stmt { kind: ast::StmtKind::Case(value), span } => {
                    let checked = self.check_case_label(value, span);
                    self.recover_from_error(checked);
                    if let Some(variable) = bypassed_initializer.take() {
                        let error = Diagnostic::error(
                            span,
                            "cannot jump to this 'case' label: the jump bypasses a variable initialization",
                        );
                        self.report_error(error.with_note(
                            variable,
                            "variable initialized here; enclose its case in braces to end its scope",
                        ));
                    }
                }
                ast::Stmt { kind: ast::StmtKind::Block(list), span } if ast.stmt_lists[list].iter().any(is_label) => {
                    let result = self.with_recursion_guard(span, |this| {
                        this.with_block_scope(|this| this.check_switch_body(statement, bypassed_initializer.take()));
                        Ok(())
                    });
                    self.recover_from_error(result);
                }
                _ => {
                    self.check_statement(statement);
                    bypassed_initializer = bypassed_initializer.or_else(|| find_initialized_local(ast, statement));
                }
            }
        }
    }

    /// Checks a label that is not directly inside the body of a `switch`.
    pub(super) fn check_nested_label(&mut self, value: Option<ast::ExprId>, span: Span) -> Result<()> {
        match self.switches.last_mut() {
            Some(state) if self.context.in_switch => state.has_nested_labels = true,
            _ => bail!(span, "'case' or 'default' label not in a 'switch' statement"),
        }
        self.check_case_label(value, span)
    }

    fn check_case_label(&mut self, value: Option<ast::ExprId>, span: Span) -> Result<()> {
        let depth = self.switches.len() - 1;
        let SwitchState { selector_type, scalar, .. } = self.switches[depth];
        let mut number = None;
        if let Some(syntax) = value {
            let value = self.check_expr(syntax)?;
            let label_type = self.get_expr_type(value);
            if let Some(selector_type) = selector_type
                && selector_type != label_type
                && (self.is_scoped_enum(selector_type) || self.is_scoped_enum(label_type))
            {
                return Err(self.build_conversion_error(label_type, selector_type, span));
            }
            number = Some(self.require_integer_constant(value, "'case' value", self.get_span(syntax))?);
        }
        let bits = number.map(|number| self.encode_integer(Type::from_scalar(scalar), number, span)).transpose()?;
        if !self.switches[depth].labels.insert(bits) {
            match number {
                Some(number) => bail!(span, "duplicate case value '{number}'"),
                None => bail!(span, "multiple 'default' labels in one 'switch'"),
            }
        }
        self.emit_stmt(StmtKind::Case(bits), span);
        Ok(())
    }
}
