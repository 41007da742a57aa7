// RUN: -T ps_6_0 -fsyntax-only
Texture2D valid : register(t5[-1]);
Texture2D negative : register(t0[-1]); // expected-error {{register 't0' with offset -1 is out of range}}
Texture2D overflowing : register(t4294967295[1]); // expected-error {{with offset 1 is out of range}}
