// RUN: -T lib_6_6 -fsyntax-only
#define IS(type, operand) _Static_assert(std::is_same<type, __decltype(operand)>::value, #operand)

template <int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static const int value = 1; };
_Static_assert(Factorial<5>::value == 120, "full specialisation");

template <typename T> struct Rank { static const int value = 0; };
template <typename T, int N> struct Rank<vector<T, N> > { static const int value = 1; };
template <int N> struct Rank<vector<float, N> > { static const int value = 2; };
_Static_assert(Rank<int>::value == 0 && Rank<int2>::value == 1 && Rank<float2>::value == 2, "the most special wins");

template <bool B, typename T> struct EnableIf {};
template <typename T> struct EnableIf<true, T> { using type = T; };
template <typename T> typename EnableIf<sizeof(T) == 4, int>::type measure(T value);
template <typename T> typename EnableIf<sizeof(T) != 4, float>::type measure(T value);

template <typename T> using Triple = vector<T, 3>;
template <typename T> T first(Triple<T> value) { return value.x; }
template <typename T, int N> T last(T values[N]) { return values[N - 1]; }
template <typename T> static const T zero = 0;

template <typename T = float> struct Box {
    T value;
    template <typename U> U as();
    Box operator+(Box other) { return other; }
    void never_called() { value.no_such_member; }
};
template <typename T> template <typename U> U Box<T>::as() { return value; }
template <template <typename> class Holder> struct Twice { Holder<int> a, b; };
template <typename T> struct Wrapper { T value; };

int early(float value);
template <typename T> void calls_early(T value) { IS(int, early(value)); }
float early(int value);

template <typename T> T same(T a, T b) { return a; }
template <typename T> void field_of(T value) { value.missing; } // expected-error {{invalid swizzle 'missing' for type 'int'}}

void uses(int i, float2 v, uint3 u, Box<> box, Twice<Wrapper> twice) {
    bool flags[2] = { true, false };
    IS(int, measure(i));
    IS(float, measure(v));
    IS(uint, first(u));
    IS(bool, last(flags));
    IS(uint, zero<uint>);
    IS(int, (box + box).as<int>());
    IS(int, twice.a.value);
    calls_early(i);
    field_of(i);
    same(i, v); // expected-error {{no matching function for call to 'same(int, float2)'}}
    Factorial<int> a; // expected-error {{template argument for a non-type template parameter must be a constant expression}}
    Wrapper b; // expected-error {{use of template 'Wrapper' requires template arguments}}
}

template <typename T> void checked_on_request() { T values[int(sizeof(T)) - 5]; } // expected-error {{must be positive}}
template void checked_on_request<int>();
template struct Wrapper<float>;
template <> struct Wrapper<float> {}; // expected-error {{explicit specialization of 'Wrapper<float>' after its definition or instantiation}}
