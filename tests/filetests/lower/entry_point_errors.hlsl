//--- missing_semantic
// RUN: -T vs_6_0 %both
float4 main(float4 p) : SV_Position { return p; } // expected-error {{semantic must be defined for 'p', which is an input of a vertex shader}}

//--- misspelled_system_value
// RUN: -T vs_6_0 %both
float4 main(uint i : SV_VertxID) : SV_Position { return i; } // expected-error {{unknown system value semantic 'SV_VertxID'; did you mean 'SV_VertexID'?}}

//--- system_value_type
// RUN: -T vs_6_0 %both
float3 main() : SV_Position { return 0; } // expected-error {{invalid type for semantic 'SV_Position'}}

//--- duplicate_semantic
// RUN: -T vs_6_0 %both
float4 main(float a : A, float b : a0) : SV_Position { return a; } // expected-error {{semantic 'a0' is used more than once}}

//--- view_id_shader_model
// RUN: -T vs_6_0 %both
float4 main(uint v : SV_ViewID) : SV_Position { return v; } // expected-error {{semantic 'SV_ViewID' requires shader model 6.1 or later}}

//--- empty_array_output
// RUN: -T vs_6_0 %both
struct S { float a; };
void main(out S none[0] : A) {} // expected-error {{'none' has a type that is invalid as an output of a vertex shader}}

//--- invalid_pixel_output
// RUN: -T ps_6_0 %both
float4 main() : COLOR { return 0; } // expected-error {{semantic 'COLOR' is invalid as an output of a pixel shader}}

//--- target_index_limit
// RUN: -T ps_6_0 %both
float4 main() : SV_Target8 { return 0; } // expected-error {{semantic index of 'SV_Target' exceeds the maximum of 7}}

//--- interpolated_integer
// RUN: -T ps_6_0 %both
float4 main(linear int i : I) : SV_Target { return i; } // expected-error {{semantic 'I' has a non-floating-point type and cannot be interpolated}}

//--- missing_numthreads
// RUN: -T cs_6_0 %both
void main() {} // expected-error {{compute entry point requires the 'numthreads' attribute}}

//--- wave_size_not_power_of_two
// RUN: -T cs_6_6 %both
[numthreads(1, 1, 1)]
[WaveSize(12)] void main() {} // expected-error {{'WaveSize' arguments must be powers of two between 4 and 128}}

//--- undefined_function
// RUN: -T cs_6_0 %both
void missing();
[numthreads(1, 1, 1)] void main() { missing(); } // expected-error {{call to undefined function 'missing'}}

//--- atomic_on_local
// RUN: -T cs_6_0 %both
[numthreads(1, 1, 1)] void main() { int x;
InterlockedAdd(x, 1); } // expected-error {{atomic operation destination must be groupshared memory or a UAV}}

//--- primitive_vertex_count
// RUN: -T gs_6_0 %both
[maxvertexcount(1)] void main(
triangle float4 p[2] : P) {} // expected-error {{array size must be 3 to match the vertex count of the input primitive type}}

//--- mesh_index_type
// RUN: -T ms_6_5 %both
[numthreads(1, 1, 1)] [outputtopology("line")] void main(
out indices uint3 i[1]) {} // expected-error {{'indices' element type must be 'uint2' for this output topology}}

//--- payload_not_inout
// RUN: -T lib_6_3 %both
struct P { int x; }; [shader("miss")] void miss(
P p) {} // expected-error {{parameter 'p' must be 'inout'}}

//--- missing_raypayload
// RUN: -T lib_6_7 %both
struct P { int x; }; [shader("miss")] void miss(
inout P p) {} // expected-error {{payload type requires the '[raypayload]' attribute, or compile with -disable-payload-qualifiers}}

//--- missing_payload_qualifiers
// RUN: -T lib_6_7 %both
struct [raypayload] P {
int x; }; [shader("miss")] void miss(inout P p) {} // expected-error {{payload field 'x' requires 'read' and 'write' access qualifiers}}

//--- overlapping_packoffset
// RUN: -T ps_6_0 %both
cbuffer B { float2 a : packoffset(c0);
float b : packoffset(c0.y); }; float main() : SV_Target { return b; } // expected-error {{'b' overlaps another member}}

//--- partially_written_position
// RUN: -T vs_6_0
float4 main(float2 p : P) : SV_Position { float4 o; o.xyw = p.xyy; return o; } // expected-error {{not all components of output 'SV_Position' are written}}

//--- unwritten_depth
// RUN: -T ps_6_0
void main(out float4 color : SV_Target, out float depth : SV_Depth) { color = 1; } // expected-warning {{'out' parameter 'depth' is never initialized}} expected-error {{not all components of output 'SV_Depth' are written}}

//--- numthreads_on_pixel_shader
// RUN: -T ps_6_0
[numthreads(1, 1, 1)] // expected-error {{attribute 'numthreads' is not allowed on a pixel shader}}
void main() {}

//--- evaluate_unorm_input
// RUN: -T ps_6_0
float main(unorm float a : A) : SV_Target {
return EvaluateAttributeCentroid(a); } // expected-error {{attribute evaluation is not allowed on a 'nointerpolation' input}}

//--- sample_double_texture
// RUN: -T ps_6_7
Texture2D<double> t; SamplerState s;
float main() : SV_Target { return t.Sample(s, 0); } // expected-warning {{conversion from larger type 'double' to smaller type 'float', possible loss of data}} expected-error {{cannot sample a texture with a 64-bit element type}}

//--- negative_root_table_index
// RUN: -T lib_6_8
[shader("node")] [NodeLaunch("thread")]
[NodeLocalRootArgumentsTableIndex(-1)] void n() {} // expected-error {{'NodeLocalRootArgumentsTableIndex' argument -1 is out of range [0, 2147483647]}}

//--- thread_count_limit
// RUN: -T cs_6_0
[numthreads(64, 64, 1)] void main() {} // expected-error {{thread group size 4096 exceeds the maximum of 1024}}

//--- overlapping_matrix_semantic
// RUN: -T vs_6_0
float4 main(float4x4 m : A0, float b : A2) : SV_Position { return b; } // expected-error {{semantic 'A2' is used more than once}}

//--- multiple_depth_outputs
// RUN: -T ps_6_0
void main(out float a : SV_Depth, out float b : SV_DepthLessEqual) { a = b = 0; } // expected-error {{a pixel shader cannot have more than one depth output semantic}}

//--- exported_resource_parameter
// RUN: -T lib_6_3
export float4 get(Texture2D t) { return t[0..xx]; } // expected-error {{an exported or imported library function cannot have resource parameters or return a resource, except in 'lib_6_x'}}

//--- missing_dispatch_grid
// RUN: -T lib_6_8
[shader("node")] [numthreads(1, 1, 1)]
void node() {} // expected-error {{a broadcasting node requires 'NodeDispatchGrid' or 'NodeMaxDispatchGrid'}}

//--- vector_specialization_constant
// RUN: -T ps_6_0 -spirv
[[vk::constant_id(0)]] const int2 size = 1; void main() {} // expected-error {{a specialization constant must be a scalar of at most 32 bits}}

//--- multiple_push_constants
// RUN: -T ps_6_0 -spirv
struct S { int x; }; [[vk::push_constant]] S a;
[[vk::push_constant]] S b; void main() {} // expected-error {{cannot have more than one push constant block}}

//--- instruction_without_result
// RUN: -T ps_6_0 -spirv
[[vk::ext_instruction(0)]] int nop();
int main() : SV_Target { return nop(); } // expected-error {{OpNop has no result, so its function must return 'void'}}

//--- builtin_in_wrong_stage
// RUN: -T vs_6_0 -spirv
void main([[vk::builtin("HelperInvocation")]] bool h : H) {} // expected-error {{'HelperInvocation' cannot be an input of a vertex shader}}

//--- evaluate_computed_value
// RUN: -T ps_6_0
float4 main(float4 a : A) : SV_Target { return EvaluateAttributeCentroid(a * 2); } // expected-error {{attribute evaluation requires an unmodified pixel shader input}}
