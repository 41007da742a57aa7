//--- float4
// RUN(DEFAULT): -spirv -T cs_6_0
// RUN(UNKNOWN): -spirv -T cs_6_0 -fspv-use-unknown-image-format
RWTexture2D<float4> image; [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] = 1; }
// DEFAULT-DAG: {{ }}2 Rgba32f{{$}}
// UNKNOWN-DAG: {{ }}2 Unknown{{$}}

//--- half2
// RUN: -spirv -T cs_6_0
RWTexture2D<half2> image; [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] = 1; }
// CHECK-DAG: {{ }}2 Rg16f{{$}}

//--- uint
// RUN: -spirv -T cs_6_0
RWTexture2D<uint> image; [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] = 1; }
// CHECK-DAG: {{ }}2 R32ui{{$}}

//--- float3
// RUN: -spirv -T cs_6_0
RWTexture2D<float3> image; [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] = 1; }
// CHECK-DAG: {{ }}2 Unknown{{$}}

//--- attribute
// RUN: -spirv -T cs_6_0
[[vk::image_format("rgba8")]] RWTexture2D<float3> image; [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] = 1; }
// CHECK-DAG: {{ }}2 Rgba8{{$}}

//--- unorm_for_wgpu
// RUN: -spirv -T cs_6_0 --wgpu
RWTexture2D<unorm float4> image; [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] = 1; }
// CHECK-DAG: {{ }}2 Rgba8{{$}}
