//! Struct, class and interface declarations.

use crate::attribute::AttributeTarget;
use crate::check::symbol_table::{Entity, LookupKind};
use crate::check::template::{TemplateArguments, TemplateId};
use crate::check::{Checker, QualifiedType};
use crate::{
    BitField, Field, Modifiers, Name, Program, Record, RecordId, Scope, ScopeId, Shape, Type, TypeKind, Variable,
};
use hlslc_ast as ast;
use hlslc_support::{Id, LanguageVersion, List, Result, Span, Symbol, bail, ensure, limits};

/// Per-struct state that is private to the checker.
pub(in crate::check) struct RecordInfo {
    pub is_interface: bool,
    /// Whether checking of the definition has started.
    pub is_defined: bool,
    /// Whether a member declaration had an error, so the member list may be incomplete.
    pub is_invalid: bool,
    pub nesting_depth: usize,
    /// The leaf count, with each nested empty struct counted as one leaf.
    pub weighted_leaf_count: u64,
    /// The end offset of the last field and the maximum field alignment, in bytes. `None` if the struct contains
    /// objects.
    pub layout: Option<(u64, u64)>,
    /// The size and the used bit count of the current bit-field storage unit.
    bit_field_unit: (u8, u8),
    pub instance: Option<(TemplateId, TemplateArguments)>,
    /// The definition of a member struct of a template instance, which is instantiated when its members are required.
    pub deferred_definition: Option<Id<ast::Record>>,
}

impl Checker<'_> {
    pub(in crate::check) fn create_record(&mut self, name: Name, parent: ScopeId) -> RecordId {
        let id = self.program.records.next_id();
        let scope = self.program.scopes.add(Scope {
            name: name.symbol,
            parent: Some(parent),
            record: Some(id),
            is_namespace: false,
        });
        let ty = self.program.types.intern_type(TypeKind::Record(id));
        self.records.push(RecordInfo {
            is_interface: false,
            is_defined: false,
            is_invalid: false,
            nesting_depth: 1,
            weighted_leaf_count: 0,
            layout: Some((0, 1)),
            bit_field_unit: (0, 0),
            instance: None,
            deferred_definition: None,
        });
        self.program.records.add(Record {
            name: name.symbol,
            ty,
            is_class: false,
            built_in: None,
            scope,
            fields: Vec::new(),
            annotations: Program::NO_ANNOTATIONS,
            arguments: Vec::new(),
            is_complete: false,
            leaf_count: 0,
            field_leaf_offsets: Vec::new(),
            has_objects: false,
            non_interface_type: None,
            span: name.span,
        })
    }

    #[inline]
    pub(in crate::check) fn get_record_type(&self, record: RecordId) -> Type {
        self.program.records[record].ty
    }

    /// Checks a struct declaration without declarators: `struct Name;` or `struct Name { … };`.
    pub(super) fn check_standalone_record(&mut self, syntax: Id<ast::Record>) -> Result<()> {
        let ty = self.declare_record(syntax)?;
        let ast::Record { name, span, .. } = self.ast.records[syntax];
        // The members of an anonymous struct are injected into the enclosing struct.
        if let (None, Some(outer), Some(inner)) = (name, self.get_current_record(), self.program.types.get_record(ty)) {
            self.symbols.import_scope(self.program.records[outer].scope, self.program.records[inner].scope, false);
            self.embed_record(outer, inner, false, span)?;
        }
        Ok(())
    }

    /// Checks a struct used as a type specifier. Without a member list, `struct Name` may refer to a struct in an outer
    /// scope.
    pub(in crate::check) fn check_record_specifier(&mut self, syntax: Id<ast::Record>) -> Result<Type> {
        if let ast::Record { name: Some(path), members: None, .. } = self.ast.records[syntax]
            && let Ok(Entity::Type(qualified)) = self.resolve_name(path, LookupKind::Type)
        {
            let is_record = self.program.types.get_record(qualified.ty).is_some();
            ensure!(is_record, self.get_span(path), "'{}' is not a struct type", self.format_type(qualified.ty));
            return Ok(qualified.ty);
        }
        self.declare_record(syntax)
    }

    fn declare_record(&mut self, syntax: Id<ast::Record>) -> Result<Type> {
        let ast::Record { name: path, members, span, .. } = self.ast.records[syntax];
        let name = path.map_or(Name { symbol: Symbol::default(), span }, |path| self.ast.get_unqualified_name(path));
        let previous = match path {
            Some(path) if !matches!(self.ast.exprs[path].kind, ast::ExprKind::Name(_)) => {
                Some(self.resolve_name(path, LookupKind::Type)?)
            }
            _ => self.lookup_type_in_current_scope(name.symbol),
        };
        let record = match previous {
            None | Some(Entity::Poisoned) => {
                let parent = self.get_or_create_enclosing_scope();
                let record = self.create_record(name, parent);
                self.declare_name(name, Entity::Type(self.get_record_type(record).into()))?;
                record
            }
            Some(entity) => {
                self.index_redeclaration(self.context.scope, name, entity);
                let record = if let Entity::Type(qualified) = entity {
                    self.program.types.get_record(qualified.ty)
                } else {
                    None
                };
                let is_redeclarable = |record: &RecordId| members.is_none() || !self.records[record.index()].is_defined;
                record.filter(is_redeclarable).ok_or_else(|| self.build_redefinition_error(name, entity))?
            }
        };
        let scope = self.program.records[record].scope;
        if members.is_some()
            && previous.is_some()
            && self.symbols.find_template_point(&self.program.scopes, scope).is_some()
        {
            // The definition of a member of an instance can follow the template.
            self.symbols.set_declaration_point(scope, self.get_declaration_point());
        }
        let is_instance_member = self.context.in_template && self.get_current_record().is_some();
        if is_instance_member && path.is_some() && members.is_some() {
            self.records[record.index()].deferred_definition = Some(syntax);
        } else {
            self.define_record(record, syntax, self.context.in_template);
        }
        Ok(self.get_record_type(record))
    }

    pub(in crate::check) fn define_record(&mut self, record: RecordId, syntax: Id<ast::Record>, in_template: bool) {
        let ast::Record { is_interface, is_class, attributes, bases, members, span, .. } = self.ast.records[syntax];
        let Some(members) = members else { return };
        let Record { name, scope, .. } = self.program.records[record];
        (self.program.records[record].is_class, self.records[record.index()].is_interface) = (is_class, is_interface);
        let is_outermost = self.get_current_record().is_none();
        let first_method = self.deferred_methods.len();
        (self.records[record.index()].is_defined, self.program.records[record].span) = (true, span);
        self.with_scope(scope, in_template, |this| {
            let annotations = this.check_annotations(attributes, List::EMPTY, AttributeTarget::RECORD);
            this.program.records[record].annotations =
                this.recover_from_error(annotations).unwrap_or(Program::NO_ANNOTATIONS);
            for &base in &this.ast.expr_lists[bases] {
                let result = this.add_base(record, base);
                this.records[record.index()].is_invalid |= this.recover_from_error(result).is_none();
            }
            if name != Symbol::default() {
                this.symbols.insert_entity(scope, name, Entity::Type(this.get_record_type(record).into()));
            }
            this.check_declarations(members);
        });
        self.program.records[record].is_complete = true;
        if is_outermost {
            self.bind_deferred_templates();
            for method in self.deferred_methods.split_off(first_method) {
                self.check_function_body(method);
            }
        }
    }

    fn add_base(&mut self, record: RecordId, path: ast::ExprId) -> Result<()> {
        let ty = self.resolve_type_expr(path)?.ty;
        let span = self.get_span(path);
        ensure!(
            !self.records[record.index()].is_interface,
            span,
            "an interface cannot have a base type, found '{}'",
            self.format_type(ty)
        );
        let Some(base) = self.program.types.get_record(ty) else {
            bail!(span, "base specifier must name a struct or an interface, not '{}'", self.format_type(ty))
        };
        ensure!(
            self.program.records[base].span != Span::NONE,
            span,
            "cannot inherit from built-in type '{}'",
            self.format_type(ty)
        );
        self.instantiate_record(base, span)?;
        if !self.records[base.index()].is_interface {
            self.require_complete_type(ty, span)?;
            ensure!(
                self.program.records[record].fields.is_empty(),
                span,
                "multiple concrete base types specified: cannot also inherit from '{}'",
                self.format_type(ty)
            );
            let is_dependent = self.bindings.is_dependent_base(path);
            self.symbols.import_scope(
                self.program.records[record].scope,
                self.program.records[base].scope,
                is_dependent,
            );
            self.embed_record(record, base, true, span)?;
        }
        Ok(())
    }

    /// Adds `inner` to `outer` as a base or anonymous field.
    fn embed_record(&mut self, outer: RecordId, inner: RecordId, is_base: bool, span: Span) -> Result<()> {
        let Record { name, ty, .. } = self.program.records[inner];
        let variable = Variable { name, ty, modifiers: Modifiers::empty(), annotations: Program::NO_ANNOTATIONS, span };
        self.add_field(outer, Field { variable, is_base, bits: None })
    }

    pub(super) fn declare_field(
        &mut self,
        record: RecordId,
        spec: ast::TypeId,
        base: QualifiedType,
        declarator: &ast::Declarator,
    ) -> Result<()> {
        let width = self.ast.expr_lists[declarator.annotations]
            .iter()
            .copied()
            .find(|&annotation| self.is_bit_width(annotation, base.ty));
        let annotations = if width.is_some() { List::EMPTY } else { declarator.annotations };
        let variable =
            self.build_variable(spec, base, &ast::Declarator { annotations, ..*declarator }, AttributeTarget::FIELD)?;
        let span = variable.span;
        ensure!(
            width.is_some() || variable.name != Symbol::default(),
            span,
            "field declaration requires a name after type '{}'",
            self.format_type(variable.ty)
        );
        ensure!(
            declarator.initializer.is_none(),
            span,
            "field '{}' cannot have an initializer",
            &self.names[variable.name]
        );
        ensure!(
            width.is_none() || declarator.annotations.len() == 1,
            span,
            "bit-field '{}' cannot have a semantic",
            &self.names[variable.name]
        );
        ensure!(
            !self.ast.types[spec].modifiers.contains(Modifiers::CONST),
            span,
            "non-static field '{}' cannot be 'const'",
            &self.names[variable.name]
        );
        self.require_sized_type(variable.ty, span)?;
        let bits = width.map(|width| self.layout_bit_field(record, &variable, width)).transpose()?;
        if bits.is_none() {
            self.records[record.index()].bit_field_unit = (0, 0);
        }
        // A zero-width bit-field only terminates the current storage unit, so it is omitted when no unit is in
        // progress.
        let is_redundant_padding = bits.is_some_and(|bits| bits.offset + bits.width == 0);
        if is_redundant_padding { Ok(()) } else { self.add_field(record, Field { variable, is_base: false, bits }) }
    }

    /// Returns whether the colon `annotation` is a bit-field width rather than a semantic or a register binding.
    fn is_bit_width(&mut self, annotation: ast::ExprId, ty: Type) -> bool {
        let is_integer = self
            .program
            .get_numeric_type(ty)
            .is_some_and(|numeric| numeric.shape == Shape::Scalar && !numeric.scalar.is_float());
        match self.ast.exprs[annotation].kind {
            ast::ExprKind::Name(name) => {
                let allows_bit_field = is_integer && self.is_version_at_least(LanguageVersion::V2021);
                allows_bit_field && matches!(self.lookup_unqualified(name, LookupKind::Any), Some(Entity::Constant(..)))
            }
            kind => !matches!(kind, ast::ExprKind::Call(..)),
        }
    }

    fn layout_bit_field(&mut self, record: RecordId, variable: &Variable, syntax: ast::ExprId) -> Result<BitField> {
        let span = self.get_span(syntax);
        self.require_version(LanguageVersion::V2021, "bit-fields", span)?;
        self.encode_integer(variable.ty, 0, span)?;
        let unit_bits = self.compute_size_and_alignment(variable.ty).map_or(0, |(size, _)| size as u8 * 8);
        let width = self.evaluate_integer_constant(syntax, "bit-field width")?;
        let is_named = variable.name != Symbol::default();
        ensure!(
            (is_named.into()..=unit_bits.into()).contains(&width),
            span,
            "invalid bit-field width {width}; expected 1 to {unit_bits}"
        );
        let width = width as u8;
        let current_unit = &mut self.records[record.index()].bit_field_unit;
        let offset =
            if current_unit.0 == unit_bits && current_unit.1 + width <= unit_bits { current_unit.1 } else { 0 };
        *current_unit = if width == 0 { (0, 0) } else { (unit_bits, offset + width) };
        Ok(BitField { offset: offset.min(unit_bits - 1), width })
    }

    pub(in crate::check) fn add_field(&mut self, record: RecordId, field: Field) -> Result<()> {
        let Variable { name: symbol, ty, span, .. } = field.variable;
        let Record { scope, leaf_count: leaves, ref fields, .. } = self.program.records[record];
        let index = fields.len() as u32;
        let total_leaf_count = leaves + self.program.count_leaves(ty);
        let nesting_depth = self.compute_nesting_depth(ty) + 1;
        let weighted_leaf_count = self.records[record.index()].weighted_leaf_count + self.count_weighted_leaves(ty);
        self.check_type_size_limit(weighted_leaf_count, span)?;
        self.check_nesting_limit(nesting_depth, span)?;
        if !field.is_base {
            self.declare_in_scope(scope, Name { symbol, span }, Entity::Field(record, index))?;
        }
        let layout = self.compute_size_and_alignment(ty);
        let has_objects = self.program.has_objects(ty);
        let non_interface_type = self.program.find_non_interface_type(ty);
        let info = &mut self.records[record.index()];
        info.nesting_depth = info.nesting_depth.max(nesting_depth);
        info.weighted_leaf_count = weighted_leaf_count;
        if field.bits.is_none_or(|bits| bits.offset == 0) {
            let append = |((end, max_alignment), (size, alignment)): ((u64, u64), (u64, u64))| {
                (
                    end.next_multiple_of(alignment).saturating_add(size).min(u32::MAX.into()),
                    max_alignment.max(alignment),
                )
            };
            info.layout = info.layout.zip(layout).map(append);
        }
        let record = &mut self.program.records[record];
        record.fields.push(field);
        record.field_leaf_offsets.push(leaves);
        record.leaf_count = total_leaf_count;
        record.has_objects |= has_objects;
        record.non_interface_type = record.non_interface_type.or(non_interface_type);
        Ok(())
    }

    pub(in crate::check) fn check_nesting_limit(&self, depth: usize, span: Span) -> Result<()> {
        ensure!(
            depth <= limits::MAX_NESTING_DEPTH,
            span,
            "type nesting depth exceeds the limit of {}, found {depth}",
            limits::MAX_NESTING_DEPTH
        );
        Ok(())
    }
}
