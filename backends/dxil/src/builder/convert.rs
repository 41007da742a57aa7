//! Value conversions and bitcasts between scalar types.

use super::{Builder, Components, get_arithmetic_scalar, get_register_type};
use crate::operations::DxOp;
use hlslc_ir::{Op, Scalar, fold};
use hlslc_llvm::{self as llvm, CastOp, Types, Value};

fn get_unsigned_type(bits: u32) -> Scalar {
    match bits {
        16 => Scalar::U16,
        64 => Scalar::U64,
        _ => Scalar::U32,
    }
}

impl Builder {
    /// Lowers [`Op::Convert`] of `value` from type `from` to type `to`.
    pub fn emit_conversion(&mut self, from: Scalar, to: Scalar, value: Value) -> Value {
        let from = get_arithmetic_scalar(from);
        let to = get_arithmetic_scalar(to);
        if get_register_type(from) == get_register_type(to) {
            return value;
        }
        let ty = self.get_type_with_shape(get_register_type(to), value);
        if let Some(bits) = self.get_constant_bits(value) {
            return self.get_constant(to, fold::convert_scalar(from, to, bits));
        }
        if to == Scalar::Bool {
            return self.emit_op_with_constant(Op::Ne, from, value, 0.0);
        }
        if from == Scalar::Bool && to.is_float() {
            let [one, zero] = [1.0, 0.0].map(|number| {
                let constant = self.get_numeric_constant(to, number);
                self.broadcast_to_shape(constant, value)
            });
            return self.emit_select(value, one, zero);
        }
        let is_wider = to.get_bit_width() > from.get_bit_width() || from == Scalar::Bool;
        // A 16-bit system value is truncated from 32 bits. Extending it with shifts avoids the optional 16-bit feature.
        if ty == Types::I32
            && get_register_type(from) == Types::I16
            && let Some(source) = self.match_cast(ty, &[CastOp::Trunc], value)
        {
            let scalar = if from.is_signed() { Scalar::I32 } else { Scalar::U32 };
            let shifted = self.emit_op_with_constant(Op::Shl, scalar, source, 16.0);
            return self.emit_op_with_constant(Op::Shr, scalar, shifted, 16.0);
        }
        let (op, inverse_casts): (_, &[CastOp]) = match (from.is_float(), to.is_float()) {
            (true, true) if is_wider => (CastOp::FpExt, &[]),
            (true, true) => (CastOp::FpTrunc, &[CastOp::FpExt]),
            (true, false) => (if to.is_signed() { CastOp::FpToSi } else { CastOp::FpToUi }, &[]),
            (false, true) => (if from.is_signed() { CastOp::SiToFp } else { CastOp::UiToFp }, &[]),
            (false, false) if is_wider => (if from.is_signed() { CastOp::SExt } else { CastOp::ZExt }, &[]),
            (false, false) => (CastOp::Trunc, &[CastOp::SExt, CastOp::ZExt]),
        };
        self.emit_cast(op, inverse_casts, ty, value)
    }

    /// Returns the operand of `value` if `value` is one of `casts` and the operand has type `ty`.
    fn match_cast(&self, ty: llvm::TypeId, casts: &[CastOp], value: Value) -> Option<Value> {
        match self.get_definition(value)? {
            (llvm::Op::Cast(op), &[operand]) if casts.contains(&op) && self.get_type(operand) == ty => Some(operand),
            _ => None,
        }
    }

    /// Emits the cast `op`, or returns the operand of `value` if `value` is one of `inverse_casts` from type `ty`.
    fn emit_cast(&mut self, op: CastOp, inverse_casts: &[CastOp], ty: llvm::TypeId, value: Value) -> Value {
        self.match_cast(ty, inverse_casts, value).unwrap_or_else(|| self.emit_pure(llvm::Op::Cast(op), ty, &[value]))
    }

    /// Reinterprets the bits of `value` as the scalar type `to`, which has the same width.
    pub fn reinterpret_bits(&mut self, to: Scalar, value: Value) -> Value {
        let ty = self.get_type_with_shape(get_register_type(to), value);
        match self.get_constant_bits(value) {
            _ if self.get_type(value) == ty => value,
            Some(bits) => self.get_constant(to, bits),
            None => self.emit_cast(CastOp::Bitcast, &[CastOp::Bitcast], ty, value),
        }
    }

    /// Lowers [`Op::Bitcast`]: reinterprets `values` as scalars of type `to` of any width, low-order bits first.
    pub fn emit_bitcast(&mut self, from: Scalar, to: Scalar, values: &[Value]) -> Components {
        let stored_from = super::get_buffer_scalar(from);
        let stored_to = super::get_buffer_scalar(to);
        let values: Components = values.iter().map(|&value| self.emit_conversion(from, stored_from, value)).collect();
        let parts: Components = if from.get_bit_width() > to.get_bit_width() {
            values.iter().flat_map(|&value| self.split_scalar(stored_from, to.get_bit_width(), value)).collect()
        } else if from.get_bit_width() < to.get_bit_width() {
            values
                .chunks((to.get_bit_width() / from.get_bit_width()) as usize)
                .map(|chunk| self.join_scalars(from.get_bit_width(), stored_to, chunk))
                .collect()
        } else {
            values
        };
        let convert_part = |part| {
            let stored = self.reinterpret_bits(stored_to, part);
            self.emit_conversion(stored_to, to, stored)
        };
        parts.into_iter().map(convert_part).collect()
    }

    fn split_scalar(&mut self, from: Scalar, width: u32, value: Value) -> Components {
        if from == Scalar::F64 && width == 32 && !value.is_constant() {
            let halves = self.emit_overloaded_call(DxOp::SplitDouble, &[value]);
            return self.extract_fields(halves, 2);
        }
        let wide_type = get_unsigned_type(from.get_bit_width());
        let value = self.reinterpret_bits(wide_type, value);
        let extract_part = |index| {
            let shifted = self.emit_op_with_constant(Op::Shr, wide_type, value, f64::from(index * width));
            self.emit_conversion(wide_type, get_unsigned_type(width), shifted)
        };
        (0..from.get_bit_width() / width).map(extract_part).collect()
    }

    fn join_scalars(&mut self, width: u32, to: Scalar, parts: &[Value]) -> Value {
        let part_type = get_unsigned_type(width);
        let wide_type = get_unsigned_type(to.get_bit_width());
        let parts: Components = parts.iter().map(|&part| self.reinterpret_bits(part_type, part)).collect();
        if to == Scalar::F64 && width == 32 && !parts.iter().all(|part| part.is_constant()) {
            return self.emit_call(DxOp::MakeDouble, Types::F64, &parts);
        }
        let zero = self.get_constant(wide_type, 0);
        (0..).zip(parts).fold(zero, |joined, (index, part)| {
            let wide = self.emit_conversion(part_type, wide_type, part);
            let shifted = self.emit_op_with_constant(Op::Shl, wide_type, wide, f64::from(index * width));
            self.emit_op(Op::Or, wide_type, &[joined, shifted])
        })
    }
}
