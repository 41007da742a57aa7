//--- output_written_by_component
// RUN: -T vs_6_0 %both
float4 main(float2 p : P) : SV_Position { float4 o; o.xy = p; o.z = 0; o.w = 1234; return o; }

//--- unnamed_parameters
// RUN: -T ps_6_0 %both
Buffer<float> b; float main(float4 : SV_Position, in float : A, int1x1 i : I) : SV_Target { return b[i]; }

//--- duplicate_compute_system_value
// RUN: -T cs_6_0 %both
RWBuffer<uint> o; [numthreads(1, 1, 1)]
void main(uint4 id : SV_DispatchThreadID, uint x : SV_DispatchThreadID) { o[id.w] = id.z + x; }

//--- fields_inherit_outer_semantic
// RUN: -T vs_6_0 %both
struct Pair { float2 a : IGNORED; float b; };
float4 main(Pair pair : TEXCOORD3) : SV_Position { return float4(pair.a, pair.b, 1); }
// SPIRV-DAG: in.var.TEXCOORD3
// SPIRV-DAG: in.var.TEXCOORD4
// SPIRV-COUNT-0: IGNORED
// DXIL-DAG: TEXCOORD                 3
// DXIL-DAG: TEXCOORD                 4
// DXIL-COUNT-0: IGNORED

//--- stream_passed_to_function
// RUN: -T gs_6_0
struct V { float4 p : P; };
void put(inout PointStream<V> stream, V vertex) { stream.Append(vertex); }
[maxvertexcount(2)]
void main(line V ends[2], inout PointStream<V> first, inout PointStream<V> second) {
    for (int i = 0; i < 2; i++) put(second, ends[i]);
}
// CHECK-DAG: emitStream(i32 97, i8 1)
// CHECK-COUNT-0: emitStream(i32 97, i8 0)

//--- mesh_outputs_passed_by_reference
// RUN: -T ms_6_5
struct V { float4 p : SV_Position; };
void write_vertex(out V all[64], uint coords) { all[coords].p = coords; }
[numthreads(64, 1, 1)] [outputtopology("triangle")]
void main(uint id : SV_GroupIndex, out vertices V points[64], out indices uint3 faces[64]) {
    SetMeshOutputCounts(64, 64);
    write_vertex(points, id);
    faces[id] = id;
}
// CHECK-COUNT-4: call void @dx.op.storeVertexOutput

//--- patch_constant_function_reads_output_patch
// RUN: -T hs_6_0 %both
struct V { float3 p : P; };
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors(OutputPatch<V, 3> patch) { return (Factors)patch[2].p.x; }
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
V main(InputPatch<V, 3> patch) { return patch[0]; }
// SPIRV-DAG: OpControlBarrier
// SPIRV-DAG: BuiltIn InvocationId
// SPIRV-DAG: TessLevelOuter
// DXIL-DAG: loadOutputControlPoint
// DXIL-DAG: storePatchConstant

//--- export_name_mangling
// RUN: -T lib_6_3
namespace shapes { struct Box { float3 size; }; export float volume(Box box) { return box.size.x; } }
export void scale(inout float4 a, float4 b, float4 c, out int d[3]) { a *= b + c; d = (int[3])0; }
float hidden(float x) { return x; }
// CHECK-DAG: ?volume@shapes@@YAMUBox@1@@Z
// CHECK-DAG: ?scale@@YAXAIAV?$vector@M$03@@V1@1Y02$$CAH@Z
// CHECK-COUNT-0: hidden

//--- argument_order_and_unroll_count
// RUN: -T ps_6_0 %both
int pair(int a, int b) { return a * 10 + b; }
int2 main() : SV_Target {
    int next = 1, trip_count = 700;
    [unroll(3)] for (int i = 0; i < 5; i++) trip_count++; // dxil-warning {{'unroll(3)' ends this loop after 3 of its 5 iterations}}
    return int2(pair(next++, next++), trip_count);
}
// SPIRV-DAG: %int 12
// SPIRV-COUNT-0: %int 703
// DXIL-DAG: i32 21)
// DXIL-DAG: i32 703)

//--- clip_planes_become_clip_distances
// RUN: -T vs_6_0 %both
float4 near, sides[2];
[clipplanes(near, sides[1])] float4 main(float4 p : P) : SV_Position { return p; }
// SPIRV-DAG: BuiltIn ClipDistance
// DXIL-DAG: SV_ClipDistance          0
// DXIL-DAG: SV_ClipDistance          1
// SPIRV-COUNT-2: OpDot

//--- payload_is_stored_before_ignore_hit
// RUN: -T lib_6_3 -spirv -fspv-target-env=vulkan1.2
// RUN: -T lib_6_3
struct Payload { uint hits; };
void skip(inout Payload payload) { payload.hits = 77; IgnoreHit(); }
[shader("anyhit")]
void any(inout Payload payload, BuiltInTriangleIntersectionAttributes hit) { skip(payload); }
// DXIL-DAG: store i32 77
// DXIL-DAG: ignoreHit
// SPIRV-COUNT-1: OpConstant %uint 77
// SPIRV: OpStore
// SPIRV: OpIgnoreIntersectionKHR

//--- evaluate_attribute_through_calls_and_swizzles
// RUN: -T ps_6_0 %both
struct Input { float4 color : COLOR; float2x2 basis : BASIS; float2 uvs[2] : UV; };
float2 shifted(float4 value) { return EvaluateAttributeSnapped(value.wy, int2(-4, 3)); }
float4 main(Input input, nointerpolation uint which : WHICH) : SV_Target {
    Input copy = input;
    float2x2 basis = EvaluateAttributeAtSample(copy.basis, 1);
    return float4(shifted(copy.color) + basis[1], EvaluateAttributeCentroid(copy.uvs[which]));
}
// SPIRV-DAG: InterpolateAtOffset
// SPIRV-DAG: InterpolateAtSample
// SPIRV-DAG: InterpolateAtCentroid
// DXIL-DAG: dx.op.evalSnapped
// DXIL-DAG: dx.op.evalSampleIndex
// DXIL-DAG: dx.op.evalCentroid

//--- tess_factors_integer
// RUN: -T hs_6_0
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors() {
    float3 edges; float inside, unrounded;
    ProcessTriTessFactorsMax(float3(0, 4.5, 70), 0.125, edges, inside, unrounded);
    Factors result = { edges, inside };
    return result;
}
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
float4 main() : POSITION { return 0; }
// CHECK-COUNT-4: call void @dx.op.storePatchConstant
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 1.000000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 5.000000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 6.400000e+01)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 9.000000e+00)

//--- tess_factors_pow2
// RUN: -T hs_6_0
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors() {
    float3 edges; float inside, unrounded;
    ProcessTriTessFactorsMax(float3(0, 4.5, 70), 0.125, edges, inside, unrounded);
    Factors result = { edges, inside };
    return result;
}
[domain("tri")] [partitioning("pow2")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
float4 main() : POSITION { return 0; }
// CHECK-COUNT-4: call void @dx.op.storePatchConstant
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 1.000000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 8.000000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 6.400000e+01)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 1.600000e+01)

//--- tess_factors_fractional_odd
// RUN: -T hs_6_0
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors() {
    float3 edges; float inside, unrounded;
    ProcessTriTessFactorsMax(float3(0, 4.5, 70), 0.125, edges, inside, unrounded);
    Factors result = { edges, inside };
    return result;
}
[domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
float4 main() : POSITION { return 0; }
// CHECK-COUNT-4: call void @dx.op.storePatchConstant
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 1.000000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 4.500000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 6.300000e+01)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 8.750000e+00)

//--- tess_factors_fractional_even
// RUN: -T hs_6_0
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors() {
    float3 edges; float inside, unrounded;
    ProcessTriTessFactorsMax(float3(0, 4.5, 70), 0.125, edges, inside, unrounded);
    Factors result = { edges, inside };
    return result;
}
[domain("tri")] [partitioning("fractional_even")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
float4 main() : POSITION { return 0; }
// CHECK-COUNT-4: call void @dx.op.storePatchConstant
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 2.000000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 4.500000e+00)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 6.400000e+01)
// CHECK: call void @dx.op.storePatchConstant{{.*}} float 8.750000e+00)
