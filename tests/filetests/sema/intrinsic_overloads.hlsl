//--- vector_size
// RUN: -T ps_6_0
SamplerState s; SamplerComparisonState c; Texture2D t; Texture3D volume; RWBuffer<float> floats;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum.x = cross(coords.xy, coords.zw).x; // expected-error {{no matching function for call to 'cross(float2, float2)'}}
    return sum + CheckAccessFullyMapped(status);
}

//--- argument_count
// RUN: -T ps_6_0
SamplerState s; SamplerComparisonState c; Texture2D t; Texture3D volume; RWBuffer<float> floats;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum = lerp(coords, coords); // expected-error {{no matching function for call to 'lerp(float4, float4)'}}
    return sum + CheckAccessFullyMapped(status);
}

//--- scalar_width
// RUN: -T ps_6_0
SamplerState s; SamplerComparisonState c; Texture2D t; Texture3D volume; RWBuffer<float> floats;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum = asfloat(1.0L); // expected-error {{no matching function for call to 'asfloat(double)'}}
    return sum + CheckAccessFullyMapped(status);
}

//--- vector_and_matrix
// RUN: -T ps_6_0
SamplerState s; SamplerComparisonState c; Texture2D t; Texture3D volume; RWBuffer<float> floats;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum = max(coords, (float2x2)1); // expected-error {{no matching function for call to 'max(float4, float2x2)'}}
    return sum + CheckAccessFullyMapped(status);
}

//--- sampler_type
// RUN: -T ps_6_0
SamplerState s; SamplerComparisonState c; Texture2D t; Texture3D volume; RWBuffer<float> floats;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum = t.Sample(c, coords.xy); // expected-error {{no matching function for call to 'Sample(SamplerComparisonState, float2)'}}
    return sum + CheckAccessFullyMapped(status);
}

//--- missing_method
// RUN: -T ps_6_0
SamplerState s; SamplerComparisonState c; Texture2D t; Texture3D volume; RWBuffer<float> floats;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; sum = volume.Gather(s, coords.xyz); // expected-error {{no member named 'Gather' in 'Texture3D<float4>'}}
    return sum + CheckAccessFullyMapped(status);
}

//--- float_atomic
// RUN: -T ps_6_0
SamplerState s; SamplerComparisonState c; Texture2D t; Texture3D volume; RWBuffer<float> floats;
float4 main(float4 coords : AT, nointerpolation int4 index : INDEX) : SV_Target {
    float4 sum = 0; uint status = 0, w, h, d, n; InterlockedAdd(floats[0], 1); // expected-error {{no matching function for call to 'InterlockedAdd(float, literal int)'}}
    return sum + CheckAccessFullyMapped(status);
}

//--- user_struct_named_like_built_in_struct
// RUN: -T cs_6_5 %both
namespace physics { struct RayDesc { float length; }; }
RaytracingAccelerationStructure world;
[numthreads(1, 1, 1)] void main() {
  physics::RayDesc ray = {1};
  RayQuery<RAY_FLAG_NONE> query;
  query.TraceRayInline(world, 0, 1, ray); // expected-error {{no matching}}
}
