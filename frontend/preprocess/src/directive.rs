//! Preprocessor directive handling.

use crate::expand::{Macro, MacroBinding};
use crate::header_cache::IncludeRecord;
use crate::token::format_tokens;
use crate::{IncludedFile, Kind, Preprocessor, Token};
use hlslc_support::{Diagnostic, Map, Result, Span, Symbol, Warning, bail, ensure, limits, sym};

pub const DIRECTIVES: [&str; 13] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "line", "error", "warning",
    "pragma",
];

impl Preprocessor<'_> {
    /// Handles the directive whose `#` token at `span` was just consumed.
    pub(crate) fn handle_directive(&mut self, span: Span) -> Result<()> {
        let index = self.get_current_file().cursor - 1;
        let mut buffer = self.acquire_buffer();
        self.read_directive_line(&mut buffer)?;
        let Some((&name, line)) = buffer.split_first() else { return Ok(()) };
        match name.get_spelling(&self.unit.names) {
            "define" => self.handle_define(name.span, line).inspect_err(|_| self.mark_source_missing())?,
            "undef" => {
                let symbol = self.read_macro_operand(name.span, line)?;
                self.bind_macro(symbol, MacroBinding::Undefined);
            }
            "include" => self.handle_include(name.span, line).inspect_err(|_| self.mark_source_missing())?,
            "if" | "ifdef" | "ifndef" => {
                self.get_current_file().conditionals.push((span, false));
                if !self.evaluate_group_condition(name, line)? {
                    self.skip_groups(index, false)?;
                }
            }
            "elif" | "else" => {
                self.begin_next_group(name)?;
                self.skip_groups(index, true)?;
            }
            "endif" => ensure!(self.get_current_file().conditionals.pop().is_some(), span, "#endif without #if"),
            "line" => self.handle_line_directive(span, line)?,
            "error" => self
                .diagnostics
                .report_error(Diagnostic::error(name.span, format!("#{}", format_tokens(&buffer, &self.unit.names)))),
            "warning" => {
                self.diagnostics.report_warning(Warning::Directive, name.span, format_tokens(line, &self.unit.names))
            }
            "pragma" => self.handle_pragma(span, line)?,
            _ if name.kind == Kind::Number => self.handle_line_directive(span, &buffer)?,
            other => {
                return Err(Diagnostic::error(name.span, format!("invalid preprocessing directive '{other}'"))
                    .with_suggestion(other, DIRECTIVES));
            }
        }
        self.release_buffer(buffer);
        Ok(())
    }

    /// Evaluates the condition of `directive`. An invalid condition is reported and is false.
    fn evaluate_group_condition(&mut self, directive: Token, line: &[Token]) -> Result<bool> {
        let result = match directive.get_spelling(&self.unit.names) {
            "ifdef" => self.read_macro_operand(directive.span, line).map(|name| self.is_defined(name)),
            "ifndef" => self.read_macro_operand(directive.span, line).map(|name| !self.is_defined(name)),
            "else" => Ok(true),
            _ => self.evaluate_condition(directive.span, line),
        };
        result.or_else(|error| {
            // The missing source may define a macro that the condition invokes.
            let is_cascading = self.diagnostics.recovery.has_missing_source && !self.has_exceeded_limit;
            self.recover_from_error(if is_cascading { Diagnostic::new_cascading_error() } else { error })?;
            self.mark_source_missing();
            Ok(false)
        })
    }

    fn read_macro_operand(&mut self, directive: Span, line: &[Token]) -> Result<Symbol> {
        let name = parse_macro_name(directive, line)?;
        self.index_reference(line[0]);
        Ok(name)
    }

    /// Checks that the `#elif` or `#else` in `directive` has a matching `#if` and does not follow `#else`.
    fn begin_next_group(&mut self, directive: Token) -> Result<()> {
        let name = directive.get_spelling(&self.unit.names);
        let conditional = self.files.last_mut().and_then(|file| file.conditionals.last_mut());
        let Some((_, seen_else)) = conditional else { bail!(directive.span, "#{name} without #if") };
        ensure!(!*seen_else, directive.span, "#{name} after #else");
        *seen_else = name == "else";
        Ok(())
    }

    /// Skips the group started by the directive at `index` and the following groups, up to `#endif` or, unless
    /// `was_group_taken` is set, a group whose condition is true.
    fn skip_groups(&mut self, mut index: usize, was_group_taken: bool) -> Result<()> {
        let mut line = self.acquire_buffer();
        loop {
            let file = self.get_current_file();
            let Some(end) = file.source.lexed.find_group_end(index) else {
                file.cursor = file.source.lexed.tokens.len() - 1;
                break;
            };
            self.index_inactive_region(end);
            self.get_current_file().cursor = end + 1;
            index = end;
            line.clear();
            self.read_directive_line(&mut line)?;
            if line[0].get_spelling(&self.unit.names) == "endif" {
                self.get_current_file().conditionals.pop();
                break;
            }
            self.begin_next_group(line[0])?;
            if !was_group_taken && self.evaluate_group_condition(line[0], &line[1..])? {
                break;
            }
        }
        self.release_buffer(line);
        Ok(())
    }

    fn handle_define(&mut self, span: Span, line: &[Token]) -> Result<()> {
        let name = parse_macro_name(span, line)?;
        ensure!(name != sym::DEFINED, line[0].span, "'defined' cannot be used as a macro name");
        let is_function_like =
            line.get(1).is_some_and(|next| next.kind == Kind::OpenParen && !next.has_leading_space());
        let mut parameters = Map::default();
        let (body, variadic) =
            if is_function_like { parse_parameter_list(&line[1..], &mut parameters)? } else { (&line[1..], false) };

        let mark = self.bodies.begin_list();
        for (index, &token) in body.iter().enumerate() {
            let parameter = |token: &Token| if token.kind == Kind::Name { parameters.get(&token.text) } else { None };
            let lacks_stringify_operand = token.kind == Kind::Hash && body.get(index + 1).and_then(parameter).is_none();
            ensure!(
                !(is_function_like && lacks_stringify_operand),
                token.span,
                "'#' is not followed by a macro parameter in macro '{}'",
                &self.unit.names[name]
            );
            let is_first_or_last = index == 0 || index == body.len() - 1;
            ensure!(
                token.kind != Kind::HashHash || !is_first_or_last,
                token.span,
                "'##' cannot appear at the start or end of a macro expansion in macro '{}'",
                &self.unit.names[name]
            );
            let as_parameter = parameter(&token).map(|&parameter| Token {
                kind: Kind::Parameter,
                parameter_index: parameter,
                ..token
            });
            self.bodies.push(as_parameter.unwrap_or(token));
        }
        let body = self.bodies.finish_list(mark);
        let parameter_count = is_function_like.then_some(parameters.len());
        let new = Macro {
            span: line[0].span,
            body,
            parameter_count,
            is_variadic: variadic,
            is_expanding: false,
            is_read: false,
        };
        if let Some(old) = self.find_macro(name)
            && !self.is_same_definition(old, new)
        {
            let message = format!("'{}' macro redefined", &self.unit.names[name]);
            self.diagnostics.report_warning(Warning::MacroRedefined, new.span, message);
        }
        self.bind_macro(name, MacroBinding::Macro(self.macros.len() as u32));
        self.macros.push(new);
        self.index_definition(line, new, &parameters);
        Ok(())
    }

    fn is_same_definition(&self, old: Macro, new: Macro) -> bool {
        let token_keys = |body| self.bodies[body].iter().map(|token: &Token| (token.kind, token.text));
        old.parameter_count == new.parameter_count && token_keys(old.body).eq(token_keys(new.body))
    }

    /// Resolves the `operand` of `#include` or `__has_include` to a file. The inner `Err` is the lookup error.
    pub(crate) fn resolve_include(
        &mut self,
        span: Span,
        operand: &[Token],
    ) -> Result<std::result::Result<IncludedFile, crate::IncludeError>> {
        let mut tokens = self.acquire_buffer();
        match operand.first().map(|token| token.kind) {
            Some(Kind::Name) => self.expand_tokens(operand, &mut tokens)?,
            _ => tokens.extend(operand),
        }
        let close = tokens.iter().position(|token| token.kind == Kind::Greater);
        let (name, angled) = match (tokens.first().map(|token| token.kind), close) {
            (Some(Kind::String), _) => (self.unit.names[tokens[0].text].trim_matches('"').to_owned(), false),
            (Some(Kind::Less), Some(close)) => (format_tokens(&tokens[1..close], &self.unit.names), true),
            _ => bail!(span, "expected \"FILENAME\" or <FILENAME>"),
        };
        self.release_buffer(tokens);
        self.include_count += 1;
        if self.include_count > limits::MAX_INCLUDES {
            let message = format!("number of included files exceeds the limit of {}", limits::MAX_INCLUDES);
            return Err(self.build_limit_error(span, message));
        }
        let includers = self.files.iter().rev().map(|file| &file.source.name);
        let result = self.host.resolve_include(&name, angled, &mut includers.clone().map(|name| &**name));
        if let Some(recorder) = &mut self.recorder
            && recorder.is_recording()
        {
            let file = result.as_ref().ok().cloned();
            let is_excluded = file.as_ref().is_some_and(|file| self.included_once.contains(&file.identity));
            let includers = includers.cloned().collect();
            recorder.includes.push(IncludeRecord { name, is_angled: angled, includers, file, is_excluded });
        }
        Ok(result)
    }

    fn handle_include(&mut self, span: Span, line: &[Token]) -> Result<()> {
        let span = line.first().map_or(span, |token| token.span);
        let file = self.resolve_include(span, line)?.map_err(|error| Diagnostic::error(span, error.to_string()))?;
        if let Some(index) = &mut self.unit.index {
            index.includes.push((span, file.name.clone()));
        }
        if self.included_once.contains(&file.identity) || self.reuse_or_record_header(&file, span) {
            return Ok(());
        }
        self.enter_file(file, span)
    }

    fn handle_line_directive(&mut self, span: Span, line: &[Token]) -> Result<()> {
        let mut tokens = Vec::new();
        self.expand_tokens(line, &mut tokens)?;
        let names = &self.unit.names;
        let Some(number) = tokens.first().and_then(|token| token.get_spelling(names).parse().ok()) else {
            bail!(
                span,
                "#line directive requires an integer line number, found '{}'",
                tokens.first().map_or("", |token| token.get_spelling(names))
            )
        };
        let name = tokens.get(1).filter(|token| token.kind == Kind::String);
        let name = name.map(|token| names[token.text].trim_matches('"').replace("\\\\", "\\"));
        if !self.options.ignore_line_directives {
            self.unit.map.apply_line_directive(span, number, name.as_deref());
        }
        Ok(())
    }
}

fn parse_macro_name(directive: Span, line: &[Token]) -> Result<Symbol> {
    match line.first() {
        Some(token) if token.kind == Kind::Name => Ok(token.text),
        other => bail!(other.map_or(directive, |token| token.span), "macro name must be an identifier"),
    }
}

/// Parses `(a, b, ...)` into `parameters`. Returns the remaining tokens and whether the macro is variadic.
fn parse_parameter_list<'a>(tokens: &'a [Token], parameters: &mut Map<Symbol, u16>) -> Result<(&'a [Token], bool)> {
    let Some(close) = tokens.iter().position(|token| token.kind == Kind::CloseParen) else {
        bail!(tokens[0].span, "missing ')' in macro parameter list")
    };
    let mut variadic = false;
    let parameter_tokens = &tokens[1..close];
    if parameter_tokens.is_empty() {
        return Ok((&tokens[close + 1..], false));
    }
    for parameter in parameter_tokens.split(|token| token.kind == Kind::Comma) {
        let span = parameter.first().unwrap_or(&tokens[0]).span;
        ensure!(!variadic, span, "'...' must be the last macro parameter");
        variadic = parameter.last().is_some_and(|token| token.kind == Kind::Ellipsis);
        let name = match parameter[..parameter.len() - usize::from(variadic)] {
            [] if variadic => sym::VA_ARGS,
            [Token { kind: Kind::Name, text, .. }] => text,
            _ => bail!(span, "expected identifier in macro parameter list at parameter {}", parameters.len() + 1),
        };
        let Ok(position) = u16::try_from(parameters.len()) else {
            bail!(span, "macro parameter count exceeds the limit of 65536")
        };
        ensure!(
            parameters.insert(name, position).is_none(),
            span,
            "duplicate macro parameter name at parameter {}",
            usize::from(position) + 1
        );
    }
    Ok((&tokens[close + 1..], variadic))
}
