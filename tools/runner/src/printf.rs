//! Decodes the buffer that `printf` writes to, and formats its messages.

use hlslc_driver::printf::{self, PrintfCall, Scalar};

/// Maximum field width and precision, so that a format cannot exhaust memory.
const MAX_FIELD_WIDTH: usize = 256;

/// The messages of a shader's `printf` calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrintfOutput {
    /// The messages of one thread are in program order. The order between threads is unspecified.
    pub messages: Vec<String>,
    /// The number of messages that did not fit in the buffer.
    pub dropped_count: u32,
}

#[derive(Clone, Copy)]
enum Number {
    Integer { value: i128, bit_width: u32 },
    Float(f64),
}

impl PrintfOutput {
    /// Decodes the contents of the [`printf::BUFFER_NAME`] buffer of a shader that has these `calls`.
    pub fn from_buffer(bytes: &[u8], calls: &[PrintfCall]) -> Self {
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let dropped_count = words.clone().nth(printf::DROPPED_COUNT_INDEX as usize).unwrap_or(0);
        let mut records = words.skip(printf::HEADER_WORD_COUNT as usize);
        let messages = std::iter::from_fn(|| decode_record(&mut records, calls)).collect();
        Self { messages, dropped_count }
    }
}

fn decode_record(words: &mut impl Iterator<Item = u32>, calls: &[PrintfCall]) -> Option<String> {
    let call = calls.get(words.next()?.checked_sub(1)? as usize)?;
    let mut arguments = Vec::new();
    for &(scalar, component_count) in &call.arguments {
        arguments.push((0..component_count).map(|_| decode_number(words, scalar)).collect::<Option<Vec<_>>>()?);
    }
    Some(format_message(&call.format, &arguments))
}

fn decode_number(words: &mut impl Iterator<Item = u32>, scalar: Scalar) -> Option<Number> {
    let bit_width = scalar.get_bit_width();
    let mut bits = u64::from(words.next()?);
    if bit_width == 64 {
        bits |= u64::from(words.next()?) << 32;
    }
    Some(match scalar {
        Scalar::F32 => Number::Float(f32::from_bits(bits as u32).into()),
        Scalar::F64 => Number::Float(f64::from_bits(bits)),
        Scalar::I32 => Number::Integer { value: (bits as i32).into(), bit_width },
        Scalar::I64 => Number::Integer { value: (bits as i64).into(), bit_width },
        _ => Number::Integer { value: bits.into(), bit_width },
    })
}

/// Substitutes `arguments` in `format`. A specifier that is invalid or has no argument is copied.
fn format_message(mut format: &str, arguments: &[Vec<Number>]) -> String {
    let mut message = String::new();
    let mut arguments = arguments.iter();
    while let Some((literal, rest)) = format.split_once('%') {
        message += literal;
        if let Some((specifier, rest)) = Specifier::parse(rest)
            && let Some(components) = arguments.next()
        {
            message += &components.iter().map(|&number| specifier.format_number(number)).collect::<Vec<_>>().join(", ");
            format = rest;
        } else {
            message.push('%');
            format = rest.strip_prefix('%').unwrap_or(rest);
        }
    }
    message + format
}

/// A conversion specification of C, with the `v2` to `v4` and `ul` of Vulkan's debug printf.
struct Specifier<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

/// Removes the longest prefix of `text` that consists of `characters`, and returns it.
fn take_prefix<'a>(text: &mut &'a str, characters: &str) -> &'a str {
    let rest = text.trim_start_matches(|character| characters.contains(character));
    let prefix = &text[..text.len() - rest.len()];
    *text = rest;
    prefix
}

fn take_number(text: &mut &str) -> usize {
    take_prefix(text, "0123456789").parse().unwrap_or(0).min(MAX_FIELD_WIDTH)
}

impl<'a> Specifier<'a> {
    /// Parses the `text` after a `%`. Returns the specifier and the remaining text.
    fn parse(mut text: &'a str) -> Option<(Self, &'a str)> {
        let flags = take_prefix(&mut text, "-+ 0#");
        let width = take_number(&mut text);
        let has_precision = !take_prefix(&mut text, ".").is_empty();
        let precision = has_precision.then(|| take_number(&mut text));
        // The argument's type determines the vector size and the bit width.
        take_prefix(&mut text, "v234lh");
        if let Some(rest) = text.strip_prefix("ul") {
            return Some((Self { flags, width, precision, conversion: 'x' }, rest));
        }
        let conversion = text.chars().next().filter(|&conversion| "diuoxXfFeEgG".contains(conversion))?;
        Some((Self { flags, width, precision, conversion }, &text[1..]))
    }

    fn format_number(&self, number: Number) -> String {
        let conversion = self.conversion.to_ascii_lowercase();
        let (is_negative, digits) = match number {
            Number::Integer { value, bit_width } if "diuox".contains(conversion) => {
                self.format_integer(value, bit_width, conversion)
            }
            Number::Integer { value, .. } => (value < 0, self.format_float((value as f64).abs(), conversion)),
            Number::Float(value) => (value.is_sign_negative(), self.format_float(value.abs(), conversion)),
        };
        let prefix = match conversion {
            _ if is_negative => "-",
            'x' if self.flags.contains('#') => "0x",
            'o' if self.flags.contains('#') => "0",
            'u' | 'o' | 'x' => "",
            _ if self.flags.contains('+') => "+",
            _ if self.flags.contains(' ') => " ",
            _ => "",
        };
        let width = self.width;
        let text = if self.flags.contains('-') {
            format!("{:<width$}", prefix.to_owned() + &digits)
        } else if self.flags.contains('0') {
            format!("{prefix}{digits:0>0$}", width.saturating_sub(prefix.len()))
        } else {
            format!("{:>width$}", prefix.to_owned() + &digits)
        };
        if self.conversion.is_ascii_uppercase() { text.to_uppercase() } else { text }
    }

    /// Returns whether `value` is printed as negative, and its digits.
    fn format_integer(&self, value: i128, bit_width: u32, conversion: char) -> (bool, String) {
        let bits = value & ((1 << bit_width) - 1);
        let precision = self.precision.unwrap_or(1);
        match conversion {
            'u' => (false, format!("{bits:0precision$}")),
            'o' => (false, format!("{bits:0precision$o}")),
            'x' => (false, format!("{bits:0precision$x}")),
            _ => (value < 0, format!("{:0precision$}", value.abs())),
        }
    }

    /// Formats a non-negative `value`. An integer conversion acts like `g`.
    fn format_float(&self, value: f64, conversion: char) -> String {
        if !value.is_finite() {
            return value.to_string().to_lowercase();
        }
        let precision = self.precision.unwrap_or(6);
        if conversion == 'f' {
            return format!("{value:.precision$}");
        }
        let fraction_digit_count = if conversion == 'e' { precision } else { precision.saturating_sub(1) };
        let scientific = format!("{value:.fraction_digit_count$e}");
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
        let exponent: isize = exponent.parse().unwrap_or(0);
        if conversion == 'e' {
            return format!("{mantissa}e{exponent:+03}");
        }
        match fraction_digit_count.checked_add_signed(-exponent) {
            Some(precision) if exponent >= -4 => trim_fraction(&format!("{value:.precision$}")).to_owned(),
            _ => format!("{}e{exponent:+03}", trim_fraction(mantissa)),
        }
    }
}

fn trim_fraction(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
