//! Writes output files atomically, so that an error or interruption leaves the previous files intact.
//!
//! A file is first written to a temporary file in the same directory. While a process has temporary files in a
//! directory it holds a shared lock on it, so a process that acquires the exclusive lock knows that all are stale.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use hlslc_support::Map;
use tempfile::{NamedTempFile, TempPath};
use xxhash_rust::xxh3::xxh3_64;

use crate::inputs::lock_ignoring_poison;
use crate::output_paths::{self, OutputSet, get_parent_directory};
use crate::{Error, InputFiles, Result};

const TEMPORARY_PREFIX: &str = ".hlslc-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// Maximum number of directory locks, each of which uses a file descriptor.
const MAX_LOCKED_DIRECTORIES: usize = 128;

/// The path and contents of an output file.
pub type Artifact<'a> = (PathBuf, Cow<'a, [u8]>);

/// Writes `artifacts`, unless two of them have the same destination or one would overwrite one of `inputs`.
pub fn write_outputs(artifacts: &[Artifact], inputs: &InputFiles) -> Result<()> {
    let mut outputs = OutputSet::default();
    for (path, _) in artifacts {
        inputs.check_output(path)?;
        if artifacts.len() > 1 && outputs.insert_output(path, 0).is_some() {
            return Err(Error::DuplicateOutput(path.clone()));
        }
    }
    OutputWriter::default().write_artifacts(artifacts)
}

/// Creates output files and their directories. It must outlive its [`StagedFile`]s.
#[derive(Default)]
pub struct OutputWriter {
    /// The directories that have been created, each with the handle that holds its shared lock.
    directories: Mutex<Map<PathBuf, Option<File>>>,
}

impl OutputWriter {
    /// Writes all `artifacts` to temporary files, then renames each to its destination.
    pub fn write_artifacts(&self, artifacts: &[Artifact]) -> Result<()> {
        self.stage_artifacts(artifacts)?.into_iter().try_for_each(StagedFile::commit_file)
    }

    /// Writes each of `artifacts` to a temporary file. A device or pipe is written directly.
    pub fn stage_artifacts(&self, artifacts: &[Artifact]) -> Result<Vec<StagedFile>> {
        let mut staged = Vec::new();
        for (path, bytes) in artifacts {
            staged.extend(self.stage_file(path, bytes).map_err(|error| Error::Write { path: path.clone(), error })?);
        }
        Ok(staged)
    }

    fn stage_file(&self, path: &Path, bytes: &[u8]) -> io::Result<Option<StagedFile>> {
        let Some(destination) = output_paths::resolve_destination(path) else {
            // A Windows device cannot be created or truncated.
            let can_truncate = !output_paths::is_windows_device(path);
            let mut file = File::options().write(true).create(can_truncate).truncate(can_truncate).open(path)?;
            crate::ignore_broken_pipe(file.write_all(bytes))?;
            return Ok(None);
        };
        let directory = get_parent_directory(&destination);
        // The first name depends only on the destination, so a file that an interrupted compile left is found without
        // listing the directory.
        let name_digest = xxh3_64(destination.file_name().unwrap_or_default().as_encoded_bytes());
        let prefix = format!("{TEMPORARY_PREFIX}{name_digest:016x}");
        self.prepare_directory(directory, &prefix)?;
        let mut file = match create_temporary_file(directory, &prefix, 0) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => create_temporary_file(directory, &prefix, 8),
            result => result,
        }?;
        file.as_file_mut().write_all(bytes)?;
        Ok(Some(StagedFile { temporary: file.into_temp_path(), destination }))
    }

    /// On the first use of `directory`, creates and locks it. Removes its stale temporary files if one has `prefix`.
    fn prepare_directory(&self, directory: &Path, prefix: &str) -> io::Result<()> {
        let mut directories = lock_ignoring_poison(&self.directories);
        if directories.contains_key(directory) {
            return Ok(());
        }
        if directory.join([prefix, TEMPORARY_SUFFIX].concat()).exists() {
            remove_stale_temporary_files(directory);
        } else if !directory.is_dir() {
            fs::create_dir_all(directory)?;
        }
        let lock = if directories.len() < MAX_LOCKED_DIRECTORIES { lock_directory(directory, false) } else { None };
        directories.insert(directory.to_owned(), lock);
        Ok(())
    }
}

/// Creates a file exclusively, with the default permissions, and with `random_length` random characters in its name.
fn create_temporary_file(directory: &Path, prefix: &str, random_length: usize) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(prefix)
        .suffix(TEMPORARY_SUFFIX)
        .rand_bytes(random_length)
        .make_in(directory, |path| File::create_new(path))
}

/// Returns a handle that holds a lock on `directory`, or `None` if the lock is unavailable.
#[cfg(unix)]
fn lock_directory(directory: &Path, is_exclusive: bool) -> Option<File> {
    use rustix::fs::{FlockOperation, flock};
    const MAX_SHARED_LOCK_ATTEMPTS: usize = 50;

    let handle = File::open(directory).ok()?;
    if is_exclusive {
        return flock(&handle, FlockOperation::NonBlockingLockExclusive).is_ok().then_some(handle);
    }
    // The wait is bounded because the holder may be a parent process, as in `flock DIRECTORY make`.
    for _ in 0..MAX_SHARED_LOCK_ATTEMPTS {
        if flock(&handle, FlockOperation::NonBlockingLockShared) != Err(rustix::io::Errno::WOULDBLOCK) {
            return Some(handle);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    None
}

#[cfg(not(unix))]
fn lock_directory(_directory: &Path, _is_exclusive: bool) -> Option<File> {
    None
}

/// Removes the temporary files that interrupted processes left in `directory`.
pub fn remove_stale_temporary_files(directory: &Path) {
    /// Without the lock, a file is stale if it is older than this.
    const MAX_AGE: Duration = Duration::from_secs(60 * 60);

    let lock = lock_directory(directory, true);
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if !name.starts_with(TEMPORARY_PREFIX) || !name.ends_with(TEMPORARY_SUFFIX) {
            continue;
        }
        // Only the lock is reliable on Unix, where an exchange moves the old output to the temporary name.
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        let is_expired = !cfg!(unix) && modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_AGE));
        if lock.is_some() || is_expired {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// A temporary file that is ready to be renamed to its destination. It is deleted on drop.
pub struct StagedFile {
    temporary: TempPath,
    destination: PathBuf,
}

impl StagedFile {
    /// Replaces the destination with the temporary file.
    pub fn commit_file(mut self) -> Result<()> {
        // After an exchange, the temporary path refers to the old file, which is deleted on drop.
        if exchange_files(&self.temporary, &self.destination) {
            return Ok(());
        }
        let result = match self.rename_to_destination() {
            Err(_) if cfg!(windows) && self.destination.is_file() => self.replace_open_file(),
            result => result,
        };
        result.map_err(|error| Error::Write { path: self.destination, error })
    }

    fn rename_to_destination(&mut self) -> io::Result<()> {
        fs::rename(&self.temporary, &self.destination)?;
        self.temporary.disable_cleanup(true);
        Ok(())
    }

    /// Replaces a destination that another process has open, which Windows does not allow a rename to overwrite.
    ///
    /// A handle that shares neither deletion nor writing prevents every replacement, so this waits for it to be closed.
    fn replace_open_file(&mut self) -> io::Result<()> {
        const ERROR_SHARING_VIOLATION: i32 = 32;
        const ERROR_USER_MAPPED_FILE: i32 = 1224;
        const TIMEOUT: Duration = Duration::from_secs(2);
        const RETRY_INTERVAL: Duration = Duration::from_millis(20);

        let deadline = Instant::now() + TIMEOUT;
        loop {
            let backup = create_temporary_file(get_parent_directory(&self.destination), TEMPORARY_PREFIX, 8)?;
            let mut backup = backup.into_temp_path();
            // A file that was opened with `FILE_SHARE_DELETE` can be renamed, and its reader keeps the old contents.
            if fs::rename(&self.destination, &backup).is_ok() {
                let result = self.rename_to_destination();
                if result.is_err() {
                    backup.disable_cleanup(true);
                    fs::rename(&backup, &self.destination)?;
                }
                return result;
            }
            let Err(error) = overwrite_in_place(&self.destination, &fs::read(&self.temporary)?) else { return Ok(()) };
            let is_in_use = matches!(error.raw_os_error(), Some(ERROR_SHARING_VIOLATION | ERROR_USER_MAPPED_FILE));
            if !is_in_use || Instant::now() >= deadline {
                return Err(error);
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    }
}

/// Replaces the contents of the file at `path` with `bytes`, and restores the old contents after an error.
fn overwrite_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let mut old_bytes = Vec::new();
    file.read_to_end(&mut old_bytes)?;
    // The length is set first, so a full disk or a file mapping causes an error before any byte has changed.
    let mut write_contents = |contents: &[u8]| {
        file.set_len(contents.len() as u64)?;
        file.rewind()?;
        file.write_all(contents)
    };
    write_contents(bytes).inspect_err(|_| _ = write_contents(&old_bytes))
}

/// Atomically exchanges `first` and `second`. Returns false if either is missing or the OS lacks support.
///
/// A plain rename would be equivalent, but ext4 then flushes the file to disk immediately, which can take longer than
/// the compile.
fn exchange_files(first: &Path, second: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
    }
    #[cfg(not(target_os = "linux"))]
    {
        _ = (first, second);
        false
    }
}
