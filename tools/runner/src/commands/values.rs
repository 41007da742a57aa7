//! Parses, formats and compares the contents of kernel buffers.

use std::path::Path;

use super::error::{Result, RunError};
use super::read_file;
use crate::kernel::names::{Descriptor, list_resource_names};
use crate::texture::is_within_tolerance;
use crate::{Encoding, KernelError, TexelFormat, Texture};
use half::f16;
use hlslc_driver::Files;
use hlslc_driver::jobs::read_text;
use hlslc_reflect::{Layout, Reflection, ResourceKind, Scalar};

/// Maximum buffer size for `zeros:` and `range:`, so that a mistyped count cannot exhaust memory.
const MAX_BUFFER_BYTES: usize = 1 << 30;

/// Maximum number of mismatches that a failed comparison lists.
const MAX_LISTED_MISMATCHES: usize = 8;

/// A view of a buffer, or of one constant buffer member, as a sequence of scalars.
pub struct BufferView {
    /// The name of the containing buffer.
    pub name: String,
    /// The offset and type of each scalar of an element.
    scalars: Vec<(u32, Scalar)>,
    /// The element stride in bytes, or `None` if there is only one element.
    stride: Option<usize>,
}

impl BufferView {
    /// Looks up `buffer_spec`, which is a name with an optional `:TYPE` suffix for a byte-address buffer.
    pub fn from_reflection(reflection: &Reflection, buffer_spec: &str) -> Result<Self> {
        let create_scalar_view = |name: &str, scalar: Scalar| Self {
            name: name.to_owned(),
            scalars: vec![(0, scalar)],
            stride: Some(scalar.size() as usize),
        };
        let find_descriptor = |name| Descriptor::from_name(reflection, name);
        let is_raw =
            |name| find_descriptor(name).is_ok_and(|found| found.binding.kind == ResourceKind::ByteAddressBuffer);
        if let Some((name, ty)) = buffer_spec.rsplit_once(':').filter(|(name, _)| is_raw(name)) {
            let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.hlsl_name() == ty);
            return Ok(create_scalar_view(name, scalar.ok_or_else(|| RunError::InvalidScalarType(ty.to_owned()))?));
        }
        let buffer_name = match find_descriptor(buffer_spec) {
            Ok(descriptor) if descriptor.is_counter || is_raw(buffer_spec) => {
                return Ok(create_scalar_view(buffer_spec, Scalar::U32));
            }
            Ok(descriptor) => descriptor.binding.name.as_str(),
            Err(KernelError::UnknownResource { .. }) => buffer_spec,
            Err(error) => return Err(error.into()),
        };
        let bindings = reflection
            .bindings
            .iter()
            .filter_map(|binding| Some((&binding.name, binding.element.as_ref()?, binding.stride)));
        let buffers = bindings.chain(reflection.push_constants.iter().map(|block| (&block.name, &block.layout, None)));
        let create_view = |name: &str, layout: &Layout, offset: u32, stride: Option<u32>| {
            let scalars =
                layout.scalars().into_iter().map(|(scalar_offset, scalar)| (offset + scalar_offset, scalar)).collect();
            Self { name: name.to_owned(), scalars, stride: stride.map(|stride| stride as usize) }
        };
        let entire_buffer = buffers
            .clone()
            .find(|buffer| buffer.0 == buffer_name)
            .map(|(_, layout, stride)| create_view(buffer_spec, layout, 0, stride));
        let member = || {
            let mut blocks = buffers.clone().filter(|buffer| buffer.2.is_none());
            blocks.find_map(|(name, layout, _)| {
                layout.member(buffer_spec).map(|member| create_view(name, &member.layout, member.offset, None))
            })
        };
        entire_buffer.or_else(member).filter(|buffer| !buffer.scalars.is_empty()).ok_or_else(|| {
            RunError::UnknownBuffer { name: buffer_spec.to_owned(), available: list_resource_names(reflection) }
        })
    }

    /// Converts the channels of `texture` to 32-bit values, and returns a view with one element per texel and the values.
    pub fn from_texture(name: &str, texture: &Texture) -> Result<(Self, Vec<u8>)> {
        let format = TexelFormat::from_wgpu(texture.format).map_err(|error| error.with_name(name))?;
        let scalar = match format.encoding {
            Encoding::Uint => Scalar::U32,
            Encoding::Sint => Scalar::I32,
            _ => Scalar::F32,
        };
        let channel_count = format.count_channels();
        let texels = texture.iter_texels().map_err(|error| error.with_name(name))?;
        let values = texels.flat_map(|texel| texel.into_iter().take(channel_count));
        let words =
            values.map(|value| if format.is_integer() { value as i64 as u32 } else { (value as f32).to_bits() });
        let scalars = (0..channel_count as u32).map(|index| (index * scalar.size(), scalar)).collect();
        let view = Self { name: name.to_owned(), scalars, stride: Some(channel_count * scalar.size() as usize) };
        Ok((view, words.flat_map(u32::to_le_bytes).collect()))
    }

    /// Iterates over the byte offset and type of each scalar of each element.
    fn iter_scalar_offsets(&self) -> impl Iterator<Item = (usize, Scalar)> {
        let starts = (0..self.stride.map_or(1, |_| usize::MAX)).map(|index| index * self.stride.unwrap_or(0));
        starts.flat_map(|start| self.scalars.iter().map(move |&(offset, scalar)| (start + offset as usize, scalar)))
    }

    /// Parses `values` into `bytes`, extending it to a multiple of the stride. Returns the number of scalars written.
    pub fn write_values(&self, bytes: &mut Vec<u8>, values: &str, files: &dyn Files) -> Result<usize> {
        let name = &self.name;
        let count = |text: &str| {
            let count =
                text.parse().ok().filter(|&count| count <= MAX_BUFFER_BYTES / self.stride.unwrap_or(MAX_BUFFER_BYTES));
            count
                .map(|count: usize| count * self.scalars.len())
                .ok_or_else(|| RunError::InvalidElementCount { name: name.clone(), count: text.to_owned() })
        };
        let text;
        let tokens: Box<dyn Iterator<Item = String>> = match values.split_once(':') {
            Some(("bytes", file)) => {
                *bytes = read_file(files, file)?;
                return Ok(self.read_values(bytes).count());
            }
            Some(("zeros", elements)) => Box::new(std::iter::repeat_n("0".to_owned(), count(elements)?)),
            Some(("range", elements)) => Box::new((0..count(elements)?).map(|index| index.to_string())),
            _ => {
                text = match values.strip_prefix('@') {
                    Some(file) => read_text(files, Path::new(file)).map_err(hlslc_cli::Error::Command)?,
                    None => values.to_owned(),
                };
                Box::new(split_values(&text, values.starts_with('@')).map(str::to_owned))
            }
        };
        let mut scalar_offsets = self.iter_scalar_offsets();
        let mut value_count = 0;
        for token in tokens {
            if token.is_empty() {
                return Err(RunError::EmptyValue { name: name.clone(), index: value_count });
            }
            let (offset, scalar) = scalar_offsets
                .next()
                .ok_or_else(|| RunError::TooManyValues { name: name.clone(), max_count: value_count })?;
            let bits = parse_scalar(&token, scalar).ok_or_else(|| RunError::InvalidValue {
                name: name.clone(),
                scalar_type: scalar.hlsl_name(),
                value: token.clone(),
            })?;
            let size = scalar.size() as usize;
            bytes.resize(bytes.len().max((offset + size).next_multiple_of(self.stride.unwrap_or(1))), 0);
            bytes[offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]);
            value_count += 1;
        }
        if value_count == 0 { Err(RunError::NoValues(name.clone())) } else { Ok(value_count) }
    }

    fn read_values(&self, bytes: &[u8]) -> impl Iterator<Item = Value> {
        self.iter_scalar_offsets().map_while(|(offset, scalar)| {
            Some(Value::from_bytes(bytes.get(offset..offset + scalar.size() as usize)?, scalar))
        })
    }

    /// Returns an error unless `actual` starts with `values`, within `tolerance`.
    pub fn compare_values(&self, actual: &[u8], values: &str, files: &dyn Files, tolerance: f64) -> Result<()> {
        let mut expected = Vec::new();
        let count = self.write_values(&mut expected, values, files)?;
        let name = &self.name;
        let actual_count = self.read_values(actual).count();
        if actual_count < count {
            return Err(RunError::TooFewValues { name: name.clone(), actual_count, expected_count: count });
        }
        let pairs = self.read_values(actual).zip(self.read_values(&expected)).take(count).enumerate();
        let mut mismatches = pairs.filter(|(_, (actual, expected))| !actual.is_within_tolerance(*expected, tolerance));
        let describe = |(index, (actual, expected))| format!("\n  value {index} is {actual}, expected {expected}");
        let shown: Vec<String> = mismatches.by_ref().take(MAX_LISTED_MISMATCHES).map(describe).collect();
        match shown.len() + mismatches.count() {
            0 => Ok(()),
            mismatch_count => Err(RunError::Mismatch {
                name: name.clone(),
                mismatch_count,
                value_count: count,
                details: shown.concat(),
            }),
        }
    }

    /// Formats `bytes` as one line for a buffer of scalars, or otherwise as one line per element.
    pub fn format_values(&self, bytes: &[u8]) -> String {
        let values: Vec<_> = self.read_values(bytes).map(|value| value.to_string()).collect();
        if self.scalars.len() == 1 {
            return format!("{} = {}\n", self.name, values.join(", "));
        }
        let elements = values.chunks(self.scalars.len()).enumerate();
        elements.map(|(index, element)| format!("{}[{index}] = {}\n", self.name, element.join(", "))).collect()
    }
}

/// Splits `text` at commas and whitespace, with an empty token for each comma-separated field that has no value. With
/// `allows_trailing_comma`, one comma may follow the last value.
fn split_values(text: &str, allows_trailing_comma: bool) -> impl Iterator<Item = &str> {
    let mut text = text.trim();
    if allows_trailing_comma {
        text = text.strip_suffix(',').unwrap_or(text);
    }
    let fields = text.split(',').filter(move |_| !text.is_empty());
    fields.flat_map(|field| field.split_whitespace().chain(field.trim().is_empty().then_some("")))
}

/// Parses `token` as a number or Boolean of type `scalar` and returns its bit pattern.
fn parse_scalar(token: &str, scalar: Scalar) -> Option<u64> {
    let width = scalar.size() * 8;
    let range = match (scalar, token) {
        (Scalar::F16, _) => return Some(f16::from_f64(token.parse().ok()?).to_bits().into()),
        (Scalar::F32, _) => return Some(token.parse::<f32>().ok()?.to_bits().into()),
        (Scalar::F64, _) => return Some(token.parse::<f64>().ok()?.to_bits()),
        (Scalar::Bool, "true" | "false") => return Some((token == "true").into()),
        (Scalar::I16 | Scalar::I32 | Scalar::I64, _) => -1 << (width - 1)..1 << (width - 1),
        _ => 0..1 << width,
    };
    let number =
        token.strip_prefix("0x").map_or_else(|| token.parse(), |digits| i128::from_str_radix(digits, 16)).ok()?;
    range.contains(&number).then_some(number as u64)
}

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Integer(i128),
    Float(f32),
    Double(f64),
}

impl Value {
    fn from_bytes(bytes: &[u8], scalar: Scalar) -> Self {
        let bits = bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        match scalar {
            Scalar::F16 => Self::Float(f16::from_bits(bits as u16).to_f32()),
            Scalar::F32 => Self::Float(f32::from_bits(bits as u32)),
            Scalar::F64 => Self::Double(f64::from_bits(bits)),
            Scalar::I16 => Self::Integer((bits as i16).into()),
            Scalar::I32 => Self::Integer((bits as i32).into()),
            Scalar::I64 => Self::Integer((bits as i64).into()),
            Scalar::Bool | Scalar::U16 | Scalar::U32 | Scalar::U64 => Self::Integer(bits.into()),
        }
    }

    fn is_within_tolerance(self, expected: Self, tolerance: f64) -> bool {
        let (actual, expected) = match (self, expected) {
            (Self::Float(actual), Self::Float(expected)) => (actual.into(), expected.into()),
            (Self::Double(actual), Self::Double(expected)) => (actual, expected),
            _ => return self == expected,
        };
        is_within_tolerance(actual, expected, tolerance)
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
            Self::Double(value) => write!(formatter, "{value:?}"),
        }
    }
}
