// RUN: %all {-O0,-O3} -HV 2018
#include "expect.hlsli"

bool bump(inout int x) { return ++x > 0; }

[numthreads(1, 1, 1)]
void main() {
    int calls = 0;
    bool either = opaque(1) || bump(calls), neither = opaque(0) && bump(calls);
    EXPECT(calls, 2);
    int2 picked = int2(opaque(1), 0) ? int2(1, 2) : int2(3, 4);
    EXPECT(picked.x * 10 + picked.y, 14);
    for (int i = 0; i < opaque(4); i++) {}
    EXPECT(i, 4);
}
