//! The texture formats whose texels the host can encode and decode.

use half::f16;
use wgpu::TextureFormat as F;

use super::TextureError;
use Encoding::{Float, Sint, Snorm, Uint, Unorm};

/// The red, green, blue and alpha values of a texel. `f64` represents every value of every format exactly.
pub type Texel = [f64; 4];

/// The values of the channels that a format does not store.
pub(super) const DEFAULT_TEXEL: Texel = [0.0, 0.0, 0.0, 1.0];

/// The interpretation of a channel's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
}

/// An uncompressed texture format.
#[derive(Debug, PartialEq, Eq)]
pub struct TexelFormat {
    /// The WebGPU name, such as `rgba8unorm`.
    pub name: &'static str,
    pub format: F,
    /// The name in `[[vk::image_format]]`, or `None` if a storage texture cannot have this format.
    pub storage_name: Option<&'static str>,
    pub encoding: Encoding,
    /// The bit width of each channel, starting at the least significant bit.
    pub channel_widths: &'static [u32],
}

const fn define_format(
    name: &'static str,
    format: F,
    storage_name: &'static str,
    encoding: Encoding,
    channel_widths: &'static [u32],
) -> TexelFormat {
    let storage_name = if storage_name.is_empty() { None } else { Some(storage_name) };
    TexelFormat { name, format, storage_name, encoding, channel_widths }
}

static FORMATS: &[TexelFormat] = &[
    define_format("r8unorm", F::R8Unorm, "r8", Unorm, &[8]),
    define_format("r8snorm", F::R8Snorm, "r8snorm", Snorm, &[8]),
    define_format("r8uint", F::R8Uint, "r8ui", Uint, &[8]),
    define_format("r8sint", F::R8Sint, "r8i", Sint, &[8]),
    define_format("rg8unorm", F::Rg8Unorm, "rg8", Unorm, &[8, 8]),
    define_format("rg8snorm", F::Rg8Snorm, "rg8snorm", Snorm, &[8, 8]),
    define_format("rg8uint", F::Rg8Uint, "rg8ui", Uint, &[8, 8]),
    define_format("rg8sint", F::Rg8Sint, "rg8i", Sint, &[8, 8]),
    define_format("rgba8unorm", F::Rgba8Unorm, "rgba8", Unorm, &[8, 8, 8, 8]),
    define_format("rgba8snorm", F::Rgba8Snorm, "rgba8snorm", Snorm, &[8, 8, 8, 8]),
    define_format("rgba8uint", F::Rgba8Uint, "rgba8ui", Uint, &[8, 8, 8, 8]),
    define_format("rgba8sint", F::Rgba8Sint, "rgba8i", Sint, &[8, 8, 8, 8]),
    define_format("r16unorm", F::R16Unorm, "r16", Unorm, &[16]),
    define_format("r16snorm", F::R16Snorm, "r16snorm", Snorm, &[16]),
    define_format("r16uint", F::R16Uint, "r16ui", Uint, &[16]),
    define_format("r16sint", F::R16Sint, "r16i", Sint, &[16]),
    define_format("r16float", F::R16Float, "r16f", Float, &[16]),
    define_format("rg16unorm", F::Rg16Unorm, "rg16", Unorm, &[16, 16]),
    define_format("rg16snorm", F::Rg16Snorm, "rg16snorm", Snorm, &[16, 16]),
    define_format("rg16uint", F::Rg16Uint, "rg16ui", Uint, &[16, 16]),
    define_format("rg16sint", F::Rg16Sint, "rg16i", Sint, &[16, 16]),
    define_format("rg16float", F::Rg16Float, "rg16f", Float, &[16, 16]),
    define_format("rgba16unorm", F::Rgba16Unorm, "rgba16", Unorm, &[16, 16, 16, 16]),
    define_format("rgba16snorm", F::Rgba16Snorm, "rgba16snorm", Snorm, &[16, 16, 16, 16]),
    define_format("rgba16uint", F::Rgba16Uint, "rgba16ui", Uint, &[16, 16, 16, 16]),
    define_format("rgba16sint", F::Rgba16Sint, "rgba16i", Sint, &[16, 16, 16, 16]),
    define_format("rgba16float", F::Rgba16Float, "rgba16f", Float, &[16, 16, 16, 16]),
    define_format("r32uint", F::R32Uint, "r32ui", Uint, &[32]),
    define_format("r32sint", F::R32Sint, "r32i", Sint, &[32]),
    define_format("r32float", F::R32Float, "r32f", Float, &[32]),
    define_format("rg32uint", F::Rg32Uint, "rg32ui", Uint, &[32, 32]),
    define_format("rg32sint", F::Rg32Sint, "rg32i", Sint, &[32, 32]),
    define_format("rg32float", F::Rg32Float, "rg32f", Float, &[32, 32]),
    define_format("rgba32uint", F::Rgba32Uint, "rgba32ui", Uint, &[32, 32, 32, 32]),
    define_format("rgba32sint", F::Rgba32Sint, "rgba32i", Sint, &[32, 32, 32, 32]),
    define_format("rgba32float", F::Rgba32Float, "rgba32f", Float, &[32, 32, 32, 32]),
    define_format("rgba8unorm-srgb", F::Rgba8UnormSrgb, "", Unorm, &[8, 8, 8, 8]),
    define_format("bgra8unorm", F::Bgra8Unorm, "", Unorm, &[8, 8, 8, 8]),
    define_format("bgra8unorm-srgb", F::Bgra8UnormSrgb, "", Unorm, &[8, 8, 8, 8]),
    define_format("rgb10a2unorm", F::Rgb10a2Unorm, "rgb10a2", Unorm, &[10, 10, 10, 2]),
    define_format("rgb10a2uint", F::Rgb10a2Uint, "rgb10a2ui", Uint, &[10, 10, 10, 2]),
    define_format("rg11b10ufloat", F::Rg11b10Ufloat, "r11g11b10f", Float, &[11, 11, 10]),
    define_format("depth16unorm", F::Depth16Unorm, "", Unorm, &[16]),
];

impl TexelFormat {
    /// Returns the format with the WebGPU name `name`.
    pub fn from_name(name: &str) -> Result<&'static Self, TextureError> {
        FORMATS.iter().find(|row| row.name == name).ok_or_else(|| TextureError::UnknownFormat(name.to_owned()))
    }

    pub fn from_wgpu(format: F) -> Result<&'static Self, TextureError> {
        FORMATS.iter().find(|row| row.format == format).ok_or(TextureError::UnsupportedFormat(format))
    }

    pub(crate) fn from_storage_name(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|row| row.storage_name == Some(name))
    }

    pub(super) fn list_names() -> String {
        FORMATS.iter().map(|row| row.name).collect::<Vec<_>>().join(", ")
    }

    pub fn count_channels(&self) -> usize {
        self.channel_widths.len()
    }

    /// Returns the size of a texel in bytes.
    pub fn get_texel_size(&self) -> usize {
        self.channel_widths.iter().sum::<u32>() as usize / 8
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.encoding, Uint | Sint)
    }

    /// Converts between RGBA order and the order in memory, in either direction.
    fn swizzle_texel(&self, mut texel: Texel) -> Texel {
        if matches!(self.format, F::Bgra8Unorm | F::Bgra8UnormSrgb) {
            texel.swap(0, 2);
        }
        texel
    }

    /// Decodes the texel in `bytes`. sRGB values stay encoded.
    pub(super) fn decode_texel(&self, bytes: &[u8]) -> Texel {
        let mut bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let mut texel = DEFAULT_TEXEL;
        for (value, &width) in texel.iter_mut().zip(self.channel_widths) {
            *value = self.encoding.decode_channel(bits as u32 & compute_mask(width), width);
            bits >>= width;
        }
        self.swizzle_texel(texel)
    }

    /// Appends the encoding of `texel` to `bytes`. Normalized values are clamped, and integers wrap.
    pub(super) fn encode_texel(&self, texel: Texel, bytes: &mut Vec<u8>) {
        let mut bits = 0;
        for (value, &width) in self.swizzle_texel(texel).into_iter().zip(self.channel_widths).rev() {
            bits = bits << width | u128::from(self.encoding.encode_channel(value, width) & compute_mask(width));
        }
        bytes.extend_from_slice(&u128::to_le_bytes(bits)[..self.get_texel_size()]);
    }
}

fn compute_mask(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// The width of a half without its sign. The 10-bit and 11-bit floats consist of its most significant bits.
const UNSIGNED_HALF_WIDTH: u32 = 15;

impl Encoding {
    fn decode_channel(self, bits: u32, width: u32) -> f64 {
        let mask = compute_mask(width);
        let signed = f64::from((bits << (32 - width)) as i32 >> (32 - width));
        match self {
            Unorm => f64::from(bits) / f64::from(mask),
            Snorm => (signed / f64::from(mask >> 1)).max(-1.0),
            Uint => bits.into(),
            Sint => signed,
            Float if width == 32 => f32::from_bits(bits).into(),
            Float => f16::from_bits((bits << UNSIGNED_HALF_WIDTH.saturating_sub(width)) as u16).to_f64(),
        }
    }

    fn encode_channel(self, value: f64, width: u32) -> u32 {
        let mask = compute_mask(width);
        match self {
            Unorm => (value.clamp(0.0, 1.0) * f64::from(mask)).round() as u32,
            Snorm => (value.clamp(-1.0, 1.0) * f64::from(mask >> 1)).round() as i32 as u32,
            Uint | Sint => value as i64 as u32,
            Float if width == 32 => (value as f32).to_bits(),
            Float if width == 16 => f16::from_f64(value).to_bits().into(),
            Float if value < 0.0 => 0,
            Float => u32::from(f16::from_f64(value).to_bits()) >> (UNSIGNED_HALF_WIDTH - width),
        }
    }
}
