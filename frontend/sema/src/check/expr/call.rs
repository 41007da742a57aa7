//! Calls to functions, methods and overloaded operators.

use super::ConversionMode;
use crate::check::built_in::BuiltIn;
use crate::check::symbol_table::{Callee, DeclarationPoint, Entity, LookupKind, Overload};
use crate::check::template::{TemplateArgument, TemplateArguments};
use crate::check::{Checker, Exprs};
use crate::index::Role;
use crate::{
    Argument, AttributeKind, ExprId, ExprKind, Function, FunctionId, LocalId, Modifiers, Name, Program, ScopeId, Shape,
    Type, TypeKind, Variable,
};
use hlslc_ast as ast;
use hlslc_intrinsics::Namespace;
use hlslc_support::{Diagnostic, Id, LanguageVersion, Result, Span, Symbol, Warning, bail, ensure};
use smallvec::SmallVec;

/// A call expression before overload resolution.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub name: Name,
    pub object: Option<ExprId>,
    /// The explicit template arguments, or `None` if the call has no angle brackets.
    pub template: Option<&'a [TemplateArgument]>,
    pub arguments: &'a [ExprId],
}

impl Call<'_> {
    pub fn has_template_argument(self) -> bool {
        self.template.is_some_and(|list| !list.is_empty())
    }
}

type Callees = SmallVec<[Callee; 8]>;

impl Checker<'_> {
    pub(super) fn check_call(&mut self, callee: ast::ExprId, arguments: ast::Exprs, span: Span) -> Result<ExprId> {
        match self.ast.exprs[callee].kind {
            ast::ExprKind::Member(object, path) => {
                let object = self
                    .check_base_expr(object)
                    .map_err(|error| self.check_remaining_operands(error, &self.ast.expr_lists[arguments]))?;
                let object = self.deref_constant_buffer(object);
                self.index_member(self.get_expr_type(object), path);
                let arguments = self.check_arguments(arguments)?;
                self.check_method_call(object, path, &arguments)
            }
            ast::ExprKind::Name(_)
            | ast::ExprKind::Scoped(..)
            | ast::ExprKind::Template(..)
            | ast::ExprKind::Type(_) => {
                let mut arguments =
                    self.check_arguments(arguments).inspect_err(|_| self.index_unresolved_callee(callee))?;
                self.check_named_call(callee, &mut arguments)
            }
            _ => {
                let value = self.check_operand(callee, &self.ast.expr_lists[arguments])?;
                let arguments = self.check_arguments(arguments)?;
                self.check_call_operator(value, &arguments, span)
            }
        }
    }

    pub(in crate::check) fn check_explicit_template_arguments(
        &mut self,
        path: ast::ExprId,
    ) -> Result<Option<TemplateArguments>> {
        match self.ast.exprs[path].kind {
            ast::ExprKind::Template(_, list) => self.check_template_arguments(&self.ast.expr_lists[list]).map(Some),
            _ => Ok(None),
        }
    }

    #[inline(never)]
    fn check_named_call(&mut self, path: ast::ExprId, arguments: &mut [ExprId]) -> Result<ExprId> {
        let name = self.ast.get_unqualified_name(path);
        let name_path = match self.ast.exprs[path].kind {
            ast::ExprKind::Template(inner, _) => inner,
            _ => path,
        };
        let is_unqualified = matches!(self.ast.exprs[name_path].kind, ast::ExprKind::Name(_));
        let mut callees = Callees::new();
        let mut visible_list = None;
        let adl_point = if self.context.in_template && self.bindings.is_non_dependent_callee(path) {
            self.get_declaration_point()
        } else {
            DeclarationPoint::END
        };
        let namespace = match self.resolve_name(path, LookupKind::Any) {
            Ok(Entity::BuiltIn(BuiltIn::Intrinsic(namespace))) => Some(namespace),
            Ok(Entity::Functions(list)) => {
                callees = self.collect_candidates(list, arguments, name_path != path);
                visible_list = Some(list);
                // A viable intrinsic takes precedence over a free function of the same name, but not over a method.
                let is_intrinsic =
                    is_unqualified && self.is_intrinsic(name.symbol) && !self.are_member_functions(&callees);
                if is_intrinsic { Some(Namespace::Global) } else { None }
            }
            Ok(entity) => return self.check_entity_call(entity, path, arguments),
            Err(error) => {
                self.add_adl_candidates(name.symbol, arguments, adl_point, None, &mut callees);
                if callees.is_empty() || !is_unqualified {
                    return Err(error);
                }
                None
            }
        };
        let template = self.check_explicit_template_arguments(path)?;
        let call = Call { name, object: None, template: template.as_deref(), arguments };
        if is_unqualified && !self.are_member_functions(&callees) {
            self.add_adl_candidates(name.symbol, arguments, adl_point, visible_list, &mut callees);
        }
        match namespace {
            Some(namespace) if callees.is_empty() => self.check_intrinsic_call(namespace, call),
            // As in DXC, the intrinsic ignores the template arguments that are meant for a function of the same name.
            Some(namespace) if self.has_viable_intrinsic(namespace, Call { template: None, ..call }) => {
                self.check_intrinsic_call(namespace, Call { template: None, ..call })
            }
            _ => self.build_overloaded_call(&callees, call),
        }
    }

    /// Returns the overload candidates in `list`. If one function matches the types of `arguments` exactly, returns
    /// only that function.
    fn collect_candidates(&self, list: Id<Overload>, arguments: &[ExprId], has_template: bool) -> Callees {
        let find_exact_match = || {
            if has_template || self.context.in_template {
                return None;
            }
            let newest = self.symbols.get_latest_overload(list)?;
            let Function { scope, result, .. } = &self.program.functions[newest];
            let types = || arguments.iter().map(|&argument| self.get_expr_type(argument));
            let &[id] = &self.signatures.get(&self.compute_signature_key(*scope, result.name, types()))?[..] else {
                return None;
            };
            let function = &self.program.functions[id];
            let is_input = |&local: &LocalId| !self.program.locals[local].variable.modifiers.contains(Modifiers::OUT);
            let is_same = (function.scope, function.result.name) == (*scope, result.name)
                && self.iter_parameter_types(function).eq(types());
            (is_same && self.program.local_lists[function.parameters].iter().all(is_input))
                .then_some(Callee::Function(id))
        };
        find_exact_match().map_or_else(|| self.symbols.collect_callees(list), |callee| Callees::from_slice(&[callee]))
    }

    fn is_intrinsic(&self, symbol: Symbol) -> bool {
        hlslc_intrinsics::find_function_overloads(Namespace::Global, &self.names[symbol]).next().is_some()
    }

    fn are_member_functions(&self, callees: &[Callee]) -> bool {
        let scope = match callees.first() {
            Some(&Callee::Function(function)) => self.program.functions[function].scope,
            Some(&Callee::Template(template)) => self.templates[template].parent_scope,
            _ => return false,
        };
        self.program.scopes[scope].record.is_some()
    }

    /// Argument-dependent lookup: adds the functions called `name` that the namespaces associated with `arguments`
    /// declare before `point`. `visible_list` is the overload set that `callees` was selected from.
    fn add_adl_candidates(
        &self,
        name: Symbol,
        arguments: &[ExprId],
        point: DeclarationPoint,
        visible_list: Option<Id<Overload>>,
        callees: &mut Callees,
    ) {
        if !self.symbols.is_declared_in_any_scope(name) {
            return;
        }
        let mut namespaces = SmallVec::<[ScopeId; 4]>::new();
        let mut types: SmallVec<[Type; 8]> = arguments.iter().map(|&argument| self.get_expr_type(argument)).collect();
        let mut visited_count = 0;
        while let Some(&ty) = types.get(visited_count) {
            visited_count += 1;
            if let Some(namespace) = self.find_associated_namespace(ty, &mut types)
                && !namespaces.contains(&namespace)
            {
                namespaces.push(namespace);
            }
        }
        for namespace in namespaces {
            if let Some(Entity::Functions(list)) =
                self.symbols.lookup_direct_at(namespace, name, LookupKind::Any, point)
                && Some(list) != visible_list
            {
                let mut associated = self.symbols.collect_callees(list);
                associated.retain(|callee| !callees.contains(callee));
                callees.extend(associated);
            }
        }
    }

    /// Returns the namespace that declares `ty`, and adds its bases and template arguments to `associated_types`.
    fn find_associated_namespace(&self, ty: Type, associated_types: &mut SmallVec<[Type; 8]>) -> Option<ScopeId> {
        let ty = self.program.types.strip_arrays(ty);
        let type_scope = match self.get_type_kind(ty) {
            TypeKind::Record(record) => {
                let record = &self.program.records[record];
                let type_arguments = record.arguments.iter().filter_map(|argument| match *argument {
                    Argument::Type(ty) => Some(ty),
                    _ => None,
                });
                for associated in type_arguments.chain(self.iter_self_and_bases(ty).nth(1)) {
                    if !associated_types.contains(&associated) {
                        associated_types.push(associated);
                    }
                }
                record.scope
            }
            TypeKind::Enum(id) => self.program.enums[id].scope,
            // Vectors, matrices and objects are templates of the global namespace. Outside a template, ordinary lookup
            // finds these functions unless a namespace member hides them.
            TypeKind::Numeric(numeric) if numeric.shape == Shape::Scalar => return None,
            _ if self.context.in_template => Program::GLOBAL_SCOPE,
            _ => return None,
        };
        let scopes = &self.program.scopes;
        std::iter::successors(Some(type_scope), |&scope| scopes[scope].parent).find(|&scope| scopes[scope].is_namespace)
    }

    /// Checks a call whose callee `entity` is a type (constructor) or a variable (`operator()`).
    fn check_entity_call(&mut self, entity: Entity, path: ast::ExprId, arguments: &mut [ExprId]) -> Result<ExprId> {
        let name = self.ast.get_unqualified_name(path);
        match self.resolve_entity_type(entity, name)? {
            Some(qualified) => self.check_constructor(qualified.ty, arguments, name.span),
            None => {
                let value = self.build_entity_reference(entity, path)?;
                self.check_call_operator(value, arguments, name.span)
            }
        }
    }

    fn check_call_operator(&mut self, value: ExprId, arguments: &[ExprId], span: Span) -> Result<ExprId> {
        let operands: Exprs = std::iter::once(value).chain(arguments.iter().copied()).collect();
        match self.try_overloaded_operator("()", &operands, span)? {
            Some(call) => Ok(call),
            None => {
                bail!(span, "called object type '{}' is not a function", self.format_type(self.get_expr_type(value)))
            }
        }
    }

    #[inline(never)]
    fn check_method_call(&mut self, object: ExprId, path: ast::ExprId, arguments: &[ExprId]) -> Result<ExprId> {
        let template = self.check_explicit_template_arguments(path)?;
        let call = Call {
            name: self.ast.get_unqualified_name(path),
            object: Some(object),
            template: template.as_deref(),
            arguments,
        };
        match self.get_type_kind(self.get_expr_type(object)) {
            TypeKind::Object(object_type) => self.check_object_method_call(object_type, call),
            TypeKind::Record(record) => match self.resolve_record_member(record, path)? {
                Entity::Functions(list) => self.check_overload_set_call(list, call),
                Entity::Field(record, index) => {
                    let value = self.build_field_access(object, record, index, call.name.span)?;
                    self.check_call_operator(value, arguments, call.name.span)
                }
                _ => bail!(call.name.span, "member '{}' is not a method", &self.names[call.name.symbol]),
            },
            _ => Err(self.build_no_member_error(self.get_expr_type(object), call.name, [])),
        }
    }

    /// Builds the call to the overloaded operator `spelling`, or returns `None` if no overload applies to `operands`.
    #[inline]
    pub(super) fn try_overloaded_operator(
        &mut self,
        spelling: &str,
        operands: &[ExprId],
        span: Span,
    ) -> Result<Option<ExprId>> {
        if operands.iter().all(|&operand| self.get_expr_type(operand).as_numeric().is_some()) {
            return Ok(None);
        }
        self.resolve_operator_call(spelling, operands, span)
    }

    fn resolve_operator_call(&mut self, spelling: &str, operands: &[ExprId], span: Span) -> Result<Option<ExprId>> {
        let object = self.deref_constant_buffer(operands[0]);
        let record = self.program.types.get_record(self.get_expr_type(object));
        let allows_non_member = self.is_version_at_least(LanguageVersion::V202x);
        if record.is_none() && !allows_non_member {
            return Ok(None);
        }
        let name = Name { symbol: self.intern_name(&["operator", spelling].concat()), span };
        let method = record
            .and_then(|record| self.lookup_member(self.program.records[record].scope, name.symbol, LookupKind::Any));
        if let Some(Entity::Functions(list)) = method {
            return self
                .check_overload_set_call(
                    list,
                    Call { name, object: Some(object), template: None, arguments: &operands[1..] },
                )
                .map(Some);
        }
        let mut callees = match self.lookup_unqualified(name.symbol, LookupKind::Any) {
            Some(Entity::Functions(list)) => self.symbols.collect_callees(list),
            _ => Callees::new(),
        };
        if self.are_member_functions(&callees) {
            callees.clear();
        }
        self.add_adl_candidates(name.symbol, operands, DeclarationPoint::END, None, &mut callees);
        let call = Call { name, object: None, template: None, arguments: operands };
        if callees.is_empty() || self.resolve_overload(&callees, call).is_err() {
            return Ok(None);
        }
        self.build_overloaded_call(&callees, call).map(Some)
    }

    fn check_overload_set_call(&mut self, list: Id<Overload>, call: Call) -> Result<ExprId> {
        self.build_overloaded_call(&self.collect_candidates(list, call.arguments, call.template.is_some()), call)
    }

    fn build_overloaded_call(&mut self, callees: &[Callee], call: Call) -> Result<ExprId> {
        if callees.iter().any(|callee| matches!(callee, Callee::Poisoned(_))) {
            return Err(Diagnostic::new_cascading_error());
        }
        let decoded_arguments = self.decode_string_arguments(call.arguments)?;
        let call = Call { arguments: decoded_arguments.as_deref().unwrap_or(call.arguments), ..call };
        let id = self.resolve_overload(callees, call)?;
        self.index_callee(call.name, Callee::Function(id), Role::Use);
        let span = call.name.span;
        let Function { result, parameters, this, .. } = self.program.functions[id];
        let mut arguments = Exprs::new();
        let mut effects = Exprs::new();
        if this.is_none() {
            // The object expression of a static method call is evaluated only for its side effects.
            effects.extend(call.object);
        }
        if let Some(record) = this {
            let object = call.object.map_or_else(|| self.build_this(span), Ok)?;
            self.check_method_qualifier(id, object, call.name)?;
            self.mark_referenced(object);
            arguments.push(self.convert_to_record(object, record, span)?);
        }
        for index in 0..parameters.len() {
            let local = self.program.local_lists[parameters][index];
            let parameter = self.program.locals[local].variable;
            let argument = call
                .arguments
                .get(index)
                .map_or_else(|| self.check_default_argument(id, index, span), |&argument| Ok(argument))?;
            if self.per_vertex_parameters.contains(&local) {
                self.check_per_vertex_input(argument)?;
            }
            arguments.push(match self.convert_argument(argument, parameter, &mut effects) {
                Err(_) if parameter.modifiers.contains(Modifiers::OUT) && self.accepts_read_only_output(id, argument) => {
if !self.functions[id.index()].is_lazy {
let message = format!("argument for output parameter '{}' is not modifiable; writes to the parameter are discarded", &self.names[parameter.name]);
self.diagnostics.report_warning(Warning::DiscardedOutput, self.program.exprs[argument].span, message);
}
                    let value = self.convert_expr(argument, parameter.ty, ConversionMode::Implicit, span)?;
                    let copy = ExprKind::Construct(self.program.expr_lists.add(&[value]));
                    self.add_expr(copy, parameter.ty, self.program.exprs[argument].span)
                }
                passed => passed?,
            });
        }
        if result.ty != Type::VOID {
            self.require_complete_type(result.ty, span)?;
        }
        self.request_instantiation(id, span)?;
        if let Some(definition) =
            self.program.annotations[result.annotations].find_attribute(AttributeKind::VkExtTypeDef).cloned()
        {
            self.define_spirv_type(&definition, &arguments, parameters)?;
            let placeholder = self.build_bool_constant(false, span);
            return Ok(self.add_expr(ExprKind::Ignore(placeholder), Type::VOID, span));
        }
        let arguments = self.program.expr_lists.add(&arguments);
        Ok(self.build_with_side_effects(&effects, ExprKind::Call(id, arguments), result.ty, span))
    }

    /// Checks that a `const` method calls only `const` methods of its own object, as HLSL 202x requires.
    fn check_method_qualifier(&self, method: FunctionId, object: ExprId, name: Name) -> Result<()> {
        let is_const = |function: FunctionId| self.functions[function.index()].is_const;
        let drops_const = self.is_version_at_least(LanguageVersion::V202x)
            && self.context.function.is_some_and(is_const)
            && !is_const(method)
            && matches!(self.program.exprs[object].kind, ExprKind::This);
        ensure!(
            !drops_const,
            name.span,
            "cannot call non-const method '{}' within a 'const' member function",
            &self.names[name.symbol]
        );
        Ok(())
    }

    fn convert_argument(&mut self, argument: ExprId, parameter: Variable, effects: &mut Exprs) -> Result<ExprId> {
        self.borrow_lints().1.check_coherence(&parameter, argument);
        if parameter.modifiers.contains(Modifiers::OUT) {
            let argument = self.split_side_effects(argument, effects);
            return self.build_output_argument(argument, parameter.ty, parameter.modifiers.contains(Modifiers::IN));
        }
        if self.program.annotations[parameter.annotations].find_attribute(AttributeKind::VkExtReference).is_some() {
            ensure!(
                !self.is_rvalue(argument),
                self.program.exprs[argument].span,
                "argument for a 'vk::ext_reference' parameter must be an lvalue (parameter '{}')",
                &self.names[parameter.name]
            );
            self.mark_referenced(argument);
        }
        self.convert_expr(argument, parameter.ty, ConversionMode::Implicit, self.program.exprs[argument].span)
    }
}
