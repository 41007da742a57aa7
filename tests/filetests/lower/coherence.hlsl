//--- spin_wait_is_kept
// RUN: -T cs_6_2 %both {-O0,-O3}
globallycoherent RWStructuredBuffer<uint> flags;
globallycoherent RWByteAddressBuffer bytes;
globallycoherent RWTexture2D<uint> texels;
void wait_for_flag(RWByteAddressBuffer buffer) { for (;;) if (buffer.Load(0) != 0) break; }
[numthreads(1, 1, 1)] void main() {
    while (flags[0] == 0) {}
    wait_for_flag(bytes); // expected-warning {{implicit conversion to the type of 'buffer' drops 'globallycoherent'}}
    do {} while (texels[uint2(0, 0)] == 0);
}
// DXIL-COUNT-2: = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad
// DXIL-COUNT-1: = call %dx.types.ResRet.i32 @dx.op.textureLoad
// SPIRV-COUNT-3: OpLoopMerge

//--- rasterizer_ordered_views_are_coherent
// RUN(GLSL): -T ps_6_0 -spirv
// RUN(VULKAN): -T ps_6_0 -spirv -fspv-use-vulkan-memory-model -fspv-target-env=vulkan1.2
RasterizerOrderedTexture2D<uint> texels;
RasterizerOrderedStructuredBuffer<uint> elements;
void main(float4 position : SV_Position) { texels[uint2(position.xy)] += elements[0]++; }
// GLSL-COUNT-2: Coherent
// VULKAN-DAG: MakeTexelAvailable
// VULKAN-DAG: MakePointerAvailable
