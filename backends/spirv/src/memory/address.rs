//! Resolves IR pointers to addresses. A pointer is resolved from its root at each use, which yields one access chain.

use super::raw::RawAddress;
use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::module_writer::{ModuleWriter, get_component_type, get_interface_scalar};
use crate::variables::{Variable, VariableKey};
use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{GlobalId, ObjectKind, Op, Scalar, Stage, Storage, Type, TypeKind, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{BuiltIn, Decoration, Op as Spv, StorageClass};

#[derive(Clone, Copy)]
pub enum Index {
    Constant(u32),
    /// A 32-bit integer.
    Dynamic(Id, Scalar),
}

/// The sum of `constant` and the run-time `u32` value `dynamic`. The ID 0 means no dynamic term.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    pub dynamic: Id,
    pub constant: u32,
}

/// The representation of a value in memory.
#[derive(Clone, Copy)]
pub enum Representation {
    /// Stored with the value type.
    Direct,
    /// Stored with the explicitly laid out type for this rule.
    ExplicitLayout(LayoutRule),
    /// Each scalar or vector is stored as this type.
    Converted(Type),
    /// Stored as this scalar or vector per vertex, ignoring any enclosing single-element arrays.
    BuiltIn(Type),
    /// Stored as consecutive elements of a scalar array.
    Flat(Scalar, Offset),
    /// Stored as bytes in an array of words.
    Raw(RawAddress),
    /// Stored as one variable per non-struct member, starting at this variable index.
    Split(GlobalId, u32),
}

/// The conversion between the Vulkan and Direct3D values of a built-in.
#[derive(Clone, Copy)]
pub enum Correction {
    NegateY,
    InvertW,
    Subtract(BuiltIn),
}

#[derive(Clone)]
pub struct Address {
    pub base: Id,
    pub class: StorageClass,
    pub indices: Words,
    pub ty: Type,
    pub representation: Representation,
    pub row_major: bool,
    /// Whether this is a matrix row whose components are not stored in one vector.
    pub is_strided_row: bool,
    /// The index of a strided row, which follows the column index in the access chain.
    row: Option<Index>,
    /// Whether the first index selects a vertex, and so does not contribute to a `Flat` offset.
    pub is_arrayed: bool,
    pub correction: Option<Correction>,
    /// The component index, if this addresses a scalar in a vector.
    pub component: Option<Index>,
    /// The alignment in bytes of a physical address.
    pub alignment: u32,
    pub is_non_uniform: bool,
    pub is_writable_buffer: bool,
    pub is_coherent: bool,
    pub is_volatile: bool,
}

impl Address {
    pub fn new(base: Id, class: StorageClass, ty: Type, form: Representation) -> Self {
        Self {
            base,
            class,
            indices: Words::new(),
            ty,
            representation: form,
            row_major: false,
            is_strided_row: false,
            row: None,
            is_arrayed: false,
            correction: None,
            component: None,
            alignment: 0,
            is_non_uniform: false,
            is_writable_buffer: false,
            is_coherent: false,
            is_volatile: false,
        }
    }

    pub fn from_variable(variable: Variable, ty: Type) -> Self {
        Self::new(variable.id, variable.class, ty, Representation::Direct)
    }
}

impl ModuleWriter<'_> {
    fn build_physical_address(&mut self, pointer: Id, ty: Type, alignment: u32) -> Result<Address> {
        if alignment != 0 && !alignment.is_power_of_two() {
            return Err(self.make_error(format!("alignment {alignment} is not a power of two")));
        }
        let form = Representation::ExplicitLayout(self.options.get_storage_layout_rule());
        let mut address = Address::new(pointer, StorageClass::PhysicalStorageBuffer, ty, form);
        (address.alignment, address.is_writable_buffer) = (alignment, true);
        if self.needs_wrapper_block(ty) {
            address.indices.push(self.get_u32_constant(0));
        }
        Ok(address)
    }

    /// Returns the variable of the global `id`, which must not be a resource or a stage variable.
    pub fn get_global_variable(&mut self, id: GlobalId) -> Result<Variable> {
        let global = &self.module.globals[id];
        let class = match global.storage {
            Storage::Workgroup if self.task_payload == Some(id) => StorageClass::TaskPayloadWorkgroupEXT,
            Storage::Workgroup => StorageClass::Workgroup,
            Storage::TaskPayload => StorageClass::TaskPayloadWorkgroupEXT,
            Storage::IncomingPayload => StorageClass::IncomingRayPayloadKHR,
            Storage::IncomingCallable => StorageClass::IncomingCallableDataKHR,
            Storage::HitAttributes => StorageClass::HitAttributeKHR,
            Storage::Spirv(number) => match StorageClass::from_u32(number) {
                Some(class) => class,
                None => return Err(self.make_error_at(global.span, format!("invalid SPIR-V storage class {number}"))),
            },
            Storage::Private | Storage::Constant => StorageClass::Private,
            Storage::Uniform | Storage::Resource | Storage::SpecConstant | Storage::Input | Storage::Output => {
                let name = self.resolve_symbol(global.name);
                return Err(self.make_error(format!("cannot take the address of '{name}' in SPIR-V")));
            }
        };
        if class == StorageClass::Workgroup
            && let Some(entry) = self.entry_point
            && !entry.stage.has_thread_groups()
        {
            return Err(self.make_error(format!(
                "groupshared variable '{}' is not allowed in this shader stage ({})",
                self.resolve_symbol(global.name),
                entry.stage.name()
            )));
        }
        self.get_or_declare_variable(VariableKey::Global(id, 0), |this| {
            let ty = this.get_type_id(global.ty)?;
            let initializer = global.initializer.map(|value| this.get_constant(value)).transpose()?;
            let variable = this.declare_variable(class, ty, this.resolve_symbol(global.name), initializer);
            this.decorate_aliasing(variable.0, global.ty);
            this.emit_debug_global(variable.0, id);
            this.decorate_inline(variable.0, None, &global.decorations)?;
            let is_integer = !get_interface_scalar(this.module.types.strip_arrays(global.ty).0).is_float()
                && global.ty != Type::BOOL;
            let is_flat = global.decorations.iter().any(|decoration| decoration.number == Decoration::Flat as u32);
            if class == StorageClass::Input && this.get_stage() == Stage::Pixel && is_integer && !is_flat {
                this.binary.decorate(variable.0, Decoration::Flat, &[]);
            }
            Ok(variable)
        })
    }

    pub fn get_index_id(&mut self, index: Index) -> Id {
        match index {
            Index::Constant(number) => self.get_u32_constant(number),
            Index::Dynamic(id, _) => id,
        }
    }

    /// Returns the number of scalars in `ty`, which is a numeric type or an array of a numeric type.
    pub fn count_scalars(&self, ty: Type) -> u32 {
        let (element, count) = self.module.types.strip_arrays(ty);
        count * element.get_row_count() * element.get_width()
    }

    pub fn mark_non_uniform(&mut self, id: Id, is_non_uniform: bool) -> Id {
        if is_non_uniform {
            self.binary.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }
}

impl FunctionContext<'_, '_> {
    pub fn resolve_address(&mut self, pointer: Value) -> Result<Address> {
        let (root, path) = self.function.get_access_path(pointer);
        let root = self.resolve_root_address(root)?;
        self.apply_access_path(root, &path)
    }

    pub fn apply_access_path(&mut self, mut address: Address, path: &[Value]) -> Result<Address> {
        for &index in path {
            let index = self.resolve_index(index)?;
            address = self.index_address(address, index)?;
        }
        Ok(address)
    }

    fn resolve_root_address(&mut self, root: Value) -> Result<Address> {
        if let Some(global) = root.as_global() {
            return self.get_global_address(global);
        }
        let ty = self.writer.get_pointee(self.get_value_type(root))?;
        match self.function.get_definition(root) {
            Some((Op::BufferElement, operands)) => {
                let view::BufferElement { handle, index } = view::BufferElement::new(operands);
                let object = self.get_object(handle)?;
                if object.kind != ObjectKind::BufferPointer {
                    return self.get_element_address(handle, index);
                }
                let pointer = self.get_value_id(handle)?;
                Ok(self.writer.build_physical_address(pointer, ty, object.count)?)
            }
            Some((Op::BytePointer, operands)) => {
                let view::BytePointer { handle, offset } = view::BytePointer::new(operands);
                self.get_byte_address(handle, offset, ty)
            }
            Some((Op::AddressPointer, operands)) => {
                let view::AddressPointer { address, alignment } = view::AddressPointer::new(operands);
                let address = self.get_value_id(address)?;
                let pointer_type = self.writer.get_physical_pointer_type(ty)?;
                let pointer = self.emit_op_with_type_id(Spv::ConvertUToPtr, pointer_type, &[address]);
                let alignment = self.writer.expect_constant(alignment, "buffer address alignment")?;
                Ok(self.writer.build_physical_address(pointer, ty, alignment)?)
            }
            _ => Ok(Address::new(self.get_value_id(root)?, StorageClass::Function, ty, Representation::Direct)),
        }
    }

    pub fn get_global_address(&mut self, id: GlobalId) -> Result<Address> {
        let global = &self.module.globals[id];
        match global.storage {
            Storage::Input | Storage::Output => return self.get_stage_variable_address(id),
            Storage::TaskPayload if self.writer.uses_nv_mesh() => {
                return self.writer.get_split_payload_address(id, 0, global.ty);
            }
            _ => {}
        }
        let variable = self.writer.get_global_variable(id)?;
        Ok(Address::from_variable(variable, global.ty))
    }

    pub fn resolve_index(&mut self, value: Value) -> Result<Index> {
        let scalar = if get_component_type(self.get_value_type(value)).is_signed() { Scalar::I32 } else { Scalar::U32 };
        match self.module.constants.get_scalar_bits(value) {
            Some(bits) => Ok(Index::Constant(bits as u32)),
            None => Ok(Index::Dynamic(self.get_value_id_as(value, scalar)?, scalar)),
        }
    }

    pub fn get_unsigned_index_id(&mut self, index: Index) -> Id {
        match index {
            Index::Constant(number) => self.writer.get_u32_constant(number),
            Index::Dynamic(id, Scalar::U32) => id,
            Index::Dynamic(id, _) => {
                let ty = self.writer.get_numeric_type_id(Type::U32);
                self.emit_cached_op(Spv::Bitcast, ty, &[id], false)
            }
        }
    }

    /// Returns `offset + index * stride`.
    pub fn advance_offset(&mut self, offset: Offset, index: Index, stride: u32) -> Result<Offset> {
        if let Index::Constant(number) = index {
            return Ok(Offset { constant: offset.constant.wrapping_add(number.wrapping_mul(stride)), ..offset });
        }
        let mut dynamic = self.get_unsigned_index_id(index);
        if stride != 1 {
            dynamic = self.emit_binary_with_constant(Spv::IMul, Type::U32, dynamic, stride);
        }
        if offset.dynamic != 0 {
            dynamic = self.emit_op(Spv::IAdd, Type::U32, &[offset.dynamic, dynamic])?;
        }
        Ok(Offset { dynamic, ..offset })
    }

    pub fn get_offset_id(&mut self, offset: Offset) -> Id {
        match offset {
            Offset { dynamic: 0, constant } => self.writer.get_u32_constant(constant),
            Offset { dynamic, constant: 0 } => dynamic,
            Offset { dynamic, constant } => self.emit_binary_with_constant(Spv::IAdd, Type::U32, dynamic, constant),
        }
    }

    /// Returns the address of the component, row, element or member at `index` within `address`.
    pub fn index_address(&mut self, mut address: Address, index: Index) -> Result<Address> {
        let types = &self.module.types;
        let outer = address.ty;

        let number = if let Index::Constant(number) = index { number } else { 0 };
        if outer.is_scalar() {
            return Ok(address);
        }
        address.ty = types.get_element_type(outer, number);
        address.component = outer.is_vector().then_some(index);
        if let Some(definition) = types.as_struct(outer) {
            address.row_major = definition.members[number as usize].row_major;
        }
        let is_vertex = std::mem::take(&mut address.is_arrayed);
        match address.representation {
            Representation::Raw(raw) => {
                address.representation =
                    Representation::Raw(self.index_raw_address(raw, outer, address.row_major, index)?)
            }
            Representation::Split(global, first) => {
                let skipped: u32 = (0..number)
                    .map(|member| self.writer.count_split_variables(types.get_element_type(outer, member)))
                    .sum();
                return self.writer.get_split_payload_address(global, first + skipped, address.ty);
            }
            Representation::Flat(scalar, offset) if !is_vertex => {
                address.representation = Representation::Flat(
                    scalar,
                    self.advance_offset(offset, index, self.writer.count_scalars(address.ty))?,
                );
            }
            Representation::ExplicitLayout(rule)
                if outer.is_matrix() && !self.writer.is_stored_as_matrix(outer, address.row_major) =>
            {
                let is_by_columns = !address.row_major && rule.get_matrix_storage_shape(outer, false).0 > 1;
                address.is_strided_row = is_by_columns;
                if is_by_columns && outer.get_row_count() > 1 {
                    address.row = Some(index);
                } else if outer.get_row_count() > 1 {
                    address.indices.push(self.writer.get_index_id(index));
                }
            }
            Representation::BuiltIn(_) if !is_vertex && !outer.is_vector() => {}
            _ if outer.is_matrix() && outer.get_row_count() == 1 => {}
            _ => {
                address.indices.push(self.writer.get_index_id(index));
                address.indices.extend(address.row.take().map(|row| self.writer.get_index_id(row)));
                address.is_strided_row = false;
            }
        }
        if let (Representation::Converted(stored) | Representation::BuiltIn(stored), true) =
            (&mut address.representation, outer.is_vector())
        {
            *stored = stored.with_width(1);
        }
        Ok(address)
    }

    /// Emits a pointer to `address`, which must refer to a single object in memory.
    pub fn emit_pointer(&mut self, address: &Address) -> Result<Id> {
        let mut operands = Words::from_slice(&[address.base]);
        operands.extend_from_slice(&address.indices);
        let pointee = match address.representation {
            _ if address.is_strided_row => {
                return Err(self
                    .writer
                    .make_error("cannot take the address of a row of a column-major integer matrix"));
            }
            Representation::Direct if address.indices.is_empty() => return Ok(address.base),
            Representation::Direct => self.writer.get_type_id(address.ty)?,
            Representation::ExplicitLayout(rule) => self.writer.get_layout_type(address.ty, rule, address.row_major)?,
            Representation::Converted(stored)
                if matches!(self.module.types.get_kind(address.ty), TypeKind::Array(..)) =>
            {
                self.writer.get_type_with_scalar(address.ty, get_component_type(stored))?
            }
            Representation::Converted(stored) | Representation::BuiltIn(stored) => self.writer.get_type_id(stored)?,
            Representation::Flat(scalar, offset) => {
                operands.push(self.get_offset_id(offset));
                self.writer.get_type_id(Type::from_scalar(scalar))?
            }
            Representation::Raw(raw) => {
                self.add_word_index(raw, 0, &mut operands);
                self.writer.get_type_id(Type::U32)?
            }
            Representation::Split(..) => {
                return Err(self.writer.make_error("cannot take the address of an NV_mesh_shader payload"));
            }
        };
        Ok(self.emit_access_chain(address.class, pointee, &operands, address.is_non_uniform))
    }

    /// Emits an access chain. `operands` contains the base pointer followed by zero or more indices.
    pub fn emit_access_chain(&mut self, class: StorageClass, pointee: Id, operands: &[Id], is_non_uniform: bool) -> Id {
        if let &[base] = operands {
            return base;
        }
        let pointer = self.writer.binary.intern_pointer_type(class, pointee);
        self.emit_cached_op(Spv::AccessChain, pointer, operands, is_non_uniform)
    }
}
