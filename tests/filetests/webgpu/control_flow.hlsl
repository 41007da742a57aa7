// RUN: %webgpu {-O0,-O3}
#include "expect.hlsli"

//--- return_from_nested_loops_and_switch
int find_pair(int sum) {
    [loop] for (int i = 0; i < 5; i++) {
        [loop] for (int j = 0; j < 5; j++) {
            switch (i + j - sum) {
            case 0: return 10 * i + j;
            case 1: break;
            default: continue;
            }
            break;
        }
    }
    return -1;
}
[numthreads(1, 1, 1)] void main() {
    EXPECT(find_pair(opaque(3)), 3);
    EXPECT(find_pair(opaque(6)), 24);
    EXPECT(find_pair(opaque(9)), -1);
}

//--- barrier_in_loop_with_groupshared_bound
groupshared uint iteration_count;
groupshared uint total;
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {
    if (lane == 0) { iteration_count = opaque(3); total = 0; }
    GroupMemoryBarrierWithGroupSync();
    for (uint i = 0; i < iteration_count; i++) {
        InterlockedAdd(total, 1);
        GroupMemoryBarrierWithGroupSync();
    }
    EXPECT(total, 12);
}

//--- long_expression
[numthreads(1, 1, 1)] void main() {
    int value = opaque(1), one = opaque(1);
    [unroll] for (int i = 0; i < 300; i++) value = (value ^ one) + 2;
    EXPECT(value, 601);
}

//--- constants_that_wgsl_rejects
static const float bounds[3] = { -1.#INF, 0, 3.402823466e+38 };
[numthreads(1, 1, 1)] void main() {
    EXPECT(asint(bounds[opaque(0)]), 0xff800000);
    EXPECT(asint(bounds[opaque(2)]), 0x7f7fffff);
    EXPECT(opaque(0) != 0 ? opaque(1) / 0.0f : clamp(opaque(1), 3, 2) * 0, 0);
    EXPECT(isnan(asfloat(opaque(0x7fc00000))), 1);
    EXPECT(uint(opaque(7)) / uint(opaque(0)), -1);
}

//--- precise_sum_is_not_reassociated
[numthreads(1, 1, 1)] void main() {
    float large = opaque(1 << 27), small = opaque(3);
    precise float sum = large + small;
    precise float rounding_error = small - (sum - large);
    EXPECT(rounding_error, 3);
}

//--- lane_index_in_multidimensional_group
// RUN: --wgpu
[numthreads(2, 2, 1)] void main(uint index : SV_GroupIndex) {
    if (index > 0) EXPECT(WaveGetLaneIndex(), index);
    EXPECT(WaveActiveSum(index), 6);
}
