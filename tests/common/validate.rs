//! Validates modules with spirv-val, DXC's validator and Dawn.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use hlslc::{Emit, Options, Target};
use hlslc_spirv::{BufferLayout, TargetEnv};

use super::tools::{capture_text, create_dawn_command, create_dxc_command, get_vulkan_path};

/// Runs the validator of `options.target`, and returns that tool's disassembly, or the WGSL.
pub fn validate_module(code: &[u8], options: &Options) -> Result<String, String> {
    match options.target {
        Target::Spirv if options.emit == Emit::Wgsl => validate_wgsl(code),
        Target::Spirv => validate_spirv(code, &options.spirv),
        Target::Dxil if options.profile.is_some_and(|profile| profile.minor >= 9) => read_back_dxil(code),
        Target::Dxil => validate_dxil(code),
    }
}

/// Runs spirv-val under the rules that `options` imply, and returns the disassembly or the error.
pub fn validate_spirv(module: &[u8], options: &hlslc_spirv::Options) -> Result<String, String> {
    let environment = match options.target_env {
        TargetEnv::Vulkan1_1Spirv1_4 => "vulkan1.1spv1.4",
        TargetEnv::Universal1_5 => "spv1.5",
        // Features such as wave operations raise the version above that of the default environment.
        TargetEnv::Vulkan1_0 => match module.get(5) {
            Some(0) | None => "vulkan1.0",
            Some(1..=3) => "vulkan1.1",
            Some(4..=5) => "vulkan1.2",
            Some(_) => "vulkan1.3",
        },
        other => other.name(),
    };
    let layout = match options.layout {
        BufferLayout::Relaxed => Some("--relax-block-layout"),
        BufferLayout::OpenGl => None,
        BufferLayout::DirectX | BufferLayout::Scalar => Some("--scalar-block-layout"),
    };
    capture_text(
        Command::new(get_vulkan_path("bin/spirv-val")).args(["--target-env", environment]).args(layout).arg("-"),
        module,
    )?;
    capture_text(Command::new(get_vulkan_path("bin/spirv-dis")).args(["--no-indent", "-"]), module)
}

fn check_container_hash(container: &[u8]) -> Result<(), String> {
    if !super::container_hash::is_signed(container) {
        return Err("the container's hash is invalid, so Direct3D 12 would reject it".to_owned());
    }
    Ok(())
}

/// Checks the container's hash and returns hlslc's own disassembly. DXC 1.8 cannot load shader model 6.9.
fn read_back_dxil(container: &[u8]) -> Result<String, String> {
    check_container_hash(container)?;
    hlslc::disassemble(container).map_err(|error| error.to_string())
}

/// Checks the container's hash, runs DXC's validator, and returns DXC's disassembly or the error.
pub fn validate_dxil(container: &[u8]) -> Result<String, String> {
    check_container_hash(container)?;
    static IDLE_VALIDATORS: Mutex<Vec<Child>> = Mutex::new(Vec::new());
    run_validator(&IDLE_VALIDATORS, || create_dxc_command("validate_dxil.py"), container)
}

/// Runs Dawn, Chrome's WebGPU implementation, and returns `wgsl` as text or the error.
fn validate_wgsl(wgsl: &[u8]) -> Result<String, String> {
    static IDLE_VALIDATORS: Mutex<Vec<Child>> = Mutex::new(Vec::new());
    run_validator(&IDLE_VALIDATORS, create_dawn_command, wgsl)
}

/// Sends `module` to an idle or a new validator process. A validator exits when its standard input is closed, at the
/// latest when this process exits.
fn run_validator(
    idle_validators: &Mutex<Vec<Child>>,
    create_command: fn() -> Command,
    module: &[u8],
) -> Result<String, String> {
    let idle = idle_validators.lock().unwrap().pop();
    let mut validator = idle.unwrap_or_else(|| {
        create_command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the validator is installed")
    });
    let Some(verdict) = request_validation(&mut validator, module) else {
        return Err(format!("the validator has crashed ({})", validator.wait().unwrap()));
    };
    idle_validators.lock().unwrap().push(validator);
    verdict
}

fn request_validation(validator: &mut Child, container: &[u8]) -> Option<Result<String, String>> {
    validator.stdin.as_ref()?.write_all(&[format!("{}\n", container.len()).as_bytes(), container].concat()).ok()?;
    let (mut response, mut line) = (BufReader::new(validator.stdout.as_mut()?), String::new());
    response.read_line(&mut line).ok()?;
    let (verdict, size) = line.trim_end().split_once(' ')?;
    let mut text = vec![0; size.parse().ok()?];
    response.read_exact(&mut text).ok()?;
    let text = String::from_utf8_lossy(&text).into_owned();
    Some(if verdict == "valid" { Ok(text) } else { Err(text) })
}
