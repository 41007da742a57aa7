//! The settings of the SPIR-V back end.

use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{BufferForm, Global, ObjectKind, Types};

/// The client that will consume the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TargetEnv {
    /// `vulkan1.0`: SPIR-V 1.0.
    #[default]
    Vulkan1_0,
    /// `vulkan1.1`: SPIR-V 1.3.
    Vulkan1_1,
    /// `vulkan1.1spirv1.4`
    Vulkan1_1Spirv1_4,
    /// `universal1.5`: SPIR-V 1.5 without Vulkan's rules, which allows linkage.
    Universal1_5,
    /// `vulkan1.2`: SPIR-V 1.5.
    Vulkan1_2,
    /// `vulkan1.3`: SPIR-V 1.6.
    Vulkan1_3,
}

impl TargetEnv {
    /// Each environment with its spelling in `-fspv-target-env`.
    pub const NAMES: [(&str, Self); 6] = [
        ("vulkan1.0", Self::Vulkan1_0),
        ("vulkan1.1", Self::Vulkan1_1),
        ("vulkan1.1spirv1.4", Self::Vulkan1_1Spirv1_4),
        ("universal1.5", Self::Universal1_5),
        ("vulkan1.2", Self::Vulkan1_2),
        ("vulkan1.3", Self::Vulkan1_3),
    ];

    /// Parses the `-fspv-target-env` value `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// The spelling in `-fspv-target-env`.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The `N` of SPIR-V 1.N.
    pub fn minor_version(self) -> u32 {
        [0, 3, 4, 5, 5, 6][self as usize]
    }
}

/// The buffer layout rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BufferLayout {
    /// std140 and std430, with vectors aligned as their components.
    #[default]
    Relaxed,
    /// `-fvk-use-gl-layout`: strict std140 and std430.
    OpenGl,
    /// `-fvk-use-dx-layout`: Direct3D's offsets.
    DirectX,
    /// `-fvk-use-scalar-layout`
    Scalar,
}

/// A descriptor set and a binding in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// The descriptor set.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
}

/// `-fvk-b-shift`, `-fvk-t-shift`, `-fvk-s-shift` or `-fvk-u-shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shift {
    /// The register's letter, in lower case.
    pub class: char,
    /// The offset that is added to the register number.
    pub amount: u32,
    /// The register space; `None` for `all`.
    pub space: Option<u32>,
}

/// `-fvk-bind-register`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterBinding {
    /// The register's letter, in lower case.
    pub class: char,
    /// The register's number.
    pub number: u32,
    /// The register space.
    pub space: u32,
    /// The descriptor set and binding assigned to the register.
    pub slot: Slot,
}

/// The debug information that `-Zi` and `-fspv-debug=` request. `-Zi` alone enables `file`, `source`, `line` and
/// `tool`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DebugInfo {
    /// `file`: the names of the source files.
    pub file: bool,
    /// `source`: the contents of the source files.
    pub source: bool,
    /// `line`: the line of each instruction.
    pub line: bool,
    /// `tool`: the compiler's version and [`Options::command_line`].
    pub tool: bool,
    /// `vulkan`: functions, scopes, types and variables in `NonSemantic.Shader.DebugInfo.100`.
    pub vulkan: bool,
}

impl DebugInfo {
    /// `-Zi`
    pub const DEFAULT: Self = Self { file: true, source: true, line: true, tool: true, vulkan: false };

    /// Enables the `-fspv-debug=` `category` and the categories that it implies. Returns whether `category` is valid.
    pub fn enable_category(&mut self, category: &str) -> bool {
        let (source, line, vulkan) = match category {
            "tool" => {
                self.tool = true;
                return true;
            }
            "file" => (false, false, false),
            "source" => (true, false, false),
            "line" => (true, true, false),
            "vulkan" | "rich" => (false, true, true),
            "vulkan-with-source" | "rich-with-source" => (true, true, true),
            _ => return false,
        };
        self.file = true;
        self.source |= source;
        self.line |= line;
        self.vulkan |= vulkan;
        true
    }
}

/// The settings of the SPIR-V back end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-fspv-target-env`
    pub target_env: TargetEnv,
    /// `-fvk-use-gl-layout`, `-fvk-use-dx-layout`, `-fvk-use-scalar-layout`
    pub layout: BufferLayout,
    /// `-fvk-{b,t,s,u}-shift`, in the order given.
    pub shifts: Vec<Shift>,
    /// `-fvk-auto-shift-bindings`: shifts also apply to resources without a register.
    pub auto_shift_bindings: bool,
    /// `-fvk-bind-register`, `-vkbr`
    pub register_bindings: Vec<RegisterBinding>,
    /// `-fvk-bind-globals`
    pub globals_slot: Option<Slot>,
    /// `-fvk-bind-resource-heap`
    pub resource_heap_slot: Option<Slot>,
    /// `-fvk-bind-sampler-heap`
    pub sampler_heap_slot: Option<Slot>,
    /// `-fvk-bind-counter-heap`
    pub counter_heap_slot: Option<Slot>,
    /// `-auto-binding-space`: the descriptor set for resources that do not specify a set or space.
    pub default_set: u32,
    /// `-fvk-stage-io-order=alpha`
    pub alphabetical_locations: bool,
    /// `-pack-optimized`: small stage variables share locations.
    pub pack_locations: bool,
    /// `-fvk-invert-y`
    pub invert_y: bool,
    /// `-fvk-use-dx-position-w`
    pub dx_position_w: bool,
    /// `-fvk-support-nonzero-base-instance`
    pub nonzero_base_instance: bool,
    /// `-fvk-support-nonzero-base-vertex`
    pub nonzero_base_vertex: bool,
    /// `-fspv-reflect`: semantics, counters and HLSL types as decorations.
    pub reflect: bool,
    /// `-Zi`, `-fspv-debug=`
    pub debug: DebugInfo,
    /// The command-line arguments that [`DebugInfo::tool`] records.
    pub command_line: String,
    /// `-fspv-extension=`: the allowed extensions. `KHR` allows all Khronos extensions; an empty list allows any
    /// extension.
    pub extensions: Vec<String>,
    /// `-fspv-flatten-resource-arrays`
    pub flatten_resource_arrays: bool,
    /// `-fspv-entrypoint-name=`
    pub entry_point_name: Option<String>,
    /// `-fspv-enable-maximal-reconvergence`
    pub maximal_reconvergence: bool,
    /// `-fspv-use-vulkan-memory-model`
    pub vulkan_memory_model: bool,
    /// `-fspv-use-unknown-image-format`
    pub unknown_image_format: bool,
    /// `-fspv-preserve-bindings`
    pub preserve_bindings: bool,
    /// `-fspv-preserve-interface`
    pub preserve_interface: bool,
    /// `-fspv-use-legacy-buffer-matrix-order`: matrices in byte-address buffers are stored in row-major order.
    pub legacy_matrix_order: bool,
    /// `-fspv-max-id`
    pub max_id: Option<u32>,
    /// `-Gis`: signed zeros, infinities and NaNs are preserved.
    pub ieee_strict: bool,
    /// `-denorm preserve` or `-denorm ftz`: whether 32-bit denormals are kept.
    pub preserve_denormals: Option<bool>,
    /// The same as `--wgpu`. Only the driver reads it: the emitter receives IR that is already legalized.
    pub wgpu: bool,
}

impl Options {
    /// Returns the layout rule for the contents of `buffer`.
    pub fn get_layout_rule(&self, types: &Types, buffer: &Global) -> LayoutRule {
        let kind = types.as_object(types.strip_arrays(buffer.ty).0).map(|object| object.kind);
        self.select_layout_rule(kind.unwrap_or(ObjectKind::StructuredBuffer), buffer.binding.form)
    }

    pub(crate) fn select_layout_rule(&self, kind: ObjectKind, form: BufferForm) -> LayoutRule {
        let is_bound = matches!(form, BufferForm::Template | BufferForm::Block | BufferForm::Globals);
        let is_uniform = kind == ObjectKind::ConstantBuffer && is_bound;
        match self.layout {
            BufferLayout::DirectX if is_uniform || kind == ObjectKind::TextureBuffer => LayoutRule::DirectX,
            BufferLayout::DirectX | BufferLayout::Scalar => LayoutRule::Scalar,
            BufferLayout::OpenGl if is_uniform => LayoutRule::Std140,
            BufferLayout::OpenGl => LayoutRule::Std430,
            BufferLayout::Relaxed if is_uniform => LayoutRule::RelaxedStd140,
            BufferLayout::Relaxed => LayoutRule::RelaxedStd430,
        }
    }

    /// Returns the layout rule for memory that is accessed by address.
    pub fn get_storage_layout_rule(&self) -> LayoutRule {
        self.select_layout_rule(ObjectKind::StructuredBuffer, BufferForm::Template)
    }
}
