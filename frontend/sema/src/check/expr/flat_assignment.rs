//! Assignment through a flat cast, as in `(float4)array = value`.

use super::ConversionMode;
use super::lvalue::LvalueAccess;
use crate::check::{Checker, Exprs};
use crate::{Components, ExprId, ExprKind, Numeric, Shape, Type, TypeKind};
use hlslc_intrinsics::Category;
use hlslc_support::{Result, Span, ensure};

impl Checker<'_> {
    /// Builds `(ty)target = value`, which assigns the leaves of `value` to the leading leaves of `target`.
    pub(super) fn build_flat_assignment(
        &mut self,
        target: ExprId,
        ty: Type,
        value: ExprId,
        span: Span,
    ) -> Result<ExprId> {
        self.check_modifiable_lvalue(target, LvalueAccess::Write, span)?;
        ensure!(
            self.context.function.is_some() && self.is_repeatable(target),
            span,
            "cannot assign through a cast of an lvalue that may have side effects (cast to '{}')",
            self.format_type(ty)
        );
        let value = self.convert_expr(value, ty, ConversionMode::Implicit, span)?;
        let temporary = self.declare_temporary(ty, span);
        let copy = self.add_expr(ExprKind::Assign(temporary, value), ty, span);
        let mut assignments = Exprs::new();
        for leaf_index in 0..self.program.count_leaves(ty) {
            let assignment = self.with_recursion_guard(span, |this| {
                let target_leaf = this.build_leaf_access(target, leaf_index, span);
                let leaf_type = this.get_expr_type(target_leaf);
                let source_leaf = this.build_leaf_access(temporary, leaf_index, span);
                let source_leaf = this.convert_expr(source_leaf, leaf_type, ConversionMode::Cast, span)?;
                Ok(this.add_expr(ExprKind::Assign(target_leaf, source_leaf), leaf_type, span))
            })?;
            assignments.push(assignment);
        }
        let assignments = self.program.expr_lists.add(&assignments);
        Ok(self.build_with_side_effects(&[copy], ExprKind::Construct(assignments), ty, span))
    }

    /// Returns whether `expr` has no side effects, so that it can be evaluated once per leaf.
    fn is_repeatable(&self, expr: ExprId) -> bool {
        match self.program.exprs[expr].kind {
            ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::This => true,
            ExprKind::Field(base, _) | ExprKind::Swizzle(base, _) | ExprKind::Convert(base) => self.is_repeatable(base),
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
                self.is_repeatable(left) && self.is_repeatable(right)
            }
            ExprKind::Intrinsic(intrinsic, arguments) if intrinsic.category != Category::Value => {
                self.program.expr_lists[arguments].iter().all(|&argument| self.is_repeatable(argument))
            }
            _ => false,
        }
    }

    /// Builds the access to the scalar or object at `leaf_index` in `base`.
    fn build_leaf_access(&mut self, base: ExprId, leaf_index: u64, span: Span) -> ExprId {
        let (kind, ty, first_leaf) = match self.get_type_kind(self.get_expr_type(base)) {
            TypeKind::Numeric(numeric) if numeric.shape.is_long_vector() => {
                let index = self.add_expr(ExprKind::Constant(leaf_index), Type::UINT, span);
                (ExprKind::Index(base, index), Type::from_scalar(numeric.scalar), leaf_index)
            }
            TypeKind::Numeric(numeric) if numeric.shape != Shape::Scalar => {
                return self.build_swizzle(
                    base,
                    Components::new([leaf_index as u32]),
                    Numeric { shape: Shape::Scalar, ..numeric },
                );
            }
            TypeKind::Array(element, _) => {
                let stride = self.program.count_leaves(element);
                let index = self.add_expr(ExprKind::Constant(leaf_index / stride), Type::UINT, span);
                (ExprKind::Index(base, index), element, leaf_index - leaf_index % stride)
            }
            TypeKind::Record(record) => {
                let record = &self.program.records[record];
                let index = record.field_leaf_offsets.partition_point(|&start| start <= leaf_index) - 1;
                (
                    ExprKind::Field(base, index as u32),
                    record.fields[index].variable.ty,
                    record.field_leaf_offsets[index],
                )
            }
            _ => return base,
        };
        let element = self.add_expr(kind, ty, span);
        self.build_leaf_access(element, leaf_index - first_leaf, span)
    }
}
