// RUN(OPT): -T hs_6_0 -E hull
// RUN: -T hs_6_0 -E hull -Od
// RUN(OPT): -T ds_6_0 -E domain
// RUN: -T ds_6_0 -E domain -Od
// RUN(OPT): -T gs_6_0 -E geometry
// RUN: -T gs_6_0 -E geometry -Od
// OPT-DAG: loadInput.f32
struct Point { float4 position : SV_Position; float2x3 frame : FRAME; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

Patch factors(OutputPatch<Point, 3> points, uint id : SV_PrimitiveID) {
    Patch patch;
    for (int edge = 0; edge < 3; edge++) patch.edges[edge] = points[edge].position.w;
    patch.inside = points[id].frame[id][1];
    return patch;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
Point hull(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) { return points[id]; }

[domain("tri")]
float4 domain(Patch patch, OutputPatch<Point, 3> points, float3 at : SV_DomainLocation) : SV_Position {
    return points[0].position * at.x + points[2].position * patch.edges[1];
}

[maxvertexcount(3)]
void geometry(triangle Point corners[3], inout LineStream<Point> lines, uint id : SV_PrimitiveID) {
    for (uint corner = 0; corner < id; corner++) lines.Append(corners[corner]);
    lines.RestartStrip();
}
