//! Formats the flag table as `--help` text and as Markdown.

use super::{Flag, FlagAction, GROUPS};

/// The flags displayed with two dashes: hlslc's extensions, and the flags that DXC spells that way.
const LONG_FLAGS: [&str; 7] = ["help", "version", "emit", "wgpu", "diagnostics", "color", "keep-unused-resources"];
const USAGE_COLUMN: usize = 30;

pub(super) fn format_flag_name(name: &str) -> String {
    format!("{}{name}", if LONG_FLAGS.contains(&name) { "--" } else { "-" })
}

pub(super) fn format_usage(flag: &Flag) -> String {
    flag.iter_names().map(format_flag_name).collect::<Vec<_>>().join(", ") + flag.split_usage().1
}

/// Formats the flags that have an effect, for `--help`.
pub fn format_help() -> String {
    let mut text = String::new();
    for group in
        GROUPS.iter().filter(|group| matches!(group.flags[0].action, FlagAction::Switch(_) | FlagAction::Set(_)))
    {
        text += &format!("\n{}:\n", group.title);
        for flag in group.flags {
            let usage = format_usage(flag);
            let gap = if usage.len() < USAGE_COLUMN { String::new() } else { format!("\n  {:USAGE_COLUMN$}", "") };
            text += &format!("  {usage:USAGE_COLUMN$}{gap}{}\n", flag.help);
        }
    }
    text
}

/// Formats all flags as Markdown tables: effective flags, ignored flags and unsupported flags.
pub fn format_flag_reference() -> String {
    let mut text = String::new();
    for group in &GROUPS {
        let column = match group.flags[0].action {
            FlagAction::Switch(_) | FlagAction::Set(_) => "Effect",
            FlagAction::Ignore => "Reason it is ignored",
            FlagAction::Reject => "Reason or alternative",
        };
        text += &format!("### {}\n\n| Flag | {column} |\n|---|---|\n", group.title);
        text.extend(group.flags.iter().map(|flag| format!("| `{}` | {} |\n", format_usage(flag), flag.help)));
        text.push('\n');
    }
    text
}
