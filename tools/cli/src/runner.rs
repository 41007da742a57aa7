//! The commands that require a GPU. They run in a separate executable because graphics drivers require the dynamic
//! loader, which would increase the startup time of every compile.

use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};

use hlslc_driver::Session;
use hlslc_driver::jobs::Job;
use pico_args::Arguments;

use crate::{Error, OutputImage, Result};

/// The environment variable that tells `hlslc-run` that its standard input is a pipe which closes when `hlslc` exits.
const PARENT_PIPE_VARIABLE: &str = "HLSLC_PARENT_PIPE";

/// The GPU operations, which only `hlslc-run` implements.
pub trait Runner {
    fn run_kernel(&self, arguments: Arguments) -> Result;
    fn list_devices(&self, arguments: Arguments) -> Result;
    /// Runs the kernel of the golden test `job` and checks its expected values. Returns the images that it
    /// writes and has no `--expect` for.
    fn test_kernel(&self, job: &Job, session: &Session, directory: &Path) -> Result<Vec<Box<dyn OutputImage>>>;
}

/// Runs `hlslc-run` with this process's arguments.
pub fn delegate_to_runner() -> Result {
    let name = format!("hlslc-run{}", std::env::consts::EXE_SUFFIX);
    let executable =
        std::env::current_exe().map_err(|error| Error::StartRunner { program: name.clone().into(), error })?;
    let program = executable.with_file_name(name);
    exec_command(Command::new(&program).args(std::env::args_os().skip(1)))
        .map_err(|error| Error::StartRunner { program, error })
}

/// Replaces this process with `command`, which therefore receives the signals that are sent to `hlslc`.
#[cfg(unix)]
fn exec_command(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

/// Runs `command` as a child process that calls [`exit_with_parent`].
#[cfg(not(unix))]
fn exec_command(command: &mut Command) -> io::Result<ExitCode> {
    let mut child = command.env(PARENT_PIPE_VARIABLE, "1").stdin(std::process::Stdio::piped()).spawn()?;
    // `wait` would close the pipe.
    let _pipe = child.stdin.take();
    Ok(crate::to_exit_code(child.wait()?.success()))
}

/// If `hlslc` started this process as a child, exits when `hlslc` is terminated.
pub fn exit_with_parent() {
    if std::env::var_os(PARENT_PIPE_VARIABLE).is_some() {
        std::thread::spawn(|| {
            _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::process::exit(1);
        });
    }
}
