//! File providers for sources and includes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::hash::{BuildHasher, Hash};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use hlslc_support::limits;

/// A provider of source and include files. Only [`read`](Self::read) is required.
pub trait Files: Sync {
    /// Returns the contents of `path`. On a [`NotFound`](io::ErrorKind::NotFound) error, the include search continues.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Returns the contents of `path` and a file ID that is equal for all paths to that file. `#pragma once` uses the
    /// ID.
    fn read_identified(&self, path: &Path) -> io::Result<(Vec<u8>, u64)> {
        Ok((self.read(path)?, compute_file_id(normalize_path(path))))
    }

    /// Returns the entry names of `_directory`, which enables case-insensitive `#include` lookup.
    fn list(&self, _directory: &Path) -> Vec<OsString> {
        Vec::new()
    }

    /// Returns the path to read for the `#include` operand `name` in the search directory `directory`, which is empty
    /// for the working directory. By default, a leading `./` is removed from both.
    fn join_include_path(&self, directory: &str, name: &str) -> String {
        crate::include::join_path(directory, name)
    }
}

/// The OS file system. By default, relative paths are resolved against the working directory.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    root: PathBuf,
}

impl Disk {
    /// Creates a provider that resolves relative paths against `root`.
    pub fn with_root(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Returns the ID that [`Files::read_identified`] returns for `path`, or `None` if it is not a regular file.
    pub fn identify_file(&self, path: &Path) -> Option<u64> {
        let path = self.root.join(path);
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        Some(compute_disk_file_id(path, &metadata))
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.read_identified(path)?.0)
    }

    fn read_identified(&self, path: &Path) -> io::Result<(Vec<u8>, u64)> {
        let path = self.root.join(path);
        let file = std::fs::File::open(&path)?;
        let metadata = file.metadata()?;
        // Reading one byte past the limit detects oversized files and bounds reads from infinite devices.
        let read_limit = limits::MAX_FILE_BYTES as u64 + 1;
        let mut bytes = Vec::with_capacity(metadata.len().min(read_limit) as usize);
        let length = if metadata.is_file() && metadata.len() > 0 { metadata.len().min(read_limit) } else { read_limit };
        file.take(length).read_to_end(&mut bytes)?;
        Ok((bytes, compute_disk_file_id(path, &metadata)))
    }

    fn list(&self, directory: &Path) -> Vec<OsString> {
        let entries = std::fs::read_dir(self.root.join(directory).join(".")).into_iter().flatten();
        entries.flatten().map(|entry| entry.file_name()).collect()
    }
}

#[cfg(unix)]
fn compute_disk_file_id(_path: PathBuf, metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    compute_file_id((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn compute_disk_file_id(path: PathBuf, _metadata: &Metadata) -> u64 {
    compute_file_id(path.canonicalize().unwrap_or(path))
}

/// An in-memory file provider.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl MemoryFiles {
    /// Adds or replaces the file at `path`.
    pub fn insert(&mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) {
        self.files.insert(normalize_path(path.as_ref()), contents.into());
    }
}

impl<P: AsRef<Path>, C: Into<Vec<u8>>> FromIterator<(P, C)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(pairs: I) -> Self {
        let mut files = Self::default();
        pairs.into_iter().for_each(|(path, contents)| files.insert(path, contents));
        files
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(&normalize_path(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, directory: &Path) -> Vec<OsString> {
        let directory = normalize_path(directory);
        let entries = self.files.keys().filter_map(|path| path.strip_prefix(&directory).ok()?.iter().next());
        let mut names: Vec<_> = entries.map(OsString::from).collect();
        names.dedup();
        names
    }
}

pub(crate) fn compute_file_id(unique: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(unique)
}

/// Lexically removes each `.` from `path`, and each `..` with its preceding component, without file system access.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            other => result.push(other),
        }
    }
    result
}
