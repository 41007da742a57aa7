//! Decodes LLVM's bitstream into blocks and records.

use super::{ErrorKind, Result};
use crate::bitcode::stream::{DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, MAGIC, UNABBREVIATED_RECORD};
use hlslc_support::Map;
use std::rc::Rc;

const BLOCK_INFO: u64 = 0;
const FIRST_ABBREVIATION: usize = 4;
/// Maximum operand count of an abbreviation. Literal operands occupy no bits, so this bounds the size of a record.
const MAX_ABBREVIATION_OPERANDS: u64 = 64;

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// A length, followed by elements in the abbreviation's next encoding.
    Array,
    Blob,
}

type Abbreviation = Rc<[Encoding]>;

/// The decoding state of a block.
pub struct BlockScope {
    id: u64,
    abbreviation_width: u32,
    /// The abbreviations that the block info block defined for this block ID.
    inherited: Rc<Vec<Abbreviation>>,
    abbreviations: Vec<Abbreviation>,
    /// The bit position after the block.
    end: usize,
}

impl BlockScope {
    pub fn id(&self) -> u32 {
        self.id.try_into().unwrap_or(u32::MAX)
    }
}

pub enum Entry {
    /// A record's code. Its operands are in the buffer passed to [`BitstreamReader::read_entry`].
    Record(u64),
    /// A nested block, which the caller must read to its end or skip.
    Block(BlockScope),
}

/// The location of an entry in the bitstream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EntryLocation {
    pub block_id: u64,
    /// `None` unless the entry is a completely decoded record.
    pub record_code: Option<u64>,
    pub bit_offset: usize,
}

pub struct BitstreamReader<'a> {
    /// The location of the most recent entry, which errors report.
    pub location: EntryLocation,
    bytes: &'a [u8],
    position: usize,
    block_info: Map<u64, Rc<Vec<Abbreviation>>>,
}

impl<'a> BitstreamReader<'a> {
    /// Checks the magic number and enters the first top-level block.
    pub fn open(bytes: &'a [u8]) -> Result<(Self, BlockScope)> {
        let mut reader =
            Self { location: EntryLocation::default(), bytes, position: 8 * MAGIC.len(), block_info: Map::default() };
        if !bytes.starts_with(MAGIC) || reader.read_fixed(2)? != ENTER_BLOCK.into() {
            return Err(ErrorKind::Malformed("bitcode header"));
        }
        let block = reader.enter_block()?;
        reader.location.block_id = block.id;
        Ok((reader, block))
    }

    /// Reads `width` bits, at most 32.
    fn read_fixed(&mut self, width: u32) -> Result<u64> {
        let end = self.position + width as usize;
        let bytes = self.bytes.get(self.position / 8..end.div_ceil(8)).ok_or(ErrorKind::Truncated)?;
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let value = word >> (self.position % 8) & ((1 << width) - 1);
        self.position = end;
        Ok(value)
    }

    fn read_variable(&mut self, width: u32) -> Result<u64> {
        let continuation_bit = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.read_fixed(width)?;
            value |= (chunk & (continuation_bit - 1)) << shift;
            if chunk & continuation_bit == 0 {
                return Ok(value);
            }
        }
        Err(ErrorKind::Malformed("variable-width integer"))
    }

    fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn enter_block(&mut self) -> Result<BlockScope> {
        let id = self.read_variable(8)?;
        let abbreviation_width = self.read_variable(4)?;
        self.align_to_word();
        let word_count = self.read_fixed(32)?;
        if !(2..=32).contains(&abbreviation_width) {
            return Err(ErrorKind::Malformed("abbreviation width"));
        }
        if word_count > (self.bytes.len() - self.position / 8) as u64 / 4 {
            return Err(ErrorKind::Truncated);
        }
        Ok(BlockScope {
            id,
            abbreviation_width: abbreviation_width as u32,
            inherited: self.block_info.get(&id).cloned().unwrap_or_default(),
            abbreviations: Vec::new(),
            end: self.position + 32 * word_count as usize,
        })
    }

    pub fn skip_block(&mut self, block: BlockScope) {
        self.position = block.end;
    }

    fn read_abbreviation(&mut self) -> Result<Abbreviation> {
        const INVALID: ErrorKind = ErrorKind::Malformed("abbreviation");
        let count = self.read_variable(5)?;
        if count > MAX_ABBREVIATION_OPERANDS {
            return Err(INVALID);
        }
        let mut read_encoding = || {
            if self.read_fixed(1)? == 1 {
                return Ok(Encoding::Literal(self.read_variable(8)?));
            }
            match self.read_fixed(3)? {
                kind @ (1 | 2) => match (kind, self.read_variable(5)?) {
                    (_, 0) => Ok(Encoding::Literal(0)),
                    (1, width @ ..=32) => Ok(Encoding::Fixed(width as u32)),
                    (2, width @ 2..=32) => Ok(Encoding::Variable(width as u32)),
                    _ => Err(INVALID),
                },
                3 => Ok(Encoding::Array),
                4 => Ok(Encoding::Char6),
                5 => Ok(Encoding::Blob),
                _ => Err(INVALID),
            }
        };
        (0..count).map(|_| read_encoding()).collect()
    }

    fn read_scalar(&mut self, encoding: Encoding) -> Result<u64> {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Literal(value) => Ok(value),
            Encoding::Fixed(width) => self.read_fixed(width),
            Encoding::Variable(width) => self.read_variable(width),
            Encoding::Char6 => Ok(CHAR6[self.read_fixed(6)? as usize].into()),
            Encoding::Array | Encoding::Blob => Err(ErrorKind::Malformed("abbreviation")),
        }
    }

    fn read_elements(&mut self, count: u64, encoding: Encoding, operands: &mut Vec<u64>) -> Result<()> {
        // Literal elements occupy no bits, so the end of the input would not stop the loop.
        if matches!(encoding, Encoding::Literal(_)) && count > MAX_ABBREVIATION_OPERANDS {
            return Err(ErrorKind::Malformed("array length"));
        }
        for _ in 0..count {
            operands.push(self.read_scalar(encoding)?);
        }
        Ok(())
    }

    /// Reads a record in the format `abbreviation` and returns its code.
    fn read_abbreviated_record(&mut self, abbreviation: &[Encoding], operands: &mut Vec<u64>) -> Result<u64> {
        let (&first, mut rest) = abbreviation.split_first().ok_or(ErrorKind::Malformed("abbreviation"))?;
        let code = self.read_scalar(first)?;
        loop {
            match *rest {
                [] => return Ok(code),
                [Encoding::Array, element] => {
                    let count = self.read_variable(6)?;
                    return self.read_elements(count, element, operands).map(|()| code);
                }
                [Encoding::Blob] => {
                    let count = self.read_variable(6)?;
                    self.align_to_word();
                    self.read_elements(count, Encoding::Fixed(8), operands)?;
                    self.align_to_word();
                    return Ok(code);
                }
                [encoding, ..] => operands.push(self.read_scalar(encoding)?),
            }
            rest = &rest[1..];
        }
    }

    fn read_unabbreviated_record(&mut self, operands: &mut Vec<u64>) -> Result<u64> {
        let code = self.read_variable(6)?;
        let count = self.read_variable(6)?;
        self.read_elements(count, Encoding::Variable(6), operands)?;
        Ok(code)
    }

    /// Reads the block that defines abbreviations for other blocks.
    fn read_block_info(&mut self, block: &BlockScope) -> Result<()> {
        const SET_BLOCK_ID: u64 = 1;
        const MISSING_TARGET: ErrorKind = ErrorKind::Malformed("BLOCKINFO block (DEFINE_ABBREV before SETBID)");
        if !self.block_info.is_empty() {
            return Err(ErrorKind::Malformed("duplicate BLOCKINFO block"));
        }
        let mut target = None;
        loop {
            match self.read_fixed(block.abbreviation_width)? as u32 {
                END_BLOCK => return self.exit_block(block),
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.read_abbreviation()?;
                    Rc::make_mut(self.block_info.entry(target.ok_or(MISSING_TARGET)?).or_default()).push(abbreviation);
                }
                UNABBREVIATED_RECORD => {
                    let mut operands = Vec::new();
                    if self.read_unabbreviated_record(&mut operands)? == SET_BLOCK_ID {
                        target = operands.first().copied();
                    }
                }
                _ => return Err(ErrorKind::Malformed("abbreviation ID in the BLOCKINFO block")),
            }
        }
    }

    fn exit_block(&mut self, block: &BlockScope) -> Result<()> {
        self.align_to_word();
        if self.position == block.end { Ok(()) } else { Err(ErrorKind::Malformed("block length")) }
    }

    /// Reads the next record or nested block of `block`, or returns `None` at its end.
    pub fn read_entry(&mut self, block: &mut BlockScope, operands: &mut Vec<u64>) -> Result<Option<Entry>> {
        operands.clear();
        loop {
            self.location = EntryLocation { block_id: block.id, record_code: None, bit_offset: self.position };
            match self.read_fixed(block.abbreviation_width)? as u32 {
                END_BLOCK => return self.exit_block(block).map(|()| None),
                ENTER_BLOCK => match self.enter_block()? {
                    nested if nested.id == BLOCK_INFO => self.read_block_info(&nested)?,
                    nested => return Ok(Some(Entry::Block(nested))),
                },
                DEFINE_ABBREVIATION => block.abbreviations.push(self.read_abbreviation()?),
                UNABBREVIATED_RECORD => {
                    let code = self.read_unabbreviated_record(operands)?;
                    self.location.record_code = Some(code);
                    return Ok(Some(Entry::Record(code)));
                }
                id => {
                    let index = id as usize - FIRST_ABBREVIATION;
                    let abbreviation =
                        block.inherited.get(index).or_else(|| block.abbreviations.get(index - block.inherited.len()));
                    let abbreviation = abbreviation.ok_or(ErrorKind::Malformed("abbreviation ID"))?;
                    let code = self.read_abbreviated_record(abbreviation, operands)?;
                    self.location.record_code = Some(code);
                    return Ok(Some(Entry::Record(code)));
                }
            }
        }
    }
}
