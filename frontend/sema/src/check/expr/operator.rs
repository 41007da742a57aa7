//! Unary, binary, assignment and conditional operators.

use super::ConversionMode;
use super::convert::compute_shape_conversion;
use super::lvalue::LvalueAccess;
use crate::check::{Checker, Exprs};
use crate::constant::{fold_operation, to_ir_op};
use crate::{BinaryOp, Expr, ExprId, ExprKind, Numeric, Scalar, Shape, Transient, Type, TypeKind};
use hlslc_ast::{self as ast, UnaryOp};
use hlslc_ir::Op;
use hlslc_support::{LanguageVersion, Result, Span, Warning, bail, ensure};

/// Maximum nesting depth of conditional expressions over literals that an operator is folded through.
const MAX_FOLD_DEPTH: u8 = 4;

/// Returns the common shape of two operands: the larger shape if the smaller one can be splatted to it, otherwise the
/// smaller shape.
fn compute_common_shape(left: Shape, right: Shape) -> Option<Shape> {
    if left == right {
        return Some(left);
    }
    let (large, small) =
        if left.count_components() >= right.count_components() { (left, right) } else { (right, left) };
    compute_shape_conversion(small, large)
        .map(|_| large)
        .or_else(|| compute_shape_conversion(large, small).map(|_| small))
}

/// Applies integer promotion: `bool` becomes `int`.
fn promote_bool(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::Int } else { scalar }
}

impl Checker<'_> {
    fn check_numeric_operand(&self, value: ExprId, spelling: &str, span: Span) -> Result<Numeric> {
        match self.program.get_numeric_type(self.get_expr_type(value)) {
            Some(numeric) => Ok(numeric),
            None => bail!(
                span,
                "operator '{spelling}' requires a scalar, vector or matrix operand, not '{}'",
                self.format_type(self.get_expr_type(value))
            ),
        }
    }

    pub(super) fn check_unary_operator(&mut self, op: UnaryOp, operand: ast::ExprId, span: Span) -> Result<ExprId> {
        let value = self.check_expr(operand)?;
        let ty = self.get_expr_type(value);
        let result = self.build_unary_operator(op, value, span)?;
        // As in DXC, arithmetic on an enum keeps its type.
        let keeps_type = matches!(op, UnaryOp::Plus | UnaryOp::Negate | UnaryOp::Complement)
            && matches!(self.get_type_kind(ty), TypeKind::Enum(_))
            && !matches!(self.program.exprs[result].kind, ExprKind::Call(..));
        if keeps_type { self.convert_expr(result, ty, ConversionMode::Cast, span) } else { Ok(result) }
    }

    fn build_unary_operator(&mut self, op: UnaryOp, value: ExprId, span: Span) -> Result<ExprId> {
        let spelling = op.as_str();
        if let Some(call) = self.try_overloaded_operator(spelling, &[value], span)? {
            return Ok(call);
        }
        let Numeric { scalar, shape } = self.check_numeric_operand(value, spelling, span)?;
        let (operation, scalar) = match op {
            UnaryOp::Plus => return Ok(self.convert_scalar_type(value, promote_bool(scalar))),
            UnaryOp::Negate => (Op::Neg, promote_bool(scalar)),
            UnaryOp::Not => {
                self.reject_scoped_enum(value, "a condition")?;
                (Op::Not, Scalar::Bool)
            }
            UnaryOp::Complement if scalar.is_float() => {
                bail!(span, "operator '~' requires an integer operand, not '{}'", scalar.as_str())
            }
            UnaryOp::Complement => (Op::Not, promote_bool(scalar)),
            _ => return self.build_increment_decrement(op, value, span),
        };
        let value = self.convert_scalar_type(value, scalar);
        let apply = |bits| fold_operation(operation, scalar, &[bits]);
        if let Some(folded) = self.map_constants(value, scalar, &apply, MAX_FOLD_DEPTH, span) {
            return Ok(folded);
        }
        let value = self.concretize_literal(value);
        let kind = if op == UnaryOp::Negate { ExprKind::Negate(value) } else { ExprKind::Not(value) };
        Ok(self.add_expr(kind, Type::new(scalar.to_concrete(), shape), span))
    }

    /// Builds a prefix or postfix `++` or `--` on `target`.
    fn build_increment_decrement(&mut self, unary_op: UnaryOp, target: ExprId, span: Span) -> Result<ExprId> {
        let ty = self.get_expr_type(target);
        let is_incrementable = ty.as_numeric().is_some_and(|numeric| numeric.scalar != Scalar::Bool);
        ensure!(
            is_incrementable,
            span,
            "operator '{}' cannot be applied to type '{}'",
            unary_op.as_str(),
            self.format_type(ty)
        );
        let mut effects = Exprs::new();
        let target = self.split_side_effects(target, &mut effects);
        self.check_modifiable_lvalue(target, LvalueAccess::Update, span)?;
        let one = self.add_expr(ExprKind::Constant(1), Type::from_scalar(Scalar::LiteralInt), span);
        let operand = self.convert_expr(one, ty, ConversionMode::Cast, span)?;
        let op = if matches!(unary_op, UnaryOp::PreIncrement | UnaryOp::PostIncrement) {
            BinaryOp::Add
        } else {
            BinaryOp::Subtract
        };
        let yields_old = matches!(unary_op, UnaryOp::PostIncrement | UnaryOp::PostDecrement);
        Ok(self.build_with_side_effects(
            &effects,
            ExprKind::Update { op, target, operand, returns_old_value: yields_old },
            ty,
            span,
        ))
    }

    /// Runs `check` on a branch that executes when `condition` equals `taken_when`. The branch is marked unreachable if
    /// `condition` folds to the opposite value.
    pub(in crate::check) fn with_branch_condition<T>(
        &mut self,
        condition: ExprId,
        taken_when: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let was_unreachable = self.context.is_unreachable;
        self.context.is_unreachable |=
            self.program.get_folded_bits(condition).is_some_and(|bits| (bits != 0) != taken_when);
        let result = check(self);
        self.context.is_unreachable = was_unreachable;
        result
    }

    pub(super) fn check_binary_operator(
        &mut self,
        op: BinaryOp,
        left: ast::ExprId,
        right: ast::ExprId,
        span: Span,
    ) -> Result<ExprId> {
        if op.is_bitwise() || op.is_shift() {
            let ast = self.ast;
            self.borrow_lints().1.check_binary_precedence(ast, op, [left, right], span);
        }
        let left = self.check_operand(left, &[right])?;
        let right = if op.is_logical() {
            self.with_branch_condition(left, op == BinaryOp::And, |this| this.check_expr(right))?
        } else {
            self.check_expr(right)?
        };
        let ty = self.get_expr_type(left);
        let result = self.build_binary_operator(op, left, right, span)?;
        if ty != self.get_expr_type(result)
            && ty.strip_variant() == self.get_expr_type(result)
            && self.program.get_folded_bits(right).is_some()
        {
            self.program.exprs[result].ty = ty;
        }
        let has_enum_operands = ty == self.get_expr_type(right) && matches!(self.get_type_kind(ty), TypeKind::Enum(_));
        if has_enum_operands && !op.is_comparison() && !op.is_logical() {
            self.convert_expr(result, ty, ConversionMode::Cast, span)
        } else {
            Ok(result)
        }
    }

    #[inline(never)]
    fn build_binary_operator(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Result<ExprId> {
        let spelling = op.as_str();
        if let Some(call) = self.try_overloaded_operator(spelling, &[left, right], span)? {
            return Ok(call);
        }
        let left_numeric = self.check_numeric_operand(left, spelling, span)?;
        let right_numeric = self.check_numeric_operand(right, spelling, span)?;
        let left_type = self.get_expr_type(left);
        let right_type = self.get_expr_type(right);

        ensure!(
            left_type == right_type || !self.is_scoped_enum(left_type) && !self.is_scoped_enum(right_type),
            span,
            "invalid operands to operator '{spelling}' ('{}' and '{}'): a scoped enum requires an explicit cast",
            self.format_type(left_type),
            self.format_type(right_type)
        );
        let Some(shape) = compute_common_shape(left_numeric.shape, right_numeric.shape) else {
            let has_matrix = left_numeric.shape.is_matrix() || right_numeric.shape.is_matrix();
            let hint = if op == BinaryOp::Multiply && has_matrix { "; use 'mul' for a matrix product" } else { "" };
            bail!(
                span,
                "invalid operands to operator '{spelling}': '{left_numeric}' and '{right_numeric}' have incompatible dimensions{hint}"
            )
        };
        let mut scalar = self.compute_operation_scalar(op, left_numeric.scalar, right_numeric.scalar, span)?;
        if op.is_logical() && self.is_version_at_least(LanguageVersion::V2021) {
            let function = if op == BinaryOp::And { "and" } else { "or" };
            ensure!(
                shape == Shape::Scalar,
                span,
                "operands of short-circuiting operator '{spelling}' must be scalar; for non-scalar types use '{function}(a, b)'"
            );
            return Ok(self.build_short_circuit(op, left, right, span));
        }
        let get_result_scalar = |scalar| if op.is_comparison() { Scalar::Bool } else { scalar };
        if let Some(folded) = self.fold_binary(op, [left, right], scalar, get_result_scalar(scalar), span) {
            return Ok(folded);
        }
        scalar = scalar.to_concrete();
        let left = self.convert_operand(left, scalar, shape, span)?;
        let right = self.convert_operand(right, scalar, shape, span)?;
        Ok(self.add_expr(ExprKind::Binary(op, left, right), Type::new(get_result_scalar(scalar), shape), span))
    }

    #[inline]
    fn fold_binary(
        &mut self,
        op: BinaryOp,
        operands: [ExprId; 2],
        scalar: Scalar,
        result: Scalar,
        span: Span,
    ) -> Option<ExprId> {
        let constant_index = operands.iter().rposition(|&operand| self.program.get_folded_bits(operand).is_some())?;
        if !scalar.is_literal() && self.program.get_folded_bits(operands[1 - constant_index]).is_none() {
            return None;
        }
        let constant = self.evaluate_scalar_as(operands[constant_index], scalar)?;
        let other = self.convert_scalar_type(operands[1 - constant_index], scalar);
        let apply = |bits| {
            fold_operation(to_ir_op(op), scalar, &if constant_index == 1 { [bits, constant] } else { [constant, bits] })
        };
        self.map_constants(other, result, &apply, MAX_FOLD_DEPTH, span)
    }

    /// Applies `apply` to the constant `value`, or to each constant operand of a conditional or splat, up to `depth`
    /// levels. This preserves the 64-bit precision of the literals in `(c ? 0xffffffff : 0) >> 4`.
    fn map_constants(
        &mut self,
        value: ExprId,
        result: Scalar,
        apply: &dyn Fn(u64) -> Option<u64>,
        depth: u8,
        span: Span,
    ) -> Option<ExprId> {
        let Expr { kind, ty, .. } = self.program.exprs[value];
        let Numeric { scalar, shape } = ty.as_numeric()?;
        let mut map_operand = |operand| self.map_constants(operand, result, apply, depth.checked_sub(1)?, span);
        let kind = match kind {
            ExprKind::Constant(bits) => ExprKind::Constant(apply(bits)?),
            _ if !scalar.is_literal() => return None,
            ExprKind::Swizzle(base, components) => ExprKind::Swizzle(map_operand(base)?, components),
            ExprKind::Conditional(condition, then_branch, else_branch) => {
                ExprKind::Conditional(condition, map_operand(then_branch)?, map_operand(else_branch)?)
            }
            ExprKind::Select(condition, then_branch, else_branch) => {
                ExprKind::Select(condition, map_operand(then_branch)?, map_operand(else_branch)?)
            }
            _ => return None,
        };
        Some(self.add_expr(kind, Type::new(result, shape), span))
    }

    #[inline]
    fn convert_operand(&mut self, value: ExprId, scalar: Scalar, shape: Shape, span: Span) -> Result<ExprId> {
        let mode = if self.get_expr_type(value).as_numeric().is_some() {
            ConversionMode::Operand
        } else {
            ConversionMode::Cast
        };
        self.convert_expr(value, Type::new(scalar, shape), mode, span)
    }

    /// Returns the scalar type that `op` is evaluated in, given the operand scalar types `left` and `right`.
    fn compute_operation_scalar(&mut self, op: BinaryOp, left: Scalar, right: Scalar, span: Span) -> Result<Scalar> {
        let has_float = left.is_float() || right.is_float();
        ensure!(
            !has_float || !(op.is_bitwise() || op.is_shift()),
            span,
            "operator '{}' requires integer operands, not '{}' and '{}'",
            op.as_str(),
            left.as_str(),
            right.as_str()
        );
        let scalar = match op {
            _ if op.is_logical() => Scalar::Bool,
            _ if op.is_shift() && left.is_literal() && !right.is_literal() => {
                let message = "ambiguous type for bit shift; use a type suffix such as 'u' on the literal";
                self.diagnostics.report_warning(Warning::AmbiguousLiteralShift, span, message);
                if right == Scalar::Uint { Scalar::Uint } else { Scalar::Int }
            }
            _ if op.is_shift() => promote_bool(left),
            BinaryOp::Equal | BinaryOp::NotEqual => left.get_common_type(right),
            _ => promote_bool(left.get_common_type(right)),
        };
        ensure!(
            op != BinaryOp::Remainder || scalar != Scalar::Double,
            span,
            "operator '%' cannot be used with operands of type 'double'"
        );
        let is_division = matches!(op, BinaryOp::Divide | BinaryOp::Remainder);
        ensure!(
            !is_division || scalar != Scalar::Min16Int,
            span,
            "signed integer division is not supported on minimum-precision type 'min16int'; cast to 'int'"
        );
        Ok(scalar)
    }

    fn build_short_circuit(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let left = self.convert_scalar_type(left, Scalar::Bool);
        let right = self.convert_scalar_type(right, Scalar::Bool);
        let short_circuit_value = self.build_bool_constant(op == BinaryOp::Or, span);
        let (then_branch, else_branch) =
            if op == BinaryOp::And { (right, short_circuit_value) } else { (short_circuit_value, right) };
        self.build_conditional_or_select(left, then_branch, else_branch, true, span)
    }

    fn build_conditional_or_select(
        &mut self,
        condition: ExprId,
        then_branch: ExprId,
        else_branch: ExprId,
        is_short_circuit: bool,
        span: Span,
    ) -> ExprId {
        let mut constant = None;
        if let Some(bits) = self.program.get_folded_bits(condition) {
            let (taken, skipped) = if bits != 0 { (then_branch, else_branch) } else { (else_branch, then_branch) };
            if is_short_circuit || self.program.get_folded_bits(skipped).is_some() {
                constant = self.program.get_folded_bits(taken);
            }
        }
        let kind = match constant {
            Some(bits) => ExprKind::Constant(bits),
            None if is_short_circuit => ExprKind::Conditional(condition, then_branch, else_branch),
            None => ExprKind::Select(condition, then_branch, else_branch),
        };
        self.add_expr(kind, self.get_expr_type(then_branch), span)
    }

    pub(super) fn check_conditional_operator(
        &mut self,
        condition: ast::ExprId,
        then_branch: ast::ExprId,
        else_branch: ast::ExprId,
        span: Span,
    ) -> Result<ExprId> {
        let ast = self.ast;
        self.borrow_lints().1.check_conditional_precedence(ast, condition, span);
        let condition = self.check_operand(condition, &[then_branch, else_branch])?;
        self.reject_scoped_enum(condition, "a condition")?;
        let then_branch =
            self.with_branch_condition(condition, true, |this| this.check_operand(then_branch, &[else_branch]))?;
        let else_branch = self.with_branch_condition(condition, false, |this| this.check_expr(else_branch))?;
        self.build_conditional_operator(condition, then_branch, else_branch, span)
    }

    #[inline(never)]
    fn build_conditional_operator(
        &mut self,
        condition: ExprId,
        then_branch: ExprId,
        else_branch: ExprId,
        span: Span,
    ) -> Result<ExprId> {
        let condition_shape = self.check_numeric_operand(condition, "?:", span)?.shape;
        let is_short_circuit = self.is_version_at_least(LanguageVersion::V2021);
        ensure!(
            !is_short_circuit || condition_shape.count_components() == 1,
            span,
            "condition of short-circuiting operator '?:' must be scalar; for non-scalar types use 'select(condition, a, b)' (found '{}')",
            self.format_type(self.get_expr_type(condition))
        );
        let then_type = self.get_expr_type(then_branch);
        let else_type = self.get_expr_type(else_branch);
        let needs_no_conversion = then_type == else_type && condition_shape.count_components() == 1;
        let numerics = if needs_no_conversion {
            None
        } else {
            self.program.get_numeric_type(then_type).zip(self.program.get_numeric_type(else_type))
        };
        let Some((then_numeric, else_numeric)) = numerics else {
            let condition = self.convert_expr(condition, Type::BOOL, ConversionMode::Cast, span)?;
            let is_heap = |ty| matches!(self.get_type_kind(ty), TypeKind::Transient(Transient::HeapEntry { .. }));
            let is_heap_entry = is_heap(then_type);
            let result_type = if is_heap(then_type) { else_type } else { then_type };
            let then_branch = if result_type.as_numeric().is_some() || is_heap_entry {
                then_branch
            } else {
                self.finalize_expr(then_branch)?
            };
            let then_branch = self.convert_expr(then_branch, result_type, ConversionMode::Implicit, span)?;
            ensure!(
                condition_shape.count_components() == 1,
                span,
                "condition of operator '?:' must be scalar for operands of type '{}'",
                self.format_type(result_type)
            );
            let else_branch = self.convert_expr(else_branch, result_type, ConversionMode::Implicit, span)?;
            return Ok(self.build_conditional_or_select(
                condition,
                then_branch,
                else_branch,
                is_short_circuit || result_type.as_numeric().is_none(),
                span,
            ));
        };
        let shape = compute_common_shape(then_numeric.shape, else_numeric.shape).filter(|&shape| {
            shape.count_components() == 1
                || condition_shape.count_components() == 1
                || shape.count_components() == condition_shape.count_components()
        });
        let shape = shape.and_then(|shape| compute_common_shape(shape, condition_shape));
        let Some(shape) = shape else {
            bail!(
                span,
                "operands of operator '?:' ('{then_numeric}' and '{else_numeric}') and its condition have incompatible dimensions"
            )
        };
        let condition = self.convert_operand(
            condition,
            Scalar::Bool,
            if condition_shape.count_components() == 1 { Shape::Scalar } else { shape },
            span,
        )?;
        // In HLSL 202x, the common type of two floating-point operands is the type with the higher conversion rank.
        let is_ranked = self.is_version_at_least(LanguageVersion::V202x)
            && then_numeric.scalar.is_float()
            && else_numeric.scalar.is_float();
        let scalar = if is_ranked {
            std::cmp::max_by_key(then_numeric.scalar, else_numeric.scalar, |&scalar| scalar as u8)
        } else {
            then_numeric.scalar.get_common_type(else_numeric.scalar)
        };
        let then_branch = self.convert_operand(then_branch, scalar, shape, span)?;
        let else_branch = self.convert_operand(else_branch, scalar, shape, span)?;
        Ok(self.build_conditional_or_select(condition, then_branch, else_branch, is_short_circuit, span))
    }

    pub(super) fn check_assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> Result<ExprId> {
        let is_cast = matches!(self.ast.exprs[target].kind, ast::ExprKind::Cast(..));
        let target = self.check_operand(target, &[value])?;
        let value = self.check_expr(value)?;
        if is_cast
            && op.is_none()
            && let ExprKind::Construct(operands) = self.program.exprs[target].kind
        {
            return self.build_flat_assignment(
                self.program.expr_lists[operands][0],
                self.get_expr_type(target),
                value,
                span,
            );
        }
        self.borrow_lints().1.check_bit_field_value(target, value, span);
        let mut effects = Exprs::new();
        let target = self.split_side_effects(target, &mut effects);
        self.check_modifiable_lvalue(
            target,
            if op.is_some() { LvalueAccess::Update } else { LvalueAccess::Write },
            span,
        )?;
        let ty = self.get_expr_type(target);
        if matches!(self.get_type_kind(ty), TypeKind::Array(_, None)) {
            self.require_sized_type(ty, span)?;
        }
        let kind = match op {
            Some(op) => self.build_compound_assignment(op, target, value, span)?,
            None => ExprKind::Assign(target, self.convert_expr(value, ty, ConversionMode::Implicit, span)?),
        };
        Ok(self.build_with_side_effects(&effects, kind, ty, span))
    }

    fn build_compound_assignment(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        value: ExprId,
        span: Span,
    ) -> Result<ExprKind> {
        let target_numeric = self.check_numeric_operand(target, op.as_str(), span)?;
        let value_numeric = self.check_numeric_operand(value, op.as_str(), span)?;
        ensure!(
            target_numeric.scalar != Scalar::Bool || op.is_bitwise(),
            span,
            "operator '{}=' cannot be applied to type 'bool'",
            op.as_str()
        );
        let scalar = self.compute_operation_scalar(op, target_numeric.scalar, value_numeric.scalar, span)?;
        let operand = self.convert_operand(value, scalar, target_numeric.shape, span)?;
        Ok(ExprKind::Update { op, target, operand, returns_old_value: false })
    }
}
