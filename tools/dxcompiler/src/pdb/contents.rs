//! Reads the sources and arguments of a compile from its PDB or container.

use std::ffi::{CStr, CString};

use hlslc_container::{Container, read_word};
use hlslc_llvm::Contents;

use crate::blob::Blob;
use crate::include::format_handler_path;

/// Maximum size of the decompressed sources.
const MAX_SOURCE_BYTES: usize = 256 << 20;

pub struct PdbContents {
    pub input: Blob,
    pub container: Container,
    /// The name and text of each source, starting with the main file.
    pub sources: Vec<(String, String)>,
    /// Each flag's name, without a dash, and its value. An input file has an empty name.
    pub argument_pairs: Vec<(String, String)>,
}

/// The contents of a `VERS` part.
pub struct CompilerVersion {
    pub major: u32,
    pub minor: u32,
    pub flags: u32,
    pub commit_count: u32,
    pub commit_hash: CString,
    pub description: CString,
}

/// Iterates over the records in `bytes`, each of which starts with its own size.
fn iter_sized_records(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || bytes.split_off(..read_word(bytes, 0).filter(|&size| size > 0)? as usize))
}

fn iter_c_strings(bytes: &[u8]) -> impl Iterator<Item = &CStr> {
    bytes.split_inclusive(|&byte| byte == 0).filter_map(|text| CStr::from_bytes_with_nul(text).ok())
}

/// Returns the null-terminated string at `offset` of each record in `bytes`.
fn read_record_strings(bytes: &[u8], offset: usize) -> Option<Vec<String>> {
    iter_sized_records(bytes)
        .map(|record| Some(iter_c_strings(record.get(offset..)?).next()?.to_string_lossy().into_owned()))
        .collect()
}

impl PdbContents {
    /// Reads `input`: a PDB, a container or a debug program part.
    pub fn read(input: Blob) -> Option<Self> {
        let container = if input.bytes().get(8..12) == Some(b"DXIL") {
            let mut container = Container::default();
            container.set_part(*b"ILDB", input.bytes().to_vec());
            container
        } else {
            hlslc_dxil::read_container_or_pdb(input.bytes()).ok()?
        };
        let mut contents =
            Self { input, container: Container::default(), sources: Vec::new(), argument_pairs: Vec::new() };
        match (container.get_part(*b"SRCI"), container.get_part(*b"ILDB")) {
            (Some(part), _) => contents.read_source_info(part)?,
            (_, Some(part)) => contents.read_debug_module(part)?,
            _ => {}
        }
        for (name, _) in &mut contents.sources {
            *name = format_handler_path(name.as_ref());
        }
        Some(Self { container, ..contents })
    }

    fn read_debug_module(&mut self, part: &[u8]) -> Option<()> {
        let module = hlslc_dxil::read_llvm_module(part, Contents::Declarations).ok()?;
        for file in module.iter_named_operands("dx.source.contents") {
            self.sources.push((file.get_operand(0).as_str().into(), file.get_operand(1).as_str().into()));
        }
        let arguments =
            module.get_first_named_operand("dx.source.args").iter_operands().map(|argument| argument.as_str());
        self.argument_pairs = hlslc_driver::pair_arguments(arguments);
        Some(())
    }

    /// Reads the `SRCI` part, in which DXC stores what hlslc stores in the debug module.
    fn read_source_info(&mut self, part: &[u8]) -> Option<()> {
        const IS_COMPRESSED: u32 = 1 << 16;
        let mut names = Vec::new();
        let mut texts = Vec::new();
        for section in iter_sized_records(part.get(8..)?) {
            let data = section.get(8..)?;
            match read_word(section, 4)? >> 16 {
                0 => {
                    let entries = data.get(20..)?.get(..read_word(data, 8)? as usize)?;
                    texts = if read_word(data, 4)? & IS_COMPRESSED == 0 {
                        read_record_strings(entries, 12)?
                    } else {
                        read_record_strings(
                            &miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(entries, MAX_SOURCE_BYTES).ok()?,
                            12,
                        )?
                    };
                }
                1 => names = read_record_strings(data.get(10..)?, 16)?,
                2 => {
                    let mut strings = iter_c_strings(data.get(12..)?).map(|text| text.to_string_lossy().into_owned());
                    let pairs = std::iter::from_fn(|| strings.next().zip(strings.next()));
                    self.argument_pairs = pairs.take(read_word(data, 8)? as usize).collect();
                }
                _ => {}
            }
        }
        self.sources = names.into_iter().zip(texts).collect();
        Some(())
    }

    /// Returns the values of the flag `name`.
    pub fn collect_values(&self, name: &str) -> Vec<String> {
        self.argument_pairs.iter().filter(|pair| pair.0 == name).map(|pair| pair.1.clone()).collect()
    }

    /// Returns the command-line arguments whose flag name `is_selected` accepts.
    pub fn collect_arguments(&self, is_selected: impl Fn(&str) -> bool) -> Vec<String> {
        let mut arguments = Vec::new();
        for (name, value) in self.argument_pairs.iter().filter(|pair| is_selected(&pair.0)) {
            arguments.extend((!name.is_empty()).then(|| format!("-{name}")));
            arguments.extend((!value.is_empty()).then(|| value.clone()));
        }
        arguments
    }

    pub fn read_compiler_version(&self) -> Option<CompilerVersion> {
        let part = self.container.get_part(*b"VERS")?;
        let mut strings = iter_c_strings(part.get(16..)?).map(CString::from);
        let version = read_word(part, 0)?;
        Some(CompilerVersion {
            major: version & 0xffff,
            minor: version >> 16,
            flags: read_word(part, 4)?,
            commit_count: read_word(part, 8)?,
            commit_hash: strings.next().unwrap_or_default(),
            description: strings.next().unwrap_or_default(),
        })
    }
}
