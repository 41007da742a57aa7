//! One line of a job list, and the expansion of its permutations.

use std::ops::Range;

use super::{Command, Job, JobErrorKind, MUST_FAIL};
use crate::flags::split_job_arguments;
use crate::{Argument, Files, Task};

/// Maximum number of jobs that one line may expand to.
pub(super) const MAX_PERMUTATIONS: usize = 1 << 20;

/// The `hlslc run` options that a golden test accepts, each of which takes a value.
const KERNEL_OPTIONS: [&str; 7] =
    ["--buffer", "--texture", "--sampler", "--input", "--expect", "--groups", "--tolerance"];

/// The option that names a pipeline whose stage interfaces are checked.
const PIPELINE_OPTION: &str = "--pipeline";

/// A line of a job list.
#[derive(Debug)]
pub struct JobTemplate {
    /// The file and line number.
    pub origin: String,
    /// The arguments before `{NAME}` is substituted. The argument that defines an axis ends in `NAME={NAME}`.
    pub arguments: Vec<String>,
    /// The permutation macros. The last one varies fastest.
    pub axes: Vec<PermutationAxis>,
    /// The names of the pipelines that the line's jobs belong to.
    pub pipelines: Vec<String>,
    /// The indices of this line's jobs in the list.
    pub job_indices: Range<usize>,
}

/// A `-D NAME={a,b,c}`.
#[derive(Debug)]
pub struct PermutationAxis {
    /// The macro name.
    pub name: String,
    values: Vec<String>,
    argument_index: usize,
    /// The number of consecutive jobs that have the same value.
    stride: usize,
}

impl PermutationAxis {
    fn parse_argument(arguments: &[Argument], argument_index: usize) -> Option<Self> {
        let Argument { text, unquoted_braces } = &arguments[argument_index];
        let &[open, close] = &unquoted_braces[..] else { return None };
        if close + 1 != text.len() {
            return None;
        }
        let prefix = &text[..open];
        let values = text[open..].strip_prefix('{')?.strip_suffix('}')?;
        let follows_flag = argument_index > 0 && matches!(&*arguments[argument_index - 1].text, "-D" | "/D");
        let define = if follows_flag { prefix } else { prefix.strip_prefix("-D").or(prefix.strip_prefix("/D"))? };
        let name = define.strip_suffix('=')?.to_owned();
        Some(Self { name, values: values.split(',').map(str::to_owned).collect(), argument_index, stride: 1 })
    }
}

fn find_axes(arguments: &[Argument]) -> Vec<PermutationAxis> {
    (0..arguments.len()).filter_map(|index| PermutationAxis::parse_argument(arguments, index)).collect()
}

impl JobTemplate {
    /// Parses `line`, followed by `common_arguments` and `source`. Returns `None` if `line` has no arguments.
    pub(super) fn parse_line(
        origin: &str,
        line: &str,
        common_arguments: &[String],
        source: Option<&str>,
        first_job_index: usize,
    ) -> Result<Option<Self>, JobErrorKind> {
        let split_line = |variables: &[&str]| {
            let mut arguments = split_job_arguments(line, variables).map_err(JobErrorKind::Quote)?;
            arguments.extend(common_arguments.iter().map(|text| Argument {
                text: text.clone(),
                unquoted_braces: text.match_indices(['{', '}']).map(|(offset, _)| offset).collect(),
            }));
            Ok(arguments)
        };
        let mut arguments = split_line(&[])?;
        if arguments.len() == common_arguments.len() {
            return Ok(None);
        }
        let mut axes = find_axes(&arguments);
        if line.contains("\\{") {
            // The meaning of this backslash depends on the names of the axes.
            arguments = split_line(&axes.iter().map(|axis| axis.name.as_str()).collect::<Vec<_>>())?;
            axes = find_axes(&arguments);
        }
        let mut job_count: usize = 1;
        for axis in axes.iter_mut().rev() {
            axis.stride = job_count;
            job_count = job_count.saturating_mul(axis.values.len());
            let argument = &mut arguments[axis.argument_index];
            argument.text.replace_range(argument.unquoted_braces[0].., &format!("{{{}}}", axis.name));
        }
        if job_count > MAX_PERMUTATIONS {
            return Err(JobErrorKind::TooManyPermutations);
        }
        let arguments: Vec<_> = arguments.into_iter().map(|argument| argument.text).collect();
        Ok(Some(Self {
            origin: origin.to_owned(),
            pipelines: extract_pipeline_names(&mut arguments.clone())?,
            arguments: arguments.into_iter().chain(source.map(str::to_owned)).collect(),
            axes,
            job_indices: first_job_index..first_job_index + job_count,
        }))
    }

    /// Returns whether the line is a golden test whose compile must fail.
    pub fn expects_failure(&self) -> bool {
        self.arguments.iter().any(|argument| argument == MUST_FAIL)
    }

    /// Iterates over the name and the value of each axis for the job at `job_index`.
    pub fn iter_permutation(&self, job_index: usize) -> impl Iterator<Item = (&str, &str)> {
        let offset = job_index - self.job_indices.start;
        self.axes.iter().map(move |axis| (&*axis.name, &*axis.values[offset / axis.stride % axis.values.len()]))
    }

    /// Replaces each `{NAME}` in `text` with the value of that axis for the job at `job_index`.
    pub fn substitute_variables(&self, text: &str, job_index: usize) -> String {
        let mut parts = text.split('{');
        let mut result = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let substitution = part.split_once('}').and_then(|(variable, rest)| {
                let (_, value) = self.iter_permutation(job_index).find(|(name, _)| *name == variable)?;
                Some([value, rest])
            });
            result.extend(substitution.unwrap_or(["{", part]));
        }
        result
    }

    /// Returns whether `{NAME}` of `axis` occurs in an argument other than its definition and the output paths, as in
    /// `-E {NAME}`. `outputs` are the output paths of the line's first job.
    pub fn is_used_in_flags(&self, axis: &PermutationAxis, outputs: &[&str]) -> bool {
        let variable = format!("{{{}}}", axis.name);
        self.arguments.iter().enumerate().any(|(index, argument)| {
            if index == axis.argument_index || !argument.contains(&variable) {
                return false;
            }
            let expanded = self.substitute_variables(argument, self.job_indices.start);
            !outputs.iter().any(|output| expanded.ends_with(output))
        })
    }

    pub(super) fn expand_job(&self, index: usize, files: &dyn Files) -> Result<Job<'_>, JobErrorKind> {
        let mut arguments: Vec<_> = self.arguments.iter().map(|text| self.substitute_variables(text, index)).collect();
        let test_arguments = extract_test_arguments(&mut arguments);
        extract_pipeline_names(&mut arguments)?;
        let mut command = Command::parse(arguments, files).map_err(JobErrorKind::Command)?;
        command.invocation.options.reflect |= !self.pipelines.is_empty();
        let invocation = &command.invocation;
        if invocation.task != Task::Compile {
            return Err(JobErrorKind::NotACompile);
        }
        if invocation.input.is_none() {
            return Err(JobErrorKind::MissingInput);
        }
        if let Some(path) = invocation.outputs.iter().find(|path| path.contains('{') && path.contains('}')) {
            return Err(JobErrorKind::UndefinedVariable(path.to_owned()));
        }
        Ok(Job { template: self, index, command, test_arguments })
    }
}

/// Removes each `--pipeline NAME` or `--pipeline=NAME` from `arguments` and returns the distinct names.
fn extract_pipeline_names(arguments: &mut Vec<String>) -> Result<Vec<String>, JobErrorKind> {
    let mut names = Vec::new();
    while let Some(index) = arguments.iter().position(|text| text.split('=').next() == Some(PIPELINE_OPTION)) {
        let name = match arguments.remove(index).split_once('=') {
            Some((_, name)) => name.to_owned(),
            None if index < arguments.len() => arguments.remove(index),
            None => String::new(),
        };
        if name.is_empty() || name.starts_with('-') || name.contains('{') {
            return Err(JobErrorKind::InvalidPipelineName);
        }
        names.push(name);
    }
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// Removes `--fails` and the `hlslc run` options, with their values, from `arguments` and returns them.
fn extract_test_arguments(arguments: &mut Vec<String>) -> Vec<String> {
    let mut value_follows = false;
    let is_test_argument = |argument: &mut String| {
        let is_value = std::mem::replace(&mut value_follows, KERNEL_OPTIONS.contains(&argument.as_str()));
        let name = argument.split('=').next().unwrap_or_default();
        is_value || KERNEL_OPTIONS.contains(&name) || [MUST_FAIL, "--passthrough"].contains(&name)
    };
    arguments.extract_if(.., is_test_argument).collect()
}
