// RUN: %both {-O0,-O3}
#include "expect.hlsli"

//--- labels_in_branches_and_loops
int trace(int selector, int count) {
  int digits = 0;
  switch (selector) {
  case 0:
    digits = 1;
    if (count > 1) {
      digits = digits * 10 + 2;
    case 1:
      digits = digits * 10 + 3;
    } else {
    case 2:
      digits = digits * 10 + 4;
      break;
    }
    while (count-- > 0) {
      digits = digits * 10 + 5;
    case 3:
      digits = digits * 10 + 6;
    }
  }
  return digits;
}
[numthreads(1, 1, 1)] void main() {
  EXPECT(trace(opaque(0), opaque(2)), 1235656);
  EXPECT(trace(opaque(0), opaque(1)), 14);
  EXPECT(trace(opaque(1), opaque(0)), 3);
  EXPECT(trace(opaque(2), opaque(2)), 4);
  EXPECT(trace(opaque(3), opaque(1)), 656);
  EXPECT(trace(opaque(4), opaque(1)), 0);
}

//--- switch_without_braces
[numthreads(1, 1, 1)] void main() {
  int sum = 0;
  for (int i = opaque(0); i < 4; i++)
    switch (i) case 1: case 3: sum += i;
  EXPECT(sum, 4);
}

//--- assignment_through_flat_cast
struct Pair { int first; float2 second; };
[numthreads(1, 1, 1)] void main() {
  Pair pairs[2] = {1, 2, 3, 4, 5, 6};
  int index = opaque(1);
  (int2)pairs[index] = int2(7, 8);
  EXPECT(pairs[1].first * 100 + pairs[1].second.x * 10 + pairs[1].second.y, 786);
}

//--- string_subscript
template <typename T, int N> int count_bytes(T text[N]) { return N; }
[numthreads(1, 1, 1)] void main() {
  EXPECT("abc"[opaque(2)], 99);
  EXPECT("abc"[3], 0);
  EXPECT(count_bytes("abc"), 4);
}

//--- method_receives_copy_of_constant
struct Counter { int increment(inout int value) { return ++value; } };
[numthreads(1, 1, 1)] void main() {
  const int start = opaque(1);
  Counter counter;
  EXPECT(counter.increment(start), 2); // expected-warning {{writes to the parameter are discarded}}
  EXPECT(start, 1);
}

//--- type_syntax
enum Mask : uint { Low = 1, High = 2 };
struct Node {
  using Value = int;
  int value;
  static const Node zero;
  int sum(Node others[2]) { return value + others[0].value + others[1].value; }
};
const Node Node::zero = {0};
template <typename T> using Unsigned = unsigned typename T::Value;
[numthreads(1, 1, 1)] void main() {
  static_assert(sizeof(Node) == 4);
  Node nodes[2] = {opaque(1), 2};
  Mask mask = ~Low & High;
  int unsigned shifted = Unsigned<Node>(-1) >> 31;
  __decltype(Node::zero)::Value converted = (__decltype(shifted))2.5;
  EXPECT(Node::zero.value + nodes[0].sum(nodes), 4);
  EXPECT(mask * 100 + shifted * 10 + converted, 212);
}
