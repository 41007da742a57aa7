//! Compiler options that affect the DXIL back end.

use hlslc_container::root_signature::Version;
use hlslc_support::Span;

/// Options of [`emit`](crate::emit).
#[derive(Clone, Debug, Default, Hash)]
pub struct Options {
    /// `-Od`: tells the driver not to optimize.
    pub disable_optimizations: bool,
    /// `-Gis`: all floating-point arithmetic is `precise`.
    pub ieee_strict: bool,
    /// `-all-resources-bound`
    pub all_resources_bound: bool,
    /// `-res-may-alias`
    pub resources_may_alias: bool,
    /// `-auto-binding-space`: the space of resources without a register. In a library, it enables register assignment.
    pub auto_binding_space: Option<u32>,
    /// `-flegacy-resource-reservation`: the explicit registers of unused resources stay reserved.
    pub legacy_resource_reservation: bool,
    /// `--keep-unused-resources`: every resource is assigned a register and listed, so that a shader's permutations
    /// share a layout. Has no effect on a library.
    pub keep_unused_resources: bool,
    /// `-Gfa` (`Some(false)`) and `-Gfp` (`Some(true)`): the default hint for branches without an attribute.
    pub prefer_flow_control: Option<bool>,
    /// `-T lib_6_x`: the library is only an input of the linker. Its functions may have resource parameters, and it is
    /// not signed.
    pub is_link_only: bool,
    /// `-denorm`
    pub denormals: Denormals,
    /// `-validator-version`: the `x` of version 1.x, from 6 to 8. `None` selects the latest.
    pub validator_minor_version: Option<u8>,
    /// The options of the container's parts.
    pub container: ContainerOptions,
}

/// The denormal mode of 32-bit floating-point arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Denormals {
    #[default]
    Any,
    Preserve,
    FlushToZero,
}

/// The options that select a container's parts.
#[derive(Clone, Debug, Default, Hash)]
pub struct ContainerOptions {
    /// `-enable-16bit-types`
    pub native_16_bit: bool,
    /// `-pack-optimized`
    pub pack_optimized: bool,
    /// `-Qstrip_reflect`
    pub strip_reflection: bool,
    /// `-Qstrip_rootsignature`
    pub strip_root_signature: bool,
    /// `-Fre`: fills [`Output::reflection`](crate::Output::reflection).
    pub separate_reflection: bool,
    /// `-rootsig-define`: the text that overrides `[RootSignature]`, and its source location.
    pub root_signature: Option<(String, Span)>,
    /// `-force-rootsig-ver`
    pub root_signature_version: Version,
    /// `-setprivate`
    pub private_data: Option<Vec<u8>>,
    /// `-Fc`: fills [`Output::listing`](crate::Output::listing).
    pub listing: bool,
    /// `-Zi` or `-Zs`
    pub debug: Option<DebugOptions>,
}

/// Options for debug information.
#[derive(Clone, Debug, Default, Hash)]
pub struct DebugOptions {
    /// `-Qembed_debug` without `-Qstrip_debug`: also embeds the debug information in the container.
    pub embed: bool,
    /// `-Fd`: fills [`Output::pdb`](crate::Output::pdb).
    pub pdb: bool,
    /// `-Zss`: the shader's hash covers its sources.
    pub hash_sources: bool,
    /// `-Fd`, unless it names a directory: the PDB name stored in the container. Defaults to the shader hash.
    pub name: Option<String>,
    /// The command-line arguments without the source file name, which a debugger uses to recompile.
    pub arguments: Vec<String>,
    /// Each `-D`, as `NAME=value`.
    pub defines: Vec<String>,
}
