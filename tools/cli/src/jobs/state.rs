//! The persistent state of incremental builds.
//!
//! The state file is a journal with one entry per line. Each finished job is appended at once, so an interrupted build
//! keeps its results. Every entry is verified against the file system before use, so damage causes only recompilation.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use hlslc_support::{Map, Set};

use super::tracking::{TrackedFiles, compute_digest, read_file_stamp};
use crate::write::OutputWriter;

/// The entry kinds. Each is followed by a JSON value.
const COMPILER_TAG: u8 = b'C';
const PATH_TAG: u8 = b'P';
const INPUT_SET_TAG: u8 = b'I';
const JOB_TAG: u8 = b'J';

/// The result of a successful job.
pub struct JobRecord {
    /// Identifies the input set, which most permutations of a source share.
    pub inputs_digest: u64,
    pub outputs_digest: u64,
    pub duration_micros: u32,
    pub outputs: Vec<String>,
}

/// The files that a job read, and the paths that it searched without finding a file.
struct InputSet {
    path_indices: Vec<usize>,
    is_case_insensitive: bool,
}

/// The contents of a state file.
#[derive(Default)]
pub struct BuildState {
    paths: Vec<PathBuf>,
    input_sets: Map<u64, InputSet>,
    /// Keyed by the digest of the job's arguments.
    pub records: Map<u64, JobRecord>,
}

fn compute_compiler_digest() -> u64 {
    let executable = std::env::current_exe().ok().and_then(|path| read_file_stamp(&path));
    compute_digest((env!("CARGO_PKG_VERSION"), executable))
}

impl BuildState {
    /// Loads the state from `path`. A missing file, or one from a different compiler, yields an empty state.
    pub fn from_file(path: &Path) -> Self {
        let mut state = Self::default();
        let Ok(file) = File::open(path) else { return state };
        let mut lines = BufReader::with_capacity(1 << 16, file).split(b'\n').map_while(Result::ok);
        let header = format!("{}{}", COMPILER_TAG as char, compute_compiler_digest());
        if lines.next().is_some_and(|line| line == header.as_bytes()) {
            lines.for_each(|line| _ = state.add_entry(&line));
        }
        state
    }

    fn add_entry(&mut self, line: &[u8]) -> serde_json::Result<()> {
        match line.split_first() {
            Some((&PATH_TAG, json)) => self.paths.push(serde_json::from_slice::<String>(json)?.into()),
            Some((&INPUT_SET_TAG, json)) => {
                let (digest, is_case_insensitive, path_indices): (u64, bool, Vec<usize>) =
                    serde_json::from_slice(json)?;
                if path_indices.iter().all(|&index| index < self.paths.len()) {
                    self.input_sets.insert(digest, InputSet { path_indices, is_case_insensitive });
                }
            }
            Some((&JOB_TAG, json)) => {
                let (key, inputs_digest, outputs_digest, duration_micros, mut outputs): (_, _, _, _, Vec<_>) =
                    serde_json::from_slice(json)?;
                outputs.shrink_to_fit();
                self.records.insert(key, JobRecord { inputs_digest, outputs_digest, duration_micros, outputs });
            }
            _ => {}
        }
        Ok(())
    }

    fn iter_paths(&self, input_set: &InputSet) -> impl Iterator<Item = &Path> {
        input_set.path_indices.iter().map(|&index| self.paths[index].as_path())
    }

    /// Returns the digests of the input sets that the records for `keys` use and whose files are unchanged.
    pub fn find_unchanged_input_sets(&self, keys: impl Iterator<Item = u64>, files: &TrackedFiles) -> Set<u64> {
        let mut digests: Set<u64> = keys.filter_map(|key| Some(self.records.get(&key)?.inputs_digest)).collect();
        digests.retain(|digest| {
            self.input_sets.get(digest).is_some_and(|set| {
                files.compute_inputs_digest(self.iter_paths(set), set.is_case_insensitive) == *digest
            })
        });
        digests
    }
}

/// Appends entries to a state file. Write errors are ignored, since they only cause recompilation in the next build.
#[derive(Default)]
pub struct Journal {
    file: Option<File>,
    buffer: Vec<u8>,
    path_indices: Map<std::ffi::OsString, usize>,
    input_digests: Set<u64>,
}

impl Journal {
    /// Replaces the file at `path` with the records of `state` for `keys`, and opens it for appending.
    pub fn create(path: &Path, state: &BuildState, keys: impl Iterator<Item = u64>, writer: &OutputWriter) -> Self {
        let mut journal = Self::default();
        journal.add_entry(COMPILER_TAG, serde_json::to_vec(&compute_compiler_digest()));
        for key in keys {
            if let Some(record) = state.records.get(&key)
                && let Some(input_set) = state.input_sets.get(&record.inputs_digest)
            {
                journal.append_record(key, record, state.iter_paths(input_set), input_set.is_case_insensitive);
            }
        }
        if writer.write_artifacts(&[(path.to_owned(), std::mem::take(&mut journal.buffer).into())]).is_ok() {
            journal.file = File::options().append(true).open(path).ok();
        }
        journal
    }

    /// Appends `record`, preceded by its input set unless that has been written before.
    pub fn append_record<'a>(
        &mut self,
        key: u64,
        record: &JobRecord,
        inputs: impl Iterator<Item = &'a Path>,
        is_case_insensitive: bool,
    ) {
        let JobRecord { inputs_digest, outputs_digest, duration_micros, outputs } = record;
        if self.input_digests.insert(*inputs_digest) {
            let path_indices: Vec<_> = inputs.map(|path| self.intern_path(path)).collect();
            self.add_entry(INPUT_SET_TAG, serde_json::to_vec(&(inputs_digest, is_case_insensitive, path_indices)));
        }
        self.add_entry(JOB_TAG, serde_json::to_vec(&(key, inputs_digest, outputs_digest, duration_micros, outputs)));
        if let Some(file) = &mut self.file {
            _ = file.write_all(&self.buffer);
            self.buffer.clear();
        }
    }

    fn intern_path(&mut self, path: &Path) -> usize {
        if let Some(&index) = self.path_indices.get(path.as_os_str()) {
            return index;
        }
        self.add_entry(PATH_TAG, serde_json::to_vec(&*path.to_string_lossy()));
        let index = self.path_indices.len();
        self.path_indices.insert(path.into(), index);
        index
    }

    fn add_entry(&mut self, tag: u8, json: serde_json::Result<Vec<u8>>) {
        self.buffer.push(tag);
        self.buffer.extend(json.unwrap_or_default());
        self.buffer.push(b'\n');
    }
}
