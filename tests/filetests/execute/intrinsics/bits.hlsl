// RUN: {-spirv,,--wgpu} -enable-16bit-types {,-DOPAQUE}
// BUFFER: emit_zero u32 0
#include "emit.hlsli"

[numthreads(THREAD_COUNT, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    // Reinterpreting
    EMIT(5, asuint(V(1.0f)), asint(V(-2.0f)), asfloat(V(0x40400000u)), asuint(V(int(-1))), asuint(1.0))
    // CHECK-BUFFER: output f64 1065353216 -1073741824 3 4294967295 1065353216
    EMIT(4, asint(V(uint2x2(1, 4294967295u, 3, 4))))
    // CHECK-BUFFER: output f64 1 -1 3 4
    EMIT(3, asuint16(V(1.0h)), asint16(V(-2.0h)), asfloat16(V(uint16_t(0x4200))))
    // CHECK-BUFFER: output f64 15360 -16384 3
    {
        uint2 low, high; asuint(V(double2(1, -2)), low, high);
        EMIT(4, low, high)
    }
    // CHECK-BUFFER: output f64 0 0 1072693248 3221225472
    EMIT(2, asdouble(V(uint2(0, 0)), uint2(0x3FF80000, 0xC0000000)))
    // CHECK-BUFFER: output f64 ~1.5 -2
    EMIT(4, f16tof32(V(uint2(0x3C00, 0xFFFFC000))), f32tof16(V(float2(0.5, -2))))
    // CHECK-BUFFER: output f64 1 -2 14336 49152
    {
        float3 e; float3 m = frexp(V(float3(12, -0.25, 0)), e);
        EMIT(6, m, e)
    }
    // CHECK-BUFFER: output f64 ~0.75 ~-0.5 0 4 -1 0
    {
        float4 x = asfloat(V(uint4(0x7FC00000, 0xFF800000, 0x3F800000, 1)));
        EMIT(16, isnan(x), isinf(x), isfinite(x), isnormal(x))
    }
    // CHECK-BUFFER: output f64 1 0 0 0 0 1 0 0 0 0 1 1 0 0 1 0

    // Counting
    EMIT(4, countbits(V(uint2(0xF0F0, 0))), countbits(V(int16_t(-1))), countbits(V(0xF00000001ull)))
    // CHECK-BUFFER: output f64 8 0 16 5
    EMIT(4, firstbitlow(V(uint2(40, 0))), firstbitlow(V(0x100000000ull)), firstbitlow(V(uint16_t(0))))
    // CHECK-BUFFER: output f64 3 4294967295 32 4294967295
    EMIT(5, firstbithigh(V(uint2(40, 0))), firstbithigh(V(int3(-1, -41, 40))))
    // CHECK-BUFFER: output f64 5 4294967295 4294967295 5 5
    EMIT(3, firstbithigh(V(0x100000001ull)), firstbithigh(V(int64_t(-2))), firstbithigh(V(uint16_t(0x8000))))
    // CHECK-BUFFER: output f64 32 0 15
    EMIT(3, reversebits(V(1u)), reversebits(V(uint16_t(3))), reversebits(V(1ull << 62)))
    // CHECK-BUFFER: output f64 2147483648 49152 2
    EMIT(6, AddUint64(V(uint2(4294967295u, 1)), uint2(2, 5)), AddUint64(V(uint4(1, 2, 4294967295u, 0)), 1))
    // CHECK-BUFFER: output f64 1 7 2 3 0 2

    // Packed bytes
    EMIT(4, D3DCOLORtoUBYTE4(V(float4(1, 0.5, 0, 0.25))))
    // CHECK-BUFFER: output f64 0 127 255 63
    EMIT(4, msad4(V(0x00000105u), uint2(0x04030201, 0x08070605), uint4(0, 10, 20, 30)))
    // CHECK-BUFFER: output f64 5 15 25 35
    EMIT(1, dot2add(V(half2(1, 2)), half2(3, 4), 0.5))
    // CHECK-BUFFER: output f64 ~11.5
    EMIT(2, dot4add_u8packed(V(0xFF020301u), 0x02020202, 1), dot4add_i8packed(V(0xFF020301u), 0x02020202, 1))
    // CHECK-BUFFER: output f64 523 11
    EMIT(3, (uint)pack_u8(V(uint4(1, 2, 3, 260))), (uint)pack_clamp_u8(V(int4(-1, 2, 300, 0))), (uint)pack_clamp_s8(V(int4(-200, -1, 300, 0))))
    // CHECK-BUFFER: output f64 67305985 16712192 8388480
    EMIT(8, unpack_s8s32(V(0x80FF0201u)), unpack_u8u16(V(0x80FF0201u)))
    // CHECK-BUFFER: output f64 1 2 -1 -128 1 2 255 128
}
