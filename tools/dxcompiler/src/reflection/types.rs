//! `ID3D12ShaderReflectionType`, from LLVM types and DXIL's annotations of their members.

use std::ffi::{CString, c_char};
use std::ptr::null;

use hlslc_dxil::field_tag::{BIT_FIELDS, BIT_WIDTH, COMPONENT, MATRIX, NAME, OFFSET, VECTOR_SIZE};
use hlslc_llvm::{MetadataView, Module, Type, TypeId};
use hlslc_support::Map;

use super::vtables::TypeVtable;
use super::{Child, Description, get_desc, matches_name, to_c_string};
use crate::com::{Array, S_FALSE, S_OK, Status};

/// A `D3D_SHADER_VARIABLE_CLASS`.
#[repr(u32)]
#[derive(Clone, Copy, Default, PartialEq)]
enum Class {
    #[default]
    Scalar = 0,
    Vector = 1,
    MatrixRows = 2,
    MatrixColumns = 3,
    Struct = 5,
    BitField = 8,
}

/// A `D3D12_SHADER_TYPE_DESC` without its name.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct TypeInfo {
    class: Class,
    component: u32,
    rows: u32,
    columns: u32,
    pub element_count: u32,
    member_count: u32,
    offset: u32,
}

#[repr(C)]
pub struct TypeDescription(TypeInfo, *const c_char);

#[derive(Default)]
pub struct ValueType {
    pub info: TypeInfo,
    name: CString,
    /// The size in bytes under cbuffer packing.
    pub size: u32,
    members: Vec<(CString, Child<ValueType>)>,
}

pub struct TypeTable<'a> {
    pub module: &'a Module,
    annotations: Map<TypeId, MetadataView<'a>>,
    has_native_16_bit: bool,
}

impl<'a> TypeTable<'a> {
    pub fn new(module: &'a Module, has_native_16_bit: bool) -> Self {
        Self {
            module,
            annotations: hlslc_dxil::index_struct_annotations(module, "dx.typeAnnotations"),
            has_native_16_bit,
        }
    }

    /// Returns the type and annotation of each member of the annotated struct `ty`.
    pub fn get_members(&self, ty: TypeId) -> Vec<(TypeId, MetadataView<'a>)> {
        match (&self.module.types[ty], self.annotations.get(&ty)) {
            (Type::Struct { fields: members, .. }, Some(annotation)) => {
                members.iter().copied().zip(annotation.iter_operands().skip(1)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns the size and alignment of `ty` in a structured buffer.
    fn compute_size_and_alignment(&self, ty: TypeId) -> (u32, u32) {
        match self.module.types[ty] {
            Type::Int(bits) | Type::Float(bits) => {
                let size = u32::from(bits).div_ceil(8);
                [if self.has_native_16_bit { size } else { size.max(4) }; 2].into()
            }
            Type::Array { element, length: count } | Type::Vector { element, length: count } => {
                let (size, alignment) = self.compute_size_and_alignment(element);
                (size.wrapping_mul(count), alignment)
            }
            Type::Struct { fields: ref members, .. } => {
                let append_member = |(end, max_alignment): (u32, u32), (size, alignment): (u32, u32)| {
                    (end.next_multiple_of(alignment) + size, max_alignment.max(alignment))
                };
                let (end, alignment) =
                    members.iter().map(|&member| self.compute_size_and_alignment(member)).fold((0, 1), append_member);
                (end.next_multiple_of(alignment), alignment)
            }
            _ => (0, 1),
        }
    }

    /// Returns the `D3D_SHADER_VARIABLE_TYPE`, name and size of the DXIL component type `kind`.
    fn get_component_info(&self, kind: u32) -> (u32, &'static str, u32) {
        match (kind, self.has_native_16_bit) {
            (1, _) => (1, "bool", 4),
            (2, true) => (58, "int16_t", 2),
            (2, false) => (56, "min16int", 4),
            (3, true) => (59, "uint16_t", 2),
            (3, false) => (57, "min16uint", 4),
            (4, _) => (2, "int", 4),
            (5, _) => (19, "uint", 4),
            (6, _) => (61, "int64_t", 8),
            (7, _) => (62, "uint64_t", 8),
            (8 | 11 | 12, true) => (60, "float16_t", 2),
            (8 | 11 | 12, false) => (54, "min16float", 4),
            (9 | 13 | 14, _) => (3, "float", 4),
            (10 | 15 | 16, _) => (39, "double", 8),
            _ => (0, "", 4),
        }
    }

    /// Counts the scalars in `ty`, recursing into arrays, vectors and the structs that wrap matrices.
    fn count_scalars(&self, ty: TypeId) -> u32 {
        match self.module.types[ty] {
            Type::Array { element, length: count } | Type::Vector { element, length: count } => {
                count.wrapping_mul(self.count_scalars(element))
            }
            Type::Struct { fields: ref members, .. } => members.iter().map(|&member| self.count_scalars(member)).sum(),
            _ => 1,
        }
    }

    /// Returns the innermost element type of `ty` and its number of array dimensions.
    pub fn strip_arrays(&self, ty: TypeId) -> (TypeId, usize) {
        let levels = std::iter::successors(Some(ty), |&ty| match self.module.types[ty] {
            Type::Array { element, .. } => Some(element),
            _ => None,
        });
        levels.zip(0..).last().unwrap_or((ty, 0))
    }

    /// Describes a member of type `ty` at `offset`. Nested member offsets follow cbuffer packing if `is_packed`.
    pub fn describe_type(&self, ty: TypeId, annotation: MetadataView, offset: u32, is_packed: bool) -> ValueType {
        let (inner, rank) = self.strip_arrays(ty);
        let mut result = match (&self.module.types[inner], annotation.find_tag(COMPONENT).as_u32()) {
            (Type::Struct { name, .. }, 0) => {
                let mut result = self.describe_struct_type(inner, name, is_packed);
                let count = self
                    .compute_size_and_alignment(ty)
                    .0
                    .checked_div(self.compute_size_and_alignment(inner).0)
                    .unwrap_or(1);
                result.size += count.saturating_sub(1) * result.size.next_multiple_of(16);
                result.info.element_count = if rank > 0 { count } else { 0 };
                result
            }
            (_, component) => self.describe_numeric_type(ty, component, annotation),
        };
        result.info.offset = offset;
        let mut first_bit = 0;
        for field in annotation.find_tag(BIT_FIELDS).iter_operands() {
            let mut member = self.describe_numeric_type(ty, annotation.find_tag(COMPONENT).as_u32(), annotation);
            member.info = TypeInfo {
                class: Class::BitField,
                columns: field.find_tag(BIT_WIDTH).as_u32(),
                offset: first_bit,
                ..member.info
            };
            first_bit += member.info.columns;
            result.members.push((to_c_string(field.find_tag(NAME).as_str()), Child::new(member)));
        }
        result.info.member_count = result.members.len() as u32;
        result
    }

    fn describe_numeric_type(&self, ty: TypeId, component: u32, annotation: MetadataView) -> ValueType {
        let (component, name, component_size) = self.get_component_info(component);
        let (inner, rank) = self.strip_arrays(ty);
        let llvm_vector_size =
            if let Type::Vector { length: count, .. } = &self.module.types[inner] { *count } else { 0 };
        let vector_size = annotation.find_tag(VECTOR_SIZE).as_u32().max(llvm_vector_size);
        let (class, rows, columns, name) =
            match [0, 1, 2].map(|index| annotation.find_tag(MATRIX).get_operand(index).as_u32()) {
                [0, ..] if vector_size == 0 => {
                    (Class::Scalar, 1, 1, if name == "uint" { "dword" } else { name }.to_owned())
                }
                [0, ..] => (Class::Vector, 1, vector_size, format!("{name}{vector_size}")),
                [rows, columns, 1] => (Class::MatrixRows, rows, columns, format!("{name}{rows}x{columns}")),
                [rows, columns, _] => (Class::MatrixColumns, rows, columns, format!("{name}{rows}x{columns}")),
            };
        let (registers, width) = if class == Class::MatrixColumns { (columns, rows) } else { (rows, columns) };
        // A matrix may be represented as an array of vectors.
        let is_matrix = matches!(class, Class::MatrixRows | Class::MatrixColumns);
        let matrix_rank = usize::from(is_matrix && llvm_vector_size > 0 && (registers > 1 || rank > 0));
        let count = self.count_scalars(ty) / (rows * columns).max(1);
        let stride = (component_size * width).next_multiple_of(16);
        ValueType {
            info: TypeInfo {
                class,
                component,
                rows,
                columns,
                element_count: if rank > matrix_rank || count > 1 { count } else { 0 },
                ..TypeInfo::default()
            },
            name: to_c_string(&name),
            size: stride * (registers * count).saturating_sub(1) + component_size * width,
            members: Vec::new(),
        }
    }

    fn describe_struct_type(&self, ty: TypeId, name: &str, is_packed: bool) -> ValueType {
        let name = name.trim_start_matches("hostlayout.").trim_start_matches("struct.");
        let shape = TypeInfo { class: Class::Struct, rows: 1, ..TypeInfo::default() };
        let mut result = ValueType { info: shape, name: to_c_string(name), ..ValueType::default() };
        let mut end = 0_u32;
        for (ty, annotation) in self.get_members(ty) {
            let (size, alignment) = self.compute_size_and_alignment(ty);
            let offset = if is_packed { annotation.find_tag(OFFSET).as_u32() } else { end.next_multiple_of(alignment) };
            end = offset + size;
            let member = self.describe_type(ty, annotation, offset, is_packed);
            result.info.columns += member.info.rows * member.info.columns * member.info.element_count.max(1);
            result.size = offset + member.size;
            result.members.push((to_c_string(annotation.find_tag(NAME).as_str()), Child::new(member)));
        }
        result
    }
}

impl Description for ValueType {
    type Raw = TypeDescription;
    type Vtable = TypeVtable<&'static Child<Self>>;
    const VTABLE: &Self::Vtable = &TypeVtable {
        get_desc,
        get_member_type_by_index,
        get_member_type_by_name,
        get_member_type_name,
        is_equal,
        get_sub_type: get_base_class,
        get_base_class,
        get_num_interfaces,
        get_interface_by_index,
        is_of_type: is_equal,
        implements_interface,
    };

    fn to_raw(&self) -> TypeDescription {
        TypeDescription(self.info, self.name.as_ptr())
    }
}

type This<'a> = &'a Child<ValueType>;

fn get_members(this: This<'_>) -> &[(CString, Child<ValueType>)] {
    this.value.as_ref().map_or(&[], |ty| &ty.members)
}

extern "system-unwind" fn get_member_type_by_index(this: This<'_>, index: u32) -> This<'_> {
    Child::unwrap_or_sentinel(get_members(this).get(index as usize).map(|member| &member.1))
}

extern "system-unwind" fn get_member_type_by_name(this: This<'_>, name: Array<u8>) -> This<'_> {
    Child::unwrap_or_sentinel(
        get_members(this).iter().find(|member| matches_name(&member.0, &name)).map(|member| &member.1),
    )
}

extern "system-unwind" fn get_member_type_name(this: This, index: u32) -> *const c_char {
    get_members(this).get(index as usize).map_or(null(), |member| member.0.as_ptr())
}

extern "system-unwind" fn is_equal(this: This, other: Option<This>) -> Status {
    if other.is_some_and(|other| std::ptr::eq(this, other)) { S_OK } else { S_FALSE }
}

// DXIL has no interfaces, and records no base classes.

extern "system-unwind" fn get_base_class(_: This<'_>) -> Option<This<'_>> {
    None
}

extern "system-unwind" fn get_num_interfaces(_: This) -> u32 {
    0
}

extern "system-unwind" fn get_interface_by_index(_: This<'_>, _index: u32) -> Option<This<'_>> {
    None
}

extern "system-unwind" fn implements_interface(_: This, _interface: Option<This>) -> Status {
    S_FALSE
}
