// RUN: %both
#include "expect.hlsli"

//--- later_overload_is_not_a_candidate
namespace library { int pick(float x) { return 1; } }
int choose(float x) { return 1; }
template <typename T> int call(T x) { return 10 * library::pick(x) + choose(x); }
namespace library { int pick(int x) { return 2; } }
int choose(int x) { return 2; }
[numthreads(1, 1, 1)] void main() { EXPECT(call(opaque(0)), 11); }

//--- argument_dependent_lookup_finds_later_functions
template <typename T> int call(T x) { return describe(x); }
struct Global { int a; };
namespace space { struct Member { int a; }; }
struct Derived : space::Member {};
int describe(Global x) { return 1; }
int describe(int2 x) { return 2; }
namespace space { int describe(Member x) { return 3; } }
[numthreads(1, 1, 1)] void main() {
  EXPECT(call((Global)0), 1);
  EXPECT(call(int2(0, 0)), 2);
  EXPECT(call((Derived)0), 3);
}

//--- dependent_base_does_not_hide_a_global
static const int size = 1;
template <typename T> struct Base { static const int size = 2; };
template <typename T> struct Derived : Base<T> { static const int value = size; };
struct Concrete : Derived<int> { static const int inherited = size; };
[numthreads(1, 1, 1)] void main() {
  EXPECT(Derived<int>::value, 1);
  EXPECT(Concrete::inherited, 2);
}

//--- intrinsic_ignores_template_arguments
namespace space {
template <typename T> T abs(T x) { return 7; }
int call(int x) { return abs<int>(x); }
}
[numthreads(1, 1, 1)] void main() { EXPECT(space::call(opaque(-3)), 3); }

//--- specializations
template <typename T, bool B> struct Select;
template <typename T> struct Select<T, true>;
template <typename T> struct Select<T, true> { static const int value = 1; };
template <typename T> struct Box { struct Unused { typename T::type member; }; };
template <typename T> struct Kind { static const int value = 0; };
template <template <typename> class C, typename T> struct Kind<C<T> > { static const int value = sizeof(T); };
template <typename T> struct Kind<volatile T> { static const int value = -1; };
[numthreads(1, 1, 1)] void main() {
  Box<int> box;
  EXPECT((Select<int, true>::value), 1);
  EXPECT(Kind<Box<int2> >::value, 8);
  EXPECT(Kind<volatile int>::value, -1);
  EXPECT(Kind<int>::value, 0);
}
