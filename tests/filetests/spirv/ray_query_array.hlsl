// RUN: -T cs_6_5 -spirv -fspv-target-env=vulkan1.2 {-O0,-O3}
RaytracingAccelerationStructure scene;
RWStructuredBuffer<uint> values;
[numthreads(1, 1, 1)] void main() {
  RayQuery<RAY_FLAG_NONE> queries[3];
  queries[0].TraceRayInline(scene, 0, 1, (RayDesc)0);
  values[0] = queries[values[1]].Proceed();
}
// CHECK-COUNT-1: OpRayQueryInitializeKHR
// CHECK-COUNT-3: OpRayQueryProceedKHR
