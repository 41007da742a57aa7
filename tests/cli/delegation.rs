//! How `hlslc` starts `hlslc-run`. These tests need no device.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::SHADER;
use crate::common::Project;

#[test]
fn missing_runner_program_is_diagnosed() {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = directory.path().join("hlslc").with_extension(std::env::consts::EXE_EXTENSION);
    std::fs::hard_link(env!("CARGO_BIN_EXE_hlslc"), &program).unwrap();
    let project = Project::new(&[("a.hlsl", SHADER)]);
    let run_program =
        |line: &str| Command::new(&program).args(line.split(' ')).current_dir(project.path("")).output().unwrap();
    assert!(run_program("-T ps_6_0 a.hlsl -Fo a.dxil").status.success());
    let output = run_program("run a.hlsl");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("hlslc-run"));
}

#[test]
fn runner_status_and_output_are_forwarded() {
    let project = Project::new(&[]);
    project.succeed("run --help").assert_contains("--buffer");
    project.fail("run missing.hlsl").assert_contains("missing.hlsl");
}

#[test]
fn runner_exits_when_the_compiler_is_killed() {
    // The diagnostic exceeds the capacity of a pipe, so the runner blocks while it writes to standard error.
    let project = Project::new(&[("a.hlsl", &format!("#error {}", "long ".repeat(100_000)))]);
    let mut child = project.command("run a.hlsl").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let mut stdout = child.stdout.take().unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    // Standard output reaches its end when every process that inherited it has exited.
    std::thread::spawn(move || sender.send(stdout.read_to_end(&mut Vec::new())));
    assert!(receiver.recv_timeout(Duration::from_millis(200)).is_err(), "the runner did not block");
    child.kill().unwrap();
    child.wait().unwrap();
    receiver.recv_timeout(Duration::from_secs(60)).expect("the runner is still running").unwrap();
}
