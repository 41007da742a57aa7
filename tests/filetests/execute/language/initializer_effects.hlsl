// RUN: %all {-O0,-O3}
RWStructuredBuffer<int> output;

//--- unreferenced_statics
void assign(out int target, int value) { target = value; }
int store_element() { output[0] = 1; return 0; }
int update_element() { output[1] += 2; return 0; }
int store_through_argument() { assign(output[2], 3); return 0; }
int store_through_handle(RWStructuredBuffer<int> handle) { handle[3] = 4; return 0; }
static int first = store_element();
static const int second = update_element();
static const int third[2] = { store_through_argument(), store_through_handle(output) };
static const int fourth = (output[4] = 5);
static int counter = 5;
static const int fifth = ++counter;
[numthreads(1, 1, 1)] void main() { output[5] = counter; }
// CHECK-BUFFER: output i32 1 2 3 4 5 6

//--- local_static_runs_when_reached
int store_element(int index) { output[index] = 7; return 1; }
[numthreads(1, 1, 1)] void main() {
    output[0] = 3;
    static const int reached = store_element(0);
    if (output[2] != 0) { static int skipped = store_element(1); }
}
// CHECK-BUFFER: output i32 7 0 0

//--- discard_is_an_effect
// RUN: -T ps_6_0
float threshold;
int discard_below() { if (threshold < 0) discard; return 0; }
int clip_above() { clip(1 - threshold); return 0; }
static const int first = discard_below();
static int second = clip_above();
float main() : SV_Target { return 1; }
// CHECK-COUNT-2: call void @dx.op.discard

//--- helper_lane_is_read_after_discard
// RUN: -T ps_6_6 %both
float main(float x : X) : SV_Target {
    if (x > 0) discard;
    static const bool is_helper = IsHelperLane();
    return ddx(is_helper ? 2.0 : x);
}
// DXIL: call void @dx.op.discard
// DXIL: call i1 @dx.op.isHelperLane
// SPIRV: OpDemoteToHelperInvocation
// SPIRV: OpIsHelperInvocationEXT
