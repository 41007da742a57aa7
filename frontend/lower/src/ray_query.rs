//! Method calls on an element of a `RayQuery` array, for targets where a query cannot be selected at run time.

use crate::Lowerer;
use hlslc_intrinsics::{Intrinsic, Invocation, Object};
use hlslc_ir::{Flags, Op, Type, Value};
use hlslc_sema::{self as sema, ExprId};
use hlslc_support::Result;

impl Lowerer<'_> {
    /// Lowers `array[index].method(arguments)` to one guarded call per element. A constant index folds the guards.
    pub(crate) fn lower_indexed_query_call(
        &mut self,
        method: Intrinsic,
        class: Object,
        [array, index]: [ExprId; 2],
        arguments: &[ExprId],
        result: sema::Type,
    ) -> Result<Value> {
        let array = self.lower_place(array)?;
        let index = self.lower_index(index)?;
        let index = self.builder.emit_convert(index, hlslc_ir::Scalar::U32);
        let mut values = vec![Value::NONE; arguments.len()];
        for argument_index in self.get_evaluation_order(0..arguments.len()) {
            values[argument_index] = self.lower_value(arguments[argument_index])?;
        }
        let result = self.lower_type(result);
        let result_variable = if result == Type::VOID { None } else { Some(self.create_variable(result)) };
        for element_index in 0..self.builder.module.types.get_element_count(array.ty) {
            self.check_instruction_limit()?;
            let element_index = self.builder.make_u32(element_index);
            let is_selected = self.builder.emit_binary(Op::Eq, index, element_index);
            self.builder.begin_if(is_selected, Flags::empty());
            if self.builder.is_reachable() {
                let element = self.project_index(array.clone(), element_index);
                let invocation = Invocation {
                    object: Some((class, self.load_place(&element))),
                    arguments: &mut values,
                    result,
                    partitioning: None,
                    row_major: false,
                    language: self.options.language,
                };
                let value = hlslc_intrinsics::expand_intrinsic(method, &mut self.builder, invocation)?;
                if let Some(variable) = result_variable {
                    self.builder.write_variable(variable, value);
                }
            }
            self.builder.end_region();
        }
        Ok(result_variable.map_or(Value::NONE, |variable| self.builder.read_variable(variable)))
    }
}
