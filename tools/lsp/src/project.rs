//! What is on disk: the job lists of the workspace, and which files include which.

use crate::configuration::{JobSource, Settings};
use crate::files::FileKey;
use hlslc_driver::Disk;
use hlslc_driver::jobs::{CommandError, JobError, JobList, read_text};
use hlslc_support::{Map, Set};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use walkdir::{DirEntry, WalkDir};

pub const SHADER_EXTENSIONS: [&str; 5] = ["hlsl", "fx", "usf", "compute", "raytrace"];
pub const HEADER_EXTENSIONS: [&str; 7] = ["hlsli", "fxh", "ush", "cginc", "h", "inc", "inl"];
/// A job list is named `jobs.txt`, or has a name that ends in this suffix.
pub const JOB_LIST_SUFFIX: &str = "jobs.txt";
const SKIPPED_DIRECTORIES: [&str; 2] = ["node_modules", "target"];
/// Maximum number of directory entries visited in each workspace root.
const MAX_DIRECTORY_ENTRIES: usize = 200_000;
/// Maximum number of permutations of one line that are offered or searched.
pub const MAX_PERMUTATIONS: usize = 4_096;

#[derive(Debug, thiserror::Error)]
pub enum JobListError {
    #[error(transparent)]
    Read(#[from] CommandError),
    #[error(transparent)]
    Job(#[from] JobError),
}

/// Consecutive jobs of one source.
pub type JobRange = (Rc<JobSource>, Range<usize>);

#[derive(Default)]
pub struct Project {
    pub roots: Vec<PathBuf>,
    job_list_paths: Vec<PathBuf>,
    /// The input file and the jobs of each listed shader.
    listed_jobs: Map<FileKey, Vec<JobRange>>,
    /// The lowercase file names that each source file includes. `None` until the file is scanned.
    included_names: Map<PathBuf, Option<Set<String>>>,
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Returns the lowercase file name of the path or `#include` operand `path`.
fn get_lowercase_file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase()
}

/// Splits an `#include` line into its opening delimiter and the text after it.
pub fn parse_include_line(line: &str) -> Option<(char, &str)> {
    let mut operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start().chars();
    let delimiter = operand.next().filter(|delimiter| matches!(delimiter, '"' | '<'))?;
    Some((delimiter, operand.as_str()))
}

fn scan_included_names(path: &Path) -> Set<String> {
    let text = read_text(&Disk::default(), path).unwrap_or_default();
    let operands = text.lines().filter_map(|line| parse_include_line(line)?.1.split(['"', '>']).next());
    operands.map(get_lowercase_file_name).collect()
}

impl Project {
    /// Finds the job lists and source files under the roots.
    pub fn scan_directories(&mut self) {
        self.job_list_paths.clear();
        self.included_names.clear();
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !name.starts_with('.') && !SKIPPED_DIRECTORIES.contains(&&*name)
        };
        for root in self.roots.clone() {
            let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched);
            for entry in entries.take(MAX_DIRECTORY_ENTRIES).flatten().filter(|entry| entry.file_type().is_file()) {
                self.add_file(entry.into_path());
            }
        }
    }

    /// Records that the file at `path` is new or has changed.
    pub fn add_file(&mut self, path: PathBuf) {
        if path.to_string_lossy().ends_with(JOB_LIST_SUFFIX) && !self.job_list_paths.contains(&path) {
            self.job_list_paths.push(path);
        } else if has_extension(&path, &SHADER_EXTENSIONS) || has_extension(&path, &HEADER_EXTENSIONS) {
            self.included_names.insert(path, None);
        }
    }

    pub fn remove_file(&mut self, path: &Path) {
        self.job_list_paths.retain(|list_path| list_path != path);
        self.included_names.remove(path);
    }

    /// Reads the job lists again, and returns their errors.
    pub fn load_job_lists(&mut self, settings: &Settings) -> Vec<JobListError> {
        self.listed_jobs.clear();
        let root = self.roots.first().cloned().unwrap_or_default();
        let paths = match &settings.job_lists[..] {
            [] => self.job_list_paths.clone(),
            configured => configured.iter().map(|path| root.join(path)).collect(),
        };
        paths.iter().filter_map(|path| self.load_job_list(path).err()).collect()
    }

    fn load_job_list(&mut self, path: &Path) -> Result<(), JobListError> {
        let mut list = JobList::default();
        list.add_list(path, &read_text(&Disk::default(), path)?)?;
        let source = Rc::new(JobSource { directory: path.parent().unwrap_or(path).to_owned(), list });
        let disk = Disk::with_root(&source.directory);
        let mut result = Ok(());
        for template in source.list.templates() {
            let Range { start, end } = template.job_indices;
            let end = end.min(start + MAX_PERMUTATIONS);
            let first_job = match source.list.expand_job(start, &disk) {
                Ok(job) => job,
                Err(error) => {
                    result = result.and(Err(error.into()));
                    continue;
                }
            };
            let input = first_job.get_input_path();
            let mut add_jobs = |input: &str, indices| {
                let key = FileKey::new(&source.directory.join(input));
                self.listed_jobs.entry(key).or_default().push((source.clone(), indices));
            };
            if template.arguments.iter().any(|argument| argument == input) {
                add_jobs(input, start..end);
                continue;
            }
            // The input path may contain a permutation variable.
            for job in (start..end).filter_map(|index| source.list.expand_job(index, &disk).ok()) {
                add_jobs(job.get_input_path(), job.index..job.index + 1);
            }
        }
        result
    }

    pub fn get_listed_jobs(&self, shader: &FileKey) -> &[JobRange] {
        self.listed_jobs.get(shader).map_or(&[], Vec::as_slice)
    }

    /// Returns the files that may include `path`, directly or transitively, nearest first. Only file names are
    /// compared, so the caller must confirm an inclusion.
    pub fn find_includers(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut includers_by_name: Map<&str, Vec<&PathBuf>> = Map::default();
        for (includer, names) in &mut self.included_names {
            for name in &*names.get_or_insert_with(|| scan_included_names(includer)) {
                includers_by_name.entry(name).or_default().push(includer);
            }
        }
        let mut files = vec![path.to_owned()];
        let mut seen_files: Set<&Path> = [path].into_iter().collect();
        let mut visited_count = 0;
        while let Some(file) = files.get(visited_count) {
            visited_count += 1;
            let name = get_lowercase_file_name(&file.to_string_lossy());
            let mut includers = includers_by_name.remove(name.as_str()).unwrap_or_default();
            includers.sort();
            files.extend(includers.into_iter().filter(|includer| seen_files.insert(includer)).cloned());
        }
        files.split_off(1)
    }

    /// Iterates over `directory` and its ancestors up to the workspace root.
    pub fn iter_enclosing_directories<'a>(&self, directory: &'a Path) -> impl Iterator<Item = &'a Path> {
        let is_in_workspace = |ancestor: &&Path| self.roots.iter().any(|root| ancestor.starts_with(root));
        std::iter::once(directory).chain(directory.ancestors().skip(1).take_while(is_in_workspace))
    }
}
