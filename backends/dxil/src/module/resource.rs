//! The resources of a module.

use crate::kinds::{ComponentType, ResourceKind};
use hlslc_container::root_signature::{RangeType, ShaderBinding};
use hlslc_ir::RegisterClass;
use hlslc_llvm::GlobalId;

/// A resource or an array of resources, and its register range.
#[derive(Clone, Debug)]
pub struct Resource {
    pub name: String,
    /// `Span::NONE` if the resource was read from a container.
    pub span: hlslc_support::Span,
    pub class: RegisterClass,
    pub kind: ResourceKind,
    /// The range ID within `class`.
    pub id: u32,
    pub space: u32,
    /// `u32::MAX` if a library leaves the register unbound.
    pub register: u32,
    /// `u32::MAX` for an unbounded array.
    pub count: u32,
    /// The global variable that represents the resource in a library.
    pub symbol: Option<GlobalId>,
    pub component: ComponentType,
    /// The component count of a texel.
    pub component_count: u32,
    /// The size of a constant or texture buffer, or the stride of a structured buffer, in bytes.
    pub size: u32,
    pub sample_count: u32,
    pub feedback_kind: u32,
    pub is_comparison_sampler: bool,
    pub is_globally_coherent: bool,
    pub is_reorder_coherent: bool,
    pub is_rasterizer_ordered: bool,
    pub has_counter: bool,
    pub has_64_bit_atomics: bool,
}

impl Resource {
    /// Returns the key that orders [`DxilModule::resources`](super::DxilModule::resources).
    pub fn get_sort_key(&self) -> (u8, u32) {
        ((self.class as u8 + 2) % 4, self.id)
    }

    pub fn compute_last_register(&self) -> u32 {
        if self.count == u32::MAX { u32::MAX } else { self.register.wrapping_add(self.count).wrapping_sub(1) }
    }

    /// Returns whether the view's format, rather than the shader, determines the data layout.
    pub fn is_typed(&self) -> bool {
        self.kind.has_texels() || self.kind.is_feedback() || self.kind == ResourceKind::TextureBuffer
    }

    /// Returns the fields of the `ResourceProperties` operand of `annotateHandle`.
    pub fn encode_properties(&self) -> [u32; 2] {
        let bits = [
            self.class == RegisterClass::UnorderedAccess,
            self.is_rasterizer_ordered,
            self.is_globally_coherent,
            self.has_counter || self.is_comparison_sampler,
            self.is_reorder_coherent,
        ];
        let basic_properties =
            (12..).zip(bits).fold(self.kind as u32, |all, (position, bit)| all | u32::from(bit) << position);
        let kind_properties = match self.kind {
            kind if kind.has_texels() => self.component as u32 | self.component_count << 8 | self.sample_count << 16,
            kind if kind.is_feedback() => self.feedback_kind,
            _ => self.size,
        };
        [basic_properties, kind_properties]
    }

    pub(super) fn to_shader_binding(&self) -> ShaderBinding {
        ShaderBinding {
            kind: [RangeType::Srv, RangeType::Uav, RangeType::Cbv, RangeType::Sampler][self.class as usize],
            space: self.space,
            register: self.register,
            count: self.count,
            needs_table: self.has_counter || self.is_typed(),
        }
    }
}
