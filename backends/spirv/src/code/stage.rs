//! Stage-specific operations: derivatives, interpolation, discard, barriers and geometry emission.

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::features::Extension;
use crate::formats::format_type_name;
use crate::memory::Address;
use crate::module_writer::{get_component_type, try_map};
use crate::variables::VariableKey;
use hlslc_ir::{BarrierMode, Op, Scalar, Stage, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{BuiltIn, Capability, GlslStd450Op as Glsl, MemorySemantics, Op as Spv, Scope, StorageClass};

impl FunctionContext<'_, '_> {
    pub(super) fn emit_derivative(&mut self, op: Op, ty: Type, operand: Value) -> Result<Id> {
        let instruction = match op {
            Op::Ddx => Spv::DPdx,
            Op::Ddy => Spv::DPdy,
            Op::DdxCoarse => Spv::DPdxCoarse,
            Op::DdyCoarse => Spv::DPdyCoarse,
            Op::DdxFine => Spv::DPdxFine,
            _ => Spv::DPdyFine,
        };
        if !matches!(op, Op::Ddx | Op::Ddy) {
            self.writer.require_capability(Capability::DerivativeControl)?;
        }
        self.require_derivative_group()?;
        let wide = ty.with_scalar(Scalar::F32);
        let value = self.get_value_id_as(operand, Scalar::F32)?;
        let derivative = self.emit_op(instruction, wide, &[value])?;
        self.emit_conversion(derivative, wide, get_component_type(ty))
    }

    pub(super) fn emit_attribute_evaluation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        let view::Evaluate { input, argument } = view::Evaluate::new(operands);
        let mut address = self.resolve_address(input)?;
        let is_per_vertex =
            self.function.find_pointer_root(input).as_global().is_some_and(|id| self.entry.per_vertex.contains(&id));
        if op == Op::AttributeAtVertex
            && is_per_vertex
            && !address.indices.is_empty()
            && let Some(vertex) = argument
        {
            address.indices[0] = self.get_value_id_as(vertex, Scalar::U32)?;
        }
        if is_per_vertex || !ty.is_float() {
            return self.load_value(&address);
        }
        if address.class != StorageClass::Input
            || get_component_type(ty).get_bit_width() != 32
            || self.writer.get_stored_type(&address) != Some(ty)
        {
            return Err(self.writer.make_error(format!(
                "attribute evaluation in SPIR-V requires a stage input with 32-bit float components, found \
                     type '{}' in storage class {:?}",
                format_type_name(self.module, ty),
                address.class
            )));
        }
        self.writer.require_capability(Capability::InterpolationFunction)?;
        let pointer = self.emit_pointer(&address)?;
        match argument {
            None => Ok(self.emit_glsl_op(Glsl::InterpolateAtCentroid, ty, &[pointer])),
            Some(sample) if op == Op::EvaluateAtSample => {
                let sample = self.get_value_id_as(sample, Scalar::U32)?;
                Ok(self.emit_glsl_op(Glsl::InterpolateAtSample, ty, &[pointer, sample]))
            }
            Some(offset) => {
                let integers = Type::new_vector(Scalar::I32, 2);
                let floats = Type::new_vector(Scalar::F32, 2);
                let steps = self.get_value_id_as(offset, Scalar::I32)?;
                let steps = self.emit_bit_field_extract(integers, steps, 0, 4)?;
                let factors = [
                    self.emit_conversion(steps, integers, Scalar::F32)?,
                    self.writer.get_f32_constant(floats, 1.0 / 16.0),
                ];
                let offset = self.emit_op(Spv::FMul, floats, &factors)?;
                Ok(self.emit_glsl_op(Glsl::InterpolateAtOffset, ty, &[pointer, offset]))
            }
        }
    }

    pub(super) fn emit_barrier_operation(&mut self, op: Op, operands: &[Value]) -> Result<Id> {
        if op == Op::Barrier {
            return self.write_barrier(view::Barrier::new(operands).mode);
        }
        let (memory, semantics) = if op == Op::BarrierByType {
            let view::BarrierByType { memory_types, semantics } = view::BarrierByType::new(operands);
            (self.writer.expect_constant(memory_types, "barrier memory type argument")?, semantics)
        } else {
            (BarrierMode::UAV_MEMORY_TYPE, view::BarrierByHandle::new(operands).semantics)
        };
        let semantics = self.writer.expect_constant(semantics, "barrier semantic flags argument")?;
        self.write_barrier(BarrierMode::from_hlsl_flags(memory, semantics))
    }

    fn write_barrier(&mut self, mode: BarrierMode) -> Result<Id> {
        let has_groups = self.writer.get_stage().has_thread_groups();
        let mut semantics = MemorySemantics::empty();
        if mode.intersects(BarrierMode::DEVICE_MEMORY | BarrierMode::GROUP_RESOURCES) {
            semantics |= MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        }
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, mode.contains(BarrierMode::GROUP_MEMORY) && has_groups);
        let is_explicit = self.writer.has_vulkan_memory_model();
        semantics.set(MemorySemantics::OUTPUT_MEMORY, is_explicit && self.writer.get_stage() == Stage::Hull);
        let scope = match semantics.is_empty() {
            true => Scope::Invocation,
            false if mode.contains(BarrierMode::DEVICE_MEMORY) || !has_groups => Scope::Device,
            false => Scope::Workgroup,
        };
        if !semantics.is_empty() {
            semantics |= MemorySemantics::ACQUIRE_RELEASE;
            semantics.set(MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE, is_explicit);
        }
        let operands = [
            self.writer.get_scope_id(Scope::Workgroup),
            self.writer.get_scope_id(scope),
            self.writer.get_u32_constant(semantics.bits()),
        ];
        match mode.contains(BarrierMode::SYNC) {
            true if has_groups || self.writer.get_stage() == Stage::Hull => {
                Ok(self.emit_void_op(Spv::ControlBarrier, &operands))
            }
            true => Err(self.writer.make_error(format!(
                "group synchronization requires a shader stage with thread groups, found a {} shader",
                self.writer.get_stage().name()
            ))),
            false if semantics.is_empty() => Ok(0),
            false => Ok(self.emit_void_op(Spv::MemoryBarrier, &operands[1..])),
        }
    }

    pub(super) fn emit_stage_operation(&mut self, op: Op, operands: &[Value]) -> Result<Id> {
        match op {
            Op::Discard => {
                let view::Condition { condition } = view::Condition::new(operands);
                if self.module.constants.get_scalar_bits(condition) == Some(1) {
                    self.emit_discard(true)?;
                } else {
                    let condition = self.get_value_id(condition)?;
                    self.emit_if_then(condition, |this| this.emit_discard(false))?;
                }
            }
            Op::IsHelperLane => return self.emit_is_helper_lane(Type::BOOL),
            Op::EmitVertex | Op::EndPrimitive => {
                let has_streams = self.writer.entry_point.is_some_and(|entry| entry.geometry.stream_count > 1);
                let stream =
                    if has_streams { Some(self.get_value_id(view::Stream::new(operands).stream)?) } else { None };
                let instructions =
                    [[Spv::EndPrimitive, Spv::EndStreamPrimitive], [Spv::EmitVertex, Spv::EmitStreamVertex]];
                self.emit_void_op(
                    instructions[usize::from(op == Op::EmitVertex)][usize::from(has_streams)],
                    stream.as_slice(),
                );
            }
            Op::SetMeshOutputCounts => {
                let mesh = self.writer.entry_point.map(|entry| entry.mesh).unwrap_or_default();
                let exceeds = |(&count, max_count): (&Value, u32)| {
                    self.module.constants.get_scalar_bits(count) > Some(max_count.into())
                };
                if !self.writer.uses_nv_mesh()
                    && operands.iter().zip([mesh.max_vertices, mesh.max_primitives]).any(exceeds)
                {
                    return Err(self.writer.make_error(format!(
                        "SetMeshOutputCounts arguments exceed the declared sizes of the output arrays ({} \
                         vertices, {} primitives)",
                        mesh.max_vertices, mesh.max_primitives
                    )));
                }
                let view::SetMeshOutputCounts { vertex_count, primitive_count } =
                    view::SetMeshOutputCounts::new(operands);
                let counts =
                    try_map([vertex_count, primitive_count], |count| self.get_value_id_as(count, Scalar::U32))?;
                if self.writer.uses_nv_mesh() {
                    self.store_built_in(BuiltIn::PrimitiveCountNV, counts[1])?
                } else {
                    _ = self.emit_void_op(Spv::SetMeshOutputsEXT, &counts)
                }
            }
            _ => self.emit_dispatch_mesh(operands)?,
        }
        Ok(0)
    }

    /// Emits a discard and returns whether it terminated the block. If `has_successor` is true, a new block is started.
    fn emit_discard(&mut self, has_successor: bool) -> Result<bool> {
        let uses_demotion = self.writer.features.is_extension_allowed(Extension::Demote) || self.queries_helper_lanes();
        if uses_demotion {
            self.declare_demotion()?;
            self.emit_void_op(Spv::DemoteToHelperInvocation, &[]);
        } else if self.is_in_continuing() {
            // `OpKill` is not allowed in a continue construct, but a call to a function that contains it is.
            let function = *self.writer.kill_function.get_or_insert_with(|| self.writer.binary.allocate_id());
            self.emit_op(Spv::FunctionCall, Type::VOID, &[function])?;
        } else if has_successor {
            let always = self.writer.get_splat_constant(Type::BOOL, 1);
            self.emit_if_then(always, |this| this.emit_discard(false))?;
        } else {
            self.emit_void_op(Spv::Kill, &[]);
            return Ok(true);
        }
        Ok(false)
    }

    /// Whether the module declares demotion regardless of the options, because it reads the helper lane state.
    fn queries_helper_lanes(&self) -> bool {
        self.module.functions.values().iter().any(|function| function.ops.contains(Op::IsHelperLane))
            || self.module.globals.iter().any(|(id, _)| self.writer.is_helper_invocation_input(id))
    }

    fn declare_demotion(&mut self) -> Result<()> {
        if self.writer.features.is_extension_allowed(Extension::Demote) {
            return self.writer.require_capability(Capability::DemoteToHelperInvocation);
        }
        self.writer.features.add_capability(Capability::DemoteToHelperInvocation as u32);
        self.writer.features.add_named_extension(Extension::Demote.name());
        Ok(())
    }

    pub fn emit_is_helper_lane(&mut self, ty: Type) -> Result<Id> {
        if self.writer.get_stage() != Stage::Pixel {
            return Ok(self.writer.get_splat_constant(ty, 0));
        }
        self.declare_demotion()?;
        let is_helper = self.emit_op(Spv::IsHelperInvocationEXT, Type::BOOL, &[])?;
        self.emit_conversion(is_helper, Type::BOOL, get_component_type(ty))
    }

    fn store_built_in(&mut self, built_in: BuiltIn, value: Id) -> Result<()> {
        let address = self.get_built_in_address(built_in, StorageClass::Output, Type::U32)?;
        self.store_value(&address, value)
    }

    /// Copies `source` into the payload variable of storage class `class`, and returns that variable's address.
    pub(super) fn copy_to_payload(&mut self, source: &Address, class: StorageClass) -> Result<Address> {
        let variable = self.writer.get_or_declare_variable(VariableKey::Payload(class, source.ty), |this| {
            let ty = this.get_type_id(source.ty)?;
            Ok(this.declare_variable(class, ty, "payload", None))
        })?;
        let address = Address::from_variable(variable, source.ty);
        let value = self.load_value(source)?;
        self.store_value(&address, value)?;
        Ok(address)
    }

    fn emit_dispatch_mesh(&mut self, operands: &[Value]) -> Result<()> {
        let dispatch = view::DispatchMesh::new(operands);
        let mut arguments: Words = [dispatch.x, dispatch.y, dispatch.z]
            .iter()
            .map(|&count| self.get_value_id_as(count, Scalar::U32))
            .collect::<Result<_>>()?;
        let payload = self.resolve_address(dispatch.payload)?;
        self.write_barrier(BarrierMode::SYNC | BarrierMode::GROUP_MEMORY)?;
        if !self.writer.uses_nv_mesh() {
            let class = StorageClass::TaskPayloadWorkgroupEXT;
            arguments.push(if payload.class == class {
                payload.base
            } else {
                self.copy_to_payload(&payload, class)?.base
            });
            self.end_invocation(Spv::EmitMeshTasksEXT, &arguments);
            return Ok(());
        }
        let Some(global) = dispatch.payload.as_global() else {
            return Err(self
                .writer
                .make_error("DispatchMesh payload must be a groupshared variable with NV_mesh_shader"));
        };
        let outputs = self.writer.get_split_payload_address(global, 0, payload.ty)?;
        let value = self.load_value(&payload)?;
        self.store_value(&outputs, value)?;
        let area = self.emit_op(Spv::IMul, Type::U32, &arguments[..2])?;
        let count = self.emit_op(Spv::IMul, Type::U32, &[area, arguments[2]])?;
        self.store_built_in(BuiltIn::TaskCountNV, count)
    }
}
