//! Loads the library through clients that were written for DXC: the hassle-rs crate, a C program and a C++ program.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use hassle_rs::{Dxc, DxcBlob, DxcIncludeHandler, Dxil};

const KERNEL: &str = "#include \"common/scale.h\"
struct Light { float3 direction; row_major float2x3 basis[2]; bool is_on; };
cbuffer Frame : register(b1, space2) { float4x4 view; Light light; uint2 size; float unused; };
RWStructuredBuffer<Light> lights : register(u3);
Texture2D<float3> images[4];
[shader(\"compute\")] [numthreads(8, 4, 1)] void main(uint i : SV_GroupIndex) {
    lights[i].direction = mul(view, SCALE).xyz * GAIN + light.direction + images[1][size];
}";
const HEADER: &str = "#define SCALE float4(1, 2, 3, 4)";

/// Cargo puts the library beside this test's executable.
fn get_library_path() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}dxcompiler{DLL_SUFFIX}"))
}

struct Includes;

impl DxcIncludeHandler for Includes {
    fn load_source(&mut self, name: String) -> Option<String> {
        (name == "./shaders/common/scale.h".replace('/', std::path::MAIN_SEPARATOR_STR)).then(|| HEADER.to_owned())
    }
}

fn compile(dxc: &Dxc, source: &str, flags: &[&str]) -> Result<DxcBlob, String> {
    let compiler = dxc.create_compiler().unwrap();
    let library = dxc.create_library().unwrap();
    let blob = library.create_blob_with_encoding_from_str(source).unwrap();
    let defines = [("GAIN", Some("2"))];
    match compiler.compile(&blob, "shaders/a.hlsl", "main", "cs_6_0", flags, Some(&mut Includes), &defines) {
        Ok(result) => Ok(result.get_result().unwrap()),
        Err((result, _)) => Err(library.get_blob_as_string(&result.get_error_buffer().unwrap().into()).unwrap()),
    }
}

fn compile_directly(flags: &[&str]) -> Vec<u8> {
    let files: hlslc_driver::MemoryFiles = [("a.hlsl", KERNEL), ("common/scale.h", HEADER)].into_iter().collect();
    let options = hlslc_driver::Options::parse(["-T", "cs_6_0", "-DGAIN=2"].iter().chain(flags)).unwrap();
    hlslc_driver::Compiler::with_files(files).compile(hlslc_driver::Source::path("a.hlsl"), &options).unwrap().code
}

#[test]
fn hassle_compiles_to_both_targets_on_many_threads() {
    std::thread::scope(|scope| {
        for flags in [&[][..], &["-spirv"], &["-Zpr"], &["-spirv", "-Zpr"]] {
            scope.spawn(move || {
                let dxc = Dxc::new(Some(get_library_path())).unwrap();
                (0..10).for_each(|_| {
                    assert_eq!(compile(&dxc, KERNEL, flags).unwrap().to_vec::<u8>(), compile_directly(flags))
                });
            });
        }
    });
}

#[test]
fn hassle_gets_errors_as_text() {
    let dxc = Dxc::new(Some(get_library_path())).unwrap();
    let error = |source, flags| compile(&dxc, source, flags).err().unwrap();
    assert!(error("#include \"none.h\"", &[]).starts_with("shaders/a.hlsl:1:10: error: 'none.h' file not found"));
    assert!(error(KERNEL, &["-sprv"]).contains("did you mean '-spirv'?"));
}

#[test]
fn hassle_preprocesses_reflects_and_validates() {
    let dxc = Dxc::new(Some(get_library_path())).unwrap();
    let dxil = Dxil::new(Some(get_library_path())).unwrap();
    let utils = dxc.create_library().unwrap();
    let source = utils.create_blob_with_encoding_from_str(KERNEL).unwrap();
    let result = dxc.create_compiler().unwrap().preprocess(&source, "shaders/a.hlsl", &[], Some(&mut Includes), &[]);
    assert!(
        utils.get_blob_as_string(&result.ok().unwrap().get_result().unwrap()).unwrap().contains("float4(1, 2, 3, 4)")
    );

    let validator = dxil.create_validator().unwrap();
    let container = validator.validate(compile(&dxc, KERNEL, &[]).unwrap()).ok().unwrap();
    let mut damaged = container.to_vec::<u8>();
    assert_eq!(dxc.create_reflector().unwrap().reflect(container).unwrap().thread_group_size(), [8, 4, 1]);
    damaged[100] ^= 1;
    assert!(validator.validate(utils.create_blob_with_encoding(&damaged).unwrap().into()).is_err());
}

#[cfg(unix)]
#[test]
fn c_client_compiles_and_reflects() {
    use std::process::Command;

    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name);
    std::fs::create_dir(path("common")).unwrap();
    for (name, text) in [("a.hlsl", KERNEL), ("common/scale.h", HEADER), ("client.c", include_str!("client.c"))] {
        std::fs::write(path(name), text).unwrap();
    }
    assert!(
        Command::new("cc")
            .args(["-std=gnu11", "client.c", "-o", "client", "-ldl"])
            .current_dir(&directory)
            .status()
            .unwrap()
            .success()
    );
    let run = |flags: &str, status, lines: &[&str]| {
        let mut command = Command::new(path("client"));
        let output = command
            .arg(get_library_path())
            .arg("a.hlsl")
            .args(flags.split(' '))
            .current_dir(&directory)
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        lines.iter().for_each(|line| assert!(text.contains(line), "no `{line}` in:\n{text}"));
    };
    let resources = [
        "buffer Frame 0 4 160 0\n  variable view 0 64 2\n    type float4x4 3 3 4 4 0 0 0",
        "member basis\n    type float2x3 2 3 2 3 2 0 16",
        "variable size 144 8 2",
        "buffer lights 3 1 64 0",
        "member basis\n    type float2x3 2 3 2 3 2 0 12",
        "binding Frame 0 1 1 1 0 0 0 2 0",
        "binding lights 6 3 1 0 6 1 64 0 0",
    ];
    let shader = [
        "has object 1, pdb 0, hash 1",
        "variable unused 152 4 0",
        "binding images 2 0 4 8 5 4 -1 0 0",
        "threads - 8 4 1",
    ];
    run("-T cs_6_0 -DGAIN=2", 0, &[&resources[..], &shader].concat());
    run("-T lib_6_3 -DGAIN=2", 0, &[&resources[..], &["function main 50063"]].concat());
    run("-T cs_6_0 -DGAIN=2 -Zi", 0, &["pdb 1"]);
    run("-T cs_6_0", 1, &["a.hlsl:7:50: error:"]);
}

#[cfg(target_os = "linux")]
#[test]
fn cpp_client_passes() {
    use std::process::Command;

    let directory = tempfile::tempdir().unwrap();
    let client = directory.path().join("engine");
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-Itests/include", "tests/engine.cpp", "-ldl", "-o"]).arg(&client);
    assert!(compiler.current_dir(env!("CARGO_MANIFEST_DIR")).status().unwrap().success());
    for test in [
        "bool_size",
        "float_mode",
        "exception",
        "flags",
        "legacy_compile",
        "code_page",
        "include_paths",
        "extra_warnings",
        "linker",
        "container_builder",
        "pdb_utils",
    ] {
        let output = Command::new(&client).arg(get_library_path()).arg(test).output().unwrap();
        assert!(output.status.success(), "{test}: {output:?}");
    }
}
