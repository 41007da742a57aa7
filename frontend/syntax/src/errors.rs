//! Converts parser errors to diagnostics.

use crate::classify::{Class, Terminal};
use hlslc_preprocess::{Kind, Token};
use hlslc_support::{Diagnostic, Names, Span};

type ParseError = lalrpop_util::ParseError<(), Terminal, Terminal>;

/// A syntax error and the index of the offending token.
pub(crate) struct SyntaxError {
    pub token_index: usize,
    pub diagnostic: Box<Diagnostic>,
}

/// Pairs of expected terminal and its description in diagnostics. The first matching entry is used.
const EXPECTATIONS: &[(&str, &str)] = &[
    ("return", "a statement"),
    ("cbuffer", "a declaration"),
    ("number", "an expression"),
    (";", "';'"),
    (")", "')'"),
    ("]", "']'"),
    ("}", "'}'"),
    (">", "'>'"),
    ("struct", "a type"),
    ("name", "an identifier"),
    (":", "':'"),
    ("while", "'while'"),
    ("{", "'{'"),
    ("(", "'('"),
    ("<", "'<'"),
];

pub(crate) fn convert_parse_error(
    error: ParseError,
    tokens: &[Token],
    token_index: usize,
    names: &Names,
) -> SyntaxError {
    let (actual, expected) = match error {
        ParseError::UnrecognizedToken { token: (_, token, _), expected } => (Some(token), expected),
        ParseError::ExtraToken { token: (_, token, _) } | ParseError::User { error: token } => (Some(token), vec![]),
        ParseError::UnrecognizedEof { expected, .. } => (None, expected),
        ParseError::InvalidToken { .. } => (None, vec![]),
    };
    // A terminal may span several tokens, so locate its first token by span.
    let token_index = actual
        .and_then(|terminal| tokens[..=token_index].iter().rposition(|token| token.span == terminal.span))
        .unwrap_or(token_index);
    let before = token_index.checked_sub(1).map_or(Span::NONE, |before| tokens[before].span);
    SyntaxError { token_index, diagnostic: build_diagnostic(actual, &expected, tokens[token_index], before, names) }
}

fn build_diagnostic(
    actual: Option<Terminal>,
    expected: &[String],
    token: Token,
    previous_span: Span,
    names: &Names,
) -> Box<Diagnostic> {
    let spelling = token.get_spelling(names);
    if actual.is_some_and(|terminal| terminal.class == Class::Invalid) {
        let message = match (token.kind, spelling) {
            (Kind::Name, "operator") => {
                "overloading a conversion or allocation operator is not supported in HLSL".to_owned()
            }
            (Kind::Name, _) => format!("'{spelling}' is a reserved keyword in HLSL"),
            (_, "\"" | "'") => format!("missing terminating {spelling} character"),
            (_, "\0") => "null character in source file; UTF-16 files require a byte-order mark".to_owned(),
            (_, "\u{FFFD}") => "invalid UTF-8 sequence in source file".to_owned(),
            _ => format!("unexpected character '{}'", spelling.escape_debug()),
        };
        return Diagnostic::error(token.span, message);
    }
    let is_expected = |terminal: &str| expected.iter().any(|candidate| candidate.trim_matches('"') == terminal);
    let description = EXPECTATIONS.iter().find(|(terminal, _)| is_expected(terminal)).map_or("", |entry| entry.1);
    match actual {
        None if is_expected("}") => Diagnostic::error(token.span, "expected '}' before end of file"),
        None if description.is_empty() => Diagnostic::error(token.span, "unexpected end of file"),
        None => Diagnostic::error(token.span, format!("expected {description} before end of file")),
        Some(_) if matches!(token.kind, Kind::Star | Kind::Amp) && is_expected("name") && !is_expected("infix") => {
            Diagnostic::error(token.span, "pointers and references are unsupported in HLSL")
        }
        Some(_) if description.is_empty() => Diagnostic::error(token.span, format!("unexpected token '{spelling}'")),
        // Report a missing semicolon at the last token of the previous line.
        Some(_) if description == "';'" && token.is_at_line_start() => {
            Diagnostic::error(previous_span, "expected ';' at end of statement or declaration")
        }
        Some(_) => Diagnostic::error(token.span, format!("expected {description} before '{spelling}'")),
    }
}
