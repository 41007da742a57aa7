// RUN: -T lib_6_6 -fsyntax-only

//--- precedence
#define TEST(a, b) a & b == 0
int compute(int a, int b) {
  if (a & b == 0) return 1; // expected-warning {{'&' has lower precedence than '=='}}
  if (a = b) return 2; // expected-warning {{assignment used as a condition}}
  if ((a = b)) return a << b + 1; // expected-warning {{'<<' has lower precedence than '+'}}
  if (a & (b == 0) || a > 0 & b > 0 || TEST(a, b)) return a << (b + 1);
  return a + (b > 0) ? 1 : 2; // expected-warning {{'?:' has lower precedence than '+'}}
}

//--- unused_values
#define IGNORE(x) x + 0
void compute(float a, float b) {
  a == b; // expected-warning {{result of comparison '==' is unused}}
  a + b; // expected-warning {{result of operator '+' is unused}}
  saturate(a); // expected-warning {{ignoring return value of 'saturate'}}
  modf(a, b);
  (void)a;
  IGNORE(a);
}

//--- switch_coverage
enum Kind { First, Second, Third };
void visit(Kind kind) {
  switch (kind) { case First: break; } // expected-warning {{'Second' and 1 more are not handled}}
  switch (kind) { case First: default: break; }
}

//--- declarations
const float scale = 2; // expected-warning {{declare it 'static'}}
groupshared uint total = 0; // expected-warning {{initializer of 'groupshared' variable 'total' is ignored}}
cbuffer Mixed { float a : packoffset(c1); float b; } // expected-warning {{with and without 'packoffset'}}
RWByteAddressBuffer data;
struct Bits { uint low : 2; };
void write(inout Bits bits) {
  globallycoherent RWByteAddressBuffer alias = data; // expected-warning {{adds 'globallycoherent'}}
  bits.low = 4; // expected-warning {{truncation of 4 to a bit-field of 2 bits}}
  bits.low = 3;
}

//--- unroll_count
void repeat(inout int sum) {
  [unroll(2)] for (int i = 1; i <= 7; i += 3) sum += i; // expected-warning {{after 2 of its 3 iterations}}
  [unroll(3)] for (int i = 1; i <= 7; i += 3) sum += i;
}

//--- wave_size
// RUN: -T cs_6_6 -spirv -fsyntax-only
[WaveSize(32)] [numthreads(32, 1, 1)] void main() {} // expected-warning {{no effect in SPIR-V}}
