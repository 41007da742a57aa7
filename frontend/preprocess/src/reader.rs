//! Reads tokens from the stack of open files.

use crate::expand::MacroBinding;
use crate::lexer::RawToken;
use crate::{IncludedFile, Kind, LexedFile, Preprocessor, Token};
use hlslc_support::{Diagnostic, Names, Result, Span, Symbol, ensure, limits, sym};
use std::sync::Arc;

pub(crate) struct OpenFile {
    pub source: IncludedFile,
    pub start: Span,
    /// The index of the next token.
    pub cursor: usize,
    /// Stack of unterminated `#if` directives, with a flag that is set once `#else` is seen.
    pub conditionals: Vec<(Span, bool)>,
    /// Cached symbol of each token, or `sym::EMPTY` if not yet interned. Empty if caching is disabled.
    symbols: Vec<Symbol>,
}

#[inline(always)]
fn intern_token(raw: RawToken, cached: Option<&mut Symbol>, file: &LexedFile, start: Span, names: &mut Names) -> Token {
    let text = match cached {
        _ if !raw.kind.has_text() => sym::EMPTY,
        Some(cached) => {
            if *cached == sym::EMPTY {
                *cached = names.intern(file.get_spelling(raw));
            }
            *cached
        }
        None => names.intern(file.get_spelling(raw)),
    };
    Token { kind: raw.kind, flags: raw.flags, parameter_index: 0, text, span: start.with_offset(raw.offset) }
}

/// Returns the symbol cache key of `file`. The command-line file is lexed on each run and has no key.
fn get_cache_key(file: &IncludedFile) -> Option<usize> {
    (file.identity != 0).then_some(Arc::as_ptr(&file.lexed).addr())
}

impl Preprocessor<'_> {
    pub(crate) fn get_current_file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("the include stack always contains the main file")
    }

    pub(crate) fn enter_file(&mut self, source: IncludedFile, include_span: Span) -> Result<()> {
        if self.files.len() >= limits::MAX_INCLUDE_DEPTH {
            let message = format!(
                "#include exceeds the maximum nesting depth of {} at '{}'",
                limits::MAX_INCLUDE_DEPTH,
                source.name
            );
            return Err(self.build_limit_error(include_span, message));
        }
        let added = self.unit.map.add_file(source.name.clone(), source.lexed.text.clone(), include_span);
        let file = added.ok_or_else(|| {
            self.build_limit_error(include_span, "total size of included files exceeds the limit of 1 GiB".into())
        })?;
        let start = self.unit.map.files[file].start;
        self.unit.pragmas.record_state(start);
        let symbols = self.unit.symbol_cache.as_mut().zip(get_cache_key(&source)).map_or(Vec::new(), |(cache, key)| {
            cache.remove(&key).map_or_else(|| vec![sym::EMPTY; source.lexed.tokens.len()], |entry| entry.1)
        });
        self.files.push(OpenFile { source, start, cursor: 0, conditionals: Vec::new(), symbols });
        Ok(())
    }

    pub(crate) fn exit_file(&mut self) {
        if let Some(file) = self.files.pop()
            && let Some((cache, key)) = self.unit.symbol_cache.as_mut().zip(get_cache_key(&file.source))
        {
            cache.insert(key, (file.source.lexed, file.symbols));
        }
    }

    /// Continues the current file after an `#include`.
    pub(crate) fn resume_file(&mut self) {
        let file = self.get_current_file();
        let resumed = file.start.with_offset(file.source.lexed.tokens[file.cursor].offset);
        self.unit.pragmas.record_state(resumed);
    }

    /// Copies tokens directly to the output, up to the first possible macro name or directive.
    pub(crate) fn copy_non_macro_tokens(&mut self) {
        if !self.pending.is_empty() {
            return;
        }
        let Some(file) = self.files.last_mut() else { return };
        let lexed = &*file.source.lexed;
        let first = file.cursor;
        for &raw in &lexed.tokens[first..] {
            if raw.kind as u8 >= Kind::OpenComment as u8 {
                break;
            }
            let token = intern_token(raw, file.symbols.get_mut(file.cursor), lexed, file.start, &mut self.unit.names);
            file.cursor += 1;
            let is_non_macro = raw.kind != Kind::Name
                || match self.bindings.get(token.text.index()) {
                    Some(MacroBinding::Undefined) => true,
                    None | Some(MacroBinding::Unresolved) => !lexed.is_reserved(raw),
                    _ => false,
                };
            if !is_non_macro {
                self.pending.push(token);
                break;
            }
            self.unit.tokens.push(token);
        }
        self.token_count += file.cursor - first;
    }

    fn consume_file_token(&mut self) -> Token {
        let file = self.files.last_mut().expect("the include stack always contains the main file");
        let raw = file.source.lexed.tokens[file.cursor];
        let token =
            intern_token(raw, file.symbols.get_mut(file.cursor), &file.source.lexed, file.start, &mut self.unit.names);
        file.cursor += usize::from(raw.kind != Kind::End);
        token
    }

    /// Returns the next token from the include stack, handling any preceding directives.
    pub(crate) fn read_file_token(&mut self) -> Result<Token> {
        loop {
            let token = self.consume_file_token();
            match token.kind {
                Kind::Directive => {
                    if let Err(error) = self.handle_directive(token.span) {
                        self.recover_from_error(error)?;
                    }
                }
                Kind::OpenComment => {
                    self.recover_from_error(Diagnostic::error(token.span, "unterminated /* comment"))?;
                    self.mark_source_missing();
                }
                Kind::End => {
                    if let Some(&(span, _)) = std::mem::take(&mut self.get_current_file().conditionals).last() {
                        let message = "unterminated conditional directive; expected #endif";
                        self.recover_from_error(Diagnostic::error(span, message))?;
                        self.mark_source_missing();
                    }
                    if self.files.len() == 1 {
                        return Ok(token);
                    }
                    let file = self.get_current_file().source.clone();
                    self.exit_file();
                    self.finish_recording(file);
                    self.resume_file();
                }
                _ => return Ok(token),
            }
        }
    }

    /// Appends the remaining tokens of the current directive to `line`.
    pub(crate) fn read_directive_line(&mut self, line: &mut Vec<Token>) -> Result<()> {
        while {
            let file = self.get_current_file();
            file.source.lexed.tokens[file.cursor].flags & Token::STARTS_LINE == 0
        } {
            let token = self.consume_file_token();
            ensure!(token.kind != Kind::OpenComment, token.span, "unterminated /* comment");
            line.push(token);
        }
        self.count_tokens(line.len(), line.first().map_or(Span::NONE, |token| token.span))
    }

    pub(crate) fn count_tokens(&mut self, count: usize, span: Span) -> Result<()> {
        self.token_count += count + 1;
        if self.token_count >= limits::BASE_TOKEN_LIMIT {
            let size_allowance = self.unit.map.file_bytes().saturating_mul(limits::TOKENS_PER_BYTE);
            let limit = limits::BASE_TOKEN_LIMIT.saturating_add(size_allowance).min(limits::MAX_TOKENS);
            if self.token_count >= limit {
                let message = format!("preprocessed source exceeds the limit of {limit} tokens");
                return Err(self.build_limit_error(span, message));
            }
        }
        Ok(())
    }
}
