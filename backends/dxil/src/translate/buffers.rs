//! Loads and stores in constant, texture, structured and byte-address buffers.

use super::FunctionContext;
use super::lvalue::{Index, LValue, Memory, Offset, ROW_BYTES};
use crate::builder::{Components, Reuse, get_buffer_scalar, get_register_type};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Flags, ObjectKind, Op, Scalar, Type, view};
use hlslc_llvm::{Types, Value};
use hlslc_support::{Result, ensure};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Addressing {
    /// By 16-byte row, with `cbufferLoadLegacy`. The field is the row count.
    Constant(u32),
    /// By 16-byte row, as the elements of a typed buffer.
    Texture,
    Bytes,
    /// By element index, which is the field, and byte offset within the element.
    Structured(Value),
}

#[derive(Clone, Copy)]
pub struct Buffer {
    handle: Value,
    addressing: Addressing,
    reuse: Reuse,
}

impl Buffer {
    pub fn has_cbuffer_layout(&self) -> bool {
        matches!(self.addressing, Addressing::Constant(_) | Addressing::Texture)
    }

    /// Returns the alignment in bytes of an access to components of type `scalar`.
    fn get_alignment(&self, scalar: Scalar) -> u32 {
        (scalar.get_bit_width() / 8).min(if self.addressing == Addressing::Bytes { 4 } else { 8 })
    }
}

/// A scalar that one call can load or store. It is the component at `component_index`, or half of that component.
#[derive(Clone, Copy)]
struct ScalarAccess {
    offset: Offset,
    scalar: Scalar,
    component_index: usize,
}

fn get_scalar_type(lvalue: &LValue) -> Scalar {
    lvalue.ty.get_scalar().expect("buffer accesses are split into scalars and vectors")
}

/// Splits `accesses`, sorted by offset, into groups of up to four contiguous scalars of the same type.
fn group_contiguous_accesses(accesses: &[ScalarAccess]) -> impl Iterator<Item = &[ScalarAccess]> {
    let are_contiguous = |a: &ScalarAccess, b: &ScalarAccess| {
        get_register_type(a.scalar) == get_register_type(b.scalar)
            && a.offset.constant.wrapping_add(a.scalar.get_bit_width() / 8) == b.offset.constant
    };
    accesses.chunk_by(are_contiguous).flat_map(|group| group.chunks(4))
}

impl FunctionContext<'_, '_> {
    pub(super) fn lower_buffer_lvalue(&mut self, op: Op, ty: Type, operands: &[ir::Value]) -> Result<LValue> {
        let view::Object { handle } = view::Object::new(operands);
        let object = self.get_object_type(handle)?;
        let handle = self.get_handle(handle)?;
        let addressing = match object.kind {
            _ if op == Op::BytePointer => Addressing::Bytes,
            ObjectKind::ConstantBuffer => Addressing::Constant(
                self.writer
                    .cbuffer_layouts
                    .get_layout(&self.module.types, ty, object.row_major)
                    .size
                    .div_ceil(ROW_BYTES),
            ),
            ObjectKind::TextureBuffer => Addressing::Texture,
            _ => Addressing::Structured(self.get_u32_operand_or_zero(view::BufferElement::new(operands).index)),
        };
        let buffer = Buffer { handle, addressing, reuse: self.get_resource_reuse(&object) };
        let mut lvalue = LValue::new(Memory::Buffer(buffer), ty, object.row_major);
        if addressing == Addressing::Bytes {
            let address = self.lower_index(view::BytePointer::new(operands).offset);
            lvalue.offset = lvalue.offset.add_scaled_index(self.builder, address, 1);
        }
        Ok(lvalue)
    }

    pub(super) fn project_buffer(&mut self, aggregate: &LValue, element: &mut LValue, index: Index) -> Option<()> {
        let (Memory::Buffer(buffer), types) = (&aggregate.memory, &self.module.types) else { return None };
        let layouts = if buffer.has_cbuffer_layout() {
            &mut self.writer.cbuffer_layouts
        } else {
            &mut self.writer.buffer_layouts
        };
        let stride = match (index, aggregate.ty.get_scalar()) {
            (Index::Constant(member), _) if types.as_struct(aggregate.ty).is_some() => {
                element.offset =
                    aggregate.offset.add_constant(layouts.get_member_offsets(types, aggregate.ty)[member as usize]);
                return Some(());
            }
            (_, Some(_)) if aggregate.ty.is_matrix() => {
                let (row_stride, column_stride) =
                    layouts.rule().compute_matrix_strides(aggregate.ty, aggregate.row_major);
                element.component_stride = Some(column_stride);
                row_stride
            }
            (_, Some(scalar)) => aggregate.component_stride.unwrap_or(scalar.get_bit_width() / 8),
            _ => layouts.get_layout(types, aggregate.ty, aggregate.row_major).stride,
        };
        if buffer.has_cbuffer_layout() && matches!(index, Index::Dynamic(_)) && stride % ROW_BYTES != 0 {
            return None;
        }
        element.offset = aggregate.offset.add_scaled_index(self.builder, index, stride);
        Some(())
    }

    fn load_from_row(&mut self, buffer: &Buffer, lvalue: &LValue) -> Value {
        let scalar = get_scalar_type(lvalue);
        let (row, byte) = lvalue.offset.emit_row_and_byte_offset(self.builder);
        if let Addressing::Constant(rows) = buffer.addressing {
            // The validator rejects a constant row index that is out of bounds. Direct3D reads zeros there.
            if self.builder.get_constant_bits(row).is_some_and(|row| row >= rows.into()) {
                return self.builder.get_constant(scalar, 0);
            }
            let loaded = super::variables::get_storage_scalar(scalar);
            let call = self.builder.emit_call_with_reuse(
                Reuse::Always,
                DxOp::CBufferLoadLegacy,
                get_register_type(loaded),
                &[buffer.handle, row],
            );
            let value = self.builder.extract_field(call, byte / (scalar.get_bit_width() / 8));
            return self.builder.emit_conversion(loaded, scalar, value);
        }
        let call =
            self.builder.emit_call_with_reuse(Reuse::Always, DxOp::BufferLoad, Types::I32, &[buffer.handle, row]);
        let words: Components = (0..scalar.get_bit_width().div_ceil(32))
            .map(|word| self.builder.extract_field(call, byte / 4 + word))
            .collect();
        self.builder.emit_bitcast(Scalar::U32, scalar, &words)[(byte % 4 / 2) as usize]
    }

    /// Returns the scalar accesses for `lvalues`, sorted by offset.
    fn split_into_accesses(&self, lvalues: &[LValue]) -> SmallVec<[ScalarAccess; 4]> {
        let mut accesses = SmallVec::<[ScalarAccess; 4]>::new();
        for (component_index, lvalue) in lvalues.iter().enumerate() {
            let scalar = get_buffer_scalar(get_scalar_type(lvalue));
            let offset = lvalue.offset;
            if scalar.get_bit_width() == 64 && !self.supports_shader_model(3) {
                accesses.extend([0, 4].map(|half| ScalarAccess {
                    offset: offset.add_constant(half),
                    scalar: Scalar::U32,
                    component_index,
                }));
            } else {
                accesses.push(ScalarAccess { offset, scalar, component_index });
            }
        }
        let first = lvalues[0].offset.constant;
        accesses.sort_by_key(|access| access.offset.constant.wrapping_sub(first) as i32);
        accesses
    }

    /// Returns the handle and the two coordinates of `offset` in a structured or byte-address buffer.
    pub(super) fn emit_buffer_coordinates(&mut self, buffer: &Buffer, offset: Offset) -> [Value; 3] {
        let offset = offset.emit_value(self.builder);
        match buffer.addressing {
            Addressing::Structured(element) => [buffer.handle, element, offset],
            _ => [buffer.handle, offset, self.builder.get_undef()],
        }
    }

    /// Returns the mask and alignment arguments for `group`.
    fn get_mask_and_alignment(&mut self, buffer: &Buffer, group: &[ScalarAccess]) -> [Value; 2] {
        [(1 << group.len()) - 1, buffer.get_alignment(group[0].scalar)].map(|number| self.builder.get_i32(number))
    }

    pub(super) fn load_buffer_vector(&mut self, buffer: &Buffer, lvalue: &LValue) -> Value {
        let scalar = get_scalar_type(lvalue);
        let stored = get_buffer_scalar(scalar);
        let [handle, index, offset] = self.emit_buffer_coordinates(buffer, lvalue.offset);
        let arguments = [handle, index, offset, self.builder.get_i32(buffer.get_alignment(stored))];
        let ty = self.builder.module.types.get_vector_type(get_register_type(stored), lvalue.ty.get_width());
        let call = self.builder.emit_call_with_reuse(buffer.reuse, DxOp::RawBufferVectorLoad, ty, &arguments);
        self.record_status_call(call);
        let vector = self.builder.extract_field(call, 0);
        self.builder.emit_conversion(stored, scalar, vector)
    }

    pub(super) fn store_buffer_vector(&mut self, buffer: &Buffer, lvalue: &LValue, vector: Value) -> Result<()> {
        self.check_writable(buffer)?;
        let scalar = get_scalar_type(lvalue);
        let stored = get_buffer_scalar(scalar);
        let vector = self.builder.emit_conversion(scalar, stored, vector);
        let [handle, index, offset] = self.emit_buffer_coordinates(buffer, lvalue.offset);
        let arguments = [handle, index, offset, vector, self.builder.get_i32(buffer.get_alignment(stored))];
        self.builder.emit_call(DxOp::RawBufferVectorStore, self.builder.get_type(vector), &arguments);
        Ok(())
    }

    fn record_status_call(&mut self, call: Value) {
        if self.function.insts[self.inst_index].flags.contains(Flags::STATUS) {
            self.status_calls.insert(self.inst_index, call);
        }
    }

    fn check_writable(&self, buffer: &Buffer) -> Result<()> {
        let is_writable = !buffer.has_cbuffer_layout() && buffer.reuse != Reuse::Always;
        ensure!(is_writable, self.builder.get_span(), "cannot store to a read-only buffer");
        Ok(())
    }

    pub(super) fn load_buffer(&mut self, buffer: &Buffer, lvalues: &[LValue]) -> Components {
        if buffer.has_cbuffer_layout() {
            return lvalues.iter().map(|lvalue| self.load_from_row(buffer, lvalue)).collect();
        }
        let mut parts: SmallVec<[(Scalar, Components); 4]> =
            lvalues.iter().map(|_| (Scalar::U32, Components::new())).collect();
        for group in group_contiguous_accesses(&self.split_into_accesses(lvalues)) {
            let dx = if self.supports_shader_model(2) { DxOp::RawBufferLoad } else { DxOp::BufferLoad };
            let mut arguments =
                SmallVec::<[Value; 5]>::from_slice(&self.emit_buffer_coordinates(buffer, group[0].offset));
            arguments.extend(self.get_mask_and_alignment(buffer, group));
            let call =
                self.builder.emit_call_with_reuse(buffer.reuse, dx, get_register_type(group[0].scalar), &arguments);
            self.record_status_call(call);
            for (field, access) in (0..).zip(group) {
                parts[access.component_index].0 = access.scalar;
                parts[access.component_index].1.push(self.builder.extract_field(call, field));
            }
        }
        let assemble = |(lvalue, (stored, values)): (&LValue, (Scalar, Components))| {
            self.builder.emit_bitcast(stored, get_scalar_type(lvalue), &values)[0]
        };
        lvalues.iter().zip(parts).map(assemble).collect()
    }

    pub(super) fn store_buffer(&mut self, buffer: &Buffer, lvalues: &[LValue], components: &[Value]) -> Result<()> {
        self.check_writable(buffer)?;
        for group in group_contiguous_accesses(&self.split_into_accesses(lvalues)) {
            let dx = if self.supports_shader_model(2) { DxOp::RawBufferStore } else { DxOp::BufferStore };
            let mut arguments =
                SmallVec::<[Value; 9]>::from_slice(&self.emit_buffer_coordinates(buffer, group[0].offset));
            for access in group {
                let lvalue = &lvalues[access.component_index];
                let half = access.offset.constant.wrapping_sub(lvalue.offset.constant) / 4;
                arguments.push(
                    self.builder.emit_bitcast(
                        get_scalar_type(lvalue),
                        access.scalar,
                        &[components[access.component_index]],
                    )[half as usize],
                );
            }
            arguments.resize(7, self.builder.get_undef());
            arguments.extend(self.get_mask_and_alignment(buffer, group));
            self.builder.emit_call(dx, get_register_type(group[0].scalar), &arguments);
        }
        Ok(())
    }

    /// Returns the handle and coordinate arguments of an atomic operation on `lvalue`.
    pub(super) fn emit_atomic_coordinates(&mut self, buffer: &Buffer, lvalue: &LValue) -> Result<Components> {
        ensure!(
            buffer.reuse != Reuse::Always,
            self.builder.get_span(),
            "atomic operations require a writable buffer (UAV)"
        );
        Ok(Components::from_slice(&self.emit_buffer_coordinates(buffer, lvalue.offset)))
    }
}
