//! Constructors and initializer lists. Both flatten their operands into leaves.

use super::ConversionMode;
use crate::check::{Checker, Exprs};
use crate::{Expr, ExprId, ExprKind, Shape, Type, TypeKind};
use hlslc_ast as ast;
use hlslc_intrinsics::ObjectKind;
use hlslc_support::{Result, Span, Warning, ensure};

impl Checker<'_> {
    /// Checks the initializer `syntax` of a variable of type `ty`. An unsized array takes its length from the
    /// initializer.
    pub(in crate::check) fn check_initializer(
        &mut self,
        syntax: ast::ExprId,
        mut ty: Type,
        name_span: Span,
    ) -> Result<ExprId> {
        let ast::Expr { kind, span } = self.ast.exprs[syntax];
        if !matches!(kind, ast::ExprKind::List(_)) {
            if matches!(kind, ast::ExprKind::Comma(..)) && self.program.count_leaves(ty) > 1 {
                self.diagnostics.report_warning(
                    Warning::CommaInInit,
                    span,
                    "comma expression used where a constructor list may have been intended",
                );
            }
            let value = self.check_expr(syntax)?;
            return match (self.get_type_kind(ty), self.get_type_kind(self.get_expr_type(value))) {
                (TypeKind::Array(expected, None), TypeKind::Array(actual, _)) if expected == actual => Ok(value),
                _ => self.convert_expr(value, ty, ConversionMode::Implicit, name_span),
            };
        }
        let mut operands = Exprs::new();
        self.flatten_initializer_list(syntax, &mut operands)?;
        if let TypeKind::Array(element, None) = self.get_type_kind(ty) {
            let length = self.count_operand_leaves(&operands).div_ceil(self.program.count_leaves(element).max(1));
            ty = self.build_array_type(element, Some(length.max(1)), span)?;
        }
        self.build_construct(&mut operands, ty, span)
    }

    pub(in crate::check) fn flatten_initializer_list(
        &mut self,
        syntax: ast::ExprId,
        operands: &mut Exprs,
    ) -> Result<()> {
        match self.ast.exprs[syntax].kind {
            ast::ExprKind::List(items) => {
                let mut remaining = &self.ast.expr_lists[items];
                while let Some(&item) = remaining.split_off_first() {
                    self.flatten_initializer_list(item, operands)
                        .map_err(|error| self.check_remaining_operands(error, remaining))?;
                }
                Ok(())
            }
            _ => self.check_expr(syntax).map(|value| operands.push(value)),
        }
    }

    fn count_operand_leaves(&self, operands: &[ExprId]) -> u64 {
        operands.iter().map(|&operand| self.program.count_leaves(self.get_expr_type(operand))).sum()
    }

    /// Checks `T(a, b)`. With a single operand and a `ty` that is not a vector or matrix, the expression is a cast.
    pub(super) fn check_constructor(&mut self, ty: Type, operands: &mut [ExprId], span: Span) -> Result<ExprId> {
        let is_vector_or_matrix = ty.as_numeric().is_some_and(|numeric| numeric.shape != Shape::Scalar);
        match *operands {
            [] if self
                .program
                .types
                .get_object(ty)
                .is_some_and(|object| matches!(object.class.kind, ObjectKind::RayQuery | ObjectKind::HitObject)) =>
            {
                Ok(self.add_expr(ExprKind::Construct(hlslc_support::List::EMPTY), ty, span))
            }
            [operand]
                if !is_vector_or_matrix && (ty.as_numeric().is_none() || self.count_operand_leaves(operands) == 1) =>
            {
                self.build_cast(operand, ty, span)
            }
            _ => {
                ensure!(
                    ty.as_numeric().is_some(),
                    span,
                    "type '{}' has no constructor; use an initializer list",
                    self.format_type(ty)
                );
                self.build_construct(operands, ty, span)
            }
        }
    }

    fn build_construct(&mut self, operands: &mut [ExprId], ty: Type, span: Span) -> Result<ExprId> {
        if !self.program.has_objects(ty) {
            operands.iter_mut().for_each(|operand| *operand = self.deref_constant_buffer(*operand));
        }
        let actual_count = self.count_operand_leaves(operands);
        let expected_count = self.program.count_leaves(ty);
        ensure!(
            actual_count == expected_count,
            span,
            "wrong number of elements in initialization of '{}': expected {expected_count}, have {actual_count}",
            self.format_type(ty)
        );
        self.check_initializer_size_limit(expected_count, span)?;
        let mut leaf_index = 0;
        for operand in operands.iter_mut() {
            *operand = self.convert_construct_operand(*operand, ty, leaf_index)?;
            leaf_index += self.program.count_leaves(self.get_expr_type(*operand));
        }
        let kind = match *operands {
            [operand] if self.get_expr_type(operand) == ty && self.program.get_folded_bits(operand).is_some() => {
                return Ok(operand);
            }
            _ => ExprKind::Construct(self.program.expr_lists.add(operands)),
        };
        Ok(self.add_expr(kind, ty, span))
    }

    /// Converts `operand` to initialize the leaves of `ty` starting at `first_leaf_index`.
    fn convert_construct_operand(&mut self, operand: ExprId, ty: Type, first_leaf_index: u64) -> Result<ExprId> {
        let Expr { ty: operand_type, span, .. } = self.program.exprs[operand];
        let first_leaf_type = self.program.get_leaf_type(ty, first_leaf_index);
        match (self.program.get_numeric_type(operand_type), self.program.get_numeric_type(first_leaf_type)) {
            (Some(numeric), Some(leaf)) if ty.as_numeric().is_some() || numeric.shape == Shape::Scalar => {
                return Ok(self.convert_scalar_type(operand, leaf.scalar));
            }
            (None, _) if matches!(self.get_type_kind(operand_type), TypeKind::Transient(_) | TypeKind::Void) => {
                return self.convert_expr(operand, first_leaf_type, ConversionMode::Implicit, span);
            }
            _ => {}
        }
        for offset in 0..self.program.count_leaves(operand_type) {
            let from = self.program.get_leaf_type(operand_type, offset);
            let to = self.program.get_leaf_type(ty, first_leaf_index + offset);
            if !self.is_leaf_convertible(from, to) {
                return Err(self.build_conversion_error(from, to, span));
            }
        }
        Ok(self.concretize_literal(operand))
    }
}
