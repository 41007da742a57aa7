//! Bit manipulation, reinterpretation and packing intrinsics.

use super::{
    BOOLS, ConstantFolding, Emit, EmitWithImmediate, FLOAT, Formula, INT, INTEGER, INTEGER_16_32, IntrinsicOverload,
    ONLY_16_BITS, ONLY_32_BITS, ONLY_SIGNED_16_32, Op, Pattern, REAL, Size, Term, Terms, Type, UINT, VOID,
    define_function, match_scalar,
};
use hlslc_ast::Scalar::{Double, Half, Int16, PackedInt8, PackedUint8, Uint16};
use hlslc_ir::PackMode::{ClampSigned, ClampUnsigned, Truncate};
use hlslc_ir::Scalar::{F16, F32, F64, I16, I32, U16, U32};

const UINTS: Pattern = UINT.with_any_shape();
const INTEGERS: Pattern = INTEGER.with_any_shape();
const BYTES: Pattern = match_scalar(PackedInt8);
const UBYTES: Pattern = match_scalar(PackedUint8);

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_function(
        "asfloat",
        FLOAT.with_any_shape(),
        &[ONLY_32_BITS.with_any_shape()],
        Formula(|[x, ..]| x.bitcast_to(F32)),
    )
    .with_folding(ConstantFolding::Bitcast),
    define_function(
        "asint",
        INT.with_any_shape(),
        &[ONLY_32_BITS.with_any_shape()],
        Formula(|[x, ..]| x.bitcast_to(I32)),
    )
    .with_folding(ConstantFolding::Bitcast),
    define_function("asuint", UINTS, &[ONLY_32_BITS.with_any_shape()], Formula(|[x, ..]| x.bitcast_to(U32)))
        .with_folding(ConstantFolding::Bitcast),
    define_function(
        "asuint",
        VOID,
        &[match_scalar(Double).with_any_shape(), UINTS.into_output(), UINTS.into_output()],
        Formula(expand_split_double),
    ),
    define_function("asdouble", match_scalar(Double).with_any_shape(), &[UINTS; 2], Formula(expand_asdouble)),
    define_function(
        "asfloat16",
        match_scalar(Half).with_any_shape(),
        &[ONLY_16_BITS.with_any_shape()],
        Formula(|[x, ..]| x.bitcast_to(F16)),
    ),
    define_function(
        "asint16",
        match_scalar(Int16).with_any_shape(),
        &[ONLY_16_BITS.with_any_shape()],
        Formula(|[x, ..]| x.bitcast_to(I16)),
    ),
    define_function(
        "asuint16",
        match_scalar(Uint16).with_any_shape(),
        &[ONLY_16_BITS.with_any_shape()],
        Formula(|[x, ..]| x.bitcast_to(U16)),
    ),
    define_function("f16tof32", FLOAT.with_any_shape(), &[UINTS], Emit(Op::F16ToF32)),
    define_function("f32tof16", UINTS, &[FLOAT.with_any_shape()], Emit(Op::F32ToF16)),
    define_function(
        "frexp",
        FLOAT.with_any_shape(),
        &[FLOAT.with_any_shape(), FLOAT.with_any_shape().into_output()],
        Formula(expand_frexp),
    ),
    define_function("isnormal", BOOLS, &[REAL.with_any_shape()], Formula(expand_isnormal)),
    define_function("countbits", UINTS, &[INTEGERS], Emit(Op::CountBits)),
    define_function("firstbitlow", UINTS, &[INTEGERS], Emit(Op::FirstBitLow)),
    define_function("firstbithigh", UINTS, &[INTEGERS], Emit(Op::FirstBitHigh)),
    define_function("reversebits", INTEGERS, &[INTEGERS], Emit(Op::ReverseBits)),
    define_function(
        "AddUint64",
        UINT.with_width(4),
        &[UINT.with_vector_shape(Size::Exactly(4)); 2],
        Formula(expand_add_uint64),
    ),
    define_function(
        "AddUint64",
        UINT.with_width(2),
        &[UINT.with_vector_shape(Size::Exactly(2)); 2],
        Formula(expand_add_uint64),
    ),
    // Packed 8-bit and 16-bit operations.
    define_function("D3DCOLORtoUBYTE4", INT.with_width(4), &[FLOAT.with_width(4)], Formula(expand_color_to_ubyte4)),
    define_function(
        "msad4",
        UINT.with_width(4),
        &[UINT, UINT.with_width(2), UINT.with_width(4)],
        Formula(expand_msad4),
    ),
    define_function(
        "dot2add",
        FLOAT,
        &[match_scalar(Half).with_width(2), match_scalar(Half).with_width(2), FLOAT],
        Emit(Op::Dot2Add),
    ),
    define_function("dot4add_u8packed", UINT, &[UINT; 3], Emit(Op::Dot4Add)),
    define_function("dot4add_i8packed", INT, &[UINT, UINT, INT], Emit(Op::Dot4Add)),
    define_function("pack_s8", BYTES, &[INTEGER_16_32.with_width(4)], EmitWithImmediate(Op::Pack, Truncate as u32)),
    define_function("pack_u8", UBYTES, &[INTEGER_16_32.with_width(4)], EmitWithImmediate(Op::Pack, Truncate as u32)),
    define_function(
        "pack_clamp_s8",
        BYTES,
        &[ONLY_SIGNED_16_32.with_width(4)],
        EmitWithImmediate(Op::Pack, ClampSigned as u32),
    ),
    define_function(
        "pack_clamp_u8",
        UBYTES,
        &[ONLY_SIGNED_16_32.with_width(4)],
        EmitWithImmediate(Op::Pack, ClampUnsigned as u32),
    ),
    define_function("unpack_s8s16", match_scalar(Int16).with_width(4), &[BYTES], Emit(Op::Unpack)),
    define_function("unpack_u8u16", match_scalar(Uint16).with_width(4), &[UBYTES], Emit(Op::Unpack)),
    define_function("unpack_s8s32", INT.with_width(4), &[BYTES], Emit(Op::Unpack)),
    define_function("unpack_u8u32", UINT.with_width(4), &[UBYTES], Emit(Op::Unpack)),
];

fn expand_split_double([x, ..]: Terms) -> Term {
    let word = |index| {
        Term::from_components(x.iter_components().map(|component| {
            component
                .build_term(|builder| builder.emit_bitcast(component.value, Type::new_vector(U32, 2)))
                .extract_element(index)
        }))
    };
    word(0).push_output();
    word(1).push_output()
}

fn expand_asdouble([low, high, ..]: Terms) -> Term {
    let pairs = low.iter_components().zip(high.iter_components()).map(|(low, high)| Term::from_components([low, high]));
    Term::from_components(
        pairs.map(|pair| pair.build_term(|builder| builder.emit_bitcast(pair.value, Type::from_scalar(F64)))),
    )
}

fn expand_frexp([x, ..]: Terms) -> Term {
    let bits = x.bitcast_to(U32);
    let is_zero = x.emit_binary(Op::Eq, 0);
    let biased = ((bits >> 23) & 0xFF).convert_to(I32);
    is_zero.emit_select(x.splat_operand(0), (biased - 126).convert_to(F32)).push_output();
    is_zero.emit_select(x, ((bits & 0x807F_FFFF) | 0x3F00_0000).bitcast_to(F32))
}

fn expand_isnormal([x, ..]: Terms) -> Term {
    let (bits, mask) = match x.ty.get_scalar() {
        Some(F16) => (x.bitcast_to(U16), 0x7C00),
        _ => (x.convert_to(F32).bitcast_to(U32), 0x7F80_0000),
    };
    (bits & mask).emit_binary(Op::Ne, 0) & (bits & mask).emit_binary(Op::Ne, mask)
}

/// Adds 64-bit integers represented as (low, high) pairs of 32-bit words.
fn expand_add_uint64([a, builder, ..]: Terms) -> Term {
    let sum = a + builder;
    let carry = |low| sum.extract_element(low).emit_binary(Op::Lt, a.extract_element(low)).convert_to(U32);
    Term::from_components(
        (0..sum.ty.get_width())
            .step_by(2)
            .flat_map(|low| [sum.extract_element(low), sum.extract_element(low + 1) + carry(low)]),
    )
}

fn expand_color_to_ubyte4([color, ..]: Terms) -> Term {
    (color.build_term(|builder| builder.emit_swizzle(color.value, &[2, 1, 0, 3])) * 255.001953).convert_to(I32)
}

fn expand_msad4([reference, source, sums, ..]: Terms) -> Term {
    let low = source.extract_element(0);
    let high = source.extract_element(1);
    let window = |shift: u32| (low >> shift) | (high << (32 - shift));
    let windows = Term::from_components([low, window(8), window(16), window(24)]);
    sums.splat_operand(reference).emit_op(Op::Msad, sums.ty, &[windows.value, sums.value])
}
