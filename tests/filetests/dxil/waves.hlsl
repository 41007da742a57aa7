// RUN(OPT): -T cs_6_5
// RUN: -T cs_6_5 -Od
// A wave operation before a `break` has to stay inside its loop.
// OPT-DAG: @dx.break.cond
// OPT-DAG: waveMultiPrefixOp
RWStructuredBuffer<uint> output;

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    uint key = output[id], rank = 0;
    for (uint round = 0;; round++) {
        if (WaveReadLaneFirst(key) == key) {
            rank = WavePrefixCountBits(true) + round;
            break;
        }
    }
    output[id] = rank + WaveMultiPrefixSum(key, WaveMatch(key)) + WaveActiveBitOr(key) + QuadReadAcrossX(key);
}
