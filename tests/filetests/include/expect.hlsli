// Assertions that are evaluated on the device. The runner binds both buffers, and checks the log.
#pragma once

// A record count, followed by records of a line number, an actual value and an expected value.
RWStructuredBuffer<int> expect_log;
StructuredBuffer<int> expect_zero;

// Returns `value`, but prevents constant folding.
int opaque(int value) { return value + expect_zero[0]; }

void record_assertion(int line_number, int actual, int expected) {
    int index;
    InterlockedAdd(expect_log[0], 1, index);
    expect_log[1 + 3 * index] = line_number;
    expect_log[2 + 3 * index] = actual;
    expect_log[3 + 3 * index] = expected;
}

#define EXPECT(actual, expected) record_assertion(__LINE__, actual, expected)
