//! Constant folding and identities of scalar instructions. The IR's evaluator does the arithmetic.

use hlslc_ir::{self as ir, Scalar, fold};
use hlslc_llvm::{self as llvm, BinaryOp, CastOp, Constant, Instruction, Op, Predicate, Type, TypeId, Types, Value};

/// Returns the IR type of `ty`, which is signed if it is an integer and `is_signed`.
fn to_scalar(types: &Types, ty: TypeId, is_signed: bool) -> Option<Scalar> {
    Some(match (&types[ty], is_signed) {
        (Type::Int(1), false) => Scalar::Bool,
        (Type::Int(16), false) => Scalar::U16,
        (Type::Int(16), true) => Scalar::I16,
        (Type::Int(32), false) => Scalar::U32,
        (Type::Int(32), true) => Scalar::I32,
        (Type::Int(64), false) => Scalar::U64,
        (Type::Int(64), true) => Scalar::I64,
        (Type::Float(16), _) => Scalar::F16,
        (Type::Float(32), _) => Scalar::F32,
        (Type::Float(64), _) => Scalar::F64,
        _ => return None,
    })
}

/// Returns a constant or an operand that is equivalent to `instruction` with `operands`.
pub fn fold_instruction(module: &mut llvm::Module, instruction: &Instruction, operands: &[Value]) -> Option<Value> {
    match (instruction.op, operands) {
        (Op::Binary(op), &[left, right]) => fold_binary(module, instruction, op, left, right),
        (Op::Compare(predicate), &[left, right]) => {
            let result = evaluate_comparison(module, predicate, left, right)?;
            Some(module.get_i1(result))
        }
        (Op::Cast(op), &[value]) => {
            let bits = evaluate_cast(module, op, value, instruction.ty)?;
            Some(module.get_scalar_constant(instruction.ty, bits))
        }
        (Op::Select, &[_, if_true, if_false]) if if_true == if_false => Some(if_true),
        (Op::Select, &[condition, if_true, if_false]) => {
            Some(if module.get_constant_bits(condition)? != 0 { if_true } else { if_false })
        }
        (Op::ExtractValue(_), &[aggregate]) if matches!(module.get_constant(aggregate), Some(Constant::Null)) => {
            Some(module.get_null_value(instruction.ty))
        }
        _ => None,
    }
}

fn fold_binary(
    module: &mut llvm::Module,
    instruction: &Instruction,
    op: BinaryOp,
    left: Value,
    right: Value,
) -> Option<Value> {
    use BinaryOp::*;
    let scalar = to_scalar(&module.types, instruction.ty, matches!(op, SDiv | SRem | AShr))?;
    let ir_op = match op {
        Add | Sub | Mul | Shl | LShr | AShr | UDiv | URem if scalar == Scalar::Bool => return None,
        Add => ir::Op::Add,
        Sub => ir::Op::Sub,
        Mul => ir::Op::Mul,
        UDiv | SDiv => ir::Op::Div,
        URem | SRem => ir::Op::Rem,
        Shl => ir::Op::Shl,
        LShr | AShr => ir::Op::Shr,
        And => ir::Op::And,
        Or => ir::Op::Or,
        Xor => ir::Op::Xor,
    };
    let [left_bits, right_bits] = [left, right].map(|operand| module.get_constant_bits(operand));
    // The validator rejects a constant zero divisor, and Direct3D's result has all bits set.
    if matches!(ir_op, ir::Op::Div | ir::Op::Rem) && !scalar.is_float() && right_bits == Some(0) {
        return Some(module.get_scalar_constant(instruction.ty, u64::MAX));
    }
    let (variable, constant, bits) = match (left_bits, right_bits) {
        (Some(left), Some(right)) => {
            return Some(module.get_scalar_constant(instruction.ty, fold::evaluate_op(ir_op, scalar, &[left, right])?));
        }
        (None, Some(bits)) => (left, right, bits),
        (Some(bits), None) if matches!(op, Add | Mul | And | Or | Xor) => (right, left, bits),
        _ => return None,
    };
    if scalar.is_float() && !instruction.fast {
        return None;
    }
    let all_bits = if scalar == Scalar::Bool { 1 } else { fold::truncate_bits(scalar, u64::MAX) };
    match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr if bits == 0 => Some(variable),
        Mul | UDiv | SDiv if bits == fold::from_float(scalar, 1.0) => Some(variable),
        And if bits == all_bits => Some(variable),
        Mul | And if bits == 0 => Some(constant),
        Or if bits == all_bits => Some(constant),
        _ => None,
    }
}

fn evaluate_comparison(module: &llvm::Module, predicate: Predicate, left: Value, right: Value) -> Option<bool> {
    use Predicate::*;
    use std::cmp::Ordering;
    let [left_bits, right_bits] = [module.get_constant_bits(left)?, module.get_constant_bits(right)?];
    let scalar = to_scalar(&module.types, module.get_value_type(left), matches!(predicate, Sgt | Sge | Slt | Sle))?;
    if scalar.is_float() {
        // A floating-point predicate is a mask of the orderings for which it is true.
        let bit = match fold::to_float(scalar, left_bits).partial_cmp(&fold::to_float(scalar, right_bits)) {
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            Some(Ordering::Less) => 4,
            None => 8,
        };
        return Some(predicate as u8 & bit != 0);
    }
    let op = match predicate {
        Eq => ir::Op::Eq,
        Ne => ir::Op::Ne,
        Ugt | Sgt => ir::Op::Gt,
        Uge | Sge => ir::Op::Ge,
        Ult | Slt => ir::Op::Lt,
        Ule | Sle => ir::Op::Le,
        _ => return None,
    };
    Some(fold::evaluate_op(op, scalar, &[left_bits, right_bits])? != 0)
}

fn evaluate_cast(module: &llvm::Module, op: CastOp, value: Value, ty: TypeId) -> Option<u64> {
    use CastOp::*;
    let bits = module.get_constant_bits(value)?;
    let from = to_scalar(&module.types, module.get_value_type(value), matches!(op, SExt | SiToFp))?;
    let to = to_scalar(&module.types, ty, matches!(op, SExt | FpToSi))?;
    match op {
        Trunc | ZExt | Bitcast => Some(bits),
        FpToUi if to == Scalar::Bool => None,
        SExt | FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt => Some(fold::convert_scalar(from, to, bits)),
        PtrToInt | IntToPtr | AddrSpaceCast => None,
    }
}
