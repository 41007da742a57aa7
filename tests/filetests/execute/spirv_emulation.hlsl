//--- multi_level_jumps
// RUN: %both {-O0,-O3}
// RUN: %webgpu
RWStructuredBuffer<uint> output;
uint search(uint n) {
    uint sum = 0;
    for (uint i = 0; i < n; i++) {
        for (uint j = 0; j < n; j++) {
            switch ((i * 3 + j + n) % 5) {
            case 0: continue;
            case 1: if (i + j > 6) return sum + 1000; break;
            case 2: case 3: sum += j; break;
            case 4: default: if (sum > 40) return sum; sum += i;
            }
            if (j > i + 2) break;
            sum++;
        }
        if (sum % 7 == 3) continue;
        sum += 2;
    }
    return sum + 2000;
}
[numthreads(16, 1, 1)] void main(uint n : SV_GroupIndex) { output[n] = search(n); }
// CHECK-BUFFER: output u32 2000 2003 2006 2016 2032 47 43 1044 1038 1025 1026 43 1044 1038 1025 1026

//--- wgpu_infinities_and_bool_vectors
// RUN: %webgpu
RWStructuredBuffer<float2> output;
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
    output[i] = select(or(i == uint2(1, 2), i == uint2(3, 0)), float2(1.#INF, -1.#INF), 5);
}
// CHECK-BUFFER: output f32 5 -inf inf 5

//--- concurrent_16_bit_stores
// RUN: -spirv -enable-16bit-types
// BUFFER: output u16 65535 65535 65535 65535 65535 65535 65535 65535
RWByteAddressBuffer output;
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { output.Store<uint16_t>(2 * i, uint16_t(i + 1)); }
// CHECK-BUFFER: output u16 1 2 3 4 5 6 7 8

//--- byte_address_64_bit_atomics
// RUN: -spirv
RWByteAddressBuffer output;
[numthreads(4, 1, 1)] void main() { output.InterlockedAdd64(8, 0xffffffffull); }
// CHECK-BUFFER: output x64 0x0 0x3fffffffc

//--- bit_operations_on_64_bit_integers
// RUN: -spirv
// BUFFER: input x64 0x0 0x5 0x30000000000 0x8000000000000002
StructuredBuffer<uint64_t> input; RWStructuredBuffer<uint4> output;
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
    output[i] = uint4(countbits(input[i]), firstbitlow(input[i]), firstbithigh(input[i]), reversebits(input[i]) >> 32);
}
// CHECK-BUFFER: output x32 0x0 0xffffffff 0xffffffff 0x0 0x2 0x0 0x2 0xa0000000 0x2 0x28 0x29 0x0 0x2 0x1 0x3f 0x40000000
