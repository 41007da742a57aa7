//! Sampling, reading, writing and querying textures, and derivatives.

use crate::arithmetic::COMPONENTS;
use crate::function::{ExpressionHandle, FunctionContext};
use crate::types::get_image_dimension;
use hlslc_ir::{ObjectKind, Op, Type, Value, view};
use hlslc_support::Result;
use naga::{DerivativeAxis, DerivativeControl, Expression, ImageQuery, SampleLevel, Statement};

impl FunctionContext<'_, '_> {
    fn get_object_kind(&self, handle: Value) -> Result<ObjectKind> {
        let object = self.module.types.as_object(self.get_type(handle));
        object
            .map(|object| object.kind)
            .ok_or_else(|| self.writer.make_internal_error("operand must have an object type"))
    }

    /// Splits `coordinate` into the position and the array layer of `texture`.
    fn split_coordinate(
        &mut self,
        texture: Value,
        coordinate: Value,
    ) -> Result<(ExpressionHandle, Option<ExpressionHandle>)> {
        let ty = self.get_type(coordinate);
        let vector = self.get_value(coordinate)?;
        let (_, is_arrayed) = get_image_dimension(self.get_object_kind(texture)?);
        if !is_arrayed {
            return Ok((vector, None));
        }
        let last = ty.get_width() - 1;
        let layer = self.add_extract(vector, last);
        let layer = if ty.is_float() { self.add_conversion(layer, naga::Scalar::I32) } else { layer };
        Ok((self.add_swizzle(vector, &[0, 1, 2][..last as usize]), Some(layer)))
    }

    pub fn translate_sample(&mut self, op: Op, operands: &[Value]) -> Result<ExpressionHandle> {
        let view::Sampling { texture, sampler, coordinate, offset, compare } = view::Sampling::new(operands);
        let (coordinate, array_index) = self.split_coordinate(texture, coordinate)?;
        let level = match op {
            Op::Sample => {
                self.get_optional_value(view::Sample::new(operands).bias)?.map_or(SampleLevel::Auto, SampleLevel::Bias)
            }
            Op::SampleLevel if compare.is_none() => {
                let level = self.get_value(view::SampleLevel::new(operands).level)?;
                let is_depth = self
                    .source
                    .find_accessed_global(texture)
                    .is_some_and(|id| self.module.globals[id].binding.is_depth);
                SampleLevel::Exact(if is_depth { self.add_conversion(level, naga::Scalar::I32) } else { level })
            }
            Op::SampleGrad => {
                let view::SampleGrad { ddx, ddy, .. } = view::SampleGrad::new(operands);
                SampleLevel::Gradient { x: self.get_value(ddx)?, y: self.get_value(ddy)? }
            }
            _ => SampleLevel::Zero,
        };
        let sample = Expression::ImageSample {
            image: self.get_value(texture)?,
            sampler: self.get_value(sampler.unwrap_or(Value::NONE))?,
            gather: (op == Op::Gather).then(|| COMPONENTS[view::Gather::new(operands).channel as usize]),
            coordinate,
            array_index,
            offset: self.get_optional_value(offset)?,
            level,
            depth_ref: self.get_optional_value(compare)?,
            clamp_to_edge: false,
        };
        Ok(self.add_expression(sample, &[]))
    }

    pub fn translate_texel_load(&mut self, load: view::TexelLoad) -> Result<ExpressionHandle> {
        let image = self.get_value(load.handle)?;
        let (coordinate, array_index) = self.split_coordinate(load.handle, load.coordinate)?;
        let index = self.get_optional_value(load.level_or_sample)?;
        let is_multisampled = self.get_object_kind(load.handle)? == ObjectKind::Texture2DMs;
        let (sample, level) = if is_multisampled { (index, None) } else { (None, index) };
        Ok(self.add_expression(Expression::ImageLoad { image, coordinate, array_index, sample, level }, &[]))
    }

    pub fn write_texel_store(&mut self, store: view::TexelStore) -> Result<()> {
        let image = self.get_value(store.handle)?;
        let (coordinate, array_index) = self.split_coordinate(store.handle, store.coordinate)?;
        let value = self.get_value(store.value)?;
        self.add_statement(Statement::ImageStore { image, coordinate, array_index, value });
        Ok(())
    }

    pub fn translate_query(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<ExpressionHandle> {
        let view::Size { handle, level } = view::Size::new(operands);
        let kind = self.get_object_kind(handle)?;
        let image = self.get_value(handle)?;
        let query = match op {
            _ if kind.is_buffer() => return Ok(self.add_expression(Expression::ArrayLength(image), &[])),
            Op::LevelCount => ImageQuery::NumLevels,
            Op::SampleCount => ImageQuery::NumSamples,
            _ => ImageQuery::Size { level: self.get_optional_value(level)? },
        };
        let result = self.add_expression(Expression::ImageQuery { image, query }, &[]);
        let (_, is_arrayed) = get_image_dimension(kind);
        if op != Op::Size || !is_arrayed {
            return Ok(result);
        }
        let layer_count = self.add_expression(Expression::ImageQuery { image, query: ImageQuery::NumLayers }, &[]);
        self.add_compose(ty, &[result, layer_count])
    }

    pub fn translate_derivative(&mut self, op: Op, operands: &[Value]) -> Result<ExpressionHandle> {
        let axis =
            if matches!(op, Op::Ddx | Op::DdxCoarse | Op::DdxFine) { DerivativeAxis::X } else { DerivativeAxis::Y };
        let ctrl = match op {
            Op::DdxCoarse | Op::DdyCoarse => DerivativeControl::Coarse,
            Op::DdxFine | Op::DdyFine => DerivativeControl::Fine,
            _ => DerivativeControl::None,
        };
        let expr = self.get_value(view::Unary::new(operands).value)?;
        Ok(self.add_expression(Expression::Derivative { axis, ctrl, expr }, &[expr]))
    }
}
