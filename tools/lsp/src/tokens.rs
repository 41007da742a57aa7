//! The unpreprocessed tokens of a document, for requests that depend on the text around a position.

use crate::files::replace_byte_order_mark;
use hlslc_preprocess::{Kind, iter_raw_tokens};
use hlslc_support::{Names, SourceText, sym};
use std::ops::Range;

pub struct RawToken<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub range: Range<usize>,
    /// Whether the token is part of a preprocessor directive.
    pub is_in_directive: bool,
}

/// Returns the tokens of `text`, without newlines.
pub fn tokenize(text: &str) -> Vec<RawToken<'_>> {
    let source = SourceText::new(replace_byte_order_mark(text));
    let mut tokens = Vec::new();
    let mut is_at_line_start = true;
    let mut is_in_directive = false;
    for (kind, range) in iter_raw_tokens(&source, 0) {
        if is_at_line_start {
            is_in_directive = kind == Kind::Hash;
        }
        is_at_line_start = kind == Kind::Newline;
        if kind != Kind::Newline {
            tokens.push(RawToken { kind, text: &text[range.clone()], range, is_in_directive });
        }
    }
    tokens
}

pub fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Returns the range of the identifier characters around `offset`. It is empty if there are none.
pub fn find_word(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].trim_end_matches(is_identifier_character).len();
    start..text.len() - text[offset..].trim_start_matches(is_identifier_character).len()
}

/// Iterates over the keywords and modifiers of the language.
pub fn iter_keywords(names: &Names) -> impl Iterator<Item = &str> {
    names.iter_symbols().take(sym::TECHNIQUE.index()).skip(1).map(|symbol| &names[symbol])
}

/// Returns the change of the bracket depth at a token of `kind`.
pub fn get_depth_change(kind: Kind) -> i32 {
    match kind {
        Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
        Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => -1,
        _ => 0,
    }
}
