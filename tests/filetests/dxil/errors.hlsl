//--- overlapping_registers
// RUN: -T ps_6_0
Texture2D a[2] : register(t0);
Texture2D b : register(t1); // expected-error {{resource 'b' at register t1, space0 overlaps with resource 'a'}}
float4 main() : SV_Target { return a[1].Load(0) + b.Load(0); }

//--- unorm_min_precision
// RUN: -T ps_6_0
Texture2D<unorm min16float> t; float main() : SV_Target { return t.Load(0); } // expected-error {{'unorm' or 'snorm' resource 't' requires a 32-bit 'float' component type}}

//--- no_free_register
// RUN: -T ps_6_0
Texture2D a[];
Texture2D b; // expected-error {{register space 0 has no free 't' register range for resource 'b'}}
float4 main() : SV_Target { return a[1].Load(0) + b.Load(0); }

//--- compare_integer_texture
// RUN: -T ps_6_7
Texture2D<min16int> t; SamplerComparisonState s; float main() : SV_Target {
return t.SampleCmp(s, 0, 0); } // expected-error {{comparison sampling requires a texture with a floating-point element type}}

//--- resource_in_payload
// RUN: -T ms_6_5
struct P { Buffer<uint> b; uint n; }; [outputtopology("line")] [numthreads(1, 1, 1)]
void main(in payload P p) { SetMeshOutputCounts(p.n, 0); } // expected-error {{mesh payload type cannot contain a resource}}

//--- variable_sample_offset
// RUN: -T ps_6_6
Texture2D t; SamplerState s; float4 main(int2 o : O) : SV_Target {
return t.Sample(s, 0, o); } // expected-error {{texel offset must be a constant in the range [-8, 7] before shader model 6.7}}

//--- sample_integer_texture
// RUN: -T ps_6_6
Texture2D<uint> t; SamplerState s; uint main() : SV_Target {
return t.SampleLevel(s, 0, 0); } // expected-error {{sampling an integer texture requires shader model 6.7 or later}}

//--- division_by_zero
// RUN: -T ps_6_0
int main(int i : I) : SV_Target {
return i / 0; } // expected-error {{integer division by zero}}

//--- infinite_loop
// RUN: -T ps_6_0
RWBuffer<uint> b : register(u1); void main() {
while (true) b[0] += 1; } // expected-error {{loop has no exit; infinite loops are not allowed in DXIL}}

//--- group_barrier_in_pixel_shader
// RUN: -T ps_6_0
void main() {
GroupMemoryBarrierWithGroupSync(); } // expected-error {{group barrier requires a shader stage with a thread group}}

//--- groupshared_in_pixel_shader
// RUN: -T ps_6_0
groupshared float g; float main() : SV_Target {
return g; } // expected-error {{groupshared memory requires a shader stage with a thread group}}

//--- evaluate_flat_input
// RUN: -T ps_6_0
float main(nointerpolation float v : V) : SV_Target {
return EvaluateAttributeCentroid(v); } // expected-error {{attribute evaluation is not allowed on a 'nointerpolation' input}}

//--- vertex_attribute_of_interpolated_input
// RUN: -T ps_6_1
float main(float v : V) : SV_Target {
return GetAttributeAtVertex(v, 0); } // expected-error {{the input of 'GetAttributeAtVertex' must be declared 'nointerpolation'}}

//--- cbuffer_size_limit
// RUN: -T ps_6_0
cbuffer Big { float4 rows[4097]; } // expected-error {{size of constant buffer 'Big' is 65552 bytes, which exceeds the maximum of 65536}}
float4 main() : SV_Target { return rows[0]; }

//--- structure_stride_limit
// RUN: -T ps_6_0
struct S { float words[513]; };
StructuredBuffer<S> b; // expected-error {{size of an element of structured buffer 'b' is 2052 bytes, which exceeds the maximum of 2048}}
float main() : SV_Target { return b[0].words[0]; }

//--- rasterizer_ordered_in_vertex_shader
// RUN: -T vs_6_0
RasterizerOrderedBuffer<uint> b; // expected-error {{rasterizer-ordered view 'b' is only allowed in pixel shaders}}
void main() { b[0] = 1; }

//--- groupshared_size_limit
// RUN: -T cs_6_0
groupshared uint g[8193]; [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {
g[i] = 1; } // expected-error {{total groupshared memory size is 32772 bytes, which exceeds the maximum of 32768}}

//--- counter_increment_and_decrement
// RUN: -T cs_6_0
RWStructuredBuffer<uint> b; [numthreads(1, 1, 1)] void main() { b.IncrementCounter();
b.DecrementCounter(); } // expected-error {{a shader cannot use both 'IncrementCounter' and 'DecrementCounter' on the same buffer}}

//--- compute_derivative_shader_model
// RUN: -T cs_6_5
RWBuffer<float> b; [numthreads(4, 1, 1)] void main() {
b[0] = ddx(b[1]); } // expected-error {{derivative operation 'DerivCoarseX' in compute shaders requires shader model 6.6 or later}}

//--- compute_derivative_group_size
// RUN: -T cs_6_6
RWBuffer<float> b; [numthreads(3, 1, 1)] void main() {
b[0] = ddx(b[1]); } // expected-error {{derivative operation 'DerivCoarseX' requires numthreads(X, 1, 1) with X a multiple of 4, or even X and Y}}

//--- groupshared_64_bit_atomic
// RUN: -T cs_6_5
groupshared uint64_t g; [numthreads(1, 1, 1)] void main() {
InterlockedAdd(g, 1); } // expected-error {{64-bit atomic operations require shader model 6.6 or later}}

//--- conditional_mesh_output_counts
// RUN: -T ms_6_5
struct V { float4 p : SV_Position; }; [outputtopology("line")] [numthreads(2, 1, 1)]
void main(uint i : SV_GroupIndex, out vertices V v[2]) { if (i) SetMeshOutputCounts(2, 0); v[i].p = 0; } // expected-error {{'SetMeshOutputCounts' must be called on every control flow path before a mesh output is written}}

//--- conditional_dispatch_mesh
// RUN: -T as_6_5
struct P { uint n; }; [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
P p = { i }; if (i) DispatchMesh(1, 1, 1, p); } // expected-error {{DispatchMesh must be called on every control flow path}}

//--- payload_size_limit
// RUN: -T as_6_5
struct P { uint n[4097]; }; groupshared P p; [numthreads(1, 1, 1)] void main() {
DispatchMesh(1, 1, 1, p); } // expected-error {{mesh payload size is 16388 bytes, which exceeds the maximum of 16384}}

//--- lod_with_comparison_sampler
// RUN: -T ps_6_7
Texture2D t; SamplerComparisonState s; float main(float2 uv : UV) : SV_Target {
return t.CalculateLevelOfDetail(s, uv); } // expected-error {{'CalculateLevelOfDetail' with a 'SamplerComparisonState' requires shader model 6.8 or later}}

//--- record_use_after_output_complete
// RUN: -T lib_6_8
struct R { uint n; }; [Shader("node")] [NodeLaunch("thread")] void f(NodeOutput<R> o) {
ThreadNodeOutputRecords<R> r = o.GetThreadNodeOutputRecords(1); r.OutputComplete(); r.Get().n = 1; } // expected-error {{node output records cannot be used after 'OutputComplete'}}

//--- exported_resource_parameter
// RUN: -T lib_6_3
export float4 fetch(Texture2D t) { return t.Load(0); } // expected-error {{an exported or imported library function cannot have resource parameters or return a resource, except in 'lib_6_x'}}

//--- multidimensional_array_argument_of_import
// RUN: -T lib_6_5
float sum(float values[2][2]);
export float call(float x) { float values[2][2] = { 1, 2, 3, x };
return sum(values); } // expected-error {{imported function 'sum' cannot take or return a multidimensional array}}

//--- unconditional_vector_index_out_of_bounds
// RUN: -T ps_6_0
float2 pair; float main() : SV_Target { int two = 2;
return pair[two]; } // expected-error {{vector index 2 is out of bounds for a vector of 2 components}}
