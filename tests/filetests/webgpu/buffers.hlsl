// RUN: %webgpu

//--- read_only_buffers_next_to_writable_buffers
// BUFFER: left u32 1 2
// BUFFER: right u32 10 20
StructuredBuffer<uint> left, right;
RWStructuredBuffer<uint> sums;
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { sums[i] = left[i] + right[i]; }
// CHECK-BUFFER: sums u32 11 22

//--- typed_buffers
// BUFFER: input f32 1 2 3 4 5 6
Buffer<float2> input;
RWBuffer<int> output;
[numthreads(3, 1, 1)] void main(uint i : SV_GroupIndex) {
    uint length;
    input.GetDimensions(length);
    output[i] = input[i].y * length;
    InterlockedAdd(output[3], -1);
}
// CHECK-BUFFER: output i32 6 12 18 -3

//--- atomic_on_vector_component
struct Counters { float weight; uint2 counts; };
// BUFFER: counters u32 0 5 6
RWStructuredBuffer<Counters> counters;
RWStructuredBuffer<int2> output;
groupshared int2 totals[2];
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
    if (i < 2) totals[i] = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(counters[0].counts[i & 1], i);
    InterlockedMin(totals[1].y, -int(i));
    GroupMemoryBarrierWithGroupSync();
    output[0] = totals[1];
}
// CHECK-BUFFER: counters u32 0 7 10
// CHECK-BUFFER: output i32 0 -3

//--- signed_atomics_and_compare_exchange_on_words
// BUFFER: words i32 1 7 0
RWByteAddressBuffer words;
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
    words.InterlockedMin(0, -int(i));
    uint original;
    words.InterlockedCompareExchange(4, 7, 9, original);
    words.InterlockedAdd(8, original);
}
// CHECK-BUFFER: words i32 -3 9 34

//--- counters
// BUFFER: queue.counter u32 1
// BUFFER: queue u32 0 0 0
AppendStructuredBuffer<uint> queue : register(u3);
[numthreads(2, 1, 1)] void main() { queue.Append(8); }
// CHECK-BUFFER: queue u32 0 8 8
// CHECK-BUFFER: queue.counter u32 3

//--- coherent_buffer_is_atomic
// RUN(WGSL): --emit wgsl
globallycoherent RWStructuredBuffer<float2> values;
[numthreads(1, 1, 1)] void main() { values[1] = values[0].yx; }
// BUFFER: values f32 1 2 0 0
// WGSL: values: array<atomic<u32>>
// CHECK-BUFFER: values f32 1 2 2 1

//--- misaligned_members_keep_their_names
// RUN(WGSL): --emit wgsl -fvk-use-dx-layout
// BUFFER: Frame f32 1 2 3 4 5 0 0 0 6 7 0 0
cbuffer Frame { float scale; float3 tint; float weights[2]; float bias; };
RWStructuredBuffer<float> output;
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { output[i] = scale + 10 * tint[i + 1] + 100 * weights[i] + 1000 * bias; }
// WGSL: scale: f32
// WGSL-NEXT: tint_x: f32
// CHECK-BUFFER: output f32 7531 7641

//--- long_array_with_packed_tail
// RUN: %webgpu -fvk-use-dx-layout
// BUFFER: Frame f32 0*76 3 4 0 0
cbuffer Frame { float weights[20]; float bias; };
RWStructuredBuffer<float> output;
[numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { output[0] = weights[19 - i] * 10 + bias; }
// CHECK-BUFFER: output f32 34

//--- push_constants_with_arrays
// BUFFER: constants f32 1 2 3 4 5 6 7 8
struct Constants { float weights[4]; float2x2 rotation; };
[[vk::push_constant]] Constants constants;
RWStructuredBuffer<float> output;
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { output[i] = constants.weights[i + 2] * 10 + constants.rotation[i][1]; }
// CHECK-BUFFER: output f32 37 48

//--- 16_bit_integers
// RUN: %all -enable-16bit-types
// BUFFER: input i16 -3 300 32767 2
StructuredBuffer<int16_t2> input;
RWStructuredBuffer<int16_t> narrow;
RWStructuredBuffer<int> wide;
[numthreads(1, 1, 1)] void main() {
    int16_t2 a = input[0], b = input[1];
    narrow[0] = a.y * a.y;
    narrow[1] = a.x >> 1;
    wide[0] = int16_t(b.x + b.y);
    wide[1] = uint16_t(a.x) / uint16_t(b.y);
    wide[2] = asuint16(half(a.x));
    wide[3] = firstbithigh(uint16_t(a.x));
}
// CHECK-BUFFER: narrow i16 24464 -2
// CHECK-BUFFER: wide i32 -32767 32766 49664 15

//--- 16_bit_vector_bitcasts
// RUN: %all -enable-16bit-types
// BUFFER: input x16 0x3c00 0xc000
StructuredBuffer<half2> input;
RWStructuredBuffer<int2> output;
[numthreads(1, 1, 1)] void main() {
    output[0] = asuint16(input[0]);
    output[1] = asfloat16(asuint16(input[0]) ^ uint16_t(0x8000));
    output[2] = -uint2(output[0]);
}
// CHECK-BUFFER: output i32 15360 49152 -1 2 -15360 -49152
