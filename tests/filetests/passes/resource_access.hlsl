// RUN: %both -T ps_6_0 --emit ir

struct Light { float range; float intensity; };
cbuffer First { float threshold, scale; };
cbuffer Second { float bias; };
StructuredBuffer<Light> lights;
RWStructuredBuffer<Light> writable_lights;
TextureCube<float4> cube;
Texture3D<float4> volume;
SamplerState linear_sampler;

//--- load_joins_dominating_load
float main(float x : X) : SV_Target {
    [branch] if (x > threshold) x *= scale;
    return x;
}
// CHECK: Load
// CHECK: Load
// CHECK: If
// CHECK-NOT: Load

//--- conditionally_used_buffer_is_not_accessed_early
float main(float x : X) : SV_Target {
    [branch] if (x > threshold) x *= bias;
    return x;
}
// CHECK-NOT: Handle {{.*}}Second
// CHECK: If
// CHECK: Handle
// CHECK: Load

//--- members_of_one_element_are_loaded_together
float main(uint index : INDEX) : SV_Target {
    [branch] if (lights[index].range > 0) return lights[index].intensity;
    return 0;
}
// CHECK: If
// CHECK-NOT: Load

//--- writable_element_is_loaded_in_order
float main(uint index : INDEX) : SV_Target {
    [branch] if (writable_lights[index].range > 0) {
        writable_lights[0].intensity = 2;
        return writable_lights[index].intensity;
    }
    return 0;
}
// CHECK: If
// CHECK: Store
// CHECK: Load

//--- cube_direction_is_not_normalized
float4 main(float3 direction : D) : SV_Target { return cube.Sample(linear_sampler, normalize(direction)); }
// CHECK-NOT: {{Normalize|Rsqrt}}

//--- volume_coordinate_is_normalized
float4 main(float3 direction : D) : SV_Target { return volume.Sample(linear_sampler, normalize(direction)); }
// CHECK: {{Normalize|Rsqrt}}
