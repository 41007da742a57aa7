// Calls with every kind of value. CALLEE and CALLER select the two libraries, and both together are a single compile.
struct Item { float3 position; uint count; bool is_set; float weights[3]; };

cbuffer Constants : register(b0) { float4 scale; uint limit; };
RWStructuredBuffer<float> results : register(u0);

float4 blend(float4 a, float4 b, bool2 mask);
Item advance(Item item, uint steps);
void accumulate(inout float values[4], uint index, out uint3 digits);
float2x3 transform(float2x3 a, inout float2x3 b);
int classify(int value, uint mode);
uint count_calls();
float look_up(uint index);

#ifdef CALLEE
export float4 blend(float4 a, float4 b, bool2 mask) { return (mask.x ? a.wzyx : b) * scale + (mask.y ? 1 : 2); }

export Item advance(Item item, uint steps) {
    for (uint i = 0; i < steps; i++) {
        item.weights[i % 3] += item.position.y;
        if (++item.count > limit) return item;
    }
    item.is_set = !item.is_set;
    return item;
}

export void accumulate(inout float values[4], uint index, out uint3 digits) {
    values[index & 3] += values[0];
    digits = uint3(index % 10, index / 10, 7);
}

export float2x3 transform(float2x3 a, inout float2x3 b) {
    b[1][0] = a[0][2];
    return a * 2 + b[0][1];
}

export int classify(int value, uint mode) {
    switch (mode) {
    case 0: return -value;
    case 1:
    case 2: return value >> 1;
    default: return value / int(mode);
    }
}

static uint call_count = 5;
export uint count_calls() { return call_count++; }

static const float TABLE[4] = {2, 3, 5, 7};
export float look_up(uint index) { return TABLE[index & 3]; }
#endif

#ifdef CALLER
[shader("compute")] [numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    uint next = id * 24;
    float4 color = blend(float4(id, 1, 2, 3), 5, bool2(id & 1, id & 2));
    results[next++] = color.x;
    results[next++] = color.w;

    Item item = {1, id, 3, id, true, 10, 20, 30};
    Item advanced = advance(item, id);
    results[next++] = advanced.weights[id % 3];
    results[next++] = advanced.count + 100 * advanced.is_set;
    results[next++] = item.weights[0];

    float values[4] = {1, 2, 3, 4};
    uint3 digits, other_digits;
    accumulate(values, id + 9, digits);
    accumulate(values, 2, other_digits);
    results[next++] = values[2] + 10 * values[id & 3];
    results[next++] = digits.x + 10 * digits.y + other_digits.x;

    float2x3 second = {10, 20, 30, 40, 50, 60};
    float2x3 product = transform(float2x3(1, 2, id, 4, 5, 6), second);
    results[next++] = product[0][2];
    results[next++] = product[1][0];
    results[next++] = second[1][0] + second[0][1];

    results[next++] = classify(-40, id);
    results[next++] = classify(id - 5, 1);
    results[next++] = classify(-9, 4);
    for (uint i = 0; i < id; i++) count_calls();
    results[next++] = count_calls();
    results[next++] = look_up(id) + look_up(2) * scale.y;
}
#endif
