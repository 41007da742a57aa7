// RUN: -T lib_6_6 -fsyntax-only
float first() {
    float a = 1 // expected-error {{expected ';'}}
    return a;
}
float second(float a) {
    return (a + ; // expected-error {{expected an expression}}
}
void third() {
    int union; // expected-error {{'union' is a reserved keyword in HLSL}}
}
void fourth(float *p) {} // expected-error {{pointers and references are unsupported in HLSL}}
struct Fifth {
    int a[; // expected-error {{expected an expression}}
    int b;
};
void sixth(int n) {
    for (int i = 0; i <; i++) { n++; } // expected-error {{expected an expression}}
    if (n) n = ); else n = 2; // expected-error {{expected an expression}}
    do { n++; } while (n +); // expected-error {{expected an expression}}
    int values[] = { 1, , 2 }; // expected-error {{expected an expression}}
}
} // expected-error {{unexpected token '}'}}
void seventh() { return } // expected-error {{expected}}
