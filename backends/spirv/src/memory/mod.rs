//! Loads, stores and atomics.

mod address;
mod atomic;
mod raw;

pub use address::{Address, Correction, Index, Offset, Representation};

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::module_writer::{ModuleWriter, get_component_type};
use crate::types::replace_bool_with_uint;
use hlslc_ir::{ObjectKind, Stage, Storage, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{Decoration, MemoryAccess, Op as Spv, Scope, StorageClass};

impl ModuleWriter<'_> {
    /// Returns the type of a single load or store at `address`, or `None` if the access must be split by element.
    pub fn get_stored_type(&self, address: &Address) -> Option<Type> {
        let ty = address.ty;
        let is_leaf = !self.module.types.is_aggregate(ty) && !address.is_strided_row;
        match address.representation {
            Representation::Direct => Some(ty),
            Representation::ExplicitLayout(_) if is_leaf || self.is_stored_as_matrix(ty, address.row_major) => {
                Some(replace_bool_with_uint(ty))
            }
            Representation::Converted(stored) | Representation::BuiltIn(stored) if is_leaf => Some(stored),
            Representation::Flat(scalar, _) if ty.is_scalar() => Some(Type::from_scalar(scalar)),
            _ => None,
        }
    }

    /// Appends the alignment and the Vulkan memory model operands of an access to `operands`.
    fn add_memory_operands(&mut self, address: &Address, stored: Type, sharing: MemoryAccess, operands: &mut Words) {
        let mut access = MemoryAccess::empty();
        let mut arguments = Words::new();
        if address.class == StorageClass::PhysicalStorageBuffer {
            let natural = if stored.is_numeric() { get_component_type(stored).get_bit_width() / 8 } else { 8 };
            access |= MemoryAccess::ALIGNED;
            arguments.push(if address.indices.is_empty() { address.alignment.max(natural) } else { natural });
        }
        if self.has_vulkan_memory_model() {
            access.set(MemoryAccess::VOLATILE, address.is_volatile);
            let is_shared = address.class == StorageClass::Workgroup;
            access
                .set(MemoryAccess::NON_PRIVATE_POINTER, is_shared || address.is_coherent || address.is_writable_buffer);
            if is_shared || address.is_coherent {
                access |= sharing;
                arguments.push(self.get_scope_id(if is_shared { Scope::Workgroup } else { Scope::Device }));
            }
        }
        if !access.is_empty() {
            operands.push(access.bits());
            operands.extend(arguments);
        }
    }

    pub fn get_scope_id(&mut self, scope: Scope) -> Id {
        // `Device` scope is optional in the Vulkan memory model, and `QueueFamily` is equivalent to HLSL's device
        // scope.
        let is_replaced = scope == Scope::Device && self.has_vulkan_memory_model();
        self.get_u32_constant(if is_replaced { Scope::QueueFamily } else { scope } as u32)
    }

    /// Decorates `variable` with `AliasedPointer` if it contains buffer pointers, since SPIR-V requires an aliasing
    /// decoration.
    pub fn decorate_aliasing(&mut self, variable: Id, contents: Type) {
        let types = &self.module.types;
        if types
            .as_object(types.strip_arrays(contents).0)
            .is_some_and(|object| object.kind == ObjectKind::BufferPointer)
        {
            self.binary.decorate(variable, Decoration::AliasedPointer, &[]);
        }
    }
}

impl FunctionContext<'_, '_> {
    pub fn emit_load(&mut self, pointer: Value) -> Result<Id> {
        match pointer.as_global() {
            Some(id) if self.module.globals[id].storage == Storage::SpecConstant => {
                Ok(self.writer.get_spec_constant(id)?)
            }
            Some(id) if self.writer.is_helper_invocation_input(id) => {
                self.emit_is_helper_lane(self.module.globals[id].ty)
            }
            _ => {
                let address = self.resolve_address(pointer)?;
                self.load_value(&address)
            }
        }
    }

    pub fn emit_store(&mut self, view::Store { pointer, value }: view::Store) -> Result<Id> {
        let address = self.resolve_address(pointer)?;
        let value = self.get_value_id(value)?;
        self.store_value(&address, value)?;
        Ok(0)
    }

    pub fn load_value(&mut self, address: &Address) -> Result<Id> {
        let ty = address.ty;
        if address.class == StorageClass::Output && self.writer.get_stage() == Stage::Mesh {
            return Err(self.writer.make_error("cannot read from a mesh shader output"));
        }
        if let (Representation::Raw(raw), false) = (address.representation, self.module.types.is_aggregate(ty)) {
            return self.load_raw(address, raw);
        }
        let Some(stored) = self.writer.get_stored_type(address) else {
            self.writer.check_id_limit()?;
            if self.module.types.is_empty(ty) {
                return self.writer.get_undef(ty);
            }
            let mut parts = Words::new();
            for index in 0..self.module.types.get_element_count(ty) {
                let part = self.index_address(address.clone(), Index::Constant(index))?;
                parts.push(self.load_value(&part)?);
            }
            return self.emit_construct(ty, &parts);
        };
        let mut operands = Words::from_slice(&[self.emit_pointer(address)?]);
        self.writer.add_memory_operands(address, stored, MemoryAccess::MAKE_POINTER_VISIBLE, &mut operands);
        let mut id = self.emit_op(Spv::Load, stored, &operands)?;
        if stored != ty {
            id = self.resize_vector(id, stored, ty.get_width())?;
            id = self.emit_conversion(id, stored.with_width(ty.get_width()), get_component_type(ty))?;
        }
        self.apply_correction(address, id)
    }

    pub fn store_value(&mut self, address: &Address, value: Id) -> Result<()> {
        let ty = address.ty;
        if let (Representation::Raw(raw), false) = (address.representation, self.module.types.is_aggregate(ty)) {
            return self.store_raw(address, raw, value);
        }
        let Some(stored) = self.writer.get_stored_type(address) else {
            self.writer.check_id_limit()?;
            if self.module.types.is_empty(ty) {
                return Ok(());
            }
            for index in 0..self.module.types.get_element_count(ty) {
                let part = self.index_address(address.clone(), Index::Constant(index))?;
                let value = self.emit_extract(value, ty, index)?;
                self.store_value(&part, value)?;
            }
            return Ok(());
        };
        let mut value = self.apply_correction(address, value)?;
        if stored != ty {
            value = self.emit_conversion(value, ty, get_component_type(stored))?;
            value = self.resize_vector(value, stored.with_width(ty.get_width()), stored.get_width())?;
        }
        let mut operands = Words::from_slice(&[self.emit_pointer(address)?, value]);
        self.writer.add_memory_operands(address, stored, MemoryAccess::MAKE_POINTER_AVAILABLE, &mut operands);
        self.emit_void_op(Spv::Store, &operands);
        Ok(())
    }

    /// Converts a built-in `value` between the Vulkan and Direct3D conventions.
    fn apply_correction(&mut self, address: &Address, value: Id) -> Result<Id> {
        let Some(correction) = address.correction else { return Ok(value) };
        let ty = address.ty;
        let scalar = address.ty.with_width(1);
        let component_index = match correction {
            Correction::NegateY => 1,
            Correction::InvertW => 3,
            Correction::Subtract(built_in) => {
                let base = self.load_built_in(built_in, ty)?;
                return self.emit_op(Spv::ISub, ty, &[value, base]);
            }
        };
        if matches!(address.component, Some(Index::Constant(index)) if index != component_index) {
            return Ok(value);
        }
        let old = self.emit_extract(value, ty, component_index)?;
        let one = self.writer.get_one_constant(scalar);
        let new = match correction {
            Correction::NegateY => self.emit_op(Spv::FNegate, scalar, &[old])?,
            _ => self.emit_op(Spv::FDiv, scalar, &[one, old])?,
        };
        match address.component {
            None => self.emit_op(Spv::CompositeInsert, ty, &[new, value, component_index]),
            Some(Index::Constant(_)) => Ok(new),
            Some(index) => {
                let operands = [self.get_unsigned_index_id(index), self.writer.get_u32_constant(component_index)];
                let is_corrected_component = self.emit_op(Spv::IEqual, Type::BOOL, &operands)?;
                self.emit_select(ty, is_corrected_component, new, old)
            }
        }
    }

    pub fn emit_pointer_cast(&mut self, ty: Type, value: Value) -> Result<Id> {
        let id = self.get_value_id(value)?;
        let from = self.get_value_type(value);
        match (from.is_numeric(), ty.is_numeric()) {
            (true, false) => self.emit_op(Spv::ConvertUToPtr, ty, &[id]),
            (false, true) => self.emit_op(Spv::ConvertPtrToU, ty, &[id]),
            _ => self.emit_bitcast(id, from, ty),
        }
    }
}
