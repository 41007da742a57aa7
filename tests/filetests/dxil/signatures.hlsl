//--- data_dependence
// RUN: -T vs_6_0
float main(float4 a : A) : B { return a.y; }
// CHECK-DAG: output 0 depends on inputs: { 1 }

//--- branch_dependence
// RUN: -T vs_6_0
float main(float4 a : A) : B { float r = a.x; [branch] if (a.z > 0) r = sin(r); return r; }
// CHECK-DAG: output 0 depends on inputs: { 0, 2 }

//--- loop_dependence
// RUN: -T vs_6_0
float main(float4 a : A) : B { float r = 1; for (int i = 0; i < a.w; ++i) r *= 3; return r; }
// CHECK-DAG: output 0 depends on inputs: { 3 }

//--- loop_carried_dependence
// RUN: -T vs_6_0
float main(float4 a : A) : B { float p = 0, q = 0; for (int i = 0; i < a.w; ++i) { p += q; q += a.x; } return p; }
// CHECK-DAG: output 0 depends on inputs: { 0, 3 }

//--- memory_dependence
// RUN: -T vs_6_0
float main(float4 a : A) : B { float m[2] = { 0, 0 }; m[a.x] = a.y; return m[a.z]; }
// CHECK-DAG: output 0 depends on inputs: { 0, 1, 2 }

//--- return_dependence
// RUN: -T vs_6_0
float main(float4 a : A) : B { [branch] if (a.y > 0) return sin(a.x); return 2; }
// CHECK-DAG: output 0 depends on inputs: { 0, 1 }

//--- view_id_dependence
// RUN: -T vs_6_1
float2 main(float a : A, uint view : SV_ViewID) : B { return float2(a, view); }
// CHECK-DAG: Outputs dependent on ViewId: { 1 }

//--- vertex_input_limit
// RUN: -T vs_6_5
void main(float a[33] : A) {} // expected-error {{failed to allocate signature element 'A': the signature is limited to 32 rows}}

//--- pixel_input_limit
// RUN: -T ps_6_5
void main(float4 a[32] : A, float b : B) {} // expected-error {{failed to allocate signature element 'B': the signature is limited to 32 rows}}

//--- conservative_depth_interpolation
// RUN: -T ps_6_5
float main(float4 p : SV_Position) : SV_DepthLessEqual { return p.z; } // expected-error {{SV_Position must use 'centroid' or 'sample' interpolation when the shader writes conservative depth}}

//--- duplicate_barycentrics
// RUN: -T ps_6_5
void main(float3 a : SV_Barycentrics0, float3 b : SV_Barycentrics1) {} // expected-error {{exactly one of two SV_Barycentrics inputs must be 'noperspective'}}

//--- geometry_output_limit
// RUN: -T gs_6_5
struct V { float4 p[8] : P; };
[maxvertexcount(33)] void main(point V v[1], inout PointStream<V> s) { s.Append(v[0]); } // expected-error {{geometry shader output has 1056 scalar components in total, exceeding the limit of 1024}}

//--- mesh_row_limit
// RUN: -T ms_6_5
struct V { float4 p : SV_Position; float4 a[20] : A; }; struct P { float4 b[12] : B; };
[numthreads(1, 1, 1)] [outputtopology("line")] void main(out vertices V v[3], out primitives P p[1], // expected-error {{vertex and primitive output signatures use 33 rows, exceeding the limit of 32}}
    out indices uint2 i[1]) { SetMeshOutputCounts(1, 1); v[0] = (V)0; p[0] = (P)0; i[0] = 0; }

//--- mesh_size_limit
// RUN: -T ms_6_5
struct V { float4 p : SV_Position; float4 a[7] : A; }; struct P { float b : B; };
[numthreads(1, 1, 1)] [outputtopology("line")] void main(out vertices V v[256], out primitives P p[1], // expected-error {{vertex and primitive outputs use 32896 bytes, exceeding the limit of 32768}}
    out indices uint2 i[1]) { SetMeshOutputCounts(1, 1); v[0] = (V)0; p[0] = (P)0; i[0] = 0; }
