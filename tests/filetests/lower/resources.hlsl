//--- inner_index_out_of_bounds_is_valid
// RUN: -T cs_6_0 -WX %both
struct S { float4 a[2]; }; cbuffer C { S inputs[2]; }; groupshared float2x2 kept[2];
RWStructuredBuffer<S> output; static const float2 table[1] = { 1, 2 };
[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {
    S local[2] = inputs;
    local[i].a[5].x = kept[3][i].x + table[2][i]; // expected-warning {{index 5 is out of bounds for type 'float4[2]'}} expected-warning {{index 3 is out of bounds for type 'float2x2[2]'}} expected-warning {{index 2 is out of bounds for type 'float2[1]'}}
    kept[2][0] = local[7].a[i].xy; // expected-warning {{index 2 is out of bounds for type 'float2x2[2]'}} expected-warning {{index 7 is out of bounds for type 'S[2]'}}
    output[i].a[2].x = inputs[4].a[i].x + inputs[i].a[9].y + local[i].a[0].x; // expected-warning {{index 2 is out of bounds for type 'float4[2]'}} expected-warning {{index 4 is out of bounds for type 'S[2]'}} expected-warning {{index 9 is out of bounds for type 'float4[2]'}}
}

//--- array_of_differently_qualified_resources
// RUN: -T cs_6_0 %both
RWTexture2D<unorm float> a; RWTexture2D<float> b;
[numthreads(1, 1, 1)] void main() {
    RWTexture2D<float> both[2] = { a, b };
    [unroll] for (uint i = 0; i < 2; i++) both[i][i.xx] = 1;
}

//--- struct_resources_are_bound_separately
// RUN: -T ps_6_0 %both
struct Material { Texture2D image; float4 tint; SamplerState filter; };
Material material;
float4 main(float2 coords : AT) : SV_Target { return material.image.Sample(material.filter, coords) * material.tint; }
// CHECK-DAG: material.image
// CHECK-DAG: material.filter
// CHECK-DAG: Globals

//--- heap_resource_inherits_coherence
// RUN: -T cs_6_6
RWByteAddressBuffer find() { return ResourceDescriptorHeap[3]; }
[numthreads(1, 1, 1)] void main() { globallycoherent RWByteAddressBuffer b; b = find(); b.Store(0, 1); }
// CHECK-DAG: globallycoherent RWByteAddressBuffer

//--- image_format_on_field
// RUN: -T cs_6_0 -spirv
struct Targets { [[vk::image_format("rgba8")]] RWTexture2D<float4> color; }; Targets targets;
[numthreads(1, 1, 1)] void main() { targets.color[0..xx] = 1; }
// CHECK-DAG: Rgba8

//--- byte_address_matrix_store
// RUN(COLUMN_MAJOR): -T cs_6_2
// RUN(ROW_MAJOR): -T cs_6_2 -Zpr
RWByteAddressBuffer bytes;
[numthreads(1, 1, 1)] void main() { bytes.Store(0, int2x2(11, 12, 21, 22)); }
// COLUMN_MAJOR-DAG: i32 11, i32 21, i32 12, i32 22
// ROW_MAJOR-DAG: i32 11, i32 12, i32 21, i32 22
