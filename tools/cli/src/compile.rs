//! The default command: a single compile with DXC's command-line semantics.

use std::io::{self, IsTerminal, Read};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use hlslc_driver::jobs::Command;
use hlslc_driver::{Compiler, DiagnosticFormat, Emit, Invocation, Output, Source, Task};

use crate::{Error, InputFiles, Result, USAGE, artifacts, depfile, print_error, print_output, report, write_outputs};

pub fn run_compile(arguments: Vec<String>) -> Result {
    let files = InputFiles::default();
    let mut command = Command::parse(arguments, &files)?;
    match command.invocation.task {
        Task::Help => print_output(USAGE.to_owned() + &hlslc_driver::format_help())?,
        Task::Version => print_output(concat!("hlslc ", env!("CARGO_PKG_VERSION"), "\n"))?,
        Task::Disassemble | Task::Link => return process_binary(&mut command, &files),
        _ => return compile_input(&mut command, &files),
    }
    Ok(ExitCode::SUCCESS)
}

fn get_input_path(invocation: &Invocation) -> Result<&str> {
    invocation.input.as_deref().ok_or(Error::MissingOperand("input file"))
}

/// Returns whether the result goes to standard output, because no flag names a file or a check for it.
fn prints_result(invocation: &Invocation) -> bool {
    let outputs = &invocation.outputs;
    let has_other_purpose =
        ["extractrootsignature", "verifyrootsignature", "getprivate"].iter().any(|name| invocation.has_flag(name));
    outputs.code.is_none() && outputs.header.is_none() && outputs.listing.is_none() && !has_other_purpose
}

/// Runs `-dumpbin` or `-link`.
fn process_binary(command: &mut Command, files: &InputFiles) -> Result {
    let prints_result = prints_result(&command.invocation);
    command.invocation.options.listing |= prints_result;
    let invocation = &command.invocation;
    let input = get_input_path(invocation)?;
    let result = invocation.process_binary(input, files);
    print_error(&report::format_diagnostics(artifacts::get_diagnostics(&result), invocation.diagnostics));
    if invocation.task == Task::Disassemble && invocation.outputs.code.as_deref() == Some(input) {
        files.allow_overwrite(Path::new(input));
    }
    write_outputs(&artifacts::collect_artifacts(command, &result)?, files)?;
    let Ok(output) = result else { return Ok(ExitCode::FAILURE) };
    if prints_result {
        print_output(output.listing.unwrap_or_default())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_standard_input() -> Result<Source> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| Error::Read { path: "<stdin>".into(), error })?;
    Ok(Source::text("<stdin>", bytes))
}

fn compile_input(command: &mut Command, files: &InputFiles) -> Result {
    let invocation = &mut command.invocation;
    let prints_result = prints_result(invocation);
    if prints_result && invocation.options.emit == Emit::Binary {
        invocation.options.listing = true;
    }
    let is_shown_as_text = invocation.diagnostics == DiagnosticFormat::Text && invocation.outputs.diagnostics.is_none();
    invocation.options.colour = is_shown_as_text && report::should_use_color(invocation.color);
    let invocation = &command.invocation;
    artifacts::check_preprocess_output(invocation, Path::new(""))?;
    let source = match get_input_path(invocation)? {
        "-" => read_standard_input()?,
        path => Source::path(path),
    };
    if invocation.outputs.diagnostics.is_some() {
        // `-Fe` is written even if the compile fails before it reads the source.
        files.add_input(Path::new(get_input_path(invocation)?));
    }

    // The process exits after this compile, and the OS reclaims the memory faster than the destructors would.
    let compiler = ManuallyDrop::new(Compiler::new());
    let session = ManuallyDrop::new(compiler.session_with_files(files));
    let mut batch = ManuallyDrop::new(session.create_batch());
    let result = ManuallyDrop::new(batch.compile(&source, &invocation.options));

    let text = report::format_diagnostics(artifacts::get_diagnostics(&result), invocation.diagnostics);
    if !text.is_empty() {
        print_error(&text);
    }
    write_outputs(&artifacts::collect_artifacts(command, &result)?, files)?;
    let Ok(output) = &*result else { return Ok(ExitCode::FAILURE) };
    print_remarks(invocation, output);
    if invocation.task == Task::Dependencies {
        if invocation.outputs.depfile.is_none() {
            print_output(depfile::format_depfile(command, output)?)?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    match &output.listing {
        _ if !prints_result => {}
        Some(listing) => print_output(listing)?,
        None if invocation.options.emit.is_text() || !io::stdout().is_terminal() => print_output(&output.code)?,
        None => return Err(Error::BinaryOutputToTerminal),
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints the included files for `-H` and the phase durations for `-ftime-report`.
fn print_remarks(invocation: &Invocation, output: &Output) {
    if invocation.show_includes {
        for file in output.files.iter().skip(1) {
            print_error(&format!("; Opening file [{}]\n", file.display()));
        }
    }
    for (phase, time) in &output.phases {
        print_error(&format!("{phase:<12}{:>9.3} ms\n", time.as_secs_f64() * 1000.0));
    }
}
