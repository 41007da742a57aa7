//! PNG and EXR files.
//!
//! A PNG file contains a texture's stored values without any color conversion. An EXR file contains linear values, so
//! they are converted for an sRGB format.

use std::io::Cursor;
use std::path::Path;

use ::exr::prelude::{self as exr, ReadChannels, ReadLayers, WritableImage};
use wgpu::TextureFormat;

use super::format::DEFAULT_TEXEL;
use super::{Encoding, MAX_TEXTURE_BYTES, Texel, TexelFormat, Texture, TextureError, compute_data_size};

const EXR_CHANNEL_NAMES: [&str; 4] = ["R", "G", "B", "A"];

/// An image file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    Png,
    Exr,
}

impl ImageFormat {
    /// Returns the format that the extension of `path` denotes, ignoring case.
    pub fn from_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Png, Self::Exr].into_iter().find(|format| extension.eq_ignore_ascii_case(format.get_extension()))
    }

    /// Returns the format whose signature `file` starts with.
    pub fn from_signature(file: &[u8]) -> Result<Self, TextureError> {
        match file {
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [0x76, 0x2f, 0x31, 0x01, ..] => Ok(Self::Exr),
            _ => Err(TextureError::UnknownImageFormat),
        }
    }

    /// Returns PNG if it stores every value of `format` exactly, and otherwise EXR.
    pub fn select_lossless(format: &TexelFormat) -> Self {
        match format.encoding {
            Encoding::Unorm | Encoding::Uint if format.channel_widths[0] <= 16 => Self::Png,
            _ => Self::Exr,
        }
    }

    pub fn get_extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Exr => "exr",
        }
    }
}

fn to_codec_error(error: impl std::error::Error) -> TextureError {
    TextureError::Codec(error.to_string())
}

impl Texture {
    /// Decodes a PNG or EXR `file` and converts its texels to `format`.
    ///
    /// The default format is `rgba8unorm` or `rgba16unorm` for PNG, and `rgba32float` for EXR.
    pub fn decode_image(file: &[u8], format: Option<TextureFormat>) -> Result<Self, TextureError> {
        match ImageFormat::from_signature(file)? {
            ImageFormat::Png => decode_png(file, format),
            ImageFormat::Exr => decode_exr(file, format.unwrap_or(TextureFormat::Rgba32Float)),
        }
    }

    /// Encodes the texture as an image file, with its layers from top to bottom.
    ///
    /// In a PNG file, float and signed normalized values are clamped to the range 0 to 1 and have 8 bits.
    pub fn encode_image(&self, image_format: ImageFormat) -> Result<Vec<u8>, TextureError> {
        let format = TexelFormat::from_wgpu(self.format)?;
        match image_format {
            ImageFormat::Png => encode_png(self, format),
            ImageFormat::Exr => encode_exr(self, format),
        }
    }
}

fn decode_png(file: &[u8], format: Option<TextureFormat>) -> Result<Texture, TextureError> {
    let mut decoder =
        png::Decoder::new_with_limits(Cursor::new(file), png::Limits { bytes: MAX_TEXTURE_BYTES as usize });
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(to_codec_error)?;
    let size = [reader.info().width, reader.info().height, 1];
    let (color_type, bit_depth) = reader.output_color_type();
    let (sample_size, default_format) = match bit_depth {
        png::BitDepth::Sixteen => (2, TextureFormat::Rgba16Unorm),
        _ => (1, TextureFormat::Rgba8Unorm),
    };
    let pixel_size = sample_size * color_type.samples();
    let mut pixels = vec![0; compute_data_size(size, pixel_size)?];
    reader.next_frame(&mut pixels).map_err(to_codec_error)?;

    let format = TexelFormat::from_wgpu(format.unwrap_or(default_format))?;
    let divisor = if format.is_integer() { 1.0 } else { f64::from((1 << (8 * sample_size)) - 1) };
    let texels = pixels.chunks_exact(pixel_size).map(|pixel| {
        let mut texel = DEFAULT_TEXEL;
        for (value, sample) in texel.iter_mut().zip(pixel.chunks_exact(sample_size)) {
            *value = sample.iter().fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte)) / divisor;
        }
        match color_type {
            png::ColorType::Grayscale => [texel[0], texel[0], texel[0], 1.0],
            png::ColorType::GrayscaleAlpha => [texel[0], texel[0], texel[0], texel[1]],
            _ => texel,
        }
    });
    Texture::from_texels(size, format.format, texels)
}

fn encode_png(texture: &Texture, format: &TexelFormat) -> Result<Vec<u8>, TextureError> {
    let is_lossless = ImageFormat::select_lossless(format) == ImageFormat::Png;
    if format.is_integer() && !is_lossless {
        return Err(TextureError::UnsupportedInPng(format.name));
    }
    let (sample_size, bit_depth) = if is_lossless && format.channel_widths[0] > 8 {
        (2, png::BitDepth::Sixteen)
    } else {
        (1, png::BitDepth::Eight)
    };
    let color_type = match format.count_channels() {
        1 => png::ColorType::Grayscale,
        4 => png::ColorType::Rgba,
        _ => png::ColorType::Rgb,
    };
    let max_sample = f64::from((1 << (8 * sample_size)) - 1);
    let mut pixels = Vec::new();
    for texel in texture.iter_texels()? {
        for &value in &texel[..color_type.samples()] {
            let sample = if format.is_integer() { value } else { (value.clamp(0.0, 1.0) * max_sample).round() };
            pixels.extend_from_slice(&(sample as u16).to_be_bytes()[2 - sample_size..]);
        }
    }
    let [width, height, _] = texture.get_image_size();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(color_type);
    encoder.set_depth(bit_depth);
    let mut writer = encoder.write_header().map_err(to_codec_error)?;
    writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(to_codec_error)?;
    Ok(file)
}

fn decode_exr(file: &[u8], format: TextureFormat) -> Result<Texture, TextureError> {
    // The reader allocates the samples of every channel before it reads them.
    for header in exr::MetaData::read_from_buffered(file, false).map_err(to_codec_error)?.headers {
        compute_data_size(convert_exr_size(header.layer_size), header.channels.bytes_per_pixel)?;
    }
    let reader = exr::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = reader.all_attributes().from_buffered(Cursor::new(file)).map_err(to_codec_error)?.layer_data;
    let find_channel = |name: &str| layer.channel_data.list.iter().find(|channel| channel.name == *name);
    let mut channels = EXR_CHANNEL_NAMES.map(find_channel);
    if channels[..3].iter().all(Option::is_none) {
        // A luminance or depth image.
        let channel = find_channel("Y").or(find_channel("Z"));
        channels[..3].fill(Some(channel.ok_or(TextureError::MissingColorChannel)?));
    }
    let texels = (0..layer.size.area()).map(|index| {
        let mut texel = DEFAULT_TEXEL;
        for (value, channel) in texel.iter_mut().zip(channels) {
            match channel.map(|channel| channel.sample_data.value_by_flat_index(index)) {
                Some(exr::Sample::U32(integer)) => *value = integer.into(),
                Some(sample) => *value = sample.to_f32().into(),
                None => {}
            }
        }
        convert_srgb_channels(texel, format, encode_srgb)
    });
    Texture::from_texels(convert_exr_size(layer.size), format, texels)
}

fn convert_exr_size(size: exr::Vec2<usize>) -> [u32; 3] {
    [size.0, size.1, 1].map(|extent| u32::try_from(extent).unwrap_or(u32::MAX))
}

fn encode_exr(texture: &Texture, format: &TexelFormat) -> Result<Vec<u8>, TextureError> {
    let mut channels = Vec::new();
    for (index, name) in EXR_CHANNEL_NAMES.into_iter().take(format.count_channels()).enumerate() {
        let values =
            texture.iter_texels()?.map(|texel| convert_srgb_channels(texel, format.format, decode_srgb)[index]);
        let samples = if format.is_integer() {
            // EXR has no signed integers, so a negative value is stored in two's complement.
            exr::FlatSamples::U32(values.map(|value| value as i64 as u32).collect())
        } else {
            exr::FlatSamples::F32(values.map(|value| value as f32).collect())
        };
        channels.push(exr::AnyChannel::new(name, samples));
    }
    let [width, height, _] = texture.get_image_size();
    let channels = exr::AnyChannels::sort(channels.into());
    let size = (width as usize, height as usize);
    let image = exr::Image::from_encoded_channels(size, exr::Encoding::SMALL_LOSSLESS, channels);
    let mut file = Vec::new();
    image.write().to_buffered(Cursor::new(&mut file)).map_err(to_codec_error)?;
    Ok(file)
}

/// Applies `convert` to the color channels of `texel` if `format` is an sRGB format.
fn convert_srgb_channels(texel: Texel, format: TextureFormat, convert: fn(f64) -> f64) -> Texel {
    let [red, green, blue, alpha] = texel;
    if format.has_srgb_suffix() { [convert(red), convert(green), convert(blue), alpha] } else { texel }
}

fn encode_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn decode_srgb(encoded: f64) -> f64 {
    if encoded <= 0.040_45 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}
