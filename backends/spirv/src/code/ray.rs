//! Ray-tracing pipelines and ray queries.

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::module_writer::{ModuleWriter, get_component_type};
use hlslc_ir::{Op, RayProperty, Scalar, Stage, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op as Spv, RayFlags, StorageClass};

/// SPIR-V represents a transform as four columns of three components, which is the transpose of the IR type.
const TRANSFORM: Type = Type::new_matrix(Scalar::F32, 4, 3);

impl ModuleWriter<'_> {
    pub fn get_acceleration_structure_type(&mut self) -> Result<Id> {
        if !self.get_stage().is_ray_tracing() {
            self.require_capability(Capability::RayQueryKHR)?;
        }
        Ok(self.binary.intern_type(Spv::TypeAccelerationStructureKHR, &[]))
    }

    /// NV_ray_tracing identifies a payload by location. The ID of `variable` is used as the location.
    fn assign_payload_location(&mut self, variable: Id) -> Id {
        if self.located_payloads.insert(variable) {
            self.binary.decorate(variable, Decoration::Location, &[variable]);
        }
        self.get_u32_constant(variable)
    }
}

impl FunctionContext<'_, '_> {
    /// Loads the ray-tracing built-in that `op` reads. Any other `op` is not supported.
    pub(super) fn load_ray_built_in(&mut self, op: Op, ty: Type) -> Result<Id> {
        let built_in = match op {
            Op::DispatchRaysIndex => BuiltIn::LaunchIdKHR,
            Op::DispatchRaysDimensions => BuiltIn::LaunchSizeKHR,
            Op::WorldRayOrigin => BuiltIn::WorldRayOriginKHR,
            Op::WorldRayDirection => BuiltIn::WorldRayDirectionKHR,
            Op::RayTMin => BuiltIn::RayTminKHR,
            Op::RayTCurrent
                if self.writer.uses_nv_ray_tracing()
                    && matches!(self.writer.get_stage(), Stage::AnyHit | Stage::ClosestHit) =>
            {
                BuiltIn::HitTNV
            }
            Op::RayTCurrent => BuiltIn::RayTmaxKHR,
            Op::RayFlags => BuiltIn::IncomingRayFlagsKHR,
            Op::ObjectRayOrigin => BuiltIn::ObjectRayOriginKHR,
            Op::ObjectRayDirection => BuiltIn::ObjectRayDirectionKHR,
            Op::PrimitiveIndex => BuiltIn::PrimitiveId,
            Op::InstanceId => BuiltIn::InstanceCustomIndexKHR,
            Op::InstanceIndex => BuiltIn::InstanceId,
            Op::HitKind => BuiltIn::HitKindKHR,
            Op::GeometryIndex => BuiltIn::RayGeometryIndexKHR,
            Op::ObjectToWorld => BuiltIn::ObjectToWorldKHR,
            Op::WorldToObject => BuiltIn::WorldToObjectKHR,
            _ => return self.writer.report_unsupported_op(op),
        };
        let id = self.load_built_in(built_in, if ty.is_matrix() { TRANSFORM } else { ty })?;
        if ty.is_matrix() { self.emit_op(Spv::Transpose, ty, &[id]) } else { Ok(id) }
    }

    fn load_acceleration_structure(&mut self, handle: Value) -> Result<Id> {
        let resource = self.resolve_resource(handle)?;
        self.load_descriptor(&resource)
    }

    /// Combines the ray `flags` with the `implied` flags from the ray query's template argument.
    fn emit_ray_flags(&mut self, flags: Value, implied: u32) -> Result<Id> {
        let constant_flags = self.module.constants.get_scalar_bits(flags).map(|bits| bits as u32 | implied);
        if constant_flags.unwrap_or(implied) & (RayFlags::SKIP_TRIANGLES_KHR | RayFlags::SKIP_AAB_BS_KHR).bits() != 0 {
            self.writer.require_capability(Capability::RayTraversalPrimitiveCullingKHR)?;
        }
        if constant_flags.unwrap_or(implied) & RayFlags::FORCE_OPACITY_MICROMAP2_STATE_EXT.bits() != 0 {
            self.writer.require_capability(Capability::RayTracingOpacityMicromapEXT)?;
        }
        Ok(match (constant_flags, self.get_value_id_as(flags, Scalar::U32)?) {
            (Some(flags), _) => self.writer.get_u32_constant(flags),
            (None, flags) if implied == 0 => flags,
            (None, flags) => self.emit_binary_with_constant(Spv::BitwiseOr, Type::U32, flags, implied),
        })
    }

    pub(super) fn emit_ray_call(&mut self, op: Op, operands: &[Value]) -> Result<Id> {
        let is_nv = self.writer.uses_nv_ray_tracing();
        let (instructions, class, mut arguments, payload) = match op {
            Op::IgnoreHit if is_nv => return Ok(self.emit_void_op(Spv::IgnoreIntersectionNV, &[])),
            Op::IgnoreHit => return Ok(self.end_invocation(Spv::IgnoreIntersectionKHR, &[])),
            Op::AcceptHitAndEndSearch if is_nv => return Ok(self.emit_void_op(Spv::TerminateRayNV, &[])),
            Op::AcceptHitAndEndSearch => return Ok(self.end_invocation(Spv::TerminateRayKHR, &[])),
            Op::ReportHit => {
                let view::ReportHit { t, kind, attributes } = view::ReportHit::new(operands);
                let arguments = self.get_value_ids(&[t, kind])?;
                let attributes = self.resolve_address(attributes)?;
                self.copy_to_payload(&attributes, StorageClass::HitAttributeKHR)?;
                if self
                    .writer
                    .variables
                    .used
                    .iter()
                    .filter(|variable| variable.class == StorageClass::HitAttributeKHR)
                    .count()
                    > 1
                {
                    return Err(self.writer.make_error(
                        "Vulkan requires all ReportHit calls in an intersection shader to use the same attribute type",
                    ));
                }
                return self.emit_op(Spv::ReportIntersectionKHR, Type::BOOL, &arguments);
            }
            Op::TraceRay => {
                let ray = view::TraceRay::new(operands);
                let mut arguments = Words::from_slice(&[
                    self.load_acceleration_structure(ray.scene)?,
                    self.emit_ray_flags(ray.flags, 0)?,
                ]);
                arguments.extend(self.get_value_ids(&[ray.mask, ray.hit_offset, ray.hit_stride, ray.miss_index])?);
                arguments.extend(self.get_value_ids(&[ray.origin, ray.t_min, ray.direction, ray.t_max])?);
                ([Spv::TraceRayKHR, Spv::TraceNV], StorageClass::RayPayloadKHR, arguments, ray.payload)
            }
            _ => {
                let view::CallShader { index, payload } = view::CallShader::new(operands);
                let arguments = self.get_value_ids(&[index])?;
                ([Spv::ExecuteCallableKHR, Spv::ExecuteCallableNV], StorageClass::CallableDataKHR, arguments, payload)
            }
        };
        let original = self.resolve_address(payload)?;
        let copy = self.copy_to_payload(&original, class)?;
        arguments.push(if is_nv { self.writer.assign_payload_location(copy.base) } else { copy.base });
        self.emit_void_op(instructions[usize::from(is_nv)], &arguments);
        let result = self.load_value(&copy)?;
        self.store_value(&original, result)?;
        Ok(0)
    }

    pub(super) fn emit_ray_query_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        self.writer.require_capability(Capability::RayQueryKHR)?;
        if op == Op::AllocateRayQuery {
            let query = self.writer.binary.intern_type(Spv::TypeRayQueryKHR, &[]);
            let pointer = self.writer.binary.intern_pointer_type(StorageClass::Function, query);
            let id = self.writer.binary.allocate_id();
            self.locals.push(Spv::Variable, &[pointer, id, StorageClass::Function as u32]);
            return Ok(id);
        }
        let query = self.get_value_id(view::Object::new(operands).handle)?;
        match op {
            Op::RayQueryTrace => {
                let ray = view::RayQueryTrace::new(operands);
                let implied = self.get_object(ray.query)?.count;
                let mut arguments = Words::from_slice(&[
                    query,
                    self.load_acceleration_structure(ray.scene)?,
                    self.emit_ray_flags(ray.flags, implied)?,
                ]);
                arguments.extend(self.get_value_ids(&[ray.mask, ray.origin, ray.t_min, ray.direction, ray.t_max])?);
                Ok(self.emit_void_op(Spv::RayQueryInitializeKHR, &arguments))
            }
            Op::RayQueryProceed => self.emit_op(Spv::RayQueryProceedKHR, Type::BOOL, &[query]),
            Op::RayQueryAbort => Ok(self.emit_void_op(Spv::RayQueryTerminateKHR, &[query])),
            Op::RayQueryCommitTriangle => Ok(self.emit_void_op(Spv::RayQueryConfirmIntersectionKHR, &[query])),
            Op::RayQueryCommitProcedural => {
                let distance = self.get_value_id(view::RayQueryCommitProcedural::new(operands).t)?;
                Ok(self.emit_void_op(Spv::RayQueryGenerateIntersectionKHR, &[query, distance]))
            }
            _ => {
                let view::RayQueryGet { property, is_committed, .. } = view::RayQueryGet::new(operands);
                self.emit_ray_query_property(ty, query, property, is_committed.into())
            }
        }
    }

    fn emit_ray_query_property(&mut self, ty: Type, query: Id, property: RayProperty, committed: u32) -> Result<Id> {
        use RayProperty::*;
        let intersection_opcode = match property {
            Flags => return self.emit_op(Spv::RayQueryGetRayFlagsKHR, ty, &[query]),
            TMin => return self.emit_op(Spv::RayQueryGetRayTMinKHR, ty, &[query]),
            WorldRayOrigin => return self.emit_op(Spv::RayQueryGetWorldRayOriginKHR, ty, &[query]),
            WorldRayDirection => return self.emit_op(Spv::RayQueryGetWorldRayDirectionKHR, ty, &[query]),
            IsProceduralNonOpaque => {
                let is_opaque =
                    self.emit_op(Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR, Type::BOOL, &[query])?;
                let is_non_opaque = self.emit_op(Spv::LogicalNot, Type::BOOL, &[is_opaque])?;
                return self.emit_conversion(is_non_opaque, Type::BOOL, get_component_type(ty));
            }
            Kind => Spv::RayQueryGetIntersectionTypeKHR,
            T => Spv::RayQueryGetIntersectionTKHR,
            InstanceIndex => Spv::RayQueryGetIntersectionInstanceIdKHR,
            InstanceId => Spv::RayQueryGetIntersectionInstanceCustomIndexKHR,
            HitGroupOffset => Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
            GeometryIndex => Spv::RayQueryGetIntersectionGeometryIndexKHR,
            PrimitiveIndex => Spv::RayQueryGetIntersectionPrimitiveIndexKHR,
            Barycentrics => Spv::RayQueryGetIntersectionBarycentricsKHR,
            IsFrontFace => Spv::RayQueryGetIntersectionFrontFaceKHR,
            ObjectRayOrigin => Spv::RayQueryGetIntersectionObjectRayOriginKHR,
            ObjectRayDirection => Spv::RayQueryGetIntersectionObjectRayDirectionKHR,
            ObjectToWorld => Spv::RayQueryGetIntersectionObjectToWorldKHR,
            WorldToObject => Spv::RayQueryGetIntersectionWorldToObjectKHR,
        };
        let operands = [query, self.writer.get_u32_constant(committed)];
        let id = self.emit_op(intersection_opcode, if ty.is_matrix() { TRANSFORM } else { ty }, &operands)?;
        if ty.is_matrix() { self.emit_op(Spv::Transpose, ty, &[id]) } else { Ok(id) }
    }
}
