//! Formats diagnostics as selected by `--diagnostics`.

use std::io::IsTerminal;

use hlslc_driver::{Diagnostic, DiagnosticFormat, Fix, Location, Severity, SourceRange};
use serde_json::{Value, json};

/// Returns whether diagnostics use color, given the `--color` flag in `choice`. Respects `NO_COLOR` and `TERM`.
pub fn should_use_color(choice: Option<bool>) -> bool {
    let stderr = std::io::stderr();
    choice.unwrap_or_else(|| {
        stderr.is_terminal() && anstream::AutoStream::choice(&stderr) != anstream::ColorChoice::Never
    })
}

pub fn format_diagnostics(diagnostics: &[Diagnostic], format: DiagnosticFormat) -> String {
    diagnostics.iter().map(|diagnostic| format_diagnostic(diagnostic, format)).collect()
}

pub fn format_diagnostic(diagnostic: &Diagnostic, format: DiagnosticFormat) -> String {
    match format {
        DiagnosticFormat::Json => format!("{}\n", to_json(diagnostic)),
        DiagnosticFormat::Msvc => diagnostic.to_msvc_string(),
        DiagnosticFormat::Text => diagnostic.rendered.clone(),
    }
}

pub fn to_json(diagnostic: &Diagnostic) -> Value {
    let mut value = build_json_message(&diagnostic.message, diagnostic.location.as_ref());
    value["severity"] = json!(if diagnostic.severity == Severity::Error { "error" } else { "warning" });
    value["warning"] = json!(diagnostic.warning);
    value["range"] = json!(diagnostic.range.as_ref().map(build_json_range));
    value["fix"] = json!(diagnostic.fix.as_ref().map(build_json_fix));
    value["suggestion"] = json!(diagnostic.suggestion.as_ref().map(build_json_fix));
    value["notes"] =
        diagnostic.notes.iter().map(|note| build_json_message(&note.message, note.location.as_ref())).collect();
    value["rendered"] = json!(diagnostic.rendered);
    value
}

fn build_json_message(message: &str, location: Option<&Location>) -> Value {
    json!({
        "message": message,
        "file": location.map(|location| &location.file),
        "line": location.map(|location| location.line),
        "column": location.map(|location| location.column),
    })
}

fn build_json_range(SourceRange { start, end }: &SourceRange) -> Value {
    json!({
        "start": { "line": start.line, "column": start.column },
        "end": { "line": end.line, "column": end.column },
    })
}

fn build_json_fix(fix: &Fix) -> Value {
    json!({ "range": build_json_range(&fix.range), "replacement": fix.replacement })
}
