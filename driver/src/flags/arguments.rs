//! Splits job list lines and response files into arguments.

use std::fmt;

/// A command-line argument with its quotes removed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Argument {
    /// The argument text.
    pub text: String,
    /// The byte offsets in `text` of the braces that were neither quoted nor escaped.
    pub unquoted_braces: Vec<usize>,
}

/// The error for a quote character that is never closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnterminatedQuote(pub char);

impl fmt::Display for UnterminatedQuote {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "missing terminating {} character", self.0)
    }
}

impl std::error::Error for UnterminatedQuote {}

/// Splits `text` at whitespace like a POSIX shell, without expansions. A `#` at the start of an argument begins a
/// comment. A backslash escapes only special characters, so that Windows paths need no quoting.
pub fn split_arguments(text: &str) -> Result<Vec<Argument>, UnterminatedQuote> {
    split_job_arguments(text, &[])
}

/// Like [`split_arguments`], but a backslash before `{NAME}` is a path separator if `NAME` is one of `variables`.
pub(crate) fn split_job_arguments(text: &str, variables: &[&str]) -> Result<Vec<Argument>, UnterminatedQuote> {
    let mut arguments = Vec::new();
    let mut argument = None::<Argument>;
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            (_, None) if character.is_whitespace() => arguments.extend(argument.take()),
            ('#', None) if argument.is_none() => _ = characters.find(|&next| next == '\n'),
            ('\\', None | Some('"')) => {
                let prefix = &mut argument.get_or_insert_default().text;
                if is_escape(prefix, characters.as_str(), quote.is_some(), variables) {
                    prefix.extend(characters.next());
                } else {
                    prefix.push('\\');
                }
            }
            ('"' | '\'', None) => {
                quote = Some(character);
                argument.get_or_insert_default();
            }
            _ if quote == Some(character) => quote = None,
            _ => {
                let argument = argument.get_or_insert_default();
                if quote.is_none() && matches!(character, '{' | '}') {
                    argument.unquoted_braces.push(argument.text.len());
                }
                argument.text.push(character);
            }
        }
    }
    arguments.extend(argument);
    quote.map_or(Ok(arguments), |quote| Err(UnterminatedQuote(quote)))
}

/// Returns whether a backslash between `prefix`, the argument so far, and `rest`, the remaining input, escapes the next
/// character. Otherwise it is a path separator.
fn is_escape(prefix: &str, rest: &str, is_quoted: bool, variables: &[&str]) -> bool {
    let mut characters = rest.chars();
    let Some(next) = characters.next() else { return false };
    let after_next = characters.as_str();
    // A macro body can contain any text, so it is never treated as a path.
    let ends_path = |remainder: &str| starts_with_flag(remainder) && !prefix.contains(['=', '"']);
    match next {
        '\\' => {
            let starts_path = matches!(prefix, "" | "@" | "-I" | "/I") || is_output_flag(prefix);
            let starts_server = after_next.starts_with(|first: char| first.is_alphanumeric() || "?.".contains(first));
            !(starts_path && starts_server)
        }
        '"' => !(is_quoted && ends_path(after_next)),
        _ if is_quoted => false,
        ' ' | '\t' => !ends_path(rest),
        '{' => !variables.iter().any(|name| after_next.strip_prefix(name).is_some_and(|end| end.starts_with('}'))),
        _ => matches!(next, '\'' | '#' | '}'),
    }
}

fn is_output_flag(text: &str) -> bool {
    text.strip_prefix(['-', '/']).is_some_and(|name| ["Fo", "Fc", "Fh", "Fe", "Fd", "Fi"].contains(&name))
}

/// Returns whether `text` is blank, or is whitespace followed by a flag, a response file or a comment.
fn starts_with_flag(text: &str) -> bool {
    let trimmed = text.trim_start();
    let Some(word) = trimmed.split_whitespace().next() else { return true };
    let is_flag = super::find_flag(word).is_some();
    trimmed.len() < text.len() && (is_flag || word.starts_with("--") || word.starts_with(['@', '#']))
}

/// Splits a response file by the rules of a Windows command line, as DXC does: only double quotes group, and a
/// backslash is special only in a sequence that precedes a double quote. A line that starts with `#` is a comment.
pub(crate) fn split_response_file(text: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut argument = None::<String>;
    let mut is_quoted = false;
    let mut is_line_start = true;
    let mut backslash_count = 0;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '#' if is_line_start => _ = characters.find(|next| matches!(next, '\n' | '\r')),
            '"' => {
                let argument = argument.get_or_insert_default();
                argument.truncate(argument.len() - usize::div_ceil(backslash_count, 2));
                if backslash_count % 2 == 1 {
                    argument.push('"');
                } else {
                    is_quoted = !is_quoted;
                }
            }
            _ if character.is_ascii_whitespace() && !is_quoted => {
                arguments.extend(argument.take());
                is_line_start |= matches!(character, '\n' | '\r');
            }
            _ => argument.get_or_insert_default().push(character),
        }
        is_line_start &= argument.is_none();
        backslash_count = if character == '\\' { backslash_count + 1 } else { 0 };
    }
    arguments.extend(argument);
    arguments
}
