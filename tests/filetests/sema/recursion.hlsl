// RUN: -T cs_6_0 %both {-fsyntax-only,}
RWStructuredBuffer<int> output;

//--- cycle_has_note_for_each_call
int is_odd(int value);
int is_even(int value) { // expected-error {{recursive call to 'is_even' is not allowed}}
  return value == 0 ? 1 : is_odd(value - 1); // expected-note {{'is_even' calls 'is_odd' here}}
}
int is_odd(int value) {
  return value == 0 ? 0 : is_even(value - 1); // expected-note {{'is_odd' calls 'is_even' here}}
}
[numthreads(1, 1, 1)] void main() { output[0] = is_even(output[1]); }

//--- method_in_static_initializer
struct Tree {
  static int count_nodes(int depth) { // expected-error {{recursive call to 'Tree::count_nodes' is not allowed}}
    return depth > 0 ? 2 * count_nodes(depth - 1) : 1;
  }
};
static const int node_count = Tree::count_nodes(3);
[numthreads(1, 1, 1)] void main() { output[0] = node_count; }

//--- unreachable_cycle_is_accepted
int spin(int value) { return spin(value); }
[numthreads(1, 1, 1)] void main() { output[0] = 1; }

//--- repeated_call_is_not_a_cycle
int add_one(int value) { return value + 1; }
int add_two(int value) { return add_one(add_one(value)); }
[numthreads(1, 1, 1)] void main() { output[0] = add_two(add_one(output[1])); }

//--- library_export
// RUN: -T lib_6_3 -fsyntax-only
export int spin(int value) { return spin(value); } // expected-error {{recursive call to 'spin' is not allowed}}
