//! The Direct3D shader container: named parts preceded by a hash. Also implements root signatures (the `RTS0` part).

mod edit;
mod hash;
pub mod pdb;
pub mod root_signature;
pub mod runtime_data;

pub use edit::{Container, ContainerError};
pub use hash::compute_md5;

/// The four-character code that identifies a part.
pub type PartName = [u8; 4];

const HASH_RANGE: std::ops::Range<usize> = 4..20;
const HEADER_SIZE: usize = 32;

/// Writes little-endian data, the byte order of all parts.
pub trait WriteWords {
    fn write_words(&mut self, words: &[u32]);
    /// Pads with zeros to a multiple of four bytes.
    fn pad_to_word(&mut self);
    fn set_word(&mut self, offset: usize, word: u32);
}

impl WriteWords for Vec<u8> {
    fn write_words(&mut self, words: &[u32]) {
        self.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn pad_to_word(&mut self) {
        self.resize(self.len().next_multiple_of(4), 0);
    }

    fn set_word(&mut self, offset: usize, word: u32) {
        self[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
    }
}

/// Reads the little-endian word at byte `offset`, or returns `None` if it is out of bounds.
pub fn read_word(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().map(|&word| u32::from_le_bytes(word))
}

/// Serializes `parts` as a container, signed with the hash that Direct3D requires as proof of validation.
pub fn write_container<T: AsRef<[u8]>>(parts: &[(PartName, T)]) -> Vec<u8> {
    write_container_with_unpadded_parts(parts, &[])
}

/// Like [`write_container`], but does not pad the parts in `unpadded_names` to a multiple of four bytes.
pub fn write_container_with_unpadded_parts<T: AsRef<[u8]>>(
    parts: &[(PartName, T)],
    unpadded_names: &[PartName],
) -> Vec<u8> {
    let sizes = parts.iter().map(|(name, data)| {
        let alignment = if unpadded_names.contains(name) { 1 } else { 4 };
        data.as_ref().len().next_multiple_of(alignment)
    });
    let mut offset = HEADER_SIZE + 4 * parts.len();
    let total_size = offset + 8 * parts.len() + sizes.clone().sum::<usize>();
    let mut bytes = Vec::with_capacity(total_size);
    bytes.extend_from_slice(b"DXBC");
    bytes.write_words(&[0, 0, 0, 0, 1, total_size as u32, parts.len() as u32]);
    for size in sizes.clone() {
        bytes.write_words(&[offset as u32]);
        offset += 8 + size;
    }
    for ((name, data), size) in parts.iter().zip(sizes) {
        bytes.write_words(&[u32::from_le_bytes(*name), size as u32]);
        bytes.extend_from_slice(data.as_ref());
        bytes.resize(bytes.len() + size - data.as_ref().len(), 0);
    }
    let digest = hash::compute_container_hash(&bytes[HASH_RANGE.end..]);
    bytes[HASH_RANGE].copy_from_slice(&digest);
    bytes
}

/// Returns the parts of `container`, or `None` if it is malformed.
pub fn read_parts(container: &[u8]) -> Option<Vec<(PartName, &[u8])>> {
    let part_count = read_word(container.strip_prefix(b"DXBC")?, HEADER_SIZE - 8)?;
    let read_part = |index| {
        let (&name, rest) =
            container.get(read_word(container, HEADER_SIZE + 4 * index)? as usize..)?.split_first_chunk()?;
        Some((name, rest.get(4..)?.get(..read_word(rest, 0)? as usize)?))
    };
    (0..part_count as usize).map(read_part).collect()
}

/// Returns the data of the first part called `name`.
pub fn find_part(container: &[u8], name: PartName) -> Option<&[u8]> {
    read_parts(container)?.into_iter().find(|part| part.0 == name).map(|part| part.1)
}

/// Clears the hash of `container`, so that Direct3D rejects it.
pub fn remove_signature(container: &mut [u8]) {
    container[HASH_RANGE].fill(0);
}

/// Whether a container's hash matches its contents.
pub fn is_signed(container: &[u8]) -> bool {
    container.len() >= HEADER_SIZE
        && container[HASH_RANGE] == hash::compute_container_hash(&container[HASH_RANGE.end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_parts_and_detects_corruption() {
        let mut container = write_container(&[(*b"ABCD", &b"12345678"[..]), (*b"EFGH", b"")]);
        assert_eq!(read_parts(&container), Some(vec![(*b"ABCD", &b"12345678"[..]), (*b"EFGH", b"")]));
        assert!(is_signed(&container));
        for length in 0..container.len() {
            assert_eq!(read_parts(&container[..length]), None);
        }
        container[50] ^= 1;
        assert!(!is_signed(&container));
    }
}
