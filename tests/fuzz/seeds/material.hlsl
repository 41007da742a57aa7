// hlslc: -T vs_6_6 -E vertex_main
// hlslc: -T ps_6_6 -E pixel_main
cbuffer Frame : register(b0)
{
    float4x4 projection;
    float3x3 bones[2];
    float2 jitter;
    uint mode;
};
Texture2D<float4> layers[4] : register(t2);
Texture2D<float> shadow : register(t1);
Buffer<float4> palette : register(t0);
RWTexture2D<uint> overdraw : register(u1);
SamplerState smooth : register(s0);
SamplerComparisonState nearer : register(s1);
struct Varyings
{
    float4 position : SV_Position;
    centroid float2 uv : TEXCOORD0;
    float3 normal : NORMAL;
    nointerpolation uint layer : TEXCOORD1;
    float margin : SV_ClipDistance;
};
Varyings vertex_main(in float3 position : POSITION, in float2 uv : TEXCOORD0, uint instance : SV_InstanceID)
{
    Varyings result;
    result.normal = normalize(mul(bones[instance & 1], position));
    result.position = mul(projection, float4(position, 1));
    result.position.xy += jitter;
    result.uv = uv;
    result.layer = instance % 4;
    result.margin = dot(position, palette[instance].xyz);
    return result;
}
float4 pixel_main(in Varyings input, bool front : SV_IsFrontFace, out float depth : SV_Depth) : SV_Target
{
    float4 colour = layers[NonUniformResourceIndex(input.layer)].Sample(smooth, input.uv, int2(1, 2));
    depth = saturate(input.position.z);
    if (colour.w < 0.5)
        discard;
    switch (mode)
    {
    case 0:
        colour *= shadow.SampleCmp(nearer, input.uv, depth);
        break;
    case 1:
        colour += shadow.Gather(smooth, input.uv);
    default:
        colour.xyz = lerp(colour.xyz, abs(input.normal), fwidth(input.margin));
    }
    InterlockedAdd(overdraw[uint2(input.position.xy)], 1);
    return front ? colour : palette.Load(2);
}
