//! Signature help. The enclosing call is found by bracket matching, so it need not be complete.

use super::describe::Signature;
use crate::error::RequestResult;
use crate::tokens::{RawToken, get_depth_change, tokenize};
use crate::workspace::{View, Workspace};
use hlslc_preprocess::Kind;
use hlslc_sema::index::{Referent, Role};
use lsp_types::{ParameterInformation, ParameterLabel, SignatureHelp, SignatureHelpParams, SignatureInformation};

/// Maximum number of enclosing parentheses that are tested for a callee.
const MAX_ENCLOSING_CALLS: usize = 8;

pub fn find_signatures(
    workspace: &mut Workspace,
    parameters: SignatureHelpParams,
) -> RequestResult<Option<SignatureHelp>> {
    let position = parameters.text_document_position_params;
    let view = workspace.get_view(&position.text_document.uri)?;
    let text = view.file.get_text();
    let tokens = tokenize(&text.as_str()[..text.to_offset(position.position)]);
    let mut tokens = &tokens[..];
    for _ in 0..MAX_ENCLOSING_CALLS {
        let Some((open_index, argument_index)) = find_open_parenthesis(tokens) else { break };
        tokens = &tokens[..open_index];
        if let Some(help) = find_callee(tokens).and_then(|callee| describe_call(&view, callee, argument_index)) {
            return Ok(Some(help));
        }
    }
    Ok(None)
}

/// Returns the index of the innermost unclosed `(` of the last statement in `tokens`, and the commas since.
fn find_open_parenthesis(tokens: &[RawToken]) -> Option<(usize, usize)> {
    let mut depth = 0;
    let mut comma_count = 0;
    for (index, token) in tokens.iter().enumerate().rev() {
        match token.kind {
            Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace => return None,
            Kind::OpenParen if depth == 0 => return Some((index, comma_count)),
            Kind::OpenBracket if depth == 0 => comma_count = 0,
            Kind::Comma if depth == 0 => comma_count += 1,
            kind => depth += get_depth_change(kind),
        }
    }
    None
}

/// Returns the name that ends `tokens`, before any template arguments.
fn find_callee<'a>(tokens: &'a [RawToken<'a>]) -> Option<&'a RawToken<'a>> {
    let mut depth = 0;
    let is_outside_arguments = |token: &&RawToken| {
        let was_outside = depth == 0;
        depth += match token.kind {
            Kind::Greater => 1,
            Kind::ShiftRight => 2,
            Kind::Less => -1,
            _ => 0,
        };
        was_outside && depth == 0
    };
    let mut statement = tokens.iter().rev().take_while(|token| token.kind != Kind::Semicolon);
    statement.find(is_outside_arguments).filter(|token| token.kind == Kind::Name)
}

fn describe_call(view: &View, callee: &RawToken, argument_index: usize) -> Option<SignatureHelp> {
    let snapshot = &*view.snapshot;
    let mut signatures = Vec::new();
    let mut resolved = None;
    let occurrences = snapshot.find_occurrences_at(&view.file, callee.range.clone());
    for occurrence in &occurrences {
        let Some(referent) = occurrence.referent else { continue };
        let candidates = snapshot.collect_signatures(callee.text, occurrence.declaration, referent);
        match (occurrence.role, referent) {
            (Role::Use, Referent::Function(_)) => resolved = candidates.into_iter().next(),
            (Role::Candidate, _) => {
                for candidate in candidates {
                    if !signatures.contains(&candidate) {
                        signatures.push(candidate);
                    }
                }
            }
            _ => {}
        }
    }
    // An unterminated macro invocation has no occurrence, so macros are found by name.
    if occurrences.iter().all(|occurrence| occurrence.referent.is_none()) {
        let definitions = &snapshot.get_macros().definitions;
        let mut references = occurrences.iter().copied().chain(snapshot.iter_occurrences_of(callee.text));
        let parameters =
            references.find_map(|reference| definitions.get(&reference.declaration)?.parameters.as_ref())?;
        let parameters = parameters.iter().map(|&name| snapshot.get_name(name).replace("__VA_ARGS__", "...")).collect();
        signatures.push(Signature { prefix: callee.text.to_owned(), parameters });
    }
    if signatures.is_empty() {
        return None;
    }
    let accepts_argument = |signature: &Signature| signature.parameters.len() > argument_index;
    let resolved_index = signatures.iter().position(|signature| Some(signature) == resolved.as_ref());
    let active_index = resolved_index.or_else(|| signatures.iter().position(accepts_argument)).unwrap_or(0);
    Some(SignatureHelp {
        signatures: signatures.iter().map(convert_signature).collect(),
        active_signature: Some(active_index as u32),
        active_parameter: Some(argument_index as u32),
    })
}

fn convert_signature(signature: &Signature) -> SignatureInformation {
    let count_units = |text: &str| text.encode_utf16().count() as u32;
    let mut start = count_units(&signature.prefix) + count_units("(");
    let mut parameters = Vec::new();
    for parameter in &signature.parameters {
        let end = start + count_units(parameter);
        parameters
            .push(ParameterInformation { label: ParameterLabel::LabelOffsets([start, end]), documentation: None });
        start = end + count_units(", ");
    }
    SignatureInformation {
        label: signature.to_string(),
        documentation: None,
        parameters: Some(parameters),
        active_parameter: None,
    }
}
