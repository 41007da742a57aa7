// RUN: %all {-O0,-O3}
#include "expect.hlsli"

struct Empty {};
struct Base { int a; };
struct Derived : Base { Empty nothing; float2 b; int c[2]; };
struct Flags { bool on : 1; uint level : 3; };
struct Bits { uint low : 4; int middle : 5; uint high : 23; uint whole; };

[numthreads(1, 1, 1)]
void main() {
    int4 v = int4(1, 2, 3, opaque(4));
    v.wx = v.xw;
    v.zy.x += 10;
    v.wzyx[opaque(2)] = 7;
    EXPECT(v.x * 10000 + v.y * 1000 + v.z * 10 + v.w, 47131);

    int2x3 m = { 1, 2, 3, 4, 5, opaque(6) };
    m._m01_m12 = m._m12_m01;
    m[opaque(1)][opaque(0)] = 9;
    m[0].xz *= 2;
    EXPECT(dot(m[0], int3(100, 10, 1)), 266);
    EXPECT(dot(m[opaque(1)], int3(100, 10, 1)), 952);
    EXPECT(((int2x2)m)._22, 5);

    Derived d = { opaque(1), int3(2, 3, 4), 5.9 };
    EXPECT(d.a + d.b.y * 10 + d.c[0] * 100 + d.c[1] * 1000, 5431);
    int flat[5] = (int[5])d;
    EXPECT(flat[opaque(1)] + ((Base)d).a, 3);
    Derived filled = (Derived)opaque(3);
    EXPECT(filled.b.x + filled.c[1], 6);

    Bits bits = { 17, opaque(-3), 9, 1 };
    bits.middle -= 14;
    EXPECT(bits.low, 1);
    EXPECT(bits.middle, 15);
    EXPECT(bits.high = 1 << 23 | opaque(2), 2);
    EXPECT(((uint4)bits).w + bits.low++, 2);
    // A single number stands for a whole unit.
    Bits packed = (Bits)opaque(0x35);
    EXPECT(packed.low * 10 + packed.middle, 53);

    Flags flags = { opaque(2), 5 };
    EXPECT(flags.on * 10 + flags.level, 15);

    int unset, unset_array[3];
    if (opaque(0)) unset = 5;
    EXPECT(unset + unset_array[opaque(1)], 0);
    int seen = 0;
    for (int round = 0; round < opaque(2); round++) {
        struct { int first; int2 long_array[3][70]; } fresh;
        fresh.long_array[opaque(2)][opaque(69)].y += 7;
        seen += fresh.long_array[2][opaque(69)].y + fresh.first;
    }
    EXPECT(seen, 14);
}
