//--- gather_doubles
// RUN: -spirv -T ps_6_0
Texture2D<double> t; SamplerState s; float4 main() : SV_Target {
return (float4)t.Gather(s, 0); } // expected-error {{cannot sample or gather a texture with 'double' elements; only loads are supported}}

//--- wave_operation_target_env
// RUN: -spirv -T ps_6_0
float main(float x : X) : SV_Target {
return WaveActiveSum(x); } // expected-error {{wave operations require -fspv-target-env=vulkan1.1 or later}}

//--- extension_not_allowed
// RUN: -spirv -T ps_6_1 -fspv-extension=SPV_KHR_ray_query
float main(
uint view : SV_ViewID) : SV_Target { // expected-error {{SPIR-V extension 'SPV_KHR_multiview' is required but not enabled; use -fspv-extension=SPV_KHR_multiview}}
return view; }

//--- duplicate_location
// RUN: -spirv -T ps_6_0
float main(
[[vk::location(0)]] float2x2 a : A, [[vk::location(1)]] float b : B) : SV_Target { return b; } // expected-error {{location 1 is already assigned to 'A'}}

//--- missing_location
// RUN: -spirv -T ps_6_0
float main([[vk::location(0)]] float a : A,
float b : B) : SV_Target { return b; } // expected-error {{'B' requires [[vk::location]] because other variables in its signature have explicit locations}}

//--- overlapping_offset
// RUN: -spirv -T ps_6_0
struct S { float4 a;
[[vk::offset(8)]] float b; }; ConstantBuffer<S> s; float main() : SV_Target { return s.b; } // expected-error {{'b' overlaps another member}}

//--- misaligned_offset
// RUN: -spirv -T ps_6_0
struct S {
[[vk::offset(8)]] float4 a; }; ConstantBuffer<S> s; float main() : SV_Target { return s.a.x; } // expected-error {{offset 8 of member 'a' violates the buffer layout rules; -fvk-use-scalar-layout relaxes the alignment requirements}}

//--- straddling_vector
// RUN: -spirv -T ps_6_0
struct S { float2 a; struct { float b;
float2 c; } s; }; StructuredBuffer<S> s; float main() : SV_Target { return s[0].a.x; } // expected-error {{member 'c' straddles a 16-byte boundary in its buffer; add padding or use -fvk-use-scalar-layout}}

//--- image_format_mismatch
// RUN: -spirv -T ps_6_0
[[vk::image_format("r32ui")]] RWTexture1D<float> t; void main() { t[0] = 1; } // expected-error {{image format 'r32ui' is incompatible with the resource's element type}}

//--- gather_compare_channel
// RUN: -spirv -T ps_6_0
Texture2D t; SamplerComparisonState s; float4 main() : SV_Target {
return t.GatherCmpBlue(s, 0, 0); } // expected-error {{comparison gather in SPIR-V supports only the red channel}}

//--- missing_bind_register
// RUN: -spirv -T ps_6_0 -fvk-bind-register t1 0 0 0
Buffer<float> b : register(t0); float main() : SV_Target { return b[0]; } // expected-error {{missing -fvk-bind-register mapping for 'b'}}

//--- export_target_env
// RUN: -spirv -T lib_6_3 -fspv-target-env=vulkan1.2
export float twice(float x) { return 2 * x; } // expected-error {{exported functions require -fspv-target-env=universal1.5; Vulkan does not support linking}}

//--- decoration_without_variable
// RUN: -spirv -T ps_6_0
float main(float x : X) : SV_Target { [[vk::ext_decorate(0)]] float y = x; return y; } // expected-warning {{decoration is ignored on a local variable without [[vk::ext_storage_class]]}}
