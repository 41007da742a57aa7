// RUN: -T lib_6_6 -fsyntax-only

//--- undeclared_names_in_unused_templates
namespace space { static const int known = 1; }
template <typename T> T scale(T x) { return x * factor; } // expected-error {{undeclared identifier 'factor'}}
template <typename T> struct Box { Missing member; }; // expected-error {{unknown type name 'Missing'}}
template <typename T> T read() { return space::unknown; } // expected-error {{no member named 'unknown' in 'space'}}
template <typename T> T call() { return helper(1); } // expected-error {{undeclared identifier 'helper'}}
template <typename T, typename T> void repeat(); // expected-error {{redefinition of 'T'}}

//--- later_declaration_is_reported_once
template <typename T> T scale(T x) { return x * factor; } // expected-error {{undeclared identifier 'factor'}}
static const int factor = 2;
int use() { return scale(1); }

//--- scalar_argument_has_no_associated_namespace
template <typename T> T call(T x) { return helper(x); } // expected-error {{undeclared identifier 'helper'}}
int helper(int x) { return x; }
int use() { return call(1); }

//--- member_of_dependent_base_needs_this
template <typename T> struct Base { T value; };
template <typename T> struct Derived : Base<T> {
  T get() { return value; } // expected-error {{undeclared identifier 'value'}}
  T get_qualified() { return this.value + Base<T>::value; }
};

//--- method_of_dependent_base_needs_this
template <typename T> struct Base { T get(T x) { return x; } };
template <typename T> struct Derived : Base<T> {
  T call(T x) { return get(x); } // expected-error {{undeclared identifier 'get'}}
};
int use(Derived<int> derived) { return derived.call(1); }

//--- explicit_specialization_has_no_dependent_base
template <typename T> struct Outer;
template <> struct Outer<int> {
  struct Base { int value; };
  struct Derived : Base { int get() { return value; } };
};
int use(Outer<int>::Derived derived) { return derived.get(); }

//--- visible_names
struct Base { int inherited; };
struct Holder : Base {
  template <typename T> T get() { return inherited + later + compute(); }
  int compute() { return 1; }
  int later;
};
template <typename T> struct Derived : Base {
  int get() { return inherited + later + First; }
  int get_out_of_line();
  enum { First };
  T later;
};
static const int after_struct = 2;
template <typename T> int Derived<T>::get_out_of_line() { return after_struct + later; }
static const int after_definition = 3;
template <> int Derived<uint>::get() { return after_definition; }
int use(Holder a, Derived<int> b, Derived<uint> c) { return a.get<int>() + b.get() + b.get_out_of_line() + c.get(); }

//--- non_dependent_specialization_as_base
template <typename T> struct Traits { int size; };
template <> struct Traits<uint> : Traits<int> { int get() { return size; } };
int use(Traits<uint> traits) { return traits.get(); }

//--- qualifiers_make_a_specialization_more_specific
template <typename T> struct Rank { static const int value = 0; };
template <typename T> struct Rank<const T> { static const int value = 1; };
template <typename T> struct Rank<const volatile T> { static const int value = 2; };
template <typename T, int N> struct Rank<const vector<T, N> > { static const int value = 3; };
_Static_assert(Rank<const volatile int>::value == 2 && Rank<const int2>::value == 3, "");

//--- template_parameter_lists
template <typename T = int, typename U> struct Gap {}; // expected-error {{'U' is missing a default argument}}
template <typename T> struct Kind;
template <int N> struct Kind {}; // expected-error {{changes the kind of a template parameter}}
