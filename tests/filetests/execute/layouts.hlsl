//--- struct_in_byte_address_buffer
// RUN(DX): -spirv -Wno-raw-buffer-layout
// RUN(DX): -spirv -fvk-use-dx-layout
// RUN(LEGACY): -spirv -fvk-use-dx-layout -fspv-use-legacy-buffer-matrix-order
// BUFFER: data u32 0 1 2 3 4 5 6 7
// BUFFER: data u32 8 9 10 11 12 13 14 15
// BUFFER: data u32 16 17 18 19 20 21 22 23
// BUFFER: data u32 24 25 26 27 28 29 30 31
struct S { float3 a; uint3 b; uint3 list[2]; uint2x3 m; };
RWByteAddressBuffer data;
[numthreads(1, 1, 1)] void main() {
    S s = data.Load<S>(0);
    data.Store3(0, uint3(s.b.x, s.list[1].x, s.m[0][1]));
}
// DX-BUFFER: data u32 3 9 14
// LEGACY-BUFFER: data u32 3 9 13

//--- constant_buffer_offsets
// RUN(DEFAULT): -spirv
// RUN(DEFAULT): -spirv %webgpu
// RUN(GL): -spirv -fvk-use-gl-layout
// RUN(GL): -fvk-use-gl-layout %webgpu
// RUN(DX): -spirv -fvk-use-dx-layout
// RUN(DX): -fvk-use-dx-layout %webgpu
// RUN(SCALAR): -spirv -fvk-use-scalar-layout
// RUN(SCALAR): -fvk-use-scalar-layout %webgpu
// BUFFER: input x32 0x3f800000 0x3f800001 0x3f800002 0x3f800003 0x3f800004 0x3f800005 0x3f800006 0x3f800007
// BUFFER: input x32 0x3f800008 0x3f800009 0x3f80000a 0x3f80000b 0x3f80000c 0x3f80000d 0x3f80000e 0x3f80000f
// BUFFER: input x32 0x3f800010 0x3f800011 0x3f800012 0x3f800013 0x3f800014 0x3f800015 0x3f800016 0x3f800017
// BUFFER: input x32 0x3f800018 0x3f800019 0x3f80001a 0x3f80001b 0x3f80001c 0x3f80001d 0x3f80001e 0x3f80001f
// BUFFER: input x32 0x3f800020 0x3f800021 0x3f800022 0x3f800023 0x3f800024 0x3f800025 0x3f800026 0x3f800027
// BUFFER: input x32 0x3f800028 0x3f800029 0x3f80002a 0x3f80002b 0x3f80002c 0x3f80002d 0x3f80002e 0x3f80002f
// BUFFER: input x32 0x3f800030 0x3f800031 0x3f800032 0x3f800033 0x3f800034 0x3f800035 0x3f800036 0x3f800037
// BUFFER: input x32 0x3f800038 0x3f800039 0x3f80003a 0x3f80003b 0x3f80003c 0x3f80003d 0x3f80003e 0x3f80003f
// BUFFER: input x32 0x3f800040 0x3f800041 0x3f800042 0x3f800043 0x3f800044 0x3f800045 0x3f800046 0x3f800047
// BUFFER: input x32 0x3f800048 0x3f800049 0x3f80004a 0x3f80004b 0x3f80004c 0x3f80004d 0x3f80004e 0x3f80004f
// BUFFER: input x32 0x3f800050 0x3f800051 0x3f800052 0x3f800053 0x3f800054 0x3f800055 0x3f800056 0x3f800057
// BUFFER: input x32 0x3f800058 0x3f800059 0x3f80005a 0x3f80005b 0x3f80005c 0x3f80005d 0x3f80005e 0x3f80005f
// BUFFER: input x32 0x3f800060 0x3f800061 0x3f800062 0x3f800063 0x3f800064 0x3f800065 0x3f800066 0x3f800067
// BUFFER: input x32 0x3f800068 0x3f800069 0x3f80006a 0x3f80006b 0x3f80006c 0x3f80006d 0x3f80006e 0x3f80006f
// BUFFER: input x32 0x3f800070 0x3f800071 0x3f800072 0x3f800073 0x3f800074 0x3f800075 0x3f800076 0x3f800077
// BUFFER: input x32 0x3f800078 0x3f800079 0x3f80007a 0x3f80007b 0x3f80007c 0x3f80007d 0x3f80007e 0x3f80007f
struct Inner { float x; };
struct Data {
    float a; float3 b; float c[2]; float d;
    float2x3 columns; row_major float2x3 rows; int2x2 integers; float1x2 flat;
    Inner inner; float e;
};
ConstantBuffer<Data> input;
RWStructuredBuffer<float> output;
[numthreads(1, 1, 1)] void main(uint one : SV_GroupIndex) {
    one += 1;
    Data copy = input;
    float values[] = {
        input.b.x, input.c[one], input.d, input.columns[one].z, input.rows[one].x, input.integers[one].x & 0xff, input.flat[0][one],
        input.inner.x, input.e, mul(copy.columns, float3(0, 1, 0)).x
    };
    for (int i = 0; i < 10; i++) output[i] = i == 5 ? values[i] : asuint(values[i]) & 0xff;
}
// DEFAULT-BUFFER: output f32 1 8 12 25 32 37 45 48 52 20
// GL-BUFFER: output f32 4 12 16 29 36 41 49 52 56 24
// DX-BUFFER: output f32 1 8 9 21 28 33 44 48 49 16
// SCALAR-BUFFER: output f32 1 5 6 12 16 20 24 25 26 9

//--- structured_buffer_offsets
// RUN(DEFAULT): -spirv
// RUN(DEFAULT): -spirv %webgpu
// RUN(GL): -spirv -fvk-use-gl-layout
// RUN(GL): -fvk-use-gl-layout %webgpu
// RUN(DX): -spirv -fvk-use-dx-layout
// RUN(DX): -fvk-use-dx-layout %webgpu
// BUFFER: input x32 0x3f800000 0x3f800001 0x3f800002 0x3f800003 0x3f800004 0x3f800005 0x3f800006 0x3f800007
// BUFFER: input x32 0x3f800008 0x3f800009 0x3f80000a 0x3f80000b 0x3f80000c 0x3f80000d 0x3f80000e 0x3f80000f
// BUFFER: input x32 0x3f800010 0x3f800011 0x3f800012 0x3f800013 0x3f800014 0x3f800015 0x3f800016 0x3f800017
// BUFFER: input x32 0x3f800018 0x3f800019 0x3f80001a 0x3f80001b 0x3f80001c 0x3f80001d 0x3f80001e 0x3f80001f
// BUFFER: input x32 0x3f800020 0x3f800021 0x3f800022 0x3f800023 0x3f800024 0x3f800025 0x3f800026 0x3f800027
// BUFFER: input x32 0x3f800028 0x3f800029 0x3f80002a 0x3f80002b 0x3f80002c 0x3f80002d 0x3f80002e 0x3f80002f
// BUFFER: input x32 0x3f800030 0x3f800031 0x3f800032 0x3f800033 0x3f800034 0x3f800035 0x3f800036 0x3f800037
// BUFFER: input x32 0x3f800038 0x3f800039 0x3f80003a 0x3f80003b 0x3f80003c 0x3f80003d 0x3f80003e 0x3f80003f
// BUFFER: input x32 0x3f800040 0x3f800041 0x3f800042 0x3f800043 0x3f800044 0x3f800045 0x3f800046 0x3f800047
// BUFFER: input x32 0x3f800048 0x3f800049 0x3f80004a 0x3f80004b 0x3f80004c 0x3f80004d 0x3f80004e 0x3f80004f
// BUFFER: input x32 0x3f800050 0x3f800051 0x3f800052 0x3f800053 0x3f800054 0x3f800055 0x3f800056 0x3f800057
// BUFFER: input x32 0x3f800058 0x3f800059 0x3f80005a 0x3f80005b 0x3f80005c 0x3f80005d 0x3f80005e 0x3f80005f
// BUFFER: input x32 0x3f800060 0x3f800061 0x3f800062 0x3f800063 0x3f800064 0x3f800065 0x3f800066 0x3f800067
// BUFFER: input x32 0x3f800068 0x3f800069 0x3f80006a 0x3f80006b 0x3f80006c 0x3f80006d 0x3f80006e 0x3f80006f
// BUFFER: input x32 0x3f800070 0x3f800071 0x3f800072 0x3f800073 0x3f800074 0x3f800075 0x3f800076 0x3f800077
// BUFFER: input x32 0x3f800078 0x3f800079 0x3f80007a 0x3f80007b 0x3f80007c 0x3f80007d 0x3f80007e 0x3f80007f
struct Inner { float x; };
struct Data {
    float a; float3 b; float c[2]; float d;
    float2x3 columns; row_major float2x3 rows; int2x2 integers; float1x2 flat;
    Inner inner; float e;
};
StructuredBuffer<Data> input;
RWStructuredBuffer<float> output;
[numthreads(1, 1, 1)] void main(uint one : SV_GroupIndex) {
    one += 1;
    Data copy = input[0];
    float values[] = {
        input[0].b.x, input[0].c[one], input[0].d, input[0].columns[one].z, input[0].rows[one].x, input[0].integers[one].x & 0xff, input[0].flat[0][one],
        input[0].inner.x, input[0].e, mul(copy.columns, float3(0, 1, 0)).x
    };
    for (int i = 0; i < 10; i++) output[i] = i == 5 ? values[i] : asuint(values[i]) & 0xff;
}
// DEFAULT-BUFFER: output f32 1 5 6 13 20 25 29 30 31 10
// GL-BUFFER: output f32 4 8 9 15 20 25 29 30 31 12
// DX-BUFFER: output f32 1 5 6 12 16 20 24 25 26 9

//--- push_constant_arrays_and_matrices
// RUN: -spirv
// RUN: %webgpu
// BUFFER: data f32 1 2 3 4 10 20 30 0
struct Data { float2x2 m; float a[3]; }; [[vk::push_constant]] Data data;
RWStructuredBuffer<float> output;
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { output[i] = data.m[0][i] + data.a[i + 1]; }
// CHECK-BUFFER: output f32 21 33

//--- dx_layout_packs_into_last_matrix_row
// RUN: -spirv -fvk-use-dx-layout
// BUFFER: input f32 0 1 2 3 4 5 6 7
cbuffer input { row_major float2x3 m; float after; }
RWStructuredBuffer<float> output;
[numthreads(1, 1, 1)] void main() { output[0] = mul(float2(1, 10), m).z; output[1] = after; }
// CHECK-BUFFER: output f32 62 7

//--- matrix_and_bool_stores
// RUN: -spirv
// RUN: %webgpu
struct Data { float2x2 columns; uint2x2 integers; bool2 flags; };
RWStructuredBuffer<Data> output;
[numthreads(1, 1, 1)] void main(uint zero : SV_GroupIndex) {
    Data data = { asfloat(uint2x2(1, 2, 3, 4) | 0x3f800000), 5, 6, 7, 8, false, true };
    output[0] = data;
    output[0].integers[zero] = uint2(9, 10);
}
// CHECK-BUFFER: output x32 0x3f800001 0x3f800003 0x3f800002 0x3f800004 0x9 0x7 0xa 0x8 0x0 0x1
