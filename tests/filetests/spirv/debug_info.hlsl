//--- source_text_and_lines
// RUN(ZI): -spirv -T ps_6_0 -Zi -DUNUSED
// RUN(DEFAULT): -spirv -T ps_6_0
cbuffer Light { float3 direction; }
float shade(float3 normal) {
    float facing = dot(normal, direction);
    return max(facing, 0);
}
float4 main(float3 normal : NORMAL) : SV_Target {
    return shade(normal);
}
// ZI-DAG: OpString "{{.*}}debug_info.hlsl"
// ZI-DAG: float facing = dot
// ZI-COUNT-0: command line
// DEFAULT-COUNT-0: OpLine
// DEFAULT-COUNT-0: float facing
// ZI-DAG: OpLine %{{\w+}} 6 {{\d+\n(?:%.*\n)*?.*}}OpDot

//--- vulkan_functions_and_variables
// RUN: -spirv -T ps_6_0 -fspv-debug=vulkan-with-source
cbuffer Light { float3 direction; }
float shade(float3 normal) {
    float facing = dot(normal, direction);
    return max(facing, 0);
}
float4 main(float3 normal : NORMAL) : SV_Target {
    return shade(normal);
}
// CHECK-DAG: DebugEntryPoint
// CHECK-DAG: DebugLine
// CHECK-DAG: DebugValue
// CHECK-DAG: DebugGlobalVariable
// CHECK-DAG: DebugInlinedAt %uint_27
// CHECK-DAG: float facing = dot
// CHECK-DAG: OpString "shade"
// CHECK-DAG: OpString "facing"
// CHECK-DAG: OpString "direction"
