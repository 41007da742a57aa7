//! IR values with overloaded operators, for writing intrinsic expansions as arithmetic expressions.

use crate::expand::CallExpansion;
use hlslc_ir::{Builder, Op, Scalar, Type, Value};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ops;

/// Shared access to the `CallExpansion` from multiple terms. The trait object erases its lifetimes.
pub(crate) trait SharedExpansion {
    fn with_builder(&self, callback: &mut dyn FnMut(&mut Builder));
    fn push_output(&self, output: Value);
}

impl SharedExpansion for RefCell<&mut CallExpansion<'_, '_>> {
    fn with_builder(&self, callback: &mut dyn FnMut(&mut Builder)) {
        callback(self.borrow_mut().builder);
    }

    fn push_output(&self, output: Value) {
        self.borrow_mut().push_output(output);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    expansion: &'a dyn SharedExpansion,
    pub value: Value,
    pub ty: Type,
}

/// Right operand of an operation. Constants and scalars are splatted to the shape of the left operand.
pub(crate) trait Operand: Copy {
    fn to_value(self, builder: &mut Builder, ty: Type) -> Value;
}

impl Operand for Term<'_> {
    fn to_value(self, builder: &mut Builder, ty: Type) -> Value {
        if self.ty.is_scalar() && !ty.is_scalar() { builder.emit_splat(self.value, ty) } else { self.value }
    }
}

impl Operand for f64 {
    fn to_value(self, builder: &mut Builder, ty: Type) -> Value {
        if ty.is_float() { builder.make_float(ty, self) } else { builder.make_int(ty, self as i64) }
    }
}

impl Operand for u32 {
    fn to_value(self, builder: &mut Builder, ty: Type) -> Value {
        f64::from(self).to_value(builder, ty)
    }
}

impl<'a> Term<'a> {
    pub fn new(expansion: &'a dyn SharedExpansion, value: Value) -> Self {
        Self { expansion, value, ty: Type::VOID }.build_term(|_| value)
    }

    /// Runs `callback` with the shared builder and wraps the returned value in a term.
    pub fn build_term(self, mut callback: impl FnMut(&mut Builder) -> Value) -> Self {
        let mut term = self;
        self.expansion.with_builder(&mut |builder| {
            term.value = callback(builder);
            term.ty = builder.get_type(term.value);
        });
        term
    }

    /// Returns `operand` as a term, splatted to the type of `self`.
    pub fn splat_operand(self, operand: impl Operand) -> Self {
        self.build_term(|builder| operand.to_value(builder, self.ty))
    }

    pub fn emit_unary(self, op: Op) -> Self {
        self.build_term(|builder| builder.emit_unary(op, self.value))
    }

    pub fn emit_binary(self, op: Op, other: impl Operand) -> Self {
        let other = self.splat_operand(other);
        self.build_term(|builder| builder.emit_binary(op, self.value, other.value))
    }

    /// Emits `op` with result type `ty` and the operands `self` and `extra_operands`.
    pub fn emit_op(self, op: Op, ty: Type, extra_operands: &[Value]) -> Self {
        let operands: SmallVec<[Value; 4]> = [self.value].iter().chain(extra_operands).copied().collect();
        self.build_term(|builder| builder.emit_op(op, ty, &operands))
    }

    /// Emits a select with `self` as the condition.
    pub fn emit_select(self, if_true: Term, if_false: impl Operand) -> Self {
        let if_false = if_true.splat_operand(if_false);
        self.build_term(|builder| builder.emit_select(self.value, if_true.value, if_false.value))
    }

    pub fn convert_to(self, scalar: Scalar) -> Self {
        self.build_term(|builder| builder.emit_convert(self.value, scalar))
    }

    pub fn bitcast_to(self, scalar: Scalar) -> Self {
        self.build_term(|builder| builder.emit_bitcast(self.value, self.ty.with_scalar(scalar)))
    }

    /// Extracts the component or matrix row at `index`. A scalar is returned unchanged.
    pub fn extract_element(self, index: u32) -> Self {
        if self.ty.is_scalar() { self } else { self.build_term(|builder| builder.emit_extract(self.value, index)) }
    }

    /// Iterates over the components of a scalar or vector.
    pub fn iter_components(self) -> impl Iterator<Item = Self> {
        (0..self.ty.get_width()).map(move |index| self.extract_element(index))
    }

    /// Constructs a vector from scalar `components`.
    pub fn from_components(components: impl IntoIterator<Item = Self>) -> Self {
        let components: SmallVec<[Self; 4]> = components.into_iter().collect();
        let values: SmallVec<[Value; 4]> = components.iter().map(|component| component.value).collect();
        components[0].build_term(|builder| {
            builder.construct_from_components(components[0].ty.with_width(values.len() as u32), &values)
        })
    }

    /// Reduces the components with `op`, from left to right.
    pub fn reduce_components(self, op: Op) -> Self {
        self.iter_components().reduce(|accumulator, component| accumulator.emit_binary(op, component)).unwrap_or(self)
    }

    pub fn emit_dot(self, other: Self) -> Self {
        let scalar = self.ty.with_width(1);
        if self.ty.is_vector() && self.ty.is_float() && self.ty.get_scalar() != Some(Scalar::F64) {
            return self.emit_op(Op::Dot, scalar, &[other.value]);
        }
        let rest = self.iter_components().zip(other.iter_components()).skip(1);
        rest.fold(self.extract_element(0) * other.extract_element(0), |sum, (a, b)| {
            a.emit_op(Op::Mad, scalar, &[b.value, sum.value])
        })
    }

    /// Records `self` as the value of the next `out` parameter.
    pub fn push_output(self) -> Self {
        self.expansion.push_output(self.value);
        self.build_term(|_| Value::NONE)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident,)*) => {$(
        impl<T: Operand> ops::$name<T> for Term<'_> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.emit_binary(Op::$op, other)
            }
        }
    )*};
}

operators! { Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Shr, }
