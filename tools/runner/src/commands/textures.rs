//! The values of `--texture` and `--sampler`, and the textures that a run produces.

use std::path::Path;

use hlslc_cli::{ImageMismatch, OutputImage};
use hlslc_driver::Files;
use wgpu::{AddressMode, CompareFunction, FilterMode, TextureFormat};

use super::error::{Result, RunError};
use super::read_file;
use crate::{ImageFormat, Kernel, Sampler, TexelFormat, Texture, TextureError};

/// The value of `--texture`: `SIZE[:FORMAT]` or `FILE[:SIZE][:FORMAT]`.
pub struct TextureSpec {
    pub name: String,
    path: Option<String>,
    size: Option<[u32; 3]>,
    pub format: Option<&'static TexelFormat>,
}

/// Parses `WIDTHxHEIGHT` or `WIDTHxHEIGHTxLAYERS`.
fn parse_size(text: &str) -> Option<[u32; 3]> {
    match text.split('x').map(|extent| extent.parse().ok()).collect::<Option<Vec<u32>>>()?[..] {
        [width, height] => Some([width, height, 1]),
        [width, height, layer_count] => Some([width, height, layer_count]),
        _ => None,
    }
}

impl TextureSpec {
    pub fn parse(name: String, mut text: &str) -> Result<Self> {
        let mut format = None;
        // A colon can also be part of a Windows path.
        if let Some((rest, format_name)) = text.rsplit_once(':')
            && format_name.starts_with(char::is_alphabetic)
            && !format_name.contains(['.', '/', '\\'])
        {
            format = Some(TexelFormat::from_name(format_name).map_err(|error| error.with_name(&name))?);
            text = rest;
        }
        let (path, size) = match text.rsplit_once(':').map(|(path, size)| (path, parse_size(size))) {
            Some((path, Some(size))) => (Some(path), Some(size)),
            _ => parse_size(text).map_or((Some(text), None), |size| (None, Some(size))),
        };
        Ok(Self { name, path: path.map(str::to_owned), size, format })
    }

    /// Creates the texture. Without an explicit format, it has one that `kernel` accepts.
    pub fn create_texture(&self, kernel: &Kernel, files: &dyn Files) -> Result<Texture> {
        let format = match self.format {
            Some(format) => Some(format.format),
            None => kernel.select_texture_format(&self.name)?,
        };
        let raw_format = format.unwrap_or(TextureFormat::Rgba8Unorm);
        let texture = match (&self.path, self.size) {
            (None, size) => Texture::new_zeroed(size.unwrap_or_default(), raw_format),
            (Some(path), Some(size)) if ImageFormat::from_path(Path::new(path)).is_none() => {
                Texture::from_bytes(size, raw_format, read_file(files, path)?)
            }
            (Some(path), size) => Texture::decode_image(&read_file(files, path)?, format).and_then(|image| {
                let size = size.unwrap_or(image.size);
                image.split_layers(size)
            }),
        };
        Ok(texture.map_err(|error| error.with_name(&self.name))?)
    }
}

/// Parses the value of `--sampler`: a comma-separated list of WebGPU's filter, address mode and comparison names.
pub fn parse_sampler(name: &str, text: &str) -> Result<Sampler> {
    let mut sampler = Sampler::default();
    for setting in text.split(',') {
        match setting {
            "nearest" => sampler.filter = FilterMode::Nearest,
            "linear" => sampler.filter = FilterMode::Linear,
            "clamp-to-edge" => sampler.address_mode = AddressMode::ClampToEdge,
            "repeat" => sampler.address_mode = AddressMode::Repeat,
            "mirror-repeat" => sampler.address_mode = AddressMode::MirrorRepeat,
            "never" => sampler.compare = Some(CompareFunction::Never),
            "less" => sampler.compare = Some(CompareFunction::Less),
            "less-equal" => sampler.compare = Some(CompareFunction::LessEqual),
            "equal" => sampler.compare = Some(CompareFunction::Equal),
            "not-equal" => sampler.compare = Some(CompareFunction::NotEqual),
            "greater-equal" => sampler.compare = Some(CompareFunction::GreaterEqual),
            "greater" => sampler.compare = Some(CompareFunction::Greater),
            "always" => sampler.compare = Some(CompareFunction::Always),
            _ => return Err(RunError::InvalidSamplerSetting { name: name.to_owned(), setting: setting.to_owned() }),
        }
    }
    Ok(sampler)
}

/// A texture or render target after a run.
pub struct TextureOutput {
    pub name: String,
    pub texture: Texture,
    pub image_format: ImageFormat,
    pub tolerance: f64,
}

impl TextureOutput {
    fn find_mismatch(&self, expected: &[u8]) -> std::result::Result<Option<ImageMismatch>, TextureError> {
        let Some(difference) = self.texture.compare_with_image(expected, self.tolerance)? else { return Ok(None) };
        let file = difference.image.encode_image(ImageFormat::Png)?;
        Ok(Some(ImageMismatch { description: difference.to_string(), difference: Some(file) }))
    }
}

impl OutputImage for TextureOutput {
    fn get_name(&self) -> &str {
        &self.name
    }

    fn get_extension(&self) -> &str {
        self.image_format.get_extension()
    }

    fn encode_file(&self) -> hlslc_cli::Result<Vec<u8>> {
        let file = self.texture.encode_image(self.image_format);
        Ok(file.map_err(|error| RunError::Kernel(error.with_name(&self.name)))?)
    }

    fn compare_with_file(&self, expected: &[u8]) -> Option<ImageMismatch> {
        let describe_error =
            |error: TextureError| Some(ImageMismatch { description: error.to_string(), difference: None });
        self.find_mismatch(expected).unwrap_or_else(describe_error)
    }
}
