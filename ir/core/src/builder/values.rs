//! Wrappers for [`Builder::emit_op`] that infer the result type.

use super::{Builder, Values};
use crate::{Flags, FunctionId, Op, Scalar, Type, Value, fold};

impl Builder<'_> {
    pub fn make_u32(&mut self, value: u32) -> Value {
        self.module.constants.intern_scalar(Scalar::U32, value.into())
    }

    pub fn make_i32(&mut self, value: i32) -> Value {
        self.module.constants.intern_scalar(Scalar::I32, value as u64)
    }

    pub fn make_bool(&mut self, value: bool) -> Value {
        self.module.constants.intern_scalar(Scalar::Bool, value.into())
    }

    /// Returns a constant of the numeric type `ty` with the float `value` in each component.
    pub fn make_float(&mut self, ty: Type, value: f64) -> Value {
        self.module.constants.intern_splat(ty, fold::from_float(ty.get_component_type(), value))
    }

    /// Returns a constant of the numeric type `ty` with the integer `value` in each component.
    pub fn make_int(&mut self, ty: Type, value: i64) -> Value {
        self.module.constants.intern_splat(ty, fold::convert_scalar(Scalar::I64, ty.get_component_type(), value as u64))
    }

    pub fn make_zero(&mut self, ty: Type) -> Value {
        self.module.constants.intern_zero(ty)
    }

    /// Emits the value of an uninitialized variable of type `ty`, which must not contain objects.
    pub fn emit_undef(&mut self, ty: Type) -> Value {
        self.emit_with_flags(Op::Undef, Flags::empty(), ty, &[])
    }

    /// Returns `value` as an index, saturated to `u32::MAX`, if it is a constant.
    pub fn get_constant_index(&self, value: Value) -> Option<u32> {
        self.module.constants.get_scalar_bits(value).map(|bits| bits.try_into().unwrap_or(u32::MAX))
    }

    /// Emits `op` on `operands`, the first of which has type `ty`.
    fn emit_arithmetic(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let ty = match op {
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::IsNan | Op::IsInf => ty.with_scalar(Scalar::Bool),
            Op::F16ToF32 => ty.with_scalar(Scalar::F32),
            Op::F32ToF16 | Op::CountBits | Op::FirstBitLow | Op::FirstBitHigh => ty.with_scalar(Scalar::U32),
            Op::Dot | Op::Length | Op::Determinant | Op::Any | Op::All => ty.with_width(1),
            _ => ty,
        };
        self.emit_op(op, ty, operands)
    }

    pub fn emit_unary(&mut self, op: Op, a: Value) -> Value {
        self.emit_arithmetic(op, self.get_type(a), &[a])
    }

    pub fn emit_binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit_arithmetic(op, self.get_type(a), &[a, b])
    }

    pub fn emit_ternary(&mut self, op: Op, a: Value, b: Value, c: Value) -> Value {
        self.emit_arithmetic(op, self.get_type(a), &[a, b, c])
    }

    /// Emits an HLSL shift, which takes `count` modulo the bit width. `count` must have the shape of `value`.
    pub fn emit_shift(&mut self, op: Op, value: Value, count: Value) -> Value {
        let ty = self.get_type(value);
        let scalar = ty.get_component_type();
        let mask = self.make_int(ty, i64::from(scalar.get_bit_width()) - 1);
        let count = self.emit_convert(count, scalar);
        let count = self.emit_binary(Op::And, count, mask);
        self.emit_binary(op, value, count)
    }

    /// Converts the components of `value` to the scalar type `to`, preserving the shape.
    pub fn emit_convert(&mut self, value: Value, to: Scalar) -> Value {
        let ty = self.get_type(value);
        if ty.get_scalar() == Some(to) { value } else { self.emit_op(Op::Convert, ty.with_scalar(to), &[value]) }
    }

    pub fn emit_bitcast(&mut self, value: Value, ty: Type) -> Value {
        if ty.is_matrix() {
            self.map_elements(Op::Bitcast, ty, &[value])
        } else {
            self.emit_op(Op::Bitcast, ty, &[value])
        }
    }

    /// Broadcasts `scalar` to every component of the numeric type `ty`.
    pub fn emit_splat(&mut self, scalar: Value, ty: Type) -> Value {
        let row =
            self.emit_construct(ty.with_width(ty.get_width()), &Values::from_elem(scalar, ty.get_width() as usize));
        if ty.is_matrix() { self.emit_construct(ty, &[row; 4][..ty.get_row_count() as usize]) } else { row }
    }

    pub fn emit_construct(&mut self, ty: Type, elements: &[Value]) -> Value {
        if ty.is_scalar() { elements[0] } else { self.emit_op(Op::Construct, ty, elements) }
    }

    /// Extracts element `index` of `composite`. A scalar `composite` is returned unchanged.
    pub fn emit_extract(&mut self, composite: Value, index: u32) -> Value {
        if let Some(&element) =
            self.function.match_op(Op::Construct, composite).and_then(|elements| elements.get(index as usize))
        {
            return element;
        }
        let ty = self.module.types.get_element_type(self.get_type(composite), index);
        self.emit_op(Op::Extract, ty, &[composite, Value::from_immediate(index)])
    }

    pub fn emit_extract_dynamic(&mut self, composite: Value, index: Value) -> Value {
        let ty =
            self.module.types.get_element_type(self.get_type(composite), self.get_constant_index(index).unwrap_or(0));
        self.emit_op(Op::ExtractDynamic, ty, &[composite, index])
    }

    /// Extracts every component, row, element or member of `composite`.
    pub fn extract_elements(&mut self, composite: Value) -> Values {
        if let Some(elements) = self.function.match_op(Op::Construct, composite) {
            return Values::from_slice(elements);
        }
        let ty = self.get_type(composite);
        if ty.is_scalar() {
            return Values::from_slice(&[composite]);
        }
        (0..self.module.types.get_element_count(ty)).map(|index| self.emit_extract(composite, index)).collect()
    }

    /// Returns a copy of `composite` with `element` at `index`.
    pub fn emit_insert(&mut self, composite: Value, index: u32, element: Value) -> Value {
        let mut elements = self.extract_elements(composite);
        if let Some(old) = elements.get_mut(index as usize) {
            *old = element;
        }
        self.emit_construct(self.get_type(composite), &elements)
    }

    /// Like [`emit_insert`](Self::emit_insert), but emits one select per element if `index` is not a constant.
    pub fn emit_insert_dynamic(&mut self, composite: Value, index: Value, element: Value) -> Value {
        if let Some(index) = self.get_constant_index(index) {
            return self.emit_insert(composite, index, element);
        }
        let mut elements = self.extract_elements(composite);
        for (position, old) in elements.iter_mut().enumerate() {
            let is_selected = self.emit_equals(index, position as u32);
            *old = self.emit_select(is_selected, element, *old);
        }
        self.emit_construct(self.get_type(composite), &elements)
    }

    /// Emits the comparison of the integer `value` with the constant `number` for equality.
    pub fn emit_equals(&mut self, value: Value, number: u32) -> Value {
        let number = self.make_int(self.get_type(value), number.into());
        self.emit_binary(Op::Eq, value, number)
    }

    /// Selects the `components` of `vector`, which may be a scalar.
    pub fn emit_swizzle(&mut self, vector: Value, components: &[u32]) -> Value {
        let ty = self.get_type(vector).with_width(components.len() as u32);
        if ty.is_scalar() || self.get_type(vector).is_scalar() {
            let component = self.emit_extract(vector, components[0]);
            return self.emit_splat(component, ty);
        }
        if ty.is_long_vector() || self.get_type(vector).is_long_vector() {
            let elements: Values = components.iter().map(|&component| self.emit_extract(vector, component)).collect();
            return self.emit_construct(ty, &elements);
        }
        let mut operands = Values::from_slice(&[vector, Value::NONE]);
        operands.extend(components.iter().map(|&component| Value::from_immediate(component)));
        self.emit_op(Op::Shuffle, ty, &operands)
    }

    /// Flattens `value` into its scalars and handles, in row and member order.
    pub fn extract_components(&mut self, value: Value) -> Values {
        let mut components = Values::new();
        self.gather_components(value, &mut components);
        components
    }

    fn gather_components(&mut self, value: Value, components: &mut Values) {
        let ty = self.get_type(value);
        if !ty.is_vector() && !self.module.types.is_aggregate(ty) {
            return components.push(value);
        }
        for element in self.extract_elements(value) {
            self.gather_components(element, components);
        }
    }

    /// The inverse of [`extract_components`](Self::extract_components). `components` must already have their final
    /// types.
    pub fn construct_from_components(&mut self, ty: Type, components: &[Value]) -> Value {
        self.take_components(ty, &mut components.iter())
    }

    fn take_components(&mut self, ty: Type, components: &mut std::slice::Iter<Value>) -> Value {
        if !ty.is_vector() && !self.module.types.is_aggregate(ty) {
            return components.next().copied().unwrap_or_else(|| self.make_zero(ty));
        }
        let count = self.module.types.get_element_count(ty);
        let elements: Values = (0..count)
            .map(|index| self.take_components(self.module.types.get_element_type(ty, index), components))
            .collect();
        self.emit_construct(ty, &elements)
    }

    /// Applies `op` to each row, element or member of `operands`.
    pub(super) fn map_elements(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let mut elements = Values::new();
        for index in 0..self.module.types.get_element_count(ty) {
            let operands: Values = operands.iter().map(|&operand| self.emit_extract(operand, index)).collect();
            elements.push(self.emit_op(op, self.module.types.get_element_type(ty, index), &operands));
        }
        self.emit_construct(ty, &elements)
    }

    /// Emits a select. `condition` is a scalar or has the shape of `if_true` and `if_false`.
    pub fn emit_select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit_op(Op::Select, self.get_type(if_true), &[condition, if_true, if_false])
    }

    pub fn emit_local(&mut self, ty: Type) -> Value {
        let pointer = self.module.types.intern_pointer(ty);
        self.emit_op(Op::Local, pointer, &[Value::NONE])
    }

    /// Returns the pointee type of `pointer`.
    pub fn get_pointee_type(&self, pointer: Value) -> Type {
        self.module.types.get_pointee(self.get_type(pointer)).expect("the operand is a pointer")
    }

    /// Emits a pointer to element `index` of `pointer`. A pointer to a scalar is returned unchanged.
    pub fn emit_access(&mut self, pointer: Value, index: Value) -> Value {
        let pointee = self.get_pointee_type(pointer);
        if pointee.is_scalar() {
            return pointer;
        }
        let element = self.module.types.get_element_type(pointee, self.get_constant_index(index).unwrap_or(0));
        let ty = self.module.types.intern_pointer(element);
        self.emit_op(Op::Access, ty, &[pointer, index])
    }

    pub fn emit_load(&mut self, pointer: Value) -> Value {
        self.emit_op(Op::Load, self.get_pointee_type(pointer), &[pointer])
    }

    pub fn emit_store(&mut self, pointer: Value, value: Value) {
        self.emit_op(Op::Store, Type::VOID, &[pointer, value]);
    }

    pub fn emit_call(&mut self, function: FunctionId, result: Type, arguments: &[Value]) -> Value {
        let mut operands = Values::from_slice(&[Value::from_immediate(function.index() as u32)]);
        operands.extend_from_slice(arguments);
        self.emit_op(Op::Call, result, &operands)
    }
}
