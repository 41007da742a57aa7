//! Finds the statements and brackets that enclose a syntax error, by bracket matching.

use hlslc_preprocess::{Kind, Token};
use hlslc_support::{Symbol, sym};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BracketKind {
    Parenthesis,
    /// The parenthesis after `for`, which contains semicolons.
    ForHeader,
    Subscript,
    /// The brace of an initializer list or an enum.
    List,
    /// The brace of a struct, class or interface.
    Record,
    /// Any other brace.
    Block,
}

impl BracketKind {
    pub fn contains_statements(self) -> bool {
        matches!(self, Self::Record | Self::Block)
    }

    pub fn get_closing_token(self) -> Kind {
        match self {
            Self::Parenthesis | Self::ForHeader => Kind::CloseParen,
            Self::Subscript => Kind::CloseBracket,
            Self::List | Self::Record | Self::Block => Kind::CloseBrace,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct OpenBracket {
    pub kind: BracketKind,
    pub index: usize,
    /// Index of the first token of the statement that contains the bracket.
    pub statement_start: usize,
}

/// The syntactic context before a token. In this module a declaration is also a statement.
pub(super) struct Context {
    /// Index of the first token of the enclosing top-level declaration.
    pub declaration_start: usize,
    /// Index of the first token of the innermost statement.
    pub statement_start: usize,
    /// Whether the statement directly follows the closing brace of a struct.
    pub follows_record: bool,
    /// Outermost first.
    pub open_brackets: Vec<OpenBracket>,
}

impl Context {
    /// Scans `tokens` from the top-level declaration at index `start` up to index `end`.
    pub fn new(tokens: &[Token], start: usize, end: usize) -> Self {
        let mut context =
            Self { declaration_start: start, statement_start: start, follows_record: false, open_brackets: Vec::new() };
        // The most recent keyword or `=` of the statement that determines what a brace opens.
        let mut brace_kind = BracketKind::Block;
        for (index, token) in (start..end).zip(&tokens[start..end]) {
            let follows_keyword = |keyword| index > start && is_keyword(tokens[index - 1], keyword);
            match token.kind {
                Kind::Equal if context.is_at_statement_level() => brace_kind = BracketKind::List,
                Kind::Name if token.text == sym::ENUM => brace_kind = BracketKind::List,
                Kind::Name if matches!(token.text, sym::STRUCT | sym::CLASS | sym::INTERFACE) => {
                    brace_kind = if follows_keyword(sym::ENUM) { BracketKind::List } else { BracketKind::Record };
                }
                Kind::OpenParen if follows_keyword(sym::FOR) => context.open_bracket(BracketKind::ForHeader, index),
                Kind::OpenParen => context.open_bracket(BracketKind::Parenthesis, index),
                Kind::OpenBracket => context.open_bracket(BracketKind::Subscript, index),
                Kind::OpenBrace => {
                    if index > start && tokens[index - 1].kind == Kind::CloseParen {
                        brace_kind = BracketKind::Block;
                    }
                    context.open_bracket(brace_kind, index);
                    if brace_kind.contains_statements() {
                        context.begin_statement(index + 1);
                        brace_kind = BracketKind::Block;
                    }
                }
                Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => context.close_bracket(tokens, index),
                Kind::Semicolon if context.is_at_statement_level() => {
                    context.begin_statement(index + 1);
                    brace_kind = BracketKind::Block;
                    if context.open_brackets.is_empty() {
                        context.declaration_start = index + 1;
                    }
                }
                _ => {}
            }
        }
        context
    }

    fn is_at_statement_level(&self) -> bool {
        self.open_brackets.last().is_none_or(|bracket| bracket.kind.contains_statements())
    }

    fn begin_statement(&mut self, index: usize) {
        self.statement_start = index;
        self.follows_record = false;
    }

    fn open_bracket(&mut self, kind: BracketKind, index: usize) {
        self.open_brackets.push(OpenBracket { kind, index, statement_start: self.statement_start });
    }

    fn close_bracket(&mut self, tokens: &[Token], index: usize) {
        let Some(bracket) = self.open_brackets.pop() else { return };
        if !bracket.kind.contains_statements() {
            return;
        }
        let is_do_body = bracket.index > 0 && is_keyword(tokens[bracket.index - 1], sym::DO);
        self.begin_statement(if is_do_body { bracket.index - 1 } else { index + 1 });
        self.follows_record = bracket.kind == BracketKind::Record;
        if self.open_brackets.is_empty() && !self.follows_record {
            self.declaration_start = index + 1;
        }
    }

    /// Returns the open brackets of the innermost statement, outermost first.
    pub fn get_statement_brackets(&self) -> &[OpenBracket] {
        &self.open_brackets[self.count_open_blocks()..]
    }

    /// Returns the number of open brackets around the innermost statement.
    pub fn count_open_blocks(&self) -> usize {
        self.open_brackets.iter().rposition(|bracket| bracket.kind.contains_statements()).map_or(0, |last| last + 1)
    }
}

pub(super) fn is_keyword(token: Token, keyword: Symbol) -> bool {
    token.kind == Kind::Name && token.text == keyword
}

/// Returns the index after the `;` or the block that ends the statement at index `start`, searching from index
/// `min_end`.
pub(super) fn find_statement_end(tokens: &[Token], start: usize, min_end: usize) -> usize {
    let mut brace_depth = 0;
    let mut header_semicolon_count = 0;
    for (index, pair) in (start..).zip(tokens[start..].windows(2)) {
        let is_last = match pair[0].kind {
            Kind::Name if pair[0].text == sym::FOR && brace_depth == 0 => {
                header_semicolon_count = 2;
                false
            }
            Kind::OpenBrace => {
                brace_depth += 1;
                false
            }
            Kind::CloseBrace if brace_depth == 0 => return index,
            Kind::CloseBrace => {
                brace_depth -= 1;
                header_semicolon_count = 0;
                brace_depth == 0 && pair[1].kind != Kind::Semicolon
            }
            Kind::Semicolon if brace_depth == 0 && header_semicolon_count > 0 => {
                header_semicolon_count -= 1;
                false
            }
            kind => kind == Kind::Semicolon && brace_depth == 0,
        };
        if is_last && index >= min_end && !is_keyword(pair[1], sym::ELSE) {
            return index + 1;
        }
    }
    tokens.len() - 1
}

/// Returns the index of the `)` that matches `bracket`, or of the brace or `;` that shows it to be missing.
pub(super) fn find_parenthesis_end(tokens: &[Token], bracket: OpenBracket) -> usize {
    let mut depth = 0;
    let is_end = |token: &Token| {
        depth += i32::from(token.kind == Kind::OpenParen) - i32::from(token.kind == Kind::CloseParen);
        let ends_statement = token.kind == Kind::Semicolon && bracket.kind != BracketKind::ForHeader;
        depth == 0 || ends_statement || matches!(token.kind, Kind::OpenBrace | Kind::CloseBrace | Kind::End)
    };
    bracket.index + tokens[bracket.index..].iter().position(is_end).expect("the tokens end with `Kind::End`")
}
