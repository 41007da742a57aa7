//! Loads and stores at byte offsets in an array of 32-bit words, as used for byte-address buffers.

use super::{Address, Index, Offset, Representation};
use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::module_writer::{get_component_type, try_map};
use crate::types::replace_bool_with_uint;
use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{Scalar, Type, TypeKind};
use hlslc_support::Result;
use rspirv::spirv::{Op as Spv, Scope};

const UINT2: Type = Type::new_vector(Scalar::U32, 2);

#[derive(Clone, Copy)]
pub struct RawAddress {
    offset: Offset,
    /// The stride in bytes between the components of a matrix row, or zero.
    component_stride: u32,
}

impl Representation {
    pub fn new_raw(offset: Offset) -> Self {
        Self::Raw(RawAddress { offset, component_stride: 0 })
    }
}

impl RawAddress {
    fn offset_to_component(self, ty: Type, index: u32) -> Self {
        let step =
            if self.component_stride == 0 { get_component_type(ty).get_bit_width() / 8 } else { self.component_stride };
        Self { offset: Offset { constant: self.offset.constant.wrapping_add(step * index), ..self.offset }, ..self }
    }
}

impl FunctionContext<'_, '_> {
    pub(super) fn index_raw_address(
        &mut self,
        raw: RawAddress,
        outer: Type,
        row_major: bool,
        index: Index,
    ) -> Result<RawAddress> {
        let types = &self.module.types;
        let rule = LayoutRule::Structured;
        let layouts = self.writer.types.get_layouts(rule);
        let row_major = row_major || self.options.legacy_matrix_order;
        let (index, stride, row_step) = match (types.get_kind(outer), index) {
            (TypeKind::Struct(_), Index::Constant(member)) => {
                (Index::Constant(layouts.get_member_offsets(types, outer)[member as usize]), 1, 0)
            }
            (TypeKind::Matrix(..), _) => {
                let (between_rows, between_columns) = rule.compute_matrix_strides(outer, row_major);
                (index, between_rows, between_columns)
            }
            _ if raw.component_stride != 0 => (index, raw.component_stride, 0),
            _ => (index, layouts.get_layout(types, outer, row_major).stride, 0),
        };
        Ok(RawAddress { offset: self.advance_offset(raw.offset, index, stride)?, component_stride: row_step })
    }

    /// Appends to `chain` the index of the word `word_offset` words after `raw`, which must be 4-byte aligned.
    pub(super) fn add_word_index(&mut self, raw: RawAddress, word_offset: u32, chain: &mut Words) {
        let mut word = Offset { constant: raw.offset.constant / 4 + word_offset, ..raw.offset };
        if word.dynamic != 0 {
            word.dynamic = self.emit_binary_with_constant(Spv::ShiftRightLogical, Type::U32, word.dynamic, 2);
        }
        chain.push(self.get_offset_id(word));
    }

    fn get_word_address(&mut self, buffer: &Address, raw: RawAddress, word_offset: u32) -> Address {
        let mut address = buffer.clone();
        (address.ty, address.representation) = (Type::U32, Representation::Direct);
        self.add_word_index(raw, word_offset, &mut address.indices);
        address
    }

    fn load_word(&mut self, buffer: &Address, raw: RawAddress, word_offset: u32) -> Result<Id> {
        let address = self.get_word_address(buffer, raw, word_offset);
        self.load_value(&address)
    }

    /// Returns the address of the word that contains a 16-bit value, and the value's bit offset in that word.
    fn locate_half_word(&mut self, buffer: &Address, raw: RawAddress) -> (Address, Id) {
        if raw.offset.dynamic == 0 {
            return (self.get_word_address(buffer, raw, 0), self.writer.get_u32_constant(raw.offset.constant % 4 * 8));
        }
        let dynamic = self.get_offset_id(raw.offset);
        let byte = self.emit_binary_with_constant(Spv::BitwiseAnd, Type::U32, dynamic, 3);
        let address = self.get_word_address(buffer, RawAddress { offset: Offset { dynamic, constant: 0 }, ..raw }, 0);
        (address, self.emit_binary_with_constant(Spv::ShiftLeftLogical, Type::U32, byte, 3))
    }

    /// Loads a scalar, a vector or a buffer pointer.
    pub(super) fn load_raw(&mut self, address: &Address, raw: RawAddress) -> Result<Id> {
        let ty = if address.ty.is_numeric() { replace_bool_with_uint(address.ty) } else { Type::U64 };
        let scalar = ty.with_width(1);
        let bits = get_component_type(ty).get_bit_width();
        let mut parts = Words::new();
        for index in 0..ty.get_width() {
            let component = match (bits, raw.offset_to_component(ty, index)) {
                (16, raw) => {
                    let (word, first_bit) = self.locate_half_word(address, raw);
                    let word = self.load_value(&word)?;
                    let low = self.emit_op(Spv::ShiftRightLogical, Type::U32, &[word, first_bit])?;
                    self.convert_word_to_half(low, scalar)?
                }
                (32, raw) => self.load_word(address, raw, 0)?,
                (_, raw) => {
                    let words = try_map([0, 1], |word_offset| self.load_word(address, raw, word_offset))?;
                    let pair = self.emit_construct(UINT2, &words)?;
                    self.emit_bitcast(pair, UINT2, scalar)?
                }
            };
            parts.push(component);
        }
        let loaded = if bits == 32 { ty.with_scalar(Scalar::U32) } else { ty };
        let id = self.emit_construct(loaded, &parts)?;
        match self.emit_bitcast(id, loaded, ty)? {
            id if address.ty.is_numeric() => self.emit_conversion(id, ty, get_component_type(address.ty)),
            pointer_bits => self.emit_op(Spv::ConvertUToPtr, address.ty, &[pointer_bits]),
        }
    }

    pub(super) fn store_raw(&mut self, address: &Address, raw: RawAddress, value: Id) -> Result<()> {
        let (mut ty, mut value) = if address.ty.is_numeric() {
            (
                replace_bool_with_uint(address.ty),
                self.emit_conversion(value, address.ty, get_component_type(replace_bool_with_uint(address.ty)))?,
            )
        } else {
            (Type::U64, self.emit_op(Spv::ConvertPtrToU, Type::U64, &[value])?)
        };
        let scalar = ty.with_width(1);
        let bits = get_component_type(ty).get_bit_width();
        if bits == 32 {
            (value, ty) = (self.emit_bitcast(value, ty, ty.with_scalar(Scalar::U32))?, ty.with_scalar(Scalar::U32));
        }
        for index in 0..ty.get_width() {
            let raw = raw.offset_to_component(ty, index);
            let component = self.emit_extract(value, ty, index)?;
            if bits == 16 {
                self.store_half_word(address, raw, component, scalar)?;
                continue;
            }
            let words = Type::U32.with_width(bits / 32);
            let component = self.emit_bitcast(component, ty.with_width(1), words)?;
            for word_offset in 0..words.get_width() {
                let address = self.get_word_address(address, raw, word_offset);
                let word = self.emit_extract(component, words, word_offset)?;
                self.store_value(&address, word)?;
            }
        }
        Ok(())
    }

    /// Stores a 16-bit `value` with atomics, because another thread may write the other half of the word.
    fn store_half_word(&mut self, buffer: &Address, raw: RawAddress, value: Id, ty: Type) -> Result<()> {
        let (word, first_bit) = self.locate_half_word(buffer, raw);
        let pointer = self.emit_pointer(&word)?;
        let scope = self.writer.get_scope_id(Scope::Device);
        let relaxed = self.writer.get_u32_constant(0);
        let [mask, bits] =
            try_map([self.writer.get_u32_constant(0xffff), self.convert_half_to_word(value, ty)?], |low| {
                self.emit_op(Spv::ShiftLeftLogical, Type::U32, &[low, first_bit])
            })?;
        let others = self.emit_op(Spv::Not, Type::U32, &[mask])?;
        self.emit_op(Spv::AtomicAnd, Type::U32, &[pointer, scope, relaxed, others])?;
        self.emit_op(Spv::AtomicOr, Type::U32, &[pointer, scope, relaxed, bits])?;
        Ok(())
    }

    /// Converts the low 16 bits of the `u32` `word` to the scalar type `ty`.
    pub fn convert_word_to_half(&mut self, word: Id, ty: Type) -> Result<Id> {
        let bits = self.emit_conversion(word, Type::U32, Scalar::U16)?;
        self.emit_bitcast(bits, Type::from_scalar(Scalar::U16), ty)
    }

    pub fn convert_half_to_word(&mut self, half: Id, ty: Type) -> Result<Id> {
        let bits = self.emit_bitcast(half, ty, Type::from_scalar(Scalar::U16))?;
        self.emit_conversion(bits, Type::from_scalar(Scalar::U16), Scalar::U32)
    }
}
