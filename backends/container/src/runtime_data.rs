//! Reads the sections of a library's `RDAT` part.

use crate::read_word;
use std::ffi::CStr;

const STRINGS: u32 = 1;
const ARRAYS: u32 = 2;
const RAW_BYTES: u32 = 5;

/// The type codes of the sections that are tables of records.
#[derive(Clone, Copy, Debug)]
pub enum Table {
    Resources = 3,
    Functions = 4,
    Subobjects = 6,
}

/// The contents of an `RDAT` part. A missing section is empty.
#[derive(Clone, Copy, Debug)]
pub struct RuntimeData<'a>(pub &'a [u8]);

impl<'a> RuntimeData<'a> {
    fn find_section(self, code: u32) -> Option<&'a [u8]> {
        let data = self.0;
        (0..read_word(data, 4)? as usize).map_while(|index| read_word(data, 8 + 4 * index)).find_map(|offset| {
            let rest = data.get(offset as usize..).filter(|rest| read_word(rest, 0) == Some(code))?;
            rest.get(8..)?.get(..read_word(rest, 4)? as usize)
        })
    }

    pub fn get_records(self, table: Table) -> Vec<&'a [u8]> {
        let section = self.find_section(table as u32).unwrap_or_default();
        match (read_word(section, 0), read_word(section, 4)) {
            (Some(count), Some(stride @ 1..)) => {
                section[8..].chunks_exact(stride as usize).take(count as usize).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn get_string(self, offset: u32) -> Option<&'a CStr> {
        CStr::from_bytes_until_nul(self.find_section(STRINGS)?.get(offset as usize..)?).ok()
    }

    /// Returns the elements of the array at `index`.
    pub fn get_array(self, index: u32) -> Option<Vec<u32>> {
        let words = self.find_section(ARRAYS)?.as_chunks().0;
        let (&length, rest) = words.get(index as usize..)?.split_first()?;
        Some(rest.get(..u32::from_le_bytes(length) as usize)?.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    pub fn get_bytes(self, offset: u32, size: u32) -> Option<&'a [u8]> {
        self.find_section(RAW_BYTES)?.get(offset as usize..)?.get(..size as usize)
    }
}
