// SPIR-V's enumerations and workgroup pointers, for use with inline SPIR-V.
#ifndef HLSLC_VK_SPIRV_H
#define HLSLC_VK_SPIRV_H

namespace vk {

enum Scope {
  ScopeCrossDevice,
  ScopeDevice,
  ScopeWorkgroup,
  ScopeSubgroup,
  ScopeInvocation,
  ScopeQueueFamily,
  ScopeShaderCallKHR,
  ScopeQueueFamilyKHR = ScopeQueueFamily,
  ScopeMax = 0x7fffffff,
};

enum StorageClass { StorageClassWorkgroup = 4, StorageClassFunction = 7 };

enum MemoryAccessMask {
  MemoryAccessMaskNone = 0,
  MemoryAccessVolatileMask = 1 << 0,
  MemoryAccessAlignedMask = 1 << 1,
  MemoryAccessNontemporalMask = 1 << 2,
  MemoryAccessMakePointerAvailableMask = 1 << 3,
  MemoryAccessMakePointerVisibleMask = 1 << 4,
  MemoryAccessNonPrivatePointerMask = 1 << 5,
  MemoryAccessAliasScopeINTELMaskMask = 1 << 16,
  MemoryAccessNoAliasINTELMaskMask = 1 << 17,
  MemoryAccessMakePointerAvailableKHRMask = MemoryAccessMakePointerAvailableMask,
  MemoryAccessMakePointerVisibleKHRMask = MemoryAccessMakePointerVisibleMask,
  MemoryAccessNonPrivatePointerKHRMask = MemoryAccessNonPrivatePointerMask,
};

enum CooperativeMatrixUse {
  CooperativeMatrixUseMatrixAKHR,
  CooperativeMatrixUseMatrixBKHR,
  CooperativeMatrixUseMatrixAccumulatorKHR,
  CooperativeMatrixUseMax = 0x7fffffff,
};

enum CooperativeMatrixLayout {
  CooperativeMatrixLayoutRowMajorKHR,
  CooperativeMatrixLayoutColumnMajorKHR,
  CooperativeMatrixLayoutRowBlockedInterleavedARM = 4202,
  CooperativeMatrixLayoutColumnBlockedInterleavedARM,
  CooperativeMatrixLayoutMax = 0x7fffffff,
};

enum CooperativeMatrixOperandsMask {
  CooperativeMatrixOperandsMaskNone = 0,
  CooperativeMatrixOperandsMatrixASignedComponentsKHRMask = 1 << 0,
  CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask = 1 << 1,
  CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask = 1 << 2,
  CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask = 1 << 3,
  CooperativeMatrixOperandsSaturatingAccumulationKHRMask = 1 << 4,
};

// OpTypePointer into groupshared memory.
template <typename T>
using WorkgroupSpirvPointer =
    const vk::SpirvOpaqueType<32, vk::Literal<vk::integral_constant<uint, StorageClassWorkgroup> >, T>;

// The address of a groupshared variable or of a part of one, as an OpCopyObject of its pointer.
template <typename T>
[[vk::ext_instruction(83)]] WorkgroupSpirvPointer<T> GetGroupSharedAddress([[vk::ext_reference]] T variable);

} // namespace vk

#endif
