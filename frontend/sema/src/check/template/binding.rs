//! The first phase of two-phase name lookup: checks, at the definition of a template, that each name that depends on
//! no template parameter is declared. Types are checked only at instantiation.
//!
//! The analysis is conservative. A construct that it cannot classify is treated as dependent.

use super::Pattern;
use crate::check::Checker;
use crate::check::symbol_table::{Entity, LookupKind};
use crate::{Name, ScopeId, Type};
use hlslc_ast as ast;
use hlslc_support::{Diagnostic, Id, List, Set, Span, Symbol};

/// The results of the first phase that instantiation uses.
#[derive(Default)]
pub(in crate::check) struct TemplateBindings {
    dependent_bases: Set<ast::ExprId>,
    /// The unqualified callees whose arguments depend on no template parameter.
    non_dependent_callees: Set<ast::ExprId>,
    /// The names that were reported as undeclared.
    rejected_names: Set<Span>,
    /// The member templates of unfinished structs, which can refer to later members.
    deferred: Vec<Pattern>,
}

impl TemplateBindings {
    pub fn is_dependent_base(&self, path: ast::ExprId) -> bool {
        self.dependent_bases.contains(&path)
    }

    pub fn is_non_dependent_callee(&self, path: ast::ExprId) -> bool {
        self.non_dependent_callees.contains(&path)
    }

    pub fn is_rejected(&self, span: Span) -> bool {
        self.rejected_names.contains(&span)
    }
}

// The placeholders that names declared inside the template are bound to.
const DEPENDENT: Entity = Entity::Poisoned;
const NON_DEPENDENT: Entity = Entity::Constant(Type::VOID, 0);

/// Walks one template definition. Each `visit` method that returns a `bool` returns whether the node is dependent.
struct NameBinder<'c, 'a> {
    checker: &'c mut Checker<'a>,
    ast: &'a ast::Ast,
    /// The scopes of the non-dependent bases of the enclosing structs.
    base_scopes: Vec<ScopeId>,
    /// Whether a declaration has introduced names that the binder cannot enumerate.
    has_unknown_names: bool,
    /// The number of template parameters in scope, which is zero in an explicit specialization.
    parameter_count: usize,
}

impl Checker<'_> {
    pub(super) fn bind_template(&mut self, pattern: Pattern) {
        // An explicit specialization of a function is checked like any other function.
        let is_function = self.get_declared_function(pattern.declaration).is_some();
        if is_function && pattern.parameters.is_empty() {
            return;
        }
        if self.program.scopes[pattern.scope].record.is_some() {
            self.bindings.deferred.push(pattern);
        } else {
            self.bind_pattern(pattern);
        }
    }

    pub(in crate::check) fn bind_deferred_templates(&mut self) {
        let is_complete = |checker: &Self, pattern: &Pattern| {
            let scopes = &checker.program.scopes;
            let enclosing = std::iter::successors(Some(scopes[pattern.scope]), |scope| Some(scopes[scope.parent?]));
            enclosing.filter_map(|scope| scope.record).all(|record| checker.program.records[record].is_complete)
        };
        let count = self.bindings.deferred.iter().rev().take_while(|pattern| is_complete(self, pattern)).count();
        for pattern in self.bindings.deferred.split_off(self.bindings.deferred.len() - count) {
            self.bind_pattern(pattern);
        }
    }

    fn bind_pattern(&mut self, pattern: Pattern) {
        self.with_scope(pattern.scope, true, |checker| {
            let ast = checker.ast;
            let mut binder =
                NameBinder { checker, ast, base_scopes: Vec::new(), has_unknown_names: false, parameter_count: 0 };
            binder.enter_qualifier(pattern.declaration);
            binder.visit_template(pattern.parameters, pattern.declaration);
        });
    }
}

impl NameBinder<'_, '_> {
    /// Runs `visit` in a new block scope, within the recursion limits.
    fn with_block(&mut self, visit: impl FnOnce(&mut Self)) {
        let binding_count = self.checker.symbols.get_binding_count();
        self.with_guard(visit);
        self.checker.symbols.truncate_bindings(binding_count);
    }

    /// Runs `visit`, unless it would exceed a recursion limit. Instantiation reports the limit.
    fn with_guard<T>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.checker.recursion.enter_node().ok()?;
        let result = visit(self);
        self.checker.recursion.exit_node();
        Some(result)
    }

    fn declare_name(&mut self, name: Name, is_dependent: bool) {
        if name.symbol != Symbol::default() {
            self.checker.symbols.bind_local(name, if is_dependent { DEPENDENT } else { NON_DEPENDENT });
        }
    }

    fn declare_path(&mut self, path: ast::ExprId, is_dependent: bool) {
        self.declare_name(self.ast.get_unqualified_name(path), is_dependent);
    }

    fn reject_name(&mut self, span: Span, error: Box<Diagnostic>) {
        self.checker.report_error(error);
        self.checker.bindings.rejected_names.insert(span);
    }

    /// Makes the members of the struct or namespace that qualifies the name of `declaration` visible.
    fn enter_qualifier(&mut self, declaration: ast::DeclId) {
        let Some(path) = self.checker.get_declared_path(declaration) else { return };
        let Some((owner, _)) = self.checker.find_template_qualifier(path) else {
            match self.checker.resolve_qualifier(path) {
                Ok(qualifier) => self.checker.context.scope = qualifier.unwrap_or(self.checker.context.scope),
                Err(_) => self.has_unknown_names = true,
            }
            return;
        };
        // The members of `Outer<T>` depend on the specialization and on its bases.
        self.has_unknown_names = true;
        if let Ok(template) = self.checker.resolve_template_name(owner) {
            self.checker.context.scope = self.checker.templates[template].parent_scope;
        }
    }

    fn visit_template(&mut self, parameters: List<ast::Parameter>, declaration: ast::DeclId) {
        self.with_block(|this| {
            let first_binding = this.checker.symbols.get_binding_count();
            for parameter in &this.ast.parameters[parameters] {
                this.visit_declarator(parameter.ty, &parameter.declarator);
                let name = this.ast.get_unqualified_name(parameter.declarator.name);
                if let Some(old) = this.checker.symbols.lookup_local(name.symbol, first_binding, LookupKind::Any) {
                    this.checker.report_error(this.checker.build_redefinition_error(name, old));
                }
                this.declare_name(name, true);
            }
            this.parameter_count += parameters.len();
            this.visit_declaration(declaration);
            this.parameter_count -= parameters.len();
        });
    }

    fn visit_declaration(&mut self, id: ast::DeclId) {
        let ast::Decl { kind, span } = self.ast.decls[id];
        match kind {
            ast::DeclKind::Variables(spec, declarators) => {
                let has_dependent_type = self.visit_type(spec);
                for declarator in &self.ast.declarators[declarators] {
                    self.declare_path(declarator.name, true);
                    let is_dependent = self.visit_declarator(None, declarator) || has_dependent_type;
                    self.declare_path(declarator.name, is_dependent);
                }
            }
            ast::DeclKind::Function(function) => self.visit_function(function),
            ast::DeclKind::Template(parameters, inner) => self.visit_template(parameters, inner),
            ast::DeclKind::Alias(symbol, ty, _) => {
                let is_dependent = self.visit_expr(ty);
                self.declare_name(Name { symbol, span }, is_dependent);
            }
            ast::DeclKind::Using(path) => {
                self.visit_expr(path);
                self.declare_path(path, true);
            }
            ast::DeclKind::UsingNamespace(_) => self.has_unknown_names = true,
            ast::DeclKind::StaticAssert(arguments) => {
                self.visit_exprs(arguments);
            }
            _ => {}
        }
    }

    fn visit_declarator(&mut self, spec: Option<ast::TypeId>, declarator: &ast::Declarator) -> bool {
        let has_dependent_type = spec.is_some_and(|spec| self.visit_type(spec));
        has_dependent_type | self.visit_exprs(declarator.dimensions) | self.visit_optional_expr(declarator.initializer)
    }

    fn visit_function(&mut self, id: Id<ast::Function>) {
        let function = self.ast.functions[id];
        self.visit_type(function.result);
        self.with_block(|this| {
            for parameter in &this.ast.parameters[function.parameters] {
                let is_dependent = this.visit_declarator(parameter.ty, &parameter.declarator);
                this.declare_path(parameter.declarator.name, is_dependent);
            }
            if let Some(body) = function.body {
                this.visit_statement(body);
            }
        });
        self.declare_path(function.declarator.name, true);
    }

    fn visit_type(&mut self, spec: ast::TypeId) -> bool {
        match self.ast.types[spec].base {
            ast::TypeBase::Named(path) => self.visit_path(path, LookupKind::Type) == DEPENDENT,
            ast::TypeBase::Decltype(operand) => self.visit_expr(operand),
            ast::TypeBase::Record(record) => {
                // A base can be another specialization of the same template, so the struct is declared after its bases.
                let base_count = self.base_scopes.len();
                self.visit_bases(self.ast.records[record]);
                self.declare_type_members(spec);
                self.visit_members(self.ast.records[record].members.unwrap_or_default());
                self.base_scopes.truncate(base_count);
                true
            }
            ast::TypeBase::Enum(id) => {
                self.declare_type_members(spec);
                for enumerator in &self.ast.declarators[self.ast.enums[id].values.unwrap_or_default()] {
                    self.visit_optional_expr(enumerator.initializer);
                }
                true
            }
        }
    }

    fn visit_bases(&mut self, record: ast::Record) {
        for &base in &self.ast.expr_lists[record.bases] {
            if self.visit_path(base, LookupKind::Type) == DEPENDENT
                && self.parameter_count > 0
                && !self.has_unknown_names
            {
                self.checker.bindings.dependent_bases.insert(base);
                continue;
            }
            let entity = self.checker.resolve_name(base, LookupKind::Type);
            match entity.and_then(|entity| self.checker.get_entity_scope(entity, record.span)) {
                Ok(Some(scope)) => self.base_scopes.push(scope),
                _ => self.has_unknown_names = true,
            }
        }
    }

    fn visit_members(&mut self, members: List<ast::DeclId>) {
        self.with_block(|this| {
            // A method can refer to the members that follow it.
            for &member in &this.ast.decl_lists[members] {
                this.declare_member(member);
            }
            for &member in &this.ast.decl_lists[members] {
                this.visit_declaration(member);
            }
        });
    }

    /// Declares the names that the struct member `id` introduces as dependent.
    fn declare_member(&mut self, id: ast::DeclId) {
        let ast::Decl { kind, span } = self.ast.decls[id];
        match kind {
            ast::DeclKind::Variables(spec, declarators) => {
                self.declare_type_members(spec);
                for declarator in &self.ast.declarators[declarators] {
                    self.declare_path(declarator.name, true);
                }
            }
            ast::DeclKind::Function(function) => self.declare_path(self.ast.functions[function].declarator.name, true),
            ast::DeclKind::Template(_, inner) => self.with_guard(|this| this.declare_member(inner)).unwrap_or(()),
            ast::DeclKind::Alias(symbol, ..) => self.declare_name(Name { symbol, span }, true),
            ast::DeclKind::Using(path) => self.declare_path(path, true),
            _ => {}
        }
    }

    /// Declares the struct or enum that `spec` defines, with the names that it injects into the enclosing scope.
    fn declare_type_members(&mut self, spec: ast::TypeId) {
        match self.ast.types[spec].base {
            ast::TypeBase::Record(id) => match self.ast.records[id] {
                ast::Record { name: Some(path), .. } => self.declare_path(path, true),
                ast::Record { members, .. } => {
                    for &member in &self.ast.decl_lists[members.unwrap_or_default()] {
                        self.declare_member(member);
                    }
                }
            },
            ast::TypeBase::Enum(id) => {
                let ast::Enum { name, values, .. } = self.ast.enums[id];
                let enumerators = self.ast.declarators[values.unwrap_or_default()].iter();
                for path in enumerators.map(|enumerator| enumerator.name).chain(name) {
                    self.declare_path(path, true);
                }
            }
            _ => {}
        }
    }

    fn visit_substatement(&mut self, id: ast::StmtId) {
        self.with_block(|this| this.visit_statement(id));
    }

    fn visit_statement(&mut self, id: ast::StmtId) {
        use ast::StmtKind::*;
        match self.ast.stmts[id].kind {
            Empty | Break | Continue | Discard => {}
            Expr(value) => {
                self.visit_expr(value);
            }
            Case(value) | Return(value) => {
                self.visit_optional_expr(value);
            }
            Decl(declaration) => self.visit_declaration(declaration),
            Attributed(_, inner) => self.visit_statement(inner),
            Block(list) => self.with_block(|this| {
                for &statement in &this.ast.stmt_lists[list] {
                    this.visit_statement(statement);
                }
            }),
            If(..) => self.with_block(|this| {
                let mut next = Some(id);
                while let Some(statement) = next.take() {
                    match this.ast.stmts[statement].kind {
                        If(condition, then_branch, else_branch) => {
                            this.visit_expr(condition);
                            this.visit_substatement(then_branch);
                            next = else_branch;
                        }
                        Attributed(_, inner) => next = Some(inner),
                        _ => this.visit_substatement(statement),
                    }
                }
            }),
            For { init, condition, step, body } => self.with_block(|this| {
                this.visit_statement(init);
                this.visit_optional_expr(condition);
                this.visit_optional_expr(step);
                this.visit_substatement(body);
            }),
            While(condition, body) | DoWhile(body, condition) | Switch(condition, body) => self.with_block(|this| {
                this.visit_expr(condition);
                this.visit_substatement(body);
            }),
        }
    }

    fn visit_optional_expr(&mut self, expr: Option<ast::ExprId>) -> bool {
        expr.is_some_and(|expr| self.visit_expr(expr))
    }

    fn visit_exprs(&mut self, list: ast::Exprs) -> bool {
        self.ast.expr_lists[list].iter().fold(false, |is_dependent, &expr| is_dependent | self.visit_expr(expr))
    }

    fn visit_expr(&mut self, expr: ast::ExprId) -> bool {
        use ast::ExprKind::*;
        let is_dependent = self.with_guard(|this| match this.ast.exprs[expr].kind {
            Name(_) | Scoped(..) | Template(..) => this.visit_path(expr, LookupKind::Any) == DEPENDENT,
            Type(spec) => this.visit_type(spec),
            Number(_) | Bool(_) | String(_) | Missing => false,
            This => true,
            Unary(_, operand) | SizeOf(operand) => this.visit_expr(operand),
            Binary(_, left, right) | Assign(_, left, right) | Comma(left, right) | Cast(left, right) => {
                this.visit_expr(left) | this.visit_expr(right)
            }
            Conditional(condition, then_value, else_value) => {
                this.visit_expr(condition) | this.visit_expr(then_value) | this.visit_expr(else_value)
            }
            Call(callee, arguments) => this.visit_call(callee, arguments),
            Index(base, index) => this.visit_expr(base) | this.visit_optional_expr(index),
            Member(object, member) => this.visit_expr(object) | this.visit_template_arguments(member),
            List(items) => this.visit_exprs(items),
            Declaration(declaration) => {
                this.visit_declaration(declaration);
                true
            }
        });
        is_dependent.unwrap_or(true)
    }

    fn visit_template_arguments(&mut self, path: ast::ExprId) -> bool {
        matches!(self.ast.exprs[path].kind, ast::ExprKind::Template(_, arguments) if self.visit_exprs(arguments))
    }

    fn visit_call(&mut self, callee: ast::ExprId, arguments: ast::Exprs) -> bool {
        let has_dependent_argument = self.visit_exprs(arguments);
        let ast::Expr { kind: ast::ExprKind::Name(symbol), .. } = self.ast.exprs[callee] else {
            return self.visit_expr(callee) | has_dependent_argument;
        };
        // Argument-dependent lookup can find the function, at instantiation if an argument is dependent.
        let is_visible = self.lookup_name(symbol, LookupKind::Any).is_some();
        if has_dependent_argument || !is_visible && self.checker.symbols.is_declared_in_any_scope(symbol) {
            return true;
        }
        let is_dependent = self.visit_expr(callee);
        if !is_dependent {
            self.checker.bindings.non_dependent_callees.insert(callee);
        }
        is_dependent
    }

    fn lookup_name(&mut self, symbol: Symbol, lookup_kind: LookupKind) -> Option<Entity> {
        let checker = &mut *self.checker;
        if let Some(placeholder) = checker.symbols.lookup_local(symbol, checker.context.first_binding, LookupKind::Any)
        {
            return Some(placeholder);
        }
        if self.has_unknown_names {
            return Some(DEPENDENT);
        }
        let inherited =
            self.base_scopes.iter().rev().find_map(|&base| checker.lookup_member(base, symbol, lookup_kind));
        inherited.or_else(|| checker.lookup_unqualified(symbol, lookup_kind))
    }

    /// Returns the entity that `path` refers to, or a placeholder if only an instantiation can resolve it.
    fn visit_path(&mut self, path: ast::ExprId, lookup_kind: LookupKind) -> Entity {
        let ast::Expr { kind, span } = self.ast.exprs[path];
        let entity = self.with_guard(|this| match kind {
            ast::ExprKind::Name(symbol) => this.lookup_name(symbol, lookup_kind).unwrap_or_else(|| {
                this.reject_name(span, this.checker.build_undeclared_error(symbol, lookup_kind, span));
                DEPENDENT
            }),
            ast::ExprKind::Scoped(Some(outer), symbol) => match this.visit_path(outer, LookupKind::Type) {
                Entity::Namespace(scope) => {
                    this.visit_namespace_member(outer, scope, Name { symbol, span }, lookup_kind)
                }
                DEPENDENT => DEPENDENT,
                _ => NON_DEPENDENT,
            },
            ast::ExprKind::Scoped(None, _) => NON_DEPENDENT,
            ast::ExprKind::Template(name, arguments) => {
                let is_dependent = (this.visit_path(name, lookup_kind) == DEPENDENT) | this.visit_exprs(arguments);
                if is_dependent { DEPENDENT } else { NON_DEPENDENT }
            }
            _ if this.visit_expr(path) => DEPENDENT,
            _ => NON_DEPENDENT,
        });
        entity.unwrap_or(DEPENDENT)
    }

    fn visit_namespace_member(
        &mut self,
        namespace: ast::ExprId,
        scope: ScopeId,
        name: Name,
        lookup_kind: LookupKind,
    ) -> Entity {
        let qualifier = self.ast.get_unqualified_name(namespace).symbol;
        let declared = self.checker.lookup_member(scope, name.symbol, lookup_kind);
        declared.or_else(|| self.checker.lookup_built_in_member(qualifier, name.symbol)).unwrap_or_else(|| {
            let error = self.checker.build_no_scope_member_error(qualifier, Some(scope), name.symbol, name.span);
            self.reject_name(name.span, error);
            DEPENDENT
        })
    }
}
