//! Declaration checking.

mod annotations;
mod enumeration;
mod function;
mod record;
mod variable;

pub(super) use function::{FunctionInfo, FunctionSource};
pub(super) use record::RecordInfo;

use super::Checker;
use super::symbol_table::{Callee, Entity, LookupKind};
use crate::attribute::AttributeTarget;
use crate::index::{Referent, Role};
use crate::{Annotations, Buffer, Name, Program, RecordId, Type, TypeKind};
use hlslc_ast as ast;
use hlslc_support::{List, Result, Span, Symbol, bail, ensure};

impl Checker<'_> {
    pub(super) fn check_declarations(&mut self, list: List<ast::DeclId>) {
        for &declaration in &self.ast.decl_lists[list] {
            if !self.diagnostics.is_at_error_limit() {
                let result = self
                    .with_recursion_guard(self.ast.decls[declaration].span, |this| this.check_declaration(declaration));
                self.recover_from_error(result);
            }
        }
    }

    pub(super) fn check_declaration(&mut self, id: ast::DeclId) -> Result<()> {
        let ast::Decl { kind, span } = self.ast.decls[id];
        match kind {
            ast::DeclKind::Empty => Ok(()),
            ast::DeclKind::Variables(spec, declarators) => self.check_variable_decls(spec, declarators),
            ast::DeclKind::Function(function) => self.check_function_decl(function),
            ast::DeclKind::Buffer { name, is_texture, attributes, annotations, members } => {
                let annotations = self.check_annotations(attributes, annotations, AttributeTarget::BUFFER);
                let annotations = self.recover_from_error(annotations).unwrap_or(Program::NO_ANNOTATIONS);
                self.check_buffer_decl(Name { symbol: name, span }, is_texture, annotations, members)
            }
            ast::DeclKind::Namespace(symbol, members) => self.check_namespace_decl(Name { symbol, span }, members),
            ast::DeclKind::Template(parameters, inner) => self.check_template_decl(parameters, inner, span),
            ast::DeclKind::Alias(symbol, ty, attributes) => {
                let result = self.check_alias_decl(ty, attributes);
                self.declare_name(Name { symbol, span }, result.as_ref().map_or(Entity::Poisoned, |entity| *entity))?;
                result.map(drop)
            }
            ast::DeclKind::InstantiateFunction(function) => {
                let (id, _) = self.resolve_declared_instance(function)?;
                self.request_instantiation(id, span)
            }
            ast::DeclKind::InstantiateRecord(path) => {
                let qualified = self.resolve_type_expr(path)?;
                self.require_complete_type(qualified.ty, span)
            }
            ast::DeclKind::Using(path) => self.check_using_decl(path),
            ast::DeclKind::UsingNamespace(path) => self.check_using_directive(path, span),
            ast::DeclKind::StaticAssert(arguments) => self.check_static_assert(&self.ast.expr_lists[arguments], span),
        }
    }

    /// Returns the struct whose member list is being checked, or `None` inside a function body.
    fn get_current_record(&self) -> Option<RecordId> {
        if self.context.function.is_some() { None } else { self.program.scopes[self.context.scope].record }
    }

    fn check_buffer_decl(
        &mut self,
        name: Name,
        is_texture: bool,
        annotations: hlslc_support::Id<Annotations>,
        members: List<ast::DeclId>,
    ) -> Result<()> {
        ensure!(
            self.get_current_record().is_none(),
            name.span,
            "constant buffer '{}' cannot be declared inside a struct",
            &self.names[name.symbol]
        );
        let checked = self.check_registers(annotations, if is_texture { 't' } else { 'b' });
        self.recover_from_error(checked);
        let scope = self.context.scope;
        let position = self.program.globals.len();
        let buffer = Buffer {
            name: name.symbol,
            scope,
            is_texture,
            annotations,
            members: Vec::new(),
            position,
            span: name.span,
        };
        let buffer = self.program.buffers.add(buffer);
        self.index_reference(name, name.span, Referent::Buffer(buffer), Role::Declaration);
        let outer_buffer = self.context.buffer.replace(buffer);
        self.check_declarations(members);
        self.context.buffer = outer_buffer;
        self.borrow_lints().1.check_mixed_pack_offsets(buffer);
        Ok(())
    }

    fn check_namespace_decl(&mut self, name: Name, members: List<ast::DeclId>) -> Result<()> {
        ensure!(
            self.get_current_record().is_none(),
            name.span,
            "namespace '{}' cannot be declared inside a struct",
            &self.names[name.symbol]
        );
        let outer_scope = self.context.scope;
        let scope = match self.symbols.lookup_direct(outer_scope, name.symbol, LookupKind::Any) {
            Some(Entity::Namespace(scope)) => {
                self.index_redeclaration(outer_scope, name, Entity::Namespace(scope));
                scope
            }
            _ if name.symbol == Symbol::default() => outer_scope,
            _ => {
                let scope = self.create_scope(name.symbol, outer_scope);
                self.program.scopes[scope].is_namespace = true;
                self.declare_name(name, Entity::Namespace(scope))?;
                scope
            }
        };
        self.with_block_scope(|this| {
            this.context.scope = scope;
            this.check_declarations(members);
        });
        Ok(())
    }

    pub(super) fn check_alias_decl(&mut self, ty: ast::ExprId, attributes: ast::Exprs) -> Result<Entity> {
        let aliased = self.resolve_type_expr(ty)?;
        let annotations = self.check_annotations(attributes, List::EMPTY, AttributeTarget::TYPEDEF)?;
        self.annotate_type(aliased.ty, annotations);
        Ok(Entity::Type(aliased))
    }

    /// If `ty` is an inline SPIR-V type, adds the attributes of a typedef or alias to it. The type requires the
    /// capabilities and extensions of all of its aliases.
    fn annotate_type(&mut self, ty: Type, annotations: hlslc_support::Id<Annotations>) {
        if let TypeKind::Spirv(index) = self.get_type_kind(ty) {
            let attributes = &self.program.annotations[annotations].attributes;
            self.program.types.spirv[index as usize].attributes.extend_from_slice(attributes);
        }
    }

    fn check_using_decl(&mut self, path: ast::ExprId) -> Result<()> {
        let name = self.ast.get_unqualified_name(path);
        match self.resolve_name(path, LookupKind::Any)? {
            Entity::Functions(list) if self.context.function.is_none() => {
                self.declare_overload(self.context.scope, name, Callee::Imported(list))
            }
            entity => self.declare_name(name, entity),
        }
    }

    fn check_using_directive(&mut self, path: ast::ExprId, span: Span) -> Result<()> {
        let imported_scope = match self.resolve_name(path, LookupKind::Type)? {
            Entity::Namespace(scope) => Some(scope),
            Entity::BuiltIn(super::built_in::BuiltIn::Namespace(_)) => None,
            _ => bail!(
                span,
                "expected namespace name, found '{}'",
                &self.names[self.ast.get_unqualified_name(path).symbol]
            ),
        };
        if self.context.function.is_some() {
            (self.context.scope, self.context.local_scope) =
                (self.create_scope(Symbol::default(), self.context.scope), None);
        }
        let name = self.ast.get_unqualified_name(path).symbol;
        if self.find_target_namespace(name).is_some() {
            self.symbols.import_built_in_namespace(self.context.scope, name);
        }
        if let Some(imported_scope) = imported_scope {
            self.symbols.import_scope(self.context.scope, imported_scope, false);
            self.has_global_using_directive |= self.context.scope == Program::GLOBAL_SCOPE;
        }
        Ok(())
    }

    fn check_static_assert(&mut self, arguments: &[ast::ExprId], span: Span) -> Result<()> {
        let message = match arguments.get(1).map(|&message| self.ast.exprs[message].kind) {
            Some(ast::ExprKind::String(text)) => text,
            _ => Symbol::default(),
        };
        let is_true = self.evaluate_integer_constant(arguments[0], "static assertion expression")? != 0;
        ensure!(is_true, span, "static assertion failed: {}", &self.names[message]);
        Ok(())
    }
}
