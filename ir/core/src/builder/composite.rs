//! Simplification of construct, extract, shuffle and select instructions.

use super::{Builder, Values};
use crate::{Op, Scalar, Type, Value, view};
use smallvec::SmallVec;

impl Builder<'_> {
    pub(super) fn simplify_construct(&mut self, ty: Type, elements: &[Value]) -> Option<Value> {
        if elements.iter().all(|element| element.is_constant()) {
            return Some(self.module.constants.intern_composite(ty, elements));
        }
        let get_source = |&element: &Value| {
            self.match_operands(Op::Extract, element).map(|[aggregate, index]| (aggregate, index.as_u32()))
        };
        let (aggregate, _) = get_source(&elements[0])?;
        if self.get_type(aggregate) == ty
            && elements.iter().zip(0..).all(|(element, index)| get_source(element) == Some((aggregate, index)))
        {
            return Some(aggregate);
        }
        let is_component =
            |&(aggregate, _): &(Value, u32)| ty.is_short_vector() && self.get_type(aggregate).is_short_vector();
        let sources: ShuffleSources =
            elements.iter().map(|element| get_source(element).filter(is_component)).collect::<Option<_>>()?;
        let operands = build_shuffle_operands(&sources)?;
        Some(self.emit_op(Op::Shuffle, ty, &operands))
    }

    pub(super) fn simplify_extract(&mut self, view::Extract { composite, index }: view::Extract) -> Option<Value> {
        let ty = self.get_type(composite);
        if ty.is_scalar() {
            return Some(composite);
        }
        if composite.is_constant() {
            return Some(self.module.constants.get_element(&self.module.types, composite, index));
        }
        if index >= self.module.types.get_element_count(ty) && self.module.types.get_element_count(ty) > 0 {
            return Some(self.make_zero(self.module.types.get_element_type(ty, 0)));
        }
        match self.function.get_definition(composite)? {
            (Op::Construct, elements) => elements.get(index as usize).copied(),
            (Op::Shuffle, operands) => {
                let (vector, component) = get_shuffle_source(operands, index as usize);
                Some(self.emit_extract(vector, component))
            }
            (Op::Undef, _) => Some(self.emit_undef(self.module.types.get_element_type(ty, index))),
            (Op::Load, _) if !ty.is_numeric() => {
                let index = self.make_u32(index);
                self.narrow_load(composite, index)
            }
            _ => None,
        }
    }

    pub(super) fn simplify_extract_dynamic(&mut self, ty: Type, extract: view::ExtractDynamic) -> Option<Value> {
        let view::ExtractDynamic { composite, index } = extract;
        let aggregate = self.get_type(composite);
        let count = self.module.types.get_element_count(aggregate);
        match self.get_constant_index(index) {
            _ if aggregate.is_scalar() || count == 1 => Some(self.emit_extract(composite, 0)),
            Some(index) if index < count => Some(self.emit_extract(composite, index)),
            // A zero handle would be an error, although unrolling can produce the index in code that never executes.
            Some(_) if count > 0 && self.module.types.contains_object(ty) => Some(self.emit_extract(composite, 0)),
            Some(_) if count > 0 => Some(self.make_zero(ty)),
            _ if self.module.constants.is_zero(composite) => Some(self.make_zero(ty)),
            _ if aggregate.is_short_vector() => self.get_splat_scalar(composite),
            _ => self.narrow_load(composite, index),
        }
    }

    pub(super) fn simplify_shuffle(&mut self, ty: Type, operands: &[Value]) -> Option<Value> {
        let sources: ShuffleSources = view::Shuffle::new(operands).iter_sources().collect();
        let has_known_components =
            |vector: Value| vector.is_constant() || self.function.match_op(Op::Construct, vector).is_some();
        if sources.iter().all(|&(vector, _)| has_known_components(vector)) {
            let elements: Values =
                sources.iter().map(|&(vector, component)| self.emit_extract(vector, component)).collect();
            return Some(self.emit_construct(ty, &elements));
        }
        if self.get_type(sources[0].0) == ty
            && sources.iter().zip(0..).all(|(&source, index)| source == (sources[0].0, index))
        {
            return Some(sources[0].0);
        }
        let look_through = |&(vector, component): &(Value, u32)| match self.function.match_op(Op::Shuffle, vector) {
            Some(inner) => get_shuffle_source(inner, component as usize),
            None => (vector, component),
        };
        let canonical = build_shuffle_operands(&sources.iter().map(look_through).collect::<ShuffleSources>())?;
        if canonical[..] == *operands {
            return None;
        }
        Some(self.emit_op(Op::Shuffle, ty, &canonical))
    }

    /// Returns the scalar of `vector` if it is a splat.
    pub(super) fn get_splat_scalar(&mut self, vector: Value) -> Option<Value> {
        if self.module.constants.get_splat_bits(vector).is_some() {
            return Some(self.emit_extract(vector, 0));
        }
        let elements = self.function.match_op(Op::Construct, vector)?;
        elements.iter().all(|&element| element == elements[0]).then(|| elements[0])
    }

    pub(super) fn simplify_select(&mut self, ty: Type, select: view::Select) -> Option<Value> {
        let view::Select { condition, if_true, if_false } = select;
        let get_constant = |value: Value| self.module.constants.get_splat_bits(value);
        let is_scalar_condition = self.get_type(condition).is_scalar();
        if if_true == if_false {
            return Some(if_true);
        }
        if let Some(is_true) = self.evaluate_condition(condition) {
            return Some(if is_true { if_true } else { if_false });
        }
        if self.module.types.is_aggregate(ty) || condition.is_constant() {
            let mut elements = Values::new();
            for index in 0..self.module.types.get_element_count(ty) {
                let [condition, if_true, if_false] =
                    [condition, if_true, if_false].map(|operand| self.emit_extract(operand, index));
                elements.push(self.emit_select(condition, if_true, if_false));
            }
            return Some(self.emit_construct(ty, &elements));
        }
        if let Some([inverse]) = self.match_operands(Op::Not, condition) {
            return Some(self.emit_select(inverse, if_false, if_true));
        }
        if ty == self.get_type(condition) {
            let (op, other, is_inverted) = match (get_constant(if_true), get_constant(if_false)) {
                (_, Some(0)) => (Op::And, if_true, false),
                (Some(1), _) => (Op::Or, if_false, false),
                (Some(_), _) => (Op::And, if_false, true),
                (_, Some(_)) => (Op::Or, if_true, true),
                _ if if_false == condition => (Op::And, if_true, false),
                _ if if_true == condition => (Op::Or, if_false, false),
                _ => return None,
            };
            let condition = if is_inverted { self.emit_unary(Op::Not, condition) } else { condition };
            return Some(self.emit_binary(op, condition, other));
        }
        let is_integer = ty.get_scalar().is_some_and(Scalar::is_integer);
        if is_integer
            && (get_constant(if_true), get_constant(if_false)) == (Some(1), Some(0))
            && ty.with_scalar(Scalar::Bool) == self.get_type(condition)
        {
            return Some(self.emit_op(Op::Convert, ty, &[condition]));
        }
        let get_nested_select =
            |value: Value| self.match_operands(Op::Select, value).filter(|&[inner, _, _]| inner == condition);
        match (get_nested_select(if_true), get_nested_select(if_false)) {
            (Some([_, if_true, _]), _) => Some(self.emit_select(condition, if_true, if_false)),
            (_, Some([_, _, if_false])) => Some(self.emit_select(condition, if_true, if_false)),
            _ if is_scalar_condition => None,
            _ => self.get_splat_scalar(condition).map(|condition| self.emit_select(condition, if_true, if_false)),
        }
    }
}

/// The source vector and component index of each component of a shuffle result.
type ShuffleSources = SmallVec<[(Value, u32); 4]>;

fn get_shuffle_source(shuffle: &[Value], position: usize) -> (Value, u32) {
    view::Shuffle::new(shuffle).iter_sources().nth(position).expect("the position is a component of the shuffle")
}

/// Returns the `Shuffle` operands for `sources`, or `None` if they refer to more than two vectors.
fn build_shuffle_operands(sources: &[(Value, u32)]) -> Option<Values> {
    let (first, _) = *sources.first()?;
    let second = sources.iter().map(|source| source.0).find(|&vector| vector != first).unwrap_or(Value::NONE);
    let mut operands = Values::from_slice(&[first, second]);
    for &(vector, component) in sources {
        let vector_index = [first, second].iter().position(|&operand| operand == vector)?;
        operands.push(Value::from_immediate(vector_index as u32 * 4 + component));
    }
    Some(operands)
}
