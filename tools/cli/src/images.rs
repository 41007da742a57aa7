//! Compares an image that a shader produced with a file, and writes the images that show a mismatch.

use std::path::{Path, PathBuf};

use crate::{Error, InputFiles, Result, write_outputs};

/// The contents of a writable texture or a render target after a run.
pub trait OutputImage {
    /// Returns the name of the resource.
    fn get_name(&self) -> &str;
    /// Returns the extension of the file format that [`Self::encode_file`] uses.
    fn get_extension(&self) -> &str;
    fn encode_file(&self) -> Result<Vec<u8>>;
    /// Compares the image with the contents of an image file. Returns `None` if they match.
    fn compare_with_file(&self, expected: &[u8]) -> Option<ImageMismatch>;
}

pub struct ImageMismatch {
    pub description: String,
    /// A PNG file that highlights the mismatched texels. `None` if the images cannot be compared texel by texel.
    pub difference: Option<Vec<u8>>,
}

/// Returns the paths of the actual image and the difference image for the expected image at `path`.
pub(crate) fn compute_report_paths(image: &dyn OutputImage, path: &Path) -> [PathBuf; 2] {
    [path.with_extension(format!("actual.{}", image.get_extension())), path.with_extension("diff.png")]
}

/// Compares `image` with `expected`, the contents of `path`. If they differ, writes the actual image and the difference
/// image next to `path` and returns an error.
pub fn check_image(image: &dyn OutputImage, path: &Path, expected: &[u8], inputs: &InputFiles) -> Result<()> {
    let Some(ImageMismatch { description, difference }) = image.compare_with_file(expected) else { return Ok(()) };
    let [actual_path, difference_path] = compute_report_paths(image, path);
    let mut artifacts = vec![(actual_path, image.encode_file()?.into())];
    artifacts.extend(difference.map(|file| (difference_path, file.into())));
    write_outputs(&artifacts, inputs)?;
    let report_paths = artifacts.into_iter().map(|(path, _)| path).collect();
    Err(Error::ImageMismatch { name: image.get_name().to_owned(), path: path.to_owned(), description, report_paths })
}
