//! Expression checking.

mod call;
mod constant;
mod convert;
mod flat_assignment;
mod initializer;
mod intrinsic;
mod literal;
mod lvalue;
mod member;
mod operator;
mod overload;
mod string;

pub(super) use convert::ConversionMode;

use super::symbol_table::{Entity, LookupKind};
use super::{Checker, Exprs};
use crate::{Expr, ExprId, ExprKind, Type, TypeKind};
use hlslc_ast as ast;
use hlslc_support::{Result, Span, bail, ensure};

impl Checker<'_> {
    pub(super) fn check_expr(&mut self, syntax: ast::ExprId) -> Result<ExprId> {
        let ast::Expr { kind, span } = self.ast.exprs[syntax];
        match kind {
            ast::ExprKind::Name(_) | ast::ExprKind::Scoped(..) | ast::ExprKind::Template(..) => {
                let entity = self.resolve_name(syntax, LookupKind::Any)?;
                self.build_entity_reference(entity, syntax)
            }
            ast::ExprKind::Number(text) => self.check_numeric_literal(text, span),
            _ => self.with_recursion_guard(span, |this| this.check_compound_expr(kind, span)),
        }
    }

    /// Checks the operand `syntax`. If it is invalid, also checks the `remaining` operands of its parent.
    #[inline]
    fn check_operand(&mut self, syntax: ast::ExprId, remaining: &[ast::ExprId]) -> Result<ExprId> {
        self.check_expr(syntax).map_err(|error| self.check_remaining_operands(error, remaining))
    }

    fn check_compound_expr(&mut self, kind: ast::ExprKind, span: Span) -> Result<ExprId> {
        match kind {
            ast::ExprKind::Bool(value) => Ok(self.build_bool_constant(value, span)),
            ast::ExprKind::String(text) => Ok(self.add_expr(ExprKind::String(text), Type::STRING, span)),
            ast::ExprKind::This => self.build_this(span),
            ast::ExprKind::Unary(op, operand) => self.check_unary_operator(op, operand, span),
            ast::ExprKind::Binary(op, left, right) => self.check_binary_operator(op, left, right, span),
            ast::ExprKind::Assign(op, target, value) => self.check_assignment(op, target, value, span),
            ast::ExprKind::Conditional(condition, then_expr, else_expr) => {
                self.check_conditional_operator(condition, then_expr, else_expr, span)
            }
            ast::ExprKind::Comma(first, second) => self.check_comma_expr(first, second, span),
            ast::ExprKind::Cast(ty, operand) => {
                let ty =
                    self.resolve_type_expr(ty).map_err(|error| self.check_remaining_operands(error, &[operand]))?.ty;
                let operand = self.check_expr(operand)?;
                self.build_cast(operand, ty, span)
            }
            ast::ExprKind::Call(callee, arguments) => self.check_call(callee, arguments, span),
            ast::ExprKind::Index(base, Some(index)) => {
                self.check_subscript(base, index, member::SubscriptPosition::Last, span)
            }
            ast::ExprKind::Member(base, member) => self.check_member_access(base, member, span),
            ast::ExprKind::SizeOf(operand) => self.check_sizeof(operand, span),
            ast::ExprKind::Declaration(declaration) => self.check_condition_variable(declaration, span),
            ast::ExprKind::List(_) => bail!(span, "an initializer list can only be used to initialize a variable"),
            _ => bail!(span, "expected expression"),
        }
    }

    /// Builds the expression that refers to `entity`, the resolved target of `path`.
    #[inline]
    pub(super) fn build_entity_reference(&mut self, entity: Entity, path: ast::ExprId) -> Result<ExprId> {
        let span = self.get_span(path);
        let (kind, ty) = match entity {
            Entity::Local(local) => {
                self.program.locals[local].is_used = true;
                if !self.context.is_unreachable {
                    let expr = self.program.exprs.next_id();
                    self.lints.uninitialized.record_read(&self.program, expr, local, self.context.in_loop);
                }
                (ExprKind::Local(local), self.program.locals[local].variable.ty)
            }
            Entity::Global(global) => (ExprKind::Global(global), self.program.globals[global].variable.ty),
            Entity::Constant(ty, bits) => (ExprKind::Constant(bits), ty),
            Entity::String(text) => (ExprKind::String(text), Type::STRING),
            Entity::Field(record, index) => {
                let this = self.build_this(span)?;
                return self.build_field_access(this, record, index, span);
            }
            _ => bail!(span, "'{}' does not refer to a value", &self.names[self.ast.get_unqualified_name(path).symbol]),
        };
        Ok(self.add_expr(kind, ty, span))
    }

    fn build_this(&mut self, span: Span) -> Result<ExprId> {
        let Some(record) = self.context.function.and_then(|function| self.program.functions[function].this) else {
            bail!(span, "invalid use of 'this' or a non-static member outside of a non-static member function")
        };
        let ty = self.get_record_type(record);
        Ok(self.add_expr(ExprKind::This, ty, span))
    }

    pub(super) fn build_bool_constant(&mut self, value: bool, span: Span) -> ExprId {
        self.add_expr(ExprKind::Constant(value.into()), Type::BOOL, span)
    }

    fn check_arguments(&mut self, list: ast::Exprs) -> Result<Exprs> {
        let mut arguments = Exprs::new();
        let mut remaining = &self.ast.expr_lists[list];
        while let Some(&argument) = remaining.split_off_first() {
            arguments.push(self.check_operand(argument, remaining)?);
        }
        Ok(arguments)
    }

    /// Checks an expression whose result is discarded, and diagnoses `nodiscard`.
    pub(super) fn check_discarded_expr(&mut self, syntax: ast::ExprId) -> Result<ExprId> {
        let value = self.check_expr(syntax)?;
        self.borrow_lints().1.check_unused_result(value);
        self.finalize_expr(value)
    }

    /// Finalizes a `value` that is used without a conversion: concretizes literal types and rejects transient types.
    fn finalize_expr(&mut self, value: ExprId) -> Result<ExprId> {
        let Expr { kind, ty, span } = self.program.exprs[value];
        if let (ExprKind::HeapEntry(index), TypeKind::Transient(_)) = (kind, self.get_type_kind(ty)) {
            return Ok(self.add_expr(ExprKind::Ignore(index), Type::VOID, span));
        }
        ensure!(
            !matches!(self.get_type_kind(ty), TypeKind::Transient(_)),
            span,
            "incomplete expression cannot be used as a value; a subscript may be missing"
        );
        Ok(self.concretize_literal(value))
    }

    fn check_comma_expr(&mut self, first: ast::ExprId, second: ast::ExprId, span: Span) -> Result<ExprId> {
        let first =
            self.check_discarded_expr(first).map_err(|error| self.check_remaining_operands(error, &[second]))?;
        let second = self.check_expr(second)?;
        let second =
            if self.get_expr_type(second).as_numeric().is_some() { second } else { self.finalize_expr(second)? };
        Ok(self.add_expr(ExprKind::Comma(first, second), self.get_expr_type(second), span))
    }

    /// Checks the unevaluated `operand` of `sizeof` or `__decltype`.
    pub(super) fn check_unevaluated_operand(&mut self, operand: ast::ExprId) -> Result<ExprId> {
        self.with_block_scope(|this| {
            (this.context.is_unreachable, this.context.is_unevaluated) = (true, true);
            this.check_expr(operand)
        })
    }

    fn check_sizeof(&mut self, operand: ast::ExprId, span: Span) -> Result<ExprId> {
        let ty = match self.try_resolve_type(operand)? {
            Some(qualified) => qualified.ty,
            None => {
                let value = self.check_unevaluated_operand(operand)?;
                ensure!(!self.program.is_bit_field(value), span, "invalid application of 'sizeof' to a bit-field");
                self.get_expr_type(value)
            }
        };
        self.require_complete_type(ty, span)?;
        let is_literal = ty.as_numeric().is_some_and(|numeric| numeric.scalar.is_literal());
        let size = match self.compute_size_and_alignment(ty) {
            Some((size, _)) if !is_literal => size,
            _ => bail!(span, "invalid application of 'sizeof' to type '{}'", self.format_type(ty)),
        };
        Ok(self.add_expr(ExprKind::Constant(size), Type::UINT, span))
    }
}
