// RUN: {-spirv,,-T cs_6_9,--wgpu} -enable-16bit-types {,-DOPAQUE}
// BUFFER: emit_zero u32 0
#include "emit.hlsli"

[numthreads(THREAD_COUNT, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    // Arithmetic
    EMIT(4, abs(V(int2(-3, 4))), abs(V(-2.5f)), abs(V(4294967295u)))
    // CHECK-BUFFER: output f64 3 4 ~2.5 4294967295
    EMIT(6, sign(V(float3(-2, 0, 9))), sign(V(4000000000u)), sign(V(int2(-7, 0))))
    // CHECK-BUFFER: output f64 -1 0 1 1 -1 0
    EMIT(4, min(V(int(-1)), 1), min(V(4294967295u), 1), max(V(float2(1, 5)), 3))
    // CHECK-BUFFER: output f64 -1 1 3 5
    EMIT(2, max(V(int(-1)), V(1u)), max(V(int(2)), 2.5))
    // CHECK-BUFFER: output f64 4294967295 ~2.5
    EMIT(2, max(V(float3(1, 5, 9)), float2(3, 3))) // expected-warning {{implicit truncation of 'float3' to 'float2'}}
    // CHECK-BUFFER: output f64 3 5
    EMIT(7, clamp(V(int3(-9, 2, 9)), -1, 4), clamp(V(9u), 1u, 4u), saturate(V(float3(-1, 0.25, 7))))
    // CHECK-BUFFER: output f64 -1 2 4 4 0 ~0.25 1
    EMIT(3, mad(V(int(3)), 4, -5), mad(V(1.5f), 2, 1), fma(V(1.5L), 2.0L, 0.25L))
    // CHECK-BUFFER: output f64 7 4 ~3.25
    EMIT(2, rcp(V(4.0f)), rcp(V(8.0L)))
    // CHECK-BUFFER: output f64 ~0.25 ~0.125
    EMIT(5, lerp(V(float2(2, 4)), 10, 0.25), smoothstep(1, 3, V(float3(0, 1.5, 4))))
    // CHECK-BUFFER: output f64 ~4.0 ~5.5 0 ~0.15625 1
    EMIT(7, step(2, V(float3(1, 2, 3))), fmod(V(float4(5.5, -5.5, 5.5, 6)), float4(2, 2, -2, 4)))
    // CHECK-BUFFER: output f64 0 1 1 ~1.5 ~-1.5 ~1.5 ~2.0
    EMIT(7, floor(V(-1.5f)), ceil(V(-1.5f)), trunc(V(-1.5f)), frac(V(-1.25f)), round(V(float3(0.5, 1.5, -2.6))))
    // CHECK-BUFFER: output f64 -2 -1 -1 ~0.75 0 2 -3
    {
        float2 whole; float2 part = modf(V(float2(2.25, -3.5)), whole);
        EMIT(4, part, whole)
    }
    // CHECK-BUFFER: output f64 ~0.25 ~-0.5 2 -3
    {
        int whole; float part = modf(V(7.5f), whole);
        EMIT(2, part, whole)
    }
    // CHECK-BUFFER: output f64 ~0.5 7

    // Powers and angles
    EMIT(4, sqrt(V(9.0f)), rsqrt(V(16.0f)), pow(V(2.0f), 10), ldexp(V(3.0f), 4))
    // CHECK-BUFFER: output f64 ~3.0 ~0.25 ~1024.0 ~48.0
    EMIT(1, pow(V(-3.0f), 2))
    // CHECK-BUFFER: output f64 ~9.0
    EMIT(5, exp(V(1.0f)), exp2(V(3.0f)), log(V(100.0f)), log2(V(32.0f)), log10(V(1000.0f)))
    // CHECK-BUFFER: output f64 ~2.71828 ~8.0 ~4.60517 ~5.0 ~3.0
    EMIT(3, sin(V(1.0f)), cos(V(1.0f)), tan(V(1.0f)))
    // CHECK-BUFFER: output f64 ~0.84147 ~0.5403 ~1.55741
    EMIT(3, asin(V(0.5f)), acos(V(0.5f)), atan(V(2.0f)))
    // CHECK-BUFFER: output f64 ~0.5236 ~1.0472 ~1.10715
    EMIT(4, atan2(V(float4(1, 1, -1, 2)), float4(1, -1, -1, 0)))
    // CHECK-BUFFER: output f64 ~0.7854 ~2.35619 ~-2.35619 ~1.5708
    EMIT(3, sinh(V(1.0f)), cosh(V(1.0f)), tanh(V(1.0f)))
    // CHECK-BUFFER: output f64 ~1.1752 ~1.54308 ~0.76159
    {
        float2x1 s, c; sincos(V(float2x1(0, 1)), s, c);
        EMIT(4, s, c)
    }
    // CHECK-BUFFER: output f64 ~0.0 ~0.84147 ~1.0 ~0.5403
    EMIT(3, degrees(V(1.0f)), radians(V(90.0f)), sin(V(1.0h)))
    // CHECK-BUFFER: output f64 ~57.2958 ~1.5708 ~0.8415

    // Logic
    EMIT(5, any(V(int3(0, 0, 2))), all(V(int3(1, 0, 2))), any(V(0.0f)), all(V(float2x2(1, 2, 3, 4))), any(V(int2x2(0, 0, 0, 1))))
    // CHECK-BUFFER: output f64 1 0 0 1 1
    EMIT(4, and(V(bool2(1, 1)), bool2(0, 1)), or(V(bool2(0, 0)), bool2(0, 1)))
    // CHECK-BUFFER: output f64 0 1 0 1
    EMIT(6, select(V(bool2(1, 0)), 1.5, float2(2, 3)), select(V(bool2x2(1, 0, 0, 1)), int2x2(1, 2, 3, 4), 9))
    // CHECK-BUFFER: output f64 ~1.5 3 1 9 9 4

    // Vectors
    EMIT(4, dot(V(float3(1, 2, 3)), float3(4, 5, 6)), dot(V(int2(-1, 2)), int2(3, 4)), dot(V(2.0f), 3.0f), dot(V(double2(1, 2)), 3))
    // CHECK-BUFFER: output f64 32 5 6 9
    EMIT(3, cross(V(float3(1, 2, 3)), float3(4, 5, 6)))
    // CHECK-BUFFER: output f64 -3 6 -3
    EMIT(3, length(V(float2(3, 4))), length(V(-2.0f)), distance(V(float2(1, 1)), float2(4, 5)))
    // CHECK-BUFFER: output f64 ~5.0 ~2.0 ~5.0
    EMIT(3, normalize(V(float2(3, 4))), normalize(V(-7.0f)))
    // CHECK-BUFFER: output f64 ~0.6 ~0.8 ~-1.0
    EMIT(2, reflect(V(float2(1, -1)), float2(0, 1)))
    // CHECK-BUFFER: output f64 1 1
    EMIT(4, refract(V(float2(0.6, -0.8)), float2(0, 1), 0.5), refract(V(float2(0.8, -0.6)), float2(0, 1), 2))
    // CHECK-BUFFER: output f64 ~0.3 ~-0.95394 0 0
    EMIT(4, faceforward(V(float2(1, 2)), float2(0, 1), float2(0, 1)), faceforward(V(float2(1, 2)), float2(0, -1), float2(0, 1)))
    // CHECK-BUFFER: output f64 -1 -2 1 2
    EMIT(4, dst(V(float4(1, 2, 3, 4)), float4(5, 6, 7, 8)))
    // CHECK-BUFFER: output f64 1 12 3 8
    EMIT(8, lit(V(0.5f), 0.5, 3), lit(V(-0.5f), 0.5, 3))
    // CHECK-BUFFER: output f64 1 ~0.5 ~0.125 1 1 0 0 1

    // Matrices
    EMIT(5, mul(V(float2x3(1, 2, 3, 4, 5, 6)), float3(1, 10, 100)), mul(float2(1, 10), V(float2x3(1, 2, 3, 4, 5, 6))))
    // CHECK-BUFFER: output f64 321 654 41 52 63
    EMIT(5, mul(V(int2x3(1, 2, 3, 4, 5, 6)), int3(1, 10, 100)), mul(int2(1, 10), V(int2x3(1, 2, 3, 4, 5, 6))))
    // CHECK-BUFFER: output f64 321 654 41 52 63
    EMIT(4, mul(V(float2x3(1, 2, 3, 4, 5, 6)), float3x2(1, 0, 10, 1, 100, 2)))
    // CHECK-BUFFER: output f64 321 8 654 17
    EMIT(4, mul(V(int2x3(1, 2, 3, 4, 5, 6)), int3x2(1, 0, 10, 1, 100, 2)))
    // CHECK-BUFFER: output f64 321 8 654 17
    EMIT(7, mul(V(float2x1(1, 2)), float1x3(3, 4, 5)), mul(V(float1x2(1, 2)), float2x1(3, 4)))
    // CHECK-BUFFER: output f64 3 4 5 6 8 10 11
    EMIT(7, mul(2, V(float2x2(1, 2, 3, 4))), mul(V(float2(1, 2)), 3), mul(V(float2(1, 2)), float2(3, 4)))
    // CHECK-BUFFER: output f64 2 4 6 8 3 6 11
    EMIT(2, mul(V(float2x3(1, 2, 3, 4, 5, 6)), float2(1, 10))) // expected-warning {{implicit truncation of 'float2x3' to 'float2x2'}}
    // CHECK-BUFFER: output f64 21 54
    EMIT(12, transpose(V(float2x3(1, 2, 3, 4, 5, 6))), transpose(V(int2x3(1, 2, 3, 4, 5, 6))))
    // CHECK-BUFFER: output f64 1 4 2 5 3 6 1 4 2 5 3 6
    EMIT(3, determinant(V(float1x1(3))), determinant(V(float2x2(1, 2, 3, 4))), determinant(V(float3x3(2, 0, 1, 1, 3, 2, 1, 1, 4))))
    // CHECK-BUFFER: output f64 3 ~-2.0 ~18.0
    EMIT(1, determinant(V(float4x4(1, 0, 2, -1, 3, 0, 0, 5, 2, 1, 4, -3, 1, 0, 5, 0))))
    // CHECK-BUFFER: output f64 ~30.0
}
