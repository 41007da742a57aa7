//--- explicit_bindings_precede_implicit
// RUN: -spirv -T cs_6_6
StructuredBuffer<float> implicit;
Texture2D<float> unused;
RWStructuredBuffer<float> registered : register(u1);
[[vk::binding(0)]] StructuredBuffer<float> attributed;
StructuredBuffer<float> spaced : register(t1, space2);
float global;
[numthreads(1, 1, 1)] void main() { registered[0] = implicit[0] + attributed[0] + spaced[0] + global; }
// CHECK-DAG: %attributed DescriptorSet 0{{$}}
// CHECK-DAG: %attributed Binding 0{{$}}
// CHECK-DAG: %registered DescriptorSet 0{{$}}
// CHECK-DAG: %registered Binding 1{{$}}
// CHECK-DAG: %implicit DescriptorSet 0{{$}}
// CHECK-DAG: %implicit Binding 2{{$}}
// CHECK-DAG: %_Globals DescriptorSet 0{{$}}
// CHECK-DAG: %_Globals Binding 4{{$}}
// CHECK-DAG: %spaced DescriptorSet 2{{$}}
// CHECK-DAG: %spaced Binding 1{{$}}

//--- shifts
// RUN(SPACE): -spirv -T cs_6_6 -fvk-u-shift 10 0 -fvk-t-shift 20 all
// RUN(AUTO): -spirv -T cs_6_6 -fvk-t-shift 20 0 -fvk-auto-shift-bindings
// RUN(GLOBALS): -spirv -T cs_6_6 -fvk-bind-globals 7 3
StructuredBuffer<float> implicit;
Texture2D<float> unused;
RWStructuredBuffer<float> registered : register(u1);
[[vk::binding(0)]] StructuredBuffer<float> attributed;
StructuredBuffer<float> spaced : register(t1, space2);
float global;
[numthreads(1, 1, 1)] void main() { registered[0] = implicit[0] + attributed[0] + spaced[0] + global; }
// SPACE-DAG: %registered DescriptorSet 0{{$}}
// SPACE-DAG: %registered Binding 11{{$}}
// SPACE-DAG: %spaced DescriptorSet 2{{$}}
// SPACE-DAG: %spaced Binding 21{{$}}
// SPACE-DAG: %implicit DescriptorSet 0{{$}}
// SPACE-DAG: %implicit Binding 1{{$}}
// AUTO-DAG: %implicit DescriptorSet 0{{$}}
// AUTO-DAG: %implicit Binding 20{{$}}
// AUTO-DAG: %spaced DescriptorSet 2{{$}}
// AUTO-DAG: %spaced Binding 1{{$}}
// GLOBALS-DAG: %_Globals DescriptorSet 3{{$}}
// GLOBALS-DAG: %_Globals Binding 7{{$}}

//--- preserve_bindings
// RUN(DEFAULT): -spirv -T cs_6_0
// RUN(PRESERVE): -spirv -T cs_6_6 -fspv-preserve-bindings
StructuredBuffer<float> implicit;
Texture2D<float> unused;
RWStructuredBuffer<float> registered : register(u1);
[[vk::binding(0)]] StructuredBuffer<float> attributed;
StructuredBuffer<float> spaced : register(t1, space2);
float global;
[numthreads(1, 1, 1)] void main() { registered[0] = implicit[0] + attributed[0] + spaced[0] + global; }
// DEFAULT-COUNT-0: %unused
// PRESERVE-DAG: %unused DescriptorSet 0{{$}}
// PRESERVE-DAG: %unused Binding 3{{$}}

//--- counters_and_heaps_are_last
// RUN(DEFAULT): -spirv -T cs_6_6
// RUN(HEAP): -spirv -T cs_6_6 -fspv-reflect -fvk-bind-resource-heap 0 5
RWStructuredBuffer<uint> counted;
AppendStructuredBuffer<uint> appended;
[numthreads(1, 1, 1)] void main() {
    ByteAddressBuffer bytes = ResourceDescriptorHeap[3];
    appended.Append(counted.IncrementCounter() + bytes.Load(0));
}
// DEFAULT-DAG: %counter_var_appended DescriptorSet 0{{$}}
// DEFAULT-DAG: %counter_var_appended Binding 2{{$}}
// DEFAULT-DAG: %counter_var_counted DescriptorSet 0{{$}}
// DEFAULT-DAG: %counter_var_counted Binding 3{{$}}
// DEFAULT-DAG: %ResourceDescriptorHeap DescriptorSet 0{{$}}
// DEFAULT-DAG: %ResourceDescriptorHeap Binding 4{{$}}
// HEAP-DAG: %ResourceDescriptorHeap DescriptorSet 5{{$}}
// HEAP-DAG: %ResourceDescriptorHeap Binding 0{{$}}

//--- flattened_arrays
// RUN(DEFAULT): -spirv -T cs_6_6
// RUN(FLATTEN): -spirv -T cs_6_6 -fspv-flatten-resource-arrays
RWTexture2D<float> images[3]; RWTexture2D<float> last;
[numthreads(1, 1, 1)] void main() { images[2][uint2(0, 0)] = 1; last[uint2(0, 0)] = 2; }
// DEFAULT-DAG: %images DescriptorSet 0{{$}}
// DEFAULT-DAG: %images Binding 0{{$}}
// DEFAULT-DAG: %last DescriptorSet 0{{$}}
// DEFAULT-DAG: %last Binding 1{{$}}
// FLATTEN-DAG: %images_2_ DescriptorSet 0{{$}}
// FLATTEN-DAG: %images_2_ Binding 2{{$}}
// FLATTEN-DAG: %last DescriptorSet 0{{$}}
// FLATTEN-DAG: %last Binding 3{{$}}

//--- dynamic_index_of_flattened_array
// RUN: -spirv -T ps_6_0 -fspv-flatten-resource-arrays -fspv-reflect
Texture2D textures[3]; SamplerState samplers[2]; RWStructuredBuffer<float4> buffers[2];
void main(uint i : I) { buffers[i][buffers[i].IncrementCounter()] = textures[i].Sample(samplers[i / 2], 0); }
// CHECK-DAG: %textures_2_ Binding 2
// CHECK-COUNT-6: OpImageSampleImplicitLod

//--- wgpu_bindings_are_unique
// RUN(DEFAULT): -spirv -T cs_6_6
// RUN(WGPU): -spirv -T cs_6_6 --wgpu
cbuffer C : register(b0) { float scale; }
StructuredBuffer<float> first : register(t0);
RWStructuredBuffer<float> second : register(u1);
[numthreads(1, 1, 1)] void main() { second[0] = first[0] * scale; }
// DEFAULT-DAG: %C DescriptorSet 0{{$}}
// DEFAULT-DAG: %C Binding 0{{$}}
// DEFAULT-DAG: %first DescriptorSet 0{{$}}
// DEFAULT-DAG: %first Binding 0{{$}}
// DEFAULT-DAG: %second DescriptorSet 0{{$}}
// DEFAULT-DAG: %second Binding 1{{$}}
// WGPU-DAG: %C DescriptorSet 0{{$}}
// WGPU-DAG: %C Binding 0{{$}}
// WGPU-DAG: %first DescriptorSet 0{{$}}
// WGPU-DAG: %first Binding 400{{$}}
// WGPU-DAG: %second DescriptorSet 0{{$}}
// WGPU-DAG: %second Binding 201{{$}}
