//! Compares the images that a test job produces with golden images.

use std::io::ErrorKind;

use super::golden_files::GoldenFiles;
use crate::images::{OutputImage, check_image, compute_report_paths};
use crate::{Error, InputFiles, Result};

/// Compares `image` with the golden file `name`, or writes that file if `bless_mode` is set and they differ. Returns
/// whether the file was written.
pub fn check_golden_image(
    image: &dyn OutputImage,
    golden: &mut GoldenFiles,
    name: &str,
    bless_mode: bool,
) -> Result<bool> {
    let path = golden.get_path(name);
    for report_path in compute_report_paths(image, &path).into_iter().filter(|path| path.is_file()) {
        std::fs::remove_file(&report_path).map_err(|error| Error::Remove { path: report_path, error })?;
    }
    let expected = match std::fs::read(&path) {
        Ok(bytes) => Some(bytes),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(Error::Read { path, error }),
    };
    match expected {
        Some(expected) if !bless_mode => check_image(image, &path, &expected, &InputFiles::default())?,
        None if !bless_mode => return Err(Error::MissingGoldenImage(path)),
        // An image within the tolerance is kept, so that blessing on another GPU changes nothing.
        Some(expected) if image.compare_with_file(&expected).is_none() => {}
        _ => {
            golden.write_file(name, &image.encode_file()?)?;
            return Ok(true);
        }
    }
    golden.add_to_manifest(name);
    Ok(false)
}
