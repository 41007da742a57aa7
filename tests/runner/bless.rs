//! Rewrites a case's expected diagnostics, `CHECK-BUFFER` values and `CHECK-EXACT` text to the actual ones.

use std::collections::BTreeMap;

use crate::case::{Case, Directive};
use crate::check::split_exact_lines;
use crate::diagnostics::{Expectation, Message, consume_message, remove_expectations};
use crate::run::CaseResult;

/// The lines that replace each edited line, by line number.
type Edits = BTreeMap<usize, Vec<String>>;

fn find_run_indices(case: &Case, prefix: &str) -> Vec<usize> {
    (0..case.runs.len()).filter(|&index| case.runs[index].has_prefix(prefix)).collect()
}

/// If every run of `expectation` has a matching message in `unmatched`, removes these messages and returns true.
fn consume_in_all_runs(case: &Case, unmatched: &mut [Vec<Message>], expectation: &Expectation) -> bool {
    let run_indices = find_run_indices(case, &expectation.prefix);
    if !run_indices.iter().all(|&index| unmatched[index].iter().any(|message| expectation.matches(message))) {
        return false;
    }
    for index in run_indices {
        consume_message(&mut unmatched[index], expectation);
    }
    true
}

/// Keeps the expectations that still match, and creates one for each remaining message.
fn compute_expectations(case: &Case, result: &CaseResult) -> Result<Vec<Expectation>, String> {
    let mut unmatched: Vec<_> = result.observations.iter().map(|observation| observation.messages.clone()).collect();
    let mut expectations = Vec::new();
    let mut stale_expectations = Vec::new();
    for expectation in &case.expectations {
        if consume_in_all_runs(case, &mut unmatched, expectation) {
            expectations.push(expectation.clone());
        } else {
            stale_expectations.push(expectation);
        }
    }
    let last_code_line = case.source.trim_end().lines().count().max(1);
    for (run_index, run) in case.runs.iter().enumerate() {
        while let Some(message) = unmatched[run_index].first().cloned() {
            let comment_line = match stale_expectations.iter().find(|stale| stale.is_at(&message)) {
                Some(stale) => stale.comment_line,
                None => message.line.unwrap_or(last_code_line),
            };
            let mut candidates = run.prefixes.iter().map(|prefix| Expectation {
                prefix: prefix.clone(),
                severity: message.severity.to_owned(),
                line: message.line,
                text: message.text.lines().next().unwrap_or_default().to_owned(),
                comment_line,
            });
            match candidates.find(|candidate| consume_in_all_runs(case, &mut unmatched, candidate)) {
                Some(expectation) => expectations.push(expectation),
                None => return Err(format!("cannot bless '{}': `{}` needs its own prefix", message.text, run.flags)),
            }
        }
    }
    Ok(expectations)
}

fn format_comments(expectations: &[Expectation], line_number: usize) -> String {
    let on_line = expectations.iter().filter(|expectation| expectation.comment_line == line_number);
    on_line.map(Expectation::format_comment).collect::<Vec<_>>().join(" ")
}

fn edit_diagnostics(case: &Case, result: &CaseResult, edits: &mut Edits) -> Result<(), String> {
    let expectations = compute_expectations(case, result)?;
    for (line, line_number) in case.file_lines.iter().zip(1..) {
        let comments = format_comments(&expectations, line_number);
        if comments == format_comments(&case.expectations, line_number) {
            continue;
        }
        let code = remove_expectations(line);
        let new_line = if comments.is_empty() {
            code
        } else if code.is_empty() {
            format!("{}// {comments}", &line[..line.len() - line.trim_start().len()])
        } else {
            format!("{code} // {comments}")
        };
        edits.insert(line_number, vec![new_line]);
    }
    Ok(())
}

fn format_directive(case: &Case, directive: &Directive, text: &str) -> String {
    let indentation = case.file_lines[directive.line_number - 1].split("//").next().unwrap_or_default();
    format!("{indentation}// {}-{}: {text}", directive.keyword, directive.suffix).trim_end().to_owned()
}

fn edit_exact_text(case: &Case, result: &CaseResult, edits: &mut Edits) {
    for (run, observation) in case.runs.iter().zip(&result.observations) {
        let Some(text) = &observation.text else { continue };
        let mut checks = case.checks.iter().filter(|check| check.suffix == "EXACT" && run.has_prefix(&check.keyword));
        let Some(first) = checks.next() else { continue };
        let lines = split_exact_lines(text).iter().map(|line| format_directive(case, first, line)).collect();
        edits.insert(first.line_number, lines);
        for check in checks {
            edits.insert(check.line_number, Vec::new());
        }
    }
}

fn edit_values(case: &Case, result: &CaseResult, edits: &mut Edits) -> Result<(), String> {
    for (check, text) in result.observations.iter().flat_map(|observation| &observation.value_mismatches) {
        for index in find_run_indices(case, &check.keyword) {
            let mismatches = &result.observations[index].value_mismatches;
            if !mismatches.iter().any(|other| other.0.line_number == check.line_number && other.1 == *text) {
                return Err(check.format_error("cannot bless values that differ between runs"));
            }
        }
        edits.insert(check.line_number, vec![format_directive(case, check, text)]);
    }
    Ok(())
}

/// Blessing must not hide that the compiler has started to accept an invalid program.
fn reject_lost_errors(case: &Case, result: &CaseResult) -> Result<(), String> {
    for expectation in case.expectations.iter().filter(|expectation| expectation.severity == "error") {
        for index in find_run_indices(case, &expectation.prefix) {
            let messages = &result.observations[index].messages;
            if !messages.iter().any(|message| expectation.is_at(message)) {
                return Err(format!(
                    "line {}: cannot bless: this line no longer has an error",
                    expectation.comment_line
                ));
            }
        }
    }
    Ok(())
}

/// Blessing must not hide that the compiler has started to reject a valid program.
fn reject_new_errors(case: &Case, result: &CaseResult) -> Result<(), String> {
    for (run, observation) in case.runs.iter().zip(&result.observations) {
        let expects_error = case
            .expectations
            .iter()
            .any(|expectation| expectation.severity == "error" && run.has_prefix(&expectation.prefix));
        if observation.text.is_none() && !expects_error {
            return Err(format!("cannot bless: `{}` fails, but has no `expected-error {{{{?}}}}`", run.flags));
        }
    }
    Ok(())
}

fn compute_edits(case: &Case, result: &CaseResult) -> Result<Edits, String> {
    let mut edits = Edits::new();
    reject_lost_errors(case, result)?;
    reject_new_errors(case, result)?;
    edit_diagnostics(case, result, &mut edits)?;
    edit_values(case, result, &mut edits)?;
    edit_exact_text(case, result, &mut edits);
    Ok(edits)
}

pub fn update_expectations(case: &Case, result: &CaseResult) -> Result<(), String> {
    let mut edits = compute_edits(case, result).map_err(|error| format!("{error}\n{}", result.failures.join("\n")))?;
    let mut text = String::new();
    for (line, line_number) in case.file_lines.iter().zip(1..) {
        for new_line in edits.remove(&line_number).unwrap_or_else(|| vec![line.clone()]) {
            text += &new_line;
            text.push('\n');
        }
    }
    std::fs::write(&case.path, text).map_err(|error| format!("cannot write {}: {error}", case.path.display()))
}
