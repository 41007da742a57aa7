//! Gives each buffer, and each groupshared variable with atomics, a type that WGSL can declare.
//!
//! Afterwards a buffer is a constant buffer, a texture buffer or a structured buffer. Each load and store in these
//! variables accesses a scalar, a vector or a float matrix, and each atomic operation an integer of its operands' type.

use super::bits::{emit_from_bits, emit_to_bits, emit_with_constant, get_component_type};
use super::buffer_access::MappedValue;
use super::raw_access::{RawValue, Words};
use super::stored_types::{AddressSpace, Constraints, ElementCache, Mapping, SourceType, StoredTypeBuilder};
use super::{Options, clone_global, collect_entry_functions, collect_used_globals, rewrite_function, set_global_type};
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{
    Access, AccessMode, BufferForm, Builder, Flags, GlobalId, Member, Module, Object, ObjectKind, Op, Scalar, Storage,
    Struct, Type, Value, Values, view,
};
use hlslc_support::{Map, Result, Span, bail, ensure};

/// The properties of the atomic operations on one variable.
#[derive(Clone, Copy, Default)]
struct AtomicUsage {
    has_vector_component: bool,
    has_float: bool,
    has_64_bits: bool,
}

struct Buffer {
    /// The contents, or one element of a structured buffer.
    source: SourceType,
    /// The element stride of a structured buffer, or 1 for a byte-address buffer.
    stride: u32,
    /// `None` if the variable is an array of words.
    mapping: Option<Mapping>,
    layouts: Layouts,
    counter: Option<GlobalId>,
}

pub fn legalize_buffers(module: &mut Module, options: &Options) -> Result<()> {
    let used = collect_used_globals(module);
    let atomics = analyze_atomics(module);
    let is_64_bit = |ty: Type| ty.get_scalar().is_some_and(|scalar| scalar.get_bit_width() == 64);
    let instructions = module.entry_points.iter().flat_map(|entry| &module.functions[entry.function].insts);
    let allows_64_bit_types = instructions.map(|inst| inst.ty).any(is_64_bit);
    let mut cache = ElementCache::default();
    let mut pass = LegalizeBuffers { buffers: Map::default() };
    for id in module.globals.ids() {
        let global = &module.globals[id];
        let is_declared = used.contains(&id) || options.keeps_unused_resources || global.binding.is_split;
        let object = module.types.as_object(global.ty).filter(|object| object.kind.is_buffer());
        let is_atomic_variable = global.storage == Storage::Workgroup && atomics.contains_key(&id);
        if !(is_atomic_variable || is_declared && object.is_some() && global.storage.is_handle_storage()) {
            continue;
        }
        let usage = atomics.get(&id).copied().unwrap_or_default();
        let (rule, space) = match object {
            None => (LayoutRule::Std430, AddressSpace::Writable),
            Some(object) if object.kind == ObjectKind::ByteAddressBuffer => {
                (LayoutRule::Structured, AddressSpace::Writable)
            }
            Some(object) => {
                ((options.get_layout_rule)(&module.types, global), select_address_space(object, global.binding.form))
            }
        };
        let constraints =
            Constraints { rule, space, splits_integer_vectors: usage.has_vector_component, allows_64_bit_types };
        let mut builder = StoredTypeBuilder { module, constraints, layouts: Layouts::new(rule), cache: &mut cache };
        let buffer = match object {
            Some(object) => declare_buffer(&mut builder, id, object, usage, options)?,
            None => declare_workgroup_variable(&mut builder, id, usage),
        };
        pass.buffers.insert(id, buffer);
    }
    for function in collect_entry_functions(module) {
        rewrite_function(module, function, &mut pass)?;
    }
    Ok(())
}

fn select_address_space(object: Object, form: BufferForm) -> AddressSpace {
    match object.kind {
        _ if form == BufferForm::PushConstant => AddressSpace::PushConstant,
        ObjectKind::ConstantBuffer => AddressSpace::Uniform,
        _ if object.access == Access::Read => AddressSpace::ReadOnlyStorage,
        _ => AddressSpace::Writable,
    }
}

fn analyze_atomics(module: &Module) -> Map<GlobalId, AtomicUsage> {
    let mut usages: Map<GlobalId, AtomicUsage> = Map::default();
    for function in module.entry_points.iter().map(|entry| &module.functions[entry.function]) {
        let get_pointee = |pointer| module.types.get_pointee(module.get_value_type(function, pointer));
        for (index, _) in function.insts.iter().enumerate().filter(|(_, inst)| inst.op.is_atomic()) {
            let pointer = view::Atomic::new(function.get_operands(index)).pointer;
            let Some(id) = function.find_accessed_global(pointer) else { continue };
            let scalar = get_pointee(pointer).and_then(Type::get_scalar);
            let parent = function.match_view(pointer).and_then(|view::Access { base, .. }| get_pointee(base));
            let usage = usages.entry(id).or_default();
            usage.has_vector_component |= parent.is_some_and(Type::is_numeric);
            usage.has_float |= scalar.is_some_and(Scalar::is_float);
            usage.has_64_bits |= scalar.is_some_and(|scalar| scalar.get_bit_width() == 64);
        }
    }
    usages
}

fn declare_workgroup_variable(builder: &mut StoredTypeBuilder, id: GlobalId, usage: AtomicUsage) -> Buffer {
    let source = SourceType { ty: builder.module.globals[id].ty, row_major: true };
    let stored = if usage.has_float { None } else { builder.build_buffer_element(source) };
    let size = builder.layouts.get_layout(&builder.module.types, source.ty, true).size;
    let ty = stored
        .as_ref()
        .map_or_else(|| builder.module.types.intern_array(Type::U32, size.div_ceil(4)), |stored| stored.ty);
    set_global_type(builder.module, id, ty);
    let mapping = stored.map(|stored| stored.mapping);
    Buffer { source, stride: 0, mapping, layouts: builder.layouts.clone(), counter: None }
}

fn declare_buffer(
    builder: &mut StoredTypeBuilder,
    id: GlobalId,
    object: Object,
    usage: AtomicUsage,
    options: &Options,
) -> Result<Buffer> {
    use ObjectKind::*;
    let global = builder.module.globals[id].clone();
    let name = builder.module.names[global.name].to_owned();
    let is_byte_address = object.kind == ByteAddressBuffer;
    let row_major = if is_byte_address { options.legacy_matrix_order } else { object.row_major };
    let source = SourceType { ty: object.element, row_major };
    if let Some(member) = builder.layouts.find_overlapping_member(&builder.module.types, source.ty) {
        bail!(member.span, "member '{}' overlaps another member", &builder.module.names[member.name]);
    }
    // WGSL orders only atomic accesses between thread groups, and the back end makes coherent words atomic.
    let is_coherent = object.globally_coherent && object.access != Access::Read && !usage.has_64_bits;
    let stored = match object.kind {
        _ if is_byte_address || is_coherent || usage.has_float => None,
        ConstantBuffer | TextureBuffer => builder.build_block(&format!("{name}Data"), source.ty),
        _ => builder.build_buffer_element(source),
    };
    let module = &mut *builder.module;
    let (kind, element) = match (&stored, object.kind) {
        (Some(stored), ConstantBuffer | TextureBuffer) => (object.kind, stored.ty),
        (Some(stored), _) => (StructuredBuffer, stored.ty),
        (None, ConstantBuffer) => {
            let is_push_constant = global.binding.form == BufferForm::PushConstant;
            ensure!(
                !is_push_constant,
                global.span,
                "WebGPU does not support the types or the size of the push constants '{name}'"
            );
            let size = builder.layouts.get_layout(&module.types, source.ty, false).size;
            let rows = module.types.intern_array(Type::new_vector(Scalar::U32, 4), size.div_ceil(16).max(1));
            let members = vec![Member::new(module.names.intern("rows"), rows, Span::NONE)];
            let name = module.names.intern(&format!("{name}Data"));
            (ConstantBuffer, module.types.add_struct(Struct { name, members, ..Struct::default() }))
        }
        (None, _) => (StructuredBuffer, Type::U32),
    };
    let ty = module.types.intern_object(Object { kind, element, row_major: true, ..object });
    set_global_type(module, id, ty);
    let counter = global.binding.counter.map(|binding| declare_counter(module, id, binding));
    let stride =
        if is_byte_address { 1 } else { builder.layouts.get_array_stride(&module.types, source.ty, row_major) };
    Ok(Buffer {
        source,
        stride,
        mapping: stored.map(|stored| stored.mapping),
        layouts: builder.layouts.clone(),
        counter,
    })
}

fn declare_counter(module: &mut Module, buffer: GlobalId, number: u32) -> GlobalId {
    module.globals[buffer].binding.counter = None;
    let ty = module.types.intern_object(Object::new(ObjectKind::StructuredBuffer, Access::ReadWrite, Type::U32));
    let counter = clone_global(module, buffer, "_counter", ty);
    let binding = &mut module.globals[counter].binding;
    binding.access_mode = Some(AccessMode::ReadWrite);
    if let Some(slot) = &mut binding.vk {
        slot.binding = number;
    }
    counter
}

struct LegalizeBuffers {
    buffers: Map<GlobalId, Buffer>,
}

/// The location that a load, a store or an atomic operation accesses.
enum Location<'a> {
    Mapped(MappedValue<'a>, Values),
    Raw(RawValue, &'a mut Layouts),
}

impl Pass for LegalizeBuffers {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let source = rewriter.source;
        let inst = source.insts[index];
        let operands = source.get_operands(index);
        let id = operands.first().and_then(|&first| source.find_accessed_global(first));
        let Some((id, buffer)) = id.and_then(|id| Some((id, self.buffers.get_mut(&id)?))) else {
            ensure!(
                !inst.op.is_atomic(),
                inst.span,
                "atomic operation requires a UAV or groupshared destination (operation '{}')",
                inst.op.info().name
            );
            return Ok(rewriter.copy_instruction(index));
        };
        let mapped: Values = operands.iter().map(|&operand| rewriter.map_value(operand)).collect();
        match inst.op {
            // Handles and pointers are rebuilt at each use.
            Op::Handle | Op::Access | Op::BufferElement | Op::BytePointer | Op::TexelPointer => Ok(Value::NONE),
            Op::Stride => Ok(rewriter.builder.make_u32(buffer.stride)),
            Op::Size => Ok(buffer.emit_size(&mut rewriter.builder, id)),
            Op::IncrementCounter | Op::DecrementCounter => {
                let Some(counter) = buffer.counter else {
                    bail!(inst.span, "internal compiler error: missing counter")
                };
                Ok(emit_counter_update(&mut rewriter.builder, counter, inst.op, inst.ty))
            }
            Op::BarrierByHandle => {
                let uav_memory = rewriter.builder.make_u32(hlslc_ir::BarrierMode::UAV_MEMORY_TYPE);
                let semantics = view::BarrierByHandle::new(&mapped).semantics;
                Ok(rewriter.builder.emit_op(Op::BarrierByType, Type::VOID, &[uav_memory, semantics]))
            }
            Op::TexelLoad => {
                let builder = &mut rewriter.builder;
                let coordinate = view::TexelLoad::new(&mapped).coordinate;
                buffer.locate_element(builder, id, Some(coordinate), &[]).emit_load(builder)
            }
            Op::TexelStore => {
                let builder = &mut rewriter.builder;
                let view::TexelStore { coordinate, value, .. } = view::TexelStore::new(&mapped);
                buffer.locate_element(builder, id, Some(coordinate), &[]).emit_store(builder, value)
            }
            op => {
                let location = buffer.locate_pointer(rewriter, id, view::Load::new(operands).pointer);
                match op {
                    Op::Load => location.emit_load(&mut rewriter.builder),
                    Op::Store => location.emit_store(&mut rewriter.builder, view::Store::new(&mapped).value),
                    _ => location.emit_atomic(&mut rewriter.builder, op, inst.ty, &mapped[1..]),
                }
            }
        }
    }
}

fn emit_handle(builder: &mut Builder, id: GlobalId) -> Value {
    builder.emit_op(Op::Handle, builder.module.globals[id].ty, &[Value::from_global(id), Value::NONE])
}

/// Returns the pointer to the contents of the variable `id`, or to its element `index` if it is a structured buffer.
fn emit_root_pointer(builder: &mut Builder, id: GlobalId, index: Option<Value>) -> Value {
    let Some(object) = builder.module.types.as_object(builder.module.globals[id].ty) else {
        return Value::from_global(id);
    };
    let handle = emit_handle(builder, id);
    let index = index.map_or(Value::NONE, |index| builder.emit_convert(index, Scalar::U32));
    let pointer = builder.module.types.intern_pointer(object.element);
    builder.emit_op(Op::BufferElement, pointer, &[handle, index])
}

fn emit_counter_update(builder: &mut Builder, counter: GlobalId, op: Op, ty: Type) -> Value {
    let zero = builder.make_u32(0);
    let pointer = emit_root_pointer(builder, counter, Some(zero));
    let step = builder.make_u32(if op == Op::IncrementCounter { 1 } else { u32::MAX });
    let old = builder.emit_op(Op::AtomicAdd, Type::U32, &[pointer, step]);
    let count = if op == Op::IncrementCounter { old } else { builder.emit_binary(Op::Add, old, step) };
    builder.emit_convert(count, get_component_type(ty))
}

impl Buffer {
    fn emit_size(&self, builder: &mut Builder, id: GlobalId) -> Value {
        let handle = emit_handle(builder, id);
        let length = builder.emit_op(Op::Size, Type::U32, &[handle, Value::NONE]);
        if self.mapping.is_some() {
            return length;
        }
        let bytes = emit_with_constant(builder, Op::Mul, length, 4);
        emit_with_constant(builder, Op::Div, bytes, self.stride.max(1))
    }

    /// Returns the location of `pointer`, a value of the source function that points into the variable `id`.
    fn locate_pointer(&mut self, rewriter: &mut Rewriter, id: GlobalId, pointer: Value) -> Location<'_> {
        let (root, path) = rewriter.source.get_access_path(pointer);
        let path: Values = path.iter().map(|&index| rewriter.map_value(index)).collect();
        let index = match rewriter.source.get_definition(root) {
            Some((Op::BufferElement, operands)) => view::BufferElement::new(operands).index,
            Some((Op::TexelPointer, operands)) => Some(view::TexelPointer::new(operands).coordinate),
            Some((Op::BytePointer, operands)) => {
                // Each access to a byte-address buffer has its own type.
                let types = &rewriter.builder.module.types;
                let pointee = types.get_pointee(rewriter.source.insts[root.index()].ty);
                self.source.ty = pointee.expect("`BytePointer` must have a pointer type");
                Some(view::BytePointer::new(operands).offset)
            }
            _ => None,
        };
        let index = index.map(|index| rewriter.map_value(index));
        self.locate_element(&mut rewriter.builder, id, index, &path)
    }

    /// Returns the location at `path` in the variable `id`, or in its element `index`.
    fn locate_element(
        &mut self,
        builder: &mut Builder,
        id: GlobalId,
        index: Option<Value>,
        path: &[Value],
    ) -> Location<'_> {
        let SourceType { ty, row_major } = self.source;
        if let Some(mapping) = &self.mapping {
            let pointer = emit_root_pointer(builder, id, index);
            return Location::Mapped(MappedValue::new(builder, pointer, mapping, ty), Values::from_slice(path));
        }
        let zero = builder.make_u32(0);
        let words = match builder.module.globals[id].storage {
            Storage::Workgroup => Words::Array(Value::from_global(id)),
            Storage::Uniform => {
                let contents = emit_root_pointer(builder, id, None);
                Words::Rows(builder.emit_access(contents, zero))
            }
            _ => Words::Buffer(emit_handle(builder, id)),
        };
        let start = RawValue { words, ty, row_major, dynamic_offset: zero, constant_offset: 0, component_stride: None };
        let mut value = start.advance_offset(builder, index.unwrap_or(zero), self.stride);
        for &index in path {
            value = value.get_element(builder, &mut self.layouts, index);
        }
        Location::Raw(value, &mut self.layouts)
    }
}

impl Location<'_> {
    fn emit_load(self, builder: &mut Builder) -> Result<Value> {
        match self {
            Self::Mapped(root, path) => root.emit_load(builder, &path),
            Self::Raw(value, layouts) => value.emit_load(builder, layouts),
        }
    }

    fn emit_store(self, builder: &mut Builder, value: Value) -> Result<Value> {
        match self {
            Self::Mapped(root, path) => root.emit_store(builder, &path, value)?,
            Self::Raw(destination, layouts) => destination.emit_store(builder, layouts, value)?,
        }
        Ok(Value::NONE)
    }

    /// Emits the atomic `op` with the result type `ty` and the operands `arguments` after the pointer.
    fn emit_atomic(self, builder: &mut Builder, op: Op, ty: Type, arguments: &[Value]) -> Result<Value> {
        let (pointer, destination) = match self {
            Self::Mapped(root, path) => {
                let pointer = root.emit_scalar_pointer(builder, &path);
                (pointer, builder.get_pointee_type(pointer))
            }
            Self::Raw(value, _) => (value.emit_word_pointer(builder, 0), value.ty),
        };
        let stored = builder.get_pointee_type(pointer);
        let operand = get_component_type(builder.get_type(arguments[0]));
        let [bit_width, stored_bit_width] = [destination, stored].map(|ty| get_component_type(ty).get_bit_width());
        ensure!(
            operand.get_bit_width() == bit_width,
            builder.span,
            "atomic operand and destination must have the same bit width, found {} and {bit_width} bits",
            operand.get_bit_width()
        );
        ensure!(
            bit_width == stored_bit_width,
            builder.span,
            "WebGPU does not support {bit_width}-bit atomic operations on this variable"
        );
        let arithmetic = match op {
            Op::AtomicAdd if operand.is_float() => Some(Op::Add),
            Op::AtomicMin | Op::AtomicMax if operand != get_component_type(stored) => {
                Some(if op == Op::AtomicMin { Op::Min } else { Op::Max })
            }
            _ => None,
        };
        let old = if let Some(arithmetic) = arithmetic {
            emit_compare_exchange_loop(builder, arithmetic, pointer, arguments[0])
        } else {
            let mut operands = Values::from_slice(&[pointer]);
            operands.extend(arguments.iter().map(|&argument| reinterpret_scalar(builder, argument, stored)));
            builder.emit_op(op, stored, &operands)
        };
        Ok(reinterpret_scalar(builder, old, ty))
    }
}

fn reinterpret_scalar(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if builder.get_type(value) == ty {
        return value;
    }
    let bits = emit_to_bits(builder, value);
    emit_from_bits(builder, bits, get_component_type(ty))
}

/// Atomically applies the binary `op` to the memory at `pointer`, interpreted with the type of `operand`. Returns the
/// original value.
fn emit_compare_exchange_loop(builder: &mut Builder, op: Op, pointer: Value, operand: Value) -> Value {
    let stored = builder.get_pointee_type(pointer);
    let observed = builder.declare_variable(stored);
    let has_failed = builder.declare_variable(Type::BOOL);
    builder.begin_loop(&[observed, has_failed], Flags::empty(), None);
    let expected = builder.read_variable(observed);
    let current = reinterpret_scalar(builder, expected, builder.get_type(operand));
    let desired = builder.emit_binary(op, current, operand);
    let desired = reinterpret_scalar(builder, desired, stored);
    let actual = builder.emit_op(Op::AtomicCompareExchange, stored, &[pointer, expected, desired]);
    let is_different = builder.emit_binary(Op::Ne, actual, expected);
    builder.write_variable(observed, actual);
    builder.write_variable(has_failed, is_different);
    builder.begin_continuing();
    let condition = builder.read_variable(has_failed);
    builder.end_loop(condition);
    builder.read_variable(observed)
}
