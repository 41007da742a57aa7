// hlslc: -T cs_6_0 -E main
// hlslc: -T cs_6_0 -E add_earlier_blocks
//
// An inclusive prefix sum in two dispatches, each with one group for every 256 values.
// `main` scans each block, which suffices for up to 256 values. `add_earlier_blocks` adds the preceding blocks' totals.

static const uint BLOCK = 256;

RWStructuredBuffer<uint> values : register(u0);
RWStructuredBuffer<uint> block_totals : register(u1);

groupshared uint sums[2][BLOCK];
groupshared uint earlier_total;

uint value_count()
{
    uint count, stride;
    values.GetDimensions(count, stride);
    return count;
}

// Hillis-Steele scan across the thread group. Each iteration reads one half of `sums` and writes the other.
uint scan(uint lane, uint value)
{
    uint side = 0;
    sums[side][lane] = value;
    GroupMemoryBarrierWithGroupSync();
    [unroll]
    for (uint distance = 1; distance < BLOCK; distance *= 2)
    {
        if (lane >= distance)
            value += sums[side][lane - distance];
        side ^= 1;
        sums[side][lane] = value;
        GroupMemoryBarrierWithGroupSync();
    }
    return value;
}

[numthreads(BLOCK, 1, 1)]
void main(uint index : SV_DispatchThreadID, uint lane : SV_GroupIndex, uint block : SV_GroupID)
{
    bool inside = index < value_count();
    uint sum = scan(lane, inside ? values[index] : 0);
    if (inside)
        values[index] = sum;
    if (lane == BLOCK - 1)
        block_totals[block] = sum;
}

[numthreads(BLOCK, 1, 1)]
void add_earlier_blocks(uint index : SV_DispatchThreadID, uint lane : SV_GroupIndex, uint block : SV_GroupID)
{
    uint share = 0;
    for (uint earlier = lane; earlier < block; earlier += BLOCK)
        share += block_totals[earlier];
    uint sum = scan(lane, share);
    if (lane == BLOCK - 1)
        earlier_total = sum;
    GroupMemoryBarrierWithGroupSync();
    if (index < value_count())
        values[index] += earlier_total;
}
