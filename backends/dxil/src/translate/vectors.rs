//! Native vectors, which DXIL has from shader model 6.9.
//!
//! An IR vector is available both as an LLVM vector and as scalars, so that operations without a vector form need no
//! special case. Dead-code elimination removes the representation that is not used.

use super::FunctionContext;
use super::lvalue::{Index, LValue, Memory};
use super::variables::get_storage_scalar;
use crate::builder::{Components, get_result_scalar};
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Effect, Op, Type};
use hlslc_llvm::Value;
use hlslc_support::Result;
use smallvec::SmallVec;

impl FunctionContext<'_, '_> {
    pub(super) fn is_native_vector(&self, ty: Type) -> bool {
        self.supports_shader_model(9) && ty.is_vector()
    }

    /// Packs the scalars of the instruction at `index` if its result is a native vector. That happens at the
    /// definition, so that the vector dominates all uses, including phis.
    #[inline]
    pub(super) fn pack_result(&mut self, index: usize) {
        if self.is_native_vector(self.function.insts[index].ty) {
            let vector = self.builder.pack_vector(&self.writer.scalars[self.results[index].to_range()]);
            self.vectors.insert(index, vector);
        }
    }

    /// Returns `value` as an LLVM vector if it is a native vector, or else its first component.
    pub(super) fn get_native_value(&mut self, value: ir::Value) -> Value {
        if !self.is_native_vector(self.get_type(value)) {
            return self.get_first_component(value);
        }
        if value.is_inst() {
            return self.vectors[&value.index()];
        }
        let components = self.get_components(value);
        self.builder.pack_vector(&components)
    }

    /// Returns the LLVM values that represent `value` in a phi: one vector, or its scalars.
    pub(super) fn get_phi_values(&mut self, value: ir::Value) -> Components {
        if self.is_native_vector(self.get_type(value)) {
            return Components::from_slice(&[self.get_native_value(value)]);
        }
        self.get_components(value)
    }

    /// Extracts the scalars of the vector phis after `marker_index`, once all phis of the block have been emitted.
    pub(super) fn unpack_vector_phis(&mut self, marker_index: usize) {
        for phi in self.function.get_phi_range(marker_index) {
            if self.is_native_vector(self.function.insts[phi].ty) {
                let vector = self.get_first_component(ir::Value::from_inst(phi));
                let components = self.builder.unpack_vector(vector);
                self.results[phi] = self.append_scalars(&components);
                self.vectors.insert(phi, vector);
            }
        }
    }

    /// Lowers `op` to a vector instruction, or returns `None` if it has no vector form for these `operands`.
    pub(super) fn lower_native_vector_op(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[ir::Value],
    ) -> Result<Option<Components>> {
        let has_vector_form = match op {
            Op::F16ToF32 | Op::F32ToF16 | Op::Msad => false,
            Op::Select | Op::Bitcast | Op::Dot | Op::Any | Op::All => true,
            _ => op.effect() == Effect::PerComponent,
        };
        let operand_type = operands.last().map_or(Type::VOID, |&operand| self.get_type(operand));
        let changes_width = op == Op::Bitcast && operand_type.get_width() != ty.get_width();
        if !has_vector_form || changes_width || !self.is_native_vector(operand_type) {
            return Ok(None);
        }
        let from = self.expect_scalar(operand_type)?;
        let to = self.expect_scalar(ty)?;
        let values: Components = operands.iter().map(|&operand| self.get_native_value(operand)).collect();
        let result = match op {
            Op::Select => self.builder.emit_select(values[0], values[1], values[2]),
            Op::Convert => self.builder.emit_conversion(from, to, values[0]),
            Op::Bitcast => self.builder.emit_bitcast(from, to, &values)[0],
            Op::Dot => self.builder.emit_overloaded_call(DxOp::FDot, &values),
            Op::Any => self.builder.emit_overloaded_call(DxOp::VectorReduceOr, &values),
            Op::All => self.builder.emit_overloaded_call(DxOp::VectorReduceAnd, &values),
            _ => {
                let Some(result) = self.builder.try_emit_op(op, from, &values) else { return Ok(None) };
                self.builder.emit_conversion(get_result_scalar(op, from), to, result)
            }
        };
        Ok(Some(if ty.is_vector() { self.builder.unpack_vector(result) } else { Components::from_slice(&[result]) }))
    }

    /// Returns whether the vectors in `lvalue` are loaded and stored with one instruction each.
    pub(super) fn has_vector_accesses(&self, lvalue: &LValue) -> bool {
        let is_supported = || match &lvalue.memory {
            Memory::Buffer(buffer) => !buffer.has_cbuffer_layout(),
            Memory::Aggregate(aggregate) => !aggregate.is_flattened,
            Memory::Variable(_) | Memory::Varying(_) => false,
        };
        self.supports_shader_model(9)
            && lvalue.component_stride.is_none()
            && is_supported()
            && self.module.types.has_leaf_matching(lvalue.ty, &Type::is_vector)
    }

    fn project_elements(&mut self, lvalue: &LValue) -> SmallVec<[LValue; 4]> {
        let count = self.module.types.get_element_count(lvalue.ty);
        (0..count).filter_map(|index| self.project_element(lvalue, Index::Constant(index))).collect()
    }

    /// Loads an `lvalue` for which [`has_vector_accesses`](Self::has_vector_accesses) is true.
    pub(super) fn load_vectors(&mut self, lvalue: &LValue) -> Result<Components> {
        let Some(scalar) = lvalue.ty.get_scalar() else {
            let mut components = Components::new();
            for element in self.project_elements(lvalue) {
                components.extend(self.load_lvalue(element)?);
            }
            return Ok(components);
        };
        let vector = if let Memory::Buffer(buffer) = &lvalue.memory {
            self.load_buffer_vector(buffer, lvalue)
        } else if let Some((pointer, _)) = self.emit_address(lvalue)? {
            let stored = self.builder.emit_load(self.builder.get_read_reuse(None), pointer);
            self.builder.emit_conversion(get_storage_scalar(scalar), scalar, stored)
        } else {
            return Ok(Components::from_elem(self.builder.get_constant(scalar, 0), lvalue.ty.get_width() as usize));
        };
        Ok(self.builder.unpack_vector(vector))
    }

    /// Stores to an `lvalue` for which [`has_vector_accesses`](Self::has_vector_accesses) is true.
    pub(super) fn store_vectors(&mut self, lvalue: &LValue, mut components: &[Value]) -> Result<()> {
        if !lvalue.ty.is_vector() {
            for element in self.project_elements(lvalue) {
                let (first, rest) = components.split_at(self.count_scalars(element.ty) as usize);
                self.store_path(element, &[], first)?;
                components = rest;
            }
            return Ok(());
        }
        let vector = self.builder.pack_vector(components);
        match &lvalue.memory {
            Memory::Buffer(buffer) => self.store_buffer_vector(buffer, lvalue, vector),
            _ => self.store_value(lvalue, vector),
        }
    }
}
