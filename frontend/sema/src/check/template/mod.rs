//! Templates. A template is stored as syntax and rechecked for each argument list, in a scope that binds its
//! parameters.

mod binding;
mod deduce;
mod index;
mod instantiate;

pub(super) use binding::TemplateBindings;

use super::symbol_table::{Callee, DeclarationPoint, Entity, LookupKind};
use super::{Checker, QualifiedType};
use crate::{Argument, Name, RecordId, ScopeId};
use hlslc_ast as ast;
use hlslc_support::{Id, LanguageVersion, List, Map, Result, Span, Symbol, bail, ensure};
use smallvec::SmallVec;

pub(super) type TemplateId = Id<Template>;
pub(super) type TemplateArguments = SmallVec<[TemplateArgument; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TemplateArgument {
    Type(QualifiedType),
    Value(i64),
    Template(TemplateId),
}

/// A templated declaration with its template parameter list.
#[derive(Clone, Copy)]
struct Pattern {
    parameters: List<ast::Parameter>,
    declaration: ast::DeclId,
    /// The scope for lookup of names other than the template parameters.
    scope: ScopeId,
    declaration_point: DeclarationPoint,
}

pub(super) struct Template {
    pub name: Name,
    /// The scope that declares the template name.
    pub parent_scope: ScopeId,
    primary: Pattern,
    /// The parameter list of the first declaration, which may specify default arguments.
    first_parameters: List<ast::Parameter>,
    explicit_specializations: Map<TemplateArguments, Pattern>,
    /// The partial specializations, each with its argument list.
    partial_specializations: Vec<(Pattern, ast::Exprs)>,
    /// Out-of-line member definitions, each with the template arguments of its struct qualifier.
    out_of_line_members: Vec<(Pattern, ast::Exprs)>,
    /// The struct instances that have been defined.
    records: Vec<RecordId>,
}

impl Checker<'_> {
    /// Returns the possibly qualified name that `declaration` declares.
    fn get_declared_path(&self, declaration: ast::DeclId) -> Option<ast::ExprId> {
        match self.ast.decls[declaration].kind {
            ast::DeclKind::Function(function) => Some(self.ast.functions[function].declarator.name),
            ast::DeclKind::Variables(_, list) if !list.is_empty() => Some(self.ast.declarators[list][0].name),
            ast::DeclKind::Template(_, inner) if !matches!(self.ast.decls[inner].kind, ast::DeclKind::Template(..)) => {
                self.get_declared_path(inner)
            }
            _ => self.ast.records[self.get_declared_record(declaration)?].name,
        }
    }

    fn get_declared_record(&self, declaration: ast::DeclId) -> Option<Id<ast::Record>> {
        let ast::DeclKind::Variables(spec, list) = self.ast.decls[declaration].kind else { return None };
        match self.ast.types[spec].base {
            ast::TypeBase::Record(record) if list.is_empty() => Some(record),
            _ => None,
        }
    }

    fn get_declared_function(&self, declaration: ast::DeclId) -> Option<Id<ast::Function>> {
        if let ast::DeclKind::Function(function) = self.ast.decls[declaration].kind { Some(function) } else { None }
    }

    pub(super) fn get_template_function(&self, template: TemplateId) -> Option<Id<ast::Function>> {
        self.get_declared_function(self.templates[template].primary.declaration)
    }

    /// Returns the struct name and the template arguments of the qualifier in a `path` such as `Outer<T>::name`.
    fn find_template_qualifier(&self, mut path: ast::ExprId) -> Option<(ast::ExprId, ast::Exprs)> {
        let mut is_qualifier = false;
        loop {
            match self.ast.exprs[path].kind {
                ast::ExprKind::Template(name, arguments) if is_qualifier => return Some((name, arguments)),
                ast::ExprKind::Template(name, _) => path = name,
                ast::ExprKind::Scoped(outer, _) => (path, is_qualifier) = (outer?, true),
                _ => return None,
            }
        }
    }

    fn resolve_template_name(&mut self, path: ast::ExprId) -> Result<TemplateId> {
        let entity = self.resolve_name(path, LookupKind::Type)?;
        let Name { symbol, span } = self.ast.get_unqualified_name(path);
        let Some(template) = self.as_template(entity) else {
            bail!(span, "'{}' is not a template", &self.names[symbol])
        };
        Ok(template)
    }

    /// Returns the template that `entity` refers to. Inside a struct instance, the injected class name also refers to
    /// the template.
    fn as_template(&self, entity: Entity) -> Option<TemplateId> {
        match entity {
            Entity::Template(template) => Some(template),
            Entity::Type(qualified) => {
                Some(self.records[self.program.types.get_record(qualified.ty)?.index()].instance.as_ref()?.0)
            }
            _ => None,
        }
    }

    pub(super) fn check_template_decl(
        &mut self,
        parameters: List<ast::Parameter>,
        declaration: ast::DeclId,
        span: Span,
    ) -> Result<()> {
        self.require_version(LanguageVersion::V2021, "templates", span)?;
        let pattern = Pattern {
            parameters,
            declaration,
            scope: self.context.scope,
            declaration_point: self.get_declaration_point(),
        };
        self.declare_template(pattern)?;
        // A template inside another was bound with the outermost one.
        if !self.context.in_template {
            self.bind_template(pattern);
        }
        Ok(())
    }

    fn declare_template(&mut self, pattern: Pattern) -> Result<()> {
        let Pattern { parameters, declaration, .. } = pattern;
        let ast::Decl { kind, span } = self.ast.decls[declaration];
        let path = match (kind, self.get_declared_path(declaration)) {
            (ast::DeclKind::Alias(symbol, ..), _) => {
                return self.declare_primary_template(Name { symbol, span }, None, pattern);
            }
            (_, Some(path)) => path,
            _ => bail!(span, "only a struct, function, variable or alias declaration can be a template"),
        };
        // Inside a template, the struct before `::` is already an instance.
        let owner =
            if parameters.is_empty() || self.context.in_template { None } else { self.find_template_qualifier(path) };
        match (owner, self.ast.exprs[path].kind, self.get_declared_function(declaration)) {
            (Some((owner, arguments)), ..) => {
                let template = self.resolve_template_name(owner)?;
                self.templates[template].out_of_line_members.push((pattern, arguments));
                let records = self.templates[template].records.clone();
                records
                    .into_iter()
                    .try_for_each(|record| self.instantiate_out_of_line_member(record, pattern, arguments))
            }
            (_, _, Some(function)) if parameters.is_empty() => self.declare_function_specialization(function),
            (_, ast::ExprKind::Template(name, arguments), None) => {
                let template = self.resolve_template_name(name)?;
                // The remainder of the declaration `a::Name` is resolved in the scope of `a`.
                let pattern = Pattern { scope: self.resolve_qualifier(name)?.unwrap_or(pattern.scope), ..pattern };
                if parameters.is_empty() {
                    return self.declare_explicit_specialization(template, pattern, arguments, span);
                }
                self.templates[template].partial_specializations.push((pattern, arguments));
                Ok(())
            }
            (_, ast::ExprKind::Template(..), Some(_)) => {
                bail!(span, "function template partial specialization is not allowed")
            }
            _ if parameters.is_empty() => self.with_recursion_guard(span, |this| this.check_declaration(declaration)),
            _ => {
                let qualifier = self.resolve_qualifier(path)?;
                self.declare_primary_template(self.ast.get_unqualified_name(path), qualifier, pattern)
            }
        }
    }

    fn declare_primary_template(&mut self, name: Name, qualifier: Option<ScopeId>, mut primary: Pattern) -> Result<()> {
        let parent_scope = qualifier.unwrap_or(self.context.scope);
        primary.scope = qualifier.map_or(parent_scope, |parent_scope| self.create_declarator_scope(parent_scope));
        if let Some(record) = self.get_declared_record(primary.declaration) {
            self.check_non_dependent_attributes(self.ast.records[record].attributes)?;
        }
        self.check_default_template_arguments(name, parent_scope, primary)?;
        let has_members = |this: &Self, pattern: Pattern| {
            this.get_declared_record(pattern.declaration).map(|record| this.ast.records[record].members.is_some())
        };
        if let Some(Entity::Template(old)) = self.symbols.lookup_direct(parent_scope, name.symbol, LookupKind::Type)
            && let Some((was_defined, is_defined)) =
                has_members(self, self.templates[old].primary).zip(has_members(self, primary))
            && !(was_defined && is_defined)
        {
            self.index_redeclaration(parent_scope, name, Entity::Template(old));
            let count = self.templates[old].primary.parameters.len();
            ensure!(
                count == primary.parameters.len(),
                name.span,
                "template redeclaration has {} parameters; the previous declaration has {count}",
                primary.parameters.len()
            );
            let is_type = |parameter: &ast::Parameter| parameter.ty.is_none();
            let old_kinds = self.ast.parameters[self.templates[old].primary.parameters].iter().map(is_type);
            ensure!(
                old_kinds.eq(self.ast.parameters[primary.parameters].iter().map(is_type)),
                name.span,
                "template redeclaration of '{}' changes the kind of a template parameter",
                &self.names[name.symbol]
            );
            if is_defined {
                self.templates[old].primary = primary;
            }
            return Ok(());
        }
        let partial_specializations = Vec::new();
        let out_of_line_members = Vec::new();
        let records = Vec::new();
        let template = Template {
            name,
            parent_scope,
            primary,
            first_parameters: primary.parameters,
            explicit_specializations: Map::default(),
            partial_specializations,
            out_of_line_members,
            records,
        };
        let template = self.templates.add(template);
        if let Some(function) = self.get_declared_function(primary.declaration) {
            self.check_operator_decl(function, parent_scope)?;
            self.declare_overload(parent_scope, name, Callee::Template(template))?;
        } else {
            self.declare_in_scope(parent_scope, name, Entity::Template(template))?;
        }
        // The template can refer to itself.
        self.templates[template].primary.declaration_point = self.get_declaration_point();
        Ok(())
    }

    /// Checks that no parameter without a default argument follows one with it, in the first declaration of a struct,
    /// alias or variable template.
    fn check_default_template_arguments(&self, name: Name, parent_scope: ScopeId, pattern: Pattern) -> Result<()> {
        let is_redeclaration = self.symbols.lookup_direct(parent_scope, name.symbol, LookupKind::Type).is_some();
        if is_redeclaration || self.get_declared_function(pattern.declaration).is_some() {
            return Ok(());
        }
        let is_required = |parameter: &&ast::Parameter| parameter.declarator.initializer.is_none();
        if let Some(parameter) =
            self.ast.parameters[pattern.parameters].iter().skip_while(is_required).find(is_required)
        {
            let Name { symbol, span } = self.ast.get_unqualified_name(parameter.declarator.name);
            bail!(span, "template parameter '{}' is missing a default argument", &self.names[symbol]);
        }
        Ok(())
    }

    fn is_forward_declaration(&self, pattern: Pattern) -> bool {
        self.get_declared_record(pattern.declaration).is_some_and(|record| self.ast.records[record].members.is_none())
    }

    fn create_parameter_scope(&mut self, pattern: Pattern) -> ScopeId {
        let scope = self.create_scope(Symbol::default(), pattern.scope);
        self.symbols.set_declaration_point(scope, pattern.declaration_point);
        scope
    }

    pub(super) fn has_all_defaults(&self, template: TemplateId) -> bool {
        self.ast.parameters[self.templates[template].first_parameters]
            .iter()
            .all(|parameter| parameter.declarator.initializer.is_some())
    }

    pub(super) fn check_template_arguments(&mut self, list: &[ast::ExprId]) -> Result<TemplateArguments> {
        list.iter().map(|&argument| self.check_template_argument(argument)).collect()
    }

    fn check_template_argument(&mut self, syntax: ast::ExprId) -> Result<TemplateArgument> {
        if let ast::ExprKind::Name(_) | ast::ExprKind::Scoped(..) = self.ast.exprs[syntax].kind
            && let Entity::Template(template) = self.resolve_name(syntax, LookupKind::Any)?
            && !self.has_all_defaults(template)
        {
            return Ok(TemplateArgument::Template(template));
        }
        Ok(match self.try_resolve_type(syntax)? {
            Some(QualifiedType { ty, modifiers }) => TemplateArgument::Type(QualifiedType {
                ty: ty.strip_variant(),
                modifiers: modifiers & (super::types::TYPE_QUALIFIERS | crate::Modifiers::VOLATILE),
            }),
            None => TemplateArgument::Value(self.evaluate_integer_constant(syntax, "non-type template argument")?),
        })
    }

    /// Binds the parameters of `pattern` to the `provided` arguments in a new scope. Parameters without an argument use
    /// their defaults.
    fn bind_template_parameters(
        &mut self,
        pattern: Pattern,
        defaults: List<ast::Parameter>,
        provided: &[Option<TemplateArgument>],
        span: Span,
    ) -> Result<(ScopeId, TemplateArguments)> {
        ensure!(
            provided.len() <= pattern.parameters.len(),
            span,
            "too many template arguments: expected at most {}, have {}",
            pattern.parameters.len(),
            provided.len()
        );
        let scope = self.create_parameter_scope(pattern);
        let parameters = &self.ast.parameters[pattern.parameters];
        let defaults = &self.ast.parameters[defaults];
        self.with_scope(scope, true, |this| {
            let mut arguments = TemplateArguments::new();
            for (index, (parameter, first_declared)) in parameters.iter().zip(defaults).enumerate() {
                let default = parameter.declarator.initializer.or(first_declared.declarator.initializer);
                let name = this.ast.get_unqualified_name(parameter.declarator.name);
                let argument = match (provided.get(index).copied().flatten(), default) {
                    (Some(argument), _) => argument,
                    (None, Some(default)) => this.check_template_argument(default)?,
                    _ => bail!(span, "cannot deduce an argument for template parameter '{}'", &this.names[name.symbol]),
                };
                let (entity, argument) = this.convert_template_argument(parameter, argument, span)?;
                this.declare_in_scope(scope, name, entity)?;
                arguments.push(argument);
            }
            Ok((scope, arguments))
        })
    }

    /// Returns the entity that `parameter` is bound to, and `argument` converted to the parameter type.
    fn convert_template_argument(
        &mut self,
        parameter: &ast::Parameter,
        argument: TemplateArgument,
        span: Span,
    ) -> Result<(Entity, TemplateArgument)> {
        match (parameter.ty, argument) {
            (None, TemplateArgument::Type(qualified)) => Ok((Entity::Type(qualified), argument)),
            (None, TemplateArgument::Template(template)) => Ok((Entity::Template(template), argument)),
            (Some(spec), TemplateArgument::Value(value)) => {
                let ty = self.resolve_type_spec(spec)?.ty;
                let bits = self.encode_integer(ty, value, span)?;
                Ok((
                    Entity::Constant(ty, bits),
                    TemplateArgument::Value(self.convert_bits_to_integer(ty, bits).unwrap_or(value)),
                ))
            }
            (None, _) => bail!(span, "template argument for a template type parameter must be a type, found a value"),
            (Some(_), _) => {
                bail!(span, "template argument for a non-type template parameter must be a constant expression")
            }
        }
    }
}

impl From<TemplateArgument> for Argument {
    fn from(argument: TemplateArgument) -> Self {
        match argument {
            TemplateArgument::Type(qualified) => Self::Type(qualified.ty),
            TemplateArgument::Value(value) => Self::Int(value),
            TemplateArgument::Template(template) => Self::Int(template.index() as i64),
        }
    }
}
