//! The packing of input and output signatures.

use super::read_part_words;
use crate::common::{compile, try_compile};

/// The register and mask of each row of a signature, in the order of their semantic indices.
fn format_signature_registers(container: &[u8], part: &[u8; 4]) -> String {
    let words = read_part_words(container, part);
    let mut rows: Vec<_> = words[2..].chunks(8).take(words[0] as usize).map(|row| (row[2], row[5], row[6])).collect();
    rows.sort_unstable();
    let letters = |mask: u32| {
        "xyzw".chars().zip(0..).filter(|(_, bit)| mask >> bit & 1 != 0).map(|(letter, _)| letter).collect::<String>()
    };
    rows.iter()
        .map(|&(_, register, mask)| format!("{}.{}", register as i32, letters(mask)))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn elements_share_rows_as_direct3d_expects() {
    for (parameters, flags, expected) in [
        ("float2 a : A0, float3 b : A1, float c : A2, float d : A3", "", "0.xy 1.xyz 0.z 0.w"),
        ("float a : A0, uint b : A1, centroid float c : A2, int d : A3", "", "0.x 1.x 2.x 1.y"),
        ("float a[2] : A0, float3x2 m : A2", "", "0.x 1.x 0.yzw 1.yzw"),
        ("float a : A0, half b : A1, half c : A2", "-enable-16bit-types", "0.x 1.x 1.y"),
        // System-generated values take the last components, and are not packed with arrays.
        ("uint p : SV_PrimitiveID, uint a : A1", "", "0.x 1.x"),
        ("uint a : A1, uint p : SV_PrimitiveID", "", "0.y 0.x"),
        ("uint a[2] : A1, uint p : SV_PrimitiveID", "", "2.x 0.x 1.x"),
        ("uint s : SV_SampleIndex", "", "-1.x"),
        // Clip and cull distances do not share rows with other elements.
        ("float c : SV_ClipDistance0, float a : A1, float2 d : SV_CullDistance2", "", "0.x 1.x 0.yz"),
        ("float a : A0, float c[2] : SV_ClipDistance1", "", "0.x 1.x 2.x"),
        ("float a : A0, float2 b : A1, float4 c : A2, float3 d : A3", "-pack-optimized", "1.w 2.xy 0.xyzw 1.xyz"),
        ("float c : SV_ClipDistance0, float2 a : A1, float d : SV_CullDistance2", "-pack-optimized", "0.z 0.xy 0.w"),
    ] {
        let compiled = compile(&format!("void main({parameters}) {{}}"), &format!("-T ps_6_2 {flags}"));
        assert_eq!(format_signature_registers(&compiled.output.code, b"ISG1"), expected, "{parameters}");
    }
}

#[test]
fn vertex_inputs_and_targets_are_not_packed() {
    let vertex = compile("void main(float a : A0, float2 b[2] : A1) {}", "-T vs_6_0");
    assert_eq!(format_signature_registers(&vertex.output.code, b"ISG1"), "0.x 1.xy 2.xy");
    let pixel = compile(
        "void main(out float2 t[2] : SV_Target3, out float d : SV_Depth) { t[0] = t[1] = d = 0; }",
        "-T ps_6_0",
    );
    assert_eq!(format_signature_registers(&pixel.output.code, b"OSG1"), "-1.x 3.xy 4.xy");
}

/// The expected orders are those of DXC 1.9 for Windows. The tests' validator for Linux requires other orders.
#[test]
fn long_signatures_have_the_windows_validators_order() {
    for (length, expected) in [
        (9, "0 9 18 1 10 19 2 11 20 3 12 21 4 13 22 5 14 23 6 15 24 7 16 25 8 17 26"),
        (12, "0 24 12 1 25 13 2 26 14 3 27 15 4 28 16 5 17 29 18 6 30 7 19 31 8 20 32 21 9 33 22 10 34 23 11 35"),
        (
            17,
            "0 34 17 1 35 18 2 36 19 3 37 20 4 38 21 5 39 22 6 40 23 7 24 41 8 25 42 9 26 43 27 10 44 28 11 45 29 12 \
             46 30 13 47 31 14 48 32 15 49 33 16 50",
        ),
    ] {
        let members: Vec<_> = (0..3).map(|index| format!("float m{index}[{length}] : T{};", index * length)).collect();
        let source = format!("struct Output {{ {} }}; Output main() {{ return (Output)0; }}", members.concat());
        let words = read_part_words(&try_compile(&source, "-T vs_6_0").unwrap().code, b"OSG1");
        let indices: Vec<_> = words[2..].chunks(8).take(3 * length).map(|row| row[2].to_string()).collect();
        assert_eq!(indices.join(" "), expected);
    }
}
