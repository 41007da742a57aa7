//! Diagnostics and their quick fixes.

use crate::error::{RequestError, RequestResult};
use crate::snapshot::{Snapshot, SourceFile};
use crate::tokens::find_word;
use crate::workspace::{View, Workspace};
use hlslc_driver::{self as driver, Severity, SourceRange};
use hlslc_preprocess::resolve_range;
use hlslc_support::Extent;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity,
    NumberOrString, TextEdit, Uri, WorkspaceEdit,
};
use std::ops::Range;

/// Returns the diagnostics of the document `uri`: those of a complete compile if there is one, else of the analysis.
pub fn collect_diagnostics(workspace: &mut Workspace, uri: &Uri) -> RequestResult<Vec<Diagnostic>> {
    let view = match workspace.get_view(uri) {
        Err(RequestError::Analysis(error)) => {
            let convert = |diagnostic| create_diagnostic(lsp_types::Range::default(), diagnostic);
            return Ok(error.diagnostics.iter().map(convert).collect());
        }
        view => view?,
    };
    let reported = workspace.get_document(uri)?.compile_diagnostics.as_ref();
    let reported = reported.unwrap_or(&view.snapshot.analysis.diagnostics);
    let mut diagnostics: Vec<_> =
        reported.iter().filter_map(|diagnostic| convert_diagnostic(&view, diagnostic)).collect();
    if let Some(reason) = &view.snapshot.configuration.fallback_reason {
        diagnostics.push(Diagnostic {
            severity: Some(DiagnosticSeverity::WARNING),
            source: Some("hlslc".into()),
            message: format!("using the default flags: {reason}"),
            ..Diagnostic::default()
        });
    }
    Ok(diagnostics)
}

fn create_diagnostic(range: lsp_types::Range, diagnostic: &driver::Diagnostic) -> Diagnostic {
    let is_error = diagnostic.severity == Severity::Error;
    Diagnostic {
        range,
        severity: Some(if is_error { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: diagnostic.warning.map(|name| NumberOrString::String(format!("-W{name}"))),
        source: Some("hlslc".into()),
        message: diagnostic.message.clone(),
        ..Diagnostic::default()
    }
}

fn locate_offset<'a>(snapshot: &'a Snapshot, location: &driver::Location) -> Option<(&'a SourceFile, usize)> {
    let file = snapshot.find_file_by_name(&location.file)?;
    let offset = file.source.get_line_range(location.line as usize - 1).start + location.column as usize - 1;
    if file.get_text().as_str().is_char_boundary(offset) { Some((file, offset)) } else { None }
}

fn locate_word<'a>(snapshot: &'a Snapshot, location: &driver::Location) -> Option<(&'a SourceFile, Range<usize>)> {
    let (file, offset) = locate_offset(snapshot, location)?;
    Some((file, offset..find_word(file.get_text().as_str(), offset).end))
}

fn locate_range<'a>(snapshot: &'a Snapshot, range: &SourceRange) -> Option<(&'a SourceFile, Range<usize>)> {
    let (file, start) = locate_offset(snapshot, &range.start)?;
    Some((file, start..locate_offset(snapshot, &range.end)?.1))
}

/// Returns the operand of the `#include` in the document that leads to `file`.
fn find_include_operand(view: &View, file: &SourceFile) -> Option<Range<usize>> {
    let map = &view.snapshot.analysis.unit.map;
    let mut id = file.id;
    loop {
        let operand = resolve_range(map, map.files[id].included_at, Extent::Token)?;
        if view.snapshot.get_file(operand.file).key == view.file.key {
            return Some(operand.bytes);
        }
        id = operand.file;
    }
}

/// Converts `diagnostic`, or returns `None` if it does not concern the document.
fn convert_diagnostic(view: &View, diagnostic: &driver::Diagnostic) -> Option<Diagnostic> {
    let snapshot = &*view.snapshot;
    let mut related = Vec::new();
    let mut message = diagnostic.message.clone();
    let mut first_note_range = None;
    for note in &diagnostic.notes {
        match note.location.as_ref().and_then(|location| locate_word(snapshot, location)) {
            Some((file, bytes)) => {
                if file.key == view.file.key {
                    first_note_range.get_or_insert(bytes.clone());
                }
                related.extend(file.to_location(bytes).map(|location| (location, note.message.clone())));
            }
            None if note.message.starts_with("included from ") => {}
            None => message += &format!("\n{}", note.message),
        }
    }
    let bytes = match diagnostic.range.as_ref().and_then(|range| locate_range(snapshot, range)) {
        Some((file, bytes)) if file.key == view.file.key => bytes,
        // An error in a header is shown at the instantiation or the `#include` that leads to it.
        Some((file, bytes)) if diagnostic.severity == Severity::Error => {
            let operand = find_include_operand(view, file);
            if operand.is_none() && file.get_uri().is_some() {
                return None;
            }
            message = format!("in '{}': {message}", file.path.file_name().unwrap_or_default().display());
            related.splice(0..0, file.to_location(bytes).map(|location| (location, "the error is here".into())));
            first_note_range.or(operand).unwrap_or_default()
        }
        None if view.file.id.index() == 0 => 0..0,
        _ => return None,
    };
    let related = related.into_iter().map(|(location, message)| DiagnosticRelatedInformation { location, message });
    Some(Diagnostic {
        message,
        related_information: Some(related.collect()),
        ..create_diagnostic(view.file.get_text().to_range(bytes), diagnostic)
    })
}

pub fn list_quick_fixes(workspace: &mut Workspace, parameters: CodeActionParams) -> RequestResult<Vec<CodeAction>> {
    let uri = parameters.text_document.uri;
    let view = workspace.get_view(&uri)?;
    let build_action = |diagnostic: &driver::Diagnostic| {
        let fix = diagnostic.fix.as_ref().or(diagnostic.suggestion.as_ref())?;
        let (file, bytes) = locate_range(&view.snapshot, &fix.range)?;
        let converted = convert_diagnostic(&view, diagnostic)?;
        let overlaps = converted.range.start.line <= parameters.range.end.line
            && parameters.range.start.line <= converted.range.end.line;
        if file.key != view.file.key || !overlaps {
            return None;
        }
        let title = match &file.get_text().as_str()[bytes.clone()] {
            "" => format!("Insert '{}'", fix.replacement),
            old_text => format!("Replace '{old_text}' with '{}'", fix.replacement),
        };
        let edit = TextEdit::new(file.get_text().to_range(bytes), fix.replacement.clone());
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![converted]),
            edit: Some(WorkspaceEdit::new([(uri.clone(), vec![edit])].into())),
            is_preferred: Some(diagnostic.fix.is_some()),
            ..CodeAction::default()
        })
    };
    Ok(view.snapshot.analysis.diagnostics.iter().filter_map(build_action).collect())
}
