//! Records the contents of the files that a build reads.
//!
//! Sources are compared by content hash, so coarse timestamps and restored older files cannot hide a change.

use std::ffi::OsString;
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use hlslc_driver::{Files, find_case_insensitive_paths};
use hlslc_support::Map;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::InputFiles;
use crate::inputs::lock_ignoring_poison;

pub fn compute_digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest()
}

/// Returns the size, modification time and inode of the file at `path`, or `None` if it does not exist.
pub fn read_file_stamp(path: &Path) -> Option<(u64, SystemTime, u64)> {
    let metadata = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file)?;
    #[cfg(unix)]
    let identity = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let identity = 0;
    Some((metadata.len(), metadata.modified().ok()?, identity))
}

/// Computes a digest of the file stamps of `paths`, or returns `None` if a file is missing.
pub fn compute_outputs_digest(directory: &Path, paths: &[String]) -> Option<u64> {
    let add_stamp = |digest: u64, path| Some(compute_digest((digest, read_file_stamp(&directory.join(path))?)));
    paths.iter().try_fold(0, add_stamp)
}

/// A snapshot of the file system: each file's content hash and each directory's entries when they were first read.
pub struct TrackedFiles<'a> {
    inputs: &'a InputFiles,
    /// `None` for a file that could not be read.
    hashes: Mutex<Map<OsString, Option<u64>>>,
    listings: Mutex<Map<PathBuf, Arc<[String]>>>,
    /// For each missing path, the digest of the paths that equal it except for case.
    case_variants: Mutex<Map<OsString, u64>>,
}

impl<'a> TrackedFiles<'a> {
    pub fn new(inputs: &'a InputFiles) -> Self {
        Self { inputs, hashes: Mutex::default(), listings: Mutex::default(), case_variants: Mutex::default() }
    }

    /// Protects `path` from being overwritten, before any job has read it.
    pub fn add_input(&self, path: &Path) {
        self.inputs.add_input(path);
    }

    fn get_hash(&self, path: &Path) -> Option<u64> {
        let cached = lock_ignoring_poison(&self.hashes).get(path.as_os_str()).copied();
        cached.unwrap_or_else(|| self.read(path).ok().map(|bytes| xxh3_64(&bytes)))
    }

    fn get_listing(&self, directory: &Path) -> Arc<[String]> {
        let read_listing = || {
            let names = self.inputs.list(directory).into_iter();
            let mut names: Vec<_> = names.filter_map(|name| name.into_string().ok()).collect();
            names.sort();
            names.into()
        };
        lock_ignoring_poison(&self.listings).entry(directory.to_owned()).or_insert_with(read_listing).clone()
    }

    fn get_case_variants_digest(&self, path: &Path) -> u64 {
        *lock_ignoring_poison(&self.case_variants).entry(path.into()).or_insert_with(|| {
            let list_directory = |directory: &str| self.get_listing(Path::new(directory));
            compute_digest(find_case_insensitive_paths("", &path.to_string_lossy(), &list_directory))
        })
    }

    /// Returns whether any include has been searched case-insensitively.
    pub fn has_case_insensitive_lookups(&self) -> bool {
        !lock_ignoring_poison(&self.listings).is_empty()
    }

    /// Computes a digest of `paths` and their contents. With `is_case_insensitive`, it also changes when a missing path
    /// gains or loses a match in another letter case.
    pub fn compute_inputs_digest<'p>(&self, paths: impl Iterator<Item = &'p Path>, is_case_insensitive: bool) -> u64 {
        let mut hasher = Xxh3Default::new();
        for path in paths {
            let hash = self.get_hash(path);
            (path.as_os_str(), hash).hash(&mut hasher);
            if hash.is_none() && is_case_insensitive {
                self.get_case_variants_digest(path).hash(&mut hasher);
            }
        }
        hasher.digest()
    }

    /// Returns each path that was read or searched.
    pub fn collect_paths(&self) -> Vec<PathBuf> {
        lock_ignoring_poison(&self.hashes).keys().map(PathBuf::from).collect()
    }

    /// Returns the directories that were listed.
    pub fn collect_listed_directories(&self) -> Vec<PathBuf> {
        lock_ignoring_poison(&self.listings).keys().cloned().collect()
    }

    /// Returns whether the file system now differs from this snapshot.
    pub fn is_outdated(&self) -> bool {
        let paths = self.collect_paths();
        let is_case_insensitive = self.has_case_insensitive_lookups();
        let compute =
            |files: &Self| files.compute_inputs_digest(paths.iter().map(PathBuf::as_path), is_case_insensitive);
        compute(self) != compute(&Self::new(self.inputs))
    }
}

impl Files for TrackedFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.read_identified(path)?.0)
    }

    fn read_identified(&self, path: &Path) -> io::Result<(Vec<u8>, u64)> {
        let result = self.inputs.read_identified(path);
        let hash = result.as_ref().ok().map(|(bytes, _)| xxh3_64(bytes));
        lock_ignoring_poison(&self.hashes).entry(path.into()).or_insert(hash);
        result
    }

    fn list(&self, directory: &Path) -> Vec<OsString> {
        self.get_listing(directory).iter().map(OsString::from).collect()
    }
}
