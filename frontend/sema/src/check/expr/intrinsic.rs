//! Calls to intrinsics and built-in object methods. The intrinsic table resolves the overload; this module converts the
//! arguments.

use super::ConversionMode;
use super::call::Call;
use super::lvalue::LvalueAccess;
use crate::check::template::TemplateArgument;
use crate::check::{Checker, Exprs, QualifiedType};
use crate::constant::{convert_bits, fold_operation};
use crate::index::{Referent, Role};
use crate::{
    Expr, ExprId, ExprKind, Modifiers, Name, Numeric, Object, Scalar, Shape, Transient, Type, TypeKind, Variable,
};
use hlslc_intrinsics::{
    self as intrinsics, CallSite, ConstantFolding, Direction, Intrinsic, IntrinsicId, Mismatch, Namespace,
    ResolvedOverload, ResolvedType,
};
use hlslc_support::{Diagnostic, LanguageVersion, Result, Span, Symbol, bail, ensure};
use smallvec::SmallVec;

impl Checker<'_> {
    fn to_intrinsic_type(&self, ty: Type) -> intrinsics::Type {
        match self.get_type_kind(ty) {
            TypeKind::Object(object) => intrinsics::Type::Object(object.class),
            TypeKind::String => intrinsics::Type::String,
            TypeKind::Record(record)
                if self.program.records[record].built_in == Some(intrinsics::StructId::RayDesc) =>
            {
                intrinsics::Type::RayDesc
            }
            TypeKind::Record(_) => intrinsics::Type::Struct,
            _ => self
                .program
                .get_numeric_type(ty)
                .map_or(intrinsics::Type::Other, |numeric| intrinsics::Type::Numeric(numeric.scalar, numeric.shape)),
        }
    }

    fn resolve_intrinsic_overload(
        &self,
        overloads: impl Iterator<Item = Intrinsic> + Clone,
        call: Call,
    ) -> std::result::Result<ResolvedOverload, Vec<Mismatch>> {
        let describe = |&argument: &ExprId| {
            let ty = self.get_expr_type(argument);
            let is_literal = ty == Type::from_scalar(Scalar::LiteralInt);
            let literal =
                if is_literal { self.program.get_folded_bits(argument).map(|bits| bits as i64) } else { None };
            intrinsics::Argument { ty: self.to_intrinsic_type(ty), literal }
        };
        let arguments: SmallVec<[_; 8]> = call.arguments.iter().map(describe).collect();
        let object = self.get_call_object(call).map(|object| (object.class, self.to_intrinsic_type(object.element)));
        let has_template_argument = call.has_template_argument();
        intrinsics::resolve_overload(overloads, &CallSite { object, has_template_argument, arguments: &arguments })
    }

    fn get_call_object(&self, call: Call) -> Option<Object> {
        self.program.types.get_object(self.get_expr_type(call.object?))
    }

    pub(super) fn has_viable_intrinsic(&self, namespace: Namespace, call: Call) -> bool {
        self.resolve_intrinsic_overload(
            intrinsics::find_function_overloads(namespace, &self.names[call.name.symbol]),
            call,
        )
        .is_ok()
    }

    pub(super) fn check_intrinsic_call(&mut self, namespace: Namespace, call: Call) -> Result<ExprId> {
        let arguments = self.decay_arguments(call.arguments);
        let call = Call { arguments: &arguments, ..call };
        let resolution = self.resolve_intrinsic_overload(
            intrinsics::find_function_overloads(namespace, &self.names[call.name.symbol]),
            call,
        );
        let resolved = resolution.map_err(|mismatches| self.build_no_matching_intrinsic_error(call, mismatches))?;
        self.build_intrinsic_call(&resolved, call)
    }

    pub(super) fn check_object_method_call(&mut self, object: Object, call: Call) -> Result<ExprId> {
        let arguments = self.decay_arguments(call.arguments);
        let call = Call { arguments: &arguments, ..call };
        match self.resolve_intrinsic_overload(
            intrinsics::find_method_overloads(object.class, &self.names[call.name.symbol]),
            call,
        ) {
            Ok(resolved) => self.build_intrinsic_call(&resolved, call),
            Err(mismatches) if mismatches.is_empty() => {
                let ty = self.program.types.intern_type(TypeKind::Object(object));
                Err(self.build_no_member_error(ty, call.name, intrinsics::iter_method_names(object.class)))
            }
            Err(mismatches) => Err(self.build_no_matching_intrinsic_error(call, mismatches)),
        }
    }

    pub(super) fn check_object_subscript(
        &mut self,
        method: &str,
        object: ExprId,
        arguments: &[ExprId],
        span: Span,
    ) -> Result<ExprId> {
        let call =
            Call { name: Name { symbol: Symbol::default(), span }, object: Some(object), template: None, arguments };
        let resolution = self.get_call_object(call).map(|object| {
            self.resolve_intrinsic_overload(intrinsics::find_method_overloads(object.class, method), call)
        });
        let Some(Ok(resolved)) = resolution else {
            let index = self.get_expr_type(*arguments.last().expect("a subscript has an index"));
            bail!(
                span,
                "type '{}' has no subscript operator for index type '{}'",
                self.format_type(self.get_expr_type(object)),
                self.format_type(index)
            )
        };
        self.build_intrinsic_call(&resolved, call)
    }

    /// Dereferences constant buffer `arguments` and converts sampler heap entries to `SamplerState`.
    fn decay_arguments(&mut self, arguments: &[ExprId]) -> Exprs {
        let decay = |&argument: &ExprId| {
            let Expr { kind, ty, span } = self.program.exprs[argument];
            let is_sampler = self.get_type_kind(ty) == TypeKind::Transient(Transient::HeapEntry { is_sampler: true });
            let class =
                if is_sampler { intrinsics::Object::from_name(Namespace::Global, "SamplerState") } else { None };
            match class.and_then(|class| self.build_object_type(class, Type::VOID.into(), 0, span).ok()) {
                Some(ty) => self.add_expr(kind, ty, span),
                None => self.deref_constant_buffer(argument),
            }
        };
        arguments.iter().map(decay).collect()
    }

    #[cold]
    fn build_no_matching_intrinsic_error(&self, call: Call, mismatches: Vec<Mismatch>) -> Box<Diagnostic> {
        let error =
            Diagnostic::error(call.name.span, format!("no matching function for call to '{}'", self.format_call(call)));
        mismatches.into_iter().take(8).fold(error, |error, mismatch| error.with_note(Span::NONE, mismatch.message))
    }

    fn resolve_intrinsic_type(&mut self, ty: ResolvedType, call: Call) -> Result<Type> {
        let span = call.name.span;
        let template = call.template.unwrap_or_default();
        let element =
            |this: &Self| this.get_call_object(call).expect("only a method refers to an element type").element;
        match (ty, template) {
            (ResolvedType::Void, _) => Ok(Type::VOID),
            (ResolvedType::Numeric(scalar, shape), _) => Ok(Type::new(scalar, shape)),
            (ResolvedType::Argument(index), _) => Ok(self.get_expr_type(call.arguments[index])),
            (ResolvedType::Element, _) => Ok(element(self)),
            (ResolvedType::Object(class), _) => {
                // The object that a free function returns has no element type.
                let element = if call.object.is_some() { element(self) } else { Type::VOID };
                self.build_object_type(class, element.into(), 0, span)
            }
            (ResolvedType::Template, &[TemplateArgument::Type(QualifiedType { ty, .. })]) => {
                self.require_sized_type(ty, span)?;
                ensure!(
                    self.compute_size_and_alignment(ty).is_some(),
                    span,
                    "template argument '{}' must contain only numeric types",
                    self.format_type(ty)
                );
                Ok(ty)
            }
            (ResolvedType::BufferPointer, &[TemplateArgument::Type(pointee), ref rest @ ..]) => {
                let pointer = call
                    .arguments
                    .first()
                    .and_then(|&argument| self.program.types.get_object(self.get_expr_type(argument)));
                let Some(pointer) = pointer else {
                    bail!(
                        span,
                        "expected an argument of type 'vk::BufferPointer' as argument 1 of '{}'",
                        &self.names[call.name.symbol]
                    )
                };
                let alignment =
                    if let [TemplateArgument::Value(value)] = *rest { value as u32 } else { pointer.integer_argument };
                self.build_object_type(pointer.class, pointee, alignment, span)
            }
            _ => bail!(span, "'{}' requires exactly one template type argument", &self.names[call.name.symbol]),
        }
    }

    fn build_intrinsic_call(&mut self, resolved: &ResolvedOverload, call: Call) -> Result<ExprId> {
        let span = call.name.span;
        let result = self.resolve_intrinsic_type(resolved.result, call)?;
        if call.has_template_argument() {
            let mut types = resolved.parameters.iter().map(|parameter| parameter.ty).chain([resolved.result]);
            let is_used = types.any(|ty| matches!(ty, ResolvedType::Template | ResolvedType::BufferPointer));
            ensure!(is_used, span, "this overload of '{}' does not accept template arguments", resolved.overload.name);
            self.require_version(LanguageVersion::V2018, "explicit template arguments on intrinsics", span)?;
        }
        if let Some(folded) = self.fold_intrinsic(resolved, call, result) {
            return Ok(folded);
        }
        if result != Type::VOID {
            self.require_complete_type(result, span)?;
        }
        match (resolved.overload.id, call.arguments) {
            (Some(IntrinsicId::Select), &[condition, then_expr, else_expr]) if resolved.result_is_literal => {
                return self.build_literal_select(condition, [then_expr, else_expr], result, span);
            }
            (Some(IntrinsicId::GetAttributeAtVertex), &[input, ..]) => self.check_per_vertex_input(input)?,
            (Some(IntrinsicId::StaticPointerCast), &[pointer]) => {
                self.check_pointer_upcast(self.get_expr_type(pointer), result, span)?
            }
            _ => {}
        }
        let mut arguments: Exprs = call.object.into_iter().collect();
        if let (Some(object), Direction::InOut) = (call.object, resolved.overload.receiver_direction) {
            arguments[0] = self.build_output_argument(object, self.get_expr_type(object), true)?;
        }
        for (index, (parameter, &argument)) in resolved.parameters.iter().zip(call.arguments).enumerate() {
            let ty = self.resolve_intrinsic_type(parameter.ty, call)?;
            let span = self.program.exprs[argument].span;
            if ty.as_numeric().is_none() && resolved.overload.is_payload_parameter(index) {
                self.program.check_interface_type(ty, "a payload or hit attributes", span, self.names)?;
            }
            let argument = match parameter.direction {
                Direction::In => self.convert_expr(argument, ty, ConversionMode::Operand, span)?,
                Direction::Out | Direction::InOut => {
                    self.build_output_argument(argument, ty, parameter.direction == Direction::InOut)?
                }
                Direction::Reference if self.program.is_bit_field(argument) => {
                    bail!(
                        span,
                        "atomic operation destination cannot be a bit-field in call to '{}'",
                        resolved.overload.name
                    )
                }
                Direction::Reference => {
                    self.check_modifiable_lvalue(argument, LvalueAccess::Argument, span).map(|()| argument)?
                }
                Direction::Address => {
                    self.mark_referenced(argument);
                    argument
                }
            };
            arguments.push(self.finalize_expr(argument)?);
        }
        if self.is_row_major_raw_access(call) {
            self.program.row_major_receivers.extend(call.object);
        }
        let arguments = self.program.expr_lists.add(&arguments);
        let value = self.add_expr(ExprKind::Intrinsic(resolved.overload, arguments), result, span);
        self.index_reference(call.name, Span::NONE, Referent::IntrinsicCall(value), Role::Use);
        Ok(value)
    }

    /// Whether `call` moves a row-major matrix or matrix array to or from a byte-address buffer. The orientation is
    /// that of the template argument, or else of the stored variable, or else the default at the call.
    fn is_row_major_raw_access(&self, call: Call) -> bool {
        if self.get_call_object(call).is_none_or(|object| object.class.kind != intrinsics::ObjectKind::RawBuffer) {
            return false;
        }
        let accessed = match (call.template, call.arguments) {
            (Some(&[TemplateArgument::Type(accessed)]), _) => accessed,
            (_, &[_, value]) => {
                QualifiedType { ty: self.get_expr_type(value), modifiers: self.program.get_declared_modifiers(value) }
            }
            _ => return false,
        };
        let element = self.program.types.strip_arrays(accessed.ty);
        element.as_numeric().is_some_and(|numeric| matches!(numeric.shape, Shape::Matrix(..)))
            && self.program.count_leaves(accessed.ty) > 0
            && self.apply_default_orientation(accessed, call.name.span).contains(Modifiers::ROW_MAJOR)
    }

    /// Builds `select` on literal operands. The result has a literal type, as with `?:`.
    fn build_literal_select(
        &mut self,
        condition: ExprId,
        [then_expr, else_expr]: [ExprId; 2],
        result: Type,
        span: Span,
    ) -> Result<ExprId> {
        let Some(Numeric { scalar, shape }) = result.as_numeric() else {
            bail!(span, "'select' requires numeric operands, not '{}'", self.format_type(result))
        };
        let ty = Type::new(if scalar.is_float() { Scalar::LiteralFloat } else { Scalar::LiteralInt }, shape);
        let condition = self.convert_expr(condition, Type::new(Scalar::Bool, shape), ConversionMode::Operand, span)?;
        let then_expr = self.convert_expr(then_expr, ty, ConversionMode::Operand, span)?;
        let else_expr = self.convert_expr(else_expr, ty, ConversionMode::Operand, span)?;
        Ok(self.add_expr(ExprKind::Select(condition, then_expr, else_expr), ty, span))
    }

    /// Checks that `value` is not part of an interpolated input. If `value` is rooted in a parameter, the check is
    /// repeated at each call site.
    pub(super) fn check_per_vertex_input(&mut self, mut value: ExprId) -> Result<()> {
        let span = self.program.exprs[value].span;
        let mut is_input = false;
        loop {
            let (variable, base) = match self.program.exprs[value].kind {
                ExprKind::Field(base, index) => {
                    let record = self.program.types.get_record(self.get_expr_type(base));
                    (record.map(|record| self.program.records[record].fields[index as usize].variable), Some(base))
                }
                ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) | ExprKind::Convert(base) => (None, Some(base)),
                ExprKind::Local(local) => {
                    self.per_vertex_parameters.insert(local);
                    (Some(self.program.locals[local].variable), None)
                }
                _ => (None, None),
            };
            if let Some(Variable { ty, modifiers, annotations, .. }) = variable {
                if modifiers.contains(Modifiers::NOINTERPOLATION)
                    || ty.as_numeric().is_some_and(|numeric| !numeric.scalar.is_float())
                {
                    return Ok(());
                }
                is_input |= self.program.annotations[annotations].semantic.is_some();
            }
            let Some(base) = base else { break };
            value = base;
        }
        ensure!(!is_input, span, "the input of 'GetAttributeAtVertex' must be declared 'nointerpolation'");
        Ok(())
    }

    fn check_pointer_upcast(&mut self, from: Type, to: Type, span: Span) -> Result<()> {
        let [from, to] = [from, to]
            .map(|ty| self.program.types.get_object(ty).expect("a pointer cast converts between objects").element);
        self.require_complete_type(from, span)?;
        ensure!(
            self.iter_self_and_bases(from).any(|base| base == to),
            span,
            "'{}' is not a base class of '{}'",
            self.format_type(to),
            self.format_type(from)
        );
        Ok(())
    }

    fn fold_intrinsic(&mut self, resolved: &ResolvedOverload, call: Call, result: Type) -> Option<ExprId> {
        let folding = resolved.overload.folding?;
        if call.arguments.iter().any(|&argument| self.program.get_folded_bits(argument).is_none()) {
            return None;
        }
        let mut scalar = result.as_numeric().filter(|numeric| numeric.shape == Shape::Scalar)?.scalar;
        let op = match folding {
            ConstantFolding::Apply(op) | ConstantFolding::ApplyWithLeftOperand(op, _) => op,
            ConstantFolding::Bitcast => {
                let ResolvedType::Numeric(from, _) = resolved.parameters[0].ty else { return None };
                if from.get_bit_width() != 32 {
                    return None;
                }
                let bits = self.evaluate_scalar_as(call.arguments[0], from)?;
                return Some(self.add_expr(ExprKind::Constant(bits), result, call.name.span));
            }
        };
        if resolved.result_is_literal {
            scalar = if scalar.is_float() { Scalar::LiteralFloat } else { Scalar::LiteralInt };
        }
        let mut operands = SmallVec::<[u64; 3]>::new();
        if let ConstantFolding::ApplyWithLeftOperand(_, left_operand) = folding {
            operands.push(convert_bits(Scalar::Double, scalar, left_operand.to_bits()));
        }
        for &argument in call.arguments {
            operands.push(self.evaluate_scalar_as(argument, scalar)?);
        }
        let bits = fold_operation(op, scalar, &operands)?;
        Some(self.add_expr(ExprKind::Constant(bits), Type::from_scalar(scalar), call.name.span))
    }
}
