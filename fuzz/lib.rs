//! The bodies of the fuzz targets. The test suite also runs them on a few seeded inputs.

use hlslc::{Compiler, ErrorKind, Library, MemoryFiles, Options, Source};
use hlslc_ir::Module;

/// Compiles `source` with in-memory files only. Any error is acceptable except an internal compiler error.
fn compile_with_flags(source: &[u8], flags: &str) {
    let Ok(options) = Options::parse(flags.split_whitespace()) else { return };
    let mut files = MemoryFiles::default();
    files.insert("lighting.hlsli", &include_bytes!("../shaders/lighting.hlsli")[..]);
    files.insert("fuzz.hlsl", source);
    if let Err(error) =
        Compiler::with_files(files).compile(Source::path("fuzz.hlsl"), &Options { reflect: true, ..options })
    {
        assert!(!error.diagnostics.iter().any(|diagnostic| diagnostic.message.starts_with("internal")), "{error}");
    }
}

/// Fuzzes the preprocessor.
pub fn fuzz_preprocessor(source: &[u8]) {
    compile_with_flags(source, "--emit preprocessed");
}

/// Fuzzes the full compiler for both targets, using the flags in the `// hlslc:` comments of `source`.
pub fn fuzz_compiler(source: &[u8]) {
    for flags in String::from_utf8_lossy(source).lines().take(3).filter_map(|line| line.strip_prefix("// hlslc: ")) {
        compile_with_flags(source, flags);
        compile_with_flags(source, &format!("{flags} -spirv -fspv-target-env=vulkan1.2"));
    }
}

/// Parses `text` as a root signature, validates it against a shader's bindings, and serializes it.
pub fn fuzz_root_signature(text: &[u8]) {
    let text = String::from_utf8_lossy(text);
    let shader =
        format!("Buffer<float> data; [RootSignature({text:?})] float main() : SV_Target {{ return data[0]; }}");
    compile_with_flags(shader.as_bytes(), "-T ps_6_0");
}

/// Fuzzes the IR parser. A module that parses must round-trip through printing and parsing.
pub fn fuzz_ir_text(text: &[u8]) {
    let Ok(module) = String::from_utf8_lossy(text).parse::<Module>() else { return };
    let printed = module.to_string();
    assert_eq!(printed.parse::<Module>().map(|reparsed| reparsed.to_string()).as_ref(), Ok(&printed));
}

/// Disassembles and links `container`. Its hash is cleared first, so that mutations reach the bitcode reader.
pub fn fuzz_dxil_reader(container: &[u8]) {
    let mut container = container.to_vec();
    container.iter_mut().take(20).skip(4).for_each(|byte| *byte = 0);
    _ = hlslc::disassemble(&container);
    let assert_not_internal = |error: hlslc::Error| assert_ne!(error.kind, ErrorKind::Internal, "{error}");
    let Ok(library) = Library::new("fuzz", &container).map_err(assert_not_internal) else { return };
    for profile in ["lib_6_8", "cs_6_0", "ps_6_6"] {
        let options = Options::parse(["-T", profile, "-Fc", "listing"]).expect("the flags are valid");
        _ = hlslc::link(&[&library], &options).map_err(assert_not_internal);
    }
}
