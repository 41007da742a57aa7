//! Instruction selection for arithmetic on scalars and native vectors.

use super::{Builder, Reuse, get_arithmetic_scalar};
use crate::operations::DxOp;
use hlslc_ir::{Op, Scalar, fold};
use hlslc_llvm::{self as llvm, BinaryOp, Predicate, Types, Value};
use smallvec::SmallVec;

/// Selects the element of `variants` for the kind of `scalar`: float, signed integer, or any other.
fn select_by_scalar_kind<T: Copy>(scalar: Scalar, variants: [T; 3]) -> T {
    if scalar.is_float() {
        variants[0]
    } else if scalar.is_signed() {
        variants[1]
    } else {
        variants[2]
    }
}

fn get_binary_op(op: Op, scalar: Scalar) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match op {
        Op::Add => Add,
        Op::Sub => Sub,
        Op::Mul => Mul,
        Op::Div => select_by_scalar_kind(scalar, [SDiv, SDiv, UDiv]),
        Op::Rem => select_by_scalar_kind(scalar, [SRem, SRem, URem]),
        Op::And => And,
        Op::Or => Or,
        Op::Xor => Xor,
        Op::Shl => Shl,
        Op::Shr => select_by_scalar_kind(scalar, [AShr, AShr, LShr]),
        _ => return None,
    })
}

fn get_predicate(op: Op, scalar: Scalar) -> Option<Predicate> {
    use Predicate::*;
    let variants = match op {
        Op::Eq => [FOeq, Eq, Eq],
        Op::Ne => [FUne, Ne, Ne],
        Op::Lt => [FOlt, Slt, Ult],
        Op::Le => [FOle, Sle, Ule],
        Op::Gt => [FOgt, Sgt, Ugt],
        Op::Ge => [FOge, Sge, Uge],
        _ => return None,
    };
    Some(select_by_scalar_kind(scalar, variants))
}

/// Returns the `dx.op` operation that implements `op` with the same operands, if any.
fn get_direct_dx_op(op: Op, scalar: Scalar) -> Option<DxOp> {
    Some(match op {
        Op::Min => select_by_scalar_kind(scalar, [DxOp::FMin, DxOp::IMin, DxOp::UMin]),
        Op::Max => select_by_scalar_kind(scalar, [DxOp::FMax, DxOp::IMax, DxOp::UMax]),
        Op::Mad => select_by_scalar_kind(scalar, [DxOp::FMad, DxOp::IMad, DxOp::UMad]),
        Op::Fma if scalar == Scalar::F64 => DxOp::Fma,
        Op::Fma => DxOp::FMad,
        Op::Abs if scalar.is_float() => DxOp::FAbs,
        Op::Saturate => DxOp::Saturate,
        Op::Msad => DxOp::Msad,
        Op::Floor => DxOp::RoundDown,
        Op::Ceil => DxOp::RoundUp,
        Op::Trunc => DxOp::RoundToZero,
        Op::Round => DxOp::RoundEven,
        Op::Frac => DxOp::Frc,
        Op::Sqrt => DxOp::Sqrt,
        Op::Rsqrt => DxOp::Rsqrt,
        Op::Exp2 => DxOp::Exp,
        Op::Log2 => DxOp::Log,
        Op::Sin => DxOp::Sin,
        Op::Cos => DxOp::Cos,
        Op::Tan => DxOp::Tan,
        Op::Asin => DxOp::Asin,
        Op::Acos => DxOp::Acos,
        Op::Atan => DxOp::Atan,
        Op::Sinh => DxOp::Hsin,
        Op::Cosh => DxOp::Hcos,
        Op::Tanh => DxOp::Htan,
        Op::IsNan => DxOp::IsNaN,
        Op::IsInf => DxOp::IsInf,
        Op::CountBits => DxOp::Countbits,
        Op::ReverseBits => DxOp::Bfrev,
        Op::FirstBitLow => DxOp::FirstbitLo,
        Op::F16ToF32 => DxOp::LegacyF16ToF32,
        Op::F32ToF16 => DxOp::LegacyF32ToF16,
        _ => return None,
    })
}

/// Returns the result type of `op` for operands of type `scalar`.
pub fn get_result_scalar(op: Op, scalar: Scalar) -> Scalar {
    match op {
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::IsNan | Op::IsInf => Scalar::Bool,
        Op::CountBits | Op::FirstBitLow | Op::FirstBitHigh | Op::F32ToF16 => Scalar::U32,
        Op::F16ToF32 => Scalar::F32,
        _ => scalar,
    }
}

impl Builder {
    /// Emits the component-wise `op` on operands of type `scalar`. Returns `None` if `op` is not component-wise.
    pub fn try_emit_op(&mut self, op: Op, scalar: Scalar, operands: &[Value]) -> Option<Value> {
        let scalar = get_arithmetic_scalar(scalar);
        if operands.iter().all(|operand| operand.is_constant()) {
            let bits: Option<SmallVec<[u64; 3]>> =
                operands.iter().map(|&operand| self.get_constant_bits(operand)).collect();
            if let Some(result) = bits.and_then(|bits| fold::evaluate_op(op, scalar, &bits)) {
                return Some(self.get_constant(get_result_scalar(op, scalar), result));
            }
        }
        // The validator rejects a constant zero divisor, which unrolling can produce in code that never executes.
        if matches!(op, Op::Div | Op::Rem) && !scalar.is_float() && self.get_constant_bits(operands[1]) == Some(0) {
            let zero = self.get_constant(scalar, 0);
            return Some(self.emit_op(Op::Not, scalar, &[zero]));
        }
        if let Some(predicate) = get_predicate(op, scalar) {
            let ty = self.get_type_with_shape(Types::I1, operands[0]);
            return Some(self.emit_arithmetic(llvm::Op::Compare(predicate), ty, scalar, operands));
        }
        if let (Some(binary), &[left, right]) = (get_binary_op(op, scalar), operands) {
            return Some(self.emit_binary(binary, scalar, left, right));
        }
        match get_direct_dx_op(op, scalar) {
            // Newer validators reject `IsNaN` and `IsInf` on `half` operands.
            Some(dx @ (DxOp::IsNaN | DxOp::IsInf)) if scalar != Scalar::F32 => {
                Some(self.emit_float_class_test(dx, scalar, *operands.first()?))
            }
            Some(dx) => Some(self.emit_call_with_reuse(Reuse::Never, dx, self.get_type(operands[0]), operands)),
            None => self.expand_op(op, scalar, operands),
        }
    }

    /// Like [`try_emit_op`](Self::try_emit_op), for an `op` that is known to be component-wise.
    pub fn emit_op(&mut self, op: Op, scalar: Scalar, operands: &[Value]) -> Value {
        self.try_emit_op(op, scalar, operands).expect("the operation is component-wise")
    }

    /// Emits `op` with `value` and the constant `number` as operands.
    pub fn emit_op_with_constant(&mut self, op: Op, scalar: Scalar, value: Value, number: f64) -> Value {
        let constant = self.get_numeric_constant(scalar, number);
        let constant = self.broadcast_to_shape(constant, value);
        self.emit_op(op, scalar, &[value, constant])
    }

    /// Emits the `u32` operation `op` on an index or offset `value` and the constant `number`.
    pub fn emit_index_op(&mut self, op: Op, value: Value, number: u32) -> Value {
        let constant = self.get_i32(number);
        self.emit_op(op, Scalar::U32, &[value, constant])
    }

    /// Emits a binary operation in DXC's canonical form. Identities arise from address arithmetic.
    fn emit_binary(&mut self, op: BinaryOp, scalar: Scalar, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        if left.is_constant() && !right.is_constant() && matches!(op, Add | Mul | And | Or | Xor) {
            return self.emit_binary(op, scalar, right, left);
        }
        match (op, self.get_constant_bits(right)) {
            (Sub, Some(_)) => {
                let negated = self.emit_op(Op::Neg, scalar, &[right]);
                return self.emit_binary(Add, scalar, left, negated);
            }
            _ if scalar.is_float() => {}
            (Add | Or | Shl | LShr, Some(0)) => return left,
            (Mul, Some(bits)) if bits.is_power_of_two() => {
                let count = self.get_constant(scalar, bits.ilog2().into());
                return self.emit_binary(Shl, scalar, left, count);
            }
            _ => {}
        }
        self.emit_arithmetic(llvm::Op::Binary(op), self.get_type(left), scalar, &[left, right])
    }

    /// Emits a binary operation or comparison on operands of type `scalar`. Only integers can be part of an address,
    /// so floats need no value numbering.
    fn emit_arithmetic(&mut self, op: llvm::Op, ty: llvm::TypeId, scalar: Scalar, operands: &[Value]) -> Value {
        if !scalar.is_float() {
            return self.emit_pure(op, ty, operands);
        }
        let value = self.append_instruction(op, ty, operands);
        self.body[value].fast = !self.precise;
        value
    }

    pub fn emit_select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.get_constant_bits(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.emit_pure(llvm::Op::Select, self.get_type(if_true), &[condition, if_true, if_false]),
        }
    }

    /// Returns the left operand and the constant right operand of `value` if it is the integer operation `expected`.
    pub(super) fn match_binary_with_constant(&self, expected: BinaryOp, value: Value) -> Option<(Value, u64)> {
        let (llvm::Op::Binary(op), &[left, right]) = self.get_definition(value)? else { return None };
        if op == expected { Some((left, self.get_constant_bits(right)?)) } else { None }
    }

    /// Splits the integer `value` into a dynamic term, if any, and a constant addend.
    pub fn split_constant_addend(&self, value: Value) -> (Option<Value>, u32) {
        match (self.get_constant_bits(value), self.match_binary_with_constant(BinaryOp::Add, value)) {
            (Some(bits), _) => (None, bits as u32),
            (_, Some((term, addend))) => (Some(term), addend as u32),
            _ => (Some(value), 0),
        }
    }

    fn emit_float_class_test(&mut self, dx: DxOp, scalar: Scalar, value: Value) -> Value {
        if scalar != Scalar::F64 {
            let wide = self.emit_conversion(scalar, Scalar::F32, value);
            return self.emit_overloaded_call(dx, &[wide]);
        }
        // Truncation to `float` would turn a large `double` into an infinity.
        let (predicate, operands) = match dx {
            DxOp::IsNaN => (Predicate::FUno, [value, value]),
            _ => {
                let infinity = self.get_numeric_constant(scalar, f64::INFINITY);
                let magnitude = self.emit_overloaded_call(DxOp::FAbs, &[value]);
                (Predicate::FOeq, [magnitude, self.broadcast_to_shape(infinity, value)])
            }
        };
        let ty = self.get_type_with_shape(Types::I1, value);
        self.emit_pure(llvm::Op::Compare(predicate), ty, &operands)
    }

    /// Expands the operations that have no single DXIL instruction. Returns `None` for any other `op`.
    fn expand_op(&mut self, op: Op, scalar: Scalar, operands: &[Value]) -> Option<Value> {
        Some(match (op, operands) {
            (Op::Neg, &[value]) => {
                let zero = self.get_numeric_constant(scalar, -0.0);
                let zero = self.broadcast_to_shape(zero, value);
                self.emit_arithmetic(llvm::Op::Binary(BinaryOp::Sub), self.get_type(value), scalar, &[zero, value])
            }
            (Op::Not, &[value]) => {
                let ones = self.get_constant(scalar, !0);
                let ones = self.broadcast_to_shape(ones, value);
                self.emit_op(Op::Xor, scalar, &[value, ones])
            }
            (Op::FirstBitHigh, _) => {
                // DXIL counts from the most significant bit.
                let dx = if scalar.is_signed() { DxOp::FirstbitSHi } else { DxOp::FirstbitHi };
                let index_from_msb = self.emit_overloaded_call(dx, operands);
                let msb_index = self.get_i32(scalar.get_bit_width() - 1);
                let msb_index = self.broadcast_to_shape(msb_index, index_from_msb);
                let index_from_lsb = self.emit_op(Op::Sub, Scalar::U32, &[msb_index, index_from_msb]);
                let is_not_found = self.emit_op_with_constant(Op::Eq, Scalar::I32, index_from_msb, -1.0);
                self.emit_select(is_not_found, index_from_msb, index_from_lsb)
            }
            _ => return None,
        })
    }
}
