//! The symbol table. Locals are bound per symbol; all other declarations are in one map keyed by scope and symbol.

use super::QualifiedType;
use super::built_in::BuiltIn;
use super::template::TemplateId;
use crate::{FunctionId, GlobalId, LocalId, Name, RecordId, Scope, ScopeId, Type};
use hlslc_support::{Arena, Id, Map, Set, Span, Symbol, sym};
use smallvec::{SmallVec, smallvec};

/// Maximum length of a list of imports that a lookup searches linearly.
const MAX_SCANNED_IMPORTS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entity {
    Local(LocalId),
    Global(GlobalId),
    Field(RecordId, u32),
    /// The type and bit pattern of an enumerator, a non-type template argument or a `const` scalar.
    Constant(Type, u64),
    String(Symbol),
    Type(QualifiedType),
    Namespace(ScopeId),
    Functions(Id<Overload>),
    /// A struct, alias or variable template.
    Template(TemplateId),
    /// A function template instance. Name lookup never returns this variant.
    Instance(FunctionId),
    BuiltIn(BuiltIn),
    /// A name whose declaration had an error.
    Poisoned,
}

/// A node of the linked list of overloads of one name, newest first.
#[derive(Clone, Copy)]
pub(super) struct Overload {
    callee: Callee,
    next: Option<Id<Overload>>,
    order: DeclarationPoint,
}

/// A position in the sequence of declarations. A template sees only the namespace members that precede its own.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) struct DeclarationPoint(u32);

impl DeclarationPoint {
    /// The point from which every declaration is visible.
    pub const END: Self = Self(u32::MAX);
}

#[derive(Clone, Copy)]
struct Member {
    entity: Entity,
    /// The point of the first declaration of the name in its scope.
    order: DeclarationPoint,
    /// The next node of the linked list of scopes that declare the name.
    previous_scope: Option<ScopeId>,
}

/// A base of a struct, or a namespace that `using namespace` nominates.
#[derive(Clone, Copy)]
struct Import {
    scope: ScopeId,
    order: DeclarationPoint,
    is_dependent_base: bool,
}

/// The declarations that a lookup considers.
#[derive(Clone, Copy)]
pub(super) struct LookupFilter {
    pub kind: LookupKind,
    pub point: DeclarationPoint,
    /// Whether the direct bases that depend on a template parameter are searched.
    pub includes_dependent_bases: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Callee {
    Function(FunctionId),
    Template(TemplateId),
    /// An overload set imported by `using`.
    Imported(Id<Overload>),
    /// A function whose signature has an error, with the span of its name.
    Poisoned(Span),
}

/// The kinds of entity that a lookup accepts. `Type` skips entities that are not types or scopes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LookupKind {
    Any,
    Type,
}

#[derive(Clone, Copy, Default)]
struct SymbolSlot {
    /// One-based index of the innermost local binding, or 0 if there is none.
    binding: u32,
    /// One-based index of the cached built-in or numeric literal in `built_ins`, or 0 if there is none.
    built_in: u32,
    /// The head of the linked list of scopes that declare the symbol.
    latest_scope: Option<ScopeId>,
}

#[derive(Clone, Copy)]
struct Binding {
    symbol: Symbol,
    span: Span,
    previous: u32,
    entity: Entity,
    /// Whether the variable outlives its `for` statement, as it does before HLSL 2021.
    has_leaked: bool,
}

#[derive(Default)]
pub(super) struct SymbolTable {
    slots: Vec<SymbolSlot>,
    bindings: Vec<Binding>,
    built_ins: Vec<Entity>,
    declared: Map<(ScopeId, Symbol), Member>,
    /// Types hidden by a variable or function with the same name in the same scope.
    hidden_types: Map<(ScopeId, Symbol), Entity>,
    /// The base scopes of each struct, and the namespaces imported into each scope by `using namespace`.
    imports: Map<ScopeId, SmallVec<[Import; 2]>>,
    /// The index in `imports` for each pair of an importing and an imported scope.
    import_indices: Map<(ScopeId, ScopeId), usize>,
    overloads: Arena<Overload>,
    current_point: DeclarationPoint,
    /// The point of declaration of each template parameter scope.
    declaration_points: Map<ScopeId, DeclarationPoint>,
    /// Each scope that imports a built-in namespace, with the name of that namespace.
    built_in_imports: Set<(ScopeId, Symbol)>,
}

/// The earlier declaration that a new local declaration conflicts with.
pub(super) enum Redefinition {
    /// A `for` variable that outlives its statement. The new declaration replaces it.
    LoopVariable,
    Conflict(Entity),
}

impl Entity {
    pub fn matches_lookup_kind(self, lookup_kind: LookupKind) -> bool {
        lookup_kind == LookupKind::Any || self.is_type_or_scope() || self == Self::Poisoned
    }

    pub fn is_type_or_scope(self) -> bool {
        matches!(self, Self::Type(_) | Self::Namespace(_) | Self::Template(_) | Self::BuiltIn(_))
    }
}

impl SymbolTable {
    pub fn new(symbol_count: usize, declaration_count: usize) -> Self {
        let declared = Map::with_capacity_and_hasher(declaration_count, Default::default());
        Self { slots: vec![SymbolSlot::default(); symbol_count], declared, ..Self::default() }
    }

    pub fn resize_slots(&mut self, symbol_count: usize) {
        self.slots.resize(symbol_count, SymbolSlot::default());
    }

    /// Returns the point of declaration of the innermost template that encloses `scope`.
    #[inline]
    pub fn find_template_point(&self, all_scopes: &Arena<Scope>, scope: ScopeId) -> Option<DeclarationPoint> {
        if self.declaration_points.is_empty() {
            return None;
        }
        std::iter::successors(Some(scope), |&current| all_scopes[current].parent)
            .take_while(|&current| !all_scopes[current].is_namespace)
            .find_map(|current| self.declaration_points.get(&current).copied())
    }

    pub fn get_current_point(&self) -> DeclarationPoint {
        self.current_point
    }

    fn advance_point(&mut self) -> DeclarationPoint {
        self.current_point.0 += 1;
        self.current_point
    }

    /// Returns whether any scope declares `symbol`.
    pub fn is_declared_in_any_scope(&self, symbol: Symbol) -> bool {
        self.slots[symbol.index()].latest_scope.is_some()
    }

    pub fn get_binding_count(&self) -> u32 {
        self.bindings.len() as u32
    }

    #[inline]
    pub fn truncate_bindings(&mut self, count: u32) {
        for binding in self.bindings.drain(count as usize..).rev() {
            self.slots[binding.symbol.index()].binding = binding.previous;
        }
    }

    pub fn bind_local(&mut self, Name { symbol, span }: Name, entity: Entity) {
        let previous = std::mem::replace(&mut self.slots[symbol.index()].binding, self.bindings.len() as u32 + 1);
        self.bindings.push(Binding { symbol, span, previous, entity, has_leaked: false });
    }

    #[inline]
    pub fn get_cached_built_in(&self, symbol: Symbol) -> Option<Entity> {
        self.built_ins.get((self.slots[symbol.index()].built_in as usize).wrapping_sub(1)).copied()
    }

    pub fn cache_built_in(&mut self, symbol: Symbol, entity: Entity) {
        self.built_ins.push(entity);
        self.slots[symbol.index()].built_in = self.built_ins.len() as u32;
    }

    /// Looks up `symbol` among the direct members of `scope`, ignoring imports and parent scopes.
    pub fn lookup_direct(&self, scope: ScopeId, symbol: Symbol, lookup_kind: LookupKind) -> Option<Entity> {
        let entity = self.declared.get(&(scope, symbol))?.entity;
        if entity.matches_lookup_kind(lookup_kind) {
            Some(entity)
        } else {
            self.hidden_types.get(&(scope, symbol)).copied()
        }
    }

    /// Like [`lookup_direct`](Self::lookup_direct), but omits the declarations after `point`.
    pub fn lookup_direct_at(
        &self,
        scope: ScopeId,
        symbol: Symbol,
        lookup_kind: LookupKind,
        point: DeclarationPoint,
    ) -> Option<Entity> {
        let entity = self.lookup_direct(scope, symbol, lookup_kind)?;
        if point == DeclarationPoint::END {
            return Some(entity);
        }
        if let Entity::Functions(newest) = entity {
            let mut lists = std::iter::successors(Some(newest), |&list| self.overloads[list].next);
            return lists.find(|&list| self.overloads[list].order <= point).map(Entity::Functions);
        }
        (self.declared[&(scope, symbol)].order <= point).then_some(entity)
    }

    pub fn insert_entity(&mut self, scope: ScopeId, symbol: Symbol, entity: Entity) {
        let order = self.advance_point();
        let latest_scope = &mut self.slots[symbol.index()].latest_scope;
        let create_member = || Member { entity, order, previous_scope: latest_scope.replace(scope) };
        self.declared.entry((scope, symbol)).or_insert_with(create_member).entity = entity;
    }

    pub fn import_scope(&mut self, scope: ScopeId, imported: ScopeId, is_dependent_base: bool) {
        let order = self.advance_point();
        for namespace in [sym::VK, sym::DX] {
            if self.built_in_imports.contains(&(imported, namespace)) {
                self.import_built_in_namespace(scope, namespace);
            }
        }
        let imports = self.imports.entry(scope).or_default();
        self.import_indices.entry((scope, imported)).or_insert_with(|| {
            imports.push(Import { scope: imported, order, is_dependent_base });
            imports.len() - 1
        });
    }

    /// Returns the imports of `scope` in declaration order. May omit those that neither declare `symbol` nor have
    /// imports.
    fn select_imports(&self, scope: ScopeId, symbol: Symbol) -> SmallVec<[Import; 8]> {
        let Some(imports) = self.imports.get(&scope) else { return SmallVec::new() };
        if imports.len() > MAX_SCANNED_IMPORTS {
            let latest_scope = self.slots[symbol.index()].latest_scope;
            let declaring_scopes =
                std::iter::successors(latest_scope, |&current| self.declared[&(current, symbol)].previous_scope);
            let candidates: Vec<ScopeId> =
                declaring_scopes.chain(self.imports.keys().copied()).take(imports.len()).collect();
            if candidates.len() < imports.len() {
                let get_index = |&candidate: &ScopeId| self.import_indices.get(&(scope, candidate)).copied();
                let mut indices: Vec<usize> = candidates.iter().filter_map(get_index).collect();
                indices.sort_unstable();
                indices.dedup();
                return indices.into_iter().map(|index| imports[index]).collect();
            }
        }
        SmallVec::from_slice(imports)
    }

    /// Returns the most recently declared function of `list` if `list` has more than one entry.
    pub fn get_latest_overload(&self, list: Id<Overload>) -> Option<FunctionId> {
        if let Overload { callee: Callee::Function(function), next: Some(_), .. } = self.overloads[list] {
            Some(function)
        } else {
            None
        }
    }

    /// Returns the functions and templates of the overload set `list`, in declaration order.
    pub fn collect_callees(&self, list: Id<Overload>) -> SmallVec<[Callee; 8]> {
        if let Overload { callee: callee @ Callee::Function(_), next: None, .. } = self.overloads[list] {
            return smallvec![callee];
        }
        let mut callees = SmallVec::<[Callee; 8]>::new();
        let mut lists = SmallVec::<[_; 4]>::from_slice(&[list]);
        let mut visited_count = 0;
        while let Some(&list) = lists.get(visited_count) {
            visited_count += 1;
            for link in std::iter::successors(Some(self.overloads[list]), |link| Some(self.overloads[link.next?])) {
                match link.callee {
                    Callee::Imported(imported) if lists.contains(&imported) => {}
                    Callee::Imported(imported) => lists.push(imported),
                    callee if visited_count > 1 && callees.contains(&callee) => {}
                    callee => callees.push(callee),
                }
            }
        }
        callees.reverse();
        callees
    }

    /// Looks up `symbol` in `scope` and its imports. Overload sets from several namespaces are merged.
    pub fn lookup_member(
        &mut self,
        all_scopes: &Arena<Scope>,
        scope: ScopeId,
        symbol: Symbol,
        filter: LookupFilter,
    ) -> Option<Entity> {
        // The members of any other scope are declared when the template is instantiated.
        let get_point =
            |scope: ScopeId| if all_scopes[scope].is_namespace { filter.point } else { DeclarationPoint::END };
        let is_record = all_scopes[scope].record.is_some();
        let mut found = self.lookup_direct_at(scope, symbol, filter.kind, get_point(scope));
        let is_final = |found| !matches!(found, None | Some(Entity::Functions(_))) || is_record && found.is_some();
        if self.imports.is_empty() || is_final(found) {
            return found;
        }
        let mut scopes: SmallVec<[ScopeId; 8]> = smallvec![scope];
        // Allocated at the first transitive import, because direct imports are distinct.
        let mut queued_scopes = Set::default();
        let mut visited_count = 0;
        while !is_final(found)
            && let Some(&scope) = scopes.get(visited_count)
        {
            let point = get_point(scope);
            let imported =
                if visited_count > 0 { self.lookup_direct_at(scope, symbol, filter.kind, point) } else { None };
            found = match (found, imported) {
                (Some(Entity::Functions(first)), Some(Entity::Functions(additional))) => {
                    let merged =
                        Overload { callee: Callee::Imported(additional), next: Some(first), order: self.current_point };
                    Some(Entity::Functions(self.overloads.add(merged)))
                }
                (first, additional) => first.or(additional),
            };
            for import in self.select_imports(scope, symbol) {
                let is_skipped_base =
                    import.is_dependent_base && visited_count == 0 && !filter.includes_dependent_bases;
                if import.order > point || is_skipped_base {
                    continue;
                }
                if visited_count > 0 && queued_scopes.is_empty() {
                    queued_scopes.extend(scopes.iter().copied());
                }
                if visited_count == 0 || queued_scopes.insert(import.scope) {
                    scopes.push(import.scope);
                }
            }
            visited_count += 1;
        }
        found
    }

    #[inline]
    pub fn lookup_local(&self, symbol: Symbol, first_binding: u32, lookup_kind: LookupKind) -> Option<Entity> {
        let mut binding_index = self.slots[symbol.index()].binding;
        while binding_index > first_binding {
            let binding = &self.bindings[binding_index as usize - 1];
            if binding.entity.matches_lookup_kind(lookup_kind) {
                return Some(binding.entity);
            }
            binding_index = binding.previous;
        }
        None
    }

    /// Looks up `symbol` in `scope` and its ancestors.
    #[inline]
    pub fn lookup_from_scope(
        &mut self,
        all_scopes: &Arena<Scope>,
        scope: ScopeId,
        symbol: Symbol,
        filter: LookupFilter,
    ) -> Option<Entity> {
        let mut scopes = std::iter::successors(Some(scope), |&current| all_scopes[current].parent);
        scopes.find_map(|current| self.lookup_member(all_scopes, current, symbol, filter))
    }

    /// Hides the namespace members that are declared after `point` from lookups that start in `scope`.
    pub fn set_declaration_point(&mut self, scope: ScopeId, point: DeclarationPoint) {
        self.declaration_points.insert(scope, point);
    }

    /// Records a `using` directive in `scope` for the built-in `namespace`.
    pub fn import_built_in_namespace(&mut self, scope: ScopeId, namespace: Symbol) {
        self.built_in_imports.insert((scope, namespace));
    }

    /// Returns whether the built-in members of `namespace` are visible unqualified in `scope`.
    pub fn is_built_in_namespace_visible(&self, all_scopes: &Arena<Scope>, scope: ScopeId, namespace: Symbol) -> bool {
        std::iter::successors(Some(scope), |&current| all_scopes[current].parent).any(|current| {
            all_scopes[current].name == namespace || self.built_in_imports.contains(&(current, namespace))
        })
    }

    /// Binds `name` in the block whose first binding has index `block_start`. The binding is added even on an error.
    pub fn declare_local(&mut self, block_start: u32, name: Name, entity: Entity) -> Result<(), Redefinition> {
        let binding_index = self.slots[name.symbol.index()].binding;
        if name.symbol != Symbol::default() {
            self.bind_local(name, entity);
        }
        if binding_index <= block_start {
            return Ok(());
        }
        let old = self.bindings[binding_index as usize - 1];
        if old.has_leaked {
            return Err(Redefinition::LoopVariable);
        }
        if is_conflicting_declaration(old.entity, entity) { Err(Redefinition::Conflict(old.entity)) } else { Ok(()) }
    }

    /// Marks the bindings from index `first_binding` as leaked into the block that starts at index `block_start`.
    /// Returns the locals that redefine a name of that block.
    pub fn leak_bindings(&mut self, first_binding: u32, block_start: u32) -> Vec<LocalId> {
        let mut redefinitions = Vec::new();
        for binding in &mut self.bindings[first_binding as usize..] {
            binding.has_leaked = true;
            if let Entity::Local(local) = binding.entity
                && binding.previous > block_start
            {
                redefinitions.push(local);
            }
        }
        redefinitions
    }

    /// Copies the bindings from index `first_binding`, except variables, into `scope`.
    pub fn copy_bindings_to_scope(&mut self, first_binding: u32, scope: ScopeId) {
        for index in first_binding as usize..self.bindings.len() {
            let Binding { symbol, entity, .. } = self.bindings[index];
            if !matches!(entity, Entity::Local(_)) {
                self.insert_entity(scope, symbol, entity);
            }
        }
    }

    /// Declares `symbol` in `scope`. On a conflict, returns the previous entity as the error.
    pub fn declare_member(&mut self, scope: ScopeId, symbol: Symbol, entity: Entity) -> Result<(), Entity> {
        let key = (scope, symbol);
        match self.declared.get(&key).map(|member| member.entity) {
            _ if symbol == Symbol::default() => return Ok(()),
            Some(old) if is_conflicting_declaration(old, entity) => return Err(old),
            Some(old) if old.is_type_or_scope() && !entity.is_type_or_scope() => {
                self.hidden_types.insert(key, old);
            }
            Some(old) if entity.is_type_or_scope() && !old.matches_lookup_kind(LookupKind::Type) => {
                self.hidden_types.insert(key, entity);
                return Ok(());
            }
            _ => {}
        }
        self.insert_entity(scope, symbol, entity);
        Ok(())
    }

    /// Returns an overload set with `callee` and the functions that `scope` already declares as `symbol`.
    pub fn extend_overload_set(&mut self, scope: ScopeId, symbol: Symbol, callee: Callee) -> Entity {
        let next = match self.lookup_direct(scope, symbol, LookupKind::Any) {
            Some(Entity::Functions(list)) => Some(list),
            _ => None,
        };
        let order = self.advance_point();
        Entity::Functions(self.overloads.add(Overload { callee, next, order }))
    }

    /// Returns the declaration of the innermost binding of `symbol` to `entity`, from index `first_binding`.
    pub fn find_binding_span(&self, first_binding: u32, symbol: Symbol, entity: Entity) -> Option<Span> {
        let get_binding =
            |index: u32| self.bindings[first_binding as usize..].get(index.checked_sub(first_binding + 1)? as usize);
        let innermost = get_binding(self.slots[symbol.index()].binding);
        let mut bindings = std::iter::successors(innermost, |binding| get_binding(binding.previous));
        bindings.find(|binding| binding.entity == entity).map(|binding| binding.span)
    }

    /// Returns `scope` and the scopes that it imports, directly or transitively.
    pub fn collect_imports(&self, scope: ScopeId) -> Vec<ScopeId> {
        let mut scopes = vec![scope];
        let mut queued_scopes: Set<ScopeId> = [scope].into_iter().collect();
        let mut visited_count = 0;
        while let Some(importer) = scopes.get(visited_count).copied() {
            visited_count += 1;
            for import in self.imports.get(&importer).into_iter().flatten() {
                if queued_scopes.insert(import.scope) {
                    scopes.push(import.scope);
                }
            }
        }
        scopes
    }

    /// Iterates over the direct members of all scopes, in no particular order.
    pub fn iter_members(&self) -> impl Iterator<Item = (ScopeId, Symbol, Entity)> {
        self.declared.iter().map(|(&(scope, symbol), member)| (scope, symbol, member.entity))
    }

    /// Iterates over the local bindings from index `first_binding`, oldest first.
    pub fn iter_bindings(&self, first_binding: u32) -> impl Iterator<Item = (Symbol, Entity)> {
        self.bindings[first_binding as usize..].iter().map(|binding| (binding.symbol, binding.entity))
    }
}

/// Returns whether `old` and `new` cannot be declared with the same name in one scope.
fn is_conflicting_declaration(old: Entity, new: Entity) -> bool {
    match (old, new) {
        (Entity::Poisoned, _) | (_, Entity::Poisoned) | (Entity::Functions(_), Entity::Functions(_)) => false,
        (Entity::Type(old), Entity::Type(new)) => old.ty != new.ty,
        (Entity::Type(_), other) | (other, Entity::Type(_)) => other.is_type_or_scope(),
        (Entity::Template(_), Entity::Global(_)) => false,
        (Entity::Constant(..), _) => true,
        _ => old != new,
    }
}
