// RUN(MULTIPLY): -spirv -T cs_6_6 -E multiply -fspv-target-env=vulkan1.3
// MULTIPLY-DAG: OpCooperativeMatrixMulAddKHR
// MULTIPLY-DAG: OpCooperativeMatrixLengthKHR
// MULTIPLY-DAG: OpConvertFToS
// MULTIPLY-DAG: Logical Vulkan
// RUN(FOLLOW): -spirv -T cs_6_6 -E follow -fspv-target-env=vulkan1.3
// FOLLOW-DAG: OpTypeForwardPointer
// FOLLOW-DAG: PhysicalStorageBuffer64
// FOLLOW-DAG: Aligned 4
// FOLLOW-DAG: Sinh
#include <vk/khr/cooperative_matrix.h>

RWStructuredBuffer<float> data;
RWStructuredBuffer<int> integers;
groupshared float tile[256];

[numthreads(32, 1, 1)] void multiply() {
  using A = vk::khr::CooperativeMatrixA<float, vk::ScopeSubgroup, 16, 16>;
  using B = vk::khr::CooperativeMatrixB<float, vk::ScopeSubgroup, 16, 16>;
  using Sum = vk::khr::CooperativeMatrixAccumulator<float, vk::ScopeSubgroup, 16, 16>;
  A a = A::Load<vk::CooperativeMatrixLayoutRowMajorKHR>(data, 0, 16);
  B b = B::Load<vk::CooperativeMatrixLayoutColumnMajorKHR>(vk::GetGroupSharedAddress(tile[0]), 16);
  Sum sum = vk::khr::cooperativeMatrixMultiplyAdd(a, b, Sum::Splat(1));
  sum.Set(sum.Get(0) + 1, Sum::GetLength() - 1);
  sum.cast<int>().Store<vk::CooperativeMatrixLayoutRowMajorKHR>(integers, 0, 16);
}

struct Node;
typedef vk::BufferPointer<Node> Link;
struct Node { float value; Link next; };
struct Roots { Link first; };
[[vk::push_constant]] Roots roots;

[[vk::ext_instruction(19, "GLSL.std.450")]] float hyperbolic(float x);

[numthreads(1, 1, 1)] void follow() { data[0] = hyperbolic(roots.first.Get().next.Get().value); }
