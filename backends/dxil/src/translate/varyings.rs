//! Stage inputs and outputs, and stage-specific operations.

use super::lvalue::{Index, LValue, Memory, ROW_BYTES};
use super::variables::get_storage_scalar;
use super::{FunctionContext, LoweringResult};
use crate::builder::{Components, get_register_type};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, GlobalId, Interpretation, Op, Scalar, SignaturePoint, SystemValue, Type, view};
use hlslc_llvm::{Types, Value};
use hlslc_support::{Result, bail, ensure};

const COLUMN_BYTES: u32 = ROW_BYTES / 4;

#[derive(Clone, Copy)]
pub struct Varying {
    global: GlobalId,
    /// Whether the next index selects a vertex, a control point or a primitive.
    expects_vertex_index: bool,
    vertex: Option<Value>,
    /// The ID of the signature element, and whether each row has a separate element.
    element: Option<(u32, bool)>,
}

/// Returns the operation that reads `value`, a system value that is absent from signatures or is only a shadow element.
fn get_system_value_dx_op(value: SystemValue) -> Option<DxOp> {
    Some(match value {
        SystemValue::OutputControlPointId => DxOp::OutputControlPointID,
        SystemValue::DomainLocation => DxOp::DomainLocation,
        SystemValue::PrimitiveId => DxOp::PrimitiveID,
        SystemValue::GsInstanceId => DxOp::GSInstanceID,
        SystemValue::SampleIndex => DxOp::SampleIndex,
        SystemValue::Coverage => DxOp::Coverage,
        SystemValue::InnerCoverage => DxOp::InnerCoverage,
        SystemValue::DispatchThreadId => DxOp::ThreadId,
        SystemValue::GroupId => DxOp::GroupId,
        SystemValue::GroupIndex => DxOp::FlattenedThreadIdInGroup,
        SystemValue::GroupThreadId => DxOp::ThreadIdInGroup,
        SystemValue::ViewId => DxOp::ViewID,
        SystemValue::StartVertexLocation => DxOp::StartVertexLocation,
        SystemValue::StartInstanceLocation => DxOp::StartInstanceLocation,
        _ => return None,
    })
}

impl<'a> FunctionContext<'_, 'a> {
    fn get_varying_info(&self, varying: &Varying) -> Option<&'a ir::Varying> {
        self.module.globals[varying.global].varying.as_ref()
    }

    pub(super) fn lower_varying_lvalue(&mut self, global: GlobalId) -> Result<LValue> {
        let Some(entry) = self.entry_index else {
            bail!(self.builder.get_span(), "stage inputs and outputs can be accessed only in an entry point")
        };
        let source = &self.module.globals[global];
        let element =
            self.writer.signatures[entry].find_element(global).map(|element| (element.id, element.split_count > 1));
        // A mesh shader's indices have no semantic.
        let (expects_vertex_index, row_major) =
            source.varying.as_ref().map_or((true, true), |info| (info.point.is_arrayed(), info.row_major));
        Ok(LValue::new(
            Memory::Varying(Varying { global, expects_vertex_index, vertex: None, element }),
            source.ty,
            row_major,
        ))
    }

    pub(super) fn project_varying(&mut self, parent: &LValue, element: &mut LValue, index: Index) -> Option<()> {
        let Memory::Varying(varying) = &mut element.memory else { return None };
        let count = self.module.types.get_element_count(parent.ty);
        // The validator rejects a constant index past the end, which unrolling can produce in code that never executes.
        let index =
            if matches!(index, Index::Constant(number) if number >= count) { Index::Constant(0) } else { index };
        if std::mem::take(&mut varying.expects_vertex_index) {
            varying.vertex = Some(parent.offset.add_scaled_index(self.builder, index, 1).emit_value(self.builder));
            return Some(());
        }
        let stride = if parent.ty.is_matrix() {
            let (row_stride, column_stride) =
                if parent.row_major { (ROW_BYTES, COLUMN_BYTES) } else { (COLUMN_BYTES, ROW_BYTES) };
            element.component_stride = Some(column_stride);
            row_stride
        } else if parent.ty.is_numeric() {
            parent.component_stride.unwrap_or(COLUMN_BYTES)
        } else {
            let (leaf, count) = self.module.types.strip_arrays(element.ty);
            let rows = if !leaf.is_matrix() || parent.row_major { leaf.get_row_count() } else { leaf.get_width() };
            count * rows * ROW_BYTES
        };
        let is_indexable = stride % ROW_BYTES == 0 && varying.element.is_some_and(|(_, is_split)| !is_split);
        if matches!(index, Index::Dynamic(_)) && !is_indexable {
            return None;
        }
        element.offset = parent.offset.add_scaled_index(self.builder, index, stride);
        Some(())
    }

    /// Returns the element ID, row and column of the scalar `lvalue` in its signature.
    fn emit_signature_coordinates(&mut self, varying: &Varying, lvalue: &LValue) -> Result<Components> {
        let Some((id, is_split)) = varying.element else {
            bail!(
                self.builder.get_span(),
                "operation requires a signature element, but the value is not part of a signature"
            );
        };
        let (row, byte) = lvalue.offset.emit_row_and_byte_offset(self.builder);
        let (id, row) =
            if is_split { (id + lvalue.offset.constant / ROW_BYTES, self.builder.get_i32(0)) } else { (id, row) };
        Ok(Components::from_slice(&[self.builder.get_i32(id), row, self.builder.get_i32(byte / COLUMN_BYTES)]))
    }

    pub(super) fn load_varying(&mut self, varying: &Varying, lvalue: &LValue) -> Result<Value> {
        let scalar = self.expect_scalar(lvalue.ty)?;
        let Some(description) = self.get_varying_info(varying) else {
            bail!(self.builder.get_span(), "mesh shader output indices cannot be read")
        };
        if matches!(description.get_interpretation(), Interpretation::NotInSignature | Interpretation::Shadow) {
            // The only remaining system value is `SV_CullPrimitive`, which is false because a culled primitive has no
            // pixels.
            let Some(dx_op) = description.system_value.and_then(get_system_value_dx_op) else {
                return Ok(self.builder.get_constant(scalar, 0));
            };
            let read = if dx_op == DxOp::DomainLocation { Scalar::F32 } else { Scalar::U32 };
            let component = self.builder.get_i32(lvalue.offset.constant % ROW_BYTES / COLUMN_BYTES);
            let value = self.builder.emit_call(dx_op, get_register_type(read), &[component]);
            return Ok(self.builder.emit_conversion(read, scalar, value));
        }
        let dx_op = match description.point {
            SignaturePoint::HullControlPointOut => DxOp::LoadOutputControlPoint,
            SignaturePoint::DomainIn => DxOp::LoadPatchConstant,
            point if point.is_output() => {
                bail!(self.builder.get_span(), "reading {} is not supported in DXIL", point.get_description())
            }
            _ => DxOp::LoadInput,
        };
        let mut arguments = self.emit_signature_coordinates(varying, lvalue)?;
        arguments.extend(varying.vertex);
        let value = self.builder.emit_call(dx_op, get_register_type(get_storage_scalar(scalar)), &arguments);
        Ok(self.builder.emit_conversion(get_storage_scalar(scalar), scalar, value))
    }

    fn store_indices(&mut self, lvalues: &[LValue], components: &[Value]) -> Result<()> {
        let Memory::Varying(varying) = &lvalues[0].memory else { return Ok(()) };
        let width = self.module.types.get_element_type(self.module.globals[varying.global].ty, 0).get_width() as usize;
        ensure!(
            components.len().is_multiple_of(width),
            self.builder.get_span(),
            "all vertex indices of a primitive must be written in a single assignment"
        );
        for (lvalue, vertex_indices) in lvalues.iter().step_by(width).zip(components.chunks(width)) {
            if let Memory::Varying(Varying { vertex: Some(primitive), .. }) = lvalue.memory {
                let mut arguments = Components::from_slice(&[primitive]);
                arguments.extend_from_slice(vertex_indices);
                arguments.resize(4, self.builder.get_i32(0));
                self.builder.emit_call(DxOp::EmitIndices, Types::VOID, &arguments);
            }
        }
        Ok(())
    }

    pub(super) fn store_varyings(&mut self, lvalues: &[LValue], components: &[Value]) -> Result<()> {
        for (lvalue, &component) in lvalues.iter().zip(components) {
            let Memory::Varying(varying) = &lvalue.memory else { continue };
            let dx_op = match self.get_varying_info(varying).map(|info| info.point) {
                None => return self.store_indices(lvalues, components),
                Some(SignaturePoint::PatchConstantOut) => DxOp::StorePatchConstant,
                Some(SignaturePoint::MeshVertexOut) => DxOp::StoreVertexOutput,
                Some(SignaturePoint::MeshPrimitiveOut) => DxOp::StorePrimitiveOutput,
                Some(point) if point.is_output() => DxOp::StoreOutput,
                Some(point) => bail!(self.builder.get_span(), "{} cannot be written", point.get_description()),
            };
            let scalar = self.expect_scalar(lvalue.ty)?;
            let mut arguments = self.emit_signature_coordinates(varying, lvalue)?;
            arguments.push(self.builder.emit_conversion(scalar, get_storage_scalar(scalar), component));
            arguments.extend(varying.vertex);
            self.builder.emit_call_with_reuse(
                crate::builder::Reuse::Never,
                dx_op,
                get_register_type(get_storage_scalar(scalar)),
                &arguments,
            );
        }
        Ok(())
    }

    /// Evaluates a pixel shader input at a position other than the default, or at a vertex.
    fn lower_attribute_evaluation(&mut self, dx_op: DxOp, operands: &[ir::Value]) -> Result<Components> {
        let view::Evaluate { input, argument } = view::Evaluate::new(operands);
        let span = self.builder.get_span();
        ensure!(
            self.module.types.get_pointee(self.get_type(input)).is_some(),
            span,
            "attribute evaluation requires a shader input as its operand"
        );
        let (lvalue, path) = self.resolve_pointer(input)?;
        let extra: Components =
            argument.map(|argument| self.get_components_as(Scalar::I32, argument)).unwrap_or_default();
        let Memory::Varying(varying) = lvalue.memory else {
            bail!(span, "attribute evaluation requires a shader input as its operand")
        };
        let element = self.entry_index.and_then(|entry| self.writer.signatures[entry].find_element(varying.global));
        let is_flat = element.is_none_or(|element| element.interpolation == ir::Interpolation::Constant);
        if dx_op == DxOp::AttributeAtVertex {
            ensure!(
                is_flat,
                span,
                "'GetAttributeAtVertex' requires a 'nointerpolation' input, found {:?} interpolation",
                element.map(|element| element.interpolation).unwrap_or_default()
            );
        } else {
            ensure!(!is_flat, span, "attribute evaluation is not allowed on a 'nointerpolation' input");
            let is_position = element.is_some_and(|element| element.system_value == Some(SystemValue::Position));
            ensure!(!is_position, span, "attribute evaluation is not allowed on 'SV_Position'");
        }
        self.load_path(lvalue, &path, &mut |this, lvalue| {
            let mut components = Components::new();
            for lvalue in this.collect_scalar_lvalues(lvalue)? {
                let (Memory::Varying(varying), Some(scalar)) = (&lvalue.memory, lvalue.ty.get_scalar()) else {
                    continue;
                };
                let mut arguments = this.emit_signature_coordinates(varying, &lvalue)?;
                arguments.extend_from_slice(&extra);
                let value = this.builder.emit_call(dx_op, get_register_type(get_storage_scalar(scalar)), &arguments);
                components.push(this.builder.emit_conversion(get_storage_scalar(scalar), scalar, value));
            }
            Ok(components)
        })
    }

    pub(super) fn lower_stage_op(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> LoweringResult {
        let dx_op = match op {
            Op::EvaluateAtCentroid => return self.lower_attribute_evaluation(DxOp::EvalCentroid, operands).map(Some),
            Op::EvaluateAtSample => return self.lower_attribute_evaluation(DxOp::EvalSampleIndex, operands).map(Some),
            Op::EvaluateSnapped => return self.lower_attribute_evaluation(DxOp::EvalSnapped, operands).map(Some),
            Op::AttributeAtVertex => {
                return self.lower_attribute_evaluation(DxOp::AttributeAtVertex, operands).map(Some);
            }
            Op::RenderTargetSampleCount => DxOp::RenderTargetGetSampleCount,
            Op::RenderTargetSamplePosition => DxOp::RenderTargetGetSamplePosition,
            Op::EmitVertex => DxOp::EmitStream,
            Op::EndPrimitive => DxOp::CutStream,
            Op::SetMeshOutputCounts => DxOp::SetMeshOutputCounts,
            Op::DispatchMesh => DxOp::DispatchMesh,
            _ => return Ok(None),
        };
        self.lower_direct_call(dx_op, ty, operands).map(Some)
    }

    /// Calls `dx_op` with the components of `operands`. The overload is the type of the pointer operand, if any, or
    /// else the result type.
    pub(super) fn lower_direct_call(&mut self, dx_op: DxOp, ty: Type, operands: &[ir::Value]) -> Result<Components> {
        let mut arguments = Components::new();
        let mut overload = ty.get_scalar().map_or(Types::VOID, get_register_type);
        for &operand in operands {
            match self.module.types.get_kind(self.get_type(operand)) {
                ir::TypeKind::Pointer(_) => {
                    let pointer = self.lower_pointer_argument(operand)?;
                    overload = self.builder.get_type(pointer);
                    arguments.push(pointer);
                }
                ir::TypeKind::Object(_) => arguments.push(self.get_handle(operand)?),
                ir::TypeKind::Void => arguments.push(self.get_u32_operand(operand)),
                _ => arguments.extend(self.get_components(operand)),
            }
        }
        let call = self.builder.emit_call(dx_op, overload, &arguments);
        Ok(if ty.is_vector() {
            self.builder.extract_fields(call, ty.get_width())
        } else {
            Components::from_slice(&[call])
        })
    }
}
