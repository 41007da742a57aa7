//! Template argument deduction: matches types against the syntax that refers to the template parameters.

use super::{Pattern, TemplateArgument, TemplateId};
use crate::check::built_in::BuiltIn;
use crate::check::symbol_table::{Entity, LookupKind};
use crate::check::{Checker, QualifiedType};
use crate::{
    Argument, ExprId, Function, FunctionId, Modifiers, Numeric, Scalar, Shape, SpirvType, Transient, Type, TypeKind,
};
use hlslc_ast as ast;
use hlslc_support::{Result, Span, ensure};
use smallvec::{SmallVec, smallvec};

type ArgumentList = SmallVec<[TemplateArgument; 3]>;

/// The state of argument deduction for one template.
struct Deduction {
    pattern: Pattern,
    arguments: SmallVec<[Option<TemplateArgument>; 4]>,
    /// The number of explicitly specified arguments, which are not deduced.
    explicit_count: usize,
    /// Whether the current argument has a literal type. A literal only deduces parameters that are still undeduced.
    is_literal_pass: bool,
    has_conflict: bool,
}

impl Deduction {
    fn new(pattern: Pattern, explicit: &[TemplateArgument]) -> Self {
        let mut arguments: SmallVec<_> = explicit.iter().copied().map(Some).collect();
        arguments.resize(pattern.parameters.len().max(explicit.len()), None);
        Self { pattern, arguments, explicit_count: explicit.len(), is_literal_pass: false, has_conflict: false }
    }
}

fn make_value_argument(value: impl Into<i64>) -> TemplateArgument {
    TemplateArgument::Value(value.into())
}

fn make_type_argument(ty: Type) -> TemplateArgument {
    TemplateArgument::Type(ty.into())
}

impl Checker<'_> {
    fn find_parameter_index(&self, pattern: Pattern, syntax: ast::ExprId) -> Option<usize> {
        let ast::ExprKind::Name(name) = self.ast.exprs[syntax].kind else { return None };
        self.ast.parameters[pattern.parameters]
            .iter()
            .position(|parameter| self.ast.get_unqualified_name(parameter.declarator.name).symbol == name)
    }

    /// Deduces the arguments of `template` from the call `arguments` and returns the function instance.
    pub(in crate::check) fn deduce_from_call(
        &mut self,
        template: TemplateId,
        explicit: &[TemplateArgument],
        arguments: &[ExprId],
        span: Span,
    ) -> Result<FunctionId> {
        let mut deduction = Deduction::new(self.templates[template].primary, explicit);
        let types: SmallVec<[Type; 8]> = arguments.iter().map(|&argument| self.get_expr_type(argument)).collect();
        self.deduce_from_parameters(&mut deduction, &types);
        ensure!(!deduction.has_conflict, span, "deduced conflicting arguments for a template parameter");
        self.get_function_instance(template, &deduction.arguments, span)
    }

    /// Deduces the arguments of `template` from the signature `function` of a specialization and returns the function
    /// instance.
    pub(super) fn deduce_from_declaration(
        &mut self,
        template: TemplateId,
        explicit: &[TemplateArgument],
        function: &Function,
    ) -> Result<FunctionId> {
        let mut deduction = Deduction::new(self.templates[template].primary, explicit);
        let types: Vec<_> = self.iter_parameter_types(function).collect();
        self.deduce_from_parameters(&mut deduction, &types);
        if let Some(syntax) = self.get_declared_function(deduction.pattern.declaration) {
            self.match_type_spec(&mut deduction, self.ast.functions[syntax].result, function.result.ty.into());
        }
        self.get_function_instance(template, &deduction.arguments, function.result.span)
    }

    fn deduce_from_parameters(&mut self, deduction: &mut Deduction, types: &[Type]) {
        let Some(syntax) = self.get_declared_function(deduction.pattern.declaration) else { return };
        for is_literal_pass in [false, true] {
            deduction.is_literal_pass = is_literal_pass;
            for (parameter, &ty) in self.get_parameter_decls(self.ast, syntax).iter().zip(types) {
                let literal = ty.as_numeric().filter(|numeric| numeric.scalar.is_literal());
                if literal.is_some() != is_literal_pass {
                    continue;
                }
                let mut ty = Some(match literal {
                    Some(numeric) => Type::new(numeric.scalar.to_concrete(), numeric.shape),
                    None => ty.strip_variant(),
                });
                for &size in &self.ast.expr_lists[parameter.declarator.dimensions] {
                    ty = ty.and_then(|ty| self.match_array(deduction, Some(size), ty));
                }
                if let Some((spec, ty)) = parameter.ty.zip(ty) {
                    self.match_type_spec(deduction, spec, ty.into());
                }
            }
        }
    }

    /// Deduces the parameters of the specialization `pattern` by matching `argument_syntax` against `arguments`.
    /// Returns `None` on a conflict.
    pub(super) fn deduce_from_argument_list(
        &mut self,
        pattern: Pattern,
        argument_syntax: &[ast::ExprId],
        arguments: &[TemplateArgument],
    ) -> Option<SmallVec<[Option<TemplateArgument>; 4]>> {
        let mut deduction = Deduction::new(pattern, &[]);
        for (&syntax, &argument) in argument_syntax.iter().zip(arguments) {
            self.match_syntax(&mut deduction, syntax, argument);
        }
        if deduction.has_conflict { None } else { Some(deduction.arguments) }
    }

    /// Matches `size` against the outermost dimension of `ty` and returns the element type.
    fn match_array(&mut self, deduction: &mut Deduction, size: Option<ast::ExprId>, ty: Type) -> Option<Type> {
        let TypeKind::Array(element, length) = self.get_type_kind(ty) else { return None };
        if let Some((size, length)) = size.zip(length) {
            self.match_syntax(deduction, size, make_value_argument(length));
        }
        Some(element)
    }

    fn match_type_spec(&mut self, deduction: &mut Deduction, spec: ast::TypeId, mut actual: QualifiedType) {
        if let ast::TypeSpec { base: ast::TypeBase::Named(path), modifiers, .. } = self.ast.types[spec] {
            actual.modifiers -= modifiers;
            self.match_syntax(deduction, path, TemplateArgument::Type(actual));
        }
    }

    fn match_syntax(&mut self, deduction: &mut Deduction, syntax: ast::ExprId, argument: TemplateArgument) {
        if let Some(index) = self.find_parameter_index(deduction.pattern, syntax) {
            let deduced = *deduction.arguments[index].get_or_insert(argument);
            deduction.has_conflict |=
                deduced != argument && index >= deduction.explicit_count && !deduction.is_literal_pass;
            return;
        }
        let TemplateArgument::Type(actual) = argument else { return };
        let matched = self.with_recursion_guard(self.get_span(syntax), |this| {
            match this.ast.exprs[syntax].kind {
                ast::ExprKind::Type(spec) => this.match_type_spec(deduction, spec, actual),
                ast::ExprKind::Index(..) => this.match_dimensions(deduction, syntax, actual),
                ast::ExprKind::Template(name, argument_syntax) => {
                    let entity = if this.find_parameter_index(deduction.pattern, name).is_some() {
                        let Some(template) = this.as_template(Entity::Type(actual)) else { return Ok(()) };
                        this.match_syntax(deduction, name, TemplateArgument::Template(template));
                        Entity::Template(template)
                    } else {
                        this.with_scope(deduction.pattern.scope, true, |this| {
                            this.resolve_name(name, LookupKind::Type)
                        })?
                    };
                    for (&syntax, argument) in this.ast.expr_lists[argument_syntax]
                        .iter()
                        .zip(this.extract_template_arguments(entity, actual.ty))
                    {
                        if let Some(argument) = argument {
                            this.match_syntax(deduction, syntax, argument);
                        }
                    }
                }
                _ => {}
            }
            Ok(())
        });
        // A failed match deduces nothing. Real errors are reported during substitution.
        drop(matched);
    }

    /// Matches the array type `syntax` against `actual`. In `T[A][B]`, the outermost dimension is the innermost
    /// subscript node.
    fn match_dimensions(&mut self, deduction: &mut Deduction, mut syntax: ast::ExprId, actual: QualifiedType) {
        let mut sizes = Vec::new();
        while let ast::ExprKind::Index(element, size) = self.ast.exprs[syntax].kind {
            sizes.push(size);
            syntax = element;
        }
        if let Some(ty) = sizes.into_iter().rev().try_fold(actual.ty, |ty, size| self.match_array(deduction, size, ty))
        {
            self.match_syntax(deduction, syntax, TemplateArgument::Type(QualifiedType { ty, ..actual }));
        }
    }

    /// Returns the arguments with which `template` produces `ty`, as far as they can be recovered.
    fn extract_template_arguments(&mut self, template: Entity, ty: Type) -> SmallVec<[Option<TemplateArgument>; 4]> {
        let arguments: ArgumentList = match (template, self.get_type_kind(ty), self.as_template(template)) {
            (
                Entity::BuiltIn(BuiltIn::Vector),
                TypeKind::Numeric(Numeric { scalar, shape: Shape::Vector(length) }),
                _,
            ) => {
                smallvec![make_type_argument(Type::from_scalar(scalar)), make_value_argument(length)]
            }
            (
                Entity::BuiltIn(BuiltIn::Matrix),
                TypeKind::Numeric(Numeric { scalar, shape: Shape::Matrix(rows, columns) }),
                _,
            ) => {
                smallvec![
                    make_type_argument(Type::from_scalar(scalar)),
                    make_value_argument(rows),
                    make_value_argument(columns)
                ]
            }
            (Entity::BuiltIn(BuiltIn::Object(class)), TypeKind::Object(object), _) if object.class == class => {
                let element = QualifiedType { ty: object.element, modifiers: object.modifiers & Modifiers::NORM };
                if object.element == Type::VOID {
                    smallvec![make_value_argument(object.integer_argument)]
                } else {
                    smallvec![TemplateArgument::Type(element), make_value_argument(object.integer_argument)]
                }
            }
            (Entity::BuiltIn(BuiltIn::SpirvType { is_opaque }), TypeKind::Spirv(index), _) => {
                self.extract_spirv_type_arguments(index as usize, is_opaque)
            }
            (
                Entity::BuiltIn(built_in),
                TypeKind::Transient(Transient::IntegralConstant { ty, value, is_literal }),
                _,
            ) => match (built_in, is_literal) {
                (BuiltIn::Literal, true) => smallvec![self.make_integral_constant_argument(ty, value, false)],
                (BuiltIn::IntegralConstant, false) => {
                    smallvec![
                        make_type_argument(ty),
                        make_value_argument(
                            self.convert_bits_to_integer(ty, value).expect("an integral constant has an integer type")
                        )
                    ]
                }
                _ => ArgumentList::new(),
            },
            (_, _, Some(template)) => {
                let primary = self.templates[template].primary;
                if let ast::DeclKind::Alias(_, aliased, _) = self.ast.decls[primary.declaration].kind {
                    return self
                        .deduce_from_argument_list(primary, &[aliased], &[make_type_argument(ty)])
                        .unwrap_or_default();
                }
                let instance = |base| self.records[self.program.types.get_record(base)?.index()].instance.as_ref();
                self.iter_self_and_bases(ty)
                    .filter_map(instance)
                    .find(|key| key.0 == template)
                    .map(|key| key.1.clone())
                    .unwrap_or_default()
            }
            _ => ArgumentList::new(),
        };
        arguments.into_iter().map(Some).collect()
    }

    fn extract_spirv_type_arguments(&mut self, index: usize, is_opaque: bool) -> ArgumentList {
        let SpirvType { opcode, size_and_alignment, ref operands, .. } = self.program.types.spirv[index];
        if is_opaque != size_and_alignment.is_none() {
            return ArgumentList::new();
        }
        let numbers = size_and_alignment.into_iter().flat_map(<[u32; 2]>::from);
        let operands = operands.clone().into_iter().map(|operand| match operand {
            Argument::Type(ty) => make_type_argument(ty),
            Argument::Constant(ty, value) => self.make_integral_constant_argument(ty, value, false),
            Argument::Int(value) => {
                self.make_integral_constant_argument(Type::from_scalar(Scalar::Uint), value as u64, true)
            }
            _ => unreachable!("a SPIR-V type operand is a type, a constant or a literal"),
        });
        [opcode].into_iter().chain(numbers).map(make_value_argument).chain(operands).collect()
    }

    fn make_integral_constant_argument(&mut self, ty: Type, value: u64, is_literal: bool) -> TemplateArgument {
        make_type_argument(self.program.types.intern_type(TypeKind::Transient(Transient::IntegralConstant {
            ty,
            value,
            is_literal,
        })))
    }

    /// Returns the generality score of a function `template`. Between equally viable templates, the lower score is more
    /// specialized.
    pub(in crate::check) fn compute_function_generality(&self, template: TemplateId) -> i32 {
        let pattern = self.templates[template].primary;
        let parameters = self
            .get_declared_function(pattern.declaration)
            .map_or(&[][..], |function| self.get_parameter_decls(self.ast, function));
        let path = |parameter: &ast::Parameter| match self.ast.types[parameter.ty?].base {
            ast::TypeBase::Named(path) => Some(path),
            _ => None,
        };
        let dimensions: usize = parameters.iter().map(|parameter| parameter.declarator.dimensions.len()).sum();
        self.compute_pattern_generality(pattern, &parameters.iter().filter_map(path).collect::<SmallVec<[_; 8]>>())
            - 2 * dimensions as i32
    }

    /// Returns the generality score of the types `type_syntax` of `pattern`. Each non-dependent node and each repeated
    /// parameter lowers the score.
    pub(super) fn compute_pattern_generality(&self, pattern: Pattern, type_syntax: &[ast::ExprId]) -> i32 {
        let mut worklist = SmallVec::<[_; 8]>::from_slice(type_syntax);
        let mut seen_mask = 0u64;
        let mut specificity = 0;
        while let Some(syntax) = worklist.pop() {
            if let Some(index) = self.find_parameter_index(pattern, syntax) {
                specificity += i32::from(seen_mask >> (index % 64) & 1 != 0);
                seen_mask |= 1 << (index % 64);
                continue;
            }
            specificity += 2;
            match self.ast.exprs[syntax].kind {
                ast::ExprKind::Type(spec) => {
                    let ast::TypeSpec { modifiers, base, .. } = self.ast.types[spec];
                    specificity +=
                        (modifiers & (Modifiers::CONST | Modifiers::VOLATILE)).count_flags().saturating_sub(1) as i32;
                    if let ast::TypeBase::Named(path) = base
                        && modifiers.intersects(Modifiers::CONST | Modifiers::VOLATILE)
                    {
                        worklist.push(path);
                    }
                }
                ast::ExprKind::Template(_, list) => worklist.extend_from_slice(&self.ast.expr_lists[list]),
                ast::ExprKind::Index(element, size) => worklist.extend([element].into_iter().chain(size)),
                _ => {}
            }
        }
        -specificity
    }
}
