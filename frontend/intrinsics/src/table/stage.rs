//! Intrinsics of the pixel, geometry, mesh and node stages, and Vulkan-specific intrinsics.

use super::math::reduce_to_bool;
use super::{
    BOOL, CallExpansion, Category, Direction, ELEMENT, Emit, EmitWithImmediate, Expand, ExpandWithImmediate, FLOAT,
    Formula, INT, Interface, IntrinsicId, IntrinsicOverload, Kind, NUMBER, Object, Op, Pattern, STRUCT, SUBSCRIPT,
    Term, Terms, Type, UINT, UINT64, VOID, Value, define_function, define_method, define_vk_function,
};
use crate::ObjectKind::{self, *};

const INPUT: Pattern = NUMBER.with_any_shape();
const VARIADIC: Pattern = Pattern::new(Kind::Variadic).into_optional();
const PAYLOAD: Pattern = STRUCT.with_direction(Direction::Address);

const fn match_new_object(kind: ObjectKind) -> Pattern {
    Pattern::new(Kind::New(kind))
}

fn is_single_record(object: Object) -> bool {
    matches!(object.kind, DispatchNodeInputRecord | ThreadNodeInputRecord)
}

fn is_output_records(object: Object) -> bool {
    matches!(object.kind, ThreadNodeOutputRecords | GroupNodeOutputRecords)
}

fn is_record_array(object: Object) -> bool {
    object.kind == GroupNodeInputRecords || is_output_records(object)
}

fn is_shared_record(object: Object) -> bool {
    object.kind == DispatchNodeInputRecord && object.is_writable()
}

const fn define_record_allocation(name: &'static str, records: ObjectKind, per_thread: u32) -> IntrinsicOverload {
    define_method(
        |object| object.kind == NodeOutput,
        name,
        match_new_object(records),
        &[UINT],
        EmitWithImmediate(Op::AllocateNodeRecords, per_thread),
    )
}

const fn define_output_increment(name: &'static str, per_thread: u32) -> IntrinsicOverload {
    define_method(
        |object| object.kind == EmptyNodeOutput,
        name,
        VOID,
        &[UINT],
        EmitWithImmediate(Op::IncrementOutputCount, per_thread),
    )
}

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_function("clip", VOID, &[FLOAT.with_any_shape()], Formula(expand_clip)),
    define_function("EvaluateAttributeCentroid", INPUT, &[INPUT], Emit(Op::EvaluateAtCentroid)),
    define_function("EvaluateAttributeAtSample", INPUT, &[INPUT, UINT], Emit(Op::EvaluateAtSample)),
    define_function("EvaluateAttributeSnapped", INPUT, &[INPUT, INT.with_width(2)], Emit(Op::EvaluateSnapped)),
    define_function("GetAttributeAtVertex", INPUT, &[INPUT, UINT], Emit(Op::AttributeAtVertex))
        .with_id(IntrinsicId::GetAttributeAtVertex),
    define_function("GetRenderTargetSampleCount", UINT, &[], Emit(Op::RenderTargetSampleCount)),
    define_function("GetRenderTargetSamplePosition", FLOAT.with_width(2), &[INT], Emit(Op::RenderTargetSamplePosition)),
    // Geometry, tessellation and meshes.
    define_method(|object| object.is_stream(), "Append", VOID, &[ELEMENT], Interface),
    define_method(|object| object.is_stream(), "RestartStrip", VOID, &[], Interface),
    define_method(|object| object.is_patch(), SUBSCRIPT, ELEMENT, &[UINT], Interface).with_category(Category::Memory),
    define_function("SetMeshOutputCounts", VOID, &[UINT; 2], Emit(Op::SetMeshOutputCounts)),
    define_function("DispatchMesh", VOID, &[UINT, UINT, UINT, PAYLOAD], Emit(Op::DispatchMesh)),
    // Work graphs.
    define_method(is_single_record, "Get", ELEMENT, &[], Expand(expand_get_record)).with_category(Category::Memory),
    define_method(is_record_array, "Get", ELEMENT, &[UINT.into_optional()], Expand(expand_get_record))
        .with_category(Category::Memory),
    define_method(is_record_array, SUBSCRIPT, ELEMENT, &[UINT], Expand(expand_get_record))
        .with_category(Category::Memory),
    define_method(
        |object| matches!(object.kind, GroupNodeInputRecords | EmptyNodeInput),
        "Count",
        UINT,
        &[],
        Emit(Op::NodeRecordCount),
    ),
    define_method(is_shared_record, "FinishedCrossGroupSharing", BOOL, &[], Emit(Op::FinishedCrossGroupSharing)),
    define_method(
        |object| object.kind == NodeOutputArray,
        SUBSCRIPT,
        match_new_object(NodeOutput),
        &[UINT],
        Emit(Op::IndexNodeOutput),
    ),
    define_method(
        |object| object.kind == EmptyNodeOutputArray,
        SUBSCRIPT,
        match_new_object(EmptyNodeOutput),
        &[UINT],
        Emit(Op::IndexNodeOutput),
    ),
    define_method(
        |object| matches!(object.kind, NodeOutput | EmptyNodeOutput),
        "IsValid",
        BOOL,
        &[],
        Emit(Op::NodeOutputIsValid),
    ),
    define_record_allocation("GetThreadNodeOutputRecords", ThreadNodeOutputRecords, 1),
    define_record_allocation("GetGroupNodeOutputRecords", GroupNodeOutputRecords, 0),
    define_output_increment("ThreadIncrementOutputCount", 1),
    define_output_increment("GroupIncrementOutputCount", 0),
    define_method(is_output_records, "OutputComplete", VOID, &[], Emit(Op::OutputComplete)),
    define_function("GetRemainingRecursionLevels", UINT, &[], Emit(Op::RemainingRecursionLevels)),
    // Vulkan.
    define_function("printf", VOID, &[Pattern::new(Kind::String), VARIADIC], Emit(Op::Printf)),
    define_vk_function("ReadClock", UINT64, &[UINT], Emit(Op::ReadClock)),
    define_vk_function("ext_execution_mode", VOID, &[UINT, VARIADIC], ExpandWithImmediate(0, expand_execution_mode)),
    define_vk_function("ext_execution_mode_id", VOID, &[UINT, VARIADIC], ExpandWithImmediate(1, expand_execution_mode)),
];

fn expand_clip([x, ..]: Terms) -> Term {
    reduce_to_bool(x.emit_binary(Op::Lt, 0), Op::Any, Op::Or).emit_op(Op::Discard, Type::VOID, &[])
}

fn expand_get_record(call: &mut CallExpansion) -> Value {
    let index = call.get_argument(0).to_option().unwrap_or_else(|| call.builder.make_u32(0));
    call.emit_pointer_op(Op::NodeRecord, call.result, &[call.receiver, index])
}

fn expand_execution_mode(call: &mut CallExpansion, takes_ids: u32) -> Value {
    call.builder.emit_op(Op::ExecutionMode, Type::VOID, &[&[Value::from_immediate(takes_ids)], call.arguments].concat())
}
