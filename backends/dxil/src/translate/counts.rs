//! Counts the scalars in a value of each type, and the arrays that a variable of the type is split into.

use hlslc_ir::{Type, TypeKind, Types};
use hlslc_support::Map;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CountUnit {
    Scalars,
    /// Arrays, one per vector or matrix.
    VectorArrays,
    /// Arrays, one per component.
    ComponentArrays,
}

pub struct LeafCounter<'a> {
    types: &'a Types,
    /// For each struct, the prefix sums of its members' counts, ending with the total.
    prefix_sums: Map<(Type, CountUnit), Vec<u32>>,
}

impl<'a> LeafCounter<'a> {
    pub fn new(types: &'a Types) -> Self {
        Self { types, prefix_sums: Map::default() }
    }

    pub fn count_leaves(&mut self, ty: Type, unit: CountUnit) -> u32 {
        match self.types.get_kind(ty) {
            TypeKind::Void | TypeKind::Pointer(_) => 0,
            TypeKind::Array(element, _) if unit != CountUnit::Scalars => self.count_leaves(element, unit),
            TypeKind::Array(..) | TypeKind::Struct(_) => {
                self.count_leaves_before(ty, self.types.get_element_count(ty), unit)
            }
            _ if ty.is_numeric() && unit != CountUnit::VectorArrays => ty.get_row_count() * ty.get_width(),
            _ => 1,
        }
    }

    /// Returns the `unit` count of the members, elements, rows or components of `ty` that precede `index`.
    pub fn count_leaves_before(&mut self, ty: Type, index: u32, unit: CountUnit) -> u32 {
        let Some(definition) = self.types.as_struct(ty) else {
            return index.saturating_mul(self.count_leaves(self.types.get_element_type(ty, 0), unit));
        };
        if !self.prefix_sums.contains_key(&(ty, unit)) {
            let mut sums = vec![0u32];
            for member in &definition.members {
                sums.push(sums[sums.len() - 1].saturating_add(self.count_leaves(member.ty, unit)));
            }
            self.prefix_sums.insert((ty, unit), sums);
        }
        self.prefix_sums[&(ty, unit)][index as usize]
    }

    /// Returns the index of the member of the struct `ty` that contains the scalar or array at `leaf_index`.
    pub fn find_containing_member(&mut self, ty: Type, leaf_index: u32, unit: CountUnit) -> u32 {
        self.count_leaves_before(ty, 0, unit);
        self.prefix_sums[&(ty, unit)].partition_point(|&sum| sum <= leaf_index) as u32 - 1
    }
}
