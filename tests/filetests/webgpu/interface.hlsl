// RUN: --emit wgsl -T vs_6_0

//--- source_names
// RUN: --emit wgsl -T ps_6_0
struct Light { float3 direction; float intensity; };
cbuffer Scene { Light lights[2]; float4 tint; };
float4 main(float3 normal : NORMAL) : SV_Target {
    float diffuse = dot(normal, lights[1].direction);
    return tint * diffuse;
}
// CHECK: struct Light {
// CHECK: tint: vec4<f32>
// CHECK: var<uniform> Scene: SceneData
// CHECK: fn main(@location(0) NORMAL: vec3<f32>)
// CHECK: let diffuse = dot(

//--- outputs_are_split_converted_and_flat
// RUN(WGSL): --emit wgsl -T vs_6_0
// RUN: --wgpu -T vs_6_0
float4 main(float2x2 basis : BASIS, out bool is_visible : VISIBLE, out int index : INDEX, out float2 near : SV_ClipDistance0,
            out float far : SV_ClipDistance1) : SV_Position {
    is_visible = true; index = 1; near = basis[1]; far = 2;
    return 0;
}
// WGSL: enable clip_distances;
// WGSL: @interpolate(flat) VISIBLE: u32
// WGSL: @interpolate(flat) INDEX: i32
// WGSL: @builtin(clip_distances) {{.*}}array<f32, 3>
// WGSL: @location(1) BASIS_1

//--- unwritten_buffer_is_read_only_in_vertex_shader
RWStructuredBuffer<float4> positions;
float4 main(uint index : SV_VertexID) : SV_Position { return positions[index]; }
// CHECK: var<storage> positions

//--- precise_position_is_invariant
void main(float4 position : POSITION, precise out float4 clip : SV_Position) { clip = position * position.w; }
// CHECK: @builtin(position) @invariant

//--- dual_source_blending
// RUN: %webgpu -T ps_6_0
void main([[vk::location(0)]] out float4 color : SV_Target0, [[vk::location(0), vk::index(1)]] out float4 weight : SV_Target1) {
    color = 1; weight = 0.5;
}

//--- bindings_depend_on_the_register_alone
// RUN: --emit wgsl -T ps_6_0
cbuffer Frame : register(b1) { uint index; };
RWStructuredBuffer<uint> list : register(u1, space2);
Buffer<float> values : register(t1);
float main() : SV_Target { list[list.IncrementCounter()] = 1; return values[index]; }
// CHECK: @group(0) @binding(1)
// CHECK: @group(2) @binding(201)
// CHECK: @group(0) @binding(401)
// CHECK: @group(2) @binding(301)
// CHECK-NEXT: list_counter

//--- explicit_shift_disables_default_shifts
// RUN: --emit wgsl -T ps_6_0 -fvk-b-shift 0 all
Buffer<float> values : register(t1);
float main() : SV_Target { return values[0]; }
// CHECK: @binding(1)

//--- metal_indices_in_reflection
// RUN: --wgpu --emit reflection -T ps_6_0
Texture2D layers[2] : register(t0);
Texture2D detail : register(t5);
cbuffer Frame : register(b3) { int3 texel; };
float4 main() : SV_Target { return layers[1].Load(texel) + detail.Load(texel); }
// CHECK: "name": "layers"
// CHECK: "is_split": true
// CHECK-NEXT: "metal_index": 0
// CHECK: "metal_index": 2
// CHECK: "metal_index": 0
// CHECK: "push_constants": 1
// CHECK-NEXT: "buffer_sizes": 2

//--- wave_operations_enable_subgroups
// RUN: --emit wgsl -T ps_6_0
float main(float x : X) : SV_Target { return x > 0 ? WaveActiveMax(x) + QuadReadAcrossX(x) : WaveIsFirstLane(); }
// CHECK: enable subgroups;
