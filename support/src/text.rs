//! The text of one file.

use std::ops::Range;
use std::string::FromUtf8Error;
use std::sync::OnceLock;

/// A file's text, both in its original form and with line continuations spliced.
#[derive(Debug, Default)]
pub struct SourceText {
    original: String,
    /// Empty unless there are continuations.
    spliced: String,
    /// For each continuation: its offset in `spliced`, and the total number of bytes removed up to that offset.
    continuations: Vec<(u32, u32)>,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceText {
    /// Decodes UTF-8, or UTF-16 with a byte-order mark. Invalid bytes become U+FFFD, which is valid in a comment.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        let text = match String::from_utf8(bytes) {
            // Valid UTF-8 without a byte-order mark needs no copy.
            Ok(text) if !text.starts_with('\u{FEFF}') => text,
            other => {
                let bytes = other.map_or_else(FromUtf8Error::into_bytes, String::into_bytes);
                encoding_rs::UTF_8.decode(&bytes).0.into_owned()
            }
        };
        // Classic Mac OS files use a lone carriage return as the line terminator.
        Self::new(if text.contains('\n') { text } else { text.replace('\r', "\n") })
    }

    pub fn new(original: String) -> Self {
        let mut spliced = String::new();
        let mut continuations = Vec::new();
        let mut copied = 0;
        for offset in memchr::memchr_iter(b'\\', original.as_bytes()) {
            let rest = original[offset + 1..].trim_start_matches([' ', '\t', '\r']);
            if rest.starts_with('\n') {
                spliced.reserve(original.len() - spliced.len());
                spliced.push_str(&original[copied..offset]);
                copied = original.len() - rest.len() + 1;
                continuations.push((spliced.len() as u32, (copied - spliced.len()) as u32));
            }
        }
        if copied > 0 {
            spliced.push_str(&original[copied..]);
        }
        Self { original, spliced, continuations, line_starts: OnceLock::new() }
    }

    pub fn original(&self) -> &str {
        &self.original
    }

    /// The text that the lexer reads. Spans are offsets into this text.
    #[inline]
    pub fn spliced(&self) -> &str {
        if self.continuations.is_empty() { &self.original } else { &self.spliced }
    }

    /// Converts `offset` in [`spliced`](Self::spliced) to an offset in [`original`](Self::original).
    pub fn to_original_offset(&self, offset: u32) -> usize {
        let preceding_count = self.continuations.partition_point(|&(start, _)| start <= offset);
        let removed = preceding_count.checked_sub(1).map_or(0, |last| self.continuations[last].1);
        self.original.len().min((offset + removed) as usize)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.original.as_bytes());
            std::iter::once(0).chain(ends.map(|offset| offset as u32 + 1)).collect()
        })
    }

    /// Returns the zero-based index of the line that contains `offset` of the original text.
    pub fn find_line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset) - 1
    }

    pub fn get_line_range(&self, line: usize) -> Range<usize> {
        let start = |line| self.line_starts().get(line).map_or(self.original.len(), |&start| start as usize);
        start(line)..start(line + 1)
    }
}
