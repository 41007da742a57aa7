// RUN: %all {-O0,-O3}
#include "expect.hlsli"

struct Mixed { uint whole; float real; };
struct Packed { uint low : 4; uint : 4; int high : 8; struct { int inner; }; };
static const Packed packed = { 19, 0, 200, 7 };
static const int low = packed.low;

template <typename T> T twice(T value) { return value + value; }
template <> bool twice(bool value) { return false; }
template <typename T, int N> struct Sum {
    T values[N];
    T total();
    T operator[](int index) { return values[index]; }
};
template <typename T, int N> T Sum<T, N>::total() {
    T sum = 0;
    for (int i = 0; i < N; i++) sum += values[i];
    return sum;
}

int width(float value) { return 32; }
int width(double value) { return 64; }

[numthreads(1, 1, 1)]
void main() {
    bool yes = opaque(1);
    EXPECT((yes ? 0xffffffff : 0) >> 4, 0x0fffffff);
    EXPECT(((yes ? 1 : 2) << 40) >> 38, 4);
    EXPECT(-(yes ? 3 : 4) / 2, -1);
    Mixed mixed = (Mixed)0xffffffff;
    EXPECT(mixed.real > 0, true);
    int scaled = opaque(7);
    scaled *= 0.5;
    EXPECT(scaled, 3);
    ++scaled += 2;
    EXPECT(scaled, 6);
    EXPECT(low, 3);
    EXPECT('\x41' + '\102' * 100 + '\v' * 10000, 116665);
    EXPECT(asuint(~0x80000000), 0x7fffffff);
    EXPECT(width(sqrt(2)), 32);
    EXPECT(pow(-3, 3) + pow(float2(1, -2), 5).y, -59);
    EXPECT(packed.high, -56);
    EXPECT(packed.inner, 7);
    int3x3 square = { 1, 2, 3, 4, 5, 6, 7, 8, opaque(9) };
    EXPECT(((int4)(int2x2)square).z, 4);
    int own = own = opaque(5);
    EXPECT(own, 5);
    auto sum = (Sum<int, 3>)square;
    EXPECT(sum.total() + sum[1], 8);
    EXPECT(twice(opaque(2)) + twice(yes), 4);
}
