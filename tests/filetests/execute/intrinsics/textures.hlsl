// RUN: {-spirv,,--wgpu} -enable-16bit-types {,-DOPAQUE}
// BUFFER: emit_zero u32 0
#include "emit.hlsli"

// Red is 0 or 1 by column, green is 0 or 1 by row, and blue is set only in the last texel.
// TEXTURE: image rgba8 2 2  0 0 0 255  255 0 0 255  0 255 0 255  255 255 255 255
// SAMPLER: smooth linear
Texture2D<float4> image : register(t1);
SamplerState smooth : register(s0);

[numthreads(THREAD_COUNT, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    {
        uint w, h, levels; float fw, fh; image.GetDimensions(0, w, h, levels); image.GetDimensions(fw, fh);
        EMIT(5, w, h, levels, fw, fh)
    }
    // CHECK-BUFFER: output f64 2 2 1 2 2
    EMIT(8, image.Load(V(int3(1, 0, 0))), image.Load(V(int3(0, 0, 0)), int2(0, 1)))
    // CHECK-BUFFER: output f64 1 0 0 1 0 1 0 1
    EMIT(3, image[V(uint2(1, 1))].b, image.mips[0][V(uint2(0, 1))].rg)
    // CHECK-BUFFER: output f64 1 0 1
    EMIT(4, image.SampleLevel(smooth, V(float2(0.25, 0.75)), 0).rg, image.SampleLevel(smooth, V(float2(0.25, 0.25)), 0, int2(1, 0)).rg)
    // CHECK-BUFFER: output f64 ~0.0 ~1.0 ~1.0 ~0.0
    EMIT(4, round(image.SampleGrad(smooth, V(float2(0.5, 0.5)), 0, 0) * 4))
    // CHECK-BUFFER: output f64 2 2 1 4
    EMIT(12, image.Gather(smooth, V(float2(0.5, 0.5))), image.GatherGreen(smooth, 0.5), image.GatherBlue(smooth, 0.5))
    // CHECK-BUFFER: output f64 0 1 1 0 1 1 0 0 0 1 0 0
    EMIT(4, image.GatherRed(smooth, V(float2(0.5, 0.5)), int2(1, 0), int2(-1, 0), int2(0, 0), int2(0, 0)))
    // CHECK-BUFFER: output f64 1 0 1 0
}
