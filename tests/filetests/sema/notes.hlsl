// RUN: -T lib_6_6 -fsyntax-only

//--- overload_candidates
struct S { int a; };
void f(S s); // expected-note {{candidate function not viable: no known conversion for argument 1 from 'literal float' to 'S'}}
void f(int a, int b); // expected-note {{candidate function not viable: wrong number of arguments: 1 argument provided}}
void g() { f(1.0); } // expected-error {{no matching function for call to 'f(literal float)'}}

//--- template_instantiation_backtrace
template <typename T> T inner(T a) { return a.missing; } // expected-error {{invalid swizzle 'missing' for type 'int'}}
template <typename T> T outer(T a) { return inner(a); } // expected-note {{in instantiation of template requested here}}
void g() { outer(1); } // expected-note {{in instantiation of template requested here}}
