//! Lvalue checks, and `out` and `inout` arguments.

use super::ConversionMode;
use crate::check::{Checker, Exprs};
use crate::{Expr, ExprId, ExprKind, Global, Local, Modifiers, Storage, Type, TypeKind, Variable};
use hlslc_intrinsics::Category;
use hlslc_support::{LanguageVersion, Result, Span, bail, ensure};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LvalueAccess {
    Write,
    /// A read-modify-write access.
    Update,
    /// Use as an `out`, `inout` or by-reference argument.
    Argument,
}

impl Checker<'_> {
    /// Returns the root of the field, index and swizzle access chain of `expr`.
    pub(in crate::check) fn find_access_root(&self, mut expr: ExprId) -> ExprKind {
        loop {
            match self.program.exprs[expr].kind {
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => expr = base,
                kind => return kind,
            }
        }
    }

    pub(super) fn find_root_local_mut(&mut self, expr: ExprId) -> Option<&mut Local> {
        if let ExprKind::Local(local) = self.find_access_root(expr) {
            Some(&mut self.program.locals[local])
        } else {
            None
        }
    }

    /// Returns whether `expr` is definitely an rvalue.
    pub(in crate::check) fn is_rvalue(&self, expr: ExprId) -> bool {
        match self.find_access_root(expr) {
            ExprKind::Intrinsic(intrinsic, _) => intrinsic.category == Category::Value,
            kind => matches!(
                kind,
                ExprKind::Constant(_) | ExprKind::Call(..) | ExprKind::Construct(_) | ExprKind::Binary(..)
            ),
        }
    }

    pub(super) fn is_groupshared(&self, expr: ExprId) -> bool {
        match self.find_access_root(expr) {
            ExprKind::Local(local) => self.program.locals[local].variable.modifiers.contains(Modifiers::GROUPSHARED),
            ExprKind::Global(global) => self.program.globals[global].storage == Storage::Workgroup,
            _ => false,
        }
    }

    /// `++x` and `x = y` are lvalues. Returns the underlying lvalue of `expr`, and appends the side effects that
    /// precede it to `effects`.
    pub(super) fn split_side_effects(&self, mut expr: ExprId, effects: &mut Exprs) -> ExprId {
        loop {
            match self.program.exprs[expr].kind {
                ExprKind::Assign(target, _) | ExprKind::Update { target, returns_old_value: false, .. }
                    if self.is_stable_lvalue(target) =>
                {
                    effects.push(expr);
                    return target;
                }
                // Matches only the comma nodes created by `build_with_side_effects`, not comma operators in the source.
                ExprKind::Comma(first, second) if self.program.exprs[second].span == self.program.exprs[expr].span => {
                    effects.push(first);
                    expr = second;
                }
                _ => return expr,
            }
        }
    }

    /// Returns whether `lvalue` has no side effects and designates the same storage on every evaluation.
    fn is_stable_lvalue(&self, mut lvalue: ExprId) -> bool {
        loop {
            match self.program.exprs[lvalue].kind {
                ExprKind::Index(_, index) if self.program.get_folded_bits(index).is_none() => return false,
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => lvalue = base,
                kind => return matches!(kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::This),
            }
        }
    }

    /// Builds a `kind` node that is sequenced after `effects`.
    pub(super) fn build_with_side_effects(
        &mut self,
        effects: &[ExprId],
        kind: ExprKind,
        ty: Type,
        span: Span,
    ) -> ExprId {
        let value = self.add_expr(kind, ty, span);
        effects.iter().rev().fold(value, |value, &effect| self.add_expr(ExprKind::Comma(effect, value), ty, span))
    }

    /// Marks the root local of `expr`, if any, as passed by reference to a callee.
    pub(super) fn mark_referenced(&mut self, expr: ExprId) {
        if let Some(local) = self.find_root_local_mut(expr) {
            (local.is_written, local.is_referenced, local.starts_uninitialized) = (true, true, false);
        }
    }

    /// Checks that `lvalue` is modifiable and marks its root local as written.
    pub(super) fn check_modifiable_lvalue(
        &mut self,
        mut lvalue: ExprId,
        access: LvalueAccess,
        span: Span,
    ) -> Result<()> {
        loop {
            let Expr { kind, ty, .. } = self.program.exprs[lvalue];
            lvalue = match kind {
                ExprKind::Local(local) => {
                    if access != LvalueAccess::Update {
                        self.lints.uninitialized.remove_read(lvalue);
                    }
                    let local = &mut self.program.locals[local];
                    local.is_written = true;
                    local.is_referenced |= access == LvalueAccess::Argument;
                    let variable = local.variable;
                    return self.require_mutable(&variable, span);
                }
                ExprKind::Global(global) => {
                    let Global { variable, storage, .. } = self.program.globals[global];
                    let allows_uniform_write =
                        self.options.backwards_compatible || !self.is_version_at_least(LanguageVersion::V2017);
                    let name = &self.names[variable.name];
                    ensure!(
                        storage != Storage::Uniform || allows_uniform_write,
                        span,
                        "cannot assign to uniform variable '{name}'; declare it 'static' to make it modifiable"
                    );
                    return self.require_mutable(&variable, span);
                }
                ExprKind::This => {
                    let is_const =
                        self.context.function.is_some_and(|function| self.functions[function.index()].is_const);
                    ensure!(!is_const, span, "cannot modify 'this' or its members within a 'const' member function");
                    return Ok(());
                }
                ExprKind::Field(base, index) => {
                    if let Some(record) = self.program.types.get_record(self.get_expr_type(base)) {
                        self.require_mutable(&self.program.records[record].fields[index as usize].variable, span)?;
                    }
                    base
                }
                ExprKind::Index(base, _) => base,
                ExprKind::Swizzle(base, components) => {
                    // The first 16 components show whether a longer result is a splat.
                    let count = self.program.count_leaves(ty).min(16) as u32;
                    let distinct_count =
                        components.iter_indices(count).fold(0u16, |mask, index| mask | 1 << index).count_ones();
                    ensure!(
                        distinct_count == count,
                        span,
                        "cannot assign to a swizzle that contains duplicate components"
                    );
                    base
                }
                ExprKind::Intrinsic(intrinsic, arguments) if intrinsic.category != Category::Value => {
                    let object = self.program.expr_lists[arguments].first().copied().unwrap_or(lvalue);
                    let object_type = self.get_expr_type(object);
                    let class = self.program.types.get_object(object_type).map(|object| object.class);
                    let is_writable = class.is_some_and(|class| class.is_writable());
                    // `const` on a resource applies to the handle, but `const` on a node record applies to the
                    // contents.
                    if class.is_some_and(|class| class.is_node_record())
                        && let ExprKind::Local(local) = self.find_access_root(object)
                    {
                        self.require_mutable(&self.program.locals[local].variable, span)?;
                    }
                    ensure!(
                        is_writable,
                        span,
                        "cannot assign to an element of read-only type '{}'",
                        self.format_type(object_type)
                    );
                    return Ok(());
                }
                ExprKind::BufferContents(_) => bail!(span, "cannot assign to the contents of a constant buffer"),
                ExprKind::Constant(_) => bail!(span, "cannot assign to a constant of type '{}'", self.format_type(ty)),
                _ => bail!(span, "expression is not assignable: it is not an lvalue"),
            };
        }
    }

    fn require_mutable(&self, variable: &Variable, span: Span) -> Result<()> {
        let is_const = variable.modifiers.contains(Modifiers::CONST);
        ensure!(!is_const, span, "cannot assign to const-qualified variable '{}'", &self.names[variable.name]);
        Ok(())
    }

    /// Converts `lvalue` to the argument of an `out` parameter, or of an `inout` parameter if `is_read` is set.
    pub(super) fn build_output_argument(
        &mut self,
        lvalue: ExprId,
        parameter_type: Type,
        is_read: bool,
    ) -> Result<ExprId> {
        let Expr { ty, span, .. } = self.program.exprs[lvalue];
        self.check_modifiable_lvalue(lvalue, LvalueAccess::Argument, span)?;
        let is_direct = |this: &Self| {
            matches!(this.get_type_kind(parameter_type), TypeKind::Array(_, None))
                || this.program.types.get_object(ty).is_some()
                || this.iter_self_and_bases(ty).any(|base| base == parameter_type)
        };
        if is_direct(self) {
            return self.convert_expr(lvalue, parameter_type, ConversionMode::Implicit, span);
        }
        let has_size_mismatch = parameter_type.as_numeric().is_some()
            && ![1, self.program.count_leaves(parameter_type)].contains(&self.program.count_leaves(ty));
        ensure!(
            !has_size_mismatch,
            span,
            "cannot pass an lvalue of type '{}' to an output parameter of type '{}'",
            self.format_type(ty),
            self.format_type(parameter_type)
        );
        let mut build_copy = |from, to| {
            let placeholder = self.add_expr(ExprKind::Placeholder, from, span);
            self.convert_expr(placeholder, to, ConversionMode::Operand, span)
        };
        let copy_in = if is_read { Some(build_copy(ty, parameter_type)?) } else { None };
        let copy_out = build_copy(parameter_type, ty)?;
        Ok(self.add_expr(ExprKind::ConvertedOutArgument { lvalue, copy_in, copy_out }, parameter_type, span))
    }
}
