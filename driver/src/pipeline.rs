//! The phases after semantic analysis: lowering, IR passes and a back end.

use std::path::Path;
use std::time::{Duration, Instant};

use hlslc_support::{Diagnostic, Diagnostics, Result, Severity, Span};

use crate::frontend::FrontendResult;
use crate::{Emit, Error, ErrorKind, Options, Output, Target, backend, diagnostic, include};

/// Records phase durations if `Options::time_phases` is set.
pub(crate) struct PhaseTimer {
    phase_start: Option<Instant>,
    phases: Vec<(&'static str, Duration)>,
}

impl PhaseTimer {
    pub fn new(options: &Options) -> Self {
        Self { phase_start: options.time_phases.then(Instant::now), phases: Vec::new() }
    }

    /// Records the duration of `phase`, which has just ended, and starts timing the next phase.
    pub fn record_phase(&mut self, phase: &'static str) {
        if let Some(phase_start) = &mut self.phase_start {
            self.phases.push((phase, phase_start.elapsed()));
            *phase_start = Instant::now();
        }
    }
}

/// Compiles the checked program in `frontend` to its output and resolves the diagnostics.
pub(crate) fn compile_program(
    frontend: &FrontendResult,
    options: &Options,
    mut timer: PhaseTimer,
) -> std::result::Result<Output, Error> {
    let mut reported = frontend.diagnostics.clone();
    let mut output = None;
    if let Some(cached_output) = &frontend.cached_output {
        output = Some(Output::clone(cached_output));
    } else if !reported.has_errors() {
        output = generate_code(frontend, options, &mut reported, &mut timer)
            .map_err(|error| reported.report_error(error))
            .ok();
    }
    let mut diagnostics = diagnostic::resolve_diagnostics(&reported.list, &frontend.unit, options.colour);
    if options.is_profile_promoted {
        // As in DXC, this warning is not affected by `-WX` or `-no-warnings`.
        let message = "Promoting older shader model profile to 6.0 version.".to_owned();
        diagnostics.insert(0, crate::Diagnostic::without_location(Severity::Warning, message));
    }
    let has_errors = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    let files = include::to_path_bufs(&frontend.dependencies.found);
    let missing_files = include::to_path_bufs(&frontend.dependencies.missing);
    match output {
        Some(output) if !has_errors => {
            let unit = &frontend.unit;
            let unread_macros = unit.unread_macros.iter().map(|&name| unit.names[name].to_owned()).collect();
            Ok(Output { warnings: diagnostics, files, missing_files, unread_macros, phases: timer.phases, ..output })
        }
        _ if has_errors => Err(Error { kind: ErrorKind::InvalidSource, diagnostics, files, missing_files }),
        _ => {
            let message = "internal compiler error: a phase failed without reporting a diagnostic";
            Err(Error { files, missing_files, ..Error::with_kind(ErrorKind::Internal, message) })
        }
    }
}

fn generate_code(
    frontend: &FrontendResult,
    options: &Options,
    diagnostics: &mut Diagnostics,
    timer: &mut PhaseTimer,
) -> Result<Output> {
    let output_with_code = |code: Vec<u8>| Output { code, ..Output::default() };
    let (Some(program), Some(profile)) = (&frontend.program, options.profile) else {
        return Ok(output_with_code(match options.emit {
            Emit::RootSignature => backend::emit_root_signature(&frontend.unit, options)?,
            _ => hlslc_preprocess::print_unit(&frontend.unit).into_bytes(),
        }));
    };
    let target = options.get_target_info();
    let entry_options = hlslc_sema::EntryOptions {
        stage: profile.stage,
        model: hlslc_ir::ShaderModel(profile.minor),
        entry: options.get_entry_name().to_owned(),
        target,
        default_linkage: options.default_linkage,
        exports: options.exports.clone(),
        export_shaders_only: options.export_shaders_only,
        payload_qualifiers: options.payload_qualifiers.unwrap_or(profile.minor >= 7),
        backward_compatible: options.backward_compatible,
    };
    let mut names = frontend.unit.names.clone();
    let roots = hlslc_sema::check_roots(program, &mut names, &entry_options, diagnostics)?;
    if options.emit == Emit::Nothing {
        return Ok(Output::default());
    }
    let lower_options = hlslc_lower::Options {
        stage: entry_options.stage,
        model: entry_options.model,
        target,
        payload_qualifiers: entry_options.payload_qualifiers,
        allows_resource_parameters: options.dxil.is_link_only && options.target == Target::Dxil,
        backward_compatible: options.backward_compatible,
        packing: hlslc_ir::layout::PackingOptions {
            is_default_row_major: options.row_major,
            has_16_bit_types: options.enable_16bit_types,
        },
        dxc_raw_layout: match target.abi {
            hlslc_ir::AbiKind::Direct3D => hlslc_lower::DxcRawLayout::Dxil,
            hlslc_ir::AbiKind::Vulkan => hlslc_lower::DxcRawLayout::Spirv(options.spirv.get_storage_layout_rule()),
        },
        forces_row_major_raw_matrices: options.spirv.legacy_matrix_order,
        // WGSL and MSL take the names of local variables from the debug information.
        debug_info: options.debug_info || matches!(options.emit, Emit::Wgsl | Emit::Msl),
        language: options.language,
        unoptimized: options.unoptimised,
    };
    let mut module = hlslc_lower::lower_program(program, &roots, names, &lower_options, diagnostics)?;
    timer.record_phase("lower");
    bail_on_errors(diagnostics)?;
    if options.emit == Emit::LoweredIr {
        return Ok(output_with_code(module.to_string().into_bytes()));
    }
    apply_image_formats(&mut module, &options.image_formats);
    let printf_calls =
        if options.printf_buffer { hlslc_passes::printf::lower_printf(&mut module)? } else { Vec::new() };
    let pass_options = hlslc_passes::Options {
        disable_optimizations: options.unoptimised,
        strict: options.ieee_strict,
        target,
        allows_failed_unroll: options.language == hlslc_support::LanguageVersion::V2016,
    };
    hlslc_passes::optimize_module(&mut module, &pass_options, diagnostics)?;
    timer.record_phase("optimize");
    bail_on_errors(diagnostics)?;
    if options.emit == Emit::Ir {
        return Ok(output_with_code(module.to_string().into_bytes()));
    }
    let emit = match options.target {
        Target::Spirv if target.requires_naga_compatibility => crate::webgpu::emit_webgpu,
        Target::Spirv => backend::emit_spirv,
        Target::Dxil => backend::emit_dxil,
    };
    let mut output = emit(&mut module, &frontend.unit, options, diagnostics)?;
    output.printf_calls = printf_calls;
    timer.record_phase("emit");
    let source = frontend.unit.map.files.values().first().map_or("", |file| &file.name);
    if let Some(text) = generate_text_output(&output, options, source) {
        output.code = text.into_bytes();
    }

    Ok(output)
}

/// Sets the image format of each writable texture in `formats` that does not declare one.
fn apply_image_formats(module: &mut hlslc_ir::Module, formats: &[(String, String)]) {
    for (name, format) in formats {
        for id in module.globals.ids() {
            let global = &module.globals[id];
            let object = module.types.as_object(module.types.strip_arrays(global.ty).0);
            let is_writable = object.is_some_and(|object| object.access != hlslc_ir::Access::Read);
            if is_writable && module.names[global.name] == **name && global.binding.image_format.is_none() {
                let image_format = (module.names.intern(format), global.span);
                module.globals[id].binding.image_format = Some(image_format);
            }
        }
    }
}

fn bail_on_errors(diagnostics: &Diagnostics) -> Result<()> {
    if diagnostics.has_errors() { Err(Diagnostic::new_cascading_error()) } else { Ok(()) }
}

/// Creates the diagnostic for an `error` that applies to the entire `module`, located at its first entry point.
pub(crate) fn create_module_error(module: &hlslc_ir::Module, error: impl std::error::Error) -> Box<Diagnostic> {
    Diagnostic::error(module.entry_points.first().map_or(Span::NONE, |entry| entry.span), error.to_string())
}

/// Generates the listing or reflection text that `--emit` selects instead of the binary, if any.
fn generate_text_output(output: &Output, options: &Options, source: &str) -> Option<String> {
    let reflection = output.reflection.as_ref();
    match options.emit {
        Emit::Listing => output.listing.clone(),
        Emit::Reflection => reflection.map(|reflection| reflection.to_json()),
        Emit::Rust => reflection.map(|reflection| reflection.to_rust()),
        Emit::Cpp => {
            let namespace = Path::new(source).file_stem().unwrap_or_default().to_string_lossy();
            reflection.map(|reflection| reflection.to_cpp(&namespace))
        }
        _ => None,
    }
}
