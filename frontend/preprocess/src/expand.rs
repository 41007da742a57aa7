//! Macro expansion.

use crate::lexer::lex_first_token;
use crate::token::format_tokens;
use crate::{Kind, Preprocessor, Token};
use hlslc_support::{Diagnostic, List, Result, Span, Symbol, bail, limits, sym};
use logos::Logos;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// Macro binding of an identifier.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MacroBinding {
    /// Not looked up yet; the identifier may be a predefined macro.
    Unresolved,
    Undefined,
    Macro(u32),
    Line,
    File,
    BaseFile,
    IncludeLevel,
    Counter,
    PragmaOperator,
    HasInclude,
    /// `__has_feature` and the other feature-test macros.
    FeatureTest,
}

#[derive(Clone, Copy)]
pub(crate) struct Macro {
    pub span: Span,
    pub body: List<Token>,
    /// Parameter count, or `None` for an object-like macro.
    pub parameter_count: Option<usize>,
    pub is_variadic: bool,
    /// Whether the macro is being expanded, which disables recursive expansion.
    pub is_expanding: bool,
    /// Whether the macro has been expanded or tested.
    pub is_read: bool,
}

/// Arguments of a macro invocation: the unexpanded tokens, and their lazily computed expansions.
struct Arguments {
    tokens: Vec<Token>,
    unexpanded: SmallVec<[Range<usize>; 8]>,
    expanded_tokens: Vec<Token>,
    expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

/// Features for which the feature-test macros expand to 1.
const FEATURES: [&str; 2] = ["hlsl_vk_buffer_pointer", "c_static_assert"];

/// Number of bytes of a stringified or pasted token that count as one token toward the token limit.
const BYTES_PER_TOKEN: usize = 8;

impl Preprocessor<'_> {
    pub(crate) fn acquire_buffer(&mut self) -> Vec<Token> {
        self.buffer_pool.pop().unwrap_or_default()
    }

    pub(crate) fn release_buffer(&mut self, mut buffer: Vec<Token>) {
        buffer.clear();
        self.buffer_pool.push(buffer);
    }

    fn get_binding_mut(&mut self, name: Symbol) -> &mut MacroBinding {
        if name.index() >= self.bindings.len() {
            self.bindings.resize(self.unit.names.symbol_count() + 256, MacroBinding::Unresolved);
        }
        &mut self.bindings[name.index()]
    }

    pub(crate) fn bind_macro(&mut self, name: Symbol, binding: MacroBinding) {
        let previous_binding = std::mem::replace(self.get_binding_mut(name), binding);
        if let Some(recorder) = &mut self.recorder {
            recorder.written_names.push((name, previous_binding));
        }
    }

    pub(crate) fn resolve_binding(&mut self, name: Symbol) -> MacroBinding {
        if let Some(recorder) = &mut self.recorder {
            recorder.record_read(name);
        }
        if *self.get_binding_mut(name) == MacroBinding::Unresolved {
            self.bindings[name.index()] = self.resolve_builtin_macro(name);
        }
        let binding = self.bindings[name.index()];
        if let MacroBinding::Macro(index) = binding {
            self.macros[index as usize].is_read = true;
        }
        binding
    }

    fn resolve_builtin_macro(&mut self, name: Symbol) -> MacroBinding {
        let body = match &self.unit.names[name] {
            text if !text.starts_with('_') => None,
            "__LINE__" => return MacroBinding::Line,
            "__FILE__" => return MacroBinding::File,
            "__BASE_FILE__" => return MacroBinding::BaseFile,
            "__INCLUDE_LEVEL__" => return MacroBinding::IncludeLevel,
            "__COUNTER__" => return MacroBinding::Counter,
            "_Pragma" => return MacroBinding::PragmaOperator,
            "__has_include" => return MacroBinding::HasInclude,
            "__has_feature"
            | "__has_extension"
            | "__has_builtin"
            | "__has_attribute"
            | "__has_cpp_attribute"
            | "__has_warning" => return MacroBinding::FeatureTest,
            text if text.starts_with("__") => self.host.get_predefined_macro(text),
            _ => None,
        };
        let Some(body) = body else { return MacroBinding::Undefined };
        let tokens = self.tokenize_text(&body, Span::NONE);
        let body = self.bodies.add(&tokens);
        self.macros.push(Macro {
            span: Span::NONE,
            body,
            parameter_count: None,
            is_variadic: false,
            is_expanding: false,
            is_read: false,
        });
        MacroBinding::Macro(self.macros.len() as u32 - 1)
    }

    pub(crate) fn is_defined(&mut self, name: Symbol) -> bool {
        self.resolve_binding(name) != MacroBinding::Undefined
    }

    pub(crate) fn find_macro(&mut self, name: Symbol) -> Option<Macro> {
        let MacroBinding::Macro(index) = self.resolve_binding(name) else { return None };
        Some(self.macros[index as usize])
    }

    pub(crate) fn create_token(&mut self, text: &str, span: Span) -> Token {
        let kind = lex_first_token(text).0;
        Token::new(kind, if kind.has_text() { self.unit.names.intern(text) } else { sym::EMPTY }, span)
    }

    pub(crate) fn tokenize_text(&mut self, text: &str, span: Span) -> Vec<Token> {
        let spellings = Kind::lexer(text).spanned().map(|(_, range)| &text[range]);
        spellings.map(|spelling| Token { flags: Token::AFTER_SPACE, ..self.create_token(spelling, span) }).collect()
    }

    /// Returns the next token without macro expansion.
    pub(crate) fn read_token(&mut self) -> Result<Token> {
        loop {
            match self.pending.pop() {
                // The span of a `MacroEnd` token stores the macro index, because the name may have been redefined.
                Some(token) if token.kind == Kind::MacroEnd => self.macros[token.span.0 as usize].is_expanding = false,
                Some(token) => return Ok(token),
                None => return self.read_file_token(),
            }
        }
    }

    pub(crate) fn read_expanded_token(&mut self) -> Result<Token> {
        loop {
            let mut token = self.read_token()?;
            if token.kind != Kind::Name || token.flags & Token::NEVER_EXPAND != 0 {
                return Ok(token);
            }
            let text = match self.resolve_binding(token.text) {
                MacroBinding::Macro(index) if self.macros[index as usize].is_expanding => {
                    token.flags |= Token::NEVER_EXPAND;
                    return Ok(token);
                }
                MacroBinding::Macro(index) if self.expand_macro(token, index as usize)? => continue,
                MacroBinding::PragmaOperator => {
                    self.handle_pragma_operator(token.span)?;
                    continue;
                }
                MacroBinding::FeatureTest => {
                    let operand = self.with_invocation(|this| this.read_parenthesized(token.span))?;
                    u8::from(FEATURES.contains(&format_tokens(&operand, &self.unit.names).as_str())).to_string()
                }
                MacroBinding::Line => {
                    self.unit.map.resolve_position(token.span).map_or(0, |position| position.line).to_string()
                }
                MacroBinding::File => {
                    quote_string(self.unit.map.resolve_position(token.span).map_or("", |position| position.name))
                }
                MacroBinding::BaseFile => {
                    self.cancel_recordings();
                    quote_string(&self.files[0].source.name)
                }
                MacroBinding::IncludeLevel => {
                    self.cancel_recordings();
                    (self.files.len() - 1).to_string()
                }
                MacroBinding::Counter => {
                    self.cancel_recordings();
                    self.counter += 1;
                    (self.counter - 1).to_string()
                }
                _ => return Ok(token),
            };
            return Ok(Token { flags: token.flags, ..self.create_token(&text, token.span) });
        }
    }

    /// Pushes `tokens` onto the input, followed by a `Kind::End` sentinel.
    pub(crate) fn push_token_stream(&mut self, tokens: &[Token]) {
        self.pending.push(Token::new(Kind::End, sym::EMPTY, tokens.last().map_or(Span::NONE, |token| token.span)));
        self.pending.extend(tokens.iter().rev());
    }

    /// Macro-expands `tokens` into `output`, in isolation from the remaining input.
    pub(crate) fn expand_tokens(&mut self, tokens: &[Token], output: &mut Vec<Token>) -> Result<()> {
        let Some(first) = tokens.first() else { return Ok(()) };
        if self.argument_depth >= limits::MAX_MACRO_DEPTH {
            let message = format!("macro invocations exceed the maximum nesting depth of {}", limits::MAX_MACRO_DEPTH);
            return Err(self.build_limit_error(first.span, message));
        }
        self.count_tokens(tokens.len(), first.span)?;
        self.argument_depth += 1;
        self.push_token_stream(tokens);
        loop {
            match self.read_expanded_token()? {
                Token { kind: Kind::End, .. } => break,
                token => output.push(token),
            }
        }
        self.argument_depth -= 1;
        Ok(())
    }

    /// Expands the macro at `index`. Returns false if the macro is function-like and `name` is not followed by `(`.
    fn expand_macro(&mut self, name: Token, index: usize) -> Result<bool> {
        let definition = self.macros[index];
        let mut arguments = Arguments {
            tokens: self.acquire_buffer(),
            unexpanded: smallvec![],
            expanded_tokens: self.acquire_buffer(),
            expanded: smallvec![],
        };
        let is_call = definition.parameter_count.is_none()
            || self.with_invocation(|this| this.read_arguments(name, definition, &mut arguments))?;
        if is_call {
            self.index_reference(name);
            let mut output = self.acquire_buffer();
            self.substitute_arguments(name, definition, &mut arguments, &mut output)?;
            self.count_tokens(output.len(), name.span)?;
            if let Some(first) = output.first_mut() {
                first.flags = first.flags & Token::NEVER_EXPAND | name.flags;
            }
            self.macros[index].is_expanding = true;
            self.pending.push(Token::new(Kind::MacroEnd, name.text, Span(index as u32)));
            self.pending.extend(output.iter().rev());
            self.release_buffer(output);
        }
        self.release_buffer(arguments.tokens);
        self.release_buffer(arguments.expanded_tokens);
        Ok(is_call)
    }

    /// Runs `read`, which consumes the operands of a token that has not reached the output yet.
    pub(crate) fn with_invocation<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let was_in_invocation = std::mem::replace(&mut self.is_in_invocation, true);
        let result = read(self);
        self.is_in_invocation = was_in_invocation;
        result
    }

    fn read_arguments(&mut self, name: Token, definition: Macro, arguments: &mut Arguments) -> Result<bool> {
        let next = self.read_token()?;
        if next.kind != Kind::OpenParen {
            self.pending.push(next);
            return Ok(false);
        }
        let expected_count = definition.parameter_count.unwrap_or(0);
        let mut depth = 0;
        let mut start = 0;
        loop {
            let mut token = self.read_token()?;
            let is_variadic_argument = definition.is_variadic && arguments.unexpanded.len() + 1 >= expected_count;
            match token.kind {
                Kind::End => {
                    bail!(name.span, "unterminated invocation of macro '{}': expected ')'", &self.unit.names[name.text])
                }
                Kind::CloseParen if depth == 0 => break,
                Kind::Comma if depth == 0 && !is_variadic_argument => {
                    arguments.unexpanded.push(start..arguments.tokens.len());
                    start = arguments.tokens.len();
                    continue;
                }
                Kind::OpenParen => depth += 1,
                Kind::CloseParen => depth -= 1,
                Kind::Name if self.find_macro(token.text).is_some_and(|definition| definition.is_expanding) => {
                    token.flags |= Token::NEVER_EXPAND
                }
                _ => {}
            }
            arguments.tokens.push(token);
        }
        if expected_count > 0 || !arguments.tokens.is_empty() || !arguments.unexpanded.is_empty() {
            arguments.unexpanded.push(start..arguments.tokens.len());
        }
        if definition.is_variadic && arguments.unexpanded.len() + 1 == expected_count {
            arguments.unexpanded.push(0..0);
        }
        if arguments.unexpanded.len() != expected_count {
            let name_text = &self.unit.names[name.text];
            let actual_count = arguments.unexpanded.len();
            let message =
                format!("macro '{name_text}' requires {expected_count} arguments, but {actual_count} were provided");
            return Err(Diagnostic::error(name.span, message).with_note(definition.span, "macro defined here"));
        }
        arguments.expanded.resize(expected_count, None);
        Ok(true)
    }

    fn substitute_arguments(
        &mut self,
        name: Token,
        definition: Macro,
        arguments: &mut Arguments,
        output: &mut Vec<Token>,
    ) -> Result<()> {
        let [first, last] = match &self.bodies[definition.body] {
            [] => return Ok(()),
            body => [body[0].span, body[body.len() - 1].span],
        };
        let Some(start) = self.unit.map.add_expansion(name.text, name.span, first, last.0 - first.0) else {
            return Err(self.build_limit_error(name.span, "macro expansions exceed the size limit of 1 GiB".into()));
        };
        // `operand_start` is the index in `output` of the left operand of `##`. The operand may be empty.
        let mut operand_start = 0;
        let mut is_pasting = false;
        let mut index = 0;
        let mut va_opt_end = None;
        while let Some(&body_token) = self.bodies[definition.body].get(index) {
            let token = Token { span: start.with_offset(body_token.span.0 - first.0), ..body_token };
            index += 1;
            let next = self.bodies[definition.body].get(index).copied();
            let replacement_start = output.len();
            match (token.kind, next) {
                (Kind::HashHash, _) => {
                    is_pasting = true;
                    continue;
                }
                (Kind::CloseParen, _) if va_opt_end == Some(index - 1) => continue,
                (Kind::Name, _) if token.text == sym::VA_OPT && definition.is_variadic && va_opt_end < Some(index) => {
                    let Some(length) = measure_parenthesized_group(&self.bodies[definition.body][index..]) else {
                        bail!(
                            token.span,
                            "'__VA_OPT__' requires a parenthesized operand in macro '{}'",
                            &self.unit.names[name.text]
                        )
                    };
                    if !self.get_argument_tokens(arguments, arguments.unexpanded.len() - 1, true)?.is_empty() {
                        (va_opt_end, index) = (Some(index + length - 1), index + 1);
                        continue;
                    }
                    index += length;
                }
                (Kind::Hash, Some(parameter)) if parameter.kind == Kind::Parameter => {
                    let argument = &arguments.tokens[arguments.unexpanded[parameter.parameter_index as usize].clone()];
                    let text = quote_string(&format_tokens(argument, &self.unit.names));
                    self.count_tokens(text.len() / BYTES_PER_TOKEN, name.span)?;
                    output.push(self.create_token(&text, token.span));
                    index += 1;
                }
                (Kind::Parameter, _) => {
                    let is_operand = is_pasting || next.is_some_and(|next| next.kind == Kind::HashHash);
                    let expand = !is_operand || self.options.legacy_macro_expansion;
                    output.extend(self.get_argument_tokens(arguments, token.parameter_index as usize, expand)?);
                    self.count_tokens(output.len() - replacement_start, name.span)?;
                    let is_variadic_argument =
                        definition.is_variadic && token.parameter_index as usize + 1 == arguments.unexpanded.len();
                    // `, ## __VA_ARGS__` does not paste, and removes the comma if the variadic argument is empty.
                    if is_pasting
                        && is_variadic_argument
                        && replacement_start > 0
                        && output[replacement_start - 1].kind == Kind::Comma
                    {
                        output.truncate(output.len() - usize::from(output.len() == replacement_start));
                        is_pasting = false;
                    }
                }
                _ => output.push(token),
            }
            if let Some(head) = output.get_mut(replacement_start) {
                head.flags = head.flags & Token::NEVER_EXPAND | token.flags;
            }
            if !std::mem::take(&mut is_pasting) {
                operand_start = replacement_start;
            } else if operand_start < replacement_start && replacement_start < output.len() {
                self.paste_tokens(output, replacement_start, token.span)?;
            }
        }
        Ok(())
    }

    fn get_argument_tokens<'a>(
        &mut self,
        arguments: &'a mut Arguments,
        index: usize,
        expand: bool,
    ) -> Result<&'a [Token]> {
        let unexpanded = &arguments.tokens[arguments.unexpanded[index].clone()];
        if !expand || unexpanded.iter().all(|token| token.kind != Kind::Name || !self.is_defined(token.text)) {
            return Ok(unexpanded);
        }
        if arguments.expanded[index].is_none() {
            let start = arguments.expanded_tokens.len();
            self.expand_tokens(unexpanded, &mut arguments.expanded_tokens)?;
            arguments.expanded[index] = Some(start..arguments.expanded_tokens.len());
        }
        Ok(&arguments.expanded_tokens[arguments.expanded[index].clone().expect("the argument was expanded above")])
    }

    /// Pastes `tokens[right]` onto `tokens[right - 1]`.
    fn paste_tokens(&mut self, tokens: &mut Vec<Token>, right: usize, span: Span) -> Result<()> {
        let text = [tokens[right - 1], tokens[right]].map(|token| token.get_spelling(&self.unit.names)).concat();
        self.count_tokens(text.len() / BYTES_PER_TOKEN, span)?;
        let (kind, spelling) = lex_first_token(&text);
        if spelling.len() == text.len() && kind != Kind::OpenComment {
            let flags = tokens[right - 1].flags & !Token::NEVER_EXPAND;
            tokens[right - 1] = Token { flags, ..self.create_token(&text, span) };
            tokens.remove(right);
        } else if !self.options.legacy_macro_expansion {
            bail!(span, "pasting formed '{text}', an invalid preprocessing token");
        }
        Ok(())
    }
}

/// Returns the token count of the parenthesized group at the start of `tokens`, including the parentheses.
fn measure_parenthesized_group(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += i32::from(token.kind == Kind::OpenParen) - i32::from(token.kind == Kind::CloseParen);
        depth <= 0
    });
    last.filter(|&last| last > 0).map(|last| last + 1)
}

pub(crate) fn quote_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
