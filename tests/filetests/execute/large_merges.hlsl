// Variables that stay in memory because their phis would have a quadratic operand count, and very large structs.
// RUN: %both {-O0,-O3}
#include "expect.hlsli"

// Each macro applies F to consecutive decimal numbers. REPEAT_200 covers 100 to 299, and REPEAT_600 100 to 699.
#define REPEAT_10(F, p) F(p##0) F(p##1) F(p##2) F(p##3) F(p##4) F(p##5) F(p##6) F(p##7) F(p##8) F(p##9)
#define REPEAT_100(F, p) \
    REPEAT_10(F, p##0) REPEAT_10(F, p##1) REPEAT_10(F, p##2) REPEAT_10(F, p##3) REPEAT_10(F, p##4) \
    REPEAT_10(F, p##5) REPEAT_10(F, p##6) REPEAT_10(F, p##7) REPEAT_10(F, p##8) REPEAT_10(F, p##9)
#define REPEAT_200(F) REPEAT_100(F, 1) REPEAT_100(F, 2)
#define REPEAT_600(F) REPEAT_200(F) REPEAT_100(F, 3) REPEAT_100(F, 4) REPEAT_100(F, 5) REPEAT_100(F, 6)
#define DECLARE(n) int v##n;
struct Large { REPEAT_600(DECLARE) };

//--- early_returns_assign_members
#define ASSIGN(n) if (limit == n) return; large.v##n = n;
#define ADD(n) sum += large.v##n;
void fill(inout Large large, int limit) { REPEAT_200(ASSIGN) }
[numthreads(1, 1, 1)] void main() {
    Large large = (Large)1;
    fill(large, opaque(103));
    int sum = 0;
    REPEAT_200(ADD)
    EXPECT(sum, 100 + 101 + 102 + 197);
    EXPECT(large.v699, 1);
}
// SPIRV-COUNT-0: OpPhi
// DXIL-COUNT-0: = phi

//--- early_returns_assign_statics
#define DEFINE(n) static int v##n = 1;
#define ASSIGN(n) if (limit == n) return; v##n = n;
#define ADD(n) sum += v##n;
REPEAT_200(DEFINE)
void fill(int limit) { REPEAT_200(ASSIGN) }
[numthreads(1, 1, 1)] void main() {
    fill(opaque(102));
    int sum = 0;
    REPEAT_200(ADD)
    EXPECT(sum, 100 + 101 + 198);
}
// SPIRV-COUNT-0: OpPhi
// DXIL-COUNT-0: = phi

//--- cases_assign_locals_and_loop_counter_is_promoted
#define DEFINE(n) int v##n = 1;
#define ASSIGN(n) case n: v##n = n; break;
#define ADD(n) sum += v##n;
[numthreads(1, 1, 1)] void main() {
    int index, sum = 0;
    REPEAT_200(DEFINE)
    switch (opaque(250)) {
        case 0:
            [unroll] for (index = 0; index < 3; index++) sum += opaque(index);
            break;
        REPEAT_200(ASSIGN)
    }
    REPEAT_200(ADD)
    EXPECT(sum, 250 + 199);
}

//--- unrolled_loop_with_break_fills_array
[numthreads(1, 1, 1)] void main() {
    int values[200] = (int[200])0;
    [unroll] for (int i = 0; i < 200; i++) {
        if (i == opaque(5)) break;
        values[i] = i + 1;
    }
    int sum = 0;
    [unroll] for (int j = 0; j < 200; j++) sum += values[j];
    EXPECT(sum, 15);
}

//--- disjoint_and_overlapping_arguments
struct Outer { Large large; int count; };
void update(inout Large large, inout int count) {
    for (int i = 0; i < opaque(3); i++) large.v100 += 10;
    large.v101 = count++;
}
[numthreads(1, 1, 1)] void main() {
    Outer outer = (Outer)1;
    update(outer.large, outer.count);
    EXPECT(outer.large.v100, 31);
    EXPECT(outer.count, 2);
    // `count` is a copy, so it does not observe the loop's writes, and its copy-out is last.
    update(outer.large, outer.large.v100);
    EXPECT(outer.large.v101, 31);
    EXPECT(outer.large.v100, 32);
}
