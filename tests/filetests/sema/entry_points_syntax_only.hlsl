// RUN: -T cs_6_0 -fsyntax-only %both

//--- missing_attribute
void main() {} // expected-error {{compute entry point requires the 'numthreads' attribute}}

//--- semantic_of_other_stage
[numthreads(1, 1, 1)] void main(uint id : SV_VertexID) {} // expected-error {{semantic 'SV_VertexID' is invalid as an input of a compute shader}}

//--- duplicate_semantic
// RUN: -T vs_6_0 -fsyntax-only %both
void main(float a : WEIGHT, float b : WEIGHT) {} // expected-error {{semantic 'WEIGHT' is used more than once}}

//--- library_entry_point
// RUN: -T lib_6_3 -fsyntax-only %both
[shader("miss")] void shade() {} // expected-error {{miss shader must have exactly one 'inout' struct parameter}}
