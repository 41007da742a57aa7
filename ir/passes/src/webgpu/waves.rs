//! Expands wave and quad operations into the subgroup operations that WGSL and naga's SPIR-V reader share.

use super::bits::{emit_with_constant, get_component_type, map_components};

use crate::rewriter::Rewriter;
use hlslc_ir::{Builder, Op, Reduction, Scalar, Type, Value, Values, view};

const SUM: Value = Value::from_immediate(Reduction::Sum as u32);

/// Computes the lane index at the start of the function if the entry point needs it but naga rejects the built-in,
/// which is the case in a multidimensional thread group. All lanes are still active at that point.
pub fn emit_initial_lane_index(rewriter: &mut Rewriter, entry: usize) -> Option<Value> {
    let is_multidimensional = rewriter.builder.module.entry_points[entry].threads[1..] != [1, 1];
    if !is_multidimensional || !rewriter.source.ops.contains(Op::WaveLaneIndex) {
        return None;
    }
    let one = rewriter.builder.make_u32(1);
    Some(rewriter.builder.emit_op(Op::WavePrefix, Type::U32, &[one, SUM]))
}

/// Returns `None` if `op` is not a wave operation that requires expansion.
pub fn legalize_wave_operation(
    builder: &mut Builder,
    op: Op,
    ty: Type,
    operands: &[Value],
    lane_index: Option<Value>,
) -> Option<Value> {
    use Op::*;
    Some(match op {
        WaveLaneIndex => lane_index?,
        WaveIsFirstLane => {
            let one = builder.make_u32(1);
            let preceding_count = builder.emit_op(WavePrefix, Type::U32, &[one, SUM]);
            emit_with_constant(builder, Eq, preceding_count, 0)
        }
        WaveAllEqual => {
            let view::Unary { value } = view::Unary::new(operands);
            let first = emit_numeric_operation(builder, WaveReadFirst, operands);
            let is_equal = builder.emit_binary(Eq, value, first);
            map_components(builder, ty, &[is_equal], |builder, components| {
                builder.emit_op(WaveAll, Type::BOOL, components)
            })
        }
        WaveCountBits | WavePrefixCountBits => {
            let count = builder.emit_convert(view::Condition::new(operands).condition, Scalar::U32);
            builder.emit_op(if op == WaveCountBits { WaveReduce } else { WavePrefix }, Type::U32, &[count, SUM])
        }
        WaveReadFirst | WaveReduce | WavePrefix => emit_numeric_operation(builder, op, operands),
        WaveReadAt | QuadReadAt => {
            let view::ReadLane { value, lane } = view::ReadLane::new(operands);
            let mut lane = builder.emit_convert(lane, Scalar::U32);
            if op == QuadReadAt {
                let current = builder.emit_op(WaveLaneIndex, Type::U32, &[]);
                let quad = emit_with_constant(builder, And, current, !3);
                lane = builder.emit_binary(Or, quad, lane);
            }
            emit_numeric_operation(builder, WaveReadAt, &[value, lane])
        }
        QuadSwap => {
            let view::QuadSwap { value, direction } = view::QuadSwap::new(operands);
            emit_quad_swap(builder, value, direction)
        }
        QuadAny | QuadAll => {
            let mut result = view::Condition::new(operands).condition;
            for direction in 0..2 {
                let other = emit_quad_swap(builder, result, direction);
                result = builder.emit_binary(if op == QuadAny { Or } else { And }, result, other);
            }
            result
        }
        _ => return None,
    })
}

fn emit_quad_swap(builder: &mut Builder, value: Value, direction: u32) -> Value {
    let current = builder.emit_op(Op::WaveLaneIndex, Type::U32, &[]);
    let other = emit_with_constant(builder, Op::Xor, current, direction + 1);
    emit_numeric_operation(builder, Op::WaveReadAt, &[value, other])
}

/// Emits `op`, whose result has the type of its first operand, with `bool` converted to `uint`.
fn emit_numeric_operation(builder: &mut Builder, op: Op, operands: &[Value]) -> Value {
    let mut operands = Values::from_slice(operands);
    let scalar = get_component_type(builder.get_type(operands[0]));
    if scalar == Scalar::Bool {
        operands[0] = builder.emit_convert(operands[0], Scalar::U32);
    }
    let result = builder.emit_op(op, builder.get_type(operands[0]), &operands);
    builder.emit_convert(result, scalar)
}
