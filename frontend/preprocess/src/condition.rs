//! Evaluates `#if` and `#elif` expressions.

use crate::expand::MacroBinding;
use crate::{Kind, Preprocessor, Token, unescape_literal};
use hlslc_support::{Names, Result, Span, bail, ensure, limits, sym};

#[derive(Clone, Copy)]
struct IntegerValue {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for IntegerValue {
    fn from(value: bool) -> Self {
        Self { bits: value.into(), is_unsigned: false }
    }
}

impl Preprocessor<'_> {
    pub(crate) fn evaluate_condition(&mut self, span: Span, line: &[Token]) -> Result<bool> {
        ensure!(!line.is_empty(), span, "expected value in preprocessor expression");
        let mut tokens = self.acquire_buffer();
        self.push_token_stream(line);
        while tokens.last().is_none_or(|token| token.kind != Kind::End) {
            let mut token = self.read_expanded_token()?;
            if token.kind == Kind::Name && token.text == sym::DEFINED {
                token.text = if self.evaluate_defined(token.span)? { sym::TRUE } else { sym::FALSE };
            } else if token.kind == Kind::Name && self.resolve_binding(token.text) == MacroBinding::HasInclude {
                let operand = self.read_parenthesized(token.span)?;
                token.text = if self.resolve_include(token.span, &operand)?.is_ok() { sym::TRUE } else { sym::FALSE };
            }
            tokens.push(token);
        }
        let mut evaluator = Evaluator { tokens: &tokens, names: &self.unit.names, depth: 0 };
        let value = evaluator.evaluate_conditional(true)?;
        evaluator.expect_token(Kind::End, "an operator")?;
        self.release_buffer(tokens);
        Ok(value.bits != 0)
    }

    fn evaluate_defined(&mut self, span: Span) -> Result<bool> {
        let first = self.read_token()?;
        let name = if first.kind == Kind::OpenParen { self.read_token()? } else { first };
        ensure!(name.kind == Kind::Name, span, "operator 'defined' requires a macro name");
        ensure!(
            first.kind != Kind::OpenParen || self.read_token()?.kind == Kind::CloseParen,
            name.span,
            "missing ')' after 'defined'"
        );
        self.index_reference(name);
        Ok(self.is_defined(name.text))
    }

    /// Reads the tokens between the next `(` and `)` without macro expansion.
    pub(crate) fn read_parenthesized(&mut self, span: Span) -> Result<Vec<Token>> {
        ensure!(self.read_token()?.kind == Kind::OpenParen, span, "expected '('");
        let mut tokens = Vec::new();
        loop {
            let token = self.read_token()?;
            match token.kind {
                Kind::CloseParen => return Ok(tokens),
                Kind::End => bail!(span, "expected ')'"),
                _ => tokens.push(token),
            }
        }
    }
}

/// Expression evaluator. The methods' `is_evaluated` parameter is false in a short-circuited operand, where division
/// by zero is not an error.
struct Evaluator<'a> {
    /// Ends with [`Kind::End`].
    tokens: &'a [Token],
    names: &'a Names,
    depth: usize,
}

impl Evaluator<'_> {
    fn consume_token(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(token.kind != Kind::End)..];
        token
    }

    fn expect_token(&mut self, kind: Kind, expected: &str) -> Result<()> {
        let token = self.consume_token();
        ensure!(token.kind == kind, token.span, "expected {expected} in preprocessor expression");
        Ok(())
    }

    fn evaluate_nested(
        &mut self,
        is_evaluated: bool,
        evaluate: fn(&mut Self, bool) -> Result<IntegerValue>,
    ) -> Result<IntegerValue> {
        ensure!(
            self.depth < limits::MAX_NESTING_DEPTH,
            self.tokens[0].span,
            "preprocessor expression exceeds the maximum nesting depth of {}",
            limits::MAX_NESTING_DEPTH
        );
        self.depth += 1;
        let value = evaluate(self, is_evaluated);
        self.depth -= 1;
        value
    }

    fn evaluate_conditional(&mut self, is_evaluated: bool) -> Result<IntegerValue> {
        let condition = self.evaluate_binary(1, is_evaluated)?;
        if self.tokens[0].kind != Kind::Question {
            return Ok(condition);
        }
        self.consume_token();
        let then_value = self.evaluate_nested(is_evaluated && condition.bits != 0, Self::evaluate_conditional)?;
        self.expect_token(Kind::Colon, "':'")?;
        let else_value = self.evaluate_nested(is_evaluated && condition.bits == 0, Self::evaluate_conditional)?;
        Ok(IntegerValue {
            bits: if condition.bits != 0 { then_value.bits } else { else_value.bits },
            is_unsigned: then_value.is_unsigned || else_value.is_unsigned,
        })
    }

    fn evaluate_binary(&mut self, min_precedence: u8, is_evaluated: bool) -> Result<IntegerValue> {
        let mut left = self.evaluate_unary(is_evaluated)?;
        while let Some(precedence) =
            self.tokens[0].kind.get_precedence().filter(|&precedence| precedence >= min_precedence)
        {
            let operator = self.consume_token();
            let is_short_circuited = operator.kind == if left.bits == 0 { Kind::AmpAmp } else { Kind::PipePipe };
            let right = self.evaluate_binary(precedence + 1, is_evaluated && !is_short_circuited)?;
            let is_division = matches!(operator.kind, Kind::Slash | Kind::Percent);
            ensure!(
                !(is_evaluated && is_division && right.bits == 0),
                operator.span,
                "division by zero in preprocessor expression"
            );
            left = apply_binary_operator(operator.kind, left, right);
        }
        Ok(left)
    }

    fn evaluate_unary(&mut self, is_evaluated: bool) -> Result<IntegerValue> {
        let token = self.consume_token();
        let text = token.get_spelling(self.names);
        Ok(match token.kind {
            Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang => {
                let operand = self.evaluate_nested(is_evaluated, Self::evaluate_unary)?;
                match token.kind {
                    Kind::Minus => IntegerValue { bits: operand.bits.wrapping_neg(), ..operand },
                    Kind::Tilde => IntegerValue { bits: !operand.bits, ..operand },
                    Kind::Bang => (operand.bits == 0).into(),
                    _ => operand,
                }
            }
            Kind::OpenParen => {
                let value = self.evaluate_nested(is_evaluated, Self::evaluate_conditional)?;
                self.expect_token(Kind::CloseParen, "')'")?;
                value
            }
            Kind::Name => (token.text == sym::TRUE).into(),
            Kind::Character => {
                IntegerValue { bits: unescape_literal(text).chars().next().map_or(0, u64::from), is_unsigned: false }
            }
            Kind::Number => {
                let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
                let Some(bits) = parse_integer(digits) else {
                    bail!(token.span, "invalid integer literal '{text}' in preprocessor expression")
                };
                IntegerValue { bits, is_unsigned: text.contains(['u', 'U']) || bits > i64::MAX as u64 }
            }
            _ if token.kind == Kind::End => bail!(token.span, "expected value in preprocessor expression"),
            _ => bail!(token.span, "expected value in preprocessor expression, found '{text}'"),
        })
    }
}

/// Parses `digits`, a decimal, octal, hexadecimal or binary literal without a suffix.
pub fn parse_integer(digits: &str) -> Option<u64> {
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

fn apply_binary_operator(operator: Kind, left: IntegerValue, right: IntegerValue) -> IntegerValue {
    let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
    let is_unsigned = left.is_unsigned || right.is_unsigned && !is_shift;
    let [a, b] = [left, right]
        .map(|operand| if is_unsigned { i128::from(operand.bits) } else { i128::from(operand.bits as i64) });
    let value = match operator {
        Kind::PipePipe => return (a != 0 || b != 0).into(),
        Kind::AmpAmp => return (a != 0 && b != 0).into(),
        Kind::EqualEqual => return (a == b).into(),
        Kind::BangEqual => return (a != b).into(),
        Kind::Less => return (a < b).into(),
        Kind::Greater => return (a > b).into(),
        Kind::LessEqual => return (a <= b).into(),
        Kind::GreaterEqual => return (a >= b).into(),
        Kind::Pipe => a | b,
        Kind::Caret => a ^ b,
        Kind::Amp => a & b,
        Kind::ShiftLeft => a << (b & 63),
        Kind::ShiftRight => a >> (b & 63),
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::Star => a.wrapping_mul(b),
        Kind::Slash => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    IntegerValue { bits: value as u64, is_unsigned }
}
