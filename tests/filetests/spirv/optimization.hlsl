//--- regular_loop_is_unrolled
// RUN: -T cs_6_0 -spirv
RWStructuredBuffer<uint> output; [numthreads(1, 1, 1)] void main() { [unroll] for (uint i = 0; i < 4; i++) {  output[i] += i; } }
// CHECK-COUNT-0: OpLoopMerge

//--- inner_loop_keeps_unroll_hint
// RUN: -T cs_6_0 -spirv
RWStructuredBuffer<uint> output; [numthreads(1, 1, 1)] void main() { [unroll] for (uint i = 0; i < 4; i++) { while (output[i] > 7) output[i] /= 2; output[i] += i; } }
// CHECK-DAG: Unroll

//--- break_keeps_unroll_hint
// RUN: -T cs_6_0 -spirv
RWStructuredBuffer<uint> output; [numthreads(1, 1, 1)] void main() { [unroll] for (uint i = 0; i < 4; i++) { if (output[i] == 7) break; output[i] += i; } }
// CHECK-DAG: OpLoopMerge
// CHECK-DAG: Unroll

//--- continue_keeps_unroll_hint
// RUN: -T cs_6_0 -spirv
RWStructuredBuffer<uint> output; [numthreads(1, 1, 1)] void main() { [unroll] for (uint i = 0; i < 4; i++) { if (output[i] == 7) continue; output[i] += i; } }
// CHECK-DAG: OpLoopMerge
// CHECK-DAG: Unroll

//--- return_keeps_unroll_hint
// RUN: -T cs_6_0 -spirv
RWStructuredBuffer<uint> output; [numthreads(1, 1, 1)] void main() { [unroll] for (uint i = 0; i < 4; i++) { if (output[i] == 7) return; output[i] += i; } }
// CHECK-DAG: OpLoopMerge
// CHECK-DAG: Unroll

//--- division_becomes_multiplication_at_every_level
// RUN: -T ps_6_0 -spirv -O0
// RUN: -T ps_6_0 -spirv -O3
float main(float x : X) : SV_Target { return x / 6; }
// CHECK-DAG: OpFMul
// CHECK-COUNT-0: OpFDiv
