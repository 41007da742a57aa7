//! Hides constants from WGSL's constant evaluation, which rejects infinities, NaNs, overflow, division by zero and
//! out-of-bounds indices. A constant that is loaded from a local variable is a run-time value.

use super::assembler::Assembler;
use super::bits::get_component_type;
use hlslc_ir::{Constant, Effect, Function, Module, Op, Scalar, Storage, Type, Value, Values, fold, view};
use hlslc_support::{Map, Set};

/// The exclusive upper bound of a constant lane index in WGSL.
const MAX_LANES: u64 = 128;

/// Legalizes the constants of `source`, which must have no phis.
pub fn legalize_constants(module: &mut Module, source: &Function) -> Function {
    let mut legalizer = Legalizer { assembler: Assembler::new(module, source), replacements: Map::default() };
    let mut initialized = Set::default();
    // The replacements are computed at the start of the function, where they are visible to every use.
    for (index, _) in source.insts.iter().enumerate().filter(|(_, inst)| inst.op != Op::DebugValue) {
        for &operand in source.get_operands(index) {
            legalizer.replace_non_finite(operand);
            let initializer = operand.as_global().and_then(|id| legalizer.assembler.module.globals[id].initializer);
            if let Some(initializer) = initializer
                && legalizer.replace_non_finite(initializer) != initializer
                && initialized.insert(operand)
            {
                legalizer.assembler.append_store(operand, legalizer.replacements[&initializer]);
            }
        }
    }
    let mut headers = Vec::new();
    for (index, inst) in source.insts.iter().enumerate() {
        legalizer.assembler.origin = inst.get_origin();
        let mut operands = legalizer.assembler.map_operands(source.get_operands(index));
        if inst.op == Op::End {
            legalizer.assembler.append_end(headers.pop().expect("an `End` must have a header"), &operands);
            continue;
        }
        for operand in &mut operands {
            *operand = legalizer.replacements.get(operand).copied().unwrap_or(*operand);
        }
        legalizer.legalize_operands(inst.op, inst.ty, &mut operands);
        let result = legalizer.assembler.append_with_flags(inst.op, inst.flags, inst.ty, &operands);
        legalizer.assembler.values[index] = result;
        if inst.op.is_region_header() {
            headers.push(result);
        }
    }
    legalizer.assembler.function
}

/// Removes the initializers that [`legalize_constants`] has turned into stores.
pub fn remove_non_finite_initializers(module: &mut Module) {
    for id in module.globals.ids() {
        if module.globals[id].initializer.is_some_and(|initializer| !is_finite(module, initializer)) {
            module.globals[id].initializer = None;
            module.globals[id].storage = Storage::Private;
        }
    }
}

pub fn is_finite(module: &Module, constant: Value) -> bool {
    match module.constants.get(constant) {
        Some(Constant::Scalar(bits)) => {
            fold::to_float(get_component_type(module.constants.get_type(constant)), bits).is_finite()
        }
        Some(Constant::Composite(elements)) => elements.iter().all(|&element| is_finite(module, element)),
        _ => true,
    }
}

struct Legalizer<'a> {
    assembler: Assembler<'a>,
    /// The run-time value of each non-finite constant. A finite constant maps to itself.
    replacements: Map<Value, Value>,
}

impl Legalizer<'_> {
    fn hide_constant(&mut self, constant: Value) -> Value {
        let ty = self.assembler.module.constants.get_type(constant);
        let local = self.assembler.append_local(ty, Value::NONE);
        self.assembler.append_store(local, constant);
        self.assembler.append(Op::Load, ty, &[local])
    }

    fn replace_non_finite(&mut self, value: Value) -> Value {
        if !value.is_constant() {
            return value;
        }
        if let Some(&cached) = self.replacements.get(&value) {
            return cached;
        }
        let constants = &mut self.assembler.module.constants;
        let ty = constants.get_type(value);
        let replacement = match self.assembler.module.constants.get(value) {
            _ if is_finite(self.assembler.module, value) => value,
            Some(Constant::Composite(elements)) => {
                let mut elements = Values::from_slice(elements);
                elements.iter_mut().for_each(|element| *element = self.replace_non_finite(*element));
                self.assembler.append(Op::Construct, ty, &elements)
            }
            Some(Constant::Scalar(bits)) => self.build_from_bits(get_component_type(ty), bits),
            _ => value,
        };
        self.replacements.insert(value, replacement);
        replacement
    }

    fn build_from_bits(&mut self, scalar: Scalar, bits: u64) -> Value {
        let word = if scalar == Scalar::F64 { Scalar::U64 } else { Scalar::U32 };
        let bits = self.assembler.module.constants.intern_scalar(word, bits);
        let bits = self.hide_constant(bits);
        if scalar != Scalar::F16 {
            return self.assembler.append(Op::Bitcast, Type::from_scalar(scalar), &[bits]);
        }
        let float = self.assembler.append(Op::F16ToF32, Type::F32, &[bits]);
        self.assembler.append(Op::Convert, Type::from_scalar(scalar), &[float])
    }

    fn legalize_operands(&mut self, op: Op, ty: Type, operands: &mut [Value]) {
        if op == Op::Access {
            return self.clamp_index(operands);
        }
        if let Some(position) = self.find_rejected_constant(op, ty, operands) {
            operands[position] = self.hide_constant(operands[position]);
        }
    }

    fn clamp_index(&mut self, operands: &mut [Value]) {
        let view::Access { base, index } = view::Access::new(operands);
        let module = &mut *self.assembler.module;
        let pointee = module.types.get_pointee(module.get_value_type(&self.assembler.function, base));
        let count = pointee.map_or(0, |ty| module.types.get_element_count(ty));
        if count > 0 && module.constants.get_scalar_bits(index).is_some_and(|index| index >= count.into()) {
            operands.copy_from_slice(&[base, module.constants.intern_scalar(Scalar::U32, (count - 1).into())]);
        }
    }

    /// Returns the position of a constant among `operands` that WGSL might reject.
    fn find_rejected_constant(&self, op: Op, ty: Type, operands: &[Value]) -> Option<usize> {
        use Op::*;
        let constants = &self.assembler.module.constants;
        let is_arithmetic = op.effect() == Effect::PerComponent
            || matches!(op, Bitcast | Dot | Length | Normalize | Cross | MatrixMul | Determinant | ExtractDynamic);
        // The builder has folded every constant operation that it could evaluate.
        if is_arithmetic && operands.iter().all(|operand| operand.is_constant()) {
            return Some(operands.len() - 1);
        }
        let &last = operands.last().filter(|last| last.is_constant())?;
        let is_rejected = match op {
            Div | Rem => match constants.get(last) {
                Some(Constant::Composite(components)) => components.iter().any(|&divisor| constants.is_zero(divisor)),
                _ => constants.is_zero(last),
            },
            Clamp => {
                let view::Clamp { low, high, .. } = view::Clamp::new(operands);
                let bounds = constants.get_splat_bits(low).zip(constants.get_splat_bits(high));
                let is_ordered =
                    bounds.and_then(|(low, high)| fold::evaluate_op(Le, get_component_type(ty), &[low, high]));
                low.is_constant() && is_ordered != Some(1)
            }
            WaveReadAt => constants.get_scalar_bits(last) >= Some(MAX_LANES),
            BufferElement => constants.get_scalar_bits(last) > Some(u16::MAX.into()),
            _ => false,
        };
        is_rejected.then_some(operands.len() - 1)
    }
}
