// RUN(OPT): -T ps_6_0
// RUN: -T ps_6_0 -Od
// RUN(OPT): -T ps_6_7
// RUN: -T ps_6_7 -Od
// OPT-DAG: sampleCmpLevelZero
// OPT-DAG: textureGather.i32
// OPT-DAG: checkAccessFullyMapped
// OPT-DAG: i1 true)
Texture2D<float4> colours[] : register(t0, space1);
Texture2DArray<float> shadows;
TextureCube<min16float3> sky;
Texture2DMS<float2> samples;
Texture2D<uint> ids;
RWTexture3D<float2> volume : register(u1);
RWTexture2D<int> counts : register(u2);
SamplerState linearly;
SamplerComparisonState nearer;

float4 main(float3 uv : UV, uint material : MATERIAL) : SV_Target {
    uint status, width, height, layers, levels;
    float4 colour = colours[NonUniformResourceIndex(material)].Sample(linearly, uv.xy, int2(-8, 7), 1, status);
    shadows.GetDimensions(1, width, height, layers, levels);
    colour.x += shadows.SampleCmpLevelZero(nearer, uv, 0.5) + CheckAccessFullyMapped(status) + levels;
    colour.xyz += sky.SampleGrad(linearly, uv, ddx(uv), ddy_fine(uv)) + sky.CalculateLevelOfDetail(linearly, uv);
    colour.zw += samples.Load(uv.xy, material) + samples.GetSamplePosition(1) + ids.GatherRed(linearly, uv.xy).xy;
    volume[uv] = volume[uv + 1] + colour.xy;
    InterlockedMin(counts[uv.xy], -1);
    clip(colour.w);
    return colour;
}
