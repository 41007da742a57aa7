//! Functions and methods: signatures, redeclarations and bodies.

use crate::attribute::AttributeTarget;
use crate::check::symbol_table::{Callee, Entity};
use crate::check::template::{TemplateArguments, TemplateId};
use crate::check::{Checker, Context};
use crate::index::Role;
use crate::{ExprId, Function, FunctionId, LocalId, Modifiers, Name, Object, ScopeId, Type, Variable};
use hlslc_ast as ast;
use hlslc_support::{Diagnostic, Id, LanguageVersion, List, Result, Set, Span, Symbol, bail, ensure, limits, sym};
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::RangeInclusive;

/// The AST node of a function and the scope used for name lookup in that node.
#[derive(Clone, Copy)]
pub(in crate::check) struct FunctionSource {
    pub syntax: Id<ast::Function>,
    pub scope: ScopeId,
}

/// The point of instantiation of a function template instance: its first call.
#[derive(Clone, Copy)]
pub(in crate::check) struct InstantiationRequest {
    pub span: Span,
    pub caller: Option<FunctionId>,
    depth: usize,
}

/// Per-function state that is private to the checker.
pub(in crate::check) struct FunctionInfo {
    pub first_declaration: Id<ast::Function>,
    /// The declaration that specifies the default arguments.
    defaults: FunctionSource,
    pub definition: Option<FunctionSource>,
    /// The number of parameters without a default argument.
    pub required_parameter_count: usize,
    pub is_const: bool,
    /// Whether the body is checked only when the function is called.
    pub is_lazy: bool,
    pub request: Option<InstantiationRequest>,
    pub instance: Option<(TemplateId, TemplateArguments)>,
}

const NON_OVERLOADABLE_OPERATORS: [&str; 14] =
    ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--", "->"];

/// Returns the valid operand counts of the overloaded operator `spelling`, including the implicit object.
fn get_operand_count_range(spelling: &str) -> RangeInclusive<usize> {
    match spelling {
        "()" => 1..=usize::MAX,
        "!" | "~" => 1..=1,
        "+" | "-" | "*" | "&" => 1..=2,
        _ => 2..=2,
    }
}

impl Checker<'_> {
    /// Returns the parameter declarations of the function `syntax`. A `(void)` list is empty.
    pub(in crate::check) fn get_parameter_decls<'s>(
        &self,
        ast: &'s ast::Ast,
        syntax: Id<ast::Function>,
    ) -> &'s [ast::Parameter] {
        match &ast.parameters[ast.functions[syntax].parameters] {
            &[ast::Parameter { ty: Some(spec), declarator }]
                if ast.get_unqualified_name(declarator.name).symbol == Symbol::default() =>
            {
                let is_void = matches!(ast.types[spec].base, ast::TypeBase::Named(path) if ast.get_unqualified_name(path).symbol == sym::VOID);
                if is_void { &[] } else { &ast.parameters[ast.functions[syntax].parameters] }
            }
            parameters => parameters,
        }
    }

    /// Checks the signature of `syntax` in the current scope and returns a bodiless function owned by `parent_scope`.
    pub(in crate::check) fn check_signature(
        &mut self,
        syntax: Id<ast::Function>,
        parent_scope: ScopeId,
    ) -> Result<Function> {
        let ast::Function { result: spec, declarator, end, .. } = self.ast.functions[syntax];
        let defines_type = matches!(self.ast.types[spec].base, ast::TypeBase::Record(record) if self.ast.records[record].members.is_some());
        ensure!(
            !defines_type,
            self.ast.types[spec].span,
            "a struct cannot be defined in the return type of a function"
        );
        let base = self.resolve_type_spec(spec)?;
        let result = self.build_variable(spec, base, &declarator, AttributeTarget::FUNCTION)?;
        let mut parameters = SmallVec::<[LocalId; 8]>::new();
        let mut has_defaults = false;
        let mut prototype_names = Set::default();
        for parameter in self.get_parameter_decls(self.ast, syntax) {
            let Some(spec) = parameter.ty else { continue };
            let base = self.resolve_type_spec(spec)?;
            let mut variable = self.build_variable(spec, base, &parameter.declarator, AttributeTarget::PARAMETER)?;
            ensure!(
                variable.ty != Type::VOID,
                variable.span,
                "parameter cannot have type 'void' (parameter {})",
                parameters.len() + 1
            );
            ensure!(
                variable.ty != Type::STRING,
                variable.span,
                "parameter cannot have type 'string' (parameter {})",
                parameters.len() + 1
            );
            let direction = match variable.modifiers & Modifiers::DIRECTION {
                Modifiers::INOUT => Modifiers::IN | Modifiers::OUT,
                _ if variable.modifiers.contains(Modifiers::GROUPSHARED) => Modifiers::IN | Modifiers::OUT,
                explicit if explicit.is_empty() => Modifiers::IN,
                explicit => explicit,
            };
            variable.modifiers = (variable.modifiers - Modifiers::DIRECTION) | direction;
            let has_default = parameter.declarator.initializer.is_some();
            ensure!(
                has_default || !has_defaults,
                variable.span,
                "missing default argument on parameter '{}'",
                &self.names[variable.name]
            );
            has_defaults = has_default;
            // The body of a definition reports a repeated parameter name.
            let is_named_in_prototype = self.ast.functions[syntax].body.is_none() && variable.name != Symbol::default();
            ensure!(
                !is_named_in_prototype || prototype_names.insert(variable.name),
                variable.span,
                "redefinition of '{}'",
                &self.names[variable.name]
            );
            ensure!(
                !(variable.modifiers.contains(Modifiers::GROUPSHARED) && result.modifiers.contains(Modifiers::EXPORT)),
                variable.span,
                "an exported function cannot have the 'groupshared' parameter '{}'",
                &self.names[variable.name]
            );
            self.check_parameter_direction(&variable)?;
            parameters.push(self.create_local(variable, direction == Modifiers::OUT));
        }
        let this =
            if result.modifiers.contains(Modifiers::STATIC) { None } else { self.program.scopes[parent_scope].record };
        let parameters = self.program.local_lists.add(&parameters);
        let template_arguments = List::EMPTY;
        Ok(Function {
            result,
            scope: parent_scope,
            parameters,
            this,
            body: None,
            end,
            is_instance: false,
            template_arguments,
        })
    }

    fn check_parameter_direction(&self, parameter: &Variable) -> Result<()> {
        let Some(Object { class, .. }) = self.program.types.get_object(parameter.ty) else { return Ok(()) };
        let [is_read, is_written] =
            [Modifiers::IN, Modifiers::OUT].map(|direction| parameter.modifiers.contains(direction));
        ensure!(
            !class.is_stream() || is_read && is_written,
            parameter.span,
            "stream-output parameter of type '{}' must be 'inout'",
            class.name
        );
        ensure!(
            !class.is_patch() || !is_written,
            parameter.span,
            "patch parameter of type '{}' must be 'in'",
            class.name
        );
        Ok(())
    }

    pub(in crate::check) fn add_function(
        &mut self,
        function: Function,
        source: FunctionSource,
        is_lazy: bool,
    ) -> FunctionId {
        let ast::Function { is_const, body, .. } = self.ast.functions[source.syntax];
        let required = self.count_required_parameters(source);
        let definition = body.map(|_| source);
        self.functions.push(FunctionInfo {
            first_declaration: source.syntax,
            defaults: source,
            definition,
            required_parameter_count: required,
            is_const,
            is_lazy,
            request: None,
            instance: None,
        });
        self.program.functions.add(function)
    }

    fn count_required_parameters(&self, source: FunctionSource) -> usize {
        let parameters = self.get_parameter_decls(self.ast, source.syntax);
        parameters.iter().rposition(|parameter| parameter.declarator.initializer.is_none()).map_or(0, |last| last + 1)
    }

    /// Returns the lookup scope for the remainder of a declaration qualified by `parent_scope`. Template parameters
    /// remain visible.
    pub(in crate::check) fn create_declarator_scope(&mut self, parent_scope: ScopeId) -> ScopeId {
        let is_instance_member = self.symbols.find_template_point(&self.program.scopes, parent_scope).is_some();
        if !self.context.in_template && !is_instance_member {
            return parent_scope;
        }
        let scope = self.create_scope(Symbol::default(), parent_scope);
        self.symbols.set_declaration_point(scope, self.get_declaration_point());
        if self.context.in_template {
            self.symbols.import_scope(scope, self.context.scope, false);
        }
        scope
    }

    pub(in crate::check) fn check_function_decl(&mut self, syntax: Id<ast::Function>) -> Result<()> {
        let path = self.ast.functions[syntax].declarator.name;
        let name = self.ast.get_unqualified_name(path);
        let qualifier = self.resolve_qualifier(path)?;
        let parent_scope = qualifier.unwrap_or(self.context.scope);
        let scope = qualifier.map_or(parent_scope, |parent_scope| self.create_declarator_scope(parent_scope));
        let in_template = self.context.in_template;
        let function = match self.with_scope(scope, in_template, |this| this.check_signature(syntax, parent_scope)) {
            Ok(function) => function,
            Err(error) => {
                self.declare_overload(parent_scope, name, Callee::Poisoned(name.span))?;
                if in_template {
                    return Err(error);
                }
                self.report_error(error);
                let id = self.add_invalid_function(FunctionSource { syntax, scope }, parent_scope);
                self.check_or_defer_body(id);
                return Ok(());
            }
        };
        self.check_operator_decl(syntax, parent_scope)?;
        let source = FunctionSource { syntax, scope };
        let key = self.compute_signature_key(parent_scope, name.symbol, self.iter_parameter_types(&function));
        let id = match self.find_previous_declaration(key, &function, self.ast.functions[syntax].is_const) {
            Some(_) if qualifier.is_none() && !in_template && self.get_current_record().is_some() => {
                bail!(name.span, "member function '{}' cannot be redeclared", &self.names[name.symbol])
            }
            Some(id) => self.merge_redeclaration(id, function, source).map(|()| id)?,
            None if qualifier.is_some() => {
                bail!(
                    name.span,
                    "out-of-line definition of '{}' does not match any declaration",
                    &self.names[name.symbol]
                )
            }
            None => {
                let id = self.add_function(function, source, in_template);
                self.signatures.entry(key).or_default().push(id);
                self.declare_overload(parent_scope, name, Callee::Function(id)).map(|()| id)?
            }
        };
        let is_member = self.program.functions[id].this.is_some();
        if self.ast.functions[syntax].is_const && !is_member {
            let message = format!(
                "'{}' cannot be 'const', because it is not a non-static member function",
                &self.names[name.symbol]
            );
            self.report_error(Diagnostic::error(name.span, message));
        }
        if !in_template && self.get_current_record().is_none() {
            self.check_declared_defaults(id, source);
        }
        if self.ast.functions[syntax].body.is_some() && !in_template {
            self.functions[id.index()].is_lazy = false;
            self.check_or_defer_body(id);
        }
        Ok(())
    }

    /// Reports the errors in the default arguments that `source` specifies. Each call checks them again.
    fn check_declared_defaults(&mut self, id: FunctionId, source: FunctionSource) {
        for index in self.count_required_parameters(source)..self.program.functions[id].parameters.len() {
            let diagnostic_count = self.diagnostics.list.len();
            let span = self.program.functions[id].result.span;
            let result = self.with_block_scope(|this| {
                this.context.is_unevaluated = true;
                this.check_default_argument(id, index, span)
            });
            self.diagnostics.discard_warnings(diagnostic_count);
            self.recover_from_error(result);
        }
    }

    /// Checks the body of `id`. The body of a method is deferred until its struct is complete.
    fn check_or_defer_body(&mut self, id: FunctionId) {
        match self.get_current_record() {
            Some(_) => self.deferred_methods.push(id),
            None => self.check_function_body(id),
        }
    }

    pub(in crate::check) fn check_operator_decl(&self, syntax: Id<ast::Function>, parent_scope: ScopeId) -> Result<()> {
        let ast::Function { result, declarator, .. } = self.ast.functions[syntax];
        let name = self.ast.get_unqualified_name(declarator.name);
        let spelling = self.names[name.symbol].strip_prefix("operator");
        let Some(spelling) = spelling.filter(|spelling| {
            spelling.starts_with(|character: char| character.is_ascii_punctuation() && character != '_')
        }) else {
            return Ok(());
        };
        self.require_version(LanguageVersion::V2021, "overloaded operators", name.span)?;
        ensure!(
            !NON_OVERLOADABLE_OPERATORS.contains(&spelling),
            name.span,
            "operator '{spelling}' cannot be overloaded"
        );
        let is_method = self.program.scopes[parent_scope].record.is_some();
        if is_method {
            let is_static = self.ast.types[result].modifiers.contains(Modifiers::STATIC);
            ensure!(!is_static, name.span, "overloaded 'operator{spelling}' cannot be a static member function");
        } else {
            self.require_version(LanguageVersion::V202x, "non-member operators", name.span)?;
        }
        let count = self.get_parameter_decls(self.ast, syntax).len() + usize::from(is_method);
        let plural = if count == 1 { "" } else { "s" };
        ensure!(
            get_operand_count_range(spelling).contains(&count),
            name.span,
            "overloaded 'operator{spelling}' cannot have {count} operand{plural}"
        );
        Ok(())
    }

    pub(in crate::check) fn have_same_parameters(&self, first: &Function, second: &Function) -> bool {
        let describe = |&local: &LocalId| {
            let Variable { ty, modifiers, .. } = self.program.locals[local].variable;
            (ty, modifiers & (Modifiers::OUT | Modifiers::GROUPSHARED))
        };
        let first = &self.program.local_lists[first.parameters];
        let second = &self.program.local_lists[second.parameters];
        first.len() == second.len() && first.iter().map(describe).eq(second.iter().map(describe))
    }

    /// Hashes `scope`, `name` and the parameter `types` into a key of the `signatures` map.
    pub(in crate::check) fn compute_signature_key(
        &self,
        scope: ScopeId,
        name: Symbol,
        types: impl Iterator<Item = Type>,
    ) -> u64 {
        let mut hasher = self.signatures.hasher().build_hasher();
        (scope, name).hash(&mut hasher);
        types.for_each(|ty| ty.hash(&mut hasher));
        hasher.finish()
    }

    pub(in crate::check) fn iter_parameter_types(&self, function: &Function) -> impl Iterator<Item = Type> {
        self.program.local_lists[function.parameters].iter().map(|&local| self.program.locals[local].variable.ty)
    }

    fn find_previous_declaration(&self, key: u64, function: &Function, is_const: bool) -> Option<FunctionId> {
        self.signatures.get(&key)?.iter().copied().find(|&id| {
            let old = &self.program.functions[id];
            let is_same = (old.scope, old.result.name) == (function.scope, function.result.name);
            is_same && self.functions[id.index()].is_const == is_const && self.have_same_parameters(old, function)
        })
    }

    /// Merges the redeclaration or definition `new` into the function `id`.
    pub(in crate::check) fn merge_redeclaration(
        &mut self,
        id: FunctionId,
        new: Function,
        source: FunctionSource,
    ) -> Result<()> {
        let old = self.program.functions[id];
        let Variable { name, span, .. } = new.result;
        self.index_callee(Name { symbol: name, span }, Callee::Function(id), Role::Declaration);
        let fail = |message: &str| {
            let error = Diagnostic::error(span, format!("{message} '{}'", &self.names[name]));
            Err(error.with_note(old.result.span, "previous declaration is here"))
        };
        let has_body = self.ast.functions[source.syntax].body.is_some();
        let required = self.count_required_parameters(source);
        let info = &mut self.functions[id.index()];
        if old.result.ty != new.result.ty {
            return fail("functions that differ only in their return type cannot be overloaded:");
        }
        if has_body && info.definition.is_some() && !info.is_lazy {
            return fail("redefinition of");
        }
        if required.max(info.required_parameter_count) < new.parameters.len() && !info.is_lazy {
            return fail("redefinition of default argument in function");
        }
        if required < info.required_parameter_count {
            (info.defaults, info.required_parameter_count) = (source, required);
        }
        if has_body {
            info.definition = Some(source);
            let mut result = Variable { modifiers: new.result.modifiers | old.result.modifiers, ..new.result };
            if old.result.modifiers.intersects(Modifiers::ORIENTATION) {
                result.modifiers =
                    (result.modifiers - Modifiers::ORIENTATION) | (new.result.modifiers & Modifiers::ORIENTATION);
            }
            result.annotations = self.merge_annotations(old.result.annotations, new.result.annotations);
            self.program.functions[id] = Function { result, parameters: new.parameters, end: new.end, ..old };
        }
        Ok(())
    }

    pub(in crate::check) fn check_default_argument(
        &mut self,
        id: FunctionId,
        index: usize,
        span: Span,
    ) -> Result<ExprId> {
        let source = self.functions[id.index()].defaults;
        let ty =
            self.program.locals[self.program.local_lists[self.program.functions[id].parameters][index]].variable.ty;
        let default = self.get_parameter_decls(self.ast, source.syntax)[index].declarator.initializer;
        let Some(default) = default else {
            bail!(span, "too few arguments to function call: parameter {} has no default argument", index + 1)
        };
        let Context { function: caller, is_unevaluated, .. } = self.context;
        self.with_scope(source.scope, false, |this| {
            this.context.function = caller;
            this.context.is_unevaluated = is_unevaluated;
            this.check_initializer(default, ty, this.get_span(default))
        })
    }

    /// Records a call to `id`. If the function is lazily checked, queues its body for instantiation.
    pub(in crate::check) fn request_instantiation(&mut self, id: FunctionId, span: Span) -> Result<()> {
        let caller = self.context.function;
        let FunctionInfo { is_lazy, request, .. } = self.functions[id.index()];
        if is_lazy && request.is_none() && !self.context.is_unevaluated {
            let depth =
                caller.and_then(|caller| self.functions[caller.index()].request).map_or(0, |request| request.depth + 1);
            ensure!(
                depth < limits::MAX_TEMPLATE_DEPTH,
                span,
                "recursive template instantiation exceeded maximum depth of {}",
                limits::MAX_TEMPLATE_DEPTH
            );
            self.functions[id.index()].request = Some(InstantiationRequest { span, caller, depth });
            self.pending_instantiations.push(id);
        }
        Ok(())
    }

    /// Checks the queued function bodies. Runs at the end of the translation unit, after all definitions and
    /// specializations are declared.
    pub(in crate::check) fn instantiate_pending_functions(&mut self) {
        while !self.pending_instantiations.is_empty()
            && !self.diagnostics.is_at_error_limit()
            && !self.recursion.is_past_node_limit()
        {
            for id in std::mem::take(&mut self.pending_instantiations) {
                if self.functions[id.index()].definition.is_none() {
                    self.attach_template_definition(id);
                }
                if self.program.functions[id].body.is_none() && !self.recursion.is_past_node_limit() {
                    self.check_function_body(id);
                }
            }
        }
    }

    pub(in crate::check) fn check_function_body(&mut self, id: FunctionId) {
        let FunctionInfo { definition: Some(source), is_lazy, .. } = self.functions[id.index()] else { return };
        let Some(body) = self.ast.functions[source.syntax].body else { return };
        self.with_scope(source.scope, is_lazy, |this| {
            this.context.function = Some(id);
            let Function { result, parameters, .. } = this.program.functions[id];
            let initial_error_count = this.error_count;
            for (index, parameter) in this.get_parameter_decls(this.ast, source.syntax).iter().enumerate() {
                let declared = this.declare_parameter(this.program.local_lists[parameters][index], parameter);
                this.recover_from_error(declared);
            }
            if result.ty != Type::VOID {
                let is_sized = this
                    .require_sized_type(result.ty, result.span)
                    .and_then(|()| this.check_variable_size_limit(&result, false));
                this.recover_from_error(is_sized);
            }
            let first_use = this.lints.uninitialized.get_use_count();
            let body = this.check_block(body);
            this.program.functions[id].body = Some(body);
            if this.error_count == initial_error_count {
                let (lints, mut context) = this.borrow_lints();
                lints.uninitialized.check_function(&mut context, id, first_use);
                context.check_missing_return(id, body);
            }
            this.lints.uninitialized.truncate_uses(first_use);
        });
    }

    fn declare_parameter(&mut self, local: LocalId, syntax: &ast::Parameter) -> Result<()> {
        let name = self.ast.get_unqualified_name(syntax.declarator.name);
        let ty = self.program.locals[local].variable.ty;
        self.declare_name(name, if ty == Type::ERROR { Entity::Poisoned } else { Entity::Local(local) })?;
        self.require_complete_type(ty, name.span)?;
        self.check_variable_size_limit(&self.program.locals[local].variable, true)
    }
}
