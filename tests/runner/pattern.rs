//! The pattern of a check: literal text with `{{regex}}`, `[[NAME:regex]]` and `[[NAME]]`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{(.*?\}*)\}\}|\[\[([A-Z][A-Z0-9_]*)(?::(.*?\]*))?\]\]").unwrap());
static WHITESPACE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[ \t]+").unwrap());

/// The text that each `[[NAME:regex]]` has captured.
pub type Variables = HashMap<String, String>;

/// A run of spaces in a literal matches any run of spaces and tabs.
fn escape_literal(text: &str) -> String {
    WHITESPACE.replace_all(&regex_lite::escape(text), r"[ \t]+").into_owned()
}

pub fn compile_pattern(pattern: &str, variables: &Variables) -> Result<Regex, String> {
    let pattern = pattern.trim();
    if pattern.is_empty() {
        return Err("the pattern is empty".to_owned());
    }
    let mut expression = "(?m)".to_owned();
    let mut position = 0;
    for captures in PLACEHOLDER.captures_iter(pattern) {
        let placeholder = captures.get(0).unwrap();
        expression += &escape_literal(&pattern[position..placeholder.start()]);
        position = placeholder.end();
        if let Some(regex) = captures.get(1) {
            expression += &format!("(?:{})", regex.as_str());
        } else if let Some(regex) = captures.get(3) {
            expression += &format!("(?P<{}>{})", &captures[2], regex.as_str());
        } else {
            let value = variables.get(&captures[2]).ok_or_else(|| format!("undefined variable '{}'", &captures[2]))?;
            expression += &regex_lite::escape(value);
        }
    }
    expression += &escape_literal(&pattern[position..]);
    Regex::new(&expression).map_err(|error| format!("invalid regular expression: {error}"))
}
