//! The commands that process job lists: `build` and `test`.

mod build;
mod golden;
mod golden_files;
mod golden_images;
mod messages;
mod normalize;
mod plan;
mod pool;
mod state;
mod tracking;
mod unread_macros;
mod watch;

pub use build::run_build;
pub use golden::run_tests;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use hlslc_driver::jobs::{Command, CommandError, Job, JobList, read_text};
use hlslc_driver::{DiagnosticFormat, Disk, Files, Invocation};
use pico_args::Arguments;

use crate::{Error, Result, report};

/// The flags that select how the command prints diagnostics. They are not passed to the jobs.
const PRESENTATION_FLAGS: [&str; 4] = ["diagnostics", "fdiagnostics-format", "color", "fdiagnostics-color"];

/// The settings common to `build` and `test`.
struct Settings {
    /// The job list or the shader directory.
    path: PathBuf,
    /// The base directory for the jobs' relative paths.
    directory: PathBuf,
    /// The compiler flags that are appended to every job.
    common_arguments: Vec<String>,
    thread_count: usize,
    /// Selects only the jobs whose description contains this text.
    filter: Option<String>,
    format: DiagnosticFormat,
    use_color: bool,
}

impl Settings {
    /// Parses the `arguments` that remain after the command has consumed its own options.
    fn from_arguments(mut arguments: Arguments) -> Result<Self> {
        let thread_count: Option<NonZeroUsize> = arguments.opt_value_from_str(["-j", "--jobs"])?;
        let filter = arguments.opt_value_from_str("--filter")?;
        let expanded = Command::expand_response_files(crate::convert_arguments(arguments.finish())?, &Disk::default())?;
        let (operands, flags) = hlslc_driver::partition_arguments(expanded.arguments, |flag_name| {
            flag_name.is_none_or(|name| PRESENTATION_FLAGS.contains(&name))
        });
        let invocation = Invocation::parse(operands).map_err(CommandError::InvalidFlags)?;
        let path = PathBuf::from(invocation.input.ok_or(Error::MissingOperand("job list"))?);
        let directory = if path.is_dir() { &path } else { path.parent().unwrap_or(Path::new("")) };
        Ok(Self {
            directory: directory.to_owned(),
            path,
            common_arguments: flags,
            thread_count: thread_count.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from),
            filter,
            format: invocation.diagnostics,
            use_color: invocation.diagnostics == DiagnosticFormat::Text && report::should_use_color(invocation.color),
        })
    }

    fn is_shader_directory(&self) -> bool {
        self.path == self.directory
    }

    fn matches_filter(&self, job: &Job) -> bool {
        self.filter.as_ref().is_none_or(|filter| job.format_description().contains(filter))
    }

    /// Returns the files that declare jobs: the job list, or the sorted shaders under the directory.
    fn find_job_files(&self) -> Result<Vec<PathBuf>> {
        if !self.is_shader_directory() {
            return Ok(vec![self.path.clone()]);
        }
        let mut shaders = Vec::new();
        for entry in walkdir::WalkDir::new(&self.path).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hlsl")) && path.is_file() {
                shaders.push(path);
            }
        }
        Ok(shaders)
    }

    /// Reads the jobs that `job_files` declare. `files` must resolve paths relative to `self.directory`.
    fn read_jobs(&self, job_files: &[PathBuf], files: &dyn Files) -> Result<JobList> {
        let mut list = JobList::new(self.common_arguments.clone());
        for path in job_files {
            let name = path.strip_prefix(&self.directory).unwrap_or(path);
            let text = read_text(files, name).map_err(|error| match error {
                CommandError::Read(_, error) => CommandError::Read(path.clone(), error),
                error => error,
            })?;
            if self.is_shader_directory() {
                list.add_shader(path, &text, &name.to_string_lossy().replace('\\', "/"))?;
            } else {
                list.add_list(path, &text)?;
            }
        }
        Ok(list)
    }
}

/// Formats the origin and the description of the job at `index`.
fn format_job_name(list: &JobList, index: usize, files: &dyn Files) -> String {
    let description = list.expand_job(index, files).map(|job| job.format_description());
    format!("{}: {}", list.get_template(index).origin, description.unwrap_or_default())
}

/// Formats `number` with a pluralized `noun`: `1 job`, `2 jobs`.
fn format_count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
