// RUN: %all {-O0,-O3}
#include "expect.hlsli"

//--- this_aliases_argument
struct Counter {
    int value;
    int history[2];
    int read_after_write(inout int argument) { argument = 5; return value; }
    void overwrite(inout int argument) { value = 9; }
    void overwrite_own_member() { overwrite(value); }
    int read_snapshot(int snapshot[2], int index) { history[index] = 8; return snapshot[index]; }
    int call_with_static();
    int call_with_static_array();
    int call_with_member();
};
static Counter private_counter;
groupshared Counter shared_counter;
int add_and_read_shared(inout int argument) { argument += 10; return shared_counter.value; }
int Counter::call_with_static() { return read_after_write(private_counter.value); }
int Counter::call_with_static_array() { return read_snapshot(private_counter.history, opaque(1)); }
int Counter::call_with_member() { return add_and_read_shared(value); }
[numthreads(1, 1, 1)] void main() {
    private_counter.value = opaque(2);
    EXPECT(private_counter.call_with_static(), 2);
    EXPECT(private_counter.value, 5);
    private_counter.history[opaque(1)] = 6;
    EXPECT(private_counter.call_with_static_array(), 6);
    shared_counter.value = opaque(3);
    EXPECT(shared_counter.call_with_member(), 3);
    EXPECT(shared_counter.value, 13);
    shared_counter.overwrite_own_member();
    EXPECT(shared_counter.value, 13);
}

//--- two_arguments_alias
groupshared int shared_values[2];
static int private_value;
void increment_first(inout int first, inout int second) { first++; }
void increment_both(inout int first, inout int second) { first += 1; second += 10; }
void pass_with_static(inout int argument) { increment_both(argument, private_value); }
void pass_with_shared(groupshared int values[2]) { increment_both(values[1], shared_values[1]); }
[numthreads(1, 1, 1)] void main() {
    shared_values[0] = opaque(2);
    shared_values[1] = opaque(4);
    increment_first(shared_values[0], shared_values[opaque(0)]);
    EXPECT(shared_values[0], 2);
    pass_with_shared(shared_values);
    EXPECT(shared_values[1], 14);
    private_value = opaque(1);
    pass_with_static(private_value);
    EXPECT(private_value, 2);
    int local = opaque(1);
    for (int i = 0; i < opaque(3); i++) increment_both(local, local);
    EXPECT(local, 31);
}

//--- buffer_is_reachable_by_another_name
RWStructuredBuffer<int> output;
static RWStructuredBuffer<int> static_handle = output;
struct Wrapper { RWStructuredBuffer<int> handle; void overwrite(inout int argument) { handle[3] = 9; } };
void overwrite_by_name(inout int argument) { output[0] = 9; }
void overwrite_by_parameter(inout int argument, RWStructuredBuffer<int> handle) { handle[1] = 9; }
void overwrite_by_static(inout int argument) { static_handle[2] = 9; }
int read_by_name(out int argument) { argument = 7; return output[4]; }
[numthreads(1, 1, 1)] void main() {
    for (int i = 0; i < 5; i++) output[i] = opaque(i);
    overwrite_by_name(output[0]);
    overwrite_by_parameter(output[1], output);
    overwrite_by_static(output[2]);
    Wrapper wrapper = { output };
    wrapper.overwrite(output[3]);
    EXPECT(read_by_name(output[4]), 4);
}
// CHECK-BUFFER: output i32 0 1 2 3 7

//--- other_threads_writes_survive
struct Slots { int values[4]; };
struct Scratch { int values[4]; int base; };
groupshared int shared_values[4];
groupshared int unsized_values[4];
groupshared Scratch scratch;
RWStructuredBuffer<Slots> slots;
RWStructuredBuffer<int> output;
void write_lane(inout int values[4], int lane) {
    GroupMemoryBarrierWithGroupSync();
    values[lane] = scratch.base + lane;
}
void write_lane_and_log(out Slots target, int lane, RWStructuredBuffer<int> log) {
    target.values[lane] = 20 + lane;
    log[12 + lane] = lane;
}
void write_unsized(inout int values[], int lane) { values[lane] = 30 + lane; }
[numthreads(4, 1, 1)] void main(int lane : SV_GroupIndex) {
    scratch.base = opaque(10);
    write_lane(shared_values, lane);
    write_lane(scratch.values, lane);
    write_unsized(unsized_values, lane);
    write_lane_and_log(slots[0], lane, output);
    GroupMemoryBarrierWithGroupSync();
    output[lane] = shared_values[lane];
    output[4 + lane] = scratch.values[lane];
    EXPECT(unsized_values[lane], 30 + lane);
}
// CHECK-BUFFER: output i32 10 11 12 13 10 11 12 13 0 0 0 0 0 1 2 3
// CHECK-BUFFER: slots i32 20 21 22 23
