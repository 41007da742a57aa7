//! Expands bitcasts and bit operations into the 32-bit and 64-bit operations that WGSL and naga have.

use hlslc_ir::{Builder, Op, PackMode, Scalar, Type, Value, Values};
use hlslc_support::{Result, ensure, limits};

/// Returns the component type of `ty`, which must be numeric.
#[track_caller]
pub fn get_component_type(ty: Type) -> Scalar {
    ty.get_scalar().expect("operand must have a numeric type")
}

/// Returns the type that represents `scalar` in a buffer.
pub fn get_storage_scalar(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Bool | Scalar::MinU16 => Scalar::U32,
        Scalar::MinI16 => Scalar::I32,
        Scalar::MinF16 => Scalar::F32,
        _ => scalar,
    }
}

/// Returns the 32-bit type of the same kind as `scalar`. A `bool` becomes a `uint`.
pub fn get_32_bit_scalar(scalar: Scalar) -> Scalar {
    match scalar {
        _ if scalar.is_float() => Scalar::F32,
        _ if scalar.is_signed() => Scalar::I32,
        _ => Scalar::U32,
    }
}

/// Returns an error if splitting aggregate accesses has exceeded the instruction limit.
pub fn check_instruction_limit(builder: &Builder) -> Result<()> {
    ensure!(
        builder.function().insts.len() <= limits::MAX_INSTRUCTIONS,
        builder.span,
        "shader exceeds the limit of {} instructions after splitting buffer accesses",
        limits::MAX_INSTRUCTIONS
    );
    Ok(())
}

/// Emits the binary `op` with the operands `value` and the integer `constant`.
pub fn emit_with_constant(builder: &mut Builder, op: Op, value: Value, constant: u32) -> Value {
    let constant = builder.make_int(builder.get_type(value), constant.into());
    builder.emit_binary(op, value, constant)
}

/// Applies `emit_component` to each component of `operands`, which have the width of the result type `ty`.
pub fn map_components(
    builder: &mut Builder,
    ty: Type,
    operands: &[Value],
    mut emit_component: impl FnMut(&mut Builder, &[Value]) -> Value,
) -> Value {
    let mut results = Values::new();
    for index in 0..ty.get_width() {
        let components: Values = operands.iter().map(|&operand| builder.emit_extract(operand, index)).collect();
        results.push(emit_component(builder, &components));
    }
    builder.emit_construct(ty, &results)
}

/// Emits `F16ToF32` or `F32ToF16` for each component of `value`.
pub fn emit_half_conversion(builder: &mut Builder, op: Op, value: Value) -> Value {
    let ty = builder.get_type(value).with_scalar(if op == Op::F16ToF32 { Scalar::F32 } else { Scalar::U32 });
    map_components(builder, ty, &[value], |builder, components| builder.emit_unary(op, components[0]))
}

/// Returns the bits of each component of `value`, zero-extended to a `u32` or as a `u64`.
pub fn emit_to_bits(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.get_type(value);
    match get_storage_scalar(get_component_type(ty)) {
        Scalar::F16 => {
            let float = builder.emit_convert(value, Scalar::F32);
            emit_half_conversion(builder, Op::F32ToF16, float)
        }
        Scalar::I16 | Scalar::U16 => {
            let unsigned = builder.emit_convert(value, Scalar::U16);
            builder.emit_convert(unsigned, Scalar::U32)
        }
        scalar => {
            let stored = builder.emit_convert(value, scalar);
            let bits = if scalar.get_bit_width() == 64 { Scalar::U64 } else { Scalar::U32 };
            builder.emit_bitcast(stored, ty.with_scalar(bits))
        }
    }
}

/// The inverse of [`emit_to_bits`]. Ignores the bits above the width of `scalar`.
pub fn emit_from_bits(builder: &mut Builder, bits: Value, scalar: Scalar) -> Value {
    let value = match get_storage_scalar(scalar) {
        Scalar::F16 => emit_half_conversion(builder, Op::F16ToF32, bits),
        Scalar::I16 | Scalar::U16 => bits,
        stored => builder.emit_bitcast(bits, builder.get_type(bits).with_scalar(stored)),
    };
    builder.emit_convert(value, scalar)
}

/// Reinterprets `value` as `ty` with bitcasts between 32-bit or 64-bit components of the same width.
pub fn expand_bitcast(builder: &mut Builder, value: Value, ty: Type) -> Value {
    let scalar = get_component_type(ty);
    let from_width = get_component_type(builder.get_type(value)).get_bit_width();
    let to_width = scalar.get_bit_width();
    let bits = emit_to_bits(builder, value);
    if from_width == to_width {
        return emit_from_bits(builder, bits, scalar);
    }
    let word = if to_width == 64 { Scalar::U64 } else { Scalar::U32 };
    let inputs = builder.extract_elements(bits);
    let mut outputs = Values::new();
    for first_bit in (0..ty.get_width()).map(|index| index * to_width) {
        let first = (first_bit / from_width) as usize;
        let low = emit_with_constant(builder, Op::Shr, inputs[first], first_bit % from_width);
        let mut output = builder.emit_convert(low, word);
        for part in 1..to_width / from_width {
            let high = builder.emit_convert(inputs[first + part as usize], word);
            let high = emit_with_constant(builder, Op::Shl, high, part * from_width);
            output = builder.emit_binary(Op::Or, output, high);
        }
        outputs.push(output);
    }
    let bits = builder.emit_construct(ty.with_scalar(word), &outputs);
    emit_from_bits(builder, bits, scalar)
}

/// Expands `IsNan` or `IsInf`. WGSL assumes that floats are finite, so the test uses the bit pattern.
pub fn expand_float_test(builder: &mut Builder, op: Op, value: Value) -> Value {
    let is_double = get_component_type(builder.get_type(value)) == Scalar::F64;
    let float = if is_double { value } else { builder.emit_convert(value, Scalar::F32) };
    let bits = emit_to_bits(builder, float);
    let ty = builder.get_type(bits);
    let (mask, infinity) = if is_double { (i64::MAX, 0x7ff << 52) } else { (i32::MAX.into(), 0xff << 23) };
    let [mask, infinity] = [mask, infinity].map(|constant| builder.make_int(ty, constant));
    let magnitude = builder.emit_binary(Op::And, bits, mask);
    builder.emit_binary(if op == Op::IsNan { Op::Gt } else { Op::Eq }, magnitude, infinity)
}

/// Expands `CountBits`, `ReverseBits`, `FirstBitLow` or `FirstBitHigh` on a `value` that is not a 32-bit integer.
pub fn expand_bit_scan(builder: &mut Builder, op: Op, mut value: Value) -> Value {
    let scalar = get_component_type(builder.get_type(value));
    if op == Op::FirstBitHigh && scalar.is_signed() {
        let sign = emit_with_constant(builder, Op::Shr, value, scalar.get_bit_width() - 1);
        value = builder.emit_binary(Op::Xor, value, sign);
    }
    let bits = emit_to_bits(builder, value);
    let low = builder.emit_convert(bits, Scalar::U32);
    let low = builder.emit_unary(op, low);
    if scalar.get_bit_width() < 64 {
        if op != Op::ReverseBits {
            return low;
        }
        let reversed = emit_with_constant(builder, Op::Shr, low, 32 - scalar.get_bit_width());
        return builder.emit_convert(reversed, scalar);
    }
    let high = emit_with_constant(builder, Op::Shr, bits, 32);
    let high = builder.emit_convert(high, Scalar::U32);
    let high = builder.emit_unary(op, high);
    match op {
        Op::CountBits => builder.emit_binary(Op::Add, low, high),
        Op::ReverseBits => {
            let [low, high] = [low, high].map(|half| builder.emit_convert(half, scalar));
            let low = emit_with_constant(builder, Op::Shl, low, 32);
            builder.emit_binary(Op::Or, low, high)
        }
        _ => {
            // "Not found" is the maximum unsigned and the minimum signed index, and the OR with 32 preserves it.
            let high = emit_with_constant(builder, Op::Or, high, 32);
            let (select, index_type) =
                if op == Op::FirstBitLow { (Op::Min, Scalar::U32) } else { (Op::Max, Scalar::I32) };
            let [low, high] = [low, high].map(|index| builder.emit_convert(index, index_type));
            let index = builder.emit_binary(select, low, high);
            builder.emit_convert(index, Scalar::U32)
        }
    }
}

/// Returns the four bytes of the scalar `packed` as a vector, extended to the 32-bit type `scalar`.
pub fn unpack_bytes(builder: &mut Builder, packed: Value, scalar: Scalar) -> Value {
    let ty = Type::new_vector(scalar, 4);
    let packed = builder.emit_convert(packed, scalar);
    let packed = builder.emit_splat(packed, ty);
    let counts = [24, 16, 8, 0].map(|count| builder.make_int(Type::from_scalar(scalar), count));
    let counts = builder.emit_construct(ty, &counts);
    let bytes = builder.emit_binary(Op::Shl, packed, counts);
    emit_with_constant(builder, Op::Shr, bytes, 24)
}

pub fn expand_pack(builder: &mut Builder, vector: Value, mode: PackMode) -> Value {
    let mut vector = builder.emit_convert(vector, Scalar::I32);
    if mode != PackMode::Truncate {
        let min = if mode == PackMode::ClampSigned { -128 } else { 0 };
        let [low, high] = [min, min + 255].map(|bound| builder.make_int(builder.get_type(vector), bound));
        vector = builder.emit_ternary(Op::Clamp, vector, low, high);
    }
    let vector = builder.emit_convert(vector, Scalar::U32);
    let bytes = emit_with_constant(builder, Op::And, vector, 0xff);
    let mut packed = builder.make_u32(0);
    for (index, byte) in (0..).zip(builder.extract_elements(bytes)) {
        let shifted = emit_with_constant(builder, Op::Shl, byte, 8 * index);
        packed = builder.emit_binary(Op::Or, packed, shifted);
    }
    packed
}

/// Adds each component of `vector` to the scalar `sum`.
pub fn add_components(builder: &mut Builder, sum: Value, vector: Value) -> Value {
    let components = builder.extract_elements(vector);
    components.into_iter().fold(sum, |sum, component| builder.emit_binary(Op::Add, sum, component))
}

/// Expands `Msad` on scalars.
pub fn expand_msad(builder: &mut Builder, reference: Value, source: Value, sum: Value) -> Value {
    let [reference, source] = [reference, source].map(|packed| unpack_bytes(builder, packed, Scalar::U32));
    let [high, low] = [Op::Max, Op::Min].map(|op| builder.emit_binary(op, reference, source));
    let differences = builder.emit_binary(Op::Sub, high, low);
    let is_masked = emit_with_constant(builder, Op::Eq, reference, 0);
    let terms = builder.emit_select(is_masked, reference, differences);
    add_components(builder, sum, terms)
}
