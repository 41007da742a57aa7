//! Loads and stores of source types through the mapping of a stored type.

use super::bits::{check_instruction_limit, get_component_type};
use super::stored_types::{Mapping, get_transposed_type};
use hlslc_ir::{Builder, Op, Type, Value, Values};
use hlslc_support::Result;

/// A value of the source type `ty`, which `mapping` locates relative to `pointer`.
#[derive(Clone, Copy)]
pub struct MappedValue<'a> {
    pub pointer: Value,
    pub mapping: &'a Mapping,
    pub ty: Type,
}

impl MappedValue<'_> {
    fn enter_member(self, builder: &mut Builder) -> Self {
        let Mapping::Member(index, mapping) = self.mapping else { return self };
        let index = builder.make_u32(*index);
        Self { pointer: builder.emit_access(self.pointer, index), mapping, ..self }
    }

    /// Returns the element at `index`, which must be a constant if the value is split.
    fn get_element(self, builder: &mut Builder, index: Value) -> Self {
        let number = builder.get_constant_index(index).unwrap_or(0);
        let ty = builder.module.types.get_element_type(self.ty, number);
        let element = match self.mapping {
            Mapping::Split(elements) => {
                Self { mapping: &elements[(number as usize).min(elements.len() - 1)], ty, ..self }
            }
            Mapping::Array(mapping) => Self { pointer: builder.emit_access(self.pointer, index), mapping, ty },
            Mapping::Value => Self { pointer: builder.emit_access(self.pointer, index), ty, ..self },
            _ => Self { ty, ..self },
        };
        element.enter_member(builder)
    }

    /// If this is a transposed matrix, returns the matrix that is stored.
    fn get_stored_matrix(self, builder: &mut Builder) -> Option<Self> {
        let Mapping::Transposed(mapping) = self.mapping else { return None };
        Some(Self { mapping, ty: get_transposed_type(self.ty), ..self }.enter_member(builder))
    }

    /// Whether a single load or store accesses the value.
    fn is_leaf(self, builder: &Builder) -> bool {
        matches!(self.mapping, Mapping::Value)
            || self.ty.is_matrix() && builder.get_pointee_type(self.pointer) == self.ty
    }

    /// Returns the pointer to the scalar at `path`, for an atomic operation.
    pub fn emit_scalar_pointer(self, builder: &mut Builder, path: &[Value]) -> Value {
        if self.ty.is_scalar() {
            return self.pointer;
        }
        if let Some(stored) = self.get_stored_matrix(builder) {
            let column = path.get(1).copied().unwrap_or_else(|| builder.make_u32(0));
            return stored.emit_scalar_pointer(builder, &[column, path[0]]);
        }
        self.get_element(builder, path[0]).emit_scalar_pointer(builder, &path[1..])
    }

    /// Loads the element at `path`.
    pub fn emit_load(self, builder: &mut Builder, path: &[Value]) -> Result<Value> {
        check_instruction_limit(builder)?;
        let path = if self.ty.is_scalar() { &[] } else { path };
        if let Some(stored) = self.get_stored_matrix(builder) {
            return match *path {
                [] => stored.emit_load(builder, &[]).map(|matrix| emit_transpose(builder, matrix)),
                [row] => construct_elements(builder, self.ty.with_width(self.ty.get_width()), |builder, column| {
                    stored.emit_load(builder, &[column, row])
                }),
                [row, column, ..] => stored.emit_load(builder, &[column, row]),
            };
        }
        let Some((&index, rest)) = path.split_first() else { return self.load_entire_value(builder) };
        if index.is_constant() || !matches!(self.mapping, Mapping::Split(_)) {
            return self.get_element(builder, index).emit_load(builder, rest);
        }
        let mut result = Value::NONE;
        for number in 0..builder.module.types.get_element_count(self.ty) {
            let constant = builder.make_u32(number);
            let element = self.get_element(builder, constant).emit_load(builder, rest)?;
            let is_selected = builder.emit_equals(index, number);
            result = if number == 0 { element } else { builder.emit_select(is_selected, element, result) };
        }
        Ok(result)
    }

    fn load_entire_value(self, builder: &mut Builder) -> Result<Value> {
        if matches!(self.mapping, Mapping::Empty) {
            return Ok(builder.make_zero(self.ty));
        }
        if !self.is_leaf(builder) {
            return construct_elements(builder, self.ty, |builder, index| self.emit_load(builder, &[index]));
        }
        let mut value = builder.emit_load(self.pointer);
        if builder.get_type(value).get_width() != self.ty.get_width() {
            value = builder.emit_swizzle(value, &[0, 1, 2, 3][..self.ty.get_width() as usize]);
        }
        Ok(builder.emit_convert(value, get_component_type(self.ty)))
    }

    /// Stores `value` to the element at `path`.
    pub fn emit_store(self, builder: &mut Builder, path: &[Value], value: Value) -> Result<()> {
        check_instruction_limit(builder)?;
        let path = if self.ty.is_scalar() { &[] } else { path };
        if let Some(stored) = self.get_stored_matrix(builder) {
            return match *path {
                [] => {
                    let transposed = emit_transpose(builder, value);
                    stored.emit_store(builder, &[], transposed)
                }
                [row] => visit_elements(builder, value, |builder, column, component| {
                    stored.emit_store(builder, &[column, row], component)
                }),
                [row, column, ..] => stored.emit_store(builder, &[column, row], value),
            };
        }
        match path.split_first() {
            Some((&index, rest)) => self.get_element(builder, index).emit_store(builder, rest, value),
            None if matches!(self.mapping, Mapping::Empty) => Ok(()),
            None if self.is_leaf(builder) => {
                let stored = builder.emit_convert(value, get_component_type(builder.get_pointee_type(self.pointer)));
                builder.emit_store(self.pointer, stored);
                Ok(())
            }
            None => {
                visit_elements(builder, value, |builder, index, element| self.emit_store(builder, &[index], element))
            }
        }
    }

    /// Returns the value of type `ty` at the start of the stored type that `pointer` points to.
    pub fn new<'a>(builder: &mut Builder, pointer: Value, mapping: &'a Mapping, ty: Type) -> MappedValue<'a> {
        MappedValue { pointer, mapping, ty }.enter_member(builder)
    }
}

/// Constructs a value of type `ty` from the results of `get_element` for each constant index.
pub fn construct_elements(
    builder: &mut Builder,
    ty: Type,
    mut get_element: impl FnMut(&mut Builder, Value) -> Result<Value>,
) -> Result<Value> {
    let count = if ty.is_scalar() { 1 } else { builder.module.types.get_element_count(ty) };
    let mut elements = Values::new();
    for index in 0..count {
        let index = builder.make_u32(index);
        elements.push(get_element(builder, index)?);
    }
    Ok(builder.emit_construct(ty, &elements))
}

/// Calls `visit` with the constant index and the value of each element of `composite`.
pub fn visit_elements(
    builder: &mut Builder,
    composite: Value,
    mut visit: impl FnMut(&mut Builder, Value, Value) -> Result<()>,
) -> Result<()> {
    // All elements are extracted first, because an extract from a load may read the memory that `visit` writes.
    for (index, element) in (0..).zip(builder.extract_elements(composite)) {
        let index = builder.make_u32(index);
        visit(builder, index, element)?;
    }
    Ok(())
}

fn emit_transpose(builder: &mut Builder, matrix: Value) -> Value {
    let ty = get_transposed_type(builder.get_type(matrix));
    let rows = ty.get_row_count() as usize;
    let columns = ty.get_width() as usize;
    if ty.is_float() && rows > 1 && columns > 1 {
        return builder.emit_op(Op::Transpose, ty, &[matrix]);
    }
    let components = builder.extract_components(matrix);
    let transposed: Values =
        (0..rows * columns).map(|index| components[index % columns * rows + index / columns]).collect();
    builder.construct_from_components(ty, &transposed)
}
