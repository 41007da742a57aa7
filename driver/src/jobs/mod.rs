//! Job lists and response files, shared by the command line and [`host::Build`](crate::host::Build).
//!
//! A list stores one [`JobTemplate`] per line and expands a [`Job`] on request, so its size is independent of the
//! number of permutations.

mod command;
mod error;
mod lines;
mod pipelines;
mod template;

pub use command::{Command, read_text, to_native_path};
pub use error::{CommandError, JobError, JobErrorKind};
pub use pipelines::{PipelineChecker, PipelineError};
pub use template::{JobTemplate, PermutationAxis};

use std::collections::BTreeMap;
use std::path::Path;

use crate::{Files, Target};

/// The option that marks a golden test whose compile must fail.
pub const MUST_FAIL: &str = "--fails";

/// A sequence of jobs, addressed by index.
#[derive(Debug, Default)]
pub struct JobList {
    templates: Vec<JobTemplate>,
    /// The arguments that are appended to every line.
    common_arguments: Vec<String>,
}

impl JobList {
    /// Creates an empty list that appends `common_arguments` to each job.
    pub fn new(common_arguments: Vec<String>) -> Self {
        Self { templates: Vec::new(), common_arguments }
    }

    /// Adds the jobs in `text`, the contents of the job list `path`.
    pub fn add_list(&mut self, path: &Path, text: &str) -> Result<(), JobError> {
        self.add_lines(path, lines::split_list(text), None)
    }

    /// Adds the jobs that the `// hlslc:` comments in `text`, the contents of the shader `path`, declare. `source` is
    /// the jobs' input file.
    pub fn add_shader(&mut self, path: &Path, text: &str, source: &str) -> Result<(), JobError> {
        self.add_lines(path, lines::find_job_comments(text), Some(source))
    }

    fn add_lines(&mut self, path: &Path, lines: Vec<lines::Line>, source: Option<&str>) -> Result<(), JobError> {
        for line in lines {
            self.add_line(format!("{}:{}", path.display(), line.number), &line.text, source)?;
        }
        Ok(())
    }

    /// Adds the jobs of one `line`. Errors and jobs refer to it as `origin`.
    pub fn add_line(&mut self, origin: String, line: &str, source: Option<&str>) -> Result<(), JobError> {
        let template = JobTemplate::parse_line(&origin, line, &self.common_arguments, source, self.count_jobs());
        self.templates.extend(template.map_err(|kind| JobError { origin, kind })?);
        Ok(())
    }

    /// Returns the number of jobs, with all permutations.
    pub fn count_jobs(&self) -> usize {
        self.templates.last().map_or(0, |template| template.job_indices.end)
    }

    /// Returns the lines of the list.
    pub fn templates(&self) -> &[JobTemplate] {
        &self.templates
    }

    /// Returns the lines of each `--pipeline`, by name.
    pub fn collect_pipelines(&self) -> BTreeMap<&str, Vec<&JobTemplate>> {
        let mut pipelines: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for template in self.templates.iter().filter(|template| !template.expects_failure()) {
            template.pipelines.iter().for_each(|name| pipelines.entry(name.as_str()).or_default().push(template));
        }
        pipelines
    }

    /// Returns the line that declares the job at `job_index`.
    pub fn get_template(&self, job_index: usize) -> &JobTemplate {
        &self.templates[self.templates.partition_point(|template| template.job_indices.end <= job_index)]
    }

    /// Expands and parses the job at `job_index`. Response files are read from `files`.
    pub fn expand_job(&self, job_index: usize, files: &dyn Files) -> Result<Job<'_>, JobError> {
        let template = self.get_template(job_index);
        template.expand_job(job_index, files).map_err(|kind| JobError { origin: template.origin.clone(), kind })
    }
}

/// A single compilation in a job list.
#[derive(Debug)]
pub struct Job<'a> {
    /// The line that declares the job.
    pub template: &'a JobTemplate,
    /// The job's index in its list.
    pub index: usize,
    /// The compiler arguments.
    pub command: Command,
    /// The arguments for `hlslc test`, which are not passed to the compiler.
    pub test_arguments: Vec<String>,
}

impl Job<'_> {
    /// Returns the path of the source file.
    pub fn get_input_path(&self) -> &str {
        self.command.invocation.input.as_deref().unwrap_or_default()
    }

    /// Returns whether the job specifies kernel inputs or expected outputs, and so runs on a GPU.
    pub fn requires_gpu(&self) -> bool {
        self.test_arguments.iter().any(|argument| argument != MUST_FAIL)
    }

    /// Formats the arguments as a line that both a shell and a job list can parse.
    pub fn format_command_line(&self) -> String {
        let is_shell_safe = |character: char| character.is_alphanumeric() || "-_./=+,:".contains(character);
        let quote = |argument: &String| {
            if !argument.is_empty() && argument.chars().all(is_shell_safe) {
                argument.clone()
            } else {
                format!("'{}'", argument.replace('\'', r"'\''"))
            }
        };
        self.command.arguments.iter().map(quote).collect::<Vec<_>>().join(" ") + "\n"
    }

    /// Formats a summary of the job, such as `lit.hlsl -T ps_6_0 -E main SHADOWS=1`.
    pub fn format_description(&self) -> String {
        let options = &self.command.invocation.options;
        let mut parts = vec![self.get_input_path().to_owned()];
        parts.extend(options.profile.map(|profile| format!("-T {profile}")));
        if !options.entry.is_empty() {
            parts.push(format!("-E {}", options.entry));
        }
        if options.target == Target::Spirv {
            parts.push("-spirv".to_owned());
        }
        parts.extend(self.template.iter_permutation(self.index).map(|(name, value)| format!("{name}={value}")));
        parts.join(" ")
    }
}
