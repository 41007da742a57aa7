//! Parses the command line and dispatches to a subcommand.

mod artifacts;
mod compile;
mod depfile;
mod error;
mod images;
mod inputs;
mod jobs;
mod output_paths;
mod report;
mod runner;
mod write;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

pub use error::{Error, Result};
pub use images::{ImageMismatch, OutputImage, check_image};
pub use inputs::InputFiles;
use pico_args::Arguments;
pub use runner::Runner;
pub use write::{Artifact, write_outputs};

const USAGE: &str = "\
hlslc compiles HLSL to signed DXIL and to SPIR-V. It accepts DXC's flags, with - or /.

Usage:
  hlslc -T PROFILE [-E ENTRY] [-spirv] [FLAGS] SOURCE -Fo OUTPUT
  hlslc build LIST      compile a job list incrementally and in parallel
  hlslc test LIST       compare the output of a job list or a shader directory with golden files
  hlslc run SHADER      run a compute shader or a pixel shader on a GPU
  hlslc devices         list the GPUs
  hlslc lsp             run the language server

Each command has its own --help. @FILE expands to the arguments in that file.
";

pub fn main(runner: Option<&dyn Runner>) -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    ignore_broken_pipe_signal();
    dispatch_command(runner).unwrap_or_else(|error| {
        print_error(&format!("error: {}\n", error.to_string().trim_end()));
        ExitCode::FAILURE
    })
}

/// Makes a write to a closed pipe return an error. The Rust runtime would do this, but `hlslc` bypasses it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "this is a C function")]
fn ignore_broken_pipe_signal() {
    // SAFETY: `SIG_IGN` installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

fn dispatch_command(runner: Option<&dyn Runner>) -> Result {
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    if runner.is_some() {
        runner::exit_with_parent();
    }
    let command = arguments.first().ok_or(Error::NoArguments)?.clone();
    let mut create_parser = || Arguments::from_vec(arguments.split_off(1));
    match (command.to_str().unwrap_or_default(), runner) {
        ("build", _) => jobs::run_build(create_parser()),
        ("test", _) => jobs::run_tests(create_parser(), runner),
        ("lsp", _) => run_language_server(create_parser()),
        ("run", Some(runner)) => runner.run_kernel(create_parser()),
        ("devices", Some(runner)) => runner.list_devices(create_parser()),
        ("run" | "devices", None) => runner::delegate_to_runner(),
        _ => compile::run_compile(convert_arguments(arguments)?),
    }
}

fn run_language_server(mut arguments: Arguments) -> Result {
    const USAGE: &str = "\
Usage: hlslc lsp [--stdio]

Runs the language server on standard input and output. An editor starts this command.
";
    if handle_help_option(&mut arguments, USAGE)? {
        return Ok(ExitCode::SUCCESS);
    }
    // Clients pass the transport by convention, and this is the only one.
    arguments.contains("--stdio");
    if let Some(argument) = arguments.finish().into_iter().next() {
        return Err(Error::UnknownArgument(argument));
    }
    hlslc_lsp::serve_stdio()?;
    Ok(ExitCode::SUCCESS)
}

/// Converts `arguments` to Unicode.
pub fn convert_arguments(arguments: Vec<OsString>) -> Result<Vec<String>> {
    arguments.into_iter().map(|argument| argument.into_string().map_err(Error::InvalidUnicode)).collect()
}

/// Prints `usage` if the `arguments` of a subcommand request help. Returns whether they do.
pub fn handle_help_option(arguments: &mut Arguments, usage: &str) -> Result<bool> {
    let is_requested = arguments.contains(["-h", "--help"]);
    if is_requested {
        print_output(usage)?;
    }
    Ok(is_requested)
}

/// Writes `bytes` to stdout unchanged.
pub fn print_output(bytes: impl AsRef<[u8]>) -> Result<()> {
    write_to_stdout(io::stdout().lock(), bytes.as_ref())
}

/// Writes `text`, which may contain ANSI color codes, to stdout.
fn print_colored_output(text: &str) -> Result<()> {
    write_to_stdout(anstream::AutoStream::always(io::stdout().lock()), text.as_bytes())
}

fn write_to_stdout(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    ignore_broken_pipe(stdout.write_all(bytes).and_then(|()| stdout.flush()))
        .map_err(|error| Error::Write { path: "<stdout>".into(), error })
}

/// A pipe whose reader has exited, as `head` does, is not an error.
fn ignore_broken_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        _ => result,
    }
}

/// Writes `text` to stderr. Write errors are ignored because they cannot be reported.
pub fn print_error(text: &str) {
    _ = anstream::AutoStream::always(io::stderr().lock()).write_all(text.as_bytes());
}

fn to_exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
