#define FULL \
    "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | deny_hull_shader_root_access), " \
    "CBV(b0, space = 1, flags = DATA_STATIC), srv(t0), UAV(u0, visibility = SHADER_VISIBILITY_PIXEL), " \
    "DescriptorTable(CBV(b1), SRV(t1, numDescriptors = 8, flags = DESCRIPTORS_VOLATILE | DATA_VOLATILE), " \
    "                UAV(u1, numDescriptors = unbounded, offset = 20)), " \
    "DescriptorTable(visibility = SHADER_VISIBILITY_VERTEX, Sampler(s0, space = 1, numDescriptors = 4)), " \
    "RootConstants(num32BitConstants = 3, b10), StaticSampler(s1), " \
    "StaticSampler(s2, addressU = TEXTURE_ADDRESS_CLAMP, filter = FILTER_COMPARISON_MIN_MAG_MIP_LINEAR, " \
    "              mipLODBias = -1.5f, maxLOD = 1e2, comparisonFunc = COMPARISON_GREATER, maxAnisotropy = 2, " \
    "              borderColor = STATIC_BORDER_COLOR_OPAQUE_BLACK)"

#define OLD "CBV(b0), DescriptorTable(SRV(t1, numDescriptors = 2), UAV(u3))"
