// hlslc: -T cs_6_5
//
// Finds the nearest triangle that each ray intersects.

struct Ray
{
    float3 origin;
    float3 direction;
};

struct Hit
{
    int primitive;  // -1 for a miss
    float distance;
    float2 barycentrics;
};

RaytracingAccelerationStructure scene : register(t0);
StructuredBuffer<Ray> rays : register(t1);
RWStructuredBuffer<Hit> hits : register(u0);

[numthreads(32, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    uint count, stride;
    rays.GetDimensions(count, stride);
    if (index >= count)
        return;

    RayDesc ray = { rays[index].origin, 0, rays[index].direction, 1e30 };
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    while (query.Proceed())
    {
    }

    Hit hit = { -1, 0, 0, 0 };
    if (query.CommittedStatus() == COMMITTED_TRIANGLE_HIT)
    {
        hit.primitive = query.CommittedPrimitiveIndex();
        hit.distance = query.CommittedRayT();
        hit.barycentrics = query.CommittedTriangleBarycentrics();
    }
    hits[index] = hit;
}
