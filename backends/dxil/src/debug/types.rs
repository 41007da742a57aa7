//! Debug metadata for the types of source variables. Each type is laid out as in C, with matrices in row-major order.

use super::{NULL, fields};
use crate::metadata::build_tuple;
use crate::types::format_type_name;
use hlslc_ir::{Module, Scalar, Type, TypeKind};
use hlslc_llvm::{self as llvm, DebugKind, Field, MetadataId};
use hlslc_support::Map;

mod dwarf {
    pub const ARRAY: u32 = 0x01;
    pub const CLASS: u32 = 0x02;
    pub const MEMBER: u32 = 0x0d;
    pub const STRUCTURE: u32 = 0x13;
    pub const BASE_TYPE: u32 = 0x24;
    pub const BOOLEAN: u32 = 2;
    pub const FLOAT: u32 = 4;
    pub const SIGNED: u32 = 5;
    pub const UNSIGNED: u32 = 7;
    pub const PUBLIC: u32 = 3;
}

/// A type record, with the size and alignment of the type in bits.
#[derive(Clone, Copy)]
pub(super) struct DebugType {
    pub record: MetadataId,
    pub size: u32,
    alignment: u32,
}

pub(super) struct DebugTypes<'a> {
    module: &'a Module,
    cache: Map<Type, DebugType>,
}

impl<'a> DebugTypes<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, cache: Map::default() }
    }

    pub fn get_type(&mut self, llvm: &mut llvm::Module, ty: Type) -> DebugType {
        if let Some(&cached) = self.cache.get(&ty) {
            return cached;
        }
        let debug_type = match self.module.types.get_kind(ty) {
            TypeKind::Scalar(scalar) => self.build_scalar_type(llvm, scalar),
            TypeKind::Array(..) | TypeKind::Vector(_, 5..) => self.build_array_type(llvm, ty),
            _ => self.build_record_type(llvm, ty),
        };
        self.cache.insert(ty, debug_type);
        debug_type
    }

    /// Appends to `offsets` the bit offset of each leaf of `ty`, which is at `start`.
    pub fn append_leaf_offsets(&mut self, llvm: &mut llvm::Module, ty: Type, start: u32, offsets: &mut Vec<u32>) {
        if !self.module.types.is_aggregate(ty) {
            return offsets.push(start);
        }
        for (index, offset) in (0..).zip(self.compute_element_offsets(llvm, ty)) {
            self.append_leaf_offsets(llvm, self.module.types.get_element_type(ty, index), start + offset, offsets);
        }
    }

    /// Returns the bit offset of each member, element or row of `ty`.
    fn compute_element_offsets(&mut self, llvm: &mut llvm::Module, ty: Type) -> Vec<u32> {
        let mut offsets = Vec::new();
        let mut end = 0u32;
        for index in 0..self.module.types.get_element_count(ty) {
            let DebugType { size, alignment, .. } = self.get_type(llvm, self.module.types.get_element_type(ty, index));
            let offset = if size == 0 { end } else { end.next_multiple_of(alignment) };
            offsets.push(offset);
            end = offset + size;
        }
        offsets
    }

    /// Returns the bit offset of the first scalar of the member `member_path` of `ty`, and the stride in bits and the
    /// count of each dimension of that member, innermost first.
    pub fn compute_storage_layout(
        &mut self,
        llvm: &mut llvm::Module,
        mut ty: Type,
        mut member_path: &[u32],
    ) -> (u32, Vec<[u32; 2]>) {
        let mut start = 0;
        let mut dimensions = Vec::new();
        while !ty.is_numeric() {
            if let TypeKind::Array(element, length) = self.module.types.get_kind(ty) {
                dimensions.push([self.get_type(llvm, element).size, length]);
                ty = element;
            } else {
                let &index = member_path.split_off_first().expect("the path has an index for each struct");
                start += self.compute_element_offsets(llvm, ty)[index as usize];
                ty = self.module.types.get_element_type(ty, index);
            }
        }
        dimensions.push([ty.get_component_type().get_bit_width(), ty.get_row_count() * ty.get_width()]);
        dimensions.reverse();
        (start, dimensions)
    }

    fn build_scalar_type(&self, llvm: &mut llvm::Module, scalar: Scalar) -> DebugType {
        let name = llvm.add_metadata_string(&format_type_name(self.module, Type::from_scalar(scalar)));
        let size = scalar.get_bit_width();
        let encoding = match scalar {
            Scalar::Bool => dwarf::BOOLEAN,
            _ if scalar.is_float() => dwarf::FLOAT,
            _ if scalar.is_signed() => dwarf::SIGNED,
            _ => dwarf::UNSIGNED,
        };
        let fields = fields![dwarf::BASE_TYPE, name, size, size, encoding];
        DebugType { record: llvm.add_debug_node(DebugKind::BasicType, false, &fields), size, alignment: size }
    }

    /// Builds the type of a long vector or an array, with one subrange for each dimension.
    fn build_array_type(&mut self, llvm: &mut llvm::Module, mut ty: Type) -> DebugType {
        let mut subranges = Vec::new();
        let mut count = 1;
        while let TypeKind::Array(_, length) | TypeKind::Vector(_, length @ 5..) = self.module.types.get_kind(ty) {
            subranges.push(llvm.add_debug_node(DebugKind::Subrange, false, &fields![length, 0]));
            count *= length;
            ty = self.module.types.get_element_type(ty, 0);
        }
        let DebugType { record: element, size, alignment } = self.get_type(llvm, ty);
        let size = size * count;
        let subranges = build_tuple(llvm, subranges);
        let fields =
            fields![dwarf::ARRAY, NULL, NULL, 0, NULL, element, size, alignment, 0, 0, subranges, 0, NULL, NULL, NULL];
        DebugType { record: llvm.add_debug_node(DebugKind::CompositeType, false, &fields), size, alignment }
    }

    /// Returns the name and type of each member of a struct, a short vector or a matrix. An object has no members.
    fn collect_members(&self, ty: Type) -> Vec<(String, Type)> {
        match self.module.types.get_kind(ty) {
            TypeKind::Struct(id) => {
                let members = self.module.types.structs[id].members.iter();
                members.map(|member| (self.module.names[member.name].to_owned(), member.ty)).collect()
            }
            TypeKind::Vector(scalar, width) => {
                "xyzw".chars().take(width as usize).map(|name| (name.into(), Type::from_scalar(scalar))).collect()
            }
            TypeKind::Matrix(scalar, rows, columns) => {
                let format_name = |index| format!("_{}{}", index / columns + 1, index % columns + 1);
                (0..rows * columns).map(|index| (format_name(index), Type::from_scalar(scalar))).collect()
            }
            _ => Vec::new(),
        }
    }

    fn build_record_type(&mut self, llvm: &mut llvm::Module, ty: Type) -> DebugType {
        let mut members = Vec::new();
        let mut end = 0u32;
        let mut max_alignment = 8;
        for (name, member) in self.collect_members(ty) {
            let DebugType { record, size, alignment } = self.get_type(llvm, member);
            if size == 0 {
                continue;
            }
            let name = llvm.add_metadata_string(&name);
            let offset = end.next_multiple_of(alignment);
            let fields =
                fields![dwarf::MEMBER, name, NULL, 0, NULL, record, size, alignment, offset, dwarf::PUBLIC, NULL];
            members.push(llvm.add_debug_node(DebugKind::DerivedType, false, &fields));
            end = offset + size;
            max_alignment = max_alignment.max(alignment);
        }
        let tag = if ty.is_numeric() { dwarf::CLASS } else { dwarf::STRUCTURE };
        let name = llvm.add_metadata_string(&format_type_name(self.module, ty));
        let size = end.next_multiple_of(max_alignment);
        let members = build_tuple(llvm, members);
        let fields: [Field; 15] =
            fields![tag, name, NULL, 0, NULL, NULL, size, max_alignment, 0, 0, members, 0, NULL, NULL, NULL];
        let record = llvm.add_debug_node(DebugKind::CompositeType, false, &fields);
        DebugType { record, size, alignment: max_alignment }
    }
}
