// RUN(OPT): -T cs_6_0
// RUN: -T cs_6_0 -Od
// RUN(OPT): -T cs_6_2 -enable-16bit-types
// RUN: -T cs_6_2 -enable-16bit-types -Od
// RUN(OPT): -T cs_6_6 -Zpr
// RUN: -T cs_6_6 -Zpr -Od
// OPT-DAG: cbufferLoadLegacy.f64
// OPT-DAG: bufferUpdateCounter
// OPT-DAG: atomicCompareExchange.i32
struct Record {
    float3 position;
    bool is_alive;
    half2x3 basis;
    double mass;
    uint64_t serial;
    min16float weights[3];
};

cbuffer Frame { Record templates[4]; float4x4 transform; uint pick; }
tbuffer Extra { int3 bias; double scale; }
RWStructuredBuffer<Record> records;
AppendStructuredBuffer<uint> dead;
RWByteAddressBuffer bytes;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    Record record = templates[pick];
    record.position[pick] += transform[id][pick] + bias.y;
    record.mass *= scale;
    records[id] = record;
    records[id + 1].basis[pick][id] = records[pick].weights[id];
    if (!records[pick].is_alive) dead.Append(id);
    uint old;
    bytes.InterlockedCompareExchange(id * 4, 0, pick, old);
    bytes.Store3(old, bytes.Load3(16) + 1);
}
