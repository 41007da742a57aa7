//! Runs one compile for the compiler interfaces, and converts its outputs to an `IDxcResult`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hlslc_driver::{
    Compiler, Diagnostic, DiagnosticFormat, Emit, Error, ErrorKind, Files, Invocation, Output, Source, Task,
};

use crate::blob::Blob;
use crate::callback::{LoadFile, run_with_handler};
use crate::com::{Result, catch_panic};
use crate::include::{IncludeHandler, format_handler_path};
use crate::result::{OperationResult, OutputKind};
use crate::wide::{UTF8, WIDE};

/// Engines often create one compiler per shader, so all instances share one cache of lexed files.
static SHARED_COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);

/// Engines treat any text in the error blob as a failure, so the warnings that DXC lacks are disabled by default.
const DEFAULT_FLAGS: [&str; 1] = ["-Wno-extra"];

pub struct Request {
    pub source: Blob,
    /// Overrides the source name in `arguments`.
    pub source_name: Option<String>,
    pub arguments: Vec<String>,
    /// Whether `-Zi` implies `-Qembed_debug`, because the calling method cannot return a PDB.
    pub embeds_debug: bool,
}

impl Request {
    /// Compiles the source. A C++ exception from `handler` unwinds through this function.
    pub fn compile(self, handler: &IncludeHandler) -> Result<OperationResult> {
        run_with_handler(handler, move |load_file| {
            catch_panic(|| {
                Ok(match self.parse_arguments(load_file) {
                    Ok(invocation) => compile_source(&self.source, &invocation, load_file),
                    Err(error) => OperationResult::from_errors(&error.to_string()),
                })
            })
        })
    }

    fn parse_arguments(&self, load_file: LoadFile) -> std::result::Result<Invocation, Error> {
        let mut invocation =
            Invocation::parse(DEFAULT_FLAGS.into_iter().chain(self.arguments.iter().map(String::as_str)))?;
        let is_compile = matches!(invocation.task, Task::Compile | Task::Dependencies);
        if !is_compile || invocation.diagnostics == DiagnosticFormat::Json {
            let message = "--help, --version, -dumpbin, -link and --diagnostics json require the command line";
            return Err(Error::with_kind(ErrorKind::InvalidOptions, message));
        }
        if self.source_name.as_ref().is_some_and(|name| !name.is_empty()) {
            invocation.input.clone_from(&self.source_name);
        }
        let requests_embedding = invocation.has_flag("Qembed_debug") || self.embeds_debug && invocation.has_flag("Zi");
        let embeds_debug = requests_embedding && !invocation.has_flag("Qstrip_debug");

        // Unlike the command line, the library always returns the reflection and the PDB as separate outputs.
        let container = &mut invocation.options.dxil.container;
        container.separate_reflection = true;
        if let Some(debug) = &mut container.debug {
            debug.embed = embeds_debug;
            debug.pdb = true;
        }
        if let Some(name) = &invocation.private_data {
            let Some(blob) = load_file(name.clone()) else {
                let message = format!("-setprivate: the include handler did not load '{name}'");
                return Err(Error::with_kind(ErrorKind::Io, message));
            };
            container.private_data = Some(blob.bytes().to_vec());
        }
        Ok(invocation)
    }
}

/// Provides the files of the caller's include handler as UTF-8.
struct HandlerFiles<'a> {
    load_file: LoadFile<'a>,
    default_code_page: u32,
}

// SAFETY: the session that reads these files runs a single compile, on the calling thread.
unsafe impl Sync for HandlerFiles<'_> {}

impl Files for HandlerFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let blob = (self.load_file)(format_handler_path(path)).ok_or(io::ErrorKind::NotFound)?;
        Ok(blob.decode_text(self.default_code_page).into_bytes())
    }

    /// Keeps every `.` component, as DXC does, since a handler may compare paths as strings.
    fn join_include_path(&self, directory: &str, name: &str) -> String {
        match directory {
            _ if Path::new(name).is_absolute() => name.to_owned(),
            "" if name.starts_with("./") => format!("./{name}"),
            "" => name.to_owned(),
            "." => format!("././{name}"),
            _ => format!("{}/{name}", directory.trim_end_matches(['/', '\\'])),
        }
    }
}

fn get_source_name(invocation: &Invocation) -> &str {
    invocation.input.as_deref().unwrap_or("hlsl.hlsl")
}

/// Creates a text blob in the encoding that `-encoding` selects.
fn encode_text(text: &str, invocation: &Invocation) -> Blob {
    if invocation.wide_text { Blob::from_wide_text(text) } else { Blob::from_text(text) }
}

fn compile_source(source: &Blob, invocation: &Invocation, load_file: LoadFile) -> OperationResult {
    let default_code_page = if invocation.wide_text { WIDE } else { UTF8 };
    let source = Source::text(get_source_name(invocation), source.decode_text(default_code_page));
    let files = HandlerFiles { load_file, default_code_page };
    let compiled = SHARED_COMPILER.session_with_files(&files).compile(source, &invocation.options);
    let (diagnostics, included_files) = match &compiled {
        Ok(output) => (&output.warnings, &output.files),
        Err(error) => (&error.diagnostics, &error.files),
    };
    let mut result = match &compiled {
        Ok(output) => collect_outputs(output, invocation),
        Err(_) => OperationResult::from_errors(""),
    };
    let errors = encode_text(&format_diagnostics(diagnostics, invocation.diagnostics), invocation);
    result.set_output(OutputKind::Errors, errors, invocation.outputs.diagnostics.clone());
    if invocation.show_includes {
        result.set_output(OutputKind::Remarks, encode_text(&format_include_log(included_files), invocation), None);
    }
    result
}

pub fn collect_outputs(output: &Output, invocation: &Invocation) -> OperationResult {
    let paths = &invocation.outputs;
    let encode_dependencies = || encode_text(&format_dependencies(&output.files, invocation), invocation);
    let (kind, primary) = if invocation.task == Task::Dependencies {
        (OutputKind::Text, encode_dependencies())
    } else if invocation.options.emit == Emit::Preprocessed {
        (OutputKind::Hlsl, encode_text(&String::from_utf8_lossy(&output.code), invocation))
    } else {
        (OutputKind::Object, Blob::new(&output.code[..], 0))
    };
    let mut result = OperationResult::from_output(kind, primary.clone());
    result.set_output(kind, primary, paths.code.clone());

    let parts = &output.parts;
    for (kind, bytes, name) in [
        (OutputKind::Pdb, &parts.debug, &parts.debug_name),
        (OutputKind::ShaderHash, &parts.hash, &paths.hash),
        (OutputKind::Reflection, &parts.reflection, &paths.reflection),
        (OutputKind::RootSignature, &parts.root_signature, &paths.root_signature),
    ] {
        if let Some(bytes) = bytes {
            result.set_output(kind, Blob::new(&bytes[..], 0), name.clone());
        }
    }
    if let Some(listing) = &output.listing {
        result.set_output(OutputKind::Disassembly, encode_text(listing, invocation), paths.listing.clone());
    }
    if paths.depfile.is_some() {
        result.set_output(OutputKind::Text, encode_dependencies(), paths.depfile.clone());
    }
    if invocation.options.time_phases {
        let lines = output.phases.iter().map(|(phase, duration)| format!("{phase}: {duration:?}\n"));
        result.set_output(OutputKind::TimeReport, encode_text(&lines.collect::<String>(), invocation), None);
    }
    result
}

fn format_diagnostics(diagnostics: &[Diagnostic], format: DiagnosticFormat) -> String {
    let render = if format == DiagnosticFormat::Msvc { Diagnostic::to_msvc_string } else { Diagnostic::to_string };
    diagnostics.iter().map(render).collect()
}

/// Formats the output of `-H` as DXC's library does.
fn format_include_log(files: &[PathBuf]) -> String {
    let paths = files.iter().map(|file| format_handler_path(file));
    paths.enumerate().map(|(index, path)| format!("Opening file [{path}], stack top [{index}]\n")).collect()
}

/// Formats the output of `-M` as DXC's library does. Unlike a depfile, it does not escape paths.
fn format_dependencies(files: &[PathBuf], invocation: &Invocation) -> String {
    let source_name = get_source_name(invocation);
    let mut rule = format!("{}: {source_name}", invocation.outputs.code.as_deref().unwrap_or(source_name));
    for file in files {
        rule += &format!(" \\\n {}", file.display());
    }
    rule + "\n"
}
