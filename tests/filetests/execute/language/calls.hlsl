// RUN: %all {-O0,-O3}
#include "expect.hlsli"

static int counter = 10;
groupshared int shared_value;

void swap(inout int a, inout int b) { int old = a; a = b; b = old; }
void both(inout int a, inout int b) { a += 1; b += 10; }
int sees_old(inout int a) { a = 99; return counter; }
int sees_old_shared(inout int a) { a = 99; return shared_value; }
void restores(inout int a) { counter = 0; }
void halve(inout float x) { x /= 2; }
void fill(out int2 pair) { pair = int2(3, 4); }
int changes_copy(int values[3], int at) { values[at] = 0; return values[0] + values[1] + values[2]; }
int reads_before(int values[3], inout int changed[3], int at) { changed[at] = 50; return values[at]; }
int add(int a, int b) { return a + b; }
void count(inout int total) { InterlockedAdd(total, 5); }

struct Tally {
    int values[4];
    int size;
    void push(int value) { values[size++] = value; }
    int last() { return values[size - 1]; }
};

[numthreads(1, 1, 1)]
void main() {
    int a = opaque(1), b = opaque(2);
    swap(a, b);
    EXPECT(a * 10 + b, 21);

    // Each parameter has its own copy, and they are copied back in order.
    both(a, a);
    EXPECT(a, 12);
    EXPECT(sees_old(counter), 10);
    restores(counter);
    EXPECT(counter, 99);
    shared_value = opaque(7);
    EXPECT(sees_old_shared(shared_value), 7);
    count(shared_value);
    EXPECT(shared_value, 104);

    int odd = opaque(7);
    halve(odd);
    EXPECT(odd, 3);
    int4 v = opaque(0);
    fill(v.wy);
    EXPECT(dot(v, int4(1000, 100, 10, 1)), 403);

    int values[3] = { 1, 2, 3 };
    EXPECT(changes_copy(values, opaque(1)), 4);
    EXPECT(values[opaque(1)], 2);
    EXPECT(reads_before(values, values, opaque(2)), 3);
    EXPECT(values[2], 50);

    // The place of an argument is found once.
    int at = opaque(0);
    both(values[at++], b);
    EXPECT(values[0] * 10 + at, 21);
    EXPECT(add(add(1, opaque(2)), add(opaque(3), 4)), 10);

    Tally tally = (Tally)0;
    for (int i = 0; i < opaque(3); i++) tally.push(i * i);
    EXPECT(tally.last() * 10 + tally.size, 43);
}
