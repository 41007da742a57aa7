//! With `-fspv-flatten-resource-arrays`, a dynamic array index is lowered to a switch over the elements.

use crate::binary::Id;
use crate::code::FunctionContext;
use hlslc_ir::{Flags, Inst, Op, Scalar, Type, Value, view};
use hlslc_support::Result;

impl<'m> FunctionContext<'_, 'm> {
    /// Returns the handle, index and array length for `operand` if it has a dynamic index that is not resolved yet.
    fn find_unresolved_handle(&self, operand: Value) -> Option<(Value, Value, u32)> {
        let function = self.function;
        let handle = function.find_pointer_handle(function.find_pointer_root(operand)).unwrap_or(operand);
        let view::Handle { global, index } = function.match_view(handle)?;
        let index = index?;
        let global = global.as_global().filter(|&id| index.is_inst() && self.writer.is_flattened(id))?;
        self.get_selected_element(handle).is_none().then_some((
            handle,
            index,
            self.writer.get_descriptor_count(global)?,
        ))
    }

    /// Returns the array element that `handle` refers to in the switch case being emitted.
    pub fn get_selected_element(&self, handle: Value) -> Option<u32> {
        self.selected_elements.iter().find(|choice| choice.0 == handle).map(|choice| choice.1)
    }

    /// Emits `inst` once for each array element that its resource operands can refer to.
    pub(super) fn emit_instruction_per_element(&mut self, inst: &Inst, operands: &'m [Value]) -> Result<Id> {
        let is_lazy =
            matches!(inst.op, Op::Access | Op::BufferElement | Op::BytePointer | Op::TexelPointer | Op::Status);
        let choice =
            if is_lazy { None } else { operands.iter().find_map(|&operand| self.find_unresolved_handle(operand)) };
        let Some((handle, index, count)) = choice else { return self.emit_instruction(inst, operands) };
        if inst.flags.contains(Flags::STATUS) {
            return Err(self.writer.make_error(
                "a read with a status argument requires a constant resource index with -fspv-flatten-resource-arrays",
            ));
        }
        let selector = self.get_value_id_as(index, Scalar::U32)?;
        let has_result = inst.ty != Type::VOID;
        self.emit_indexed_switch(selector, count, has_result.then_some(inst.ty), |this, element| {
            this.selected_elements.push((handle, element));
            let result = this.emit_instruction_per_element(inst, operands)?;
            this.selected_elements.pop();
            // Values defined in this case do not dominate the other cases.
            this.cached_results.clear();
            Ok(result)
        })
    }
}
