//! Splits a test file into cases, and parses a case's `RUN` lines and directives.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::diagnostics::{self, Expectation};

const CASE_SEPARATOR: &str = "//--- ";
const BUILT_IN_PREFIXES: [&str; 3] = ["CHECK", "SPIRV", "DXIL"];
const INPUT_KEYWORDS: [&str; 4] = ["BUFFER", "TEXTURE", "SAMPLER", "DISPATCH"];
const CHECK_SUFFIXES: [&str; 7] = ["", "NEXT", "SAME", "NOT", "DAG", "EXACT", "BUFFER"];

static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*//\s*([A-Z][A-Z0-9_]*)(?:-([A-Z0-9-]+))?(?:\(([^)]*)\))?: ?(.*)$").unwrap());

/// A comment line of the form `// KEYWORD-SUFFIX: text`. The keyword is a check prefix or one of `INPUT_KEYWORDS`.
#[derive(Clone)]
pub struct Directive {
    pub line_number: usize,
    pub keyword: String,
    pub suffix: String,
    pub text: String,
}

impl Directive {
    pub fn format_error(&self, message: &str) -> String {
        format!("line {}: {message}", self.line_number)
    }
}

/// One compile: a `RUN` line after the expansion of its alternatives.
pub struct Run {
    pub flags: String,
    /// `CHECK`, the target's name, and the prefixes that the `RUN` line declares.
    pub prefixes: Vec<String>,
}

impl Run {
    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|candidate| candidate == prefix)
    }
}

pub struct Case {
    pub path: PathBuf,
    /// Every line of the file, including those of other cases.
    pub file_lines: Vec<String>,
    /// The compiler's input. Directives and other cases are blank, so line numbers are those of the file.
    pub source: String,
    pub runs: Vec<Run>,
    pub inputs: Vec<Directive>,
    pub checks: Vec<Directive>,
    pub expectations: Vec<Expectation>,
}

fn read_lines(path: &Path) -> Result<Vec<String>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(text.lines().map(str::to_owned).collect())
}

fn parse_separator(line: &str) -> Option<&str> {
    line.strip_prefix(CASE_SEPARATOR).map(str::trim)
}

/// Returns the names of a file's cases. A file without separators has one unnamed case.
pub fn list_case_names(path: &Path) -> Result<Vec<Option<String>>, String> {
    let mut names = Vec::new();
    for line in read_lines(path)? {
        let Some(name) = parse_separator(&line) else { continue };
        if names.contains(&Some(name.to_owned())) {
            return Err(format!("duplicate case name '{name}'"));
        }
        names.push(Some(name.to_owned()));
    }
    if names.is_empty() {
        names.push(None);
    }
    Ok(names)
}

/// Expands each `{a,b}` in `flags`, as a shell does.
fn expand_alternatives(flags: &str) -> Vec<String> {
    let Some((before, rest)) = flags.split_once('{') else { return vec![flags.to_owned()] };
    let Some((alternatives, after)) = rest.split_once('}') else { return vec![flags.to_owned()] };
    alternatives.split(',').flat_map(|choice| expand_alternatives(&format!("{before}{choice}{after}"))).collect()
}

fn parse_runs(flags: &str, declared_prefixes: &str, path: &Path) -> Vec<Run> {
    let directory = path.parent().unwrap().to_string_lossy();
    let flags = flags.replace("%both", "{-spirv,}").replace("%webgpu", "{--wgpu,--emit wgsl}");
    let flags = flags.replace("%all", "{-spirv,,--wgpu,--emit wgsl}").replace("%S", &directory);
    let mut runs = Vec::new();
    for flags in expand_alternatives(&flags) {
        let is_spirv = flags.split_whitespace().any(|flag| flag == "-spirv" || flag == "--wgpu" || flag == "wgsl");
        let target_prefix = if is_spirv { "SPIRV" } else { "DXIL" };
        let mut prefixes = vec!["CHECK".to_owned(), target_prefix.to_owned()];
        prefixes.extend(declared_prefixes.replace(',', " ").split_whitespace().map(str::to_owned));
        runs.push(Run { flags, prefixes });
    }
    runs
}

impl Case {
    /// Loads the case `name` together with the file's header, which is the text before the first separator.
    pub fn load(path: &Path, name: Option<&str>) -> Result<Self, String> {
        let file_lines = read_lines(path)?;
        let mut source = String::new();
        let mut header_runs = Vec::new();
        let mut runs = Vec::new();
        let mut directives = Vec::new();
        let mut expectations = Vec::new();
        let mut section = None;
        for (line, line_number) in file_lines.iter().zip(1..) {
            if let Some(next_section) = parse_separator(line) {
                section = Some(next_section);
            } else if section.is_some() && section != name {
                // The line belongs to another case.
            } else if let Some(captures) = DIRECTIVE.captures(line) {
                let get_group = |index| captures.get(index).map_or("", |group| group.as_str()).to_owned();
                let directive =
                    Directive { line_number, keyword: get_group(1), suffix: get_group(2), text: get_group(4) };
                if directive.keyword != "RUN" {
                    directives.push(directive);
                } else if section.is_none() {
                    header_runs.extend(parse_runs(&directive.text, &get_group(3), path));
                } else {
                    runs.extend(parse_runs(&directive.text, &get_group(3), path));
                }
            } else {
                expectations.extend(diagnostics::parse_expectations(line, line_number)?);
                source += &diagnostics::remove_expectations(line);
            }
            source.push('\n');
        }
        if runs.is_empty() {
            runs = header_runs;
        }
        let (inputs, checks) = directives
            .into_iter()
            .partition(|directive| INPUT_KEYWORDS.contains(&directive.keyword.as_str()) && directive.suffix.is_empty());
        let case = Self { path: path.to_owned(), file_lines, source, runs, inputs, checks, expectations };
        case.validate_directives()?;
        Ok(case)
    }

    /// Rejects directives that no run would check, such as misspelled ones.
    fn validate_directives(&self) -> Result<(), String> {
        if self.runs.is_empty() {
            return Err("the case has no RUN line".to_owned());
        }
        let is_used = |prefix: &str| self.runs.iter().any(|run| run.has_prefix(prefix));
        for check in &self.checks {
            if !is_used(&check.keyword) {
                let message =
                    format!("no RUN line has the prefix '{}' (built in: {BUILT_IN_PREFIXES:?})", check.keyword);
                return Err(check.format_error(&message));
            }
            if !CHECK_SUFFIXES.contains(&check.suffix.as_str()) && !check.suffix.starts_with("COUNT-") {
                return Err(check.format_error(&format!("unknown directive suffix '{}'", check.suffix)));
            }
        }
        match self.expectations.iter().find(|expectation| !is_used(&expectation.prefix)) {
            Some(unused) => {
                Err(format!("line {}: no RUN line has the prefix '{}'", unused.comment_line, unused.prefix))
            }
            None => Ok(()),
        }
    }

    pub fn is_ir(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "ir")
    }
}
