//! The DXIL container: its parts, and all that describes the code in it. DXC's validator checks every output.

mod debug;
mod reflection;
mod root_signature;
mod signature;

use crate::common::compile;

fn list_part_names(container: &[u8]) -> String {
    let parts = hlslc_container::read_parts(container).expect("a container");
    parts.iter().map(|(name, _)| String::from_utf8_lossy(name)).collect::<Vec<_>>().join(" ")
}

fn read_part_words(container: &[u8], name: &[u8; 4]) -> Vec<u32> {
    let part = hlslc_container::find_part(container, *name).expect("the part");
    part.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn flags_select_container_parts() {
    let source = r#"[shader("pixel")] [RootSignature("CBV(b0)")] float4 main() : SV_Target { return 1; }"#;
    for (flags, expected) in [
        ("-T ps_6_0", "SFI0 ISG1 OSG1 PSV0 RTS0 STAT HASH DXIL"),
        ("-T ps_6_0 -Qstrip_reflect -Qstrip_rootsignature", "SFI0 ISG1 OSG1 PSV0 HASH DXIL"),
        ("-T ps_6_0 -Zi -Qembed_debug", "SFI0 ISG1 OSG1 PSV0 RTS0 ILDB STAT ILDN HASH DXIL"),
        ("-T ps_6_0 -Zi -Fd a.pdb", "SFI0 ISG1 OSG1 PSV0 RTS0 STAT ILDN HASH DXIL"),
        ("-T lib_6_3", "SFI0 VERS RDAT STAT HASH DXIL"),
    ] {
        assert_eq!(list_part_names(&compile(source, flags).output.code), expected, "{flags}");
    }
}

#[test]
fn features_follow_the_code() {
    let declarations = "RWBuffer<float> f; RWBuffer<float2> pair; RWTexture2D<uint64_t> wide; RWBuffer<uint> many[9];
        Texture2D t; SamplerState s; groupshared uint64_t shared_count;";
    for (statement, bits) in [
        ("f[0] = f[1]", &[][..]),
        ("f[0] = (float)((double)f[1] + (double)f[2] * (double)f[3])", &[0]),
        ("f[0] = (float)((double)f[1] / (double)f[2] + 0.1L)", &[0, 5]),
        ("f[0] = (min16float)f[1] * (min16float)f[2]", &[4]),
        ("many[1][0] = 1", &[3]),
        ("f[0] = t.SampleGrad(s, 0, 0, 0, 0, f[1]).x", &[8]),
        ("f[0] = pair[0].x", &[11]),
        ("f[0] = WaveActiveSum(f[1])", &[14]),
        ("InterlockedAdd(wide[uint2(0, 0)], 1)", &[15, 22]),
        ("InterlockedAdd(shared_count, 1)", &[15, 23]),
        ("RWBuffer<float> b = ResourceDescriptorHeap[0]; b[0] = 1", &[25]),
    ] {
        let source = format!("{declarations} [numthreads(4, 1, 1)] void main() {{ {statement}; }}");
        let features = read_part_words(&compile(&source, "-T cs_6_6").output.code, b"SFI0")[0];
        assert_eq!(features, bits.iter().map(|bit| 1 << bit).sum::<u32>(), "{statement}");
    }
}

#[test]
fn listing_matches_dxc_disassembly() {
    let source = "
        static const float weights[3] = { 0.1, 0.5, 2 };
        groupshared uint counts[4];
        RWStructuredBuffer<int> output;
        [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
            uint old;
            InterlockedMax(counts[1], id, old);
            InterlockedCompareExchange(counts[id], old, 7, old);
            for (uint i = 0; i < old; ++i) {
                switch (output[i]) { case -1: output[i] = weights[i] < 1 ? 2 : id; break; case 5: output[0] = weights[id] / i; }
            }
        }";
    let instructions = |text: &str| -> Vec<String> {
        let lines = text.lines().filter(|line| line.starts_with("  ") || line.starts_with('@'));
        lines.filter_map(|line| Some(line.split(';').next()?.trim_end().to_owned())).collect()
    };
    let compiled = compile(source, "-T cs_6_6 -Fc listing.txt");
    let listing = compiled.output.listing.as_deref().unwrap();
    assert!(listing.contains("; output  RWStructuredBuffer") && listing.contains("; RawBufferStore"), "{listing}");
    assert_eq!(instructions(listing), instructions(&compiled.text));
}
