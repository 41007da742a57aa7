//! The inputs, outputs and records of work-graph nodes.

use super::aggregates::AggregatePointer;
use super::lvalue::LValue;
use super::{FunctionContext, LoweringResult, wrap_scalar_result};
use crate::kinds::compute_node_flags;
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Object, Op, Type, view};
use hlslc_llvm::{Types, Value};
use hlslc_support::Result;

const RECORD_SPACE: u8 = 6;

impl FunctionContext<'_, '_> {
    fn annotate_node_handle(&mut self, dx: DxOp, object: &Object, handle: Value) -> Value {
        let mut ports =
            self.get_entry_point().into_iter().flat_map(|entry| entry.node.input.iter().chain(&entry.node.outputs));
        let has_same_record_type =
            |ty| self.module.types.as_object(ty).is_some_and(|port_object| port_object.element == object.element);
        let tracks_sharing = ports.any(|port| port.tracks_sharing && has_same_record_type(port.ty));
        let size = match object.element {
            Type::VOID => 0,
            record => self.writer.buffer_layouts.get_array_stride(&self.module.types, record, object.row_major),
        };
        let letter = if dx == DxOp::AnnotateNodeHandle { b'n' } else { b'e' };
        let properties = self.builder.get_struct_constant(letter, &[compute_node_flags(object, tracks_sharing), size]);
        self.builder.emit_call(dx, Types::VOID, &[handle, properties])
    }

    pub(super) fn lower_node_record_lvalue(&mut self, ty: Type, element: view::NodeElement) -> Result<LValue> {
        let record = self.get_aggregate_type(ty, true);
        let overload = self.builder.module.types.get_pointer_type(record, RECORD_SPACE);
        let index = self.get_u32_operand_or_zero(element.index.to_option());
        let arguments = [self.get_handle(element.handle)?, index];
        Ok(AggregatePointer::create_lvalue(
            self.builder.emit_call(DxOp::GetNodeRecordPtr, overload, &arguments),
            ty,
            true,
        ))
    }

    pub(super) fn lower_node_op(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> LoweringResult {
        let object = self.module.types.as_object(ty);
        let is_input = object.is_some_and(|object| compute_node_flags(&object, false) & 1 != 0);
        let (dx, annotation) = match op {
            Op::NodeHandle if is_input => (DxOp::CreateNodeInputRecordHandle, Some(DxOp::AnnotateNodeRecordHandle)),
            Op::NodeHandle => (DxOp::CreateNodeOutputHandle, Some(DxOp::AnnotateNodeHandle)),
            Op::IndexNodeOutput => (DxOp::IndexNodeHandle, Some(DxOp::AnnotateNodeHandle)),
            Op::AllocateNodeRecords => (DxOp::AllocateNodeOutputRecords, Some(DxOp::AnnotateNodeRecordHandle)),
            Op::NodeRecordCount => (DxOp::GetInputRecordCount, None),
            Op::NodeOutputIsValid => (DxOp::NodeOutputIsValid, None),
            Op::RemainingRecursionLevels => (DxOp::GetRemainingRecursionLevels, None),
            Op::IncrementOutputCount => (DxOp::IncrementOutputCount, None),
            Op::OutputComplete => (DxOp::OutputComplete, None),
            Op::FinishedCrossGroupSharing => (DxOp::FinishedCrossGroupSharing, None),
            _ => return Ok(None),
        };
        let result = self.lower_direct_call(dx, ty, operands)?[0];
        if op == Op::OutputComplete {
            let records = self.get_first_component(view::Object::new(operands).handle);
            self.control_flow.completed_records.insert(records, self.builder.body.current());
        }
        // An element of a node output array is annotated with the properties of the array.
        let annotated_object = if op == Op::IndexNodeOutput {
            Some(self.get_object_type(view::NodeElement::new(operands).handle)?)
        } else {
            object
        };
        wrap_scalar_result(
            annotation
                .zip(annotated_object)
                .map_or(result, |(dx, object)| self.annotate_node_handle(dx, &object, result)),
        )
    }
}
