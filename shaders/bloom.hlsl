// hlslc: -T cs_6_0
//
// Adds a Gaussian blur of the values above 1 to an HDR image, then tone-maps and gamma-encodes it.

static const int RADIUS = 16;

Texture2D<float4> scene : register(t0);
SamplerState scene_sampler : register(s0);
RWTexture2D<unorm float4> result : register(u0);

float strength;

[numthreads(8, 8, 1)]
void main(uint2 pixel : SV_DispatchThreadID)
{
    float2 size;
    result.GetDimensions(size.x, size.y);
    if (any(pixel >= size))
        return;

    float3 glow = 0;
    float total_weight = 0;
    for (int y = -RADIUS; y < RADIUS; ++y)
    {
        for (int x = -RADIUS; x < RADIUS; ++x)
        {
            // Each sample is at the corner of four texels, which a linear sampler averages.
            float2 offset = float2(x, y) * 2 + 1;
            float weight = exp(-dot(offset, offset) / (RADIUS * RADIUS));
            glow += weight * max(scene.SampleLevel(scene_sampler, (pixel + offset) / size, 0).rgb - 1, 0);
            total_weight += weight;
        }
    }
    float3 color = scene.SampleLevel(scene_sampler, (pixel + 0.5) / size, 0).rgb + strength * glow / total_weight;
    result[pixel] = float4(pow(color / (1 + color), 1 / 2.2), 1);
}
