//! Loads and stores at byte offsets in an array of words, for memory that has no stored type.

use super::bits::{check_instruction_limit, emit_from_bits, emit_to_bits, emit_with_constant, get_component_type};
use super::buffer_access::{construct_elements, visit_elements};
use hlslc_ir::layout::Layouts;
use hlslc_ir::{Builder, Op, Scalar, Type, TypeKind, Value};
use hlslc_support::Result;

/// An array of words.
#[derive(Clone, Copy)]
pub enum Words {
    /// The handle of a structured buffer of `uint`.
    Buffer(Value),
    /// A pointer to an array of `uint`.
    Array(Value),
    /// A pointer to an array of `uint4`.
    Rows(Value),
}

/// A value of type `ty` at the byte offset `dynamic_offset + constant_offset` in `words`.
#[derive(Clone, Copy)]
pub struct RawValue {
    pub words: Words,
    pub ty: Type,
    pub row_major: bool,
    pub dynamic_offset: Value,
    pub constant_offset: u32,
    /// The distance between the components of a matrix row, or `None` for contiguous components.
    pub component_stride: Option<u32>,
}

impl RawValue {
    /// Returns the value `index * stride` bytes after this one.
    pub fn advance_offset(self, builder: &mut Builder, index: Value, stride: u32) -> Self {
        let index = builder.emit_convert(index, Scalar::U32);
        if let Some(number) = builder.get_constant_index(index) {
            return Self { constant_offset: self.constant_offset.wrapping_add(number.wrapping_mul(stride)), ..self };
        }
        let bytes = emit_with_constant(builder, Op::Mul, index, stride);
        Self { dynamic_offset: builder.emit_binary(Op::Add, self.dynamic_offset, bytes), ..self }
    }

    pub fn get_element(self, builder: &mut Builder, layouts: &mut Layouts, index: Value) -> Self {
        let types = &builder.module.types;
        let number = builder.get_constant_index(index).unwrap_or(0);
        let mut element = Self { ty: types.get_element_type(self.ty, number), component_stride: None, ..self };
        let stride = match types.get_kind(self.ty) {
            TypeKind::Struct(id) => {
                let offset = layouts.get_member_offsets(types, self.ty)[number as usize];
                element.row_major = types.structs[id].members[number as usize].row_major;
                return Self { constant_offset: self.constant_offset.wrapping_add(offset), ..element };
            }
            TypeKind::Matrix(..) => {
                let (row_stride, column_stride) = layouts.rule().compute_matrix_strides(self.ty, self.row_major);
                element.component_stride = Some(column_stride);
                row_stride
            }
            _ => self.component_stride.unwrap_or_else(|| layouts.get_layout(types, self.ty, self.row_major).stride),
        };
        element.advance_offset(builder, index, stride)
    }

    /// Returns the pointer to the word that is `word_offset` words after the start of this 4-byte-aligned value.
    pub fn emit_word_pointer(self, builder: &mut Builder, word_offset: u32) -> Value {
        let index = emit_with_constant(builder, Op::Shr, self.dynamic_offset, 2);
        let index = emit_with_constant(builder, Op::Add, index, self.constant_offset / 4 + word_offset);
        match self.words {
            Words::Buffer(handle) => {
                let pointer = builder.module.types.intern_pointer(Type::U32);
                builder.emit_op(Op::BufferElement, pointer, &[handle, index])
            }
            Words::Array(array) => builder.emit_access(array, index),
            Words::Rows(rows) => {
                let row = emit_with_constant(builder, Op::Shr, index, 2);
                let row = builder.emit_access(rows, row);
                let component = emit_with_constant(builder, Op::And, index, 3);
                builder.emit_access(row, component)
            }
        }
    }

    /// Returns the pointer to the word that contains this 16-bit value, and the value's bit offset in the word.
    fn locate_half_word(self, builder: &mut Builder) -> (Value, Value) {
        let offset = emit_with_constant(builder, Op::Add, self.dynamic_offset, self.constant_offset);
        let pointer = Self { dynamic_offset: offset, constant_offset: 0, ..self }.emit_word_pointer(builder, 0);
        let byte = emit_with_constant(builder, Op::And, offset, 2);
        (pointer, emit_with_constant(builder, Op::Shl, byte, 3))
    }

    pub fn emit_load(self, builder: &mut Builder, layouts: &mut Layouts) -> Result<Value> {
        check_instruction_limit(builder)?;
        if builder.module.types.is_empty(self.ty) {
            return Ok(builder.make_zero(self.ty));
        }
        if !self.ty.is_scalar() {
            return construct_elements(builder, self.ty, |builder, index| {
                self.get_element(builder, layouts, index).emit_load(builder, layouts)
            });
        }
        let scalar = get_component_type(self.ty);
        if scalar.get_bit_width() == 16 {
            let (pointer, first_bit) = self.locate_half_word(builder);
            let word = builder.emit_load(pointer);
            let bits = builder.emit_binary(Op::Shr, word, first_bit);
            return Ok(emit_from_bits(builder, bits, scalar));
        }
        let pointer = self.emit_word_pointer(builder, 0);
        let low = builder.emit_load(pointer);
        if scalar.get_bit_width() == 32 {
            return Ok(emit_from_bits(builder, low, scalar));
        }
        let pointer = self.emit_word_pointer(builder, 1);
        let high = builder.emit_load(pointer);
        let words = builder.emit_construct(Type::new_vector(Scalar::U32, 2), &[low, high]);
        Ok(builder.emit_bitcast(words, self.ty))
    }

    pub fn emit_store(self, builder: &mut Builder, layouts: &mut Layouts, value: Value) -> Result<()> {
        check_instruction_limit(builder)?;
        if !self.ty.is_scalar() {
            return visit_elements(builder, value, |builder, index, element| {
                self.get_element(builder, layouts, index).emit_store(builder, layouts, element)
            });
        }
        let words = match get_component_type(self.ty).get_bit_width() {
            16 => {
                self.store_half_word(builder, value);
                return Ok(());
            }
            32 => emit_to_bits(builder, value),
            _ => builder.emit_bitcast(value, Type::new_vector(Scalar::U32, 2)),
        };
        for (word_offset, word) in (0..).zip(builder.extract_elements(words)) {
            let pointer = self.emit_word_pointer(builder, word_offset);
            builder.emit_store(pointer, word);
        }
        Ok(())
    }

    /// Stores a 16-bit `value` with atomics, because another thread may write the other half of the word.
    fn store_half_word(self, builder: &mut Builder, value: Value) {
        let (pointer, first_bit) = self.locate_half_word(builder);
        let mask = builder.make_u32(0xffff);
        let mask = builder.emit_binary(Op::Shl, mask, first_bit);
        let other_half = builder.emit_unary(Op::Not, mask);
        builder.emit_op(Op::AtomicAnd, Type::U32, &[pointer, other_half]);
        let bits = emit_to_bits(builder, value);
        let bits = builder.emit_binary(Op::Shl, bits, first_bit);
        builder.emit_op(Op::AtomicOr, Type::U32, &[pointer, bits]);
    }
}
