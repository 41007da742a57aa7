// hlslc: -T ps_6_0
//
// Draws neon rings on a tiled wall, for a target with an aspect ratio of 2. The rings exceed 1, so use a float target.

static const float3 RING_COLORS[3] = { { 1.0, 0.08, 0.25 }, { 0.1, 0.9, 0.3 }, { 0.1, 0.35, 1.0 } };
static const float RING_INTENSITY = 12;

// Returns the fraction of the pixel that is within `half_width` of the zero set of the signed `distance`.
float compute_coverage(float distance, float half_width, float pixel_size)
{
    return saturate((half_width - abs(distance)) / pixel_size + 0.5);
}

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float2 position = (uv - 0.5) * float2(4, 2);
    float pixel_size = ddx(position.x);

    float2 tile = (frac(position * 4 + 0.5) - 0.5) / 4;
    float joint = max(compute_coverage(tile.x, 0.008, pixel_size), compute_coverage(tile.y, 0.008, pixel_size));
    float3 color = lerp(float3(0.02, 0.02, 0.03), 0.004, joint);

    for (int i = 0; i < 3; ++i)
    {
        float distance = length(position - float2(i - 1, 0) * 0.95) - 0.6;
        color += RING_COLORS[i] * RING_INTENSITY * compute_coverage(distance, 0.012, pixel_size);
    }
    return float4(color, 1);
}
