// RUN: %all {-O0,-O3} -HV 2016
#include "expect.hlsli"

[numthreads(1, 1, 1)]
void main() {
    float base = opaque(-2);
    EXPECT(pow(base, 3), -8);
    EXPECT(pow(base, 1), -2);
    EXPECT(pow(base, -3) * 16, -2);
    EXPECT(pow(float2(base, 1), 11).x, -2048);
    EXPECT(round(pow(-base, 0.5) * 100), 141);
}
