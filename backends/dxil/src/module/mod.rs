//! The description of a DXIL module, from which its metadata and its container parts are written. It refers to the
//! functions and variables of an LLVM module, and to nothing in the IR.

mod entry;
mod flags;
mod resource;

pub use entry::{Entry, Geometry, Mesh, Node, NodeId, NodePort, Tessellation};
pub use flags::{Flags, Requirements};
pub use resource::Resource;

use crate::Options;
use crate::signature::Dependencies;
use hlslc_container::root_signature::{RootSignature, Visibility};
use hlslc_ir::Stage;
use hlslc_llvm::{self as llvm, FunctionId};
use hlslc_support::{Map, Result, Span, ensure};

/// The latest supported minor shader model. The parts use the formats of a validator that supports no later model, so
/// its hash must not sign one.
const MAX_MINOR_VERSION: u8 = 9;

#[derive(Default)]
pub struct DxilModule {
    pub stage: Stage,
    /// The `x` of shader model 6.x.
    pub minor_version: u8,
    /// The `x` of the validator version 1.x whose formats the container uses. `None` selects the default.
    pub validator_minor_version: Option<u8>,
    /// Whether the profile is `lib_6_x`.
    pub is_link_only: bool,
    pub entries: Vec<Entry>,
    /// Constant buffers, samplers, shader resource views and unordered-access views, each sorted by ID.
    pub resources: Vec<Resource>,
    pub subobjects: Vec<Subobject>,
    /// The register space of a library's unbound resources.
    pub auto_binding_space: Option<u32>,
    pub flags: Flags,
    /// The requirements of each defined function.
    pub requirements: Map<FunctionId, Requirements>,
    pub dependencies: Option<Dependencies>,
    pub instruction_count: u32,
}

/// A ray-tracing pipeline state subobject.
#[derive(Clone, Debug, PartialEq)]
pub struct Subobject {
    pub name: String,
    pub kind: SubobjectKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SubobjectKind {
    StateObjectConfig {
        flags: u32,
    },
    RootSignature {
        bytes: Vec<u8>,
        is_local: bool,
    },
    Association {
        subobject: String,
        exports: Vec<String>,
    },
    ShaderConfig {
        payload_bytes: u32,
        attribute_bytes: u32,
    },
    /// A `RaytracingPipelineConfig1` if `flags` is present.
    PipelineConfig {
        recursion_depth: u32,
        flags: Option<u32>,
    },
    /// `intersection` is present only for a procedural primitive hit group.
    HitGroup {
        any_hit: String,
        closest_hit: String,
        intersection: Option<String>,
    },
}

impl DxilModule {
    pub fn get_validator_minor_version(&self) -> u8 {
        const DEFAULT_MINOR_VERSION: u8 = 8;
        self.validator_minor_version.unwrap_or(self.minor_version.max(DEFAULT_MINOR_VERSION))
    }

    pub fn is_library(&self) -> bool {
        self.stage == Stage::Library
    }

    /// Returns the minor version that identifies the profile. That of `lib_6_x` is 15.
    pub fn get_profile_minor_version(&self) -> u32 {
        if self.is_link_only { 15 } else { self.minor_version.into() }
    }

    /// Checks that the container formats support the profile. `span` is the location of an error.
    pub fn check_versions(&self, span: Span) -> Result<()> {
        ensure!(
            self.minor_version <= MAX_MINOR_VERSION,
            span,
            "DXIL output supports shader models up to 6.{MAX_MINOR_VERSION}, but the target is 6.{}",
            self.minor_version
        );
        // A library's runtime data is written only in the format of validator 1.8 and later.
        let min_validator_version = self.minor_version.max(if self.is_library() { 8 } else { 6 });
        ensure!(
            self.validator_minor_version.is_none_or(|version| version >= min_validator_version),
            span,
            "-validator-version: this target profile requires validator version 1.{min_validator_version} or later, \
             found 1.{}",
            self.validator_minor_version.unwrap_or_default()
        );

        Ok(())
    }

    /// Returns the only entry point, or `None` for a library.
    pub fn get_shader_entry(&self) -> Option<&Entry> {
        if self.is_library() { None } else { self.entries.first() }
    }

    pub fn index_entries_by_function(&self) -> Map<FunctionId, &Entry> {
        self.entries.iter().map(|entry| (entry.function, entry)).collect()
    }

    /// Computes the properties that depend on the code in `llvm`: usage masks, flags and dependency tables.
    pub fn analyze_code(&mut self, llvm: &llvm::Module, options: &Options) {
        for entry in &mut self.entries {
            if entry.signatures.elements.iter().any(|elements| !elements.is_empty()) {
                for body in entry.collect_bodies(llvm) {
                    entry.signatures.record_uses(llvm, body);
                }
            }
        }
        flags::collect_flags(self, llvm, options);
        if let Some(entry) = self.get_shader_entry()
            && entry.stage != Stage::Compute
        {
            let bodies = entry.collect_bodies(llvm);
            let uses_view_id = self.flags.contains(Flags::VIEW_ID);
            self.dependencies =
                Some(Dependencies::compute(llvm, &bodies, &entry.signatures, entry.stage, uses_view_id));
        }
    }

    /// Returns the index of the first resource that `signature` does not bind, and the reason.
    pub fn find_unbound_resource(&self, signature: &RootSignature) -> Option<(usize, String)> {
        let visibility = match self.stage {
            Stage::Vertex => Visibility::Vertex,
            Stage::Hull => Visibility::Hull,
            Stage::Domain => Visibility::Domain,
            Stage::Geometry => Visibility::Geometry,
            Stage::Pixel => Visibility::Pixel,
            Stage::Amplification => Visibility::Amplification,
            Stage::Mesh => Visibility::Mesh,
            _ => Visibility::All,
        };
        self.resources.iter().enumerate().find_map(|(index, resource)| {
            Some((index, signature.check_binding(visibility, resource.to_shader_binding()).err()?))
        })
    }
}

/// Returns the source name in the mangled `name` of a function or variable.
pub fn get_unmangled_name(name: &str) -> &str {
    name.strip_prefix("\u{1}?").and_then(|rest| rest.split('@').next()).unwrap_or(name)
}
