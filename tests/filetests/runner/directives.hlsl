// RUN: -T ps_6_0 %both

//--- division_becomes_multiplication
float main(float x : X) : SV_Target { return x / 4; }
// SPIRV: OpFMul
// DXIL: fmul fast float

//--- undeclared_identifier
float main() : SV_Target { return y; } // expected-error {{undeclared identifier 'y'}}

//--- ordered_checks
// RUN: -T cs_6_0 --emit preprocessed
alpha 17 beta
gamma 17
delta
// CHECK: alpha [[NUMBER:[0-9]+]]
// CHECK-SAME: beta
// CHECK-NEXT: gamma [[NUMBER]]
// CHECK-NOT: alpha
// CHECK: {{del.a}}
// CHECK-COUNT-2: 17

//--- relative_line
// expected-error@+1 {{'y'}}
float main() : SV_Target { return y; }
