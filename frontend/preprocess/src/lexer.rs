//! Lexes a file into raw tokens. Raw tokens are independent of macros, so compilations can share them.

use crate::{Kind, Token};
use hlslc_support::SourceText;
use logos::Logos;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(crate) struct RawToken {
    pub offset: u32,
    pub kind: Kind,
    pub flags: u8,
    /// Length in bytes, saturated at [`u16::MAX`].
    length: u16,
}

/// Classification of the first byte of a token.
#[derive(Clone, Copy)]
enum ByteClass {
    Letter,
    Digit,
    Whitespace,
    Newline,
    /// A single-byte token.
    SingleByte(Kind),
    /// A single-byte token if followed by a space or a letter.
    Operator(Kind),
    Other,
}

const BYTE_CLASSES: [ByteClass; 256] = {
    let mut table = [ByteClass::Other; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => ByteClass::Letter,
            b'0'..=b'9' => ByteClass::Digit,
            b' ' | b'\t' | b'\r' => ByteClass::Whitespace,
            b'\n' => ByteClass::Newline,
            b'(' => ByteClass::SingleByte(Kind::OpenParen),
            b')' => ByteClass::SingleByte(Kind::CloseParen),
            b'[' => ByteClass::SingleByte(Kind::OpenBracket),
            b']' => ByteClass::SingleByte(Kind::CloseBracket),
            b'{' => ByteClass::SingleByte(Kind::OpenBrace),
            b'}' => ByteClass::SingleByte(Kind::CloseBrace),
            b';' => ByteClass::SingleByte(Kind::Semicolon),
            b',' => ByteClass::SingleByte(Kind::Comma),
            b'.' => ByteClass::Operator(Kind::Dot),
            b'=' => ByteClass::Operator(Kind::Equal),
            b'*' => ByteClass::Operator(Kind::Star),
            b'+' => ByteClass::Operator(Kind::Plus),
            b'-' => ByteClass::Operator(Kind::Minus),
            _ => ByteClass::Other,
        };
        byte += 1;
    }
    table
};

pub struct LexedFile {
    pub text: Arc<SourceText>,
    /// Ends with [`Kind::End`].
    pub(crate) tokens: Vec<RawToken>,
    /// For each `#if`, `#elif` and `#else`: the token index of the `#`, and of the directive that ends the group.
    groups: Vec<(u32, Option<u32>)>,
}

impl LexedFile {
    pub fn new(text: SourceText) -> Self {
        let mut file = Self { text: Arc::new(text), tokens: Vec::new(), groups: Vec::new() };
        let directives = file.lex_tokens();
        file.match_conditionals(&directives);
        file
    }

    /// Fills `self.tokens` and returns the token index of each directive.
    fn lex_tokens(&mut self) -> Vec<u32> {
        let source = self.text.spliced();
        let bytes = source.as_bytes();
        let mut offset = 0;
        let mut flags = Token::STARTS_LINE;
        let mut previous_end = 0;
        let mut directives = Vec::new();
        let mut tokens = Vec::with_capacity(source.len() / 4 + 1);
        while let Some(&first) = bytes.get(offset) {
            let (mut kind, start);
            // Fast path: the first byte identifies most tokens without running the full lexer.
            (kind, start, offset) = match BYTE_CLASSES[usize::from(first)] {
                ByteClass::Whitespace => {
                    offset += bytes[offset..].iter().take_while(|&&byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
                    continue;
                }
                ByteClass::Newline => (Kind::Newline, offset, offset + 1),
                ByteClass::SingleByte(kind) => (kind, offset, offset + 1),
                ByteClass::Operator(kind)
                    if bytes.get(offset + 1).is_some_and(|&next| next == b' ' || next.is_ascii_alphabetic()) =>
                {
                    (kind, offset, offset + 1)
                }
                class => match if matches!(class, ByteClass::Letter) {
                    scan_ascii_identifier(&bytes[offset..])
                } else {
                    None
                } {
                    Some(length) => (Kind::Name, offset, offset + length),
                    None => {
                        let mut lexer = Kind::lexer(&source[offset..]);
                        let Some(kind) = lexer.next() else { break };
                        (kind.unwrap_or(Kind::Stray), offset + lexer.span().start, offset + lexer.span().end)
                    }
                },
            };
            if kind == Kind::Newline {
                flags = Token::STARTS_LINE;
                continue;
            }
            if kind == Kind::Hash && flags != 0 {
                kind = Kind::Directive;
                directives.push(tokens.len() as u32);
            }
            flags |= if start > previous_end { Token::AFTER_SPACE } else { 0 };
            tokens.push(RawToken {
                offset: start as u32,
                kind,
                flags,
                length: (offset - start).try_into().unwrap_or(u16::MAX),
            });
            (flags, previous_end) = (0, offset);
        }
        tokens.push(RawToken { offset: previous_end as u32, kind: Kind::End, flags: Token::STARTS_LINE, length: 0 });
        tokens.shrink_to_fit();
        self.tokens = tokens;
        directives
    }

    fn match_conditionals(&mut self, directives: &[u32]) {
        let mut open_groups = Vec::new();
        for &index in directives {
            let (ends_group, starts_group) = match self.get_directive_name(index as usize) {
                "if" | "ifdef" | "ifndef" => (false, true),
                "elif" | "else" => (true, true),
                "endif" => (true, false),
                _ => continue,
            };
            if ends_group && let Some(group) = open_groups.pop() {
                let (_, end): &mut (u32, Option<u32>) = &mut self.groups[group];
                *end = Some(index);
            }
            if starts_group {
                open_groups.push(self.groups.len());
                self.groups.push((index, None));
            }
        }
    }

    /// Returns whether `name` starts with `_`, as all predefined macro names do.
    #[inline]
    pub(crate) fn is_reserved(&self, name: RawToken) -> bool {
        self.text.spliced().as_bytes()[name.offset as usize] == b'_'
    }

    /// Returns the name of the directive whose `#` token is at `index`.
    pub(crate) fn get_directive_name(&self, index: usize) -> &str {
        let name = self.tokens[index + 1];
        if name.flags & Token::STARTS_LINE == 0 { self.get_spelling(name) } else { "" }
    }

    /// Returns the token index of the directive that ends the conditional group starting at `index`.
    pub(crate) fn find_group_end(&self, index: usize) -> Option<usize> {
        let group = self.groups.binary_search_by_key(&(index as u32), |group| group.0).ok()?;
        self.groups[group].1.map(|end| end as usize)
    }

    #[inline]
    pub(crate) fn get_spelling(&self, token: RawToken) -> &str {
        let rest = &self.text.spliced()[token.offset as usize..];
        if token.length < u16::MAX { &rest[..token.length as usize] } else { lex_first_token(rest).1 }
    }
}

/// Returns the length of the ASCII identifier at the start of `bytes`, or `None` if a non-ASCII byte follows, which may
/// continue the identifier.
#[inline]
fn scan_ascii_identifier(bytes: &[u8]) -> Option<usize> {
    let length = bytes
        .iter()
        .position(|&byte| !matches!(BYTE_CLASSES[usize::from(byte)], ByteClass::Letter | ByteClass::Digit))?;
    bytes[length].is_ascii().then_some(length)
}

/// Returns the kind and spelling of the first token of `text`.
#[cold]
pub(crate) fn lex_first_token(text: &str) -> (Kind, &str) {
    let mut lexer = Kind::lexer(text);
    (lexer.next().and_then(Result::ok).unwrap_or(Kind::Stray), lexer.slice())
}
