//! Error recovery by repair: tries small edits of the tokens at each syntax error, and keeps the one that parses
//! furthest. An error node stands in for what is missing or skipped, so the result is an ordinary syntax tree.
//!
//! LALRPOP's `!` productions would enlarge every value on the parser stack of an error-free compile, and they discard
//! the statement that lacks a `;`.

mod context;
mod repair;

use crate::Parser;
use crate::errors::SyntaxError;
use context::{BracketKind, Context};
use hlslc_preprocess::{Kind, Token};
use hlslc_support::{Diagnostic, Diagnostics, Extent, Set, Symbol, limits, sym};
use repair::{ERROR_NODE, Repair};
use std::ops::Range;

/// Number of tokens after an error that a trial parse reads.
const TRIAL_LENGTH: usize = 48;
/// Number of tokens that must parse after a small edit, unless the statement ends earlier.
const MIN_PROGRESS: usize = 3;

pub(crate) struct Recovery<'a, 'p> {
    parser: &'a mut Parser<'p>,
    diagnostics: &'a mut Diagnostics,
    tokens: Vec<Token>,
    /// Index of a top-level declaration. The tokens before it have no error.
    start: usize,
    /// Number of tokens that further parses may read.
    token_budget: usize,
    /// The names that occur in the position of a declarator. Computed on first use.
    declared_names: Option<Set<Symbol>>,
}

impl<'a, 'p> Recovery<'a, 'p> {
    pub fn new(parser: &'a mut Parser<'p>, tokens: &[Token], diagnostics: &'a mut Diagnostics) -> Self {
        let token_budget = limits::BASE_TOKEN_LIMIT;
        Self { parser, diagnostics, tokens: tokens.to_vec(), start: 0, token_budget, declared_names: None }
    }

    /// Reports and repairs `error` and all later syntax errors. Returns the repaired tokens.
    pub fn repair_tokens(mut self, mut error: SyntaxError) -> Vec<Token> {
        for repair_count in 0.. {
            let context = Context::new(&self.tokens, self.start, error.token_index);
            self.start = context.declaration_start;
            let can_continue = repair_count < limits::MAX_SYNTAX_REPAIRS && !self.diagnostics.is_at_error_limit();
            let repair = if can_continue { self.select_repair(&context, error.token_index) } else { None };
            self.report_error(&context, error, repair.as_ref());
            let Some(repair) = repair else {
                self.apply_repair(&Repair { removed: self.start..self.tokens.len() - 1, inserted: Vec::new() });
                break;
            };
            self.apply_repair(&repair);
            let Some(next) = self.parser.find_error(&self.tokens[self.start..]) else { break };
            self.token_budget = self.token_budget.saturating_sub(next.token_index);
            error = SyntaxError { token_index: self.start + next.token_index, ..next };
        }
        self.tokens
    }

    /// Returns the repair for the error at index `index`, or `None` if no candidate parses within the budget.
    fn select_repair(&mut self, context: &Context, index: usize) -> Option<Repair> {
        let tokens = std::mem::take(&mut self.tokens);
        let mut following = tokens[index..].iter().take(MIN_PROGRESS);
        let statement_length = following.position(|token| matches!(token.kind, Kind::Semicolon | Kind::End));
        let mut max_progress = index + statement_length.map_or(MIN_PROGRESS, |length| length + 1) - 1;
        let mut best = None;
        for repair in repair::collect_token_repairs(&tokens, context, index) {
            // Removing a token is not progress in itself.
            let min_progress = max_progress.max(repair.removed.end);
            match self.measure_progress(&tokens, &repair, index) {
                Some(progress) if progress > min_progress => {
                    max_progress = progress;
                    best = Some(repair);
                }
                _ => {}
            }
            if max_progress == usize::MAX {
                break;
            }
        }
        if best.is_none() {
            best = repair::iter_replacements(&tokens, context, index).find(|repair| {
                let end = repair.removed.end;
                // An error directly after the replacement is independent only if it starts a new statement.
                let starts_statement = tokens[end].is_at_line_start()
                    && tokens[..end].last().is_some_and(|token| token.kind == Kind::Semicolon);
                let min_progress = if starts_statement || tokens[end].kind == Kind::End { end } else { end + 1 };
                let makes_progress =
                    |progress| progress >= min_progress && (progress > index || !repair.removed.is_empty());
                self.token_budget > 0 && self.measure_progress(&tokens, repair, index).is_some_and(makes_progress)
            });
        }
        self.tokens = tokens;
        best
    }

    /// Parses `tokens` with `repair` applied. Returns the index in `tokens` of the next error, `usize::MAX` if there is
    /// none shortly after `error_index`, or `None` if the repair itself does not parse.
    fn measure_progress(&mut self, tokens: &[Token], repair: &Repair, error_index: usize) -> Option<usize> {
        let end_of_file = tokens.len() - 1;
        let end = end_of_file.min(repair.removed.end.max(error_index) + TRIAL_LENGTH);
        self.token_budget = self.token_budget.saturating_sub(end - self.start);
        if self.token_budget == 0 {
            return None;
        }
        let prefix = &tokens[self.start..repair.removed.start];
        let trial =
            [prefix, &repair.build_tokens(tokens), &tokens[repair.removed.end..end], &tokens[end_of_file..]].concat();
        let Some(error) = self.parser.find_error(&trial) else { return Some(usize::MAX) };
        let progress = repair.removed.end + error.token_index.checked_sub(prefix.len() + repair.inserted.len())?;
        Some(if progress == end && end < end_of_file { usize::MAX } else { progress })
    }

    fn apply_repair(&mut self, repair: &Repair) {
        let inserted = repair.build_tokens(&self.tokens);
        let removed = self.tokens.splice(repair.removed.clone(), inserted);
        let names = removed.filter(|token| token.kind == Kind::Name).map(|token| token.text);
        self.diagnostics.recovery.skipped_names.extend(names);
    }

    /// Reports `error` unless it is a cascading error, and suppresses the diagnostics that `repair` could cause.
    fn report_error(&mut self, context: &Context, error: SyntaxError, repair: Option<&Repair>) {
        let index = error.token_index;
        let is_delimiter =
            |token: &Token| matches!(token.kind, Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace | Kind::End);
        let length = self.tokens[index..].iter().position(is_delimiter).expect("the tokens end with `Kind::End`");
        let statement = context.statement_start..index + length + 1;
        let diagnostic = repair.and_then(|repair| self.describe_repair(context, repair, index));
        let diagnostic = diagnostic.unwrap_or(error.diagnostic).with_extent(Extent::Token);
        let is_certain = diagnostic.fix.is_some();
        if !self.is_cascading_error(statement.clone()) {
            self.diagnostics.report_error(diagnostic);
            if is_certain {
                return;
            }
        }
        let unclosed_record = context.open_brackets.iter().find(|bracket| bracket.kind == BracketKind::Record);
        let repaired = match (repair, unclosed_record) {
            // The declarations after the missing `}` of a struct have become its members.
            (_, Some(record)) if self.tokens[index].kind == Kind::End => record.index..statement.end,
            // The tokens after an inserted end of statement are unaffected. The inserted tokens have the span before it.
            (Some(Repair { removed, inserted }), _)
                if removed.is_empty()
                    && self.tokens[removed.start].is_at_line_start()
                    && matches!(inserted.last(), Some(Kind::Semicolon | Kind::CloseBrace)) =>
            {
                statement.start.min(removed.start.saturating_sub(1))..removed.start
            }
            _ => statement,
        };
        let spans = self.tokens[repaired].iter().map(|token| token.span);
        self.diagnostics.recovery.repaired_spans.extend(spans);
    }

    /// Returns a diagnostic for the error at index `index` if `repair` locates the error better than the parser does.
    fn describe_repair(&self, context: &Context, repair: &Repair, index: usize) -> Option<Box<Diagnostic>> {
        let position = repair.removed.start;
        let next = self.tokens[position];
        let previous = self.tokens[position.checked_sub(1)?];
        if !repair.removed.is_empty() {
            return None;
        }
        let spelling = previous.get_spelling(self.parser.names);
        let message = match repair.inserted[..] {
            [Kind::Semicolon] if context.follows_record && position == context.statement_start => {
                "expected ';' after struct definition".to_owned()
            }
            [Kind::Semicolon] if next.is_at_line_start() || next.kind == Kind::CloseBrace => {
                "expected ';' at end of statement or declaration".to_owned()
            }
            [Kind::CloseBrace, ..] if position == context.statement_start && next.kind != Kind::End => {
                return Some(Diagnostic::error(next.span, "expected '}' before this declaration"));
            }
            [kind @ (Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace)] => {
                let message = format!(
                    "expected '{}' before '{}'",
                    kind.get_punctuator_spelling(),
                    next.get_spelling(self.parser.names)
                );
                return Some(Diagnostic::error(next.span, message));
            }
            _ if position == index => return None,
            [ERROR_NODE, ..] if previous.kind == Kind::Dot => "expected a member name after '.'".to_owned(),
            [ERROR_NODE, ..] => format!("expected an expression or a name after '{spelling}'"),
            [kind, ..] => format!("expected '{}' after '{spelling}'", kind.get_punctuator_spelling()),
            [] => return None,
        };
        let error = Diagnostic::error(previous.span, message);
        Some(if repair.inserted == [Kind::Semicolon] { error.with_insertion(previous.span, ";") } else { error })
    }

    /// Returns whether an earlier error explains the syntax error in the tokens `statement`.
    fn is_cascading_error(&mut self, statement: Range<usize>) -> bool {
        let is_error_node = |token: &Token| token.kind == Kind::Name && token.text == sym::ERROR;
        if self.tokens[statement.clone()].iter().any(is_error_node) {
            return true;
        }
        if !self.diagnostics.recovery.has_missing_source {
            return false;
        }
        // The missing source may close a bracket, or declare an unknown name as a macro or a template.
        let tokens = &self.tokens;
        let is_declarator = |pair: &&[Token]| {
            let is_type_end =
                pair[0].kind == Kind::Name && pair[0].text != sym::RETURN || pair[0].kind == Kind::Greater;
            is_type_end && pair[1].kind == Kind::Name
        };
        let declared_names = self
            .declared_names
            .get_or_insert_with(|| tokens.windows(2).filter(is_declarator).map(|pair| pair[1].text).collect());
        statement.into_iter().any(|index| {
            let Token { kind, text, .. } = tokens[index];
            let is_member_or_semantic = index > 0 && matches!(tokens[index - 1].kind, Kind::Dot | Kind::Colon);
            let is_identifier = kind == Kind::Name && text.index() >= sym::DEFINED.index() && !is_member_or_semantic;
            kind == Kind::End || is_identifier && !declared_names.contains(&text) && !self.parser.is_built_in_type(text)
        })
    }
}
