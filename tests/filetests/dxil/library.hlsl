// RUN(OPT): -T lib_6_3
// RUN: -T lib_6_3 -Od
// RUN(OPT): -T lib_6_6 -auto-binding-space 2
// RUN: -T lib_6_6 -auto-binding-space 2 -Od
// OPT-DAG: traceRay.struct.Payload
// OPT-DAG: reportHit.struct.Hit
// OPT-DAG: createHandleForLib
struct Payload { float3 colour; bool is_done; float2x2 basis; int path[4]; };
struct Hit { float2 uv; };

RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> images[4];
cbuffer Camera { RayDesc primary; }

float3 tint(float3 colour, float2x2 basis, Hit hit, out float alpha);

export Hit bend(Hit hit, float2x2 basis, bool2 flips, inout float weights[2]) {
    weights[flips.x] += tint(1, basis, hit, weights[0]).y;
    hit.uv = select(flips, mul(basis, hit.uv), 0);
    return hit;
}

[shader("raygeneration")]
void generate() {
    Payload payload = (Payload)0;
    TraceRay(scene, 0, 0xff, 0, 1, 0, primary, payload);
    images[NonUniformResourceIndex(payload.path[1])][DispatchRaysIndex().xy] = float4(payload.colour, payload.basis._21);
}

[shader("intersection")]
void intersect() {
    Hit hit = { ObjectRayOrigin().xy };
    ReportHit(RayTCurrent(), 0, hit);
}

[shader("anyhit")]
void filter(inout Payload payload, Hit hit) {
    payload.path[InstanceID()] = ObjectToWorld3x4()._24;
    if (hit.uv.x < 0) IgnoreHit();
    payload.colour[HitKind()] = 1;
}
