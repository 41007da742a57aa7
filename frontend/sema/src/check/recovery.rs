//! Continues checking after an error, so that one run reports every independent error.
//!
//! An invalid expression is an `Err` that its parents propagate, and a name with an invalid declaration is
//! [`Entity::Poisoned`](super::symbol_table::Entity). Neither causes a further diagnostic.

use super::Checker;
use super::decl::FunctionSource;
use crate::attribute::AttributeTarget;
use crate::{Function, FunctionId, Modifiers, Program, ScopeId, Type, Variable};
use hlslc_ast as ast;
use hlslc_support::{Diagnostic, List};

impl Checker<'_> {
    /// Reports the `error` of an operand, checks the remaining `operands`, and returns a cascading error.
    #[cold]
    pub(super) fn check_remaining_operands(
        &mut self,
        error: Box<Diagnostic>,
        operands: &[ast::ExprId],
    ) -> Box<Diagnostic> {
        // A substitution failure is not an error, so the caller must receive it unreported.
        let may_be_substitution =
            !self.instantiation_stack.is_empty() || self.context.in_template && self.context.function.is_none();
        if may_be_substitution || operands.is_empty() {
            return error;
        }
        self.report_error(error);
        for &operand in operands {
            if self.diagnostics.is_at_error_limit() {
                break;
            }
            let result = match self.ast.exprs[operand].kind {
                ast::ExprKind::List(_) => self.flatten_initializer_list(operand, &mut Default::default()),
                _ => self.check_expr(operand).map(drop),
            };
            self.recover_from_error(result);
        }
        Diagnostic::new_cascading_error()
    }

    /// Adds the function `source`, whose signature may be invalid, so that its body can be checked. Invalid parameters
    /// and an invalid result get the error type. No name refers to the function.
    pub(super) fn add_invalid_function(&mut self, source: FunctionSource, parent_scope: ScopeId) -> FunctionId {
        let ast::Function { result, declarator, end, .. } = self.ast.functions[source.syntax];
        let function = self.with_scope(source.scope, false, |this| {
            let result = this.build_variable_or_error(Some(result), &declarator, AttributeTarget::FUNCTION);
            let mut parameters = Vec::new();
            for parameter in this.get_parameter_decls(this.ast, source.syntax) {
                let mut variable =
                    this.build_variable_or_error(parameter.ty, &parameter.declarator, AttributeTarget::PARAMETER);
                if !variable.modifiers.intersects(Modifiers::DIRECTION) {
                    variable.modifiers |= Modifiers::IN;
                }
                parameters.push(this.create_local(variable, false));
            }
            Function {
                result,
                scope: parent_scope,
                parameters: this.program.local_lists.add(&parameters),
                this: this.program.scopes[parent_scope].record,
                body: None,
                end,
                is_instance: false,
                template_arguments: List::EMPTY,
            }
        });
        self.add_function(function, source, false)
    }

    fn build_variable_or_error(
        &mut self,
        spec: Option<ast::TypeId>,
        declarator: &ast::Declarator,
        target: AttributeTarget,
    ) -> Variable {
        // The first check of the signature has already rejected or declared a struct that the specifier defines.
        let is_named = |&spec: &ast::TypeId| matches!(self.ast.types[spec].base, ast::TypeBase::Named(_));
        if let Some(spec) = spec.filter(is_named) {
            let result =
                self.resolve_type_spec(spec).and_then(|base| self.build_variable(spec, base, declarator, target));
            if let Some(variable) = self.recover_from_error(result) {
                return variable;
            }
        }
        let ast::Name { symbol: name, span } = self.ast.get_unqualified_name(declarator.name);
        Variable { name, ty: Type::ERROR, modifiers: Modifiers::empty(), annotations: Program::NO_ANNOTATIONS, span }
    }
}
