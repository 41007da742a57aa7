//! Hash functions for the shader hash and the container signature.

use md5::block_api::compress;
use md5::{Digest, Md5};

/// Returns the standard MD5 digest of `bytes`, which identifies a shader's code.
pub fn compute_md5(bytes: &[u8]) -> [u8; 16] {
    Md5::digest(bytes).into()
}

/// Computes MD5 with the container's nonstandard padding: the last block starts with the bit count of `bytes` and ends
/// with `2 * bytes.len() + 1`.
pub(crate) fn compute_container_hash(bytes: &[u8]) -> [u8; 16] {
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let (blocks, remainder) = bytes.as_chunks();
    compress(&mut state, blocks);

    let mut tail = [[0; 64]; 2];
    let (start, tail_block_count) = if remainder.len() < 56 { (4, 1) } else { (0, 2) };
    tail[0][start..start + remainder.len()].copy_from_slice(remainder);
    tail[0][start + remainder.len()] = 0x80;
    let size = bytes.len() as u32;
    tail[tail_block_count - 1][..4].copy_from_slice(&(size << 3).to_le_bytes());
    tail[tail_block_count - 1][60..].copy_from_slice(&(size << 1 | 1).to_le_bytes());
    compress(&mut state, &tail[..tail_block_count]);
    std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
}
