// RUN(HULL): -spirv -T hs_6_0 -E hull
// HULL-DAG: SpacingFractionalOdd
// HULL-DAG: OutputVertices 3
// HULL-DAG: OpControlBarrier
// HULL-DAG: %out_var_CENTRE Location 0
// HULL-DAG: %out_var_CENTRE Patch
// RUN(DOMAIN): -spirv -T ds_6_0 -E domain
// DOMAIN-DAG: BuiltIn TessCoord
// DOMAIN-DAG: %in_var_CENTRE Location 0
// DOMAIN-DAG: %in_var_POINT Location 1
// RUN(GEOMETRY): -spirv -T gs_6_0 -E geometry
// GEOMETRY-DAG: Invocations 2
// GEOMETRY-DAG: OpEmitStreamVertex
// GEOMETRY-DAG: %out_var_B Stream 1
struct Point { float3 position : POINT; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float3 centre : CENTRE; };

Patch constants(const OutputPatch<Point, 3> points) {
  Patch patch = {1, 2, 3, 4, points[0].position + points[2].position};
  return patch;
}

[domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("constants")]
Point hull(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) { return points[id]; }

[domain("tri")]
float4 domain(const OutputPatch<Point, 3> points, Patch patch, float3 weights : SV_DomainLocation) : SV_Position {
  return float4(points[1].position * weights.y + patch.centre, patch.inside);
}

struct First { float4 a : SV_Position; };
struct Second { float b : B; };

[maxvertexcount(2)] [instance(2)]
void geometry(point Point input[1], inout PointStream<First> first, inout PointStream<Second> second) {
  first.Append((First)input[0].position.x);
  second.Append((Second)input[0].position.y);
}
