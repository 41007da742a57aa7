// RUN(OPT): -T cs_6_0
// RUN: -T cs_6_0 -Od
// RUN(OPT): -T cs_6_6
// RUN: -T cs_6_6 -Od
// OPT-DAG: addrspace(3) global [64 x float]
// OPT-DAG: constant [8 x float]
// OPT-DAG: atomicrmw umax
// OPT-DAG: cmpxchg
struct Cell { float2 value[2]; bool is_set; uint count; };

groupshared Cell cells[4][4];
static const float2 corners[4] = { { 0, 0 }, { 1, 0 }, { 0, 1 }, { 1, 1 } };
static int3 history[8];
RWStructuredBuffer<float> output;

[numthreads(4, 4, 1)]
void main(uint3 id : SV_GroupThreadID) {
    Cell cell = { corners[id.x], corners[id.y], id.x > id.y, 0 };
    cells[id.y][id.x] = cell;
    GroupMemoryBarrierWithGroupSync();
    InterlockedMax(cells[0][id.x].count, id.y);
    InterlockedCompareStore(cells[1][1].count, 0, 1);
    float3x3 local[2] = (float3x3[2])0;
    local[id.x & 1][id.y][id.z] = cells[id.x][id.y].value[id.z].y;
    history[id.x] = id;
    output[id.x] = local[id.y & 1]._22 + history[id.y].y + cells[id.z][1].is_set;
}
