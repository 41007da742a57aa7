//! Adds metadata to a lowered module and writes it as a signed container.

mod listing;
mod parts;
mod pipeline_state;
mod runtime_data;
mod signature;
mod signature_order;

pub use listing::write_listing;
pub use parts::{extract_reflection, extract_root_signature, get_bitcode, read_debug_name};

use crate::ContainerOptions;
use crate::metadata::{Annotator, SharedMetadata};
use crate::module::DxilModule;
use crate::signature::SignatureKind;
use hlslc_container::{PartName, WriteWords};
use hlslc_llvm::{self as llvm, Contents};
use parts::{build_debug_name_part, build_separate_reflection, build_version_part};

/// A compiled shader or library.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The signed container.
    pub bytes: Vec<u8>,
    /// The shader hash, which tools use to look up the debug information.
    pub hash: [u8; 16],
    pub bindings: Vec<Binding>,
    pub locations: Vec<Location>,
    /// The separate reflection data, if requested.
    pub reflection: Option<Vec<u8>>,
    /// A container with only the root signature, if the shader has a root signature.
    pub root_signature: Option<Vec<u8>>,
    /// The name and contents of the PDB, if debug information was requested.
    pub pdb: Option<(String, Vec<u8>)>,
    /// The disassembly listing, if requested.
    pub listing: Option<String>,
}

/// The registers of a resource that the container lists.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// The index of the IR's global.
    pub global: usize,
    pub space: u32,
    /// `u32::MAX` if a library leaves the register unbound.
    pub register: u32,
    pub has_counter: bool,
}

/// The first row and column of an input or output.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The index of the IR's global.
    pub global: usize,
    pub location: u32,
    pub component: u32,
}

/// Builds a part that contains a program header followed by the module's bitcode.
fn build_module_part(module: &DxilModule, llvm: &llvm::Module, contents: Contents) -> Vec<u8> {
    let minor = u32::from(module.minor_version);
    let estimated_size = if contents == Contents::Full { 12 * module.instruction_count as usize } else { 0 };
    let mut part = Vec::with_capacity(2048 + estimated_size);
    part.write_words(&[
        (module.stage as u32) << 16 | 6 << 4 | module.get_profile_minor_version(),
        0,
        u32::from_le_bytes(*b"DXIL"),
        1 << 8 | minor,
        16,
        0,
    ]);
    llvm.write_bitcode(contents, &mut part);
    part.set_word(4, part.len() as u32 / 4);
    part.set_word(20, (part.len() - MODULE_HEADER_SIZE) as u32);
    part
}

const MODULE_HEADER_SIZE: usize = 24;

/// Builds the parts that describe the shader's features and interface to the runtime.
fn build_interface_parts(module: &DxilModule, llvm: &llvm::Module) -> Vec<(PartName, Vec<u8>)> {
    let mut parts = vec![(*b"SFI0", module.flags.to_feature_bits().to_le_bytes().to_vec())];
    let Some(entry) = module.get_shader_entry() else {
        parts.push((*b"VERS", build_version_part()));
        parts.push((*b"RDAT", runtime_data::write_runtime_data(module, llvm)));
        return parts;
    };
    let has_patch = !entry.signatures.get_elements(SignatureKind::Patch).is_empty();
    let sides = [(*b"ISG1", SignatureKind::Input), (*b"OSG1", SignatureKind::Output), (*b"PSG1", SignatureKind::Patch)];
    parts.extend(
        sides[..2 + usize::from(has_patch)]
            .iter()
            .map(|&(name, side)| (name, signature::write_signature(module, entry, side, llvm.native_16_bit))),
    );
    parts.push((*b"PSV0", pipeline_state::write_pipeline_state(module, llvm, entry)));
    parts
}

/// Adds the metadata of `module` to `llvm` and writes the container. Leaves the bindings and locations empty.
pub fn write_container(
    module: &DxilModule,
    mut llvm: llvm::Module,
    annotator: &mut dyn Annotator,
    options: &ContainerOptions,
) -> Output {
    let mut output = Output::default();
    let mut parts = build_interface_parts(module, &llvm);
    if let Some(root_signature) = module.get_shader_entry().and_then(|entry| entry.root_signature.as_ref()) {
        output.root_signature = Some(hlslc_container::write_container(&[(*b"RTS0", root_signature)]));
        if !options.strip_root_signature {
            parts.push((*b"RTS0", root_signature.clone()));
        }
    }

    // The module is serialized up to three times: as the program, as reflection data, and with debug information.
    let common = SharedMetadata::new(module, &mut llvm, annotator);
    llvm.named_metadata = common.build_named_metadata(module, &mut llvm, annotator, false);
    let code = build_module_part(module, &llvm, Contents::Full);
    output.listing = options.listing.then(|| write_listing(module, &llvm, Contents::Full));

    let needs_reflection = !options.strip_reflection || options.separate_reflection || options.debug.is_some();
    let reflection = needs_reflection.then(|| {
        llvm.named_metadata = common.build_named_metadata(module, &mut llvm, annotator, true);
        build_module_part(module, &llvm, Contents::Declarations)
    });
    let separate = if options.separate_reflection { reflection.as_ref() } else { None };
    let runtime_data = parts.iter().find(|(name, _)| name == b"RDAT").map(|(_, data)| &data[..]);
    output.reflection = separate.map(|reflection| build_separate_reflection(reflection, runtime_data));

    let debug = options.debug.as_ref().map(|debug| {
        annotator.add_debug_info(&mut llvm, debug);
        (debug, build_module_part(module, &llvm, Contents::Full))
    });
    let with_sources = debug.as_ref().filter(|(debug, _)| debug.hash_sources).map(|(_, part)| part);
    output.hash = hlslc_container::compute_md5(&with_sources.unwrap_or(&code)[MODULE_HEADER_SIZE..]);
    let hash = [&u32::from(with_sources.is_some()).to_le_bytes()[..], &output.hash].concat();

    let mut name_part = None;
    if let Some((debug, part)) = debug {
        let name = debug.name.clone().unwrap_or_else(|| format!("{:032x}.pdb", u128::from_be_bytes(output.hash)));
        let name_part = name_part.insert(build_debug_name_part(&name));
        let reflection = reflection.as_deref();
        if debug.pdb {
            let parts = [
                (*b"ILDB", &part[..]),
                (*b"STAT", reflection.unwrap_or_default()),
                (*b"ILDN", name_part),
                (*b"HASH", &hash),
                (*b"VERS", &build_version_part()),
            ];
            output.pdb =
                Some((name, hlslc_container::pdb::write_pdb(&hlslc_container::write_container(&parts), output.hash)));
        }
        if debug.embed {
            parts.push((*b"ILDB", part));
        }
    }
    let trailing_parts = [
        (*b"STAT", if options.strip_reflection { None } else { reflection }),
        (*b"ILDN", name_part),
        (*b"HASH", Some(hash)),
        (*b"DXIL", Some(code)),
        (*b"PRIV", options.private_data.clone()),
    ];
    parts.extend(trailing_parts.into_iter().filter_map(|(name, data)| Some((name, data?))));
    // Validator 1.6 compares the sizes of the signature parts without padding. Later ones keep the size of private data.
    let unpadded_names: &[_] =
        if module.get_validator_minor_version() < 7 { &[*b"ISG1", *b"OSG1", *b"PSG1"] } else { &[*b"PRIV"] };
    output.bytes = hlslc_container::write_container_with_unpadded_parts(&parts, unpadded_names);
    if module.is_link_only {
        hlslc_container::remove_signature(&mut output.bytes);
    }
    output
}
