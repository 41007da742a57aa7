// RUN: %webgpu -T ps_6_0

//--- depth_texture_is_compared_sampled_and_loaded
Texture2DArray<float> shadows;
SamplerState nearest;
SamplerComparisonState less_equal;
float4 main(float3 uv : TEXCOORD) : SV_Target {
    float depth = shadows.SampleLevel(nearest, uv, 1) + shadows.Sample(nearest, uv) + shadows.Load(0);
    return shadows.SampleCmp(less_equal, uv, depth) + shadows.GatherCmp(less_equal, uv, depth);
}

//--- depth_texture_is_gathered
// RUN: --emit wgsl -T ps_6_0
Texture2D<float> shadow;
SamplerState nearest;
SamplerComparisonState less_equal;
float4 main(float2 uv : TEXCOORD) : SV_Target { return shadow.Gather(nearest, uv) + shadow.SampleCmpLevelZero(less_equal, uv, 0); }

//--- sample_in_divergent_branch
Texture2D image;
Texture1D ramp;
SamplerState bilinear;
float4 main(float2 uv : TEXCOORD) : SV_Target {
    if (uv.x < 0.5) return ddx(uv.y) + ramp.SampleLevel(bilinear, uv.x, 1);
    return image.Sample(bilinear, uv, int2(1, -8));
}

//--- array_with_dynamic_index
// RUN(WGSL): --emit wgsl -T ps_6_0
// RUN: --wgpu -T ps_6_0
Texture2D layers[3] : register(t2);
StructuredBuffer<float4> tints[2] : register(t8);
SamplerState bilinear : register(s1);
float4 main(float2 uv : TEXCOORD, uint layer : LAYER) : SV_Target {
    return layers[NonUniformResourceIndex(layer)].Sample(bilinear, uv) * tints[layer & 1][0];
}
// WGSL: @binding(101)
// WGSL: @binding(402)
// WGSL-NEXT: var layers_0
// WGSL: @binding(404)
// WGSL-NEXT: var layers_2
// WGSL: @binding(409)
// WGSL-NEXT: var<storage> tints_1

//--- gather_with_dynamic_offset
// RUN: %all
// TEXTURE: image r32f 4 2 1 2 3 4 5 6 7 8
// SAMPLER: nearest nearest
// BUFFER: offsets i32 2 0
Texture2D<float> image;
SamplerState nearest;
StructuredBuffer<int2> offsets;
RWStructuredBuffer<float4> output;
[numthreads(1, 1, 1)] void main() { output[0] = image.GatherRed(nearest, float2(0.25, 0.5), offsets[0]); }
// CHECK-BUFFER: output f32 7 8 4 3

//--- storage_texture_access_modes
// RUN: --emit wgsl -T cs_6_0
RWTexture2D<unorm float3> written;
RWTexture3D<uint> updated;
RWTexture2DArray<half2> read;
[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { written[id.xy] = read[id].xyy; updated[id] += 1; }
// CHECK: written: texture_storage_2d<rgba8unorm,write>
// CHECK: updated: texture_storage_3d<r32uint,read_write>
// CHECK: texture_storage_2d_array<rg16float,read>
