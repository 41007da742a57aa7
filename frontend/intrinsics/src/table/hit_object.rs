//! `dx::HitObject` and shader execution reordering.

use super::ray::{
    ACCELERATION_STRUCTURE, FLOAT3, FLOAT3X4, FLOAT4X3, PAYLOAD, RAY, emit_with_transpose, expand_trace_ray,
    expand_with_attributes,
};
use super::{
    BOOL, CallExpansion, Direction, Emit, Expand, ExpandOp, ExpandWithImmediate, FLOAT, IntrinsicOverload, Kind,
    Lowering, Namespace, Op, Pattern, STRUCT, Type, UINT, VOID, Value, define_function, define_method, match_object,
};
use crate::ObjectKind;
use hlslc_ir::{self as ir, HitProperty};

const HIT: Pattern = match_object("dx::HitObject", |object, _| object.kind == ObjectKind::HitObject);
const NEW_HIT: Pattern = Pattern::new(Kind::New(ObjectKind::HitObject));
const QUERY: Pattern = match_object("RayQuery", |object, _| object.kind == ObjectKind::RayQuery);

const fn define_static_method(
    name: &'static str,
    result: Pattern,
    parameters: &'static [Pattern],
    lowering: Lowering,
) -> IntrinsicOverload {
    define_function(name, result, parameters, lowering).with_namespace(Namespace::HitObject)
}

const fn define_hit_method(
    name: &'static str,
    result: Pattern,
    parameters: &'static [Pattern],
    lowering: Lowering,
) -> IntrinsicOverload {
    define_method(|object| object.kind == ObjectKind::HitObject, name, result, parameters, lowering)
}

const fn define_getter(name: &'static str, result: Pattern, property: HitProperty) -> IntrinsicOverload {
    define_hit_method(name, result, &[], ExpandWithImmediate(property as u32, expand_getter))
}

const fn define_reorder(parameters: &'static [Pattern]) -> IntrinsicOverload {
    define_function("MaybeReorderThread", VOID, parameters, ExpandOp(Op::ReorderThread, expand_reorder))
        .with_namespace(Namespace::Dx)
}

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_reorder(&[HIT]),
    define_reorder(&[UINT, UINT]),
    define_reorder(&[HIT, UINT, UINT]),
    define_static_method("MakeNop", NEW_HIT, &[], Expand(|call| call.builder.make_zero(call.result))),
    define_static_method(
        "MakeMiss",
        NEW_HIT,
        &[UINT, UINT, RAY],
        ExpandOp(Op::HitObjectMakeMiss, |call, op| expand_trace_ray(call, op, 2)),
    ),
    define_static_method(
        "TraceRay",
        NEW_HIT,
        &[ACCELERATION_STRUCTURE, UINT, UINT, UINT, UINT, UINT, RAY, PAYLOAD],
        ExpandOp(Op::HitObjectTrace, |call, op| expand_trace_ray(call, op, 6)),
    ),
    define_static_method("FromRayQuery", NEW_HIT, &[QUERY], Emit(Op::HitObjectFromQuery)),
    define_static_method(
        "FromRayQuery",
        NEW_HIT,
        &[QUERY, UINT, STRUCT],
        ExpandOp(Op::HitObjectFromQueryWithAttributes, expand_with_attributes),
    ),
    define_static_method("Invoke", VOID, &[HIT, PAYLOAD], Emit(Op::HitObjectInvoke)),
    define_hit_method("GetAttributes", VOID, &[STRUCT.into_output()], Expand(expand_get_attributes)),
    define_hit_method("LoadLocalRootTableConstant", UINT, &[UINT], Emit(Op::HitObjectRootConstant)),
    IntrinsicOverload {
        receiver_direction: Direction::InOut,
        ..define_hit_method("SetShaderTableIndex", VOID, &[UINT], Expand(expand_set_table_index))
    },
    define_getter("IsMiss", BOOL, HitProperty::IsMiss),
    define_getter("IsHit", BOOL, HitProperty::IsHit),
    define_getter("IsNop", BOOL, HitProperty::IsNop),
    define_getter("GetRayFlags", UINT, HitProperty::RayFlags),
    define_getter("GetRayTMin", FLOAT, HitProperty::RayTMin),
    define_getter("GetRayTCurrent", FLOAT, HitProperty::RayTCurrent),
    define_getter("GetWorldRayOrigin", FLOAT3, HitProperty::WorldRayOrigin),
    define_getter("GetWorldRayDirection", FLOAT3, HitProperty::WorldRayDirection),
    define_getter("GetObjectRayOrigin", FLOAT3, HitProperty::ObjectRayOrigin),
    define_getter("GetObjectRayDirection", FLOAT3, HitProperty::ObjectRayDirection),
    define_getter("GetObjectToWorld3x4", FLOAT3X4, HitProperty::ObjectToWorld),
    define_getter("GetObjectToWorld4x3", FLOAT4X3, HitProperty::ObjectToWorld),
    define_getter("GetWorldToObject3x4", FLOAT3X4, HitProperty::WorldToObject),
    define_getter("GetWorldToObject4x3", FLOAT4X3, HitProperty::WorldToObject),
    define_getter("GetGeometryIndex", UINT, HitProperty::GeometryIndex),
    define_getter("GetInstanceIndex", UINT, HitProperty::InstanceIndex),
    define_getter("GetInstanceID", UINT, HitProperty::InstanceId),
    define_getter("GetPrimitiveIndex", UINT, HitProperty::PrimitiveIndex),
    define_getter("GetHitKind", UINT, HitProperty::HitKind),
    define_getter("GetShaderTableIndex", UINT, HitProperty::ShaderTableIndex),
];

fn expand_getter(call: &mut CallExpansion, property: u32) -> Value {
    emit_with_transpose(call, Op::HitObjectGet, &[call.receiver, Value::from_immediate(property)])
}

fn expand_reorder(call: &mut CallExpansion, op: Op) -> Value {
    let operands = match *call.arguments {
        [hit] => [hit, Value::NONE, call.builder.make_u32(0)],
        [hint, bit_count] => {
            let object = ir::Object::new(ir::ObjectKind::HitObject, ir::Access::Read, Type::VOID);
            let ty = call.builder.module.types.intern_object(object);
            [call.builder.make_zero(ty), hint, bit_count]
        }
        _ => return call.emit_with_arguments(op, &[]),
    };
    call.builder.emit_op(op, Type::VOID, &operands)
}

fn expand_get_attributes(call: &mut CallExpansion) -> Value {
    let attributes = call.builder.emit_local(call.builder.get_type(call.arguments[0]));
    call.builder.emit_op(Op::HitObjectAttributes, Type::VOID, &[call.receiver, attributes]);
    let value = call.builder.emit_load(attributes);
    call.push_output(value)
}

fn expand_set_table_index(call: &mut CallExpansion) -> Value {
    let hit = call.builder.emit_load(call.receiver);
    let updated = call.builder.emit_binary(Op::HitObjectWithTableIndex, hit, call.arguments[0]);
    call.builder.emit_store(call.receiver, updated);
    Value::NONE
}
