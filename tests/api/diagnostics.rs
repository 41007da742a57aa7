//! The ranges and fixes of diagnostics.

use hlslc::{Diagnostic, SourceRange};

use crate::common::expect_error;

fn collect_diagnostics(source: &str) -> Vec<Diagnostic> {
    expect_error(source, "-T lib_6_6").diagnostics
}

/// Returns the byte range of `range` in `source`.
fn to_byte_range(source: &str, range: &SourceRange) -> std::ops::Range<usize> {
    let [start, end] = [&range.start, &range.end].map(|location| {
        let earlier_lines = source.split_inclusive('\n').take(location.line as usize - 1);
        earlier_lines.map(str::len).sum::<usize>() + location.column as usize - 1
    });
    start..end
}

#[test]
fn range_covers_the_expression() {
    for (statement, expected) in [
        ("(s.x + 1) * s;", "(s.x + 1) * s"),
        ("s +\n get();", "s +\n get()"),
        ("max(s, (s.x));", "max(s, (s.x))"),
        ("get() = -s.x;", "get() = -s.x"),
        ("s + ID(1);", "s + ID(1)"),
        ("s.x + undeclared(1);", "undeclared"),
        ("s.absent(1);", "absent"),
        ("s.x.yz + 1;", "yz"),
    ] {
        let source = format!("#define ID(x) x\nstruct S {{ float x; }}; float get(); void f(S s) {{ {statement} }}");
        let diagnostic = &collect_diagnostics(&source)[0];
        assert_eq!(&source[to_byte_range(&source, diagnostic.range.as_ref().unwrap())], expected);
        let first_line_length = expected.lines().next().unwrap().len();
        assert_eq!(diagnostic.rendered.matches('^').count(), first_line_length, "{diagnostic}");
    }
}

#[test]
fn fixes_and_suggestions_repair_the_source() {
    let mut source = "struct S { float value; }\nfloat f(S s) {\n  return s.valeu\n}".to_owned();
    let diagnostics = collect_diagnostics(&source);
    let fixes = [&diagnostics[1].fix, &diagnostics[2].suggestion, &diagnostics[0].fix];
    for fix in fixes.map(|fix| fix.as_ref().unwrap()) {
        source.replace_range(to_byte_range(&source, &fix.range), &fix.replacement);
    }
    assert_eq!(source, "struct S { float value; };\nfloat f(S s) {\n  return s.value;\n}");
    assert_eq!(diagnostics[2].fix, None);
}

#[test]
fn hidden_location_has_no_fix() {
    for source in ["#line 40\nint f() { return 1 }", "#define RETURN return 1\nint f() { RETURN }"] {
        assert_eq!(collect_diagnostics(source)[0].fix, None, "{source}");
    }
}
