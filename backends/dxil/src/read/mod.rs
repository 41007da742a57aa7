//! Reads a compiled container, from hlslc or from DXC, into an LLVM module and its [`DxilModule`].

mod entry;
mod resources;
mod subobjects;

pub use subobjects::read_subobjects;

use crate::container::{self, get_bitcode};
use crate::metadata::tag;
use crate::module::{DxilModule, Flags};
use hlslc_container::root_signature::RootSignature;
use hlslc_container::{Container, ContainerError, PartName};
use hlslc_ir::Stage;
use hlslc_llvm::{self as llvm, Contents, TypeId};
use hlslc_support::Map;
use std::fmt;

/// The reason why a binary cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadError {
    /// The container itself is invalid.
    Container(ContainerError),
    /// The container has no part with this name.
    MissingPart(PartName),
    /// The bitcode of a part is invalid.
    Bitcode(llvm::ReadError),
    /// The named part or metadata is invalid.
    Malformed(&'static str),
    /// The named construct is invalid. The string identifies the record or value.
    InvalidValue(&'static str, String),
    /// The root signature is invalid or does not bind a resource of the shader, for this reason.
    RootSignature(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Container(error) => error.fmt(f),
            Self::MissingPart(name) => write!(f, "container has no '{}' part", name.escape_ascii()),
            Self::Bitcode(error) => error.fmt(f),
            Self::Malformed(construct) => write!(f, "invalid {construct} in container"),
            Self::InvalidValue(construct, detail) => write!(f, "invalid {construct} in container: {detail}"),
            Self::RootSignature(reason) => write!(f, "root signature: {reason}"),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<ContainerError> for ReadError {
    fn from(error: ContainerError) -> Self {
        Self::Container(error)
    }
}

type Result<T> = std::result::Result<T, ReadError>;

/// The module in one part of a container.
pub struct DecodedModule {
    pub llvm: llvm::Module,
    pub dxil: DxilModule,
    /// The type of each of [`DxilModule::resources`].
    pub resource_types: Vec<TypeId>,
}

/// Reads the LLVM module in `part`: a program header followed by bitcode, or bitcode alone.
pub fn read_llvm_module(part: &[u8], contents: Contents) -> Result<llvm::Module> {
    let bitcode = if part.starts_with(b"BC") { Some(part) } else { get_bitcode(part) };
    llvm::Module::read_bitcode(bitcode.ok_or(ReadError::Malformed("program header"))?, contents)
        .map_err(ReadError::Bitcode)
}

impl DecodedModule {
    pub fn from_part(part: &[u8], contents: Contents) -> Result<Self> {
        let llvm = read_llvm_module(part, contents)?;
        let model = llvm.get_first_named_operand("dx.shaderModel");
        // Ray-tracing stages have the prefix of a library, and follow it in the list.
        let has_prefix = |&stage: &Stage| crate::metadata::get_profile_prefix(stage) == model.get_operand(0).as_str();
        let stage = Stage::ALL.into_iter().find(has_prefix).ok_or_else(|| {
            ReadError::InvalidValue(
                "shader model",
                format!("unknown profile prefix '{}'", model.get_operand(0).as_str()),
            )
        })?;
        let (resources, resource_types) = resources::read_resources(&llvm)?.into_iter().unzip();
        let properties = llvm.get_first_named_operand("dx.entryPoints").get_operand(4);
        let dxil = DxilModule {
            stage,
            minor_version: model.get_operand(2).as_u32() as u8,
            entries: entry::read_entries(&llvm, stage)?,
            resources,
            flags: Flags::from_bits_truncate(properties.find_tag(tag::FLAGS).as_u64()),
            ..DxilModule::default()
        };
        Ok(Self { llvm, dxil, resource_types })
    }

    /// Reads the part `name` of `container`.
    pub fn from_container(container: &Container, name: PartName, contents: Contents) -> Result<Self> {
        Self::from_part(container.get_part(name).ok_or(ReadError::MissingPart(name))?, contents)
    }

    /// Reads the reflection part of `container`, if it has one with a module.
    pub fn from_reflection_part(container: &Container) -> Result<Option<Self>> {
        container.get_part(*b"STAT").map(|part| Self::from_part(part, Contents::Declarations)).transpose()
    }

    /// Copies the resource names from `reflection`. A shader's program part does not have them.
    fn copy_resource_names(&mut self, reflection: Option<Self>) {
        let named = reflection.into_iter().flat_map(|reflection| reflection.dxil.resources);
        let mut names: Map<_, _> = named.map(|resource| (resource.get_sort_key(), resource.name)).collect();
        for resource in self.dxil.resources.iter_mut().filter(|resource| resource.name.is_empty()) {
            resource.name = names.remove(&resource.get_sort_key()).unwrap_or_default();
        }
    }
}

/// Returns whether `binary` starts like one of the inputs of [`disassemble`].
pub fn is_dxil(binary: &[u8]) -> bool {
    [b"DXBC", b"BC\xc0\xde", b"Micr"].iter().any(|magic| binary.starts_with(*magic))
        || binary.get(8..12) == Some(b"DXIL")
}

/// Parses `binary`, which is a container or a PDB that embeds one.
pub fn read_container_or_pdb(binary: &[u8]) -> Result<Container> {
    Ok(Container::parse(hlslc_container::pdb::read_container(binary).as_deref().unwrap_or(binary))?)
}

/// Returns the listing of a container, a PDB, a program part or bitcode. Debug information is included if present.
pub fn disassemble(binary: &[u8]) -> Result<String> {
    let module = if binary.starts_with(b"BC") || binary.get(8..12) == Some(b"DXIL") {
        DecodedModule::from_part(binary, Contents::Unpruned)?
    } else {
        let container = read_container_or_pdb(binary)?;
        let name = if container.get_part(*b"ILDB").is_some() { *b"ILDB" } else { *b"DXIL" };
        let mut module = DecodedModule::from_container(&container, name, Contents::Unpruned)?;
        module.copy_resource_names(DecodedModule::from_reflection_part(&container)?);
        module
    };
    Ok(container::write_listing(&module.dxil, &module.llvm, Contents::Unpruned))
}

impl DxilModule {
    /// Checks that `root_signature`, the contents of an `RTS0` part, is valid and binds every resource.
    pub(crate) fn verify_root_signature(&self, root_signature: &[u8]) -> Result<()> {
        if self.is_library() {
            return Err(ReadError::RootSignature("a library cannot have an 'RTS0' part".into()));
        }
        let signature = RootSignature::from_bytes(root_signature).map_err(ReadError::RootSignature)?;
        match self.find_unbound_resource(&signature) {
            Some((_, reason)) => Err(ReadError::RootSignature(reason)),
            None => Ok(()),
        }
    }
}

/// Checks that `root_signature`, the contents of an `RTS0` part, is valid and binds every resource of the shader in
/// `container`, if there is one.
pub fn verify_root_signature(container: &Container, root_signature: &[u8]) -> Result<()> {
    match container.get_part(*b"DXIL") {
        Some(part) => {
            DecodedModule::from_part(part, Contents::Declarations)?.dxil.verify_root_signature(root_signature)
        }
        None => DxilModule::default().verify_root_signature(root_signature),
    }
}
