// hlslc: -T cs_6_8
//
// Sums 64 values with one atomic operation per wave, and prints each wave's partial sum.

StructuredBuffer<uint> values : register(t0);
RWStructuredBuffer<uint> total : register(u0);

[WaveSize(4, 64)]
[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    uint sum = WaveActiveSum(values[index]);
    if (WaveIsFirstLane())
    {
        InterlockedAdd(total[0], sum);
#ifdef __spirv__
        printf("values %2u to %2u: %4u", index, index + WaveGetLaneCount() - 1, sum);
#endif
    }
}
