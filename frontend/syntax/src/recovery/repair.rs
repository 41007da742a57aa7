//! The candidate repairs of a syntax error.

use super::context::{BracketKind, Context, OpenBracket, find_parenthesis_end, find_statement_end};
use hlslc_preprocess::{Kind, Token};
use hlslc_support::sym;
use std::ops::Range;

/// Maximum number of tokens between a line break that lacks a `;` and the token where the parser fails.
const MAX_LINE_BREAK_DISTANCE: usize = 8;
/// Maximum number of missing closing braces before a declaration.
const MAX_MISSING_BRACES: usize = 4;

/// Maximum number of tokens that are searched for an unmatched closing bracket.
const MAX_BRACKET_DISTANCE: usize = 20_000;
const BRACKET_PAIRS: [(Kind, Kind); 3] =
    [(Kind::OpenParen, Kind::CloseParen), (Kind::OpenBracket, Kind::CloseBracket), (Kind::OpenBrace, Kind::CloseBrace)];

/// In [`Repair::inserted`], the error node.
pub(super) const ERROR_NODE: Kind = Kind::Name;

/// An edit of the token list.
pub(super) struct Repair {
    pub removed: Range<usize>,
    pub inserted: Vec<Kind>,
}

impl Repair {
    fn new(removed: Range<usize>, inserted: impl Into<Vec<Kind>>) -> Self {
        Self { removed, inserted: inserted.into() }
    }

    /// Builds the inserted tokens, at the location of the first removed token or else the preceding token.
    pub fn build_tokens(&self, tokens: &[Token]) -> Vec<Token> {
        let index = self.removed.start.saturating_sub(usize::from(self.removed.is_empty()));
        let build =
            |&kind| Token::new(kind, if kind == ERROR_NODE { sym::ERROR } else { sym::EMPTY }, tokens[index].span);
        self.inserted.iter().map(build).collect()
    }
}

fn collect_closing_tokens(brackets: &[OpenBracket]) -> Vec<Kind> {
    brackets.iter().rev().map(|bracket| bracket.kind.get_closing_token()).collect()
}

/// Returns whether `tokens` close more than `open_count` brackets of one kind. Only a brace can span statements.
fn has_unmatched_closing_bracket(tokens: &[Token], opening: Kind, closing: Kind, open_count: usize) -> bool {
    let is_in_scope =
        |token: &&Token| opening == Kind::OpenBrace || !matches!(token.kind, Kind::Semicolon | Kind::OpenBrace);
    let mut depth = open_count as isize;
    tokens.iter().take(MAX_BRACKET_DISTANCE).take_while(is_in_scope).any(|token| {
        depth += isize::from(token.kind == opening) - isize::from(token.kind == closing);
        depth < 0
    })
}

/// Returns the insertions at index `index` that complete the unfinished statement in `context`.
fn collect_statement_endings(context: &Context, index: usize) -> [Repair; 2] {
    let ending = [collect_closing_tokens(context.get_statement_brackets()), vec![Kind::Semicolon]].concat();
    let with_operand = [&[ERROR_NODE], &ending[..]].concat();
    [Repair::new(index..index, ending), Repair::new(index..index, with_operand)]
}

/// Returns the small edits that may repair the error at index `index`, most plausible first.
pub(super) fn collect_token_repairs(tokens: &[Token], context: &Context, index: usize) -> Vec<Repair> {
    let start = context.statement_start;
    let mut repairs = Vec::new();
    if context.follows_record {
        repairs.push(Repair::new(start..start, [Kind::Semicolon]));
    }
    // A function definition or a similar declaration in a block shows that the block was not closed.
    if tokens[start].is_at_line_start() && tokens[index].kind != Kind::End {
        for brace_count in 1..=context.count_open_blocks().min(MAX_MISSING_BRACES) {
            repairs.push(Repair::new(start..start, vec![Kind::CloseBrace; brace_count]));
        }
    }
    // An opening bracket is plausible only if its closing bracket follows.
    let recent_indices = (start + 1..=index).rev().take(MAX_LINE_BREAK_DISTANCE);
    for (opening, closing) in BRACKET_PAIRS {
        let is_open = |bracket: &&OpenBracket| tokens[bracket.index].kind == opening;
        let open_count = context.open_brackets.iter().filter(is_open).count();
        if has_unmatched_closing_bracket(&tokens[index..], opening, closing, open_count) {
            let is_plausible = |&position: &usize| {
                opening != Kind::OpenBrace
                    || tokens[position].is_at_line_start()
                    || matches!(tokens[position - 1].kind, Kind::Equal | Kind::CloseParen)
            };
            repairs.extend(
                recent_indices.clone().filter(is_plausible).map(|position| Repair::new(position..position, [opening])),
            );
        }
    }
    // The parser may have taken the start of the next line as a continuation of an unfinished statement.
    let mut recent_indices = (start + 1..=index).rev().take(MAX_LINE_BREAK_DISTANCE);
    let line_start = recent_indices.find(|&candidate| tokens[candidate].is_at_line_start());
    if let Some(line_start) = line_start
        && tokens[line_start].kind != Kind::OpenBrace
    {
        let line_context = Context::new(tokens, start, line_start);
        let line_brackets = line_context.get_statement_brackets();
        // The next line is the body of the loop, in the scope of its variable.
        if line_brackets.first().is_some_and(|bracket| bracket.kind == BracketKind::ForHeader) {
            repairs.push(Repair::new(line_start..line_start, collect_closing_tokens(line_brackets)));
        }
        repairs.extend(collect_statement_endings(&line_context, line_start));
    }
    let brackets = context.get_statement_brackets();
    repairs.push(Repair::new(index..index, [ERROR_NODE]));
    for bracket_count in (1..=brackets.len()).filter(|&count| count == 1 || count == brackets.len()) {
        let closing_tokens = collect_closing_tokens(&brackets[brackets.len() - bracket_count..]);
        repairs.push(Repair::new(index..index, closing_tokens.clone()));
        repairs.push(Repair::new(index..index, [vec![ERROR_NODE], closing_tokens].concat()));
    }
    if brackets.last().is_some_and(|bracket| bracket.kind == BracketKind::ForHeader) {
        for separators in [&[Kind::Semicolon][..], &[Kind::Semicolon; 2]] {
            repairs.push(Repair::new(index..index, separators));
            repairs.push(Repair::new(index..index, [separators, &[Kind::CloseParen, Kind::Semicolon]].concat()));
        }
    }
    repairs.extend(collect_statement_endings(context, index));
    if tokens[index].kind == Kind::End {
        // Only the repairs that also close every block can reach the end of the file.
        repairs.insert(0, Repair::new(index..index, []));
        for repair in repairs.iter_mut().filter(|repair| repair.removed.start == index) {
            repair.inserted.extend([Kind::CloseBrace, Kind::Semicolon].repeat(context.count_open_blocks()));
        }
    } else {
        repairs.push(Repair::new(index..index, [Kind::Comma]));
        repairs.push(Repair::new(index..index + 1, []));
        repairs.push(Repair::new(index..index + 1, [ERROR_NODE]));
    }
    repairs.retain(|repair| !(repair.removed.is_empty() && repair.inserted.is_empty()));
    repairs
}

/// Iterates over the edits that replace a construct around the error at index `index` by error nodes, innermost first.
pub(super) fn iter_replacements(tokens: &[Token], context: &Context, index: usize) -> impl Iterator<Item = Repair> {
    let parenthesis = context.get_statement_brackets().first().and_then(|&bracket| {
        let contents: &[Kind] = match bracket.kind {
            BracketKind::Parenthesis => &[ERROR_NODE],
            BracketKind::ForHeader => &[ERROR_NODE, Kind::Semicolon, Kind::Semicolon],
            _ => return None,
        };
        let end = find_parenthesis_end(tokens, bracket);
        let end = end + usize::from(tokens[end].kind == Kind::CloseParen);
        Some(Repair::new(bracket.index + 1..end, [contents, &[Kind::CloseParen]].concat()))
    });
    let blocks = &context.open_brackets[..context.count_open_blocks()];
    let outer_starts = blocks.iter().rev().map(|block| block.statement_start);
    let starts = [context.statement_start].into_iter().chain(outer_starts).chain([context.declaration_start]);
    // `<error> <error>;` is valid wherever a statement or a declaration is.
    let replace_statement = move |start| {
        Repair::new(start..find_statement_end(tokens, start, index), [ERROR_NODE, ERROR_NODE, Kind::Semicolon])
    };
    parenthesis.into_iter().chain(starts.map(replace_statement))
}
