//! `hlslc build`: compiles a job list in parallel, skipping jobs that are up to date.

use std::io::Read;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Instant;

use hlslc_driver::jobs::{JobList, PipelineChecker};
use hlslc_driver::{Batch, Compiler, DiagnosticFormat, Source};
use hlslc_support::Set;
use pico_args::Arguments;

use super::messages::DiagnosticCollector;
use super::plan::Plan;
use super::state::{BuildState, JobRecord, Journal};
use super::tracking::{TrackedFiles, compute_outputs_digest};
use super::unread_macros::UnreadMacroTracker;
use super::{Settings, format_count, watch};
use crate::inputs::lock_ignoring_poison;
use crate::write::{self, OutputWriter, StagedFile};
use crate::{Error, InputFiles, Result, artifacts, print_error, print_output, to_exit_code};

const HELP: &str = "\
Compiles a list of jobs on all cores, skipping those whose sources, flags and outputs have not changed.

Usage: hlslc build LIST|DIRECTORY [OPTIONS] [FLAGS]

Each line of LIST is a command line, with paths relative to the list's directory. # starts a comment.
-D NAME={a,b} creates one job per value, and {NAME} elsewhere on the line expands to that value:

  -T ps_6_0 lit.hlsl -D SHADOWS={0,1} -D LIGHTS={1,4} -Fo out/lit_{SHADOWS}_{LIGHTS}.dxil

A line that ends in a space and a backslash continues on the next line.
In a DIRECTORY, each .hlsl file declares its jobs in comments: // hlslc: FLAGS
Jobs with the same --pipeline NAME are checked for stage outputs that do not match the next stage's inputs.
Compiler FLAGS on the command line, such as -Zi, are appended to every job.

Options:
  -j, --jobs N            use N threads
  --filter TEXT           select the jobs whose source, profile, entry point or permutation contains TEXT
  --force                 compile every job, even if it is up to date
  --print-jobs            print each job's arguments without compiling
  --watch                 keep running, and rebuild whenever a file changes
  --diagnostics FORMAT    text, msvc or json
  --color WHEN            always, never or auto
";

pub fn run_build(mut arguments: Arguments) -> Result {
    if crate::handle_help_option(&mut arguments, HELP)? {
        return Ok(ExitCode::SUCCESS);
    }
    let watch_mode = arguments.contains("--watch");
    let mut force_rebuild = arguments.contains("--force");
    let print_jobs_only = arguments.contains("--print-jobs");
    let settings = Settings::from_arguments(arguments)?;
    if print_jobs_only {
        return print_jobs(&settings).map(|()| ExitCode::SUCCESS);
    }
    let compiler = ManuallyDrop::new(Compiler::new());
    loop {
        let inputs = InputFiles::with_root(&settings.directory);
        let build = Build {
            settings: &settings,
            inputs: &inputs,
            checked_files: TrackedFiles::new(&inputs),
            compiled_files: TrackedFiles::new(&inputs),
            writer: OutputWriter::default(),
        };
        let mut job_files = Vec::new();
        let result = settings.find_job_files().and_then(|files| {
            job_files = files;
            build.build_jobs(&compiler, &job_files, std::mem::take(&mut force_rebuild))
        });
        if !watch_mode {
            return result.map(to_exit_code);
        }
        if let Err(error) = result {
            print_error(&format!("error: {error}\n"));
        }
        drop(build.writer);
        watch::wait_for_change(&settings, &job_files, [&build.checked_files, &build.compiled_files])?;
    }
}

fn print_jobs(settings: &Settings) -> Result<()> {
    let files = InputFiles::with_root(&settings.directory);
    let list = settings.read_jobs(&settings.find_job_files()?, &files)?;
    let mut text = String::new();
    for index in 0..list.count_jobs() {
        let job = list.expand_job(index, &files)?;
        if !job.template.expects_failure() && settings.matches_filter(&job) {
            text += &job.format_command_line();
        }
    }
    print_output(text)
}

struct Build<'a> {
    settings: &'a Settings,
    inputs: &'a InputFiles,
    /// The file contents at the up-to-date check and at compilation. A file may be modified between the two.
    checked_files: TrackedFiles<'a>,
    compiled_files: TrackedFiles<'a>,
    writer: OutputWriter,
}

/// The results that the threads of a build share.
#[derive(Default)]
struct BuildResults {
    journal: Journal,
    messages: DiagnosticCollector,
    unread_macros: UnreadMacroTracker,
    failed_jobs: Set<usize>,
    /// The jobs that would overwrite a text file of unknown origin. A job that has not run yet may include that file,
    /// so they are committed after all inputs are known.
    deferred_jobs: Vec<StagedJob>,
    pipelines: PipelineChecker,
    /// The committed jobs that belong to a pipeline. They are recorded only after its interface check has passed.
    pipeline_jobs: Vec<CommittedJob>,
}

impl BuildResults {
    fn add_error(&mut self, job_index: usize, error: &Error) {
        self.messages.add_diagnostics(job_index, &hlslc_driver::Error::new(error.to_string()).diagnostics);
        self.failed_jobs.insert(job_index);
    }

    fn record_job(&mut self, job: &CommittedJob) {
        self.journal.append_record(
            job.key,
            &job.record,
            job.inputs.iter().map(PathBuf::as_path),
            job.is_case_insensitive,
        );
    }

    /// Reports the interface errors, and records the jobs whose pipelines were all checked without an error.
    fn check_pipelines(&mut self, list: &JobList) {
        for error in self.pipelines.check_pipelines(list) {
            for index in error.job_indices {
                self.messages.add_diagnostics(index, std::slice::from_ref(&error.diagnostic));
                self.failed_jobs.insert(index);
            }
        }
        let mut checked_pipelines = list.collect_pipelines();
        checked_pipelines.retain(|_, templates| self.pipelines.has_all_jobs(templates));
        for job in std::mem::take(&mut self.pipeline_jobs) {
            let names = &list.get_template(job.index).pipelines;
            if !self.failed_jobs.contains(&job.index)
                && names.iter().all(|name| checked_pipelines.contains_key(name.as_str()))
            {
                self.record_job(&job);
            }
        }
    }
}

/// A compiled job whose outputs are in temporary files.
struct StagedJob {
    index: usize,
    key: u64,
    files: Vec<StagedFile>,
    outputs: Vec<String>,
    /// The files that were read and the paths that were searched, or `None` if the compile failed.
    inputs: Option<Vec<PathBuf>>,
    duration_micros: u32,
}

/// A job whose outputs are at their destinations.
struct CommittedJob {
    index: usize,
    key: u64,
    record: JobRecord,
    inputs: Vec<PathBuf>,
    is_case_insensitive: bool,
}

/// The read-only inputs of the threads of a build.
struct JobContext<'a> {
    list: &'a JobList,
    plan: &'a Plan<'a>,
    state: &'a BuildState,
    results: &'a Mutex<BuildResults>,
}

impl Build<'_> {
    /// Compiles the stale jobs, or all jobs if `force_rebuild` is set. Returns whether every job succeeded.
    fn build_jobs(&self, compiler: &Compiler, job_files: &[PathBuf], force_rebuild: bool) -> Result<bool> {
        let start = Instant::now();
        let files = &self.compiled_files;
        let list = self.settings.read_jobs(job_files, files)?;
        let mut plan = Plan::new(self.settings, &list, files);
        let state_path = plan.find_state_path()?;
        let state = state_path.as_deref().map(BuildState::from_file).unwrap_or_default();
        if !force_rebuild {
            plan.mark_up_to_date_jobs(&state, &self.checked_files);
        }
        let selection = plan.select_jobs(&state)?;
        selection.outputs.iter_directories().for_each(|directory| write::remove_stale_temporary_files(directory));
        drop(selection.outputs);

        let stale_count = selection.stale_jobs.count_jobs();
        let mut results = BuildResults::default();
        if let Some(path) = state_path
            && stale_count > 0
        {
            results.journal = Journal::create(&path, &state, plan.iter_keys(), &self.writer);
        }
        let results = Mutex::new(results);
        let context = JobContext { list: &list, plan: &plan, state: &state, results: &results };
        let session = compiler.session_with_files(files);
        selection.stale_jobs.run_jobs(&session, self.settings.thread_count, |batch, index| {
            if let Err(error) = self.run_job(&context, batch, index) {
                lock_ignoring_poison(&results).add_error(index, &error);
            }
        });
        let deferred_jobs = std::mem::take(&mut lock_ignoring_poison(&results).deferred_jobs);
        for job in deferred_jobs {
            let index = job.index;
            if let Err(error) = self.check_outputs(&job.outputs).and_then(|_| self.commit_job(job, &context)) {
                lock_ignoring_poison(&results).add_error(index, &error);
            }
        }
        lock_ignoring_poison(&results).check_pipelines(&list);

        let BuildResults { mut messages, unread_macros, failed_jobs, .. } =
            std::mem::take(&mut *lock_ignoring_poison(&results));
        for (index, warning) in unread_macros.collect_warnings(&list, files) {
            messages.add_diagnostics(index, &[warning]);
        }
        print_error(&messages.render_diagnostics(&list, files, self.settings.format));
        if self.settings.format != DiagnosticFormat::Json {
            let failed = failed_jobs.len();
            let compiled = stale_count - failed;
            let up_to_date = selection.up_to_date_count;
            let total = format_count(stale_count + up_to_date, "job");
            let seconds = start.elapsed().as_secs_f64();
            print_output(format!(
                "{total}: {compiled} compiled, {up_to_date} up to date, {failed} failed ({seconds:.2} s)\n"
            ))?;
        }
        Ok(failed_jobs.is_empty())
    }

    /// Compiles the job at `index`, and commits its outputs unless they must be deferred.
    fn run_job(&self, context: &JobContext, batch: &mut Batch, index: usize) -> Result<()> {
        let directory = &self.settings.directory;
        let mut job = context.list.expand_job(index, &self.compiled_files)?;
        let invocation = &mut job.command.invocation;
        invocation.options.colour = self.settings.use_color && invocation.outputs.diagnostics.is_none();
        let start = Instant::now();
        let result = batch.compile(&Source::path(job.get_input_path()), &job.command.invocation.options);
        let duration_micros = u32::try_from(start.elapsed().as_micros()).unwrap_or(u32::MAX);
        {
            let mut results = lock_ignoring_poison(context.results);
            results.messages.add_diagnostics(index, artifacts::get_diagnostics(&result));
            match &result {
                Ok(output) => {
                    results.unread_macros.add_job(&job, output);
                    results.pipelines.add_job(&job, output);
                }
                Err(_) => _ = results.failed_jobs.insert(index),
            }
        }

        let mut artifacts = artifacts::collect_artifacts(&job.command, &result)?;
        let outputs: Vec<_> = artifacts.iter().map(|(path, _)| path.to_string_lossy().into_owned()).collect();
        let key = context.plan.get_key(index);
        let is_previous_output = || {
            let record = context.state.records.get(&key);
            record.is_some_and(|record| compute_outputs_digest(directory, &outputs) == Some(record.outputs_digest))
        };
        let is_deferred = self.check_outputs(&outputs)?
            && !is_previous_output()
            && outputs.iter().any(|path| is_text_file(&directory.join(path)));
        for (path, _) in &mut artifacts {
            *path = directory.join(&*path);
        }
        let files = self.writer.stage_artifacts(&artifacts)?;
        let inputs = result.ok().map(|output| {
            output.files.into_iter().chain(output.missing_files).chain(job.command.extra_inputs).collect()
        });
        let staged = StagedJob { index, key, files, outputs, inputs, duration_micros };
        if is_deferred {
            lock_ignoring_poison(context.results).deferred_jobs.push(staged);
            return Ok(());
        }
        self.commit_job(staged, context)
    }

    /// Returns an error if one of `outputs` is an input of any job so far. Otherwise returns whether one exists.
    fn check_outputs(&self, outputs: &[String]) -> Result<bool> {
        outputs.iter().try_fold(false, |exists, path| Ok(self.inputs.check_output(Path::new(path))? || exists))
    }

    /// Moves the outputs of `job` to their destinations and records the job in the journal.
    fn commit_job(&self, job: StagedJob, context: &JobContext) -> Result<()> {
        let StagedJob { index, key, files, outputs, inputs, duration_micros } = job;
        files.into_iter().try_for_each(StagedFile::commit_file)?;
        let Some(inputs) = inputs else { return Ok(()) };
        let Some(outputs_digest) = compute_outputs_digest(&self.settings.directory, &outputs) else { return Ok(()) };
        let is_case_insensitive = self.compiled_files.has_case_insensitive_lookups();
        let inputs_digest =
            self.compiled_files.compute_inputs_digest(inputs.iter().map(PathBuf::as_path), is_case_insensitive);
        let record = JobRecord { inputs_digest, outputs_digest, duration_micros, outputs };
        let job = CommittedJob { index, key, record, inputs, is_case_insensitive };
        let mut results = lock_ignoring_poison(context.results);
        if context.list.get_template(index).pipelines.is_empty() {
            results.record_job(&job);
        } else {
            results.pipeline_jobs.push(job);
        }
        Ok(())
    }
}

/// Returns whether `path` is a regular file other than a DXIL container or a SPIR-V module.
fn is_text_file(path: &Path) -> bool {
    const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
    let mut magic = [0; 4];
    if !path.is_file() {
        return false;
    }
    _ = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic));
    magic != *b"DXBC" && magic != SPIRV_MAGIC
}
