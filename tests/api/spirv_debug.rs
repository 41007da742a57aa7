//! Debug information, and the listing.

use crate::common::compile;

const SOURCE: &str = "cbuffer Light { float3 direction; }
float shade(float3 normal) {
    float facing = dot(normal, direction);
    return max(facing, 0);
}
float4 main(float3 normal : NORMAL) : SV_Target {
    return shade(normal);
}";

#[test]
fn long_sources_are_continued() {
    let source = format!("{SOURCE}\n// {}", "é".repeat(300_000));
    compile(&source, "-spirv -T ps_6_0 -Zi").assert_contains(&["OpSourceContinued"]);
    compile(&source, "-spirv -T ps_6_0 -fspv-debug=vulkan-with-source").assert_contains(&["DebugSourceContinued"]);
}

#[test]
fn debug_info_does_not_affect_code() {
    let code = |flags: &str| {
        let text = compile(SOURCE, &format!("-spirv -T ps_6_0 {flags}")).text;
        let lines = text.split(" OpFunction ").nth(1).unwrap().lines().filter(|line| !line.contains(" Debug"));
        let opcodes = lines.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("Op")));
        opcodes.filter(|&opcode| opcode != "OpLine").map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(code("-Zi"), code(""));
    assert_eq!(code("-fspv-debug=vulkan-with-source"), code(""));
}

#[test]
fn listing_has_descriptive_result_names() {
    let listing = hlslc::disassemble(&compile(SOURCE, "-spirv -T ps_6_0").output.code).unwrap();
    assert!(listing.contains("%nmax = OpExtInst %f32 %GLSL_std_450 NMax %dot %f32_0_0\n"), "{listing}");
}
