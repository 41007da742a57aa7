//! Normalizes disassembly listings so that their diffs are minimal.
//!
//! A listing numbers its values sequentially, so inserting one instruction would change every following line. This
//! module instead names each value after a hash of its defining instruction.

use std::fmt::Write;

use hlslc_support::Map;

use super::tracking::compute_digest;

/// Number of operand levels hashed into a name. More levels distinguish more values but propagate changes further.
const HASH_DEPTH: usize = 2;

/// Splits `line` into pairs of text and a value name (`%12`, `%load_3`, `!4`), ignoring string literals. The last name
/// may be empty.
fn split_at_value_names(mut line: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let mut in_string = false;
        let start = line.bytes().position(|byte| {
            in_string ^= byte == b'"';
            !in_string && matches!(byte, b'%' | b'!')
        });
        let (text, rest) = line.split_at(start.unwrap_or(line.len()));
        let letters = rest.bytes().skip(1).take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
        let name;
        (name, line) = rest.split_at(letters.count() + usize::from(start.is_some()));
        (!text.is_empty() || !name.is_empty()).then_some((text, name))
    })
}

/// Returns the value name that `line` defines and the text after ` = `.
fn parse_definition(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.trim_start().split_once(" = ")?;
    (split_at_value_names(name).next()? == ("", name)).then_some((name, rest))
}

/// Renames the values defined by the lines that satisfy `should_rename`. Each must be defined only once in `lines`.
fn rename_values(lines: &mut [String], should_rename: fn(&str) -> bool) {
    let defining = lines.iter().enumerate().filter(|(_, line)| should_rename(line));
    let definitions: Vec<_> = defining.filter_map(|(index, line)| Some((index, parse_definition(line)?))).collect();
    let mut hashes: Map<&str, u64> = definitions.iter().map(|&(_, (name, _))| (name, 0)).collect();
    for _ in 0..=HASH_DEPTH {
        let step = |hash: u64, (text, name): (&str, &str)| compute_digest((hash, text, hashes.get(name).ok_or(name)));
        let hash = |&(index, (name, body)): &(usize, (_, _))| {
            // Labels have no operands, so hash the following instruction instead.
            let next = if is_label(&lines[index]) { lines.get(index + 1) } else { None };
            (name, split_at_value_names(next.map_or(body, String::as_str)).fold(0, step))
        };
        hashes = definitions.iter().map(hash).collect();
    }
    let mut names = Map::default();
    let mut uses = Map::default();
    for &(_, (name, body)) in &definitions {
        let operation = body.trim_start_matches("Op").split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or("");
        let stem = if operation.is_empty() { "node" } else { operation };
        let mut stable = format!("{}{}_{:03x}", &name[..1], stem.to_lowercase(), hashes[name] % 0x1000);
        let count: &mut u32 = uses.entry(stable.clone()).or_default();
        *count += 1;
        if *count > 1 {
            _ = write!(stable, "_{count}");
        }
        names.insert(name.to_owned(), stable);
    }
    for line in lines {
        *line = split_at_value_names(line)
            .flat_map(|(text, name)| [text, names.get(name).map_or(name, String::as_str)])
            .collect();
    }
}

fn is_label(line: &str) -> bool {
    line.ends_with("= OpLabel") || line.ends_with("= label")
}

/// Returns `listing` with stable value names and without the hash lines, which change with every edit.
pub fn normalize_listing(listing: &str) -> String {
    let is_volatile =
        |line: &&str| ["; shader hash", "; shader debug name"].iter().any(|start| line.starts_with(start));
    let mut in_function = false;
    // Indent only the lines inside function bodies.
    let normalize_line = |line: &str| {
        let line = line.trim_start();
        in_function &= line != "}" && line != "OpFunctionEnd";
        let indent = if in_function && !line.is_empty() { "  " } else { "" };
        in_function |= line.starts_with("define ") || line.contains("= OpFunction ");
        match line.strip_prefix("; <label>:") {
            Some(number) => format!("{indent}%{number} = label"),
            None => format!("{indent}{line}"),
        }
    };
    let mut lines: Vec<String> = listing.lines().filter(|line| !is_volatile(line)).map(normalize_line).collect();
    // DXIL numbers the values of each function from zero.
    lines
        .split_inclusive_mut(|line| line == "}")
        .for_each(|function| rename_values(function, |line| line.starts_with("  %")));
    rename_values(&mut lines, |line| line.starts_with('!') && line[1..].starts_with(|c: char| c.is_ascii_digit()));
    lines.join("\n") + "\n"
}

/// Counts the instructions in `text`, which is the output of [`normalize_listing`].
pub fn count_instructions(text: &str) -> usize {
    let is_instruction = |line: &&str| line.starts_with("  ") && !is_label(line) && !line.contains("Line ");
    // Skip the leading warnings, which also contain indented lines.
    let code = text.lines().skip_while(|line| !line.starts_with("define ") && !line.contains("= OpFunction "));
    code.filter(is_instruction).count()
}
