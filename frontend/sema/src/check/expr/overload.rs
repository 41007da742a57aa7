//! Overload resolution, ranked by the cost of the argument conversions.

use super::call::Call;
use super::convert::Conversion;
use crate::check::Checker;
use crate::check::symbol_table::Callee;
use crate::{ExprId, ExprKind, FunctionId, Modifiers, Numeric, Scalar, Type, TypeKind, Variable};
use hlslc_support::{Diagnostic, Result, Span};

/// Conversion ranks in ascending order. One conversion of a rank costs more than any number of conversions of lower
/// ranks.
#[derive(Clone, Copy)]
enum ConversionRank {
    Reshape,
    Splat,
    Promotion,
    ParameterSignChange,
    ArgumentSignChange,
    ParameterKindChange,
    ArgumentKindChange,
    Truncation,
    /// An rvalue is passed to an output parameter.
    DiscardedOutput,
}

impl ConversionRank {
    fn to_cost(self) -> u128 {
        1 << (14 * self as u32)
    }
}

/// The reason why a candidate function is not viable for a call.
enum OverloadFailure {
    ArgumentCount,
    NotTemplate,
    NotGroupshared(usize),
    NotLvalue(usize),
    BadConversion(usize, Type, Type),
    Substitution(Box<Diagnostic>),
}

/// Returns the cost of converting between `narrow` and the common type `wide`, ranked as a `width`, `sign` or `kind`
/// change.
fn compute_scalar_cost(narrow: Scalar, wide: Scalar, [width, sign, kind]: [ConversionRank; 3]) -> u128 {
    let is_same_kind = narrow.is_float() == wide.is_float() && narrow != Scalar::Bool;
    let is_wider = narrow.is_float() || narrow.get_bit_width() < wide.get_bit_width();
    match () {
        _ if narrow == wide => 0,
        _ if !is_same_kind || narrow.is_literal() && wide.is_min_precision() => kind.to_cost(),
        _ if narrow.is_literal() => 0,
        _ if narrow.is_min_precision() && narrow.is_unsigned() != wide.is_unsigned() => kind.to_cost(),
        _ if is_wider => width.to_cost(),
        _ => sign.to_cost(),
    }
}

/// Returns the cost of converting `from` to the common type of `from` and `to`, and then to `to`.
fn compute_numeric_cost(from: Numeric, to: Numeric) -> u128 {
    let common = from.scalar.get_common_type(to.scalar);
    let argument_cost = compute_scalar_cost(
        from.scalar,
        common,
        [ConversionRank::Promotion, ConversionRank::ArgumentSignChange, ConversionRank::ArgumentKindChange],
    );
    let parameter_cost = compute_scalar_cost(
        to.scalar,
        common,
        [ConversionRank::ParameterKindChange, ConversionRank::ParameterSignChange, ConversionRank::ParameterKindChange],
    );
    let shape_cost = match from.shape.count_components().cmp(&to.shape.count_components()) {
        std::cmp::Ordering::Less => ConversionRank::Splat.to_cost(),
        std::cmp::Ordering::Greater => ConversionRank::Truncation.to_cost(),
        std::cmp::Ordering::Equal => u128::from(from.shape != to.shape) * ConversionRank::Reshape.to_cost(),
    };
    argument_cost + parameter_cost + shape_cost
}

impl Checker<'_> {
    #[inline]
    fn compute_conversion_cost(&self, from: Type, to: Type) -> Option<u128> {
        Some(match self.classify_conversion(from, to, false)? {
            Conversion::Identity => 0,
            Conversion::Numeric(source, target) if from.as_numeric().is_none() => {
                let as_target = Numeric { scalar: target.scalar, ..source };
                let bool_penalty =
                    u128::from(target.scalar == Scalar::Bool) * ConversionRank::ParameterKindChange.to_cost();
                compute_numeric_cost(as_target, target)
                    + ConversionRank::ArgumentKindChange.to_cost()
                    + bool_penalty
                    + u128::from(as_target != source)
            }
            Conversion::Numeric(source, target) => compute_numeric_cost(source, target) + u128::from(source == target),
            Conversion::DerivedToBase(levels) => ConversionRank::Truncation.to_cost() + u128::from(levels),
            _ => ConversionRank::Reshape.to_cost(),
        })
    }

    fn evaluate_candidate(
        &mut self,
        callee: Callee,
        call: Call,
    ) -> std::result::Result<(FunctionId, u128), OverloadFailure> {
        let function = match callee {
            Callee::Function(function) if call.template.is_none() => function,
            Callee::Template(template) => {
                let explicit = call.template.unwrap_or_default();
                self.deduce_from_call(template, explicit, call.arguments, call.name.span)
                    .map_err(OverloadFailure::Substitution)?
            }
            _ => return Err(OverloadFailure::NotTemplate),
        };
        let parameters = &self.program.local_lists[self.program.functions[function].parameters];
        if !(self.functions[function.index()].required_parameter_count..=parameters.len())
            .contains(&call.arguments.len())
        {
            return Err(OverloadFailure::ArgumentCount);
        }
        let mut total_cost = 0;
        for (index, (&parameter, &argument)) in parameters.iter().zip(call.arguments).enumerate() {
            let Variable { ty, modifiers, .. } = self.program.locals[parameter].variable;
            let argument_type = self.get_expr_type(argument);
            let cost = |from, to| {
                self.compute_conversion_cost(from, to).ok_or(OverloadFailure::BadConversion(index, from, to))
            };
            if modifiers.contains(Modifiers::GROUPSHARED) && !(argument_type == ty && self.is_groupshared(argument)) {
                return Err(OverloadFailure::NotGroupshared(index));
            }
            if modifiers.contains(Modifiers::OUT) && self.is_rvalue(argument) {
                if !self.accepts_read_only_output(function, argument) {
                    return Err(OverloadFailure::NotLvalue(index));
                }
                total_cost += ConversionRank::DiscardedOutput.to_cost();
            }
            let is_unsized = matches!(self.get_type_kind(ty), TypeKind::Array(_, None));
            let is_base = || is_unsized || self.iter_self_and_bases(argument_type).any(|base| base == ty);
            if modifiers.contains(Modifiers::IN) || is_base() {
                total_cost += cost(argument_type, ty)?;
            }
            if modifiers.contains(Modifiers::OUT) && !is_base() {
                total_cost += cost(ty, argument_type)?;
            }
        }
        Ok((function, total_cost))
    }

    /// Returns whether `function` accepts the unmodifiable `argument` for an `out` or `inout` parameter. As in DXC, a
    /// method receives a copy of a `const` local or of a computed value, and a method of a template of any value.
    pub(super) fn accepts_read_only_output(&self, function: FunctionId, argument: ExprId) -> bool {
        let is_method = self.program.scopes[self.program.functions[function].scope].record.is_some();
        if self.functions[function.index()].is_lazy {
            return is_method || self.context.is_unevaluated;
        }
        is_method
            && match self.find_access_root(argument) {
                ExprKind::Local(local) => self.program.locals[local].variable.modifiers.contains(Modifiers::CONST),
                ExprKind::Constant(_) => false,
                _ => self.is_rvalue(argument),
            }
    }

    pub(super) fn resolve_overload(&mut self, callees: &[Callee], call: Call) -> Result<FunctionId> {
        let mut best = None;
        let mut tied = None;
        for &callee in callees {
            let Ok((function, cost)) = self.evaluate_candidate(callee, call) else { continue };
            // At equal cost, a non-template function is preferred over a template, and a more specialized template over
            // a more general template.
            let generality = if let Callee::Template(template) = callee {
                self.compute_function_generality(template)
            } else {
                i32::MIN
            };
            let rank = (cost, generality, self.functions[function.index()].is_const);
            match best {
                Some((best_rank, _)) if rank > best_rank => {}
                Some((best_rank, first)) if rank == best_rank => {
                    if tied.is_none() && !self.is_same_template_instance(first, function) {
                        tied = Some(function);
                    }
                }
                _ => (best, tied) = (Some((rank, function)), None),
            }
        }
        match (best, tied) {
            (Some((_, function)), None) => Ok(function),
            (Some((_, first)), Some(second)) => Err(self.build_ambiguous_call_error([first, second], call)),
            (None, _) => Err(self.build_no_matching_function_error(callees, call)),
        }
    }

    #[cold]
    pub(super) fn format_call(&self, call: Call) -> String {
        let types: Vec<_> =
            call.arguments.iter().map(|&argument| self.format_type(self.get_expr_type(argument))).collect();
        format!("{}({})", &self.names[call.name.symbol], types.join(", "))
    }

    #[cold]
    fn build_ambiguous_call_error(&self, functions: [FunctionId; 2], call: Call) -> Box<Diagnostic> {
        let error = Diagnostic::error(call.name.span, format!("call to '{}' is ambiguous", self.format_call(call)));
        functions.iter().fold(error, |error, &function| {
            error.with_note(self.program.functions[function].result.span, "candidate function")
        })
    }

    #[cold]
    fn build_no_matching_function_error(&mut self, callees: &[Callee], call: Call) -> Box<Diagnostic> {
        if self.diagnostics.recovery.may_hide_declaration(call.name.symbol) {
            return Diagnostic::new_cascading_error();
        }
        let message = format!("no matching function for call to '{}'", self.format_call(call));
        let mut error = Diagnostic::error(call.name.span, message);
        for &callee in callees.iter().take(8) {
            let reason = match self.evaluate_candidate(callee, call) {
                Ok(_) => continue,
                Err(OverloadFailure::ArgumentCount) => format!(
                    "wrong number of arguments: {} argument{} provided",
                    call.arguments.len(),
                    if call.arguments.len() == 1 { "" } else { "s" }
                ),
                Err(OverloadFailure::NotGroupshared(index)) => {
                    format!("argument {} must be a 'groupshared' variable of the exact parameter type", index + 1)
                }
                Err(OverloadFailure::NotLvalue(index)) => {
                    format!("argument {} must be an lvalue for an 'out' or 'inout' parameter", index + 1)
                }
                Err(OverloadFailure::NotTemplate) => {
                    "template arguments were provided, but the function is not a template".into()
                }
                Err(OverloadFailure::BadConversion(index, from, to)) => {
                    format!(
                        "no known conversion for argument {} from '{}' to '{}'",
                        index + 1,
                        self.format_type(from),
                        self.format_type(to)
                    )
                }
                Err(OverloadFailure::Substitution(cause)) if cause.message.is_empty() => return cause,
                Err(OverloadFailure::Substitution(cause)) => cause.message,
            };
            let span = match callee {
                Callee::Function(function) => self.program.functions[function].result.span,
                Callee::Template(template) => self.templates[template].name.span,
                _ => Span::NONE,
            };
            error = error.with_note(span, format!("candidate function not viable: {reason}"));
        }
        error
    }
}
