// Resources as parameters, which requires lib_6_x.
struct Source { StructuredBuffer<float> buffer; float gain; };

float read_scaled(Source source, uint index);
void write_sum(RWStructuredBuffer<float> output, StructuredBuffer<float> input, uint index, float addend);

#ifdef CALLEE
export float read_scaled(Source source, uint index) { return source.buffer[index] * source.gain; }

export void write_sum(RWStructuredBuffer<float> output, StructuredBuffer<float> input, uint index, float addend) {
    float sum = addend;
    for (uint i = 0; i <= index; i++) sum += input[i];
    output[index] = sum;
}
#endif

#ifdef CALLER
StructuredBuffer<float> first : register(t0);
StructuredBuffer<float> second : register(t1);
RWStructuredBuffer<float> results : register(u0);

[shader("compute")] [numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    Source source = {second, 3};
    write_sum(results, first, id, read_scaled(source, id));
    write_sum(results, second, id + 8, 0);
}
#endif
