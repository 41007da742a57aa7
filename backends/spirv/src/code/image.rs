//! Sampling, reading, writing and querying images.

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::formats::{Format, get_resource_name, get_texel_scalar};
use crate::memory::{Address, Index};
use crate::module_writer::{ModuleWriter, get_component_type};
use crate::resources::{Resource, get_image_dimensions};
use crate::variables::VariableKey;
use hlslc_ir::{Flags, ObjectKind, Op, Scalar, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{Capability, GlslStd450Op as Glsl, ImageOperands as Mask, Op as Spv, Scope, StorageClass};

const FLOAT2: Type = Type::new_vector(Scalar::F32, 2);

/// Direct3D's standard patterns for 1, 2, 4, 8 and 16 samples, in sixteenths of a pixel from the pixel center.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [[i8; 2]; 31] = [
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

/// The optional operands of an image instruction. They must be added in ascending order of their mask bits.
#[derive(Default)]
struct ImageOperands {
    mask: u32,
    operands: Words,
}

impl ImageOperands {
    fn add_operand(&mut self, bit: Mask, operands: &[Id]) {
        self.mask |= bit.bits();
        self.operands.extend_from_slice(operands);
    }

    fn into_words(self, required: &[Id]) -> Words {
        let mut words = Words::from_slice(required);
        if self.mask != 0 {
            words.push(self.mask);
        }
        words.extend(self.operands);
        words
    }
}

/// Returns the sparse variant of `op`, which also returns a residency code.
fn get_sparse_opcode(op: Spv) -> Spv {
    match op {
        Spv::ImageSampleImplicitLod => Spv::ImageSparseSampleImplicitLod,
        Spv::ImageSampleExplicitLod => Spv::ImageSparseSampleExplicitLod,
        Spv::ImageSampleDrefImplicitLod => Spv::ImageSparseSampleDrefImplicitLod,
        Spv::ImageSampleDrefExplicitLod => Spv::ImageSparseSampleDrefExplicitLod,
        Spv::ImageGather => Spv::ImageSparseGather,
        Spv::ImageDrefGather => Spv::ImageSparseDrefGather,
        Spv::ImageFetch => Spv::ImageSparseFetch,
        _ => Spv::ImageSparseRead,
    }
}

fn is_multisampled(resource: &Resource) -> bool {
    get_image_dimensions(resource.object.kind).is_some_and(|(_, _, is_multisampled)| is_multisampled)
}

/// Whether `resource` has mip levels.
fn has_mip_levels(resource: &Resource) -> bool {
    resource.is_sampled_image() && !is_multisampled(resource) && resource.object.kind != ObjectKind::TypedBuffer
}

impl ModuleWriter<'_> {
    /// Returns `offset` if it is present and not a constant zero.
    fn get_nonzero_offset(&self, offset: Option<Value>) -> Option<Value> {
        offset.filter(|&offset| !self.module.constants.is_zero(offset))
    }

    /// Records a storage image read or write, as indicated by `sharing`, and adds the Vulkan memory model operands.
    fn record_storage_image_access(
        &mut self,
        resource: &Resource,
        sharing: Mask,
        image_operands: &mut ImageOperands,
    ) -> Result<()> {
        let is_read = sharing == Mask::MAKE_TEXEL_VISIBLE;

        if self.resolve_image_format(resource)? == Format::UNKNOWN {
            self.require_capability(if is_read {
                Capability::StorageImageReadWithoutFormat
            } else {
                Capability::StorageImageWriteWithoutFormat
            })?;
        }
        if self.has_vulkan_memory_model() {
            if resource.is_coherent() {
                image_operands.add_operand(sharing, &[self.get_scope_id(Scope::Device)]);
            }
            image_operands.add_operand(Mask::NON_PRIVATE_TEXEL, &[]);
        }
        Ok(())
    }
}

impl FunctionContext<'_, '_> {
    /// Loads the image of `resource`, extracting it from a combined image sampler if necessary.
    fn load_image(&mut self, resource: &Resource) -> Result<Id> {
        let id = self.load_descriptor(resource)?;
        if !resource.is_combined() {
            return Ok(id);
        }
        let ty = self.writer.get_image_type(resource)?;
        let image = self.emit_op_with_type_id(Spv::Image, ty, &[id]);
        Ok(self.writer.mark_non_uniform(image, resource.is_non_uniform))
    }

    fn emit_sampled_image(&mut self, texture: &Resource, sampler: Option<Value>) -> Result<Id> {
        let sampler = sampler.map(|sampler| self.resolve_resource(sampler)).transpose()?;
        let Some(sampler) =
            sampler.filter(|sampler| !(sampler.binding.combined_image_sampler && texture.is_combined()))
        else {
            return self.load_descriptor(texture);
        };
        if sampler.binding.combined_image_sampler {
            return Err(self.writer.make_error(format!(
                "a sampler with [[vk::combinedImageSampler]] can only be used with its associated texture, \
                     found sampler '{}' with texture '{}'",
                get_resource_name(self.module, &sampler),
                get_resource_name(self.module, texture)
            )));
        }
        let operands = [self.load_image(texture)?, self.load_descriptor(&sampler)?];
        let image_type = self.writer.get_image_type(texture)?;
        let ty = self.writer.binary.intern_type(Spv::TypeSampledImage, &[image_type]);
        let id = self.emit_op_with_type_id(Spv::SampledImage, ty, &operands);
        Ok(self.writer.mark_non_uniform(id, texture.is_non_uniform || sampler.is_non_uniform))
    }

    fn convert_to_float(&mut self, value: Value) -> Result<Id> {
        self.get_value_id_as(value, Scalar::F32)
    }

    fn convert_to_integer(&mut self, value: Value) -> Result<Id> {
        let is_signed = get_component_type(self.get_value_type(value)).is_signed();
        self.get_value_id_as(value, if is_signed { Scalar::I32 } else { Scalar::U32 })
    }

    pub(super) fn emit_image_sample(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        let view::Sampling { texture, sampler, coordinate, offset, compare } = view::Sampling::new(operands);
        let texture = self.resolve_resource(texture)?;

        if get_component_type(ty) == Scalar::F64 {
            return Err(self.writer.make_error(format!(
                "cannot sample or gather a texture with 'double' elements; only loads are supported (texture '{}')",
                get_resource_name(self.module, &texture)
            )));
        }
        let mut required = Words::from_slice(&[0, self.convert_to_float(coordinate)?]);
        required.extend(compare.map(|value| self.convert_to_float(value)).transpose()?);
        let mut image_operands = ImageOperands::default();
        let (instructions, clamp) = match op {
            Op::Sample => {
                self.require_derivative_group()?;
                let view::Sample { bias, clamp, .. } = view::Sample::new(operands);
                if let Some(bias) = bias {
                    image_operands.add_operand(Mask::BIAS, &[self.convert_to_float(bias)?]);
                }
                ([Spv::ImageSampleImplicitLod, Spv::ImageSampleDrefImplicitLod], clamp)
            }
            Op::SampleLevel => {
                let view::SampleLevel { level, .. } = view::SampleLevel::new(operands);
                image_operands.add_operand(Mask::LOD, &[self.convert_to_float(level)?]);
                ([Spv::ImageSampleExplicitLod, Spv::ImageSampleDrefExplicitLod], None)
            }
            Op::SampleGrad => {
                let view::SampleGrad { ddx, ddy, clamp, .. } = view::SampleGrad::new(operands);
                image_operands.add_operand(Mask::GRAD, &[self.convert_to_float(ddx)?, self.convert_to_float(ddy)?]);
                ([Spv::ImageSampleExplicitLod, Spv::ImageSampleDrefExplicitLod], clamp)
            }
            _ => {
                match (compare, view::Gather::new(operands).channel) {
                    (None, channel) => required.push(self.writer.get_u32_constant(channel)),
                    (Some(_), 0) => {}
                    (Some(_), channel) => {
                        return Err(self.writer.make_error(format!(
                            "comparison gather in SPIR-V supports only the red channel, found channel {channel}"
                        )));
                    }
                }
                ([Spv::ImageGather, Spv::ImageDrefGather], None)
            }
        };
        match self.writer.get_nonzero_offset(offset) {
            Some(offset) if offset.is_constant() => {
                image_operands.add_operand(Mask::CONST_OFFSET, &[self.get_value_id(offset)?])
            }
            Some(offset) if op == Op::Gather => {
                self.writer.require_capability(Capability::ImageGatherExtended)?;
                image_operands.add_operand(Mask::OFFSET, &[self.convert_to_integer(offset)?]);
            }
            Some(_) => {
                return Err(self.writer.make_error(format!(
                    "texture sample offset must be a constant expression (texture '{}')",
                    get_resource_name(self.module, &texture)
                )));
            }
            None => {}
        }
        if let Some(clamp) = clamp {
            self.writer.require_capability(Capability::MinLod)?;
            image_operands.add_operand(Mask::MIN_LOD, &[self.convert_to_float(clamp)?]);
        }
        required[0] = self.emit_sampled_image(&texture, sampler)?;
        let width = if compare.is_some() && op != Op::Gather { 1 } else { 4 };
        self.emit_image_read(
            instructions[usize::from(compare.is_some())],
            ty,
            &texture,
            width,
            &image_operands.into_words(&required),
        )
    }

    /// Emits `op`, which returns `width` texel components, and converts the result to `ty`.
    fn emit_image_read(&mut self, op: Spv, ty: Type, image: &Resource, width: u32, operands: &[Id]) -> Result<Id> {
        let texel = Type::new_vector(get_texel_scalar(self.module, image.object), width);
        let id = if self.flags.contains(Flags::STATUS) {
            self.writer.require_capability(Capability::SparseResidency)?;
            let members = [self.writer.get_type_id(Type::U32)?, self.writer.get_type_id(texel)?];
            let pair_type = self.writer.binary.intern_type(Spv::TypeStruct, &members);
            let pair = self.emit_op_with_type_id(get_sparse_opcode(op), pair_type, operands);
            let status = self.emit_op(Spv::CompositeExtract, Type::U32, &[pair, 0])?;
            self.statuses.insert(self.inst_index, status);
            self.emit_op(Spv::CompositeExtract, texel, &[pair, 1])?
        } else {
            self.emit_op(op, texel, operands)?
        };
        // A double occupies two channels.
        let is_double = get_component_type(ty) == Scalar::F64;
        let used = texel.with_width((ty.get_width() << u32::from(is_double)).min(4));
        let id = self.resize_vector(id, texel, used.get_width())?;
        if is_double { self.emit_bitcast(id, used, ty) } else { self.emit_conversion(id, used, get_component_type(ty)) }
    }

    pub(super) fn emit_image_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        if op == Op::Status {
            let status = self.statuses.get(&view::Status::new(operands).read.index()).copied();
            return match status {
                Some(status) => Ok(status),
                None => Err(self
                    .writer
                    .make_error("residency status in SPIR-V is supported only for textures and typed buffers")),
            };
        }
        if op == Op::LevelOfDetail {
            return self.emit_level_of_detail(view::LevelOfDetail::new(operands));
        }
        if op == Op::IsFullyMapped {
            let status = self.get_value_id(view::Unary::new(operands).value)?;
            self.writer.require_capability(Capability::SparseResidency)?;
            return self.emit_op(Spv::ImageSparseTexelsResident, ty, &[status]);
        }
        let resource = self.resolve_resource(view::Object::new(operands).handle)?;
        match op {
            Op::TexelLoad => self.load_texel(ty, &resource, operands),
            Op::TexelStore => self.store_texel(&resource, operands),
            Op::SubpassLoad => {
                let zero_offset = self.writer.get_splat_constant(Type::new_vector(Scalar::I32, 2), 0);
                let mut image_operands = ImageOperands::default();
                if let Some(sample) = view::SubpassLoad::new(operands).sample {
                    image_operands.add_operand(Mask::SAMPLE, &[self.convert_to_integer(sample)?]);
                }
                let operands = image_operands.into_words(&[self.load_image(&resource)?, zero_offset]);
                self.emit_image_read(Spv::ImageRead, ty, &resource, 4, &operands)
            }
            Op::Size if resource.is_buffer() => self.emit_buffer_size(&resource),
            _ => self.emit_image_query(op, ty, &resource, operands),
        }
    }

    fn emit_level_of_detail(&mut self, query: view::LevelOfDetail) -> Result<Id> {
        let texture = self.resolve_resource(query.texture)?;
        self.writer.require_capability(Capability::ImageQuery)?;
        self.require_derivative_group()?;
        let coordinate = self.convert_to_float(query.coordinate)?;
        let sampled_image = self.emit_sampled_image(&texture, query.sampler)?;
        let levels = self.emit_op(Spv::ImageQueryLod, FLOAT2, &[sampled_image, coordinate])?;
        self.emit_extract(levels, FLOAT2, u32::from(!query.is_clamped))
    }

    fn emit_image_query(&mut self, op: Op, ty: Type, resource: &Resource, operands: &[Value]) -> Result<Id> {
        self.writer.require_capability(Capability::ImageQuery)?;
        let image = self.load_image(resource)?;
        match op {
            Op::Size if has_mip_levels(resource) => {
                let level = match view::Size::new(operands).level {
                    Some(level) => self.convert_to_integer(level)?,
                    None => self.writer.get_u32_constant(0),
                };
                self.emit_op(Spv::ImageQuerySizeLod, ty, &[image, level])
            }
            Op::Size => self.emit_op(Spv::ImageQuerySize, ty, &[image]),
            Op::LevelCount if has_mip_levels(resource) => self.emit_op(Spv::ImageQueryLevels, ty, &[image]),
            Op::LevelCount => Ok(self.writer.get_one_constant(ty)),
            Op::SampleCount => self.emit_op(Spv::ImageQuerySamples, ty, &[image]),
            _ => self.emit_sample_position(image, view::SamplePosition::new(operands).index),
        }
    }

    /// Vulkan cannot query sample positions, so this assumes the standard pattern for the sample count of `image`.
    fn emit_sample_position(&mut self, image: Id, sample: Value) -> Result<Id> {
        let table = self.writer.get_or_declare_variable(VariableKey::SamplePositions, |this| {
            let pair = this.get_type_id(FLOAT2)?;
            let positions = SAMPLE_POSITIONS.map(|position| {
                let components =
                    position.map(|sixteenths| this.get_f32_constant(Type::F32, f32::from(sixteenths) / 16.0));
                this.binary.intern_constant(Spv::ConstantComposite, pair, &components)
            });
            let ty = this.get_array_type(pair, positions.len() as u32, None);
            let contents = this.binary.intern_constant(Spv::ConstantComposite, ty, &positions);
            Ok(this.declare_variable(StorageClass::Private, ty, "sample.positions", Some(contents)))
        })?;
        let count = self.emit_op(Spv::ImageQuerySamples, Type::U32, &[image])?;
        let sample = self.get_value_id_as(sample, Scalar::U32)?;
        let first = self.emit_binary_with_constant(Spv::ISub, Type::U32, count, 1);
        let index = self.emit_op(Spv::IAdd, Type::U32, &[first, sample])?;
        let zero = self.writer.get_u32_constant(0);
        let last = self.writer.get_u32_constant(SAMPLE_POSITIONS.len() as u32 - 1);
        let index = self.emit_glsl_op(Glsl::UMin, Type::U32, &[index, last]);
        let exists = self.emit_op(Spv::ULessThan, Type::BOOL, &[sample, count])?;
        let index = Index::Dynamic(self.emit_select(Type::U32, exists, index, zero)?, Scalar::U32);
        let mut address = Address::from_variable(table, FLOAT2);
        address.indices.push(self.writer.get_index_id(index));
        self.load_value(&address)
    }

    fn load_texel(&mut self, ty: Type, resource: &Resource, operands: &[Value]) -> Result<Id> {
        let load = view::TexelLoad::new(operands);
        let mut coordinate = self.convert_to_integer(load.coordinate)?;
        let mut image_operands = ImageOperands::default();
        let level_or_sample = match load.level_or_sample {
            Some(detail) => self.convert_to_integer(detail)?,
            None => self.writer.get_u32_constant(0),
        };
        if has_mip_levels(resource) {
            image_operands.add_operand(Mask::LOD, &[level_or_sample]);
        }
        match self.writer.get_nonzero_offset(load.offset) {
            Some(offset) if offset.is_constant() => {
                image_operands.add_operand(Mask::CONST_OFFSET, &[self.get_value_id(offset)?]);
            }
            Some(offset) => coordinate = self.add_offset(load.coordinate, offset)?,
            None => {}
        }
        if is_multisampled(resource) {
            image_operands.add_operand(Mask::SAMPLE, &[level_or_sample]);
        }
        if !resource.is_sampled_image() {
            self.writer.record_storage_image_access(resource, Mask::MAKE_TEXEL_VISIBLE, &mut image_operands)?;
        }
        let op = if resource.is_sampled_image() { Spv::ImageFetch } else { Spv::ImageRead };
        let operands = image_operands.into_words(&[self.load_image(resource)?, coordinate]);
        self.emit_image_read(op, ty, resource, 4, &operands)
    }

    /// Adds `offset` to `coordinate`, leaving the array layer unchanged.
    fn add_offset(&mut self, coordinate: Value, offset: Value) -> Result<Id> {
        let [ty, offset_type] = [coordinate, offset].map(|value| self.get_value_type(value).with_scalar(Scalar::I32));
        let coordinate = self.get_value_id_as(coordinate, Scalar::I32)?;
        let mut offset = self.get_value_id_as(offset, Scalar::I32)?;
        if offset_type != ty {
            let zero = self.writer.get_splat_constant(Type::I32, 0);
            offset = self.emit_construct(ty, &[offset, zero])?;
        }
        self.emit_op(Spv::IAdd, ty, &[coordinate, offset])
    }

    fn store_texel(&mut self, resource: &Resource, operands: &[Value]) -> Result<Id> {
        let view::TexelStore { coordinate, sample, value, .. } = view::TexelStore::new(operands);
        let coordinate = self.convert_to_integer(coordinate)?;
        let mut image_operands = ImageOperands::default();
        let scalar = get_texel_scalar(self.module, resource.object);
        let value_type = self.get_value_type(value);
        let is_double = get_component_type(value_type) == Scalar::F64;
        let written = Type::new_vector(scalar, (value_type.get_width() << u32::from(is_double)).min(4));
        let value = self.get_value_id(value)?;
        let mut texel = if is_double {
            self.emit_bitcast(value, value_type, written)?
        } else {
            self.emit_conversion(value, value_type, scalar)?
        };
        // A texel needs at least the format's component count, which is known only if the format was inferred.
        let is_inferred =
            resource.binding.image_format.is_none() && self.writer.resolve_image_format(resource)? != Format::UNKNOWN;
        if !is_inferred {
            texel = self.resize_vector(texel, written, 4)?;
        }
        if let Some(sample) = sample {
            image_operands.add_operand(Mask::SAMPLE, &[self.convert_to_integer(sample)?]);
        }
        self.writer.record_storage_image_access(resource, Mask::MAKE_TEXEL_AVAILABLE, &mut image_operands)?;
        let operands = image_operands.into_words(&[self.load_image(resource)?, coordinate, texel]);
        Ok(self.emit_void_op(Spv::ImageWrite, &operands))
    }

    /// Emits the pointer for a `TexelPointer`. Returns the pointer and its pointee type.
    pub fn emit_texel_pointer(&mut self, pointer: view::TexelPointer) -> Result<(Id, Type)> {
        let resource = self.resolve_resource(pointer.handle)?;
        let format_name = self.writer.resolve_image_format(&resource)?.get_name();
        if !matches!(format_name, "r32i" | "r32ui" | "r32f" | "r64i" | "r64ui") {
            return Err(self.writer.make_error(format!(
                "atomic operation requires an image format with a single 32-bit or 64-bit component, but '{}' \
                     has format '{format_name}'",
                get_resource_name(self.module, &resource)
            )));
        }

        let texel = Type::from_scalar(get_texel_scalar(self.module, resource.object));
        let sample = match pointer.sample {
            Some(sample) => self.convert_to_integer(sample)?,
            None => self.writer.get_u32_constant(0),
        };
        let operands =
            [self.emit_descriptor_pointer(&resource)?.0, self.convert_to_integer(pointer.coordinate)?, sample];
        let pointee = self.writer.get_type_id(texel)?;
        let ty = self.writer.binary.intern_pointer_type(StorageClass::Image, pointee);
        let pointer = self.emit_op_with_type_id(Spv::ImageTexelPointer, ty, &operands);
        Ok((self.writer.mark_non_uniform(pointer, resource.is_non_uniform), texel))
    }
}
