//! Records the reference index. Each `index_` method does nothing unless an index was requested.

use super::Checker;
use super::built_in::BuiltIn;
use super::symbol_table::{Callee, Entity, LookupKind};
use crate::index::{CompletionCandidates, NameContext, Reference, ReferenceIndex, Referent, Role};
use crate::{ExprId, FunctionId, Modifiers, Name, Program, ScopeId, Type, TypeKind, Variable};
use hlslc_ast as ast;
use hlslc_support::{Map, Set, Span, Symbol, sym};

/// Maximum number of overloads recorded as candidates for one name.
const MAX_CANDIDATES: usize = 32;

pub(super) struct Indexer {
    pub index: ReferenceIndex,
    /// The identifier that stands at the position of a completion request.
    completion_marker: Option<Symbol>,
    /// The first declaration of each scope member. The flag distinguishes a type from a variable that hides it.
    member_spans: Map<(ScopeId, Symbol, bool), Span>,
    /// The string literals that name a function, which may be declared later.
    function_strings: Vec<(ScopeId, Name)>,
}

impl Indexer {
    pub fn new(completion_marker: Option<Symbol>) -> Self {
        let index = ReferenceIndex::default();
        Self { index, completion_marker, member_spans: Map::default(), function_strings: Vec::new() }
    }
}

/// Where a name is looked up.
#[derive(Clone, Copy)]
pub(super) struct LookupSite {
    pub context: NameContext,
    /// `None` if the context has only built-in members.
    pub scope: Option<ScopeId>,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn index_reference(&mut self, name: Name, declaration: Span, referent: Referent, role: Role) {
        if let Some(indexer) = &mut self.indexer
            && !matches!(name.symbol, sym::EMPTY | sym::ERROR)
        {
            indexer.index.references.push(Reference { name, declaration, referent, role });
        }
    }

    /// Records the declaration of `name` as `entity`, in `scope` or else in the current block.
    #[inline]
    pub(super) fn index_declaration(&mut self, scope: Option<ScopeId>, name: Name, entity: Entity) {
        let Some(indexer) = &mut self.indexer else { return };
        let declaration = match scope {
            Some(scope) => {
                *indexer.member_spans.entry((scope, name.symbol, entity.is_type_or_scope())).or_insert(name.span)
            }
            None => name.span,
        };
        // `index_callee` records functions, because each overload is an entity of its own.
        if !matches!(entity, Entity::Functions(_)) {
            self.index_reference(name, declaration, self.to_referent(entity), Role::Declaration);
        }
    }

    /// Records the later declaration `name` of `entity`.
    pub(super) fn index_redeclaration(&mut self, scope: ScopeId, name: Name, entity: Entity) {
        if self.indexer.is_some() {
            let site = LookupSite { context: NameContext::Unqualified, scope: Some(scope) };
            let declaration = self.find_declaration(site, name.symbol, entity);
            self.index_reference(name, declaration, self.to_referent(entity), Role::Declaration);
        }
    }

    #[inline]
    pub(super) fn index_callee(&mut self, name: Name, callee: Callee, role: Role) {
        if self.indexer.is_none() {
            return;
        }
        let (declaration, referent) = match callee {
            Callee::Function(function) => (self.get_first_declaration_span(function), Referent::Function(function)),
            Callee::Template(template) => (self.templates[template].name.span, Referent::UnresolvedFunction),
            Callee::Poisoned(declaration) => (declaration, Referent::UnresolvedFunction),
            Callee::Imported(_) => return,
        };
        self.index_reference(name, declaration, referent, role);
    }

    fn get_first_declaration_span(&self, function: FunctionId) -> Span {
        self.get_span(self.ast.functions[self.functions[function.index()].first_declaration].declarator.name)
    }

    /// Records that the lookup of `name` at `site` found `entity`.
    #[inline]
    pub(super) fn index_lookup(&mut self, site: LookupSite, name: Name, entity: Option<Entity>) {
        if self.indexer.is_some() {
            self.record_lookup(site, name, entity);
        }
    }

    #[cold]
    fn record_lookup(&mut self, site: LookupSite, name: Name, entity: Option<Entity>) {
        match entity {
            Some(Entity::Functions(list)) => {
                for callee in self.symbols.collect_callees(list).into_iter().take(MAX_CANDIDATES) {
                    self.index_callee(name, callee, Role::Candidate);
                }
            }
            Some(Entity::BuiltIn(BuiltIn::Intrinsic(namespace))) => {
                self.index_reference(name, Span::NONE, Referent::Intrinsic(namespace), Role::Candidate);
            }
            Some(entity) => {
                let declaration = self.find_declaration(site, name.symbol, entity);
                self.index_reference(name, declaration, self.to_referent(entity), Role::Use);
            }
            None => self.record_completion(site, name.symbol),
        }
    }

    /// Records the member `path` of a value of type `ty`, before the access or the call is checked.
    #[inline]
    pub(super) fn index_member(&mut self, ty: Type, path: ast::ExprId) {
        if self.indexer.is_none() {
            return;
        }
        let name = self.ast.get_unqualified_name(path);
        match self.get_type_kind(ty) {
            // The lookup records its result. The caller repeats it and reports any error.
            TypeKind::Record(record) => drop(self.resolve_record_member(record, path)),
            kind => {
                if let TypeKind::Object(object) = kind {
                    self.index_reference(name, Span::NONE, Referent::Method(object.class), Role::Candidate);
                }
                self.record_completion(LookupSite { context: NameContext::Member(ty), scope: None }, name.symbol);
            }
        }
    }

    /// Records the callee `path` of a call whose arguments are invalid.
    pub(super) fn index_unresolved_callee(&mut self, path: ast::ExprId) {
        if self.indexer.is_some() {
            drop(self.resolve_name(path, LookupKind::Any));
        }
    }

    /// Records the value of `variable` if it is a numeric constant with the initializer `value`.
    #[inline]
    pub(super) fn index_constant_value(&mut self, variable: &Variable, value: ExprId) {
        if self.indexer.is_some()
            && variable.modifiers.contains(Modifiers::CONST)
            && self.program.get_numeric_type(variable.ty).is_some()
            && let Some(leaves) = self.evaluate_constant(value)
            && let Some(indexer) = &mut self.indexer
        {
            indexer.index.constant_values.entry(variable.span).or_insert((variable.ty, leaves));
        }
    }

    /// Records the string literal `syntax` as a reference to the function that it names.
    pub(super) fn index_function_string(&mut self, syntax: ast::ExprId) {
        if let Some(indexer) = &mut self.indexer
            && let ast::Expr { kind: ast::ExprKind::String(symbol), span } = self.ast.exprs[syntax]
        {
            indexer.function_strings.push((self.context.scope, Name { symbol, span: span.with_offset(1) }));
        }
    }

    /// Completes the index at the end of the translation unit.
    pub(super) fn finish_index(&mut self) {
        let Some(indexer) = &mut self.indexer else { return };
        for (scope, name) in std::mem::take(&mut indexer.function_strings) {
            let mut scopes = [scope, Program::GLOBAL_SCOPE].into_iter();
            let entity = scopes.find_map(|scope| self.symbols.lookup_direct(scope, name.symbol, LookupKind::Any));
            self.record_lookup(LookupSite { context: NameContext::Unqualified, scope: Some(scope) }, name, entity);
        }
        if self.indexer.as_ref().is_some_and(|indexer| indexer.index.completion.is_none()) {
            let was_muted = std::mem::replace(&mut self.diagnostics.is_muted, true);
            self.index_template_definitions();
            self.diagnostics.is_muted = was_muted;
        }
    }

    /// Returns the scopes that a lookup at `site` searches, in order.
    fn collect_searched_scopes(&self, site: LookupSite) -> Vec<ScopeId> {
        let get_parent = |&scope: &ScopeId| match site.context {
            NameContext::Unqualified => self.program.scopes[scope].parent,
            _ => None,
        };
        std::iter::successors(site.scope, get_parent).flat_map(|scope| self.symbols.collect_imports(scope)).collect()
    }

    fn find_declaration(&self, site: LookupSite, symbol: Symbol, entity: Entity) -> Span {
        match entity {
            Entity::Local(local) => return self.program.locals[local].variable.span,
            Entity::Global(global) => return self.program.globals[global].variable.span,
            Entity::Field(record, index) => return self.program.records[record].fields[index as usize].variable.span,
            _ => {}
        }
        if site.context == NameContext::Unqualified
            && let Some(span) = self.symbols.find_binding_span(self.context.first_binding, symbol, entity)
        {
            return span;
        }
        let Some(indexer) = &self.indexer else { return Span::NONE };
        let find_member = |scope| indexer.member_spans.get(&(scope, symbol, entity.is_type_or_scope())).copied();
        let span = self.collect_searched_scopes(site).into_iter().find_map(find_member);
        // The name of a local struct, or of a base in another scope, is visible without a declaration in any scope.
        let find_record = || {
            let Entity::Type(qualified) = entity else { return None };
            Some(self.program.records[self.program.types.get_record(qualified.ty)?].span)
        };
        span.or_else(find_record).unwrap_or(Span::NONE)
    }

    fn record_completion(&mut self, site: LookupSite, symbol: Symbol) {
        let is_requested =
            |indexer: &Indexer| indexer.completion_marker == Some(symbol) && indexer.index.completion.is_none();
        if !self.indexer.as_deref().is_some_and(is_requested) {
            return;
        }
        let mut entities = Vec::new();
        if site.context == NameContext::Unqualified {
            entities.extend(self.symbols.iter_bindings(self.context.first_binding));
            entities.reverse();
        }
        for scope in self.collect_searched_scopes(site) {
            let first_member = entities.len();
            let members = self.symbols.iter_members().filter(|member| member.0 == scope);
            entities.extend(members.map(|(_, symbol, entity)| (symbol, entity)));
            entities[first_member..].sort_by_key(|entry| &self.names[entry.0]);
        }
        let is_member_access = matches!(site.context, NameContext::Member(_));
        let mut seen_names: Set<Symbol> = [sym::EMPTY, sym::ERROR, symbol].into_iter().collect();
        entities
            .retain(|&(symbol, entity)| !(is_member_access && entity.is_type_or_scope()) && seen_names.insert(symbol));
        let entries = entities.into_iter().map(|(symbol, entity)| (symbol, self.to_referent(entity))).collect();
        if let Some(indexer) = &mut self.indexer {
            indexer.index.completion = Some(CompletionCandidates { context: site.context, entries });
        }
    }

    fn to_referent(&self, entity: Entity) -> Referent {
        match entity {
            Entity::Local(local) => Referent::Local(local),
            Entity::Global(global) => Referent::Global(global),
            Entity::Field(record, index) => Referent::Field(record, index),
            Entity::Constant(ty, bits) => Referent::Constant(ty, bits),
            Entity::Type(qualified) => Referent::Type(qualified.ty),
            Entity::Instance(function) => Referent::Function(function),
            Entity::Functions(list) => match self.symbols.collect_callees(list)[..] {
                [Callee::Function(function), ..] => Referent::Function(function),
                _ => Referent::UnresolvedFunction,
            },
            Entity::Namespace(_) | Entity::BuiltIn(BuiltIn::Namespace(_) | BuiltIn::Std) => Referent::Namespace,
            Entity::BuiltIn(BuiltIn::Intrinsic(namespace)) => Referent::Intrinsic(namespace),
            Entity::BuiltIn(built_in) if built_in.is_type() => Referent::UnresolvedType,
            Entity::Template(_) => Referent::UnresolvedType,
            _ => Referent::UnresolvedVariable,
        }
    }
}
