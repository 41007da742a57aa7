//! `-dumpbin`, `-link` and the flags that edit a container.

use crate::common::Project;

pub(super) const TEXTURED: &str = "#define TABLE \"DescriptorTable(SRV(t0))\"
#define WIDER \"DescriptorTable(SRV(t0, numDescriptors = 4)), CBV(b0)\"
#define OTHER \"CBV(b0)\"
Texture2D albedo;
[RootSignature(TABLE)] float4 main() : SV_Target { return albedo.Load(0); }
";

fn list_parts(container: &[u8]) -> String {
    let parts = hlslc_container::read_parts(container).unwrap();
    parts.iter().map(|(name, _)| name.escape_ascii().to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn dumpbin_strips_and_extracts_parts() {
    let project = Project::new(&[("a.hlsl", TEXTURED), ("key", "odd")]);
    project.succeed("-T ps_6_0 a.hlsl -Zi -setprivate key -Fo a.dxil -Fre expected.refl -Frs expected.rs");
    project.succeed("-dumpbin a.dxil").assert_contains("albedo").assert_contains("!DICompileUnit");
    assert_eq!(
        project.succeed("-dumpbin a.dxil -getprivate private -Fre refl -extractrootsignature -Fo rs").stdout,
        ""
    );
    for (actual, expected) in [("private", "key"), ("refl", "expected.refl"), ("rs", "expected.rs")] {
        assert_eq!(project.read(actual), project.read(expected), "{actual}");
    }

    project.succeed("-dumpbin a.dxil -Qstrip_debug -Qstrip_reflect -Qstrip_rootsignature -Qstrip_priv -Fo a.dxil");
    assert_eq!(list_parts(&project.read("a.dxil")), "SFI0 ISG1 OSG1 PSV0 ILDN HASH DXIL");
    project.fail("-dumpbin a.dxil -getprivate private").assert_contains("no private data");
    project.fail("-dumpbin a.dxil -Fc a.dxil").assert_contains("would overwrite an input file");
}

#[test]
fn root_signatures_are_verified_before_they_are_stored() {
    let project = Project::new(&[("a.hlsl", TEXTURED)]);
    project.succeed("-T ps_6_0 a.hlsl -Fo a.dxil");
    project.succeed("-T rootsig_1_0 -E WIDER a.hlsl -Fo wider");
    project.succeed("-T rootsig_1_1 -E OTHER a.hlsl -Fo other");
    assert_eq!(project.succeed("-dumpbin a.dxil -verifyrootsignature wider").stdout, "");
    for flag in ["verifyrootsignature", "setrootsignature"] {
        project
            .fail(&format!("-dumpbin a.dxil -{flag} other -Fo b.dxil"))
            .assert_contains("t0 of space 0 is not fully bound");
        project.fail(&format!("-T ps_6_0 a.hlsl -{flag} wider")).assert_contains("requires -dumpbin or -link");
    }
    assert!(!project.path("b.dxil").exists());
    project.compile("-dumpbin a.dxil -setrootsignature wider");
    project.succeed("-dumpbin compiled -extractrootsignature -Fo rs");
    assert_eq!(project.read("rs"), project.read("wider"));
}

#[test]
fn damaged_containers_are_rejected() {
    let project = Project::new(&[("a.hlsl", TEXTURED)]);
    let mut container = project.compile("-T ps_6_0 a.hlsl");
    project.write("truncated", &container[..container.len() - 1]);
    project.fail("-dumpbin truncated").assert_contains("truncated: input is not a DXIL container, or is truncated");
    *container.last_mut().unwrap() ^= 1;
    project.write("corrupt", &container);
    project.fail("-dumpbin corrupt -Qstrip_reflect -Fo out").assert_contains("hash does not match");
}

/// Creates a project with the libraries `a.dxil` and `b.dxil`, which link to the pixel shader `shade`.
pub(super) fn create_library_project() -> Project {
    let caller =
        "float get_gain(); [shader(\"pixel\")] float shade(float x : X) : SV_Target { return x * get_gain(); }";
    let project = Project::new(&[("a.hlsl", caller), ("b.hlsl", "export float get_gain() { return 3; }")]);
    project.succeed("-T lib_6_3 a.hlsl -Fo a.dxil");
    project.succeed("-T lib_6_x b.hlsl -Fo b.dxil");
    project
}

#[test]
fn link_reads_a_list_of_libraries() {
    let project = create_library_project();
    assert_eq!(list_parts(&project.read("a.dxil")), "SFI0 VERS RDAT STAT HASH DXIL");
    project.succeed("-link a.dxil;b.dxil -T ps_6_0 -E shade").assert_contains("3.000000e+00");
    project.fail("-link a.dxil;missing -T ps_6_0 -E shade").assert_contains("cannot read 'missing'");
    project.fail("-link a.dxil;b.dxil -T lib_6_3 -Fo b.dxil").assert_contains("would overwrite an input file");
}
