//! Ray-tracing pipelines and ray queries.

use super::math::emit_transpose;
use super::{
    BOOL, CallExpansion, Direction, Emit, Expand, ExpandOp, ExpandWithImmediate, FLOAT, IntrinsicEffects,
    IntrinsicOverload, Lowering, Op, Operands, Pattern, STRUCT, Size, Type, UINT, VOID, Value, define_function,
    define_method, match_object,
};
use crate::ObjectKind;
use hlslc_ir::RayProperty::{self, *};
use hlslc_ir::Scalar::F32;

pub(super) const ACCELERATION_STRUCTURE: Pattern =
    match_object("RaytracingAccelerationStructure", |object, _| object.kind == ObjectKind::AccelerationStructure);
pub(super) const RAY: Pattern = Pattern::new(crate::pattern::Kind::RayDesc);
pub(super) const PAYLOAD: Pattern = STRUCT.with_direction(Direction::InOut);
pub(super) const FLOAT3: Pattern = FLOAT.with_width(3);
pub(super) const FLOAT3X4: Pattern = FLOAT.with_matrix_shape(Size::AtLeast(3), Size::AtLeast(4));
pub(super) const FLOAT4X3: Pattern = FLOAT.with_matrix_shape(Size::AtLeast(4), Size::AtLeast(3));

const fn define_system_value(name: &'static str, result: Pattern, op: Op) -> IntrinsicOverload {
    define_function(name, result, &[], ExpandOp(op, |call, op| emit_with_transpose(call, op, &[])))
}

const fn define_query_method(
    name: &'static str,
    result: Pattern,
    parameters: &'static [Pattern],
    action: Lowering,
) -> IntrinsicOverload {
    define_method(|object| object.kind == ObjectKind::RayQuery, name, result, parameters, action)
}

const fn define_candidate_getter(name: &'static str, result: Pattern, property: RayProperty) -> IntrinsicOverload {
    define_query_method(
        name,
        result,
        &[],
        ExpandWithImmediate(property as u32, |call, property| emit_query_property(call, property, 0)),
    )
}

const fn define_committed_getter(name: &'static str, result: Pattern, property: RayProperty) -> IntrinsicOverload {
    define_query_method(
        name,
        result,
        &[],
        ExpandWithImmediate(property as u32, |call, property| emit_query_property(call, property, 1)),
    )
}

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_function(
        "TraceRay",
        VOID,
        &[ACCELERATION_STRUCTURE, UINT, UINT, UINT, UINT, UINT, RAY, PAYLOAD],
        Expand(|call| expand_trace_ray(call, Op::TraceRay, 6)),
    ),
    define_function("CallShader", VOID, &[UINT, PAYLOAD], Emit(Op::CallShader)),
    define_function("ReportHit", BOOL, &[FLOAT, UINT, STRUCT], ExpandOp(Op::ReportHit, expand_with_attributes)),
    define_function("IgnoreHit", VOID, &[], ExpandOp(Op::IgnoreHit, expand_shader_terminator))
        .with_effects(IntrinsicEffects::TERMINATES_SHADER),
    define_function("AcceptHitAndEndSearch", VOID, &[], ExpandOp(Op::AcceptHitAndEndSearch, expand_shader_terminator))
        .with_effects(IntrinsicEffects::TERMINATES_SHADER),
    define_system_value("DispatchRaysIndex", UINT.with_width(3), Op::DispatchRaysIndex),
    define_system_value("DispatchRaysDimensions", UINT.with_width(3), Op::DispatchRaysDimensions),
    define_system_value("WorldRayOrigin", FLOAT3, Op::WorldRayOrigin),
    define_system_value("WorldRayDirection", FLOAT3, Op::WorldRayDirection),
    define_system_value("ObjectRayOrigin", FLOAT3, Op::ObjectRayOrigin),
    define_system_value("ObjectRayDirection", FLOAT3, Op::ObjectRayDirection),
    define_system_value("RayTMin", FLOAT, Op::RayTMin),
    define_system_value("RayTCurrent", FLOAT, Op::RayTCurrent),
    define_system_value("RayFlags", UINT, Op::RayFlags),
    define_system_value("PrimitiveIndex", UINT, Op::PrimitiveIndex),
    define_system_value("InstanceID", UINT, Op::InstanceId),
    define_system_value("InstanceIndex", UINT, Op::InstanceIndex),
    define_system_value("GeometryIndex", UINT, Op::GeometryIndex),
    define_system_value("HitKind", UINT, Op::HitKind),
    define_system_value("ObjectToWorld", FLOAT3X4, Op::ObjectToWorld),
    define_system_value("ObjectToWorld3x4", FLOAT3X4, Op::ObjectToWorld),
    define_system_value("ObjectToWorld4x3", FLOAT4X3, Op::ObjectToWorld),
    define_system_value("WorldToObject", FLOAT3X4, Op::WorldToObject),
    define_system_value("WorldToObject3x4", FLOAT3X4, Op::WorldToObject),
    define_system_value("WorldToObject4x3", FLOAT4X3, Op::WorldToObject),
    // Ray queries.
    define_query_method(
        "TraceRayInline",
        VOID,
        &[ACCELERATION_STRUCTURE, UINT, UINT, RAY],
        Expand(|call| expand_trace_ray(call, Op::RayQueryTrace, 3)),
    ),
    define_query_method("Proceed", BOOL, &[], Emit(Op::RayQueryProceed)),
    define_query_method("Abort", VOID, &[], Emit(Op::RayQueryAbort)),
    define_query_method("CommitNonOpaqueTriangleHit", VOID, &[], Emit(Op::RayQueryCommitTriangle)),
    define_query_method("CommitProceduralPrimitiveHit", VOID, &[FLOAT], Emit(Op::RayQueryCommitProcedural)),
    define_candidate_getter("RayFlags", UINT, Flags),
    define_candidate_getter("RayTMin", FLOAT, TMin),
    define_candidate_getter("WorldRayOrigin", FLOAT3, WorldRayOrigin),
    define_candidate_getter("WorldRayDirection", FLOAT3, WorldRayDirection),
    define_candidate_getter("CandidateType", UINT, RayProperty::Kind),
    define_candidate_getter("CandidateProceduralPrimitiveNonOpaque", BOOL, IsProceduralNonOpaque),
    define_candidate_getter("CandidateTriangleRayT", FLOAT, T),
    define_committed_getter("CommittedStatus", UINT, RayProperty::Kind),
    define_committed_getter("CommittedRayT", FLOAT, T),
    define_candidate_getter("CandidateTriangleFrontFace", BOOL, IsFrontFace),
    define_committed_getter("CommittedTriangleFrontFace", BOOL, IsFrontFace),
    define_candidate_getter("CandidateTriangleBarycentrics", FLOAT.with_width(2), Barycentrics),
    define_committed_getter("CommittedTriangleBarycentrics", FLOAT.with_width(2), Barycentrics),
    define_candidate_getter("CandidateInstanceIndex", UINT, InstanceIndex),
    define_committed_getter("CommittedInstanceIndex", UINT, InstanceIndex),
    define_candidate_getter("CandidateInstanceID", UINT, InstanceId),
    define_committed_getter("CommittedInstanceID", UINT, InstanceId),
    define_candidate_getter("CandidateInstanceContributionToHitGroupIndex", UINT, HitGroupOffset),
    define_committed_getter("CommittedInstanceContributionToHitGroupIndex", UINT, HitGroupOffset),
    define_candidate_getter("CandidateGeometryIndex", UINT, GeometryIndex),
    define_committed_getter("CommittedGeometryIndex", UINT, GeometryIndex),
    define_candidate_getter("CandidatePrimitiveIndex", UINT, PrimitiveIndex),
    define_committed_getter("CommittedPrimitiveIndex", UINT, PrimitiveIndex),
    define_candidate_getter("CandidateObjectRayOrigin", FLOAT3, ObjectRayOrigin),
    define_committed_getter("CommittedObjectRayOrigin", FLOAT3, ObjectRayOrigin),
    define_candidate_getter("CandidateObjectRayDirection", FLOAT3, ObjectRayDirection),
    define_committed_getter("CommittedObjectRayDirection", FLOAT3, ObjectRayDirection),
    define_candidate_getter("CandidateObjectToWorld3x4", FLOAT3X4, ObjectToWorld),
    define_committed_getter("CommittedObjectToWorld3x4", FLOAT3X4, ObjectToWorld),
    define_candidate_getter("CandidateObjectToWorld4x3", FLOAT4X3, ObjectToWorld),
    define_committed_getter("CommittedObjectToWorld4x3", FLOAT4X3, ObjectToWorld),
    define_candidate_getter("CandidateWorldToObject3x4", FLOAT3X4, WorldToObject),
    define_committed_getter("CommittedWorldToObject3x4", FLOAT3X4, WorldToObject),
    define_candidate_getter("CandidateWorldToObject4x3", FLOAT4X3, WorldToObject),
    define_committed_getter("CommittedWorldToObject4x3", FLOAT4X3, WorldToObject),
];

/// Emits `op`. If the result type has four rows, emits the 3x4 transform and transposes it.
pub(super) fn emit_with_transpose(call: &mut CallExpansion, op: Op, operands: &[Value]) -> Value {
    if call.result.get_row_count() < 4 {
        return call.builder.emit_op(op, call.result, operands);
    }
    let transform = call.builder.emit_op(op, Type::new_matrix(F32, 3, 4), operands);
    emit_transpose(call.builder, transform)
}

fn emit_query_property(call: &mut CallExpansion, property: u32, committed: u32) -> Value {
    emit_with_transpose(
        call,
        Op::RayQueryGet,
        &[call.receiver, Value::from_immediate(property), Value::from_immediate(committed)],
    )
}

/// Emits `op`, replacing the `RayDesc` argument at `ray_index` with its four members.
pub(super) fn expand_trace_ray(call: &mut CallExpansion, op: Op, ray_index: usize) -> Value {
    let mut operands: Operands =
        call.receiver.to_option().iter().chain(&call.arguments[..ray_index]).copied().collect();
    operands.extend((0..4).map(|member| call.builder.emit_extract(call.arguments[ray_index], member)));
    operands.extend_from_slice(&call.arguments[ray_index + 1..]);
    call.builder.emit_op(op, call.result, &operands)
}

/// Emits `op` on three arguments, of which the last is a struct of hit attributes that is passed through memory.
pub(super) fn expand_with_attributes(call: &mut CallExpansion, op: Op) -> Value {
    let attributes = call.builder.emit_local(call.builder.get_type(call.arguments[2]));
    call.builder.emit_store(attributes, call.arguments[2]);
    call.builder.emit_op(op, call.result, &[call.arguments[0], call.arguments[1], attributes])
}

fn expand_shader_terminator(call: &mut CallExpansion, op: Op) -> Value {
    call.emit_with_arguments(op, &[]);
    call.builder.emit_unreachable();
    Value::NONE
}
