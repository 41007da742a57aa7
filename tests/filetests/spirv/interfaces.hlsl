//--- location_order
// RUN(DEFAULT): -spirv -T vs_6_0
// RUN(ALPHA): -spirv -T vs_6_0 -fvk-stage-io-order=alpha
// RUN(PRESERVE): -spirv -T vs_6_0 -fspv-preserve-interface
// RUN(PACKED): -spirv -T vs_6_0 -pack-optimized
struct Out { float4 position : SV_Position; float3x2 b : B; double3 wide : C; bool a : A; float2 clip : SV_ClipDistance; };
Out main(float4 unused : P, float4 used : Q, uint id : SV_VertexID) {
    Out result = (Out)id;
    result.position = used;
    return result;
}
// DEFAULT-DAG: %in_var_Q Location 1
// DEFAULT-DAG: %out_var_B Location 0
// DEFAULT-DAG: %out_var_C Location 3
// DEFAULT-DAG: %out_var_A Location 5
// DEFAULT-DAG: BuiltIn ClipDistance
// DEFAULT-DAG: %out_var_A Flat
// DEFAULT-COUNT-0: in_var_P
// ALPHA-DAG: %out_var_A Location 0
// ALPHA-DAG: %out_var_B Location 1
// PRESERVE-DAG: %in_var_P Location 0
// PACKED-DAG: %out_var_A Location 0
// PACKED-DAG: %out_var_A Component 2

//--- wgpu_has_one_variable_per_location
// RUN: -spirv -T vs_6_0 --wgpu
float4 main(float3x4 transform : M, uint i : I, out float2 corners[2] : C) : SV_Position {
    corners[i] = transform[i].xy;
    return transform[2];
}
// CHECK-DAG: %in_var_M_1 Location 2
// CHECK-DAG: %in_var_I Location 3
// CHECK-DAG: %out_var_C_0 Location 1

//--- invert_y_and_base_vertex
// RUN(DEFAULT): -spirv -T vs_6_0
// RUN(ADJUSTED): -spirv -T vs_6_0 -fvk-invert-y -fvk-support-nonzero-base-vertex
struct Out { float4 position : SV_Position; float3x2 b : B; double3 wide : C; bool a : A; float2 clip : SV_ClipDistance; };
Out main(float4 unused : P, float4 used : Q, uint id : SV_VertexID) {
    Out result = (Out)id;
    result.position = used;
    return result;
}
// DEFAULT-COUNT-0: OpFNegate
// DEFAULT-COUNT-0: BaseVertex
// ADJUSTED-DAG: OpFNegate
// ADJUSTED-DAG: BuiltIn BaseVertex

//--- dx_position_w
// RUN: -spirv -T ps_6_0 -fvk-use-dx-position-w
float4 main(float4 position : SV_Position) : SV_Target { return position; }
// CHECK-DAG: OpFDiv

//--- interpolation_decorations
// RUN: -spirv -T ps_6_0
float4 main(int a : A, centroid noperspective float b : B, sample float c : C, bool front : SV_IsFrontFace,
out float depth : SV_DepthLessEqual) : SV_Target2 { depth = 0; return float4(a, b, c, front); }
// CHECK-DAG: %in_var_A Flat
// CHECK-DAG: %in_var_B Centroid
// CHECK-DAG: %in_var_B NoPerspective
// CHECK-DAG: %in_var_C Sample
// CHECK-DAG: Capability SampleRateShading
// CHECK-DAG: DepthLess
// CHECK-DAG: DepthReplacing
// CHECK-DAG: %out_var_SV_Target2 Location 2

//--- discard_depends_on_target_env
// RUN(KILL): -spirv -T ps_6_0
// RUN(DEMOTE): -spirv -T ps_6_0 -fspv-target-env=vulkan1.3
float4 main(float x : X) : SV_Target { for (int i = 0; i < x; clip(x - i++)) x -= 0.5; clip(x); return x; }
// KILL-DAG: OpKill
// KILL-COUNT-0: Demote
// DEMOTE-DAG: OpDemoteToHelperInvocation
// DEMOTE-COUNT-0: OpKill

//--- no_optional_capabilities
// RUN: -spirv -T ps_6_0
float4 main(float4 color : C) : SV_Target { return color * 2; }
// CHECK-COUNT-1: OpCapability
// CHECK-COUNT-0: OpExtension

//--- vulkan_memory_model
// RUN(GLSL): -spirv -T cs_6_0
// RUN(VULKAN): -spirv -T cs_6_0 -fspv-target-env=vulkan1.1 -fspv-use-vulkan-memory-model
globallycoherent RWStructuredBuffer<uint> data; groupshared uint shared_value;
[numthreads(2, 1, 1)] void main() {
    shared_value = data[0]; AllMemoryBarrierWithGroupSync(); InterlockedAdd(data[1], shared_value);
}
// GLSL-DAG: %data Coherent
// VULKAN-DAG: Logical Vulkan
// VULKAN-DAG: MakePointerVisible
// VULKAN-DAG: MakePointerAvailable
// VULKAN-COUNT-0: Coherent

//--- repeated_decoration_is_written_once
// RUN: -T ps_6_0 -spirv
float main([[vk::ext_decorate(14)]] nointerpolation float x : X) : SV_Target { return x; }
// CHECK-COUNT-1: Flat
