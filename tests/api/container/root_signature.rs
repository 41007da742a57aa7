//! Root signatures: their bytes, and their rules.

use super::read_part_words;
use crate::common::{compile, read_file, try_compile};

#[test]
fn serialization_matches_direct3d() {
    let source = read_file("tests/api/container/root_signature.hlsl");
    for (flags, expected) in [
        ("-T rootsig_1_0 -E OLD", "1 2 18 0 68 0 2 0 30 0 0 38 0 0 2 40 0 2 1 0 ffffffff 1 1 3 0 ffffffff"),
        (
            "-T rootsig_1_1 -E FULL",
            "2 6 18 2 100 5 2 0 60 3 0 6c 4 5 78 0 0 84 0 1 d4 1 0 f4 0 1 8 0 0 0 0 0 0 3 8c 2 1 1 0 0 ffffffff 0 8 1 0 \
             3 ffffffff 1 ffffffff 1 0 0 14 1 dc 3 4 0 1 0 ffffffff a 0 3 55 1 1 1 0 10 4 2 0 7f7fffff 1 0 0 95 3 1 1 \
             bfc00000 2 5 1 0 42c80000 2 0 0",
        ),
    ] {
        let words = read_part_words(&try_compile(&source, flags).unwrap().code, b"RTS0");
        assert_eq!(words.iter().map(|word| format!("{word:x}")).collect::<Vec<_>>().join(" "), expected);
    }
}

fn format_shader(root_signature: &str) -> String {
    format!(
        r#"Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
        [RootSignature("{root_signature}")] float4 main() : SV_Target {{ return t[b.Load(0)][uint2(0, 0)]; }}"#
    )
}

#[test]
fn a_covering_signature_is_accepted() {
    for text in [
        "SRV(t0, space = 1), DescriptorTable(SRV(t0, numDescriptors = 3))",
        "SRV(t0, space = 1, visibility = SHADER_VISIBILITY_VERTEX), SRV(t0, space = 1, visibility = SHADER_VISIBILITY_PIXEL), \
         DescriptorTable(SRV(t1, numDescriptors = unbounded))",
    ] {
        let output = compile(&format_shader(text), "-T ps_6_0").output;
        assert_eq!(
            read_part_words(&output.parts.root_signature.unwrap(), b"RTS0"),
            read_part_words(&output.code, b"RTS0")
        );
    }
}
