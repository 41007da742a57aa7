//! Collects the diagnostics of multiple jobs and deduplicates them.

use hlslc_driver::jobs::JobList;
use hlslc_driver::{Diagnostic, DiagnosticFormat, Files, Location, Severity};
use hlslc_support::Map;

use super::{format_count, format_job_name};
use crate::report;

const MAX_LISTED_JOBS: usize = 4;

struct DistinctDiagnostic {
    /// The job index and the position in that job's diagnostics of the first occurrence in list order.
    first_occurrence: (usize, usize),
    diagnostic: Diagnostic,
    job_indices: Vec<usize>,
}

/// The result is independent of the order in which the jobs finish.
#[derive(Default)]
pub struct DiagnosticCollector {
    diagnostics: Map<(Severity, Option<Location>, String), DistinctDiagnostic>,
}

impl DiagnosticCollector {
    pub fn add_diagnostics(&mut self, job_index: usize, diagnostics: &[Diagnostic]) {
        for (position, diagnostic) in diagnostics.iter().enumerate() {
            let occurrence = (job_index, position);
            let key = (diagnostic.severity, diagnostic.location.clone(), diagnostic.message.clone());
            let distinct = self.diagnostics.entry(key).or_insert_with(|| DistinctDiagnostic {
                first_occurrence: occurrence,
                diagnostic: diagnostic.clone(),
                job_indices: Vec::new(),
            });
            if occurrence < distinct.first_occurrence {
                distinct.first_occurrence = occurrence;
                distinct.diagnostic = diagnostic.clone();
            }
            distinct.job_indices.push(job_index);
        }
    }

    pub fn render_diagnostics(self, list: &JobList, files: &dyn Files, format: DiagnosticFormat) -> String {
        let format_name = |&index: &usize| format_job_name(list, index, files);
        let mut diagnostics: Vec<_> = self.diagnostics.into_values().collect();
        diagnostics.sort_by_key(|distinct| distinct.first_occurrence);
        let mut text = String::new();
        for DistinctDiagnostic { diagnostic, mut job_indices, .. } in diagnostics {
            job_indices.sort_unstable();
            job_indices.dedup();
            if format == DiagnosticFormat::Json {
                let mut value = report::to_json(&diagnostic);
                value["jobs"] = job_indices.iter().map(format_name).collect();
                text += &format!("{value}\n");
                continue;
            }
            let job_count = job_indices.len();
            text += report::format_diagnostic(&diagnostic, format).trim_end();
            text +=
                &format!("\n  in {}{}:\n", format_count(job_count, "job"), format_common_values(list, &job_indices));
            text.extend(job_indices.iter().take(MAX_LISTED_JOBS).map(|index| format!("    {}\n", format_name(index))));
            if job_count > MAX_LISTED_JOBS {
                text += &format!("    and {} more\n", job_count - MAX_LISTED_JOBS);
            }
            text.push('\n');
        }
        text
    }
}

/// Formats the permutation values common to all `job_indices`, which are the likely cause of their shared diagnostic.
fn format_common_values(list: &JobList, job_indices: &[usize]) -> String {
    let [first, _, ..] = *job_indices else { return String::new() };
    let iter_permutation = |index| list.get_template(index).iter_permutation(index);
    let is_common = |choice: &(&str, &str)| {
        job_indices.iter().all(|&index| iter_permutation(index).any(|other_choice| other_choice == *choice))
    };
    let values: String =
        iter_permutation(first).filter(is_common).map(|(name, value)| format!(" {name}={value}")).collect();
    if values.is_empty() { values } else { format!(", all with{values}") }
}
