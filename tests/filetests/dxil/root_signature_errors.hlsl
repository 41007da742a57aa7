//--- wrong_register_class
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("CBV(t0)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: expected an argument of CBV, found 't0'}}

//--- missing_parenthesis
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("CBV(b0")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: expected ')', found end of input}}

//--- duplicate_argument
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("CBV(b0, space = 1, space = 2)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: space is specified more than once in 'CBV'}}

//--- missing_register
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("CBV(space = 1)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: 'CBV' requires a register argument such as 'b0'}}

//--- missing_constant_count
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("RootConstants(b0)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: 'RootConstants' requires a 'num32BitConstants' argument}}

//--- local_flag_in_global
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("RootFlags(LOCAL_ROOT_SIGNATURE)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: LOCAL_ROOT_SIGNATURE is not allowed in a global root signature}}

//--- overlapping_registers
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("CBV(b0), RootConstants(b0, num32BitConstants = 1, visibility = SHADER_VISIBILITY_HULL)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register b0 of space 0 overlaps another register range}}

//--- table_mixes_samplers
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("DescriptorTable(SRV(t0), Sampler(s0))")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register s0 of space 0 mixes sampler and non-sampler descriptors in one descriptor table}}

//--- append_to_unbounded_range
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("DescriptorTable(SRV(t0, numDescriptors = unbounded), UAV(u0))")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register u0 of space 0 cannot be appended after an unbounded descriptor range}}

//--- empty_range
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("DescriptorTable(SRV(t0, numDescriptors = 0))")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register t0 of space 0 must have 'numDescriptors' greater than 0}}

//--- conflicting_data_flags
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("UAV(u0, flags = DATA_STATIC | DATA_VOLATILE)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register u0 of space 0 cannot specify more than one DATA_* flag}}

//--- anisotropy_limit
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("StaticSampler(s0, maxAnisotropy = 17)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register s0 of space 0 must have 'maxAnisotropy' of at most 16}}

//--- unbound_resource
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("SRV(t0, space = 1), DescriptorTable(SRV(t1))")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register t1 of space 0 is not fully bound in the root signature}}

//--- denied_stage
// RUN: -T ps_6_0
Texture2D t[2] : register(t1); ByteAddressBuffer b : register(t0, space1);
[RootSignature("RootFlags(DENY_PIXEL_SHADER_ROOT_ACCESS)")] float4 main() : SV_Target { return t[b.Load(0)][uint2(0, 0)]; } // expected-error {{root signature: register t1 of space 0 is used by a shader stage that a DENY_*_ROOT_ACCESS root flag excludes}}

//--- typed_root_descriptor
// RUN: -T ps_6_0
Buffer<float> b; [RootSignature("SRV(t0)")] float main() : SV_Target { return b[0]; } // expected-error {{root signature: register t0 of space 0 is a root descriptor, which cannot bind a typed resource or a UAV with a counter}}
