//! The helper for `build.rs`.

use std::fs;

use hlslc::host::Build;

use crate::common;

#[test]
fn writes_code_and_structs_and_names_every_file_read() {
    let (directory, mut cargo) = (tempfile::tempdir().unwrap(), Vec::new());
    let lit = common::resolve_path("shaders/lit.hlsl");
    Build::with_output(directory.path(), &mut cargo)
        .shader("vertex", &lit, "-T vs_6_0 -E vertex_main -spirv")
        .shader("pixel", &lit, "-T ps_6_0 -E pixel_main")
        .shader("web", &lit, "-T ps_6_0 -E pixel_main -spirv --emit wgsl");
    let read = ["lit.hlsl", "lighting.hlsli"]
        .map(|name| format!("cargo::rerun-if-changed={}\n", lit.with_file_name(name).display()));
    assert_eq!(String::from_utf8(cargo).unwrap(), read.concat().repeat(3));

    let main = r#"
        mod vertex { include!("vertex.rs"); }
        mod pixel { include!("pixel.rs"); }
        mod web { include!("web.rs"); }
        fn main() {
            assert_eq!(bytemuck::cast_slice::<u8, u32>(vertex::CODE)[0], 0x0723_0203);
            assert!(pixel::CODE.starts_with(b"DXBC") && web::CODE.contains("@fragment"));
            assert_eq!((vertex::ENTRY_POINT, size_of::<pixel::Scene>()), ("vertex_main", 160));
        }"#;
    super::host_structs::run_crate(directory.path(), main);
}

#[test]
fn errors_and_warnings_go_to_cargo_line_by_line() {
    let (directory, mut cargo) = (tempfile::tempdir().unwrap(), Vec::new());
    let [broken, careless] = ["broken.hlsl", "careless.hlsl"].map(|name| directory.path().join(name));
    fs::write(&broken, "float4 main() : SV_Target { return missing; }").unwrap();
    fs::write(&careless, "float2 main(float4 v : V) : SV_Target { return v; }").unwrap();
    Build::with_output(directory.path(), &mut cargo)
        .shader("broken", &broken, "-T ps_6_0")
        .shader("careless", &careless, "-T ps_6_0")
        .shader("flags", &careless, "--no-such-flag");
    let cargo = String::from_utf8(cargo).unwrap();
    assert!(cargo.lines().all(|line| line.starts_with("cargo::")), "{cargo}");
    let (broken, careless) = (broken.display(), careless.display());
    for expected in [
        format!("rerun-if-changed={broken}"),
        format!("error={broken}:1:36: error"),
        format!("warning={careless}:1:"),
        "--no-such-flag".into(),
    ] {
        assert!(cargo.contains(&expected), "{expected} is not in {cargo}");
    }
    assert_eq!(
        ["broken.rs", "careless.rs", "flags.rs"].map(|name| directory.path().join(name).exists()),
        [false, true, false]
    );
}

#[test]
fn compiles_job_lists_and_permutations() {
    let project = common::Project::new(&[
        ("jobs.txt", "@flags.rsp a.hlsl -D N={1,2} -Fo out/listed_{N}.dxil"),
        ("flags.rsp", "-T ps_6_0 -I include"),
        ("include/empty.h", ""),
        ("a.hlsl", "#ifndef SINGLE\n#include <empty.h>\n#endif\nfloat4 main() : SV_Target { return N; }"),
    ]);
    let mut cargo = Vec::new();
    Build::with_output(project.path(""), &mut cargo).compile_job_list(project.path("jobs.txt")).compile_permutations(
        "single_{N}",
        project.path("a.hlsl"),
        "-T ps_6_0 -D SINGLE -D N={1,2}",
    );
    let cargo = String::from_utf8(cargo).unwrap();
    assert!(["jobs.txt", "flags.rsp", "empty.h"].iter().all(|name| cargo.contains(name)), "{cargo}");
    assert!(!cargo.contains("cargo::error"), "{cargo}");
    assert_eq!(project.read("listed_2.dxil"), project.read("single_2.dxil"));
    assert_ne!(project.read("listed_1.dxil"), project.read("listed_2.dxil"));
    assert!(project.text("listed_1.rs").contains("listed_1.dxil"));
}
