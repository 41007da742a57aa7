//! Splits vectors and aggregates into their leaves, which DXIL requires of everything but a library's interfaces.

use super::addresses::{AddressAnalysis, get_derivation};
use super::leaves::is_leaf;
use super::rewrite::{Frame, Pass, rewrite_body};
use crate::builder::Components;
use crate::link::import::Importer;
use crate::link::{LinkError, Result};
use crate::operations::{DxOp, get_dx_opcode};
use hlslc_llvm::{self as llvm, Body, FunctionId, Op, Predicate, Type, TypeId, Types, Value};
use hlslc_support::{Map, Set};
use smallvec::smallvec;

/// The state that all functions share.
#[derive(Default)]
pub(super) struct ModuleState {
    pub analysis: AddressAnalysis,
    pub escaping_globals: Set<Value>,
    /// The array that contains the leaves of each type of each global variable.
    pub global_arrays: Map<(Value, TypeId), Value>,
    /// Whether static variables may become local variables, because no other function can observe them.
    pub localizes_statics: bool,
}

pub(super) struct Scalarizer<'s, 'a> {
    pub importer: &'s mut Importer<'a>,
    pub state: &'s mut ModuleState,
    pub body: Body,
    pub escaping_locals: Set<Value>,
    pub local_arrays: Map<(Value, TypeId), Value>,
}

pub fn scalarize_functions(
    importer: &mut Importer,
    functions: &mut [(FunctionId, Body)],
    is_library: bool,
) -> Result<()> {
    let mut state = ModuleState { localizes_statics: !is_library, ..ModuleState::default() };
    let module = &importer.builder.module;
    let escaping: Vec<_> =
        functions.iter().map(|(_, body)| state.analysis.find_escaping_variables(module, body)).collect();
    state.escaping_globals.extend(escaping.iter().flatten().filter(|root| root.as_global().is_some()));
    // Drivers recognize these variables by name.
    let reserved = module.globals.iter().filter(|(_, global)| global.name.starts_with("dx."));
    state.escaping_globals.extend(reserved.map(|(id, _)| Value::from(id)));

    for ((_, source), escaping_locals) in functions.iter_mut().zip(escaping) {
        let body = Body::new(&source.parameters, source.get_index_bounds().0);
        let mut scalarizer =
            Scalarizer { importer, state: &mut state, body, escaping_locals, local_arrays: Map::default() };
        let arguments =
            (0..source.parameters.len()).map(|index| scalarizer.unpack_value(Value::from_argument_index(index)));
        let arguments = arguments.collect::<Result<_>>()?;
        rewrite_body(&mut scalarizer, source, arguments)?;
        *source = scalarizer.body;
    }
    Ok(())
}

impl Scalarizer<'_, '_> {
    pub fn get_module(&self) -> &llvm::Module {
        &self.importer.builder.module
    }

    pub fn get_i32(&mut self, number: u32) -> Value {
        self.importer.builder.module.get_i32(number)
    }

    /// Splits `value`, an argument or the result of a call.
    fn unpack_value(&mut self, value: Value) -> Result<Components> {
        let ty = self.get_output_type(value);
        match self.get_module().types[ty] {
            _ if is_leaf(&self.get_module().types, ty) => Ok(smallvec![value]),
            Type::Vector { element, length } => {
                let extract = |index| {
                    let index = self.get_i32(index);
                    self.append(Op::ExtractElement, element, &[value, index])
                };
                Ok((0..length).map(extract).collect())
            }
            // The validator allows access to the members of an aggregate only through memory.
            _ => {
                let temporary = self.add_alloca(ty);
                self.emit_store(temporary, value);
                let pointers = self.emit_leaf_pointers(temporary)?;
                Ok(pointers.into_iter().map(|pointer| self.emit_load(pointer)).collect())
            }
        }
    }

    /// Reassembles `operand`, an argument or a returned value.
    fn pack_operand(&mut self, frame: &Frame, operand: Value) -> Result<Value> {
        let ty = frame.source.get_value_type(self.get_module(), operand);
        if is_leaf(&self.get_module().types, ty) {
            return frame.map_scalar(self, operand);
        }
        let components = self.map_aggregate(frame, operand)?;
        if let Type::Vector { .. } = self.get_module().types[ty] {
            let mut vector = self.importer.builder.module.get_undef(ty);
            for (index, component) in (0..).zip(components) {
                let index = self.get_i32(index);
                vector = self.append(Op::InsertElement, ty, &[vector, component, index]);
            }
            return Ok(vector);
        }
        let temporary = self.add_alloca(ty);
        for (pointer, component) in self.emit_leaf_pointers(temporary)?.into_iter().zip(components) {
            self.emit_store(pointer, component);
        }
        Ok(self.emit_load(temporary))
    }

    /// Maps `operand`, and checks that it has one component for each leaf of its type. A loaded resource does not.
    pub fn map_aggregate(&mut self, frame: &Frame, operand: Value) -> Result<Components> {
        let components = frame.map_operand(self, operand)?;
        let module = &self.importer.builder.module;
        let leaves = self
            .state
            .analysis
            .leaf_counter
            .collect_leaves(&module.types, frame.source.get_value_type(module, operand))?;
        if !components
            .iter()
            .map(|&component| self.body.get_value_type(module, component))
            .eq(leaves.iter().map(|leaf| leaf.ty))
        {
            return Err(LinkError::Unsupported("a copy of a resource that is not a handle".into()));
        }
        Ok(components)
    }

    fn rewrite_call(&mut self, frame: &Frame, call: Value) -> Result<Components> {
        let operands = frame.source.operands(call);
        if get_dx_opcode(self.get_module(), frame.source, call) == Some(DxOp::CreateHandleForLib) {
            // The load of the resource variable is already mapped to a handle, regardless of the variable's type.
            let resource = frame.map_scalar(self, operands[2])?;
            let handle_type = frame.source[call].ty;
            if self.get_output_type(resource) != handle_type {
                return Err(LinkError::Unsupported("a copy of a resource that is not a handle".into()));
            }
            let (ty, operands) =
                self.importer.builder.build_call_operands(DxOp::CreateHandleForLib, handle_type, &[resource]);
            return Ok(smallvec![self.append(Op::Call, ty, &operands)]);
        }
        let operands: Components =
            operands.iter().map(|&operand| self.pack_operand(frame, operand)).collect::<Result<_>>()?;
        let result = frame.copy_instruction(self, call, frame.source[call].ty, &operands)?;
        self.unpack_value(result)
    }

    /// Applies `instruction` to each component. The scalar condition of a `select` applies to all of them.
    fn rewrite_component_wise(&mut self, frame: &Frame, instruction: Value) -> Result<Components> {
        let operands = frame.source.operands(instruction).iter().map(|&operand| self.map_aggregate(frame, operand));
        let operands: Vec<_> = operands.collect::<Result<_>>()?;
        let leaves = self
            .state
            .analysis
            .leaf_counter
            .collect_leaves(&self.importer.builder.module.types, frame.source[instruction].ty)?;
        if operands.last().is_some_and(|last| last.len() != leaves.len()) {
            return Err(LinkError::Unsupported("a cast that changes the length of a vector".into()));
        }
        let mut components = Components::new();
        for (index, leaf) in leaves.iter().enumerate() {
            let scalars: Components = operands.iter().map(|operand| operand[index.min(operand.len() - 1)]).collect();
            components.push(frame.copy_instruction(self, instruction, leaf.ty, &scalars)?);
        }
        Ok(components)
    }

    /// Returns `if_equal` if the integer `index` equals `number`, or else `otherwise`.
    fn select_by_index(&mut self, index: Value, number: usize, if_equal: Value, otherwise: Value) -> Value {
        if let Some(bits) = self.get_module().get_constant_bits(index) {
            return if bits == number as u64 { if_equal } else { otherwise };
        }
        let index_type = self.get_output_type(index);
        let number = self.importer.builder.module.get_scalar_constant(index_type, number as u64);
        let is_equal = self.append(Op::Compare(Predicate::Eq), Types::I1, &[index, number]);
        let ty = self.get_output_type(if_equal);
        self.append(Op::Select, ty, &[is_equal, if_equal, otherwise])
    }

    fn rewrite_vector_instruction(&mut self, frame: &Frame, instruction: Value) -> Result<Components> {
        let operands = frame.source.operands(instruction);
        let mut components = self.map_aggregate(frame, operands[0])?;
        match frame.source[instruction].op {
            Op::ExtractElement => {
                let index = frame.map_scalar(self, operands[1])?;
                let candidates = components.iter().enumerate().skip(1);
                Ok(smallvec![candidates.fold(components[0], |selected, (number, &component)| {
                    self.select_by_index(index, number, component, selected)
                })])
            }
            Op::InsertElement => {
                let inserted = frame.map_scalar(self, operands[1])?;
                let index = frame.map_scalar(self, operands[2])?;
                for (number, component) in components.iter_mut().enumerate() {
                    *component = self.select_by_index(index, number, inserted, *component);
                }
                Ok(components)
            }
            _ => {
                components.extend(self.map_aggregate(frame, operands[1])?);
                let mask = frame.map_operand(self, operands[2])?;
                let select = |index| components.get(self.get_module().get_constant_bits(index)? as usize).copied();
                mask.into_iter()
                    .map(select)
                    .collect::<Option<_>>()
                    .ok_or(LinkError::new_malformed("shufflevector mask"))
            }
        }
    }

    /// Rewrites an `extractvalue` or `insertvalue` of the member at `index` of an aggregate that is split.
    fn rewrite_member_access(&mut self, frame: &Frame, operands: &[Value], index: u32) -> Result<Components> {
        let mut components = self.map_aggregate(frame, operands[0])?;
        let module = &self.importer.builder.module;
        let ty = frame.source.get_value_type(module, operands[0]);
        let [start, end] = [index, index + 1]
            .map(|index| self.state.analysis.leaf_counter.count_leaves_before(&module.types, ty, index, None) as usize);
        let Some(&inserted) = operands.get(1) else { return Ok(Components::from_slice(&components[start..end])) };
        components[start..end].copy_from_slice(&self.map_aggregate(frame, inserted)?);
        Ok(components)
    }
}

impl Pass for Scalarizer<'_, '_> {
    fn get_output(&mut self) -> (&mut llvm::Module, &mut Body) {
        (&mut self.importer.builder.module, &mut self.body)
    }

    fn map_constant(&mut self, value: Value) -> Result<Components> {
        Ok(self.state.analysis.leaf_counter.split_constant(&mut self.importer.builder.module, value)?.into())
    }

    fn rewrite_instruction(&mut self, frame: &Frame, instruction: Value) -> Result<Components> {
        let llvm::Instruction { op, ty, .. } = frame.source[instruction];
        let operands = frame.source.operands(instruction);
        let module = self.get_module();
        let is_address = matches!(op, Op::Alloca { .. }) || get_derivation(module, frame.source, instruction).is_some();
        match op {
            // The address is computed where it is used.
            _ if is_address && self.is_split(frame, instruction) => Ok(Components::new()),
            Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) | Op::CompareExchange => {
                self.rewrite_memory_access(frame, instruction)
            }
            Op::Call => self.rewrite_call(frame, instruction),
            Op::Binary(_) | Op::Compare(_) | Op::Cast(_) | Op::Select => {
                self.rewrite_component_wise(frame, instruction)
            }
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => {
                self.rewrite_vector_instruction(frame, instruction)
            }
            Op::ExtractValue(index) | Op::InsertValue(index)
                if !is_leaf(&module.types, frame.source.get_value_type(module, operands[0])) =>
            {
                self.rewrite_member_access(frame, operands, index.into())
            }
            _ => {
                let operands: Components =
                    operands.iter().map(|&operand| self.pack_operand(frame, operand)).collect::<Result<_>>()?;
                let copy = frame.copy_instruction(self, instruction, ty, &operands)?;
                self.unpack_value(copy)
            }
        }
    }
}
