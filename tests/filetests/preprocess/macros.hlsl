// RUN: -T cs_6_0 --emit preprocessed

//--- stringize_and_paste
#define STRINGIZE(x) #x
#define PASTE(a, b) a##b
first STRINGIZE(1 + 2) PASTE(left, right)
// CHECK: first "1 + 2"
// CHECK-SAME: leftright

//--- skipped_group
before
#if 0
skipped
#endif
after
// CHECK: before
// CHECK-NOT: skipped
// CHECK: after

//--- error_directive
#error unsupported platform // expected-error {{unsupported platform}}
