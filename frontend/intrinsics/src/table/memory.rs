//! Buffers, atomics, barriers and device addresses.

use super::{
    CallExpansion, Category, Direction, ELEMENT, Emit, EmitWithImmediate, Expand, ExpandOp, FLOAT, INT, INTEGER_32,
    INTEGER_64, IntrinsicEffects, IntrinsicId, IntrinsicOverload, Kind, ONLY_FLOAT, ONLY_INTEGER, ONLY_UNSIGNED,
    Object, Op, Operands, Pattern, STATUS, SUBSCRIPT, TEMPLATE, Type, UINT, UINT64, VALUE, VOID, Value,
    define_function, define_method, define_vk_function, emit_read, match_object,
};
use crate::ObjectKind::*;
use hlslc_ir::BarrierMode;

const COUNT: Pattern = ONLY_UNSIGNED.into_output();
const ANY_WRITABLE: Pattern =
    match_object("writable resource", |object, _| object.is_node_record() || object.get_register_class() == Some('u'));
const POINTER: Pattern = match_object("vk::BufferPointer", |object, _| object.kind == BufferPointer);
const NEW_POINTER: Pattern = Pattern::new(Kind::BufferPointer);

const ATOMIC_INTEGER: Pattern = ONLY_INTEGER;
const ATOMIC_FLOAT: Pattern = ONLY_FLOAT;
const INTEGER_DESTINATION: Pattern = ATOMIC_INTEGER.with_direction(Direction::Reference);
const FLOAT_DESTINATION: Pattern = ATOMIC_FLOAT.with_direction(Direction::Reference);
const UPDATE: &[Pattern] = &[INTEGER_DESTINATION, ATOMIC_INTEGER, ATOMIC_INTEGER.into_output().into_optional()];
const RAW_UPDATE: &[Pattern] = &[UINT, UINT, UINT.into_output().into_optional()];
const RAW_UPDATE_64: &[Pattern] = &[UINT, UINT64, UINT64.into_output().into_optional()];
/// The type of the value argument determines whether the comparison is signed.
const RAW_MIN_MAX: &[Pattern] = &[UINT, INTEGER_32, UINT.into_output().into_optional()];
const RAW_MIN_MAX_64: &[Pattern] = &[UINT, INTEGER_64, UINT64.into_output().into_optional()];

fn is_raw_buffer(object: Object) -> bool {
    object.kind == RawBuffer
}

fn is_writable_raw_buffer(object: Object) -> bool {
    is_raw_buffer(object) && object.is_writable()
}

fn is_structured_buffer(object: Object) -> bool {
    object.kind == StructuredBuffer
}

fn has_counter(object: Object) -> bool {
    is_structured_buffer(object) && object.is_writable()
}

fn has_stride(object: Object) -> bool {
    matches!(object.kind, StructuredBuffer | AppendBuffer | ConsumeBuffer)
}

const fn define_atomic(name: &'static str, parameters: &'static [Pattern], op: Op) -> IntrinsicOverload {
    define_function(name, VOID, parameters, ExpandOp(op, expand_atomic))
}

const fn define_raw_atomic(name: &'static str, parameters: &'static [Pattern], op: Op) -> IntrinsicOverload {
    define_method(is_writable_raw_buffer, name, VOID, parameters, ExpandOp(op, expand_raw_atomic))
}

const fn define_barrier(name: &'static str, memory: BarrierMode, has_group_sync: bool) -> IntrinsicOverload {
    define_function(
        name,
        VOID,
        &[],
        EmitWithImmediate(Op::Barrier, memory.bits() | if has_group_sync { BarrierMode::SYNC.bits() } else { 0 }),
    )
}

const ALL_MEMORY: BarrierMode = BarrierMode::DEVICE_MEMORY.union(BarrierMode::GROUP_MEMORY);
const COMPARE_EXCHANGE: Op = Op::AtomicCompareExchange;

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_method(
        |object| is_raw_buffer(object) || object.kind == TypedBuffer,
        "GetDimensions",
        VOID,
        &[COUNT],
        Expand(expand_get_dimensions),
    ),
    define_method(has_stride, "GetDimensions", VOID, &[COUNT; 2], Expand(expand_get_dimensions)),
    // Structured buffers.
    define_method(
        is_structured_buffer,
        SUBSCRIPT,
        ELEMENT,
        &[UINT.with_width(1)],
        ExpandOp(Op::BufferElement, emit_element_pointer),
    )
    .with_category(Category::Memory),
    define_method(is_structured_buffer, "Load", ELEMENT, &[INT, STATUS], ExpandOp(Op::BufferElement, expand_load)),
    define_method(has_counter, "IncrementCounter", UINT, &[], Emit(Op::IncrementCounter)),
    define_method(has_counter, "DecrementCounter", UINT, &[], Emit(Op::DecrementCounter)),
    define_method(|object| object.kind == AppendBuffer, "Append", VOID, &[ELEMENT], Expand(expand_append)),
    define_method(|object| object.kind == ConsumeBuffer, "Consume", ELEMENT, &[], Expand(expand_consume))
        .with_effects(IntrinsicEffects::HAS_SIDE_EFFECTS),
    // Byte-address buffers.
    define_method(is_raw_buffer, "Load", TEMPLATE, &[UINT, STATUS], Expand(expand_raw_load)),
    define_method(is_raw_buffer, "Load2", UINT.with_width(2), &[UINT, STATUS], ExpandOp(Op::BytePointer, expand_load)),
    define_method(is_raw_buffer, "Load3", UINT.with_width(3), &[UINT, STATUS], ExpandOp(Op::BytePointer, expand_load)),
    define_method(is_raw_buffer, "Load4", UINT.with_width(4), &[UINT, STATUS], ExpandOp(Op::BytePointer, expand_load)),
    define_method(is_writable_raw_buffer, "Store", VOID, &[UINT, TEMPLATE], Expand(expand_raw_store)),
    define_method(is_writable_raw_buffer, "Store2", VOID, &[UINT, UINT.with_width(2)], Expand(expand_raw_store)),
    define_method(is_writable_raw_buffer, "Store3", VOID, &[UINT, UINT.with_width(3)], Expand(expand_raw_store)),
    define_method(is_writable_raw_buffer, "Store4", VOID, &[UINT, UINT.with_width(4)], Expand(expand_raw_store)),
    // Atomics.
    define_atomic("InterlockedAdd", UPDATE, Op::AtomicAdd),
    define_atomic("InterlockedAnd", UPDATE, Op::AtomicAnd),
    define_atomic("InterlockedOr", UPDATE, Op::AtomicOr),
    define_atomic("InterlockedXor", UPDATE, Op::AtomicXor),
    define_atomic("InterlockedMin", UPDATE, Op::AtomicMin),
    define_atomic("InterlockedMax", UPDATE, Op::AtomicMax),
    define_atomic(
        "InterlockedExchange",
        &[INTEGER_DESTINATION, ATOMIC_INTEGER, ATOMIC_INTEGER.into_output()],
        Op::AtomicExchange,
    ),
    define_atomic(
        "InterlockedExchange",
        &[FLOAT_DESTINATION, ATOMIC_FLOAT, ATOMIC_FLOAT.into_output()],
        Op::AtomicExchange,
    ),
    define_atomic("InterlockedCompareStore", &[INTEGER_DESTINATION, ATOMIC_INTEGER, ATOMIC_INTEGER], COMPARE_EXCHANGE),
    define_atomic(
        "InterlockedCompareExchange",
        &[INTEGER_DESTINATION, ATOMIC_INTEGER, ATOMIC_INTEGER, ATOMIC_INTEGER.into_output()],
        COMPARE_EXCHANGE,
    ),
    define_atomic(
        "InterlockedCompareStoreFloatBitwise",
        &[FLOAT_DESTINATION, ATOMIC_FLOAT, ATOMIC_FLOAT],
        COMPARE_EXCHANGE,
    ),
    define_atomic(
        "InterlockedCompareExchangeFloatBitwise",
        &[FLOAT_DESTINATION, ATOMIC_FLOAT, ATOMIC_FLOAT, ATOMIC_FLOAT.into_output()],
        COMPARE_EXCHANGE,
    ),
    define_raw_atomic("InterlockedAdd", RAW_UPDATE, Op::AtomicAdd),
    define_raw_atomic("InterlockedAnd", RAW_UPDATE, Op::AtomicAnd),
    define_raw_atomic("InterlockedOr", RAW_UPDATE, Op::AtomicOr),
    define_raw_atomic("InterlockedXor", RAW_UPDATE, Op::AtomicXor),
    define_raw_atomic("InterlockedMin", RAW_MIN_MAX, Op::AtomicMin),
    define_raw_atomic("InterlockedMax", RAW_MIN_MAX, Op::AtomicMax),
    define_raw_atomic("InterlockedExchange", &[UINT, UINT, UINT.into_output()], Op::AtomicExchange),
    define_raw_atomic("InterlockedCompareStore", &[UINT; 3], COMPARE_EXCHANGE),
    define_raw_atomic("InterlockedCompareExchange", &[UINT, UINT, UINT, UINT.into_output()], COMPARE_EXCHANGE),
    define_raw_atomic("InterlockedAdd64", RAW_UPDATE_64, Op::AtomicAdd),
    define_raw_atomic("InterlockedAnd64", RAW_UPDATE_64, Op::AtomicAnd),
    define_raw_atomic("InterlockedOr64", RAW_UPDATE_64, Op::AtomicOr),
    define_raw_atomic("InterlockedXor64", RAW_UPDATE_64, Op::AtomicXor),
    define_raw_atomic("InterlockedMin64", RAW_MIN_MAX_64, Op::AtomicMin),
    define_raw_atomic("InterlockedMax64", RAW_MIN_MAX_64, Op::AtomicMax),
    define_raw_atomic("InterlockedExchange64", &[UINT, UINT64, UINT64.into_output()], Op::AtomicExchange),
    define_raw_atomic("InterlockedCompareStore64", &[UINT, UINT64, UINT64], COMPARE_EXCHANGE),
    define_raw_atomic("InterlockedCompareExchange64", &[UINT, UINT64, UINT64, UINT64.into_output()], COMPARE_EXCHANGE),
    define_raw_atomic("InterlockedExchangeFloat", &[UINT, FLOAT, FLOAT.into_output()], Op::AtomicExchange),
    define_raw_atomic("InterlockedCompareStoreFloatBitwise", &[UINT, FLOAT, FLOAT], COMPARE_EXCHANGE),
    define_raw_atomic(
        "InterlockedCompareExchangeFloatBitwise",
        &[UINT, FLOAT, FLOAT, FLOAT.into_output()],
        COMPARE_EXCHANGE,
    ),
    // Barriers.
    define_barrier("GroupMemoryBarrier", BarrierMode::GROUP_MEMORY, false),
    define_barrier("GroupMemoryBarrierWithGroupSync", BarrierMode::GROUP_MEMORY, true),
    define_barrier("DeviceMemoryBarrier", BarrierMode::DEVICE_MEMORY, false),
    define_barrier("DeviceMemoryBarrierWithGroupSync", BarrierMode::DEVICE_MEMORY, true),
    define_barrier("AllMemoryBarrier", ALL_MEMORY, false),
    define_barrier("AllMemoryBarrierWithGroupSync", ALL_MEMORY, true),
    define_function("Barrier", VOID, &[UINT; 2], Emit(Op::BarrierByType)),
    define_function("Barrier", VOID, &[ANY_WRITABLE, UINT], Emit(Op::BarrierByHandle)),
    define_function("NonUniformResourceIndex", VALUE.with_any_shape(), &[VALUE.with_any_shape()], Emit(Op::NonUniform)),
    // Device addresses.
    define_vk_function("RawBufferLoad", TEMPLATE, &[UINT64, UINT.into_optional()], Expand(expand_address_load))
        .with_effects(IntrinsicEffects::READS_STATE),
    define_vk_function("RawBufferStore", VOID, &[UINT64, TEMPLATE, UINT.into_optional()], Expand(expand_address_store)),
    define_vk_function("static_pointer_cast", NEW_POINTER, &[POINTER], Emit(Op::PointerCast))
        .with_id(IntrinsicId::StaticPointerCast),
    define_vk_function("reinterpret_pointer_cast", NEW_POINTER, &[POINTER], Emit(Op::PointerCast)),
    define_method(
        |object| object.kind == BufferPointer,
        "Get",
        ELEMENT,
        &[],
        ExpandOp(Op::BufferElement, emit_element_pointer),
    )
    .with_category(Category::Memory),
];

fn expand_get_dimensions(call: &mut CallExpansion) -> Value {
    let size = call.builder.emit_op(Op::Size, Type::U32, &[call.receiver, Value::NONE]);
    call.push_output(size);
    let stride = if call.get_argument(1).is_none() {
        Value::NONE
    } else {
        call.builder.emit_op(Op::Stride, Type::U32, &[call.receiver])
    };
    call.push_output(stride)
}

/// Emits `op` to compute a pointer into the receiver at the index or offset in argument 0.
fn emit_element_pointer(call: &mut CallExpansion, op: Op) -> Value {
    call.emit_pointer_op(op, call.result, &[call.receiver, call.get_argument(0)])
}

fn expand_load(call: &mut CallExpansion, op: Op) -> Value {
    let pointer = emit_element_pointer(call, op);
    emit_read(call, Op::Load, &[pointer])
}

/// Stores `value` through the pointer that `op` computes from `operands`.
fn emit_store(call: &mut CallExpansion, op: Op, operands: [Value; 2], value: Value) -> Value {
    let pointer = call.emit_pointer_op(op, call.builder.get_type(value), &operands);
    call.builder.emit_store(pointer, value);
    Value::NONE
}

fn expand_append(call: &mut CallExpansion) -> Value {
    let index = call.builder.emit_op(Op::IncrementCounter, Type::U32, &[call.receiver]);
    emit_store(call, Op::BufferElement, [call.receiver, index], call.arguments[0])
}

fn expand_consume(call: &mut CallExpansion) -> Value {
    let index = call.builder.emit_op(Op::DecrementCounter, Type::U32, &[call.receiver]);
    let pointer = call.emit_pointer_op(Op::BufferElement, call.result, &[call.receiver, index]);
    call.builder.emit_load(pointer)
}

/// Returns an array of vectors that has the row-major layout of `ty`, a matrix or a matrix array.
fn get_row_array_type(call: &mut CallExpansion, ty: Type) -> Type {
    let types = &mut call.builder.module.types;
    let (matrix, matrix_count) = types.strip_arrays(ty);
    types.intern_array(matrix.with_width(matrix.get_width()), matrix_count * matrix.get_row_count())
}

/// Constructs a value of type `ty` from the scalars of `value`, in row-major order.
fn reshape_value(call: &mut CallExpansion, value: Value, ty: Type) -> Value {
    let components = call.builder.extract_components(value);
    call.builder.construct_from_components(ty, &components)
}

fn expand_raw_load(call: &mut CallExpansion) -> Value {
    let result = call.result;
    if !call.row_major {
        return expand_load(call, Op::BytePointer);
    }
    call.result = get_row_array_type(call, result);
    let rows = expand_load(call, Op::BytePointer);
    reshape_value(call, rows, result)
}

fn expand_raw_store(call: &mut CallExpansion) -> Value {
    let mut value = call.arguments[1];
    if call.row_major {
        let rows = get_row_array_type(call, call.builder.get_type(value));
        value = reshape_value(call, value, rows);
    }
    emit_store(call, Op::BytePointer, [call.receiver, call.arguments[0]], value)
}

/// Returns the value arguments of the atomic `op`, which follow the destination argument.
fn get_atomic_values<'a>(call: &CallExpansion<'a, '_>, op: Op) -> &'a [Value] {
    &call.arguments[1..if op == COMPARE_EXCHANGE { 3 } else { 2 }]
}

fn expand_atomic(call: &mut CallExpansion, op: Op) -> Value {
    let values = get_atomic_values(call, op);
    let original_value = call.builder.emit_op(op, call.builder.get_type(values[0]), &call.arguments[..=values.len()]);
    call.push_output(original_value)
}

/// Expands an atomic on a byte-address buffer. The buffer stores integers, so float operands are bitcast.
fn expand_raw_atomic(call: &mut CallExpansion, op: Op) -> Value {
    let values = get_atomic_values(call, op);
    let ty = call.builder.get_type(values[0]);
    let word = if ty.is_float() { Type::U32 } else { ty };
    let mut operands =
        Operands::from_slice(&[call.emit_pointer_op(Op::BytePointer, word, &[call.receiver, call.arguments[0]])]);
    operands.extend(values.iter().map(|&value| call.builder.emit_bitcast(value, word)));
    let original_value = call.builder.emit_op(op, word, &operands);
    let original_value = call.builder.emit_bitcast(original_value, ty);
    call.push_output(original_value)
}

fn get_address_and_alignment(call: &mut CallExpansion, alignment_index: usize) -> [Value; 2] {
    [call.arguments[0], call.get_argument(alignment_index).to_option().unwrap_or_else(|| call.builder.make_u32(4))]
}

fn expand_address_load(call: &mut CallExpansion) -> Value {
    let operands = get_address_and_alignment(call, 1);
    let pointer = call.emit_pointer_op(Op::AddressPointer, call.result, &operands);
    call.builder.emit_load(pointer)
}

fn expand_address_store(call: &mut CallExpansion) -> Value {
    let operands = get_address_and_alignment(call, 2);
    emit_store(call, Op::AddressPointer, operands, call.arguments[1])
}
