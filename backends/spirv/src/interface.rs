//! The variables of stage inputs and outputs, and built-ins.
//!
//! A built-in has the type that Vulkan prescribes, whatever the source declares, and is converted at each access.

use crate::TargetEnv;
use crate::binary::Id;
use crate::built_ins::find_built_in;
use crate::code::FunctionContext;
use crate::memory::{Address, Correction, Offset, Representation};
use crate::module_writer::{ModuleWriter, get_component_type, get_interface_scalar};
use crate::types::replace_bool_with_uint;
use crate::variables::{Variable, VariableKey};
use hlslc_ir::{Global, GlobalId, Interpolation, MeshTopology, Scalar, SignaturePoint, Stage, Storage, Type, Varying};
use hlslc_support::Result;
use rspirv::spirv::{BuiltIn, Capability, Decoration, StorageClass};

/// The type that Vulkan requires for a built-in, or `Declared` if the source type is used.
#[derive(Clone, Copy)]
enum BuiltInType {
    Value(Type),
    Array(Scalar, u32),
    Declared,
}

fn get_built_in_type(built_in: BuiltIn) -> BuiltInType {
    use BuiltIn::*;
    match built_in {
        Position | FragCoord => BuiltInType::Value(Type::new_vector(Scalar::F32, 4)),
        TessCoord | BaryCoordKHR | BaryCoordNoPerspKHR => BuiltInType::Value(Type::new_vector(Scalar::F32, 3)),
        PointSize | FragDepth => BuiltInType::Value(Type::F32),
        FrontFacing | FullyCoveredEXT | CullPrimitiveEXT | HelperInvocation => BuiltInType::Value(Type::BOOL),
        GlobalInvocationId | WorkgroupId | LocalInvocationId | NumWorkgroups | LaunchIdKHR | LaunchSizeKHR => {
            BuiltInType::Value(Type::new_vector(Scalar::U32, 3))
        }
        VertexIndex
        | InstanceIndex
        | Layer
        | ViewportIndex
        | InvocationId
        | PrimitiveId
        | SampleId
        | FragStencilRefEXT
        | LocalInvocationIndex
        | ViewIndex
        | ShadingRateKHR
        | PrimitiveShadingRateKHR
        | BaseVertex
        | BaseInstance
        | DrawIndex
        | DeviceIndex
        | SubgroupSize
        | SubgroupLocalInvocationId => BuiltInType::Value(Type::U32),
        TessLevelOuter => BuiltInType::Array(Scalar::F32, 4),
        TessLevelInner => BuiltInType::Array(Scalar::F32, 2),
        SampleMask => BuiltInType::Array(Scalar::U32, 1),
        _ => BuiltInType::Declared,
    }
}

/// Returns the storage class and the name prefix of the stage variable `global`.
fn get_stage_storage_class(global: &Global) -> (StorageClass, &'static str) {
    match global.storage {
        Storage::Input | Storage::TaskPayload => (StorageClass::Input, "in"),
        _ => (StorageClass::Output, "out"),
    }
}

impl ModuleWriter<'_> {
    pub fn get_stage(&self) -> Stage {
        self.entry_point.map_or(Stage::Library, |entry| entry.stage)
    }

    /// Whether `id` is the `HelperInvocation` input. Its value changes on demotion, so it is not declared as a
    /// variable.
    pub fn is_helper_invocation_input(&self, id: GlobalId) -> bool {
        self.module.globals[id]
            .varying
            .as_ref()
            .is_some_and(|varying| varying.built_in == Some(hlslc_ir::VkBuiltIn::HelperInvocation))
    }

    fn decorate_varying(&mut self, variable: Id, global: &Global, varying: &Varying, has_location: bool) -> Result<()> {
        use SignaturePoint::*;
        let scalar = get_interface_scalar(self.module.types.strip_arrays(global.ty).0);
        let point = varying.point;
        let mode = varying.interpolation;
        let is_interpolated = match point {
            PixelIn => has_location || scalar.is_float(),
            VertexOut | MeshVertexOut => has_location,
            _ => false,
        };
        // Vulkan uses only the decorations of pixel shader inputs. Outputs are decorated as in DXC, for reflection.
        let per_vertex_type =
            if point.is_arrayed() { self.module.types.get_element_type(global.ty, 0) } else { global.ty };
        let is_flat = mode == Interpolation::Constant
            || match point {
                PixelIn => !scalar.is_float() || scalar == Scalar::F64,
                _ => !scalar.is_float() && per_vertex_type.is_numeric() && !varying.is_parameter,
            };
        let is_patch = point == PatchConstantOut
            || point == DomainIn
                && (has_location
                    || matches!(find_built_in(varying), Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner)));
        for (applies, decoration) in [
            (is_interpolated && has_location && is_flat, Decoration::Flat),
            (is_interpolated && has_location && !is_flat && mode.is_no_perspective(), Decoration::NoPerspective),
            (is_interpolated && !is_flat && mode.is_centroid(), Decoration::Centroid),
            (is_interpolated && !is_flat && mode.is_sample(), Decoration::Sample),
            (is_patch, Decoration::Patch),
            (point == MeshPrimitiveOut, Decoration::PerPrimitiveEXT),
            (has_location && scalar.is_min_precision(), Decoration::RelaxedPrecision),
        ] {
            if applies {
                self.binary.decorate(variable, decoration, &[]);
            }
        }
        if is_interpolated && mode.is_sample() {
            self.require_capability(Capability::SampleRateShading)?;
        }
        if point == GeometryOut && self.entry_point.is_some_and(|entry| entry.geometry.stream_count > 1) {
            self.require_capability(Capability::GeometryStreams)?;
            self.binary.decorate(variable, Decoration::Stream, &[varying.stream]);
        }
        if self.options.reflect && !self.resolve_symbol(varying.spelling).is_empty() {
            self.decorate_with_string(variable, Decoration::UserSemantic, self.resolve_symbol(varying.spelling))?;
        }
        self.decorate_inline(variable, None, &global.decorations)
    }

    /// All clip or cull distances of a signature share one array. Returns its type and the start index of `global`.
    fn compute_distance_layout(&self, global: &Global, varying: &Varying) -> (BuiltInType, u32) {
        let mut total = 0;
        let mut start_index = 0;
        for &id in self.entry_point.map_or(&[][..], |entry| &entry.interface) {
            let other = &self.module.globals[id];
            let is_same_array = |candidate: &&Varying| {
                (candidate.point, candidate.system_value, candidate.stream)
                    == (varying.point, varying.system_value, varying.stream)
            };
            if other.storage != global.storage {
                continue;
            }
            let Some(other_varying) = other.varying.as_ref().filter(is_same_array) else { continue };
            let count = self.count_scalars(if other_varying.point.is_arrayed() {
                self.module.types.get_element_type(other.ty, 0)
            } else {
                other.ty
            });
            total += count;
            start_index += if other_varying.get_semantic_index() < varying.get_semantic_index() { count } else { 0 };
        }
        (BuiltInType::Array(Scalar::F32, total), start_index)
    }

    /// Whether a built-in can change while a shader runs.
    fn is_volatile(&self, built_in: BuiltIn) -> bool {
        match built_in {
            BuiltIn::RayTmaxKHR => self.get_stage() == Stage::Intersection,
            BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => {
                self.get_stage().is_ray_tracing() && self.get_stage() != Stage::AnyHit
            }
            _ => false,
        }
    }

    pub fn require_built_in(&mut self, built_in: BuiltIn) -> Result<()> {
        use BuiltIn::*;
        let is_before_geometry = matches!(self.get_stage(), Stage::Vertex | Stage::Hull | Stage::Domain);
        let capability = match built_in {
            Layer | ViewportIndex if is_before_geometry && !self.is_version_at_least(5) => {
                Capability::ShaderViewportIndexLayerEXT
            }
            Layer if is_before_geometry => Capability::ShaderLayer,
            ViewportIndex if is_before_geometry => Capability::ShaderViewportIndex,
            Layer | PrimitiveId if self.get_stage() == Stage::Pixel => Capability::Geometry,
            ViewportIndex if self.get_stage() != Stage::Mesh => Capability::MultiViewport,
            SubgroupSize | SubgroupLocalInvocationId | SubgroupId | NumSubgroups => {
                self.require_environment(TargetEnv::Vulkan1_1, "wave operations")?;
                Capability::GroupNonUniform
            }
            ViewportMaskNV if !(self.get_stage() == Stage::Mesh && self.uses_nv_mesh()) => {
                Capability::ShaderViewportMaskNV
            }
            ClipDistance => Capability::ClipDistance,
            CullDistance => Capability::CullDistance,
            SampleId | SamplePosition => Capability::SampleRateShading,
            BaseVertex | BaseInstance | DrawIndex => Capability::DrawParameters,
            DeviceIndex => Capability::DeviceGroup,
            ViewIndex => Capability::MultiView,
            FragStencilRefEXT => Capability::StencilExportEXT,
            FullyCoveredEXT => Capability::FragmentFullyCoveredEXT,
            BaryCoordKHR | BaryCoordNoPerspKHR => Capability::FragmentBarycentricKHR,
            ShadingRateKHR | PrimitiveShadingRateKHR => Capability::FragmentShadingRateKHR,
            _ => return Ok(()),
        };
        self.require_capability(capability)
    }

    /// Returns the number of variables that an NV_mesh_shader payload member of type `ty` is split into.
    pub fn count_split_variables(&self, ty: Type) -> u32 {
        self.module
            .types
            .as_struct(ty)
            .map_or(1, |definition| definition.members.iter().map(|member| self.count_split_variables(member.ty)).sum())
    }

    /// Returns the address of the payload member of type `ty` whose first variable has the index `first`.
    pub fn get_split_payload_address(&mut self, id: GlobalId, first: u32, ty: Type) -> Result<Address> {
        let types = &self.module.types;
        let global = &self.module.globals[id];
        let (class, prefix) = get_stage_storage_class(global);
        if types.as_struct(ty).is_some() {
            return Ok(Address::new(0, class, ty, Representation::Split(id, first)));
        }
        // Part 0 is the groupshared variable that an amplification shader's payload is copied from.
        let variable = self.get_or_declare_variable(VariableKey::Global(id, first + 1), |this| {
            let mut outer = global.ty;
            let mut rest = first;
            let mut offset = 0;
            let mut name = global.name;
            while let Some(definition) = types.as_struct(outer) {
                let mut index = 0;
                while let Some(later) = rest.checked_sub(this.count_split_variables(definition.members[index].ty)) {
                    (rest, index) = (later, index + 1);
                }
                offset +=
                    this.types.get_layouts(this.options.get_storage_layout_rule()).get_member_offsets(types, outer)
                        [index];
                outer = definition.members[index].ty;
                name = definition.members[index].name;
            }
            let ty = this.get_type_id(ty)?;
            let variable =
                this.declare_variable(class, ty, &format!("{prefix}.var.{}", this.resolve_symbol(name)), None);
            this.binary.decorate(variable.0, Decoration::PerTaskNV, &[]);
            this.binary.decorate(variable.0, Decoration::Offset, &[offset]);
            Ok(variable)
        })?;
        Ok(Address::from_variable(variable, ty))
    }
}

impl FunctionContext<'_, '_> {
    pub fn get_stage_variable_address(&mut self, id: GlobalId) -> Result<Address> {
        let global = &self.module.globals[id];
        let class = get_stage_storage_class(global).0;
        let Some(varying) = &global.varying else { return self.get_mesh_indices_address(global) };
        // Report errors about the variable's requirements at its declaration rather than at the use.
        let use_span = std::mem::replace(&mut self.writer.span, global.span);
        let address = match find_built_in(varying) {
            Some(built_in) => self.get_declared_built_in_address(global, varying, built_in, class)?,
            None => self.get_user_varying_address(id)?,
        };
        self.writer.span = use_span;
        Ok(address)
    }

    fn get_user_varying_address(&mut self, id: GlobalId) -> Result<Address> {
        let declared = self.module.globals[id].ty;
        let leaf = self.module.types.strip_arrays(declared).0;
        let stored = get_interface_scalar(replace_bool_with_uint(leaf));
        let is_per_vertex = self.entry.per_vertex.contains(&id);
        // A matrix cannot share its locations with other variables, but an array can.
        let is_converted = stored != get_interface_scalar(leaf) || self.options.pack_locations && leaf.is_matrix();
        let mut ty = if is_converted {
            self.writer.get_type_with_scalar(declared, stored)?
        } else {
            self.writer.get_type_id(declared)?
        };
        if is_per_vertex {
            ty = self.writer.get_array_type(ty, 3, None);
        }
        let mut address = Address::from_variable(self.get_location_variable(id, ty)?, declared);
        if is_converted {
            address.representation = Representation::Converted(Type::new_vector(stored, leaf.get_width()));
        }
        if is_per_vertex {
            address.indices.push(self.writer.get_u32_constant(0));
        }
        Ok(address)
    }

    /// Returns the variable of type `ty` for the global `id`, which has a location.
    fn get_location_variable(&mut self, id: GlobalId, ty: Id) -> Result<Variable> {
        let global = &self.module.globals[id];
        let key = VariableKey::Global(id, 0);
        if let Some(variable) = self.writer.variables.mark_used(key) {
            return Ok(variable);
        }
        let (class, prefix) = get_stage_storage_class(global);
        let spelling = global.varying.as_ref().map_or("", |varying| self.writer.resolve_symbol(varying.spelling));
        let (variable, _) = self.writer.declare_variable(class, ty, &format!("{prefix}.var.{spelling}"), None);
        self.writer.require_16_bit_storage(global.ty, Capability::StorageInputOutput16)?;
        if let Some(varying) = &global.varying {
            self.decorate_location(variable, id, varying)?;
            self.writer.decorate_varying(variable, global, varying, true)?;
        }
        Ok(self.writer.variables.add_variable(key, variable, class))
    }

    fn decorate_location(&mut self, variable: Id, id: GlobalId, varying: &Varying) -> Result<()> {
        if let Some(&(location, component)) = self.writer.locations.get(&id) {
            self.writer.binary.decorate(variable, Decoration::Location, &[location]);
            if component != 0 {
                self.writer.binary.decorate(variable, Decoration::Component, &[component]);
            }
        }
        if let Some(index) = varying.blend_index {
            self.writer.binary.decorate(variable, Decoration::Index, &[index]);
        }
        if self.entry.per_vertex.contains(&id) {
            self.writer.require_capability(Capability::FragmentBarycentricKHR)?;
            self.writer.binary.decorate(variable, Decoration::PerVertexKHR, &[]);
        }
        Ok(())
    }

    fn get_declared_built_in_address(
        &mut self,
        global: &Global,
        varying: &Varying,
        built_in: BuiltIn,
        class: StorageClass,
    ) -> Result<Address> {
        let types = &self.module.types;
        let vertices =
            (varying.point.is_arrayed() && !global.ty.is_numeric()).then(|| types.get_element_count(global.ty));
        let (built_in_type, first) = match built_in {
            BuiltIn::ClipDistance | BuiltIn::CullDistance if varying.built_in.is_none() => {
                self.writer.compute_distance_layout(global, varying)
            }
            _ => {
                (get_built_in_type(built_in), if varying.built_in.is_none() { varying.get_semantic_index() } else { 0 })
            }
        };
        let variable = self.get_built_in_variable(built_in, class, |this| {
            let ty = match built_in_type {
                BuiltInType::Value(ty) => this.get_type_id(ty)?,
                BuiltInType::Array(scalar, length) => {
                    let element = this.get_type_id(Type::from_scalar(scalar))?;
                    this.get_array_type(element, length, None)
                }
                BuiltInType::Declared => return this.get_type_id(global.ty),
            };
            Ok(vertices.map_or(ty, |count| this.get_array_type(ty, count, None)))
        })?;
        if self.entry.decorated.insert(variable.id) {
            self.writer.decorate_varying(variable.id, global, varying, false)?;
        }
        let mut address = Address::from_variable(variable, global.ty);
        address.is_arrayed = vertices.is_some();
        address.representation = match built_in_type {
            BuiltInType::Value(ty) => Representation::BuiltIn(ty),
            BuiltInType::Array(scalar, _) => Representation::Flat(scalar, Offset { dynamic: 0, constant: first }),
            BuiltInType::Declared => Representation::Direct,
        };
        let options = self.options;
        address.correction = match built_in {
            _ if varying.built_in.is_some() => None,
            BuiltIn::Position
                if options.invert_y && class == StorageClass::Output && self.writer.get_stage() != Stage::Hull =>
            {
                Some(Correction::NegateY)
            }
            BuiltIn::FragCoord if options.dx_position_w => Some(Correction::InvertW),
            BuiltIn::VertexIndex if options.nonzero_base_vertex => Some(Correction::Subtract(BuiltIn::BaseVertex)),
            BuiltIn::InstanceIndex if options.nonzero_base_instance => {
                Some(Correction::Subtract(BuiltIn::BaseInstance))
            }
            _ => None,
        };
        Ok(address)
    }

    fn get_built_in_variable(
        &mut self,
        built_in: BuiltIn,
        class: StorageClass,
        ty: impl FnOnce(&mut ModuleWriter) -> Result<Id>,
    ) -> Result<Variable> {
        self.writer.get_or_declare_variable(VariableKey::BuiltIn(self.id, built_in as u32, class), |this| {
            let ty = ty(this)?;
            let variable = this.declare_variable(class, ty, &format!("gl_{built_in:?}"), None);
            this.binary.decorate(variable.0, Decoration::BuiltIn, &[built_in as u32]);
            this.require_built_in(built_in)?;
            let is_integer = match get_built_in_type(built_in) {
                BuiltInType::Value(ty) => get_component_type(ty).is_integer(),
                BuiltInType::Array(scalar, _) => scalar.is_integer(),
                BuiltInType::Declared => false,
            };
            if is_integer && class == StorageClass::Input && this.get_stage() == Stage::Pixel {
                this.binary.decorate(variable.0, Decoration::Flat, &[]);
            }
            if this.is_volatile(built_in) && !this.has_vulkan_memory_model() {
                this.binary.decorate(variable.0, Decoration::Volatile, &[]);
            }
            Ok(variable)
        })
    }

    /// Returns the address of a built-in that is not declared by a parameter.
    pub fn get_built_in_address(&mut self, built_in: BuiltIn, class: StorageClass, ty: Type) -> Result<Address> {
        let stored = if let BuiltInType::Value(stored) = get_built_in_type(built_in) { stored } else { ty };
        let mut address =
            Address::from_variable(self.get_built_in_variable(built_in, class, |this| this.get_type_id(stored))?, ty);
        address.is_volatile = self.writer.is_volatile(built_in);
        if stored != ty {
            address.representation = Representation::BuiltIn(stored);
        }
        Ok(address)
    }

    pub fn load_built_in(&mut self, built_in: BuiltIn, ty: Type) -> Result<Id> {
        let address = self.get_built_in_address(built_in, StorageClass::Input, ty)?;
        self.load_value(&address)
    }

    fn get_mesh_indices_address(&mut self, global: &Global) -> Result<Address> {
        let built_in = match self.writer.entry_point.map(|entry| entry.mesh.topology) {
            _ if self.writer.uses_nv_mesh() => BuiltIn::PrimitiveIndicesNV,
            Some(MeshTopology::Point) => BuiltIn::PrimitivePointIndicesEXT,
            Some(MeshTopology::Line) => BuiltIn::PrimitiveLineIndicesEXT,
            _ => BuiltIn::PrimitiveTriangleIndicesEXT,
        };
        if built_in != BuiltIn::PrimitiveIndicesNV {
            return self.get_built_in_address(built_in, StorageClass::Output, global.ty);
        }
        let variable = self.get_built_in_variable(built_in, StorageClass::Output, |this| {
            let element = this.get_type_id(Type::U32)?;
            Ok(this.get_array_type(element, this.count_scalars(global.ty), None))
        })?;
        Ok(Address::new(variable.id, variable.class, global.ty, Representation::Flat(Scalar::U32, Offset::default())))
    }
}
