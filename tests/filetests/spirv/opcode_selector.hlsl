// RUN: -T cs_6_2 -spirv
#include <vk/opcode_selector.h>
RWStructuredBuffer<uint> integers;
RWStructuredBuffer<float> floats;
[numthreads(1, 1, 1)] void main() {
  integers[0] = vk::util::ArithmeticSelector<uint>::Div(integers[1], integers[2]);
  floats[0] = vk::util::ArithmeticSelector<float>::Div(floats[1], floats[2]);
  floats[3] = vk::util::ArithmeticSelector<float>::Negate(floats[4]);
  integers[3] = vk::util::ConversionSelector<float, uint>::Convert<uint>(floats[5]);
}
// CHECK: OpUDiv
// CHECK: OpFDiv
// CHECK: OpFNegate
// CHECK: OpConvertFToU
