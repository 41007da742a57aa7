// RUN: -T lib_6_9 {-Od,-O3}
RaytracingAccelerationStructure scene;
RWBuffer<uint> output;
struct [raypayload] Payload { float distance : read(caller, miss) : write(caller, miss); };
struct Attributes { float2 barycentrics; };
static const RayDesc ray = {0, 0, 0, 0.5, 0, 0, 1, 100};

//--- trace_reorder_invoke
[shader("raygeneration")] void main() {
    Payload payload = {1};
    dx::HitObject hit = dx::HitObject::TraceRay(scene, 0, 255, 0, 1, 0, ray, payload);
    dx::MaybeReorderThread(hit, output[0], 2);
    hit.SetShaderTableIndex(7);
    dx::HitObject::Invoke(hit, payload);
    output[1] = payload.distance + hit.GetObjectToWorld4x3()[3][1];
}
// CHECK: [[HIT:%\d+]] = call %dx.types.HitObject @dx.op.hitObject_TraceRay.struct.Payload(i32 262,
// CHECK: @dx.op.maybeReorderThread(i32 268, %dx.types.HitObject [[HIT]], i32 %{{\d+}}, i32 2)
// CHECK: [[UPDATED:%\d+]] = call {{.*}}SetShaderTableIndex(i32 287, %dx.types.HitObject [[HIT]], i32 7)
// CHECK: @dx.op.hitObject_Invoke.struct.Payload(i32 267, %dx.types.HitObject [[UPDATED]],
// CHECK: @dx.op.hitObject_StateMatrix.f32(i32 279, %dx.types.HitObject [[UPDATED]], i32 1, i32 3)

//--- default_value_is_nop
using namespace dx;
[shader("raygeneration")] void main() {
    HitObject hits[3];
    for (uint i = 0; i < output[0]; i++) hits[output[i]] = HitObject::MakeMiss(0, i, ray);
    MaybeReorderThread(hits[output[1]]);
}
// CHECK: [[NOP:%\d+]] = call %dx.types.HitObject @dx.op.hitObject_MakeNop(i32 266)
// CHECK: phi %dx.types.HitObject {{.*}}[[NOP]]
// CHECK: @dx.op.maybeReorderThread(i32 268, %dx.types.HitObject %{{\d+}}, i32 undef, i32 0)

//--- ray_query_with_opacity_micromaps
[shader("raygeneration")] void main() {
    RayQuery<RAY_FLAG_FORCE_OMM_2_STATE, RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS> query;
    query.TraceRayInline(scene, 0, 255, ray);
    query.Proceed();
    Attributes attributes = {0.25, 0.5};
    dx::HitObject hit = dx::HitObject::FromRayQuery(query, 3, attributes);
    hit.GetAttributes(attributes);
    output[0] = attributes.barycentrics.y + hit.LoadLocalRootTableConstant(8);
}
// CHECK: [[QUERY:%\d+]] = call i32 @dx.op.allocateRayQuery2(i32 258, i32 1024, i32 1)
// CHECK: @dx.op.hitObject_FromRayQueryWithAttrs.struct.Attributes(i32 264, i32 [[QUERY]], i32 3,
// CHECK: @dx.op.hitObject_Attributes.struct.Attributes(i32 289,
// CHECK: @dx.op.hitObject_LoadLocalRootTableConstant(i32 288,

//--- reorder_coherence
reordercoherent RWBuffer<float> scratch;
[shader("raygeneration")] void main() {
    scratch[0] = 1;
    Barrier(UAV_MEMORY, REORDER_SCOPE);
}
// CHECK: %dx.types.ResourceProperties { i32 69642, i32 265 }
// CHECK: @dx.op.barrierByMemoryType(i32 244, i32 1, i32 8)
// CHECK: !{i32 0, i32 9, i32 4, i1 true}

//--- reordering_in_miss_shader
[shader("miss")] void main(inout Payload payload) {
    dx::MaybeReorderThread(1, 1); // expected-error {{not available in a miss shader}}
}

//--- hit_object_in_compute_shader
[shader("compute")] [numthreads(1, 1, 1)] void main() {
    dx::HitObject hit = dx::HitObject::MakeNop(); // expected-error {{'dx::HitObject' is not available in a compute shader}}
}

//--- namespace_import_is_scoped
[shader("raygeneration")] void main() {
    { using namespace dx; MaybeReorderThread(1, 1); }
    MaybeReorderThread(1, 1); // expected-error {{undeclared identifier 'MaybeReorderThread'}}
}

//--- earlier_shader_model
// RUN: -T lib_6_8
reordercoherent RWBuffer<float> scratch; // expected-error {{'reordercoherent' requires DXIL output and shader model 6.9}}
void declare_hit() { dx::HitObject hit; } // expected-error {{'dx::HitObject' requires DXIL output and shader model 6.9}}
