//! Offsets, sizes and strides for each layout rule. Shared by the back ends, reflection and host struct generation.

use crate::{Block, Member, ObjectKind, Scalar, Struct, Type, TypeKind, Types};
use hlslc_support::Id;

/// The size in bytes of a constant register, and the alignment of a `vec4`.
const ROW_SIZE: u32 = 16;

/// The options that affect the offsets in a Direct3D constant buffer beyond the types of its members.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PackingOptions {
    /// `-Zpr`
    pub is_default_row_major: bool,
    /// `-enable-16bit-types`
    pub has_16_bit_types: bool,
}

impl PackingOptions {
    /// Whether a constant buffer packs `ty` with the minimum-precision types. As in DXC, a `bool` matrix is one.
    fn is_min_precision(self, ty: Type) -> bool {
        ty.get_scalar().is_some_and(|scalar| {
            scalar.is_min_precision() || scalar == Scalar::Bool && ty.is_matrix() && !self.has_16_bit_types
        })
    }

    /// Returns the offset of a struct's `matrix` member at or after `offset` in a constant buffer. As in DXC, the
    /// default orientation decides whether the member starts a new row, regardless of its declared orientation.
    fn align_matrix_member(self, offset: u32, matrix: Type) -> u32 {
        let component_size = matrix.get_scalar().map_or(4, |scalar| scalar.get_bit_width() / 8);
        let vector_count = if self.is_default_row_major { matrix.get_row_count() } else { matrix.get_width() };
        let dense_size = component_size * matrix.get_row_count() * matrix.get_width();
        let starts_row = vector_count > 1 || offset % ROW_SIZE + dense_size > ROW_SIZE;
        align_offset(offset, if starts_row { ROW_SIZE } else { component_size })
    }
}

/// A buffer layout rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LayoutRule {
    /// Direct3D's constant and texture buffers: rows of 16 bytes.
    ConstantBuffer,
    /// Direct3D's structured and byte-address buffers: C layout, with vectors treated as arrays of scalars.
    Structured,
    /// [`ConstantBuffer`](Self::ConstantBuffer) for Vulkan, where `[[vk::offset]]` applies.
    DirectX,
    /// [`Structured`](Self::Structured) for Vulkan, where `[[vk::offset]]` applies.
    Scalar,
    Std140,
    Std430,
    /// std140, except that a vector member has component alignment unless it would straddle a 16-byte boundary.
    RelaxedStd140,
    RelaxedStd430,
}

impl LayoutRule {
    pub const COUNT: usize = 8;

    fn is_vulkan(self) -> bool {
        !matches!(self, Self::ConstantBuffer | Self::Structured)
    }

    /// Returns true if a member may be packed into the last row of a preceding array, matrix or struct.
    fn has_row_packing(self) -> bool {
        matches!(self, Self::ConstantBuffer | Self::DirectX)
    }

    fn is_dense(self) -> bool {
        matches!(self, Self::Structured | Self::Scalar)
    }

    /// Returns the minimum alignment of an array, a matrix or a struct.
    fn get_aggregate_alignment(self) -> u32 {
        if self.has_row_packing() || matches!(self, Self::Std140 | Self::RelaxedStd140) { ROW_SIZE } else { 1 }
    }

    fn compute_vector_layout(self, scalar: Scalar, width: u32) -> Layout {
        let bytes = scalar.get_bit_width() / 8;
        let align = if self.is_dense() || self.has_row_packing() { bytes } else { bytes * width.next_power_of_two() };
        Layout { size: bytes * width, align, stride: bytes }
    }

    fn compute_array_layout(self, element: Layout, length: u32) -> Layout {
        if element.size == 0 && self.has_row_packing() {
            return Layout::EMPTY;
        }
        let align = element.align.max(self.get_aggregate_alignment());
        let stride = align_offset(element.size, align).max(if self.get_aggregate_alignment() == ROW_SIZE {
            ROW_SIZE
        } else {
            0
        });
        let last = if self.has_row_packing() { element.size } else { stride };
        let size = length.checked_sub(1).map_or(0, |rest| stride.saturating_mul(rest).saturating_add(last));
        Layout { size, align, stride }
    }

    /// Returns the number of vectors that store `matrix`, and the component count of each vector.
    pub fn get_matrix_storage_shape(self, matrix: Type, row_major: bool) -> (u32, u32) {
        let rows = matrix.get_row_count();
        let columns = matrix.get_width();
        match rows == 1 || columns == 1 {
            true if !self.has_row_packing() => (1, rows * columns),
            _ if row_major => (rows, columns),
            _ => (columns, rows),
        }
    }

    fn compute_numeric_layout(self, ty: Type, scalar: Scalar, row_major: bool) -> Layout {
        let (count, width) =
            if ty.is_matrix() { self.get_matrix_storage_shape(ty, row_major) } else { (1, ty.get_width()) };
        let mut vector = self.compute_vector_layout(scalar, width);
        if ty.is_matrix() && self.has_row_packing() {
            // Each component of a 16-bit matrix counts as four bytes, although the components are stored contiguously.
            vector.size = vector.size.max(4 * width);
        }
        if count == 1 { vector } else { self.compute_array_layout(vector, count) }
    }

    /// Returns the row stride and the column stride of `matrix`, in bytes.
    pub fn compute_matrix_strides(self, matrix: Type, row_major: bool) -> (u32, u32) {
        let scalar = matrix.get_component_type();
        let component = scalar.get_bit_width() / 8;
        let vector = self.compute_numeric_layout(matrix, scalar, row_major).stride;
        if row_major { (vector, component) } else { (component, vector) }
    }

    /// Returns the first valid offset for `member` at or after `offset`.
    fn align_member_offset(self, offset: u32, member: &Member, layout: Layout) -> u32 {
        let relaxed = self.has_row_packing() || matches!(self, Self::RelaxedStd140 | Self::RelaxedStd430);
        let is_vector = !member.ty.is_matrix() || self.get_matrix_storage_shape(member.ty, member.row_major).0 == 1;
        if !(relaxed && member.ty.is_numeric() && is_vector) {
            return align_offset(offset, layout.align);
        }
        let offset = align_offset(offset, if layout.stride <= 4 { layout.stride } else { layout.align });
        if offset % ROW_SIZE + layout.size > ROW_SIZE { align_offset(offset, ROW_SIZE) } else { offset }
    }
}

fn align_offset(value: u32, align: u32) -> u32 {
    value.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}

/// The size, alignment and stride of a type, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Excludes trailing padding in a Direct3D constant buffer, and includes it under the other rules. Zero for an
    /// unbounded array.
    pub size: u32,
    pub align: u32,
    /// The distance between array elements, stored matrix vectors or vector components.
    pub stride: u32,
}

impl Layout {
    const EMPTY: Self = Self { size: 0, align: 1, stride: 0 };
}

/// The layouts of one module's types under one rule. Struct layouts are computed lazily and cached.
#[derive(Clone, Debug)]
pub struct Layouts {
    rule: LayoutRule,
    /// Indexed by struct ID: the layout, and the index of the first member in `offsets`.
    structs: Vec<Option<(Layout, usize)>>,
    offsets: Vec<u32>,
}

impl Layouts {
    pub fn new(rule: LayoutRule) -> Self {
        Self { rule, structs: Vec::new(), offsets: Vec::new() }
    }

    pub fn rule(&self) -> LayoutRule {
        self.rule
    }

    /// Returns the layout of `ty`. `row_major` is the orientation of a matrix or matrix array. Resources have size
    /// zero.
    pub fn get_layout(&mut self, types: &Types, ty: Type, row_major: bool) -> Layout {
        match types.get_kind(ty) {
            TypeKind::Scalar(scalar) | TypeKind::Vector(scalar, _) | TypeKind::Matrix(scalar, ..) => {
                self.rule.compute_numeric_layout(ty, scalar, row_major)
            }
            TypeKind::Array(element, length) => {
                self.rule.compute_array_layout(self.get_layout(types, element, row_major), length)
            }
            TypeKind::Struct(id) => self.get_struct_layout(types, id).0,
            TypeKind::Object(object) if object.kind == ObjectKind::BufferPointer => {
                self.rule.compute_vector_layout(Scalar::U64, 1)
            }
            TypeKind::Object(object) if object.kind == ObjectKind::Spirv => {
                let (size, align) = types.spirv[object.count as usize].size_and_alignment.unwrap_or_default();
                Layout { size, align: align.max(1), stride: 0 }
            }
            _ => Layout::EMPTY,
        }
    }

    /// The stride of an array of `element`, such as a structured buffer.
    pub fn get_array_stride(&mut self, types: &Types, element: Type, row_major: bool) -> u32 {
        self.rule.compute_array_layout(self.get_layout(types, element, row_major), 0).stride
    }

    /// Returns the offset of each member of `ty`, or an empty slice if `ty` is not a struct.
    pub fn get_member_offsets(&mut self, types: &Types, ty: Type) -> &[u32] {
        let TypeKind::Struct(id) = types.get_kind(ty) else { return &[] };
        let start = self.get_struct_layout(types, id).1;
        &self.offsets[start..start + types.structs[id].members.len()]
    }

    /// Returns the first member of the struct `ty` that overlaps another member because of an explicit offset.
    pub fn find_overlapping_member<'a>(&mut self, types: &'a Types, ty: Type) -> Option<&'a Member> {
        let members = &types.as_struct(ty)?.members;
        members.iter().find(|member| self.get_explicit_offset(member).is_some())?;
        let mut order: Vec<_> = self.get_member_offsets(types, ty).iter().copied().zip(members).collect();
        order.sort_by_key(|&(offset, _)| offset);
        let mut end = 0;
        order.into_iter().find_map(|(offset, member)| {
            let size = self.get_layout(types, member.ty, member.row_major).size;
            let overlaps = size > 0 && offset < end;
            end = end.max(offset.saturating_add(size));
            overlaps.then_some(member)
        })
    }

    /// Returns true if `offset` satisfies the alignment requirements of `member`.
    pub fn is_valid_offset(&mut self, types: &Types, member: &Member, offset: u32) -> bool {
        self.rule.align_member_offset(offset, member, self.get_layout(types, member.ty, member.row_major)) == offset
    }

    fn get_explicit_offset(&self, member: &Member) -> Option<u32> {
        if self.rule.is_vulkan() { member.vk_offset.or(member.pack_offset) } else { member.pack_offset }
    }

    fn get_struct_layout(&mut self, types: &Types, id: Id<Struct>) -> (Layout, usize) {
        if let Some(Some(cached)) = self.structs.get(id.index()) {
            return *cached;
        }
        let definition = &types.structs[id];
        let rule = self.rule;
        let start = self.offsets.len();
        self.offsets.resize(start + definition.members.len(), 0);
        let mut next = 0u32;
        let mut end = 0u32;
        let mut align = rule.get_aggregate_alignment();

        // Members without `packoffset` follow all members with `packoffset`: always in Direct3D, in `$Globals` for
        // Vulkan.
        let explicit_first = !rule.is_vulkan() || definition.block == Block::Globals;
        if explicit_first {
            for member in &definition.members {
                if let Some(offset) = member.pack_offset {
                    next = next.max(offset.saturating_add(self.get_layout(types, member.ty, member.row_major).size));
                }
            }
        }
        let mut row_is_min_precision = false;
        for (index, member) in definition.members.iter().enumerate() {
            let layout = self.get_layout(types, member.ty, member.row_major);
            let is_top_level = matches!(definition.block, Block::Declared | Block::Globals);
            if rule == LayoutRule::ConstantBuffer
                && is_top_level
                && member.pack_offset.is_none()
                && !matches!(types.get_kind(member.ty), TypeKind::Array(..))
                && layout.size > 0
            {
                // Minimum-precision and full-precision members never share a row. A struct counts as full precision.
                let is_min_precision = types.packing.is_min_precision(member.ty);
                if std::mem::replace(&mut row_is_min_precision, is_min_precision) != is_min_precision {
                    next = align_offset(next, ROW_SIZE);
                }
            }
            let offset = match self.get_explicit_offset(member) {
                Some(offset) => offset,
                None if rule == LayoutRule::ConstantBuffer && !is_top_level && member.ty.is_matrix() => {
                    types.packing.align_matrix_member(next, member.ty)
                }
                None => rule.align_member_offset(next, member, layout),
            };
            self.offsets[start + index] = offset;
            end = end.max(offset.saturating_add(layout.size));
            align = align.max(layout.align);
            if !(explicit_first && member.pack_offset.is_some()) {
                next = offset.saturating_add(layout.size);
            }
        }
        let layout = match rule.has_row_packing() {
            true if end == 0 => Layout::EMPTY,
            true => Layout { size: end, align, stride: 0 },
            false => Layout { size: align_offset(end, align), align, stride: 0 },
        };
        if self.structs.len() <= id.index() {
            self.structs.resize(types.structs.len(), None);
        }
        self.structs[id.index()] = Some((layout, start));
        (layout, start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hlslc_support::{Span, Symbol};

    fn create_struct(types: &mut Types, members: &[Type]) -> Type {
        let members = members.iter().map(|&ty| Member::new(Symbol::default(), ty, Span::NONE)).collect();
        types.add_struct(Struct { members, ..Struct::default() })
    }

    #[test]
    fn computes_member_offsets_for_each_rule() {
        let mut types = Types::default();
        let float3 = Type::new_vector(Scalar::F32, 3);
        let array = types.intern_array(Type::F32, 2);
        let ty = create_struct(
            &mut types,
            &[Type::F32, float3, array, Type::F32, Type::new_matrix(Scalar::F32, 2, 3), Type::F32],
        );
        for (rule, offsets) in [
            (LayoutRule::ConstantBuffer, [0, 4, 16, 36, 48, 88]),
            (LayoutRule::Structured, [0, 4, 16, 24, 28, 52]),
            (LayoutRule::Std140, [0, 16, 32, 64, 80, 128]),
            (LayoutRule::Std430, [0, 16, 28, 36, 40, 64]),
            (LayoutRule::RelaxedStd140, [0, 4, 16, 48, 64, 112]),
            (LayoutRule::RelaxedStd430, [0, 4, 16, 24, 32, 56]),
        ] {
            assert_eq!(Layouts::new(rule).get_member_offsets(&types, ty), offsets, "{rule:?}");
        }
    }

    #[test]
    fn computes_zero_size_for_empty_struct_in_direct3d() {
        let mut types = Types::default();
        let empty = create_struct(&mut types, &[]);
        let ty = create_struct(&mut types, &[Type::F32, empty, Type::F32]);
        assert_eq!(Layouts::new(LayoutRule::DirectX).get_member_offsets(&types, ty), [0, 4, 4]);
        assert_eq!(Layouts::new(LayoutRule::RelaxedStd140).get_member_offsets(&types, ty), [0, 16, 16]);
    }
}
