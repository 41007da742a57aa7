// hlslc: -T lib_6_5
RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> image : register(u0);
struct Payload
{
    float3 colour;
    uint depth;
};
struct Sphere
{
    float2 angles;
};
[shader("raygeneration")]
void generate()
{
    uint2 pixel = DispatchRaysIndex().xy;
    RayDesc ray = { float3(pixel, 0), 0, float3(0, 0, 1), 100 };
    Payload result = (Payload)0;
    TraceRay(scene, 0, 255, 0, 1, 0, ray, result);
    CallShader(1, result);
    image[pixel] = float4(result.colour, 1);
}
[shader("intersection")]
void intersect()
{
    Sphere sphere = { ObjectRayDirection().xy };
    if (RayTMin() < 2)
        ReportHit(length(ObjectRayOrigin()), 0, sphere);
}
[shader("anyhit")]
void consider(inout Payload result, in Sphere sphere)
{
    result.depth += 1;
    if (sphere.angles.x < 0)
        IgnoreHit();
}
[shader("closesthit")]
void shade(inout Payload result, in Sphere sphere)
{
    result.colour = mul(ObjectToWorld3x4(), float4(sphere.angles, InstanceID(), 1));
}
[shader("miss")]
void sky(inout Payload result)
{
    result.colour = saturate(WorldRayDirection());
}
[shader("callable")]
void grade(inout Payload result)
{
    result.colour = pow(result.colour, 2);
}
