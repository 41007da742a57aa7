//! Rename. The edit is rejected unless every name keeps its meaning.

use super::navigation::{ResolvedReference, SearchResult, Target, search_references};
use crate::error::{RequestError, RequestResult};
use crate::files::Buffer;
use crate::snapshot::Snapshot;
use crate::text::IndexedText;
use crate::tokens::{find_word, tokenize};
use crate::workspace::Workspace;
use hlslc_driver::Severity;
use hlslc_preprocess::Kind;
use hlslc_sema::index::Role;
use hlslc_support::Map;
use lsp_types::{Range, RenameParams, TextDocumentPositionParams, TextEdit, WorkspaceEdit};
use std::sync::Arc;

pub fn prepare_rename(workspace: &mut Workspace, position: TextDocumentPositionParams) -> RequestResult<Option<Range>> {
    let Target { view, word, occurrences } = Target::new(workspace, &position)?;
    Ok(if occurrences.is_empty() { None } else { Some(view.file.get_text().to_range(word)) })
}

/// Returns the edit, and a warning if inactive code contains the old name.
pub fn rename_entity(
    workspace: &mut Workspace,
    parameters: RenameParams,
) -> RequestResult<(WorkspaceEdit, Option<String>)> {
    let new_name = parameters.new_name;
    if !matches!(&tokenize(&new_name)[..], [token] if token.kind == Kind::Name && token.text == new_name) {
        return Err(RequestError::InvalidIdentifier(new_name));
    }
    let target = Target::new(workspace, &parameters.text_document_position)?;
    let old_name = target.get_name();
    let SearchResult { references, inactive_count } = search_references(workspace, &target)?;
    let mut changes = Vec::new();
    let mut buffers = workspace.buffers.clone();
    for file_references in references.chunk_by(|first, second| first.file.key == second.file.key) {
        let file = &file_references[0].file;
        let uri = file.get_uri().ok_or_else(|| RequestError::BuiltInName(old_name.to_owned()))?;
        let text = file.get_text();
        let mut edits = Vec::new();
        let mut new_text = String::new();
        let mut copied_length = 0;
        for &ResolvedReference { offset, .. } in file_references {
            let word = find_word(text.as_str(), offset);
            if text.as_str()[word.clone()] != *old_name || word.start != offset {
                return Err(RequestError::PastedName(old_name.to_owned()));
            }
            new_text.extend([&text.as_str()[copied_length..offset], &new_name]);
            copied_length = word.end;
            edits.push(TextEdit::new(text.to_range(word), new_name.clone()));
        }
        new_text += &text.as_str()[copied_length..];
        let text = Arc::new(IndexedText::new(new_text, workspace.encoding));
        buffers.insert(file.key.clone(), Buffer { uri: None, text });
        changes.push((uri, edits));
    }

    let snapshot = &target.view.snapshot;
    let renamed = workspace.analyze_buffers(snapshot.configuration.clone(), &buffers, None)?;
    if count_errors(&renamed) > count_errors(snapshot) || number_declarations(&renamed) != number_declarations(snapshot)
    {
        return Err(RequestError::NameConflict(new_name));
    }
    let warning = (inactive_count > 0).then(|| {
        format!("'{old_name}' was not renamed in inactive '#if' regions, where it occurs {inactive_count} more time(s)")
    });
    Ok((WorkspaceEdit::new(changes.into_iter().collect()), warning))
}

fn count_errors(snapshot: &Snapshot) -> usize {
    snapshot.analysis.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
}

/// Returns for each resolved name the ordinal of its declaration. A rename that captures a name changes the result.
fn number_declarations(snapshot: &Snapshot) -> Vec<usize> {
    let mut ordinals = Map::default();
    let resolved = snapshot.iter_occurrences().filter(|occurrence| occurrence.role != Role::Candidate);
    resolved
        .map(|occurrence| {
            let next_ordinal = ordinals.len();
            *ordinals.entry(occurrence.declaration).or_insert(next_ordinal)
        })
        .collect()
}
