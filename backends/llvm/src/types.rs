//! Interned types.

use hlslc_support::{Arena, Id, Map};
use std::ops::Index;

pub type TypeId = Id<Type>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u8),
    Float(u8),
    Label,
    Metadata,
    Pointer {
        pointee: TypeId,
        space: u8,
    },
    Array {
        element: TypeId,
        length: u32,
    },
    Vector {
        element: TypeId,
        length: u32,
    },
    /// A literal struct has an empty name.
    Struct {
        name: Box<str>,
        fields: Box<[TypeId]>,
    },
    Function {
        result: TypeId,
        parameters: Box<[TypeId]>,
    },
}

/// Type table of a module. Each type is stored after the types that it references.
#[derive(Clone, Debug)]
pub struct Types {
    list: Arena<Type>,
    ids: Map<Type, TypeId>,
    /// Number of distinct structs created with each name.
    name_use_counts: Map<Box<str>, u32>,
}

impl Default for Types {
    fn default() -> Self {
        let mut list = Arena::with_capacity(64);
        let scalars = [1, 8, 16, 32, 64].map(Type::Int).into_iter().chain([16, 32, 64].map(Type::Float));
        for ty in [Type::Void].into_iter().chain(scalars).chain([Type::Label, Type::Metadata]) {
            list.add(ty);
        }
        Self { list, ids: Map::with_capacity_and_hasher(48, Default::default()), name_use_counts: Map::default() }
    }
}

impl Types {
    pub const VOID: TypeId = Id::new(0);
    pub const I1: TypeId = Id::new(1);
    pub const I8: TypeId = Id::new(2);
    pub const I16: TypeId = Id::new(3);
    pub const I32: TypeId = Id::new(4);
    pub const I64: TypeId = Id::new(5);
    pub const F16: TypeId = Id::new(6);
    pub const F32: TypeId = Id::new(7);
    pub const F64: TypeId = Id::new(8);
    pub const LABEL: TypeId = Id::new(9);
    pub const METADATA: TypeId = Id::new(10);

    fn intern_type(&mut self, ty: Type) -> TypeId {
        *self.ids.entry(ty).or_insert_with_key(|ty| self.list.add(ty.clone()))
    }

    pub fn get_integer_type(&mut self, width: u8) -> TypeId {
        let predefined = [Self::I1, Self::I8, Self::I16, Self::I32, Self::I64];
        predefined
            .into_iter()
            .find(|&ty| self[ty] == Type::Int(width))
            .unwrap_or_else(|| self.intern_type(Type::Int(width)))
    }

    pub fn get_pointer_type(&mut self, pointee: TypeId, space: u8) -> TypeId {
        self.intern_type(Type::Pointer { pointee, space })
    }

    pub fn get_array_type(&mut self, element: TypeId, length: u32) -> TypeId {
        self.intern_type(Type::Array { element, length })
    }

    pub fn get_vector_type(&mut self, element: TypeId, length: u32) -> TypeId {
        self.intern_type(Type::Vector { element, length })
    }

    pub fn get_function_type(&mut self, result: TypeId, parameters: &[TypeId]) -> TypeId {
        self.intern_type(Type::Function { result, parameters: parameters.into() })
    }

    /// Returns the interned struct with `name` and `fields`. If a different struct already has `name`, a numeric suffix
    /// is appended.
    pub fn get_struct_type(&mut self, name: &str, fields: &[TypeId]) -> TypeId {
        let key = Type::Struct { name: name.into(), fields: fields.into() };
        if let Some(&interned) = self.ids.get(&key) {
            return interned;
        }
        let id = self.add_distinct_struct_type(name, fields);
        self.ids.insert(key, id);
        id
    }

    /// Adds a struct type that is distinct from all others, even if `name` and `fields` are equal.
    pub fn add_distinct_struct_type(&mut self, name: &str, fields: &[TypeId]) -> TypeId {
        let uses = self.name_use_counts.entry(name.into()).or_default();
        let name = if *uses == 0 || name.is_empty() { name.into() } else { format!("{name}.{}", *uses - 1).into() };
        *uses += 1;
        self.list.add(Type::Struct { name, fields: fields.into() })
    }

    /// Returns the pointee type of a pointer or the element type of an array or vector; otherwise returns `ty`.
    pub fn get_element_type(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Pointer { pointee: inner, .. }
            | Type::Array { element: inner, .. }
            | Type::Vector { element: inner, .. } => inner,
            _ => ty,
        }
    }

    /// Returns the innermost element type if `ty` is an array, or else `ty`.
    pub fn strip_arrays(&self, mut ty: TypeId) -> TypeId {
        while let Type::Array { element, .. } = self[ty] {
            ty = element;
        }
        ty
    }

    /// Returns the address space of the type `pointer`, or 0 if it is not a pointer.
    pub fn get_address_space(&self, pointer: TypeId) -> u8 {
        if let Type::Pointer { space, .. } = self[pointer] { space } else { 0 }
    }

    /// Returns the field types of a struct or the parameter types of a function.
    pub fn get_member_types(&self, ty: TypeId) -> &[TypeId] {
        match &self[ty] {
            Type::Struct { fields: members, .. } | Type::Function { parameters: members, .. } => members,
            _ => &[],
        }
    }

    /// Returns the number of fields or elements of `ty` if it is a struct, array or vector.
    pub fn count_members(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Struct { ref fields, .. } => Some(fields.len() as u32),
            Type::Array { length, .. } | Type::Vector { length, .. } => Some(length),
            _ => None,
        }
    }

    /// Returns the type of the field or element of `ty` at `index`, if it exists.
    pub fn get_member_type(&self, ty: TypeId, index: u32) -> Option<TypeId> {
        match self[ty] {
            Type::Struct { ref fields, .. } => fields.get(index as usize).copied(),
            Type::Array { element, length } | Type::Vector { element, length } if index < length => Some(element),
            _ => None,
        }
    }

    /// Computes the size and alignment of `ty` in bytes under the DXIL data layout, where minimum-precision types
    /// occupy 4 bytes.
    pub fn compute_size_and_alignment(&self, ty: TypeId, native_16_bit: bool) -> (u64, u64) {
        match self[ty] {
            Type::Int(64) | Type::Float(64) => (8, 8),
            Type::Int(16) | Type::Float(16) if native_16_bit => (2, 2),
            Type::Int(8) => (1, 1),
            Type::Array { element, length } | Type::Vector { element, length } => {
                let (size, alignment) = self.compute_size_and_alignment(element, native_16_bit);
                (size.saturating_mul(length.into()), alignment)
            }
            Type::Struct { ref fields, .. } => {
                let layouts = fields.iter().map(|&field| self.compute_size_and_alignment(field, native_16_bit));
                let (size, alignment) = layouts.fold((0u64, 1), |(end, max_alignment), (size, alignment)| {
                    (end.next_multiple_of(alignment).saturating_add(size).min(1 << 62), alignment.max(max_alignment))
                });
                (size.next_multiple_of(alignment), alignment)
            }
            _ => (4, 4),
        }
    }

    pub fn as_slice(&self) -> &[Type] {
        self.list.values()
    }
}

impl Index<TypeId> for Types {
    type Output = Type;
    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.list[id]
    }
}
