//! Resource handles. They are created before register allocation and patched once the live resources have registers.

use super::usage::{RootKey, get_handle_source};
use super::{FunctionContext, LoweringResult, ModuleWriter, wrap_scalar_result};
use crate::bindings::{RegisterRange, UNBOUND, get_resource_type};
use crate::builder::{Builder, Reuse};
use crate::kinds;
use crate::operations::DxOp;
use hlslc_ir::{self as ir, Access, Flags, GlobalId, Object, ObjectKind, Op, RegisterClass, Stage, Type, view};
use hlslc_llvm::{self as llvm, Attachment, BinaryOp, Block, Body, Linkage, Types, Value};
use hlslc_support::{Map, Result, bail, ensure};

#[derive(Default)]
pub struct Handles {
    /// The function's handles with a constant index, which are created in the prologue.
    constant_handles: Map<(GlobalId, u32), Value>,
    /// The function's calls that create a handle for a global.
    calls: Map<Value, GlobalId>,
}

/// A call that creates a handle for a global, and its position in the body.
pub struct HandleSite {
    pub global: GlobalId,
    call: Value,
    block: Block,
    previous: Option<Value>,
}

impl FunctionContext<'_, '_> {
    /// Returns the handle in `operand`, or an error if it is uninitialized or its records are complete.
    pub(super) fn get_handle(&mut self, operand: ir::Value) -> Result<Value> {
        let handle = self.get_first_component(operand);
        ensure!(
            !self.builder.module.is_undef(handle),
            self.builder.get_span(),
            "use of uninitialized resource variable"
        );
        let is_complete = self
            .control_flow
            .completed_records
            .get(&handle)
            .is_some_and(|&block| self.builder.dominates_current_block(block));
        ensure!(!is_complete, self.builder.get_span(), "node output records cannot be used after 'OutputComplete'");
        Ok(handle)
    }

    pub(super) fn get_object_type(&self, handle: ir::Value) -> Result<Object> {
        match self.module.types.as_object(self.get_type(handle)) {
            Some(object) => Ok(object),
            None => bail!(self.builder.get_span(), "operand must have a resource type"),
        }
    }

    /// Returns the scope in which a read of the resource `object` can be reused.
    pub(super) fn get_resource_reuse(&self, object: &Object) -> Reuse {
        if object.access == Access::Read { Reuse::Always } else { self.builder.get_read_reuse(None) }
    }

    fn has_counter(&self, object: &Object, source: ir::Value) -> bool {
        self.writer.usage.has_counter(object, RootKey::new(self.function_id, source))
    }

    /// Returns the resource properties constant for `annotateHandle`.
    fn get_resource_properties(&mut self, object: &Object, has_counter: bool) -> Value {
        use ObjectKind::*;
        let bits = [
            object.get_register_class() == RegisterClass::UnorderedAccess,
            object.access == Access::RasterizerOrdered,
            object.globally_coherent,
            has_counter || object.kind == ComparisonSampler,
            object.reorder_coherent,
        ];
        let mut basic_properties =
            (12..).zip(bits).fold(kinds::ResourceKind::from_object(object) as u32, |all, (position, bit)| {
                all | u32::from(bit) << position
            });
        let kind_properties = match object.kind {
            StructuredBuffer | AppendBuffer | ConsumeBuffer => {
                let layout =
                    self.writer.buffer_layouts.get_layout(&self.module.types, object.element, object.row_major);
                basic_properties |= layout.align.max(1).ilog2() << 8;
                kinds::compute_buffer_size(self.module, object)
            }
            ConstantBuffer | TextureBuffer => kinds::compute_buffer_size(self.module, object),
            FeedbackTexture2D | FeedbackTexture2DArray => object.count,
            ByteAddressBuffer | Sampler | ComparisonSampler | AccelerationStructure => 0,
            _ => {
                let component = kinds::get_element_component_type(&self.module.types, object) as u32;
                component | self.count_scalars(object.element) << 8 | object.count << 16
            }
        };
        self.builder.get_struct_constant(b'P', &[basic_properties, kind_properties])
    }

    /// Emits a call of `dx_op` in the prologue if `is_invariant`, or else at the insertion point.
    fn emit_handle_call(
        &mut self,
        is_invariant: bool,
        dx_op: DxOp,
        overload: llvm::TypeId,
        arguments: &[Value],
    ) -> Value {
        let (ty, operands) = self.builder.build_call_operands(dx_op, overload, arguments);
        self.emit_handle_instruction(is_invariant, llvm::Op::Call, ty, &operands)
    }

    fn emit_handle_instruction(
        &mut self,
        is_invariant: bool,
        op: llvm::Op,
        ty: llvm::TypeId,
        operands: &[Value],
    ) -> Value {
        if is_invariant {
            self.builder.append_to_prologue(op, ty, operands)
        } else {
            self.builder.emit_pure(op, ty, operands)
        }
    }

    fn emit_library_handle(&mut self, global: GlobalId, count: u32, index: Value, is_non_uniform: bool) -> Value {
        let symbol = self.writer.get_or_create_symbol(self.builder, global, count);
        let is_invariant = index.is_constant();
        let mut pointer = Value::from(symbol);
        let symbol_type = self.builder.module.globals[symbol].ty;
        let ty = self.builder.module.types.get_element_type(symbol_type);
        if ty != symbol_type {
            let zero = self.builder.get_i32(0);
            pointer = self.builder.emit_element_pointer(ty, &[pointer, zero, index]);
            if is_non_uniform {
                let one = self.builder.module.get_metadata_i32(1);
                let node = self.builder.module.add_metadata_tuple([one]);
                self.builder
                    .body
                    .attachments
                    .retain(|attachment| (attachment.0, attachment.1) != (pointer, Attachment::NonUniform));
                self.builder.body.attach_metadata(pointer, Attachment::NonUniform, node);
            }
        }
        let resource = self.emit_handle_instruction(is_invariant, llvm::Op::Load { alignment: 4 }, ty, &[pointer]);
        self.emit_handle_call(is_invariant, DxOp::CreateHandleForLib, ty, &[resource])
    }

    fn emit_global_handle(
        &mut self,
        source: ir::Value,
        index: Option<ir::Value>,
        is_non_uniform: bool,
    ) -> Result<Value> {
        let resource = source.as_global().and_then(|global| Some((global, get_resource_type(self.module, global)?)));
        let Some((global, (object, count))) = resource else {
            bail!(self.builder.get_span(), "handle operand is not a global resource")
        };
        let index = self.get_u32_operand_or_zero(index);
        // The validator rejects a constant index past the end, which unrolling can produce in code that never executes.
        let constant_index =
            self.builder.get_constant_bits(index).map(|bits| if bits < count.into() { bits as u32 } else { 0 });
        let index = constant_index.map_or(index, |index| self.builder.get_i32(index));
        let cache_key = constant_index.map(|index| (global, index));
        if let Some(&cached) = cache_key.and_then(|key| self.handles.constant_handles.get(&key)) {
            return Ok(cached);
        }
        let is_invariant = cache_key.is_some();
        let is_non_uniform = is_non_uniform && cache_key.is_none();
        // Until `bind_handles` runs, the call identifies its resource by the index of the global.
        let class = object.get_register_class() as u32;
        let global_index = global.index() as u32;
        let flag = self.builder.module.get_i1(is_non_uniform);
        let mut handle = if self.module.stage == Stage::Library {
            self.emit_library_handle(global, count, index, is_non_uniform)
        } else if self.supports_shader_model(6) {
            let binding = self.builder.get_struct_constant(b'B', &[global_index, 0, 0, class]);
            self.emit_handle_call(is_invariant, DxOp::CreateHandleFromBinding, Types::VOID, &[binding, index, flag])
        } else {
            let arguments = [self.builder.get_i32(class), self.builder.get_i32(global_index), index, flag];
            self.emit_handle_call(is_invariant, DxOp::CreateHandle, Types::VOID, &arguments)
        };
        self.handles.calls.insert(handle, global);
        if self.supports_shader_model(6) {
            let properties = self.get_resource_properties(&object, self.has_counter(&object, source));
            handle = self.emit_handle_call(is_invariant, DxOp::AnnotateHandle, Types::VOID, &[handle, properties]);
        }
        self.handles.constant_handles.extend(cache_key.map(|key| (key, handle)));
        Ok(handle)
    }

    /// Loads the handle of a resource of type `object` from `lvalue`, which is part of a parameter or an argument.
    pub(super) fn load_handle(&mut self, lvalue: &super::lvalue::LValue, object: &Object) -> Result<Value> {
        let Some((pointer, _)) = self.emit_address(lvalue)? else { return Ok(self.builder.get_undef()) };
        let resource = self.builder.emit_load(self.builder.get_read_reuse(None), pointer);
        let handle =
            self.emit_handle_call(false, DxOp::CreateHandleForLib, self.builder.get_type(resource), &[resource]);
        let properties = self.get_resource_properties(object, false);
        Ok(self.emit_handle_call(false, DxOp::AnnotateHandle, Types::VOID, &[handle, properties]))
    }

    pub(super) fn lower_handle_op(&mut self, op: Op, _: Type, operands: &[ir::Value]) -> LoweringResult {
        let result = ir::Value::from_inst(self.inst_index);
        let is_non_uniform = self.function.insts[self.inst_index].flags.contains(Flags::NON_UNIFORM);
        wrap_scalar_result(match op {
            Op::Handle => {
                let view::Handle { global, index } = view::Handle::new(operands);
                self.emit_global_handle(global, index, is_non_uniform)?
            }
            Op::HeapHandle => {
                let object = self.get_object_type(result)?;
                let index = self.get_u32_operand(view::HeapHandle::new(operands).index);
                let flags =
                    [object.get_register_class() == RegisterClass::Sampler, is_non_uniform && !index.is_constant()];
                let [is_sampler, is_non_uniform] = flags.map(|flag| self.builder.module.get_i1(flag));
                let handle = self.emit_handle_call(
                    false,
                    DxOp::CreateHandleFromHeap,
                    Types::VOID,
                    &[index, is_sampler, is_non_uniform],
                );
                let has_counter = self.has_counter(&object, get_handle_source(self.function, result));
                let properties = self.get_resource_properties(&object, has_counter);
                self.emit_handle_call(false, DxOp::AnnotateHandle, Types::VOID, &[handle, properties])
            }
            Op::IncrementCounter | Op::DecrementCounter => {
                let arguments = [
                    self.get_handle(view::Object::new(operands).handle)?,
                    self.builder.get_i32(if op == Op::IncrementCounter { 1 } else { !0 }),
                ];
                self.builder.emit_call(DxOp::BufferUpdateCounter, Types::VOID, &arguments)
            }
            _ => return Ok(None),
        })
    }

    /// Returns the handle creation calls that remain in the finished `body`.
    pub(super) fn collect_live_handles(&self, body: &Body) -> Vec<HandleSite> {
        let mut sites = Vec::with_capacity(self.handles.calls.len());
        for &block in body.blocks() {
            let mut previous = None;
            for call in body.iter_block_instructions(block) {
                if body[call].op == llvm::Op::Call
                    && let Some(&global) = self.handles.calls.get(&call)
                {
                    sites.push(HandleSite { global, call, block, previous });
                }
                previous = Some(call);
            }
        }
        sites
    }
}

impl ModuleWriter<'_> {
    /// Returns the variable that represents `global` in a library. It stays internal, and is omitted, unless it is
    /// used.
    fn get_or_create_symbol(&mut self, builder: &mut Builder, global: GlobalId, count: u32) -> llvm::GlobalId {
        if let Some(&cached) = self.resource_symbols.get(&global) {
            return cached;
        }
        let source = &self.module.globals[global];
        let mut ty = if self.module.model.0 >= 6 {
            builder.get_signature_type(b'H', Types::VOID)
        } else {
            self.type_converter.convert_resource_type(self.module, &mut builder.module, global)
        };
        while let llvm::Type::Array { element, .. } = builder.module.types[ty] {
            ty = element;
        }
        if self.module.types.as_object(source.ty).is_none() {
            ty = builder.module.types.get_array_type(ty, if count == UNBOUND { 0 } else { count });
        }
        let id = self.add_global(builder, &self.module.names[source.name], ty, 0);
        let symbol = &mut builder.module.globals[id];
        (symbol.linkage, symbol.is_constant, symbol.alignment) = (Linkage::Internal, true, 4);
        self.resource_symbols.insert(global, id);
        id
    }

    /// Sets the `has_counter` and `symbol` fields of `resources`, which are known only after translation.
    pub(super) fn finalize_resources(&mut self, builder: &mut Builder, resources: &mut [RegisterRange]) {
        for resource in resources {
            let object = get_resource_type(self.module, resource.global);
            let root = RootKey::from_global(resource.global);
            resource.has_counter = object.is_some_and(|(object, _)| self.usage.has_counter(&object, root));
            resource.symbol = self.resource_symbols.get(&resource.global).copied();
            if let Some(symbol) = resource.symbol {
                builder.module.globals[symbol].linkage = Linkage::External;
            }
        }
    }

    /// Patches the assigned registers into the calls at `sites`. The index operand is relative to the register space,
    /// not to the array.
    pub(super) fn bind_handles(
        &mut self,
        builder: &mut Builder,
        body: &mut Body,
        sites: &[HandleSite],
        resources: &Map<GlobalId, &RegisterRange>,
    ) {
        if self.module.stage == Stage::Library {
            return;
        }
        for site in sites {
            let &RegisterRange { id, space, register, count, .. } = resources[&site.global];
            let (range_operand, range) = if self.module.model.0 >= 6 {
                let class = get_resource_type(self.module, site.global)
                    .map_or(0, |(object, _)| object.get_register_class() as u32);
                let last = if count == UNBOUND { count } else { register + (count - 1) };
                (2, builder.get_struct_constant(b'B', &[register, last, space, class]))
            } else {
                (3, builder.get_i32(id))
            };
            let index = body.operands(site.call)[range_operand + 1];
            let index = match builder.get_constant_bits(index) {
                Some(bits) => builder.get_i32(register.wrapping_add(bits as u32)),
                None if register == 0 => index,
                None => {
                    body.location = body[site.call].location;
                    let operands = [index, builder.get_i32(register)];
                    body.insert_instruction(
                        site.block,
                        site.previous,
                        llvm::Op::Binary(BinaryOp::Add),
                        Types::I32,
                        &operands,
                    )
                }
            };
            body.operands_mut(site.call)[range_operand..][..2].copy_from_slice(&[range, index]);
        }
    }
}
