//! Shader compilation from a `build.rs`.

mod jobs;

use std::io::Write;
use std::path::{Path, PathBuf};

use hlslc_reflect::{RustModule, format_rust_modules};

use crate::{Compiler, Emit, Error, Options, Output, Source, Target};

/// Compiles shaders in a build script, and reports their dependencies and diagnostics to Cargo.
///
/// ```no_run
/// // build.rs
/// # use hlslc_driver as hlslc;
/// hlslc::host::Build::new().shader("blur", "shaders/blur.hlsl", "-T cs_6_0 -spirv --wgpu");
/// ```
///
/// The crate can then access the shader's `CODE`, `ENTRY_POINT`, bindings and structs through
/// `mod blur { include!(concat!(env!("OUT_DIR"), "/blur.rs")); }`. The structs require `bytemuck`.
#[derive(Debug)]
pub struct Build<W = std::io::Stdout> {
    compiler: Compiler,
    output_directory: Option<PathBuf>,
    cargo_writer: W,
}

impl Default for Build {
    fn default() -> Self {
        Self::new()
    }
}

impl Build {
    /// Creates a build that writes files to `OUT_DIR` and Cargo directives to standard output.
    pub fn new() -> Self {
        Self {
            compiler: Compiler::new(),
            output_directory: std::env::var_os("OUT_DIR").map(PathBuf::from),
            cargo_writer: std::io::stdout(),
        }
    }
}

impl<W: Write> Build<W> {
    /// Creates a build that writes files to `output_directory` and Cargo directives to `cargo_writer`.
    pub fn with_output(output_directory: impl Into<PathBuf>, cargo_writer: W) -> Self {
        Self { compiler: Compiler::new(), output_directory: Some(output_directory.into()), cargo_writer }
    }

    /// Calls [`compile_shader`](Self::compile_shader) with options parsed from whitespace-separated DXC `flags`.
    pub fn shader(&mut self, name: &str, path: impl AsRef<Path>, flags: &str) -> &mut Self {
        match Options::parse(flags.split_whitespace()) {
            Ok(options) => return self.compile_shader(name, path, &options),
            Err(error) => self.emit_directive("error", &error.to_string()),
        }
        self
    }

    /// Compiles the shader at `path`. Writes `NAME.rs`, and the code as `NAME.spv`, `NAME.dxil`, `NAME.wgsl` or
    /// `NAME.metal`.
    ///
    /// Errors fail the build only after the script exits, so a single run reports the errors of all shaders.
    pub fn compile_shader(&mut self, name: &str, path: impl AsRef<Path>, options: &Options) -> &mut Self {
        self.compile_to_module(name, path.as_ref(), options);
        self
    }

    /// Compiles the shader at `path` once for each of `flag_sets`, and writes one `NAME.rs`. It has the structs, which
    /// the entry points share, and a module with the code and the constants of each entry point.
    ///
    /// ```no_run
    /// let stages = ["-T vs_6_0 -E vertex_main", "-T ps_6_0 -E pixel_main"];
    /// # use hlslc_driver as hlslc;
    /// hlslc::host::Build::new().compile_entry_points("lit", "lit.hlsl", &stages);
    /// ```
    pub fn compile_entry_points(&mut self, name: &str, path: impl AsRef<Path>, flag_sets: &[&str]) -> &mut Self {
        let mut shaders = Vec::new();
        for (index, flags) in flag_sets.iter().enumerate() {
            let result = Options::parse(flags.split_whitespace()).and_then(|options| {
                let (output, items) = self.compile_code(&format!("{name}.{index}"), path.as_ref(), &options)?;
                Ok((options.get_entry_name().to_owned(), output, items))
            });
            shaders.extend(self.report_error(result));
        }
        let mut modules = Vec::new();
        for (name, output, items) in &shaders {
            modules.extend(output.reflection.as_ref().map(|reflection| RustModule { name, reflection, items }));
        }
        self.report_error(self.write_file(&format!("{name}.rs"), format_rust_modules(&modules).as_bytes()));
        self
    }

    /// Implements [`compile_shader`](Self::compile_shader), and returns the output if there is no error.
    fn compile_to_module(&mut self, name: &str, path: &Path, options: &Options) -> Option<Output> {
        let result = self.compile_code(name, path, options).and_then(|(output, items)| {
            let rust = output.reflection.as_ref().map(|reflection| reflection.to_rust()).unwrap_or_default();
            self.write_file(&format!("{name}.rs"), (rust + &items).as_bytes())?;
            Ok(output)
        });
        self.report_error(result)
    }

    fn report_error<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.inspect_err(|error| self.emit_directive("error", &error.to_string())).ok()
    }

    /// Compiles the shader and writes its code. Returns the output, and the Rust items that refer to the code.
    fn compile_code(&mut self, name: &str, path: &Path, options: &Options) -> Result<(Output, String), Error> {
        let result = self.compiler.compile(Source::path(path), &Options { reflect: true, ..options.clone() });
        let files = match &result {
            Ok(output) => &output.files,
            Err(error) => &error.files,
        };
        files.iter().for_each(|path| self.emit_dependency(path));
        let output = result?;
        output.warnings.iter().for_each(|warning| self.emit_directive("warning", &warning.rendered));
        let extension = match (options.emit, options.target) {
            (Emit::Binary, Target::Spirv) => "spv",
            (Emit::Binary, Target::Dxil) => "dxil",
            (Emit::Wgsl, _) => "wgsl",
            (Emit::Msl, _) => "metal",
            _ => {
                return Err(Error::new(format!(
                    "unsupported output kind {:?} in a build script; expected a binary, WGSL or MSL",
                    options.emit
                )));
            }
        };
        let code_file = format!("{name}.{extension}");
        // `include_bytes!` resolves paths relative to the file that contains it.
        let code_file_name = Path::new(&code_file).file_name().unwrap_or_default().to_string_lossy();
        let mut rust = match options.emit.is_text() {
            true => format!("\n/// The translated shader.\npub const CODE: &str = include_str!({code_file_name:?});\n"),
            false => format!("{ALIGNED_CODE}include_bytes!({code_file_name:?}));\n    &ALIGNED.0\n}};\n"),
        };
        if let Some([entry]) = output.reflection.as_ref().map(|reflection| &reflection.entry_points[..]) {
            rust += &format!("\n#[allow(dead_code, missing_docs)]\npub const ENTRY_POINT: &str = {:?};\n", entry.name);
        }
        self.write_file(&code_file, &output.code)?;
        Ok((output, rust))
    }

    fn write_file(&self, name: &str, contents: &[u8]) -> Result<(), Error> {
        let Some(output_directory) = &self.output_directory else {
            return Err(Error::new("OUT_DIR is not set; 'Build::new' must be called from a build script"));
        };
        let path = output_directory.join(name);
        std::fs::write(&path, contents)
            .map_err(|error| Error::new(format!("cannot write '{}': {error}", path.display())))
    }

    fn emit_dependency(&mut self, path: &Path) {
        let path = path.to_string_lossy();
        // Cargo would parse the text after a newline as a separate directive.
        if !path.contains('\n') {
            self.emit_directive("rerun-if-changed", &path);
        }
    }

    fn emit_directive(&mut self, directive: &str, text: &str) {
        for line in text.lines() {
            // A write error cannot be reported, because this stream is the only channel to Cargo.
            let _ = writeln!(self.cargo_writer, "cargo::{directive}={line}");
        }
    }
}

const ALIGNED_CODE: &str = "
/// The compiled shader, aligned so that `bytemuck::cast_slice` makes words of it.
pub const CODE: &[u8] = {
    #[repr(C, align(4))]
    struct Aligned<T: ?Sized>(T);
    const ALIGNED: &Aligned<[u8]> = &Aligned(*";
