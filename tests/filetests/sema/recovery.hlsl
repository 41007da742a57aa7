// RUN: -T lib_6_6 -fsyntax-only

//--- every_operand_is_checked
float sum(float x) {
    float values[] = { first, // expected-error {{'first'}}
                       second }; // expected-error {{'second'}}
    return max(third, // expected-error {{'third'}}
               x.y) + // expected-error {{invalid swizzle 'y'}}
           values[fourth]; // expected-error {{'fourth'}}
}

//--- body_of_invalid_signature_is_checked
Missing // expected-error {{unknown type name 'Missing'}}
shade(Absent light, float2 uv) { // expected-error {{unknown type name 'Absent'}}
    float3 direction = light.direction;
    if (uv.z) return light; // expected-error {{invalid swizzle 'z'}}
}
float caller() { return shade(1, 2); }

//--- body_of_invalid_switch_is_checked
void choose() {
    switch (selector) { // expected-error {{'selector'}}
    case 1: other = 1; break; // expected-error {{'other'}}
    }
}

//--- invalid_buffer_binding_keeps_the_members
cbuffer Frame : register(u0) { float time; } // expected-error {{invalid register}}
float getTime() { return time; }

//--- substitution_failure_is_not_reported
template <typename T> vector<float, T::count + T::extra> pick(T value) { return 0; }
float pick(float value) { return value; }
float caller() { return pick(1); }
