// RUN: --emit wgsl -T cs_6_0
RWStructuredBuffer<uint> values;
#define IF_1 [branch] if (++values[values[0]] > 1)
#define IF_7 IF_1 IF_1 IF_1 IF_1 IF_1 IF_1 IF_1
#define IF_49 IF_7 IF_7 IF_7 IF_7 IF_7 IF_7 IF_7

//--- maximum_depth
[numthreads(1, 1, 1)] void main() { IF_49 IF_1 values[1] = 1 + (2 ^ (3 * (4 | (5 + (6 ^ (7 * values[2])))))); }

//--- excessive_depth
[numthreads(1, 1, 1)] void main() { IF_49 IF_1 IF_1 values[1] = 1; } // expected-error {{nested too deeply for WGSL}}
