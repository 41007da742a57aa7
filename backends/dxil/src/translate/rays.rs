//! Ray-tracing pipelines, ray queries and hit objects.

use super::{FunctionContext, LoweringResult, wrap_scalar_result};
use crate::builder::{Components, get_register_type};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, HitProperty, Op, RayProperty, Type, view};
use hlslc_llvm::{Types, Value};
use hlslc_support::Result;

/// Returns the operations that read `property` of a ray query's candidate hit and of its committed hit.
fn get_ray_query_dx_ops(property: RayProperty) -> [DxOp; 2] {
    use DxOp::*;
    match property {
        RayProperty::Kind => [QueryCandidateType, QueryCommittedStatus],
        RayProperty::T => [QueryCandidateTriangleRayT, QueryCommittedRayT],
        RayProperty::InstanceIndex => [QueryCandidateInstanceIndex, QueryCommittedInstanceIndex],
        RayProperty::InstanceId => [QueryCandidateInstanceID, QueryCommittedInstanceID],
        RayProperty::HitGroupOffset => {
            [QueryCandidateInstanceContributionToHitGroupIndex, QueryCommittedInstanceContributionToHitGroupIndex]
        }
        RayProperty::GeometryIndex => [QueryCandidateGeometryIndex, QueryCommittedGeometryIndex],
        RayProperty::PrimitiveIndex => [QueryCandidatePrimitiveIndex, QueryCommittedPrimitiveIndex],
        RayProperty::Barycentrics => [QueryCandidateTriangleBarycentrics, QueryCommittedTriangleBarycentrics],
        RayProperty::IsFrontFace => [QueryCandidateTriangleFrontFace, QueryCommittedTriangleFrontFace],
        RayProperty::IsProceduralNonOpaque => [QueryCandidateProceduralPrimitiveNonOpaque; 2],
        RayProperty::ObjectRayOrigin => [QueryCandidateObjectRayOrigin, QueryCommittedObjectRayOrigin],
        RayProperty::ObjectRayDirection => [QueryCandidateObjectRayDirection, QueryCommittedObjectRayDirection],
        RayProperty::ObjectToWorld => [QueryCandidateObjectToWorld3x4, QueryCommittedObjectToWorld3x4],
        RayProperty::WorldToObject => [QueryCandidateWorldToObject3x4, QueryCommittedWorldToObject3x4],
        RayProperty::Flags => [QueryRayFlags; 2],
        RayProperty::TMin => [QueryRayTMin; 2],
        RayProperty::WorldRayOrigin => [QueryWorldRayOrigin; 2],
        RayProperty::WorldRayDirection => [QueryWorldRayDirection; 2],
    }
}

fn get_hit_object_dx_op(property: HitProperty) -> DxOp {
    match property {
        HitProperty::IsMiss => DxOp::HitIsMiss,
        HitProperty::IsHit => DxOp::HitIsHit,
        HitProperty::IsNop => DxOp::HitIsNop,
        HitProperty::RayFlags => DxOp::HitRayFlags,
        HitProperty::RayTMin => DxOp::HitRayTMin,
        HitProperty::RayTCurrent => DxOp::HitRayTCurrent,
        HitProperty::WorldRayOrigin => DxOp::HitWorldRayOrigin,
        HitProperty::WorldRayDirection => DxOp::HitWorldRayDirection,
        HitProperty::ObjectRayOrigin => DxOp::HitObjectRayOrigin,
        HitProperty::ObjectRayDirection => DxOp::HitObjectRayDirection,
        HitProperty::ObjectToWorld => DxOp::HitObjectToWorld3x4,
        HitProperty::WorldToObject => DxOp::HitWorldToObject3x4,
        HitProperty::GeometryIndex => DxOp::HitGeometryIndex,
        HitProperty::InstanceIndex => DxOp::HitInstanceIndex,
        HitProperty::InstanceId => DxOp::HitInstanceID,
        HitProperty::PrimitiveIndex => DxOp::HitPrimitiveIndex,
        HitProperty::HitKind => DxOp::HitHitKind,
        HitProperty::ShaderTableIndex => DxOp::HitShaderTableIndex,
    }
}

/// Returns the operation that reads the ray system value `op`, one scalar per call.
fn get_ray_state_dx_op(op: Op) -> Option<DxOp> {
    Some(match op {
        Op::DispatchRaysIndex => DxOp::DispatchRaysIndex,
        Op::DispatchRaysDimensions => DxOp::DispatchRaysDimensions,
        Op::WorldRayOrigin => DxOp::WorldRayOrigin,
        Op::WorldRayDirection => DxOp::WorldRayDirection,
        Op::ObjectRayOrigin => DxOp::ObjectRayOrigin,
        Op::ObjectRayDirection => DxOp::ObjectRayDirection,
        Op::ObjectToWorld => DxOp::ObjectToWorld,
        Op::WorldToObject => DxOp::WorldToObject,
        Op::RayTMin => DxOp::RayTMin,
        Op::RayTCurrent => DxOp::RayTCurrent,
        Op::RayFlags => DxOp::RayFlags,
        Op::PrimitiveIndex => DxOp::PrimitiveIndex,
        Op::GeometryIndex => DxOp::GeometryIndex,
        Op::InstanceId => DxOp::InstanceID,
        Op::InstanceIndex => DxOp::InstanceIndex,
        Op::HitKind => DxOp::HitKind,
        _ => return None,
    })
}

impl FunctionContext<'_, '_> {
    /// Calls `dx_op` for each scalar of `ty`, with the row (of a matrix) and the column as the last arguments.
    fn read_ray_state(&mut self, dx_op: DxOp, ty: Type, object: Option<Value>) -> Result<Components> {
        let overload = get_register_type(self.expect_scalar(ty)?);
        let read = |scalar| {
            let row = ty.is_matrix().then(|| self.builder.get_i32(scalar / ty.get_width()));
            let arguments: Components =
                object.into_iter().chain(row).chain([self.builder.get_i32(scalar % ty.get_width())]).collect();
            self.builder.emit_call(dx_op, overload, &arguments)
        };
        Ok((0..ty.get_row_count() * ty.get_width()).map(read).collect())
    }

    /// Returns the function's no-op hit object, which is the value of a zero `dx::HitObject` constant.
    pub(super) fn get_nop_hit_object(&mut self) -> Value {
        *self.nop_hit_object.get_or_insert_with(|| {
            let (ty, operands) = self.builder.build_call_operands(DxOp::HitMakeNop, Types::VOID, &[]);
            self.builder.append_to_prologue(hlslc_llvm::Op::Call, ty, &operands)
        })
    }

    pub(super) fn lower_ray_op(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> LoweringResult {
        let dx = match op {
            Op::TraceRay => DxOp::TraceRay,
            Op::CallShader => DxOp::CallShader,
            Op::ReportHit => DxOp::ReportHit,
            Op::IgnoreHit => DxOp::IgnoreHit,
            Op::AcceptHitAndEndSearch => DxOp::AcceptHitAndEndSearch,
            Op::RayQueryTrace => DxOp::QueryTraceRayInline,
            Op::RayQueryProceed => DxOp::QueryProceed,
            Op::RayQueryAbort => DxOp::QueryAbort,
            Op::RayQueryCommitTriangle => DxOp::QueryCommitNonOpaqueTriangleHit,
            Op::RayQueryCommitProcedural => DxOp::QueryCommitProceduralPrimitiveHit,
            Op::HitObjectTrace => DxOp::HitTraceRay,
            Op::HitObjectInvoke => DxOp::HitInvoke,
            Op::HitObjectFromQuery => DxOp::HitFromRayQuery,
            Op::HitObjectFromQueryWithAttributes => DxOp::HitFromRayQueryWithAttributes,
            Op::HitObjectAttributes => DxOp::HitAttributes,
            Op::HitObjectMakeMiss => DxOp::HitMakeMiss,
            Op::HitObjectWithTableIndex => DxOp::HitSetShaderTableIndex,
            Op::HitObjectRootConstant => DxOp::HitLoadLocalRootTableConstant,
            Op::ReorderThread => DxOp::MaybeReorderThread,
            Op::HitObjectGet => {
                let view::HitObjectGet { hit, property } = view::HitObjectGet::new(operands);
                let hit = self.get_handle(hit)?;
                return self.read_ray_state(get_hit_object_dx_op(property), ty, Some(hit)).map(Some);
            }
            Op::AllocateRayQuery => {
                let query = self.get_object_type(ir::Value::from_inst(self.inst_index))?;
                let dx = if query.query_flags == 0 { DxOp::AllocateRayQuery } else { DxOp::AllocateRayQuery2 };
                let flags = [query.count, query.query_flags.into()].map(|flags| self.builder.get_i32(flags));
                return wrap_scalar_result(self.builder.emit_call(dx, Types::VOID, &flags));
            }
            Op::RayQueryGet => {
                let view::RayQueryGet { query, property, is_committed } = view::RayQueryGet::new(operands);
                let dx = get_ray_query_dx_ops(property)[usize::from(is_committed)];
                let query = self.get_handle(query)?;
                return self.read_ray_state(dx, ty, Some(query)).map(Some);
            }
            _ => return get_ray_state_dx_op(op).map(|dx| self.read_ray_state(dx, ty, None)).transpose(),
        };
        self.lower_direct_call(dx, ty, operands).map(Some)
    }
}
