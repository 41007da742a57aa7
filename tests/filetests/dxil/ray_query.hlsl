// RUN(OPT): -T cs_6_5
// RUN: -T cs_6_5 -Od
// OPT-DAG: rayQuery_Proceed
// OPT-DAG: rayQuery_StateMatrix
RaytracingAccelerationStructure scene;
RWStructuredBuffer<RayDesc> rays;

[numthreads(1, 1, 1)]
void main() {
    RayQuery<RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES> query;
    query.TraceRayInline(scene, 0, 0xff, rays[0]);
    while (query.Proceed()) {
        if (query.CandidateTriangleBarycentrics().y > 0.5) query.CommitNonOpaqueTriangleHit();
    }
    rays[0].TMax = query.CommittedRayT() + query.CommittedObjectToWorld3x4()._23;
}
