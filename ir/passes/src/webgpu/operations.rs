//! Expands the operations and operand types that WGSL lacks, and those whose WGSL result differs from HLSL's.

use super::bits::{self, emit_with_constant, get_32_bit_scalar, get_component_type, map_components};
use super::{Format, Options, interface, rewrite_function, textures, waves};
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{
    BarrierMode, Builder, Effect, Flags, Module, Op, Scalar, SignaturePoint, Stage, SystemValue, Type, Value, Values,
    view,
};
use hlslc_support::{Result, bail};

pub fn legalize_operations(module: &mut Module, options: &Options) -> Result<()> {
    for entry in 0..module.entry_points.len() {
        let mut pass =
            LegalizeOperations { entry, format: options.format, opaque_false: Value::NONE, lane_index: None };
        rewrite_function(module, module.entry_points[entry].function, &mut pass)?;
    }
    Ok(())
}

struct LegalizeOperations {
    entry: usize,
    format: Format,
    /// A value that is false at run time, but that no compiler can fold.
    opaque_false: Value,
    /// The lane index, if the built-in is not available.
    lane_index: Option<Value>,
}

/// Whether a driver's contraction or reassociation can change the result of `op`.
fn is_reassociable(op: Op, ty: Type) -> bool {
    use Op::*;
    ty.is_float() && matches!(op, Add | Sub | Mul | Div | Mad | Fma | Lerp | Dot | Cross | MatrixMul | Convert)
}

impl Pass for LegalizeOperations {
    fn begin_function(&mut self, rewriter: &mut Rewriter) {
        let source = rewriter.source;
        if source.insts.iter().any(|inst| inst.flags.contains(Flags::PRECISE) && is_reassociable(inst.op, inst.ty)) {
            self.opaque_false = emit_opaque_false(&mut rewriter.builder, self.entry);
        }
        self.lane_index = waves::emit_initial_lane_index(rewriter, self.entry);
    }

    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let inst = rewriter.source.insts[index];
        let operands: Values =
            rewriter.source.get_operands(index).iter().map(|&value| rewriter.map_value(value)).collect();
        let builder = &mut rewriter.builder;
        if inst.flags.contains(Flags::PRECISE) && is_reassociable(inst.op, inst.ty) {
            return Ok(self.emit_precise(builder, inst.op, inst.ty, &operands));
        }
        if let Some(result) = textures::legalize_texture_operation(builder, inst.op, inst.ty, &operands, self.format)? {
            return Ok(result);
        }
        if let Some(result) = waves::legalize_wave_operation(builder, inst.op, inst.ty, &operands, self.lane_index) {
            return Ok(result);
        }
        match inst.op {
            Op::BarrierByType | Op::BarrierByHandle => legalize_barrier(builder, inst.op, &operands),
            // naga analyzes the uniformity of resource indices itself.
            Op::Handle => Ok(builder.emit_op(inst.op, inst.ty, &operands)),
            Op::Local => Ok(rewriter.copy_instruction(index)),
            op => Ok(self.emit_operation(builder, op, inst.ty, &operands)),
        }
    }
}

/// Emits `x * x == 5` for a built-in input `x`. No square is 5 modulo 8.
fn emit_opaque_false(builder: &mut Builder, entry: usize) -> Value {
    let (point, system_value, ty) = match builder.module.entry_points[entry].stage {
        Stage::Vertex => (SignaturePoint::VertexIn, SystemValue::InstanceId, Type::U32),
        Stage::Pixel => (SignaturePoint::PixelIn, SystemValue::Position, Type::new_vector(Scalar::F32, 4)),
        _ => (SignaturePoint::ComputeIn, SystemValue::GroupId, Type::new_vector(Scalar::U32, 3)),
    };
    let input = interface::add_built_in_input(builder.module, entry, point, system_value, ty);
    let value = builder.emit_load(Value::from_global(input));
    let component = builder.emit_extract(value, 0);
    let number = builder.emit_convert(component, Scalar::U32);
    let square = builder.emit_binary(Op::Mul, number, number);
    emit_with_constant(builder, Op::Eq, square, 5)
}

fn legalize_barrier(builder: &mut Builder, op: Op, operands: &[Value]) -> Result<Value> {
    let view::BarrierByType { memory_types, semantics } = view::BarrierByType::new(operands);
    let memory_types = if op == Op::BarrierByType {
        builder.get_constant_index(memory_types)
    } else {
        Some(BarrierMode::UAV_MEMORY_TYPE)
    };
    let (Some(memory_types), Some(semantics)) = (memory_types, builder.get_constant_index(semantics)) else {
        bail!(builder.span, "barrier flags must be constant expressions");
    };
    let mode = BarrierMode::from_hlsl_flags(memory_types, semantics);
    Ok(builder.emit_op(Op::Barrier, Type::VOID, &[Value::from_immediate(mode.bits())]))
}

/// Emits `op` with its operands converted to `scalar`, and converts the result back.
fn emit_converted(builder: &mut Builder, op: Op, ty: Type, operands: &[Value], scalar: Scalar) -> Value {
    let operands: Values = operands.iter().map(|&operand| builder.emit_convert(operand, scalar)).collect();
    let is_comparison = matches!(op, Op::Lt | Op::Le | Op::Gt | Op::Ge);
    let result = builder.emit_op(op, if is_comparison { ty } else { ty.with_scalar(scalar) }, &operands);
    builder.emit_convert(result, get_component_type(ty))
}

impl LegalizeOperations {
    /// Emits a float operation whose result a driver cannot combine with other operations. WGSL has no `precise`.
    fn emit_precise(&self, builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Value {
        let result = match op {
            Op::Mad => {
                let view::MultiplyAdd { left, right, addend } = view::MultiplyAdd::new(operands);
                let product = self.emit_precise(builder, Op::Mul, ty, &[left, right]);
                builder.emit_binary(Op::Add, product, addend)
            }
            Op::Dot => {
                let view::Binary { left, .. } = view::Binary::new(operands);
                let products = self.emit_precise(builder, Op::Mul, builder.get_type(left), operands);
                let products = builder.extract_elements(products);
                let add = |sum, product| self.emit_precise(builder, Op::Add, ty, &[sum, product]);
                return products.into_iter().reduce(add).expect("a vector has components");
            }
            _ => self.emit_operation(builder, op, ty, operands),
        };
        self.hide_definition(builder, result)
    }

    /// Returns the float `value` through an identity operation that no compiler can see through.
    fn hide_definition(&self, builder: &mut Builder, value: Value) -> Value {
        let ty = builder.get_type(value);
        if ty.is_matrix() {
            let rows: Values =
                builder.extract_elements(value).iter().map(|&row| self.hide_definition(builder, row)).collect();
            return builder.emit_construct(ty, &rows);
        }
        let scalar = get_component_type(ty);
        if scalar.get_bit_width() != 32 {
            let opaque_true = builder.emit_unary(Op::Not, self.opaque_false);
            let one = builder.emit_convert(opaque_true, scalar);
            let one = builder.emit_splat(one, ty);
            return builder.emit_binary(Op::Mul, value, one);
        }
        let zero = builder.emit_convert(self.opaque_false, Scalar::U32);
        let zero = builder.emit_splat(zero, ty.with_scalar(Scalar::U32));
        let bits = bits::emit_to_bits(builder, value);
        let bits = builder.emit_binary(Op::Xor, bits, zero);
        bits::emit_from_bits(builder, bits, scalar)
    }

    fn emit_operation(&self, builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Value {
        use Op::*;
        let first = operands.first().copied().unwrap_or(Value::NONE);
        match op {
            _ if op.effect() == Effect::PerComponent => self.emit_componentwise(builder, op, ty, operands),
            Access | ExtractDynamic => {
                let view::Access { base, index } = view::Access::new(operands);
                let index = builder.emit_convert(index, get_32_bit_scalar(get_component_type(builder.get_type(index))));
                builder.emit_op(op, ty, &[base, index])
            }
            Bitcast => bits::expand_bitcast(builder, first, ty),
            Ddx | Ddy | DdxCoarse | DdyCoarse | DdxFine | DdyFine => {
                emit_converted(builder, op, ty, operands, Scalar::F32)
            }
            Dot if builder.get_type(first).is_scalar() => builder.emit_op(Mul, ty, operands),
            Normalize if ty.is_scalar() => {
                let length = builder.emit_unary(Abs, first);
                builder.emit_binary(Div, first, length)
            }
            Dot2Add => {
                let view::MultiplyAdd { left, right, addend } = view::MultiplyAdd::new(operands);
                let product = emit_converted(builder, Dot, ty, &[left, right], Scalar::F32);
                builder.emit_binary(Add, product, addend)
            }
            Dot4Add => {
                let view::MultiplyAdd { left, right, addend } = view::MultiplyAdd::new(operands);
                let [left, right] =
                    [left, right].map(|packed| bits::unpack_bytes(builder, packed, get_component_type(ty)));
                let products = builder.emit_binary(Mul, left, right);
                bits::add_components(builder, addend, products)
            }
            Pack => bits::expand_pack(builder, first, view::Pack::new(operands).mode),
            Unpack => {
                let bytes = bits::unpack_bytes(builder, first, get_32_bit_scalar(get_component_type(ty)));
                builder.emit_convert(bytes, get_component_type(ty))
            }
            _ => builder.emit_op(op, ty, operands),
        }
    }

    fn emit_componentwise(&self, builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Value {
        use Op::*;
        let first = operands[0];
        let scalar = get_component_type(builder.get_type(first));
        let is_unsigned = scalar.is_integer() && !scalar.is_signed();
        let is_for_spirv = self.format == Format::Spirv;
        match op {
            IsNan | IsInf => bits::expand_float_test(builder, op, first),
            CountBits | ReverseBits | FirstBitLow | FirstBitHigh if scalar != Scalar::U32 => {
                bits::expand_bit_scan(builder, op, first)
            }
            Msad => map_components(builder, ty, operands, |builder, components| {
                let view::Msad { reference, source, sum } = view::Msad::new(components);
                bits::expand_msad(builder, reference, source, sum)
            }),
            F16ToF32 | F32ToF16 => bits::emit_half_conversion(builder, op, first),
            Mad if !scalar.is_float() => {
                let view::MultiplyAdd { left, right, addend } = view::MultiplyAdd::new(operands);
                let product = self.emit_componentwise(builder, Mul, ty, &[left, right]);
                self.emit_componentwise(builder, Add, ty, &[product, addend])
            }
            // naga's SPIR-V reader applies the scalar operators `&&` and `||` to vectors, and negates unsigned values.
            And | Or if is_for_spirv && scalar == Scalar::Bool && ty.is_vector() => {
                map_components(builder, ty, operands, |builder, components| builder.emit_op(op, Type::BOOL, components))
            }
            Neg if is_for_spirv && is_unsigned => {
                let complement = builder.emit_unary(Not, first);
                emit_with_constant(builder, Add, complement, 1)
            }
            Convert | Not | And | Or | Xor | Eq | Ne => builder.emit_op(op, ty, operands),
            _ if scalar == Scalar::Bool => emit_converted(builder, op, ty, operands, Scalar::I32),
            // In Direct3D an unsigned division by zero sets every bit. In WGSL it returns the dividend or zero.
            Div | Rem if is_unsigned => {
                let result = builder.emit_op(op, ty, operands);
                let is_zero = emit_with_constant(builder, Eq, view::Binary::new(operands).right, 0);
                let all_ones = builder.make_int(ty, -1);
                builder.emit_select(is_zero, all_ones, result)
            }
            Exp2 | Log2 | Exp | Log | Pow | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Atan2
                if scalar == Scalar::F64 =>
            {
                emit_converted(builder, op, ty, operands, Scalar::F32)
            }
            Saturate if !scalar.is_float() => {
                let [zero, one] = [0, 1].map(|bound| builder.make_int(ty, bound));
                builder.emit_ternary(Clamp, first, zero, one)
            }
            _ => builder.emit_op(op, ty, operands),
        }
    }
}
