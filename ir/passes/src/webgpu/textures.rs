//! Gives texture operations the operand and result types of their WGSL functions.
//!
//! Afterwards every operand has 32-bit components. A read returns four components, except that a depth texture returns
//! one unless it is gathered. An offset is a nonzero constant within WGSL's range, and occurs only in sampling.

use super::Format;
use super::bits::{get_32_bit_scalar, get_component_type};
use hlslc_ir::{Access, Builder, Global, Object, ObjectKind, Op, Scalar, Storage, Type, Value, Values, view};
use hlslc_support::{Result, bail, ensure};

/// The range of a texel offset in WGSL.
const OFFSET_RANGE: std::ops::RangeInclusive<i32> = -8..=7;

struct Texture {
    handle: Value,
    object: Object,
    is_depth: bool,
    /// The component type that WGSL reads and writes.
    scalar: Scalar,
}

/// Returns `None` if `op` is not a texture operation.
pub fn legalize_texture_operation(
    builder: &mut Builder,
    op: Op,
    ty: Type,
    operands: &[Value],
    format: Format,
) -> Result<Option<Value>> {
    use Op::*;
    if !matches!(op, Sample | SampleLevel | SampleGrad | Gather | TexelLoad | TexelStore | Size | LevelCount) {
        return Ok(None);
    }
    let view::Object { handle } = view::Object::new(operands);
    let types = &builder.module.types;
    let Some(object) = types.as_object(builder.get_type(handle)).filter(|object| object.kind.is_texture()) else {
        return Ok(None);
    };
    let global = builder.function().find_accessed_global(handle);
    let is_depth = global.is_some_and(|id| builder.module.globals[id].binding.is_depth);
    let scalar = get_32_bit_scalar(get_component_type(types.get_texel_type(object.element)));
    let texture = Texture { handle, object, is_depth, scalar };
    if format == Format::Spirv {
        texture.prepare_for_spirv_reader(builder, op, operands)?;
    }
    Ok(Some(match op {
        TexelLoad => texture.emit_load(builder, ty, view::TexelLoad::new(operands)),
        TexelStore => texture.emit_store(builder, view::TexelStore::new(operands)),
        Size => {
            let level = texture.convert_level(builder, view::Size::new(operands).level);
            builder.emit_op(op, ty, &[handle, level])
        }
        LevelCount if texture.has_mip_levels() => builder.emit_op(op, ty, operands),
        LevelCount => builder.make_int(ty, 1),
        _ => texture.emit_sample(builder, op, ty, operands)?,
    }))
}

/// Converts `texel` to `ty`. Missing components default to `(0, 0, 0, 1)`.
fn convert_texel(builder: &mut Builder, texel: Value, ty: Type) -> Value {
    let scalar = builder.get_type(texel).with_width(1);
    let mut components = builder.extract_elements(texel);
    components.extend((components.len()..4).map(|index| builder.make_int(scalar, (index == 3).into())));
    let resized = builder.emit_construct(scalar.with_width(ty.get_width()), &components[..ty.get_width() as usize]);
    builder.emit_convert(resized, get_component_type(ty))
}

/// Adds `offset` to the leading components of `coordinate`, which may also contain an array layer.
fn add_offset(builder: &mut Builder, coordinate: Value, offset: Value) -> Value {
    let ty = builder.get_type(coordinate);
    let mut components = builder.extract_elements(offset);
    components.resize(ty.get_width() as usize, builder.make_zero(ty.with_width(1)));
    let offset = builder.emit_construct(ty, &components);
    builder.emit_binary(Op::Add, coordinate, offset)
}

impl Texture {
    fn has_mip_levels(&self) -> bool {
        self.object.access == Access::Read && self.object.kind != ObjectKind::Texture2DMs
    }

    fn is_arrayed(&self) -> bool {
        matches!(self.object.kind, ObjectKind::Texture2DArray | ObjectKind::TextureCubeArray)
    }

    fn get_read_type(&self) -> Type {
        Type::new_vector(self.scalar, if self.is_depth { 1 } else { 4 })
    }

    /// Works around or reports the defects of naga's SPIR-V reader.
    fn prepare_for_spirv_reader(&self, builder: &mut Builder, op: Op, operands: &[Value]) -> Result<()> {
        let is_texel_access = matches!(op, Op::TexelLoad | Op::TexelStore);
        let handle = builder.function().match_view::<view::Handle>(self.handle);
        let is_in_binding_array = handle.is_some_and(|handle| handle.index.is_some());
        ensure!(
            !(is_in_binding_array && (is_texel_access || op == Op::Size)),
            builder.span,
            "--wgpu supports only sampling from a texture array that is unbounded or longer than {}",
            super::resources::MAX_SPLIT_LENGTH
        );
        ensure!(
            !(op == Op::Gather && self.is_depth && view::Gather::new(operands).compare.is_none()),
            builder.span,
            "--wgpu does not support Gather from a texture that is also sampled with comparison; use --emit wgsl"
        );
        // The reader panics unless the module declares the type of the coordinate without its layer.
        if is_texel_access && self.is_arrayed() {
            let ty = Type::new_vector(Scalar::I32, 2);
            let name = builder.module.names.intern("unused_coordinate");
            let variable = Global::new(&mut builder.module.types, name, builder.span, Storage::Private, ty);
            let variable = builder.module.globals.add(variable);
            let zero = builder.make_zero(ty);
            builder.emit_store(Value::from_global(variable), zero);
        }
        Ok(())
    }

    fn convert_level(&self, builder: &mut Builder, level: Option<Value>) -> Value {
        match level {
            _ if !self.has_mip_levels() => Value::NONE,
            Some(level) => builder.emit_convert(level, Scalar::I32),
            None => builder.make_i32(0),
        }
    }

    fn emit_load(&self, builder: &mut Builder, ty: Type, load: view::TexelLoad) -> Value {
        let mut coordinate = builder.emit_convert(load.coordinate, Scalar::I32);
        if let Some(offset) = load.offset {
            let offset = builder.emit_convert(offset, Scalar::I32);
            coordinate = add_offset(builder, coordinate, offset);
        }
        let level_or_sample = match load.level_or_sample {
            Some(sample) if self.object.kind == ObjectKind::Texture2DMs => builder.emit_convert(sample, Scalar::I32),
            None if self.object.kind == ObjectKind::Texture2DMs => builder.make_i32(0),
            level => self.convert_level(builder, level),
        };
        let operands = [self.handle, coordinate, level_or_sample, Value::NONE];
        let texel = builder.emit_op(Op::TexelLoad, self.get_read_type(), &operands);
        convert_texel(builder, texel, ty)
    }

    fn emit_store(&self, builder: &mut Builder, store: view::TexelStore) -> Value {
        let coordinate = builder.emit_convert(store.coordinate, Scalar::I32);
        let texel = convert_texel(builder, store.value, Type::new_vector(self.scalar, 4));
        builder.emit_op(Op::TexelStore, Type::VOID, &[self.handle, coordinate, Value::NONE, texel])
    }

    fn emit_sample(&self, builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Result<Value> {
        let view::Sampling { sampler, coordinate, offset, compare, .. } = view::Sampling::new(operands);
        if let Some(feature) = self.find_unsupported_feature(builder, op, operands) {
            bail!(builder.span, "WebGPU does not support {feature}");
        }
        let mut coordinate = builder.emit_convert(coordinate, Scalar::F32);
        if self.is_arrayed() {
            // WGSL takes an integer layer, and a conversion would truncate.
            let last = builder.get_type(coordinate).get_width() - 1;
            let layer = builder.emit_extract(coordinate, last);
            let layer = builder.emit_unary(Op::Round, layer);
            coordinate = builder.emit_insert(coordinate, last, layer);
        }
        let mut offset = offset.map(|offset| builder.emit_convert(offset, Scalar::I32));
        offset = offset.filter(|&offset| !builder.module.constants.is_zero(offset));
        if let Some(texels) = offset.take_if(|offset| !is_immediate_offset(builder, *offset)) {
            ensure!(op == Op::Gather, builder.span, "texture sample offset must be a constant expression from -8 to 7");
            coordinate = self.add_normalized_offset(builder, coordinate, texels);
        }
        let mut legalized = Values::from_slice(&[self.handle, sampler.unwrap_or(Value::NONE), coordinate]);
        legalized.push(offset.unwrap_or(Value::NONE));
        // The remaining operands are floats, or the immediate channel of a gather.
        for &operand in &operands[legalized.len()..] {
            let is_number = builder.get_type(operand).is_numeric();
            legalized.push(if is_number { builder.emit_convert(operand, Scalar::F32) } else { operand });
        }
        if op == Op::SampleLevel && self.is_depth && compare.is_none() {
            // WGSL takes an integer level for a depth texture.
            let level = legalized.pop().expect("`SampleLevel` ends with its level");
            legalized.push(builder.emit_unary(Op::Round, level));
        }
        let read_type = if op == Op::Gather { Type::new_vector(self.scalar, 4) } else { self.get_read_type() };
        let texel = builder.emit_op(op, read_type, &legalized);
        Ok(convert_texel(builder, texel, ty))
    }

    /// Adds the integer offset `texels` to the normalized 2D `coordinate`.
    fn add_normalized_offset(&self, builder: &mut Builder, coordinate: Value, texels: Value) -> Value {
        let level = builder.make_i32(0);
        let size_type = builder.get_type(coordinate).with_scalar(Scalar::U32);
        let size = builder.emit_op(Op::Size, size_type, &[self.handle, level]);
        let size = builder.emit_swizzle(size, &[0, 1]);
        let [texels, size] = [texels, size].map(|value| builder.emit_convert(value, Scalar::F32));
        let offset = builder.emit_binary(Op::Div, texels, size);
        add_offset(builder, coordinate, offset)
    }

    fn find_unsupported_feature(&self, builder: &Builder, op: Op, operands: &[Value]) -> Option<&'static str> {
        let view::Sampling { offset, compare, .. } = view::Sampling::new(operands);
        let is_nonzero = |value: Value| !builder.module.constants.is_zero(value);
        let (has_bias_or_gradient, clamp) = match op {
            Op::Sample => (view::Sample::new(operands).bias.is_some(), view::Sample::new(operands).clamp),
            Op::SampleGrad => (true, view::SampleGrad::new(operands).clamp),
            _ => (false, None),
        };
        let is_1d = self.object.kind == ObjectKind::Texture1D;
        Some(match op {
            _ if clamp.is_some() => "LOD clamping",
            _ if has_bias_or_gradient && self.is_depth => {
                "a bias or gradients for a texture that is sampled with comparison"
            }
            _ if is_1d && (has_bias_or_gradient || offset.is_some_and(is_nonzero)) => {
                "a bias, gradients or an offset for a 1D texture"
            }
            Op::SampleLevel if compare.is_some() && is_nonzero(view::SampleLevel::new(operands).level) => {
                "comparison sampling of a mip level other than 0"
            }
            Op::Gather if self.is_depth && view::Gather::new(operands).channel != 0 => {
                "gathering a channel other than red from a texture that is sampled with comparison"
            }
            Op::Gather => return None,
            _ if !self.scalar.is_float() => "sampling of integer textures; use Load or Gather",
            _ => return None,
        })
    }
}

fn is_immediate_offset(builder: &mut Builder, offset: Value) -> bool {
    let components = builder.extract_elements(offset);
    components.iter().all(|&component| {
        builder.module.constants.get_scalar_bits(component).is_some_and(|bits| OFFSET_RANGE.contains(&(bits as i32)))
    })
}
