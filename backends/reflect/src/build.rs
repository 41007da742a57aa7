//! Builds the reflection model from an IR module and the bindings that a back end assigned.

use hlslc_ir as ir;
use ir::layout::{LayoutRule, Layouts};
use ir::{BufferForm, ObjectKind, TypeKind};

use crate::{
    Access, Binding, BitField, Block, EntryPoint, Global, Layout, Member, Reflection, ResourceKind, Scalar, Shape,
    Slot, SpecializationConstant, Stage, StageVariable, Storage, Target, VERSION,
};

/// Nested structs are fully expanded, so without a limit a small source file could exhaust memory.
const MAX_MEMBERS: usize = 1 << 20;

/// The binding, location and format that a back end assigned to one global.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub slot: Option<Slot>,
    pub counter: Option<Slot>,
    /// The location or register of a stage variable, and its first component.
    pub location: Option<(u32, u32)>,
    pub format: Option<String>,
}

/// The assignments that a back end made for a module.
pub struct Assignments<'a> {
    pub target: Target,
    /// Indexed by global ID.
    pub placements: Vec<Placement>,
    /// Returns the layout rule of a buffer's contents.
    pub rule: &'a dyn Fn(&ir::Global) -> LayoutRule,
}

impl std::fmt::Debug for Assignments<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Assignments").field("placements", &self.placements).finish_non_exhaustive()
    }
}

/// The error of [`reflect_module`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReflectError {
    /// The total member count of all buffers exceeds the limit.
    TooManyMembers,
}

impl std::fmt::Display for ReflectError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "total buffer member count exceeds the reflection limit of {MAX_MEMBERS}")
    }
}

impl std::error::Error for ReflectError {}

/// Builds the reflection data of `module` from the back end's `assignments`.
pub fn reflect_module(module: &ir::Module, assignments: &Assignments<'_>) -> Result<Reflection, ReflectError> {
    let mut reflector = Reflector { module, layouts: Default::default(), member_count: 0 };
    let mut reflection = Reflection {
        version: VERSION,
        target: assignments.target,
        shader_model: format!("6.{}", module.model.0),
        entry_points: module
            .entry_points
            .iter()
            .map(|entry| reflector.reflect_entry_point(entry, &assignments.placements))
            .collect(),
        bindings: Vec::new(),
        push_constants: None,
        shader_records: Vec::new(),
        specialization_constants: Vec::new(),
        globals: Vec::new(),
        groupshared_bytes: 0,
        metal: None,
    };
    let is_spirv = assignments.target == Target::Spirv;
    for ((global, placement), used) in
        module.globals.values().iter().zip(&assignments.placements).zip(find_used_globals(module))
    {
        let name = module.names[global.name].to_owned();
        let storage = match global.storage {
            ir::Storage::Private | ir::Storage::Constant => Storage::Private,
            ir::Storage::Workgroup => Storage::Workgroup,
            ir::Storage::Uniform => Storage::Uniform,
            ir::Storage::Resource => Storage::Resource,
            ir::Storage::SpecConstant => {
                let default_bits =
                    global.initializer.and_then(|value| module.constants.get_scalar_bits(value)).unwrap_or(0);
                let constant = global.binding.constant_id.zip(global.ty.get_scalar().map(convert_scalar));
                reflection.specialization_constants.extend(constant.map(|(id, scalar)| SpecializationConstant {
                    name,
                    id,
                    scalar,
                    default_bits,
                }));
                continue;
            }
            _ => continue,
        };
        if storage == Storage::Workgroup && used {
            let size = reflector.get_layouts(LayoutRule::Structured).get_layout(&module.types, global.ty, false).size;
            reflection.groupshared_bytes = reflection.groupshared_bytes.saturating_add(size);
        }
        if let Some(binding) = reflector.reflect_binding(global, placement, used, assignments)? {
            let block = || binding.element.clone().map(|layout| Block { name: name.clone(), used, layout });
            match global.binding.form {
                BufferForm::PushConstant if is_spirv => reflection.push_constants = block(),
                BufferForm::ShaderRecord | BufferForm::ShaderRecordNv if is_spirv => {
                    reflection.shader_records.extend(block())
                }
                _ => reflection.bindings.push(binding),
            }
        }
        reflection.globals.push(Global { name, storage });
    }
    Ok(reflection)
}

/// Returns, for each global, whether the optimized code references it.
fn find_used_globals(module: &ir::Module) -> Vec<bool> {
    let mut used = vec![false; module.globals.len()];
    for function in module.collect_roots().into_iter().map(|id| &module.functions[id]) {
        function.iter_used_globals().for_each(|global| used[global.index()] = true);
    }
    used
}

struct Reflector<'a> {
    module: &'a ir::Module,
    layouts: [Option<Layouts>; LayoutRule::COUNT],
    member_count: usize,
}

impl Reflector<'_> {
    fn get_layouts(&mut self, rule: LayoutRule) -> &mut Layouts {
        self.layouts[rule as usize].get_or_insert_with(|| Layouts::new(rule))
    }

    fn reflect_entry_point(&self, entry: &ir::EntryPoint, placements: &[Placement]) -> EntryPoint {
        let stage = convert_stage(entry.stage);
        let has_threads = matches!(stage, Stage::Compute | Stage::Mesh | Stage::Amplification | Stage::Node);
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for &id in &entry.interface {
            let global = &self.module.globals[id];
            let Some(varying) = &global.varying else { continue };
            let ty =
                if varying.point.is_arrayed() { self.module.types.get_element_type(global.ty, 0) } else { global.ty };
            let location = placements[id.index()].location;
            let list = if varying.point.is_output() { &mut outputs } else { &mut inputs };
            use ir::SignaturePoint::{DomainIn, MeshPrimitiveOut, PatchConstantOut};
            let has_consecutive_indices = varying.indices.windows(2).all(|pair| pair[0].wrapping_add(1) == pair[1]);
            list.push(StageVariable {
                semantic: self.module.names[varying.name].to_owned(),
                semantic_index: varying.get_semantic_index(),
                semantic_indices: if has_consecutive_indices { Vec::new() } else { varying.indices.clone() },
                type_name: self.format_type_name(ty),
                row_major: varying.row_major && self.module.types.strip_arrays(ty).0.is_matrix(),
                interpolation: get_interpolation_modifiers(varying.interpolation).to_owned(),
                system_value: varying.built_in.is_some()
                    || varying.get_interpretation() != ir::Interpretation::Arbitrary,
                per_primitive: matches!(varying.point, PatchConstantOut | DomainIn | MeshPrimitiveOut),
                location: location.map(|location| location.0),
                component: location.map_or(0, |location| location.1),
            });
        }
        let (input_vertices, output_vertices) = match stage {
            Stage::Geometry => (Some(entry.geometry.input.get_vertex_count()), Some(entry.geometry.max_vertices)),
            Stage::Hull => (Some(entry.tessellation.input_points), Some(entry.tessellation.output_points)),
            Stage::Domain => (Some(entry.tessellation.input_points), None),
            Stage::Mesh => (None, Some(entry.mesh.max_vertices)),
            _ => (None, None),
        };
        EntryPoint {
            name: self.module.names[entry.name].to_owned(),
            stage,
            thread_group_size: has_threads.then_some(entry.threads),
            wave_size: entry.wave_size.map(|size| [size.min, size.max.max(size.min)]),
            input_vertices,
            output_vertices,
            output_primitives: (stage == Stage::Mesh).then_some(entry.mesh.max_primitives),
            inputs,
            outputs,
        }
    }

    fn format_type_name(&self, mut ty: ir::Type) -> String {
        let mut dimensions = String::new();
        while let TypeKind::Array(element, length) = self.module.types.get_kind(ty) {
            dimensions += &format!("[{length}]");
            ty = element;
        }
        let shape = match self.module.types.get_kind(ty) {
            TypeKind::Vector(_, width) => width.to_string(),
            TypeKind::Matrix(_, rows, columns) => format!("{rows}x{columns}"),
            _ => String::new(),
        };
        format!(
            "{}{shape}{dimensions}",
            ty.get_scalar().map_or("struct", |component| convert_scalar(component).hlsl_name())
        )
    }

    fn reflect_binding(
        &mut self,
        global: &ir::Global,
        placement: &Placement,
        used: bool,
        assignments: &Assignments<'_>,
    ) -> Result<Option<Binding>, ReflectError> {
        let types = &self.module.types;
        let (ty, count) = types.strip_arrays(global.ty);
        let object = if global.storage.is_handle_storage() { types.as_object(ty) } else { None };
        let Some((object, kind)) = object.and_then(|object| Some((object, convert_resource_kind(object.kind)?))) else {
            return Ok(None);
        };
        use ResourceKind::{ConstantBuffer, StructuredBuffer, TextureBuffer};
        let has_buffer_layout = matches!(kind, ConstantBuffer | StructuredBuffer | TextureBuffer);
        let rule = if has_buffer_layout { (assignments.rule)(global) } else { LayoutRule::Structured };
        Ok(Some(Binding {
            name: self.module.names[global.name].to_owned(),
            kind,
            access: match object.access {
                ir::Access::Read => Access::Read,
                ir::Access::ReadWrite => Access::ReadWrite,
                ir::Access::RasterizerOrdered => Access::RasterizerOrdered,
            },
            slot: placement.slot,
            count: (count != 0).then_some(count),
            used,
            counter: placement.counter,
            element: self.reflect_layout(object.element, object.row_major, rule)?,
            stride: (kind == StructuredBuffer)
                .then(|| self.get_layouts(rule).get_array_stride(types, object.element, object.row_major)),
            format: placement.format.clone(),
            is_split: global.binding.is_split,
            metal_index: None,
            metal_counter_index: None,
        }))
    }

    /// Returns the layout of `ty`, or `None` for a type without storage, such as a texture in a struct.
    fn reflect_layout(
        &mut self,
        ty: ir::Type,
        row_major: bool,
        rule: LayoutRule,
    ) -> Result<Option<Layout>, ReflectError> {
        let module = self.module;
        let type_layout = self.get_layouts(rule).get_layout(&module.types, ty, row_major);
        let shape = match module.types.get_kind(ty) {
            TypeKind::Scalar(component) => Shape::Scalar { scalar: convert_scalar(component) },
            TypeKind::Vector(component, components) => Shape::Vector { scalar: convert_scalar(component), components },
            TypeKind::Matrix(component, rows, columns) => {
                let (row_stride, column_stride) = rule.compute_matrix_strides(ty, row_major);
                Shape::Matrix {
                    scalar: convert_scalar(component),
                    rows,
                    columns,
                    row_major,
                    stride: if row_major { row_stride } else { column_stride },
                }
            }
            TypeKind::Array(element, length) => match self.reflect_layout(element, row_major, rule)? {
                Some(element) => Shape::Array { length, stride: type_layout.stride, element: Box::new(element) },
                None => return Ok(None),
            },
            TypeKind::Struct(id) => {
                let definition = &module.types.structs[id];
                let offsets = self.get_layouts(rule).get_member_offsets(&module.types, ty).to_vec();
                let members = definition
                    .members
                    .iter()
                    .zip(offsets)
                    .map(|(member, offset)| self.reflect_member(member, offset, rule));
                let members = members.filter_map(Result::transpose).collect::<Result<_, _>>()?;
                Shape::Struct { name: module.names[definition.name].to_owned(), members }
            }
            TypeKind::Object(object) if object.kind == ObjectKind::BufferPointer => {
                Shape::Scalar { scalar: Scalar::U64 }
            }
            _ => return Ok(None),
        };
        Ok(Some(Layout { size: type_layout.size, shape }))
    }

    fn reflect_member(
        &mut self,
        member: &ir::Member,
        offset: u32,
        rule: LayoutRule,
    ) -> Result<Option<Member>, ReflectError> {
        self.member_count += 1;
        if self.member_count > MAX_MEMBERS {
            return Err(ReflectError::TooManyMembers);
        }
        let names = &self.module.names;
        let name = if member.is_base { "base" } else { &names[member.name] }.to_owned();
        let bit_field = |field: &ir::BitField| BitField {
            name: names[field.name].to_owned(),
            first_bit: field.first_bit,
            bits: field.bits,
        };
        let bit_fields = member.bit_fields.iter().map(bit_field).collect();
        Ok(self.reflect_layout(member.ty, member.row_major, rule)?.map(|layout| Member {
            name,
            offset,
            layout,
            bit_fields,
        }))
    }
}

fn get_interpolation_modifiers(interpolation: ir::Interpolation) -> &'static str {
    match interpolation {
        ir::Interpolation::Undefined | ir::Interpolation::Linear => "",
        ir::Interpolation::Constant => "nointerpolation",
        ir::Interpolation::LinearCentroid => "centroid",
        ir::Interpolation::LinearSample => "sample",
        ir::Interpolation::LinearNoPerspective => "noperspective",
        ir::Interpolation::LinearNoPerspectiveCentroid => "noperspective centroid",
        ir::Interpolation::LinearNoPerspectiveSample => "noperspective sample",
    }
}

fn convert_scalar(scalar: ir::Scalar) -> Scalar {
    match scalar {
        ir::Scalar::Bool => Scalar::Bool,
        ir::Scalar::I16 => Scalar::I16,
        ir::Scalar::U16 => Scalar::U16,
        ir::Scalar::I32 | ir::Scalar::MinI16 => Scalar::I32,
        ir::Scalar::U32 | ir::Scalar::MinU16 => Scalar::U32,
        ir::Scalar::I64 => Scalar::I64,
        ir::Scalar::U64 => Scalar::U64,
        ir::Scalar::F16 => Scalar::F16,
        ir::Scalar::F32 | ir::Scalar::MinF16 => Scalar::F32,
        ir::Scalar::F64 => Scalar::F64,
    }
}

fn convert_stage(stage: ir::Stage) -> Stage {
    match stage {
        ir::Stage::Pixel => Stage::Pixel,
        ir::Stage::Vertex => Stage::Vertex,
        ir::Stage::Geometry => Stage::Geometry,
        ir::Stage::Hull => Stage::Hull,
        ir::Stage::Domain => Stage::Domain,
        // `Library` occurs only as a profile stage, never as an entry point stage.
        ir::Stage::Compute | ir::Stage::Library => Stage::Compute,
        ir::Stage::RayGeneration => Stage::RayGeneration,
        ir::Stage::Intersection => Stage::Intersection,
        ir::Stage::AnyHit => Stage::AnyHit,
        ir::Stage::ClosestHit => Stage::ClosestHit,
        ir::Stage::Miss => Stage::Miss,
        ir::Stage::Callable => Stage::Callable,
        ir::Stage::Mesh => Stage::Mesh,
        ir::Stage::Amplification => Stage::Amplification,
        ir::Stage::Node => Stage::Node,
    }
}

fn convert_resource_kind(kind: ObjectKind) -> Option<ResourceKind> {
    Some(match kind {
        ObjectKind::Texture1D => ResourceKind::Texture1d,
        ObjectKind::Texture1DArray => ResourceKind::Texture1dArray,
        ObjectKind::Texture2D => ResourceKind::Texture2d,
        ObjectKind::Texture2DArray => ResourceKind::Texture2dArray,
        ObjectKind::Texture2DMs => ResourceKind::Texture2dMs,
        ObjectKind::Texture2DMsArray => ResourceKind::Texture2dMsArray,
        ObjectKind::Texture3D => ResourceKind::Texture3d,
        ObjectKind::TextureCube => ResourceKind::TextureCube,
        ObjectKind::TextureCubeArray => ResourceKind::TextureCubeArray,
        ObjectKind::FeedbackTexture2D => ResourceKind::FeedbackTexture2d,
        ObjectKind::FeedbackTexture2DArray => ResourceKind::FeedbackTexture2dArray,
        ObjectKind::TypedBuffer => ResourceKind::TypedBuffer,
        ObjectKind::StructuredBuffer | ObjectKind::AppendBuffer | ObjectKind::ConsumeBuffer => {
            ResourceKind::StructuredBuffer
        }
        ObjectKind::ByteAddressBuffer => ResourceKind::ByteAddressBuffer,
        ObjectKind::ConstantBuffer => ResourceKind::ConstantBuffer,
        ObjectKind::TextureBuffer => ResourceKind::TextureBuffer,
        ObjectKind::Sampler => ResourceKind::Sampler,
        ObjectKind::ComparisonSampler => ResourceKind::ComparisonSampler,
        ObjectKind::AccelerationStructure => ResourceKind::AccelerationStructure,
        ObjectKind::SubpassInput => ResourceKind::SubpassInput,
        ObjectKind::SubpassInputMs => ResourceKind::SubpassInputMs,
        _ => return None,
    })
}
