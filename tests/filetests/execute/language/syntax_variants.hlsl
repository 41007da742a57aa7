// RUN: %all {-O0,-O3}
#include "expect.hlsli"

#define CALL(name, ...) name(1 __VA_OPT__(, (__VA_ARGS__) + 1))
#define SUFFIXED(name, ...) name##__VA_OPT__(_more)
#define NOTHING
int digits(int a, int b = 0) { return 10 * a + b; }
static const int count = 3, count_more = 4;

static const float (half_of_one) = 0x1p-1f;
int (thrice)(int value) { return 3 * value; }

template <typename A, typename B> struct Same { static const bool value = false; };
template <typename A> struct Same<A, A> { static const bool value = true; };
template <typename T> struct Void { using type = void; };
template <typename T, typename = void> struct IsReference { static const bool value = true; };
template <typename T> struct IsReference<T, typename Void<T[1]>::type> { static const bool value = false; };
template <typename T> T never_run() {}
struct Traits { using scalar = int; };
template <typename T> int seven(typename T::scalar value = typename T::scalar(7.5)) { return value; }

namespace detail { static const int depth = 1; }
namespace inner {
template <typename T> int early() { return detail::depth; }
namespace detail { static const int depth = 2; }
template <typename T> int late() { return detail::depth; }
}

int last(int values[], int length) { return values[length - 1]++; }
void bump(inout int values[], int length) { values[0] += last(values, length); }
template <int N> struct Padded {
    int padding[N];
    int value;
    int total() {
        for (int i = 0; i < opaque(N); i++) value += padding[i];
        return value;
    }
};

namespace inner {
struct Base { static const int value = 8; };
template <typename T> struct Trait;
}
template <> struct inner::Trait<int> : Base {};
template <typename T> struct Reader { static int read(inout T value) { return value; } };
#ifdef __spirv__
template <typename T, uint Class>
using Pointer = vk::SpirvOpaqueType<32, vk::Literal<vk::integral_constant<uint, Class> >, T>;
template <typename P> struct Pointee;
template <typename T, uint Class> struct Pointee<Pointer<T, Class> > { static const int value = Class + sizeof(T); };
#endif

enum class Slot : uint { First = 2, Second = 7u - First };
struct Table {
    static const int size = 2;
    static const int rows[size];
};
const int Table::rows[size] = { size, 6 };

[numthreads(1, 1, 1)]
void main() {
    EXPECT(asuint(0x1.fffffep+127f), 0x7f7fffff);
    EXPECT(asuint(0x1p-149f), 1);
    EXPECT(0X.8P3 + 0x1.8p1 + 0xap0f, 17);
    EXPECT(0x1.00000000000008000001p0l > 1, true);
    EXPECT(0x1p-1074l > 0, true);

    EXPECT(CALL(digits), 10);
    EXPECT(CALL(digits, NOTHING), 10);
    EXPECT(CALL(digits, 4), 15);
    EXPECT(SUFFIXED(count) * 10 + SUFFIXED(count, yes), 34);

    int (pair)[2] = { int(count), int(count_more) };
    int (copy) = pair[1];
    int2 both = copy;
    EXPECT(thrice(copy) * half_of_one, 6);

    EXPECT(IsReference<__decltype(pair[0])>::value, true);
    EXPECT(IsReference<__decltype(both.y)>::value, true);
    EXPECT(IsReference<__decltype(copy)>::value, false);
    EXPECT((Same<__decltype(never_run<int>()), int>::value), true);
    EXPECT(seven<Traits>(), 7);
    EXPECT(inner::early<int>() * 10 + inner::late<int>(), 12);
    EXPECT(Table::rows[opaque(1)], 6);
    EXPECT((int)Slot::Second, 5);
    EXPECT(inner::Trait<int>::value, 8);
    EXPECT(Reader<int>::read(count) + Reader<int>::read(expect_zero[0]), 3);
#ifdef __spirv__
    EXPECT((Pointee<Pointer<int2, 7> >::value), 15);
#endif

    int triple[3] = { 1, 2, 30 };
    bump(pair, 2);
    bump(triple, opaque(3));
    EXPECT(pair[0] * 100 + triple[0] + triple[2], 761);
    Padded<0> padded = { 5 };
    EXPECT(padded.total() + sizeof(padded), 9);
}
