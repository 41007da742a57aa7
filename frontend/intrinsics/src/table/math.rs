//! Arithmetic on scalars, vectors and matrices.

use super::{
    ANY_REAL, ANY_SAMPLER, BOOL, BOOLS, Builder, CallExpansion, ConstantFolding, Emit, Expand, Formula, INT,
    IntrinsicEffects, IntrinsicId, IntrinsicOverload, L, Lowering, M, N, NUMBER, ONLY_DOUBLE, Op, Pattern, REAL, Term,
    Terms, Type, VALUE, VOID, Value, define_function, match_argument_type,
};
use hlslc_ir::Scalar::{Bool, I32};
use hlslc_support::LanguageVersion;
use std::f64::consts::{LOG10_2, PI};

const REALS: Pattern = REAL.with_any_shape();
const NUMBERS: Pattern = NUMBER.with_any_shape();
const VECTOR: Pattern = REAL.with_vector_shape(N);

const fn define_unary_float(name: &'static str, action: Lowering) -> IntrinsicOverload {
    define_function(name, REALS, &[REALS], action)
}

const fn define_binary_float(name: &'static str, action: Lowering) -> IntrinsicOverload {
    define_function(name, REALS, &[REALS, REALS], action)
}

const fn define_float_predicate(name: &'static str, action: Lowering) -> IntrinsicOverload {
    define_function(name, BOOLS, &[REALS], action)
}

pub(super) static OVERLOADS: &[IntrinsicOverload] = &[
    define_function("abs", NUMBERS, &[NUMBERS], Formula(expand_abs)).with_folding(ConstantFolding::Apply(Op::Abs)),
    define_function(
        "sign",
        INT.with_any_shape(),
        &[NUMBERS],
        Formula(|[x, ..]| x.emit_binary(Op::Gt, 0).convert_to(I32) - x.emit_binary(Op::Lt, 0).convert_to(I32)),
    ),
    define_function("min", NUMBERS, &[NUMBERS; 2], Emit(Op::Min)).into_foldable(),
    define_function("max", NUMBERS, &[NUMBERS; 2], Emit(Op::Max)).into_foldable(),
    define_function("clamp", NUMBERS, &[NUMBERS; 3], Emit(Op::Clamp)).into_foldable(),
    define_function("mad", NUMBERS, &[NUMBERS; 3], Emit(Op::Mad)).into_foldable(),
    define_function("fma", ONLY_DOUBLE.with_any_shape(), &[ONLY_DOUBLE.with_any_shape(); 3], Emit(Op::Fma)),
    define_function("saturate", ANY_REAL.with_any_shape(), &[ANY_REAL.with_any_shape()], Emit(Op::Saturate))
        .into_foldable(),
    define_function(
        "rcp",
        ANY_REAL.with_any_shape(),
        &[ANY_REAL.with_any_shape()],
        Formula(|[x, ..]| x.splat_operand(1) / x),
    )
    .with_folding(ConstantFolding::ApplyWithLeftOperand(Op::Div, 1.0)),
    define_function("lerp", REALS, &[REALS; 3], Emit(Op::Lerp)).into_foldable(),
    define_function("smoothstep", REALS, &[REALS; 3], Formula(expand_smoothstep)),
    define_binary_float(
        "step",
        Formula(|[edge, x, ..]| x.emit_binary(Op::Lt, edge).emit_select(x.splat_operand(0), 1)),
    ),
    define_binary_float("fmod", Emit(Op::Rem)),
    define_unary_float("floor", Emit(Op::Floor)).into_foldable(),
    define_unary_float("ceil", Emit(Op::Ceil)).into_foldable(),
    define_unary_float("trunc", Emit(Op::Trunc)).into_foldable(),
    define_unary_float("round", Emit(Op::Round)).into_foldable(),
    define_unary_float("frac", Emit(Op::Frac)).into_foldable(),
    define_function("modf", REALS, &[REALS, REALS.into_output()], Formula(expand_modf)),
    // Powers and logarithms.
    define_unary_float("sqrt", Emit(Op::Sqrt)).into_foldable(),
    define_unary_float("rsqrt", Emit(Op::Rsqrt)).into_foldable(),
    define_unary_float("exp", Emit(Op::Exp)).into_foldable(),
    define_unary_float("exp2", Emit(Op::Exp2)).into_foldable(),
    define_unary_float("log", Emit(Op::Log)).into_foldable(),
    define_unary_float("log2", Emit(Op::Log2)).into_foldable(),
    define_unary_float("log10", Formula(|[x, ..]| x.emit_unary(Op::Log2) * LOG10_2)),
    define_binary_float("pow", Expand(expand_pow)).with_folding(ConstantFolding::Apply(Op::Pow)),
    define_binary_float("ldexp", Formula(|[x, exponent, ..]| x * exponent.emit_unary(Op::Exp2))),
    // Trigonometry.
    define_unary_float("sin", Emit(Op::Sin)).into_foldable(),
    define_unary_float("cos", Emit(Op::Cos)).into_foldable(),
    define_unary_float("tan", Emit(Op::Tan)).into_foldable(),
    define_unary_float("asin", Emit(Op::Asin)).into_foldable(),
    define_unary_float("acos", Emit(Op::Acos)).into_foldable(),
    define_unary_float("atan", Emit(Op::Atan)).into_foldable(),
    define_binary_float("atan2", Emit(Op::Atan2)).into_foldable(),
    define_unary_float("sinh", Emit(Op::Sinh)).into_foldable(),
    define_unary_float("cosh", Emit(Op::Cosh)).into_foldable(),
    define_unary_float("tanh", Emit(Op::Tanh)).into_foldable(),
    define_function("sincos", VOID, &[REALS, REALS.into_output(), REALS.into_output()], Formula(expand_sincos)),
    define_unary_float("degrees", Formula(|[x, ..]| x * (180.0 / PI)))
        .with_folding(ConstantFolding::ApplyWithLeftOperand(Op::Mul, 180.0 / PI)),
    define_unary_float("radians", Formula(|[x, ..]| x * (PI / 180.0)))
        .with_folding(ConstantFolding::ApplyWithLeftOperand(Op::Mul, PI / 180.0)),
    // Floating-point classification and logical operations.
    define_float_predicate("isnan", Emit(Op::IsNan)),
    define_float_predicate("isinf", Emit(Op::IsInf)),
    define_float_predicate(
        "isfinite",
        Formula(|[x, ..]| (x.emit_unary(Op::IsNan) | x.emit_unary(Op::IsInf)).emit_unary(Op::Not)),
    ),
    define_function("any", BOOL, &[VALUE.with_any_shape()], Formula(|[x, ..]| reduce_to_bool(x, Op::Any, Op::Or))),
    define_function("all", BOOL, &[VALUE.with_any_shape()], Formula(|[x, ..]| reduce_to_bool(x, Op::All, Op::And))),
    define_function("and", BOOLS, &[BOOLS; 2], Emit(Op::And)),
    define_function("or", BOOLS, &[BOOLS; 2], Emit(Op::Or)),
    define_function(
        "select",
        VALUE.with_any_shape(),
        &[BOOLS, VALUE.with_any_shape(), VALUE.with_any_shape()],
        Formula(|[c, a, b, ..]| c.emit_select(a, b)),
    )
    .with_id(IntrinsicId::Select),
    define_function(
        "select",
        match_argument_type(1),
        &[BOOL, ANY_SAMPLER, match_argument_type(1)],
        Formula(|[c, a, b, ..]| c.emit_select(a, b)),
    )
    .with_id(IntrinsicId::Select),
    // Vectors.
    define_function("dot", NUMBER, &[NUMBER.with_vector_shape(N); 2], Formula(|[a, b, ..]| a.emit_dot(b))),
    define_function("cross", REAL.with_width(3), &[REAL.with_width(3); 2], Emit(Op::Cross)),
    define_function("length", REAL, &[VECTOR], Formula(|[x, ..]| emit_length(x))),
    define_function("distance", REAL, &[VECTOR; 2], Formula(|[a, b, ..]| emit_length(a - b))),
    define_function("normalize", VECTOR, &[VECTOR], Formula(expand_normalize)),
    define_function(
        "reflect",
        VECTOR,
        &[VECTOR; 2],
        Formula(|[ray, normal, ..]| ray - normal * (ray.emit_dot(normal) * 2)),
    ),
    define_function("refract", VECTOR, &[VECTOR, VECTOR, REAL], Formula(expand_refract)),
    define_function("faceforward", VECTOR, &[VECTOR; 3], Formula(expand_faceforward)),
    define_function("dst", NUMBER.with_width(4), &[NUMBER.with_width(4); 2], Formula(expand_dst)),
    define_function("lit", REAL.with_width(4), &[REAL; 3], Formula(expand_lit)),
    // Matrices.
    define_function("mul", NUMBERS, &[NUMBER, NUMBERS], Formula(|[a, b, ..]| b.splat_operand(a) * b)),
    define_function("mul", NUMBERS, &[NUMBERS, NUMBER], Formula(|[a, b, ..]| a * b)),
    define_function("mul", NUMBER, &[NUMBER.with_vector_shape(N); 2], Formula(|[a, b, ..]| a.emit_dot(b))),
    define_function(
        "mul",
        NUMBER.with_vector_shape(N),
        &[NUMBER.with_vector_shape(M), NUMBER.with_matrix_shape(M, N)],
        Expand(expand_matrix_mul),
    ),
    define_function(
        "mul",
        NUMBER.with_vector_shape(L),
        &[NUMBER.with_matrix_shape(L, M), NUMBER.with_vector_shape(M)],
        Expand(expand_matrix_mul),
    ),
    define_function(
        "mul",
        NUMBER.with_matrix_shape(L, N),
        &[NUMBER.with_matrix_shape(L, M), NUMBER.with_matrix_shape(M, N)],
        Expand(expand_matrix_mul),
    ),
    define_function(
        "transpose",
        VALUE.with_matrix_shape(N, M),
        &[VALUE.with_matrix_shape(M, N)],
        Expand(|call| emit_transpose(call.builder, call.arguments[0])),
    ),
    define_function("determinant", REAL, &[REAL.with_matrix_shape(N, N)], Formula(expand_determinant)),
    // Derivatives.
    define_unary_float("ddx", Emit(Op::Ddx)),
    define_unary_float("ddy", Emit(Op::Ddy)),
    define_unary_float("ddx_coarse", Emit(Op::DdxCoarse)),
    define_unary_float("ddy_coarse", Emit(Op::DdyCoarse)),
    define_unary_float("ddx_fine", Emit(Op::DdxFine)),
    define_unary_float("ddy_fine", Emit(Op::DdyFine)),
    define_unary_float(
        "fwidth",
        Formula(|[x, ..]| x.emit_unary(Op::Ddx).emit_unary(Op::Abs) + x.emit_unary(Op::Ddy).emit_unary(Op::Abs)),
    )
    .with_effects(IntrinsicEffects::CONVERGENT),
];

fn expand_abs([x, ..]: Terms) -> Term {
    if x.ty.get_scalar().is_some_and(|scalar| scalar.is_float() || scalar.is_signed()) {
        x.emit_unary(Op::Abs)
    } else {
        x
    }
}

/// Expands `pow`. HLSL 2016 follows FXC: a small integer exponent becomes repeated multiplication, which is also
/// defined for a negative base.
fn expand_pow(call: &mut CallExpansion) -> Value {
    let ty = call.result;
    let bits = call.builder.module.constants.get_splat_bits(call.arguments[1]);
    let exponent = match (ty.get_scalar(), bits) {
        (Some(scalar), Some(bits)) if call.language == LanguageVersion::V2016 => hlslc_ir::fold::to_float(scalar, bits),
        _ => 0.0,
    };
    let count = exponent.abs() as u32;
    let is_integer = count > 0 && f64::from(count) == exponent.abs();
    if !is_integer || count.ilog2() + count.count_ones() - 1 > ty.get_width() * 5 / 2 {
        return call.emit_with_arguments(Op::Pow, &[]);
    }
    call.emit_formula(|[x, ..]| {
        let bits = (0..count.ilog2()).rev().map(|bit| count >> bit & 1 == 1);
        let power = bits.fold(x, |power, is_set| if is_set { power * power * x } else { power * power });
        if exponent < 0.0 { x.splat_operand(1) / power } else { power }
    })
}

fn expand_smoothstep([low, high, x, ..]: Terms) -> Term {
    let t = ((x - low) / (high - low)).emit_unary(Op::Saturate);
    t * (t * (t.splat_operand(3) - t * 2))
}

fn expand_modf([x, ..]: Terms) -> Term {
    let truncated = x.emit_unary(Op::Trunc);
    truncated.push_output();
    x - truncated
}

fn expand_sincos([angle, ..]: Terms) -> Term {
    angle.emit_unary(Op::Sin).push_output();
    angle.emit_unary(Op::Cos).push_output()
}

/// Reduces `x` to one bool, applying `vector_op` to each vector and combining matrix rows with `row_op`.
pub(super) fn reduce_to_bool(x: Term, vector_op: Op, row_op: Op) -> Term {
    let x = x.convert_to(Bool);
    if x.ty.is_matrix() {
        let rows = (0..x.ty.get_row_count()).map(|row| reduce_to_bool(x.extract_element(row), vector_op, row_op));
        return rows
            .reduce(|accumulator, row| accumulator.emit_binary(row_op, row))
            .expect("a matrix has at least one row");
    }
    if x.ty.is_vector() { x.emit_op(vector_op, Type::BOOL, &[]) } else { x }
}

fn emit_length(x: Term) -> Term {
    if x.ty.is_vector() { x.emit_op(Op::Length, x.ty.with_width(1), &[]) } else { x.emit_unary(Op::Abs) }
}

fn expand_normalize([x, ..]: Terms) -> Term {
    if x.ty.is_vector() { x.emit_op(Op::Normalize, x.ty, &[]) } else { x / x.emit_unary(Op::Abs) }
}

fn expand_refract([ray, normal, ratio, ..]: Terms) -> Term {
    let cosine = ray.emit_dot(normal);
    let one = ratio.splat_operand(1);
    let square = one - (one - cosine * cosine) * (ratio * ratio);
    let refracted = ray * ratio - normal * (ratio * cosine + square.emit_unary(Op::Sqrt));
    square.emit_binary(Op::Ge, 0).emit_select(refracted, 0)
}

fn expand_faceforward([normal, ray, reference, ..]: Terms) -> Term {
    ray.emit_dot(reference).emit_binary(Op::Lt, 0).emit_select(normal, normal.emit_unary(Op::Neg))
}

fn expand_dst([a, b, ..]: Terms) -> Term {
    let product = a.extract_element(1) * b.extract_element(1);
    Term::from_components([product.splat_operand(1), product, a.extract_element(2), b.extract_element(3)])
}

fn expand_lit([diffuse, specular, exponent, ..]: Terms) -> Term {
    let zero = diffuse.splat_operand(0);
    let one = diffuse.splat_operand(1);
    let is_back_facing = diffuse.emit_binary(Op::Lt, 0);
    let highlight =
        (is_back_facing | specular.emit_binary(Op::Lt, 0)).emit_select(zero, specular.emit_binary(Op::Pow, exponent));
    Term::from_components([one, is_back_facing.emit_select(zero, diffuse), highlight, one])
}

/// Returns whether `ty` is a valid operand type of the IR matrix instructions.
fn is_matrix_op_type(ty: Type) -> bool {
    ty.is_float() && ty.get_width() > 1 && (ty.is_vector() || ty.get_row_count() > 1)
}

fn expand_matrix_mul(call: &mut CallExpansion) -> Value {
    let result = call.result;
    if call.arguments.iter().all(|&argument| is_matrix_op_type(call.builder.get_type(argument))) {
        return call.emit_with_arguments(Op::MatrixMul, &[]);
    }
    call.emit_formula(|[left, right, ..]| {
        let columns =
            if right.ty.is_matrix() { right.build_term(|builder| emit_transpose(builder, right.value)) } else { right };
        let products: Vec<Value> =
            iter_rows(left).flat_map(|row| iter_rows(columns).map(move |column| row.emit_dot(column).value)).collect();
        left.build_term(|builder| builder.construct_from_components(result, &products))
    })
}

/// Iterates over the rows of matrix `x`. A vector is treated as a single row.
fn iter_rows(x: Term) -> impl Iterator<Item = Term> {
    (0..x.ty.get_row_count()).map(move |row| if x.ty.is_matrix() { x.extract_element(row) } else { x })
}

pub(super) fn emit_transpose(builder: &mut Builder, matrix: Value) -> Value {
    let ty = builder.get_type(matrix);
    let rows = ty.get_row_count() as usize;
    let columns = ty.get_width() as usize;
    let result = Type::new_matrix(
        ty.get_scalar().expect("a matrix has a scalar component type"),
        ty.get_width(),
        ty.get_row_count(),
    );
    if is_matrix_op_type(ty) {
        return builder.emit_op(Op::Transpose, result, &[matrix]);
    }
    let components = builder.extract_components(matrix);
    let transposed: Vec<Value> =
        (0..rows * columns).map(|index| components[index % rows * columns + index / rows]).collect();
    builder.construct_from_components(result, &transposed)
}

fn expand_determinant([matrix, ..]: Terms) -> Term {
    let first = matrix.extract_element(0).extract_element(0);
    if is_matrix_op_type(matrix.ty) { matrix.emit_op(Op::Determinant, first.ty, &[]) } else { first }
}
