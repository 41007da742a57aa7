// RUN: -T cs_6_9
RWByteAddressBuffer data;

//--- vector_instructions
[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
    vector<float, 1024> values = data.Load<vector<float, 1024> >(0);
    for (uint i = 0; i < id; i++) values = sin(values) + dot(values, values);
    if (any(values > 2)) data.Store(4096, WaveActiveSum(values));
}
// CHECK: @dx.op.rawBufferVectorLoad.v1024f32(i32 303,
// CHECK: phi <1024 x float>
// CHECK-DAG: @dx.op.unary.v1024f32(i32 13,
// CHECK-DAG: call float @dx.op.dot.v1024f32(i32 311,
// CHECK-DAG: shufflevector <1024 x float>
// CHECK: call i1 @dx.op.vectorReduce.v1024i1(i32 310,
// CHECK: @dx.op.waveActiveOp.v1024f32(i32 119,
// CHECK: @dx.op.rawBufferVectorStore.v1024f32(i32 304,
// CHECK-COUNT-1: insertelement
// CHECK-COUNT-0: extractelement

//--- dynamic_index_uses_memory
[numthreads(1, 1, 1)] void main() {
    vector<uint, 40> values = 0;
    for (uint i = 0; i < data.Load(0); i++) values[data.Load(4 * i)] += 1;
    data.Store(0, values);
}
// CHECK: alloca [40 x i32]
// CHECK-COUNT-0: select

//--- splat_and_truncation
[numthreads(1, 1, 1)] void main() {
    vector<int, 20> values = int2(3, 5).y;
    values[18] = 9;
    values[19] = 7;
    data.Store(0, ((vector<int, 19>)values)[18]);
    data.Store(4, (vector<int, 19>)values);
}
// CHECK: @dx.op.rawBufferStore.i32(i32 140, {{.*}}, i32 0, i32 undef, i32 9,
// CHECK: <19 x i32> <{{(i32 5, ){18} ?}}i32 9>

//--- invalid_uses
struct Weights { vector<float, 8> values; };
cbuffer Constants { Weights weights; } // expected-error {{type 'vector<float, 8>' is not allowed in a constant buffer}}
Buffer<vector<float, 5> > texels; // expected-error {{type 'vector<float, 5>' is not allowed in Buffer}}
static vector<float, 1025> too_long; // expected-error {{in the range 1 to 1024}}
float get_first(Weights w) { return w.values.x; } // expected-error {{invalid swizzle 'x' for type 'vector<float, 8>'}}

//--- shader_input
// RUN: -T ps_6_9
float main(vector<float, 5> values : VALUES) : SV_Target { // expected-error {{not allowed in a shader's inputs or outputs}}
    return values[0];
}

//--- unsupported_targets
// RUN: {-T cs_6_8,-T cs_6_9 -spirv}
static vector<float, 5> values; // expected-error {{requires DXIL output and shader model 6.9}}
