// RUN: %all {-O0,-O3}
#include "expect.hlsli"
float round_by_addition(float x) { return (x + 12582912.0) - 12582912.0; }
[numthreads(1, 1, 1)] void main() {
    precise float selected = 0;
    if (round_by_addition(opaque(13) * 0.25) == 3) selected = 7;
    EXPECT(selected, 7);

    precise float nested = 0;
    [branch] if (round_by_addition(opaque(17) * 0.25) == 4) {
        [branch] if (opaque(1) != 0) nested = opaque(8);
    }
    EXPECT(nested, 8);

    precise float count = 0;
    for (int i = 0; i < round_by_addition(opaque(21) * 0.25); i++) count += 1;
    EXPECT(count, 5);

    precise float values[2] = { 0, 0 };
    if (round_by_addition(opaque(25) * 0.25) == 6) values[opaque(1)] = 9;
    EXPECT(values[opaque(1)], 9);
}
