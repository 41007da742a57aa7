// Unrolling and folding expose operations that would be invalid if the guards did not skip them.
// RUN: %all {-O0,-O3}
#include "expect.hlsli"

//--- division_by_zero
// RUN: %all {-O0,-O3}
// RUN: -spirv --wgpu
[numthreads(1, 1, 1)] void main() {
    int sum = 0;
    [unroll] for (int i = -1; i <= 2; i++)
        if (i != opaque(0)) sum += opaque(12) / i + 7 % i + (uint2(opaque(8), 4) / abs(i)).x;
    EXPECT(sum, 27);
}

//--- array_and_vector_index
// RUN: %all {-O0,-O3}
// RUN: -spirv --wgpu
// BUFFER: Constants i32 1 2 3 4 5 0 0 0 6 0 0 0
cbuffer Constants { int4 weights; int table[2]; };
groupshared int shared_values[2];
[numthreads(1, 1, 1)] void main() {
    int sum = 0;
    int local_values[2] = { opaque(10), 20 };
    [unroll] for (int i = 0; i < 5; i++) {
        if (i < opaque(4)) sum += weights[i];
        if (i < opaque(2)) shared_values[i] = table[i] + local_values[i];
    }
    EXPECT(sum + shared_values[0] + shared_values[1], 51);
}

//--- resource_and_input_index
// RUN: -T ps_6_0 %all
// RUN: -T ps_6_6
// RUN: -T ps_6_0 -spirv -fspv-flatten-resource-arrays
Texture2D<float> textures[2];
uint count;
float main(float weights[2] : WEIGHTS) : SV_Target {
    float sum = 0;
    [unroll] for (uint i = 0; i < 3; i++)
        if (i < count) sum += textures[i].Load(0) * weights[i];
    return sum;
}

//--- local_resource_array_index
// RUN: -T ps_6_0 %all
Texture2D<float> first, second;
uint count;
float main() : SV_Target {
    Texture2D<float> textures[2] = { first, second };
    float sum = 0;
    [unroll] for (uint i = 0; i < 3; i++)
        if (i < count) sum += textures[i].Load(0);
    return sum;
}

//--- infinite_operand
// RUN: -T ps_6_0 %all {,-Gis} {-O0,-O3}
float skipped;
float main(float x : X) : SV_Target {
    float sum = 0;
    [unroll] for (int i = 0; i < 2; i++)
        if (i != skipped) sum += x * (log2(1.0 / i) + asin(1.0 / i) + acos(1.0 / i) + ddx(1.0 / i));
    return sum;
}

//--- loop_without_exit
// RUN: -T cs_6_0 %all
RWStructuredBuffer<int> output;
int skipped;
[numthreads(1, 1, 1)] void main() {
    [unroll] for (int step = 0; step < 2; step++)
        if (step != skipped)
            for (int i = 0; i < 100; i += step) output[i] = step;
}

//--- loop_without_exit_in_export
// RUN: -T lib_6_5
RWStructuredBuffer<int> output;
export float fill(int skipped) {
    [unroll] for (int step = 0; step < 2; step++)
        if (step != skipped)
            for (int i = 0; i < 100; i += step) output[i] = step;
    return 1;
}
