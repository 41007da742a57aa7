//! Semantic tokens. Inactive `#if` regions are reported as comments, which every editor can display.

use super::describe::Category;
use crate::error::RequestResult;
use crate::snapshot::{Occurrence, Snapshot};
use crate::tokens::{iter_keywords, tokenize};
use crate::workspace::{View, Workspace};
use hlslc_preprocess::Kind;
use hlslc_sema::Modifiers;
use hlslc_sema::index::{Referent, Role};
use hlslc_support::{Map, Set, Span};
use lsp_types::{
    Position, SemanticToken, SemanticTokenModifier, SemanticTokenType, SemanticTokens, SemanticTokensLegend,
    SemanticTokensParams,
};
use std::ops::Range;

const TOKEN_TYPES: [SemanticTokenType; 15] = [
    SemanticTokenType::NAMESPACE,
    SemanticTokenType::TYPE,
    SemanticTokenType::STRUCT,
    SemanticTokenType::ENUM,
    SemanticTokenType::PARAMETER,
    SemanticTokenType::VARIABLE,
    SemanticTokenType::PROPERTY,
    SemanticTokenType::ENUM_MEMBER,
    SemanticTokenType::FUNCTION,
    SemanticTokenType::METHOD,
    SemanticTokenType::MACRO,
    SemanticTokenType::KEYWORD,
    SemanticTokenType::NUMBER,
    SemanticTokenType::STRING,
    SemanticTokenType::COMMENT,
];

/// The order matches the bits that [`compute_modifiers`] sets.
const TOKEN_MODIFIERS: [SemanticTokenModifier; 3] =
    [SemanticTokenModifier::DECLARATION, SemanticTokenModifier::READONLY, SemanticTokenModifier::DEFAULT_LIBRARY];

pub fn get_legend() -> SemanticTokensLegend {
    SemanticTokensLegend { token_types: TOKEN_TYPES.to_vec(), token_modifiers: TOKEN_MODIFIERS.to_vec() }
}

fn get_token_type(category: Category) -> SemanticTokenType {
    match category {
        Category::Macro => SemanticTokenType::MACRO,
        Category::Namespace | Category::Buffer => SemanticTokenType::NAMESPACE,
        Category::Struct => SemanticTokenType::STRUCT,
        Category::Enum => SemanticTokenType::ENUM,
        Category::Type => SemanticTokenType::TYPE,
        Category::Parameter => SemanticTokenType::PARAMETER,
        Category::Variable | Category::Constant => SemanticTokenType::VARIABLE,
        Category::Enumerator => SemanticTokenType::ENUM_MEMBER,
        Category::Field => SemanticTokenType::PROPERTY,
        Category::Function => SemanticTokenType::FUNCTION,
        Category::Method => SemanticTokenType::METHOD,
    }
}

fn compute_modifiers(snapshot: &Snapshot, occurrence: &Occurrence) -> u32 {
    let variable = occurrence.referent.and_then(|referent| snapshot.get_variable(referent));
    let is_const = variable.is_some_and(|variable| variable.modifiers.contains(Modifiers::CONST))
        || matches!(occurrence.referent, Some(Referent::Constant(..)));
    u32::from(occurrence.role == Role::Declaration)
        | u32::from(is_const) << 1
        | u32::from(occurrence.declaration == Span::NONE) << 2
}

pub fn classify_tokens(workspace: &mut Workspace, parameters: SemanticTokensParams) -> RequestResult<SemanticTokens> {
    let View { snapshot, file } = workspace.get_view(&parameters.text_document.uri)?;
    let text = file.get_text();
    let mut occurrences: Map<usize, Occurrence> = Map::default();
    let mut type_declarations = Set::default();
    for occurrence in snapshot.iter_occurrences() {
        if let Some(offset) = snapshot.find_offset_in_file(occurrence.span, &file.key) {
            let entry = occurrences.entry(offset).or_insert(occurrence);
            if occurrence.role < entry.role {
                *entry = occurrence;
            }
            if occurrence.referent == Some(Referent::UnresolvedType) {
                type_declarations.insert(occurrence.declaration);
            }
        }
    }

    let inactive_ranges: Vec<_> = snapshot.iter_inactive_ranges(&file).collect();
    let mut classified: Vec<(Range<usize>, SemanticTokenType, u32)> = Vec::new();
    classified.extend(inactive_ranges.iter().map(|range| (range.clone(), SemanticTokenType::COMMENT, 0)));
    let keywords: Set<&str> = iter_keywords(&snapshot.analysis.unit.names).collect();
    let is_inactive = |offset: usize| {
        let next_range = inactive_ranges.get(inactive_ranges.partition_point(|range| range.end <= offset));
        next_range.is_some_and(|range| range.contains(&offset))
    };
    let tokens = tokenize(text.as_str());
    // The lexer skips comments, so they are the text between tokens from its first `/`.
    let gap_starts = [0].into_iter().chain(tokens.iter().map(|token| token.range.end));
    let gap_ends = tokens.iter().map(|token| token.range.start).chain([text.as_str().len()]);
    for (start, end) in gap_starts.zip(gap_ends) {
        if let Some(offset) = text.as_str()[start..end].find('/')
            && !is_inactive(start + offset)
        {
            classified.push((start + offset..end, SemanticTokenType::COMMENT, 0));
        }
    }
    let mut follows_hash = false;
    for token in tokens {
        let is_directive_name = std::mem::replace(&mut follows_hash, token.is_in_directive && token.kind == Kind::Hash);
        let (token_type, modifiers) = match (token.kind, occurrences.get(&token.range.start)) {
            _ if is_inactive(token.range.start) => continue,
            // A type parameter of an uninstantiated template is known to be a type only at its declaration.
            (Kind::Name, Some(occurrence))
                if occurrence.referent == Some(Referent::UnresolvedVariable)
                    && occurrence.declaration != Span::NONE
                    && type_declarations.contains(&occurrence.declaration) =>
            {
                (SemanticTokenType::TYPE, 0)
            }
            (Kind::Name, Some(occurrence)) => (
                get_token_type(snapshot.classify_referent(occurrence.referent)),
                compute_modifiers(&snapshot, occurrence),
            ),
            (Kind::Name, None) if is_directive_name || keywords.contains(token.text) => (SemanticTokenType::KEYWORD, 0),
            (Kind::Hash, _) => (SemanticTokenType::KEYWORD, 0),
            (Kind::Number, _) => (SemanticTokenType::NUMBER, 0),
            (Kind::String | Kind::Character, _) => (SemanticTokenType::STRING, 0),
            _ => continue,
        };
        classified.push((token.range, token_type, modifiers));
    }
    classified.sort_by_key(|token| token.0.start);

    let mut data = Vec::new();
    let mut previous = Position::default();
    for (bytes, token_type, token_modifiers_bitset) in classified {
        let token_type =
            TOKEN_TYPES.iter().position(|known| *known == token_type).expect("the legend is complete") as u32;
        // A token cannot span lines.
        for line in text.find_line(bytes.start)..=text.find_line(bytes.end) {
            let line = text.get_line_range(line);
            let bytes = bytes.start.max(line.start)..bytes.end.min(line.end);
            if text.as_str().get(bytes.clone()).is_none_or(|part| part.trim().is_empty()) {
                continue;
            }
            let lsp_types::Range { start, end } = text.to_range(bytes);
            let delta_line = start.line - previous.line;
            let delta_start = if delta_line == 0 { start.character - previous.character } else { start.character };
            let length = end.character - start.character;
            data.push(SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset });
            previous = start;
        }
    }
    Ok(SemanticTokens { result_id: None, data })
}
