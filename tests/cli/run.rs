//! `hlslc run` and `hlslc devices`.

use std::fs;
use std::process::Command;

use crate::common::{self, Project, create_hlslc_command};

const KERNEL: &str = "
    struct Pair { float3 vector3; int whole; };
    cbuffer Settings { float scale; int offset; };
    StructuredBuffer<float> input;
    RWStructuredBuffer<Pair> pairs;
    RWByteAddressBuffer raw;
    [numthreads(1, 1, 1)] void main(uint index : SV_DispatchThreadID) {
        pairs[index].vector3 += input[index] * scale;
        pairs[index].whole = index + offset;
        raw.Store<float>(index * 4, input[index] / 3);
    }";

const INPUTS: &str = "--groups 2 --buffer scale=2 --buffer offset=-5 --buffer pairs=range:2 --buffer raw:float=zeros:2";

/// Returns the standard output of a successful command, or the standard error of a failed one.
fn capture_result(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

fn run_in(directory: &tempfile::TempDir, arguments: &str) -> Result<String, String> {
    fs::write(directory.path().join("kernel.hlsl"), KERNEL).unwrap();
    capture_result(
        create_hlslc_command().args(["run", "kernel.hlsl"]).args(arguments.split_whitespace()).current_dir(directory),
    )
}

#[test]
fn prints_writable_buffers_by_their_types() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("in.txt"), "1.5\n 6\n").unwrap();
    fs::write(directory.path().join("in.bin"), bytemuck::cast_slice(&[1.5f32, 6.0])).unwrap();
    for input in ["1.5,6", "@in.txt", "bytes:in.bin --passthrough"] {
        let expected = "pairs[0] = 3.0, 4.0, 5.0, -5\npairs[1] = 16.0, 17.0, 18.0, -4\nraw = 0.5, 2.0\n";
        assert_eq!(run_in(&directory, &format!("{INPUTS} --buffer input={input}")).as_deref(), Ok(expected));
    }
    assert_eq!(
        run_in(&directory, &format!("{INPUTS} --buffer input=3,6 --save raw=out.bin")).unwrap().lines().count(),
        2
    );
    assert_eq!(fs::read(directory.path().join("out.bin")).unwrap(), bytemuck::cast_slice::<f32, u8>(&[1.0, 2.0]));
}

#[test]
fn checks_expected_values_within_a_tolerance() {
    let directory = tempfile::tempdir().unwrap();
    let expect = |rest| run_in(&directory, &format!("{INPUTS} --buffer input=1,6 --expect raw:float=0.333,2 {rest}"));
    assert!(expect("--tolerance 0.001").is_ok());
    assert!(expect("").unwrap_err().contains("1 of 2 values in 'raw' do not match:\n  value 0 is 0.3333"));
    assert!(expect("--tolerance 9 --expect pairs=2,3,4,-6").unwrap_err().contains("value 3 is -5, expected -6"));
}

#[test]
fn rejects_invalid_arguments() {
    let directory = tempfile::tempdir().unwrap();
    let cases = [
        ("", "'input' is used by the kernel but is not bound"),
        ("--buffer inptu=1", "unknown buffer or constant 'inptu'"),
        ("--buffer input=", "no values specified for 'input'"),
        ("--buffer input=x", "invalid float value 'x'"),
        ("--buffer input=zeros:99999999999", "invalid element count '99999999999'"),
        ("--buffer input=@absent", "cannot read 'absent'"),
        ("--buffer offset=2147483648", "invalid int value"),
        ("--buffer scale=1,2", "too many values"),
        ("--buffer input", "expected NAME=VALUE"),
        ("--buffer input=1 --expect raw=0,0,0", "has 2 values; expected at least 3"),
        ("--buffer input=1 --device abacus", "no GPU adapter name contains 'abacus'"),
        ("--buffer input=1,,3", "value 1 for 'input' is empty"),
        ("--buffer input=1,", "value 1 for 'input' is empty"),
        ("--buffer input=1,2 --save raw=kernel.hlsl", "would overwrite an input"),
        ("-E absent", "absent"),
    ];
    for (arguments, expected) in cases {
        let error = run_in(&directory, &format!("{INPUTS} {arguments}")).unwrap_err();
        assert!(error.contains(expected), "{arguments}: {error}");
    }
    let too_many = run_in(&directory, "--groups 4000000000 --buffer input=1 --buffer pairs=zeros:1 --buffer raw=0");
    assert!(too_many.unwrap_err().contains("4000000000"));
}

#[test]
fn lists_adapters_or_suggests_driver() {
    assert!(capture_result(create_hlslc_command().arg("devices")).unwrap().contains(&common::get_device().info.name));
    let no_drivers = tempfile::tempdir().unwrap();
    let error =
        capture_result(create_hlslc_command().arg("devices").env("VK_DRIVER_FILES", no_drivers.path())).unwrap_err();
    assert!(error.contains("mesa-vulkan-drivers"), "{error}");
}

#[test]
fn an_unsigned_division_by_zero_sets_every_bit() {
    let directory = tempfile::tempdir().unwrap();
    let kernel = "RWStructuredBuffer<uint2> v; [numthreads(1, 1, 1)] void main() { v[1] = 7 % v[0]; v[0] = 7 / v[0]; }";
    fs::write(directory.path().join("divide.hlsl"), kernel).unwrap();
    let arguments = ["run", "divide.hlsl", "--buffer", "v=0,2,0,0", "--expect", "v=4294967295,3,4294967295,1"];
    capture_result(create_hlslc_command().args(arguments).current_dir(&directory)).unwrap();
}

/// A signal sent to `hlslc` reaches the runner because they are one process.
#[cfg(target_os = "linux")]
#[test]
fn runner_replaces_the_compiler_process() {
    // The runner blocks while it reads the source from the pipe.
    let mut child =
        create_hlslc_command().args(["run", "/dev/stdin"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let executable_link = format!("/proc/{}/exe", child.id());
    let is_runner = || fs::read_link(&executable_link).unwrap().ends_with("hlslc-run");
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while !is_runner() && std::time::Instant::now() < deadline {
        std::thread::yield_now();
    }
    let was_replaced = is_runner();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(was_replaced);
}

#[test]
fn golden_test_runs_kernels() {
    let source = |expected: &str| {
        format!(
            "// hlslc: -T cs_6_0 --buffer data=1,2,3,4 --expect data={expected} --tolerance 1e-3
            RWStructuredBuffer<float> data;
            [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {{ data[i] *= data[i]; }}"
        )
    };
    let project = Project::with_device(&[("k/square.hlsl", &source("1,4,9,16.001"))]);
    project.succeed("test k --bless");
    project.write("k/square.hlsl", source("1,4,9,17"));
    project.fail("test k").assert_contains("16").assert_contains("17");
}
