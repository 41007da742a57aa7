//! The entry point's signature: an argument for each input, and a struct of the outputs.

use crate::function::{ExpressionHandle, FunctionContext};
use crate::uniformity::find_uniform_loads;
use hlslc_ir::{Global, GlobalId, Interpolation, Stage, Storage, SystemValue, Varying};
use hlslc_support::Result;
use naga::{Binding, BuiltIn, EarlyDepthTest, Expression, Handle, Sampling, ShaderStage, Statement, StructMember};

impl FunctionContext<'_, '_> {
    pub fn write_entry_point(mut self) -> Result<naga::EntryPoint> {
        let entry = self.entry;
        let is_library = self.module.stage == Stage::Library;
        let name = match self.writer.options.entry_point_name {
            Some(name) if !is_library => name.to_owned(),
            _ => self.module.names[entry.name].to_owned(),
        };
        if self.writer.options.is_for_browser {
            self.uniform_loads = find_uniform_loads(self.module, self.source)?;
        }
        let (inputs, outputs): (Vec<GlobalId>, Vec<GlobalId>) =
            entry.interface.iter().partition(|&&id| self.module.globals[id].storage == Storage::Input);
        for id in inputs {
            let StructMember { name, ty, binding, .. } = self.describe_stage_variable(&self.module.globals[id])?;
            let argument = self.get_argument(naga::FunctionArgument { name, ty, binding });
            self.globals.insert(id, argument);
        }
        self.declare_outputs(&outputs)?;
        self.write_statements(0)?;
        match self.block.last() {
            Some(Statement::Return { value: None }) => self.block.cull(self.block.len() - 1..),
            Some(Statement::Return { .. }) => {}
            // WGSL does not know that the end of the function is unreachable.
            _ => self.write_return(),
        }
        let stage = match entry.stage {
            Stage::Vertex => ShaderStage::Vertex,
            Stage::Pixel => ShaderStage::Fragment,
            _ => ShaderStage::Compute,
        };
        Ok(naga::EntryPoint {
            stage,
            early_depth_test: (entry.early_depth_stencil && stage == ShaderStage::Fragment)
                .then_some(EarlyDepthTest::Force),
            workgroup_size: if stage == ShaderStage::Compute { entry.threads } else { [0; 3] },
            workgroup_size_overrides: None,
            function: naga::Function { name: Some(name.clone()), body: self.block, ..self.function },
            name,
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        })
    }

    /// Returns the value of the argument with the binding of `argument`, which is added on first use.
    fn get_argument(&mut self, argument: naga::FunctionArgument) -> ExpressionHandle {
        let arguments = &mut self.function.arguments;
        let index = arguments.iter().position(|other| other.binding == argument.binding).unwrap_or_else(|| {
            arguments.push(argument);
            arguments.len() - 1
        });
        self.declare_expression(Expression::FunctionArgument(index as u32))
    }

    /// Returns the value of a built-in input that no parameter declares.
    pub fn get_built_in_argument(&mut self, name: &str, built_in: BuiltIn, ty: Handle<naga::Type>) -> ExpressionHandle {
        self.get_argument(naga::FunctionArgument {
            name: Some(name.to_owned()),
            ty,
            binding: Some(Binding::BuiltIn(built_in)),
        })
    }

    fn declare_outputs(&mut self, outputs: &[GlobalId]) -> Result<()> {
        if outputs.is_empty() {
            return Ok(());
        }
        let members = outputs.iter().map(|&id| self.describe_stage_variable(&self.module.globals[id]));
        let members = members.collect::<Result<_>>()?;
        let name = if self.entry.stage == Stage::Vertex { "VertexOutput" } else { "FragmentOutput" };
        let ty = self.writer.declare_struct(name.to_owned(), members)?;
        self.function.result = Some(naga::FunctionResult { ty, binding: None });
        let base = self.add_local("output", ty);
        self.outputs = Some(base);
        for (index, &id) in (0..).zip(outputs) {
            let pointer = self.add_expression(Expression::AccessIndex { base, index }, &[]);
            self.globals.insert(id, pointer);
        }
        Ok(())
    }

    pub fn write_return(&mut self) {
        let value = self.outputs.map(|pointer| self.add_expression(Expression::Load { pointer }, &[]));
        self.add_statement(Statement::Return { value });
    }

    fn describe_stage_variable(&mut self, global: &Global) -> Result<StructMember> {
        let Some(binding) = global.varying.as_ref().and_then(|varying| convert_binding(global, varying)) else {
            return Err(self.writer.make_internal_error("a stage variable has neither a location nor a built-in"));
        };
        let name = Some(self.writer.format_name(global.name));
        Ok(StructMember { name, ty: self.writer.get_type(global.ty)?, binding: Some(binding), offset: 0 })
    }
}

fn convert_binding(global: &Global, varying: &Varying) -> Option<Binding> {
    let mode = varying.interpolation;
    let Some((location, _)) = varying.location else { return find_built_in(global, varying).map(Binding::BuiltIn) };
    let (interpolation, sampling) = match mode {
        _ if !varying.point.is_interpolated() => (None, None),
        Interpolation::Constant => (Some(naga::Interpolation::Flat), None),
        _ => {
            let interpolation =
                if mode.is_no_perspective() { naga::Interpolation::Linear } else { naga::Interpolation::Perspective };
            let sampling = match mode {
                _ if mode.is_centroid() => Sampling::Centroid,
                _ if mode.is_sample() => Sampling::Sample,
                _ => Sampling::Center,
            };
            (Some(interpolation), Some(sampling))
        }
    };
    Some(Binding::Location { location, interpolation, sampling, blend_src: varying.blend_index, per_primitive: false })
}

fn find_built_in(global: &Global, varying: &Varying) -> Option<BuiltIn> {
    use SystemValue::*;
    if varying.built_in == Some(hlslc_ir::VkBuiltIn::PointSize) {
        return Some(BuiltIn::PointSize);
    }
    Some(match varying.system_value? {
        VertexId => BuiltIn::VertexIndex,
        InstanceId => BuiltIn::InstanceIndex,
        Position => BuiltIn::Position { invariant: global.precise && global.storage == Storage::Output },
        ClipDistance => BuiltIn::ClipDistances,
        PrimitiveId => BuiltIn::PrimitiveIndex,
        SampleIndex => BuiltIn::SampleIndex,
        IsFrontFace => BuiltIn::FrontFacing,
        Coverage => BuiltIn::SampleMask,
        Depth | DepthLessEqual | DepthGreaterEqual => BuiltIn::FragDepth,
        DispatchThreadId => BuiltIn::GlobalInvocationId,
        GroupId => BuiltIn::WorkGroupId,
        GroupIndex => BuiltIn::LocalInvocationIndex,
        GroupThreadId => BuiltIn::LocalInvocationId,
        ViewId => BuiltIn::ViewIndex,
        Barycentrics => BuiltIn::Barycentric { perspective: !varying.interpolation.is_no_perspective() },
        _ => return None,
    })
}
