// hlslc: -T as_6_5 -E cull
// hlslc: -T ms_6_5 -E expand
// hlslc: -T ps_6_5 -E paint
//
// Draws a grid of colored tiles without a vertex buffer. The amplification shader culls the transparent tiles, and
// the mesh shader emits two triangles for each remaining tile.

static const uint SIDE = 4;

StructuredBuffer<float4> colors : register(t0);  // SIDE * SIDE elements, starting at the top left.

struct Visible
{
    uint tiles[SIDE * SIDE];
};

groupshared Visible visible;
groupshared uint visible_count;

[numthreads(SIDE * SIDE, 1, 1)]
void cull(uint tile : SV_GroupIndex)
{
    if (tile == 0)
        visible_count = 0;
    GroupMemoryBarrierWithGroupSync();
    if (colors[tile].a > 0)
    {
        uint slot;
        InterlockedAdd(visible_count, 1, slot);
        visible.tiles[slot] = tile;
    }
    GroupMemoryBarrierWithGroupSync();
    DispatchMesh(visible_count, 1, 1, visible);
}

struct Corner
{
    float4 clip : SV_Position;
    nointerpolation float4 color : COLOR;
};

[outputtopology("triangle")]
[numthreads(4, 1, 1)]
void expand(uint corner : SV_GroupIndex, uint slot : SV_GroupID, in payload Visible chosen,
            out vertices Corner corners[4], out indices uint3 triangles[2])
{
    SetMeshOutputCounts(4, 2);
    uint tile = chosen.tiles[slot];
    float2 grid = uint2(tile % SIDE, tile / SIDE) + uint2(corner & 1, corner >> 1);
    corners[corner].clip = float4((grid / SIDE * 2 - 1) * float2(1, -1), 0, 1);
    corners[corner].color = colors[tile];
    if (corner < 2)
        triangles[corner] = uint3(0, 1, 2) + corner;
}

float4 paint(Corner corner) : SV_Target
{
    return corner.color;
}
