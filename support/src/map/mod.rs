//! Spans, and the source map that resolves a span to a file, a line and a macro expansion stack.

use crate::{Arena, Id, SourceText, Symbol};
use std::ops::Range;
use std::sync::Arc;

mod slice;

pub use slice::{Relocation, SourceMapMark, SourceMapSlice};

/// The start location of a token. Each file inclusion and each macro expansion owns a range of spans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub u32);

impl Span {
    /// An invalid source location.
    pub const NONE: Span = Span(0);
    const FIRST_EXPANDED: u32 = 1 << 30;
    /// This bit is never set in a span, so a handle that wraps a span may use it as a tag.
    pub const END: u32 = 1 << 31;

    /// Whether the token comes from the body of a macro.
    #[inline]
    pub fn is_in_expansion(self) -> bool {
        self.0 >= Span::FIRST_EXPANDED
    }

    #[inline]
    pub fn with_offset(self, bytes: u32) -> Span {
        Span(self.0 + bytes)
    }
}

pub type FileId = Id<File>;

/// One inclusion of a file.
#[derive(Clone)]
pub struct File {
    pub name: Arc<str>,
    pub text: Arc<SourceText>,
    pub start: Span,
    pub included_at: Span,
    /// For each `#line` directive: the zero-based index of the first line it applies to, that line's presumed number,
    /// and the presumed file name.
    line_directives: Vec<(usize, u32, Arc<str>)>,
}

/// One macro expansion.
#[derive(Clone, Copy)]
pub struct Expansion {
    start: Span,
    /// The first token of the macro's body.
    body: Span,
    pub used_at: Span,
    pub name: Symbol,
}

/// A presumed source location. Lines and columns are one-based and honor `#line`.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub file: FileId,
    pub name: &'a str,
    pub line: u32,
    pub column: u32,
    /// The byte offset in the file's original text.
    pub offset: usize,
}

/// A range of bytes in the original text of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct FileRange {
    pub file: FileId,
    pub bytes: Range<usize>,
}

#[derive(Default)]
pub struct SourceMap {
    pub files: Arena<File>,
    expansions: Vec<Expansion>,
    file_bytes: u32,
    expanded_bytes: u32,
}

impl SourceMap {
    /// The total size of all added files, counting each inclusion separately.
    pub fn file_bytes(&self) -> usize {
        self.file_bytes as usize
    }

    /// Adds one inclusion of a file. Returns `None` if the span space is exhausted.
    pub fn add_file(&mut self, name: Arc<str>, text: Arc<SourceText>, included_at: Span) -> Option<FileId> {
        let start = Span(self.file_bytes + 1);
        let end = start.0.checked_add(text.spliced().len().try_into().ok()?)?;
        self.file_bytes = Some(end).filter(|&end| end < Span::FIRST_EXPANDED - 1)?;
        Some(self.files.add(File { name, text, start, included_at, line_directives: Vec::new() }))
    }

    /// Returns the span that represents `body` in this expansion, or `None` if the span space is exhausted.
    #[inline]
    pub fn add_expansion(&mut self, name: Symbol, used_at: Span, body: Span, bytes: u32) -> Option<Span> {
        let start = Span(Span::FIRST_EXPANDED + self.expanded_bytes);
        self.expanded_bytes = Some(self.expanded_bytes + bytes + 1).filter(|&end| end < Span::FIRST_EXPANDED)?;
        self.expansions.push(Expansion { start, body, used_at, name });
        Some(start)
    }

    /// Applies the `#line` directive at `span`.
    pub fn apply_line_directive(&mut self, span: Span, line: u32, name: Option<&str>) {
        let Some(position) = self.resolve_position(span) else { return };
        let file = position.file;
        let offset = position.offset;
        let name = name.unwrap_or(position.name).into();
        let file = &mut self.files[file];
        file.line_directives.push((file.text.find_line_index(offset) + 1, line, name));
    }

    /// Returns the macro expansion that contains `span`, and the token's spelling location in the macro body.
    pub fn find_expansion(&self, span: Span) -> Option<(&Expansion, Span)> {
        if !span.is_in_expansion() {
            return None;
        }
        let expansion = &self.expansions[self.expansions.partition_point(|expansion| expansion.start <= span) - 1];
        Some((expansion, expansion.body.with_offset(span.0 - expansion.start.0)))
    }

    /// Returns the file location of the outermost macro invocation that produced `span`.
    pub fn get_expansion_span(&self, mut span: Span) -> Span {
        while let Some((expansion, _)) = self.find_expansion(span) {
            span = expansion.used_at;
        }
        span
    }

    /// Returns the location where the token at `span` is written: in a macro body, or `span` itself.
    pub fn get_spelling_span(&self, span: Span) -> Span {
        self.find_expansion(span).map_or(span, |(_, spelling)| spelling)
    }

    /// Returns the file that contains the expansion location of `span`, and the offset in its spliced text.
    pub fn find_file_offset(&self, span: Span) -> Option<(FileId, u32)> {
        let span = self.get_expansion_span(span);
        let file = Id::new(self.files.values().partition_point(|file| file.start <= span).checked_sub(1)?);
        Some((file, span.0 - self.files[file].start.0))
    }

    pub fn resolve_position(&self, span: Span) -> Option<Position<'_>> {
        let (file, offset) = self.find_file_offset(span)?;
        Some(self.get_position(file, self.files[file].text.to_original_offset(offset)))
    }

    /// Returns the position of `offset` in the original text of the file `id`.
    pub fn get_position(&self, id: FileId, offset: usize) -> Position<'_> {
        let file = &self.files[id];
        let index = file.text.find_line_index(offset);
        let (name, line) = file.get_presumed_line(index);
        let column = (offset - file.text.get_line_range(index).start) as u32 + 1;
        Position { file: id, name, line, column, offset }
    }
}

impl File {
    /// Returns the presumed file name and line number of line `index`, after applying `#line`.
    pub fn get_presumed_line(&self, index: usize) -> (&str, u32) {
        match self.line_directives.partition_point(|directive| directive.0 <= index).checked_sub(1) {
            Some(last) => {
                let (first, number, name) = &self.line_directives[last];
                (name, number.saturating_add((index - first) as u32))
            }
            None => (&self.name, index as u32 + 1),
        }
    }
}
