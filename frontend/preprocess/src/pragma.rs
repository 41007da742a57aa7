//! Pragma handling and the pragma state at each source location.

use crate::expand::MacroBinding;
use crate::token::format_tokens;
use crate::{Kind, Preprocessor, Token, unescape_literal};
use hlslc_support::{Relocation, Result, SourceMap, Span, Warning, WarningLevels, bail};
use std::ops::Range;

/// Pragma state in effect at a source location.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PragmaState {
    /// From `#pragma pack_matrix`.
    pub row_major: Option<bool>,
    pub warnings: WarningLevels,
}

#[derive(Default)]
pub struct Pragmas {
    initial: PragmaState,
    current: PragmaState,
    /// State in effect from each span onward. An entry is also added whenever a file is entered or resumed.
    changes: Vec<(Span, PragmaState)>,
    /// For each pragma that changed the state, the index of the next output token.
    change_token_indices: Vec<usize>,
    saved_warnings: Vec<WarningLevels>,
}

/// The pragma state at the start of a header.
pub(crate) struct PragmaMark {
    state: PragmaState,
    saved_warnings: Vec<WarningLevels>,
    change_count: usize,
    token_index_count: usize,
}

/// The pragmas of one header.
pub(crate) struct PragmaSlice {
    start: PragmaMark,
    changes: Vec<(Span, PragmaState)>,
    /// Relative to the first output token of the header.
    change_token_indices: Vec<usize>,
    final_state: PragmaState,
    final_saved_warnings: Vec<WarningLevels>,
}

impl Pragmas {
    pub(crate) fn get_mark(&self) -> PragmaMark {
        PragmaMark {
            state: self.current,
            saved_warnings: self.saved_warnings.clone(),
            change_count: self.changes.len(),
            token_index_count: self.change_token_indices.len(),
        }
    }

    pub(crate) fn copy_slice(&self, start: PragmaMark, first_token_index: usize) -> PragmaSlice {
        let token_indices = &self.change_token_indices[start.token_index_count..];
        PragmaSlice {
            changes: self.changes[start.change_count..].to_vec(),
            change_token_indices: token_indices.iter().map(|index| index - first_token_index).collect(),
            final_state: self.current,
            final_saved_warnings: self.saved_warnings.clone(),
            start,
        }
    }

    pub(crate) fn can_append(&self, slice: &PragmaSlice) -> bool {
        self.current == slice.start.state && self.saved_warnings == slice.start.saved_warnings
    }

    pub(crate) fn append_slice(&mut self, slice: &PragmaSlice, relocation: Relocation, first_token_index: usize) {
        self.changes.extend(slice.changes.iter().map(|&(span, state)| (relocation.apply(span), state)));
        self.change_token_indices.extend(slice.change_token_indices.iter().map(|index| index + first_token_index));
        self.current = slice.final_state;
        self.saved_warnings.clone_from(&slice.final_saved_warnings);
    }

    pub(crate) fn new(warnings: WarningLevels) -> Self {
        let initial = PragmaState { row_major: None, warnings };
        Self { initial, current: initial, ..Self::default() }
    }

    /// Records the current state as effective from `span`.
    pub(crate) fn record_state(&mut self, span: Span) {
        self.changes.push((span, self.current));
    }

    pub(crate) fn sort_changes(&mut self) {
        self.changes.sort_by_key(|change| change.0);
    }

    pub fn get_initial_state(&self) -> PragmaState {
        self.initial
    }

    pub fn has_changes(&self) -> bool {
        !self.change_token_indices.is_empty()
    }

    /// Returns whether a pragma between two of the output `tokens` changes the state.
    pub fn changes_between(&self, tokens: Range<usize>) -> bool {
        let first = self.change_token_indices.partition_point(|&index| index <= tokens.start);
        self.change_token_indices.get(first).is_some_and(|&index| index < tokens.end)
    }

    pub fn get_state_at(&self, span: Span, map: &SourceMap) -> PragmaState {
        let span = map.get_expansion_span(span);
        let change_count = self.changes.partition_point(|change| change.0 <= span);
        change_count.checked_sub(1).map_or(self.initial, |last| self.changes[last].1)
    }
}

impl Preprocessor<'_> {
    /// Handles the `_Pragma("…")` operator.
    pub(crate) fn handle_pragma_operator(&mut self, span: Span) -> Result<()> {
        let mut operand = Vec::new();
        let unexpanded = self.with_invocation(|this| this.read_parenthesized(span))?;
        self.expand_tokens(&unexpanded, &mut operand)?;
        let [Token { kind: Kind::String, text, .. }] = operand[..] else {
            bail!(span, "_Pragma requires a parenthesized string literal")
        };
        let text = unescape_literal(&self.unit.names[text]);
        let line = self.tokenize_text(&text, span);
        self.handle_pragma(self.unit.map.get_expansion_span(span), &line)
    }

    /// Handles the pragma with the tokens `line`. Unknown pragmas are ignored, as in C.
    pub(crate) fn handle_pragma(&mut self, span: Span, line: &[Token]) -> Result<()> {
        let names = &self.unit.names;
        let spellings: Vec<&str> = line.iter().map(|token| token.get_spelling(names)).collect();
        let pragmas = &mut self.unit.pragmas;
        let previous_state = pragmas.current;
        let warnings = &mut pragmas.current.warnings;
        match spellings[..] {
            ["once", ..] => {
                let identity = self.get_current_file().source.identity;
                self.included_once.insert(identity);
                if let Some(recorder) = &mut self.recorder {
                    recorder.once_identities.push(identity);
                }
                return Ok(());
            }
            ["pack_matrix", "(", "row_major", ")", ..] => pragmas.current.row_major = Some(true),
            ["pack_matrix", "(", "column_major", ")", ..] => pragmas.current.row_major = Some(false),
            ["dxc" | "clang", "diagnostic", "push"] => pragmas.saved_warnings.push(*warnings),
            ["dxc" | "clang", "diagnostic", "pop"] => *warnings = pragmas.saved_warnings.pop().unwrap_or(*warnings),
            ["dxc" | "clang", "diagnostic", level, flag] => {
                let name = flag.trim_matches('"').trim_start_matches("-W");
                warnings.enable(name, level != "ignored");
                warnings.make_fatal(name, matches!(level, "error" | "fatal"));
            }
            ["message", ..] => {
                let strings = line.iter().filter(|token| token.kind == Kind::String);
                let message: String = strings.map(|token| unescape_literal(&names[token.text])).collect();
                self.diagnostics.report_warning(Warning::PragmaMessage, span, message);
            }
            [pragma_name @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let is_push = pragma_name == "push_macro";
                let name = name.trim_matches('"').to_owned();
                self.push_or_pop_macro(&name, is_push);
                return Ok(());
            }
            _ => {}
        }
        pragmas.record_state(span);
        if pragmas.current != previous_state {
            pragmas.change_token_indices.push(self.unit.tokens.len());
        }
        if self.options.keep_pragmas {
            let text = format!("#pragma {}", format_tokens(line, names));
            self.unit.tokens.push(Token::new(Kind::Pragma, self.unit.names.intern(&text), span));
        }
        Ok(())
    }

    fn push_or_pop_macro(&mut self, name: &str, is_push: bool) {
        let name = self.unit.names.intern(name);
        let current: MacroBinding = self.resolve_binding(name);
        self.cancel_recordings();
        let saved = self.saved_macros.entry(name).or_default();
        if is_push {
            saved.push(current);
        } else {
            let restored = saved.pop().unwrap_or(current);
            self.bind_macro(name, restored);
        }
    }
}
