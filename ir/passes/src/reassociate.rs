//! Regroups `f32` arithmetic into forms that need fewer scalar multiplications and fused multiply-adds.
//!
//! The choices depend on use counts, so two shaders may round one expression differently. Precise values and the
//! dependencies of positions, depths and tessellation factors are therefore never regrouped.

mod plan;

use crate::context::Context;
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{Builder, Op, Type, Value, Values, view};
use hlslc_support::Result;
use plan::{Factor, Plan, Recipe, Term};

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let flags = context.optimization_flags;
    if !flags.optimize || !flags.fast_math {
        return Ok(false);
    }
    match Plan::from_context(context) {
        Some(mut plan) => context.rewrite_function(&mut plan),
        None => Ok(false),
    }
}

impl Pass for Plan {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let ty = rewriter.source.insts[index].ty;
        Ok(match self.get_recipe(index) {
            None => rewriter.copy_instruction(index),
            Some(Recipe::Forward(value)) => rewriter.map_value(*value),
            Some(Recipe::Product(factors)) => {
                let (vector, scalar) = emit_factors(rewriter, factors);
                emit_scaled(&mut rewriter.builder, vector, scalar)
            }
            Some(Recipe::ScaledDot([left, right])) => {
                let (left, left_scalar) = emit_factors(rewriter, left);
                let (right, right_scalar) = emit_factors(rewriter, right);
                let product = rewriter.builder.emit_binary(Op::Dot, left, right);
                let scalar = rewriter.builder.emit_binary(Op::Mul, left_scalar, right_scalar);
                rewriter.builder.emit_binary(Op::Mul, product, scalar)
            }
            Some(Recipe::Sum { addend, terms }) => emit_sum(rewriter, ty, *addend, terms),
            Some(&Recipe::Distribute { sum, factor }) => emit_distributed(rewriter, sum, factor),
        })
    }
}

fn emit_scaled(builder: &mut Builder, vector: Value, scalar: Value) -> Value {
    let splat = builder.emit_splat(scalar, builder.get_type(vector));
    builder.emit_binary(Op::Mul, vector, splat)
}

/// Returns the product of the vectors in `factors`, and the product of the scalars.
fn emit_factors(rewriter: &mut Rewriter, factors: &[Factor]) -> (Value, Value) {
    let first_type = rewriter.builder.get_type(rewriter.map_value(factors[0].value));
    let mut vector = rewriter.builder.make_float(first_type, 1.0);
    let mut scalar = rewriter.builder.make_float(first_type.with_width(1), 1.0);
    for factor in factors {
        let value = rewriter.map_value(factor.value);
        let builder = &mut rewriter.builder;
        let op = if factor.is_divisor { Op::Div } else { Op::Mul };
        if factor.is_splat {
            let component = builder.emit_extract(value, 0);
            scalar = builder.emit_binary(op, scalar, component);
        } else {
            vector = builder.emit_binary(op, vector, value);
        }
        if factor.is_normalized {
            let square = builder.emit_binary(Op::Dot, value, value);
            let inverse_length = builder.emit_unary(Op::Rsqrt, square);
            scalar = builder.emit_binary(Op::Mul, scalar, inverse_length);
        }
    }
    (vector, scalar)
}

/// Adds each product in `terms` to `addend` in turn, so that every addition can be fused with a multiplication.
fn emit_sum(rewriter: &mut Rewriter, ty: Type, addend: Option<Term>, terms: &[Term]) -> Value {
    let mut products: Vec<(Value, bool)> = Vec::new();
    if let Some(addend) = addend {
        products.push((rewriter.map_value(addend.value), addend.is_negated));
    }
    for term in terms {
        let expanded = expand_products(rewriter, term);
        products.extend(expanded.into_iter().map(|product| (product, term.is_negated)));
    }
    let builder = &mut rewriter.builder;
    let mut sum = builder.make_zero(ty);
    for (product, is_negated) in products {
        sum = builder.emit_binary(if is_negated { Op::Sub } else { Op::Add }, sum, product);
    }
    sum
}

/// Returns the products whose sum is `term`. Those with a constant factor of one come first.
fn expand_products(rewriter: &mut Rewriter, term: &Term) -> Values {
    if !term.is_expanded {
        return Values::from_slice(&[rewriter.map_value(term.value)]);
    }
    let op = rewriter.source.insts[term.value.index()].op;
    let view::Binary { mut left, mut right } = view::Binary::new(&rewriter.map_operands(term.value.index()));
    let builder = &mut rewriter.builder;
    let ty = builder.get_type(left);
    if ty.is_matrix() {
        let transposed = Type::new_matrix(ty.get_component_type(), ty.get_width(), ty.get_row_count());
        (left, right) = (right, builder.emit_op(Op::Transpose, transposed, &[left]));
    }
    let mut products = Values::new();
    for (scalar, element) in builder.extract_elements(left).into_iter().zip(builder.extract_elements(right)) {
        let product = if op == Op::Dot {
            builder.emit_binary(Op::Mul, scalar, element)
        } else {
            emit_scaled(builder, element, scalar)
        };
        let is_multiplication = builder.function().match_op(Op::Mul, product).is_some();
        products.insert(if is_multiplication { products.len() } else { 0 }, product);
    }
    products
}

/// Emits `(a ± b) * factor` as `a * factor ± b * factor`, where `sum` is the index of `a ± b`.
fn emit_distributed(rewriter: &mut Rewriter, sum: usize, factor: Value) -> Value {
    let view::Binary { left, right } = view::Binary::new(&rewriter.map_operands(sum));
    let factor = rewriter.map_value(factor);
    let [left, right] = [left, right].map(|term| rewriter.builder.emit_binary(Op::Mul, term, factor));
    rewriter.builder.emit_binary(rewriter.source.insts[sum].op, left, right)
}
