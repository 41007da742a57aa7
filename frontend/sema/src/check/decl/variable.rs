//! Global, local, typedef and subobject declarations, including storage class selection for globals.

use crate::attribute::AttributeTarget;
use crate::check::built_in::BuiltIn;
use crate::check::symbol_table::{Entity, LookupKind};
use crate::check::types::TYPE_QUALIFIERS;
use crate::check::{Checker, Exprs, QualifiedType};
use crate::{
    Argument, AttributeKind, Expr, ExprId, ExprKind, Global, GlobalId, Local, LocalId, Modifiers, Name, Program,
    ScopeId, Shape, StmtKind, Storage, Subobject, SubobjectKind, Transient, Type, TypeKind, Variable,
};
use hlslc_ast as ast;
use hlslc_intrinsics as intrinsics;
use hlslc_support::{Diagnostic, List, Result, Span, Symbol, Warning, bail, ensure, limits, sym};

/// Returns the modifiers that are invalid on `target`, and a description of `target` for diagnostics.
fn get_invalid_modifiers(target: AttributeTarget) -> (Modifiers, &'static str) {
    use Modifiers as M;
    let parameter_only = M::DIRECTION | M::PRIMITIVE | M::MESH;
    let global_only = M::EXTERN | M::SHARED | M::GROUPSHARED;
    match target {
        AttributeTarget::GLOBAL => {
            (parameter_only | M::INLINE | M::VOLATILE | M::INTERPOLATION | M::EXPORT, "a global variable")
        }
        AttributeTarget::LOCAL => {
            (parameter_only | global_only | M::UNIFORM | M::INTERPOLATION | M::INLINE | M::EXPORT, "a local variable")
        }
        AttributeTarget::PARAMETER => {
            (M::EXTERN | M::SHARED | M::STATIC | M::TYPEDEF | M::INLINE | M::EXPORT, "a parameter")
        }
        AttributeTarget::FIELD => {
            (parameter_only | global_only | M::UNIFORM | M::VOLATILE | M::INLINE | M::EXPORT, "a field")
        }
        AttributeTarget::FUNCTION => {
            (parameter_only | global_only | M::UNIFORM | M::TYPEDEF | M::VOLATILE, "a function")
        }
        _ => (!(TYPE_QUALIFIERS | M::TYPEDEF | M::VOLATILE | M::PRECISE), "a typedef"),
    }
}

/// Pairs of mutually exclusive modifier sets.
const EXCLUSIVE_MODIFIERS: [(Modifiers, Modifiers); 5] = [
    (Modifiers::STATIC, Modifiers::EXTERN.union(Modifiers::UNIFORM).union(Modifiers::EXPORT)),
    (Modifiers::GROUPSHARED, Modifiers::EXTERN.union(Modifiers::DIRECTION)),
    (Modifiers::UNIFORM, Modifiers::OUT.union(Modifiers::INOUT)),
    (Modifiers::NOINTERPOLATION, Modifiers::INTERPOLATION.difference(Modifiers::NOINTERPOLATION)),
    (Modifiers::INOUT, Modifiers::IN.union(Modifiers::OUT)),
];

#[rustfmt::skip]
const SUBOBJECT_KINDS: [SubobjectKind; 9] = {
    use SubobjectKind::*;
    [StateObjectConfig, GlobalRootSignature, LocalRootSignature, SubobjectToExportsAssociation, RaytracingShaderConfig,
     RaytracingPipelineConfig, RaytracingPipelineConfig1, TriangleHitGroup, ProceduralPrimitiveHitGroup]
};

impl Checker<'_> {
    pub(super) fn check_variable_decls(&mut self, spec: ast::TypeId, list: List<ast::Declarator>) -> Result<()> {
        let declarators = &self.ast.declarators[list];
        let base = match self.ast.types[spec].base {
            ast::TypeBase::Record(record) if declarators.is_empty() => return self.check_standalone_record(record),
            ast::TypeBase::Named(path) => match self.resolve_built_in_type_name(path) {
                Some(BuiltIn::Effect) => {
                    self.diagnostics.report_warning(
                        Warning::EffectsSyntax,
                        self.get_span(path),
                        "effect object ignored; effect syntax is deprecated",
                    );
                    return Ok(());
                }
                Some(BuiltIn::Auto) if declarators.is_empty() => return Ok(()),
                Some(BuiltIn::Auto) => self.deduce_auto_type(spec, declarators),
                Some(BuiltIn::Subobject(kind))
                    if self.context.function.is_none() && self.get_current_record().is_none() =>
                {
                    return declarators
                        .iter()
                        .try_for_each(|declarator| self.declare_subobject(kind.into(), declarator));
                }
                _ => self.resolve_type_spec(spec),
            },
            _ => self.resolve_type_spec(spec),
        };
        let base = self.recover_from_error(base);
        for declarator in declarators {
            if base.is_none() {
                self.check_remaining_operands(Diagnostic::new_cascading_error(), declarator.initializer.as_slice());
            }
            let result = base.map(|base| self.check_declarator(spec, base, declarator));
            if result.and_then(|result| self.recover_from_error(result)).is_none() {
                self.poison_name(self.ast.get_unqualified_name(declarator.name));
            }
        }
        Ok(())
    }

    /// Deduces the type of `auto name = value` from the initializers of `declarators`.
    fn deduce_auto_type(&mut self, spec: ast::TypeId, declarators: &[ast::Declarator]) -> Result<QualifiedType> {
        let ast::TypeSpec { modifiers, span, .. } = self.ast.types[spec];
        let mut deduced = None;
        for declarator in declarators {
            let Some(value) = declarator.initializer else {
                bail!(
                    span,
                    "declaration of a variable with deduced type 'auto' requires an initializer (variable '{}')",
                    &self.names[self.ast.get_unqualified_name(declarator.name).symbol]
                )
            };
            ensure!(
                declarator.dimensions.is_empty(),
                span,
                "a variable with deduced type 'auto' cannot be an array (variable '{}')",
                &self.names[self.ast.get_unqualified_name(declarator.name).symbol]
            );
            let diagnostic_count = self.diagnostics.list.len();
            let value = self.check_discarded_expr(value)?;
            self.diagnostics.discard_warnings(diagnostic_count);
            ensure!(
                *deduced.get_or_insert(self.get_expr_type(value)) == self.get_expr_type(value),
                span,
                "'auto' deduced as different types in the same declaration: '{}' and '{}'",
                self.format_type(deduced.unwrap_or(Type::ERROR)),
                self.format_type(self.get_expr_type(value))
            );
        }
        let ty = deduced.expect("an 'auto' declaration has at least one declarator");
        Ok(QualifiedType { ty, modifiers })
    }

    /// Marks `name` as invalid after an error in its declaration, to suppress follow-on errors at its uses.
    fn poison_name(&mut self, name: Name) {
        if let Some(record) = self.get_current_record() {
            self.records[record.index()].is_invalid = true;
        }
        let is_already_declared = match self.symbols.lookup_direct(self.context.scope, name.symbol, LookupKind::Any) {
            Some(Entity::Global(global)) => self.program.globals[global].variable.span != name.span,
            other => other.is_some(),
        };
        if self.context.function.is_some() || !is_already_declared {
            let declared = self.declare_name(name, Entity::Poisoned);
            self.recover_from_error(declared);
        }
    }

    /// Checks the name, modifiers, array dimensions and annotations of a declarator. Shared by all declaration kinds.
    #[inline]
    pub(in crate::check) fn build_variable(
        &mut self,
        spec: ast::TypeId,
        base: QualifiedType,
        declarator: &ast::Declarator,
        target: AttributeTarget,
    ) -> Result<Variable> {
        let Name { symbol: name, span } = self.ast.get_unqualified_name(declarator.name);
        let is_keyword = matches!(name, sym::BOOL | sym::DOUBLE | sym::FLOAT | sym::INT | sym::VOID);
        ensure!(!is_keyword, span, "type keyword '{}' cannot be used as an identifier", &self.names[name]);
        if !(base.modifiers - TYPE_QUALIFIERS).is_empty() {
            check_modifiers(base.modifiers, target, span)?;
        }
        let element = match self.get_type_kind(base.ty) {
            TypeKind::Transient(Transient::Literal(literal)) => Type::new(literal.scalar.to_concrete(), literal.shape),
            _ => base.ty,
        };
        let ty = self.apply_array_dimensions(element, declarator.dimensions)?;
        let annotations = self.check_annotations(self.ast.types[spec].attributes, declarator.annotations, target)?;
        let modifiers = self.apply_default_orientation(QualifiedType { ty, ..base }, span);
        Ok(Variable { name, ty, modifiers, annotations, span })
    }

    fn check_declarator(&mut self, spec: ast::TypeId, base: QualifiedType, declarator: &ast::Declarator) -> Result<()> {
        let is_static = base.modifiers.contains(Modifiers::STATIC);
        match self.get_current_record() {
            _ if base.modifiers.contains(Modifiers::TYPEDEF) => self.declare_typedef(spec, base, declarator),
            Some(record) if self.records[record.index()].is_interface => {
                bail!(
                    self.get_span(declarator.name),
                    "an interface can only contain methods, found variable '{}'",
                    &self.names[self.ast.get_unqualified_name(declarator.name).symbol]
                )
            }
            Some(record) if !is_static => self.declare_field(record, spec, base, declarator),
            _ if self.context.function.is_some() && !is_static => self.declare_local(spec, base, declarator),
            _ => self.declare_global(spec, base, declarator),
        }
    }

    fn declare_typedef(&mut self, spec: ast::TypeId, base: QualifiedType, declarator: &ast::Declarator) -> Result<()> {
        let Variable { name: symbol, ty, mut modifiers, annotations, span } =
            self.build_variable(spec, base, declarator, AttributeTarget::TYPEDEF)?;
        ensure!(declarator.initializer.is_none(), span, "typedef '{}' cannot have an initializer", &self.names[symbol]);
        if let Some(record) =
            self.program.types.get_record(ty).filter(|&record| self.program.records[record].name == Symbol::default())
        {
            let record = &mut self.program.records[record];
            (record.name, self.program.scopes[record.scope].name) = (symbol, symbol);
        }
        self.annotate_type(ty, annotations);
        // Only `#pragma pack_matrix` sets the orientation of a typedef. Otherwise the default applies at each use.
        if (self.matrix_packing)(span).is_none() {
            modifiers = base.modifiers;
        }
        self.declare_name(
            Name { symbol, span },
            Entity::Type(QualifiedType { ty, modifiers: modifiers & (TYPE_QUALIFIERS | Modifiers::PRECISE) }),
        )
    }

    /// Checks the optional initializer `syntax` of `variable`. Recovers from errors unless the variable is `const` or
    /// an unsized array.
    fn check_optional_initializer(
        &mut self,
        variable: &Variable,
        syntax: Option<ast::ExprId>,
    ) -> Result<Option<ExprId>> {
        let is_unsized = matches!(self.get_type_kind(variable.ty), TypeKind::Array(_, None));
        let value = syntax.map(|syntax| self.check_initializer(syntax, variable.ty, variable.span)).transpose();
        // Only an integer constant is likely to be used where a missing value would cause another error.
        let is_integer = self.program.get_scalar_type(variable.ty).is_some_and(|scalar| !scalar.is_float());
        let is_global = self.context.function.is_none();
        if is_unsized || variable.modifiers.contains(Modifiers::CONST) && (is_integer || is_global) {
            value
        } else {
            Ok(self.recover_from_error(value).flatten())
        }
    }

    /// Returns the constant entity of a `const` scalar `variable` whose initializer `value` is a constant expression.
    fn evaluate_const_variable(&mut self, variable: &Variable, value: Option<ExprId>) -> Option<Entity> {
        let value = value?;
        self.index_constant_value(variable, value);
        if !variable.modifiers.contains(Modifiers::CONST) {
            return None;
        }
        let scalar =
            self.program.get_numeric_type(variable.ty).filter(|numeric| numeric.shape == Shape::Scalar)?.scalar;
        let bits = self.evaluate_scalar_as(value, scalar)?;
        if variable.annotations == Program::NO_ANNOTATIONS { Some(Entity::Constant(variable.ty, bits)) } else { None }
    }

    pub(in crate::check) fn create_local(&mut self, variable: Variable, starts_uninitialized: bool) -> LocalId {
        self.program.locals.add(Local {
            variable,
            is_written: false,
            is_indexed: false,
            is_referenced: false,
            starts_uninitialized,
            is_used: false,
        })
    }

    /// Checks the size of `variable`, unless it is a constant that `may_alias` the buffer contents that initialize it.
    #[inline]
    pub(super) fn check_variable_size_limit(&self, variable: &Variable, may_alias: bool) -> Result<()> {
        let scalar_count = self.program.count_leaves(variable.ty);
        ensure!(
            scalar_count <= limits::MAX_VARIABLE_SCALARS || may_alias && variable.modifiers.contains(Modifiers::CONST),
            variable.span,
            "'{}' has {scalar_count} scalars, which exceeds the limit of {}",
            &self.names[variable.name],
            limits::MAX_VARIABLE_SCALARS
        );
        Ok(())
    }

    /// Declares an unnamed local before the current statement, and returns a reference to it.
    pub(in crate::check) fn declare_temporary(&mut self, ty: Type, span: Span) -> ExprId {
        let modifiers = self.apply_default_orientation(ty.into(), span);
        let variable = Variable { name: Symbol::default(), ty, modifiers, annotations: Program::NO_ANNOTATIONS, span };
        let local = self.create_local(variable, false);
        self.program.locals[local].is_written = true;
        self.emit_stmt(StmtKind::Declare(local, None), span);
        self.add_expr(ExprKind::Local(local), ty, span)
    }

    fn declare_local(&mut self, spec: ast::TypeId, base: QualifiedType, declarator: &ast::Declarator) -> Result<()> {
        let variable = self.build_variable(spec, base, declarator, AttributeTarget::LOCAL)?;
        let Variable { name: symbol, ty, span, .. } = variable;
        match declarator.initializer {
            Some(_) if ty != Type::STRING => self.require_complete_type(ty, span)?,
            _ => self.require_sized_type(ty, span)?,
        }
        self.check_variable_size_limit(&variable, declarator.initializer.is_some())?;
        let local = self.create_local(variable, declarator.initializer.is_none());
        self.declare_name(Name { symbol, span }, Entity::Local(local))?;
        let value = self.check_optional_initializer(&variable, declarator.initializer)?;
        if let Some(value) = value {
            self.borrow_lints().1.check_coherence(&variable, value);
            if matches!(self.get_type_kind(ty), TypeKind::Array(_, None)) {
                self.program.locals[local].variable.ty = self.get_expr_type(value);
                if !self.program.has_objects(ty) {
                    self.require_sized_type(self.get_expr_type(value), span)?;
                }
            }
            match self.evaluate_const_variable(&variable, Some(value)) {
                Some(constant) => self.symbols.bind_local(Name { symbol, span }, constant),
                None if variable.modifiers.contains(Modifiers::CONST) => {
                    self.constants.add_const_local(&self.program, local, value);
                }
                None => {}
            }
        }
        // A self-referencing initializer becomes an assignment after the declaration.
        let is_self_referencing = self.program.locals[local].is_used;
        self.emit_stmt(StmtKind::Declare(local, if is_self_referencing { None } else { value }), span);
        if is_self_referencing && let Some(value) = value {
            self.program.locals[local].is_written = true;
            let target = self.add_expr(ExprKind::Local(local), self.get_expr_type(value), span);
            let assignment = self.add_expr(ExprKind::Assign(target, value), self.get_expr_type(value), span);
            self.emit_stmt(StmtKind::Expr(assignment), span);
        }
        Ok(())
    }

    /// Checks the declaration in `if (int x = value)`. The variable is declared before the statement and assigned in
    /// the condition.
    pub(in crate::check) fn check_condition_variable(
        &mut self,
        declaration: ast::DeclId,
        span: Span,
    ) -> Result<ExprId> {
        let start = self.stmt_stack.len();
        self.check_declaration(declaration)?;
        let Some(&stmt) = self.stmt_stack.get(start) else {
            return Err(Diagnostic::new_cascading_error());
        };
        let StmtKind::Declare(local, Some(value)) = self.program.stmts[stmt].kind else {
            bail!(span, "a condition declaration must declare a non-static local variable with an initializer")
        };
        self.program.stmts[stmt].kind = StmtKind::Declare(local, None);
        self.program.locals[local].is_written = true;
        let target = self.add_expr(ExprKind::Local(local), self.get_expr_type(value), span);
        Ok(self.add_expr(ExprKind::Assign(target, value), self.get_expr_type(value), span))
    }

    fn select_storage(&self, variable: &Variable) -> Result<Storage> {
        let Variable { ty, modifiers, span, .. } = *variable;
        let object = self.program.types.get_object(self.program.types.strip_arrays(ty));
        Ok(match object.map(|object| object.class) {
            _ if modifiers.contains(Modifiers::GROUPSHARED) => Storage::Workgroup,
            _ if modifiers.contains(Modifiers::STATIC) => Storage::Private,
            Some(class) if class.is_resource() => Storage::Resource,
            Some(class) if class.kind != intrinsics::ObjectKind::BufferPointer => {
                bail!(span, "global variable of type '{}' must be 'static'", class.name)
            }
            _ if matches!(self.get_type_kind(ty), TypeKind::Spirv(index) if self.program.types.spirv[index as usize].id.is_some()) => {
                Storage::Private
            }
            _ => Storage::Uniform,
        })
    }

    fn declare_global(&mut self, spec: ast::TypeId, base: QualifiedType, declarator: &ast::Declarator) -> Result<()> {
        let target = if self.context.function.is_some() { AttributeTarget::LOCAL } else { AttributeTarget::GLOBAL };
        if let Some(parent_scope) = self.resolve_qualifier(declarator.name)? {
            // The remainder of the declarator `Outer::name` is resolved in the scope of `Outer`.
            let scope = self.create_declarator_scope(parent_scope);
            let in_template = self.context.in_template;
            let variable =
                self.with_scope(scope, in_template, |this| this.build_variable(spec, base, declarator, target))?;
            return self.define_static_member(parent_scope, variable, declarator.initializer);
        }
        let variable = self.build_variable(spec, base, declarator, target)?;
        let name = Name { symbol: variable.name, span: variable.span };
        if variable.ty == Type::STRING && target == AttributeTarget::GLOBAL {
            let value = self.check_optional_initializer(&variable, declarator.initializer)?;
            let text = value.map(|value| self.get_string_literal(value)).transpose()?.unwrap_or_default();
            return self.declare_name(name, Entity::String(text));
        }
        let storage = self.select_storage(&variable)?;
        let may_be_unbounded =
            storage == Storage::Resource || storage == Storage::Uniform && self.program.has_objects(variable.ty);
        if declarator.initializer.is_none() && self.is_being_defined(variable.ty) && self.get_current_record().is_some()
        {
            // A static member can have the type of its own struct.
        } else if declarator.initializer.is_some() || may_be_unbounded {
            self.require_complete_type(variable.ty, name.span)?
        } else {
            self.require_sized_type(variable.ty, name.span)?
        }
        let scope = self.context.scope;
        let buffer = self.context.buffer;
        let function = self.context.function;
        if matches!(storage, Storage::Private | Storage::Workgroup) {
            self.check_variable_size_limit(&variable, false)?;
        }
        self.check_pack_offset(&variable)?;
        if storage == Storage::Uniform {
            self.program.check_interface_type(variable.ty, "a constant buffer", name.span, self.names)?;
        }
        let class = self
            .program
            .types
            .get_object(self.program.types.strip_arrays(variable.ty))
            .and_then(|object| object.class.get_register_class());
        match (storage, class) {
            (Storage::Resource, Some(letter)) => self.check_registers(variable.annotations, letter)?,
            (Storage::Uniform, _) if !self.program.has_objects(variable.ty) => {
                self.check_registers(variable.annotations, 'c')?
            }
            _ => {}
        }
        self.check_vulkan_attributes(&variable, storage)?;
        let id = self.program.globals.add(Global { variable, scope, storage, buffer, initializer: None, function });
        self.declare_name(name, Entity::Global(id))?;
        if storage == Storage::Uniform
            && let Some(buffer) = buffer
        {
            self.program.buffers[buffer].members.push(id);
        }
        if function.is_some() {
            self.emit_stmt(StmtKind::DeclareStatic(id), name.span);
        }
        self.initialize_global(id, declarator.initializer)
    }

    fn check_pack_offset(&self, variable: &Variable) -> Result<()> {
        let Some((offset, span)) = self.program.annotations[variable.annotations].pack_offset else { return Ok(()) };
        ensure!(
            self.context.buffer.is_some(),
            variable.span,
            "'packoffset' is only allowed in a constant buffer (variable '{}')",
            &self.names[variable.name]
        );
        let component_count = match self.program.get_numeric_type(variable.ty).map(|numeric| numeric.shape) {
            Some(Shape::Matrix(..)) | None => 4,
            Some(shape) => shape.count_components(),
        };
        let is_within_register = offset % 16 / 4 + component_count <= 4;
        ensure!(
            is_within_register,
            span,
            "'packoffset' of type '{}' crosses a register boundary",
            self.format_type(variable.ty)
        );
        Ok(())
    }

    fn check_vulkan_attributes(&self, variable: &Variable, storage: Storage) -> Result<()> {
        let annotations = &self.program.annotations[variable.annotations];
        let name = &self.names[variable.name];
        let has_attribute = |kind| annotations.find_attribute(kind).is_some();
        let is_block =
            [AttributeKind::VkPushConstant, AttributeKind::VkShaderRecordNv, AttributeKind::VkShaderRecordExt]
                .into_iter()
                .any(has_attribute);
        let is_in_globals_buffer =
            storage == Storage::Uniform && !self.program.has_objects(variable.ty) && self.context.buffer.is_none();
        let has_invalid_binding = has_attribute(AttributeKind::VkBinding) && is_in_globals_buffer && !is_block;
        ensure!(
            !has_invalid_binding,
            variable.span,
            "'vk::binding' attribute cannot be applied to '{name}', which is a member of '$Globals'"
        );
        let is_invalid_attachment =
            has_attribute(AttributeKind::VkInputAttachmentIndex) && storage != Storage::Resource;
        ensure!(
            !is_invalid_attachment,
            variable.span,
            "'vk::input_attachment_index' attribute cannot be applied to non-resource variable '{name}'"
        );
        Ok(())
    }

    fn initialize_global(&mut self, id: GlobalId, syntax: Option<ast::ExprId>) -> Result<()> {
        let Global { variable, storage, scope, function, .. } = self.program.globals[id];
        let value = self.check_optional_initializer(&variable, syntax)?;
        if let Some(value) = value
            && matches!(self.get_type_kind(variable.ty), TypeKind::Array(_, None))
        {
            self.program.globals[id].variable.ty = self.get_expr_type(value);
        }
        self.program.globals[id].initializer = value;
        if value.is_some() {
            self.borrow_lints().1.check_ignored_initializer(id);
        }
        match (storage, self.evaluate_const_variable(&variable, value)) {
            (Storage::Private, Some(constant)) if function.is_some() => {
                self.symbols.bind_local(Name { symbol: variable.name, span: variable.span }, constant)
            }
            (Storage::Private, Some(constant)) => self.symbols.insert_entity(scope, variable.name, constant),
            _ => {}
        }
        Ok(())
    }

    /// Checks an out-of-line static member definition: `const int Outer::name = value;`.
    fn define_static_member(
        &mut self,
        parent_scope: ScopeId,
        variable: Variable,
        syntax: Option<ast::ExprId>,
    ) -> Result<()> {
        let Variable { name: symbol, ty, span, .. } = variable;
        let previous = self.symbols.lookup_direct(parent_scope, symbol, LookupKind::Any);
        if let Some(entity) = previous {
            self.index_redeclaration(parent_scope, Name { symbol, span }, entity);
        }
        match previous {
            Some(Entity::Global(id)) if self.program.globals[id].initializer.is_none() => {
                let declared = self.program.globals[id].variable.ty;
                let is_same = self.program.types.strip_arrays(declared) == self.program.types.strip_arrays(ty);
                ensure!(
                    is_same,
                    span,
                    "redefinition of '{}' with a different type; previously declared as '{}'",
                    &self.names[symbol],
                    self.format_type(declared)
                );
                let scope = self.create_declarator_scope(parent_scope);
                self.with_scope(scope, self.context.in_template, |this| this.initialize_global(id, syntax))
            }
            Some(Entity::Global(_) | Entity::Constant(..)) if syntax.is_none() => Ok(()),
            Some(old) => Err(self.build_redefinition_error(Name { symbol, span }, old)),
            None => bail!(span, "out-of-line definition of '{}' does not match any declaration", &self.names[symbol]),
        }
    }

    pub(super) fn get_string_literal(&self, value: ExprId) -> Result<Symbol> {
        match self.program.exprs[value] {
            Expr { kind: ExprKind::String(text), .. } => Ok(text),
            Expr { span, ty, .. } => {
                bail!(span, "expected string literal, found an expression of type '{}'", self.format_type(ty))
            }
        }
    }

    fn resolve_built_in_type_name(&mut self, path: ast::ExprId) -> Option<BuiltIn> {
        let ast::ExprKind::Name(symbol) = self.ast.exprs[path].kind else { return None };
        if let Entity::BuiltIn(built_in) = self.lookup_unqualified(symbol, LookupKind::Type)? {
            Some(built_in)
        } else {
            None
        }
    }

    fn declare_subobject(&mut self, kind_index: usize, declarator: &ast::Declarator) -> Result<()> {
        let name = self.ast.get_unqualified_name(declarator.name);
        let descriptor = &intrinsics::SUBOBJECTS[kind_index];
        let mut values = Exprs::new();
        let mut arguments = Vec::new();
        let span = name.span;
        let list = declarator.initializer.filter(|&list| matches!(self.ast.exprs[list].kind, ast::ExprKind::List(_)));
        if let Some(list) = list {
            self.flatten_initializer_list(list, &mut values)?;
        }
        for value in values {
            let Expr { kind, ty, span } = self.program.exprs[value];
            match (kind, self.evaluate_uint_components(value)) {
                (ExprKind::String(text), _) => arguments.push(Argument::String(text)),
                (_, Some(numbers)) => arguments.extend(numbers.into_iter().map(Argument::Int)),
                _ => bail!(
                    span,
                    "subobject initializer must be a string literal or a constant, not '{}'",
                    self.format_type(ty)
                ),
            }
        }
        let count = descriptor.fields.len();
        ensure!(
            arguments.len() == count,
            span,
            "subobject '{}' requires {count} initializers, have {}",
            descriptor.name,
            arguments.len()
        );
        for (argument, &(field, ty)) in arguments.iter().zip(descriptor.fields) {
            let expects_string = ty == intrinsics::Type::String;
            let expected = if expects_string { "a string" } else { "an integer" };
            ensure!(
                matches!(argument, Argument::String(_)) == expects_string,
                span,
                "subobject field '{field}' must be {expected}"
            );
        }
        self.program.subobjects.push(Subobject {
            name: name.symbol,
            kind: SUBOBJECT_KINDS[kind_index],
            arguments,
            span,
        });
        self.declare_name(name, Entity::Constant(Type::VOID, 0))
    }
}

fn check_modifiers(modifiers: Modifiers, target: AttributeTarget, span: Span) -> Result<()> {
    let (forbidden, description) = get_invalid_modifiers(target);
    ensure!(
        !modifiers.intersects(forbidden),
        span,
        "'{}' is not a valid modifier for {description}",
        (modifiers & forbidden).to_keyword()
    );
    for (first, second) in EXCLUSIVE_MODIFIERS.map(|(first, second)| (modifiers & first, modifiers & second)) {
        ensure!(
            first.is_empty() || second.is_empty(),
            span,
            "modifiers '{}' and '{}' are mutually exclusive",
            first.to_keyword(),
            second.to_keyword()
        );
    }
    ensure!(
        (modifiers & Modifiers::PRIMITIVE).count_flags() < 2,
        span,
        "parameter has more than one input primitive modifier, found {}",
        (modifiers & Modifiers::PRIMITIVE).count_flags()
    );
    Ok(())
}
