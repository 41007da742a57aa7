//! Constant folding of instructions whose operands are all constants.

use super::{Builder, Values};
use crate::{Constant, Effect, Op, Scalar, Type, Value, fold, view};
use smallvec::SmallVec;

type Bits = SmallVec<[u64; 4]>;

impl Builder<'_> {
    /// Whether `divisor` is a constant with a zero component, and the division is not an error in the source.
    pub(super) fn has_folded_zero_component(&self, divisor: Value) -> bool {
        divisor.is_constant()
            && self.get_component_bits(divisor).is_some_and(|bits| bits.contains(&0))
            && !self.module.invalid_source_spans.contains(&self.span)
    }

    /// Emits the integer `op` with all bits set where the constant `divisor` is zero, as Direct3D defines it. Validators
    /// reject a constant zero divisor, which unrolling can produce in code that never executes.
    pub(super) fn emit_guarded_division(&mut self, op: Op, dividend: Value, divisor: Value) -> Value {
        let ty = self.get_type(divisor);
        let [zero, one, all_bits] = [0, 1, -1].map(|number| self.make_int(ty, number));
        let is_zero = self.emit_binary(Op::Eq, divisor, zero);
        let nonzero_divisor = self.emit_select(is_zero, one, divisor);
        let result = self.emit_binary(op, dividend, nonzero_divisor);
        self.emit_select(is_zero, all_bits, result)
    }

    /// Returns the constant result of `op` on `operands`, or `None` if it cannot be folded. Emits no instruction.
    pub fn fold_constant(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let first = *operands.first().filter(|first| first.is_constant())?;
        if operands.iter().any(|operand| operand.is_inst()) {
            return None;
        }
        match op {
            Op::Precise | Op::NonUniform => return Some(first),
            Op::Construct => return Some(self.module.constants.intern_composite(ty, operands)),
            Op::Extract => {
                return Some(self.module.constants.get_element(
                    &self.module.types,
                    first,
                    view::Extract::new(operands).index,
                ));
            }
            _ => {}
        }
        if !ty.is_numeric() || ty.is_matrix() {
            return None;
        }
        let scalar = self.get_type(first).get_scalar()?;
        // Scalar arithmetic is the common case, and needs no component lists.
        if ty.is_scalar() && op != Op::Convert && op.effect() == Effect::PerComponent {
            let constants = &mut self.module.constants;
            let inputs: Bits =
                operands.iter().map(|&operand| constants.get_scalar_bits(operand)).collect::<Option<_>>()?;
            return Some(constants.intern_scalar(ty.get_component_type(), fold::evaluate_op(op, scalar, &inputs)?));
        }
        let inputs: SmallVec<[Bits; 3]> =
            operands.iter().map(|&operand| self.get_component_bits(operand)).collect::<Option<_>>()?;
        let to = ty.get_scalar()?;
        let zip_components = |op: Op, a: &Bits, b: &Bits| -> Option<Bits> {
            a.iter().zip(b.iter().cycle()).map(|(&a, &b)| fold::evaluate_op(op, scalar, &[a, b])).collect()
        };
        let reduce = |op: Op, bits: &Bits| -> Option<Bits> {
            let total = bits[1..].iter().try_fold(bits[0], |sum, &next| fold::evaluate_op(op, scalar, &[sum, next]));
            Some(Bits::from_elem(total?, 1))
        };
        let dot = |a: &Bits, b: &Bits| reduce(Op::Add, &zip_components(Op::Mul, a, b)?);
        let length = |a: &Bits| zip_components(Op::Sqrt, &dot(a, a)?, a);
        let result: Bits = match (op, &inputs[..]) {
            (Op::Convert, [value]) => value.iter().map(|&bits| fold::convert_scalar(scalar, to, bits)).collect(),
            (Op::Bitcast, [value]) => reinterpret_components(value, scalar, to),
            (Op::Any, [value]) => reduce(Op::Or, value)?,
            (Op::All, [value]) => reduce(Op::And, value)?,
            (Op::Dot, [left, right]) => dot(left, right)?,
            (Op::Length, [value]) => length(value)?,
            (Op::Normalize, [value]) => zip_components(Op::Div, value, &length(value)?)?,
            _ if op.effect() == Effect::PerComponent => {
                let column =
                    |index: usize| inputs.iter().map(|input| input.get(index).copied()).collect::<Option<Bits>>();
                (0..ty.get_width() as usize)
                    .map(|index| fold::evaluate_op(op, scalar, &column(index)?))
                    .collect::<Option<_>>()?
            }
            _ => return None,
        };
        let parts: Values = result.iter().map(|&bits| self.module.constants.intern_scalar(to, bits)).collect();
        Some(if ty.is_scalar() { parts[0] } else { self.module.constants.intern_composite(ty, &parts) })
    }

    /// Returns the bits of each component of `value` if it is a scalar or vector constant.
    fn get_component_bits(&self, value: Value) -> Option<Bits> {
        match self.module.constants.get(value)? {
            Constant::Scalar(bits) => Some(Bits::from_elem(bits, 1)),
            Constant::Composite(parts) if !self.get_type(value).is_matrix() => {
                parts.iter().map(|&part| self.module.constants.get_scalar_bits(part)).collect()
            }
            _ => None,
        }
    }
}

/// Reinterprets `components` of type `from` as little-endian components of type `to`.
fn reinterpret_components(components: &[u64], from: Scalar, to: Scalar) -> Bits {
    let bytes =
        components.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(from.get_bit_width() as usize / 8));
    let bytes: SmallVec<[u8; 32]> = bytes.collect();
    let join = |chunk: &[u8]| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(to.get_bit_width() as usize / 8).map(join).collect()
}
