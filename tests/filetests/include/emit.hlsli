// Appends the values of expressions to `output`, for `CHECK-BUFFER: output f64 ...`.
#pragma once

#ifndef THREAD_COUNT
#define THREAD_COUNT 1
#endif

RWStructuredBuffer<double> output : register(u0);
StructuredBuffer<uint> emit_zero : register(t0);
static uint emit_offset = 0;

// V(x) is x. With -DOPAQUE it depends on a buffer, which prevents constant folding.
#ifdef OPAQUE
template <typename T> T make_opaque(T x) { return emit_zero[0] == 0 ? x : (T)0; }
#define V(x) make_opaque(x)
#else
#define V(x) (x)
#endif

// Appends `count` scalars for each thread, in the order of `lane`, which the caller declares as its SV_GroupIndex.
#define EMIT(count, ...) {                                                                    \
    double emit_values[count] = { __VA_ARGS__ };                                              \
    [unroll] for (uint n = 0; n < count; n++) output[emit_offset + lane * count + n] = emit_values[n]; \
    emit_offset += THREAD_COUNT * count;                                                      \
}
