//! Detects conflicts between HLSL member offsets and Vulkan's block layout rules.

use crate::BufferLayout;
use crate::module_writer::{ModuleWriter, get_component_type};
use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{ObjectKind, Op, Type};
use hlslc_support::{Result, Set};

impl ModuleWriter<'_> {
    /// Whether a constant buffer has a member in the padding of a row-major matrix's last row. SPIR-V counts that
    /// padding as part of a matrix but not of an array, so such a module declares these matrices as arrays of rows.
    pub fn has_members_in_matrix_padding(&mut self) -> bool {
        if self.options.layout != BufferLayout::DirectX {
            return false;
        }
        let module = self.module;
        let mut seen = Set::default();
        let functions = module.functions.values().iter();
        let handles = functions
            .flat_map(|function| &function.insts)
            .filter(|inst| matches!(inst.op, Op::Handle | Op::HeapHandle));
        let buffers = handles.filter_map(|inst| module.types.as_object(inst.ty));
        let mut buffers =
            buffers.filter(|object| matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer));
        buffers.any(|buffer| self.has_member_in_tail_padding(buffer.element, &mut seen))
    }

    fn has_member_in_tail_padding(&mut self, ty: Type, seen: &mut Set<Type>) -> bool {
        let types = &self.module.types;
        let ty = self.module.types.strip_arrays(ty).0;
        let Some(definition) = types.as_struct(ty) else { return false };
        if !seen.insert(ty) {
            return false;
        }
        let offsets = self.types.get_layouts(LayoutRule::DirectX).get_member_offsets(types, ty).to_vec();
        let mut sorted = offsets.clone();
        sorted.sort_unstable();
        definition.members.iter().zip(offsets).any(|(member, offset)| {
            let end = offset.saturating_add(
                self.types.get_layouts(LayoutRule::DirectX).get_layout(types, member.ty, member.row_major).size,
            );
            let next = sorted.get(sorted.partition_point(|&other| other < end));
            next.is_some_and(|next| next - end < self.compute_tail_padding(member.ty, member.row_major))
                || self.has_member_in_tail_padding(member.ty, seen)
        })
    }

    /// Returns the padding in bytes after the last component of `ty` that SPIR-V counts as part of the type.
    fn compute_tail_padding(&self, ty: Type, row_major: bool) -> u32 {
        let ty = self.module.types.strip_arrays(ty).0;
        match self.module.types.as_struct(ty) {
            Some(definition) => {
                definition.members.last().map_or(0, |last| self.compute_tail_padding(last.ty, last.row_major))
            }
            None if row_major && self.is_stored_as_matrix(ty, true) => {
                (ty.get_width() * get_component_type(ty).get_bit_width() / 8).wrapping_neg() % 16
            }
            None => 0,
        }
    }

    /// Reports vectors in `ty` that straddle a 16-byte boundary. The relaxed rule measures from the start of the
    /// enclosing struct, but Vulkan measures from the start of the buffer.
    pub fn check_straddles(&mut self, ty: Type, start: u32) -> Result<()> {
        let types = &self.module.types;
        let rule = LayoutRule::RelaxedStd430;
        let (element, count) = types.strip_arrays(ty);
        let Some(definition) = types.as_struct(element) else { return Ok(()) };
        let stride = self.types.get_layouts(rule).get_array_stride(types, element, false) % 16;
        for start in (0..count.min(8)).map(|index| (start + index * stride) % 16) {
            if start == 0 || !self.types.straddle_checked.insert((element, start)) {
                continue;
            }
            for (index, member) in definition.members.iter().enumerate() {
                let offset = (start + self.types.get_layouts(rule).get_member_offsets(types, element)[index] % 16) % 16;
                if member.ty.is_vector() && !self.types.get_layouts(rule).is_valid_offset(types, member, offset) {
                    let message = format!(
                        "member '{}' straddles a 16-byte boundary in its buffer",
                        self.resolve_symbol(member.name)
                    );
                    return Err(
                        self.make_error_at(member.span, message + "; add padding or use -fvk-use-scalar-layout")
                    );
                }
                self.check_straddles(member.ty, offset)?;
            }
        }
        Ok(())
    }
}
