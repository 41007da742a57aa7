//! Lowering options.

use hlslc_ir::{ShaderModel, Stage, TargetInfo};

/// The options of [`lower_program`](crate::lower_program).
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-T`
    pub stage: Stage,
    /// `-T`
    pub model: ShaderModel,
    pub target: TargetInfo,
    /// `-enable-payload-qualifiers`, or a shader model from 6.7 on.
    pub payload_qualifiers: bool,
    /// `-T lib_6_x`: exported and imported functions may take and return resources.
    pub allows_resource_parameters: bool,
    /// `-Gec`: uniform globals are writable.
    pub backward_compatible: bool,
    pub packing: hlslc_ir::layout::PackingOptions,
    /// `-fspv-use-legacy-buffer-matrix-order`
    pub forces_row_major_raw_matrices: bool,
    /// The layout that the `raw-buffer-layout` warning compares with.
    pub dxc_raw_layout: crate::DxcRawLayout,
    /// `-Zi`: emit debug values for source variables.
    pub debug_info: bool,
    /// `-Od` and `-O0`: statics are not promoted to SSA values.
    pub unoptimized: bool,
    /// `-HV`
    pub language: hlslc_support::LanguageVersion,
}
