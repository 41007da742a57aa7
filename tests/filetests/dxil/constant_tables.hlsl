// RUN: -T ps_6_0
#define FOUR(row) row, row, row, row
#define SIXTEEN(row) FOUR(row), FOUR(row), FOUR(row), FOUR(row)
#define SIXTY_FOUR(row) SIXTEEN(row), SIXTEEN(row), SIXTEEN(row), SIXTEEN(row)

//--- small_table_is_contiguous
static const float4 table[64] = { SIXTY_FOUR(float4(1, 2, 3, 4)) };
float2 main(uint index : INDEX) : SV_Target { return table[index].xy; }
// CHECK-COUNT-1: constant [256 x float]

//--- large_table_keeps_only_read_components
static const float4 table[65] = { SIXTY_FOUR(float4(1, 2, 3, 4)), float4(5, 6, 7, 8) };
float2 main(uint index : INDEX) : SV_Target { return table[index].xy; }
// CHECK-COUNT-2: constant [65 x float]
