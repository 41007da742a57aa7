//! Builds stored types: types whose implicit WGSL layout puts each value at the offset that a layout rule gives it.
//!
//! Nested structs are inlined into their parent and gaps become padding members. A column-major matrix is stored
//! transposed, and a misaligned vector as an array or as separate members. The std140 and std430 layouts of a stored
//! type equal its WGSL layout.

use super::bits::get_storage_scalar;
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{Member, Module, Scalar, Struct, Type, TypeKind};
use hlslc_support::{Map, Span};
use std::rc::Rc;

/// The WGSL limit on the members of a struct.
const MAX_MEMBERS: usize = 1_023;
/// The maximum length of an array in a buffer that is stored as separate members.
const MAX_SPLIT_LENGTH: u32 = 16;
/// The alignment of arrays and array elements in a uniform buffer.
const ROW_SIZE: u32 = 16;
const MAX_ALIGNMENT: u32 = 32;

/// Maps the elements of a source type to their locations relative to a pointer to a stored type.
#[derive(Clone)]
pub enum Mapping {
    /// A type without data.
    Empty,
    /// A scalar or a vector. The stored type may have more components.
    Value,
    /// Each element is stored at the same index of an array or a matrix.
    Array(Rc<Mapping>),
    /// The value is stored in this member of a struct.
    Member(u32, Rc<Mapping>),
    /// Each element has its own mapping.
    Split(Vec<Mapping>),
    /// The mapping of the transposed matrix.
    Transposed(Rc<Mapping>),
}

#[derive(Clone)]
pub struct StoredType {
    pub ty: Type,
    pub mapping: Mapping,
    size: u32,
    align: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    Uniform,
    /// Has no arrays.
    PushConstant,
    ReadOnlyStorage,
    /// A writable buffer or a groupshared variable.
    Writable,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Constraints {
    pub rule: LayoutRule,
    pub space: AddressSpace,
    /// Integer vectors are stored as arrays, because a vector component cannot be atomic.
    pub splits_integer_vectors: bool,
    pub allows_64_bit_types: bool,
}

/// A source type with the orientation of its matrices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceType {
    pub ty: Type,
    pub row_major: bool,
}

/// The stored types of array elements, by constraints, source type, stride and alignment.
pub type ElementCache = Map<(Constraints, SourceType, u32, u32), Option<StoredType>>;

/// Each method returns `None` if no stored type has the required layout.
pub struct StoredTypeBuilder<'a> {
    pub module: &'a mut Module,
    pub constraints: Constraints,
    pub layouts: Layouts,
    pub cache: &'a mut ElementCache,
}

struct StructBuilder {
    members: Vec<Member>,
    end: u32,
    align: u32,
    /// The alignment that the struct's address is known to have.
    max_align: u32,
}

impl StructBuilder {
    fn new(max_align: u32) -> Self {
        Self { members: Vec::new(), end: 0, align: 1, max_align }
    }
}

/// Returns the alignment of an address that is `offset` bytes after an address with the alignment `align`.
fn reduce_alignment(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}

impl StoredTypeBuilder<'_> {
    /// Returns the stored type of the contents of a constant or texture buffer, a struct named `name`.
    pub fn build_block(&mut self, name: &str, ty: Type) -> Option<StoredType> {
        let mut size = self.layouts.get_layout(&self.module.types, ty, false).size.max(4);
        if self.constraints.space == AddressSpace::Uniform {
            size = size.checked_next_multiple_of(ROW_SIZE)?;
        }
        let mut builder = StructBuilder::new(reduce_alignment(MAX_ALIGNMENT, size));
        let mapping = self.add_members(&mut builder, "", SourceType { ty, row_major: false }, 0..size)?;
        if builder.members.is_empty() {
            self.add_padding(&mut builder, 4, 4)?;
        }
        self.finish_struct(name, builder, mapping)
    }

    /// Returns the stored type of an element of a structured buffer.
    pub fn build_buffer_element(&mut self, source: SourceType) -> Option<StoredType> {
        let stride = self.layouts.get_array_stride(&self.module.types, source.ty, source.row_major);
        self.build_element(source, stride, MAX_ALIGNMENT)
    }

    /// Returns the stored type of an array element, whose size rounded up to its alignment is `stride`.
    fn build_element(&mut self, source: SourceType, stride: u32, max_align: u32) -> Option<StoredType> {
        let max_align = reduce_alignment(max_align, stride);
        let key = (self.constraints, source, stride, max_align);
        if let Some(cached) = self.cache.get(&key) {
            return cached.clone();
        }
        let unpadded = self.build_value(source, max_align);
        let stored = unpadded
            .filter(|stored| stored.size.checked_next_multiple_of(stored.align) == Some(stride))
            .or_else(|| self.build_widened_vector(source.ty, stride, max_align))
            .or_else(|| {
                let definition = self.module.types.as_struct(source.ty);
                let name = definition.map_or("Element", |definition| &self.module.names[definition.name]).to_owned();
                self.build_struct(&name, source, stride, max_align)
            });
        self.cache.insert(key, stored.clone());
        stored
    }

    /// Returns a vector that stores the scalar or vector `ty` and padding up to `size` bytes.
    fn build_widened_vector(&mut self, ty: Type, size: u32, max_align: u32) -> Option<StoredType> {
        if ty.is_matrix() || self.constraints.space == AddressSpace::Writable {
            return None;
        }
        let width = size / (ty.get_scalar()?.get_bit_width() / 8);
        if matches!(width, 2 | 4) { self.build_vector(ty.with_width(width), max_align) } else { None }
    }

    fn build_vector(&mut self, ty: Type, max_align: u32) -> Option<StoredType> {
        let scalar = get_storage_scalar(ty.get_scalar()?);
        let bytes = scalar.get_bit_width() / 8;
        let align = bytes * ty.get_width().next_power_of_two();
        let is_rejected = matches!(scalar, Scalar::I16 | Scalar::U16)
            || bytes == 2 && self.constraints.space == AddressSpace::PushConstant
            || bytes == 8 && !self.constraints.allows_64_bit_types
            || ty.is_vector() && scalar.is_integer() && self.constraints.splits_integer_vectors;
        if is_rejected || align > max_align {
            return None;
        }
        Some(StoredType { ty: ty.with_scalar(scalar), mapping: Mapping::Value, size: bytes * ty.get_width(), align })
    }

    /// Returns the element type, the element count and the stride of a vector, a row-major matrix or an array.
    fn get_elements(&mut self, source: SourceType) -> Option<(SourceType, u32, u32)> {
        let types = &self.module.types;
        let element = SourceType { ty: types.get_element_type(source.ty, 0), ..source };
        let stride = match types.get_kind(source.ty) {
            TypeKind::Vector(..) | TypeKind::Array(..) | TypeKind::Matrix(..) => {
                self.layouts.get_layout(types, source.ty, source.row_major).stride
            }
            _ => return None,
        };
        Some((element, types.get_element_count(source.ty), stride))
    }

    /// Returns the stored type of `source`, which is not a struct, as a single value.
    fn build_value(&mut self, source: SourceType, max_align: u32) -> Option<StoredType> {
        let ty = source.ty;
        if let Some(transposed) = transpose_column_major(source) {
            let stored = self.build_value(transposed, max_align)?;
            return Some(StoredType { mapping: Mapping::Transposed(Rc::new(stored.mapping)), ..stored });
        }
        if (ty.is_scalar() || ty.is_vector())
            && let Some(stored) = self.build_vector(ty, max_align)
        {
            return Some(stored);
        }
        let (element, count, stride) = self.get_elements(source)?;
        if ty.is_matrix() && count == 1 {
            let stored = self.build_value(element, max_align)?;
            return Some(StoredType { mapping: Mapping::Split(vec![stored.mapping]), ..stored });
        }
        let is_misaligned = stride % ROW_SIZE != 0 || max_align < ROW_SIZE;
        if count == 0 || stride == 0 || self.constraints.space == AddressSpace::Uniform && is_misaligned {
            return None;
        }
        let element = self.build_element(element, stride, max_align)?;
        let is_matrix =
            ty.is_matrix() && ty.is_float() && ty.get_width() > 1 && element.ty == ty.with_width(ty.get_width());
        if !is_matrix && self.constraints.space == AddressSpace::PushConstant {
            return None;
        }
        Some(StoredType {
            ty: if is_matrix { ty } else { self.module.types.intern_array(element.ty, count) },
            mapping: Mapping::Array(Rc::new(element.mapping)),
            size: stride.checked_mul(count)?,
            align: element.align,
        })
    }

    /// Returns a struct of `size` bytes that stores `source`.
    fn build_struct(&mut self, name: &str, source: SourceType, size: u32, max_align: u32) -> Option<StoredType> {
        let mut builder = StructBuilder::new(max_align);
        let mapping = self.add_members(&mut builder, "", source, 0..size)?;
        let align = builder.align;
        self.add_padding(&mut builder, size, align)?;
        self.finish_struct(name, builder, mapping)
    }

    fn finish_struct(&mut self, name: &str, builder: StructBuilder, mapping: Mapping) -> Option<StoredType> {
        let StructBuilder { members, end, align, .. } = builder;
        if members.is_empty() {
            return None;
        }
        let definition = Struct { name: self.module.names.intern(name), members, ..Struct::default() };
        Some(StoredType {
            ty: self.module.types.add_struct(definition),
            mapping,
            size: end.checked_next_multiple_of(align)?,
            align,
        })
    }

    /// Adds the members that store `source` at the start of the byte range `available`.
    fn add_members(
        &mut self,
        builder: &mut StructBuilder,
        name: &str,
        source: SourceType,
        available: std::ops::Range<u32>,
    ) -> Option<Mapping> {
        let std::ops::Range { start, end } = available;
        if self.layouts.get_layout(&self.module.types, source.ty, source.row_major).size == 0 {
            return Some(Mapping::Empty);
        }
        if self.module.types.as_struct(source.ty).is_some() {
            return self.inline_struct(builder, name, source.ty, start..end);
        }
        let name = if name.is_empty() { "value" } else { name };
        if let Some(stored) = self.build_value(source, reduce_alignment(builder.max_align, start))
            && stored.size <= end.checked_sub(start)?
        {
            self.add_padding(builder, start, stored.align)?;
            self.push_member(builder, name, &stored, start)?;
            return Some(Mapping::Member(builder.members.len() as u32 - 1, Rc::new(stored.mapping)));
        }
        if let Some(transposed) = transpose_column_major(source) {
            return Some(Mapping::Transposed(Rc::new(self.add_members(builder, name, transposed, start..end)?)));
        }
        // A dynamic index selects among separate members, which is possible only for loads.
        let (element, count, stride) = self.get_elements(source)?;
        let space = self.constraints.space;
        if space == AddressSpace::Writable || space != AddressSpace::PushConstant && count > MAX_SPLIT_LENGTH {
            return None;
        }
        let mut elements = Vec::new();
        for index in 0..count {
            let is_vector = source.ty.is_vector();
            let suffix = if is_vector { ["x", "y", "z", "w"][index as usize].to_owned() } else { index.to_string() };
            let offset = start.checked_add(index.checked_mul(stride)?)?;
            let limit = if index + 1 == count { end } else { offset.checked_add(stride)? };
            elements.push(self.add_members(builder, &format!("{name}_{suffix}"), element, offset..limit)?);
        }
        Some(Mapping::Split(elements))
    }

    fn inline_struct(
        &mut self,
        builder: &mut StructBuilder,
        prefix: &str,
        ty: Type,
        available: std::ops::Range<u32>,
    ) -> Option<Mapping> {
        let members = self.module.types.as_struct(ty)?.members.clone();
        let offsets = self.layouts.get_member_offsets(&self.module.types, ty).to_vec();
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.retain(|&index| {
            self.layouts.get_layout(&self.module.types, members[index].ty, members[index].row_major).size > 0
        });
        order.sort_by_key(|&index| offsets[index]);
        let mut mappings = vec![Mapping::Empty; members.len()];
        for (position, &index) in order.iter().enumerate() {
            let member = &members[index];
            let member_name = &self.module.names[member.bit_fields.first().map_or(member.name, |field| field.name)];
            let name = match (member.is_base, prefix) {
                (true, _) => prefix.to_owned(),
                (false, "") => member_name.to_owned(),
                (false, _) => format!("{prefix}_{member_name}"),
            };
            let start = available.start.checked_add(offsets[index])?;
            let end = match order.get(position + 1) {
                Some(&next) => available.start.checked_add(offsets[next])?,
                None => available.end,
            };
            let source = SourceType { ty: member.ty, row_major: member.row_major };
            mappings[index] = self.add_members(builder, &name, source, start..end)?;
        }
        Some(Mapping::Split(mappings))
    }

    /// Adds padding members until the next offset with the alignment `align` is `offset`.
    fn add_padding(&mut self, builder: &mut StructBuilder, offset: u32, align: u32) -> Option<()> {
        while builder.end.checked_next_multiple_of(align)? != offset {
            let start = builder.end;
            let gap = offset.checked_sub(start)?;
            let max_align = reduce_alignment(builder.max_align, start);
            let ty = match self.constraints.space {
                _ if gap < 4 || max_align < 4 => Type::from_scalar(Scalar::F16),
                AddressSpace::Uniform if gap >= 2 * ROW_SIZE && max_align >= ROW_SIZE => {
                    self.module.types.intern_array(Type::new_vector(Scalar::U32, 4), gap / ROW_SIZE)
                }
                AddressSpace::ReadOnlyStorage | AddressSpace::Writable if gap > ROW_SIZE => {
                    self.module.types.intern_array(Type::U32, gap / 4)
                }
                _ => Type::U32,
            };
            let stored = self.build_value(SourceType { ty, row_major: false }, max_align)?;
            self.push_member(builder, "padding", &stored, start)?;
        }
        Some(())
    }

    fn push_member(&mut self, builder: &mut StructBuilder, name: &str, stored: &StoredType, offset: u32) -> Option<()> {
        let member = Member::new(self.module.names.intern(name), stored.ty, Span::NONE);
        builder.members.push(Member { row_major: true, ..member });
        builder.end = offset.checked_add(stored.size)?;
        builder.align = builder.align.max(stored.align);
        (builder.members.len() <= MAX_MEMBERS).then_some(())
    }
}

/// Returns the type of `matrix` with its rows and columns swapped.
pub fn get_transposed_type(matrix: Type) -> Type {
    Type::new_matrix(super::bits::get_component_type(matrix), matrix.get_width(), matrix.get_row_count())
}

/// If `source` is a column-major matrix, returns the row-major matrix that has the same layout.
fn transpose_column_major(source: SourceType) -> Option<SourceType> {
    let is_column_major = source.ty.is_matrix() && !source.row_major;
    is_column_major.then(|| SourceType { ty: get_transposed_type(source.ty), row_major: true })
}
