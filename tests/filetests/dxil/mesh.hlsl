// RUN(OPT): -T as_6_5 -E amplify
// RUN: -T as_6_5 -E amplify -Od
// RUN(OPT): -T ms_6_5 -E build
// RUN: -T ms_6_5 -E build -Od
// OPT-DAG: struct.Work
struct Work { float3 offset; uint ids[4]; bool flips; float2x2 turn; };
struct Vertex { float4 position : SV_Position; float2 uv[2] : UV; };
struct Primitive { bool is_culled : SV_CullPrimitive; };

groupshared Work work;

[numthreads(4, 1, 1)]
void amplify(uint id : SV_GroupIndex) {
    work.ids[id] = id;
    work.turn._12 = 1;
    DispatchMesh(1, 1, 1, work);
}

[outputtopology("triangle")]
[numthreads(3, 1, 1)]
void build(uint id : SV_GroupIndex, in payload Work given, out vertices Vertex corners[3],
           out primitives Primitive faces[1], out indices uint3 triangles[1]) {
    SetMeshOutputCounts(3, 1);
    corners[id].position = float4(given.offset, given.turn._12);
    corners[id].uv[id & 1][given.ids[id]] = 1;
    faces[0].is_culled = given.flips;
    triangles[0] = uint3(0, 1, 2);
}
