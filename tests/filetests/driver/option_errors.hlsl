float4 main() : SV_Target { return 0; }

//--- unknown_profile
// RUN: -T ms_6_0
// expected-error@* {{unknown profile 'ms_6_0'}}

//--- misspelled_flag
// RUN: -T ps_6_0 -sprv
// expected-error@* {{did you mean '-spirv'?}}

//--- misspelled_flag_with_value
// RUN: -T ps_6_0 -spirv -fspv-target-evn=vulkan1.1
// expected-error@* {{did you mean '-fspv-target-env'?}}

//--- missing_shift_operand
// RUN: -T ps_6_0 -spirv -fvk-t-shift 1
// expected-error@* {{-fvk-t-shift N SPACE}}

//--- negative_shift
// RUN: -T ps_6_0 -spirv -fvk-t-shift -1 0
// expected-error@* {{found '-1'}}

//--- vulkan_flag_without_spirv
// RUN: -T ps_6_0 -fvk-t-shift 1 0
// expected-error@* {{-fvk-t-shift requires -spirv}}

//--- unknown_language_version
// RUN: -T ps_6_0 -HV 2020
// expected-error@* {{expected one of 2016}}

//--- conflicting_matrix_orientations
// RUN: -T ps_6_0 -Zpr -Zpc
// expected-error@* {{-Zpr and -Zpc are mutually exclusive}}

//--- 16_bit_types_shader_model
// RUN: -T ps_6_0 -enable-16bit-types
// expected-error@* {{shader model 6.2}}

//--- unsupported_flag
// RUN: -T ps_6_0 -recompile
// expected-error@* {{not supported}}
