//! Conversions between native vectors, which DXIL has from shader model 6.9, and their scalar components.

use super::{Builder, Components};
use hlslc_llvm::{Op, Type, TypeId, Types, Value};

impl Builder {
    /// Returns the component count of `value` if it is a vector.
    #[inline]
    pub fn get_vector_width(&self, value: Value) -> Option<u32> {
        match self.module.types[self.get_type(value)] {
            Type::Vector { length, .. } => Some(length),
            _ => None,
        }
    }

    /// Returns the type with the shape of `value` and the component type `scalar`.
    #[inline]
    pub(super) fn get_type_with_shape(&mut self, scalar: TypeId, value: Value) -> TypeId {
        self.get_vector_width(value).map_or(scalar, |width| self.module.types.get_vector_type(scalar, width))
    }

    /// Broadcasts `scalar` to the shape of `value`.
    #[inline]
    pub(super) fn broadcast_to_shape(&mut self, scalar: Value, value: Value) -> Value {
        self.get_vector_width(value).map_or(scalar, |width| self.pack_vector(&vec![scalar; width as usize]))
    }

    /// Extracts each component of `vector`. Dead-code elimination removes the unused ones.
    pub fn unpack_vector(&mut self, vector: Value) -> Components {
        let scalar = self.module.types.get_element_type(self.get_type(vector));
        let width = self.get_vector_width(vector).unwrap_or(0);
        let extract = |index| {
            let operands = [vector, self.get_i32(index)];
            self.append_instruction(Op::ExtractElement, scalar, &operands)
        };
        (0..width).map(extract).collect()
    }

    /// Returns the vector of type `ty` from which `component` was extracted at `index`, if any.
    fn find_source_vector(&self, ty: TypeId, component: Value, index: usize) -> Option<Value> {
        let (Op::ExtractElement, &[vector, position]) = self.get_definition(component)? else { return None };
        let is_same_position = self.get_constant_bits(position) == Some(index as u64);
        if is_same_position && self.get_type(vector) == ty { Some(vector) } else { None }
    }

    /// Builds a vector of `components`. Starts from the vector that they were extracted from, or else from the constant
    /// components, and inserts the others.
    pub fn pack_vector(&mut self, components: &[Value]) -> Value {
        let scalar = self.get_type(components[0]);
        let ty = self.module.types.get_vector_type(scalar, components.len() as u32);
        if components.len() > 4
            && !components[0].is_constant()
            && components.iter().all(|&other| other == components[0])
        {
            return self.emit_splat(ty, components[0], components.len() as u32);
        }
        let source = (0..components.len()).find_map(|index| self.find_source_vector(ty, components[index], index));
        let mut vector = source.unwrap_or_else(|| self.build_constant_vector(ty, components));
        for (index, &component) in components.iter().enumerate() {
            let is_present = match source {
                Some(_) => self.find_source_vector(ty, component, index) == source,
                None => component.is_constant(),
            };
            if !is_present {
                let operands = [vector, component, self.get_i32(index as u32)];
                vector = self.append_instruction(Op::InsertElement, ty, &operands);
            }
        }
        vector
    }

    fn emit_splat(&mut self, ty: TypeId, scalar: Value, width: u32) -> Value {
        let undef = self.module.get_undef(ty);
        let zero = self.get_i32(0);
        let first = self.append_instruction(Op::InsertElement, ty, &[undef, scalar, zero]);
        let mask_type = self.module.types.get_vector_type(Types::I32, width);
        let mask = self.module.get_null_value(mask_type);
        self.append_instruction(Op::ShuffleVector, ty, &[first, undef, mask])
    }

    /// Returns the vector of the constant `components`, with `undef` in place of the others.
    fn build_constant_vector(&mut self, ty: TypeId, components: &[Value]) -> Value {
        if !components.iter().any(|component| component.is_constant()) {
            return self.module.get_undef(ty);
        }
        let undef = self.module.get_undef(self.module.types.get_element_type(ty));
        let constants: Components =
            components.iter().map(|&component| if component.is_constant() { component } else { undef }).collect();
        self.intern_constant_expression(ty, &constants, |module| module.add_constant_aggregate(ty, &constants))
    }
}
