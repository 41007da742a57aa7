//! Scalarizes memory accesses. A variable becomes a one-dimensional array for each type of its leaves, unless its
//! address escapes. A load of a resource variable becomes a handle.

use super::addresses::{AccessPath, Address, Step};
use super::handles;
use super::leaves::is_leaf;
use super::rewrite::{Frame, Pass};
use super::scalarize::Scalarizer;
use crate::builder::Components;
use crate::link::{LinkError, Result};
use hlslc_llvm::{
    self as llvm, Attachment, BinaryOp, Body, CastOp, Constant, GlobalId, Op, Type, TypeId, Types, Value,
};
use hlslc_support::{Map, limits};
use smallvec::smallvec;

/// Maximum length of an array of a static variable that becomes a local variable. Each element needs an initial store.
const MAX_LOCALIZED_LENGTH: u32 = 256;

impl Scalarizer<'_, '_> {
    /// Returns whether `pointer` points into a resource variable or a variable that is split into arrays.
    pub fn is_split(&self, frame: &Frame, pointer: Value) -> bool {
        let root = Address::new(self.get_module(), frame.source, pointer).root;
        if root.as_global().is_some() {
            return !self.state.escaping_globals.contains(&root);
        }
        root.is_instruction()
            && matches!(frame.source[root].op, Op::Alloca { .. })
            && !self.escaping_locals.contains(&root)
    }

    fn get_pointee_type(&mut self, pointer: Value) -> TypeId {
        let ty = self.get_output_type(pointer);
        self.get_module().types.get_element_type(ty)
    }

    pub fn emit_load(&mut self, pointer: Value) -> Value {
        let ty = self.get_pointee_type(pointer);
        self.append(Op::Load { alignment: self.get_module().get_alignment(ty) }, ty, &[pointer])
    }

    pub fn emit_store(&mut self, pointer: Value, value: Value) {
        let ty = self.get_pointee_type(pointer);
        self.append(Op::Store { alignment: self.get_module().get_alignment(ty) }, Types::VOID, &[pointer, value]);
    }

    /// Returns the type of a pointer to `pointee` in the address space of `base`.
    fn get_pointer_type(&mut self, base: Value, pointee: TypeId) -> TypeId {
        let base_type = self.get_output_type(base);
        let types = &mut self.importer.builder.module.types;
        types.get_pointer_type(pointee, types.get_address_space(base_type))
    }

    fn emit_element_pointer(&mut self, base: Value, indices: &[Value], pointee: TypeId) -> Value {
        let ty = self.get_pointer_type(base, pointee);
        let zero = self.get_i32(0);
        self.append(Op::ElementPointer, ty, &[&[base, zero], indices].concat())
    }

    /// Returns a pointer to each leaf of the unsplit memory at `pointer`.
    pub fn emit_leaf_pointers(&mut self, pointer: Value) -> Result<Components> {
        let ty = self.get_pointee_type(pointer);
        if is_leaf(&self.get_module().types, ty) {
            return Ok(smallvec![pointer]);
        }
        let mut pointers = Components::new();
        for leaf in self.state.analysis.leaf_counter.collect_leaves(&self.importer.builder.module.types, ty)? {
            let indices: Components = leaf.path.iter().map(|&index| self.get_i32(index)).collect();
            pointers.push(self.emit_element_pointer(pointer, &indices, leaf.ty));
        }
        Ok(pointers)
    }

    /// Emits `sum + index * stride` as a 32-bit integer. The simplifier removes the identities.
    fn emit_scaled_addition(&mut self, frame: &Frame, sum: Value, index: Value, stride: u32) -> Result<Value> {
        let mut index = frame.map_scalar(self, index)?;
        let ty = self.get_output_type(index);
        match self.get_module().types[ty] {
            Type::Int(32) => {}
            Type::Int(width) => {
                index =
                    self.append(Op::Cast(if width > 32 { CastOp::Trunc } else { CastOp::SExt }), Types::I32, &[index])
            }
            _ => return Err(LinkError::new_malformed("index type")),
        }
        let stride = self.get_i32(stride);
        let product = self.append(Op::Binary(BinaryOp::Mul), Types::I32, &[index, stride]);
        Ok(self.append(Op::Binary(BinaryOp::Add), Types::I32, &[sum, product]))
    }

    /// Emits the number of leaves of `leaf_type` that precede the end of `path` in its variable.
    fn emit_leaf_offset(&mut self, frame: &Frame, path: &AccessPath, leaf_type: TypeId) -> Result<Value> {
        let mut offset = self.get_i32(0);
        for &step in &path.steps {
            let counter = &mut self.state.analysis.leaf_counter;
            let module = &mut self.importer.builder.module;
            let (index, stride) = match step {
                Step::Element { index, .. } if module.get_constant_bits(index) == Some(0) => continue,
                Step::Element { element, index } => {
                    (index, counter.count_leaves(&module.types, element, Some(leaf_type)))
                }
                Step::Field { parent, index } => {
                    (module.get_i32(1), counter.count_leaves_before(&module.types, parent, index, Some(leaf_type)))
                }
            };
            offset = self.emit_scaled_addition(frame, offset, index, stride)?;
        }
        Ok(offset)
    }

    /// Returns a pointer to each leaf at the end of `path` in the split variable `root`.
    fn emit_split_pointers(&mut self, frame: &Frame, root: Value, path: &AccessPath) -> Result<Components> {
        // For each leaf type: the offset of the first leaf, and the number of leaves so far.
        let mut offsets = Map::<TypeId, (Value, u32)>::default();
        let mut pointers = Components::new();
        for leaf in
            self.state.analysis.leaf_counter.collect_leaves(&self.importer.builder.module.types, path.stored_type)?
        {
            let (start, count) = match offsets.get(&leaf.ty) {
                Some(&cached) => cached,
                None => (self.emit_leaf_offset(frame, path, leaf.ty)?, 0),
            };
            offsets.insert(leaf.ty, (start, count + 1));
            let count = self.get_i32(count);
            let index = self.append(Op::Binary(BinaryOp::Add), Types::I32, &[start, count]);
            let array = self.get_or_create_array(frame, root, leaf.ty)?;
            pointers.push(self.emit_element_pointer(array, &[index], leaf.ty));
        }
        Ok(pointers)
    }

    /// Returns the array of the leaves of `leaf_type` in the variable `root`.
    fn get_or_create_array(&mut self, frame: &Frame, root: Value, leaf_type: TypeId) -> Result<Value> {
        let key = (root, leaf_type);
        if let Some(&cached) = self.local_arrays.get(&key).or(self.state.global_arrays.get(&key)) {
            return Ok(cached);
        }
        let module = &mut self.importer.builder.module;
        let variable_type = module.types.get_element_type(frame.source.get_value_type(module, root));
        let length = self.state.analysis.leaf_counter.count_leaves(&module.types, variable_type, Some(leaf_type));
        if u64::from(length) > limits::MAX_TYPE_SCALARS {
            return Err(LinkError::LimitExceeded {
                quantity: "scalar count of a variable",
                actual: u64::from(length),
                limit: limits::MAX_TYPE_SCALARS,
            });
        }
        let ty = module.types.get_array_type(leaf_type, length);
        let Some(id) = root.as_global() else {
            let array = self.add_alloca(ty);
            self.local_arrays.insert(key, array);
            return Ok(array);
        };
        let initializer = self.split_initializer(id, ty)?;
        let module = &mut self.importer.builder.module;
        let original = module.globals[id].clone();
        let space = module.types.get_address_space(original.pointer_type);
        if self.state.localizes_statics && space == 0 && !original.is_constant && length <= MAX_LOCALIZED_LENGTH {
            let array = self.add_initialized_alloca(initializer)?;
            self.local_arrays.insert(key, array);
            return Ok(array);
        }
        let pointer_type = module.types.get_pointer_type(ty, space);
        let alignment = module.get_alignment(ty);
        let name = self.importer.create_unique_name(&original.name);
        let array = llvm::Global { name, ty, pointer_type, initializer: Some(initializer), alignment, ..original };
        let array = self.importer.builder.module.globals.add(array).into();
        self.state.global_arrays.insert(key, array);
        Ok(array)
    }

    /// Returns the initializer of the array of type `ty` that is split from the variable `id`.
    fn split_initializer(&mut self, id: GlobalId, ty: TypeId) -> Result<Value> {
        let module = &mut self.importer.builder.module;
        let initializer = module.globals[id].initializer.ok_or_else(|| {
            LinkError::new_invalid_value("store to a resource variable", format!("'{}'", module.globals[id].name))
        })?;
        Ok(match module.get_constant(initializer) {
            Some(Constant::Undef) => module.get_undef(ty),
            Some(Constant::Null) => module.get_null_value(ty),
            _ => {
                let mut elements = self.state.analysis.leaf_counter.split_constant(module, initializer)?;
                elements.retain(|&element| module.get_value_type(element) == module.types.get_element_type(ty));
                module.add_constant_aggregate(ty, &elements)
            }
        })
    }

    /// Adds a local array that has the value `initializer` at the start of the function.
    fn add_initialized_alloca(&mut self, initializer: Value) -> Result<Value> {
        let array = self.add_alloca(self.get_module().get_value_type(initializer));
        let module = &mut self.importer.builder.module;
        let mut previous = array;
        for (index, element) in (0..).zip(self.state.analysis.leaf_counter.split_constant(module, initializer)?) {
            let ty = module.get_value_type(element);
            let operands = [array, module.get_i32(0), module.get_i32(index)];
            let pointer = self.body.insert_instruction(
                Body::ENTRY,
                Some(previous),
                Op::ElementPointer,
                module.types.get_pointer_type(ty, 0),
                &operands,
            );
            let store = Op::Store { alignment: module.get_alignment(ty) };
            previous =
                self.body.insert_instruction(Body::ENTRY, Some(pointer), store, Types::VOID, &[pointer, element]);
        }
        Ok(array)
    }

    /// Emits the handle of the element at `path` of the linked resource at `resource_index`.
    fn emit_resource_load(
        &mut self,
        frame: &Frame,
        resource_index: usize,
        address: &Address,
        path: &AccessPath,
    ) -> Result<Value> {
        let mut index = self.get_i32(0);
        for &step in &path.steps {
            let Step::Element { mut element, index: step_index } = step else {
                return Err(LinkError::Unsupported(format!(
                    "access to a member of a resource variable ('{}')",
                    self.importer.resources.list[resource_index].resource.name
                )));
            };
            let mut stride = 1_u32;
            while let Type::Array { element: inner, length } = self.get_module().types[element] {
                stride = stride.wrapping_mul(length);
                element = inner;
            }
            index = self.emit_scaled_addition(frame, index, step_index, stride)?;
        }
        let is_non_uniform = address.chain.iter().any(|&pointer| frame.has_attachment(pointer, Attachment::NonUniform));
        let (ty, operands) =
            handles::build_placeholder_call(&mut self.importer.builder, resource_index, index, is_non_uniform);
        Ok(self.append(Op::Call, ty, &operands))
    }

    /// Converts `value` to `ty` with a bitcast, unless it already has that type.
    fn emit_bitcast(&mut self, value: Value, ty: TypeId) -> Value {
        if self.get_output_type(value) == ty { value } else { self.append(Op::Cast(CastOp::Bitcast), ty, &[value]) }
    }

    pub fn rewrite_memory_access(&mut self, frame: &Frame, instruction: Value) -> Result<Components> {
        let llvm::Instruction { op, ty, .. } = frame.source[instruction];
        let operands = frame.source.operands(instruction);
        let module = &self.importer.builder.module;
        let address = Address::new(module, frame.source, operands[0]);
        let resource_index =
            address.root.as_global().and_then(|id| self.importer.resources.indices_by_variable.get(&id).copied());
        let path = if self.is_split(frame, operands[0]) {
            self.state.analysis.compute_path(module, frame.source, &address)
        } else {
            None
        };
        let pointers = match (&path, resource_index, op) {
            (Some(path), Some(index), Op::Load { .. }) => {
                return Ok(smallvec![self.emit_resource_load(frame, index, &address, path)?]);
            }
            (_, Some(index), _) => {
                let name = &self.importer.resources.list[index].resource.name;
                return Err(LinkError::Unsupported(format!(
                    "this use of the address of a resource variable ('{name}')"
                )));
            }
            (Some(path), ..) => self.emit_split_pointers(frame, address.root, path)?,
            (None, ..) => {
                let pointer = frame.map_scalar(self, operands[0])?;
                self.emit_leaf_pointers(pointer)?
            }
        };
        match op {
            Op::Load { .. } => {
                let mut components: Components = pointers.into_iter().map(|pointer| self.emit_load(pointer)).collect();
                if is_leaf(&self.get_module().types, ty) {
                    components[0] = self.emit_bitcast(components[0], ty);
                }
                Ok(components)
            }
            Op::Store { .. } => {
                for (pointer, component) in pointers.into_iter().zip(self.map_aggregate(frame, operands[1])?) {
                    let stored_type = self.get_pointee_type(pointer);
                    let component = self.emit_bitcast(component, stored_type);
                    self.emit_store(pointer, component);
                }
                Ok(Components::new())
            }
            _ => {
                let mut values = frame.map_scalars(self, &operands[1..])?;
                let operand_type = self.get_output_type(values[0]);
                let pointer_type = self.get_pointer_type(pointers[0], operand_type);
                values.insert(0, self.emit_bitcast(pointers[0], pointer_type));
                Ok(smallvec![frame.copy_instruction(self, instruction, ty, &values)?])
            }
        }
    }
}
