// RUN: {-spirv,,-T cs_6_9,--wgpu} -enable-16bit-types {,-DOPAQUE}
// BUFFER: emit_zero u32 0
#define THREAD_COUNT 4
#include "emit.hlsli"

[numthreads(THREAD_COUNT, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    // The values of four lanes, one after another
    EMIT(2, WaveGetLaneIndex(), WaveIsFirstLane())
    // CHECK-BUFFER: output f64 0 1 1 0 2 0 3 0
    EMIT(2, WaveActiveAnyTrue(lane == 2), WaveActiveAllTrue(lane < 3))
    // CHECK-BUFFER: output f64 1 0 1 0 1 0 1 0
    EMIT(2, WaveActiveAllEqual(uint2(lane, V(7u))))
    // CHECK-BUFFER: output f64 0 1 0 1 0 1 0 1
    EMIT(3, WaveActiveBallot(lane != 1).x, WaveActiveCountBits(lane != 1), WavePrefixCountBits(lane != 1))
    // CHECK-BUFFER: output f64 13 3 0 13 3 1 13 3 1 13 3 2
    EMIT(2, WaveReadLaneFirst(lane + 5), WaveReadLaneAt(lane * 1.5, 2))
    // CHECK-BUFFER: output f64 5 3 5 3 5 3 5 3
    EMIT(2, WaveActiveSum(V(2u)), WaveActiveProduct(lane + 1.0))
    // CHECK-BUFFER: output f64 8 24 8 24 8 24 8 24
    EMIT(2, WaveActiveMin(int(lane) - 2), WaveActiveMax(lane - 2))
    // CHECK-BUFFER: output f64 -2 4294967295 -2 4294967295 -2 4294967295 -2 4294967295
    EMIT(3, WaveActiveBitAnd(lane | 4), WaveActiveBitOr(lane), WaveActiveBitXor(lane + 1))
    // CHECK-BUFFER: output f64 4 3 4 4 3 4 4 3 4 4 3 4
    EMIT(2, WavePrefixSum(lane + 1), WavePrefixProduct(lane + 2))
    // CHECK-BUFFER: output f64 0 1 1 2 3 6 6 24
    EMIT(2, WaveActiveSum(int2x1(lane, 1)))
    // CHECK-BUFFER: output f64 6 4 6 4 6 4 6 4
    EMIT(4, QuadReadAcrossX(lane), QuadReadAcrossY(lane), QuadReadAcrossDiagonal(lane), QuadReadLaneAt(lane, 1))
    // CHECK-BUFFER: output f64 1 2 3 1 0 3 2 1 3 0 1 1 2 1 0 1
    EMIT(2, QuadAny(lane == 3), QuadAll(lane < 3))
    // CHECK-BUFFER: output f64 1 0 1 0 1 0 1 0

    // Only active lanes take part
    {
        uint sum = 0; if (lane & 1) sum = WaveActiveSum(lane);
        EMIT(1, sum)
    }
    // CHECK-BUFFER: output f64 0 4 0 4
    {
        uint first = 9; for (;;) { first = WaveReadLaneFirst(lane / 2); if (first == lane / 2) { first = WaveActiveSum(lane); break; } };
        EMIT(1, first)
    }
    // CHECK-BUFFER: output f64 1 1 5 5
}
