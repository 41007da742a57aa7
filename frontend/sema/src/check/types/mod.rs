//! Resolution of type syntax to types.

mod object;

use super::symbol_table::{Entity, LookupKind};
use super::{Checker, QualifiedType};
use crate::{Argument, Expr, ExprKind, Modifiers, Name, Numeric, Scalar, Transient, Type, TypeKind};
use hlslc_ast as ast;
use hlslc_support::{Diagnostic, Result, Span, Warning, bail, ensure, limits};
use smallvec::SmallVec;

/// The modifiers that propagate through a typedef or a template argument.
pub(super) const TYPE_QUALIFIERS: Modifiers = Modifiers::CONST
    .union(Modifiers::REFERENCE)
    .union(Modifiers::ORIENTATION)
    .union(Modifiers::NORM)
    .union(Modifiers::COHERENCE);

/// The modifiers that are valid only on a declaration, not in a type expression.
const DECLARATION_SPECIFIERS: Modifiers =
    Modifiers::TYPEDEF.union(Modifiers::STATIC).union(Modifiers::EXTERN).union(Modifiers::INLINE);

impl Checker<'_> {
    /// Resolves the type specifier that precedes the declarators. Declares any struct or enum that the specifier
    /// defines.
    pub(super) fn resolve_type_spec(&mut self, id: ast::TypeId) -> Result<QualifiedType> {
        let ast::TypeSpec { modifiers, base, span, .. } = self.ast.types[id];
        let mut qualified = match base {
            ast::TypeBase::Named(path) => self.resolve_named_type(path)?,
            ast::TypeBase::Record(record) => self.check_record_specifier(record)?.into(),
            ast::TypeBase::Enum(syntax) => self.check_enum(syntax, span)?.into(),
            ast::TypeBase::Decltype(operand) => self.resolve_decltype(operand)?,
        };
        if modifiers.intersects(TYPE_QUALIFIERS.difference(Modifiers::CONST) | Modifiers::UNSIGNED) {
            qualified.ty = self.apply_type_modifiers(qualified.ty, modifiers, span)?;
            if modifiers.intersects(Modifiers::ORIENTATION) {
                qualified.modifiers -= Modifiers::ORIENTATION;
            }
        }
        qualified.modifiers |= modifiers - Modifiers::UNSIGNED - Modifiers::TYPENAME;
        Ok(qualified)
    }

    /// Resolves `__decltype(operand)`. An element or component of a variable yields a reference that inherits the
    /// variable's `const`.
    fn resolve_decltype(&mut self, operand: ast::ExprId) -> Result<QualifiedType> {
        let value = self.check_unevaluated_operand(operand)?;
        let Expr { kind, ty, .. } = self.program.exprs[value];
        if let Some(literal) = ty.as_numeric().filter(|numeric| numeric.scalar.is_literal()) {
            return Ok(self.program.types.intern_type(TypeKind::Transient(Transient::Literal(literal))).into());
        }
        if let ExprKind::Local(_) | ExprKind::Global(_) = kind {
            return Ok(QualifiedType { ty, modifiers: self.program.get_declared_modifiers(value) & Modifiers::CONST });
        }
        if !matches!(kind, ExprKind::Index(..) | ExprKind::Swizzle(..)) || self.is_rvalue(value) {
            return Ok(ty.into());
        }
        let declared = match self.find_access_root(value) {
            ExprKind::Local(local) => self.program.locals[local].variable.modifiers,
            ExprKind::Global(global) => self.program.globals[global].variable.modifiers,
            _ => Modifiers::empty(),
        };
        Ok(QualifiedType { ty, modifiers: declared & Modifiers::CONST | Modifiers::REFERENCE })
    }

    /// Checks that `modifiers` are valid for `ty`, and applies `unsigned`.
    fn apply_type_modifiers(&self, ty: Type, modifiers: Modifiers, span: Span) -> Result<Type> {
        let innermost = self.program.types.strip_arrays(ty);
        let numeric = innermost.as_numeric();
        let class = self.program.types.get_object(innermost).map(|object| object.class);
        let is_writable = class.is_some_and(|class| class.is_writable());
        if modifiers.contains(Modifiers::REORDERCOHERENT) {
            self.require_shader_model_6_9("'reordercoherent'", span)?;
        }
        let rules = [
            (Modifiers::ORIENTATION, numeric.is_some_and(|numeric| numeric.shape.is_matrix()), "a matrix"),
            (Modifiers::NORM, numeric.is_some_and(|numeric| numeric.scalar.is_float()), "a floating-point type"),
            (Modifiers::GLOBALLYCOHERENT, is_writable, "a writable resource"),
            (Modifiers::REORDERCOHERENT, is_writable && class.is_some_and(|class| class.is_resource()), "a UAV"),
            (
                Modifiers::UNSIGNED,
                ty.as_numeric().is_some_and(|numeric| numeric.scalar.is_integer()),
                "an integer type",
            ),
        ];
        for (group, is_valid, expected) in rules {
            let used = modifiers & group;
            ensure!(
                used.count_flags() < 2,
                span,
                "modifier '{}' conflicts with another modifier of the same kind",
                used.to_keyword()
            );
            ensure!(
                used.is_empty() || is_valid,
                span,
                "modifier '{}' requires {expected}, not '{}'",
                used.to_keyword(),
                self.format_type(ty)
            );
        }
        if !modifiers.contains(Modifiers::UNSIGNED) {
            return Ok(ty);
        }
        let Numeric { scalar, shape } = numeric.expect("'unsigned' has been checked to apply to an integer type");
        let min_unsigned = if scalar.is_min_precision() { Scalar::Min16Uint } else { Scalar::Uint16 };
        Ok(Type::new(scalar.get_common_type(min_unsigned), shape))
    }

    fn require_shader_model_6_9(&self, feature: &str, span: Span) -> Result<()> {
        ensure!(
            self.options.has_shader_model_6_9,
            span,
            "{feature} requires DXIL output and shader model 6.9 or later"
        );
        Ok(())
    }

    #[inline]
    fn resolve_named_type(&mut self, path: ast::ExprId) -> Result<QualifiedType> {
        let entity = self.resolve_name(path, LookupKind::Type)?;
        let name = self.ast.get_unqualified_name(path);
        match self.resolve_entity_type(entity, name)? {
            Some(qualified)
                if qualified.ty == qualified.ty.strip_variant().with_variant(2)
                    && self.names[name.symbol].starts_with("min1") =>
            {
                let message =
                    format!("'{}' is promoted to '{}'", &self.names[name.symbol], self.format_type(qualified.ty));
                self.diagnostics.report_warning(Warning::Conversion, name.span, message);
                Ok(qualified)
            }
            Some(qualified) => Ok(qualified),
            None => bail!(name.span, "'{}' does not name a type", &self.names[name.symbol]),
        }
    }

    /// Returns the type that `entity` denotes, if any. A built-in template uses its default arguments when the angle
    /// brackets are omitted.
    #[inline]
    pub(super) fn resolve_entity_type(&mut self, entity: Entity, name: Name) -> Result<Option<QualifiedType>> {
        match entity {
            Entity::Type(qualified) => Ok(Some(qualified)),
            Entity::BuiltIn(built_in) if built_in.is_type() => {
                self.instantiate_built_in_type(built_in, &[], name).map(Some)
            }
            Entity::Template(template) if self.has_all_defaults(template) => {
                self.apply_template(entity, &[], name).and_then(|instance| self.resolve_entity_type(instance, name))
            }
            Entity::Template(_) => {
                bail!(name.span, "use of template '{}' requires template arguments", &self.names[name.symbol])
            }
            _ => Ok(None),
        }
    }

    /// Resolves the type expression `syntax`, such as the target type of a cast.
    pub(super) fn resolve_type_expr(&mut self, mut syntax: ast::ExprId) -> Result<QualifiedType> {
        let mut sizes = SmallVec::<[_; 4]>::new();
        while let ast::ExprKind::Index(element, size) = self.ast.exprs[syntax].kind {
            sizes.push((size, self.get_span(syntax)));
            syntax = element;
        }
        let mut qualified = match self.ast.exprs[syntax].kind {
            ast::ExprKind::Type(spec) => self.resolve_type_spec(spec)?,
            _ => self.resolve_named_type(syntax)?,
        };
        let misplaced = qualified.modifiers & DECLARATION_SPECIFIERS;
        ensure!(
            misplaced.is_empty(),
            self.get_span(syntax),
            "specifier '{}' is not allowed in a type name",
            misplaced.to_keyword()
        );
        for (size, span) in sizes {
            ensure!(
                !qualified.modifiers.contains(Modifiers::REFERENCE),
                span,
                "array of references is not allowed (element type '{}')",
                self.format_type(qualified.ty)
            );
            qualified.ty = self.resolve_array_type(qualified.ty, size, 1, span)?;
        }
        Ok(qualified)
    }

    /// Resolves `syntax` as a type, or returns `None` if `syntax` is a value expression.
    pub(super) fn try_resolve_type(&mut self, syntax: ast::ExprId) -> Result<Option<QualifiedType>> {
        let mut inner = syntax;
        while let ast::ExprKind::Index(element, _) = self.ast.exprs[inner].kind {
            inner = element;
        }
        let is_type = match self.ast.exprs[inner].kind {
            ast::ExprKind::Type(_) => true,
            ast::ExprKind::Name(_) | ast::ExprKind::Scoped(..) | ast::ExprKind::Template(..) => {
                let entity = self.resolve_name(inner, LookupKind::Any)?;
                match self.resolve_entity_type(entity, self.ast.get_unqualified_name(inner))? {
                    Some(qualified) if inner == syntax => return Ok(Some(qualified)),
                    qualified => qualified.is_some(),
                }
            }
            _ => false,
        };
        if is_type { self.resolve_type_expr(syntax).map(Some) } else { Ok(None) }
    }

    /// Applies the array `dimensions` of a declarator to `ty`.
    #[inline]
    pub(super) fn apply_array_dimensions(&mut self, mut ty: Type, dimensions: ast::Exprs) -> Result<Type> {
        for &size in self.ast.expr_lists[dimensions].iter().rev() {
            let has_size = !matches!(self.ast.exprs[size].kind, ast::ExprKind::Missing);
            ty = self.resolve_array_type(ty, has_size.then_some(size), 0, self.get_span(size))?;
        }
        Ok(ty)
    }

    /// Evaluates `size` and builds an array of `element`. `min_length` is 0 only for declarators, so that `T[0]` is a
    /// substitution failure in a template argument.
    fn resolve_array_type(
        &mut self,
        element: Type,
        size: Option<ast::ExprId>,
        min_length: i64,
        span: Span,
    ) -> Result<Type> {
        let length = size.map(|size| self.evaluate_integer_constant(size, "array size")).transpose()?;
        // `Texture2D all[0]` is legacy syntax for an unbounded resource array.
        let is_resource = self.program.types.get_object(element).is_some_and(|object| object.class.is_resource());
        let length = length.filter(|&length| length != 0 || !is_resource);
        if let Some(length) = length {
            ensure!(length >= min_length, span, "array size must be positive, but is {length}");
        }
        self.build_array_type(element, length.map(|length| length as u64), span)
    }

    pub(super) fn build_array_type(&mut self, element: Type, length: Option<u64>, span: Span) -> Result<Type> {
        // A method can take an array of its own struct. Each use of the array type requires a complete element type.
        if !self.is_being_defined(element) {
            self.require_sized_type(element, span)?;
        }
        self.check_nesting_limit(self.compute_nesting_depth(element) + 1, span)?;
        let leaf_count = self.count_weighted_leaves(element).saturating_mul(length.unwrap_or(1));
        self.check_type_size_limit(leaf_count, span)?;
        Ok(self.program.types.intern_type(TypeKind::Array(element, length.map(|length| length as u32))))
    }

    /// Returns the leaf count of `ty` for the type size limit. An empty struct counts as one leaf, because later phases
    /// still visit it.
    pub(super) fn count_weighted_leaves(&self, ty: Type) -> u64 {
        match self.get_type_kind(ty) {
            TypeKind::Array(element, length) => {
                self.count_weighted_leaves(element) * u64::from(length.unwrap_or(1).max(1))
            }
            TypeKind::Record(record) => self.records[record.index()].weighted_leaf_count.max(1),
            _ => self.program.count_leaves(ty),
        }
    }

    pub(super) fn check_type_size_limit(&self, leaf_count: u64, span: Span) -> Result<()> {
        ensure!(
            leaf_count <= limits::MAX_TYPE_SCALARS,
            span,
            "type has {leaf_count} scalars, which exceeds the limit of {}",
            limits::MAX_TYPE_SCALARS
        );
        Ok(())
    }

    /// Returns the nesting depth of arrays, structs and template types in `ty`.
    pub(super) fn compute_nesting_depth(&self, ty: Type) -> usize {
        match self.get_type_kind(ty) {
            TypeKind::Array(element, _) => 1 + self.compute_nesting_depth(element),
            TypeKind::Record(record) => self.records[record.index()].nesting_depth,
            TypeKind::Object(object) => 1 + self.compute_nesting_depth(object.element),
            TypeKind::Spirv(index) => self.program.types.spirv[index as usize].nesting_depth,
            _ => 0,
        }
    }

    /// Returns the nesting depth of a type with the template `arguments`, or an error if the depth exceeds the limit.
    pub(super) fn compute_instance_nesting_depth(&self, arguments: &[Argument], span: Span) -> Result<usize> {
        let depths = arguments
            .iter()
            .map(|argument| if let Argument::Type(ty) = *argument { self.compute_nesting_depth(ty) } else { 0 });
        let depth = 1 + depths.max().unwrap_or(0);
        self.check_nesting_limit(depth, span).map(|()| depth)
    }

    /// Returns whether `ty` is a struct whose member list is being checked, or a sized array of one.
    pub(super) fn is_being_defined(&self, ty: Type) -> bool {
        match self.get_type_kind(ty) {
            TypeKind::Record(record) => {
                self.records[record.index()].is_defined && !self.program.records[record].is_complete
            }
            TypeKind::Array(element, Some(_)) => self.is_being_defined(element),
            _ => false,
        }
    }

    /// Checks that `ty` is a complete type, instantiating it if it is a template instance.
    #[inline]
    pub(super) fn require_complete_type(&mut self, ty: Type, span: Span) -> Result<()> {
        let is_complete = match self.get_type_kind(ty) {
            TypeKind::Record(record) => {
                self.instantiate_record(record, span)?;
                let info = &self.records[record.index()];
                ensure!(
                    !info.is_interface,
                    span,
                    "interface '{}' can only be used as a base type",
                    self.format_type(ty)
                );
                if info.is_invalid {
                    return Err(Diagnostic::new_cascading_error());
                }
                self.program.records[record].is_complete
            }
            TypeKind::Array(element, _) => {
                self.require_complete_type(element, span)?;
                return self.check_type_size_limit(self.program.count_leaves(ty), span);
            }
            TypeKind::Transient(Transient::Error) => return Err(Diagnostic::new_cascading_error()),
            kind => !matches!(kind, TypeKind::Void | TypeKind::Transient(_)),
        };
        ensure!(is_complete, span, "use of incomplete type '{}'", self.format_type(ty));
        Ok(())
    }

    /// Like [`require_complete_type`](Self::require_complete_type), but also rejects unsized arrays and strings.
    pub(super) fn require_sized_type(&mut self, ty: Type, span: Span) -> Result<()> {
        ensure!(
            !matches!(self.get_type_kind(ty), TypeKind::Array(_, None)),
            span,
            "array type '{}' requires an explicit size",
            self.format_type(ty)
        );
        ensure!(ty != Type::STRING, span, "type 'string' is only allowed for a non-array global variable");
        self.require_complete_type(ty, span)
    }

    /// Returns `modifiers` with the default orientation in effect at `span` added if `ty` is a matrix without an
    /// explicit orientation.
    #[inline]
    pub(super) fn apply_default_orientation(
        &self,
        QualifiedType { ty, modifiers }: QualifiedType,
        span: Span,
    ) -> Modifiers {
        if !self.program.types.strip_arrays(ty).as_numeric().is_some_and(|numeric| numeric.shape.is_matrix()) {
            return modifiers - Modifiers::ORIENTATION;
        }
        match modifiers.intersects(Modifiers::ORIENTATION) {
            true => modifiers,
            false if (self.matrix_packing)(span).unwrap_or(self.options.row_major) => modifiers | Modifiers::ROW_MAJOR,
            false => modifiers | Modifiers::COLUMN_MAJOR,
        }
    }

    /// Returns the size and alignment of `ty` in bytes under structured buffer layout, which `sizeof` uses.
    pub(super) fn compute_size_and_alignment(&self, ty: Type) -> Option<(u64, u64)> {
        match self.get_type_kind(ty) {
            TypeKind::Array(element, length) => self
                .compute_size_and_alignment(element)
                .and_then(|(size, alignment)| Some((size * u64::from(length?), alignment))),
            TypeKind::Record(record) => {
                let (size, alignment) = self.records[record.index()].layout?;
                Some((size.next_multiple_of(alignment), alignment))
            }
            TypeKind::Object(object) => {
                (object.class.kind == hlslc_intrinsics::ObjectKind::BufferPointer).then_some((8, 8))
            }
            TypeKind::Spirv(index) => {
                let (size, alignment) = self.program.types.spirv[index as usize].size_and_alignment?;
                Some((size.into(), alignment.max(1).into()))
            }
            _ => {
                let Numeric { scalar, shape } = self.program.get_numeric_type(ty)?;
                let bytes =
                    if scalar == Scalar::Bool || scalar.is_min_precision() { 4 } else { scalar.get_bit_width() / 8 };
                Some((u64::from(bytes) * u64::from(shape.count_components()), bytes.into()))
            }
        }
    }
}
