// RUN: -T lib_6_6 -fsyntax-only -HV 2018
struct Pair { int a, b; };
struct Alike { int a, b; };
template <typename T> void generic(); // expected-error {{templates require -HV 2021 or later}}
struct Bits { int a : 3; }; // expected-error {{bit-fields require -HV 2021 or later}}

float4 tint < string name = "Tint"; >; // expected-warning {{effect syntax}}
float old(float4 v, Pair pair) {
    Alike alike = pair;
    for (int i = 0; i < 2; i++) {}
    for (int i = 0; i < 2; i++) {} // expected-warning {{redefinition of 'i'}}
    return ((v && v) ? v : i).x;
}
