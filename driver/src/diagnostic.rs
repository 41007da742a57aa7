//! The public error and warning types.

use std::fmt;
use std::path::PathBuf;

use hlslc_preprocess::{Unit, resolve_range};
use hlslc_support::{Extent, FileRange, FixKind, Position, Severity, SourceMap, Span, limits};

/// A source location. Lines and columns are 1-based and respect `#line` directives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The path that the file was resolved to.
    pub file: String,
    /// The 1-based line number.
    pub line: u32,
    /// The 1-based byte offset within the line.
    pub column: u32,
}

impl Location {
    fn from_span(span: Span, map: &SourceMap) -> Option<Self> {
        map.resolve_position(span).map(Self::from_position)
    }

    fn from_position(position: Position) -> Self {
        Self { file: position.name.to_owned(), line: position.line, column: position.column }
    }
}

/// A range of source text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceRange {
    /// The location of the first byte.
    pub start: Location,
    /// The location after the last byte.
    pub end: Location,
}

impl SourceRange {
    fn from_file_range(FileRange { file, bytes }: FileRange, map: &SourceMap) -> Self {
        let [start, end] =
            [bytes.start, bytes.end].map(|offset| Location::from_position(map.get_position(file, offset)));
        Self { start, end }
    }
}

/// A source edit that resolves a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    /// The text to replace. It is empty for an insertion.
    pub range: SourceRange,
    /// The new text.
    pub replacement: String,
}

impl Fix {
    /// Returns `None` if a macro expansion or a `#line` directive hides the location of `fix`.
    fn resolve(fix: &hlslc_support::Fix, map: &SourceMap) -> Option<Self> {
        let position = map.resolve_position(fix.span)?;
        let file = &map.files[position.file];
        let physical_line = file.text.find_line_index(position.offset) as u32 + 1;
        if map.find_expansion(fix.span).is_some() || (position.name, position.line) != (&*file.name, physical_line) {
            return None;
        }
        let mut range = resolve_range(map, fix.span, Extent::Token)?;
        if fix.kind == FixKind::InsertAfterToken {
            range.bytes.start = range.bytes.end;
        }
        Some(Self { range: SourceRange::from_file_range(range, map), replacement: fix.text.clone() })
    }
}

/// A note attached to a diagnostic, such as a step of a macro expansion backtrace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    /// The text of the note.
    pub message: String,
    /// The source location that the note refers to.
    pub location: Option<Location>,
}

/// An error or a warning. [`Display`](fmt::Display) formats it as the command line does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether this is an error or a warning.
    pub severity: Severity,
    /// The single-line message.
    pub message: String,
    /// The warning's name in `-W` flags.
    pub warning: Option<&'static str>,
    /// The source location, or `None` if there is none, as for invalid options.
    pub location: Option<Location>,
    /// The token or expression that the diagnostic is about. It contains [`location`](Self::location).
    pub range: Option<SourceRange>,
    /// An edit that is certain to be correct, such as the insertion of a missing `;`.
    pub fix: Option<Fix>,
    /// An edit that needs confirmation, such as a spelling correction.
    pub suggestion: Option<Fix>,
    /// The attached notes.
    pub notes: Vec<Note>,
    /// `file:line:column: error: message`, followed by a source excerpt and a trailing newline.
    pub rendered: String,
}

impl Diagnostic {
    /// Creates a diagnostic that has no source location.
    pub fn without_location(severity: Severity, message: String) -> Self {
        let label = if severity == Severity::Error { "error" } else { "warning" };
        let rendered = format!("{label}: {message}\n");
        Self {
            severity,
            message,
            warning: None,
            location: None,
            range: None,
            fix: None,
            suggestion: None,
            notes: Vec::new(),
            rendered,
        }
    }

    /// Returns [`rendered`](Self::rendered) with the location as `file(line,column)`, which Visual Studio parses.
    pub fn to_msvc_string(&self) -> String {
        let Some(Location { file, line, column }) = &self.location else { return self.rendered.clone() };
        let rest = self.rendered.strip_prefix(&format!("{file}:{line}:{column}"));
        format!("{file}({line},{column}){}", rest.unwrap_or(&self.rendered))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.rendered)
    }
}

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A flag is unknown or has an invalid value, or the options are incomplete or contradictory.
    InvalidOptions,
    /// The main source could not be read.
    Io,
    /// The shader has an error, such as a missing include, or the target does not support it.
    InvalidSource,
    /// A compiled input, such as a library, is damaged or is not of the required kind.
    InvalidBinary,
    /// The libraries cannot be linked.
    Link,
    /// A bug in the compiler, or a panic in the caller's [`Files`](crate::Files).
    Internal,
    /// An error that was created with [`Error::new`].
    Other,
}

/// A failed compile. [`Display`](fmt::Display) renders all its diagnostics.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The category of the error.
    pub kind: ErrorKind,
    /// The errors and warnings in the order reported. At least one is an error.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were read. Modifying one of them may fix the error.
    pub files: Vec<PathBuf>,
    /// The paths that were searched but did not exist.
    pub missing_files: Vec<PathBuf>,
}

impl Error {
    /// Creates an error of kind [`ErrorKind::Other`] with `message` and no source location.
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_kind(ErrorKind::Other, message)
    }

    /// Creates an error of `kind` with `message` and no source location.
    pub fn with_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        let diagnostics = vec![Diagnostic::without_location(Severity::Error, message.into())];
        Self { kind, diagnostics, files: Vec::new(), missing_files: Vec::new() }
    }

    /// Returns the first diagnostic with error severity.
    pub fn get_first_error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|diagnostic| diagnostic.fmt(formatter))
    }
}

/// Delegates to `Display`, so that `unwrap` and `fn main() -> Result` print readable diagnostics.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Error {}

/// Applies the `-W` flags and warning pragmas to `reported`, and renders the diagnostics that are not suppressed.
pub(crate) fn resolve_diagnostics(
    reported: &[hlslc_support::Diagnostic],
    unit: &Unit,
    use_color: bool,
) -> Vec<Diagnostic> {
    let map = &unit.map;
    let mut list = Vec::new();
    let mut warnings = hlslc_support::Set::default();
    for diagnostic in reported {
        let severity = match diagnostic.warning {
            None => Severity::Error,
            Some(warning) => match unit.pragmas.get_state_at(diagnostic.span, map).warnings.severity(warning) {
                Some(Severity::Warning) if warnings.len() >= limits::MAX_WARNINGS => continue,
                Some(_) if list.len() >= 2 * limits::MAX_WARNINGS => continue,
                // Template instantiation can report the same warning many times.
                Some(severity) if warnings.insert((diagnostic.span, &diagnostic.message)) => severity,
                _ => continue,
            },
        };
        let mut full = diagnostic.clone();
        full.notes.extend(map.build_backtrace(full.span, &unit.names));
        let rendered = hlslc_support::render_diagnostic(map, &full, severity, use_color, |span, extent| {
            resolve_range(map, span, extent)
        });
        let (fix, suggestion) = match &full.fix {
            Some(fix) if fix.is_certain => (Fix::resolve(fix, map), None),
            Some(fix) => (None, Fix::resolve(fix, map)),
            None => (None, None),
        };
        let note =
            |note: hlslc_support::Note| Note { location: Location::from_span(note.span, map), message: note.message };
        list.push(Diagnostic {
            severity,
            warning: full.warning.map(|warning| warning.name()),
            location: Location::from_span(full.span, map),
            range: resolve_range(map, full.span, full.extent).map(|range| SourceRange::from_file_range(range, map)),
            fix,
            suggestion,
            message: full.message,
            notes: full.notes.into_iter().map(note).collect(),
            rendered,
        });
    }
    list
}
