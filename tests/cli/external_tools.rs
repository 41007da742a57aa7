//! Outputs that are checked by an external tool: a validator, the Vulkan driver or Make.

use super::SHADER;
use super::containers::{TEXTURED, create_library_project};
use crate::common::{self, Project};

#[test]
fn edited_containers_are_valid() {
    let project = Project::new(&[("a.hlsl", TEXTURED), ("b.hlsl", SHADER), ("key", "odd")]);
    project.succeed("-T ps_6_0 a.hlsl -Zi -setprivate key -Fo debug.dxil");
    project.succeed("-T ps_6_0 a.hlsl -Fo a.dxil");
    project.succeed("-T rootsig_1_0 -E WIDER a.hlsl -Fo wider");
    for line in [
        "-dumpbin debug.dxil -Qstrip_debug -Qstrip_reflect -Qstrip_rootsignature -Qstrip_priv",
        "-dumpbin a.dxil -setrootsignature wider",
        "-T ps_6_0 a.hlsl -Frs root",
        "-T ps_6_0 b.hlsl -D 'ROOT=\"CBV(b0)\"' -rootsig-define ROOT -Frs root",
    ] {
        common::validate_dxil(&project.compile(line)).unwrap_or_else(|error| panic!("{line}: {error}"));
    }
}

#[test]
fn linked_container_is_valid() {
    let container = create_library_project().compile("-link a.dxil;b.dxil -T ps_6_0 -E shade -Qstrip_reflect");
    common::validate_dxil(&container).unwrap();
}

#[test]
fn payload_qualifiers_reach_the_driver_when_enabled() {
    let source = "struct [raypayload] Payload { float4 color : read(caller) : write(miss); };
        [shader(\"miss\")] void miss(inout Payload payload) { payload.color = 1; }";
    let cases = [
        ("6_6", false),
        ("6_6 -enable-payload-qualifiers", true),
        ("6_7", true),
        ("6_7 -disable-payload-qualifiers", false),
    ];
    for (flags, expected) in cases {
        assert_eq!(
            common::compile(source, &format!("-T lib_{flags}")).text.contains("dxrPayloadAnnotations"),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn non_ascii_names_are_accepted() {
    let source = "cbuffer \u{8A2D}\u{5B9A} { float caf\u{E9}; }; float main() : SV_Target { float \u{3C0} = 3; return caf\u{E9} * \u{3C0}; }";
    for valid in common::compile_both(source, "-T ps_6_0") {
        assert!(valid.reflection().to_json().contains("\"caf\u{E9}\""));
    }
}

#[test]
fn built_in_headers_compile_and_execute() {
    let source = "#include <type_traits>
        #include <vector_utils>
        RWStructuredBuffer<int> output;
        [numthreads(1, 1, 1)] void main() {
            int2 part = hlsl::slice<1, 2>(int4(5, 6, 7, 8));
            output[0] = part.x * 10 + part.y;
            output[1] = hlsl::is_vector<float2>::value * 10 + hlsl::is_vector<float>::value;
            output[2] = hlsl::is_signed<int>::value * 10 + hlsl::is_signed<uint>::value;
            output[3] = hlsl::is_arithmetic_vector<uint3>::value * 10 + hlsl::is_arithmetic<bool>::value;
        }";
    let buffers = common::Kernel::new(source).with_zeroed_buffer::<i32>("output", 4).execute_spirv();
    assert_eq!(buffers.get_values::<i32>("output"), [67, 10, 10, 10]);
}

#[test]
fn validator_version_is_honored_or_rejected() {
    let source =
        "float4 main(float4 a : UV0, float4 b : UV1, out float4 c : SV_Target1) : SV_Target { c = a; return b; }";
    let project = Project::new(&[("a.hlsl", source)]);
    for minor in 6..=8 {
        let binary = project.compile(&format!("-T ps_6_0 a.hlsl -validator-version 1.{minor} -Fc listing"));
        common::validate_dxil(&binary).unwrap();
        assert!(project.text("listing").contains(&format!("!{{i32 1, i32 {minor}}}")));
    }
    project.fail("-T ps_6_0 a.hlsl -validator-version 1.4").assert_contains("1.6");
    project.fail("-T ps_6_7 a.hlsl -validator-version 1.6").assert_contains("requires validator version 1.7");
}

#[test]
fn make_parses_depfile_with_operator_characters() {
    for name in ["a=1", "a;b", "a%b", "a|b", "a b=c"] {
        let [source, header, output] = ["hlsl", "h", "dxil"].map(|extension| format!("{name}.{extension}"));
        let text = format!("#include \"{header}\"\n{SHADER}");
        let project = Project::new(&[(&source, &text), (&header, ""), ("Makefile", "include a.d\n%.dxil:\n\ttrue")]);
        project.succeed(&format!("-T ps_6_0 '{source}' -Fo '{output}' -MF a.d"));
        // `make -q` exits with 1 if the target is out of date, and `-W` marks a file as modified.
        let query_make = |modified: &str| {
            let mut command = std::process::Command::new("make");
            command
                .args(["-q", "-W", modified, "-f", "Makefile", "-f", "goal.mk", "goal"])
                .env("OUTPUT", output.replace(' ', "\\ "));
            command.current_dir(project.path("")).status().unwrap().code()
        };
        project.write("goal.mk", "goal: $(subst |,\\|,$(subst ;,\\;,$(OUTPUT)))");
        assert_eq!([query_make("other"), query_make(&header)], [Some(0), Some(1)], "{name}");
    }
}
