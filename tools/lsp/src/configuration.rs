//! Selects the compiler flags for a shader: from a job list, from its `// hlslc:` comments, or by default.

use crate::files::{Buffers, FileKey, Overlay};
use crate::project::{JobRange, MAX_PERMUTATIONS, Project};
use hlslc_driver::jobs::{Command, JobError, JobList, read_text};
use hlslc_driver::{Disk, Options};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The flags of a shader without a job. A library needs no entry point.
const DEFAULT_FLAGS: [&str; 2] = ["-T", "lib_6_8"];

/// The `hlslc` section of the editor's settings.
#[derive(Default)]
pub struct Settings {
    /// The job lists, relative to the first workspace root. If it is empty, the workspace is searched.
    pub job_lists: Vec<String>,
    /// The flags of a shader without a job.
    pub default_flags: Vec<String>,
}

impl Settings {
    pub fn from_json(section: &Value) -> Self {
        let read_strings = |name: &str| serde_json::from_value(section[name].clone()).unwrap_or_default();
        Self { job_lists: read_strings("jobLists"), default_flags: read_strings("defaultFlags") }
    }
}

/// A job list and the directory that its paths start from.
pub struct JobSource {
    pub directory: PathBuf,
    pub list: JobList,
}

/// One way to compile a shader.
#[derive(Clone)]
pub struct Configuration {
    pub directory: PathBuf,
    pub input: String,
    pub options: Options,
    pub description: String,
    /// False for the default flags, which name no entry point.
    pub is_job: bool,
    /// The reason why the default flags replace those of a job.
    pub fallback_reason: Option<String>,
}

/// The configurations of one shader. There is always at least one.
pub struct Permutations {
    path: PathBuf,
    jobs: Vec<JobRange>,
    default_arguments: Vec<String>,
    default_directory: PathBuf,
    comment_error: Option<JobError>,
}

impl Permutations {
    pub fn new(path: &Path, project: &Project, settings: &Settings, buffers: &Buffers) -> Self {
        let directory = path.parent().unwrap_or(path);
        let text = read_text(&Overlay { directory, buffers }, path).unwrap_or_default();
        let mut jobs = project.get_listed_jobs(&FileKey::new(path)).to_vec();
        let mut comment_error = None;
        match read_job_comments(path, &text, project) {
            Ok(comment_jobs) => jobs.extend(comment_jobs),
            Err(error) => comment_error = Some(error),
        }

        let mut default_arguments = DEFAULT_FLAGS.map(str::to_owned).to_vec();
        if text.contains("vk::") {
            default_arguments.push("-spirv".into());
        }
        if text.contains("16_t") {
            default_arguments.push("-enable-16bit-types".into());
        }
        default_arguments.extend_from_slice(&settings.default_flags);
        for directory in project.iter_enclosing_directories(directory) {
            default_arguments.extend(["-I".into(), directory.to_string_lossy().into_owned()]);
        }
        let default_directory = project.roots.first().map_or(directory, PathBuf::as_path).to_owned();
        Self { path: path.to_owned(), jobs, default_arguments, default_directory, comment_error }
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub fn count_configurations(&self) -> usize {
        self.jobs.iter().map(|(_, indices)| indices.len()).sum::<usize>().max(1)
    }

    /// Returns the configuration at `index`, or the default one if `index` is out of range or its job is invalid.
    pub fn get_configuration(&self, index: usize) -> Configuration {
        let mut jobs = self.jobs.iter().flat_map(|(source, indices)| indices.clone().map(move |index| (source, index)));
        let Some((source, job_index)) = jobs.nth(index) else {
            return self.build_default_configuration(self.comment_error.as_ref());
        };
        match source.list.expand_job(job_index, &Disk::with_root(&source.directory)) {
            Ok(job) => Configuration {
                directory: source.directory.clone(),
                input: job.get_input_path().to_owned(),
                description: job.format_description(),
                options: job.command.invocation.options,
                is_job: true,
                fallback_reason: None,
            },
            Err(error) => self.build_default_configuration(Some(&error)),
        }
    }

    fn build_default_configuration(&self, job_error: Option<&JobError>) -> Configuration {
        let mut fallback_reason = job_error.map(JobError::to_string);
        let options = match Command::parse(self.default_arguments.clone(), &Disk::with_root(&self.default_directory)) {
            Ok(command) => command.invocation.options,
            Err(error) => {
                fallback_reason = Some(format!("setting 'defaultFlags': {error}"));
                Options::parse(DEFAULT_FLAGS).expect("the default flags are valid")
            }
        };
        Configuration {
            directory: self.default_directory.clone(),
            input: self.path.to_string_lossy().into_owned(),
            options,
            description: format!("{} (default flags)", self.path.file_name().unwrap_or_default().display()),
            is_job: false,
            fallback_reason,
        }
    }
}

/// Returns the jobs that the comments in `text`, the contents of the shader `path`, declare.
fn read_job_comments(path: &Path, text: &str, project: &Project) -> Result<Vec<JobRange>, JobError> {
    let parse_comments = |directory: &Path| {
        let input = path.strip_prefix(directory).unwrap_or(path);
        let mut list = JobList::default();
        list.add_shader(input, text, &input.to_string_lossy())?;
        Ok(JobSource { directory: directory.to_owned(), list })
    };
    // The paths start from the directory that is passed to `hlslc build`. Assume the nearest one where they exist.
    let has_valid_paths = |source: &JobSource| {
        source.list.templates().iter().all(|template| {
            let job = source.list.expand_job(template.job_indices.start, &Disk::with_root(&source.directory));
            let is_directory = |include: &String| source.directory.join(include).is_dir();
            job.is_ok_and(|job| job.command.invocation.options.include_folders.iter().all(is_directory))
        })
    };
    let directory = path.parent().unwrap_or(path);
    let mut sources = project.iter_enclosing_directories(directory).flat_map(parse_comments);
    let source = Rc::new(sources.find(has_valid_paths).map_or_else(|| parse_comments(directory), Ok)?);
    let ranges = source.list.templates().iter().map(|template| template.job_indices.clone());
    Ok(ranges.map(|range| (source.clone(), range.start..range.end.min(range.start + MAX_PERMUTATIONS))).collect())
}
