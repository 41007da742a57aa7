//! Schedules jobs on a thread pool.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use hlslc_driver::jobs::Job;
use hlslc_driver::{Batch, Session};
use hlslc_support::Map;
use indicatif::{ProgressBar, ProgressFinish};

use super::tracking::compute_digest;

/// Maximum number of jobs in a chunk. Jobs with the same source run on one thread to maximize cache reuse, and longer
/// sequences are split for load balancing.
const MAX_CHUNK_SIZE: usize = 8;

/// Approximate compile time per byte of the main source, for a job without a recorded duration.
const ESTIMATED_NANOS_PER_BYTE: u64 = 100;

struct ScheduledJob {
    source_index: usize,
    /// Equal for the jobs that can share a parse.
    group_index: usize,
    job_index: usize,
    estimated_nanos: u64,
}

/// The jobs to compile, with only the properties that determine their order.
pub struct Schedule<'a> {
    directory: &'a Path,
    jobs: Vec<ScheduledJob>,
    /// The index and the size of each source file.
    sources: Map<String, (usize, u64)>,
    /// Keyed by the digest of the source, the target and the macro definitions.
    group_indices: Map<u64, usize>,
}

impl<'a> Schedule<'a> {
    /// Creates a schedule for jobs whose paths are relative to `directory`.
    pub fn new(directory: &'a Path) -> Self {
        Self { directory, jobs: Vec::new(), sources: Map::default(), group_indices: Map::default() }
    }

    pub fn add_job(&mut self, job: &Job, previous_duration_micros: Option<u32>) {
        let source_count = self.sources.len();
        let (source_index, size) = *self.sources.entry(job.get_input_path().to_owned()).or_insert_with_key(|path| {
            (source_count, self.directory.join(path).metadata().map_or(0, |metadata| metadata.len()))
        });
        let options = &job.command.invocation.options;
        let group_count = self.group_indices.len();
        let group_digest = compute_digest((source_index, options.target, &options.defines));
        self.jobs.push(ScheduledJob {
            source_index,
            group_index: *self.group_indices.entry(group_digest).or_insert(group_count),
            job_index: job.index,
            estimated_nanos: previous_duration_micros
                .map_or(size.saturating_mul(ESTIMATED_NANOS_PER_BYTE), |micros| u64::from(micros) * 1000),
        });
    }

    pub fn count_jobs(&self) -> usize {
        self.jobs.len()
    }

    /// Calls `run_job` with the index of each job. The longest jobs start first, so that none is left running alone at
    /// the end. A progress bar is shown if stderr is a terminal.
    pub fn run_jobs(mut self, session: &Session, thread_count: usize, run_job: impl Fn(&mut Batch, usize) + Sync) {
        self.jobs.sort_by_key(|job| (job.source_index, job.group_index));
        let chunk_size = self.jobs.len().div_ceil(thread_count).clamp(1, MAX_CHUNK_SIZE);
        let source_groups = self.jobs.chunk_by(|first, second| first.source_index == second.source_index);
        let mut chunks: Vec<_> = source_groups.flat_map(|group| group.chunks(chunk_size)).collect();
        chunks.sort_by_cached_key(|chunk| {
            Reverse(chunk.iter().fold(0, |total: u64, job| total.saturating_add(job.estimated_nanos)))
        });

        let next_chunk = AtomicUsize::new(0);
        let progress = ProgressBar::new(self.jobs.len() as u64).with_finish(ProgressFinish::AndClear);
        run_workers(thread_count.min(chunks.len()), || {
            let mut batch = session.create_batch();
            while let Some(chunk) = chunks.get(next_chunk.fetch_add(1, Ordering::Relaxed)) {
                chunk.iter().for_each(|job| run_job(&mut batch, job.job_index));
                progress.inc(chunk.len() as u64);
            }
        });
    }
}

/// Calls `run_worker` on `thread_count` threads, including this one. The workers must share a work queue, because fewer
/// run if a thread cannot be spawned.
pub fn run_workers(thread_count: usize, run_worker: impl Fn() + Sync) {
    thread::scope(|scope| {
        for _ in 1..thread_count {
            _ = thread::Builder::new().spawn_scoped(scope, &run_worker);
        }
        run_worker();
    });
}
