//! Compares a texture with an image file.

use std::fmt;

use super::{ImageFormat, Texel, TexelFormat, Texture, TextureError};

/// The texels in which a texture differs from an image file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImageDifference {
    pub mismatch_count: usize,
    /// The largest absolute error in any channel of a mismatched texel.
    pub max_error: f64,
    /// The position of the first texel with that error.
    pub max_error_position: [usize; 2],
    /// A dimmed grayscale copy of the expected image in which mismatched texels range from red (small error) to yellow
    /// (an error of 1 or more).
    pub image: Texture,
}

impl fmt::Display for ImageDifference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { mismatch_count, max_error, max_error_position: [x, y], image } = self;
        let texel_count = image.size[0] * image.size[1];
        write!(formatter, "{mismatch_count} of {texel_count} texels differ, by up to {max_error:.4} at ({x}, {y})")
    }
}

/// Returns whether `actual` equals `expected` within `tolerance`, which is absolute up to magnitude 1 and relative above.
pub(crate) fn is_within_tolerance(actual: f64, expected: f64, tolerance: f64) -> bool {
    let is_close = expected.is_finite() && (actual - expected).abs() <= tolerance * expected.abs().max(1.0);
    is_close || actual == expected || actual.is_nan() && expected.is_nan()
}

/// Returns the largest error among the channels that exceed `tolerance`, if any do.
fn compute_texel_error(actual: Texel, expected: Texel, tolerance: f64) -> Option<f64> {
    let mismatches = actual.into_iter().zip(expected).filter(|pair| !is_within_tolerance(pair.0, pair.1, tolerance));
    let errors = mismatches.map(|(actual, expected)| (actual - expected).abs());
    errors.map(|error| if error.is_nan() { f64::INFINITY } else { error }).reduce(f64::max)
}

impl Texture {
    /// Compares the texture with a PNG or EXR `file`, at the precision that saving it in that file format would have.
    /// Returns `None` if they match.
    ///
    /// `tolerance` is absolute up to magnitude 1 and relative above. Integer formats must match exactly.
    pub fn compare_with_image(&self, file: &[u8], tolerance: f64) -> Result<Option<ImageDifference>, TextureError> {
        let tolerance = if TexelFormat::from_wgpu(self.format)?.is_integer() { 0.0 } else { tolerance };
        let expected = Self::decode_image(file, Some(self.format))?;
        let actual = Self::decode_image(&self.encode_image(ImageFormat::from_signature(file)?)?, Some(self.format))?;
        if actual.size != expected.size {
            return Err(TextureError::SizeMismatch { actual: actual.size, expected: expected.size });
        }
        let mut mismatch_count = 0;
        let mut max_error = 0.0;
        let mut max_error_index = 0;
        let pairs = actual.iter_texels()?.zip(expected.iter_texels()?).enumerate();
        let texels = pairs.map(|(index, (actual, expected))| {
            let Some(error) = compute_texel_error(actual, expected, tolerance) else {
                let gray = expected[..3].iter().map(|value| value.clamp(0.0, 1.0)).sum::<f64>() / 10.0;
                return [gray, gray, gray, 1.0];
            };
            mismatch_count += 1;
            if error > max_error {
                max_error = error;
                max_error_index = index;
            }
            [1.0, error, 0.0, 1.0]
        });
        let image = Self::from_texels(expected.size, wgpu::TextureFormat::Rgba8Unorm, texels)?;
        if mismatch_count == 0 {
            return Ok(None);
        }
        let width = expected.size[0] as usize;
        let max_error_position = [max_error_index % width, max_error_index / width];
        Ok(Some(ImageDifference { mismatch_count, max_error, max_error_position, image }))
    }
}
