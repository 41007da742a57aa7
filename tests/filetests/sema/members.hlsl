// RUN: -T lib_6_6 -fsyntax-only
cbuffer Packed {
    float3 spills : packoffset(c0.z); // expected-error {{'packoffset' of type 'float3' crosses a register boundary}}
    float list[2] : packoffset(c1.y); // expected-error {{'packoffset' of type 'float[2]' crosses a register boundary}}
    float2 fits : packoffset(c3.z);
};
cbuffer Staged : register(ps, b0) {}; // expected-error {{profile-specific 'register' binding is not allowed on a constant buffer}}
float spaced : register(c0, space1); // expected-error {{register space cannot be specified on a global constant; specify it on the constant buffer}}
centroid float smooth; // expected-error {{not a valid modifier for a global variable}}
float double; // expected-error {{type keyword 'double' cannot be used as an identifier}}
Buffer<static float> stored; // expected-error {{specifier 'static' is not allowed in a type name}}
struct Nameless { float3 : COLOR; }; // expected-error {{field declaration requires a name}}

interface Shape { float area(); };
interface Solid : Shape {}; // expected-error {{cannot have a base}}
interface Sized { float size; }; // expected-error {{an interface can only contain methods}}

struct Operators {
    int operator+(int a, int b); // expected-error {{overloaded 'operator+' cannot have 3 operands}}
    int operator/(); // expected-error {{overloaded 'operator/' cannot have 1 operand}}
    static int operator-(int a); // expected-error {{overloaded 'operator-' cannot be a static member function}}
    int operator()(int a, int b);
};

struct [raypayload] Payload {
    float unread : write(caller); // expected-error {{payload field is qualified 'write' for stage 'caller' but is not qualified 'read' for any later stage}}
    float late : write(miss) : read(caller, closesthit); // expected-error {{payload field is qualified 'read' for stage 'closesthit' but is not qualified 'write' for any earlier stage}}
    float twice : read(caller) : read(miss); // expected-error {{duplicate payload access qualifier 'read'}}
    float passed : write(caller, anyhit) : read(anyhit, miss);
};
