//! Matches `CHECK` directives against the text output of a compile.

use std::ops::Range;

use crate::case::Directive;
use crate::pattern::{Variables, compile_pattern};

struct Matcher<'a> {
    output: &'a str,
    variables: Variables,
    /// The end of the last ordered match.
    position: usize,
    /// The maximum end offset of any match, including those of `DAG` checks.
    max_position: usize,
    /// The `NOT` checks since the last ordered match.
    pending_exclusions: Vec<&'a Directive>,
}

impl<'a> Matcher<'a> {
    fn get_line_number(&self, offset: usize) -> usize {
        self.output[..offset].matches('\n').count() + 1
    }

    fn find_line_end(&self, offset: usize) -> usize {
        self.output[offset..].find('\n').map_or(self.output.len(), |length| offset + length)
    }

    /// Returns the first match of `check` in `range`, and records the variables that it defines.
    fn find_match(&mut self, check: &Directive, range: Range<usize>) -> Result<Option<Range<usize>>, String> {
        let regex = compile_pattern(&check.text, &self.variables).map_err(|error| check.format_error(&error))?;
        let Some(captures) = regex.captures_at(&self.output[..range.end], range.start) else { return Ok(None) };
        for name in regex.capture_names().flatten() {
            if let Some(value) = captures.name(name) {
                self.variables.insert(name.to_owned(), value.as_str().to_owned());
            }
        }
        Ok(Some(captures.get(0).unwrap().range()))
    }

    fn require_match(&mut self, check: &Directive, range: Range<usize>) -> Result<Range<usize>, String> {
        let Some(matched) = self.find_match(check, range.clone())? else {
            let first_line = self.get_line_number(range.start);
            let last_line = self.get_line_number(range.end);
            let message = format!("no match for `{}` in output lines {first_line} to {last_line}", check.text);
            return Err(check.format_error(&message));
        };
        self.max_position = self.max_position.max(matched.end);
        Ok(matched)
    }

    fn check_exclusions(&mut self, end: usize) -> Result<(), String> {
        for check in std::mem::take(&mut self.pending_exclusions) {
            if let Some(matched) = self.find_match(check, self.position..end)? {
                let line_number = self.get_line_number(matched.start);
                return Err(check.format_error(&format!("`{}` occurs in output line {line_number}", check.text)));
            }
        }
        Ok(())
    }

    fn match_in_order(&mut self, check: &Directive, range: Range<usize>) -> Result<(), String> {
        let matched = self.require_match(check, range)?;
        self.check_exclusions(matched.start)?;
        self.position = matched.end;
        Ok(())
    }

    fn check_count(&self, check: &Directive) -> Result<(), String> {
        let count_text = check.suffix.trim_start_matches("COUNT-");
        let expected: usize = count_text.parse().map_err(|_| check.format_error("the count is not a number"))?;
        let regex = compile_pattern(&check.text, &self.variables).map_err(|error| check.format_error(&error))?;
        let actual = regex.find_iter(self.output).count();
        if actual != expected {
            return Err(check.format_error(&format!("`{}` occurs {actual} times, expected {expected}", check.text)));
        }
        Ok(())
    }

    fn apply_check(&mut self, check: &'a Directive) -> Result<(), String> {
        let output_end = self.output.len();
        let line_end = self.find_line_end(self.max_position);
        match check.suffix.as_str() {
            "" => self.match_in_order(check, self.max_position..output_end),
            "SAME" => self.match_in_order(check, self.max_position..line_end),
            "NEXT" => {
                let line_start = output_end.min(line_end + 1);
                self.match_in_order(check, line_start..self.find_line_end(line_start))
            }
            "DAG" => self.require_match(check, self.position..output_end).map(drop),
            "NOT" => {
                self.pending_exclusions.push(check);
                Ok(())
            }
            // `check_output` handles `EXACT`, and `values` handles `BUFFER`.
            "EXACT" | "BUFFER" => Ok(()),
            _ => self.check_count(check),
        }
    }
}

/// Returns the lines that `EXACT` directives are compared with.
pub fn split_exact_lines(output: &str) -> Vec<&str> {
    output.trim_matches('\n').lines().map(str::trim_end).collect()
}

fn check_exact_text(checks: &[&Directive], output: &str) -> Result<(), String> {
    let exact_checks: Vec<_> = checks.iter().filter(|check| check.suffix == "EXACT").collect();
    let Some(last_check) = exact_checks.last() else { return Ok(()) };
    let lines = split_exact_lines(output);
    for (check, line) in exact_checks.iter().zip(&lines) {
        if check.text.trim_end() != *line {
            return Err(check.format_error(&format!("the output has `{line}`, expected `{}`", check.text)));
        }
    }
    if lines.len() != exact_checks.len() {
        let message = format!("the output has {} lines, expected {}", lines.len(), exact_checks.len());
        return Err(last_check.format_error(&message));
    }
    Ok(())
}

/// Returns an error for the first check that fails.
pub fn check_output(checks: &[&Directive], output: &str) -> Result<(), String> {
    check_exact_text(checks, output)?;
    let mut matcher =
        Matcher { output, variables: Variables::new(), position: 0, max_position: 0, pending_exclusions: Vec::new() };
    for check in checks {
        matcher.apply_check(check)?;
    }
    matcher.check_exclusions(output.len())
}
