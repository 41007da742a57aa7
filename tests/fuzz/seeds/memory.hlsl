// hlslc: -T cs_6_6
struct Cell
{
    float3 position;
    uint flags;
    float2x2 turn;
    int history[3];
};
RWStructuredBuffer<Cell> cells : register(u0);
RWByteAddressBuffer raw : register(u1);
RWBuffer<float4> typed : register(u2);
StructuredBuffer<uint2> links : register(t0);
static const int steps[4] = { 1, -2, 4, 8 };
static float total = 1;
groupshared Cell cached[8];
groupshared uint highest;
void advance(inout Cell cell, in int amount, out float2 moved)
{
    moved = mul(cell.turn, cell.position.xy);
    [unroll]
    for (int i = 0; i < 3; ++i)
    {
        if (cell.history[i] > amount)
            return;
        cell.history[i] += steps[amount & 3] << i;
    }
    total *= length(moved);
}
[numthreads(8, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID, uint lane : SV_GroupIndex)
{
    cached[lane] = cells[thread.x];
    InterlockedMin(highest, cached[lane].flags);
    GroupMemoryBarrierWithGroupSync();
    float2 moved = 0;
    Cell cell = cached[lane ^ 1];
    [loop]
    while (cell.flags != 0)
    {
        uint2 link = links[cell.flags];
        cell.flags = link.x / max(link.y, 2);
        if (link.y == highest)
            continue;
        advance(cell, firstbithigh(link.y), moved);
        if (WaveActiveSum(moved.x) > 4)
            break;
    }
    raw.Store<float2>(thread.x * 8, moved + raw.Load<float2>(64));
    typed[thread.x] = float4(clamp(cell.position, 0, total), 1);
    cells[cells.IncrementCounter()] = cell;
}
