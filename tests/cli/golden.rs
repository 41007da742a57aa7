//! `hlslc test`.

use super::LIT;
use crate::common::Project;

#[test]
fn golden_file_lifecycle() {
    let list = "-T ps_6_0 lit.hlsl -D MODE={0,1} -DGAIN=2\n-T ps_6_0 lit.hlsl -DMODE=2 -DGAIN=2 -spirv --fails\n";
    let project = Project::new(&[("jobs.txt", list), ("lit.hlsl", LIT), ("tint.h", "#define TINT 3")]);
    project.fail("test jobs.txt").assert_contains("missing golden file").assert_contains("3 failed");
    project.succeed("test jobs.txt --bless").assert_contains("3 blessed");
    project.succeed("test jobs.txt").assert_contains("3 passed");
    assert!(project.text("jobs.golden/lit.ps_6_0.spirv.golden").starts_with("lit.hlsl:4:12: error:"));

    project.write("tint.h", "#define TINT sin(c.x)");
    project
        .fail("test jobs.txt")
        .assert_contains("\n+")
        .assert_contains("Instructions:")
        .assert_contains("1 passed, 0 blessed, 2 failed");
    project.succeed("test jobs.txt --filter MODE=1 --bless").assert_contains("1 test: 0 passed, 1 blessed");
    project.fail("test jobs.txt --color always").assert_contains("\x1b[32m+").assert_contains("1 failed");

    project.write("jobs.txt", list.replace("{0,1}", "{1}"));
    project.fail("test jobs.txt").assert_contains("MODE=0.golden: golden file does not belong to any job");
    project.succeed("test jobs.txt --bless");
    assert_eq!(project.list("jobs.golden").len(), 3);
}

#[test]
fn bless_rejects_unexpected_status() {
    let list = "-T ps_6_0 lit.hlsl -DMODE=2 -DGAIN=2\n-T ps_6_0 lit.hlsl -DMODE=0 -DGAIN=2 --fails\n";
    let project = Project::new(&[("jobs.txt", list), ("lit.hlsl", LIT), ("tint.h", "#define TINT 3")]);
    project
        .fail("test jobs.txt --bless")
        .assert_contains("compilation failed")
        .assert_contains("compilation succeeded")
        .assert_contains("2 failed");
}

#[test]
fn a_small_change_gives_a_small_diff() {
    let steps: String = (1..=40).map(|step| format!("    x = sin(x) * {step}.5;\n")).collect();
    let source = |first: &str| {
        let jobs = "// hlslc: -T ps_6_0\n// hlslc: -T ps_6_0 -spirv";
        format!("{jobs}\nfloat main(float x : X) : SV_Target {{\n{first}\n{steps}return x; }}")
    };
    let project = Project::new(&[("shaders/a.hlsl", &source("")), ("shaders/no jobs.hlsl", "// A header.")]);
    project.succeed("test shaders --bless").assert_contains("2 blessed");
    project.write("shaders/a.hlsl", source("x = x * x;"));
    let diff = project.fail("test shaders").stdout;
    assert!(diff.lines().filter(|line| line.starts_with(['+', '-'])).count() < 40, "{diff}");
    assert_eq!(diff.matches("+1  a.hlsl").count(), 2, "{diff}");
}

#[test]
fn long_names_are_shortened() {
    let list = format!("-T ps_6_0 a.hlsl -D {}={{0,1}}", "LONG_".repeat(60));
    let project = Project::new(&[("jobs.txt", &list), ("a.hlsl", super::SHADER)]);
    project.succeed("test jobs.txt --bless").assert_contains("2 blessed");
    project.succeed("test jobs.txt").assert_contains("2 passed");
}
