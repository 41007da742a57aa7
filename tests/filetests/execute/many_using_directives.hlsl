// Lookup through more `using namespace` directives than a lookup searches linearly.
// RUN: %both
#include "expect.hlsli"

#define IMPORT(n) namespace space##n { static const int value##n = n; } using namespace space##n;
#define IMPORT_5(p) IMPORT(p##0) IMPORT(p##1) IMPORT(p##2) IMPORT(p##3) IMPORT(p##4)
IMPORT_5(1) IMPORT_5(2) IMPORT_5(3) IMPORT_5(4)
namespace inner { static const int transitive = 7; int classify(bool) { return 3; } }
namespace space10 { int classify(int) { return 1; } }
namespace space22 { using namespace inner; }
namespace space44 { int classify(float) { return 2; } }
namespace unimported { static const int value31 = 0, hidden = 0; }

//--- direct_transitive_and_overloaded_names
[numthreads(1, 1, 1)] void main() {
    EXPECT(value10 + value31 + value44, 85);
    EXPECT(transitive, 7);
    EXPECT(classify(int(1)) * 100 + classify(1.0f) * 10 + classify(true), 123);
}

//--- unimported_name
// RUN: -T cs_6_0 %both
[numthreads(1, 1, 1)] void main() { opaque(hidden); } // expected-error {{undeclared identifier 'hidden'}}
