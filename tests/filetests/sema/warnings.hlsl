// RUN: -T lib_6_6 -fsyntax-only
void set(out float value) { value = 1; }
void forget(out float value) {} // expected-warning {{'out' parameter 'value' is never initialized}}

float losses(float4 v, double d, uint n) {
    float2 a = v; // expected-warning {{truncation}}
    float b = d; // expected-warning {{conversion from larger type 'double' to smaller type 'float', possible loss of data}}
    int c = 1.5; // expected-warning {{implicit conversion to 'int' changes value from 1.5 to 1}}
    int e = 5000000000; // expected-warning {{changes the value}}
    float2 f = (1, 2); // expected-warning {{comma expression used where a constructor list may have been intended}}
    float2 fine = (float2)v + (float)d + 2.0;
    uint mask = -1;
    [unroll(1.5)] for (; n < 2; n++) {} // expected-warning {{'unroll' iteration count 1.5 ignored; expected an unsigned integer}}
    [branch] mask = n ? 1 : 2; // expected-warning {{'branch' attribute ignored; it cannot be applied to this kind of statement}}
    return 1 << n; // expected-warning {{ambiguous}}
}

float unset(bool condition) {
    float read, updated, passed, sometimes, carried, measured;
    float4 parts;
    updated += 1; // expected-warning {{variable 'updated' is uninitialized when used here}}
    set(passed);
    parts.x = sizeof(measured);
    if (condition) sometimes = 1;
    for (int i = 0; i < 2; i++) {
        if (i > 0) parts.y = carried;
        carried = i;
    }
    return read + passed + sometimes + parts.x; // expected-warning {{variable 'read' is uninitialized when used here}}
}

float beyond(float4 list[2], float2x2 square) {
    float2 row = square[2]; // expected-error {{out of bounds}}
    return list[2].x; // expected-warning {{out of bounds}}
}
