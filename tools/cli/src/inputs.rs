//! Records which files a command reads, so that no output overwrites one of them.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hlslc_driver::{Disk, Files};
use hlslc_support::Set;

use crate::{Error, Result};

/// The file system, with a record of the ID of each file that has been read. An ID is the same for every path to a
/// file, including symbolic links.
#[derive(Debug, Default)]
pub struct InputFiles {
    disk: Disk,
    file_ids: Mutex<Set<u64>>,
}

impl InputFiles {
    /// Creates a provider that resolves relative paths against `root`.
    pub fn with_root(root: &Path) -> Self {
        Self { disk: Disk::with_root(root), file_ids: Mutex::default() }
    }

    /// Records `path` as an input without reading it.
    pub(crate) fn add_input(&self, path: &Path) {
        lock_ignoring_poison(&self.file_ids).extend(self.disk.identify_file(path));
    }

    /// Allows an output to replace the input `path`, which is edited in place.
    pub(crate) fn allow_overwrite(&self, path: &Path) {
        if let Some(id) = self.disk.identify_file(path) {
            lock_ignoring_poison(&self.file_ids).remove(&id);
        }
    }

    /// Returns an error if `path` is an input. Otherwise returns whether it is an existing regular file.
    pub(crate) fn check_output(&self, path: &Path) -> Result<bool> {
        match self.disk.identify_file(path) {
            Some(id) if lock_ignoring_poison(&self.file_ids).contains(&id) => {
                Err(Error::OutputOverwritesInput(path.to_owned()))
            }
            id => Ok(id.is_some()),
        }
    }
}

impl Files for InputFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.read_identified(path)?.0)
    }

    fn read_identified(&self, path: &Path) -> io::Result<(Vec<u8>, u64)> {
        let (bytes, id) = self.disk.read_identified(path)?;
        lock_ignoring_poison(&self.file_ids).insert(id);
        Ok((bytes, id))
    }

    fn list(&self, directory: &Path) -> Vec<OsString> {
        self.disk.list(directory)
    }
}

/// Locks `mutex`. A panic on another thread is propagated when that thread is joined.
pub(crate) fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
