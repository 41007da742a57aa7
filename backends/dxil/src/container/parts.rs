//! The formats of the small parts, for writing and for reading.

use crate::metadata::PRODUCER;
use hlslc_container::{Container, PartName, WriteWords, read_word};

/// Returns the bitcode that follows the program header of `part`.
pub fn get_bitcode(part: &[u8]) -> Option<&[u8]> {
    part.get(8..)?.get(read_word(part, 16)? as usize..)?.get(..read_word(part, 20)? as usize)
}

/// Builds the `ILDN` part, which contains the PDB's `name`.
pub(super) fn build_debug_name_part(name: &str) -> Vec<u8> {
    [&[0, 0], &(name.len() as u16).to_le_bytes()[..], name.as_bytes(), &[0]].concat()
}

/// Returns the name by which `container` refers to its PDB.
pub fn read_debug_name(container: &Container) -> Option<String> {
    let part = container.get_part(*b"ILDN")?;
    let name = part.get(4..)?.get(..(read_word(part, 0)? >> 16) as usize)?;
    Some(String::from_utf8_lossy(name).into_owned())
}

/// Builds the `VERS` part: the version of DXC that hlslc follows, and hlslc's own version in place of a commit hash.
/// DXC's linker requires the parts of all its inputs to be equal.
pub(super) fn build_version_part() -> Vec<u8> {
    const DXC_VERSION: u32 = 1 | 9 << 16;
    let strings = format!("{}\0{PRODUCER}\0", PRODUCER.replace(' ', "-"));
    let mut part = Vec::new();
    part.write_words(&[DXC_VERSION, 0, 0, strings.len() as u32]);
    part.extend(strings.bytes());
    part.pad_to_word();
    part
}

/// Concatenates the `STAT` part and a library's `RDAT` part, each with its part header but without a container.
pub(super) fn build_separate_reflection(reflection: &[u8], runtime_data: Option<&[u8]>) -> Vec<u8> {
    let add_header = |(name, data): (&PartName, &[u8])| [name, &(data.len() as u32).to_le_bytes()[..], data].concat();
    [(b"STAT", reflection)].into_iter().chain(runtime_data.map(|data| (b"RDAT", data))).flat_map(add_header).collect()
}

/// Returns the reflection data of `container` in the format of `-Fre`.
pub fn extract_reflection(container: &Container) -> Option<Vec<u8>> {
    Some(build_separate_reflection(container.get_part(*b"STAT")?, container.get_part(*b"RDAT")))
}

/// Returns a container with only the root signature of `container`.
pub fn extract_root_signature(container: &Container) -> Option<Vec<u8>> {
    Some(hlslc_container::write_container(&[(*b"RTS0", container.get_part(*b"RTS0")?)]))
}
