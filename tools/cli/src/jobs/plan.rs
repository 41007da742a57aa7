//! Determines which jobs a build must compile, and checks their outputs for conflicts.
//!
//! If every job is up to date, none is expanded or parsed: a job's key is computed from its line and its permutation.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use hlslc_driver::jobs::{Job, JobList, JobTemplate, to_native_path};
use hlslc_support::{Map, Set};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::pool::{self, Schedule};
use super::state::BuildState;
use super::tracking::{TrackedFiles, compute_digest, compute_outputs_digest};
use super::{Settings, format_job_name};
use crate::inputs::lock_ignoring_poison;
use crate::output_paths::{OutputSet, resolve_destination};
use crate::{Error, Result, artifacts};

/// Number of jobs whose outputs a thread checks at a time.
const CHECK_CHUNK_SIZE: usize = 1024;

/// A job of the list that `hlslc build` does not ignore.
pub struct PlannedJob {
    pub index: usize,
    /// The digest of the job's arguments. Response files are tracked as inputs instead.
    pub key: u64,
    is_up_to_date: bool,
}

pub struct Plan<'a> {
    settings: &'a Settings,
    list: &'a JobList,
    files: &'a TrackedFiles<'a>,
    /// Sorted by index.
    pub jobs: Vec<PlannedJob>,
}

/// The jobs that match the filter.
pub struct Selection<'a> {
    pub stale_jobs: Schedule<'a>,
    pub up_to_date_count: usize,
    /// The output files of all jobs. Empty if no job is stale.
    pub outputs: OutputSet,
}

/// Iterates over the output files of `job` whose names are known before it is compiled.
fn iter_output_paths(job: &Job) -> impl Iterator<Item = PathBuf> {
    job.command.invocation.outputs.iter().filter(|path| !artifacts::is_directory_path(path)).map(to_native_path)
}

impl<'a> Plan<'a> {
    pub fn new(settings: &'a Settings, list: &'a JobList, files: &'a TrackedFiles<'a>) -> Self {
        let mut jobs = Vec::with_capacity(list.count_jobs());
        let compute_pipeline_digest = |(name, templates): (_, Vec<&JobTemplate>)| {
            (name, compute_digest(templates.iter().map(|template| &template.arguments).collect::<Vec<_>>()))
        };
        let pipeline_digests: Map<&str, u64> =
            list.collect_pipelines().into_iter().map(compute_pipeline_digest).collect();
        for template in list.templates().iter().filter(|template| !template.expects_failure()) {
            let mut line_digest = compute_digest(&template.arguments);
            // Adding or removing a stage changes which stages are consecutive, so the pipeline must be checked again.
            for name in &template.pipelines {
                line_digest = compute_digest([line_digest, pipeline_digests[name.as_str()]]);
            }
            for index in template.job_indices.clone() {
                let add_value = |digest, (_, value): (_, &str)| xxh3_64_with_seed(value.as_bytes(), digest);
                let key = template.iter_permutation(index).fold(line_digest, add_value);
                jobs.push(PlannedJob { index, key, is_up_to_date: false });
            }
        }
        Self { settings, list, files, jobs }
    }

    pub fn iter_keys(&self) -> impl Iterator<Item = u64> {
        self.jobs.iter().map(|job| job.key)
    }

    /// Returns the key of the job at `index`.
    pub fn get_key(&self, index: usize) -> u64 {
        self.jobs[self.jobs.partition_point(|job| job.index < index)].key
    }

    /// Returns the state file's path, in the directory of the first output so that deleting the outputs deletes it too.
    pub fn find_state_path(&self) -> Result<Option<PathBuf>> {
        for planned in &self.jobs {
            let job = self.list.expand_job(planned.index, self.files)?;
            let mut outputs = iter_output_paths(&job).map(|path| self.settings.directory.join(path));
            if let Some(output) = outputs.find(|path| resolve_destination(path).is_some()) {
                let list_name = self.settings.path.file_name().unwrap_or_default();
                return Ok(Some(output.with_file_name(format!(".{}.hlslc-state", list_name.display()))));
            }
        }
        Ok(None)
    }

    /// Marks the jobs whose inputs in `checked_files` and whose outputs match their record in `state`.
    pub fn mark_up_to_date_jobs(&mut self, state: &BuildState, checked_files: &TrackedFiles) {
        let unchanged_inputs = state.find_unchanged_input_sets(self.iter_keys(), checked_files);
        let directory = &self.settings.directory;
        let thread_count = self.settings.thread_count.min(self.jobs.len() / CHECK_CHUNK_SIZE);
        let chunks = Mutex::new(self.jobs.chunks_mut(CHECK_CHUNK_SIZE));
        let take_chunk = || lock_ignoring_poison(&chunks).next();
        pool::run_workers(thread_count, || {
            for job in std::iter::from_fn(&take_chunk).flatten() {
                job.is_up_to_date = state.records.get(&job.key).is_some_and(|record| {
                    unchanged_inputs.contains(&record.inputs_digest)
                        && compute_outputs_digest(directory, &record.outputs) == Some(record.outputs_digest)
                });
            }
        });
        // Identical jobs share a record. Making the duplicates stale reports their conflicting outputs.
        let mut keys = Set::default();
        for job in &mut self.jobs {
            job.is_up_to_date &= keys.insert(job.key);
        }
        self.mark_stale_pipelines();
    }

    /// Marks all jobs of a pipeline as stale if one is, because the interface check requires the reflection of each.
    fn mark_stale_pipelines(&mut self) {
        let list = self.list;
        let get_pipelines = |job: &PlannedJob| &list.get_template(job.index).pipelines;
        let stale_pipelines: Set<_> =
            self.jobs.iter().filter(|job| !job.is_up_to_date).flat_map(get_pipelines).collect();
        if stale_pipelines.is_empty() {
            return;
        }
        for job in &mut self.jobs {
            job.is_up_to_date &= !get_pipelines(job).iter().any(|name| stale_pipelines.contains(name));
        }
    }

    /// Schedules the stale jobs that match the filter. Returns an error if a job is invalid or two write the same file.
    pub fn select_jobs(&self, state: &BuildState) -> Result<Selection<'a>> {
        let settings = self.settings;
        let mut stale_jobs = Schedule::new(&settings.directory);
        let mut outputs = OutputSet::default();
        let mut up_to_date_count = 0;
        if settings.filter.is_none() && self.jobs.iter().all(|job| job.is_up_to_date) {
            return Ok(Selection { stale_jobs, up_to_date_count: self.jobs.len(), outputs });
        }
        let mut sources = Set::default();
        for planned in &self.jobs {
            let job = self.list.expand_job(planned.index, self.files)?;
            for path in iter_output_paths(&job) {
                self.insert_output(&mut outputs, &path, job.index)?;
            }
            if sources.insert(job.get_input_path().to_owned()) {
                self.files.add_input(Path::new(job.get_input_path()));
            }
            if !settings.matches_filter(&job) {
                continue;
            }
            if planned.is_up_to_date {
                up_to_date_count += 1;
            } else {
                artifacts::check_preprocess_output(&job.command.invocation, &settings.directory)?;
                stale_jobs.add_job(&job, state.records.get(&planned.key).map(|record| record.duration_micros));
            }
        }
        Ok(Selection { stale_jobs, up_to_date_count, outputs })
    }

    fn insert_output(&self, outputs: &mut OutputSet, path: &Path, job_index: usize) -> Result<()> {
        let Some(other_index) = outputs.insert_output(&self.settings.directory.join(path), job_index) else {
            return Ok(());
        };
        let [first_job, second_job] =
            [other_index, job_index].map(|index| format_job_name(self.list, index, self.files));
        Err(Error::ConflictingJobs { path: path.to_owned(), first_job, second_job })
    }
}
