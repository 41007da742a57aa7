// Blinn-Phong shading with directional lights.
#pragma once

struct Light
{
    float3 direction;  // Points toward the light.
    float3 color;
};

struct Material
{
    float3 albedo;
    float shininess;

    // `normal` and `view` have unit length, and point away from the surface.
    float3 reflected(Light light, float3 normal, float3 view)
    {
        float3 incoming = normalize(light.direction);
        float diffuse = saturate(dot(normal, incoming));
        float specular = pow(saturate(dot(normal, normalize(incoming + view))), shininess);
        return light.color * diffuse * (albedo + specular);
    }
};
