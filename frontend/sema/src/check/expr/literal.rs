//! Numeric literal parsing.

use crate::check::Checker;
use crate::check::symbol_table::Entity;
use crate::constant::to_ir_scalar;
use crate::{ExprId, ExprKind, Name, Scalar, Type};
use hlslc_ir::fold;
use hlslc_support::{LanguageVersion, Result, Span, Symbol, bail};

impl Checker<'_> {
    #[inline]
    pub(super) fn check_numeric_literal(&mut self, text: Symbol, span: Span) -> Result<ExprId> {
        self.lints.conversion.record_literal(self.program.exprs.next_id());
        match self.symbols.get_cached_built_in(text) {
            Some(Entity::Constant(ty, bits)) => Ok(self.add_expr(ExprKind::Constant(bits), ty, span)),
            _ => self.parse_literal_token(text, span),
        }
    }

    /// Parses a literal that is not cached. The preprocessor lexes `1.xxx` and `2.0f.rr` as a single number token, so
    /// trailing swizzles are split off here.
    fn parse_literal_token(&mut self, symbol: Symbol, span: Span) -> Result<ExprId> {
        let text = &self.names[symbol];
        let is_swizzle =
            |letters: &&str| !letters.is_empty() && letters.bytes().all(|letter| b"xyzwrgba".contains(&letter));
        let swizzles: Vec<String> = text.rsplit('.').take_while(is_swizzle).map(String::from).collect();
        let digits =
            &text[..text.len() - swizzles.iter().map(|swizzle| swizzle.len() + 1).sum::<usize>().min(text.len())];
        let (scalar, bits) = self.parse_number(&digits.to_ascii_lowercase(), span)?;
        let mut value = self.add_expr(ExprKind::Constant(bits), Type::from_scalar(scalar), span);
        if swizzles.is_empty() {
            self.symbols.cache_built_in(symbol, Entity::Constant(Type::from_scalar(scalar), bits));
        }
        for letters in swizzles.iter().rev() {
            let symbol = self.intern_name(letters);
            let numeric = self.get_expr_type(value).as_numeric().expect("a swizzle of a literal is numeric");
            value = self.check_swizzle(value, numeric, Name { symbol, span })?;
        }
        Ok(value)
    }

    fn parse_number(&self, text: &str, span: Span) -> Result<(Scalar, u64)> {
        let is_hexadecimal = text.starts_with("0x");
        let is_float = if is_hexadecimal { text.contains('p') } else { text.contains(['.', 'e']) };
        let has_c_types = self.is_version_at_least(LanguageVersion::V202x);
        if is_float {
            let exponent = text.find('p').unwrap_or(0);
            let suffix = if text.ends_with("#inf") { None } else { text[exponent..].find(['f', 'h', 'l']) };
            let digits = suffix.map_or(text, |suffix| &text[..exponent + suffix]);
            let scalar = match &text[digits.len()..] {
                "" if !has_c_types => Scalar::LiteralFloat,
                "h" | "f16" if self.options.enable_16bit_types => Scalar::Half,
                "h" if has_c_types => Scalar::WideHalf,
                "" | "f" | "f32" | "h" => Scalar::Float,
                "l" | "f64" => Scalar::Double,
                suffix => bail!(span, "invalid suffix '{suffix}' on floating-point literal"),
            };
            let digits = if digits == "1.#inf" { "inf" } else { digits };
            let value = match digits.strip_prefix("0x") {
                Some(digits) => parse_hexadecimal_float(digits),
                // Parse a 32-bit float as `f32` to avoid double rounding.
                None if scalar.get_bit_width() == 32 => digits.parse::<f32>().map(f64::from).ok(),
                None => digits.parse().ok(),
            };
            let Some(value) = value else { bail!(span, "invalid floating-point literal '{text}'") };
            return Ok((scalar, fold::from_float(to_ir_scalar(scalar), value)));
        }
        let digits = text.trim_end_matches(['u', 'l']);
        let Some(value) = hlslc_preprocess::parse_integer(digits) else {
            bail!(span, "integer literal '{text}' is malformed or exceeds 64 bits")
        };
        let (is_unsigned, is_64_bit) = match &text[digits.len()..] {
            "" if !has_c_types => return Ok((Scalar::LiteralInt, value)),
            "" => (false, false),
            "u" => (true, false),
            "l" => (false, has_c_types),
            "ul" | "lu" => (true, has_c_types),
            "ll" => (false, true),
            "ull" | "llu" => (true, true),
            suffix => bail!(span, "invalid suffix '{suffix}' on integer literal"),
        };
        let may_be_unsigned = is_unsigned || digits.starts_with('0');
        let scalar = match 64 - value.leading_zeros() {
            ..32 if !is_64_bit && !is_unsigned => Scalar::Int,
            ..=32 if !is_64_bit && may_be_unsigned => Scalar::Uint,
            ..64 if !is_unsigned => Scalar::Int64,
            _ => Scalar::Uint64,
        };
        Ok((scalar, value))
    }
}

/// Parses a hexadecimal float without its `0x` prefix, such as `1.8p-3`. The exponent is a power of two.
fn parse_hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (integer_part, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = None;
    for digit in integer_part.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        let accumulator = significand.get_or_insert(0u64);
        if *accumulator >> 60 == 0 {
            *accumulator = *accumulator << 4 | digit;
        } else {
            // Digits beyond the sixteenth only affect rounding, so they are folded into a sticky bit.
            *accumulator |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // Scale in two steps, so that each power of two is within the range of `f64`.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(significand? as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
