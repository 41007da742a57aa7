// RUN: {-spirv,,-T cs_6_9,--wgpu} -enable-16bit-types {,-DOPAQUE}
// BUFFER: emit_zero u32 0
#include "emit.hlsli"

// BUFFER: raw u32 10 11 12 13 14 15 16 17
// BUFFER: ints i32 -5 6 7
// BUFFER: ints.counter u32 5
// BUFFER: pairs u32 0*8
// BUFFER: pairs.counter u32 1
struct Pair { float a; uint2 b; };
RWByteAddressBuffer raw : register(u1);
RWStructuredBuffer<int> ints : register(u2);
RWStructuredBuffer<Pair> pairs : register(u3);
groupshared uint word;

[numthreads(THREAD_COUNT, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    // Each line sees what the lines above have stored.
    {
        uint bytes, count, stride; raw.GetDimensions(bytes); ints.GetDimensions(count, stride);
        EMIT(3, bytes, count, stride)
    }
    // CHECK-BUFFER: output f64 32 3 4
    EMIT(10, raw.Load(V(4u)), raw.Load2(V(8u)), raw.Load3(0), raw.Load4(16))
    // CHECK-BUFFER: output f64 11 12 13 10 11 12 14 15 16 17
    {
        Pair pair = { 1.5, 7, 8 }; raw.Store(V(0u), pair);
        EMIT(4, raw.Load<Pair>(0), raw.Load(8))
    }
    // CHECK-BUFFER: output f64 ~1.5 7 8 8
    {
        raw.Store<uint16_t>(V(6u), 1); raw.Store2(8, uint2(1, 2));
        EMIT(2, raw.Load(4), raw.Load<uint64_t>(8))
    }
    // CHECK-BUFFER: output f64 65543 8589934593
    {
        uint old; raw.InterlockedAdd(V(16u), 5, old);
        EMIT(2, old, raw.Load(16))
    }
    // CHECK-BUFFER: output f64 14 19
    {
        raw.InterlockedMin(16, int(-1)); raw.InterlockedMin(20, 4294967295u);
        EMIT(2, raw.Load2(16))
    }
    // CHECK-BUFFER: output f64 4294967295 15
    {
        uint a, b; raw.InterlockedCompareExchange(24, 0, 1, a); raw.InterlockedCompareExchange(24, 16, 2, b);
        EMIT(3, a, b, raw.Load(24))
    }
    // CHECK-BUFFER: output f64 16 16 2
    {
        float old; raw.InterlockedExchangeFloat(0, 2.5, old);
        EMIT(2, old, raw.Load<float>(0))
    }
    // CHECK-BUFFER: output f64 ~1.5 ~2.5
    {
        int old; InterlockedMax(ints[V(0u)], 3, old); InterlockedMin(ints[1], -9);
        EMIT(3, old, ints[0], ints.Load(1))
    }
    // CHECK-BUFFER: output f64 -5 3 -9
    {
        word = 12; InterlockedAnd(word, 6); InterlockedOr(word, 1); InterlockedXor(word, 3); InterlockedCompareStore(word, 6, 40);
        EMIT(1, word)
    }
    // CHECK-BUFFER: output f64 40
    {
        uint old; InterlockedExchange(word, V(2u), old);
        EMIT(2, old, word)
    }
    // CHECK-BUFFER: output f64 40 2
    {
        uint first = pairs.IncrementCounter(), second = pairs.IncrementCounter();
        EMIT(3, first, second, ints.DecrementCounter())
    }
    // CHECK-BUFFER: output f64 1 2 4
}
