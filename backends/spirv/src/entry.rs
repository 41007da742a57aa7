//! Entry points, and the functions that a library exports and imports.

use crate::TargetEnv;
use crate::binary::{Id, Words, encode_string};
use crate::code::FunctionContext;
use crate::features::Extension;
use crate::module_writer::ModuleWriter;
use hlslc_ir::{Access, EntryPoint, Function, FunctionId, GlobalId, Linkage, Op, Stage, Storage, Type, view};
use hlslc_support::{Result, Set};
use rspirv::spirv::{Capability, Decoration, ExecutionModel, LinkageType, Op as Spv, StorageClass};

/// The state of the entry point being emitted.
#[derive(Default)]
pub struct EntryPointState {
    /// The opcode of each execution mode, and its operands after the entry point ID.
    pub modes: Vec<(Spv, Words)>,

    /// The built-in variables that already have their parameter's decorations.
    pub decorated: Set<Id>,
    /// The pixel shader inputs that are read per vertex.
    pub per_vertex: Vec<GlobalId>,
    /// Whether the shader runs in a critical section because it uses rasterizer-ordered views.
    pub is_interlocked: bool,
}

impl<'a> ModuleWriter<'a> {
    pub fn write_root_functions(&mut self) -> Result<()> {
        let module = self.module;
        let supports_linkage = self.options.target_env == TargetEnv::Universal1_5;
        let with_linkage =
            |linkage| module.functions.iter().filter(move |(_, function)| function.signature.linkage == linkage);
        if self.options.reflect {
            for id in module.collect_roots() {
                FunctionContext::new(self, 0, &module.functions[id]).declare_counters()?;
            }
        }
        // Function declarations must precede function definitions.
        if supports_linkage {
            for (id, function) in with_linkage(Linkage::Import) {
                self.write_linked_function(id, function, LinkageType::Import)?;
            }
        }
        for entry in &module.entry_points {
            self.write_entry_point(entry)?;
        }
        for (id, function) in with_linkage(Linkage::Export) {
            if supports_linkage {
                self.write_linked_function(id, function, LinkageType::Export)?;
            } else if module.entry_points.is_empty() {
                return Err(self.make_error_at(
                    function.signature.span,
                    format!(
                        "exported functions require -fspv-target-env=universal1.5; Vulkan does not support linking \
                         (function '{}')",
                        self.resolve_symbol(function.signature.name)
                    ),
                ));
            }
        }
        if module.entry_points.is_empty() && supports_linkage {
            self.require_capability(Capability::Linkage)?;
        } else if module.entry_points.is_empty() {
            return Err(self
                .make_error("a Vulkan module requires an entry point; add a [shader(\"…\")] attribute to a function"));
        }
        self.write_kill_function();
        Ok(())
    }

    fn write_linked_function(&mut self, id: FunctionId, function: &'a Function, linkage: LinkageType) -> Result<()> {
        let result = self.binary.allocate_id();
        let name = self.resolve_symbol(function.signature.name);
        self.span = function.signature.span;
        self.entry_point = None;
        self.task_payload = None;
        self.functions.insert(id, result);
        self.require_capability(Capability::Linkage)?;
        self.binary.set_name(result, name);
        self.binary.decorate(
            result,
            Decoration::LinkageAttributes,
            &[&encode_string(name)[..], &[linkage as u32]].concat(),
        );
        FunctionContext::new(self, result, function).write_function()
    }

    fn write_entry_point(&mut self, entry: &'a EntryPoint) -> Result<()> {
        let id = self.binary.allocate_id();
        let function = &self.module.functions[entry.function];
        self.span = entry.span;
        self.entry_point = Some(entry);
        self.task_payload = None;
        let model = self.select_execution_model(entry.stage)?;
        FunctionContext::new(self, id, function).write_entry_function(entry, model)
    }

    pub fn uses_nv_mesh(&self) -> bool {
        !self.features.is_extension_allowed(Extension::Mesh)
    }

    pub fn uses_nv_ray_tracing(&self) -> bool {
        self.features.is_extension_allowed(Extension::RayTracingNv)
    }

    fn select_execution_model(&mut self, stage: Stage) -> Result<ExecutionModel> {
        use ExecutionModel::*;
        let ray_capability =
            if self.uses_nv_ray_tracing() { Capability::RayTracingNV } else { Capability::RayTracingKHR };
        let (model, capability) = match stage {
            Stage::Vertex => (Vertex, Capability::Shader),
            Stage::Pixel => (Fragment, Capability::Shader),
            Stage::Compute | Stage::Library => (GLCompute, Capability::Shader),
            Stage::Geometry => (Geometry, Capability::Geometry),
            Stage::Hull => (TessellationControl, Capability::Tessellation),
            Stage::Domain => (TessellationEvaluation, Capability::Tessellation),
            Stage::Mesh if self.uses_nv_mesh() => (MeshNV, Capability::MeshShadingNV),
            Stage::Amplification if self.uses_nv_mesh() => (TaskNV, Capability::MeshShadingNV),
            Stage::Mesh => (MeshEXT, Capability::MeshShadingEXT),
            Stage::Amplification => (TaskEXT, Capability::MeshShadingEXT),
            Stage::RayGeneration => (RayGenerationKHR, ray_capability),
            Stage::Intersection => (IntersectionKHR, ray_capability),
            Stage::AnyHit => (AnyHitKHR, ray_capability),
            Stage::ClosestHit => (ClosestHitKHR, ray_capability),
            Stage::Miss => (MissKHR, ray_capability),
            Stage::Callable => (CallableKHR, ray_capability),
            Stage::Node => return Err(self.make_error("node shaders (work graphs) are supported only for DXIL")),
        };
        if matches!(capability, Capability::RayTracingKHR | Capability::MeshShadingEXT) {
            self.require_environment(TargetEnv::Vulkan1_1Spirv1_4, &format!("{} shaders", stage.name()))?;
        }
        self.require_capability(capability)?;
        Ok(model)
    }

    fn write_kill_function(&mut self) {
        let Some(id) = self.kill_function else { return };
        let void = self.get_numeric_type_id(Type::VOID);
        let label = self.binary.allocate_id();
        let ty = self.binary.intern_type(Spv::TypeFunction, &[void]);
        self.binary.functions.push(Spv::Function, &[void, id, 0, ty]);
        self.binary.functions.push(Spv::Label, &[label]);
        self.binary.functions.push(Spv::Kill, &[]);
        self.binary.functions.push(Spv::FunctionEnd, &[]);
    }
}

impl<'m> FunctionContext<'_, 'm> {
    fn write_entry_function(&mut self, entry: &'m EntryPoint, model: ExecutionModel) -> Result<()> {
        let id = self.id;
        self.analyze_global_uses(self.function);

        self.writer.assign_locations(entry)?;
        self.add_stage_modes(entry)?;
        self.add_optional_modes(entry)?;
        self.declare_interface(entry)?;
        self.write_function()?;

        let renamed = if self.module.stage == Stage::Library { None } else { self.options.entry_point_name.as_deref() };
        let name = renamed.unwrap_or(self.writer.resolve_symbol(entry.name));
        let is_listed =
            |class| self.writer.is_version_at_least(4) || matches!(class, StorageClass::Input | StorageClass::Output);
        let mut operands = encode_string(name);
        operands.extend(
            self.writer.variables.used.iter().filter(|variable| is_listed(variable.class)).map(|variable| variable.id),
        );
        self.writer.binary.entry_points.push_parts(Spv::EntryPoint, &[model as u32, id], &operands);
        self.writer.binary.set_name(id, name);
        for (op, operands) in &self.entry.modes {
            self.writer.binary.modes.push_parts(*op, &[id], operands);
        }
        Ok(())
    }

    /// Declares the interface variables that are preserved even if unused. An unused non-arrayed input is omitted, so
    /// that the previous stage does not have to provide it.
    fn declare_interface(&mut self, entry: &EntryPoint) -> Result<()> {
        let options = self.options;
        let keeps_inputs = options.preserve_interface || options.debug.vulkan;
        for &id in entry.interface.iter().chain(&entry.mesh.indices) {
            let global = &self.module.globals[id];
            let is_kept = match (global.storage, &global.varying) {
                (Storage::Input, Some(varying)) => keeps_inputs || varying.point.is_arrayed(),
                (storage, _) => storage != Storage::TaskPayload,
            };
            if is_kept && !self.writer.is_helper_invocation_input(id) {
                self.writer.span = global.span;
                self.get_global_address(id)?;
            }
        }
        Ok(())
    }

    /// Finds the uses in `function` that affect how globals are declared.
    fn analyze_global_uses(&mut self, function: &Function) {
        let is_pixel = self.writer.get_stage() == Stage::Pixel;
        if !is_pixel && !function.ops.contains(Op::DispatchMesh) {
            return;
        }
        for index in 0..function.insts.len() {
            let inst = &function.insts[index];
            match inst.op {
                Op::AttributeAtVertex => {
                    self.entry.per_vertex.extend(
                        function.find_pointer_root(view::Evaluate::new(function.get_operands(index)).input).as_global(),
                    );
                }
                Op::DispatchMesh => {
                    let payload = view::DispatchMesh::new(function.get_operands(index)).payload.as_global();
                    self.writer.task_payload = if self.writer.uses_nv_mesh() { None } else { payload };
                }
                Op::Handle | Op::HeapHandle => {
                    let access = self.module.types.as_object(inst.ty).map(|object| object.access);
                    self.entry.is_interlocked |= is_pixel && access == Some(Access::RasterizerOrdered);
                }
                _ => {}
            }
        }
    }

    pub fn begin_interlock(&mut self) {
        if self.entry.is_interlocked {
            self.emit_void_op(Spv::BeginInvocationInterlockEXT, &[]);
        }
    }

    pub fn end_interlock(&mut self) {
        if self.entry.is_interlocked {
            self.emit_void_op(Spv::EndInvocationInterlockEXT, &[]);
        }
    }
}
