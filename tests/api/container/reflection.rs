//! What `ID3D12ShaderReflection` of DXC's library reads from a container.

use crate::common::{compile, read_with_dxc};

#[test]
fn half_matrix_has_size_of_float_matrix() {
    let source = "cbuffer C { half2x2 m; half after; } float main() : SV_Target { return m._22 + after; }";
    let text = read_with_dxc(&compile(source, "-T ps_6_2 -enable-16bit-types").output.code);
    assert!(text.contains("variable after offset=24 size=2 used"), "{text}");
}

#[test]
fn buffer_members_are_reflected() {
    let source = "
        struct Light { float3 direction; row_major float2x3 cone; int masks[3]; bool is_on; };
        cbuffer Scene : register(b1) { float4x4 view; Light sun; min16float haze; }
        RWStructuredBuffer<Light> lights : register(u2, space3);
        Texture2D<uint2> tiles[4];
        float main() : SV_Target { lights.IncrementCounter(); return sun.direction.x + tiles[1][uint2(0, 0)].x; }";
    let text = read_with_dxc(&compile(source, "-T ps_6_0").output.code);
    for expected in [
        "binding Scene kind=0 register=1 space=0 count=1",
        "binding tiles kind=2 register=0 space=0 count=4 flags=4 result=4 dimension=4",
        "binding lights kind=11 register=2 space=3 count=1 flags=0 result=6 dimension=1 samples=52",
        "buffer Scene size=176",
        "variable view offset=0 size=64 unused",
        "type view class=3 scalar=3 4x4",
        "variable sun offset=64 size=88 used",
        "type sun.cone class=2 scalar=3 2x3 elements=0 offset=16",
        "type sun.masks class=0 scalar=2 1x1 elements=3 offset=48",
        "variable haze offset=160 size=4 unused",
        "type $Element.is_on class=0 scalar=1 1x1 elements=0 offset=48",
    ] {
        assert!(text.contains(expected), "`{expected}` is not in:\n{text}");
    }
}
