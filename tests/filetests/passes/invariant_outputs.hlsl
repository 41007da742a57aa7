// Regrouping depends on use counts, so it must not change values that two shaders have to agree on. The expression in
// `scale` is regrouped if the scalars are multiplied with each other.
// RUN: %both -T vs_6_0 --emit ir

cbuffer Constants { float a, b; };
float4 scale(float4 v) { return v * a * b; }

//--- color_is_regrouped
float4 main(float4 p : P, float4 c : C, out float4 color : COLOR) : SV_Position {
    color = scale(c);
    return p;
}
// CHECK: [[A:%[0-9]+]]: f32 = Load
// CHECK: [[B:%[0-9]+]]: f32 = Load
// CHECK: f32 = Mul [[A]], [[B]]

//--- position_alone
float4 main(float4 p : P) : SV_Position { return scale(p); }
// CHECK: [[A:%[0-9]+]]: f32 = Load
// CHECK: [[B:%[0-9]+]]: f32 = Load
// CHECK-NOT: Mul [[A]], [[B]]

//--- precise_color
float4 main(float4 p : P, float4 c : C, precise out float4 color : COLOR) : SV_Position {
    color = scale(c);
    return p;
}
// CHECK: [[A:%[0-9]+]]: f32 = Load
// CHECK: [[B:%[0-9]+]]: f32 = Load
// CHECK-NOT: Mul [[A]], [[B]]

//--- color_with_ieee_strictness
// RUN: %both -T vs_6_0 -Gis --emit ir
float4 main(float4 p : P, float4 c : C, out float4 color : COLOR) : SV_Position {
    color = scale(c);
    return p;
}
// CHECK: [[A:%[0-9]+]]: f32 = Load
// CHECK: [[B:%[0-9]+]]: f32 = Load
// CHECK-NOT: Mul [[A]], [[B]]

//--- input_of_tessellation
float4 main(float4 p : P) : WORLD { return scale(p); }
// CHECK: [[A:%[0-9]+]]: f32 = Load
// CHECK: [[B:%[0-9]+]]: f32 = Load
// CHECK-NOT: Mul [[A]], [[B]]

//--- discard_condition
// RUN: %both -T ps_6_0 --emit ir
void main(float4 c : C) {
    if (any(scale(c) < 0.5)) discard;
}
// CHECK: [[A:%[0-9]+]]: f32 = Load
// CHECK: [[B:%[0-9]+]]: f32 = Load
// CHECK-NOT: Mul [[A]], [[B]]

//--- position_agrees_with_shared_subexpression
// A depth-only shader and a shader that also outputs the scaled vector have the same position instructions.
// RUN: -spirv -T vs_6_0 -E {depth_only,with_output} --emit ir
float4 depth_only(float4 p : P) : SV_Position { return p * a * b; }
float4 with_output(float4 p : P, out float4 scaled : SCALED) : SV_Position {
    scaled = p * a;
    return p * a * b;
}
// CHECK: [[P:%[0-9]+]]: f32x4 = Load
// CHECK: [[SCALED:%[0-9]+]]: f32x4 = Mul [[P]],
// CHECK: f32x4 = Mul [[SCALED]],
// CHECK-COUNT-2: = Mul
