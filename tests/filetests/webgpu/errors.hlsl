// RUN: %webgpu -T ps_6_0

//--- missing_position
// RUN: %webgpu -T vs_6_0
float main() : A { return 1; } // expected-error {{WebGPU requires a vertex shader to write SV_Position}}

//--- unsupported_stage
// RUN: %webgpu -T gs_6_0
struct Vertex { float4 position : SV_Position; };
[maxvertexcount(1)] void main(point Vertex input[1], inout PointStream<Vertex> output) {} // expected-error {{WebGPU does not support geometry shaders}}

//--- conflicting_bindings
[[vk::binding(3)]] Texture2D first; // expected-note {{'first' is declared here}}
[[vk::binding(3)]] Texture2D second; // expected-error {{'second' and 'first' both have binding 3 in group 0}}
float4 main() : SV_Target { return first.Load(0) + second.Load(0); }

//--- unbounded_array
// RUN: --emit wgsl -T ps_6_0
Texture2D textures[]; // expected-error {{the resource array 'textures' to have a fixed length of at most 16}}
float4 main(uint index : INDEX) : SV_Target { return textures[index].Load(0); }

//--- unbounded_array_is_a_native_binding_array
// RUN: --wgpu -T ps_6_0
Texture2D textures[];
SamplerState bilinear;
float4 main(uint index : INDEX) : SV_Target { return textures[NonUniformResourceIndex(index)].Sample(bilinear, 0); }
// CHECK: OpTypeRuntimeArray

//--- texture_atomic
RWTexture2D<uint> counts;
void main() { InterlockedAdd(counts[uint2(0, 0)], 1); } // expected-error {{WebGPU does not support atomic operations on textures}}

//--- normalized_typed_buffer
Buffer<unorm float4> colors; // expected-error {{WebGPU does not support normalized elements in a typed buffer}}
float4 main() : SV_Target { return colors[0]; }

//--- unsupported_system_value
float main(uint layer : SV_RenderTargetArrayIndex) : SV_Target { return layer; } // expected-error {{WebGPU does not support 'SV_RenderTargetArrayIndex' as an input of a pixel shader}}

//--- 64_bit_type
// RUN: --emit wgsl -T ps_6_0
uint main(uint x : X) : SV_Target { return uint(uint64_t(x) * x >> 32); } // expected-error {{WGSL does not support 64-bit types}}

//--- double_in_metal
// RUN: --emit msl -T ps_6_0
float main(float x : X) : SV_Target { return float(double(x) * 0.1L); } // expected-error {{Metal does not support 'double'}}

//--- coherent_texture
globallycoherent RWTexture2D<float> sums; // expected-error {{globallycoherent textures that are both read and written}}
void main() { sums[uint2(0, 0)] += 1; }

//--- barrier_after_divergent_return
// RUN: --emit wgsl -T cs_6_0
[numthreads(64, 1, 1)] void main(uint lane : SV_GroupIndex) { // expected-note {{the non-uniform value is read here}}
    if (lane > 10) return;
    GroupMemoryBarrierWithGroupSync(); // expected-error {{this barrier depends on a thread index}}
}

//--- barrier_in_loop_with_divergent_continue
// RUN: --emit wgsl -T cs_6_0
RWStructuredBuffer<uint> values;
[numthreads(64, 1, 1)] void main() {
    [loop] for (uint i = 0; i < 8; i++) {
        AllMemoryBarrierWithGroupSync(); // expected-error {{this barrier depends on a value from a writable resource}}
        if (values[i] == 0) break;
    }
}
