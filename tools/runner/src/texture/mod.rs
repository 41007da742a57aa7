//! Textures in host memory: texel access, image files and comparison.

mod compare;
mod files;
mod format;

pub use compare::ImageDifference;
#[cfg(feature = "cli")]
pub(crate) use compare::is_within_tolerance;
pub use files::ImageFormat;
pub use format::{Encoding, Texel, TexelFormat};

use wgpu::{TextureFormat, TextureViewDimension};

/// Maximum size of a texture's data, so that a mistyped size or a corrupt file cannot exhaust memory.
const MAX_TEXTURE_BYTES: u64 = 1 << 30;

/// An error from creating, decoding, encoding or comparing a [`Texture`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TextureError {
    #[error("unknown texture format '{0}'; expected one of {names}", names = TexelFormat::list_names())]
    UnknownFormat(String),
    #[error("texels of format {0:?} cannot be converted on the host")]
    UnsupportedFormat(TextureFormat),
    #[error("invalid texture size {}; expected 1 to {MAX_TEXTURE_BYTES} bytes", format_size(*.0))]
    InvalidSize([u32; 3]),
    #[error("texture data has {actual} bytes; expected {expected} for its size and format")]
    InvalidDataSize { actual: usize, expected: usize },
    #[error("image size is {}, expected {}", format_size(*.actual), format_size(*.expected))]
    SizeMismatch { actual: [u32; 3], expected: [u32; 3] },
    #[error("file is neither a PNG nor an EXR image")]
    UnknownImageFormat,
    #[error("PNG cannot store {0} texels; use EXR or raw texels")]
    UnsupportedInPng(&'static str),
    #[error("EXR image has no R, G, B, Y or Z channel")]
    MissingColorChannel,
    /// The message of the PNG or EXR library.
    #[error("invalid image: {0}")]
    Codec(String),
}

/// Formats `size` as `WIDTHxHEIGHT`, or as `WIDTHxHEIGHTxLAYERS` if there are several layers.
pub(crate) fn format_size([width, height, layer_count]: [u32; 3]) -> String {
    if layer_count == 1 { format!("{width}x{height}") } else { format!("{width}x{height}x{layer_count}") }
}

/// A texture with one mip level.
#[derive(Clone, Debug)]
pub struct Texture {
    pub dimension: TextureViewDimension,
    /// Width, height, and depth or layer count.
    pub size: [u32; 3],
    pub format: TextureFormat,
    /// Texel data in row-major order, without row padding.
    pub texels: Vec<u8>,
}

fn compute_data_size(size: [u32; 3], texel_size: usize) -> Result<usize, TextureError> {
    let byte_count = size.into_iter().fold(texel_size as u64, |count, extent| count.saturating_mul(extent.into()));
    if !(1..=MAX_TEXTURE_BYTES).contains(&byte_count) {
        return Err(TextureError::InvalidSize(size));
    }
    Ok(byte_count as usize)
}

impl Texture {
    /// Creates a 2D texture.
    pub fn new_2d(width: u32, height: u32, format: TextureFormat, texels: Vec<u8>) -> Self {
        Self { dimension: TextureViewDimension::D2, size: [width, height, 1], format, texels }
    }

    /// Creates a 2D texture, or a 2D array if `size` has several layers, whose bytes are zero.
    pub fn new_zeroed(size: [u32; 3], format: TextureFormat) -> Result<Self, TextureError> {
        let texel_size = format.block_copy_size(None).ok_or(TextureError::UnsupportedFormat(format))?;
        let texels = vec![0; compute_data_size(size, texel_size as usize)?];
        let dimension = if size[2] == 1 { TextureViewDimension::D2 } else { TextureViewDimension::D2Array };
        Ok(Self { dimension, size, format, texels })
    }

    /// Creates a texture from encoded texels in row-major order.
    pub fn from_bytes(size: [u32; 3], format: TextureFormat, texels: Vec<u8>) -> Result<Self, TextureError> {
        let texture = Self::new_zeroed(size, format)?;
        if texels.len() != texture.texels.len() {
            return Err(TextureError::InvalidDataSize { actual: texels.len(), expected: texture.texels.len() });
        }
        Ok(Self { texels, ..texture })
    }

    /// Creates a texture by encoding `texels`, which are in row-major order, as `format`.
    pub fn from_texels(
        size: [u32; 3],
        format: TextureFormat,
        texels: impl IntoIterator<Item = Texel>,
    ) -> Result<Self, TextureError> {
        let texel_format = TexelFormat::from_wgpu(format)?;
        let mut bytes = Vec::with_capacity(compute_data_size(size, texel_format.get_texel_size())?);
        texels.into_iter().for_each(|texel| texel_format.encode_texel(texel, &mut bytes));
        Self::from_bytes(size, format, bytes)
    }

    /// Iterates over the decoded texels in row-major order. sRGB values stay encoded.
    pub fn iter_texels(&self) -> Result<impl Iterator<Item = Texel>, TextureError> {
        let format = TexelFormat::from_wgpu(self.format)?;
        let expected = compute_data_size(self.size, format.get_texel_size())?;
        if self.texels.len() != expected {
            return Err(TextureError::InvalidDataSize { actual: self.texels.len(), expected });
        }
        Ok(self.texels.chunks_exact(format.get_texel_size()).map(|bytes| format.decode_texel(bytes)))
    }

    /// Returns the size of the image that contains the layers from top to bottom.
    pub fn get_image_size(&self) -> [u32; 3] {
        stack_layers(self.size)
    }

    /// Splits an image into the layers of `size`, from top to bottom.
    pub fn split_layers(self, size: [u32; 3]) -> Result<Self, TextureError> {
        if self.get_image_size() != stack_layers(size) {
            return Err(TextureError::SizeMismatch { actual: self.get_image_size(), expected: stack_layers(size) });
        }
        Self::from_bytes(size, self.format, self.texels)
    }
}

fn stack_layers([width, height, layer_count]: [u32; 3]) -> [u32; 3] {
    [width, height.saturating_mul(layer_count), 1]
}
