//! Waits for a change to the inputs of a build.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use hlslc_support::Set;
use notify::{RecursiveMode, Watcher};

use super::Settings;
use super::tracking::TrackedFiles;
use crate::Result;
use crate::output_paths::{canonicalize_directory, get_parent_directory};

/// Delay after an event, because an editor saves a file in several steps.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(30);

/// Blocks until one of the `snapshots` is outdated, or the files that declare jobs differ from `job_files`.
pub fn wait_for_change(settings: &Settings, job_files: &[PathBuf], snapshots: [&TrackedFiles; 2]) -> Result<()> {
    loop {
        let (sender, receiver) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                _ = sender.send(());
            }
        })?;
        // The watches are recreated after each event, which may have created or replaced a directory.
        for directory in collect_directories(settings, snapshots) {
            watch_directory(&mut watcher, &directory, RecursiveMode::NonRecursive)?;
        }
        if settings.is_shader_directory() {
            watch_directory(&mut watcher, &canonicalize_directory(&settings.path), RecursiveMode::Recursive)?;
        }
        // Comparing after the watches exist also detects a change during the build.
        let has_new_job_files = settings.find_job_files().unwrap_or_default() != job_files;
        if has_new_job_files || snapshots.iter().any(|snapshot| snapshot.is_outdated()) {
            return Ok(());
        }
        _ = receiver.recv();
        std::thread::sleep(DEBOUNCE_DELAY);
    }
}

/// Watches `directory`, unless it has been removed. On Windows, that error has no kind of its own.
fn watch_directory(watcher: &mut impl Watcher, directory: &Path, mode: RecursiveMode) -> notify::Result<()> {
    match watcher.watch(directory, mode) {
        Err(error) if matches!(error.kind, notify::ErrorKind::PathNotFound) || !directory.is_dir() => Ok(()),
        result => result,
    }
}

/// Returns the nearest existing directory of each path in `snapshots`, and of its target if it is a symbolic link.
fn collect_directories(settings: &Settings, snapshots: [&TrackedFiles; 2]) -> Set<PathBuf> {
    let mut directories = Set::default();
    for snapshot in snapshots {
        directories
            .extend(snapshot.collect_listed_directories().iter().map(|path| settings.directory.join(path).join(".")));
        for path in snapshot.collect_paths() {
            let path = settings.directory.join(path);
            directories.insert(get_parent_directory(&path).to_owned());
            directories.extend(path.canonicalize().map(|target| get_parent_directory(&target).to_owned()));
        }
    }
    let find_existing_ancestor = |directory: &PathBuf| {
        canonicalize_directory(directory).ancestors().find(|ancestor| ancestor.is_dir()).map(PathBuf::from)
    };
    directories.iter().filter_map(find_existing_ancestor).collect()
}
