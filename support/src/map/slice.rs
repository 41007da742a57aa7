//! Copies the files and macro expansions of one header from a source map into another.

use super::{Expansion, File, SourceMap, Span};
use crate::Symbol;

/// The size of a source map at one point.
#[derive(Clone, Copy)]
pub struct SourceMapMark {
    file_count: usize,
    expansion_count: usize,
    file_bytes: u32,
    expanded_bytes: u32,
}

/// The files and macro expansions that were added to a source map after a mark.
pub struct SourceMapSlice {
    start: SourceMapMark,
    files: Vec<File>,
    expansions: Vec<Expansion>,
    file_bytes: u32,
    expanded_bytes: u32,
}

/// Converts a span in a [`SourceMapSlice`] to a span in the source map that the slice was appended to.
#[derive(Clone, Copy)]
pub struct Relocation {
    file_delta: u32,
    expansion_delta: u32,
}

impl Relocation {
    #[inline]
    pub fn apply(self, span: Span) -> Span {
        Span(span.0.wrapping_add(if span.is_in_expansion() { self.expansion_delta } else { self.file_delta }))
    }
}

impl SourceMap {
    pub fn get_mark(&self) -> SourceMapMark {
        SourceMapMark {
            file_count: self.files.len(),
            expansion_count: self.expansions.len(),
            file_bytes: self.file_bytes,
            expanded_bytes: self.expanded_bytes,
        }
    }

    pub fn copy_slice(&self, start: SourceMapMark) -> SourceMapSlice {
        SourceMapSlice {
            start,
            files: self.files.values()[start.file_count..].to_vec(),
            expansions: self.expansions[start.expansion_count..].to_vec(),
            file_bytes: self.file_bytes - start.file_bytes,
            expanded_bytes: self.expanded_bytes - start.expanded_bytes,
        }
    }

    /// Returns whether the remaining span space is large enough for `slice`.
    pub fn can_append(&self, slice: &SourceMapSlice) -> bool {
        (self.file_bytes + slice.file_bytes).max(self.expanded_bytes + slice.expanded_bytes) < Span::FIRST_EXPANDED - 1
    }

    /// Appends `slice`, whose first file is included at `included_at`. `get_body_span` returns the span of the first
    /// body token of a macro that is defined outside the slice.
    pub fn append_slice(
        &mut self,
        slice: &SourceMapSlice,
        included_at: Span,
        get_body_span: impl Fn(Symbol) -> Span,
    ) -> Relocation {
        let relocation = Relocation {
            file_delta: self.file_bytes.wrapping_sub(slice.start.file_bytes),
            expansion_delta: self.expanded_bytes.wrapping_sub(slice.start.expanded_bytes),
        };
        for (index, file) in slice.files.iter().enumerate() {
            let included_at = if index == 0 { included_at } else { relocation.apply(file.included_at) };
            self.files.add(File { start: relocation.apply(file.start), included_at, ..file.clone() });
        }
        self.expansions.extend(slice.expansions.iter().map(|expansion| {
            let is_defined_inside = expansion.body.0 > slice.start.file_bytes;
            Expansion {
                start: relocation.apply(expansion.start),
                body: if is_defined_inside { relocation.apply(expansion.body) } else { get_body_span(expansion.name) },
                used_at: relocation.apply(expansion.used_at),
                name: expansion.name,
            }
        }));
        self.file_bytes += slice.file_bytes;
        self.expanded_bytes += slice.expanded_bytes;
        relocation
    }
}
