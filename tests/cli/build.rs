//! `hlslc build`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{LIT, SHADER};
use crate::common::Project;

const LIST: &str = "# Permutations.
-T ps_6_0 lit.hlsl -I inc -D MODE={0,1} -DGAIN={2,3} -Fo 'out/lit {MODE}_{GAIN}.dxil'

-T vs_6_0 -E vertex lit.hlsl -I inc -D MODE=0 -DGAIN=2 -spirv -Zi -Fo out/vertex.spv  # One job.
-T ps_6_0 plain.hlsl -Fo out/plain.dxil
";

fn create_project() -> Project {
    let plain = "float4 main() : SV_Target { return 1; }";
    Project::new(&[
        ("s/jobs.txt", LIST),
        ("s/lit.hlsl", LIT),
        ("s/inc/tint.h", "#define TINT 0.5"),
        ("s/plain.hlsl", plain),
    ])
}

#[test]
fn each_output_has_the_bytes_of_a_single_compile() {
    let project = create_project();
    let compile_alone = |flags: &str| {
        let mut command = project.command(&format!("lit.hlsl -I inc {flags} -Fo ../alone"));
        assert!(command.current_dir(project.path("s")).status().unwrap().success());
        project.read("alone")
    };
    for threads in [1, 4] {
        project.succeed(&format!("build s/jobs.txt --force -j {threads}")).assert_contains("6 jobs: 6 compiled");
        for (mode, gain) in [(0, 2), (0, 3), (1, 2), (1, 3)] {
            let listed = project.read(&format!("s/out/lit {mode}_{gain}.dxil"));
            assert_eq!(listed, compile_alone(&format!("-T ps_6_0 -D MODE={mode} -DGAIN={gain}")));
        }
    }
    project.write("s/jobs.txt", "lit.hlsl -I inc -T vs_6_0 -E vertex -DMODE=0 -DGAIN=2 -spirv -Zi -Fo v");
    project.succeed("build s/jobs.txt");
    assert_eq!(project.read("s/v"), compile_alone("-T vs_6_0 -E vertex -DMODE=0 -DGAIN=2 -spirv -Zi"));
}

#[test]
fn only_affected_jobs_are_rebuilt() {
    let project = create_project();
    let expect_compiled =
        |count: usize| _ = project.succeed("build s/jobs.txt").assert_contains(&format!("6 jobs: {count} compiled"));
    expect_compiled(6);
    expect_compiled(0);
    project.write("s/inc/tint.h", "#define TINT 0.5");
    expect_compiled(0);
    project.write("s/inc/tint.h", "#define TINT 0.7");
    expect_compiled(5);
    // A new file hides the one that was included.
    project.write("s/tint.h", "#define TINT 0.9");
    expect_compiled(5);
    project.write("s/jobs.txt", LIST.replace("plain.hlsl", "plain.hlsl -Od"));
    expect_compiled(1);
    std::fs::remove_file(project.path("s/out/vertex.spv")).unwrap();
    project.write("s/out/plain.dxil", "damaged");
    expect_compiled(2);
    project.write("s/out/.jobs.txt.hlslc-state", "[1, [], [[");
    expect_compiled(6);
}

#[test]
fn errors_are_deduplicated_and_other_jobs_continue() {
    let project = create_project();
    project.write("s/jobs.txt", LIST.replace("{0,1}", "{0,1,2}"));
    for summary in ["6 compiled, 0 up to date, 2 failed", "0 compiled, 6 up to date, 2 failed"] {
        let printed = project.fail("build s/jobs.txt");
        printed
            .assert_contains(summary)
            .assert_contains("in 2 jobs, all with MODE=2")
            .assert_contains("jobs.txt:2: lit.hlsl -T ps_6_0 MODE=2 GAIN=3");
        assert_eq!(printed.stderr.matches("error:").count(), 1);
    }
    let json: serde_json::Value =
        serde_json::from_str(&project.fail("build s/jobs.txt --diagnostics json").stderr).unwrap();
    assert_eq!((&json["line"], json["jobs"].as_array().unwrap().len()), (&4.into(), 2));
}

#[test]
fn directory_build_reads_job_comments() {
    let project = create_project();
    let jobs =
        "// Lighting.\n\n// hlslc: -T ps_6_0 -I inc -DMODE=0 -DGAIN={1,2} -Fo out/{GAIN}\n// hlslc: -T ps_6_0 --fails";
    project.write("s/lit.hlsl", format!("{jobs}\n{LIT}"));
    project.succeed("build s").assert_contains("2 jobs: 2 compiled");
    project
        .succeed("build s --print-jobs --filter GAIN=2")
        .assert_contains("-T ps_6_0 -I inc -DMODE=0 -DGAIN=2 -Fo out/2 lit.hlsl\n");
    assert_ne!(project.read("s/out/1"), project.read("s/out/2"));
    project.succeed("test s --bless").assert_contains("3 blessed");
}

#[test]
fn job_list_errors_have_line_numbers() {
    let project = create_project();
    let too_many = format!("-T ps_6_0 lit.hlsl {}", "-DA={0,1} ".repeat(70));
    let cases = [
        ("-T ps_6_0 lit.hlsl -D MODE={0,1} -Fo out", "'out' is written by both"),
        ("-T ps_6_0 lit.hlsl -Fo a/../out -Fh ./out", "is written by both"),
        ("-T ps_6_0 lit.hlsl -D 'MODE={0,1}' -Fo out{MODE}", "undefined permutation variable"),
        ("-T ps_6_0 'lit.hlsl", "missing terminating"),
        ("-T ps_6_0 -Fo out", "no input file"),
        ("-T ps_6_0 lit.hlsl -sprv", "did you mean"),
        (&too_many, "permutations"),
    ];
    for (line, message) in cases {
        project.write("s/jobs.txt", format!("\n{line}\n"));
        project.fail("build s/jobs.txt").assert_contains("jobs.txt:2: ").assert_contains(message);
    }
}

#[test]
fn watch_rebuilds_after_each_kind_of_change() {
    let shader = |name| format!("// hlslc: -T ps_6_0 @flags.rsp -Fo out/{name}\n#include \"sub/v.h\"\n{SHADER}");
    let project = Project::new(&[("s/a.hlsl", &shader("a")), ("s/flags.rsp", "-I ../inc"), ("inc/sub/v.h", "")]);
    let mut child = project.command("build s --watch").stdout(Stdio::piped()).spawn().unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let read_summary = || receiver.recv_timeout(std::time::Duration::from_secs(60)).unwrap_or_default();
    let mut summaries = vec![read_summary()];
    let new_shader = shader("b");
    for (path, text) in [("inc/sub/v.h", "//"), ("s/flags.rsp", "-I ../inc -Od"), ("s/b.hlsl", &new_shader)] {
        project.write("new", text);
        // Wine rejects the rename while the watcher is reading the destination.
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
        while let Err(error) = std::fs::rename(project.path("new"), project.path(path)) {
            assert!(std::time::Instant::now() < deadline, "{error}");
        }
        summaries.push(read_summary());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(summaries.iter().all(|summary| summary.contains(": 1 compiled")), "{summaries:?}");
    assert!(summaries[3].starts_with("2 jobs"), "{summaries:?}");
}

#[test]
fn new_include_in_another_case_invalidates_job() {
    let source = "#include \"Sub/Value.h\"\nfloat4 main() : SV_Target { return VALUE; }";
    let flags = "-T ps_6_0 -I first -I second a.hlsl";
    let list = format!("{flags} -Fo out");
    let project = Project::new(&[("jobs.txt", &list), ("a.hlsl", source), ("second/sub/value.h", "#define VALUE 1")]);
    project.succeed("build jobs.txt");
    project.succeed("build jobs.txt").assert_contains("1 up to date");
    project.write("first/SUB/value.h", "#define VALUE 2");
    project.succeed("build jobs.txt");
    assert_eq!(project.read("out"), project.compile(flags));
}

#[cfg(unix)]
#[test]
fn interrupted_build_keeps_finished_jobs() {
    let list = "-T ps_6_0 a.hlsl -Fo first\n-T ps_6_0 a.hlsl -Fo second";
    let project = Project::new(&[("jobs.txt", list), ("a.hlsl", SHADER)]);
    assert!(std::process::Command::new("mkfifo").arg(project.path("second")).status().unwrap().success());
    let mut child = project.command("build jobs.txt -j1").spawn().unwrap();
    // The second job blocks on the pipe.
    while !std::fs::read_to_string(project.path(".jobs.txt.hlslc-state")).is_ok_and(|state| state.contains("first")) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    std::fs::remove_file(project.path("second")).unwrap();
    project.succeed("build jobs.txt").assert_contains("1 compiled, 1 up to date");
}

#[test]
fn command_line_flags_apply_to_every_job() {
    let project = Project::new(&[("jobs.txt", "-T ps_6_0 a.hlsl -Fo out --reflection out.json"), ("a.hlsl", SHADER)]);
    project.succeed("build jobs.txt");
    project.succeed("build -D jobs.txt jobs.txt --print-jobs").assert_contains("out.json -D jobs.txt\n");
    project.succeed("build -spirv jobs.txt -Od").assert_contains("1 compiled");
    project.succeed("build jobs.txt -spirv --color never -Od").assert_contains("1 up to date");
    assert_eq!(project.read("out"), project.compile("-T ps_6_0 a.hlsl -spirv -Od"));
    assert_eq!(project.read("out.json"), project.compile("-T ps_6_0 a.hlsl -spirv -Od --emit reflection"));
}

#[test]
fn unread_permutation_macro_is_reported() {
    let source = "// TYPO is only mentioned here.\n#define PASTE(a, b) a##b
        float4 main() : SV_Target {\n#if OUTER\nreturn PASTE(IN, NER);\n#endif\nreturn 0; }";
    let list = "-T ps_6_{MODEL} a.hlsl -DOUTER={0,1} -DINNER={0,1} -DTYPO={0,1} -DMODEL={0} -Fo {OUTER}{INNER}{TYPO}";
    let project = Project::new(&[("jobs.txt", list), ("a.hlsl", source)]);
    let output = project.succeed("build jobs.txt");
    output.assert_contains("jobs.txt:1: warning: permutation macro 'TYPO' is never read");
    assert_eq!(output.stderr.matches("warning:").count(), 1);
    assert_eq!(project.succeed("build jobs.txt --force --filter OUTER=0").stderr, "");
    assert_eq!(project.succeed("build jobs.txt -Wno-unused-permutation").stderr, "");
}
