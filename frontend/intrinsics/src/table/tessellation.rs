//! `Process*TessFactors` intrinsics, which clamp and round tessellation factors according to the partitioning mode.

use super::{
    CallExpansion, Expand, ExpandOp, FLOAT, IntrinsicOverload, Op, Pattern, Term, VOID, Value, define_function,
};
use hlslc_ir::Partitioning::{self, *};
use hlslc_ir::Scalar::{F32, U32};

const FLOAT1: Pattern = FLOAT.with_width(1);
const FLOAT2: Pattern = FLOAT.with_width(2);
const TRIANGLE: &[Pattern] =
    &[FLOAT.with_width(3), FLOAT1, FLOAT.with_width(3).into_output(), FLOAT1.into_output(), FLOAT1.into_output()];
const QUAD: &[Pattern] =
    &[FLOAT.with_width(4), FLOAT1, FLOAT.with_width(4).into_output(), FLOAT2.into_output(), FLOAT2.into_output()];
const QUAD_BY_AXIS: &[Pattern] =
    &[FLOAT.with_width(4), FLOAT2, FLOAT.with_width(4).into_output(), FLOAT2.into_output(), FLOAT2.into_output()];

/// Defines an intrinsic that reduces the edge factors with `combine`. `Op::Add` selects the average.
const fn define_factor_intrinsic(name: &'static str, parameters: &'static [Pattern], combine: Op) -> IntrinsicOverload {
    define_function(name, VOID, parameters, ExpandOp(combine, expand_patch_factors))
}

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_function(
        "ProcessIsolineTessFactors",
        VOID,
        &[FLOAT1, FLOAT1, FLOAT1.into_output(), FLOAT1.into_output()],
        Expand(expand_isoline_factors),
    ),
    define_factor_intrinsic("ProcessTriTessFactorsAvg", TRIANGLE, Op::Add),
    define_factor_intrinsic("ProcessTriTessFactorsMin", TRIANGLE, Op::Min),
    define_factor_intrinsic("ProcessTriTessFactorsMax", TRIANGLE, Op::Max),
    define_factor_intrinsic("ProcessQuadTessFactorsAvg", QUAD, Op::Add),
    define_factor_intrinsic("ProcessQuadTessFactorsMin", QUAD, Op::Min),
    define_factor_intrinsic("ProcessQuadTessFactorsMax", QUAD, Op::Max),
    define_factor_intrinsic("Process2DQuadTessFactorsAvg", QUAD_BY_AXIS, Op::Add),
    define_factor_intrinsic("Process2DQuadTessFactorsMin", QUAD_BY_AXIS, Op::Min),
    define_factor_intrinsic("Process2DQuadTessFactorsMax", QUAD_BY_AXIS, Op::Max),
];

/// Minimum inside factor for which a patch with `fractional_odd` partitioning has an interior.
const MIN_INSIDE_FACTOR: u32 = 3;

pub(super) fn is_tessellation_intrinsic(overload: &IntrinsicOverload) -> bool {
    OVERLOADS.as_ptr_range().contains(&std::ptr::from_ref(overload))
}

fn clamp_factors(factors: Term, partitioning: Partitioning) -> Term {
    let min_factor = if partitioning == FractionalEven { 2 } else { 1 };
    factors.emit_binary(Op::Max, min_factor).emit_binary(Op::Min, if partitioning == FractionalOdd { 63 } else { 64 })
}

fn round_factors_up(factors: Term, partitioning: Partitioning) -> Term {
    match partitioning {
        Integer => factors.emit_unary(Op::Ceil),
        // Rounds up to a power of two: a nonzero mantissa carries into the exponent.
        Pow2 => ((factors.bitcast_to(U32) + 0x007F_FFFF) & 0x7F80_0000).bitcast_to(F32),
        FractionalOdd | FractionalEven => factors,
    }
}

fn expand_isoline_factors(call: &mut CallExpansion) -> Value {
    let partitioning = call.partitioning;
    call.emit_formula(|[detail, density, ..]| {
        round_factors_up(clamp_factors(detail, partitioning), partitioning).push_output();
        round_factors_up(clamp_factors(density, partitioning), partitioning).push_output()
    })
}

/// Reduces `edges` with `combine` to one inside factor per axis. If `axis_count` is 2, each axis uses half of the
/// edges.
fn compute_inside_factors(edges: Term, axis_count: u32, combine: Op) -> Term {
    let edges_per_axis = edges.ty.get_width() / axis_count;
    Term::from_components((0..axis_count).map(|axis| {
        let combined =
            Term::from_components((0..edges_per_axis).map(|edge| edges.extract_element(axis * edges_per_axis + edge)))
                .reduce_components(combine);
        if combine == Op::Add { combined * (1.0 / f64::from(edges_per_axis)) } else { combined }
    }))
}

fn expand_patch_factors(call: &mut CallExpansion, combine: Op) -> Value {
    let partitioning = call.partitioning;
    call.emit_formula(|[edges, scale, _, output]| {
        round_factors_up(clamp_factors(edges, partitioning), partitioning).push_output();
        let edges = edges.emit_binary(Op::Max, 1);
        let axis_count = scale.ty.get_width();
        let mut factors = clamp_factors(
            compute_inside_factors(edges, axis_count, combine) * scale.emit_unary(Op::Saturate),
            partitioning,
        );
        if partitioning == FractionalOdd {
            let unscaled = clamp_factors(
                compute_inside_factors(edges, axis_count, if combine == Op::Max { Op::Max } else { Op::Add }),
                partitioning,
            );
            factors = raise_small_factors(factors, unscaled);
            factors = raise_small_factors(factors, factors.splat_operand(factors.reduce_components(Op::Max)));
        }
        output.splat_operand(round_factors_up(factors, partitioning)).push_output();
        output.splat_operand(factors).push_output()
    })
}

fn raise_small_factors<'a>(factors: Term<'a>, target: Term) -> Term<'a> {
    factors.emit_binary(Op::Lt, MIN_INSIDE_FACTOR).emit_select(target.emit_binary(Op::Min, MIN_INSIDE_FACTOR), factors)
}
