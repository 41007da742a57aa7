// RUN: %all {-O0,-O3}
#include "expect.hlsli"

int falls(int x) {
    int sum = 0;
    switch (x) {
        case 0: sum += 1;
        case 1: sum += 10; if (x == 0) break;
        default: sum += 100;
        case 2: case 3: int unused, later; later = 1000; sum += later;
        case 4: later = 10000; sum += later; break;
        case 5: return -1;
        case 6:
    }
    return sum;
}

int tail(int x) {
    if (x < 0) return -1;
    x *= 2;
    if (x < 10) { if (x == 4) return 44; return 1; } else x += 1;
    return x;
}

int search(int wanted) {
    for (int i = 0; i < opaque(5); i++)
        for (int j = 0; j < opaque(5); j++) {
            if (j > i) break;
            if (i * j == wanted) return i * 10 + j;
        }
    return -1;
}

#define ARM(n) else if (x == n) { if (n == 15) break; sum += n; }
int chain(int count) {
    int sum = 0;
    for (int x = 0; x < count; x++) {
        if (x == 0) continue;
        ARM(1) ARM(2) ARM(3) ARM(4) ARM(5) ARM(6) ARM(7) ARM(8) ARM(9) ARM(10) ARM(11) ARM(12) ARM(13) ARM(15)
        else sum += 1000;
    }
    return sum;
}

bool bump(inout int x) { return ++x > 0; }

[numthreads(1, 1, 1)]
void main() {
    EXPECT(falls(opaque(0)), 11);
    EXPECT(falls(opaque(1)), 11110);
    EXPECT(falls(opaque(3)), 11000);
    EXPECT(falls(opaque(4)), 10000);
    EXPECT(falls(opaque(5)), -1);
    EXPECT(falls(opaque(6)), 0);
    EXPECT(falls(opaque(9)), 11100);
    EXPECT(tail(opaque(-3)), -1);
    EXPECT(tail(opaque(2)), 44);
    EXPECT(tail(opaque(3)), 1);
    EXPECT(tail(opaque(8)), 17);
    EXPECT(search(opaque(6)), 32);
    EXPECT(search(opaque(7)), -1);
    EXPECT(chain(opaque(20)), 1091);

    int rounds = 0, skipped = 0;
    do {
        switch (rounds) { case 1: skipped++; continue; default: break; }
        skipped += 10;
    } while (++rounds < opaque(3));
    EXPECT(skipped, 21);

    int calls = 0;
    bool either = opaque(1) || bump(calls), neither = opaque(0) && bump(calls);
    int chosen = opaque(0) ? calls += 10 : calls += 100;
    EXPECT(calls + chosen + either + neither, 201);
}
