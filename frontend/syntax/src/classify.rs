//! Converts preprocessed tokens to grammar terminals: recognizes keywords, disambiguates casts from parenthesized
//! expressions and template `<` from less-than, and skips legacy effect syntax.

use crate::names::NameTable;
use hlslc_ast::{Modifiers, NameClass};
use hlslc_preprocess::{Kind, Token, unescape_literal};
use hlslc_support::{Diagnostic, Diagnostics, Names, Span, Symbol, Warning, limits, sym};
use std::cell::RefCell;

/// A terminal of the grammar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Name,
    Number,
    String,
    Bool,
    This,
    Modifier,
    OpenParen,
    OpenCast,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    OpenTemplate,
    CloseTemplate,
    Semicolon,
    Comma,
    Dot,
    Colon,
    Scope,
    RootScope,
    Question,
    Equal,
    /// A binary operator that has no unary form.
    Infix,
    /// `+` and `-`.
    Sign,
    /// `++` and `--`.
    Step,
    Prefix,
    Break,
    Buffer,
    Case,
    Continue,
    Decltype,
    Default,
    Discard,
    Do,
    Else,
    Enum,
    For,
    If,
    Namespace,
    Record,
    Return,
    SizeOf,
    StaticAssert,
    Switch,
    Template,
    TypeParameter,
    Using,
    While,
    Invalid,
}

#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub class: Class,
    pub kind: Kind,
    pub text: Symbol,
    pub span: Span,
}

/// Maximum number of lookahead tokens when searching for the end of template arguments.
const MAX_LOOKAHEAD: usize = 2_000;

pub(crate) struct Classifier<'a> {
    /// Ends with [`Kind::End`].
    tokens: &'a [Token],
    position: usize,
    names: &'a mut Names,
    declared: &'a RefCell<NameTable>,
    classify_builtin: fn(&str) -> NameClass,
    /// Stack of open brackets.
    open_brackets: Vec<Class>,
    previous: Class,
    /// The index after the `)` of the most recent `__decltype`.
    decltype_end: usize,
    /// Second half of a split token, such as a `>>` that closes two template argument lists.
    split_token: Option<Token>,
    /// Whether the current token came from `split_token`.
    is_split: bool,
    diagnostics: &'a mut Diagnostics,
    is_nesting_exceeded: bool,
}

impl Iterator for Classifier<'_> {
    type Item = Result<((), Terminal, ()), Terminal>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.previous == Class::OpenBrace {
            self.enter_block();
        }
        loop {
            self.is_split = self.split_token.is_some();
            let mut token = match self.split_token.take() {
                Some(token) => token,
                None => {
                    self.position += 1;
                    *self.tokens.get(self.position - 1).filter(|token| token.kind != Kind::End)?
                }
            };
            if let Some(class) = self.classify_token(&mut token) {
                self.previous = class;
                return Some(Ok(((), Terminal { class, kind: token.kind, text: token.text, span: token.span }, ())));
            }
        }
    }
}

impl<'a> Classifier<'a> {
    pub fn new(
        tokens: &'a [Token],
        names: &'a mut Names,
        declared: &'a RefCell<NameTable>,
        classify_builtin: fn(&str) -> NameClass,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let open_brackets = Vec::new();
        let previous = Class::Semicolon;
        Self {
            tokens,
            position: 0,
            names,
            declared,
            classify_builtin,
            open_brackets,
            previous,
            decltype_end: 0,
            split_token: None,
            is_split: false,
            diagnostics,
            is_nesting_exceeded: false,
        }
    }

    /// Returns the index of the last consumed token, or `None` if the nesting limit error aborted parsing.
    pub fn into_last_index(self) -> Option<usize> {
        if self.is_nesting_exceeded { None } else { Some(self.position.clamp(1, self.tokens.len()) - 1) }
    }

    fn get_token(&self, index: usize) -> Token {
        self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn get_kind(&self, index: usize) -> Kind {
        self.get_token(index).kind
    }

    /// Enters the scope of a `{`. Deferred until the parser has reduced the productions before the brace.
    fn enter_block(&mut self) {
        let mut declared = self.declared.borrow_mut();
        declared.depth += 1;
        if std::mem::take(&mut declared.skip_block) {
            self.skip_effect_syntax(self.find_closing_brace(self.position - 1));
        }
    }

    /// Returns the terminal class of `token`, or `None` if the token is skipped.
    #[inline]
    fn classify_token(&mut self, token: &mut Token) -> Option<Class> {
        Some(match token.kind {
            Kind::Name if token.text.index() >= sym::DEFINED.index() => Class::Name,
            Kind::Name => return self.classify_keyword(token),
            Kind::Number => Class::Number,
            Kind::Character | Kind::String => self.decode_text_literal(token),
            Kind::OpenParen if self.is_parenthesized_declarator() => {
                self.split_token = Some(self.get_token(self.position));
                self.position += 2;
                return None;
            }
            Kind::OpenParen if self.previous == Class::Decltype => {
                self.open_bracket(Class::Decltype, token.span);
                Class::OpenParen
            }
            Kind::OpenParen => {
                self.open_bracket(if self.starts_cast() { Class::OpenCast } else { Class::OpenParen }, token.span)
            }
            Kind::OpenBracket => self.open_bracket(Class::OpenBracket, token.span),
            Kind::OpenBrace => self.open_bracket(Class::OpenBrace, token.span),
            Kind::CloseParen => {
                if self.open_brackets.last() == Some(&Class::Decltype) {
                    self.decltype_end = self.position;
                }
                self.close_bracket(Class::CloseParen)
            }
            Kind::CloseBracket => self.close_bracket(Class::CloseBracket),
            Kind::CloseBrace => {
                while self.open_brackets.pop().is_some_and(|open| open != Class::OpenBrace) {}
                let mut declared = self.declared.borrow_mut();
                let depth = declared.depth.saturating_sub(1);
                declared.depth = depth;
                declared.exit_scopes(depth);
                Class::CloseBrace
            }
            Kind::Semicolon => {
                while self.open_brackets.pop_if(|open| *open == Class::OpenTemplate).is_some() {}
                if self.open_brackets.last() != Some(&Class::OpenParen) {
                    let mut declared = self.declared.borrow_mut();
                    let depth = declared.depth;
                    declared.exit_scopes(depth);
                }
                Class::Semicolon
            }
            Kind::Less if self.starts_template() => self.open_bracket(Class::OpenTemplate, token.span),
            Kind::Less if self.skip_annotations() => return None,
            Kind::Greater | Kind::ShiftRight if self.open_brackets.last() == Some(&Class::OpenTemplate) => {
                if token.kind == Kind::ShiftRight {
                    self.split_token = Some(Token::new(Kind::Greater, sym::EMPTY, token.span));
                }
                self.open_brackets.pop();
                Class::CloseTemplate
            }
            Kind::Equal
                if self.get_token(self.position).text == sym::SAMPLER_STATE
                    && self.get_kind(self.position + 1) == Kind::OpenBrace =>
            {
                self.skip_effect_syntax(self.find_closing_brace(self.position + 1) + 1);
                return None;
            }
            Kind::Equal => Class::Equal,
            Kind::Comma => Class::Comma,
            Kind::Dot => Class::Dot,
            Kind::Colon if self.ends_unnamed_declaration() => {
                self.split_token = Some(std::mem::replace(token, Token::new(Kind::Name, sym::EMPTY, token.span)));
                Class::Name
            }
            Kind::Colon => Class::Colon,
            Kind::ColonColon if matches!(self.previous, Class::Name | Class::CloseTemplate) => Class::Scope,
            Kind::ColonColon if self.previous == Class::CloseParen && self.decltype_end + 1 == self.position => {
                Class::Scope
            }
            Kind::ColonColon => Class::RootScope,
            Kind::Question => Class::Question,
            Kind::Plus | Kind::Minus => Class::Sign,
            Kind::PlusPlus | Kind::MinusMinus => Class::Step,
            Kind::Bang | Kind::Tilde => Class::Prefix,
            Kind::Stray | Kind::Ellipsis | Kind::Hash | Kind::HashHash => Class::Invalid,
            _ => Class::Infix,
        })
    }

    fn open_bracket(&mut self, class: Class, span: Span) -> Class {
        self.open_brackets.push(class);
        if self.open_brackets.len() > limits::MAX_NESTING_DEPTH {
            self.diagnostics.report_error(Diagnostic::error(
                span,
                format!("bracket nesting exceeds the maximum depth of {}", limits::MAX_NESTING_DEPTH),
            ));
            (self.position, self.is_nesting_exceeded) = (self.tokens.len(), true);
        }
        class
    }

    fn close_bracket(&mut self, class: Class) -> Class {
        while self.open_brackets.pop_if(|open| *open != Class::OpenBrace) == Some(Class::OpenTemplate) {}
        class
    }

    fn classify_keyword(&mut self, token: &mut Token) -> Option<Class> {
        let next = self.get_token(self.position);
        Some(match token.text {
            sym::IF => Class::If,
            sym::ELSE => Class::Else,
            sym::FOR => Class::For,
            sym::WHILE => Class::While,
            sym::DO => Class::Do,
            sym::SWITCH => Class::Switch,
            sym::CASE => Class::Case,
            sym::DEFAULT => Class::Default,
            sym::BREAK => Class::Break,
            sym::CONTINUE => Class::Continue,
            sym::DISCARD => Class::Discard,
            sym::RETURN => Class::Return,
            sym::TRUE | sym::FALSE => Class::Bool,
            sym::THIS => Class::This,
            sym::CBUFFER | sym::TBUFFER => Class::Buffer,
            sym::NAMESPACE => Class::Namespace,
            sym::USING => Class::Using,
            sym::ENUM => Class::Enum,
            sym::DECLTYPE => Class::Decltype,
            sym::STATIC_ASSERT => Class::StaticAssert,
            sym::STATIC_ASSERT_202X if self.is_static_assert_keyword() => Class::StaticAssert,
            sym::SIZEOF if next.kind == Kind::OpenParen => Class::SizeOf,
            sym::SIZEOF => Class::Prefix,
            sym::TYPENAME | sym::CLASS if self.is_type_parameter() => Class::TypeParameter,
            // `typename` is redundant here, and the grammar allows no modifiers in an expression such as `typename
            // T::scalar(1)`.
            sym::TYPENAME if self.is_in_expression() => return None,
            sym::STRUCT | sym::CLASS | sym::INTERFACE => Class::Record,
            sym::TEMPLATE if matches!(self.previous, Class::Dot | Class::Scope) => return None,
            sym::TEMPLATE => Class::Template,
            sym::OPERATOR => self.merge_operator_name(token),
            sym::TECHNIQUE | sym::TECHNIQUE10 | sym::TECHNIQUE11 if self.skip_technique() => return None,
            sym::UNSIGNED if !self.is_unsigned_modifier() => {
                token.text = sym::UINT;
                Class::Name
            }
            word if (sym::CATCH.index()..=sym::VIRTUAL.index()).contains(&word.index()) => Class::Invalid,
            _ if self.is_modifier(self.position - 1) => Class::Modifier,
            _ => Class::Name,
        })
    }

    /// Returns whether the consumed `static_assert` starts an assertion. Before HLSL 202x, it can name a function.
    fn is_static_assert_keyword(&self) -> bool {
        matches!(self.previous, Class::Semicolon | Class::OpenBrace | Class::CloseBrace)
            && self.get_kind(self.position) == Kind::OpenParen
            && self.declared.borrow().lookup_visible(sym::STATIC_ASSERT_202X).is_none()
    }

    /// Returns whether the consumed `unsigned` modifies an adjacent type. Otherwise it denotes `uint`.
    fn is_unsigned_modifier(&self) -> bool {
        let next = self.get_token(self.position);
        let follows_int = self.previous == Class::Name && self.get_token(self.position - 2).text == sym::INT;
        let precedes_type =
            next.kind == Kind::Name && (next.text == sym::TYPENAME || self.classify_name(self.position).is_type);
        follows_int || precedes_type
    }

    fn is_modifier(&self, index: usize) -> bool {
        let token = self.get_token(index);
        Modifiers::from_keyword(token.text).is_some_and(|modifier| {
            let is_name = || self.get_kind(index + 1) != Kind::Name || self.classify_name(index).is_type;
            token.kind == Kind::Name && !(Modifiers::CONTEXTUAL.contains(modifier) && is_name())
        })
    }

    /// Returns whether the consumed `:` follows a type without a declarator name, as in the bit-field `uint : 8;` or
    /// the parameter `(float4 : COLOR)`.
    fn ends_unnamed_declaration(&self) -> bool {
        if self.previous != Class::Name || self.is_split {
            return false;
        }
        let Some(before) = self.position.checked_sub(3) else { return false };
        let starts_declaration = match (self.get_kind(before), self.open_brackets.last() == Some(&Class::OpenParen)) {
            (Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace, _) | (Kind::OpenParen | Kind::Comma, true) => true,
            (Kind::Name, true) => self.is_modifier(before),
            _ => false,
        };
        starts_declaration && self.classify_name(self.position - 2).is_type
    }

    fn is_in_expression(&self) -> bool {
        use Class::*;
        matches!(self.previous, Equal | Infix | Sign | Prefix | Question | Colon | Return | OpenParen | Comma)
    }

    /// Returns whether the consumed `(` starts a parenthesized declarator, as in `float (limit) = 1;`.
    fn is_parenthesized_declarator(&self) -> bool {
        let matches_pattern = self.previous == Class::Name
            && self.get_kind(self.position + 1) == Kind::CloseParen
            && self.get_kind(self.position) == Kind::Name
            && self.open_brackets.last().is_none_or(|&open| open == Class::OpenBrace);
        if !matches_pattern {
            return false;
        }
        let before = self.position.checked_sub(3);
        let starts_declaration = match before.map(|before| self.get_kind(before)) {
            None | Some(Kind::Semicolon | Kind::CloseBrace) => true,
            // The brace may start an initializer list.
            Some(Kind::OpenBrace) => {
                matches!(self.get_kind(self.position + 2), Kind::Equal | Kind::Semicolon | Kind::OpenParen)
            }
            _ => before.is_some_and(|before| self.is_modifier(before)),
        };
        let continues_declarator = matches!(
            self.get_kind(self.position + 2),
            Kind::Equal | Kind::Semicolon | Kind::OpenParen | Kind::OpenBracket | Kind::Colon | Kind::Comma
        );
        starts_declaration && continues_declarator && self.classify_name(self.position - 2).is_type
    }

    fn is_type_parameter(&self) -> bool {
        let after = self.get_kind(self.position + usize::from(self.get_kind(self.position) == Kind::Name));
        self.open_brackets.last() == Some(&Class::OpenTemplate)
            && matches!(after, Kind::Comma | Kind::Greater | Kind::Equal)
    }

    /// Merges `operator` and the following punctuator into a single name token.
    fn merge_operator_name(&mut self, token: &mut Token) -> Class {
        let first = self.get_kind(self.position);
        let second = self.get_kind(self.position + 1);
        let is_pair =
            matches!((first, second), (Kind::OpenParen, Kind::CloseParen) | (Kind::OpenBracket, Kind::CloseBracket));
        if first.get_punctuator_spelling().is_empty() {
            return Class::Invalid;
        }
        let name =
            ["operator", first.get_punctuator_spelling(), if is_pair { second.get_punctuator_spelling() } else { "" }]
                .concat();
        token.text = self.names.intern(&name);
        self.position += 1 + usize::from(is_pair);
        Class::Name
    }

    /// Replaces the spelling of `token` with its value: the concatenated string, or the decimal character code.
    fn decode_text_literal(&mut self, token: &mut Token) -> Class {
        let mut value = unescape_literal(&self.names[token.text]);
        if token.kind == Kind::Character {
            if value.chars().count() > 1 {
                self.diagnostics.report_error(Diagnostic::error(
                    token.span,
                    format!("multi-character literals are not supported, found '{}'", value.escape_debug()),
                ));
            }
            token.text = self.names.intern(&value.chars().next().map_or(0, u32::from).to_string());
            return Class::Number;
        }
        while self.get_kind(self.position) == Kind::String {
            value += &unescape_literal(&self.names[self.get_token(self.position).text]);
            self.position += 1;
        }
        token.text = self.names.intern(&value);
        Class::String
    }

    /// Classifies the name at `index`. A member name is classified by all preceding declarations in any scope.
    fn classify_name(&self, index: usize) -> NameClass {
        let name = self.get_token(index).text;
        let declared = self.declared.borrow();
        let is_member = index > 0 && matches!(self.get_kind(index - 1), Kind::ColonColon | Kind::Dot);
        if !is_member && let Some(class) = declared.lookup_visible(name) {
            return class;
        }
        declared.lookup_in_any_scope(name).union_with((self.classify_builtin)(&self.names[name]))
    }

    /// Returns the index after the `>` that matches the `<` at `index`.
    fn find_template_arguments_end(&self, index: usize) -> Option<usize> {
        let mut angle_depth = 0;
        let mut bracket_depth = 0;
        for (offset, token) in self.tokens[index..].iter().take(MAX_LOOKAHEAD).enumerate() {
            match token.kind {
                Kind::OpenParen | Kind::OpenBracket => bracket_depth += 1,
                Kind::CloseParen | Kind::CloseBracket if bracket_depth > 0 => bracket_depth -= 1,
                Kind::CloseParen | Kind::CloseBracket | Kind::Semicolon | Kind::OpenBrace => return None,
                _ if bracket_depth > 0 => {}
                Kind::Less => angle_depth += 1,
                Kind::Greater => angle_depth -= 1,
                Kind::ShiftRight => angle_depth -= 2,
                _ => {}
            }
            if angle_depth <= 0 {
                return Some(index + offset + 1);
            }
        }
        None
    }

    /// Returns whether the consumed `<` opens a template argument or parameter list.
    fn starts_template(&self) -> bool {
        if self.previous != Class::Name {
            return self.previous == Class::Template;
        }
        let name = self.position - 2;
        let before = self.get_token(name.saturating_sub(1));
        let is_call =
            || self.find_template_arguments_end(name + 1).is_some_and(|end| self.get_kind(end) == Kind::OpenParen);
        if before.text == sym::TEMPLATE || self.classify_name(name).is_template {
            return before.kind != Kind::Dot || is_call();
        }
        // The name may be a built-in method template, or a method template declared later in its struct.
        let first_is_type = self.get_kind(self.position) == Kind::Name && self.classify_name(self.position).is_type;
        let is_built_in = before.kind == Kind::Dot && matches!(self.get_token(name).text, sym::LOAD | sym::STORE);
        let is_complete_argument =
            || matches!(self.get_kind(self.position + 1), Kind::Greater | Kind::Comma | Kind::Less);
        (is_built_in || first_is_type && is_complete_argument()) && is_call()
    }

    /// Returns whether the consumed `(` opens a cast.
    fn starts_cast(&self) -> bool {
        use Class::*;
        if matches!(self.previous, Name | CloseTemplate | If | While | For | Switch | SizeOf | Decltype | StaticAssert)
        {
            return false;
        }
        if self.previous == CloseParen && self.decltype_end + 1 == self.position {
            return false;
        }
        if self.get_token(self.position).text == sym::DECLTYPE {
            return self.is_decltype_cast();
        }
        let mut index = self.position;
        let mut last_name = None;
        let mut has_modifier = false;
        while index < self.position + MAX_LOOKAHEAD {
            match (self.get_kind(index), last_name) {
                (Kind::Name, _) if self.is_modifier(index) || self.get_token(index).text == sym::STRUCT => {
                    has_modifier = true
                }
                (Kind::Name, None) if has_modifier && self.get_token(index).text == sym::DECLTYPE => return true,
                (Kind::Name, None) => last_name = Some(index),
                (Kind::ColonColon, _) => last_name = None,
                (Kind::Less, Some(name)) if self.classify_name(name).is_template => {
                    let Some(end) = self.find_template_arguments_end(index) else { return false };
                    index = end - 1;
                }
                (Kind::OpenBracket, Some(name)) => {
                    if !self.classify_name(name).is_type {
                        return false;
                    }
                    let mut lookahead = self.tokens[index..].iter().take(MAX_LOOKAHEAD);
                    let Some(offset) = lookahead.position(|token| token.kind == Kind::CloseBracket) else {
                        return false;
                    };
                    index += offset;
                }
                (Kind::CloseParen, _) if has_modifier => return true,
                (Kind::CloseParen, Some(name)) => {
                    return match self.get_kind(index + 1) {
                        Kind::Name | Kind::Number | Kind::Bang | Kind::Tilde => true,
                        Kind::OpenParen
                        | Kind::Plus
                        | Kind::Minus
                        | Kind::PlusPlus
                        | Kind::MinusMinus
                        | Kind::ColonColon
                        | Kind::Character
                        | Kind::String => self.classify_name(name).is_type,
                        _ => false,
                    };
                }
                _ => return false,
            }
            index += 1;
        }
        false
    }

    /// Returns whether the tokens after the consumed `(` are `__decltype(…))`.
    fn is_decltype_cast(&self) -> bool {
        let mut depth = 0;
        let operand_end = self.tokens[self.position + 1..].iter().take(MAX_LOOKAHEAD).position(|token| {
            depth += i32::from(token.kind == Kind::OpenParen) - i32::from(token.kind == Kind::CloseParen);
            depth <= 0
        });
        operand_end.is_some_and(|offset| self.get_kind(self.position + offset + 2) == Kind::CloseParen)
    }

    fn find_closing_brace(&self, open_index: usize) -> usize {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += i32::from(token.kind == Kind::OpenBrace) - i32::from(token.kind == Kind::CloseBrace);
            depth == 0
        };
        self.tokens[open_index..].iter().position(closes).map_or(self.tokens.len(), |offset| open_index + offset)
    }

    fn skip_effect_syntax(&mut self, end: usize) {
        let span = self.get_token(self.position - 1).span;
        self.diagnostics.report_warning(Warning::EffectsSyntax, span, "effect syntax is deprecated and is ignored");
        self.position = end;
    }

    /// Skips `technique Name <annotations> { … }`.
    fn skip_technique(&mut self) -> bool {
        let after_name = self.position + usize::from(self.get_kind(self.position) == Kind::Name);
        let is_technique =
            self.open_brackets.is_empty() && matches!(self.get_kind(after_name), Kind::OpenBrace | Kind::Less);
        if is_technique {
            let body = self.tokens[self.position..].iter().position(|token| token.kind == Kind::OpenBrace);
            self.skip_effect_syntax(
                body.map_or(self.tokens.len(), |offset| self.find_closing_brace(self.position + offset) + 1),
            );
        }
        is_technique
    }

    /// Skips `< string name = "value"; >` after a declarator.
    fn skip_annotations(&mut self) -> bool {
        let is_pair = self.get_kind(self.position) == Kind::Name && self.get_kind(self.position + 1) == Kind::Name;
        let starts_annotations = (is_pair || self.get_kind(self.position) == Kind::Greater)
            && self.open_brackets.iter().all(|&bracket| bracket == Class::OpenBrace);
        let ends_annotations =
            |pair: &[Token]| matches!(pair[0].kind, Kind::Less | Kind::Semicolon) && pair[1].kind == Kind::Greater;
        if !starts_annotations {
            return false;
        }
        let Some(length) = self.tokens[self.position - 1..].windows(2).take(MAX_LOOKAHEAD).position(ends_annotations)
        else {
            return false;
        };
        self.skip_effect_syntax(self.position + length + 1);
        true
    }
}
