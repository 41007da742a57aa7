// RUN: -T lib_6_6 -fsyntax-only
struct Light { float3 direction; float intensity; };
cbuffer Scene { Light Light; };
namespace shapes { struct Circle { float radius; }; float area(Circle circle) { return circle.radius; } }

float suggestions(Texture2D<float> image, struct Light light, shapes::Circle circle) {
    float brightness = area(circle);
    brigtness = 1; // expected-error {{did you mean 'brightness'?}}
    flaot4 colour; // expected-error {{did you mean 'float4'?}}
    normalise(Light.direction); // expected-error {{did you mean 'normalize'?}}
    light.intensty = 1; // expected-error {{did you mean 'intensity'?}}
    image.load(0); // expected-error {{did you mean 'Load'?}}
    shapes::arae(circle); // expected-error {{did you mean 'area'?}}
    return colour.x + brightness;
}

// What depends on a fault is not reported again.
struct Broken { Missing part; int whole; }; // expected-error {{unknown type name 'Missing'}}
void takes(Unknown value) {} // expected-error {{unknown type name 'Unknown'}}
static const int count = nowhere; // expected-error {{undeclared identifier 'nowhere'}}
void quiet() {
    Broken broken = { 1, 2 };
    takes(broken.part);
    float values[count];
}

void twice(int a) {
    int a; // expected-error {{redefinition of 'a'}}
    for (int i = 0; i < 2; i++) {}
    i = 0; // expected-error {{undeclared identifier 'i'}}
}
void twice(int b) {} // expected-error {{redefinition of 'twice'}}
float twice(int c); // expected-error {{functions that differ only in their return type cannot be overloaded: 'twice'}}

struct Outer { enum Kind { Near }; };
static enum Outer::Kind kind = Outer::Near;
static enum Outer wrong_tag; // expected-error {{'Outer' is not an enum}}
