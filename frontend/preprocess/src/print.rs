//! Prints preprocessed output for `-P`.

use crate::expand::quote_string;
use crate::lexer::lex_first_token;
use crate::{Kind, Unit};

/// Maximum line gap that is printed as newlines. A larger gap emits a `#line` directive.
const MAX_LINE_GAP: u32 = 8;

/// Returns the preprocessed source of `unit`. The text compiles to the same code, with diagnostics at the original
/// lines.
pub fn print_unit(unit: &Unit) -> String {
    let mut text = String::new();
    let mut file = "";
    let mut line = 0;
    let mut previous = "";
    let mut pair = String::new();
    for token in unit.tokens.iter().filter(|token| token.kind != Kind::End) {
        let Some(position) = unit.map.resolve_position(token.span) else { continue };
        let spelling = token.get_spelling(&unit.names);
        let needs_separate_line = token.kind == Kind::Pragma || previous.starts_with("#pragma");
        // Line numbers can decrease: macro arguments may be on later lines than the body tokens that follow them.
        let starts_line = position.name != file || position.line > line || needs_separate_line;
        if !starts_line {
            pair.clear();
            pair.extend([previous, spelling]);
            let would_merge = lex_first_token(&pair).1 != previous;
            text.push_str(if token.has_leading_space() || would_merge { " " } else { "" });
        } else if position.name == file && (line + 1..=line + MAX_LINE_GAP).contains(&position.line) {
            text.extend((line..position.line).map(|_| '\n'));
        } else {
            text += &format!(
                "{}#line {} {}\n",
                if text.is_empty() { "" } else { "\n" },
                position.line,
                quote_string(position.name)
            );
        }
        if starts_line {
            text.extend((1..position.column.min(100)).map(|_| ' '));
            (file, line) = (position.name, position.line);
        }
        text.push_str(spelling);
        previous = spelling;
    }
    text + "\n"
}
