// RUN: -T lib_6_6 -fsyntax-only
[numthreads(1.5, 1, 1)] void fraction() {} // expected-warning {{'numthreads' attribute expects an integer argument}}
[shader.x("pixel")] void member() {} // expected-error {{expected attribute name}}
[] void empty() {}

Texture2D image;

float4 body(int3 n) {
    [(1)] if (n.x) {} // expected-error {{expected attribute name}}
    switch (n.x) {
        case 0: int unset; break;
        case 1: { int scoped = 1; break; }
        case 2: int skipped = 1; break;
        default: break; // expected-error {{cannot jump to this 'case' label: the jump bypasses a variable initialization}}
    }
    return image.Load<float4>(n); // expected-error {{this overload of 'Load' does not accept template arguments}}
}

struct [[nodiscard]] Status { int code; };
Status attempt();
[[nodiscard("it is the only effect")]] int square(int x);

void discards() {
    attempt(); // expected-warning {{ignoring return value of function 'attempt' declared with 'nodiscard' attribute}}
    square(square(2)); // expected-warning {{ignoring return value of function 'square' declared with 'nodiscard' attribute}}
    (void)square(2);
}
