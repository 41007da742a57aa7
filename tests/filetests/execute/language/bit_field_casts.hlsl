// RUN: %all {-O0,-O3}
#include "expect.hlsli"
struct Fields { uint low : 4; int middle : 4; uint high : 24; uint word; };
[numthreads(1, 1, 1)] void main() {
    Fields fields = { opaque(5), -2, 9, 1 };
    EXPECT((uint)fields, 5); // expected-warning {{cast of 'Fields' converts each bit-field, but DXC reads whole storage units}}
    EXPECT(((int2)fields).y, -2); // expected-warning {{converts each bit-field}}
    EXPECT(((int4)fields).z, 9);
}
