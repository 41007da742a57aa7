//! Classifies output paths, and detects outputs that refer to the same file.

use std::fs;
use std::path::{Component, Path, PathBuf, Prefix};

use hlslc_support::Map;
use xxhash_rust::xxh3::xxh3_128;

/// Returns whether `path` is in the device namespace of Windows, as `NUL` and `\\.\pipe\NAME` are.
pub fn is_windows_device(path: &Path) -> bool {
    if !cfg!(windows) {
        return false;
    }
    // The absolute form of a reserved name such as `NUL` is `\\.\NUL`.
    let Ok(absolute) = std::path::absolute(path) else { return false };
    let Some(Component::Prefix(prefix)) = absolute.components().next() else { return false };
    // `\\.\C:\` is a drive.
    matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
}

/// Returns the file to replace: `path` or its symlink target. Returns `None` for a device or pipe, which is written
/// directly.
pub fn resolve_destination(path: &Path) -> Option<PathBuf> {
    if is_windows_device(path) {
        return None;
    }
    match fs::symlink_metadata(path) {
        // `/dev/stdout` links to the file that the shell opened, and the shell's descriptor would not see a
        // replacement.
        Ok(metadata) if metadata.is_symlink() && !path.starts_with("/dev") && !path.starts_with("/proc") => {
            path.canonicalize().ok().filter(|target| target.is_file())
        }
        Ok(metadata) if !metadata.is_file() => None,
        _ => Some(path.to_owned()),
    }
}

/// Returns the directory that contains `path`, which is `.` for a bare file name.
pub fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns the absolute path of `directory` without symbolic links. A suffix of it need not exist.
pub fn canonicalize_directory(directory: &Path) -> PathBuf {
    let absolute = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
    let resolve = |ancestor: &Path| Some(ancestor.canonicalize().ok()?.join(absolute.strip_prefix(ancestor).ok()?));
    hlslc_driver::normalize_path(&absolute.ancestors().find_map(resolve).unwrap_or_else(|| absolute.clone()))
}

/// A set of output files, each with the index of its writer.
#[derive(Default)]
pub struct OutputSet {
    canonical_directories: Map<PathBuf, PathBuf>,
    /// Keyed by the digest of the canonical path.
    writers: Map<u128, usize>,
}

impl OutputSet {
    /// Adds `path`, and returns the index of its previous writer, if any. Any number of writers may share a device.
    pub fn insert_output(&mut self, path: &Path, writer_index: usize) -> Option<usize> {
        let destination = resolve_destination(path)?;
        let directory = self
            .canonical_directories
            .entry(get_parent_directory(&destination).to_owned())
            .or_insert_with_key(|directory| canonicalize_directory(directory));
        let mut canonical = directory.join(destination.file_name()?).into_os_string();
        if cfg!(any(windows, target_os = "macos")) {
            canonical.make_ascii_lowercase();
        }
        self.writers.insert(xxh3_128(canonical.as_encoded_bytes()), writer_index)
    }

    /// Iterates over the directories that contain the outputs.
    pub fn iter_directories(&self) -> impl Iterator<Item = &PathBuf> {
        self.canonical_directories.keys()
    }
}
