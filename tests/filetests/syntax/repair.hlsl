// RUN: -T lib_6_6 -fsyntax-only

//--- type_errors_follow_syntax_errors
float first(float2 value) { return value.; } // expected-error {{expected an identifier}}
float second() { return first(1) + undeclared; } // expected-error {{undeclared identifier 'undeclared'}}

//--- missing_semicolon_keeps_the_declaration
float scale(float x) {
    float factor = undeclared // expected-error {{expected ';'}} expected-error {{undeclared identifier}}
    return factor * x;
}

//--- missing_semicolon_after_struct
struct Light { float3 direction; } // expected-error {{expected ';' after struct definition}}
StructuredBuffer<Light> lights;
struct Ray { float3 origin; } float3 getOrigin(Ray ray) { return ray.origin + lights[0].direction; } // expected-error {{after struct}}

//--- unfinished_line_does_not_consume_the_next
struct Light { float3 direction; };
float3 shade(Light light) {
    float3 a = light. // expected-error {{expected a member name after '.'}}
    float3 b = max(a, min(a, 1 // expected-error@+1 {{expected ')'}}
    float3 c = // expected-error {{after '='}}
    float3 d = a + b + c;
    return d.w; // expected-error {{invalid swizzle 'w'}}
}

//--- repaired_call_has_no_argument_error
float4 build() { return float4(1, 2; } // expected-error {{expected ')'}}

//--- missing_closing_brace
float first(float x) {
    if (x > 0) {
        return 1;
    return 0;
float second() { return first(1); } // expected-error {{expected '}' before this declaration}}
float third() { return second(); }

//--- skipped_declaration_is_not_reported_as_undeclared
float use() {
    float @ @ @ @ hidden = 1; // expected-error {{unexpected character '@'}}
    return hidden + other; // expected-error {{undeclared identifier 'other'}}
}

//--- invalid_condition_keeps_the_body
void branch(int n) {
    if (n @ @ @ @ 1) { // expected-error {{unexpected character '@'}}
        n = first; // expected-error {{undeclared identifier 'first'}}
    } else {
        n = second; // expected-error {{undeclared identifier 'second'}}
    }
}

//--- end_of_file_in_a_call
float truncated(float x) {
    x = undeclared; // expected-error {{undeclared identifier}}
    return max(x, // expected-error {{before end of file}}

//--- missing_opening_brackets
float first(float x)
    float y = max(x, 1); // expected-error {{expected '{' before 'float'}}
    return y;
}
void second inout float x) { x = first(x); } // expected-error {{expected '(' before 'inout'}}

//--- missing_parenthesis_keeps_the_switch
void choose(int mode) {
    switch (mode
    { // expected-error {{expected ')'}}
    case 1: break;
    }
}

//--- unclosed_struct_has_one_error
struct Cell { float value;
groupshared Cell cells[4];
float get() { return cells[0].value; } // expected-error {{expected '}' before end of file}}

//--- consecutive_invalid_declarations_keep_the_namespace
namespace scene {
@ @ @ @ @; // expected-error {{unexpected character '@'}}
@ @ @ @ @; // expected-error {{unexpected character '@'}}
float get() { return undeclared; } // expected-error {{undeclared identifier}}
}
