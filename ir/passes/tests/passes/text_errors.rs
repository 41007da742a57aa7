//! Errors of the IR text parser. File tests for the passes are in `tests/filetests/passes`.

use hlslc_ir::Module;

#[test]
fn parse_error_has_line_number() {
    let cases = [
        ("  %0: u32 = Add %7, 1u32\n", "line 2:"),
        ("  %0: u32 = Add 1.0f32, 1u32\n  %1 = Return _\n", "line 4: %0:"),
        ("  %0 = Exit %0\n", "line 3: %0:"),
        ("  %0 = Return u32x2{1u32}\n", "line 2:"),
    ];
    for (body, expected) in cases {
        let error = format!("function f() -> void {{\n{body}}}\n").parse::<Module>().err().unwrap();
        assert!(error.starts_with(expected), "{error}");
    }
}
