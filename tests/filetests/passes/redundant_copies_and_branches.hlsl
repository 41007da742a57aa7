// RUN: -T ps_6_0 %both

//--- cast_of_buffer_array_reads_the_buffer
cbuffer Palette { float4 rows[6]; };
float main(uint i : INDEX) : SV_Target {
  float weights[24] = (float[24])rows;
  return weights[i];
}
// DXIL-COUNT-0: alloca
// DXIL-COUNT-1: call %dx.types.CBufRet
// SPIRV-COUNT-0: _ptr_Function

//--- impossible_case_frees_its_resource
Texture2D used, unused;
float4 main(uint flags : FLAGS) : SV_Target {
  switch (flags & 6) {
    case 2: return used.Load(0);
    case 3: return unused.Load(0);
  }
  return 1;
}
// CHECK-COUNT-0: unused

//--- branch_decides_resource
Texture2D first, second;
float4 main(uint mode : MODE) : SV_Target {
  Texture2D chosen = first;
  [branch] if (mode == 3) chosen = second;
  if (mode != 3) return 0;
  return chosen.Load(0);
}
// CHECK: second
// CHECK-COUNT-0: first

//--- values_of_forwarded_struct_array
// RUN: %both {-O0,-O3}
// BUFFER: source u32 1 2 3 4 5 6 7 8 9 10 11 12
struct Pair { uint key; uint value; };
struct Table { Pair pairs[6]; };
struct Context { uint bias; Pair pairs[6]; };
StructuredBuffer<Table> source;
RWStructuredBuffer<uint> output;
[numthreads(3, 1, 1)] void main(uint i : SV_GroupIndex) {
  Context context;
  context.pairs = source[0].pairs;
  context.bias = 100;
  if (i == 1) context.bias = 200;
  output[i] = context.pairs[2 * i + 1].value + context.bias;
}
// CHECK-BUFFER: output u32 104 208 112
