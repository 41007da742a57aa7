//! Derives source ranges from spans by lexing the source again, so that tokens and syntax nodes need not store an end.

use crate::Kind;
use hlslc_support::{Extent, FileRange, SourceMap, SourceText, Span};
use logos::Logos;
use std::ops::Range;

/// Maximum byte length of an expression range. A longer expression is represented by one token.
const MAX_RANGE_BYTES: u32 = 4096;

/// Iterates over the tokens of `text` from `offset` of its spliced form, including newlines. The ranges are in the
/// original text.
pub fn iter_raw_tokens(text: &SourceText, offset: u32) -> impl Iterator<Item = (Kind, Range<usize>)> {
    let rest = text.spliced().get(offset as usize..).unwrap_or_default();
    Kind::lexer(rest).spanned().map(move |(kind, range)| {
        let start = text.to_original_offset(offset + range.start as u32);
        // Mapping the last byte excludes a line continuation that directly follows the token.
        let end = text.to_original_offset(offset + range.end as u32 - 1) + 1;
        (kind.unwrap_or(Kind::Stray), start..end)
    })
}

/// Returns the text that `extent` covers around `span`. A span in a macro expansion resolves to the invocation.
pub fn resolve_range(map: &SourceMap, span: Span, extent: Extent) -> Option<FileRange> {
    let (file, offset) = map.find_file_offset(span)?;
    let text = &map.files[file].text;
    if let Extent::Expression { first, last } = extent
        && let Some((first_file, first)) = map.find_file_offset(first)
        && let Some((last_file, last)) = map.find_file_offset(last)
        && (first_file, last_file) == (file, file)
        && (first..=last).contains(&offset)
        && last - first <= MAX_RANGE_BYTES
        && let Some(bytes) = find_balanced_range(text, first, last)
    {
        return Some(FileRange { file, bytes });
    }
    let start = text.to_original_offset(offset);
    let bytes = match iter_raw_tokens(text, offset).next() {
        Some((kind, range)) if range.start == start && kind != Kind::Newline => range,
        _ => start..start,
    };
    Some(FileRange { file, bytes })
}

/// Returns the range from the token at `first` to the token at `last`, extended until its brackets are balanced.
fn find_balanced_range(text: &SourceText, first: u32, last: u32) -> Option<Range<usize>> {
    let last = text.to_original_offset(last);
    let mut start = text.to_original_offset(first);
    let mut end = start;
    let mut depth = 0;
    for (kind, range) in iter_raw_tokens(text, first).take(MAX_RANGE_BYTES as usize) {
        // A `(` after the last token opens an empty argument list, or the arguments of a macro.
        if range.start > last && depth == 0 && kind != Kind::OpenParen {
            break;
        }
        match kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => depth += 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace if depth > 0 => depth -= 1,
            Kind::CloseParen => start = text.original()[..start].trim_end().strip_suffix('(')?.len(),
            Kind::Semicolon => return None,
            _ => {}
        }
        end = range.end;
    }
    if depth == 0 { Some(start..end) } else { None }
}
