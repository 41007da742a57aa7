//! Local, static, constant and `groupshared` variables. DXIL requires one-dimensional arrays, so each numeric member of
//! a variable becomes a separate array. Outside `groupshared` memory and small constant tables each component does, so
//! that unused components can be eliminated.

use super::aggregates::AggregatePointer;
use super::counts::CountUnit;
use super::lvalue::{Index, LValue, Memory};
use super::usage::RootKey;
use super::{FunctionContext, ModuleWriter};
use crate::builder::{Builder, Reuse, get_register_type};
use hlslc_ir::{self as ir, Scalar, Storage, Type, TypeKind};
use hlslc_llvm::{self as llvm, Linkage, TypeId, Types, Value};
use hlslc_support::{Map, Result, bail, ensure};

pub const GROUP_SHARED_SPACE: u8 = 3;
/// Maximum scalar count of a constant table that is not split by component. Drivers read contiguous components faster,
/// but a large table gains more from the removal of its unread components.
const MAX_CONTIGUOUS_TABLE_SCALARS: u32 = 256;

/// One of the arrays that a variable is split into, or the first of a range of those arrays.
#[derive(Clone, Copy)]
pub struct Variable {
    root: ir::Value,
    /// The granularity at which the variable is split into arrays.
    unit: CountUnit,
    array_index: u32,
    /// The product of the dimensions that have been indexed.
    length: u32,
}

#[derive(Default)]
pub struct Variables {
    /// The storage of each array. An address-taken variable has a single entry.
    arrays: Map<(RootKey, u32), Value>,

    name_use_counts: Map<String, u32>,
    discarded_flag: Option<Value>,
}

/// Returns the type that represents `scalar` in memory.
pub fn get_storage_scalar(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U32 } else { scalar }
}

impl ModuleWriter<'_> {
    /// Adds a global variable, with a numeric suffix if `name` is already in use.
    pub(super) fn add_global(&mut self, builder: &mut Builder, name: &str, ty: TypeId, space: u8) -> llvm::GlobalId {
        // The `\x01?` prefix prevents collisions with function names.
        let name = format!("\x01?{name}");
        let uses = self.variables.name_use_counts.entry(name.clone()).or_default();
        *uses += 1;
        builder.module.add_global(if *uses == 1 { name } else { format!("{name}.{}", *uses - 1) }, ty, space)
    }

    /// Returns a static variable that is nonzero once the pixel has been discarded.
    pub(super) fn get_discarded_flag(&mut self, builder: &mut Builder) -> Value {
        let module = &mut builder.module;
        *self.variables.discarded_flag.get_or_insert_with(|| {
            let id = module.add_global("dx.ishelper", Types::I32, 0);
            let zero = module.get_i32(0);
            (module.globals[id].initializer, module.globals[id].linkage) = (Some(zero), Linkage::Internal);
            id.into()
        })
    }
}

impl FunctionContext<'_, '_> {
    fn get_storage_class(&self, root: ir::Value) -> Option<Storage> {
        root.as_global().map(|global| self.module.globals[global].storage)
    }

    pub(super) fn lower_variable_lvalue(&mut self, root: ir::Value, ty: Type) -> Result<LValue> {
        let key = RootKey::new(self.function_id, root);
        let is_shared = self.get_storage_class(root) == Some(Storage::Workgroup);
        let Some(&is_flattened) = self.writer.usage.address_taken.get(&key) else {
            let is_small_table = self.get_storage_class(root) == Some(Storage::Constant)
                && self.count_scalars(ty) <= MAX_CONTIGUOUS_TABLE_SCALARS;
            // A debugger needs the components of an array element to be contiguous.
            let is_split = !is_shared
                && !is_small_table
                && !self.options.disable_optimizations
                && !self.writer.usage.dynamically_indexed.contains(&key);
            let unit = if is_split { CountUnit::ComponentArrays } else { CountUnit::VectorArrays };
            return Ok(LValue::new(Memory::Variable(Variable { root, unit, array_index: 0, length: 1 }), ty, true));
        };
        if !self.writer.variables.arrays.contains_key(&(key, 0)) {
            let aggregate_type = self.get_aggregate_type(ty, is_flattened);
            let initializer = root.as_global().and_then(|global| self.module.globals[global].initializer);
            ensure!(
                initializer.is_none_or(|value| self.module.constants.is_zero(value)),
                self.builder.get_span(),
                "static variable with a nonzero initializer cannot be passed by reference; copy it to a local variable first"
            );
            let zero = self.builder.module.get_null_value(aggregate_type);
            let memory = self.allocate_variable(root, aggregate_type, zero);
            self.writer.variables.arrays.insert((key, 0), memory);
        }
        Ok(AggregatePointer::create_lvalue(self.writer.variables.arrays[&(key, 0)], ty, is_flattened))
    }

    fn allocate_variable(&mut self, root: ir::Value, ty: TypeId, initializer: Value) -> Value {
        let Some(source) = root.as_global().map(|global| &self.module.globals[global]) else {
            return self.builder.emit_alloca(ty);
        };
        let is_shared = source.storage == Storage::Workgroup;
        let id = self.writer.add_global(
            self.builder,
            &self.module.names[source.name],
            ty,
            if is_shared { GROUP_SHARED_SPACE } else { 0 },
        );
        let initializer = if is_shared { self.builder.module.get_undef(ty) } else { initializer };
        let alignment = self.builder.get_alignment(ty);
        let global = &mut self.builder.module.globals[id];
        (global.initializer, global.linkage, global.alignment) = (Some(initializer), Linkage::Internal, alignment);
        global.is_constant = source.storage.is_read_only();
        id.into()
    }

    pub(super) fn project_variable(&mut self, parent: &LValue, element: &mut LValue, index: Index) -> Option<()> {
        let (Memory::Variable(variable), types) = (&mut element.memory, &self.module.types) else { return None };
        let is_split = types.as_struct(parent.ty).is_some()
            || parent.ty.is_numeric() && variable.unit == CountUnit::ComponentArrays;
        match index {
            Index::Constant(number) if is_split => {
                variable.array_index += self.writer.leaf_counter.count_leaves_before(parent.ty, number, variable.unit)
            }
            _ if is_split => return None,
            _ => {
                let count = types.get_element_count(parent.ty);
                variable.length = variable.length.saturating_mul(count);
                element.offset = parent.offset.scale_by(count).add_scaled_index(self.builder, index, 1);
            }
        }
        Some(())
    }

    /// Appends to `values` the initial values of array `array`, from the scalars of type `ty` at `start`.
    fn collect_initializer_values(
        &mut self,
        ty: Type,
        start: u32,
        array: u32,
        unit: CountUnit,
        values: &mut Vec<Value>,
    ) {
        match self.module.types.get_kind(ty) {
            TypeKind::Array(element, length) => {
                let stride = self.count_scalars(element);
                (0..length).for_each(|index| {
                    self.collect_initializer_values(element, start + index * stride, array, unit, values)
                });
            }
            TypeKind::Struct(id) => {
                let members = &self.module.types.structs[id].members;
                let member_index = self.writer.leaf_counter.find_containing_member(ty, array, unit);
                let start = start + self.writer.leaf_counter.count_leaves_before(ty, member_index, CountUnit::Scalars);
                let array = array - self.writer.leaf_counter.count_leaves_before(ty, member_index, unit);
                self.collect_initializer_values(members[member_index as usize].ty, start, array, unit, values);
            }
            _ if unit == CountUnit::ComponentArrays => values.push(self.writer.scalars[(start + array) as usize]),
            _ => {
                let count = self.count_scalars(ty);
                values.extend(&self.writer.scalars[start as usize..][..count as usize]);
            }
        }
    }

    /// Returns whether `variable` is stored as a scalar instead of an array. vkd3d rejects a scalar `alloca` and an
    /// initialized scalar global, so this applies only to `groupshared` memory.
    fn has_scalar_storage(&self, variable: Variable) -> bool {
        variable.length == 1 && self.get_storage_class(variable.root) == Some(Storage::Workgroup)
    }

    /// Returns the storage of one array of `variable`, allocating it on first use.
    fn get_or_allocate_array(&mut self, variable: Variable, scalar: Scalar) -> Value {
        let key = (RootKey::new(self.function_id, variable.root), variable.array_index);
        if let Some(&cached) = self.writer.variables.arrays.get(&key) {
            return cached;
        }
        let element = get_register_type(get_storage_scalar(scalar));
        let is_scalar = self.has_scalar_storage(variable);
        let ty = if is_scalar { element } else { self.builder.module.types.get_array_type(element, variable.length) };
        let mut initializer = self.builder.module.get_null_value(ty);
        if !is_scalar
            && let Some(source) = variable.root.as_global().map(|global| &self.module.globals[global])
            && let Some(constant) = source.initializer.filter(|&value| !self.module.constants.is_zero(value))
        {
            let range = self.get_scalar_range(constant);
            let mut values = Vec::with_capacity(variable.length as usize);
            self.collect_initializer_values(source.ty, range.start, variable.array_index, variable.unit, &mut values);
            values
                .iter_mut()
                .for_each(|value| *value = self.builder.emit_conversion(scalar, get_storage_scalar(scalar), *value));
            initializer = self.builder.module.add_constant_aggregate(ty, &values);
        }
        let memory = self.allocate_variable(variable.root, ty, initializer);
        self.writer.variables.arrays.insert(key, memory);
        memory
    }

    /// Returns a pointer to the scalar `lvalue` in a variable or aggregate, and the containing array if it has no
    /// aliases. Returns `None` if a constant index is out of bounds.
    pub(super) fn emit_address(&mut self, lvalue: &LValue) -> Result<Option<(Value, Option<Value>)>> {
        let variable = match &lvalue.memory {
            Memory::Variable(variable) => *variable,
            Memory::Aggregate(aggregate) => {
                return Ok(self.emit_aggregate_address(aggregate, lvalue).map(|pointer| (pointer, None)));
            }
            _ => bail!(self.builder.get_span(), "pointer refers to storage that is not addressable in DXIL"),
        };
        let scalar = self.expect_scalar(lvalue.ty)?;
        let memory = self.get_or_allocate_array(variable, scalar);
        if self.has_scalar_storage(variable) {
            return Ok(Some((memory, Some(memory))));
        }
        let zero = self.builder.get_i32(0);
        let index = if variable.length == 1 { zero } else { lvalue.offset.emit_value(self.builder) };
        let operands = [memory, zero, index];
        if self.builder.get_constant_bits(operands[2]).is_some_and(|index| index >= variable.length.into()) {
            return Ok(None);
        }
        Ok(Some((
            self.builder.emit_element_pointer(get_register_type(get_storage_scalar(scalar)), &operands),
            Some(memory),
        )))
    }

    /// Returns the constant that a load of `lvalue` from the constant array `table` always produces, if any.
    fn fold_constant_load(&mut self, table: llvm::GlobalId, lvalue: &LValue) -> Option<Value> {
        let module = &self.builder.module;
        let table = &self.builder.module.globals[table];
        if !table.is_constant {
            return None;
        }
        let initializer = table.initializer?;
        match (module.get_constant_operands(initializer), lvalue.offset.dynamic) {
            ([], _) => {
                let element = module.types.get_element_type(table.ty);
                Some(self.builder.module.get_null_value(element))
            }
            (&[part], _) => Some(part),
            (parts, None) => parts.get(lvalue.offset.constant as usize).copied(),
            (parts, _) => parts.iter().all(|&part| part == parts[0]).then_some(parts[0]),
        }
    }

    pub(super) fn load_scalar(&mut self, lvalue: &LValue) -> Result<Value> {
        if let Some(object) = self.module.types.as_object(lvalue.ty) {
            return self.load_handle(lvalue, &object);
        }
        let scalar = self.expect_scalar(lvalue.ty)?;
        let Some((pointer, array)) = self.emit_address(lvalue)? else {
            return Ok(self.builder.get_constant(scalar, 0));
        };
        let global = array.and_then(Value::as_global);
        let is_constant = global.is_some_and(|id| self.builder.module.globals[id].is_constant);
        let reuse = if is_constant { Reuse::Always } else { self.builder.get_read_reuse(array) };
        let value = global
            .and_then(|id| self.fold_constant_load(id, lvalue))
            .unwrap_or_else(|| self.builder.emit_load(reuse, pointer));
        Ok(self.builder.emit_conversion(get_storage_scalar(scalar), scalar, value))
    }

    /// Stores `value`, which is a scalar, a handle or a native vector.
    pub(super) fn store_value(&mut self, lvalue: &LValue, value: Value) -> Result<()> {
        if let Some((pointer, array)) = self.emit_address(lvalue)? {
            let value = match lvalue.ty.get_scalar() {
                Some(scalar) => self.builder.emit_conversion(scalar, get_storage_scalar(scalar), value),
                None if self.builder.module.is_undef(value) => return Ok(()),
                None => value,
            };
            self.builder.emit_store(array, pointer, value);
        }
        Ok(())
    }
}
