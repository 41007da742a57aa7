// RUN: -T lib_6_6 -fsyntax-only

//--- all_phases_report
#defin A // expected-error {{invalid preprocessing directive 'defin'}}
float first() { return 1 + ; } // expected-error {{expected an expression}}
float second() { return undeclared; } // expected-error {{undeclared identifier}}

//--- missing_include_hides_only_what_it_may_declare
#include "absent.hlsli" // expected-error {{'absent.hlsli' file not found}}
#include "also_absent.hlsli" // expected-error {{'also_absent.hlsli' file not found}}
#if HAS_FEATURE(lights)
#endif
BEGIN_BUFFER(Frame, 0) { float time; };
float3 shade(Light light, float2 uv) {
    Array<Light> lights;
    float3 color = getColor(light) * time;
    float scale = 2 // expected-error {{expected ';'}}
    return color * uv.z; // expected-error {{invalid swizzle 'z'}}
}

//--- invalid_invocation_becomes_an_error_node
#define ADD(a, b) (a + b)
#define TWICE(a) ADD(a)
float first(float2 uv) {
    float sum = ADD(1); // expected-error {{requires 2 arguments}}
    sum += TWICE(1); // expected-error {{requires 2 arguments}}
    return ADD(sum, uv.z); // expected-error {{invalid swizzle 'z'}}
}

//--- invalid_condition_is_false
#if 1 + // expected-error {{expected value}}
#error unreachable
#else
float first(float2 uv) { return uv.z; } // expected-error {{invalid swizzle 'z'}}
#endif
