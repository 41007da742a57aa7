//! Preprocessing tokens.

use hlslc_support::{Names, Span, Symbol};
use logos::{Lexer, Logos};

/// Skips a `/* */` comment. An unterminated comment is emitted as a token, which the reader reports as an error.
fn skip_block_comment(lexer: &mut Lexer<Kind>) -> logos::Filter<()> {
    let rest = lexer.remainder().as_bytes();
    let end = memchr::memchr_iter(b'/', rest).find(|&offset| offset > 0 && rest[offset - 1] == b'*');
    lexer.bump(end.map_or(rest.len(), |offset| offset + 1));
    if end.is_some() { logos::Filter::Skip } else { logos::Filter::Emit(()) }
}

fn skip_line_comment(lexer: &mut Lexer<Kind>) -> logos::Skip {
    let rest = lexer.remainder().as_bytes();
    lexer.bump(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
    logos::Skip
}

macro_rules! kinds {
    ($($name:ident $text:literal)*) => {
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
        #[logos(skip r"[ \t\r\x0B\x0C\x1A\u{A0}\u{FEFF}]+")]
        // Non-ASCII identifier characters: alphabetic scripts, kana, CJK ideographs and Hangul.
        #[logos(subpattern letter = r"[A-Za-z_$\u{C0}-\u{D6}\u{D8}-\u{F6}\u{F8}-\u{1FFF}\u{3040}-\u{D7FF}]")]
        #[logos(skip("//", skip_line_comment))]
        pub enum Kind {
            #[regex(r"(?&letter)((?&letter)|[0-9])*")]
            Name,
            #[regex(r"\.?[0-9]([0-9A-Za-z_.]|[eE][+-]|#INF)*")]
            #[regex(r"0[xX][0-9A-Fa-f.]*[pP][+-][0-9A-Za-z_.]*")]
            Number,
            #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
            String,
            #[regex(r"'([^'\\\n]|\\[^\n])+'")]
            Character,
            /// A character that cannot start a token.
            Stray,
            /// A complete `#pragma` line.
            Pragma,
            $(#[token($text)] $name,)*
            #[token("/*", skip_block_comment)]
            OpenComment,
            #[regex(r"\n[ \t\r\n]*")]
            Newline,
            /// The `#` that starts a directive.
            Directive,
            /// A parameter reference in a macro body.
            Parameter,
            /// Marks the end of the expansion of the macro named by the token's `text`.
            MacroEnd,
            End,
        }

        impl Kind {
            /// Returns the spelling of a punctuator, or an empty string for other kinds.
            pub fn get_punctuator_spelling(self) -> &'static str {
                match self {
                    $(Kind::$name => $text,)*
                    _ => "",
                }
            }
        }
    };
}

kinds! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Semicolon ";" Comma "," Dot "." Ellipsis "..." Colon ":" ColonColon "::" Question "?" Hash "#" HashHash "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
    ShiftLeft "<<" ShiftRight ">>" AmpAmp "&&" PipePipe "||" PlusPlus "++" MinusMinus "--"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!=" Equal "="
    PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%=" AmpEqual "&=" PipeEqual "|="
    CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
}

impl Kind {
    /// Returns whether tokens of this kind store their spelling in `Token::text`.
    #[inline]
    pub fn has_text(self) -> bool {
        self as u8 <= Kind::Pragma as u8
    }

    /// Returns the precedence of a binary operator, from 1 (`||`) to 10 (`*`).
    pub fn get_precedence(self) -> Option<u8> {
        use Kind::*;
        Some(match self {
            PipePipe => 1,
            AmpAmp => 2,
            Pipe => 3,
            Caret => 4,
            Amp => 5,
            EqualEqual | BangEqual => 6,
            Less | Greater | LessEqual | GreaterEqual => 7,
            ShiftLeft | ShiftRight => 8,
            Plus | Minus => 9,
            Star | Slash | Percent => 10,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub(crate) flags: u8,
    /// Index in the macro parameter list, for a [`Kind::Parameter`].
    pub(crate) parameter_index: u16,
    pub text: Symbol,
    pub span: Span,
}

impl Token {
    pub(crate) const AFTER_SPACE: u8 = 1;
    pub(crate) const STARTS_LINE: u8 = 2;
    /// Set on a macro name that occurs in its own expansion, to prevent recursive expansion.
    pub(crate) const NEVER_EXPAND: u8 = 4;

    pub fn new(kind: Kind, text: Symbol, span: Span) -> Self {
        Self { kind, flags: 0, parameter_index: 0, text, span }
    }

    pub fn get_spelling(self, names: &Names) -> &str {
        if self.kind.has_text() { &names[self.text] } else { self.kind.get_punctuator_spelling() }
    }

    pub fn is_at_line_start(self) -> bool {
        self.flags & Self::STARTS_LINE != 0
    }

    pub(crate) fn has_leading_space(self) -> bool {
        self.flags & Self::AFTER_SPACE != 0
    }
}

/// Single-letter escape sequences and their values.
const ESCAPES: [(char, char); 7] =
    [('a', '\x07'), ('b', '\x08'), ('f', '\x0C'), ('n', '\n'), ('r', '\r'), ('t', '\t'), ('v', '\x0B')];

/// Returns the value of the string or character `literal`, with escape sequences decoded.
pub fn unescape_literal(literal: &str) -> String {
    let mut rest = &literal[1..literal.len() - 1];
    let mut value = String::with_capacity(literal.len());
    while let Some((prefix, escape)) = rest.split_once('\\') {
        value += prefix;
        let (digits, radix, max_digits) = escape.strip_prefix('x').map_or((escape, 8, 3), |digits| (digits, 16, 2));
        let length = digits.chars().take(max_digits).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u8::from_str_radix(&digits[..length], radix) {
            value.push(code.into());
            rest = &digits[length..];
        } else {
            let mut characters = escape.chars();
            if let Some(character) = characters.next() {
                let entry = ESCAPES.iter().find(|&&(letter, _)| letter == character);
                value.push(entry.map_or(character, |&(_, decoded)| decoded));
            }
            rest = characters.as_str();
        }
    }
    value + rest
}

/// Concatenates the spellings of `tokens`, with a space wherever the source has whitespace.
pub fn format_tokens(tokens: &[Token], names: &Names) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        text.extend([if index > 0 && token.has_leading_space() { " " } else { "" }, token.get_spelling(names)]);
    }
    text
}
