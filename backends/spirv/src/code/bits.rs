//! Bit and byte operations. Vulkan supports some only for 32-bit integers, and others must be emulated.

use super::math::get_integer_scalar;
use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::module_writer::{get_component_type, try_map};
use hlslc_ir::{Op, PackMode, Scalar, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{GlslStd450Op as Glsl, Op as Spv};

const FLOAT2: Type = Type::new_vector(Scalar::F32, 2);

impl FunctionContext<'_, '_> {
    /// Emits the binary instruction `op` with the operands `id` and `constant`.
    pub fn emit_binary_with_constant(&mut self, op: Spv, ty: Type, id: Id, constant: u32) -> Id {
        let is_shift = matches!(op, Spv::ShiftLeftLogical | Spv::ShiftRightLogical | Spv::ShiftRightArithmetic);
        let constant_type = if is_shift { ty.with_scalar(Scalar::U32) } else { ty };
        let constant = self.writer.get_splat_constant(constant_type, constant.into());
        let ty = self.writer.get_numeric_type_id(ty);
        self.emit_cached_op(op, ty, &[id, constant], false)
    }

    pub(super) fn emit_bit_operation(&mut self, op: Op, ty: Type, from: Type, ids: &[Id]) -> Result<Id> {
        match op {
            Op::F16ToF32 => self.map_components(ty, [(ids[0], from)], |this, [bits]| {
                let pair = this.emit_glsl_op(Glsl::UnpackHalf2x16, FLOAT2, &[bits]);
                this.emit_extract(pair, FLOAT2, 0)
            }),
            Op::F32ToF16 => self.map_components(ty, [(ids[0], from)], |this, [float]| {
                let zero = this.writer.get_splat_constant(Type::F32, 0);
                let pair = this.emit_construct(FLOAT2, &[float, zero])?;
                Ok(this.emit_glsl_op(Glsl::PackHalf2x16, Type::U32, &[pair]))
            }),
            Op::Msad => self.map_components(ty, [0, 1, 2].map(|index| (ids[index], from)), Self::emit_msad),
            _ if get_component_type(from).get_bit_width() == 64 => self.emit_bit_operation_64(op, ty, from, ids[0]),
            _ => {
                let scalar = get_component_type(from);
                let word = from.with_scalar(get_integer_scalar(32, op == Op::FirstBitHigh && scalar.is_signed()));
                let unextended = get_integer_scalar(scalar.get_bit_width(), get_component_type(word).is_signed());
                let id = self.emit_conversion(ids[0], from, unextended)?;
                let id = self.emit_conversion(id, from.with_scalar(unextended), get_component_type(word))?;
                let mut result = self.emit_bit_operation_32(op, word, id)?;
                if op == Op::ReverseBits && scalar.get_bit_width() == 16 {
                    result = self.emit_binary_with_constant(Spv::ShiftRightLogical, word, result, 16);
                }
                self.emit_conversion(result, word, get_component_type(ty))
            }
        }
    }

    fn emit_bit_operation_32(&mut self, op: Op, word: Type, id: Id) -> Result<Id> {
        match op {
            Op::CountBits => self.emit_op(Spv::BitCount, word, &[id]),
            Op::ReverseBits => self.emit_op(Spv::BitReverse, word, &[id]),
            Op::FirstBitLow => Ok(self.emit_glsl_op(Glsl::FindILsb, word, &[id])),
            _ if get_component_type(word).is_signed() => Ok(self.emit_glsl_op(Glsl::FindSMsb, word, &[id])),
            _ => Ok(self.emit_glsl_op(Glsl::FindUMsb, word, &[id])),
        }
    }

    /// Emulates a 64-bit bit operation on the two 32-bit halves of `id`.
    fn emit_bit_operation_64(&mut self, op: Op, ty: Type, from: Type, mut id: Id) -> Result<Id> {
        let wide = from.with_scalar(Scalar::U64);
        let word = from.with_scalar(Scalar::U32);
        if op == Op::FirstBitHigh && get_component_type(from).is_signed() {
            let sign = self.emit_binary_with_constant(Spv::ShiftRightArithmetic, from, id, 63);
            id = self.emit_op(Spv::BitwiseXor, from, &[id, sign])?;
        }
        let id = self.emit_conversion(id, from, Scalar::U64)?;
        let upper = self.emit_binary_with_constant(Spv::ShiftRightLogical, wide, id, 32);
        let [low, high] = try_map([id, upper], |half| {
            let half = self.emit_conversion(half, wide, Scalar::U32)?;
            self.emit_bit_operation_32(op, word, half)
        })?;
        if op == Op::CountBits {
            return self.emit_op(Spv::IAdd, word, &[low, high]);
        }
        if op == Op::ReverseBits {
            let [low, high] = try_map([low, high], |half| self.emit_conversion(half, word, Scalar::U64))?;
            let low = self.emit_binary_with_constant(Spv::ShiftLeftLogical, wide, low, 32);
            let reversed = self.emit_op(Spv::BitwiseOr, wide, &[low, high])?;
            return self.emit_conversion(reversed, wide, get_component_type(ty));
        }
        // The "not found" result is `u32::MAX`. The OR with 32 preserves it, and it is the maximum unsigned and the
        // minimum signed index.
        let high = self.emit_binary_with_constant(Spv::BitwiseOr, word, high, 32);
        if op == Op::FirstBitLow {
            return Ok(self.emit_glsl_op(Glsl::UMin, word, &[low, high]));
        }
        let signed = word.with_scalar(Scalar::I32);
        let halves = try_map([low, high], |half| self.emit_conversion(half, word, Scalar::I32))?;
        let index = self.emit_glsl_op(Glsl::SMax, signed, &halves);
        self.emit_conversion(index, signed, Scalar::U32)
    }

    /// Extracts `count` bits at bit `first` of a 32-bit scalar or vector, sign- or zero-extended according to `ty`.
    pub(super) fn emit_bit_field_extract(&mut self, ty: Type, id: Id, first: u32, count: u32) -> Result<Id> {
        let op = if get_component_type(ty).is_signed() { Spv::BitFieldSExtract } else { Spv::BitFieldUExtract };
        let operands = [id, self.writer.get_u32_constant(first), self.writer.get_u32_constant(count)];
        self.emit_op(op, ty, &operands)
    }

    /// Extracts the four bytes of the `u32` `packed`, each extended to the type `word`.
    fn extract_bytes(&mut self, packed: Id, word: Type) -> Result<[Id; 4]> {
        let packed = self.emit_conversion(packed, Type::U32, get_component_type(word))?;
        try_map([0, 8, 16, 24], |first| self.emit_bit_field_extract(word, packed, first, 8))
    }

    fn emit_msad(&mut self, [reference, source, mut sum]: [Id; 3]) -> Result<Id> {
        let zero = self.writer.get_u32_constant(0);
        for (a, b) in self.extract_bytes(reference, Type::U32)?.into_iter().zip(self.extract_bytes(source, Type::U32)?)
        {
            let [high, low] = [Glsl::UMax, Glsl::UMin].map(|op| self.emit_glsl_op(op, Type::U32, &[a, b]));
            let difference = self.emit_op(Spv::ISub, Type::U32, &[high, low])?;
            let is_masked = self.emit_op(Spv::IEqual, Type::BOOL, &[a, zero])?;
            let term = self.emit_select(Type::U32, is_masked, zero, difference)?;
            sum = self.emit_op(Spv::IAdd, Type::U32, &[sum, term])?;
        }
        Ok(sum)
    }

    pub(super) fn emit_packed_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Id> {
        let word = Type::from_scalar(get_integer_scalar(32, get_component_type(ty).is_signed()));
        if op == Op::Pack {
            let view::Pack { vector, mode } = view::Pack::new(operands);
            return self.emit_pack(vector, mode);
        }
        if op == Op::Unpack {
            let packed = self.get_value_id_as(view::Unary::new(operands).value, Scalar::U32)?;
            let bytes = self.extract_bytes(packed, word)?;
            let vector = self.emit_construct(word.with_width(4), &bytes)?;
            return self.emit_conversion(vector, word.with_width(4), get_component_type(ty));
        }
        let view::MultiplyAdd { left, right, addend } = view::MultiplyAdd::new(operands);
        let left = self.get_value_id_as(left, Scalar::U32)?;
        let left_bytes = self.extract_bytes(left, word)?;
        let right = self.get_value_id_as(right, Scalar::U32)?;
        let mut sum = self.get_value_id(addend)?;
        for (left, right) in left_bytes.into_iter().zip(self.extract_bytes(right, word)?) {
            let product = self.emit_op(Spv::IMul, ty, &[left, right])?;
            sum = self.emit_op(Spv::IAdd, ty, &[sum, product])?;
        }
        Ok(sum)
    }

    fn emit_pack(&mut self, vector: Value, mode: PackMode) -> Result<Id> {
        let signed = Type::new_vector(Scalar::I32, 4);
        let unsigned = Type::new_vector(Scalar::U32, 4);
        let mut id = self.get_value_id_as(vector, Scalar::I32)?;
        if mode != PackMode::Truncate {
            let low = if mode == PackMode::ClampSigned { -128 } else { 0 };
            let [low, high] =
                [low, low + 255].map(|bound: i32| self.writer.get_splat_constant(signed, u64::from(bound as u32)));
            id = self.emit_glsl_op(Glsl::SClamp, signed, &[id, low, high]);
        }
        let id = self.emit_conversion(id, signed, Scalar::U32)?;
        let eight = self.writer.get_u32_constant(8);
        let parts: Words = (0..4).map(|index| self.emit_extract(id, unsigned, index)).collect::<Result<_>>()?;
        let mut packed = parts[0];
        for index in 1..4 {
            let first = self.writer.get_u32_constant(8 * index);
            packed = self.emit_op(Spv::BitFieldInsert, Type::U32, &[packed, parts[index as usize], first, eight])?;
        }
        Ok(packed)
    }
}
