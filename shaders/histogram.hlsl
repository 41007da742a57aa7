// hlslc: -T cs_6_0
//
// Counts each byte value in a buffer. Each group accumulates in groupshared bins, which reduces the number of
// atomic operations on the result. Each thread processes four bytes.

static const uint BINS = 256;

ByteAddressBuffer data : register(t0);
RWStructuredBuffer<uint> counts : register(u0);

uint byte_count;

groupshared uint group_counts[BINS];

[numthreads(BINS, 1, 1)]
void main(uint thread : SV_DispatchThreadID, uint bin : SV_GroupIndex)
{
    group_counts[bin] = 0;
    GroupMemoryBarrierWithGroupSync();

    uint first = thread * 4;
    if (first < byte_count)
    {
        uint word = data.Load(first);
        for (uint i = 0; i < min(4, byte_count - first); ++i)
            InterlockedAdd(group_counts[(word >> (8 * i)) & 0xff], 1);
    }
    GroupMemoryBarrierWithGroupSync();

    if (group_counts[bin] != 0)
        InterlockedAdd(counts[bin], group_counts[bin]);
}
