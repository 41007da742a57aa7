//--- unused_vector_components
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { return sin(v * 3).x; }
// CHECK-COUNT-1: {{^  .*}}Sin
// CHECK-COUNT-1: {{^  .*}}loadInput

//--- unused_loop_components
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { float4 s = v; for (int i = 0; i < n.x; i++) s.x *= 2; return s; }
// CHECK-COUNT-2: {{^  .*}}phi float

//--- cbuffer_row_is_loaded_once
// RUN: -T ps_6_2
float a, b; float2 c;
float4 main(float4 v : V, int4 n : N) : SV_Target { return v.x > 0 ? a * b : c.xyxy; }
// CHECK-COUNT-1: {{^  .*}}cbufferLoadLegacy

//--- load_mask_ends_at_last_used_component
// RUN: -T ps_6_2
StructuredBuffer<float4> b;
float4 main(float4 v : V, int4 n : N) : SV_Target { return b[n.x].y; }
// CHECK-COUNT-1: {{^  .*}}i8 3, i32 4)

//--- adjacent_stores_are_merged
// RUN: -T ps_6_2
struct S { float a; float2 b; float c; }; RWStructuredBuffer<S> b : register(u1);
float4 main(float4 v : V, int4 n : N) : SV_Target { S s = { v }; b[n.x] = s; return 0; }
// CHECK-COUNT-1: {{^  .*}}rawBufferStore

//--- store_invalidates_load
// RUN: -T ps_6_2
RWBuffer<uint> b : register(u1);
float4 main(float4 v : V, int4 n : N) : SV_Target { uint first = b[n.x]; b[n.y] = 1; return first + b[n.x]; }
// CHECK-COUNT-2: {{^  .*}}bufferLoad

//--- constants_are_reassociated
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { return v.x * 3 * 5 + 0; }
// CHECK-COUNT-1: {{^  .*}}fast

//--- precise_prevents_reassociation
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { precise float p = v.x * 3 * 5; return p; }
// CHECK-COUNT-2: {{^  .*}}fmul float

//--- precise_marks_result_and_operand
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { precise float p = sqrt(v.x); return p + sqrt(n.y); }
// CHECK-COUNT-2: {{^  .*}}!dx.precise

//--- dce_removes_resources_of_dead_branch
// RUN: -T ps_6_2
Texture2D t;
float4 main(float4 v : V, int4 n : N) : SV_Target { float2 p = v.xy; [branch] if (t.Load(0).x > 0) p *= float2(1, v.z); return p.x; }
// CHECK-COUNT-0: {{^  .*}}createHandle

//--- byte_address_matrix_store
// RUN: -T ps_6_2
RWByteAddressBuffer b : register(u1);
float4 main(float4 v : V, int4 n : N) : SV_Target { b.Store(0, int2x2(1, 2, 3, 4)); return 0; }
// CHECK-COUNT-1: {{^  .*}}i32 1, i32 3, i32 2, i32 4

//--- dominating_condition_is_propagated
// RUN: -T ps_6_2
Texture2D t, u;
float4 main(float4 v : V, int4 n : N) : SV_Target { if (n.x > 0) return t.Load(0); [branch] if (n.x > 0) return u.Load(0); return 0; }
// CHECK-COUNT-1: {{^  .*}}createHandle

//--- else_if_chain_has_one_merge
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { float r; [branch] if (n.x == 0) r = sin(v[0]); else [branch] if (n.x == 1) r = sin(v[1]); else [branch] if (n.x == 2) r = sin(v[2]); else [branch] if (n.x == 3) r = sin(v[3]); else  r = 0; return r; }
// CHECK-COUNT-1: {{^  .*}}phi float

//--- switch_with_break
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { for (int i = 0; i < n.x; i++) {
                [branch] switch (i) { case 1: v = sin(v); break; case 4: v = cos(v); break; case 9: v = tan(v); break; }
                v *= v;
            }
            return v; }
// CHECK-COUNT-1: {{^  .*}}switch

//--- switch_with_continue_becomes_branches
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { for (int i = 0; i < n.x; i++) {
                [branch] switch (i) { case 1: v = sin(v); continue; case 4: v = cos(v); break; case 9: v = tan(v); break; }
                v *= v;
            }
            return v; }
// CHECK-COUNT-0: {{^  .*}}switch

//--- division_becomes_multiplication
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { return v.x / 3; }
// CHECK-COUNT-0: {{^  .*}}fdiv

//--- denormal_reciprocal_is_not_used
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { return v.x / 3e38; }
// CHECK-COUNT-1: {{^  .*}}fdiv

//--- truncated_64_bit_multiply_is_narrowed
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { return (uint)((uint64_t)n.x * n.y); }
// CHECK-COUNT-0: {{^  .*}}i64

//--- loop_is_rotated
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { for (int i = 0; i < n.x; i++) v *= v; return v; }
// CHECK-COUNT-2: {{^  .*}}icmp

//--- dead_store_is_removed
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { float a[2]; a[0] = v.x; a[1] = v.y; a[n.x] = 5; return a[n.y]; }
// CHECK-COUNT-3: {{^  .*}}store float

//--- loaded_store_is_kept
// RUN: -T ps_6_2
float4 main(float4 v : V, int4 n : N) : SV_Target { float a[2] = { v.xy }; a[n.x] = 5; float old = a[n.y]; a[0] = 1; return old + a[n.z]; }
// CHECK-COUNT-4: {{^  .*}}store float

//--- return_from_loop_has_separate_block
// RUN: -T ps_6_0
float find(int4 n) { for (int i = 0; i < n.x; i++) if (i * i == n.y) return 0.5; return 1; } float main(int4 n : N) : SV_Target { return find(n); }
// The phi names the block that returns 0.5, which contains only a branch.
// CHECK-DAG: [ 5.000000e-01, %[[BLOCK:[0-9]+]] ]
// CHECK-DAG: <label>:[[BLOCK]] {{.*\n}} br label
