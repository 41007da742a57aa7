// RUN: %both {-O0,-O3}
// BUFFER: input f32 1 4 2
StructuredBuffer<float> input;
RWStructuredBuffer<float> output;
[numthreads(3, 1, 1)] void main(uint i : SV_GroupIndex) { output[i] = input[i] / 3; }
// CHECK-BUFFER: output f32 ~0.333 ~1.333 ~0.667
