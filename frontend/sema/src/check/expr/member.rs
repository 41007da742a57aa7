//! Member access, swizzle and subscript expressions.

use super::ConversionMode;
use crate::check::Checker;
use crate::check::built_in::BuiltIn;
use crate::check::indexer::LookupSite;
use crate::check::symbol_table::{Entity, LookupKind};
use crate::index::{NameContext, Referent, Role};
use crate::{
    Components, Expr, ExprId, ExprKind, Field, Name, Numeric, RecordId, Scalar, Shape, Transient, Type, TypeKind,
};
use hlslc_ast as ast;
use hlslc_intrinsics as intrinsics;
use hlslc_support::{Diagnostic, Extent, LanguageVersion, Result, Span, Symbol, Warning, bail, ensure};
use smallvec::SmallVec;

type ComponentIndices = SmallVec<[u8; 4]>;

/// The position of a subscript in an access chain such as `a[i].b[j]`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SubscriptPosition {
    Inner,
    Last,
}

/// Parses a vector swizzle such as `xyz` or `rgb` into component indices.
fn parse_vector_swizzle(letters: &[u8]) -> Option<ComponentIndices> {
    let parse_with_set = |set: &[u8; 4]| {
        letters.iter().map(|letter| Some(set.iter().position(|candidate| candidate == letter)? as u8)).collect()
    };
    [b"xyzw", b"rgba"].into_iter().find_map(parse_with_set)
}

/// Parses a matrix swizzle such as `_m00_m11` or `_11_22` into row-major component indices.
fn parse_matrix_swizzle(letters: &[u8], rows: u8, columns: u8) -> Option<ComponentIndices> {
    let (prefix, first_digit): (&[u8], _) = if letters.starts_with(b"_m") { (b"_m", b'0') } else { (b"_", b'1') };
    let parse_component = |chunk: &[u8]| {
        let &[row, column] = chunk.strip_prefix(prefix)? else { return None };
        let row = row.wrapping_sub(first_digit);
        let column = column.wrapping_sub(first_digit);
        if row < rows && column < columns { Some(row * columns + column) } else { None }
    };
    letters.chunks(prefix.len() + 2).map(parse_component).collect()
}

impl Checker<'_> {
    /// Checks the base expression of a member access or subscript.
    pub(super) fn check_base_expr(&mut self, syntax: ast::ExprId) -> Result<ExprId> {
        match self.ast.exprs[syntax] {
            ast::Expr { kind: ast::ExprKind::Index(base, Some(index)), span } => self
                .with_recursion_guard(span, |this| this.check_subscript(base, index, SubscriptPosition::Inner, span)),
            _ => self.check_expr(syntax),
        }
    }

    pub(super) fn check_member_access(&mut self, base: ast::ExprId, path: ast::ExprId, span: Span) -> Result<ExprId> {
        let base = self.check_base_expr(base)?;
        let base = self.deref_constant_buffer(base);
        let ty = self.get_expr_type(base);
        let name = self.ast.get_unqualified_name(path);
        self.index_member(ty, path);
        let length = match self.get_type_kind(ty) {
            TypeKind::Numeric(numeric) => {
                let swizzle = self.check_swizzle(base, numeric, name)?;
                self.index_reference(name, Span::NONE, Referent::Swizzle(self.get_expr_type(swizzle)), Role::Use);
                return Ok(swizzle);
            }
            TypeKind::Record(record) => {
                return match self.resolve_record_member(record, path)? {
                    Entity::Field(record, index) => self.build_field_access(base, record, index, span),
                    entity => self.build_entity_reference(entity, path),
                };
            }
            TypeKind::Object(_)
                if self.find_double_subscript_method(ty).is_some_and(|method| method.0 == &self.names[name.symbol]) =>
            {
                let ty = self.program.types.intern_type(TypeKind::Transient(Transient::Levels));
                return Ok(self.add_expr(ExprKind::Ignore(base), ty, span));
            }
            TypeKind::Object(object) if object.class.is_patch() => Some(object.integer_argument),
            TypeKind::Array(_, length) if !self.is_version_at_least(LanguageVersion::V2017) => length,
            _ => None,
        };
        match length {
            Some(length) if &self.names[name.symbol] == "Length" => {
                Ok(self.add_expr(ExprKind::Constant(length.into()), Type::UINT, span))
            }
            _ => Err(self.build_no_member_error(ty, name, [])),
        }
    }

    #[cold]
    pub(super) fn build_no_member_error<'n>(
        &self,
        ty: Type,
        name: Name,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Box<Diagnostic> {
        let text = &self.names[name.symbol];
        Diagnostic::error(name.span, format!("no member named '{text}' in '{}'", self.format_type(ty)))
            .with_suggestion(text, candidates)
    }

    /// Resolves the member `path` of `record`. `path` may be qualified by a base, as in `object.Base::name`.
    pub(in crate::check) fn resolve_record_member(&mut self, record: RecordId, path: ast::ExprId) -> Result<Entity> {
        let name = self.ast.get_unqualified_name(path);
        let scope = self.program.records[record].scope;
        self.instantiate_record(record, name.span)?;
        let member_scope = self.resolve_qualifier(path)?.unwrap_or(scope);
        let member = self.lookup_member(member_scope, name.symbol, LookupKind::Any);
        let context = NameContext::Member(self.get_record_type(record));
        self.index_lookup(LookupSite { context, scope: Some(member_scope) }, name, member);
        match member {
            Some(Entity::Poisoned) => Err(Diagnostic::new_cascading_error()),
            Some(entity) => Ok(entity),
            None if self.records[record.index()].is_invalid
                || self.diagnostics.recovery.may_hide_declaration(name.symbol) =>
            {
                Err(Diagnostic::new_cascading_error())
            }
            None => {
                let ty = self.get_record_type(record);
                Err(self.build_no_member_error(ty, name, self.iter_scope_names(Some(scope))))
            }
        }
    }

    /// Returns the subobject of `object` that has type `record`: the object itself, a base or an anonymous member.
    #[inline]
    pub(super) fn convert_to_record(&mut self, object: ExprId, record: RecordId, span: Span) -> Result<ExprId> {
        let from = self.get_expr_type(object);
        let to = self.get_record_type(record);
        match self.find_subobject(object, to, span) {
            Some(subobject) => Ok(subobject),
            None => bail!(
                span,
                "cannot access a member of '{}' through an object of type '{}'",
                self.format_type(to),
                self.format_type(from)
            ),
        }
    }

    fn find_subobject(&mut self, object: ExprId, target_type: Type, span: Span) -> Option<ExprId> {
        if self.get_expr_type(object) == target_type {
            return Some(object);
        }
        let record = self.program.types.get_record(self.get_expr_type(object))?;
        (0..self.program.records[record].fields.len()).find_map(|index| {
            let Field { variable, is_base, .. } = self.program.records[record].fields[index];
            if !is_base && variable.name != Symbol::default() {
                return None;
            }
            let subobject = self.add_expr(ExprKind::Field(object, index as u32), variable.ty, span);
            self.find_subobject(subobject, target_type, span)
        })
    }

    pub(super) fn build_field_access(
        &mut self,
        object: ExprId,
        record: RecordId,
        index: u32,
        span: Span,
    ) -> Result<ExprId> {
        let object = self.convert_to_record(object, record, span)?;
        Ok(self.add_expr(
            ExprKind::Field(object, index),
            self.program.records[record].fields[index as usize].variable.ty,
            span,
        ))
    }

    pub(super) fn check_swizzle(&mut self, base: ExprId, numeric: Numeric, name: Name) -> Result<ExprId> {
        let text = &self.names[name.symbol];
        let indices = match numeric.shape {
            Shape::Matrix(rows, columns) => parse_matrix_swizzle(text.as_bytes(), rows, columns),
            shape if shape.is_long_vector() => None,
            _ => parse_vector_swizzle(text.as_bytes()),
        };
        let is_valid = |indices: &ComponentIndices| {
            (1..=4).contains(&indices.len())
                && indices.iter().all(|&index| u32::from(index) < numeric.shape.count_components())
        };
        let Some(indices) = indices.filter(is_valid) else {
            let error = Diagnostic::error(name.span, format!("invalid swizzle '{text}' for type '{numeric}'"));
            return Err(error.with_extent(Extent::Token));
        };
        let shape = if indices.len() == 1 { Shape::Scalar } else { Shape::Vector(indices.len() as u16) };
        let swizzle =
            self.build_swizzle(base, Components::new(indices.into_iter().map(u32::from)), Numeric { shape, ..numeric });
        self.program.exprs[swizzle].span = name.span;
        Ok(swizzle)
    }

    /// Builds a node that selects `components` from `base`. Composes nested swizzles and folds scalar constants.
    pub(super) fn build_swizzle(&mut self, base: ExprId, components: Components, result: Numeric) -> ExprId {
        let Expr { kind, span, .. } = self.program.exprs[base];
        let (base, components) = match kind {
            ExprKind::Swizzle(inner, inner_components) => (
                inner,
                Components::new(
                    components.iter_indices(result.shape.count_components()).map(|index| inner_components.get(index)),
                ),
            ),
            _ => (base, components),
        };
        let constant = if result.shape == Shape::Scalar { self.program.get_folded_bits(base) } else { None };
        self.add_expr(constant.map_or(ExprKind::Swizzle(base, components), ExprKind::Constant), result.into(), span)
    }

    /// Returns the name of the double-subscript member of `texture` (`mips` or `sample`) and the intrinsic method that
    /// implements it.
    fn find_double_subscript_method(&self, texture: Type) -> Option<(&'static str, &'static str)> {
        let class = self.program.types.get_object(texture)?.class;
        let pairs = [("mips", intrinsics::MIPS), ("sample", intrinsics::SAMPLE)];
        pairs.into_iter().find(|pair| intrinsics::find_method_overloads(class, pair.1).next().is_some())
    }

    pub(super) fn check_subscript(
        &mut self,
        base: ast::ExprId,
        index: ast::ExprId,
        position: SubscriptPosition,
        span: Span,
    ) -> Result<ExprId> {
        let base = match self.ast.exprs[base].kind {
            ast::ExprKind::Name(_) => match self.resolve_name(base, LookupKind::Any) {
                Ok(Entity::BuiltIn(BuiltIn::Heap { is_sampler })) => {
                    return self.check_heap_subscript(is_sampler, index, span);
                }
                entity => entity.and_then(|entity| self.build_entity_reference(entity, base)),
            },
            _ => self.check_base_expr(base),
        };
        let base = base.map_err(|error| self.check_remaining_operands(error, &[index]))?;
        let base = self.decode_string(base)?;
        let index = self.check_expr(index)?;
        self.check_bounds(base, index, position, span)?;
        self.build_subscript(base, index, span)
    }

    /// Diagnoses an out-of-bounds constant `index`. As in DXC, only the last subscript of an access chain can be an
    /// error.
    fn check_bounds(&mut self, base: ExprId, index: ExprId, position: SubscriptPosition, span: Span) -> Result<()> {
        if self.context.is_unreachable {
            return Ok(());
        }
        let Some(index_value) = self.get_folded_integer(index) else { return Ok(()) };
        let Expr { kind, ty, .. } = self.program.exprs[base];
        let length = match self.get_type_kind(ty) {
            // A one-element array field may be used as a flexible array member that spans the rest of a buffer.
            TypeKind::Array(_, Some(1)) if matches!(kind, ExprKind::Field(..)) => u32::MAX,
            TypeKind::Array(_, length) => length.unwrap_or(u32::MAX),
            TypeKind::Numeric(Numeric { shape: Shape::Vector(length), .. }) => length.into(),
            TypeKind::Numeric(Numeric { shape: Shape::Matrix(rows, _), .. }) => rows.into(),
            _ => return Ok(()),
        };
        if !(0..i64::from(length)).contains(&index_value) {
            let message = format!("index {index_value} is out of bounds for type '{}'", self.format_type(ty));
            ensure!(
                position == SubscriptPosition::Inner || !self.is_version_at_least(LanguageVersion::V2017),
                span,
                "{message}"
            );
            let warning =
                if position == SubscriptPosition::Inner { Warning::InnerArrayBounds } else { Warning::ArrayBounds };
            self.diagnostics.report_warning(warning, span, message);
        }
        Ok(())
    }

    fn check_heap_subscript(&mut self, is_sampler: bool, index: ast::ExprId, span: Span) -> Result<ExprId> {
        let index = self.check_expr(index)?;
        let index = self.convert_expr(index, Type::UINT, ConversionMode::Operand, span)?;
        let ty = self.program.types.intern_type(TypeKind::Transient(Transient::HeapEntry { is_sampler }));
        Ok(self.add_expr(ExprKind::HeapEntry(index), ty, span))
    }

    #[inline(never)]
    fn build_subscript(&mut self, base: ExprId, index: ExprId, span: Span) -> Result<ExprId> {
        if let Some(call) = self.try_overloaded_operator("[]", &[base, index], span)? {
            return Ok(call);
        }
        let Expr { kind, ty, .. } = self.program.exprs[base];
        let type_kind = self.get_type_kind(ty);
        if matches!(type_kind, TypeKind::Array(..) | TypeKind::Numeric(Numeric { shape: Shape::Vector(5..), .. }))
            && self.program.get_folded_bits(index).is_none()
            && let Some(local) = self.find_root_local_mut(base)
        {
            local.is_indexed = true;
        }
        match (type_kind, kind) {
            (TypeKind::Array(element, _), _) => self.build_element_access(base, index, element, span),
            (TypeKind::Numeric(Numeric { scalar, shape: Shape::Vector(_) }), _) => {
                let base = self.concretize_literal(base);
                self.build_element_access(base, index, Type::from_scalar(scalar.to_concrete()), span)
            }
            (TypeKind::Numeric(Numeric { scalar, shape: Shape::Matrix(_, columns) }), _) => {
                self.build_element_access(base, index, Type::new(scalar, Shape::Vector(columns.into())), span)
            }
            (TypeKind::Object(_), _) => self.check_object_subscript(intrinsics::SUBSCRIPT, base, &[index], span),
            (TypeKind::Transient(Transient::Levels), ExprKind::Ignore(texture)) => {
                let ty = self.program.types.intern_type(TypeKind::Transient(Transient::Level));
                Ok(self.add_expr(ExprKind::Comma(texture, index), ty, span))
            }
            (TypeKind::Transient(Transient::Level), ExprKind::Comma(texture, level)) => {
                let method = self
                    .find_double_subscript_method(self.get_expr_type(texture))
                    .expect("the member access checked the texture type")
                    .1;
                self.check_object_subscript(method, texture, &[level, index], span)
            }
            _ => bail!(span, "subscripted value of type '{}' is not an array, matrix or vector", self.format_type(ty)),
        }
    }

    fn build_element_access(&mut self, base: ExprId, index: ExprId, element: Type, span: Span) -> Result<ExprId> {
        let Some(Numeric { scalar, .. }) = self
            .program
            .get_numeric_type(self.get_expr_type(index))
            .filter(|numeric| numeric.shape.count_components() == 1)
        else {
            bail!(span, "subscript index must be a scalar, not '{}'", self.format_type(self.get_expr_type(index)))
        };
        self.reject_scoped_enum(index, "a subscript")?;
        let scalar = if scalar.is_integer() { scalar.to_concrete() } else { Scalar::Uint };
        let index = self.convert_expr(index, Type::from_scalar(scalar), ConversionMode::Cast, span)?;
        Ok(self.add_expr(ExprKind::Index(base, index), element, span))
    }
}
