// hlslc: -T vs_6_0 -E vertex_main
// hlslc: -T ps_6_0 -E pixel_main
//
// Shades a mesh with two directional lights and ambient light.

#include "lighting.hlsli"

struct Scene
{
    row_major float4x4 world_to_clip;
    float3 eye;
    float ambient;
    Material material;
    Light lights[2];
};

ConstantBuffer<Scene> scene : register(b0);

struct Surface
{
    float4 clip : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
};

Surface vertex_main(float3 position : POSITION, float3 normal : NORMAL)
{
    Surface surface = { mul(scene.world_to_clip, float4(position, 1)), position, normal };
    return surface;
}

float4 pixel_main(Surface surface) : SV_Target
{
    Material material = scene.material;
    float3 normal = normalize(surface.normal);
    float3 view = normalize(scene.eye - surface.position);
    float3 color = material.albedo * scene.ambient;
    for (uint i = 0; i < 2; ++i)
        color += material.reflected(scene.lights[i], normal, view);
    return float4(color, 1);
}
