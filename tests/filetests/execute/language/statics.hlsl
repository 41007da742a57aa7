// RUN: %all {-O0,-O3}
#include "expect.hlsli"

static int order = 0;
int next() { return ++order; }
static int first = next();
static int unread = next();
static int third = next() * 10 + first;
static const int squares[] = { 0, 1, 4, 9, 16 };
static int cleared[40];
int ahead();
static int early = ahead();
static int later = 20;
static const int2 last = squares[1] + int2(2, 3);
int ahead() { return later + last.y; }

int ticket() { static int issued = 100; return issued++; }
int remembered(int value) { static int kept = value; return kept; }
groupshared int late;
int first_seen() { static int seen = late; return seen; }
struct Counter { static int made; static int make() { return made++; } };
int Counter::made = 5;

[numthreads(1, 1, 1)]
void main() {
    EXPECT(third, 31);
    EXPECT(early, 24);
    EXPECT(squares[opaque(3)], 9);
    cleared[opaque(7)] = 1;
    EXPECT(cleared[opaque(7)] + cleared[opaque(39)], 1);

    int sum = 0;
    for (int i = 0; i < opaque(3); i++) sum += ticket() + remembered(i + 7) + Counter::make();
    EXPECT(sum, 303 + 21 + 18);
    EXPECT(ticket(), 103);
    EXPECT(remembered(50), 7);
    late = opaque(8);
    EXPECT(first_seen(), 8);
}
