RWByteAddressBuffer output;

//--- matrix_in_struct_follows_default_orientation
// RUN(COLUMNS): -T cs_6_0
// RUN(ROWS): -T cs_6_0 -Zpr
struct Tall { float first; row_major float2x1 tall; float after_tall; };
struct Wide { float first; row_major float1x3 wide; };
cbuffer Constants { Tall a; Wide b; };
[numthreads(1, 1, 1)] void main() { output.Store(0, a.tall[1][0] + b.wide[0][0]); }
// COLUMNS: tall; ; Offset: 4
// COLUMNS: after_tall; ; Offset: 24
// COLUMNS: wide; ; Offset: 48
// ROWS: tall; ; Offset: 16
// ROWS: after_tall; ; Offset: 36
// ROWS: wide; ; Offset: 52

//--- bool_matrix_packs_as_minimum_precision
// RUN(MINIMUM): -T cs_6_2
// RUN(NATIVE): -T cs_6_2 -enable-16bit-types -Wno-conversion
cbuffer Constants { min16float low; bool2x1 flags; float after; };
[numthreads(1, 1, 1)] void main() { output.Store(0, after); }
// CHECK: flags; ; Offset: 4
// MINIMUM: after; ; Offset: 16
// NATIVE: after; ; Offset: 12

//--- packed_matrix_is_read_at_its_reflected_offset
// RUN: -T cs_6_6
// BUFFER: Constants i32 0 1 2 3 4 5 6 7 8 9 10 11
struct Tall { int first; row_major int3x1 tall; int last; };
cbuffer Constants { Tall value; };
[numthreads(3, 1, 1)] void main(uint row : SV_GroupIndex) { output.Store2(8 * row, int2(value.tall[row][0], value.last)); }
// CHECK-BUFFER: output i32 1 10 5 10 9 10
