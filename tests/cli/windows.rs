//! Outputs on Windows: files that another process has open, and devices.

use std::fs::File;
use std::io::Read;
use std::os::windows::fs::OpenOptionsExt;

use super::SHADER;
use crate::common::Project;

const FILE_SHARE_READ: u32 = 1;
const FILE_SHARE_WRITE: u32 = 2;
const FILE_SHARE_DELETE: u32 = 4;

const COMPILE_LINE: &str = "-T ps_6_0 a.hlsl -Fo out/a.dxil";

/// Creates a project whose output contains `old_contents`, and opens that output for reading with `share_mode`.
fn open_output(old_contents: &str, share_mode: u32) -> (Project, File) {
    let project = Project::new(&[("a.hlsl", SHADER), ("jobs.txt", COMPILE_LINE), ("out/a.dxil", old_contents)]);
    let reader = File::options().read(true).share_mode(share_mode).open(project.path("out/a.dxil")).unwrap();
    (project, reader)
}

#[track_caller]
fn assert_output_is_current(project: &Project) {
    assert_eq!(project.read("out/a.dxil"), project.compile("-T ps_6_0 a.hlsl"));
    assert!(!project.list("out").iter().any(|name| name.ends_with(".tmp")));
}

#[test]
fn output_with_delete_sharing_is_replaced() {
    for share_mode in [FILE_SHARE_READ | FILE_SHARE_DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE] {
        let (project, reader) = open_output("old", share_mode);
        project.succeed(COMPILE_LINE);
        assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
        assert_output_is_current(&project);
    }
}

#[test]
fn output_with_write_sharing_is_overwritten() {
    for (line, old_size) in [(COMPILE_LINE, 1), (COMPILE_LINE, 100_000), ("build jobs.txt", 1)] {
        let (project, mut reader) = open_output(&"x".repeat(old_size), FILE_SHARE_READ | FILE_SHARE_WRITE);
        project.succeed(line);
        assert_output_is_current(&project);
        let mut contents = Vec::new();
        reader.read_to_end(&mut contents).unwrap();
        assert_eq!(contents, project.read("out/a.dxil"));
    }
}

#[test]
fn output_with_only_read_sharing_is_preserved() {
    let (project, reader) = open_output("old", FILE_SHARE_READ);
    for line in [COMPILE_LINE, "build jobs.txt"] {
        project.fail(line).assert_contains("cannot write").assert_contains("(os error 32)");
        assert_eq!(project.text("out/a.dxil"), "old");
    }
    drop(reader);
    project.succeed("build jobs.txt").assert_contains("1 compiled");
    assert_output_is_current(&project);
}

#[test]
fn output_is_replaced_after_its_reader_closes_it() {
    let (project, reader) = open_output("old", FILE_SHARE_READ);
    let mut child = project.command(COMPILE_LINE).spawn().unwrap();
    // The third file is the backup, which is created after the first rename has failed.
    while project.list("out").len() < 3 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    drop(reader);
    assert!(child.wait().unwrap().success());
    assert_output_is_current(&project);
}

#[test]
fn null_device_discards_outputs() {
    let project = Project::new(&[("a.hlsl", SHADER), ("bad.hlsl", "float4 main(")]);
    for name in ["NUL", "nul", r".\NUL", r"\\.\NUL"] {
        let output = project.succeed(&format!("-T ps_6_0 a.hlsl -Fo '{name}' -Fc '{name}'"));
        assert_eq!(output.stdout, "", "{name}");
    }
    project.fail("-T ps_6_0 bad.hlsl -Fo NUL").assert_contains("error:");
    assert_eq!(project.list(""), ["a.hlsl", "bad.hlsl"]);
    project.write("jobs.txt", "-T ps_6_0 a.hlsl -Fo NUL\n-T ps_6_0 a.hlsl -Od -Fo NUL");
    project.succeed("build jobs.txt").assert_contains("2 compiled");
}
