//! Type conversion rules and construction of conversion nodes.

use crate::check::Checker;
use crate::constant::{convert_bits, to_ir_scalar};
use crate::{Components, Expr, ExprId, ExprKind, Numeric, Object, RecordId, Scalar, Shape, Transient, Type, TypeKind};
use hlslc_intrinsics::ObjectKind;
use hlslc_support::{Diagnostic, LanguageVersion, Result, Span, ensure, limits};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::check) enum ConversionMode {
    /// An implicit conversion. Warns about any loss of data.
    Implicit,
    /// An implicit conversion of an operator or intrinsic operand. Warns only about vector and matrix truncation.
    Operand,
    Cast,
}

#[derive(Clone, Copy)]
pub(super) enum Conversion {
    Identity,
    Numeric(Numeric, Numeric),
    /// Derived-to-base conversion, with the number of inheritance levels.
    DerivedToBase(u32),
    BufferContents,
    HeapEntry,
    Flat,
    AggregateSplat,
    /// Conversion between a `vk::BufferPointer` and its 64-bit address.
    Address,
}

/// Returns the source component index for each component of shape `to`, or `None` if `from` is not convertible to `to`.
#[inline]
pub(super) fn compute_shape_conversion(from: Shape, to: Shape) -> Option<Components> {
    let (from_rows, from_columns) = from.get_dimensions();
    let (rows, columns) = to.get_dimensions();
    let are_one_dimensional = (from_rows == 1 || from_columns == 1) && (rows == 1 || columns == 1);
    match (from, to) {
        _ if from == to => Some(Components::IDENTITY),
        _ if from.count_components() == 1 || to.count_components() == 1 => Some(Components::default()),
        (Shape::Matrix(..), Shape::Matrix(..)) if rows <= from_rows && columns <= from_columns => Some(
            Components::new((0..to.count_components()).map(|index| index / columns * from_columns + index % columns)),
        ),
        (Shape::Matrix(..), Shape::Matrix(..)) => None,
        _ if to.count_components() == from.count_components()
            || are_one_dimensional && to.count_components() < from.count_components() =>
        {
            Some(Components::IDENTITY)
        }
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn classify_conversion(&self, from: Type, to: Type, is_cast: bool) -> Option<Conversion> {
        let is_aggregate = |kind| matches!(kind, TypeKind::Array(..) | TypeKind::Record(_));
        let is_pointer = |object: Object| object.class.kind == ObjectKind::BufferPointer;
        match (self.get_type_kind(from), self.get_type_kind(to)) {
            _ if from == to => Some(Conversion::Identity),
            (TypeKind::Numeric(from), TypeKind::Numeric(to)) => {
                compute_shape_conversion(from.shape, to.shape).map(|_| Conversion::Numeric(from, to))
            }
            (TypeKind::Enum(_) | TypeKind::Numeric(_), TypeKind::Enum(_)) if !is_cast => None,
            (TypeKind::Enum(id), _) if !is_cast && self.program.enums[id].is_scoped => None,
            (TypeKind::Enum(_) | TypeKind::Numeric(_), TypeKind::Enum(_) | TypeKind::Numeric(_)) => {
                Some(Conversion::Numeric(self.program.get_numeric_type(from)?, self.program.get_numeric_type(to)?))
            }
            (TypeKind::Object(_), TypeKind::Object(_)) => self.is_same_leaf(from, to).then_some(Conversion::Identity),
            (TypeKind::Object(object), TypeKind::Numeric(_)) if is_pointer(object) => {
                (to == Type::from_scalar(Scalar::Uint64) || is_cast && to == Type::BOOL).then_some(Conversion::Address)
            }
            (TypeKind::Numeric(numeric), TypeKind::Object(object)) if is_pointer(object) => {
                (is_cast && numeric.shape == Shape::Scalar && numeric.scalar.is_integer())
                    .then_some(Conversion::Address)
            }
            (TypeKind::Object(_), _) if self.get_buffer_contents_type(from).is_some() => self
                .classify_conversion(self.get_buffer_contents_type(from)?, to, is_cast)
                .map(|_| Conversion::BufferContents),
            (TypeKind::Transient(Transient::HeapEntry { is_sampler }), TypeKind::Object(object)) => {
                let is_same_heap =
                    object.class.is_sampler() == is_sampler || self.options.target.allows_cross_heap_conversion;
                (object.class.is_resource() && is_same_heap).then_some(Conversion::HeapEntry)
            }
            (TypeKind::Transient(_) | TypeKind::Void | TypeKind::String, _) => None,
            (source, target) if is_aggregate(source) || is_aggregate(target) => {
                self.classify_aggregate_conversion(from, to, is_cast)
            }
            _ => None,
        }
    }

    fn classify_aggregate_conversion(&self, from: Type, to: Type, is_cast: bool) -> Option<Conversion> {
        if let Some(levels) = self.iter_self_and_bases(from).position(|base| base == to) {
            return Some(Conversion::DerivedToBase(levels as u32));
        }
        if let (TypeKind::Array(from_element, _), TypeKind::Array(to_element, None)) =
            (self.get_type_kind(from), self.get_type_kind(to))
        {
            let is_same = from_element == to_element
                || self.program.has_objects(from_element) && self.is_same_leaf(from_element, to_element);
            return is_same.then_some(Conversion::Identity);
        }
        let from_leaf_count = self.program.count_leaves(from);
        let to_leaf_count = self.program.count_leaves(to);
        if is_cast && self.program.get_numeric_type(from).is_some_and(|numeric| numeric.shape.count_components() == 1) {
            return (!self.program.has_objects(to) || self.options.target.allows_splat_to_objects)
                .then_some(Conversion::AggregateSplat);
        }
        if is_cast {
            let has_objects = self.program.has_objects(from) || self.program.has_objects(to);
            let is_convertible = |index| {
                self.is_leaf_convertible(self.program.get_leaf_type(from, index), self.program.get_leaf_type(to, index))
            };
            return (from_leaf_count >= to_leaf_count
                && to != Type::STRING
                && (!has_objects || (0..to_leaf_count.min(limits::MAX_INITIALIZER_SCALARS)).all(is_convertible)))
            .then_some(Conversion::Flat);
        }
        let is_allowed = match (self.get_type_kind(from), self.get_type_kind(to)) {
            (TypeKind::Array(_, Some(_)), TypeKind::Array(_, Some(_))) => true,
            (TypeKind::Array(..) | TypeKind::Record(_), TypeKind::Array(..) | TypeKind::Record(_)) => {
                let is_anonymous = |record: RecordId| self.program.records[record].name == Default::default();
                !self.is_version_at_least(LanguageVersion::V2021)
                    || self.program.types.get_record(to).is_some_and(is_anonymous)
            }
            _ => false,
        };
        let is_same =
            |index| self.is_same_leaf(self.program.get_leaf_type(from, index), self.program.get_leaf_type(to, index));
        // Building a larger conversion reports the limit.
        let compared_count = to_leaf_count.min(limits::MAX_INITIALIZER_SCALARS);
        (is_allowed && from_leaf_count == to_leaf_count && (0..compared_count).all(is_same)).then_some(Conversion::Flat)
    }

    /// Iterates over `ty` and then its base types, from most derived to least derived.
    pub(in crate::check) fn iter_self_and_bases(&self, ty: Type) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(ty), |&ty| {
            let first = self.program.records[self.program.types.get_record(ty)?].fields.first();
            first.filter(|field| field.is_base).map(|field| field.variable.ty)
        })
    }

    /// Returns whether two leaf types are equivalent. Object types are compared without `unorm` and orientation.
    fn is_same_leaf(&self, first: Type, second: Type) -> bool {
        match (self.get_type_kind(first), self.get_type_kind(second)) {
            (TypeKind::Object(a), TypeKind::Object(b)) => {
                (a.class, a.element, a.integer_argument) == (b.class, b.element, b.integer_argument)
            }
            (TypeKind::Numeric(a), TypeKind::Numeric(b)) => to_ir_scalar(a.scalar) == to_ir_scalar(b.scalar),
            _ => first == second,
        }
    }

    pub(super) fn is_leaf_convertible(&self, from: Type, to: Type) -> bool {
        self.program.get_numeric_type(from).and(self.program.get_numeric_type(to)).is_some()
            || self.is_same_leaf(from, to)
    }

    /// Returns `T` if `ty` is `ConstantBuffer<T>` or `TextureBuffer<T>`.
    fn get_buffer_contents_type(&self, ty: Type) -> Option<Type> {
        let object = self.program.types.get_object(ty)?;
        matches!(object.class.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer).then_some(object.element)
    }

    /// Dereferences `value` if it is a constant buffer or texture buffer; otherwise returns `value` unchanged.
    #[inline]
    pub(super) fn deref_constant_buffer(&mut self, value: ExprId) -> ExprId {
        let Expr { ty, span, .. } = self.program.exprs[value];
        self.get_buffer_contents_type(ty).map_or(value, |ty| self.add_expr(ExprKind::BufferContents(value), ty, span))
    }

    pub(in crate::check) fn is_scoped_enum(&self, ty: Type) -> bool {
        matches!(self.get_type_kind(ty), TypeKind::Enum(id) if self.program.enums[id].is_scoped)
    }

    /// Checks that `value` is not of a scoped enum type, which does not convert implicitly for its `usage`.
    #[inline]
    pub(in crate::check) fn reject_scoped_enum(&self, value: ExprId, usage: &str) -> Result<()> {
        let Expr { ty, span, .. } = self.program.exprs[value];
        ensure!(
            !self.is_scoped_enum(ty),
            span,
            "scoped enum '{}' requires an explicit cast to be used as {usage}",
            self.format_type(ty)
        );
        Ok(())
    }

    pub(super) fn build_cast(&mut self, value: ExprId, to: Type, span: Span) -> Result<ExprId> {
        if to == Type::VOID {
            let value = self.finalize_expr(value)?;
            return Ok(self.add_expr(ExprKind::Ignore(value), to, span));
        }
        self.require_sized_type(to, span)?;
        self.convert_expr(value, to, ConversionMode::Cast, span)
    }

    #[inline]
    pub(in crate::check) fn convert_expr(
        &mut self,
        value: ExprId,
        to: Type,
        mode: ConversionMode,
        span: Span,
    ) -> Result<ExprId> {
        if self.get_expr_type(value) == to { Ok(value) } else { self.build_conversion(value, to, mode, span) }
    }

    fn build_conversion(&mut self, mut value: ExprId, to: Type, mode: ConversionMode, span: Span) -> Result<ExprId> {
        let from = self.get_expr_type(value);
        let conversion = self
            .classify_conversion(from, to, mode == ConversionMode::Cast)
            .ok_or_else(|| self.build_conversion_error(from, to, span))?;
        let kind = match conversion {
            Conversion::Identity => return Ok(value),
            Conversion::Numeric(source, target) => {
                if mode != ConversionMode::Cast {
                    self.warn_lossy_conversion(value, source, target, mode, span);
                }
                return Ok(self.convert_numeric(value, source, target, to));
            }
            Conversion::DerivedToBase(levels) => {
                for level in 0..levels {
                    let base = self
                        .iter_self_and_bases(from)
                        .nth(level as usize + 1)
                        .expect("`levels` is within the inheritance depth of `from`");
                    value = self.add_expr(ExprKind::Field(value, 0), base, span);
                }
                return Ok(value);
            }
            Conversion::BufferContents => {
                let contents = self.deref_constant_buffer(value);
                return self.convert_expr(contents, to, mode, span);
            }
            Conversion::HeapEntry => match self.program.exprs[value].kind {
                ExprKind::Conditional(condition, then_expr, else_expr) => ExprKind::Conditional(
                    condition,
                    self.convert_expr(then_expr, to, mode, span)?,
                    self.convert_expr(else_expr, to, mode, span)?,
                ),
                entry => entry,
            },
            Conversion::Flat => {
                self.check_initializer_size_limit(self.program.count_leaves(from), span)?;
                value = self.concretize_literal(value);
                ExprKind::Construct(self.program.expr_lists.add(&[value]))
            }
            Conversion::AggregateSplat => {
                self.check_initializer_size_limit(self.program.count_leaves(to), span)?;
                let scalar =
                    self.program.get_numeric_type(from).expect("the source of an aggregate splat is numeric").scalar;
                // Struct fields may have any scalar type, so a literal is converted to the widest type to preserve its
                // value.
                let widest = match (scalar, self.program.get_folded_bits(value)) {
                    (Scalar::LiteralInt, Some(_)) => Scalar::Int64,
                    (Scalar::LiteralFloat, Some(_)) => Scalar::Double,
                    _ => scalar.to_concrete(),
                };
                let scalar = self.program.types.strip_arrays(to).as_numeric().map_or(widest, |numeric| numeric.scalar);
                ExprKind::AggregateSplat(self.convert_expr(
                    value,
                    Type::from_scalar(scalar),
                    ConversionMode::Cast,
                    span,
                )?)
            }
            Conversion::Address => {
                let address = Type::from_scalar(Scalar::Uint64);
                if to.as_numeric().is_some() {
                    value = self.add_expr(ExprKind::Convert(value), address, span);
                    return self.convert_expr(value, to, ConversionMode::Cast, span);
                }
                ExprKind::Convert(self.convert_expr(value, address, ConversionMode::Cast, span)?)
            }
        };
        Ok(self.add_expr(kind, to, span))
    }

    pub(super) fn check_initializer_size_limit(&self, leaf_count: u64, span: Span) -> Result<()> {
        const LIMIT: u64 = limits::MAX_INITIALIZER_SCALARS;
        ensure!(
            leaf_count <= LIMIT,
            span,
            "initializer or cast has {leaf_count} scalars, which exceeds the limit of {LIMIT}"
        );
        Ok(())
    }

    #[cold]
    pub(in crate::check) fn build_conversion_error(&self, from: Type, to: Type, span: Span) -> Box<Diagnostic> {
        let hint = if self.classify_conversion(from, to, true).is_some() { " without an explicit cast" } else { "" };
        Diagnostic::error(
            span,
            format!("cannot convert from '{}' to '{}'{hint}", self.format_type(from), self.format_type(to)),
        )
    }

    /// Converts between numeric types. Truncation precedes the scalar conversion, and a splat follows it.
    fn convert_numeric(&mut self, mut value: ExprId, from: Numeric, to: Numeric, ty: Type) -> ExprId {
        let components =
            compute_shape_conversion(from.shape, to.shape).expect("`classify_conversion` accepted the shapes");
        if from.shape == to.shape {
            return self.convert_components(value, from, to.scalar, ty);
        }
        if from.shape.count_components() > 1 {
            value = self.build_swizzle(value, components, Numeric { shape: to.shape, ..from });
            return self.convert_components(value, Numeric { shape: to.shape, ..from }, to.scalar, ty);
        }
        value = self.convert_components(value, from, to.scalar, Type::new(to.scalar, from.shape));
        value = self.build_swizzle(value, components, to);
        self.convert_components(value, to, to.scalar, ty)
    }

    /// Converts the components of `value` to the scalar type `to`, preserving the shape. `ty` is the resulting numeric
    /// or enum type.
    fn convert_components(&mut self, value: ExprId, from: Numeric, to: Scalar, ty: Type) -> ExprId {
        let Expr { kind, ty: old_type, span } = self.program.exprs[value];
        let mut convert_operand = |operand| self.convert_scalar_type(operand, to);
        let kind = match kind {
            _ if old_type == ty => return value,
            ExprKind::Constant(bits) => ExprKind::Constant(convert_bits(from.scalar, to, bits)),
            _ if !from.scalar.is_literal() => ExprKind::Convert(value),
            // Literal types must not remain in the tree, so the conversion is pushed down to the constant operands.
            ExprKind::Swizzle(base, components) => ExprKind::Swizzle(convert_operand(base), components),
            ExprKind::Conditional(condition, then_expr, else_expr) => {
                ExprKind::Conditional(condition, convert_operand(then_expr), convert_operand(else_expr))
            }
            ExprKind::Select(condition, then_expr, else_expr) => {
                ExprKind::Select(condition, convert_operand(then_expr), convert_operand(else_expr))
            }
            ExprKind::Comma(first, second) => ExprKind::Comma(first, convert_operand(second)),
            _ => ExprKind::Convert(value),
        };
        self.add_expr(kind, ty, span)
    }

    /// Converts the components of the numeric `value` to `scalar`, preserving the shape.
    pub(super) fn convert_scalar_type(&mut self, value: ExprId, scalar: Scalar) -> ExprId {
        let Some(from) = self.program.get_numeric_type(self.get_expr_type(value)) else { return value };
        self.convert_components(value, from, scalar, Type::new(scalar, from.shape))
    }

    /// Converts a `value` of literal type to its default concrete type.
    #[inline]
    pub(in crate::check) fn concretize_literal(&mut self, value: ExprId) -> ExprId {
        match self.get_expr_type(value).as_numeric() {
            Some(Numeric { scalar, .. }) if scalar.is_literal() => {
                self.convert_scalar_type(value, scalar.to_concrete())
            }
            _ => value,
        }
    }

    fn warn_lossy_conversion(&mut self, value: ExprId, from: Numeric, to: Numeric, mode: ConversionMode, span: Span) {
        let checks_precision = mode == ConversionMode::Implicit && !self.context.is_unreachable;
        let (lints, mut context) = self.borrow_lints();
        if to.shape.count_components() < from.shape.count_components() {
            context.warn_truncation(from, to, span);
        } else if checks_precision {
            lints.conversion.check_precision(&mut context, value, from, to, span);
        }
    }
}
