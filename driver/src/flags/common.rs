//! The flags common to both targets.

use super::{
    DiagnosticFormat, Flag, Invocation, Task, ValueError, define_option, define_switch, parse_choice, parse_number,
    push_value, set_field, set_string_field,
};
use crate::{DefaultLinkage, Emit, LanguageVersion, Target};

pub(super) const OUTPUTS: &[Flag] = &[
    define_option("Fo FILE", "write the binary, or the output selected by --emit", |invocation, values| {
        set_string_field(&mut invocation.outputs.code, values)
    }),
    define_option("Fc FILE", "write the disassembly of the binary", |invocation, values| {
        set_string_field(&mut invocation.outputs.listing, values)
    }),
    define_option("Fh FILE", "write the binary as a C array", |invocation, values| {
        set_string_field(&mut invocation.outputs.header, values)
    }),
    define_option("Vn NAME", "the variable name for -Fh; the default is g_ENTRY", |invocation, values| {
        set_string_field(&mut invocation.variable_name, values)
    }),
    define_option("Fe FILE", "also write errors and warnings to FILE", |invocation, values| {
        set_string_field(&mut invocation.outputs.diagnostics, values)
    }),
    define_option(
        "Fd FILE",
        "write the DXIL debug file; with DIRECTORY/, the file is named after its hash",
        |invocation, values| set_string_field(&mut invocation.outputs.debug, values),
    ),
    define_option("Fre FILE", "write the DXIL reflection data", |invocation, values| {
        set_string_field(&mut invocation.outputs.reflection, values)
    }),
    define_option("reflection FILE", "also write reflection as JSON, for either target", |invocation, values| {
        set_string_field(&mut invocation.outputs.reflection_json, values)
    }),
    define_option("Frs FILE", "write the root signature", |invocation, values| {
        set_string_field(&mut invocation.outputs.root_signature, values)
    }),
    define_option("Fsh FILE", "write the DXIL shader hash", |invocation, values| {
        set_string_field(&mut invocation.outputs.hash, values)
    }),
    define_switch("P|Po", "preprocess only; write to the -Fi file, or to INPUT.i by default", |_| {}),
    define_option("Fi FILE", "the output file for -P", |invocation, values| {
        set_string_field(&mut invocation.outputs.code, values)
    }),
    define_switch("fsyntax-only", "run only syntax and semantic checks; write no output", |invocation| {
        invocation.options.emit = Emit::Nothing
    }),
    define_switch("M", "print the source's dependencies as a Make rule, without compiling", |invocation| {
        invocation.task = Task::Dependencies
    }),
    define_switch("MD", "also write the dependency rule to OUTPUT.d", |_| {}),
    define_option("MF FILE", "also write the dependency rule to FILE", |invocation, values| {
        set_string_field(&mut invocation.outputs.depfile, values)
    }),
    define_option(
        "encoding NAME",
        "the text encoding of the dxcompiler library: utf8 (the default) or wide; output files are always UTF-8",
        |invocation, values| {
            let native_wide_name = if cfg!(windows) { "utf16" } else { "utf32" };
            let encodings = [("utf8", false), ("wide", true), (native_wide_name, true)];
            set_field(&mut invocation.wide_text, parse_choice(values[0], &encodings)?)
        },
    ),
    define_option(
        "emit KIND",
        "output kind: listing, preprocessed, lowered-ir, ir, reflection, rust, cpp, wgsl or msl",
        |invocation, values| set_field(&mut invocation.options.emit, parse_choice(values[0], &Emit::NAMES)?),
    ),
];

pub(super) const INFORMATION: &[Flag] = &[
    define_switch("help|h|?|help-hidden", "print this help", |invocation| invocation.task = Task::Help),
    define_switch("version", "print the version", |invocation| invocation.task = Task::Version),
    define_switch("H|Vi", "list the included files", |invocation| invocation.show_includes = true),
    define_switch("ftime-report", "print the duration of each phase", |invocation| {
        invocation.options.time_phases = true
    }),
    define_switch(
        "dumpbin",
        "disassemble a SPIR-V or DXIL binary, or edit a DXIL container, instead of compiling",
        |invocation| invocation.task = Task::Disassemble,
    ),
];

pub(super) const DIAGNOSTICS: &[Flag] = &[
    define_option("W<NAME>", "enable a warning; also -Wno-NAME, -Werror=NAME and -Wno-error=NAME", set_warning_level),
    define_switch("WX", "treat warnings as errors", |invocation| {
        invocation.options.warnings.make_fatal("everything", true)
    }),
    define_switch("no-warnings|w", "suppress all warnings", |invocation| {
        invocation.options.warnings.enable("everything", false)
    }),
    define_option("diagnostics FORMAT", "the diagnostic format: text, msvc or json", set_diagnostic_format),
    define_option(
        "fdiagnostics-format=FORMAT",
        "alias of --diagnostics; clang is equivalent to text",
        set_diagnostic_format,
    ),
    define_option(
        "color WHEN",
        "use color in diagnostics: always, never, or auto (only on a terminal)",
        set_color_mode,
    ),
    define_option("fdiagnostics-color=WHEN", "alias of --color", set_color_mode),
    define_switch("fdiagnostics-color", "alias of --color always", |invocation| invocation.color = Some(true)),
];

pub(super) const SOURCE: &[Flag] = &[
    define_option(
        "T PROFILE",
        "the stage and shader model, such as vs_6_0, cs_6_6, lib_6_3 or rootsig_1_1",
        set_profile,
    ),
    define_option("E NAME", "the entry point; the default is main", |invocation, values| {
        set_field(&mut invocation.options.entry, values[0].to_owned())
    }),
    define_option("D NAME[=BODY]", "define a macro", |invocation, values| {
        push_value(&mut invocation.options.defines, values[0].to_owned())
    }),
    define_option("I DIRECTORY", "add an include directory", |invocation, values| {
        push_value(&mut invocation.options.include_folders, values[0].to_owned())
    }),
    define_switch("spirv", "generate SPIR-V instead of DXIL", |invocation| invocation.options.target = Target::Spirv),
    define_switch("wgpu", "generate SPIR-V that is compatible with wgpu and naga", |invocation| {
        invocation.options.wgpu = true
    }),
    define_option(
        "exports LIST",
        "the library's exports: NAME or ALIAS,ALIAS=NAME, separated by ;",
        |invocation, values| push_value(&mut invocation.options.exports, values[0].to_owned()),
    ),
    define_switch("export-shaders-only", "export only entry points from a library", |invocation| {
        invocation.options.export_shaders_only = true
    }),
    define_option(
        "default-linkage KIND",
        "the linkage of library functions without 'export': internal or external",
        |invocation, values| {
            let kinds = [("internal", DefaultLinkage::Internal), ("external", DefaultLinkage::External)];
            set_field(&mut invocation.options.default_linkage, Some(parse_choice(values[0], &kinds)?))
        },
    ),
];

pub(super) const LANGUAGE: &[Flag] = &[
    define_option("HV YEAR", "the HLSL version: 2016, 2017, 2018, 2021 (the default) or 202x", |invocation, values| {
        use LanguageVersion::*;
        let years = [("2016", V2016), ("2017", V2017), ("2018", V2018), ("2021", V2021), ("202x", V202x)];
        set_field(&mut invocation.options.language, parse_choice(values[0], &years)?)
    }),
    define_switch("enable-16bit-types", "make half and the min16 types native 16-bit types", |invocation| {
        invocation.options.enable_16bit_types = true
    }),
    define_switch("Zpr", "pack matrices in row-major order", |invocation| invocation.options.row_major = true),
    define_switch("Zpc", "pack matrices in column-major order (the default)", |invocation| {
        invocation.options.row_major = false
    }),
    define_switch("Gec", "accept Direct3D 9 semantics and writes to globals", |invocation| {
        invocation.options.backward_compatible = true
    }),
    define_switch("flegacy-macro-expansion", "expand the operands of ## first, as FXC does", |invocation| {
        invocation.options.legacy_macro_expansion = true;
    }),
    define_switch("ignore-line-directives", "ignore #line directives", |invocation| {
        invocation.options.ignore_line_directives = true
    }),
];

pub(super) const CODE: &[Flag] = &[
    define_switch("Od|O0", "disable optimizations, except those required for valid code", |invocation| {
        invocation.options.unoptimised = true
    }),
    define_switch(
        "O3|O2|O1",
        "enable optimizations (the default); all three levels generate the same code",
        |invocation| invocation.options.unoptimised = false,
    ),
    define_switch("Gis", "enforce IEEE 754 strictness: all arithmetic is precise", |invocation| {
        invocation.options.ieee_strict = true
    }),
    define_switch("Zi", "generate debug information", |invocation| invocation.options.debug_info = true),
    define_switch("keep-unused-resources", "keep the bindings of unused resources", |invocation| {
        invocation.options.keep_unused_resources = true
    }),
    define_option(
        "auto-binding-space N",
        "the register space or descriptor set of resources without a register",
        |invocation, values| {
            invocation.options.spirv.default_set = parse_number(values[0])?;
            set_field(&mut invocation.options.dxil.auto_binding_space, Some(parse_number(values[0])?))
        },
    ),
];

fn set_profile(invocation: &mut Invocation, values: &[&str]) -> Result<(), ValueError> {
    if values[0].starts_with("rootsig_") {
        invocation.options.emit = Emit::RootSignature;
        return super::dxil::set_root_signature_version(invocation, values);
    }
    invocation.options.dxil.is_link_only = values[0] == "lib_6_x";
    let values = if invocation.options.dxil.is_link_only { &["lib_6_8"] } else { values };
    invocation.options.is_profile_promoted = !values[0].contains("_6_");
    invocation.has_legacy_profile = invocation.options.is_profile_promoted && !values[0].ends_with("_5_1");
    set_field(&mut invocation.options.profile, Some(values[0].parse().map_err(ValueError::Profile)?))
}

fn set_warning_level(invocation: &mut Invocation, values: &[&str]) -> Result<(), ValueError> {
    let (name, is_enabled) = values[0].strip_prefix("no-").map_or((values[0], true), |name| (name, false));
    let warnings = &mut invocation.options.warnings;
    match name.strip_prefix("error=") {
        Some(name) => {
            warnings.make_fatal(name, is_enabled);
            if is_enabled {
                warnings.enable(name, true);
            }
        }
        None if name == "error" => warnings.make_fatal("everything", is_enabled),
        None if name == "all" => warnings.enable("extra", is_enabled),
        None => warnings.enable(name, is_enabled),
    }
    Ok(())
}

fn set_diagnostic_format(invocation: &mut Invocation, values: &[&str]) -> Result<(), ValueError> {
    use DiagnosticFormat::*;
    set_field(
        &mut invocation.diagnostics,
        parse_choice(values[0], &[("text", Text), ("clang", Text), ("msvc", Msvc), ("json", Json)])?,
    )
}

fn set_color_mode(invocation: &mut Invocation, values: &[&str]) -> Result<(), ValueError> {
    set_field(
        &mut invocation.color,
        parse_choice(values[0], &[("always", Some(true)), ("never", Some(false)), ("auto", None)])?,
    )
}
