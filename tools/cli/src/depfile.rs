//! Formats the dependency rules that Make, Ninja and CMake read.

use hlslc_driver::Output;
use hlslc_driver::jobs::Command;

use crate::{Error, Result};

/// Selects the characters that must be escaped in a path.
#[derive(Clone, Copy, PartialEq)]
enum PathRole {
    /// A target as Ninja and CMake parse it.
    PlainTarget,
    MakeTarget,
    /// Make parses a first prerequisite that contains `=` as a target-specific variable.
    FirstPrerequisite,
    Prerequisite,
}

/// Formats the depfile that lists every file that `command` read to produce `output`.
pub fn format_depfile(command: &Command, output: &Output) -> Result<String> {
    let invocation = &command.invocation;
    let outputs = &invocation.outputs;
    let target = [&outputs.code, &outputs.header, &outputs.listing, &invocation.input].into_iter().flatten().next();
    let target = hlslc_driver::jobs::to_native_path(target.map_or("", String::as_str));
    let target = target.to_string_lossy();

    let mut prerequisites = String::new();
    for (index, file) in output.files.iter().chain(&command.extra_inputs).enumerate() {
        let role = if index == 0 { PathRole::FirstPrerequisite } else { PathRole::Prerequisite };
        prerequisites += if index == 0 { " " } else { " \\\n  " };
        prerequisites += &escape_path(&file.to_string_lossy(), role)?;
    }
    let make_target = escape_path(&target, PathRole::MakeTarget)?;
    let plain_target = escape_path(&target, PathRole::PlainTarget)?;
    let mut text = format!("{make_target}:{prerequisites}\n");
    // No spelling of `=` or `%` works in all three tools, so each gets a rule. To Make, the second one is a variable
    // assignment or a pattern rule without a recipe. Only Make can parse a target that contains `;`.
    if plain_target != make_target && !target.contains(';') {
        text += &format!("{plain_target}:{prerequisites}\n");
    }
    Ok(text)
}

fn escape_path(path: &str, role: PathRole) -> Result<String> {
    let mut escaped = String::new();
    for (index, character) in path.char_indices() {
        match (character, role) {
            ('\n' | '\r', _) => return Err(Error::LineBreakInDepfile(path.to_owned())),
            // Make has no escape for these two, but does not parse the result of a function as an operator.
            ('=', PathRole::MakeTarget | PathRole::FirstPrerequisite) => escaped += "$(firstword =)",
            (';', _) => escaped += "$(firstword \\;)",
            ('$', _) => escaped += "$$",
            // Make and Ninja both recognize a drive letter, so its colon is not escaped.
            (':', _) if index == 1 => escaped.push(':'),
            (' ' | '\t' | '#' | ':', _)
            | ('%', PathRole::MakeTarget)
            | ('|', PathRole::FirstPrerequisite | PathRole::Prerequisite) => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    Ok(escaped)
}
