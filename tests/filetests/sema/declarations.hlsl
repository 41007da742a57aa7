// RUN: -T lib_6_6 -fsyntax-only
struct Forward;
Forward early; // expected-error {{incomplete}}
float unsized[]; // expected-error {{array type 'float[]' requires an explicit size}}
RWTexture2D<float> image : register(t0); // expected-error {{invalid register specification, expected 'u' binding}}
ConstantBuffer<float4> plain; // expected-error {{element type of 'ConstantBuffer' must be a struct, not 'float4'}}
Texture2D<float2x2> matrices; // expected-error {{a scalar or a vector}}
row_major float number; // expected-error {{modifier 'row_major' requires a matrix, not 'float'}}
float placed : packoffset(c0); // expected-error {{only allowed in a constant buffer}}
struct Fields {
    int value = 1; // expected-error {{field 'value' cannot have an initializer}}
    uint wide : 33; // expected-error {{invalid bit-field width 33; expected 1 to 32}}
    Fields operator+=(Fields other); // expected-error {{cannot be overloaded}}
};
void optional(int a = 1, int b); // expected-error {{missing default argument on parameter 'b'}}
[numthreads(1, 1)] void few() {} // expected-error {{too few arguments to 'numthreads' attribute: expected 3, have 2}}
[numthread(1, 1, 1)] void typo() {} // expected-warning {{did you mean 'numthreads'?}}

int flow(int n) {
    groupshared int local; // expected-error {{not a valid modifier for a local variable}}
    break; // expected-error {{'break' statement not in loop or switch statement}}
    switch (n) { case 1: case 1: break; } // expected-error {{duplicate case value '1'}}
    [unroll] [loop] while (n) {} // expected-error {{'loop' attribute conflicts with a previous attribute}}
    return; // expected-error {{must return}}
}

int partial(int n) {
    if (n) return 1;
} // expected-error {{control may reach the end of non-void function 'partial' without returning a value}}
int endless(int n) { while (true) { if (n) return 1; } }
int covered(int n) { switch (n) { case 0: return 1; default: return 2; } }

RaytracingShaderConfig sizes = { int2(128, 64) };
TriangleHitGroup group = { "any", 1 }; // expected-error {{'ClosestHit' must be a string}}
