//! Resolves `#include` directives to files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use hlslc_preprocess::{Host, IncludedFile};
use hlslc_support::{Set, limits};

use crate::{Options, Session, predefined};

/// The reason why a source or include file was not loaded.
#[derive(Clone, Debug)]
pub(crate) enum LoadError {
    SourceNotFound { path: String },
    IncludeNotFound { name: String, requires_quotes: bool },
    Ambiguous { name: String, matches: [String; 2] },
    Unreadable { path: String, error: Arc<io::Error> },
    TooLarge { path: String },
}

impl fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::SourceNotFound { path } => write!(formatter, "cannot find source file '{path}'"),
            Self::IncludeNotFound { name, requires_quotes: false } => write!(formatter, "'{name}' file not found"),
            Self::IncludeNotFound { name, requires_quotes: true } => {
                write!(formatter, "'{name}' file not found with <angled> include; use \"quotes\" instead")
            }
            Self::Ambiguous { name, matches: [first, second] } => {
                write!(formatter, "ambiguous include '{name}': matches both '{first}' and '{second}'")
            }
            Self::Unreadable { path, error } => write!(formatter, "cannot read '{path}': {error}"),
            Self::TooLarge { path } => {
                write!(formatter, "file '{path}' exceeds the size limit of {} MiB", limits::MAX_FILE_BYTES >> 20)
            }
        }
    }
}

impl std::error::Error for LoadError {}

/// The files that a compile read, and the paths that it searched without finding a file.
#[derive(Clone, Default)]
pub(crate) struct FileDependencies {
    pub found: Vec<Arc<str>>,
    pub missing: Vec<Arc<str>>,
    seen: Set<Arc<str>>,
}

/// The preprocessor's host for one compile.
pub(crate) struct IncludeResolver<'a> {
    pub session: &'a Session<'a>,
    pub options: &'a Options,
    pub dependencies: FileDependencies,
    /// Each predefined macro that the source queried, with its body.
    pub queried_macros: Vec<(String, Option<String>)>,
}

impl<'a> IncludeResolver<'a> {
    pub fn new(session: &'a Session<'a>, options: &'a Options) -> Self {
        Self { session, options, dependencies: FileDependencies::default(), queried_macros: Vec::new() }
    }

    /// Loads the file at exactly `path` and records it as a dependency.
    pub fn open_file(&mut self, path: &str) -> Result<Option<IncludedFile>, LoadError> {
        let loaded = self.session.load_file(path);
        if !self.dependencies.seen.contains(path) {
            let name = match &loaded {
                Ok(Some(file)) => file.name.clone(),
                _ => path.into(),
            };
            self.dependencies.seen.insert(name.clone());
            let paths = if matches!(loaded, Ok(Some(_))) {
                &mut self.dependencies.found
            } else {
                &mut self.dependencies.missing
            };
            paths.push(name);
        }
        loaded
    }

    /// Loads the file that matches `directory/name` case-insensitively. Returns an error if several files match.
    fn open_case_insensitive(&mut self, directory: &str, name: &str) -> Result<Option<IncludedFile>, LoadError> {
        let paths = find_case_insensitive_paths(directory, name, &|directory| self.session.list_directory(directory));
        match &paths[..] {
            [] => Ok(None),
            [path] => self.open_file(path),
            [first, second, ..] => {
                Err(LoadError::Ambiguous { name: name.to_owned(), matches: [first.clone(), second.clone()] })
            }
        }
    }

    /// Searches for the `#include` operand `name`. `includers` is the include stack, innermost first.
    fn find_include(
        &mut self,
        name: &str,
        angled: bool,
        includers: &mut dyn Iterator<Item = &str>,
    ) -> Result<IncludedFile, LoadError> {
        let name = name.replace('\\', "/");
        let includers: Vec<&str> = includers.map(get_directory).collect();
        let includer_directories = if angled { &[] } else { &includers[..] };
        let options = self.options;
        let directories =
            includer_directories.iter().copied().chain(options.include_folders.iter().map(String::as_str));
        // An absolute path needs no search directory; `join_path` returns it unchanged.
        let directories = directories.chain(Path::new(&name).is_absolute().then_some(""));
        for directory in directories.clone() {
            if let Some(file) = self.open_file(&self.session.files.join_include_path(directory, &name))? {
                return Ok(file);
            }
        }
        if let Some(text) = find_builtin_header(&name) {
            return self.session.lex_file(
                &name,
                text.as_bytes().to_vec(),
                crate::files::compute_file_id(("built in", &name)),
            );
        }
        for directory in directories {
            if let Some(file) = self.open_case_insensitive(directory, &name)? {
                return Ok(file);
            }
        }
        let exists_in_directory = |directory: &&str| {
            matches!(self.session.load_file(&self.session.files.join_include_path(directory, &name)), Ok(Some(_)))
        };
        let requires_quotes = angled && includers.first().is_some_and(exists_in_directory);
        Err(LoadError::IncludeNotFound { name, requires_quotes })
    }
}

impl Host for IncludeResolver<'_> {
    fn resolve_include(
        &mut self,
        name: &str,
        angled: bool,
        includers: &mut dyn Iterator<Item = &str>,
    ) -> Result<IncludedFile, hlslc_preprocess::IncludeError> {
        Ok(self.find_include(name, angled, includers)?)
    }

    fn get_predefined_macro(&mut self, name: &str) -> Option<String> {
        let body = predefined::get_macro_body(name, self.options);
        self.queried_macros.push((name.to_owned(), body.clone()));
        body
    }
}

/// Returns the paths that equal `directory/name` except for the letter case of `name`. `list_directory` returns the entry
/// names of a directory.
pub fn find_case_insensitive_paths(
    directory: &str,
    name: &str,
    list_directory: &dyn Fn(&str) -> Arc<[String]>,
) -> Vec<String> {
    let mut paths = vec![if name.starts_with('/') { "/" } else { directory }.to_owned()];
    for component in name.split('/').filter(|component| !component.is_empty()) {
        let lower = component.to_lowercase();
        let find_matches = |directory: &String| match component {
            "." | ".." => vec![join_path(directory, component)],
            _ => {
                let names = list_directory(directory);
                names
                    .iter()
                    .filter(|entry| entry.to_lowercase() == lower)
                    .map(|entry| join_path(directory, entry))
                    .collect()
            }
        };
        paths = paths.iter().flat_map(find_matches).collect();
    }
    paths
}

/// Returns the text of the header `name` if it is one of the headers bundled with DXC.
fn find_builtin_header(name: &str) -> Option<&'static str> {
    match name {
        "enable_if" => Some(include_str!("headers/enable_if")),
        "type_traits" => Some(include_str!("headers/type_traits")),
        "vector_utils" => Some(include_str!("headers/vector_utils")),
        // The rest of this header requires shader model 6.10, and is excluded for earlier models.
        "dx/linalg.h" => Some("#include <enable_if>\n#include <type_traits>\n"),
        _ => hlslc_spirv::find_builtin_header(name),
    }
}

/// Returns the prefix of `path` up to and including its last separator.
fn get_directory(path: &str) -> &str {
    &path[..path.rfind(['/', '\\']).map_or(0, |index| index + 1)]
}

/// Joins `directory` and `name` with `/` on every platform, so that paths in the output are host-independent.
pub(crate) fn join_path(directory: &str, name: &str) -> String {
    let name = name.trim_start_matches("./");
    let directory = directory.trim_start_matches("./");
    match directory {
        "" | "." => name.to_owned(),
        _ if Path::new(name).is_absolute() => name.to_owned(),
        _ => [directory, if directory.ends_with(['/', '\\']) { "" } else { "/" }, name].concat().replace('\\', "/"),
    }
}

pub(crate) fn to_path_bufs(names: &[Arc<str>]) -> Vec<PathBuf> {
    names.iter().map(|name| PathBuf::from(&**name)).collect()
}
