//! Operations across the lanes of a wave or a quad, and barriers.

use super::{FunctionContext, LoweringResult, wrap_scalar_result};
use crate::builder::{Components, get_arithmetic_scalar};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Op, Reduction, Scalar, Type, view};
use hlslc_llvm::{Types, Value};
use hlslc_support::Result;
use smallvec::SmallVec;

/// Returns the operation for `reduction`, and its last two arguments.
fn get_reduction_dx_op(op: Op, scalar: Scalar, reduction: Reduction) -> (DxOp, [u32; 2]) {
    use Reduction::*;
    let is_unsigned = u32::from(scalar.is_integer() && !scalar.is_signed());
    match (op, reduction) {
        (Op::WaveMultiPrefix, _) => {
            let code = [Sum, And, Or, Xor, Product].iter().position(|&candidate| candidate == reduction).unwrap_or(0);
            (DxOp::WaveMultiPrefixOp, [code as u32, is_unsigned])
        }
        (Op::WavePrefix, _) => (DxOp::WavePrefixOp, [reduction as u32, is_unsigned]),
        (_, And | Or | Xor) => (DxOp::WaveActiveBit, [reduction as u32 - And as u32, 0]),
        _ => (DxOp::WaveActiveOp, [reduction as u32, is_unsigned]),
    }
}

/// Returns the operation that implements `op` as one call on all components of its operands.
fn get_single_call_dx_op(op: Op) -> Option<DxOp> {
    Some(match op {
        Op::WaveLaneCount => DxOp::WaveGetLaneCount,
        Op::WaveLaneIndex => DxOp::WaveGetLaneIndex,
        Op::WaveIsFirstLane => DxOp::WaveIsFirstLane,
        Op::WaveAny => DxOp::WaveAnyTrue,
        Op::WaveAll => DxOp::WaveAllTrue,
        Op::WaveBallot => DxOp::WaveActiveBallot,
        Op::WaveCountBits => DxOp::WaveAllBitCount,
        Op::WavePrefixCountBits => DxOp::WavePrefixBitCount,
        Op::WaveMultiPrefixCountBits => DxOp::WaveMultiPrefixBitCount,
        Op::IsHelperLane => DxOp::IsHelperLane,
        _ => return None,
    })
}

/// Returns the operation that implements `op` as one call per component of its first operand.
fn get_per_component_dx_op(op: Op) -> Option<DxOp> {
    Some(match op {
        Op::Ddx | Op::DdxCoarse => DxOp::DerivCoarseX,
        Op::Ddy | Op::DdyCoarse => DxOp::DerivCoarseY,
        Op::DdxFine => DxOp::DerivFineX,
        Op::DdyFine => DxOp::DerivFineY,
        Op::WaveAllEqual => DxOp::WaveActiveAllEqual,
        Op::WaveReadFirst => DxOp::WaveReadLaneFirst,
        Op::WaveReadAt => DxOp::WaveReadLaneAt,
        Op::WaveMatch => DxOp::WaveMatch,
        Op::QuadReadAt => DxOp::QuadReadLaneAt,
        Op::QuadSwap => DxOp::QuadOp,
        _ => return None,
    })
}

impl FunctionContext<'_, '_> {
    /// Calls `dx_op` on the native vector `value` or on each of its components, followed by `extra_arguments`.
    fn emit_per_component_calls(
        &mut self,
        dx_op: DxOp,
        value: ir::Value,
        extra_arguments: &[Value],
    ) -> Result<Components> {
        let scalar = self.get_scalar_type(value)?;
        let info = dx_op.info();
        let overload_scalar =
            if scalar == Scalar::Bool && !info.overloads.contains('1') { Scalar::U32 } else { scalar };
        let is_native = self.is_native_vector(self.get_type(value)) && dx_op != DxOp::QuadVote;
        let mut components = if is_native {
            let vector = self.get_native_value(value);
            Components::from_slice(&[self.builder.emit_conversion(scalar, overload_scalar, vector)])
        } else {
            self.get_components_as(overload_scalar, value)
        };
        for component in &mut components {
            // The validator rejects the derivative of an infinite constant, which folding can produce.
            if dx_op.is_gradient()
                && self
                    .builder
                    .get_constant_bits(*component)
                    .is_some_and(|bits| ir::fold::to_float(get_arithmetic_scalar(scalar), bits).is_infinite())
            {
                *component = self.builder.get_numeric_constant(scalar, f64::NAN);
                continue;
            }
            let arguments: SmallVec<[Value; 8]> = [*component].iter().chain(extra_arguments).copied().collect();
            *component = self.builder.emit_overloaded_call(dx_op, &arguments);
            if info.signature.starts_with('o') {
                *component = self.builder.emit_conversion(overload_scalar, scalar, *component);
            }
        }
        Ok(if is_native { self.builder.unpack_vector(components[0]) } else { components })
    }

    /// Emulates `IsHelperLane` before shader model 6.6, as a pixel with zero coverage. That test misses discarded
    /// pixels, so each `discard` also sets a flag.
    fn emulate_is_helper_lane(&mut self) -> Value {
        if self.get_entry_point().is_some_and(|entry| entry.stage != ir::Stage::Pixel) {
            return self.builder.module.get_i1(false);
        }
        let coverage = self.builder.emit_call(DxOp::Coverage, Types::I32, &[]);
        let has_no_coverage = self.builder.emit_index_op(Op::Eq, coverage, 0);
        let flag = self.writer.get_discarded_flag(self.builder);
        let is_discarded = self.builder.emit_load(self.builder.get_read_reuse(Some(flag)), flag);
        let is_discarded = self.builder.emit_index_op(Op::Ne, is_discarded, 0);
        self.builder.emit_op(Op::Or, Scalar::Bool, &[has_no_coverage, is_discarded])
    }

    fn emit_discard(&mut self, condition: Value) {
        if self.builder.get_constant_bits(condition) == Some(0) {
            return;
        }
        if !self.supports_shader_model(6) && self.function.ops.contains(Op::IsHelperLane) {
            let flag = self.writer.get_discarded_flag(self.builder);
            let one = self.builder.get_i32(1);
            let before = self.builder.emit_load(self.builder.get_read_reuse(Some(flag)), flag);
            let after = self.builder.emit_select(condition, one, before);
            self.builder.emit_store(Some(flag), flag, after);
        }
        self.builder.emit_call(DxOp::Discard, Types::VOID, &[condition]);
    }

    pub(super) fn lower_wave_op(&mut self, op: Op, _: Type, operands: &[ir::Value]) -> LoweringResult {
        let (dx_op, mut components) = match op {
            Op::IsHelperLane if !self.supports_shader_model(6) => {
                return wrap_scalar_result(self.emulate_is_helper_lane());
            }
            Op::Discard => {
                let condition = self.get_first_component(view::Condition::new(operands).condition);
                self.emit_discard(condition);
                return Ok(Some(Components::new()));
            }
            Op::Barrier | Op::BarrierByType | Op::BarrierByHandle => return self.lower_barrier(op, operands),
            Op::WaveReduce | Op::WavePrefix | Op::WaveMultiPrefix => {
                let (value, mut extra_arguments, reduction) = if op == Op::WaveMultiPrefix {
                    let view::WaveMultiPrefix { value, mask, reduction } = view::WaveMultiPrefix::new(operands);
                    (value, self.get_components(mask), reduction)
                } else {
                    let view::WaveReduce { value, reduction } = view::WaveReduce::new(operands);
                    (value, Components::new(), reduction)
                };
                let (dx_op, numbers) = get_reduction_dx_op(op, self.get_scalar_type(value)?, reduction);
                extra_arguments.extend(numbers.map(|number| self.builder.get_i32(number)));
                (dx_op, self.emit_per_component_calls(dx_op, value, &extra_arguments)?)
            }
            Op::QuadAny | Op::QuadAll => {
                let kind = self.builder.get_i32((op == Op::QuadAll).into());
                (
                    DxOp::QuadVote,
                    self.emit_per_component_calls(DxOp::QuadVote, view::Condition::new(operands).condition, &[kind])?,
                )
            }
            _ => match (get_single_call_dx_op(op), get_per_component_dx_op(op)) {
                (Some(dx_op), _) => {
                    let arguments = self.concatenate_components(operands);
                    (dx_op, Components::from_slice(&[self.builder.emit_call(dx_op, Types::I1, &arguments)]))
                }
                (_, Some(dx_op)) => {
                    let Some((&value, rest)) = operands.split_first() else { return Ok(None) };
                    let extra_arguments: Components =
                        rest.iter().map(|&operand| self.get_u32_operand(operand)).collect();
                    (dx_op, self.emit_per_component_calls(dx_op, value, &extra_arguments)?)
                }
                _ => return Ok(None),
            },
        };
        if dx_op.info().signature.starts_with('4') {
            components = self.builder.extract_fields(components[0], 4);
        }
        self.control_flow.wave_op_count += u32::from(dx_op.is_wave());
        Ok(Some(components))
    }

    fn lower_barrier(&mut self, op: Op, operands: &[ir::Value]) -> LoweringResult {
        let mut arguments = Components::new();
        let dx_op = match op {
            Op::Barrier => DxOp::Barrier,
            Op::BarrierByType => DxOp::BarrierByMemoryType,
            _ => {
                arguments.push(self.get_handle(view::BarrierByHandle::new(operands).handle)?);
                let is_record =
                    self.builder.get_type(arguments[0]) == self.builder.get_signature_type(b'E', Types::VOID);
                if is_record { DxOp::BarrierByNodeRecordHandle } else { DxOp::BarrierByMemoryHandle }
            }
        };
        for &operand in &operands[arguments.len()..] {
            arguments.push(self.get_u32_operand(operand));
        }
        self.builder.emit_call(dx_op, Types::VOID, &arguments);
        self.builder.record_fence();
        Ok(Some(Components::new()))
    }
}
