//! Declares resource variables and resolves handles to descriptors.

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::features::Extension;
use crate::formats;
use crate::memory::{Address, Offset, Representation};
use crate::module_writer::{ModuleWriter, encode_literal, get_component_type};
use crate::types::BlockKind;
use crate::variables::{Variable, VariableKey};
use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{
    Access, AccessMode, Binding, BufferForm, Flags, GlobalId, Object, ObjectKind, Op, Scalar, Type, Value, view,
};
use hlslc_support::Result;
use rspirv::spirv::{Capability, Decoration, Dim, Op as Spv, StorageClass};

/// Selects one of the variables that are declared for a resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResourceView {
    Primary,
    Counter,
    /// A byte-address buffer as 64-bit words.
    Alias64,
}

/// The resource that a handle refers to.
#[derive(Clone, Copy)]
pub struct Resource {
    /// `None` for an entry of a heap.
    pub global: Option<GlobalId>,
    /// The type of one handle.
    pub ty: Type,
    pub object: Object,
    pub binding: Binding,
    index: Option<Value>,
    /// The element index in a flattened array.
    flattened_index: u32,
    pub is_non_uniform: bool,
}

impl Resource {
    /// Whether writes must be visible to other invocations. Vulkan's interlock orders the accesses to a
    /// rasterizer-ordered view, but does not make them visible.
    pub fn is_coherent(&self) -> bool {
        self.object.globally_coherent || self.object.access == Access::RasterizerOrdered
    }

    fn new_unbound(ty: Type, object: Object) -> Self {
        Self {
            global: None,
            ty,
            object,
            binding: Binding::default(),
            index: None,
            flattened_index: 0,
            is_non_uniform: false,
        }
    }

    pub fn is_combined(&self) -> bool {
        self.object.has_sampler || self.binding.combined_image_sampler && self.is_sampled_image()
    }

    pub fn is_sampled_image(&self) -> bool {
        self.object.access == Access::Read
            && get_image_dimensions(self.object.kind).is_some_and(|(dimension, ..)| dimension != Dim::DimSubpassData)
    }

    pub fn is_sampler(&self) -> bool {
        matches!(self.object.kind, ObjectKind::Sampler | ObjectKind::ComparisonSampler)
    }

    /// Whether the resource has a counter even if the shader never updates it.
    pub fn has_implicit_counter(&self) -> bool {
        matches!(self.object.kind, ObjectKind::AppendBuffer | ObjectKind::ConsumeBuffer)
    }

    pub fn is_buffer(&self) -> bool {
        self.object.kind.is_buffer()
    }
}

/// Returns the image dimensionality of `kind`, whether it is arrayed, and whether it is multisampled.
pub fn get_image_dimensions(kind: ObjectKind) -> Option<(Dim, bool, bool)> {
    use ObjectKind::*;
    Some(match kind {
        Texture1D | Texture1DArray => (Dim::Dim1D, kind == Texture1DArray, false),
        Texture2D | Texture2DArray => (Dim::Dim2D, kind == Texture2DArray, false),
        Texture2DMs | Texture2DMsArray => (Dim::Dim2D, kind == Texture2DMsArray, true),
        Texture3D => (Dim::Dim3D, false, false),
        TextureCube | TextureCubeArray => (Dim::DimCube, kind == TextureCubeArray, false),
        TypedBuffer => (Dim::DimBuffer, false, false),
        SubpassInput | SubpassInputMs => (Dim::DimSubpassData, false, kind == SubpassInputMs),
        _ => return None,
    })
}

impl ModuleWriter<'_> {
    pub fn get_global_resource(&self, id: GlobalId) -> Option<Resource> {
        let types = &self.module.types;
        let global = &self.module.globals[id];
        let ty = types.strip_arrays(global.ty).0;
        if !global.storage.is_handle_storage() {
            return None;
        }
        let object = types.as_object(ty)?;
        Some(Resource { global: Some(id), binding: global.binding, ..Resource::new_unbound(ty, object) })
    }

    /// Returns the descriptor count of the global `id`: `None` if it is not an array, and zero if it is unbounded.
    pub fn get_descriptor_count(&self, id: GlobalId) -> Option<u32> {
        let ty = self.module.globals[id].ty;
        let (element, count) = self.module.types.strip_arrays(ty);
        if element == ty { None } else { Some(count) }
    }

    /// Whether each element of the resource array `id` is a separate variable with a separate binding.
    pub fn is_flattened(&self, id: GlobalId) -> bool {
        self.options.flatten_resource_arrays && self.get_descriptor_count(id).is_some_and(|count| count > 0)
    }

    pub fn get_resource_variable(&mut self, resource: &Resource, part: u32, view: ResourceView) -> Result<Variable> {
        let key = match (resource.global, view) {
            (Some(id), ResourceView::Primary) => VariableKey::Global(id, part),
            (Some(id), ResourceView::Counter) => VariableKey::Counter(id, part),
            (Some(id), ResourceView::Alias64) => VariableKey::Alias64(id, part),
            (None, ResourceView::Primary) => VariableKey::Heap(resource.ty),
            (None, ResourceView::Counter) => VariableKey::CounterHeap,
            (None, ResourceView::Alias64) => VariableKey::HeapAlias64,
        };
        let is_counter = view == ResourceView::Counter;
        self.get_or_declare_variable(key, |this| {
            let (mut ty, class) = match view {
                ResourceView::Primary => this.get_descriptor_type(resource)?,
                ResourceView::Counter => this.get_counter_type(),
                ResourceView::Alias64 => (
                    this.get_runtime_array_block_type(
                        Type::U64,
                        LayoutRule::Scalar,
                        false,
                        BlockKind::Storage { read_only: false },
                    )?,
                    this.get_storage_buffer_class(),
                ),
            };
            let (name, count) = this.get_variable_name_and_length(resource, part);
            if let Some(count) = count {
                ty = this.get_array_type(ty, count, None);
            }

            if count == Some(0) {
                this.require_capability(Capability::RuntimeDescriptorArray)?;
            }
            let variable =
                this.declare_variable(class, ty, &if is_counter { format!("counter.var.{name}") } else { name }, None);
            if !is_counter {
                this.decorate_resource(variable.0, resource)?;
            }
            Ok(variable)
        })
    }

    /// Returns the name of the variable for `resource`, and its length if it is an array.
    fn get_variable_name_and_length(&self, resource: &Resource, part: u32) -> (String, Option<u32>) {
        let Some(id) = resource.global else {
            return (format!("{}DescriptorHeap", if resource.is_sampler() { "Sampler" } else { "Resource" }), Some(0));
        };
        let types = &self.module.types;
        let global = &self.module.globals[id];
        let mut name = self.resolve_symbol(global.name).rsplit("::").next().unwrap_or_default().to_owned();
        let mut ty = global.ty;
        if !self.is_flattened(id) {
            return (name, self.get_descriptor_count(id));
        }
        while ty != resource.ty {
            let element = types.get_element_type(ty, 0);
            name += &format!("[{}]", part / types.strip_arrays(element).1 % types.get_element_count(ty));
            ty = element;
        }
        (name, None)
    }

    /// Declares the variable for `resource`, or one variable per element if it is flattened.
    pub fn declare_resource_variables(&mut self, resource: &Resource, view: ResourceView) -> Result<()> {
        let flattened = resource.global.filter(|&id| self.is_flattened(id));
        for part in 0..flattened.and_then(|id| self.get_descriptor_count(id)).unwrap_or(1) {
            self.check_id_limit()?;
            self.get_resource_variable(resource, part, view)?;
        }
        Ok(())
    }

    fn decorate_resource(&mut self, id: Id, resource: &Resource) -> Result<()> {
        if resource.is_coherent() && !self.has_vulkan_memory_model() {
            self.binary.decorate(id, Decoration::Coherent, &[]);
        }
        match resource.binding.access_mode {
            Some(AccessMode::Read) => self.binary.decorate(id, Decoration::NonWritable, &[]),
            Some(AccessMode::Write) => self.binary.decorate(id, Decoration::NonReadable, &[]),
            Some(AccessMode::ReadWrite) | None => {}
        }
        if let Some(index) = resource.binding.input_attachment {
            self.binary.decorate(id, Decoration::InputAttachmentIndex, &[index]);
        }
        if let Some(global) = resource.global {
            self.decorate_inline(id, None, &self.module.globals[global].decorations)?;
            self.emit_debug_global(id, global);
        }
        if self.options.reflect {
            self.require_extension(Extension::UserType)?;
            self.decorate_with_string(
                id,
                Decoration::UserTypeGOOGLE,
                &formats::format_user_type(self.module, resource),
            )?;
        }
        Ok(())
    }

    pub fn decorate_with_string(&mut self, id: Id, decoration: Decoration, text: &str) -> Result<()> {
        self.require_extension(Extension::HlslFunctionality)?;
        self.binary.decorations.push_parts(
            Spv::DecorateString,
            &[id, decoration as u32],
            &crate::binary::encode_string(text),
        );
        Ok(())
    }

    fn get_counter_type(&mut self) -> (Id, StorageClass) {
        if self.types.counter == 0 {
            let member = self.get_numeric_type_id(Type::I32);
            self.types.counter = self.declare_single_member_block(member, BlockKind::Storage { read_only: false });
            self.binary.set_name(self.types.counter, "type.ACSBuffer.counter");
            self.binary.set_member_name(self.types.counter, 0, "counter");
        }
        (self.types.counter, self.get_storage_buffer_class())
    }

    /// Returns the type of one descriptor of `resource`, and the storage class of its variable.
    fn get_descriptor_type(&mut self, resource: &Resource) -> Result<(Id, StorageClass)> {
        let ty = match resource.object.kind {
            _ if resource.is_buffer() => return self.get_buffer_type(resource),
            _ if resource.is_sampler() => self.binary.intern_type(Spv::TypeSampler, &[]),
            ObjectKind::AccelerationStructure => self.get_acceleration_structure_type()?,

            _ if resource.is_combined() => {
                let image = self.get_image_type(resource)?;
                self.binary.intern_type(Spv::TypeSampledImage, &[image])
            }
            _ => self.get_image_type(resource)?,
        };
        Ok((ty, StorageClass::UniformConstant))
    }

    fn get_buffer_layout_rule(&self, resource: &Resource) -> LayoutRule {
        self.options.select_layout_rule(resource.object.kind, resource.binding.form)
    }

    fn get_buffer_type(&mut self, resource: &Resource) -> Result<(Id, StorageClass)> {
        let object = resource.object;
        let rule = self.get_buffer_layout_rule(resource);
        let is_raw = object.kind == ObjectKind::ByteAddressBuffer;
        let (class, capability_16_bit) = match (object.kind, resource.binding.form) {
            (_, BufferForm::PushConstant) => (StorageClass::PushConstant, Capability::StoragePushConstant16),
            (_, BufferForm::ShaderRecord | BufferForm::ShaderRecordNv) => {
                (StorageClass::ShaderRecordBufferKHR, Capability::StorageBuffer16BitAccess)
            }
            (ObjectKind::ConstantBuffer, _) => (StorageClass::Uniform, Capability::UniformAndStorageBuffer16BitAccess),
            _ => (self.get_storage_buffer_class(), Capability::StorageBuffer16BitAccess),
        };
        if !is_raw {
            self.require_16_bit_storage(object.element, capability_16_bit)?;
        }
        // An access mode decorates the variable instead of the block's members.
        let storage =
            BlockKind::Storage { read_only: object.access == Access::Read && resource.binding.access_mode.is_none() };
        let ty = match object.kind {
            _ if is_raw => self.get_runtime_array_block_type(Type::U32, LayoutRule::Scalar, false, storage)?,
            ObjectKind::ConstantBuffer => self.get_block_type(object.element, rule, BlockKind::Uniform)?,
            ObjectKind::TextureBuffer => self.get_block_type(object.element, rule, storage)?,
            _ => self.get_runtime_array_block_type(object.element, rule, object.row_major, storage)?,
        };
        Ok((ty, class))
    }

    pub fn get_image_type(&mut self, resource: &Resource) -> Result<Id> {
        let Some((dimension, is_arrayed, is_multisampled)) = get_image_dimensions(resource.object.kind) else {
            return Err(
                self.make_error(format!("resource type '{:?}' is not supported in SPIR-V", resource.object.kind))
            );
        };
        let is_sampled = resource.is_sampled_image();
        let scalar = formats::get_texel_scalar(self.module, resource.object);
        let capability = match (dimension, is_sampled) {
            (Dim::Dim1D, true) => Capability::Sampled1D,
            (Dim::Dim1D, false) => Capability::Image1D,
            (Dim::DimBuffer, true) => Capability::SampledBuffer,
            (Dim::DimBuffer, false) => Capability::ImageBuffer,
            (Dim::DimCube, _) if is_arrayed => Capability::SampledCubeArray,
            (Dim::DimSubpassData, _) => Capability::InputAttachment,
            (_, false) if is_multisampled => Capability::StorageImageMultisample,
            _ => Capability::Shader,
        };
        self.require_capability(capability)?;
        if capability == Capability::StorageImageMultisample && is_arrayed {
            self.require_capability(Capability::ImageMSArray)?;
        }
        if scalar.get_bit_width() == 64 {
            self.require_capability(Capability::Int64ImageEXT)?;
        }
        let format = self.resolve_image_format(resource)?;
        if format.is_extended() {
            self.require_capability(Capability::StorageImageExtendedFormats)?;
        }
        // The `Depth` operand 2 means that it is unknown whether this is a depth image.
        let depth = if resource.object.has_sampler { 0 } else { 2 - u32::from(resource.binding.is_depth) };
        let texel = self.get_type_id(Type::from_scalar(scalar))?;
        let usage = 2 - u32::from(is_sampled);
        let operands = [texel, dimension as u32, depth, is_arrayed.into(), is_multisampled.into(), usage, format.0];
        Ok(self.binary.intern_type(Spv::TypeImage, &operands))
    }

    fn get_element_stride(&mut self, resource: &Resource) -> u32 {
        let rule = self.get_buffer_layout_rule(resource);
        self.types.get_layouts(rule).get_array_stride(
            &self.module.types,
            resource.object.element,
            resource.object.row_major,
        )
    }

    pub fn get_spec_constant(&mut self, id: GlobalId) -> Result<Id> {
        if let Some(&constant) = self.types.spec_constants.get(&id) {
            return Ok(constant);
        }
        let global = &self.module.globals[id];
        let bits = global.initializer.and_then(|value| self.module.constants.get_scalar_bits(value)).unwrap_or(0);
        let ty = self.get_type_id(global.ty)?;
        let constant = self.binary.allocate_id();
        let (op, value) = match get_component_type(global.ty) {
            Scalar::Bool => (if bits == 0 { Spv::SpecConstantFalse } else { Spv::SpecConstantTrue }, Words::new()),
            scalar => (Spv::SpecConstant, encode_literal(scalar, bits)),
        };
        self.binary.globals.push_parts(op, &[ty, constant], &value);
        self.binary.decorate(constant, Decoration::SpecId, &[global.binding.constant_id.unwrap_or(0)]);
        self.binary.set_name(constant, self.resolve_symbol(global.name));
        self.types.spec_constants.insert(id, constant);
        Ok(constant)
    }
}

impl FunctionContext<'_, '_> {
    /// Returns the object type of `handle`, which must be a handle.
    pub fn get_object(&self, handle: Value) -> Result<Object> {
        match self.module.types.as_object(self.get_value_type(handle)) {
            Some(object) => Ok(object),
            None => Err(self.writer.make_internal_error("operand must have an object type")),
        }
    }

    pub fn resolve_resource(&mut self, handle: Value) -> Result<Resource> {
        let function = self.function;
        let (resource, index) = if let Some(view::Handle { global, index }) = function.match_view(handle) {
            (global.as_global().and_then(|id| self.writer.get_global_resource(id)), index)
        } else if let Some(view::HeapHandle { index }) = function.match_view(handle) {
            (Some(Resource::new_unbound(self.get_value_type(handle), self.get_object(handle)?)), Some(index))
        } else {
            (None, None)
        };
        let Some(resource) = resource else {
            return Err(self.writer.make_error("SPIR-V requires a statically known resource, but this resource is uninitialized or selected at run time"));
        };
        if resource.global.is_some_and(|id| self.writer.is_flattened(id)) {
            let constant = index.and_then(|index| self.module.constants.get_scalar_bits(index)).map(|bits| bits as u32);
            return Ok(Resource {
                flattened_index: constant.or(self.get_selected_element(handle)).unwrap_or(0),
                ..resource
            });
        }

        let is_non_uniform =
            index.is_some_and(Value::is_inst) && function.insts[handle.index()].flags.contains(Flags::NON_UNIFORM);
        Ok(Resource { index, is_non_uniform, ..resource })
    }

    /// Returns the variable for `view` of `resource`, and the resource's array index in that variable.
    fn resolve_descriptor(&mut self, resource: &Resource, view: ResourceView) -> Result<(Variable, Option<Id>)> {
        let index = resource.index.map(|index| self.resolve_index(index)).transpose()?;
        if resource.is_non_uniform {
            self.writer.require_capability(Capability::ShaderNonUniform)?;
            self.writer.require_capability(get_non_uniform_capability(resource))?;
        }
        Ok((
            self.writer.get_resource_variable(resource, resource.flattened_index, view)?,
            index.map(|index| self.writer.get_index_id(index)),
        ))
    }

    /// Declares counters before their buffers, because a decoration can only reference an ID that precedes its target.
    pub fn declare_counters(&mut self) -> Result<()> {
        let function = self.function;
        for (index, inst) in function.insts.iter().enumerate() {
            if matches!(inst.op, Op::IncrementCounter | Op::DecrementCounter) {
                let resource = self.resolve_resource(view::Object::new(function.get_operands(index)).handle)?;
                self.writer.declare_resource_variables(&resource, ResourceView::Counter)?;
            }
        }
        Ok(())
    }

    /// Emits a pointer to an image, sampler or acceleration structure. Returns the pointer and its pointee type.
    pub fn emit_descriptor_pointer(&mut self, resource: &Resource) -> Result<(Id, Id)> {
        let (variable, index) = self.resolve_descriptor(resource, ResourceView::Primary)?;
        let (ty, class) = self.writer.get_descriptor_type(resource)?;
        let chain: Words = [variable.id].into_iter().chain(index).collect();
        Ok((self.emit_access_chain(class, ty, &chain, resource.is_non_uniform), ty))
    }

    pub fn load_descriptor(&mut self, resource: &Resource) -> Result<Id> {
        let (pointer, ty) = self.emit_descriptor_pointer(resource)?;
        Ok(self.emit_cached_op(Spv::Load, ty, &[pointer], resource.is_non_uniform))
    }

    /// Returns the address of a buffer's or counter's block, indexed `depth` times into its first member.
    fn get_block_address(
        &mut self,
        resource: &Resource,
        view: ResourceView,
        ty: Type,
        representation: Representation,
        depth: usize,
    ) -> Result<Address> {
        let (variable, index) = self.resolve_descriptor(resource, view)?;
        let mut address = Address::new(variable.id, variable.class, ty, representation);
        address.indices.extend(index);
        address.indices.extend((0..depth).map(|_| self.writer.get_u32_constant(0)));
        address.row_major = resource.object.row_major;
        address.is_non_uniform = resource.is_non_uniform;
        address.is_coherent = resource.is_coherent();
        address.is_writable_buffer = resource.object.access != Access::Read;
        Ok(address)
    }

    /// Returns the address of a structured buffer element, or of the contents of a constant or texture buffer.
    pub fn get_element_address(&mut self, handle: Value, index: Option<Value>) -> Result<Address> {
        let resource = self.resolve_resource(handle)?;
        let object = resource.object;
        let rule = self.writer.get_buffer_layout_rule(&resource);
        let index = index.map(|value| self.resolve_index(value)).transpose()?;
        let mut address = self.get_block_address(
            &resource,
            ResourceView::Primary,
            object.element,
            Representation::ExplicitLayout(rule),
            index.iter().len(),
        )?;
        address.indices.extend(index.map(|index| self.writer.get_index_id(index)));
        Ok(address)
    }

    pub fn get_byte_address(&mut self, handle: Value, offset: Value, ty: Type) -> Result<Address> {
        let resource = self.resolve_resource(handle)?;
        let offset = self.resolve_index(offset)?;
        let offset = self.advance_offset(Offset::default(), offset, 1)?;
        let representation = Representation::new_raw(offset);
        self.get_block_address(&resource, ResourceView::Primary, ty, representation, 1)
    }

    /// Returns the address of the 64-bit word at byte `offset`, through an aliased variable with the same binding.
    pub fn get_word64_address(&mut self, handle: Value, offset: Value) -> Result<Address> {
        let resource = self.resolve_resource(handle)?;
        let offset = self.get_value_id_as(offset, Scalar::U32)?;

        self.resolve_descriptor(&resource, ResourceView::Primary)?;
        let mut address =
            self.get_block_address(&resource, ResourceView::Alias64, Type::U64, Representation::Direct, 1)?;
        address.indices.push(self.emit_binary_with_constant(Spv::ShiftRightLogical, Type::U32, offset, 3));
        Ok(address)
    }

    pub fn get_counter_address(&mut self, handle: Value) -> Result<Address> {
        let resource = self.resolve_resource(handle)?;
        self.resolve_descriptor(&resource, ResourceView::Primary)?;
        self.get_block_address(&resource, ResourceView::Counter, Type::I32, Representation::Direct, 1)
    }

    pub fn emit_buffer_stride(&mut self, handle: Value) -> Result<Id> {
        let resource = self.resolve_resource(handle)?;
        let stride = self.writer.get_element_stride(&resource);
        Ok(self.writer.get_u32_constant(stride))
    }

    /// Emits the element count of a structured buffer, or the size in bytes of a byte-address buffer.
    pub fn emit_buffer_size(&mut self, resource: &Resource) -> Result<Id> {
        let (block, _) = self.emit_descriptor_pointer(resource)?;
        let length = self.emit_op(Spv::ArrayLength, Type::U32, &[block, 0])?;
        let is_byte_address = resource.object.kind == ObjectKind::ByteAddressBuffer;
        Ok(if is_byte_address { self.emit_binary_with_constant(Spv::IMul, Type::U32, length, 4) } else { length })
    }
}

fn get_non_uniform_capability(resource: &Resource) -> Capability {
    match (resource.object.kind, resource.object.access) {
        (ObjectKind::ConstantBuffer, _) => Capability::UniformBufferArrayNonUniformIndexing,
        _ if resource.is_buffer() => Capability::StorageBufferArrayNonUniformIndexing,
        (ObjectKind::AccelerationStructure, _) => Capability::ShaderNonUniform,
        (ObjectKind::SubpassInput | ObjectKind::SubpassInputMs, _) => {
            Capability::InputAttachmentArrayNonUniformIndexing
        }
        (ObjectKind::TypedBuffer, Access::Read) => Capability::UniformTexelBufferArrayNonUniformIndexing,
        (ObjectKind::TypedBuffer, _) => Capability::StorageTexelBufferArrayNonUniformIndexing,
        (_, Access::Read) => Capability::SampledImageArrayNonUniformIndexing,
        _ => Capability::StorageImageArrayNonUniformIndexing,
    }
}
