//! Text rendering of diagnostics: a machine-readable header line followed by a source excerpt.

use crate::{Diagnostic, Extent, FileId, FileRange, Names, Note, Position, Severity, SourceMap, Span};
use codespan_reporting::diagnostic::{self as report, Label};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{Chars, Config, emit_to_write_style};
use std::ops::Range;

/// Maximum line length for an excerpt. Longer lines are usually generated and would obscure the message.
const MAX_EXCERPT_LENGTH: usize = 400;
const MAX_BACKTRACE_NOTES: usize = 8;

impl<'a> Files<'a> for SourceMap {
    type FileId = FileId;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: FileId) -> Result<&'a str, Error> {
        Ok(&self.files[id].name)
    }

    fn source(&'a self, id: FileId) -> Result<&'a str, Error> {
        Ok(self.files[id].text.original())
    }

    fn line_index(&'a self, id: FileId, offset: usize) -> Result<usize, Error> {
        Ok(self.files[id].text.find_line_index(offset))
    }

    fn line_range(&'a self, id: FileId, line: usize) -> Result<Range<usize>, Error> {
        Ok(self.files[id].text.get_line_range(line))
    }
}

impl SourceMap {
    /// Returns notes for the macro expansions and `#include`s that lead to `span`, innermost first.
    pub fn build_backtrace(&self, mut span: Span, names: &Names) -> Vec<Note> {
        let mut notes = Vec::new();
        while let Some((expansion, in_body)) = self.find_expansion(span) {
            if notes.len() < MAX_BACKTRACE_NOTES {
                let message = format!("expanded from macro '{}'", &names[expansion.name]);
                notes.push(Note { span: in_body, message });
            }
            span = expansion.used_at;
        }
        while let Some(includer) = self.resolve_position(span).map(|position| self.files[position.file].included_at) {
            span = includer;
            if notes.len() < MAX_BACKTRACE_NOTES
                && let Some(Position { name, line, .. }) = self.resolve_position(span)
            {
                notes.push(Note { span: Span::NONE, message: format!("included from {name}:{line}") });
            }
        }
        notes
    }

    /// Returns the part of `range` on the line of `span`, or `None` if that line exceeds `MAX_EXCERPT_LENGTH`.
    fn clip_to_line(&self, span: Span, range: FileRange) -> Option<FileRange> {
        let text = &self.files[range.file].text;
        let line = text.get_line_range(text.find_line_index(self.resolve_position(span)?.offset));
        if line.len() > MAX_EXCERPT_LENGTH {
            return None;
        }
        let line_text = &text.original()[line.clone()];
        let start = range.bytes.start.max(line.end - line_text.trim_ascii_start().len());
        let end = range.bytes.end.min(line.start + line_text.trim_ascii_end().len());
        Some(FileRange { file: range.file, bytes: start.min(end)..end })
    }
}

/// Renders `diagnostic`, with ANSI colors if `color` is set. `resolve_range` returns the text to underline.
pub fn render_diagnostic(
    map: &SourceMap,
    diagnostic: &Diagnostic,
    severity: Severity,
    color: bool,
    resolve_range: impl Fn(Span, Extent) -> Option<FileRange>,
) -> String {
    let mut output = report::Diagnostic::new(match severity {
        Severity::Error => report::Severity::Error,
        Severity::Warning => report::Severity::Warning,
    });
    output.message = match diagnostic.warning {
        Some(warning) => format!("{} [-W{}]", diagnostic.message, warning.name()),
        None => diagnostic.message.clone(),
    };
    let excerpt = |span, extent| map.clip_to_line(span, resolve_range(span, extent)?);
    output
        .labels
        .extend(excerpt(diagnostic.span, diagnostic.extent).map(|range| Label::primary(range.file, range.bytes)));
    for note in &diagnostic.notes {
        match excerpt(note.span, Extent::Token) {
            Some(range) => output.labels.push(Label::secondary(range.file, range.bytes).with_message(&note.message)),
            None => output.notes.push(note.message.clone()),
        }
    }

    let mut buffer = if color { Buffer::ansi() } else { Buffer::no_color() };
    let config = Config { chars: Chars::ascii(), ..Config::default() };
    emit_to_write_style(&mut buffer, &config, map, &output).expect("every label refers to a line in the source map");
    let location = map
        .resolve_position(diagnostic.span)
        .map(|position| format!("{}:{}:{}: ", position.name, position.line, position.column));
    location.unwrap_or_default() + &String::from_utf8_lossy(buffer.as_slice())
}
