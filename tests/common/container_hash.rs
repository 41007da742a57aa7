//! A check of the container hash that shares nothing with the compiler's. DXC's open library does not check it.

/// Whether bytes 4 to 20 contain the hash of the remaining bytes: MD5 with the bit count at the start of the last block.
pub fn is_signed(container: &[u8]) -> bool {
    let Some((header, body)) = container.split_at_checked(20) else { return false };
    let (full_blocks, tail) = body.split_at(body.len() / 64 * 64);
    let bits = (body.len() as u32 * 8).to_le_bytes();
    let mut message = match tail.len() < 56 {
        true => [full_blocks, &bits, tail, &[0x80]].concat(),
        false => [full_blocks, tail, &[0x80], &vec![0; 63 - tail.len()], &bits].concat(),
    };
    message.resize(message.len().next_multiple_of(64) - 4, 0);
    message.extend((body.len() as u32 * 2 + 1).to_le_bytes());
    let state = message.chunks(64).fold([0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476], md5_block);
    header[4..] == state.map(u32::to_le_bytes).concat()
}

/// The compression function of RFC 1321.
fn md5_block(state: [u32; 4], block: &[u8]) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = state;
    for step in 0..64 {
        let (mix, word, rotations) = match step / 16 {
            0 => (d ^ (b & (c ^ d)), step, [7, 12, 17, 22]),
            1 => (c ^ (d & (b ^ c)), 5 * step + 1, [5, 9, 14, 20]),
            2 => (b ^ c ^ d, 3 * step + 5, [4, 11, 16, 23]),
            _ => (c ^ (b | !d), 7 * step, [6, 10, 15, 21]),
        };
        let word = u32::from_le_bytes(block.as_chunks().0[word % 16]);
        let constant = (((step + 1) as f64).sin().abs() * 2f64.powi(32)) as u32;
        let sum = a.wrapping_add(mix).wrapping_add(constant).wrapping_add(word);
        [a, b, c, d] = [d, b.wrapping_add(sum.rotate_left(rotations[step % 4])), b, c];
    }
    std::array::from_fn(|index| state[index].wrapping_add([a, b, c, d][index]))
}
