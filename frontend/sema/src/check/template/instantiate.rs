//! Instantiation of struct, alias, variable and function templates.

use super::{Pattern, TemplateArgument, TemplateArguments, TemplateId};
use crate::check::decl::FunctionSource;
use crate::check::symbol_table::{Callee, Entity, LookupKind};
use crate::check::{Checker, INSTANTIATION_NOTE};
use crate::index::Role;
use crate::{Argument, Function, FunctionId, Name, RecordId, ScopeId};
use hlslc_ast as ast;
use hlslc_support::{Diagnostic, Id, Result, Span, bail, ensure, limits};
use smallvec::SmallVec;

type PartialArguments = SmallVec<[Option<TemplateArgument>; 4]>;

impl Checker<'_> {
    /// Runs `instantiate` with `span` pushed on the instantiation stack, enforcing the depth and count limits.
    fn with_instantiation<T>(&mut self, span: Span, instantiate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let message = if self.instantiation_stack.len() >= limits::MAX_TEMPLATE_DEPTH {
            format!("recursive template instantiation exceeded maximum depth of {}", limits::MAX_TEMPLATE_DEPTH)
        } else if self.instantiation_count >= limits::MAX_INSTANTIATIONS {
            format!("number of template instantiations exceeds the limit of {}", limits::MAX_INSTANTIATIONS)
        } else {
            self.instantiation_count += 1;
            self.instantiation_stack.push(span);
            let result = instantiate(self);
            self.instantiation_stack.pop();
            // Errors reported during instantiation get their notes in `report_error`. A returned error is reported
            // after the stack is unwound, so its note is added here.
            let is_note_redundant = |error: &Diagnostic| error.message.is_empty() || error.span == span;
            let needs_note =
                self.instantiation_stack.is_empty() && result.as_ref().is_err_and(|error| !is_note_redundant(error));
            return result.map_err(|error| if needs_note { error.with_note(span, INSTANTIATION_NOTE) } else { error });
        };
        // Report immediately, so that the limit error is not discarded as a substitution failure.
        self.report_error(Diagnostic::error(span, message));
        self.instantiation_count = limits::MAX_INSTANTIATIONS;
        Err(Diagnostic::new_cascading_error())
    }

    /// Resolves the template-id `name<arguments>`, where `name` refers to `entity`.
    pub(in crate::check) fn apply_template(
        &mut self,
        entity: Entity,
        arguments: &[ast::ExprId],
        name: Name,
    ) -> Result<Entity> {
        let template = match (entity, self.as_template(entity)) {
            (_, Some(template)) => template,
            (Entity::BuiltIn(built_in), _) if built_in.is_type() => {
                let arguments = self.check_template_arguments(arguments)?;
                return self.instantiate_built_in_type(built_in, &arguments, name).map(Entity::Type);
            }
            (Entity::Functions(_) | Entity::BuiltIn(_), _) => return Ok(entity),
            _ => bail!(name.span, "'{}' is not a template", &self.names[name.symbol]),
        };
        let key = (template, self.check_template_arguments(arguments)?);
        if let Some(&cached) = self.instances.get(&key) {
            return Ok(cached);
        }
        let provided: PartialArguments = key.1.iter().copied().map(Some).collect();
        let instance = self.get_or_create_instance(template, &provided, name.span)?;
        self.instances.insert(key, instance);
        Ok(instance)
    }

    /// Returns the unique instance of `template` for the `provided` arguments. A struct instance is defined only when
    /// its members are required.
    pub(super) fn get_or_create_instance(
        &mut self,
        template: TemplateId,
        provided: &[Option<TemplateArgument>],
        span: Span,
    ) -> Result<Entity> {
        if let Some(arguments) = provided.iter().copied().collect::<Option<TemplateArguments>>()
            && let Some(&cached) = self.instances.get(&(template, arguments))
        {
            return Ok(cached);
        }
        self.with_instantiation(span, |this| {
            let name = this.templates[template].name;
            let primary = this.templates[template].primary;
            let (scope, arguments) =
                this.bind_template_parameters(primary, this.templates[template].first_parameters, provided, span)?;
            let key = (template, arguments);
            if let Some(&cached) = this.instances.get(&key) {
                return Ok(cached);
            }
            let argument_list: Vec<Argument> = key.1.iter().map(|&argument| argument.into()).collect();
            let entity = if let Some(syntax) = this.get_declared_function(primary.declaration) {
                let function = this.with_scope(scope, true, |this| {
                    this.check_signature(syntax, this.templates[template].parent_scope)
                })?;
                let template_arguments = this.program.argument_lists.add(&argument_list);
                let id = this.add_function(
                    Function { is_instance: true, template_arguments, ..function },
                    FunctionSource { syntax, scope },
                    true,
                );
                this.functions[id.index()].instance = Some(key.clone());
                Entity::Instance(id)
            } else if this.get_declared_record(primary.declaration).is_some() {
                let nesting = this.compute_instance_nesting_depth(&argument_list, span)?;
                let record = this.create_record(name, primary.scope);
                this.records[record.index()].nesting_depth = nesting;
                (this.program.records[record].arguments, this.records[record.index()].instance) =
                    (argument_list, Some(key.clone()));
                Entity::Type(this.get_record_type(record).into())
            } else {
                let (pattern, scope) = this.select_specialization(template, &key.1, span)?;
                this.instantiate_alias_or_variable(pattern, scope, name)?
            };
            this.instances.insert(key, entity);
            Ok(entity)
        })
    }

    /// Instantiates the alias or variable `pattern` in `scope`, which binds the template parameters.
    fn instantiate_alias_or_variable(&mut self, pattern: Pattern, scope: ScopeId, name: Name) -> Result<Entity> {
        self.with_scope(scope, true, |this| match this.ast.decls[pattern.declaration].kind {
            ast::DeclKind::Alias(_, ty, attributes) => this.check_alias_decl(ty, attributes),
            _ => {
                // Within the initializer, the variable name must still refer to the template.
                let template = this.lookup_unqualified(name.symbol, LookupKind::Type);
                if let Some(template) = template {
                    this.declare_in_scope(scope, name, template)?;
                }
                this.check_declaration(pattern.declaration)?;
                this.symbols
                    .lookup_direct(scope, name.symbol, LookupKind::Any)
                    .filter(|&entity| Some(entity) != template)
                    .ok_or_else(Diagnostic::new_cascading_error)
            }
        })
    }

    /// Declares the explicit specialization `template<> struct Name<arguments>`, or an explicit specialization of a
    /// variable template.
    pub(super) fn declare_explicit_specialization(
        &mut self,
        template: TemplateId,
        pattern: Pattern,
        argument_syntax: ast::Exprs,
        span: Span,
    ) -> Result<()> {
        let provided: PartialArguments =
            self.check_template_arguments(&self.ast.expr_lists[argument_syntax])?.into_iter().map(Some).collect();
        let (_, arguments) = self.bind_template_parameters(
            self.templates[template].primary,
            self.templates[template].first_parameters,
            &provided,
            span,
        )?;
        self.templates[template].explicit_specializations.insert(arguments, pattern);
        if self
            .get_declared_record(pattern.declaration)
            .is_some_and(|syntax| self.ast.records[syntax].members.is_some())
            && let Entity::Type(qualified) = self.get_or_create_instance(template, &provided, span)?
            && let Some(record) = self.program.types.get_record(qualified.ty)
        {
            ensure!(
                !self.records[record.index()].is_defined,
                span,
                "explicit specialization of '{}' after its definition or instantiation",
                self.format_type(qualified.ty)
            );
            self.instantiate_record(record, span)?;
        }
        Ok(())
    }

    /// Returns the most specialized declaration of `template` that matches `arguments`, and the scope that binds its
    /// parameters.
    fn select_specialization(
        &mut self,
        template: TemplateId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Result<(Pattern, ScopeId)> {
        if let Some(&pattern) = self.templates[template].explicit_specializations.get(arguments) {
            return Ok((pattern, self.create_parameter_scope(pattern)));
        }
        let mut best = None;
        for index in 0..self.templates[template].partial_specializations.len() {
            let (pattern, argument_syntax) = self.templates[template].partial_specializations[index];
            let rank = self.compute_pattern_generality(pattern, &self.ast.expr_lists[argument_syntax]);
            // The definition of a partial specialization replaces its forward declaration.
            let rank = (rank, self.is_forward_declaration(pattern));
            if best.is_none_or(|(best_rank, _)| rank < best_rank) {
                best = self
                    .match_pattern(pattern, argument_syntax, arguments, span)
                    .map(|scope| (rank, (pattern, scope)))
                    .or(best);
            }
        }
        let primary = self.templates[template].primary;
        let provided = arguments.iter().copied().map(Some).collect::<PartialArguments>();
        best.map_or_else(
            || Ok((primary, self.bind_template_parameters(primary, primary.parameters, &provided, span)?.0)),
            |(_, chosen)| Ok(chosen),
        )
    }

    /// Binds the parameters of `pattern` so that `argument_syntax` evaluates to `arguments`. Returns the parameter
    /// scope, or `None` on a mismatch.
    fn match_pattern(
        &mut self,
        pattern: Pattern,
        argument_syntax: ast::Exprs,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Option<ScopeId> {
        let argument_syntax = &self.ast.expr_lists[argument_syntax];
        let provided = self.deduce_from_argument_list(pattern, argument_syntax, arguments)?;
        let (scope, _) = self.bind_template_parameters(pattern, pattern.parameters, &provided, span).ok()?;
        let substituted = self.with_scope(scope, true, |this| this.check_template_arguments(argument_syntax)).ok()?;
        let is_same = |pair| match pair {
            (&TemplateArgument::Value(a), &TemplateArgument::Value(b)) => {
                a == b || a == b as i32 as i64 && b == a as u32 as i64
            }
            (a, b) => a == b,
        };
        (substituted.len() <= arguments.len() && substituted.iter().zip(arguments).all(is_same)).then_some(scope)
    }

    /// Instantiates the definition of `record` if it is a template instance that is not defined yet.
    #[inline]
    pub(in crate::check) fn instantiate_record(&mut self, record: RecordId, span: Span) -> Result<()> {
        let info = &self.records[record.index()];
        if info.is_defined {
            return Ok(());
        }
        if let Some(syntax) = info.deferred_definition {
            return self.with_instantiation(span, |this| {
                this.define_record(record, syntax, true);
                Ok(())
            });
        }
        info.instance.clone().map_or(Ok(()), |key| self.define_instance(record, key, span))
    }

    fn define_instance(
        &mut self,
        record: RecordId,
        (template, arguments): (TemplateId, TemplateArguments),
        span: Span,
    ) -> Result<()> {
        self.with_instantiation(span, |this| {
            let (pattern, scope) = this.select_specialization(template, &arguments, span)?;
            let syntax = this
                .get_declared_record(pattern.declaration)
                .filter(|&record| this.ast.records[record].members.is_some());
            let Some(syntax) = syntax else {
                bail!(
                    span,
                    "implicit instantiation of undefined template '{}'",
                    this.format_type(this.get_record_type(record))
                )
            };
            this.program.scopes[this.program.records[record].scope].parent = Some(scope);
            this.define_record(record, syntax, true);
            this.templates[template].records.push(record);
            let members = this.templates[template].out_of_line_members.clone();
            members.into_iter().try_for_each(|(pattern, argument_syntax)| {
                this.instantiate_out_of_line_member(record, pattern, argument_syntax)
            })
        })
    }

    /// Instantiates the out-of-line member definition `pattern` for `record`.
    pub(super) fn instantiate_out_of_line_member(
        &mut self,
        record: RecordId,
        pattern: Pattern,
        argument_syntax: ast::Exprs,
    ) -> Result<()> {
        let arguments = self.records[record.index()].instance.clone().map(|key| key.1).unwrap_or_default();
        match self.match_pattern(pattern, argument_syntax, &arguments, self.program.records[record].span) {
            Some(scope) => self.with_scope(scope, true, |this| this.check_declaration(pattern.declaration)),
            None => Ok(()),
        }
    }

    fn find_function_templates(&self, parent_scope: ScopeId, name: Name) -> Vec<TemplateId> {
        let Some(Entity::Functions(list)) = self.symbols.lookup_direct(parent_scope, name.symbol, LookupKind::Any)
        else {
            return Vec::new();
        };
        let template = |callee| if let Callee::Template(template) = callee { Some(template) } else { None };
        self.symbols.collect_callees(list).into_iter().filter_map(template).collect()
    }

    pub(super) fn get_function_instance(
        &mut self,
        template: TemplateId,
        provided: &[Option<TemplateArgument>],
        span: Span,
    ) -> Result<FunctionId> {
        match self.get_or_create_instance(template, provided, span)? {
            Entity::Instance(function) => Ok(function),
            _ => bail!(span, "'{}' is not a function template", &self.names[self.templates[template].name.symbol]),
        }
    }

    /// Returns the instance that the specialization or explicit instantiation `syntax` refers to, and the signature
    /// declared by `syntax`.
    pub(in crate::check) fn resolve_declared_instance(
        &mut self,
        syntax: Id<ast::Function>,
    ) -> Result<(FunctionId, Function)> {
        let path = self.ast.functions[syntax].declarator.name;
        let name = self.ast.get_unqualified_name(path);
        let parent_scope = self.resolve_qualifier(path)?.unwrap_or(self.context.scope);
        let mut templates = self.find_function_templates(parent_scope, name);
        let scope = self.create_declarator_scope(parent_scope);
        let function = self.with_scope(scope, false, |this| this.check_signature(syntax, parent_scope))?;
        let explicit = self.check_explicit_template_arguments(path)?.unwrap_or_default();
        templates.sort_by_key(|&template| self.compute_function_generality(template));
        let try_match = |this: &mut Self, template| {
            let id = this.deduce_from_declaration(template, &explicit, &function).ok()?;
            let instance = &this.program.functions[id];
            (this.have_same_parameters(instance, &function) && instance.result.ty == function.result.ty).then_some(id)
        };
        let matched = templates.into_iter().find_map(|template| try_match(self, template));
        let Some(id) = matched else {
            bail!(
                name.span,
                "no function template '{}' matches this specialization or explicit instantiation",
                &self.names[name.symbol]
            )
        };
        Ok((id, function))
    }

    /// Declares the explicit specialization `template<> result name<arguments>(parameters)`.
    pub(super) fn declare_function_specialization(&mut self, syntax: Id<ast::Function>) -> Result<()> {
        let path = self.ast.functions[syntax].declarator.name;
        let name = self.ast.get_unqualified_name(path);
        let parent_scope = self.resolve_qualifier(path)?.unwrap_or(self.context.scope);
        if self.program.scopes[parent_scope].record.is_some()
            && self.find_function_templates(parent_scope, name).is_empty()
        {
            return self.check_function_decl(syntax);
        }
        let (id, function) = self.resolve_declared_instance(syntax)?;
        ensure!(self.program.functions[id].body.is_none(), name.span, "redefinition of '{}'", &self.names[name.symbol]);
        let scope = self.create_scope(Default::default(), parent_scope);
        self.symbols.set_declaration_point(scope, self.get_declaration_point());
        self.merge_redeclaration(id, function, FunctionSource { syntax, scope })?;
        if self.ast.functions[syntax].body.is_some() && self.program.scopes[self.context.scope].record.is_none() {
            self.functions[id.index()].is_lazy = false;
            self.check_function_body(id);
        } else {
            self.functions[id.index()].is_lazy = true;
        }
        Ok(())
    }

    /// Returns whether `first` and `second` may be instances of the forward declaration and the definition of the same
    /// template.
    pub(in crate::check) fn is_same_template_instance(&self, first: FunctionId, second: FunctionId) -> bool {
        let first_info = &self.functions[first.index()];
        let second_info = &self.functions[second.index()];
        let is_declaration = |key: &(TemplateId, _)| {
            let function = self.get_template_function(key.0);
            function.is_some_and(|function| self.ast.functions[function].body.is_none())
        };
        let have_same_arguments = first_info
            .instance
            .as_ref()
            .zip(second_info.instance.as_ref())
            .is_some_and(|(a, b)| a.1 == b.1 && (is_declaration(a) || is_declaration(b)));
        have_same_arguments
            && self.have_same_parameters(&self.program.functions[first], &self.program.functions[second])
    }

    /// Attaches the body of the template definition to `id`, an instance of the template's forward declaration.
    pub(in crate::check) fn attach_template_definition(&mut self, id: FunctionId) {
        let Some((declared_template, arguments)) = self.functions[id.index()].instance.clone() else { return };
        let name = self.templates[declared_template].name;
        let provided = arguments.into_iter().map(Some).collect::<PartialArguments>();
        for template in self.find_function_templates(self.templates[declared_template].parent_scope, name) {
            if let Ok(other) = self.get_function_instance(template, &provided, name.span)
                && self.is_same_template_instance(id, other)
                && let Some(definition) = self.functions[other.index()].definition
            {
                self.index_callee(self.templates[template].name, Callee::Function(id), Role::Declaration);
                self.functions[id.index()].definition = Some(definition);
                self.program.functions[id].end = self.program.functions[other].end;
            }
        }
    }
}
