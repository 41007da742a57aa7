//! LLVM's bitstream: nested blocks of records, packed into bits.

pub(super) const MAGIC: &[u8] = b"BC\xc0\xde";
pub(super) const END_BLOCK: u32 = 0;
pub(super) const ENTER_BLOCK: u32 = 1;
pub(super) const DEFINE_ABBREVIATION: u32 = 2;
pub(super) const UNABBREVIATED_RECORD: u32 = 3;
/// ID of the only abbreviation that a block defines: a record code, an optional number and a byte array.
const TEXT_RECORD: u32 = 4;

pub(super) struct BitstreamWriter<'a> {
    bytes: &'a mut Vec<u8>,
    /// Buffered bits that have not been flushed as a 32-bit word.
    pending_bits: u64,
    pending_bit_count: u32,
    /// Bit width of abbreviation IDs in the current block.
    abbreviation_width: u32,
}

/// State that `exit_block` needs to backpatch the block length and restore the abbreviation width.
pub(super) struct OpenBlock {
    outer_width: u32,
    start: usize,
}

impl<'a> BitstreamWriter<'a> {
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        bytes.extend_from_slice(MAGIC);
        Self { bytes, pending_bits: 0, pending_bit_count: 0, abbreviation_width: 2 }
    }

    #[inline]
    fn write_fixed(&mut self, value: u32, width: u32) {
        self.pending_bits |= u64::from(value) << self.pending_bit_count;
        self.pending_bit_count += width;
        if self.pending_bit_count >= 32 {
            self.bytes.extend_from_slice(&(self.pending_bits as u32).to_le_bytes());
            self.pending_bits >>= 32;
            self.pending_bit_count -= 32;
        }
    }

    fn write_vbr(&mut self, mut value: u64, width: u32) {
        let continuation_bit = 1 << (width - 1);
        while value >= continuation_bit {
            self.write_fixed((value & (continuation_bit - 1) | continuation_bit) as u32, width);
            value >>= width - 1;
        }
        self.write_fixed(value as u32, width);
    }

    /// Writes `values` as VBR6. Values of up to three chunks are encoded without branches.
    #[inline]
    fn write_operands(&mut self, values: impl IntoIterator<Item = u64>) {
        let mut pending_bits = self.pending_bits;
        let mut bit_count = self.pending_bit_count;
        for value in values {
            if value >= 1 << 15 {
                (self.pending_bits, self.pending_bit_count) = (pending_bits, bit_count);
                self.write_vbr(value, 6);
                (pending_bits, bit_count) = (self.pending_bits, self.pending_bit_count);
                continue;
            }
            let second = u32::from(value >= 1 << 5);
            let third = u32::from(value >= 1 << 10);
            let chunks = value + (value & !31) + 2 * (value & !1023);
            pending_bits |= (chunks | u64::from(second << 5 | third << 11)) << bit_count;
            bit_count += 6 * (1 + second + third);
            if bit_count >= 32 {
                self.bytes.extend_from_slice(&(pending_bits as u32).to_le_bytes());
                (pending_bits, bit_count) = (pending_bits >> 32, bit_count - 32);
            }
        }
        (self.pending_bits, self.pending_bit_count) = (pending_bits, bit_count);
    }

    fn align_to_word(&mut self) {
        self.write_fixed(0, (32 - self.pending_bit_count) % 32);
    }

    /// Starts block `id` with an abbreviation width of 3 bits.
    pub fn enter_block(&mut self, id: u32) -> OpenBlock {
        self.write_fixed(ENTER_BLOCK, self.abbreviation_width);
        self.write_vbr(id.into(), 8);
        self.write_vbr(3, 4);
        self.align_to_word();
        self.write_fixed(0, 32);
        OpenBlock { outer_width: std::mem::replace(&mut self.abbreviation_width, 3), start: self.bytes.len() }
    }

    pub fn exit_block(&mut self, block: OpenBlock) {
        self.write_fixed(END_BLOCK, self.abbreviation_width);
        self.align_to_word();
        let word_count = (self.bytes.len() - block.start) as u32 / 4;
        self.bytes[block.start - 4..block.start].copy_from_slice(&word_count.to_le_bytes());
        self.abbreviation_width = block.outer_width;
    }

    pub fn write_record<T: Copy + Into<u64>>(&mut self, code: u32, operands: &[T]) {
        match (code, operands.len()) {
            (..32, count @ ..32) => self.write_fixed(
                UNABBREVIATED_RECORD | (code | (count as u32) << 6) << self.abbreviation_width,
                self.abbreviation_width + 12,
            ),
            (_, count) => {
                self.write_fixed(UNABBREVIATED_RECORD, self.abbreviation_width);
                self.write_operands([code.into(), count as u64]);
            }
        }
        self.write_operands(operands.iter().map(|&operand| operand.into()));
    }

    /// Defines the abbreviation for [`write_text_record`](Self::write_text_record) in the current block. `has_number`
    /// applies to all text records of the block.
    pub fn define_text_abbreviation(&mut self, has_number: bool) {
        const FIXED: u32 = 1;
        const VARIABLE: u32 = 2;
        const ARRAY: u32 = 3;
        let scalar_count = 1 + u32::from(has_number);
        self.write_fixed(DEFINE_ABBREVIATION, self.abbreviation_width);
        self.write_vbr((scalar_count + 2).into(), 5);
        for _ in 0..scalar_count {
            self.write_fixed(VARIABLE << 1, 4);
            self.write_vbr(6, 5);
        }
        self.write_fixed(ARRAY << 1, 4);
        self.write_fixed(FIXED << 1, 4);
        self.write_vbr(8, 5);
    }

    pub fn write_text_record(&mut self, code: u32, number: Option<u32>, text: &[u8]) {
        self.write_fixed(TEXT_RECORD, self.abbreviation_width);
        for field in [Some(code), number, Some(text.len() as u32)].into_iter().flatten() {
            self.write_vbr(field.into(), 6);
        }
        let (words, rest) = text.as_chunks();
        words.iter().for_each(|&word| self.write_fixed(u32::from_le_bytes(word), 32));
        rest.iter().for_each(|&byte| self.write_fixed(byte.into(), 8));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn write_operands_matches_vbr6_encoding() {
        let mut fast = Vec::new();
        let mut general = Vec::new();
        let mut left = BitstreamWriter::new(&mut fast);
        let mut right = BitstreamWriter::new(&mut general);
        for value in 0..40_000 {
            left.write_operands([value]);
            right.write_vbr(value, 6);
        }
        assert_eq!(fast, general);
    }
}
