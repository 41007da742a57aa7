//! The matrix orientation of `Load<T>` and `Store<T>` on a byte-address buffer, and the warning where DXC uses another
//! layout for `T`.

use crate::Lowerer;
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{Type, Types};
use hlslc_sema::ExprId;
use hlslc_support::Warning;

/// How DXC lays out values in a byte-address buffer.
#[derive(Clone, Copy, Debug, Default)]
pub enum DxcRawLayout {
    /// A matrix outside a struct is loaded as row-major, regardless of its orientation.
    #[default]
    Dxil,
    /// Struct members follow this rule, and the orientation of a matrix is ignored.
    Spirv(LayoutRule),
}

/// Whether the orientation of `ty` affects its bytes.
fn is_two_dimensional(ty: Type) -> bool {
    ty.is_matrix() && ty.get_row_count() > 1 && ty.get_width() > 1
}

/// Finds the first difference between the layouts of a type in hlslc and in DXC's SPIR-V.
struct SpirvLayoutComparison<'a> {
    types: &'a Types,
    layouts: Layouts,
    dxc_layouts: Layouts,
    is_matrix_order_forced: bool,
    visited_structs: hlslc_support::Set<Type>,
}

impl SpirvLayoutComparison<'_> {
    fn find_difference(&mut self, ty: Type, is_row_major: bool) -> Option<String> {
        let types = self.types;
        let (element, count) = types.strip_arrays(ty);
        let Some(definition) = types.as_struct(element) else {
            let is_transposed = is_row_major && !self.is_matrix_order_forced && is_two_dimensional(element);
            return is_transposed.then(|| "a row-major matrix is accessed by rows, but by columns in DXC".to_owned());
        };
        let stride = self.layouts.get_array_stride(types, element, false);
        let dxc_stride = self.dxc_layouts.get_array_stride(types, element, false);
        if count > 1 && stride != dxc_stride {
            return Some(format!("an array has a stride of {stride} bytes, but of {dxc_stride} in DXC"));
        }
        if !self.visited_structs.insert(element) {
            return None;
        }
        definition.members.iter().enumerate().find_map(|(index, member)| {
            let offset = self.layouts.get_member_offsets(types, element)[index];
            let dxc_offset = self.dxc_layouts.get_member_offsets(types, element)[index];
            if offset != dxc_offset {
                return Some(format!("a member is at offset {offset}, but at offset {dxc_offset} in DXC"));
            }
            self.find_difference(member.ty, member.row_major)
        })
    }
}

impl Lowerer<'_> {
    /// Returns whether a load or a store of `ty` through `receiver` moves a matrix or a matrix array by rows, and warns
    /// if DXC accesses other bytes.
    pub(crate) fn resolve_raw_buffer_orientation(&mut self, receiver: ExprId, ty: Type, is_load: bool) -> bool {
        if ty.is_scalar() || ty.is_vector() {
            return false;
        }
        let types = &self.builder.module.types;
        let is_matrix_order_forced = self.options.forces_row_major_raw_matrices;
        let is_declared_row_major = self.program.row_major_receivers.contains(&receiver);
        let is_row_major = (is_declared_row_major || is_matrix_order_forced) && types.strip_arrays(ty).0.is_matrix();
        let difference = match self.options.dxc_raw_layout {
            DxcRawLayout::Dxil if !is_two_dimensional(ty) => None,
            DxcRawLayout::Dxil if is_load && !is_row_major => Some(
                "a column-major matrix is loaded by columns, but by rows in DXC; load a 'row_major' typedef to read rows"
                    .to_owned(),
            ),
            DxcRawLayout::Dxil if !is_load && is_row_major != is_declared_row_major => {
                Some("a column-major matrix is stored by rows, but by columns in DXC".to_owned())
            }
            DxcRawLayout::Dxil => None,
            DxcRawLayout::Spirv(rule) => SpirvLayoutComparison {
                types,
                layouts: Layouts::new(LayoutRule::Structured),
                dxc_layouts: Layouts::new(rule),
                is_matrix_order_forced,
                visited_structs: Default::default(),
            }
            .find_difference(ty, is_row_major),
        };
        if let Some(difference) = difference {
            let message = format!("byte-address buffer layout differs from DXC's: {difference}");
            self.report_warning_once(Warning::RawBufferLayout, message);
        }
        is_row_major
    }
}
