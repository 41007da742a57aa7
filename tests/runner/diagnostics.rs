//! Parses `expected-error {{text}}` comments, and matches them with a compile's diagnostics.

use std::sync::LazyLock;

use hlslc::{Location, Severity};
use regex_lite::Regex;

static EXPECTATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\s*\b([a-z][a-z0-9_]*)-(error|warning|note)(?:@([+-]\d+|\*))? *\{\{(.*?\}*)\}\}").unwrap()
});

/// An error, warning or note that the compiler reported.
#[derive(Clone, PartialEq)]
pub struct Message {
    pub severity: &'static str,
    /// `None` if the message has no location, or one in another file.
    pub line: Option<usize>,
    pub text: String,
}

#[derive(Clone)]
pub struct Expectation {
    /// The check prefix of the runs that it applies to. `expected` is `CHECK`.
    pub prefix: String,
    pub severity: String,
    /// The line of the expected message. `None` for `@*`.
    pub line: Option<usize>,
    /// A substring of the expected message.
    pub text: String,
    /// The line of the comment.
    pub comment_line: usize,
}

impl Expectation {
    pub fn is_at(&self, message: &Message) -> bool {
        self.severity == message.severity && self.line == message.line
    }

    pub fn matches(&self, message: &Message) -> bool {
        self.is_at(message) && message.text.contains(&self.text)
    }

    pub fn format_comment(&self) -> String {
        let prefix = if self.prefix == "CHECK" { "expected".to_owned() } else { self.prefix.to_lowercase() };
        let location = match self.line {
            None => "@*".to_owned(),
            Some(line) if line == self.comment_line => String::new(),
            Some(line) => format!("@{:+}", line as isize - self.comment_line as isize),
        };
        format!("{prefix}-{}{location} {{{{{}}}}}", self.severity, self.text)
    }
}

pub fn parse_expectations(line: &str, comment_line: usize) -> Result<Vec<Expectation>, String> {
    let mut expectations = Vec::new();
    for captures in EXPECTATION.captures_iter(line) {
        let prefix = if &captures[1] == "expected" { "CHECK".to_owned() } else { captures[1].to_uppercase() };
        let line = match captures.get(3).map(|location| location.as_str()) {
            None => Some(comment_line),
            Some("*") => None,
            Some(offset) => Some(comment_line.saturating_add_signed(offset.parse().unwrap())),
        };
        let severity = captures[2].to_owned();
        expectations.push(Expectation { prefix, severity, line, text: captures[4].to_owned(), comment_line });
    }
    let remainder = remove_expectations(line);
    if ["expected-error", "expected-warning", "expected-note"].iter().any(|keyword| remainder.contains(keyword)) {
        return Err(format!("line {comment_line}: malformed expectation; the form is `expected-error {{{{text}}}}`"));
    }
    Ok(expectations)
}

/// Returns `line` without its expectations, and without their `//` if the comment has no other text.
pub fn remove_expectations(line: &str) -> String {
    if !EXPECTATION.is_match(line) {
        return line.to_owned();
    }
    let remainder = EXPECTATION.replace_all(line, "");
    remainder.trim_end().trim_end_matches("//").trim_end().to_owned()
}

/// Flattens `diagnostics` into messages. Notes are included only if `include_notes` is true.
pub fn collect_messages(diagnostics: &[hlslc::Diagnostic], file_name: &str, include_notes: bool) -> Vec<Message> {
    let get_line = |location: &Option<Location>| match location {
        Some(location) if location.file == file_name => Some(location.line as usize),
        _ => None,
    };
    let mut messages = Vec::new();
    for diagnostic in diagnostics {
        let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        messages.push(Message { severity, line: get_line(&diagnostic.location), text: diagnostic.message.clone() });
        if include_notes {
            for note in &diagnostic.notes {
                messages.push(Message { severity: "note", line: get_line(&note.location), text: note.message.clone() });
            }
        }
    }
    messages
}

/// Removes the first message that `expectation` matches, and returns whether there was one.
pub fn consume_message(messages: &mut Vec<Message>, expectation: &Expectation) -> bool {
    let Some(index) = messages.iter().position(|message| expectation.matches(message)) else { return false };
    messages.remove(index);
    true
}

/// Returns one failure for each missing and each unexpected message.
pub fn compare_messages(expectations: &[&Expectation], messages: &[Message]) -> Vec<String> {
    let mut unexpected = messages.to_vec();
    let mut failures = Vec::new();
    for expectation in expectations {
        if !consume_message(&mut unexpected, expectation) {
            failures.push(format!("line {}: not reported: {}", expectation.comment_line, expectation.format_comment()));
        }
    }
    for message in unexpected {
        let location = message.line.map_or("outside the file".to_owned(), |line| format!("line {line}"));
        failures.push(format!("{location}: unexpected {}: {}", message.severity, message.text));
    }
    failures
}
