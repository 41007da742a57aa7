//! Subgroup operations.

use crate::function::{ExpressionHandle, FunctionContext};
use hlslc_ir::{Op, Reduction, Type, Value, view};
use hlslc_support::Result;
use naga::{BuiltIn, CollectiveOperation, Expression, GatherMode, Statement, SubgroupOperation};

fn convert_reduction(reduction: Reduction) -> SubgroupOperation {
    match reduction {
        Reduction::Sum => SubgroupOperation::Add,
        Reduction::Product => SubgroupOperation::Mul,
        Reduction::Min => SubgroupOperation::Min,
        Reduction::Max => SubgroupOperation::Max,
        Reduction::And => SubgroupOperation::And,
        Reduction::Or => SubgroupOperation::Or,
        Reduction::Xor => SubgroupOperation::Xor,
    }
}

impl FunctionContext<'_, '_> {
    pub fn translate_wave_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<ExpressionHandle> {
        let ty = self.writer.get_type(ty)?;
        match op {
            Op::WaveLaneCount => return Ok(self.get_built_in_argument("lane_count", BuiltIn::SubgroupSize, ty)),
            Op::WaveLaneIndex => {
                return Ok(self.get_built_in_argument("lane_index", BuiltIn::SubgroupInvocationId, ty));
            }
            _ => {}
        }
        let argument = self.get_value(view::Unary::new(operands).value)?;
        let lane = if op == Op::WaveReadAt { Some(self.get_value(view::ReadLane::new(operands).lane)?) } else { None };
        let result = if op == Op::WaveBallot {
            Expression::SubgroupBallotResult
        } else {
            Expression::SubgroupOperationResult { ty }
        };
        let result = self.declare_expression(result);
        let collective_op =
            if op == Op::WavePrefix { CollectiveOperation::ExclusiveScan } else { CollectiveOperation::Reduce };
        let make_collective = |op| Statement::SubgroupCollectiveOperation { op, collective_op, argument, result };
        let statement = match op {
            Op::WaveBallot => Statement::SubgroupBallot { result, predicate: Some(argument) },
            Op::WaveReadFirst | Op::WaveReadAt => Statement::SubgroupGather {
                mode: lane.map_or(GatherMode::BroadcastFirst, GatherMode::Shuffle),
                argument,
                result,
            },
            Op::WaveAny => make_collective(SubgroupOperation::Any),
            Op::WaveAll => make_collective(SubgroupOperation::All),
            Op::WaveReduce | Op::WavePrefix => {
                make_collective(convert_reduction(view::WaveReduce::new(operands).reduction))
            }
            _ => return Err(self.make_unsupported_error(op)),
        };
        self.add_statement(statement);
        Ok(result)
    }
}
