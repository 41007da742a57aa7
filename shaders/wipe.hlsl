// hlslc: -T ps_6_0
//
// Shows two images of a resource array on either side of a diagonal line.

Texture2D<float4> images[2] : register(t0);
SamplerState image_sampler : register(s0);

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float distance = uv.x - 0.5 + 0.2 * (uv.y - 0.5);
    float divider = saturate(1.5 - abs(distance) / fwidth(distance));
    uint index = distance > 0;
    return lerp(images[NonUniformResourceIndex(index)].SampleLevel(image_sampler, uv, 0), 1, divider);
}
