//! Converts between byte offsets and protocol positions.

use lsp_types::{Position, PositionEncodingKind};
use std::ops::Range;

/// The code unit in which [`Position::character`] is counted.
#[derive(Clone, Copy, Default)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn from_kind(kind: &PositionEncodingKind) -> Option<Self> {
        [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|encoding| encoding.to_kind() == *kind)
    }

    pub fn to_kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn count_units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// A text with its line table. As the protocol specifies, a line ends in LF, CRLF or CR.
pub struct IndexedText {
    text: String,
    line_starts: Vec<usize>,
    /// The offset after each multibyte character, and the bytes minus the code units up to that offset.
    wide_characters: Vec<(usize, usize)>,
    encoding: Encoding,
}

impl IndexedText {
    pub fn new(text: String, encoding: Encoding) -> Self {
        let mut line_starts = vec![0];
        let mut wide_characters = Vec::new();
        let mut excess = 0;
        for (offset, character) in text.char_indices() {
            let end = offset + character.len_utf8();
            if character == '\n' || character == '\r' && !text[end..].starts_with('\n') {
                line_starts.push(end);
            } else if !character.is_ascii() {
                excess += character.len_utf8() - encoding.count_units(character);
                wide_characters.push((end, excess));
            }
        }
        Self { text, line_starts, wide_characters, encoding }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns a copy with `range` replaced by `replacement`.
    pub fn with_replacement(&self, range: Range<usize>, replacement: &str) -> Self {
        Self::new([&self.text[..range.start], replacement, &self.text[range.end..]].concat(), self.encoding)
    }

    /// Returns the byte range of the line at index `line`, without its terminator.
    pub fn get_line_range(&self, line: usize) -> Range<usize> {
        let [start, end] = [line, line + 1].map(|line| self.line_starts.get(line).copied().unwrap_or(self.text.len()));
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    pub fn find_line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// Returns the number of code units before `offset`.
    fn count_units_before(&self, offset: usize) -> usize {
        let count = self.wide_characters.partition_point(|entry| entry.0 <= offset);
        offset - count.checked_sub(1).map_or(0, |last| self.wide_characters[last].1)
    }

    pub fn to_position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len());
        let line = self.find_line(offset);
        let character = self.count_units_before(offset) - self.count_units_before(self.line_starts[line]);
        Position::new(line as u32, character as u32)
    }

    pub fn to_range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.to_position(bytes.start), self.to_position(bytes.end))
    }

    /// Returns the character boundary at `position`. A position past the end of its line means the end of the line.
    pub fn to_offset(&self, position: Position) -> usize {
        let line = self.get_line_range(position.line as usize);
        let mut unit_count = 0;
        let is_past_position = |&(_, character): &(usize, char)| {
            unit_count += self.encoding.count_units(character);
            unit_count > position.character as usize
        };
        self.text[line.clone()]
            .char_indices()
            .find(is_past_position)
            .map_or(line.end, |(offset, _)| line.start + offset)
    }

    pub fn to_byte_range(&self, range: lsp_types::Range) -> Range<usize> {
        let start = self.to_offset(range.start);
        start..self.to_offset(range.end).max(start)
    }
}
