//! Warns about a permutation macro that no job reads, which usually means that its name is misspelled.

use hlslc_driver::jobs::{Job, JobList};
use hlslc_driver::{Diagnostic, Files, Output, Severity};
use hlslc_support::{Map, Warning};

/// For one line, the number of compiled jobs and the axes that none of them read.
struct LineUsage {
    job_count: usize,
    unread_axis_indices: Vec<usize>,
}

#[derive(Default)]
pub struct UnreadMacroTracker {
    /// Keyed by the index of the line's first job.
    lines: Map<usize, LineUsage>,
}

impl UnreadMacroTracker {
    pub fn add_job(&mut self, job: &Job, output: &Output) {
        let axes = &job.template.axes;
        if axes.is_empty() {
            return;
        }
        let create_usage = || LineUsage { job_count: 0, unread_axis_indices: (0..axes.len()).collect() };
        let usage = self.lines.entry(job.template.job_indices.start).or_insert_with(create_usage);
        usage.job_count += 1;
        usage.unread_axis_indices.retain(|&index| output.unread_macros.contains(&axes[index].name));
    }

    /// Returns the warnings for the lines whose jobs were all compiled, each with the index of the line's first job.
    pub fn collect_warnings(&self, list: &JobList, files: &dyn Files) -> Vec<(usize, Diagnostic)> {
        let mut warnings = Vec::new();
        for template in list.templates() {
            let first_index = template.job_indices.start;
            let Some(usage) = self.lines.get(&first_index) else { continue };
            if usage.job_count < template.job_indices.len() || usage.unread_axis_indices.is_empty() {
                continue;
            }
            let Ok(job) = list.expand_job(first_index, files) else { continue };
            let invocation = &job.command.invocation;
            // `-WX` does not apply, because each job must succeed exactly if it succeeds as a single compile.
            if invocation.options.warnings.severity(Warning::UnusedPermutation).is_none() {
                continue;
            }
            let outputs: Vec<_> = invocation.outputs.iter().collect();
            for axis in usage.unread_axis_indices.iter().map(|&index| &template.axes[index]) {
                if template.is_used_in_flags(axis, &outputs) {
                    continue;
                }
                let name = Warning::UnusedPermutation.name();
                let message = format!("permutation macro '{}' is never read by '{}'", axis.name, job.get_input_path());
                let mut warning = Diagnostic::without_location(Severity::Warning, message);
                warning.warning = Some(name);
                warning.rendered = format!("{}: warning: {} [-W{name}]\n", template.origin, warning.message);
                warnings.push((first_index, warning));
            }
        }
        warnings
    }
}
