//! Arithmetic, conversions, and composite construction and extraction.

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::module_writer::{get_component_type, try_map};
use hlslc_ir::{Flags, Op, Scalar, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op as Spv};

/// Returns the core opcodes of `op` for floats, signed integers, unsigned integers and bools, in that order.
fn get_core_opcodes(op: Op) -> Option<[Spv; 4]> {
    use Spv::*;
    Some(match op {
        Op::Neg => [FNegate, SNegate, SNegate, CopyObject],
        Op::Not => [Nop, Not, Not, LogicalNot],
        Op::Add => [FAdd, IAdd, IAdd, LogicalOr],
        Op::Sub => [FSub, ISub, ISub, LogicalNotEqual],
        Op::Mul => [FMul, IMul, IMul, LogicalAnd],
        Op::Div => [FDiv, SDiv, UDiv, Nop],
        Op::Rem => [FRem, Nop, UMod, Nop],
        Op::And => [Nop, BitwiseAnd, BitwiseAnd, LogicalAnd],
        Op::Or => [Nop, BitwiseOr, BitwiseOr, LogicalOr],
        Op::Xor => [Nop, BitwiseXor, BitwiseXor, LogicalNotEqual],
        Op::Shl => [Nop, ShiftLeftLogical, ShiftLeftLogical, Nop],
        Op::Shr => [Nop, ShiftRightArithmetic, ShiftRightLogical, Nop],
        Op::Eq => [FOrdEqual, IEqual, IEqual, LogicalEqual],
        Op::Ne => [FUnordNotEqual, INotEqual, INotEqual, LogicalNotEqual],
        Op::Lt => [FOrdLessThan, SLessThan, ULessThan, Nop],
        Op::Le => [FOrdLessThanEqual, SLessThanEqual, ULessThanEqual, Nop],
        Op::Gt => [FOrdGreaterThan, SGreaterThan, UGreaterThan, Nop],
        Op::Ge => [FOrdGreaterThanEqual, SGreaterThanEqual, UGreaterThanEqual, Nop],
        Op::IsNan => [IsNan, Nop, Nop, Nop],
        Op::IsInf => [IsInf, Nop, Nop, Nop],
        _ => return None,
    })
}

/// Returns the GLSL.std.450 instruction for `op` on components of type `scalar`.
fn get_extended_opcode(op: Op, scalar: Scalar) -> Option<Glsl> {
    use Glsl::*;
    let by_class = |all: [Glsl; 3]| all.get(get_scalar_class(scalar)).copied();
    let opcode = match op {
        Op::Min => return by_class([NMin, SMin, UMin]),
        Op::Max => return by_class([NMax, SMax, UMax]),
        Op::Clamp => return by_class([NClamp, SClamp, UClamp]),
        Op::Abs if scalar.is_signed() => return Some(SAbs),
        _ if !scalar.is_float() => return None,
        Op::Abs => return Some(FAbs),
        Op::Fma => return Some(Fma),
        Op::Lerp => return Some(FMix),
        Op::Floor => return Some(Floor),
        Op::Ceil => return Some(Ceil),
        Op::Trunc => return Some(Trunc),
        Op::Round => return Some(RoundEven),
        Op::Frac => return Some(Fract),
        Op::Sqrt => return Some(Sqrt),
        Op::Rsqrt => return Some(InverseSqrt),
        Op::Exp2 => Exp2,
        Op::Log2 => Log2,
        Op::Exp => Exp,
        Op::Log => Log,
        Op::Pow => Pow,
        Op::Sin => Sin,
        Op::Cos => Cos,
        Op::Tan => Tan,
        Op::Asin => Asin,
        Op::Acos => Acos,
        Op::Atan => Atan,
        Op::Sinh => Sinh,
        Op::Cosh => Cosh,
        Op::Tanh => Tanh,
        Op::Atan2 => Atan2,
        _ => return None,
    };
    if scalar == Scalar::F64 { None } else { Some(opcode) }
}

/// Returns the index of `scalar` in the opcode tables.
pub(super) fn get_scalar_class(scalar: Scalar) -> usize {
    match scalar {
        Scalar::Bool => 3,
        _ if scalar.is_float() => 0,
        _ => 2 - usize::from(scalar.is_signed()),
    }
}

pub fn get_integer_scalar(bits: u32, is_signed: bool) -> Scalar {
    use Scalar::*;
    [[U16, I16], [U32, I32], [U64, I64]][bits as usize / 32][usize::from(is_signed)]
}

impl FunctionContext<'_, '_> {
    pub(super) fn emit_componentwise_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        let ids = self.get_value_ids(operands)?;
        let from = self.get_value_type(operands[0]);
        self.emit_operation(op, ty, from, &ids)
    }

    /// Emits `op` on the operands `ids` of type `from`, with result type `ty`.
    pub fn emit_operation(&mut self, op: Op, ty: Type, from: Type, ids: &[Id]) -> Result<Id> {
        let scalar = get_component_type(from);

        let core = get_core_opcodes(op).map(|all| all[get_scalar_class(scalar)]).filter(|&opcode| opcode != Spv::Nop);
        match op {
            // Vulkan leaves `OpSRem` undefined for negative operands.
            Op::Rem if scalar.is_signed() => {
                let quotient = self.emit_op(Spv::SDiv, ty, ids)?;
                let multiple = self.emit_op(Spv::IMul, ty, &[quotient, ids[1]])?;
                self.emit_op(Spv::ISub, ty, &[ids[0], multiple])
            }
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Neg if core.is_some() => {
                Ok(self.emit_arithmetic(core.expect("the guard checked for a core opcode"), ty, ids))
            }
            // GPUs shift by a 32-bit count, and naga's reader requires one.
            Op::Shl | Op::Shr if scalar.get_bit_width() == 64 => {
                let count = self.emit_conversion(ids[1], from, Scalar::U32)?;
                self.emit_op(core.expect("integer shifts have core opcodes"), ty, &[ids[0], count])
            }
            _ if core.is_some() => self.emit_op(core.expect("the guard checked for a core opcode"), ty, ids),
            Op::Convert => self.emit_conversion(ids[0], from, get_component_type(ty)),
            Op::Mad if !scalar.is_float() || self.flags.contains(Flags::PRECISE) => {
                let product = self.emit_operation(Op::Mul, ty, ty, &ids[..2])?;
                self.emit_operation(Op::Add, ty, ty, &[product, ids[2]])
            }
            // As in DXC, `NoContraction` prevents drivers from splitting the FMA or fusing it with adjacent operations.
            Op::Mad => {
                let id = self.emit_glsl_op(Glsl::Fma, ty, ids);
                self.writer.binary.decorate(id, Decoration::NoContraction, &[]);
                Ok(id)
            }
            Op::Abs if !scalar.is_float() && !scalar.is_signed() => Ok(ids[0]),
            Op::Saturate => {
                let bounded = [ids[0], self.writer.get_splat_constant(ty, 0), self.writer.get_one_constant(ty)];
                self.emit_operation(Op::Clamp, ty, ty, &bounded)
            }
            Op::CountBits
            | Op::ReverseBits
            | Op::FirstBitLow
            | Op::FirstBitHigh
            | Op::F16ToF32
            | Op::F32ToF16
            | Op::Msad => self.emit_bit_operation(op, ty, from, ids),
            _ => match (get_extended_opcode(op, scalar), scalar) {
                (Some(instruction), _) => {
                    let id = self.emit_glsl_op(instruction, ty, ids);
                    Ok(self.decorate_precision(id, ty))
                }
                (None, Scalar::Bool) => self.emit_operation_as(op, ty, from, Scalar::U32, ids),
                (None, Scalar::F64) => self.emit_operation_as(op, ty, from, Scalar::F32, ids),
                (None, _) => Ok(self.writer.report_unsupported_op(op)?),
            },
        }
    }

    /// Emits `op` with the operands converted to `scalar`, for component types that SPIR-V does not support.
    fn emit_operation_as(&mut self, op: Op, ty: Type, from: Type, scalar: Scalar, ids: &[Id]) -> Result<Id> {
        let ids: Words = ids.iter().map(|&id| self.emit_conversion(id, from, scalar)).collect::<Result<_>>()?;
        let is_comparison = matches!(op, Op::Lt | Op::Le | Op::Gt | Op::Ge);
        let result_type = if is_comparison { ty } else { ty.with_scalar(scalar) };
        let result = self.emit_operation(op, result_type, from.with_scalar(scalar), &ids)?;
        self.emit_conversion(result, result_type, get_component_type(ty))
    }

    /// Numerically converts the components of the scalar or vector `id` from type `from` to `to`.
    pub fn emit_conversion(&mut self, id: Id, from: Type, to: Scalar) -> Result<Id> {
        let source = get_component_type(from);
        let ty = from.with_scalar(to);
        let op = match (get_scalar_class(source), get_scalar_class(to)) {
            (old, new) if old == new && source.get_bit_width() == to.get_bit_width() => return Ok(id),
            (3, _) => {
                let operands = [id, self.writer.get_one_constant(ty), self.writer.get_splat_constant(ty, 0)];
                return self.emit_op(Spv::Select, ty, &operands);
            }
            (_, 3) => {
                let zero = self.writer.get_splat_constant(from, 0);
                return self.emit_operation(Op::Ne, ty, from, &[id, zero]);
            }
            (0, new) => [Spv::FConvert, Spv::ConvertFToS, Spv::ConvertFToU][new],
            (1, 0) => Spv::ConvertSToF,
            (_, 0) => Spv::ConvertUToF,
            _ if source.get_bit_width() == to.get_bit_width() => Spv::Bitcast,
            (1, 1) => Spv::SConvert,
            (2, 2) => Spv::UConvert,
            _ => {
                let resized = get_integer_scalar(to.get_bit_width(), source.is_signed());
                let id = self.emit_conversion(id, from, resized)?;
                return self.emit_conversion(id, from.with_scalar(resized), to);
            }
        };
        self.emit_op(op, ty, &[id])
    }

    pub fn emit_bitcast(&mut self, id: Id, from: Type, to: Type) -> Result<Id> {
        if self.writer.get_type_id(from)? == self.writer.get_type_id(to)? {
            Ok(id)
        } else {
            self.emit_op(Spv::Bitcast, to, &[id])
        }
    }

    /// Extracts the component, row, element or member at `index` from the composite `id` of type `ty`.
    pub fn emit_extract(&mut self, id: Id, ty: Type, index: u32) -> Result<Id> {
        if ty.is_scalar() || ty.is_matrix() && ty.get_row_count() == 1 {
            return Ok(id);
        }
        self.emit_op(Spv::CompositeExtract, self.module.types.get_element_type(ty, index), &[id, index])
    }

    pub fn emit_construct(&mut self, ty: Type, parts: &[Id]) -> Result<Id> {
        if let (true, &[only]) = (ty.is_numeric(), parts) {
            Ok(only)
        } else {
            self.emit_op(Spv::CompositeConstruct, ty, parts)
        }
    }

    /// Truncates or extends `id` to `width` components. Added components are copies of component 0.
    pub fn resize_vector(&mut self, id: Id, from: Type, width: u32) -> Result<Id> {
        let ty = from.with_width(width);
        match (from.get_width(), width) {
            (old, new) if old == new => Ok(id),
            (_, 1) => self.emit_extract(id, from, 0),
            (1, _) => self.emit_construct(ty, &[id; 4][..width as usize]),
            (old, _) => {
                let components = (0..width).map(|index| if index < old { index } else { 0 });
                self.emit_op(Spv::VectorShuffle, ty, &[id, id].into_iter().chain(components).collect::<Words>())
            }
        }
    }

    /// Selects between two scalars or vectors with a scalar `condition`.
    pub fn emit_select(&mut self, ty: Type, condition: Id, if_true: Id, if_false: Id) -> Result<Id> {
        let width = if ty.is_vector() && !self.writer.is_version_at_least(4) { ty.get_width() } else { 1 };
        let condition = self.resize_vector(condition, Type::BOOL, width)?;
        self.emit_op(Spv::Select, ty, &[condition, if_true, if_false])
    }

    pub(super) fn emit_composite_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        match op {
            Op::Construct => {
                let elements = self.get_value_ids(view::Construct::new(operands).elements)?;
                self.emit_construct(ty, &elements)
            }
            Op::Extract => {
                let view::Extract { composite, index } = view::Extract::new(operands);
                let id = self.get_value_id(composite)?;
                self.emit_extract(id, self.get_value_type(composite), index)
            }
            Op::ExtractDynamic => {
                let view::ExtractDynamic { composite, index } = view::ExtractDynamic::new(operands);
                let ids = self.get_value_ids(&[composite, index])?;
                self.emit_op(Spv::VectorExtractDynamic, ty, &ids)
            }
            Op::Shuffle => {
                let view::Shuffle { first, second, components } = view::Shuffle::new(operands);
                let first_width = self.get_value_type(first).get_width();
                let mut words = self.get_value_ids(&[first, second.unwrap_or(first)])?;
                for component in components.iter().map(|component| component.as_u32()) {
                    words.push(if component < 4 { component } else { component - 4 + first_width });
                }
                self.emit_op(Spv::VectorShuffle, ty, &words)
            }
            Op::Select => {
                let view::Select { condition, if_true, if_false } = view::Select::new(operands);
                let ids = self.get_value_ids(&[condition, if_true, if_false])?;
                if self.get_value_type(condition).is_scalar() {
                    self.emit_select(ty, ids[0], ids[1], ids[2])
                } else {
                    self.emit_op(Spv::Select, ty, &ids)
                }
            }
            _ => {
                let view::Unary { value } = view::Unary::new(operands);
                let id = self.get_value_id(value)?;
                self.emit_bitcast(id, self.get_value_type(value), ty)
            }
        }
    }

    pub(super) fn emit_linear_algebra(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        let ids = self.get_value_ids(operands)?;
        let from = self.get_value_type(operands[0]);
        match op {
            Op::Any | Op::All if from.is_scalar() => Ok(ids[0]),
            Op::Any => self.emit_op(Spv::Any, ty, &ids),
            Op::All => self.emit_op(Spv::All, ty, &ids),
            Op::Dot => Ok(self.emit_arithmetic(if from.is_scalar() { Spv::FMul } else { Spv::Dot }, ty, &ids)),
            Op::Dot2Add => {
                let wide = try_map([0, 1], |index| self.emit_conversion(ids[index], from, Scalar::F32))?;
                let product = self.emit_arithmetic(Spv::Dot, ty, &wide);
                Ok(self.emit_arithmetic(Spv::FAdd, ty, &[product, ids[2]]))
            }
            // SPIR-V matrices are the transposes of HLSL matrices, so the operands are swapped.
            Op::MatrixMul => {
                let instruction =
                    match (from.is_matrix(), self.get_value_type(view::Binary::new(operands).right).is_matrix()) {
                        (true, true) => Spv::MatrixTimesMatrix,
                        (true, false) => Spv::VectorTimesMatrix,
                        (false, _) => Spv::MatrixTimesVector,
                    };
                Ok(self.emit_arithmetic(instruction, ty, &[ids[1], ids[0]]))
            }
            Op::Transpose => self.emit_op(Spv::Transpose, ty, &ids),
            Op::Length => Ok(self.emit_glsl_op(Glsl::Length, ty, &ids)),
            Op::Normalize => Ok(self.emit_glsl_op(Glsl::Normalize, ty, &ids)),
            Op::Cross => Ok(self.emit_glsl_op(Glsl::Cross, ty, &ids)),
            _ => Ok(self.emit_glsl_op(Glsl::Determinant, ty, &ids)),
        }
    }
}
