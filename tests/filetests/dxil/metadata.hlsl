//--- subobjects_and_payloads
// RUN: -T lib_6_7
GlobalRootSignature global = { "UAV(u0)" };
LocalRootSignature local = { "CBV(b1)" };
SubobjectToExportsAssociation association = { "local", "hit;miss" };
RaytracingShaderConfig sizes = { 16, 8 };
RaytracingPipelineConfig1 pipeline = { 2, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };
TriangleHitGroup group = { "", "hit" };
struct [raypayload] Payload { float4 color : read(caller) : write(closesthit, miss); };
float imported(float);
[shader("miss")] void miss(inout Payload p) { p.color = imported(1); }
[shader("closesthit")] void hit(inout Payload p, BuiltInTriangleIntersectionAttributes a) { p.color = 1; }
// CHECK-DAG: SubobjectToExportsAssociation association = { "local", { "hit", "miss" }  };
// CHECK-DAG: MaxPayloadSizeInBytes = 16, MaxAttributeSizeInBytes = 8
// CHECK-DAG: Anyhit = "", Closesthit = "hit"
// CHECK-DAG: i32 6, i32 16, i32 7, i32 8
// CHECK-DAG: !{i32 0, i32 545}

//--- node_records
// RUN: -T lib_6_8
struct Work { float weight; uint2 grid : SV_DispatchGrid; };
groupshared uint total;
[Shader("node")] [NodeLaunch("broadcasting")] [NodeMaxDispatchGrid(4, 4, 1)] [NumThreads(8, 1, 1)]
[NodeIsProgramEntry] [NodeID("first", 2)]
void main(DispatchNodeInputRecord<Work> input, [MaxRecords(3)] [NodeID("next")] EmptyNodeOutput output) {
    InterlockedAdd(total, 1);
    output.GroupIncrementOutputCount(total);
}
// CHECK-DAG: !{!"first", i32 2}
// CHECK-DAG: !{!"next", i32 0}
// CHECK-DAG: !{i32 4, i32 5, i32 2}
