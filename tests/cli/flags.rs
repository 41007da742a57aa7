//! Flag spellings, and errors for invalid flags.

use super::SHADER;
use crate::common;
use crate::common::Project;

#[test]
fn flag_spelling_does_not_affect_output() {
    let project = Project::new(&[
        ("a.hlsl", "float4 shade() : SV_Target { return VALUE; }"),
        ("outer.rsp", "# The profile.\n-T ps_6_0 @inner.rsp"),
        ("inner.rsp", "-E shade\r\n-D \"VALUE=1 + 2\""),
    ]);
    let expected = project.compile("-T ps_6_0 -E shade -D VALUE=3 -HV 2021 a.hlsl");
    let absolute = format!("/T ps_6_0 /E shade /D VALUE=3 '{}'", project.path("a.hlsl").display());
    let lines = [
        "/Tps_6_0 /Eshade /DVALUE=3 a.hlsl",
        "a.hlsl '' '-HV 2021' '-T ps_6_0' -Eshade -DVALUE=3 -nologo -Vd",
        "@outer.rsp a.hlsl",
        &absolute,
    ];
    for line in lines {
        assert_eq!(project.compile(line), expected, "{line}");
    }
    assert_ne!(project.compile("-T ps_6_0 -E shade -D VALUE a.hlsl"), expected);
}

#[test]
fn invalid_command_lines_are_diagnosed() {
    let project = Project::new(&[("a.hlsl", SHADER), ("loop.rsp", "@loop.rsp")]);
    let cases = [
        ("a.hlsl", "no target profile"),
        ("-T ps_6_0", "no input file"),
        ("-T ps_6_0 b.hlsl", "cannot find source file 'b.hlsl'"),
        ("-T ps_6_0 a.hlsl b.hlsl", "multiple input files"),
        ("@loop.rsp", "nesting depth"),
    ];
    for (line, message) in cases {
        project.fail(line).assert_contains(message);
    }
}

#[test]
fn warnings_follow_the_flags() {
    let project = Project::new(&[("a.hlsl", "float main(float4 c : COLOR) : SV_Target { return c; }")]);
    let line = |flags| format!("-T ps_6_0 a.hlsl -Fo a.dxil {flags}");
    project.succeed(&line("")).assert_contains("a.hlsl:1:51: warning:").assert_contains("[-Wconversion]");
    project.fail(&line("-WX")).assert_contains("a.hlsl:1:51: error:");
    project.fail(&line("-Werror=conversion"));
    project.succeed(&line("-WX -Wno-error=conversion")).assert_contains("warning:");
    for flags in ["-Wno-conversion -WX", "-no-warnings"] {
        assert_eq!(project.succeed(&line(flags)).stderr, "");
    }
}

#[test]
fn diagnostic_formats() {
    let project = Project::new(&[("a.hlsl", "#define BAD missing\nfloat4 main() : SV_Target { return BAD; }")]);
    let plain = project.fail("-T ps_6_0 a.hlsl -Fe log.txt").stderr;
    assert!(plain.starts_with("a.hlsl:2:36: error: ") && !plain.contains('\x1b'), "{plain}");
    assert_eq!(project.text("log.txt"), plain);
    project.fail("-T ps_6_0 a.hlsl --color always").assert_contains("\x1b[");
    project.fail("-T ps_6_0 a.hlsl -fdiagnostics-format=msvc").assert_contains("a.hlsl(2,36): error: ");

    let json: serde_json::Value =
        serde_json::from_str(&project.fail("-T ps_6_0 a.hlsl --diagnostics json").stderr).unwrap();
    assert_eq!((&json["severity"], &json["file"], &json["line"]), (&"error".into(), &"a.hlsl".into(), &2.into()));
    assert_eq!(json["notes"][0]["line"], 1);
    assert_eq!(json["rendered"], plain);
    assert_eq!([&json["range"]["start"]["column"], &json["range"]["end"]["column"]], [36, 39]);

    project.write("b.hlsl", "float4 main() : SV_Target { return 1 }");
    let json: serde_json::Value =
        serde_json::from_str(&project.fail("-T ps_6_0 b.hlsl --diagnostics json").stderr).unwrap();
    assert_eq!((&json["fix"]["replacement"], &json["fix"]["range"]["start"]["column"]), (&";".into(), &37.into()));
}

#[test]
fn help_and_version() {
    let project = Project::new(&[]);
    project.succeed("--help").assert_contains("-fvk-use-dx-layout").assert_contains("hlslc build");
    project.succeed("--version").assert_contains(env!("CARGO_PKG_VERSION"));
    project.succeed("build --help").assert_contains("--watch");
    project.succeed("test --help").assert_contains("--bless");
}

/// Set `BLESS=1` to regenerate the flag tables in `docs/compatibility.md`.
#[test]
fn the_manual_lists_every_flag() {
    const PAGE: &str = "docs/compatibility.md";
    let page = common::read_file(PAGE);
    let expected =
        page[..page.find("### Outputs").unwrap()].to_owned() + hlslc_driver::format_flag_reference().trim_end() + "\n";
    if std::env::var_os("BLESS").is_some() {
        return std::fs::write(common::resolve_path(PAGE), expected).unwrap();
    }
    assert!(page == expected, "{PAGE} is out of date; run this test with BLESS=1");
}
