// RUN: -T lib_6_6 -fsyntax-only

//--- scoped_enums
enum class Kind { First };
enum class Kind { Second }; // expected-error {{redefinition of 'Kind'}}
void use(Kind kind, int values[2]) {
  if (kind) {} // expected-error {{requires an explicit cast to be used as a condition}}
  values[kind] = 0; // expected-error {{requires an explicit cast to be used as a subscript}}
  switch (values[0]) { case Kind::First: break; } // expected-error {{cannot convert from 'Kind' to 'int'}}
}

//--- functions
// RUN: -T lib_6_6 -HV 202x -fsyntax-only
void fill(int value = missing); // expected-error {{undeclared identifier 'missing'}}
int get() const; // expected-error {{not a non-static member function}}
export void share(groupshared int value) {} // expected-error {{cannot have the 'groupshared' parameter}}
float4 shade() : SV_Target8; // expected-error {{exceeds the maximum of 7}}
struct Counter {
  void reset();
  void reset(); // expected-error {{cannot be redeclared}}
  void inspect() const { reset(); } // expected-error {{cannot call non-const method 'reset'}}
};

//--- ambiguous_names
namespace first { static int count; typedef int Index; }
namespace second { static int count; typedef int Index; }
using namespace first;
using namespace second;
Index get_count() { return count; } // expected-error {{'count' is ambiguous; it can also refer to 'second::count'}}
int get_parameter(int count) { return count + first::count; }

//--- redefinitions
void add(int a, int a); // expected-error {{redefinition of 'a'}}
void repeat() {
  for (int i = 0; i < 2; i++) { int i = 1; } // expected-error {{redefinition of 'i'}}
}

//--- large_variables
struct Heap { uint words[8192][8192]; };
ByteAddressBuffer buffer;
void read() {
  const Heap view = buffer.Load<Heap>(0);
  Heap copy = view; // expected-error {{'copy' has 67108864 scalars}}
}

//--- types
struct Tree { Tree children[2]; }; // expected-error {{incomplete type 'Tree'}}
struct Bits { uint low : 2; };
uint measure(Bits bits) { return sizeof(bits.low); } // expected-error {{'sizeof' to a bit-field}}
static float16_t small; // expected-error {{requires -enable-16bit-types}}
float4 transform(float4x4 m, float4 v) { return m * v; } // expected-error {{use 'mul'}}

//--- undefined_static_member
// RUN: -T ps_6_0 -fsyntax-only
struct Filter {
  static const float unused[2];
  static const float weights[2]; // expected-error {{'Filter::weights' is used but never defined}}
};
float main() : SV_Target { return Filter::weights[1]; }

//--- method_modifies_uniform
// RUN: -T ps_6_0 %both
struct Counter { int count; int next() { return ++count; } };
Counter counter;
int main() : SV_Target {
  // dxil-error@+2 {{'next' modifies an object in read-only memory}}
  // spirv-warning@+1 {{the writes are discarded}}
  return counter.next();
}

//--- negative_resource_index
// RUN: -T ps_6_0
Texture2D textures[];
float4 load(int index) { return textures[index].Load(0); } // expected-error {{index -1 is negative}}
float4 main() : SV_Target { return load(-1); }

//--- unused_negative_resource_index
// RUN: -T ps_6_0
Texture2D textures[];
float4 load(int index) { Texture2D image = textures[index]; return index < 0 ? 0 : image.Load(0); }
float4 main() : SV_Target { return load(-1); }
