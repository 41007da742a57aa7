//! Arithmetic. The `scalarize` pass has expanded the operations that DXIL has no instruction for.

use super::{FunctionContext, LoweringResult, ScalarRange, wrap_scalar_result};
use crate::builder::{Components, get_register_type, get_result_scalar};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Op, Type, view};
use hlslc_llvm::{Types, Value};
use hlslc_support::{Result, bail};
use smallvec::SmallVec;

impl FunctionContext<'_, '_> {
    pub(super) fn lower_component_wise_op(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> Result<Components> {
        let view::Unary { value: first } = view::Unary::new(operands);
        let from = self.get_scalar_type(first)?;
        let to = self.expect_scalar(ty)?;
        if op == Op::Convert {
            return Ok(self.get_components_as(to, first));
        }
        let ranges: SmallVec<[ScalarRange; 3]> =
            operands.iter().map(|&operand| self.get_scalar_range(operand)).collect();
        let mut components = Components::new();
        for index in 0..ranges[0].length {
            let arguments: Components =
                ranges.iter().map(|range| self.writer.scalars[(range.start + index) as usize]).collect();
            let Some(value) = self.builder.try_emit_op(op, from, &arguments) else {
                bail!(self.builder.get_span(), "operation '{}' is not supported in DXIL", op.info().name);
            };
            components.push(self.builder.emit_conversion(get_result_scalar(op, from), to, value));
        }
        Ok(components)
    }

    /// Selects the element of `choices` at the dynamic `index`, or the first element if `index` is out of bounds.
    pub(super) fn emit_select_chain(&mut self, index: Value, choices: impl Iterator<Item = Value>) -> Value {
        let pick = |chosen, (number, choice)| match chosen {
            Some(chosen) => {
                let is_match = self.builder.emit_index_op(Op::Eq, index, number);
                Some(self.builder.emit_select(is_match, choice, chosen))
            }
            None => Some(choice),
        };
        (0..).zip(choices).fold(None, pick).unwrap_or(index)
    }

    pub(super) fn lower_vector_op(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> LoweringResult {
        let Some(&first) = operands.first() else { return Ok(None) };
        Ok(Some(match op {
            Op::Shuffle => {
                let view::Shuffle { first, second, components } = view::Shuffle::new(operands);
                let sources =
                    [self.get_components(first), second.map(|second| self.get_components(second)).unwrap_or_default()];
                components.iter().map(|selector| sources[selector.index() / 4][selector.index() % 4]).collect()
            }
            Op::Select => {
                let view::Select { condition, if_true, if_false } = view::Select::new(operands);
                let [conditions, if_true, if_false] =
                    [condition, if_true, if_false].map(|operand| self.get_components(operand));
                let components = conditions.iter().cycle().zip(if_true).zip(if_false);
                components.map(|((&condition, a), b)| self.builder.emit_select(condition, a, b)).collect()
            }
            Op::Bitcast => {
                let scalar = self.get_scalar_type(first)?;
                let result = self.expect_scalar(ty)?;
                let components = self.get_components(first);
                self.builder.emit_bitcast(scalar, result, &components)
            }
            Op::Dot => {
                let dx_op = [DxOp::Dot2, DxOp::Dot3, DxOp::Dot4][self.get_type(first).get_width() as usize - 2];
                let arguments = self.concatenate_components(operands);
                return wrap_scalar_result(self.builder.emit_overloaded_call(dx_op, &arguments));
            }
            Op::Dot2Add | Op::Dot4Add => {
                let result = self.expect_scalar(ty)?;
                let packed = if result.is_signed() { DxOp::Dot4AddI8Packed } else { DxOp::Dot4AddU8Packed };
                let view::MultiplyAdd { left, right, addend } = view::MultiplyAdd::new(operands);
                let arguments = self.concatenate_components(&[addend, left, right]);
                return wrap_scalar_result(
                    self.builder
                        .emit_overloaded_call(if op == Op::Dot2Add { DxOp::Dot2AddHalf } else { packed }, &arguments),
                );
            }
            Op::Pack => {
                let scalar = self.get_scalar_type(first)?;
                let mut arguments = self.get_components(first);
                arguments.insert(0, self.builder.get_i32(view::Pack::new(operands).mode as u32));
                return wrap_scalar_result(self.builder.emit_call(
                    DxOp::Pack4x8,
                    get_register_type(scalar),
                    &arguments,
                ));
            }
            Op::Unpack => {
                let result = self.expect_scalar(ty)?;
                let arguments = [
                    self.builder.module.get_scalar_constant(Types::I8, result.is_signed().into()),
                    self.get_first_component(first),
                ];
                let unpacked = self.builder.emit_call(DxOp::Unpack4x8, get_register_type(result), &arguments);
                self.builder.extract_fields(unpacked, 4)
            }
            _ => return Ok(None),
        }))
    }
}
