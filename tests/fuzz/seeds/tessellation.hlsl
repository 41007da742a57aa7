// hlslc: -T hs_6_0 -E hull_main
// hlslc: -T ds_6_0 -E domain_main
// hlslc: -T gs_6_0 -E geometry_main
struct Corner
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};
struct Factors
{
    float edges[3] : SV_TessFactor;
    float inside : SV_InsideTessFactor;
    float3 centre : POSITION;
};
float detail;
Factors factors(InputPatch<Corner, 3> patch, uint id : SV_PrimitiveID)
{
    Factors result;
    for (int i = 0; i < 3; ++i)
        result.edges[i] = detail * length(patch[i].position);
    result.inside = id;
    result.centre = patch[0].position.xyz;
    return result;
}
[domain("tri")]
[partitioning("integer")]
[outputtopology("triangle_cw")]
[outputcontrolpoints(3)]
[patchconstantfunc("factors")]
[maxtessfactor(16)]
Corner hull_main(InputPatch<Corner, 3> patch, uint index : SV_OutputControlPointID)
{
    return patch[index];
}
[domain("tri")]
Corner domain_main(in Factors constants, OutputPatch<Corner, 3> patch, float3 at : SV_DomainLocation)
{
    Corner result = patch[1];
    result.position = patch[0].position * at.x + patch[2].position * at.z;
    result.uv += constants.centre.xy * constants.edges[2];
    return result;
}
[maxvertexcount(3)]
void geometry_main(triangle Corner corners[3], inout TriangleStream<Corner> stream, uint id : SV_PrimitiveID)
{
    for (uint i = 0; i < 3; ++i)
    {
        Corner corner = corners[i];
        corner.uv *= id;
        stream.Append(corner);
    }
    stream.RestartStrip();
}
