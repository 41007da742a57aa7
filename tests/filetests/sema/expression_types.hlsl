// RUN: -T lib_6_6 -fsyntax-only -Wno-conversion -Wno-ambig-lit-shift
// No message is due here: each line states a rule of the language as a static assertion.
#define IS(type, operand) _Static_assert(std::is_same<type, __decltype(operand)>::value, #operand)

enum Plain { First, Second = 5, Third };
struct Padded { float a; double b; int c; };
struct Bits { uint a : 3; uint : 5; int b : 24; uint c : 1; };

void operators(bool b, int i, uint u, int64_t l, half h, float f, double d, min16float m, float3 v, float4x3 x) {
    IS(int, b + b);
    IS(uint, i + u);
    IS(uint64_t, l + u);
    IS(float, i * 0.5);
    IS(half, h * 0.5);
    IS(min16float, m * 2);
    IS(float, m * f);
    IS(double, f + d);
    IS(int, i << u);
    IS(uint, 1 << u);
    IS(float3, v * i);
    IS(float2, v + v.xy);
    IS(bool3, v < 1);
    IS(float3, x[0]);
    IS(float2, x._m00_m32);
    IS(float2, f.xx);
    IS(Plain, First | Second);
    IS(float, b ? i : f);
    IS(half, h + select(b, 1.0, 0.0));
    IS(float2, 1.5f.xxx.zy);
    IS(uint, 1u);
    IS(int64_t, 1ll);
    IS(double, 1.0l);
}

int pick(int value);
float pick(float value);
float4 pick(float4 value);
int widest(int value);
double widest(double value);

void overloads(uint u, half h, float2 v, float4 w) {
    IS(int, pick(1));
    IS(float, pick(1.0));
    IS(int, pick(u));
    IS(float, pick(h));
    IS(float, pick(v));
    IS(float4, pick(w));
    IS(double, widest(h));
}

static const uint3 groups = uint3(8, 4, 2);
static const int table[] = { 1, 2, int2(3, 4) };
_Static_assert(groups.y * groups[2] == 8 && table[3] == 4 && Third == 6, "constants");
_Static_assert((1 << 40) >> 38 == 4 && -1 / 2 == 0 && max(2, 3) == 3 && asuint(1.0f) == 0x3f800000, "literals");
_Static_assert(sizeof(Padded) == 24 && sizeof(Bits) == 8 && sizeof(table) == 16 && sizeof(bool2) == 8, "sizes");
