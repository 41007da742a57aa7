//! A minimal PDB file (Microsoft's multi-stream format) that wraps a debug information container.

use crate::{WriteWords, read_word};

const MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const BLOCK_SIZE: usize = 512;
/// Blocks 0 to 2 are the header and two free block maps. The directory's block list follows.
const FIRST_FREE_BLOCK: usize = 3;
const FORMAT_VERSION: u32 = 20_000_404;
const CONTAINER_STREAM: usize = 5;

fn count_blocks(size: usize) -> usize {
    size.div_ceil(BLOCK_SIZE)
}

fn encode_block_indices(range: std::ops::Range<usize>) -> Vec<u8> {
    range.flat_map(|number| (number as u32).to_le_bytes()).collect()
}

/// Returns a PDB file that embeds `container` and is identified by the shader `hash`.
pub fn write_pdb(container: &[u8], hash: [u8; 16]) -> Vec<u8> {
    let mut info_stream = Vec::new();
    info_stream.write_words(&[FORMAT_VERSION, 0, 1]);
    info_stream.extend(hash);
    // An empty table of named streams.
    info_stream.write_words(&[0, 0, 1, 0, 0, 0, 0]);
    let streams: [&[u8]; CONTAINER_STREAM + 1] = [&[], &info_stream, &[], &[], &[], container];

    let stream_blocks: usize = streams.iter().map(|stream| count_blocks(stream.len())).sum();
    let directory_size = 4 * (1 + streams.len() + stream_blocks);
    let directory_start = FIRST_FREE_BLOCK + count_blocks(4 * count_blocks(directory_size));
    let streams_start = directory_start + count_blocks(directory_size);
    let end = streams_start + stream_blocks;

    let mut header = MAGIC.to_vec();
    let mut directory = Vec::new();
    header.write_words(&[BLOCK_SIZE, 1, end, directory_size, 0, FIRST_FREE_BLOCK].map(|word| word as u32));
    directory.write_words(&[streams.len() as u32]);
    directory.write_words(&streams.map(|stream| stream.len() as u32));
    directory.extend(encode_block_indices(streams_start..end));

    let mut file = Vec::with_capacity(end * BLOCK_SIZE);
    for section in [&header[..], &[0], &[0], &encode_block_indices(directory_start..streams_start), &directory]
        .iter()
        .chain(&streams)
    {
        file.extend_from_slice(section);
        file.resize(file.len().next_multiple_of(BLOCK_SIZE), 0);
    }
    file
}

/// Extracts the container from the PDB `file`, or returns `None` if the file is malformed.
pub fn read_container(file: &[u8]) -> Option<Vec<u8>> {
    let read_entry = |bytes: &[u8], index: usize| read_word(bytes, index.checked_mul(4)?).map(|word| word as usize);
    let header = file.strip_prefix(MAGIC)?;
    let block_size = read_entry(header, 0).filter(|&size| size >= BLOCK_SIZE)?;
    let from_block = |block: usize| file.get(block.checked_mul(block_size)?..);
    // Reads a stream of `size` bytes whose block indices start at entry `first` of `list`.
    let read_stream = |list: &[u8], first: usize, size: usize| {
        let block = |index| from_block(read_entry(list, first + index)?)?.get(..block_size);
        if size > file.len() {
            return None;
        }
        let count = size.div_ceil(block_size);
        let mut bytes = (0..count).map(block).collect::<Option<Vec<_>>>()?.concat();
        bytes.truncate(size);
        Some(bytes)
    };
    let directory = read_stream(from_block(read_entry(header, 5)?)?, 0, read_entry(header, 3)?)?;
    let stream_size = |stream: usize| read_entry(&directory, 1 + stream);
    let preceding_block_count: usize =
        (0..CONTAINER_STREAM).map(|stream| Some(stream_size(stream)?.div_ceil(block_size))).sum::<Option<_>>()?;
    read_stream(&directory, 1 + read_entry(&directory, 0)? + preceding_block_count, stream_size(CONTAINER_STREAM)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_containers_of_any_size() {
        for size in [0, 1, 512, 513, 100_000] {
            let contents: Vec<u8> = (0..size).map(|index| index as u8).collect();
            let file = write_pdb(&contents, [7; 16]);
            assert_eq!(read_container(&file), Some(contents));
            assert_eq!(read_container(&file[..file.len() / 2]), None);
        }
    }
}
