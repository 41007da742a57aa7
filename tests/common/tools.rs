//! Locates and runs the external tools, which `tests/tools/install.py` installs on first use.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::resolve_path;

/// The result of installing a tool: the path of the Python interpreter, or the installer's error output.
type Installation = LazyLock<Result<String, String>>;

static VULKAN: Installation = LazyLock::new(|| install_tool("vulkan"));
static DXC: Installation = LazyLock::new(|| install_tool("dxc"));
static NEOVIM: Installation = LazyLock::new(|| install_tool("neovim"));
static CONVERTER: Installation = LazyLock::new(|| install_tool("converter"));
static DAWN: Installation = LazyLock::new(|| install_tool("dawn"));
static CHROMIUM: Installation = LazyLock::new(|| install_tool("chromium"));

fn get_tools_directory() -> PathBuf {
    match std::env::var_os("HLSLC_TEST_TOOLS") {
        Some(directory) => std::path::absolute(directory).expect("HLSLC_TEST_TOOLS is not empty"),
        None => Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools"),
    }
}

fn install_tool(name: &str) -> Result<String, String> {
    let mut command = Command::new("python3");
    command.arg(resolve_path("tests/tools/install.py")).arg(get_tools_directory()).arg(name);
    let output = capture_text(&mut command, &[])?;
    Ok(output.lines().last().unwrap_or_default().to_owned())
}

/// Panics if the installation failed. Returns the path of the Python interpreter.
fn require_tool(installation: &'static Installation) -> &'static str {
    installation.as_ref().unwrap_or_else(|error| panic!("cannot install the test tools: {error}"))
}

/// Resolves a path in the installed Vulkan environment.
pub fn get_vulkan_path(relative_path: &str) -> PathBuf {
    require_tool(&VULKAN);
    get_tools_directory().join("vulkan").join(relative_path)
}

pub fn get_neovim_path() -> PathBuf {
    require_tool(&NEOVIM);
    get_tools_directory().join("neovim/bin/nvim")
}

/// Returns the environment variable that selects the Vulkan driver: the user's value, or else lavapipe.
pub fn get_driver_variable() -> (&'static str, OsString) {
    const VARIABLE: &str = "VK_DRIVER_FILES";
    (VARIABLE, std::env::var_os(VARIABLE).unwrap_or_else(|| get_vulkan_path("share/vulkan/icd.d").into()))
}

/// Creates a command for the `hlslc` program, with an environment that selects the test device.
pub fn create_hlslc_command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hlslc"));
    command.envs([get_driver_variable(), ("LD_LIBRARY_PATH", get_vulkan_path("lib").into())]);
    command
}

/// Creates a command for a Python script in `tests/tools` that takes the path of DXC's library.
pub fn create_dxc_command(script_name: &str) -> Command {
    let mut command = Command::new(require_tool(&DXC));
    command.args(["-I", "-S"]).arg(resolve_path("tests/tools").join(script_name));
    command.arg(get_tools_directory().join("libdxcompiler.so"));
    command
}

/// Creates the command for the WGSL validator.
pub fn create_dawn_command() -> Command {
    require_tool(&DAWN);
    let mut command = Command::new(get_tools_directory().join("node/bin/node"));
    command
        .arg(resolve_path("tests/tools/validate_wgsl.mjs"))
        .arg(get_tools_directory().join("dawn/node_modules/webgpu"));
    command
}

/// Creates a command that runs the kernel on its standard input in headless Chromium.
pub fn create_browser_command() -> Command {
    let mut command = Command::new(require_tool(&CHROMIUM));
    command.arg(resolve_path("tests/tools/run_in_browser.py"));
    command
}

/// Returns what DXC's library reads from a PDB or from a container's reflection.
pub fn read_with_dxc(file: &[u8]) -> String {
    capture_text(&mut create_dxc_command("read_with_dxc.py"), file).unwrap()
}

/// Returns the container that DXC compiles from `source` with the whitespace-separated `flags`.
#[track_caller]
pub fn compile_with_dxc(source: &str, flags: &str) -> Vec<u8> {
    let result =
        capture_bytes(create_dxc_command("compile_with_dxc.py").args(flags.split_whitespace()), source.as_bytes());
    result.unwrap_or_else(|error| panic!("DXC with {flags}: {error}"))
}

pub fn run_dxil_to_spirv(container: &[u8]) -> Result<Vec<u8>, String> {
    require_tool(&CONVERTER);
    capture_bytes(&mut Command::new(get_tools_directory().join("converter/release/dxil-to-spirv")), container)
}

/// Runs `command` with `input` as its standard input, and returns its standard output.
fn capture_bytes(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let output = command.stdin(file).output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let stdout = String::from_utf8_lossy(&output.stdout);
    Err(format!("{stderr}{stdout}({})", output.status))
}

pub fn capture_text(command: &mut Command, input: &[u8]) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&capture_bytes(command, input)?).into_owned())
}
