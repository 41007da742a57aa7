//! Parses the inputs of a kernel, and compares its buffers with `CHECK-BUFFER` directives.

use std::collections::HashMap;

use hlslc_gpu::{Resource, Sampler, Texture, wgpu};

use crate::case::Directive;
use crate::common::{Buffers, Inputs};

/// The tolerance of a `~value`: absolute below a magnitude of 1, and relative above it.
const TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy)]
struct ScalarType {
    /// `u`, `i`, `f`, or `x` for an unsigned integer that is printed in hexadecimal.
    kind: char,
    size: usize,
}

impl ScalarType {
    fn parse(name: &str) -> Result<Self, String> {
        let (kind, bits) = name.split_at_checked(1).unwrap_or_default();
        match (kind, bits) {
            ("u" | "i" | "x", "8" | "16" | "32" | "64") | ("f", "32" | "64") => {
                Ok(Self { kind: kind.parse().unwrap(), size: bits.parse::<usize>().unwrap() / 8 })
            }
            _ => Err(format!("unknown scalar type '{name}'")),
        }
    }

    fn encode_value(self, text: &str) -> Result<Vec<u8>, String> {
        let bytes = match (self.kind, self.size) {
            ('f', 4) => text.parse::<f32>().ok().map(|value| value.to_le_bytes().to_vec()),
            ('f', _) => text.parse::<f64>().ok().map(|value| value.to_le_bytes().to_vec()),
            _ => {
                let value = match text.strip_prefix("0x") {
                    Some(digits) => i128::from_str_radix(digits, 16).ok(),
                    None => text.parse().ok(),
                };
                let limit = 1i128 << (8 * self.size);
                let value = value.filter(|value| (-limit / 2..limit).contains(value));
                value.map(|value| value.to_le_bytes()[..self.size].to_vec())
            }
        };
        bytes.ok_or_else(|| format!("'{text}' is not a valid {}{}", self.kind, 8 * self.size))
    }

    fn format_value(self, bytes: &[u8]) -> String {
        let mut padded = [0; 8];
        padded[..self.size].copy_from_slice(bytes);
        let bits = u64::from_le_bytes(padded);
        let padding_bits = 64 - 8 * self.size;
        match (self.kind, self.size) {
            ('f', 4) => f32::from_bits(bits as u32).to_string(),
            ('f', _) => f64::from_bits(bits).to_string(),
            ('i', _) => ((bits as i64) << padding_bits >> padding_bits).to_string(),
            ('x', _) => format!("{bits:#x}"),
            _ => bits.to_string(),
        }
    }

    fn is_match(self, expected: &str, actual_bytes: &[u8]) -> Result<bool, String> {
        if expected == "_" {
            return Ok(true);
        }
        if self.kind != 'f' {
            return Ok(self.encode_value(expected)? == actual_bytes);
        }
        let expected_bytes = self.encode_value(expected.trim_start_matches('~'))?;
        let expected_value: f64 = self.format_value(&expected_bytes).parse().unwrap();
        let actual_value: f64 = self.format_value(actual_bytes).parse().unwrap();
        if expected.starts_with('~') {
            return Ok((actual_value - expected_value).abs() <= TOLERANCE * expected_value.abs().max(1.0));
        }
        Ok(actual_value == expected_value || (actual_value.is_nan() && expected_value.is_nan()))
    }
}

/// The operands of a `BUFFER` or `CHECK-BUFFER` directive: `NAME TYPE VALUE...`.
struct ValueList<'a> {
    buffer_name: &'a str,
    type_name: &'a str,
    scalar_type: ScalarType,
    values: Vec<&'a str>,
}

impl<'a> ValueList<'a> {
    fn parse(text: &'a str) -> Result<Self, String> {
        let operands: Vec<_> = text.split_whitespace().collect();
        let [buffer_name, type_name, _, ..] = operands[..] else {
            return Err("expected a buffer name, a scalar type and values".to_owned());
        };
        let mut values = Vec::new();
        for operand in &operands[2..] {
            let (value, count) = operand.split_once('*').unwrap_or((operand, "1"));
            values.extend(std::iter::repeat_n(value, parse_number(count)? as usize));
        }
        Ok(Self { buffer_name, type_name, scalar_type: ScalarType::parse(type_name)?, values })
    }

    fn get_byte_count(&self) -> usize {
        self.values.len() * self.scalar_type.size
    }
}

fn parse_number(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("'{text}' is not an unsigned integer"))
}

fn parse_texture(format: &str, width: &str, height: &str, values: &[&str]) -> Result<Texture, String> {
    let (format, type_name) = match format {
        "rgba8" => (wgpu::TextureFormat::Rgba8Unorm, "u8"),
        "r32f" => (wgpu::TextureFormat::R32Float, "f32"),
        "rgba32f" => (wgpu::TextureFormat::Rgba32Float, "f32"),
        "r32ui" => (wgpu::TextureFormat::R32Uint, "u32"),
        _ => return Err(format!("unknown texture format '{format}'")),
    };
    let mut texels = Vec::new();
    for value in values {
        texels.extend(ScalarType::parse(type_name)?.encode_value(value)?);
    }
    Ok(Texture::new_2d(parse_number(width)?, parse_number(height)?, format, texels))
}

fn add_input(directive: &Directive, inputs: &mut Inputs) -> Result<(), String> {
    let operands: Vec<_> = directive.text.split_whitespace().collect();
    match (directive.keyword.as_str(), &operands[..]) {
        ("BUFFER", _) => {
            let list = ValueList::parse(&directive.text)?;
            let bytes = inputs.buffers.entry(list.buffer_name.to_owned()).or_default();
            for value in &list.values {
                bytes.extend(list.scalar_type.encode_value(value)?);
            }
        }
        ("DISPATCH", [x, y, z]) => inputs.group_counts = [parse_number(x)?, parse_number(y)?, parse_number(z)?],
        ("TEXTURE", [name, format, width, height, values @ ..]) => {
            inputs.resources.insert(name.to_string(), Resource::Texture(parse_texture(format, width, height, values)?));
        }
        ("SAMPLER", [name, filter @ ("linear" | "nearest")]) => {
            let filter = if *filter == "linear" { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
            inputs.resources.insert(name.to_string(), Resource::Sampler(Sampler { filter, ..Sampler::default() }));
        }
        (keyword, _) => return Err(format!("invalid operands for {keyword}")),
    }
    Ok(())
}

/// Parses the input directives. A buffer that is only checked is filled with zeros.
pub fn parse_inputs(directives: &[Directive], checks: &[&Directive]) -> Result<Inputs, String> {
    let mut inputs = Inputs::default();
    for directive in directives {
        add_input(directive, &mut inputs).map_err(|error| directive.format_error(&error))?;
    }
    let mut checked_sizes = HashMap::<&str, usize>::new();
    for check in checks {
        let list = ValueList::parse(&check.text).map_err(|error| check.format_error(&error))?;
        *checked_sizes.entry(list.buffer_name).or_default() += list.get_byte_count();
    }
    for (name, size) in checked_sizes {
        inputs.buffers.entry(name.to_owned()).or_insert_with(|| vec![0; size]);
    }
    Ok(inputs)
}

/// Returns each failed check, with the text that would make it pass.
///
/// Each check of a buffer starts at the offset at which the previous check of that buffer ended.
pub fn compare_buffers(checks: &[&Directive], buffers: &Buffers) -> Result<Vec<(Directive, String)>, String> {
    let mut offsets = HashMap::<&str, usize>::new();
    let mut mismatches = Vec::new();
    for &check in checks {
        let list = ValueList::parse(&check.text)?;
        let offset = offsets.entry(list.buffer_name).or_default();
        let range = *offset..*offset + list.get_byte_count();
        *offset = range.end;
        let Some(bytes) = buffers.get_bytes(list.buffer_name).and_then(|bytes| bytes.get(range.clone())) else {
            return Err(check.format_error(&format!("buffer '{}' has no bytes {range:?}", list.buffer_name)));
        };
        let mut actual_values = Vec::new();
        for (expected, actual) in list.values.iter().zip(bytes.chunks(list.scalar_type.size)) {
            if list.scalar_type.is_match(expected, actual).map_err(|error| check.format_error(&error))? {
                actual_values.push(expected.to_string());
            } else {
                let marker = if expected.starts_with('~') { "~" } else { "" };
                actual_values.push(format!("{marker}{}", list.scalar_type.format_value(actual)));
            }
        }
        if actual_values != list.values {
            let actual_text = format!("{} {} {}", list.buffer_name, list.type_name, actual_values.join(" "));
            mismatches.push((check.clone(), actual_text));
        }
    }
    Ok(mismatches)
}
