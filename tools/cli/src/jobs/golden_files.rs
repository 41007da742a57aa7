//! Names golden files, and records in a manifest which job list wrote each one.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hlslc_driver::jobs::Job;
use hlslc_driver::{Emit, Target};
use hlslc_support::{Map, Set};
use xxhash_rust::xxh3::xxh3_64;

use super::Settings;
use crate::output_paths::canonicalize_directory;
use crate::write::OutputWriter;
use crate::{Error, OutputImage, Result};

const EXTENSION: &str = ".golden";
const MANIFEST_NAME: &str = "hlslc-manifest.json";

/// The limit of common file systems on the length of a file name.
const MAX_NAME_BYTES: usize = 255;
/// Length of the prefix that is kept of a name that exceeds the limit.
const TRUNCATED_NAME_BYTES: usize = 100;

/// Returns each job's golden file name, such as `lit.main.ps_6_0.spirv.SHADOWS=1.golden`. Duplicates are numbered.
pub fn compute_golden_names(jobs: &[Job]) -> Vec<String> {
    let mut name_counts: Map<String, usize> = Map::default();
    let compute_name = |job: &Job| {
        let mut stem = format_stem(job);
        // Names that differ only in case collide on case-insensitive file systems.
        let count = name_counts.entry(stem.to_lowercase()).or_default();
        *count += 1;
        if *count > 1 {
            stem += &format!(".{count}");
        }
        shorten_stem(stem, EXTENSION.len()) + EXTENSION
    };
    jobs.iter().map(compute_name).collect()
}

/// Returns the name of the golden file for `image`, given the name `golden_name` of its job's text file.
pub fn compute_image_name(golden_name: &str, image: &dyn OutputImage) -> String {
    let stem = format!("{}.{}", golden_name.strip_suffix(EXTENSION).unwrap_or(golden_name), image.get_name());
    let stem = shorten_stem(replace_special_characters(&stem), EXTENSION.len() + ".actual.png".len());
    format!("{stem}{EXTENSION}.{}", image.get_extension())
}

/// Returns whether `name` is the name of a golden image.
pub fn is_image_name(name: &str) -> bool {
    matches!(name.rsplit_once('.'), Some((stem, "png" | "exr")) if stem.ends_with(EXTENSION))
}

/// Replaces the end of `stem` with a hash if a suffix of `suffix_length` bytes would make it too long for a file name.
fn shorten_stem(stem: String, suffix_length: usize) -> String {
    if stem.len() + suffix_length <= MAX_NAME_BYTES {
        return stem;
    }
    let prefix_characters = stem.char_indices().take_while(|(offset, _)| *offset < TRUNCATED_NAME_BYTES);
    let prefix: String = prefix_characters.map(|(_, character)| character).collect();
    format!("{prefix}.{:016x}", xxh3_64(stem.as_bytes()))
}

fn replace_special_characters(stem: &str) -> String {
    stem.replace(|character: char| !character.is_alphanumeric() && !"._=-".contains(character), "-")
}

fn format_stem(job: &Job) -> String {
    let options = &job.command.invocation.options;
    let source = hlslc_driver::normalize_path(&Path::new(job.get_input_path()).with_extension(""));
    let mut parts = vec![source.to_string_lossy().replace("..", "up"), options.entry.clone()];
    parts.extend(options.profile.map(|profile| profile.to_string()));
    parts.push(if options.target == Target::Spirv { "spirv" } else { "dxil" }.to_owned());
    if options.emit != Emit::Binary {
        parts.push(format!("{:?}", options.emit).to_lowercase());
    }
    parts.extend(job.template.iter_permutation(job.index).map(|(name, value)| format!("{name}={value}")));
    parts.retain(|part| !part.is_empty());
    replace_special_characters(&parts.join("."))
}

/// A golden file directory, which several job lists and other tools may share.
pub struct GoldenFiles {
    directory: PathBuf,
    /// The path of the job list relative to `directory`, which is the same in every checkout.
    list_path: String,
    /// The names of this list's files.
    names: BTreeSet<String>,
    /// The names of the files of the other lists, by list path.
    other_lists: BTreeMap<String, BTreeSet<String>>,
    writer: OutputWriter,
}

impl GoldenFiles {
    /// Reads the manifest of `directory`, or of the default directory for the job list in `settings`.
    pub fn open(settings: &Settings, directory: Option<PathBuf>) -> Result<Self> {
        let list = &settings.path;
        let directory = directory.unwrap_or_else(|| {
            if settings.is_shader_directory() { list.join("golden") } else { list.with_extension("golden") }
        });
        let path = directory.join(MANIFEST_NAME);
        let mut lists: BTreeMap<String, BTreeSet<String>> = match std::fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| Error::InvalidManifest { path, error })?,
            Err(error) if error.kind() == ErrorKind::NotFound => BTreeMap::new(),
            Err(error) => return Err(Error::Read { path, error }),
        };
        let list_path = format_relative_path(&canonicalize_directory(&directory), &canonicalize_directory(list));
        let names = lists.remove(&list_path).unwrap_or_default();
        Ok(Self { directory, list_path, names, other_lists: lists, writer: OutputWriter::default() })
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// Returns the path of another existing job list that uses the file `name`.
    pub fn find_other_owner(&self, name: &str) -> Option<String> {
        let mut owners = self.other_lists.iter().filter(|(_, names)| names.contains(name));
        owners.find(|(list, _)| self.directory.join(list).exists()).map(|(list, _)| list.clone())
    }

    pub fn add_to_manifest(&mut self, name: &str) {
        self.names.insert(name.to_owned());
    }

    pub fn write_file(&mut self, name: &str, contents: &[u8]) -> Result<()> {
        self.add_to_manifest(name);
        self.writer.write_artifacts(&[(self.get_path(name), contents.into())])
    }

    /// Returns the existing files that were written for this list and are not among `current_names`.
    pub fn find_orphans(&self, current_names: &[String]) -> Vec<String> {
        // On a case-insensitive file system, a name that changed only in case still refers to the old file.
        let fold_case =
            |name: &String| if cfg!(any(windows, target_os = "macos")) { name.to_lowercase() } else { name.clone() };
        let current_names: Set<_> = current_names.iter().map(fold_case).collect();
        let is_orphan = |name: &&String| {
            let is_golden_name = (name.ends_with(EXTENSION) || is_image_name(name)) && !name.contains(['/', '\\', ':']);
            is_golden_name
                && !current_names.contains(&fold_case(name))
                && self.get_path(name).is_file()
                && self.find_other_owner(name).is_none()
        };
        self.names.iter().filter(is_orphan).cloned().collect()
    }

    pub fn remove_file(&self, name: &str) -> Result<()> {
        let path = self.get_path(name);
        std::fs::remove_file(&path).map_err(|error| Error::Remove { path, error })
    }

    pub fn save_manifest(mut self) -> Result<()> {
        self.other_lists.insert(self.list_path, self.names);
        for names in self.other_lists.values_mut() {
            names.retain(|name| self.directory.join(name).exists());
        }
        self.other_lists.retain(|_, names| !names.is_empty());
        let path = self.directory.join(MANIFEST_NAME);
        if self.other_lists.is_empty() && !path.exists() {
            return Ok(());
        }
        let text = format!("{:#}\n", serde_json::json!(self.other_lists));
        self.writer.write_artifacts(&[(path, text.into_bytes().into())])
    }
}

/// Formats the path from the absolute `directory` to the absolute `path`, with `/` as the separator.
fn format_relative_path(directory: &Path, path: &Path) -> String {
    let common_count = directory.iter().zip(path).take_while(|(first, second)| first == second).count();
    let parents = directory.iter().skip(common_count).map(|_| "..".into());
    let names = path.iter().skip(common_count).map(|name| name.to_string_lossy());
    parents.chain(names).collect::<Vec<_>>().join("/")
}
