//! Expansions of compound operations, for targets that have no instruction for them.

use hlslc_ir::{Builder, Op, Scalar, Type, Value, Values};
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

/// Emits the component-wise `op`, and expands it if it is a compound operation that the builder does not simplify.
pub fn emit_component_wise(builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Value {
    let result = builder.emit_op(op, ty, operands);
    if !matches!(op, Op::Abs | Op::Clamp | Op::Lerp | Op::Exp | Op::Log | Op::Pow | Op::Atan2) {
        return result;
    }
    match builder.function().get_definition(result) {
        Some((Op::Abs, &[value])) if !ty.is_float() => {
            let negated = builder.emit_unary(Op::Neg, value);
            builder.emit_binary(Op::Max, value, negated)
        }
        Some((Op::Clamp, &[value, low, high])) => {
            let lower_bounded = builder.emit_binary(Op::Max, value, low);
            builder.emit_binary(Op::Min, lower_bounded, high)
        }
        Some((Op::Lerp, &[from, to, amount])) => {
            let distance = builder.emit_binary(Op::Sub, to, from);
            let step = builder.emit_binary(Op::Mul, distance, amount);
            builder.emit_binary(Op::Add, from, step)
        }
        Some((Op::Exp, &[value])) => {
            let exponent = emit_with_number(builder, Op::Mul, value, LOG2_E);
            builder.emit_unary(Op::Exp2, exponent)
        }
        Some((Op::Log, &[value])) => {
            let logarithm = builder.emit_unary(Op::Log2, value);
            emit_with_number(builder, Op::Mul, logarithm, LN_2)
        }
        Some((Op::Pow, &[base, exponent])) => {
            let logarithm = builder.emit_unary(Op::Log2, base);
            let scaled = builder.emit_binary(Op::Mul, logarithm, exponent);
            builder.emit_unary(Op::Exp2, scaled)
        }
        Some((Op::Atan2, &[y, x])) => emit_atan2(builder, ty, y, x),
        _ => result,
    }
}

/// Emits the binary `op` on the float `value` and the constant `number`.
fn emit_with_number(builder: &mut Builder, op: Op, value: Value, number: f64) -> Value {
    let constant = builder.make_float(builder.get_type(value), number);
    builder.emit_binary(op, value, constant)
}

fn emit_atan2(builder: &mut Builder, ty: Type, y: Value, x: Value) -> Value {
    let slope = builder.emit_binary(Op::Div, y, x);
    let angle = builder.emit_unary(Op::Atan, slope);
    let is_y_negative = emit_with_number(builder, Op::Lt, y, 0.0);
    let [signed_pi, signed_half_pi] = [PI, FRAC_PI_2].map(|magnitude| {
        let negative = builder.make_float(ty, -magnitude);
        let positive = builder.make_float(ty, magnitude);
        builder.emit_select(is_y_negative, negative, positive)
    });
    let adjusted_angle = builder.emit_binary(Op::Add, angle, signed_pi);
    let is_x_negative = emit_with_number(builder, Op::Lt, x, 0.0);
    let is_x_zero = emit_with_number(builder, Op::Eq, x, 0.0);
    let angle = builder.emit_select(is_x_negative, adjusted_angle, angle);
    builder.emit_select(is_x_zero, signed_half_pi, angle)
}

/// Expands `op` if it combines several components of a vector or a matrix.
pub fn expand_across_components(builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    let components: Values = match (op, operands) {
        (Op::Any | Op::All, &[vector]) => {
            let op = if op == Op::Any { Op::Or } else { Op::And };
            return builder.extract_elements(vector).into_iter().reduce(|a, b| builder.emit_binary(op, a, b));
        }
        (Op::ExtractDynamic, &[vector, index]) => return emit_select_chain(builder, vector, index),
        (Op::Dot, &[left, right]) => return Some(emit_dot_product(builder, left, right)),
        (Op::Length, &[vector]) => {
            let square = emit_dot_product(builder, vector, vector);
            return Some(builder.emit_unary(Op::Sqrt, square));
        }
        (Op::Determinant, &[matrix]) => {
            let components = builder.extract_components(matrix);
            return Some(emit_determinant(builder, &components));
        }
        (Op::Normalize, &[vector]) => {
            let square = emit_dot_product(builder, vector, vector);
            let factor = builder.emit_unary(Op::Rsqrt, square);
            let components = builder.extract_elements(vector);
            components.into_iter().map(|component| builder.emit_binary(Op::Mul, component, factor)).collect()
        }
        (Op::Cross, &[left, right]) => {
            let [a, b] = [left, right].map(|vector| builder.extract_elements(vector));
            let emit_minor = |(i, j): (usize, usize)| emit_determinant(builder, &[a[i], a[j], b[i], b[j]]);
            [(1, 2), (2, 0), (0, 1)].into_iter().map(emit_minor).collect()
        }
        (Op::MatrixMul, &[left, right]) => emit_matrix_product(builder, left, right),
        (Op::Transpose, &[matrix]) => {
            let components = builder.extract_components(matrix);
            let row_count = ty.get_row_count() as usize;
            (0..row_count).flat_map(|row| components.iter().skip(row).step_by(row_count).copied()).collect()
        }
        _ => return None,
    };
    Some(builder.construct_from_components(ty, &components))
}

/// Selects the component of `vector` at `index`, or the first component if `index` is out of bounds.
fn emit_select_chain(builder: &mut Builder, vector: Value, index: Value) -> Option<Value> {
    let mut components = (0..).zip(builder.extract_elements(vector));
    let (_, mut chosen) = components.next()?;
    for (position, component) in components {
        let is_selected = builder.emit_equals(index, position);
        chosen = builder.emit_select(is_selected, component, chosen);
    }
    Some(chosen)
}

/// Emits the sum of the pairwise products of `left` and `right` as a multiplication followed by multiply-adds.
fn emit_sum_of_products(builder: &mut Builder, left: &[Value], right: &[Value]) -> Value {
    let first = builder.emit_binary(Op::Mul, left[0], right[0]);
    left.iter().zip(right).skip(1).fold(first, |sum, (&a, &b)| builder.emit_ternary(Op::Mad, a, b, sum))
}

/// Emits a dot product, which is an instruction only for vectors of floats with at most 32 bits.
fn emit_dot_product(builder: &mut Builder, left: Value, right: Value) -> Value {
    let ty = builder.get_type(left);
    if ty.is_vector() && ty.get_component_type() != Scalar::F64 {
        return builder.emit_binary(Op::Dot, left, right);
    }
    let [left, right] = [left, right].map(|vector| builder.extract_elements(vector));
    emit_sum_of_products(builder, &left, &right)
}

/// Returns the components of the product of `left` and `right` in row-major order.
fn emit_matrix_product(builder: &mut Builder, left: Value, right: Value) -> Values {
    let inner_dimension = builder.get_type(left).get_width() as usize;
    let [left, right] = [left, right].map(|operand| builder.extract_components(operand));
    let column_count = right.len() / inner_dimension;
    let mut product = Values::new();
    for row in left.chunks(inner_dimension) {
        for column in 0..column_count {
            let column: Values = right.iter().skip(column).step_by(column_count).copied().collect();
            product.push(emit_sum_of_products(builder, row, &column));
        }
    }
    product
}

/// Emits the determinant of the square, row-major `matrix` by cofactor expansion along the first row.
fn emit_determinant(builder: &mut Builder, matrix: &[Value]) -> Value {
    let size = matrix.len().isqrt();
    let mut sum = matrix[0];
    if size == 1 {
        return sum;
    }
    for column in 0..size {
        let minor: Values =
            (size..matrix.len()).filter(|index| index % size != column).map(|index| matrix[index]).collect();
        let cofactor = emit_determinant(builder, &minor);
        let term = builder.emit_binary(Op::Mul, matrix[column], cofactor);
        sum = if column == 0 { term } else { builder.emit_binary([Op::Add, Op::Sub][column % 2], sum, term) };
    }
    sum
}
