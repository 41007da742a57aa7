//! Saves, checks and prints the resources of a kernel after its run.

use std::path::Path;

use hlslc_cli::{self as cli, InputFiles, OutputImage};
use hlslc_driver::jobs::to_native_path;

use super::error::Result;
use super::read_file;
use super::request::RunOptions;
use super::textures::TextureOutput;
use super::values::BufferView;
use crate::texture::format_size;
use crate::{ImageFormat, Kernel, TexelFormat, Texture};

/// The default tolerance for images, which allows an 8-bit channel to differ by one.
const DEFAULT_IMAGE_TOLERANCE: f64 = 0.005;

/// Maximum texel count of a texture whose values are printed.
const MAX_PRINTED_TEXELS: usize = 64;

pub struct RunResults<'a> {
    pub options: &'a RunOptions,
    pub kernel: Kernel<'a>,
    pub files: &'a InputFiles,
}

impl RunResults<'_> {
    /// Checks each `--expect` and writes each `--save`. `directory` is the root of `self.files`.
    pub fn check_and_save(&self, directory: &Path) -> Result<()> {
        // Every expected file is read first, so that `--save` cannot overwrite one.
        let comparisons: Vec<_> = self
            .options
            .expected
            .iter()
            .map(|(name, values)| self.check_expectation(name, values, directory))
            .collect();
        let mut artifacts = Vec::new();
        for (name, path) in &self.options.saved {
            let contents = match ImageFormat::from_path(Path::new(path)) {
                Some(format) => self.create_image(name, Some(format))?.encode_file()?.into(),
                None => self.kernel.get(name)?.into(),
            };
            artifacts.push((path.into(), contents));
        }
        cli::write_outputs(&artifacts, self.files)?;
        comparisons.into_iter().collect()
    }

    fn check_expectation(&self, name: &str, values: &str, directory: &Path) -> Result<()> {
        if let Some(format) = ImageFormat::from_path(Path::new(values)) {
            let image = self.create_image(name, Some(format))?;
            let expected = read_file(self.files, values)?;
            return Ok(cli::check_image(&image, &directory.join(to_native_path(values)), &expected, self.files)?);
        }
        let tolerance = self.options.tolerance.unwrap_or(0.0);
        if let Ok(texture) = self.kernel.get_texture(name) {
            let (view, bytes) = BufferView::from_texture(name, texture)?;
            return view.compare_values(&bytes, values, self.files, tolerance);
        }
        let view = BufferView::from_reflection(self.kernel.reflection(), name)?;
        view.compare_values(self.kernel.get(&view.name)?, values, self.files, tolerance)
    }

    /// Returns the texture `name` as an image, by default in a file format that stores it exactly.
    fn create_image(&self, name: &str, image_format: Option<ImageFormat>) -> Result<TextureOutput> {
        let texture = self.kernel.get_texture(name)?;
        let format = TexelFormat::from_wgpu(texture.format).map_err(|error| error.with_name(name))?;
        Ok(TextureOutput {
            name: name.to_owned(),
            texture: texture.clone(),
            image_format: image_format.unwrap_or(ImageFormat::select_lossless(format)),
            tolerance: self.options.tolerance.unwrap_or(DEFAULT_IMAGE_TOLERANCE),
        })
    }

    /// Returns whether one of `assignments` refers to the output `name`, under any of its spellings.
    fn is_assigned(&self, assignments: &[(String, String)], name: &str) -> bool {
        let get_address = |name| self.kernel.get(name).ok().map(<[u8]>::as_ptr);
        assignments.iter().any(|(other, _)| get_address(other) == get_address(name))
    }

    /// Returns the written textures that have no `--expect`.
    pub fn collect_unchecked_images(&self) -> Result<Vec<Box<dyn OutputImage>>> {
        let mut images: Vec<Box<dyn OutputImage>> = Vec::new();
        for name in self.kernel.list_outputs() {
            if self.kernel.get_texture(&name).is_ok() && !self.is_assigned(&self.options.expected, &name) {
                images.push(Box::new(self.create_image(&name, None)?));
            }
        }
        Ok(images)
    }

    /// Formats the outputs that are not saved to files.
    pub fn format_outputs(&self) -> Result<String> {
        let mut text = String::new();
        for name in self.kernel.list_outputs().iter().filter(|name| !self.is_assigned(&self.options.saved, name)) {
            if let Ok(texture) = self.kernel.get_texture(name) {
                text += &format_texture(name, texture)?;
                continue;
            }
            // Format the buffer with the element type that was specified in `--buffer`.
            let mut buffer_specs = self.options.buffers.iter().map(|buffer| &buffer.0);
            let buffer_spec = buffer_specs.find(|spec| spec.split(':').next() == Some(name)).unwrap_or(name);
            text += &BufferView::from_reflection(self.kernel.reflection(), buffer_spec)?
                .format_values(self.kernel.get(name)?);
        }
        Ok(text)
    }
}

fn format_texture(name: &str, texture: &Texture) -> Result<String> {
    let format = TexelFormat::from_wgpu(texture.format).map_err(|error| error.with_name(name))?;
    if texture.texels.len() > MAX_PRINTED_TEXELS * format.get_texel_size() {
        return Ok(format!("{name}: {} {}; use --save to write it\n", format_size(texture.size), format.name));
    }
    let (view, bytes) = BufferView::from_texture(name, texture)?;
    Ok(view.format_values(&bytes))
}
