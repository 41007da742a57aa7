//! Declares and resolves names in the current context, and reports the errors of both.

use super::indexer::LookupSite;
use super::symbol_table::{Callee, DeclarationPoint, Entity, LookupFilter, LookupKind, Redefinition};
use super::{Checker, Context, QualifiedType};
use crate::index::{NameContext, Role};
use crate::{Name, Program, Scope, ScopeId, Transient, TypeKind, Variable};
use hlslc_ast as ast;
use hlslc_intrinsics::Namespace;
use hlslc_support::{Diagnostic, Extent, Result, Span, Symbol, Warning, bail, limits, sym};

impl Checker<'_> {
    pub(super) fn create_scope(&mut self, name: Symbol, parent: ScopeId) -> ScopeId {
        self.program.scopes.add(Scope { name, parent: Some(parent), record: None, is_namespace: false })
    }

    /// Returns the parent scope for a new declaration. Inside a function, this is a synthesized scope with the visible
    /// local names.
    pub(super) fn get_or_create_enclosing_scope(&mut self) -> ScopeId {
        if self.context.function.is_none() {
            return self.context.scope;
        }
        let Context { scope, first_binding, block_start: block, local_scope, .. } = self.context;
        let (scope, copied) = match local_scope.unwrap_or((scope, first_binding)) {
            (scope, copied) if copied > block => (scope, copied),
            (outer, copied) => (self.create_scope(Symbol::default(), outer), copied),
        };
        self.context.local_scope = Some((scope, self.symbols.get_binding_count()));
        self.symbols.copy_bindings_to_scope(copied, scope);
        scope
    }

    /// Declares `name` as `entity` in the current block or scope.
    pub(super) fn declare_name(&mut self, name: Name, entity: Entity) -> Result<()> {
        if self.context.function.is_none() {
            return self.declare_in_scope(self.context.scope, name, entity);
        }
        self.index_declaration(None, name, entity);
        match self.symbols.declare_local(self.context.block_start, name, entity) {
            Err(Redefinition::Conflict(old)) => return Err(self.build_redefinition_error(name, old)),
            Err(Redefinition::LoopVariable) => self.warn_for_redefinition(name),
            Ok(()) => {}
        }
        Ok(())
    }

    fn warn_for_redefinition(&mut self, name: Name) {
        let message = format!(
            "redefinition of '{}'; before HLSL 2021, a 'for' loop variable is declared in the enclosing scope",
            &self.names[name.symbol]
        );
        self.diagnostics.report_warning(Warning::ForRedefinition, name.span, message);
    }

    /// Marks the `for` variables bound from index `first_binding` as leaked into the enclosing block (before HLSL
    /// 2021), and warns about redefinitions.
    pub(super) fn leak_loop_variables(&mut self, first_binding: u32) {
        for local in self.symbols.leak_bindings(first_binding, self.context.block_start) {
            let Variable { name: symbol, span, .. } = self.program.locals[local].variable;
            self.warn_for_redefinition(Name { symbol, span });
        }
    }

    pub(super) fn declare_in_scope(&mut self, scope: ScopeId, name: Name, entity: Entity) -> Result<()> {
        self.index_declaration(Some(scope), name, entity);
        let result = self.symbols.declare_member(scope, name.symbol, entity);
        result.map_err(|old| self.build_redefinition_error(name, old))
    }

    pub(super) fn declare_overload(&mut self, scope: ScopeId, name: Name, callee: Callee) -> Result<()> {
        self.index_callee(name, callee, Role::Declaration);
        let overload_set = self.symbols.extend_overload_set(scope, name.symbol, callee);
        self.declare_in_scope(scope, name, overload_set)
    }

    pub(super) fn build_redefinition_error(&self, name: Name, old: Entity) -> Box<Diagnostic> {
        let error = Diagnostic::error(name.span, format!("redefinition of '{}'", &self.names[name.symbol]));
        let span = match old {
            Entity::Local(local) => self.program.locals[local].variable.span,
            Entity::Global(global) => self.program.globals[global].variable.span,
            Entity::Field(record, index) => self.program.records[record].fields[index as usize].variable.span,
            _ => return error,
        };
        error.with_note(span, "previous definition is here")
    }

    /// Looks up the type `symbol` in the current block or scope only.
    pub(super) fn lookup_type_in_current_scope(&self, symbol: Symbol) -> Option<Entity> {
        match self.context.function {
            Some(_) => self.symbols.lookup_local(symbol, self.context.block_start, LookupKind::Type),
            None => self.symbols.lookup_direct(self.context.scope, symbol, LookupKind::Type),
        }
    }

    pub(super) fn lookup_member(&mut self, scope: ScopeId, symbol: Symbol, lookup_kind: LookupKind) -> Option<Entity> {
        let filter = self.build_lookup_filter(lookup_kind, true);
        self.symbols.lookup_member(&self.program.scopes, scope, symbol, filter)
    }

    #[inline]
    fn build_lookup_filter(&self, kind: LookupKind, includes_dependent_bases: bool) -> LookupFilter {
        let point = self.symbols.find_template_point(&self.program.scopes, self.context.scope);
        LookupFilter { kind, point: point.unwrap_or(DeclarationPoint::END), includes_dependent_bases }
    }

    /// Returns the point of a declaration in the current context. In an instance, this is the point of its template.
    pub(super) fn get_declaration_point(&self) -> DeclarationPoint {
        let template_point = self.symbols.find_template_point(&self.program.scopes, self.context.scope);
        template_point.unwrap_or(self.symbols.get_current_point())
    }

    /// Performs unqualified lookup of `symbol` in the current context.
    #[inline]
    pub(super) fn lookup_unqualified(&mut self, symbol: Symbol, lookup_kind: LookupKind) -> Option<Entity> {
        let local = self.symbols.lookup_local(symbol, self.context.first_binding, lookup_kind);
        local.or_else(|| self.lookup_from_scope(self.context.scope, symbol, lookup_kind))
    }

    fn lookup_from_scope(&mut self, scope: ScopeId, symbol: Symbol, lookup_kind: LookupKind) -> Option<Entity> {
        if !self.symbols.is_declared_in_any_scope(symbol) {
            return self.lookup_unqualified_built_in(scope, symbol);
        }
        let mut filter = self.build_lookup_filter(lookup_kind, false);
        let declared = self.symbols.lookup_from_scope(&self.program.scopes, scope, symbol, filter);
        let entity = declared.or_else(|| self.lookup_unqualified_built_in(scope, symbol));
        if entity.is_some() || self.context.in_template {
            return entity;
        }
        // An explicit specialization of a member has no dependent bases.
        filter.includes_dependent_bases = true;
        self.symbols.lookup_from_scope(&self.program.scopes, scope, symbol, filter)
    }

    #[inline]
    fn lookup_unqualified_built_in(&mut self, scope: ScopeId, symbol: Symbol) -> Option<Entity> {
        if let Some(built_in) = self.lookup_built_in(symbol) {
            return Some(built_in);
        }
        [sym::VK, sym::DX].into_iter().find_map(|namespace| {
            let member = self.lookup_built_in_member(namespace, symbol)?;
            self.symbols.is_built_in_namespace_visible(&self.program.scopes, scope, namespace).then_some(member)
        })
    }

    /// Resolves the name or qualified `path` to an entity. Instantiates all templates except function templates.
    #[inline]
    pub(super) fn resolve_name(&mut self, path: ast::ExprId, lookup_kind: LookupKind) -> Result<Entity> {
        let ast::Expr { kind, span } = self.ast.exprs[path];
        let entity = match kind {
            ast::ExprKind::Name(symbol) => {
                let entity = self.lookup_unqualified(symbol, lookup_kind);
                let site = LookupSite { context: NameContext::Unqualified, scope: Some(self.context.scope) };
                self.index_lookup(site, Name { symbol, span }, entity);
                if self.has_global_using_directive {
                    self.check_unambiguous(Name { symbol, span }, entity, lookup_kind)?;
                }
                entity.ok_or_else(|| self.build_undeclared_error(symbol, lookup_kind, span))?
            }
            _ => self.with_recursion_guard(span, |this| this.resolve_path(kind, lookup_kind, span))?,
        };
        if entity == Entity::Poisoned { Err(Diagnostic::new_cascading_error()) } else { Ok(entity) }
    }

    /// Checks that the global `using namespace` directives do not make `name`, which resolves to `entity`, ambiguous.
    fn check_unambiguous(&self, name: Name, entity: Option<Entity>, lookup_kind: LookupKind) -> Result<()> {
        let Some(entity @ (Entity::Global(_) | Entity::Constant(..) | Entity::Type(_))) = entity else { return Ok(()) };
        let is_global_lookup = self.context.scope == Program::GLOBAL_SCOPE
            && self.symbols.is_declared_in_any_scope(name.symbol)
            && self.symbols.lookup_local(name.symbol, self.context.first_binding, lookup_kind).is_none();
        if !is_global_lookup {
            return Ok(());
        }
        for scope in self.symbols.collect_imports(Program::GLOBAL_SCOPE) {
            let is_same = match (entity, self.symbols.lookup_direct(scope, name.symbol, lookup_kind)) {
                (Entity::Type(first), Some(Entity::Type(second))) => first.ty == second.ty,
                (_, other) => other.is_none_or(|other| other == entity || other == Entity::Poisoned),
            };
            if !is_same {
                let other = self.program.format_qualified_name(scope, name.symbol, self.names);
                bail!(
                    name.span,
                    "reference to '{}' is ambiguous; it can also refer to '{other}'",
                    &self.names[name.symbol]
                );
            }
        }
        Ok(())
    }

    fn resolve_path(&mut self, path: ast::ExprKind, lookup_kind: LookupKind, span: Span) -> Result<Entity> {
        match path {
            ast::ExprKind::Scoped(None, symbol) => {
                let entity = self.lookup_from_scope(Program::GLOBAL_SCOPE, symbol, lookup_kind);
                let site =
                    LookupSite { context: NameContext::Qualified(sym::EMPTY), scope: Some(Program::GLOBAL_SCOPE) };
                self.index_lookup(site, Name { symbol, span }, entity);
                entity.ok_or_else(|| self.build_undeclared_error(symbol, lookup_kind, span))
            }
            ast::ExprKind::Scoped(Some(outer), symbol) => {
                let entity = self.resolve_name(outer, LookupKind::Type)?;
                if let Entity::Type(qualified) = entity
                    && let (TypeKind::Transient(Transient::IntegralConstant { ty, value, .. }), "value") =
                        (self.get_type_kind(qualified.ty), &self.names[symbol])
                {
                    return Ok(Entity::Constant(ty, value));
                }
                let scope = self.get_entity_scope(entity, self.get_span(outer))?;
                let declared = scope.and_then(|scope| self.lookup_member(scope, symbol, lookup_kind));
                let name = self.ast.get_unqualified_name(outer).symbol;
                let member = declared
                    .or_else(|| self.lookup_built_in_member(name, symbol))
                    .or_else(|| self.lookup_static_method(entity, symbol));
                self.index_lookup(
                    LookupSite { context: NameContext::Qualified(name), scope },
                    Name { symbol, span },
                    member,
                );
                member.ok_or_else(|| self.build_no_scope_member_error(name, scope, symbol, span))
            }
            ast::ExprKind::Template(name, arguments) => {
                let entity = self.resolve_name(name, lookup_kind)?;
                let is_variable = matches!(entity, Entity::Global(_) | Entity::Constant(..));
                let entity =
                    if is_variable { self.resolve_name(name, LookupKind::Type).unwrap_or(entity) } else { entity };
                self.apply_template(entity, &self.ast.expr_lists[arguments], self.ast.get_unqualified_name(name))
            }
            ast::ExprKind::Type(spec) => self.resolve_type_spec(spec).map(Entity::Type),
            _ => bail!(span, "expected identifier"),
        }
    }

    /// Returns the scope of `entity` when used as a `::` qualifier, or `None` for a built-in namespace.
    pub(super) fn get_entity_scope(&mut self, entity: Entity, span: Span) -> Result<Option<ScopeId>> {
        match entity {
            Entity::Namespace(scope) => Ok(Some(scope)),
            Entity::Type(QualifiedType { ty, .. }) => match self.get_type_kind(ty) {
                TypeKind::Record(record) => {
                    self.instantiate_record(record, span)?;
                    Ok(Some(self.program.records[record].scope))
                }
                TypeKind::Enum(id) => Ok(Some(self.program.enums[id].scope)),
                _ => Ok(None),
            },
            Entity::Template(_) => bail!(span, "template name before '::' requires template arguments"),
            _ => Ok(None),
        }
    }

    /// Resolves the qualifier of a declared name such as `a::b::name`. Returns `None` if `path` is unqualified.
    pub(super) fn resolve_qualifier(&mut self, path: ast::ExprId) -> Result<Option<ScopeId>> {
        match self.ast.exprs[path].kind {
            ast::ExprKind::Template(name, _) => self.resolve_qualifier(name),
            ast::ExprKind::Scoped(None, _) => Ok(Some(Program::GLOBAL_SCOPE)),
            ast::ExprKind::Scoped(Some(outer), _) => {
                let entity = self.resolve_name(outer, LookupKind::Type)?;
                let span = self.get_span(outer);
                let Some(scope) = self.get_entity_scope(entity, span)? else {
                    bail!(
                        span,
                        "expected a struct or namespace name before '::', found '{}'",
                        &self.names[self.ast.get_unqualified_name(outer).symbol]
                    )
                };
                Ok(Some(scope))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn iter_scope_names(&self, scope: Option<ScopeId>) -> impl Iterator<Item = &str> {
        self.symbols.iter_members().filter(move |member| Some(member.0) == scope).map(|member| &self.names[member.1])
    }

    #[cold]
    pub(super) fn build_no_scope_member_error(
        &self,
        qualifier: Symbol,
        scope: Option<ScopeId>,
        symbol: Symbol,
        span: Span,
    ) -> Box<Diagnostic> {
        if self.diagnostics.recovery.may_hide_declaration(symbol) || self.bindings.is_rejected(span) {
            return Diagnostic::new_cascading_error();
        }
        let outer = &self.names[qualifier];
        let name = &self.names[symbol];
        Diagnostic::error(span, format!("no member named '{name}' in '{outer}'"))
            .with_suggestion(name, self.iter_scope_names(scope))
    }

    #[cold]
    pub(super) fn build_undeclared_error(
        &self,
        symbol: Symbol,
        lookup_kind: LookupKind,
        span: Span,
    ) -> Box<Diagnostic> {
        if self.diagnostics.recovery.may_hide_declaration(symbol) || self.bindings.is_rejected(span) {
            return Diagnostic::new_cascading_error();
        }
        let name = &self.names[symbol];
        let prefix = if lookup_kind == LookupKind::Type { "unknown type name" } else { "use of undeclared identifier" };
        let error = Diagnostic::error(span, format!("{prefix} '{name}'"));
        if let Some(requirement) = super::built_in::find_type_requirement(name, self.options) {
            return Diagnostic::error(span, format!("type '{name}' requires {requirement}")).with_extent(Extent::Token);
        }
        // Skip typo correction during instantiation: substitution failures are not errors and can be frequent.
        if !self.instantiation_stack.is_empty() || self.error_count > limits::MAX_ERRORS || self.diagnostics.is_muted {
            return error.with_extent(Extent::Token);
        }
        let scopes: Vec<_> =
            std::iter::successors(Some(self.context.scope), |&scope| self.program.scopes[scope].parent).collect();
        let declared = self
            .symbols
            .iter_members()
            .filter(|(scope, ..)| scopes.contains(scope))
            .map(|(_, symbol, entity)| (symbol, entity));
        let locals = self.symbols.iter_bindings(self.context.first_binding);
        let user_declared = declared
            .chain(locals)
            .filter(|(_, entity)| entity.matches_lookup_kind(lookup_kind))
            .map(|(symbol, _)| &self.names[symbol]);
        let built_in = super::built_in::collect_built_in_names(lookup_kind == LookupKind::Any);
        let mut candidates: Vec<&str> = user_declared.chain(built_in.iter().map(String::as_str)).collect();
        if lookup_kind == LookupKind::Any {
            candidates
                .extend(hlslc_intrinsics::iter_function_names(Namespace::Global).map(|function| function as &str));
        }
        error.with_suggestion(name, candidates)
    }
}
