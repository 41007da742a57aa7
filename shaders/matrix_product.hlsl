// hlslc: -T cs_6_0
//
// product = left * right, for row-major matrices of any size. Each group computes one tile of the product,
// and loads each tile of the factors once, into group-shared memory.

#ifndef TILE
#define TILE 16
#endif

cbuffer Sizes : register(b0)
{
    uint rows;     // Row count of `left` and `product`.
    uint inner;    // Column count of `left`, and row count of `right`.
    uint columns;  // Column count of `right` and `product`.
};

StructuredBuffer<float> left : register(t0);
StructuredBuffer<float> right : register(t1);
RWStructuredBuffer<float> product : register(u0);

groupshared float left_tile[TILE][TILE];
groupshared float right_tile[TILE][TILE];

// Returns zero for an out-of-bounds index, so that the matrix size need not be a multiple of the tile size.
float fetch(StructuredBuffer<float> source, uint2 position, uint2 size)
{
    return all(position < size) ? source[position.y * size.x + position.x] : 0;
}

[numthreads(TILE, TILE, 1)]
void main(uint2 cell : SV_DispatchThreadID, uint2 local : SV_GroupThreadID)
{
    float sum = 0;
    for (uint start = 0; start < inner; start += TILE)
    {
        left_tile[local.y][local.x] = fetch(left, uint2(start + local.x, cell.y), uint2(inner, rows));
        right_tile[local.y][local.x] = fetch(right, uint2(cell.x, start + local.y), uint2(columns, inner));
        GroupMemoryBarrierWithGroupSync();
        [unroll]
        for (uint k = 0; k < TILE; ++k)
            sum += left_tile[local.y][k] * right_tile[k][local.x];
        GroupMemoryBarrierWithGroupSync();
    }
    if (all(cell < uint2(columns, rows)))
        product[cell.y * columns + cell.x] = sum;
}
