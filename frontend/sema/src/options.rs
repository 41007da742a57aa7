//! Command-line options that affect language semantics.

use hlslc_ir::TargetInfo;
use hlslc_support::LanguageVersion;

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct Options {
    /// `-HV`: the HLSL language version.
    pub language: LanguageVersion,
    /// `-enable-16bit-types`: enables native 16-bit scalar types.
    pub enable_16bit_types: bool,
    /// `-Zpr`: matrices are row-major by default.
    pub row_major: bool,
    pub target: TargetInfo,
    /// The target is DXIL and the profile is shader model 6.9 or later.
    pub has_shader_model_6_9: bool,
    /// `-Gec`: allows assignment to global uniforms.
    pub backwards_compatible: bool,
}
