//! Execution modes.

use crate::built_ins::encode_execution_mode;
use crate::code::FunctionContext;
use crate::features::Extension;
use crate::module_writer::ModuleWriter;
use hlslc_ir::{
    Domain, EntryPoint, InputPrimitive, Partitioning, Stage, StreamTopology, SystemValue, TessellatorOutput,
};
use hlslc_support::Result;
use rspirv::spirv::{Capability, ExecutionMode as Mode, Op as Spv};

impl ModuleWriter<'_> {
    fn has_system_value(&self, entry: &EntryPoint, system_value: SystemValue) -> bool {
        let mut varyings = entry.interface.iter().filter_map(|&id| self.module.globals[id].varying.as_ref());
        varyings.any(|varying| varying.system_value == Some(system_value))
    }
}

impl FunctionContext<'_, '_> {
    pub fn add_mode(&mut self, mode: Mode, operands: &[u32]) {
        self.add_numbered_mode(Spv::ExecutionMode, mode as u32, operands);
    }

    fn add_numbered_mode(&mut self, op: Spv, mode: u32, operands: &[u32]) {
        let mode = (op, [mode].iter().chain(operands).copied().collect());
        if !self.entry.modes.contains(&mode) {
            self.entry.modes.push(mode);
        }
    }

    pub fn add_stage_modes(&mut self, entry: &EntryPoint) -> Result<()> {
        if entry.stage.has_thread_groups() {
            self.add_mode(Mode::LocalSize, &entry.threads);
        }
        match entry.stage {
            Stage::Pixel => self.add_pixel_modes(entry)?,
            Stage::Geometry => self.add_geometry_modes(entry)?,
            Stage::Hull | Stage::Domain => self.add_tessellation_modes(entry)?,
            Stage::Mesh if entry.mesh.max_vertices == 0 || entry.mesh.max_primitives == 0 => {
                return Err(self.writer.make_error(format!(
                    "a Vulkan mesh shader requires 'vertices' and 'indices' outputs, found {} vertices and {} \
                     primitives",
                    entry.mesh.max_vertices, entry.mesh.max_primitives
                )));
            }
            Stage::Mesh => {
                let topologies = [Mode::OutputPoints, Mode::OutputLinesEXT, Mode::OutputTrianglesEXT];
                self.add_mode(topologies[entry.mesh.topology as usize], &[]);
                self.add_mode(Mode::OutputVertices, &[entry.mesh.max_vertices]);
                self.add_mode(Mode::OutputPrimitivesEXT, &[entry.mesh.max_primitives]);
            }
            _ => {}
        }
        Ok(())
    }

    fn add_pixel_modes(&mut self, entry: &EntryPoint) -> Result<()> {
        self.add_mode(Mode::OriginUpperLeft, &[]);
        if entry.early_depth_stencil {
            self.add_mode(Mode::EarlyFragmentTests, &[]);
        }
        for (value, mode) in [
            (SystemValue::Depth, Mode::DepthReplacing),
            (SystemValue::DepthGreaterEqual, Mode::DepthGreater),
            (SystemValue::DepthLessEqual, Mode::DepthLess),
        ] {
            if self.writer.has_system_value(entry, value) {
                self.add_mode(Mode::DepthReplacing, &[]);
                self.add_mode(mode, &[]);
            }
        }
        if entry.wave_ops_include_helper_lanes {
            self.writer.require_capability(Capability::QuadControlKHR)?;
            self.writer.require_extension(Extension::MaximalReconvergence)?;
            self.add_mode(Mode::MaximallyReconvergesKHR, &[]);
            self.add_mode(Mode::RequireFullQuadsKHR, &[]);
        }
        if self.entry.is_interlocked {
            let (mode, capability) = if self.writer.has_system_value(entry, SystemValue::ShadingRate) {
                (Mode::ShadingRateInterlockOrderedEXT, Capability::FragmentShaderShadingRateInterlockEXT)
            } else if self.writer.has_system_value(entry, SystemValue::SampleIndex) {
                (Mode::SampleInterlockOrderedEXT, Capability::FragmentShaderSampleInterlockEXT)
            } else {
                (Mode::PixelInterlockOrderedEXT, Capability::FragmentShaderPixelInterlockEXT)
            };
            self.writer.require_capability(capability)?;
            self.add_mode(mode, &[]);
        }
        Ok(())
    }

    fn add_geometry_modes(&mut self, entry: &EntryPoint) -> Result<()> {
        let input = match entry.geometry.input {
            InputPrimitive::Point => Mode::InputPoints,
            InputPrimitive::Line => Mode::InputLines,
            InputPrimitive::Triangle => Mode::Triangles,
            InputPrimitive::LineAdjacency => Mode::InputLinesAdjacency,
            InputPrimitive::TriangleAdjacency => Mode::InputTrianglesAdjacency,
            InputPrimitive::Patch(point_count) => {
                return Err(self.writer.make_error(format!(
                    "patch inputs to a geometry shader are not supported in Vulkan, found a patch of {point_count} \
                     control points"
                )));
            }
        };
        let output = match entry.geometry.output {
            StreamTopology::Points => Mode::OutputPoints,
            StreamTopology::LineStrip => Mode::OutputLineStrip,
            StreamTopology::TriangleStrip => Mode::OutputTriangleStrip,
        };
        self.add_mode(Mode::OutputVertices, &[entry.geometry.max_vertices]);
        self.add_mode(Mode::Invocations, &[entry.geometry.instance_count.max(1)]);
        self.add_mode(input, &[]);
        self.add_mode(output, &[]);
        Ok(())
    }

    fn add_tessellation_modes(&mut self, entry: &EntryPoint) -> Result<()> {
        let tessellation = entry.tessellation;
        let domain = match tessellation.domain {
            Domain::Isoline => Mode::Isolines,
            Domain::Triangle => Mode::Triangles,
            Domain::Quad => Mode::Quads,
        };
        if tessellation.has_domain {
            self.add_mode(domain, &[]);
        }
        if entry.stage == Stage::Domain {
            return Ok(());
        }
        match tessellation.partitioning {
            _ if !tessellation.has_partitioning => {}
            Partitioning::Integer => self.add_mode(Mode::SpacingEqual, &[]),
            Partitioning::FractionalOdd => self.add_mode(Mode::SpacingFractionalOdd, &[]),
            Partitioning::FractionalEven => self.add_mode(Mode::SpacingFractionalEven, &[]),
            Partitioning::Pow2 => return Err(self.writer.make_error("'pow2' partitioning is not supported in Vulkan")),
        }
        match tessellation.output {
            TessellatorOutput::Point => self.add_mode(Mode::PointMode, &[]),
            TessellatorOutput::TriangleCw => self.add_mode(Mode::VertexOrderCw, &[]),
            TessellatorOutput::TriangleCcw => self.add_mode(Mode::VertexOrderCcw, &[]),
            TessellatorOutput::Line => {}
        }
        self.add_mode(Mode::OutputVertices, &[tessellation.output_points]);
        Ok(())
    }

    /// Adds the execution modes that options and `vk::` attributes request.
    pub fn add_optional_modes(&mut self, entry: &EntryPoint) -> Result<()> {
        if self.options.maximal_reconvergence {
            self.writer.require_extension(Extension::MaximalReconvergence)?;
            self.add_mode(Mode::MaximallyReconvergesKHR, &[]);
        }
        let get_denorm_mode = |is_preserved| if is_preserved { Mode::DenormPreserve } else { Mode::DenormFlushToZero };
        if self.options.ieee_strict {
            self.add_requested_mode(Mode::SignedZeroInfNanPreserve as u32, &[32], false)?;
        }
        if let Some(mode) = self.options.preserve_denormals.map(get_denorm_mode) {
            self.add_requested_mode(mode as u32, &[32], false)?;
        }
        for &mode in &entry.execution_modes {
            self.add_requested_mode(encode_execution_mode(mode), &[], false)?;
        }
        Ok(())
    }

    /// Adds the user-requested execution mode `number`, and the capabilities and extensions that it requires.
    pub fn add_requested_mode(&mut self, number: u32, operands: &[u32], takes_ids: bool) -> Result<()> {
        const STENCIL_MODES: std::ops::RangeInclusive<u32> =
            Mode::StencilRefUnchangedFrontAMD as u32..=Mode::StencilRefLessBackAMD as u32;
        match Mode::from_u32(number) {
            Some(Mode::SignedZeroInfNanPreserve) => {
                self.writer.require_capability(Capability::SignedZeroInfNanPreserve)?
            }
            Some(Mode::DenormPreserve) => self.writer.require_capability(Capability::DenormPreserve)?,
            Some(Mode::DenormFlushToZero) => self.writer.require_capability(Capability::DenormFlushToZero)?,
            Some(Mode::PostDepthCoverage) => self.writer.require_capability(Capability::SampleMaskPostDepthCoverage)?,
            Some(Mode::MaximallyReconvergesKHR) => self.writer.features.add_extension(Extension::MaximalReconvergence),
            Some(Mode::EarlyAndLateFragmentTestsAMD) => self.writer.require_extension(Extension::EarlyAndLateTests)?,
            _ if STENCIL_MODES.contains(&number) => {
                self.writer.require_extension(Extension::EarlyAndLateTests)?;
                self.writer.require_capability(Capability::StencilExportEXT)?;
            }
            _ => {}
        }
        self.add_numbered_mode(if takes_ids { Spv::ExecutionModeId } else { Spv::ExecutionMode }, number, operands);
        Ok(())
    }

    /// Calls [`Self::require_derivative_group`] if its requirements are met. Otherwise a quad is four consecutive
    /// lanes.
    pub fn request_derivative_group(&mut self) -> Result<()> {
        let is_allowed = [Extension::ComputeDerivatives, Extension::ComputeDerivativesNv]
            .map(|extension| self.writer.features.is_extension_allowed(extension));
        let is_multiple_of_four =
            |entry: &EntryPoint| entry.threads.iter().fold(1u32, |product, &size| product.wrapping_mul(size)) % 4 == 0;
        let is_nv_mesh = self.writer.get_stage() != Stage::Compute && self.writer.uses_nv_mesh();
        if is_allowed.contains(&true) && self.writer.entry_point.is_some_and(is_multiple_of_four) && !is_nv_mesh {
            self.require_derivative_group()?;
        }
        Ok(())
    }

    /// Declares the derivative group mode, which defines the threads of a quad outside pixel shaders.
    pub fn require_derivative_group(&mut self) -> Result<()> {
        let Some(entry) = self.writer.entry_point.filter(|entry| entry.stage.has_thread_groups()) else {
            return Ok(());
        };
        let prefers_nv =
            !self.writer.features.is_extension_allowed(Extension::ComputeDerivatives) && entry.stage == Stage::Compute;
        let is_nv = prefers_nv && self.writer.features.is_extension_allowed(Extension::ComputeDerivativesNv);
        self.writer.require_extension(if is_nv {
            Extension::ComputeDerivativesNv
        } else {
            Extension::ComputeDerivatives
        })?;
        let (capability, mode) =
            match entry.threads {
                [x, y, _] if x % 2 == 0 && y % 2 == 0 => {
                    (Capability::ComputeDerivativeGroupQuadsKHR, Mode::DerivativeGroupQuadsKHR)
                }
                [x, y, z] if x.wrapping_mul(y).wrapping_mul(z) % 4 == 0 => {
                    (Capability::ComputeDerivativeGroupLinearKHR, Mode::DerivativeGroupLinearKHR)
                }
                [x, y, z] => return Err(self.writer.make_error(format!(
                    "derivatives require a thread group size that is a multiple of 4, found numthreads({x}, {y}, {z})"
                ))),
            };
        self.writer.require_capability(capability)?;
        self.add_mode(mode, &[]);
        Ok(())
    }
}
