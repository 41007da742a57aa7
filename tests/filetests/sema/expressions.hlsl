// RUN: -T lib_6_6 -fsyntax-only
struct Pair { int a, b; };
struct Other { int a, b; };
enum class Mode { Off, On };
float scale;
Texture2D<float> image;
void get(out float value) { value = 1; }
void either(int value);
void either(uint value);

void faults(float4 v, float2 w, float3x3 m, Pair pair, const int fixed, Mode mode) {
    float3 a = w; // expected-error {{cannot convert from 'float2' to 'float3'}}
    Other other = pair; // expected-error {{cannot convert from 'Pair' to 'Other' without an explicit cast}}
    float3 b = { 1, 2 }; // expected-error {{wrong number of elements in initialization of 'float3': expected 3, have 2}}
    int c = mode; // expected-error {{cannot convert from 'Mode' to 'int' without an explicit cast}}
    v.xx = w; // expected-error {{cannot assign to a swizzle that contains duplicate components}}
    w.z; // expected-error {{invalid swizzle 'z' for type 'float2'}}
    v[4]; // expected-error {{out of bounds}}
    m + v; // expected-error {{invalid operands to operator '+': 'float3x3' and 'float4' have incompatible dimensions}}
    v && v; // expected-error {{use 'and(a, b)'}}
    v ? 1 : 2; // expected-error {{use 'select(condition, a, b)'}}
    v << 1; // expected-error {{operator '<<' requires integer operands, not 'float' and 'literal int'}}
    pair == pair; // expected-error {{operator '==' requires a scalar, vector or matrix operand, not 'Pair'}}
    fixed = 1; // expected-error {{cannot assign to const-qualified variable 'fixed'}}
    scale = 1; // expected-error {{declare it 'static'}}
    image[uint2(0, 0)] = 1; // expected-error {{read-only}}
    get(1.0); // expected-error {{no matching function}}
    either(1); // expected-error {{ambiguous}}
    if (v) {} // expected-error {{must be a scalar}}
    if (false) v[4];
}
