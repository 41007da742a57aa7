// Matrices that the invocations of a scope hold and multiply together (SPV_KHR_cooperative_matrix).
#ifndef HLSLC_VK_KHR_COOPERATIVE_MATRIX_H
#define HLSLC_VK_KHR_COOPERATIVE_MATRIX_H

#if __SPIRV_MAJOR_VERSION__ == 1 && __SPIRV_MINOR_VERSION__ < 6
#error "cooperative matrices need -fspv-target-env=vulkan1.3"
#endif

#include <vk/spirv.h>

namespace vk {
namespace khr {
namespace detail {

// Each instruction takes its result's type as its first template argument.
#define HLSLC_OP(opcode, name, ...) \
  template <typename R, typename A> [[vk::ext_instruction(opcode)]] R name(__VA_ARGS__);
#define HLSLC_REF [[vk::ext_reference]]
#define HLSLC_MASK [[vk::ext_literal]] uint

HLSLC_OP(61, Read, A pointer)
HLSLC_OP(65, Element, HLSLC_REF A whole, uint index)
HLSLC_OP(80, Fill, A a)
HLSLC_OP(109, FloatToUnsigned, A a)
HLSLC_OP(110, FloatToSigned, A a)
HLSLC_OP(111, SignedToFloat, A a)
HLSLC_OP(112, UnsignedToFloat, A a)
HLSLC_OP(113, ResizeUnsigned, A a)
HLSLC_OP(114, ResizeSigned, A a)
HLSLC_OP(115, ResizeFloat, A a)
HLSLC_OP(124, Reinterpret, A a)
HLSLC_OP(83, Copy, A a)
HLSLC_OP(126, NegateInteger, A a)
HLSLC_OP(127, NegateFloat, A a)
HLSLC_OP(128, AddIntegers, A a, A b)
HLSLC_OP(129, AddFloats, A a, A b)
HLSLC_OP(130, SubtractIntegers, A a, A b)
HLSLC_OP(131, SubtractFloats, A a, A b)
HLSLC_OP(132, MultiplyIntegers, A a, A b)
HLSLC_OP(133, MultiplyFloats, A a, A b)
HLSLC_OP(134, DivideUnsigned, A a, A b)
HLSLC_OP(135, DivideSigned, A a, A b)
HLSLC_OP(136, DivideFloats, A a, A b)
HLSLC_OP(143, Scale, R matrix_value, A factor)
HLSLC_OP(4457, LoadPrivately, HLSLC_REF A first, uint layout, uint stride, HLSLC_MASK access)
HLSLC_OP(4457, LoadCoherently, HLSLC_REF A first, uint layout, uint stride, HLSLC_MASK access, uint scope)
HLSLC_OP(4457, LoadShared, A pointer, uint layout, uint stride, HLSLC_MASK access, uint scope)
HLSLC_OP(4460, Length, A example)
#undef HLSLC_OP

#define HLSLC_OP(opcode, name, ...) \
  template <typename A, typename B> [[vk::ext_instruction(opcode)]] void name(__VA_ARGS__);
HLSLC_OP(62, Write, A pointer, B value)
HLSLC_OP(4458, StorePrivately, HLSLC_REF A first, B value, uint layout, uint stride, HLSLC_MASK access)
HLSLC_OP(4458, StoreCoherently, HLSLC_REF A first, B value, uint layout, uint stride, HLSLC_MASK access, uint scope)
HLSLC_OP(4458, StoreShared, A pointer, B value, uint layout, uint stride, HLSLC_MASK access, uint scope)

template <typename A, typename B, typename C>
[[vk::ext_instruction(4459)]] C MultiplyAdd(A a, B b, C c, HLSLC_MASK operands);
#undef HLSLC_OP
#undef HLSLC_REF
#undef HLSLC_MASK

template <typename T> bool IsFloat() { return T(1) / T(2) != T(0); }
template <typename T> bool IsSigned() { return T(T(0) - T(1)) < T(0); }

static const uint Visible = MemoryAccessNonPrivatePointerMask | MemoryAccessMakePointerVisibleMask;
static const uint Available = MemoryAccessNonPrivatePointerMask | MemoryAccessMakePointerAvailableMask;

// The operands of a product that say that all four matrices hold signed integers, if they do.
template <typename T> uint Signedness() { return IsSigned<T>() && !IsFloat<T>() ? 15 : 0; }

} // namespace detail

// The tests of component types are constants, so only one instruction of each method is ever written.
template <typename ComponentType, Scope scope, uint rows, uint columns, CooperativeMatrixUse use>
class CooperativeMatrix {
  using SpirvMatrixType = vk::SpirvOpaqueType<4456, ComponentType, vk::integral_constant<uint, scope>,
      vk::integral_constant<uint, rows>, vk::integral_constant<uint, columns>, vk::integral_constant<uint, use> >;
  using ComponentPointer = vk::SpirvOpaqueType<32, vk::Literal<vk::integral_constant<uint, StorageClassFunction> >, ComponentType>;

  [[vk::ext_extension("SPV_KHR_cooperative_matrix")]] [[vk::ext_capability(6022)]] [[vk::ext_capability(5345)]]
  SpirvMatrixType _matrix;

  static CooperativeMatrix Of(SpirvMatrixType value) {
    CooperativeMatrix result;
    result._matrix = value;
    return result;
  }

  static CooperativeMatrix Splat(ComponentType value) { return Of(detail::Fill<SpirvMatrixType>(value)); }

  // How many components this invocation holds.
  static uint GetLength() { return detail::Length<uint>(detail::Fill<SpirvMatrixType>(ComponentType(0))); }

  ComponentType Get(uint index) {
    return detail::Read<ComponentType>(detail::Element<ComponentPointer>(_matrix, index));
  }

  void Set(ComponentType value, uint index) { detail::Write(detail::Element<ComponentPointer>(_matrix, index), value); }

  template <typename New> CooperativeMatrix<New, scope, rows, columns, use> cast() {
    using Result = CooperativeMatrix<New, scope, rows, columns, use>;
    using R = typename Result::SpirvMatrixType;
    const bool from_float = detail::IsFloat<ComponentType>(), from_signed = detail::IsSigned<ComponentType>();
    const bool to_float = detail::IsFloat<New>(), to_signed = detail::IsSigned<New>();
    const bool same_size = sizeof(New) == sizeof(ComponentType);
    if (same_size && from_float == to_float && from_signed == to_signed) return Result::Of(detail::Copy<R>(_matrix));
    if (from_float && to_float) return Result::Of(detail::ResizeFloat<R>(_matrix));
    if (from_float && to_signed) return Result::Of(detail::FloatToSigned<R>(_matrix));
    if (from_float) return Result::Of(detail::FloatToUnsigned<R>(_matrix));
    if (to_float && from_signed) return Result::Of(detail::SignedToFloat<R>(_matrix));
    if (to_float) return Result::Of(detail::UnsignedToFloat<R>(_matrix));
    if (same_size) return Result::Of(detail::Reinterpret<R>(_matrix));
    if (from_signed || to_signed) return Result::Of(detail::ResizeSigned<R>(_matrix));
    return Result::Of(detail::ResizeUnsigned<R>(_matrix));
  }

  CooperativeMatrix negate() {
    if (detail::IsFloat<ComponentType>()) return Of(detail::NegateFloat<SpirvMatrixType>(_matrix));
    return Of(detail::NegateInteger<SpirvMatrixType>(_matrix));
  }

#define HLSLC_OPERATOR(symbol, Floats, Signed, Unsigned)                                                        \
  CooperativeMatrix operator symbol(CooperativeMatrix other) {                                                  \
    if (detail::IsFloat<ComponentType>()) return Of(detail::Floats<SpirvMatrixType>(_matrix, other._matrix));  \
    if (detail::IsSigned<ComponentType>()) return Of(detail::Signed<SpirvMatrixType>(_matrix, other._matrix)); \
    return Of(detail::Unsigned<SpirvMatrixType>(_matrix, other._matrix));                                       \
  }
  HLSLC_OPERATOR(+, AddFloats, AddIntegers, AddIntegers)
  HLSLC_OPERATOR(-, SubtractFloats, SubtractIntegers, SubtractIntegers)
  HLSLC_OPERATOR(*, MultiplyFloats, MultiplyIntegers, MultiplyIntegers)
  HLSLC_OPERATOR(/, DivideFloats, DivideSigned, DivideUnsigned)
#undef HLSLC_OPERATOR

  CooperativeMatrix operator*(ComponentType factor) { return Of(detail::Scale<SpirvMatrixType>(_matrix, factor)); }

  // Each load and store comes in two forms: with a MemoryAccessMask before the layout, and without. The forms with
  // two parameters take a WorkgroupSpirvPointer.
#define HLSLC_TRANSFERS(HEAD, access)                                                                              \
  HEAD static CooperativeMatrix Load(T first, uint stride) {                                                       \
    return Of(detail::LoadShared<SpirvMatrixType>(first, layout, stride, access | detail::Visible, ScopeWorkgroup)); \
  }                                                                                                                \
  HEAD static CooperativeMatrix Load(StructuredBuffer<T> data, uint index, uint stride) {                          \
    return Of(detail::LoadPrivately<SpirvMatrixType>(data[index], layout, stride, access));                        \
  }                                                                                                                \
  HEAD static CooperativeMatrix Load(RWStructuredBuffer<T> data, uint index, uint stride) {                        \
    return Of(detail::LoadPrivately<SpirvMatrixType>(data[index], layout, stride, access));                        \
  }                                                                                                                \
  HEAD static CooperativeMatrix CoherentLoad(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) { \
    const uint mask = access | detail::Visible;                                                                    \
    return Of(detail::LoadCoherently<SpirvMatrixType>(data[index], layout, stride, mask, ScopeQueueFamily));       \
  }                                                                                                                \
  HEAD void Store(T first, uint stride) {                                                                          \
    detail::StoreShared(first, _matrix, layout, stride, access | detail::Available, ScopeWorkgroup);               \
  }                                                                                                                \
  HEAD void Store(RWStructuredBuffer<T> data, uint index, uint stride) {                                           \
    detail::StorePrivately(data[index], _matrix, layout, stride, access);                                          \
  }                                                                                                                \
  HEAD void CoherentStore(globallycoherent RWStructuredBuffer<T> data, uint index, uint stride) {                  \
    detail::StoreCoherently(data[index], _matrix, layout, stride, access | detail::Available, ScopeQueueFamily);   \
  }
#define HLSLC_WITH_MASK template <uint access, CooperativeMatrixLayout layout, typename T>
#define HLSLC_WITHOUT_MASK template <CooperativeMatrixLayout layout, typename T>
  HLSLC_TRANSFERS(HLSLC_WITH_MASK, access)
  HLSLC_TRANSFERS(HLSLC_WITHOUT_MASK, 0u)
#undef HLSLC_WITH_MASK
#undef HLSLC_WITHOUT_MASK
#undef HLSLC_TRANSFERS
};

template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixA = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixAKHR>;

template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixB = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixBKHR>;

template <typename T, Scope scope, uint rows, uint columns>
using CooperativeMatrixAccumulator = CooperativeMatrix<T, scope, rows, columns, CooperativeMatrixUseMatrixAccumulatorKHR>;

// a * b + c
#define HLSLC_PRODUCT(name, operands)                                                                  \
  template <typename T, Scope scope, uint rows, uint columns, uint inner>                              \
  CooperativeMatrixAccumulator<T, scope, rows, columns> name(CooperativeMatrixA<T, scope, rows, inner> a, \
      CooperativeMatrixB<T, scope, inner, columns> b, CooperativeMatrixAccumulator<T, scope, rows, columns> c) { \
    c._matrix = detail::MultiplyAdd(a._matrix, b._matrix, c._matrix, detail::Signedness<T>() | operands); \
    return c;                                                                                          \
  }
HLSLC_PRODUCT(cooperativeMatrixMultiplyAdd, 0u)
HLSLC_PRODUCT(cooperativeMatrixSaturatingMultiplyAdd, CooperativeMatrixOperandsSaturatingAccumulationKHRMask)
#undef HLSLC_PRODUCT

} // namespace khr
} // namespace vk

#endif
