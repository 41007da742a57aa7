//! Wave and quad operations.

use super::math::get_scalar_class;
use crate::TargetEnv;
use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::features::Extension;
use crate::module_writer::{get_component_type, try_map};
use hlslc_ir::{Op, Reduction, Scalar, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{BuiltIn, Capability, GroupOperation, Op as Spv, Scope};

const MASK: Type = Type::new_vector(Scalar::U32, 4);

/// Returns the opcodes of `reduction` for floats, signed integers, unsigned integers and bools, in that order.
fn get_reduction_opcodes(reduction: Reduction) -> [Spv; 4] {
    use Spv::*;
    let and = GroupNonUniformLogicalAnd;
    let or = GroupNonUniformLogicalOr;
    match reduction {
        Reduction::Sum => [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd, or],
        Reduction::Product => [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul, and],
        Reduction::Min => [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin, and],
        Reduction::Max => [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax, or],
        Reduction::And => [Nop, GroupNonUniformBitwiseAnd, GroupNonUniformBitwiseAnd, and],
        Reduction::Or => [Nop, GroupNonUniformBitwiseOr, GroupNonUniformBitwiseOr, or],
        Reduction::Xor => [Nop, GroupNonUniformBitwiseXor, GroupNonUniformBitwiseXor, GroupNonUniformLogicalXor],
    }
}

impl FunctionContext<'_, '_> {
    pub fn emit_subgroup_op(&mut self, capability: Capability, op: Spv, ty: Type, operands: &[u32]) -> Result<Id> {
        self.writer.require_capability(capability)?;
        let operands: Words = [self.writer.get_scope_id(Scope::Subgroup)].iter().chain(operands).copied().collect();
        self.emit_op(op, ty, &operands)
    }

    pub fn emit_ballot_op(&mut self, op: Spv, ty: Type, operands: &[u32]) -> Result<Id> {
        self.emit_subgroup_op(Capability::GroupNonUniformBallot, op, ty, operands)
    }

    pub fn emit_vote_op(&mut self, op: Spv, value: Id) -> Result<Id> {
        self.emit_subgroup_op(Capability::GroupNonUniformVote, op, Type::BOOL, &[value])
    }

    fn emit_quad_op(&mut self, op: Spv, ty: Type, value: Id, lane: Id) -> Result<Id> {
        self.emit_subgroup_op(Capability::GroupNonUniformQuad, op, ty, &[value, lane])
    }

    fn emit_reduction(&mut self, reduction: Reduction, scan: GroupOperation, ty: Type, operands: &[Id]) -> Result<Id> {
        let op = get_reduction_opcodes(reduction)[get_scalar_class(get_component_type(ty))];
        self.emit_subgroup_op(Capability::GroupNonUniformArithmetic, op, ty, &[&[scan as u32], operands].concat())
    }

    pub(super) fn emit_wave_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        self.writer.require_environment(TargetEnv::Vulkan1_1, "wave operations")?;
        self.writer.require_capability(Capability::GroupNonUniform)?;

        let Some(&first) = operands.first() else {
            return match op {
                Op::WaveLaneCount => self.load_built_in(BuiltIn::SubgroupSize, ty),
                Op::WaveLaneIndex => self.load_built_in(BuiltIn::SubgroupLocalInvocationId, ty),
                _ => self.emit_subgroup_op(Capability::GroupNonUniform, Spv::GroupNonUniformElect, ty, &[]),
            };
        };
        if matches!(op, Op::QuadSwap | Op::QuadReadAt | Op::QuadAny | Op::QuadAll) {
            self.request_derivative_group()?;
        }
        let value = self.get_value_id(first)?;
        let from = self.get_value_type(first);
        match op {
            Op::WaveAny => self.emit_vote_op(Spv::GroupNonUniformAny, value),
            Op::WaveAll => self.emit_vote_op(Spv::GroupNonUniformAll, value),
            Op::WaveAllEqual => self.map_components(ty, [(value, from)], |this, [part]| {
                this.emit_vote_op(Spv::GroupNonUniformAllEqual, part)
            }),
            Op::WaveBallot => self.emit_ballot_op(Spv::GroupNonUniformBallot, ty, &[value]),
            Op::WaveCountBits => self.count_lanes(GroupOperation::Reduce, value, None),
            Op::WavePrefixCountBits => self.count_lanes(GroupOperation::ExclusiveScan, value, None),
            Op::WaveMultiPrefixCountBits => self.count_lanes(
                GroupOperation::ExclusiveScan,
                value,
                Some(view::WaveMultiPrefixCountBits::new(operands).mask),
            ),
            Op::WaveReadFirst => self.emit_ballot_op(Spv::GroupNonUniformBroadcastFirst, ty, &[value]),
            Op::WaveReadAt => {
                let lane = self.get_value_id_as(view::ReadLane::new(operands).lane, Scalar::U32)?;
                self.emit_subgroup_op(
                    Capability::GroupNonUniformShuffle,
                    Spv::GroupNonUniformShuffle,
                    ty,
                    &[value, lane],
                )
            }
            Op::WaveReduce => {
                self.emit_reduction(view::WaveReduce::new(operands).reduction, GroupOperation::Reduce, ty, &[value])
            }
            Op::WavePrefix => self.emit_reduction(
                view::WaveReduce::new(operands).reduction,
                GroupOperation::ExclusiveScan,
                ty,
                &[value],
            ),
            Op::WaveMatch => {
                self.writer.require_capability(Capability::GroupNonUniformPartitionedEXT)?;
                self.emit_op(Spv::GroupNonUniformPartitionEXT, ty, &[value])
            }
            Op::WaveMultiPrefix => {
                self.writer.require_capability(Capability::GroupNonUniformPartitionedEXT)?;
                let view::WaveMultiPrefix { mask, reduction, .. } = view::WaveMultiPrefix::new(operands);
                let mask = self.get_value_id(mask)?;
                self.emit_reduction(reduction, GroupOperation::PartitionedExclusiveScanEXT, ty, &[value, mask])
            }
            Op::QuadSwap => {
                let direction = self.writer.get_u32_constant(view::QuadSwap::new(operands).direction);
                self.emit_quad_op(Spv::GroupNonUniformQuadSwap, ty, value, direction)
            }
            Op::QuadReadAt => self.read_quad_lane(ty, value, view::ReadLane::new(operands).lane),
            _ => self.emit_quad_vote(op == Op::QuadAny, value),
        }
    }

    /// Counts the lanes in `mask` for which `condition` is true.
    fn count_lanes(&mut self, scan: GroupOperation, condition: Id, mask: Option<Value>) -> Result<Id> {
        let mut lanes = self.emit_ballot_op(Spv::GroupNonUniformBallot, MASK, &[condition])?;
        if let Some(mask) = mask {
            let mask = self.get_value_id(mask)?;
            lanes = self.emit_op(Spv::BitwiseAnd, MASK, &[lanes, mask])?;
        }
        self.emit_ballot_op(Spv::GroupNonUniformBallotBitCount, Type::U32, &[scan as u32, lanes])
    }

    fn read_quad_lane(&mut self, ty: Type, value: Id, lane: Value) -> Result<Id> {
        let id = self.get_value_id_as(lane, Scalar::U32)?;
        if lane.is_constant() || self.writer.is_version_at_least(5) {
            return self.emit_quad_op(Spv::GroupNonUniformQuadBroadcast, ty, value, id);
        }
        // Before SPIR-V 1.5, the lane index must be a constant.
        let lanes = [0, 1, 2, 3].map(|number| self.writer.get_u32_constant(number));
        let values = try_map(lanes, |lane| self.emit_quad_op(Spv::GroupNonUniformQuadBroadcast, ty, value, lane))?;
        let mut result = values[0];
        for index in 1..4 {
            let is_selected = self.emit_op(Spv::IEqual, Type::BOOL, &[id, lanes[index]])?;
            result = self.emit_select(ty, is_selected, values[index], result)?;
        }
        Ok(result)
    }

    fn emit_quad_vote(&mut self, is_any: bool, condition: Id) -> Result<Id> {
        if self.writer.features.is_extension_allowed(Extension::QuadControl) {
            self.writer.require_capability(Capability::QuadControlKHR)?;
            let op = if is_any { Spv::GroupNonUniformQuadAnyKHR } else { Spv::GroupNonUniformQuadAllKHR };
            return self.emit_op(op, Type::BOOL, &[condition]);
        }
        let op = if is_any { Spv::LogicalOr } else { Spv::LogicalAnd };
        let mut result = condition;
        for direction in 0..2 {
            let direction = self.writer.get_u32_constant(direction);
            let other = self.emit_quad_op(Spv::GroupNonUniformQuadSwap, Type::BOOL, result, direction)?;
            result = self.emit_op(op, Type::BOOL, &[result, other])?;
        }
        Ok(result)
    }
}
