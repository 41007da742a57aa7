//! Splits resource arrays into one resource per element. A dynamic index becomes a switch over the elements.

use super::{clone_global, collect_entry_functions, discard_global, rewrite_function};
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{Flags, GlobalId, Module, Op, Scalar, Type, Value, Values, view};
use hlslc_support::{Map, Result};

pub fn split_resource_arrays(module: &mut Module) -> Result<()> {
    let used = super::collect_used_globals(module);
    let mut pass = SplitArrays::default();
    for id in module.globals.ids() {
        if !module.globals[id].binding.is_split {
            continue;
        }
        let (element_type, length) = module.types.strip_arrays(module.globals[id].ty);
        let mut elements = Vec::new();
        for index in 0..length {
            let element = clone_global(module, id, &format!("_{index}"), element_type);
            let binding = &mut module.globals[element].binding;
            binding.is_split = used.contains(&id);
            for number in binding.vk.iter_mut().map(|slot| &mut slot.binding).chain(&mut binding.counter) {
                *number = number.wrapping_add(index);
            }
            elements.push(element);
        }
        pass.elements.insert(id, elements);
    }
    if pass.elements.keys().any(|id| used.contains(id)) {
        for function in collect_entry_functions(module) {
            rewrite_function(module, function, &mut pass)?;
        }
    }
    for &id in pass.elements.keys() {
        discard_global(module, id);
    }
    Ok(())
}

#[derive(Default)]
struct SplitArrays {
    elements: Map<GlobalId, Vec<GlobalId>>,
    /// The element that each handle of the current instruction refers to in the switch case being emitted.
    selections: Vec<(Value, GlobalId)>,
}

impl Pass for SplitArrays {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        // Handles and pointers into a split array are rebuilt at each use.
        if self.is_in_split_array(rewriter, Value::from_inst(index)) {
            return Ok(Value::NONE);
        }
        Ok(self.emit_for_each_element(rewriter, index))
    }
}

impl SplitArrays {
    fn is_in_split_array(&self, rewriter: &Rewriter, value: Value) -> bool {
        value.is_inst() && rewriter.source.find_accessed_global(value).is_some_and(|id| self.elements.contains_key(&id))
    }

    /// Returns a handle among the operands of the instruction at `index` for which no element is selected yet.
    fn find_unresolved_handle(&self, rewriter: &Rewriter, index: usize) -> Option<(Value, GlobalId, Value)> {
        let source = rewriter.source;
        source.get_operands(index).iter().find_map(|&operand| {
            let handle = source.find_pointer_handle(source.find_pointer_root(operand)).unwrap_or(operand);
            let view::Handle { global, index } = source.match_view(handle)?;
            let array = global.as_global().filter(|id| self.elements.contains_key(id))?;
            let is_resolved = self.selections.iter().any(|&(selected, _)| selected == handle);
            if is_resolved { None } else { Some((handle, array, index?)) }
        })
    }

    fn emit_for_each_element(&mut self, rewriter: &mut Rewriter, index: usize) -> Value {
        let Some((handle, array, selector)) = self.find_unresolved_handle(rewriter, index) else {
            return self.copy_with_selections(rewriter, index);
        };
        let elements = self.elements[&array].clone();
        let last = elements.len() - 1;
        let selector = rewriter.builder.emit_convert(rewriter.map_value(selector), Scalar::U32);
        if let Some(number) = rewriter.builder.get_constant_index(selector) {
            return self.emit_with_selection(rewriter, index, handle, elements[last.min(number as usize)]);
        }
        let ty = rewriter.source.insts[index].ty;
        let result = (ty != Type::VOID).then(|| rewriter.builder.declare_variable(ty));
        rewriter.builder.begin_switch(selector, Flags::empty());
        for (number, element) in elements.into_iter().enumerate() {
            let label = if number == last { Value::NONE } else { rewriter.builder.make_u32(number as u32) };
            rewriter.builder.begin_case(&[label]);
            let value = self.emit_with_selection(rewriter, index, handle, element);
            if let Some(result) = result {
                rewriter.builder.write_variable(result, value);
            }
        }
        rewriter.builder.end_region();
        result.map_or(Value::NONE, |result| rewriter.builder.read_variable(result))
    }

    fn emit_with_selection(
        &mut self,
        rewriter: &mut Rewriter,
        index: usize,
        handle: Value,
        element: GlobalId,
    ) -> Value {
        self.selections.push((handle, element));
        let result = self.emit_for_each_element(rewriter, index);
        self.selections.pop();
        result
    }

    /// Copies the instruction at `index`, together with its operands that refer to split arrays.
    fn copy_with_selections(&self, rewriter: &mut Rewriter, index: usize) -> Value {
        let source = rewriter.source;
        let inst = source.insts[index];
        if let Some(&(_, element)) = self.selections.iter().find(|&&(handle, _)| handle == Value::from_inst(index)) {
            return rewriter.builder.emit_op(Op::Handle, inst.ty, &[Value::from_global(element), Value::NONE]);
        }
        let mut operands = Values::new();
        for &operand in source.get_operands(index) {
            operands.push(if self.is_in_split_array(rewriter, operand) {
                self.copy_with_selections(rewriter, operand.index())
            } else {
                rewriter.map_value(operand)
            });
        }
        rewriter.builder.emit_with_flags(inst.op, inst.flags, inst.ty, &operands)
    }
}
