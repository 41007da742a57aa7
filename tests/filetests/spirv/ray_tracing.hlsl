// RUN(KHR): -spirv -T lib_6_5 -fspv-target-env=vulkan1.2
// KHR-DAG: OpTraceRayKHR
// KHR-DAG: OpExecuteCallableKHR
// KHR-DAG: OpReportIntersectionKHR
// KHR-DAG: OpIgnoreIntersectionKHR
// KHR-DAG: ShaderRecordBufferKHR
// KHR-DAG: RayTmaxKHR
// KHR-DAG: Volatile
// KHR-DAG: OpRayQueryProceedKHR
// RUN(NV): -spirv -T lib_6_5 -fspv-extension=SPV_NV_ray_tracing -fspv-extension=SPV_KHR_ray_query
// NV-DAG: OpTraceNV
// NV-DAG: OpIgnoreIntersectionNV
struct Payload { float3 colour; bool hit; };
struct Attributes { float2 uv; };
struct Record { float3 tint; };

RaytracingAccelerationStructure scene;
RWTexture2D<float4> image;
[[vk::shader_record_ext]] ConstantBuffer<Record> record;

[shader("raygeneration")] void generate() {
  RayDesc ray = {0, 0, 0, 0, 0, 0, 1, 100};
  Payload payload = (Payload)0;
  TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 1, 0, ray, payload);
  CallShader(0, payload);
  RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
  query.TraceRayInline(scene, 0, 0xff, ray);
  while (query.Proceed()) {}
  image[DispatchRaysIndex().xy] = float4(payload.colour, query.CommittedRayT());
}

[shader("intersection")] void intersect() { ReportHit(RayTCurrent() / 2, 0, (Attributes)1); }

[shader("anyhit")] void filter(inout Payload payload, Attributes attributes) {
  if (attributes.uv.x < 0.5) IgnoreHit();
  payload.hit = true;
}

[shader("closesthit")] void shade(inout Payload payload, Attributes attributes) {
  payload.colour = mul(ObjectToWorld3x4(), float4(record.tint, 1));
}

[shader("callable")] void brighten(inout Payload payload) { payload.colour *= 2; }
