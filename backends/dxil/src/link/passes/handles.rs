//! Resource handles. Until registers are assigned, the handle of a global resource is a placeholder: a `createHandle`
//! call whose range ID is the resource's index in the link, and whose index is relative to the resource array.

use super::rewrite::{Frame, Pass, rewrite_function};
use crate::bindings::UNBOUND;
use crate::builder::{Builder, Components};
use crate::link::import::{Importer, Source};
use crate::link::{LinkOptions, Result};
use crate::operations::{DxOp, find_dx_calls, get_dx_opcode};
use hlslc_ir::Stage;
use hlslc_llvm::{self as llvm, Attachment, BinaryOp, Body, GlobalId, Op, Type, TypeId, Types, Value};
use smallvec::smallvec;

const CBUFFER_ROW_BYTES: u32 = 16;

struct Placeholder {
    resource_index: usize,
    index: Value,
    is_non_uniform: bool,
}

/// Returns the result type and the operands of a placeholder call.
pub fn build_placeholder_call(
    builder: &mut Builder,
    resource_index: usize,
    index: Value,
    is_non_uniform: bool,
) -> (TypeId, Components) {
    let module = &mut builder.module;
    let arguments = [module.get_i8(0), module.get_i32(resource_index as u32), index, module.get_i1(is_non_uniform)];
    let (ty, operands) = builder.build_call_operands(DxOp::CreateHandle, Types::VOID, &arguments);
    (ty, Components::from_slice(&operands))
}

fn match_placeholder(module: &llvm::Module, body: &Body, value: Value) -> Option<Placeholder> {
    if get_dx_opcode(module, body, value) != Some(DxOp::CreateHandle) {
        return None;
    }
    let &[.., resource_index, index, is_non_uniform] = body.operands(value) else { return None };
    Some(Placeholder {
        resource_index: module.get_constant_bits(resource_index)? as usize,
        index,
        is_non_uniform: module.get_constant_bits(is_non_uniform)? != 0,
    })
}

/// Simplifies a call of `dx_op` with the result type `ty`, whose first argument may be a handle that is now known.
pub fn fold_call(importer: &mut Importer, body: &Body, dx_op: DxOp, ty: TypeId, arguments: &[Value]) -> Option<Value> {
    let module = &mut importer.builder.module;
    let &handle = arguments.first()?;
    match dx_op {
        DxOp::CreateHandleForLib | DxOp::AnnotateHandle => {
            matches!(get_dx_opcode(module, body, handle)?, DxOp::CreateHandle | DxOp::AnnotateHandle).then_some(handle)
        }
        // The validator rejects a constant row index that is out of bounds. Direct3D reads zeros there.
        DxOp::CBufferLoadLegacy => {
            let size = importer.resources.list[match_placeholder(module, body, handle)?.resource_index].resource.size;
            (module.get_constant_bits(arguments[1])? >= size.div_ceil(CBUFFER_ROW_BYTES).into())
                .then(|| module.get_null_value(ty))
        }
        _ => None,
    }
}

/// Marks the resources that `body` uses, and those whose counters it uses.
pub fn record_resource_uses(importer: &mut Importer, body: &Body) {
    let module = &importer.builder.module;
    for (call, dx_op) in find_dx_calls(module, body) {
        let is_counter_update = dx_op == DxOp::BufferUpdateCounter;
        if let Some(placeholder) =
            match_placeholder(module, body, if is_counter_update { body.operands(call)[2] } else { call })
        {
            let linked = &mut importer.resources.list[placeholder.resource_index];
            linked.is_used = true;
            linked.resource.has_counter |= is_counter_update;
        }
    }
}

/// Returns whether `body` has a resource handle that is not the result of a `dx.op` call, or stores a handle.
pub fn has_unresolved_handle(module: &llvm::Module, body: &Body) -> bool {
    let is_handle = |value| matches!(&module.types[body.get_value_type(module, value)], Type::Struct { name, .. } if &**name == "dx.types.Handle");
    let is_resolved = |value: Value| match body[value].op {
        Op::Call => get_dx_opcode(module, body, value).is_some(),
        Op::Load { .. } => {
            let root = super::addresses::Address::new(module, body, body.operands(value)[0]).root;
            root.as_global().is_some_and(|id| module.globals[id].initializer.is_none())
        }
        _ => false,
    };
    body.iter_instructions().any(|instruction| {
        let is_dx_call = get_dx_opcode(module, body, instruction).is_some();
        let mut handles = body
            .operands(instruction)
            .iter()
            .copied()
            .filter(|&operand| is_handle(operand) && !module.is_undef(operand));
        handles.any(|handle| !is_dx_call || !handle.is_instruction() || !is_resolved(handle))
    })
}

struct HandleLowering<'s, 'a> {
    importer: &'s mut Importer<'a>,
    body: Body,
    target: &'s LinkOptions,
}

/// Replaces the placeholders in `source` with the handles of the `target`, and raw buffer accesses that it lacks.
pub fn lower_handles(importer: &mut Importer, source: &Body, target: &LinkOptions) -> Result<Body> {
    let body = Body::new(&source.parameters, source.get_index_bounds().0);
    rewrite_function(HandleLowering { importer, body, target }, source)
}

impl HandleLowering<'_, '_> {
    fn emit_call(&mut self, dx_op: DxOp, overload: TypeId, arguments: &[Value]) -> Value {
        let (ty, operands) = self.importer.builder.build_call_operands(dx_op, overload, arguments);
        self.append(Op::Call, ty, &operands)
    }

    /// Returns the variable that represents the resource at `resource_index` in a library.
    fn get_or_create_symbol(&mut self, resource_index: usize) -> GlobalId {
        let linked = &self.importer.resources.list[resource_index];
        if let Some(cached) = linked.resource.symbol {
            return cached;
        }
        let (library, index) = linked.declarations[0];
        let length = if linked.resource.count == UNBOUND { 0 } else { linked.resource.count };
        let name = format!("\x01?{}", linked.resource.name);
        let declared_type = self.importer.import_type(
            Source::Reflection(library),
            self.importer.libraries[library].get_reflection().resource_types[index],
        );
        let name = self.importer.create_unique_name(&name);
        let builder = &mut self.importer.builder;
        let element = builder.module.types.strip_arrays(declared_type);
        let mut ty =
            if self.target.minor_version >= 6 { builder.get_signature_type(b'H', Types::VOID) } else { element };
        if element != declared_type {
            ty = builder.module.types.get_array_type(ty, length);
        }
        let symbol = builder.module.add_global(name, ty, 0);
        builder.module.globals[symbol].is_constant = true;
        builder.module.globals[symbol].alignment = 4;
        self.importer.resources.list[resource_index].resource.symbol = Some(symbol);
        symbol
    }

    fn emit_library_handle(&mut self, resource_index: usize, index: Value, is_non_uniform: bool) -> Value {
        let symbol = self.get_or_create_symbol(resource_index);
        let module = &mut self.importer.builder.module;
        let ty = module.types.strip_arrays(module.globals[symbol].ty);
        let mut pointer = Value::from(symbol);
        if ty != module.globals[symbol].ty {
            let operands = [pointer, module.get_i32(0), index];
            pointer = self.body.append_instruction(Op::ElementPointer, module.types.get_pointer_type(ty, 0), &operands);
            if is_non_uniform {
                let one = module.get_metadata_i32(1);
                self.body.attach_metadata(pointer, Attachment::NonUniform, module.add_metadata_tuple([one]));
            }
        }
        let resource = self.append(Op::Load { alignment: 4 }, ty, &[pointer]);
        self.emit_call(DxOp::CreateHandleForLib, ty, &[resource])
    }

    fn emit_handle(&mut self, Placeholder { resource_index, index, is_non_uniform }: Placeholder) -> Value {
        let resource = self.importer.resources.list[resource_index].resource.clone();
        let module = &mut self.importer.builder.module;
        let base = if self.target.stage == Stage::Library { 0 } else { resource.register };
        let index = match module.get_constant_bits(index) {
            // The validator rejects a constant index past the end, which inlining can produce in dead code.
            Some(bits) => {
                module.get_i32(if bits < resource.count.into() { base.wrapping_add(bits as u32) } else { base })
            }
            None if base == 0 => index,
            None => self.body.append_instruction(Op::Binary(BinaryOp::Add), Types::I32, &[index, module.get_i32(base)]),
        };
        let is_non_uniform = is_non_uniform && !index.is_constant();
        let flag = module.get_i1(is_non_uniform);
        let handle = if self.target.stage == Stage::Library {
            self.emit_library_handle(resource_index, index, is_non_uniform)
        } else if self.target.minor_version >= 6 {
            let fields = [resource.register, resource.compute_last_register(), resource.space, resource.class as u32];
            let binding = self.importer.builder.get_struct_constant(b'B', &fields);
            self.emit_call(DxOp::CreateHandleFromBinding, Types::VOID, &[binding, index, flag])
        } else {
            let arguments = [module.get_i8(resource.class as u8), module.get_i32(resource.id), index, flag];
            self.emit_call(DxOp::CreateHandle, Types::VOID, &arguments)
        };
        if self.target.minor_version < 6 {
            return handle;
        }
        let properties = self.importer.builder.get_struct_constant(b'P', &resource.encode_properties());
        self.emit_call(DxOp::AnnotateHandle, Types::VOID, &[handle, properties])
    }
}

impl Pass for HandleLowering<'_, '_> {
    fn get_output(&mut self) -> (&mut llvm::Module, &mut Body) {
        (&mut self.importer.builder.module, &mut self.body)
    }

    fn rewrite_instruction(&mut self, frame: &Frame, instruction: Value) -> Result<Components> {
        let operands = frame.map_scalars(self, frame.source.operands(instruction))?;
        let module = &self.importer.builder.module;
        if let Some(placeholder) = match_placeholder(module, frame.source, instruction) {
            let index = frame.map_scalar(self, placeholder.index)?;
            return Ok(smallvec![self.emit_handle(Placeholder { index, ..placeholder })]);
        }
        let dx_op = get_dx_opcode(module, frame.source, instruction);
        if let Some(dx_op @ (DxOp::RawBufferLoad | DxOp::RawBufferStore)) = dx_op
            && let Some(overload) = crate::operations::get_overload_type(module, frame.source, instruction, dx_op)
            && self.target.minor_version < if module.get_alignment(overload) == 8 { 3 } else { 2 }
        {
            // The older operations have a prefix of the same parameters. Validation rejects their 64-bit overloads.
            let older = if dx_op == DxOp::RawBufferLoad { DxOp::BufferLoad } else { DxOp::BufferStore };
            return Ok(smallvec![self.emit_call(older, overload, &operands[2..])]);
        }
        Ok(smallvec![frame.copy_instruction(self, instruction, frame.source[instruction].ty, &operands)?])
    }
}
