//! Wave and quad intrinsics.

use super::{
    BOOL, BOOLS, CallExpansion, Emit, EmitWithImmediate, Expand, INTEGER, IntrinsicEffects, IntrinsicOverload, NUMBER,
    ONLY_UNSIGNED, Op, Pattern, UINT, VALUE, Value, define_function,
};
use hlslc_ir::Reduction::{self, *};
use hlslc_ir::ShaderModel;

const VALUES: Pattern = VALUE.with_any_shape();
const NUMBERS: Pattern = NUMBER.with_any_shape();
const MASK: Pattern = UINT.with_width(4);

const fn define_arithmetic_reduction(name: &'static str, op: Op, reduction: Reduction) -> IntrinsicOverload {
    define_function(name, NUMBERS, &[NUMBERS], EmitWithImmediate(op, reduction as u32))
}

const fn define_bitwise_reduction(name: &'static str, reduction: Reduction) -> IntrinsicOverload {
    define_function(
        name,
        ONLY_UNSIGNED.with_any_shape(),
        const { &[ONLY_UNSIGNED.with_any_shape()] },
        EmitWithImmediate(Op::WaveReduce, reduction as u32),
    )
}

const fn define_multi_prefix(
    name: &'static str,
    parameters: &'static [Pattern],
    reduction: Reduction,
) -> IntrinsicOverload {
    define_function(name, parameters[0], parameters, EmitWithImmediate(Op::WaveMultiPrefix, reduction as u32))
}

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_function("WaveGetLaneCount", UINT, &[], Emit(Op::WaveLaneCount)),
    define_function("WaveGetLaneIndex", UINT, &[], Emit(Op::WaveLaneIndex)),
    define_function("WaveIsFirstLane", BOOL, &[], Emit(Op::WaveIsFirstLane)),
    define_function("IsHelperLane", BOOL, &[], Emit(Op::IsHelperLane)),
    define_function("WaveActiveAnyTrue", BOOL, &[BOOL], Emit(Op::WaveAny)),
    define_function("WaveActiveAllTrue", BOOL, &[BOOL], Emit(Op::WaveAll)),
    define_function("WaveActiveAllEqual", BOOLS, &[VALUES], Emit(Op::WaveAllEqual)),
    define_function("WaveActiveBallot", MASK, &[BOOL], Emit(Op::WaveBallot)),
    define_function("WaveActiveCountBits", UINT, &[BOOL], Emit(Op::WaveCountBits)),
    define_function("WavePrefixCountBits", UINT, &[BOOL], Emit(Op::WavePrefixCountBits)),
    define_function("WaveReadLaneFirst", VALUES, &[VALUES], Emit(Op::WaveReadFirst)),
    define_function("WaveReadLaneAt", VALUES, &[VALUES, UINT], Emit(Op::WaveReadAt)),
    define_arithmetic_reduction("WaveActiveSum", Op::WaveReduce, Sum),
    define_arithmetic_reduction("WaveActiveProduct", Op::WaveReduce, Product),
    define_arithmetic_reduction("WaveActiveMin", Op::WaveReduce, Min),
    define_arithmetic_reduction("WaveActiveMax", Op::WaveReduce, Max),
    define_bitwise_reduction("WaveActiveBitAnd", And),
    define_bitwise_reduction("WaveActiveBitOr", Or),
    define_bitwise_reduction("WaveActiveBitXor", Xor),
    define_arithmetic_reduction("WavePrefixSum", Op::WavePrefix, Sum),
    define_arithmetic_reduction("WavePrefixProduct", Op::WavePrefix, Product),
    define_function("WaveMatch", MASK, &[NUMBERS], Expand(expand_wave_match))
        .with_effects(IntrinsicEffects::CONVERGENT),
    define_multi_prefix("WaveMultiPrefixSum", &[NUMBERS, MASK], Sum),
    define_multi_prefix("WaveMultiPrefixProduct", &[NUMBERS, MASK], Product),
    define_multi_prefix("WaveMultiPrefixBitAnd", &[INTEGER.with_any_shape(), MASK], And),
    define_multi_prefix("WaveMultiPrefixBitOr", &[INTEGER.with_any_shape(), MASK], Or),
    define_multi_prefix("WaveMultiPrefixBitXor", &[INTEGER.with_any_shape(), MASK], Xor),
    define_function("WaveMultiPrefixCountBits", UINT, &[BOOL, MASK], Emit(Op::WaveMultiPrefixCountBits)),
    define_function("QuadReadLaneAt", NUMBERS, &[NUMBERS, UINT], Emit(Op::QuadReadAt)),
    define_function("QuadReadAcrossX", NUMBERS, &[NUMBERS], EmitWithImmediate(Op::QuadSwap, 0)),
    define_function("QuadReadAcrossY", NUMBERS, &[NUMBERS], EmitWithImmediate(Op::QuadSwap, 1)),
    define_function("QuadReadAcrossDiagonal", NUMBERS, &[NUMBERS], EmitWithImmediate(Op::QuadSwap, 2)),
    define_function("QuadAny", BOOL, &[BOOL], Expand(|call| expand_quad_vote(call, Op::QuadAny, Op::Or)))
        .with_effects(IntrinsicEffects::CONVERGENT),
    define_function("QuadAll", BOOL, &[BOOL], Expand(|call| expand_quad_vote(call, Op::QuadAll, Op::And)))
        .with_effects(IntrinsicEffects::CONVERGENT),
];

fn expand_wave_match(call: &mut CallExpansion) -> Value {
    let components = call.builder.extract_components(call.arguments[0]);
    let masks: Vec<Value> =
        components.iter().map(|&component| call.builder.emit_op(Op::WaveMatch, call.result, &[component])).collect();
    masks
        .into_iter()
        .reduce(|accumulator, mask| call.builder.emit_binary(Op::And, accumulator, mask))
        .expect("a numeric argument has at least one component")
}

/// Expands `QuadAny` or `QuadAll`. Before shader model 6.7, `vote` is emulated with `QuadSwap` and `combine`.
fn expand_quad_vote(call: &mut CallExpansion, vote: Op, combine: Op) -> Value {
    if call.builder.module.model >= ShaderModel(7) {
        return call.emit_with_arguments(vote, &[]);
    }
    call.emit_formula(|[condition, ..]| {
        let lane_value = condition.convert_to(hlslc_ir::Scalar::U32);
        let others = (0..3)
            .map(|direction| lane_value.emit_op(Op::QuadSwap, lane_value.ty, &[Value::from_immediate(direction)]));
        others.fold(lane_value, |accumulator, other| accumulator.emit_binary(combine, other)).emit_binary(Op::Ne, 0)
    })
}
