//--- lines_and_variable_names
// RUN: -T cs_6_0 -Zi -Qembed_debug -D LEVEL=2
RWBuffer<float> data;
float square(float side) {
    return side * side;
}
[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {
    float2 pair = float2(data[id], data[id + 1]) * 3;
    data[id] = square(pair.x) + pair.y;
}
// CHECK-DAG: ; line:5 col:17
// CHECK-DAG: ; line:9 col:
// CHECK-DAG: var:"side" !DIExpression() func:"square"
// CHECK-DAG: var:"pair" !DIExpression(DW_OP_bit_piece, 32, 32) func:"main"
// CHECK-DAG: !{!"LEVEL=2"}
// CHECK-DAG: inlinedAt:

//--- loop_variables_have_separate_scopes
// RUN: -T cs_6_0 -Od -Zi -Qembed_debug
RWBuffer<float> data;
[numthreads(1, 1, 1)] void main(uint count : SV_GroupIndex) {
    for (uint i = 0; i < count; i++) data[i] = 1;
    for (uint i = 0; i < count; i++) data[i] *= 2;
}
// CHECK-COUNT-2: !DILexicalBlock(scope:
// CHECK-COUNT-2: !DILocalVariable(tag: DW_TAG_auto_variable, name: "i"

//--- aggregates
// RUN: -T cs_6_0 -Od -Zi -Qembed_debug
struct Sample { float weight; double2 position; };
StructuredBuffer<Sample> samples;
StructuredBuffer<float2x2> transforms;
RWBuffer<float> data;
float weigh(Sample point_sample) { return point_sample.weight * (float)point_sample.position.y; }
[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {
    float2x2 transform = transforms[id];
    float read_only[2] = {data[0], data[1]};
    float2 written[3] = {data[2].xx, data[3].xx, data[4].xx};
    written[id] = transform[1];
    data[id] = weigh(samples[id]) + read_only[id] + written[id + 1].y;
}
// CHECK-DAG: var:"transform" !DIExpression(DW_OP_bit_piece, 96, 32)
// CHECK-DAG: var:"read_only" !DIExpression(DW_OP_bit_piece, 32, 32)
// CHECK-DAG: @llvm.dbg.declare(metadata [6 x float]* {{.*}} var:"written"
// CHECK-DAG: var:"point_sample" !DIExpression(DW_OP_bit_piece, 128, 64)
// CHECK-DAG: !DILocalVariable(tag: DW_TAG_arg_variable, name: "point_sample", arg: 1

//--- array_of_structs_in_memory
// RUN: -T cs_6_0 -Od -Zi -Qembed_debug
struct Light { float intensity; float2 position; };
RWBuffer<float> data;
[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {
    Light lights[3] = (Light[3])data[0];
    lights[id].position = data[1];
    data[id] = lights[id + 1].position.y * lights[id].intensity;
}
// CHECK-DAG: @llvm.dbg.declare(metadata [3 x float]* {{.*}}!dx.dbg.varlayout
// CHECK-DAG: @llvm.dbg.declare(metadata [6 x float]* {{.*}}!dx.dbg.varlayout
// CHECK-DAG: !{i32 0, i32 32, i32 1, i32 96, i32 3}
// CHECK-DAG: !{i32 32, i32 32, i32 2, i32 96, i32 3}

//--- template_instances_have_separate_subprograms
// RUN: -T cs_6_0 -Od -Zi -Qembed_debug
RWBuffer<float> data;
template <typename T> T square(T side) { return side * side; }
[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) { data[square(id)] = square(data[0]); }
// CHECK-COUNT-2: !DISubprogram(name: "square"
