//--- conversion
// RUN(DEFAULT): -T lib_6_6 -fsyntax-only
// RUN(PROMOTED): -T lib_6_6 -fsyntax-only -WX
// RUN: -T lib_6_6 -fsyntax-only -WX -Wno-conversion
float2 f(float4 v) { return v; } // default-warning {{truncation}} promoted-error {{truncation}}

//--- ignored_by_pragma
// RUN: -T lib_6_6 -fsyntax-only -WX
#pragma dxc diagnostic ignored "-Wconversion"
float2 f(float4 v) { return v; }

//--- uninitialized_is_not_promoted_by_wx
// RUN(WX): -T lib_6_6 -fsyntax-only -WX
// RUN(PROMOTED): -T lib_6_6 -fsyntax-only -Werror=uninitialized
float f() { float x; return x; } // wx-warning {{variable 'x' is uninitialized when used here}} promoted-error {{variable 'x' is uninitialized when used here}}

//--- missing_return_is_an_error_by_default
// RUN(DEFAULT): -T lib_6_6 -fsyntax-only -no-warnings
// RUN: -T lib_6_6 -fsyntax-only -Wno-return-type
float f(bool b) { if (b) return 1; } // default-error {{control may reach the end of non-void function 'f' without returning a value}}
