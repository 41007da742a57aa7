//! Operations on textures and typed buffers, and size queries on any resource.

use super::{FunctionContext, LoweringResult, wrap_scalar_result};
use crate::builder::{Components, get_register_type};
use crate::operations::DxOp;
use crate::types::format_type_name;
use hlslc_ir::{self as ir, Access, Flags, Object, ObjectKind, Op, Scalar, Type, view};
use hlslc_llvm::{Types, Value};
use hlslc_support::{Result, bail, ensure};
use smallvec::SmallVec;

const INVALID_TEXEL_TYPE: &str = "texel type must be a numeric type of at most four components and 16 bytes";

type Arguments = SmallVec<[Value; 20]>;

/// Returns the component count of a texel offset for a texture of `kind`.
fn get_offset_width(kind: ObjectKind) -> usize {
    match kind {
        ObjectKind::Texture1D | ObjectKind::Texture1DArray => 1,
        ObjectKind::Texture3D => 3,
        ObjectKind::TextureCube | ObjectKind::TextureCubeArray => 0,
        _ => 2,
    }
}

fn is_multisampled(object: &Object) -> bool {
    matches!(object.kind, ObjectKind::Texture2DMs | ObjectKind::Texture2DMsArray)
}

/// Returns the type in which texel components of type `scalar` are read and written.
fn get_texel_scalar(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool || scalar.get_bit_width() == 64 { Scalar::U32 } else { scalar }
}

impl FunctionContext<'_, '_> {
    /// Appends the components of `operand`, if any, to `arguments`, padded to `width` with `undef`.
    fn push_padded_operand(
        &mut self,
        arguments: &mut Arguments,
        scalar: Scalar,
        operand: impl Into<Option<ir::Value>>,
        width: usize,
    ) {
        let end = arguments.len() + width;
        if let Some(operand) = operand.into() {
            arguments.extend(self.get_components_as(scalar, operand));
        }
        arguments.resize(end, self.builder.get_undef());
    }

    fn push_float(&mut self, arguments: &mut Arguments, operand: impl Into<Option<ir::Value>>) {
        self.push_padded_operand(arguments, Scalar::F32, operand, 1);
    }

    /// Returns the arguments for `handles`, followed by `coordinate` padded to `width` floats.
    fn build_sampling_arguments(
        &mut self,
        handles: impl IntoIterator<Item = ir::Value>,
        coordinate: ir::Value,
        width: usize,
    ) -> Result<Arguments> {
        let mut arguments = handles.into_iter().map(|handle| self.get_handle(handle)).collect::<Result<_>>()?;
        self.push_padded_operand(&mut arguments, Scalar::F32, coordinate, width);
        Ok(arguments)
    }

    fn push_offset(&mut self, arguments: &mut Arguments, object: &Object, offset: Option<ir::Value>, width: usize) {
        let start = arguments.len();
        self.push_padded_operand(arguments, Scalar::I32, offset, width);
        if offset.is_none() {
            arguments[start..][..get_offset_width(object.kind).min(width)].fill(self.builder.get_i32(0));
        }
    }

    /// Calls `dx_op`, which returns four values and a status, and extracts a result of type `ty`.
    fn emit_texel_read(&mut self, dx_op: DxOp, object: &Object, ty: Type, arguments: &[Value]) -> Result<Components> {
        let Some(leaf) = ty.get_scalar() else {
            bail!(self.builder.get_span(), "{INVALID_TEXEL_TYPE}, found '{}'", format_type_name(self.module, ty))
        };
        let count = self.count_scalars(ty);
        let read_scalar = if dx_op == DxOp::TextureGatherRaw { leaf } else { get_texel_scalar(leaf) };
        let field_count = count * leaf.get_bit_width() / read_scalar.get_bit_width();
        ensure!(
            field_count <= 4,
            self.builder.get_span(),
            "{INVALID_TEXEL_TYPE}, found '{}'",
            format_type_name(self.module, ty)
        );
        let call = self.builder.emit_call_with_reuse(
            self.get_resource_reuse(object),
            dx_op,
            get_register_type(read_scalar),
            arguments,
        );
        if self.function.insts[self.inst_index].flags.contains(Flags::STATUS) {
            self.status_calls.insert(self.inst_index, call);
        }
        let fields = self.builder.extract_fields(call, field_count);
        Ok(if read_scalar == leaf { fields } else { self.builder.emit_bitcast(read_scalar, leaf, &fields) })
    }

    fn lower_sample(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> Result<Components> {
        let view::Sampling { texture, sampler, coordinate, offset, compare } = view::Sampling::new(operands);
        let object = self.get_object_type(texture)?;
        let is_comparable = compare.is_none() || op == Op::Gather || object.element.is_float();
        ensure!(
            is_comparable,
            self.builder.get_span(),
            "comparison sampling requires a texture with a floating-point element type"
        );
        let is_64_bit = object.element.get_scalar().is_some_and(|scalar| scalar.get_bit_width() == 64);
        let is_filtered = !matches!(op, Op::Gather | Op::GatherRaw);
        ensure!(
            !(is_64_bit && is_filtered),
            self.builder.get_span(),
            "cannot sample a texture with a 64-bit element type"
        );
        let mut arguments = self.build_sampling_arguments([texture].into_iter().chain(sampler), coordinate, 4)?;
        self.push_offset(&mut arguments, &object, offset, if matches!(op, Op::Gather | Op::GatherRaw) { 2 } else { 3 });
        if op == Op::Gather {
            arguments.push(self.builder.get_i32(view::Gather::new(operands).channel));
        }
        if compare.is_some() {
            self.push_float(&mut arguments, compare);
        }
        let [regular_op, comparison_op] = match op {
            Op::Gather => [DxOp::TextureGather, DxOp::TextureGatherCmp],
            Op::GatherRaw => [DxOp::TextureGatherRaw; 2],
            Op::Sample => {
                let view::Sample { bias, clamp, .. } = view::Sample::new(operands);
                if let Some(bias) = bias {
                    let bias = self.get_components_as(Scalar::F32, bias)[0];
                    // The hardware clamps the bias, but the validator rejects a constant bias that is out of range.
                    let [low, high] = [-16.0, 15.99].map(|limit| self.builder.get_numeric_constant(Scalar::F32, limit));
                    arguments.push(if bias.is_constant() {
                        let lower_bounded = self.builder.emit_op(Op::Max, Scalar::F32, &[bias, low]);
                        self.builder.emit_op(Op::Min, Scalar::F32, &[lower_bounded, high])
                    } else {
                        bias
                    });
                }
                self.push_float(&mut arguments, clamp);
                if bias.is_none() { [DxOp::Sample, DxOp::SampleCmp] } else { [DxOp::SampleBias, DxOp::SampleCmpBias] }
            }
            Op::SampleLevel => {
                let view::SampleLevel { level, .. } = view::SampleLevel::new(operands);
                self.push_float(&mut arguments, level);
                [
                    DxOp::SampleLevel,
                    if self.module.constants.is_zero(level) { DxOp::SampleCmpLevelZero } else { DxOp::SampleCmpLevel },
                ]
            }
            _ => {
                let view::SampleGrad { ddx, ddy, clamp, .. } = view::SampleGrad::new(operands);
                for gradient in [ddx, ddy] {
                    self.push_padded_operand(&mut arguments, Scalar::F32, gradient, 3);
                }
                self.push_float(&mut arguments, clamp);
                [DxOp::SampleGrad, DxOp::SampleCmpGrad]
            }
        };
        self.emit_texel_read(if compare.is_none() { regular_op } else { comparison_op }, &object, ty, &arguments)
    }

    /// Returns the argument for a mip level or sample index. If `level` is omitted, it is zero if `has_levels`.
    fn get_level_argument(&mut self, level: Option<ir::Value>, has_levels: bool) -> Value {
        if level.is_none() && !has_levels { self.builder.get_undef() } else { self.get_u32_operand_or_zero(level) }
    }

    fn load_texel(&mut self, ty: Type, load: view::TexelLoad) -> Result<Components> {
        let object = self.get_object_type(load.handle)?;
        let mut arguments = Arguments::from_slice(&[self.get_handle(load.handle)?]);
        if object.kind == ObjectKind::TypedBuffer {
            arguments.push(self.get_u32_operand(load.coordinate));
            return self.emit_texel_read(DxOp::BufferLoad, &object, ty, &arguments);
        }
        let has_level = object.access == Access::Read || is_multisampled(&object);
        arguments.push(self.get_level_argument(load.level_or_sample, has_level));
        self.push_padded_operand(&mut arguments, Scalar::U32, load.coordinate, 3);
        self.push_padded_operand(&mut arguments, Scalar::I32, load.offset, 3);
        self.emit_texel_read(DxOp::TextureLoad, &object, ty, &arguments)
    }

    fn store_texel(&mut self, store: view::TexelStore) -> Result<()> {
        let object = self.get_object_type(store.handle)?;
        let Some(scalar) = self.get_type(store.value).get_scalar() else {
            bail!(
                self.builder.get_span(),
                "{INVALID_TEXEL_TYPE}, found '{}'",
                format_type_name(self.module, self.get_type(store.value))
            )
        };
        let written = get_texel_scalar(scalar);
        let mut values = self.get_components(store.value);
        if written != scalar {
            values = self.builder.emit_bitcast(scalar, written, &values);
        }
        ensure!(
            values.len() <= 4,
            self.builder.get_span(),
            "{INVALID_TEXEL_TYPE}, found '{}'",
            format_type_name(self.module, self.get_type(store.value))
        );
        let (dx_op, width) = match object.kind {
            ObjectKind::TypedBuffer => (DxOp::BufferStore, 2),
            _ if is_multisampled(&object) => (DxOp::TextureStoreSample, 3),
            _ => (DxOp::TextureStore, 3),
        };
        let mut arguments = Arguments::from_slice(&[self.get_handle(store.handle)?]);
        self.push_padded_operand(&mut arguments, Scalar::U32, store.coordinate, width);
        // The validator requires all four components, regardless of the format's component count.
        values.resize(4, values[0]);
        arguments.extend(values);
        arguments.push(self.builder.get_i32(0b1111));
        arguments.push(self.get_u32_operand_or_zero(store.sample));
        self.builder.emit_call(dx_op, get_register_type(written), &arguments);
        Ok(())
    }

    fn emit_get_dimensions(&mut self, handle: ir::Value, level: Option<ir::Value>) -> Result<Value> {
        let object = self.get_object_type(handle)?;
        let has_levels = (object.kind as u32) < ObjectKind::TypedBuffer as u32 && !is_multisampled(&object);
        let level = self.get_level_argument(level, has_levels);
        let arguments = [self.get_handle(handle)?, level];
        Ok(self.builder.emit_call_with_reuse(
            crate::builder::Reuse::Always,
            DxOp::GetDimensions,
            Types::VOID,
            &arguments,
        ))
    }

    fn write_feedback(&mut self, op: Op, operands: &[ir::Value]) -> Result<()> {
        let view::WriteFeedback { feedback, texture, sampler, coordinate, bias, clamp } =
            view::WriteFeedback::new(operands);
        let mut arguments = self.build_sampling_arguments([feedback, texture, sampler], coordinate, 4)?;
        let dx_op = match op {
            Op::WriteFeedbackGrad => {
                let view::WriteFeedbackGrad { ddx, ddy, clamp, .. } = view::WriteFeedbackGrad::new(operands);
                self.push_padded_operand(&mut arguments, Scalar::F32, ddx, 3);
                self.push_padded_operand(&mut arguments, Scalar::F32, ddy, 3);
                self.push_float(&mut arguments, clamp);
                DxOp::WriteSamplerFeedbackGrad
            }
            Op::WriteFeedbackLevel => {
                self.push_float(&mut arguments, view::WriteFeedbackLevel::new(operands).level);
                DxOp::WriteSamplerFeedbackLevel
            }
            _ => {
                if bias.is_some() {
                    self.push_float(&mut arguments, bias);
                }
                self.push_float(&mut arguments, clamp);
                if bias.is_some() { DxOp::WriteSamplerFeedbackBias } else { DxOp::WriteSamplerFeedback }
            }
        };
        self.builder.emit_call(dx_op, Types::VOID, &arguments);
        Ok(())
    }

    pub(super) fn lower_texture_op(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> LoweringResult {
        Ok(Some(match op {
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather | Op::GatherRaw => {
                self.lower_sample(op, ty, operands)?
            }
            Op::TexelLoad => self.load_texel(ty, view::TexelLoad::new(operands))?,
            Op::TexelStore => self.store_texel(view::TexelStore::new(operands)).map(|()| Components::new())?,
            Op::WriteFeedback | Op::WriteFeedbackLevel | Op::WriteFeedbackGrad => {
                self.write_feedback(op, operands).map(|()| Components::new())?
            }
            Op::LevelOfDetail => {
                let view::LevelOfDetail { texture, sampler, coordinate, is_clamped } =
                    view::LevelOfDetail::new(operands);
                let sampler_type = sampler.map(|sampler| self.get_object_type(sampler)).transpose()?;
                let is_allowed = self.supports_shader_model(8)
                    || sampler_type.is_some_and(|object| object.kind == ObjectKind::Sampler);
                ensure!(
                    is_allowed,
                    self.builder.get_span(),
                    "'CalculateLevelOfDetail' with a 'SamplerComparisonState' requires shader model 6.8 or later"
                );
                let mut arguments =
                    self.build_sampling_arguments([texture].into_iter().chain(sampler), coordinate, 3)?;
                arguments.push(self.builder.get_i32(is_clamped.into()));
                return wrap_scalar_result(self.builder.emit_call(DxOp::CalculateLOD, Types::F32, &arguments));
            }
            Op::Size => {
                let view::Size { handle, level } = view::Size::new(operands);
                let dimensions = self.emit_get_dimensions(handle, level)?;
                self.builder.extract_fields(dimensions, ty.get_width())
            }
            Op::LevelCount | Op::SampleCount => {
                let dimensions = self.emit_get_dimensions(view::Object::new(operands).handle, None)?;
                return wrap_scalar_result(self.builder.extract_field(dimensions, 3));
            }
            Op::Stride => {
                let stride = crate::kinds::compute_buffer_size(
                    self.module,
                    &self.get_object_type(view::Object::new(operands).handle)?,
                );
                return wrap_scalar_result(self.builder.get_i32(stride));
            }
            Op::SamplePosition => self.lower_direct_call(DxOp::Texture2DMSGetSamplePosition, ty, operands)?,
            // The validator allows only `CheckAccessFullyMapped` to use a status, so its result replaces the status
            // value.
            Op::Status => {
                let Some(&call) = self.status_calls.get(&view::Status::new(operands).read.index()) else {
                    return wrap_scalar_result(self.builder.get_i32(1));
                };
                let field_count = self.builder.module.types.get_member_types(self.builder.get_type(call)).len();
                let status = self.builder.extract_field(call, field_count as u32 - 1);
                let is_mapped = self.builder.emit_overloaded_call(DxOp::CheckAccessFullyMapped, &[status]);
                return wrap_scalar_result(self.builder.emit_conversion(Scalar::Bool, Scalar::U32, is_mapped));
            }
            Op::IsFullyMapped => self.get_components_as(Scalar::Bool, view::Unary::new(operands).value),
            _ => return Ok(None),
        }))
    }
}
