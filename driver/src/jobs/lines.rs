//! Extracts the logical lines that declare jobs from a job list or from a shader's comments.

use crate::split_arguments;

/// The prefix of a source comment that declares a job.
const JOB_COMMENT_PREFIX: &str = "hlslc:";

/// A logical line, with its continuation lines joined.
pub(super) struct Line {
    /// The 1-based number of the first physical line.
    pub number: usize,
    pub text: String,
}

#[derive(Default)]
struct LineJoiner {
    lines: Vec<Line>,
    /// Whether the last of `lines` ended in a line continuation.
    is_continued: bool,
}

impl LineJoiner {
    fn add_line(&mut self, number: usize, text: &str) {
        let text = text.trim();
        if text.starts_with('#') {
            return;
        }
        let continued_text = strip_continuation(text);
        let text = continued_text.unwrap_or(text);
        match self.lines.last_mut() {
            Some(line) if self.is_continued => line.text += text,
            _ => self.lines.push(Line { number, text: text.to_owned() }),
        }
        self.is_continued = continued_text.is_some();
    }
}

/// Removes the line continuation from `line`: a final backslash that is a separate argument. A backslash that ends a
/// path or a comment is not one.
fn strip_continuation(line: &str) -> Option<&str> {
    let stripped = line.strip_suffix('\\')?;
    (split_arguments(line).ok()?.last()?.text == "\\").then_some(stripped)
}

/// Iterates over the lines of `text`, which end in LF, CRLF or CR, with their 1-based numbers.
fn iter_physical_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

pub(super) fn split_list(text: &str) -> Vec<Line> {
    let mut joiner = LineJoiner::default();
    for (number, line) in iter_physical_lines(text) {
        joiner.add_line(number, line);
    }
    joiner.lines
}

/// Returns the arguments of each `// hlslc:` comment in `source`.
pub(super) fn find_job_comments(source: &str) -> Vec<Line> {
    let mut joiner = LineJoiner::default();
    let mut in_block_comment = false;
    for (number, line) in iter_physical_lines(source) {
        let comment = find_line_comment(line, &mut in_block_comment).unwrap_or_default();
        match comment.trim_start_matches('/').trim_start().strip_prefix(JOB_COMMENT_PREFIX) {
            Some(arguments) => joiner.add_line(number, arguments),
            None if joiner.is_continued => joiner.add_line(number, comment),
            None => {}
        }
    }
    joiner.lines
}

/// Returns the text after the `//` that starts a comment in `line`, and updates `in_block_comment` for the next line.
fn find_line_comment<'a>(mut line: &'a str, in_block_comment: &mut bool) -> Option<&'a str> {
    loop {
        if *in_block_comment {
            line = line.split_once("*/")?.1;
            *in_block_comment = false;
        }
        line = &line[line.find(['/', '"'])?..];
        if let Some(comment) = line.strip_prefix("//") {
            return Some(comment);
        } else if let Some(rest) = line.strip_prefix("/*") {
            *in_block_comment = true;
            line = rest;
        } else if let Some(literal) = line.strip_prefix('"') {
            line = literal.split_once('"')?.1;
        } else {
            line = &line[1..];
        }
    }
}
