//! No command loses a file or leaves a temporary file behind.

use std::process::Stdio;

use super::SHADER;
use crate::common::Project;

fn create_project() -> Project {
    Project::new(&[
        ("a.hlsl", &format!("#include \"common.h\"\n{SHADER}")),
        ("b.hlsl", SHADER),
        ("common.h", "// Header."),
        ("flags.rsp", "-T ps_6_0"),
        ("private.bin", "data"),
    ])
}

fn read_inputs(project: &Project) -> [String; 5] {
    ["a.hlsl", "b.hlsl", "common.h", "flags.rsp", "private.bin"].map(|name| project.text(name))
}

#[test]
fn compile_does_not_overwrite_inputs() {
    let project = create_project();
    let expected = read_inputs(&project);
    for flags in [
        "-Fo ./a.hlsl",
        "-Fh common.h",
        "-Fe a.hlsl -T ps_6_0 -enable-16bit-types",
        "-M -MF flags.rsp",
        "-setprivate private.bin -Fc private.bin",
        "-P -Fi a.hlsl",
    ] {
        project.fail(&format!("@flags.rsp a.hlsl {flags}")).assert_contains("would overwrite an input");
    }
    project.fail("-P b.hlsl a.hlsl").assert_contains("-P would overwrite 'b.hlsl'");
    project.succeed("-P expanded.hlsl a.hlsl");
    project.succeed("-P expanded.hlsl a.hlsl");
    project.fail("@flags.rsp a.hlsl -Fo out -Fc ./out").assert_contains("multiple outputs");
    assert_eq!(read_inputs(&project), expected);
}

#[test]
fn build_does_not_overwrite_inputs_of_other_jobs() {
    let project = create_project();
    let expected = read_inputs(&project);
    // The first job is compiled first, before the second one has read its include.
    project.write("long.hlsl", format!("{SHADER}{}", "\n".repeat(1000)));
    for output in ["common.h", "a.hlsl", "flags.rsp", "jobs.txt"] {
        project.write("jobs.txt", format!("-T ps_6_0 long.hlsl -Fh {output}\n@flags.rsp a.hlsl -Fo a.dxil"));
        project
            .fail("build jobs.txt -j1 --force")
            .assert_contains("would overwrite an input")
            .assert_contains("1 failed");
        assert_eq!(read_inputs(&project), expected);
    }
    project.write("old.h", "// Not an input.");
    project.write("jobs.txt", "-T ps_6_0 b.hlsl -Fh old.h");
    project.succeed("build jobs.txt");
    assert!(project.text("old.h").contains("g_main"));
    project.succeed("build jobs.txt").assert_contains("1 up to date");
}

#[cfg(unix)]
#[test]
fn symbolic_links_do_not_hide_conflicts() {
    let project = create_project();
    std::os::unix::fs::symlink(".", project.path("alias")).unwrap();
    project.fail("@flags.rsp a.hlsl -Fo alias/common.h").assert_contains("would overwrite an input");
    project.write("jobs.txt", "@flags.rsp a.hlsl -Fo new/out\n@flags.rsp b.hlsl -Fo alias/new/out");
    project.fail("build jobs.txt").assert_contains("is written by both");
}

#[cfg(unix)]
#[test]
fn temporary_files_of_killed_compiles_are_removed() {
    let project = create_project();
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    project.write("out/keep", "");
    project.write("jobs.txt", "@flags.rsp b.hlsl -Fo out/b");
    let count_temporary_files = || project.list("out").iter().filter(|name| name.ends_with(".tmp")).count();
    for line in ["@flags.rsp a.hlsl -Fo out/a", "build jobs.txt --force"] {
        // The compile blocks on the pipe after it has staged `out/a`.
        let mut child = project.command("@flags.rsp a.hlsl -Fo out/a -Fh pipe").spawn().unwrap();
        while count_temporary_files() == 0 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        project.succeed(line);
        let live_count = count_temporary_files();
        child.kill().unwrap();
        child.wait().unwrap();
        project.succeed(line);
        assert_eq!((live_count, count_temporary_files()), (1, 0), "{line}");
    }
}

#[test]
fn closed_pipe_is_not_an_error() {
    let project = create_project();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(project.command("@flags.rsp a.hlsl").stdout(Stdio::from(writer)).status().unwrap().success());
}

#[test]
fn bless_removes_only_its_own_files() {
    let project = create_project();
    project.write("golden/foreign.golden", "Written by another tool.");
    project.write("first.txt", "-T ps_6_0 a.hlsl -D N={0,1}");
    project.write("second.txt", "-T ps_6_0 b.hlsl");
    project.succeed("test first.txt --golden golden --bless");
    project.succeed("test second.txt --golden golden --bless");
    project.write("first.txt", "-T ps_6_0 a.hlsl -D N={1}");
    project.succeed("test first.txt --golden golden --bless");
    let expected = ["a.ps_6_0.dxil.N=1.golden", "b.ps_6_0.dxil.golden", "foreign.golden", "hlslc-manifest.json"];
    assert_eq!(project.list("golden"), expected);

    project.write("third.txt", "-T ps_6_0 b.hlsl -Od");
    project.fail("test third.txt --golden golden --bless").assert_contains("another job list");
    project.succeed("test second.txt --golden golden");
}
