//! Builds the options for a back end and runs it.

use hlslc_dxil::{DebugOptions, Denormals};
use hlslc_ir::Module;
use hlslc_preprocess::Unit;
use hlslc_support::{Diagnostics, Result, Span, bail};

use crate::pipeline::create_module_error;
use crate::{Options, Output, Parts, host};

pub(crate) fn build_spirv_options(options: &Options) -> hlslc_spirv::Options {
    let mut backend_options = options.spirv.clone();
    backend_options.ieee_strict = options.ieee_strict;
    backend_options.preserve_denormals = match options.dxil.denormals {
        Denormals::Any => backend_options.preserve_denormals,
        mode => Some(mode == Denormals::Preserve),
    };

    backend_options.preserve_bindings |= options.keep_unused_resources;
    if options.debug_info && backend_options.debug == Default::default() {
        backend_options.debug = hlslc_spirv::DebugInfo::DEFAULT;
    }
    backend_options
}

pub(crate) fn emit_spirv(
    module: &mut Module,
    unit: &Unit,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Output> {
    let backend_options = build_spirv_options(options);
    let output = hlslc_spirv::emit_module(module, &backend_options, &unit.map, diagnostics)?;
    let reflection = options.needs_reflection().then(|| host::reflect_spirv(module, &output, &backend_options));
    Ok(Output {
        code: output.to_bytes(),
        listing: options.needs_listing().then(|| hlslc_spirv::disassemble(&output.words)).flatten(),
        reflection: reflection.transpose().map_err(|error| create_module_error(module, error))?,
        ..Output::default()
    })
}

pub(crate) fn emit_dxil(
    module: &mut Module,
    unit: &Unit,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Output> {
    let mut backend_options = build_dxil_options(options);
    let container = &mut backend_options.container;
    if unit.requested_macro_text.is_some() {
        container.root_signature = unit.requested_macro_text.clone();
    }
    let hashes_sources = container.debug.as_ref().is_some_and(|debug| debug.hash_sources);
    let output = hlslc_dxil::emit(module, &backend_options, &unit.map, diagnostics)?;
    let reflection = options.needs_reflection().then(|| host::reflect_dxil(module, &output));
    let reflection = reflection.transpose().map_err(|error| create_module_error(module, error))?;
    Ok(Output { reflection, ..convert_dxil_output(output, hashes_sources) })
}

pub(crate) fn build_dxil_options(options: &Options) -> hlslc_dxil::Options {
    let mut backend_options = options.dxil.clone();
    backend_options.disable_optimizations = options.unoptimised;
    backend_options.ieee_strict = options.ieee_strict;
    backend_options.keep_unused_resources = options.keep_unused_resources;
    let container = &mut backend_options.container;
    container.native_16_bit = options.enable_16bit_types;
    container.listing = options.needs_listing();
    if options.debug_info {
        let debug = container.debug.get_or_insert_with(|| DebugOptions { embed: true, ..DebugOptions::default() });
        let with_value = |define: &String| if define.contains('=') { define.clone() } else { format!("{define}=1") };
        debug.defines.extend(options.defines.iter().map(with_value));
    }
    backend_options
}

pub(crate) fn convert_dxil_output(output: hlslc_dxil::Output, hashes_sources: bool) -> Output {
    let (debug_name, debug) = output.pdb.unzip();
    let hash = Some([&u32::from(hashes_sources).to_le_bytes()[..], &output.hash].concat());
    let parts = Parts {
        debug,
        debug_name,
        reflection: output.reflection,
        root_signature: output.root_signature,
        hash,
        private_data: None,
    };
    Output { code: output.bytes, listing: output.listing, parts, ..Output::default() }
}

/// Compiles the root signature in the macro `options.root_signature_macro` to a standalone container.
pub(crate) fn emit_root_signature(unit: &Unit, options: &Options) -> Result<Vec<u8>> {
    let Some((text, span)) = &unit.requested_macro_text else {
        let name = options.root_signature_macro.as_deref().unwrap_or_default();
        bail!(Span::NONE, "root signature macro '{name}' is not defined; specify its name with -E");
    };
    hlslc_dxil::compile_root_signature(text, *span, options.dxil.container.root_signature_version)
}
