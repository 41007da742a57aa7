// Selects the SPIR-V instruction for an arithmetic operation or a conversion from the component type. The operands can
// have any type that the instruction accepts, such as a cooperative matrix.
#ifndef HLSLC_VK_OPCODE_SELECTOR_H
#define HLSLC_VK_OPCODE_SELECTOR_H

#define HLSLC_UNARY(opcode, name) template <typename T> [[vk::ext_instruction(opcode)]] T __builtin_spv_##name(T a);
#define HLSLC_BINARY(opcode, name) \
  template <typename T> [[vk::ext_instruction(opcode)]] T __builtin_spv_##name(T a, T b);
#define HLSLC_CONVERSION(opcode, name) \
  template <typename Result, typename T> [[vk::ext_instruction(opcode)]] Result __builtin_spv_##name(T a);

HLSLC_UNARY(83, CopyObject)
HLSLC_CONVERSION(109, ConvertFtoU)
HLSLC_CONVERSION(110, ConvertFtoS)
HLSLC_CONVERSION(111, ConvertSToF)
HLSLC_CONVERSION(112, ConvertUToF)
HLSLC_CONVERSION(113, UConvert)
HLSLC_CONVERSION(114, SConvert)
HLSLC_CONVERSION(115, FConvert)
HLSLC_CONVERSION(124, Bitcast)
HLSLC_UNARY(126, SNegate)
HLSLC_UNARY(127, FNegate)
HLSLC_BINARY(128, IAdd)
HLSLC_BINARY(129, FAdd)
HLSLC_BINARY(130, ISub)
HLSLC_BINARY(131, FSub)
HLSLC_BINARY(132, IMul)
HLSLC_BINARY(133, FMul)
HLSLC_BINARY(134, UDiv)
HLSLC_BINARY(135, SDiv)
HLSLC_BINARY(136, FDiv)

#undef HLSLC_UNARY
#undef HLSLC_BINARY
#undef HLSLC_CONVERSION

namespace vk {
namespace util {
namespace detail {

template <typename Component> struct Traits {
  static const bool is_float = Component(0.5) != Component(0);
  static const bool is_signed = Component(-1) < Component(0);
};

template <typename Source, typename Target> struct ConversionOpcode {
  static const bool is_same_size = sizeof(Source) == sizeof(Target);
  static const bool is_same_sign = Traits<Source>::is_signed == Traits<Target>::is_signed;
  static const uint from_float = Traits<Target>::is_float ? (is_same_size ? 83 : 115)
                                                          : (Traits<Target>::is_signed ? 110 : 109);
  static const uint to_float = Traits<Source>::is_signed ? 111 : 112;
  static const uint between_integers = is_same_size ? (is_same_sign ? 83 : 124)
                                                    : (Traits<Target>::is_signed ? 114 : 113);
  static const uint value = Traits<Source>::is_float ? from_float
                                                     : (Traits<Target>::is_float ? to_float : between_integers);
};

template <uint Opcode, typename Result, typename T> [[vk::ext_instruction(Opcode)]] Result EmitUnary(T a);
template <uint Opcode, typename T> [[vk::ext_instruction(Opcode)]] T EmitBinary(T a, T b);

} // namespace detail

template <typename Component> class ArithmeticSelector {
  // Each floating-point opcode follows its integer counterpart.
  static const uint float_offset = detail::Traits<Component>::is_float;
  static const uint division = (detail::Traits<Component>::is_signed ? 135 : 134) + float_offset;

  template <typename T> static T Negate(T a) { return detail::EmitUnary<126 + float_offset, T>(a); }
  template <typename T> static T Add(T a, T b) { return detail::EmitBinary<128 + float_offset>(a, b); }
  template <typename T> static T Sub(T a, T b) { return detail::EmitBinary<130 + float_offset>(a, b); }
  template <typename T> static T Mul(T a, T b) { return detail::EmitBinary<132 + float_offset>(a, b); }
  template <typename T> static T Div(T a, T b) { return detail::EmitBinary<division>(a, b); }
};

template <typename Source, typename Target> class ConversionSelector {
  template <typename Result, typename T> static Result Convert(T a) {
    return detail::EmitUnary<detail::ConversionOpcode<Source, Target>::value, Result>(a);
  }
};

} // namespace util
} // namespace vk

#endif
