//! The attributes of an entry point.

use super::{CallGraphWalker, EntryChecker};
use crate::AttributeKind::{self, *};
use crate::{Argument, Attribute, FunctionId, Modifiers, Program, Variable, get_u32_argument};
use hlslc_ir::{
    Domain, EntryPoint, ExecutionMode, MeshTopology, Partitioning, Stage, Stages, TargetInfo, TessellatorOutput,
    WaveSize,
};
use hlslc_support::{Result, Warning, bail, ensure};

const THREAD_GROUP_STAGES: Stages =
    Stages::from_slice(&[Stage::Compute, Stage::Mesh, Stage::Amplification, Stage::Node]);
const HULL: Stages = Stages::from_slice(&[Stage::Hull]);
const GEOMETRY: Stages = Stages::from_slice(&[Stage::Geometry]);
const NODE: Stages = Stages::from_slice(&[Stage::Node]);
const NONE: Stages = Stages::from_slice(&[]);
const TESSELLATION: Stages = Stages::from_slice(&[Stage::Hull, Stage::Domain]);
const TOPOLOGY: Stages = Stages::from_slice(&[Stage::Hull, Stage::Mesh]);

/// `(attribute, stages that allow it, stages that require it)`.
const STAGE_RULES: &[(AttributeKind, Stages, Stages)] = &[
    (NumThreads, THREAD_GROUP_STAGES, Stages::from_slice(&[Stage::Compute, Stage::Mesh, Stage::Amplification])),
    (WaveSize, Stages::from_slice(&[Stage::Compute, Stage::Node]), NONE),
    (EarlyDepthStencil, Stages::PIXEL, NONE),
    (ClipPlanes, Stages::from_slice(&[Stage::Vertex]), NONE),
    (MaxVertexCount, GEOMETRY, GEOMETRY),
    (Instance, GEOMETRY, NONE),
    (PatchConstantFunc, HULL, HULL),
    (OutputTopology, Stages::ALL, TOPOLOGY),
    (OutputControlPoints, HULL, HULL),
    (AttributeKind::Domain, TESSELLATION, TESSELLATION),
    (AttributeKind::Partitioning, Stages::ALL, HULL),
    (MaxTessFactor, HULL, NONE),
    (NodeLaunch, NODE, NONE),
    (NodeIsProgramEntry, NODE, NONE),
    (NodeId, NODE, NONE),
    (NodeLocalRootArgumentsTableIndex, NODE, NONE),
    (NodeShareInputOf, NODE, NONE),
    (NodeDispatchGrid, NODE, NONE),
    (NodeMaxDispatchGrid, NODE, NONE),
    (NodeMaxRecursionDepth, NODE, NONE),
];

/// Pixel shader attributes and the execution modes that they map to.
const PIXEL_MODES: &[(AttributeKind, ExecutionMode)] = &[
    (VkDepthUnchanged, ExecutionMode::DepthUnchanged),
    (VkPostDepthCoverage, ExecutionMode::PostDepthCoverage),
    (VkEarlyAndLateTests, ExecutionMode::EarlyAndLateTests),
    (VkStencilRefUnchangedFront, ExecutionMode::StencilRefUnchangedFront),
    (VkStencilRefGreaterEqualFront, ExecutionMode::StencilRefGreaterEqualFront),
    (VkStencilRefLessEqualFront, ExecutionMode::StencilRefLessEqualFront),
    (VkStencilRefUnchangedBack, ExecutionMode::StencilRefUnchangedBack),
    (VkStencilRefGreaterEqualBack, ExecutionMode::StencilRefGreaterEqualBack),
    (VkStencilRefLessEqualBack, ExecutionMode::StencilRefLessEqualBack),
];

const DOMAINS: &[(&str, Domain)] = &[("isoline", Domain::Isoline), ("tri", Domain::Triangle), ("quad", Domain::Quad)];
const PARTITIONINGS: &[(&str, Partitioning)] = &[
    ("integer", Partitioning::Integer),
    ("pow2", Partitioning::Pow2),
    ("fractional_odd", Partitioning::FractionalOdd),
    ("fractional_even", Partitioning::FractionalEven),
];
const TESSELLATOR_OUTPUTS: &[(&str, TessellatorOutput)] = &[
    ("point", TessellatorOutput::Point),
    ("line", TessellatorOutput::Line),
    ("triangle_cw", TessellatorOutput::TriangleCw),
    ("triangle_ccw", TessellatorOutput::TriangleCcw),
];
const MESH_TOPOLOGIES: &[(&str, MeshTopology)] = &[
    ("line", MeshTopology::Line),
    ("triangle", MeshTopology::Triangle),
    ("point", MeshTopology::Point),
    // DXIL also accepts these and leaves the topology undefined, as it does for `point`.
    ("triangle_cw", MeshTopology::Point),
    ("triangle_ccw", MeshTopology::Point),
];

/// Returns integer argument `index` of `attribute`, which must be in `min..=max`.
pub(super) fn get_argument_in_range(attribute: &Attribute, index: usize, min: u32, max: u32) -> Result<u32> {
    let value = attribute.get_int_argument(index).unwrap_or(0);
    let name = attribute.kind.name();
    let is_in_range = (min.into()..=max.into()).contains(&value);
    ensure!(is_in_range, attribute.span, "'{name}' argument {value} is out of range [{min}, {max}]");
    Ok(value as u32)
}

/// Checks that function `id` has only attributes valid for `stage`, and no conflicting duplicates.
pub(super) fn check_stage_attributes(
    program: &Program,
    id: FunctionId,
    stage: Stage,
    target: &TargetInfo,
) -> Result<()> {
    let attributes = &program.annotations[program.functions[id].result.annotations].attributes;
    for (index, attribute) in attributes.iter().enumerate() {
        let Some(&(kind, allowed, _)) = STAGE_RULES.iter().find(|rule| rule.0 == attribute.kind) else { continue };
        let span = attribute.span;
        let name = kind.name();
        let is_ignored = target.ignores_inapplicable_attributes && allowed != NODE && kind != WaveSize;
        ensure!(
            allowed.contains(stage) || is_ignored,
            span,
            "attribute '{name}' is not allowed on a {} shader",
            stage.name()
        );
        let conflicts = |other: &Attribute| other.kind == WaveSize && other.arguments != attribute.arguments;
        ensure!(
            kind != WaveSize || !attributes[index + 1..].iter().any(conflicts),
            span,
            "conflicting '{name}' attributes"
        );
    }
    Ok(())
}

impl EntryChecker<'_> {
    /// Returns the value in `choices` that matches the string argument of `attribute`.
    pub(super) fn parse_enum_argument<T: Copy>(&self, attribute: &Attribute, choices: &[(&str, T)]) -> Result<T> {
        let text = self.get_name(attribute.get_string_argument(0).unwrap_or_default());
        let Some(&(_, choice)) = choices
            .iter()
            .find(|choice| choice.0 == text || attribute.kind != NodeLaunch && choice.0.eq_ignore_ascii_case(text))
        else {
            let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            bail!(
                attribute.span,
                "'{}' argument must be one of {}, found '{text}'",
                attribute.kind.name(),
                names.join(", ")
            )
        };
        Ok(choice)
    }

    /// Returns `direct3d_limit`, or `i32::MAX` if the limits of the target depend on the device.
    pub(super) fn get_target_limit(&self, direct3d_limit: u32) -> u32 {
        if self.options.target.has_fixed_stage_limits { direct3d_limit } else { i32::MAX as u32 }
    }

    /// Validates the attributes of function `id` and records them in `entry`. Returns a hull shader's patch constant
    /// function.
    pub(super) fn apply_entry_attributes(
        &mut self,
        id: FunctionId,
        entry: &mut EntryPoint,
    ) -> Result<Option<FunctionId>> {
        let function = &self.program.functions[id].result;
        let annotations = self.get_annotations(function);
        let stage = entry.stage;
        let min_model = match stage {
            Stage::Mesh | Stage::Amplification => 5,
            Stage::Node => 8,
            _ if stage.is_ray_tracing() => 3,
            _ => 0,
        };
        let is_supported = !self.options.target.enforces_shader_model || self.options.model.0 >= min_model;
        ensure!(
            is_supported,
            function.span,
            "{} shaders require shader model 6.{min_model} or later (target is 6.{})",
            stage.name(),
            self.options.model.0
        );
        ensure!(
            stage != Stage::Node || self.options.target.has_node_shaders,
            function.span,
            "node shaders are not supported for SPIR-V (entry point '{}')",
            self.get_name(function.name)
        );
        check_stage_attributes(self.program, id, stage, &self.options.target)?;
        entry.geometry.instance_count = 1;
        entry.tessellation.max_factor = 64.0;
        entry.tessellation.input_points = u32::from(stage == Stage::Hull);
        entry.tessellation.has_domain = annotations.find_attribute(AttributeKind::Domain).is_some();
        entry.tessellation.has_partitioning = annotations.find_attribute(AttributeKind::Partitioning).is_some();
        entry.node.id.name = entry.name;
        let mut patch_function = None;
        let applies =
            |attribute: &&Attribute| STAGE_RULES.iter().all(|rule| rule.0 != attribute.kind || rule.1.contains(stage));
        for attribute in annotations.attributes.iter().filter(applies) {
            if attribute.kind == PatchConstantFunc {
                let resolved = self.resolve_patch_constant_function(attribute)?;
                for (caller, callee) in [(id, resolved), (resolved, id)] {
                    let calls = CallGraphWalker::is_transitive_caller(self.program, caller, callee, self.names)?;
                    ensure!(
                        !calls,
                        function.span,
                        "a hull shader entry point and its patch constant function must not call each other: '{}' calls '{}'",
                        self.get_name(self.program.functions[caller].result.name),
                        self.get_name(self.program.functions[callee].result.name)
                    );
                }
                patch_function = Some(resolved);
            }
            self.apply_entry_attribute(attribute, entry)?;
        }
        for &(kind, _, required) in STAGE_RULES.iter().filter(|rule| annotations.find_attribute(rule.0).is_none()) {
            let has_default = self.options.target.has_optional_tessellation_attributes
                && matches!(kind, AttributeKind::Domain | AttributeKind::Partitioning);
            ensure!(
                !required.contains(stage) || has_default,
                function.span,
                "{} entry point requires the '{}' attribute",
                stage.name(),
                kind.name()
            );
        }
        if stage == Stage::Node {
            self.apply_node_attributes(id, entry)?;
        }
        Ok(patch_function)
    }

    fn apply_entry_attribute(&mut self, attribute: &Attribute, entry: &mut EntryPoint) -> Result<()> {
        let stage = entry.stage;
        let span = attribute.span;
        match attribute.kind {
            NumThreads => {
                let is_mesh_pipeline = matches!(stage, Stage::Mesh | Stage::Amplification);
                let max_threads = self.get_target_limit(if is_mesh_pipeline { 128 } else { 1024 });
                let max_z = self.get_target_limit(if is_mesh_pipeline { 128 } else { 64 });
                for (axis, max) in [max_threads, max_threads, max_z].into_iter().enumerate() {
                    entry.threads[axis] = get_argument_in_range(attribute, axis, 1, max)?;
                }
                let total = entry.threads.iter().fold(1u32, |total, &count| total.saturating_mul(count));
                ensure!(total <= max_threads, span, "thread group size {total} exceeds the maximum of {max_threads}");
            }
            WaveSize => {
                entry.wave_size = Some(self.parse_wave_size(attribute)?);
                if !self.options.target.has_wave_size {
                    let message =
                        "'WaveSize' attribute has no effect in SPIR-V; set the required subgroup size in the pipeline";
                    self.diagnostics.report_warning(Warning::IgnoredWaveSize, span, message);
                }
            }
            RootSignature => entry.root_signature = attribute.get_string_argument(0).map(|text| (text, span)),
            EarlyDepthStencil => entry.early_depth_stencil = true,
            WaveOpsIncludeHelperLanes => {
                entry.wave_ops_include_helper_lanes = stage == Stage::Pixel && self.options.model.0 >= 7
            }
            MaxVertexCount => {
                entry.geometry.max_vertices = get_argument_in_range(attribute, 0, 0, self.get_target_limit(1024))?
            }
            Instance => {
                entry.geometry.instance_count = get_argument_in_range(attribute, 0, 1, self.get_target_limit(32))?
            }
            OutputControlPoints => entry.tessellation.output_points = get_argument_in_range(attribute, 0, 0, 32)?,
            AttributeKind::Domain => entry.tessellation.domain = self.parse_enum_argument(attribute, DOMAINS)?,
            AttributeKind::Partitioning if stage == Stage::Hull => {
                entry.tessellation.partitioning = self.parse_enum_argument(attribute, PARTITIONINGS)?
            }
            OutputTopology if stage == Stage::Hull => {
                entry.tessellation.output = self.parse_enum_argument(attribute, TESSELLATOR_OUTPUTS)?
            }
            OutputTopology if stage == Stage::Mesh => {
                let choices =
                    if self.options.target.has_point_mesh_topology { &MESH_TOPOLOGIES[..3] } else { MESH_TOPOLOGIES };
                entry.mesh.topology = self.parse_enum_argument(attribute, choices)?;
            }
            AttributeKind::Partitioning | OutputTopology => {
                let message = format!("attribute '{}' is ignored on a {} shader", attribute.kind.name(), stage.name());
                self.diagnostics.report_warning(Warning::IgnoredAttributes, span, message);
            }
            MaxTessFactor => {
                let factor = match attribute.arguments.first() {
                    Some(&Argument::Float(factor)) => factor,
                    _ => attribute.get_int_argument(0).unwrap_or(0) as f64,
                };
                ensure!(
                    !self.options.target.has_fixed_stage_limits || (1.0..=64.0).contains(&factor),
                    span,
                    "'maxtessfactor' argument {factor} is out of range [1, 64]"
                );
                entry.tessellation.max_factor = factor as f32;
            }
            VkSpvExecutionMode => {
                entry.execution_modes.extend(get_u32_argument(attribute, 0).map(ExecutionMode::Inline))
            }
            kind if stage == Stage::Pixel => {
                let mode = PIXEL_MODES.iter().find(|mode| mode.0 == kind);
                entry.execution_modes.extend(mode.map(|mode| mode.1));
            }
            _ => {}
        }
        Ok(())
    }

    fn parse_wave_size(&mut self, attribute: &Attribute) -> Result<WaveSize> {
        let span = attribute.span;
        let min_model = if attribute.arguments.len() > 1 { 8 } else { 6 };
        ensure!(
            self.options.model.0 >= min_model,
            span,
            "'WaveSize' with these arguments requires shader model 6.{min_model} or later"
        );
        let sizes = [0, 1, 2].map(|index| get_u32_argument(attribute, index));
        let is_size = |size: u32| size.is_power_of_two() && (4..=128).contains(&size);
        ensure!(
            sizes.into_iter().flatten().all(is_size),
            span,
            "'WaveSize' arguments must be powers of two between 4 and 128, found {:?}",
            sizes.into_iter().flatten().collect::<Vec<_>>()
        );
        let [min, max, preferred] = sizes.map(|size| size.unwrap_or(0));
        ensure!(max == 0 || min <= max, span, "minimum wave size {min} is greater than maximum wave size {max}");
        ensure!(
            preferred == 0 || (min..=max).contains(&preferred),
            span,
            "preferred wave size {preferred} is out of range [{min}, {max}]"
        );
        Ok(if min == max { WaveSize { min, max: 0, preferred: 0 } } else { WaveSize { min, max, preferred } })
    }

    /// Resolves the function that `attribute` names. Among overloads, picks the last that outputs tessellation factors.
    fn resolve_patch_constant_function(&self, attribute: &Attribute) -> Result<FunctionId> {
        let program = self.program;
        let name = attribute.get_string_argument(0).unwrap_or_default();
        let outputs_tess_factors = |&id: &FunctionId| {
            let function = &program.functions[id];
            let mut parameters =
                program.local_lists[function.parameters].iter().map(|&parameter| &program.locals[parameter].variable);
            self.has_tess_factor(&function.result)
                || parameters
                    .any(|parameter| parameter.modifiers.contains(Modifiers::OUT) && self.has_tess_factor(parameter))
        };
        let Some(id) = super::roots::find_definitions(program, name).max_by_key(outputs_tess_factors) else {
            bail!(attribute.span, "patch constant function '{}' is not defined", self.get_name(name))
        };
        Ok(id)
    }

    fn has_tess_factor(&self, variable: &Variable) -> bool {
        let semantic =
            self.get_annotations(variable).semantic.map(|semantic| self.get_name(semantic.symbol).to_ascii_lowercase());
        let record = self.program.types.get_record(variable.ty).map(|record| &self.program.records[record]);
        semantic.is_some_and(|semantic| semantic.starts_with("sv_tessfactor"))
            || record.is_some_and(|record| record.fields.iter().any(|field| self.has_tess_factor(&field.variable)))
    }
}
