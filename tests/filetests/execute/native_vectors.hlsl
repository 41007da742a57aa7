// dxil-spirv cannot execute vectors of more than four components.
// RUN: -T cs_6_9 {-Od,-O3}
#include "expect.hlsli"

//--- arithmetic_and_phis
[numthreads(1, 1, 1)] void main() {
    int3 sum = int3(opaque(1), 2, opaque(3));
    for (int i = 0; i < opaque(3); i++) sum = select(sum > 4, -sum, sum * 2 + i);
    EXPECT(sum.x, -5);
    EXPECT(sum.y, -9);
    EXPECT(sum.z, -10);
}
