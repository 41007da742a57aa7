//! The state of the module being built, and its variables and constants.

use crate::Options;
use crate::function::FunctionContext;
use crate::types::{MemberPath, convert_scalar, convert_size};
use hlslc_ir::{
    Access, AccessMode, BufferForm, Constant, Function, GlobalId, ObjectKind, Storage, Type, Value, fold, view,
};
use hlslc_support::{Diagnostic, Map, Result, Span, Symbol, bail};
use naga::{AddressSpace, Arena, Expression, Handle, Literal, MemoryDecorations, StorageAccess};

/// naga's spans refer to WGSL or SPIR-V input, so they are left undefined.
pub const NO_SPAN: naga::Span = naga::Span::UNDEFINED;

pub struct ModuleWriter<'a> {
    pub module: &'a hlslc_ir::Module,
    pub options: Options<'a>,
    pub output: naga::Module,
    pub layouter: naga::proc::Layouter,
    pub types: Map<Type, Handle<naga::Type>>,
    /// The members of each variable that atomic operations access.
    atomic_paths: Map<GlobalId, Vec<MemberPath>>,
    /// The expression that refers to each declared global.
    globals: Map<GlobalId, Expression>,
    constants: Map<Value, Handle<naga::Constant>>,
    /// The source location for errors.
    pub span: Span,
}

impl<'a> ModuleWriter<'a> {
    pub fn new(module: &'a hlslc_ir::Module, options: Options<'a>) -> Self {
        Self {
            module,
            options,
            output: naga::Module::default(),
            layouter: Default::default(),
            types: Map::default(),
            atomic_paths: Map::default(),
            globals: Map::default(),
            constants: Map::default(),
            span: Span::NONE,
        }
    }

    pub fn write_module(mut self) -> Result<naga::Module> {
        let module = self.module;
        let mut is_used = vec![false; module.globals.len()];
        for entry in &module.entry_points {
            let function = &module.functions[entry.function];
            self.collect_atomic_paths(function);
            function.iter_used_globals().for_each(|id| is_used[id.index()] = true);
        }
        // Resources are declared in source order. The elements of a split array are declared together.
        for (id, global) in module.globals.iter().filter(|(_, global)| global.storage.is_handle_storage()) {
            if is_used[id.index()] || global.binding.is_split || self.options.keeps_unused_resources {
                self.span = global.span;
                self.get_global(id)?;
            }
        }
        for entry in &module.entry_points {
            self.span = entry.span;
            let entry_point = FunctionContext::new(&mut self, entry).write_entry_point()?;
            self.output.entry_points.push(entry_point);
        }
        Ok(self.output)
    }

    /// Creates the error for an IR module that violates `invariant`.
    #[cold]
    pub fn make_internal_error(&self, invariant: &str) -> Box<Diagnostic> {
        Diagnostic::error(self.span, format!("internal compiler error: {invariant}"))
    }

    /// Returns `symbol` with each character that an identifier cannot contain replaced by an underscore.
    pub fn format_name(&self, symbol: Symbol) -> String {
        let name = self.module.names[symbol].replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        name.trim_matches('_').to_owned()
    }

    fn collect_atomic_paths(&mut self, function: &Function) {
        let types = &self.module.types;
        for (index, _) in function.insts.iter().enumerate().filter(|(_, inst)| inst.op.is_atomic()) {
            let mut pointer = view::Atomic::new(function.get_operands(index)).pointer;
            let Some(id) = function.find_accessed_global(pointer) else { continue };
            let mut path = MemberPath::new();
            while let Some(view::Access { base, index }) = function.match_view(pointer) {
                let parent = types.get_pointee(self.module.get_value_type(function, base));
                if parent.is_some_and(|parent| types.as_struct(parent).is_some()) {
                    path.extend(self.module.constants.get_scalar_bits(index).map(|member| member as u32));
                }
                pointer = base;
            }
            path.reverse();
            let paths = self.atomic_paths.entry(id).or_default();
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
    }

    /// Returns the expression for the global `id`: a pointer, a handle, or the value of a constant.
    pub fn get_global(&mut self, id: GlobalId) -> Result<Expression> {
        if let Some(expression) = self.globals.get(&id) {
            return Ok(expression.clone());
        }
        let global = &self.module.globals[id];
        let name = Some(self.format_name(global.name));
        let init = global.initializer.map(|value| self.build_constant_expression(value)).transpose()?;
        let expression = match (global.storage, init) {
            (Storage::Constant, Some(init)) => {
                let constant = naga::Constant { name, ty: self.get_type(global.ty)?, init };
                Expression::Constant(self.output.constants.append(constant, NO_SPAN))
            }
            (Storage::SpecConstant, _) => {
                let number = global.binding.constant_id.unwrap_or(0);
                let Ok(number) = u16::try_from(number) else {
                    bail!(global.span, "constant ID {number} exceeds the WebGPU limit of {}", u16::MAX);
                };
                let constant = naga::Override { name, id: Some(number), ty: self.get_type(global.ty)?, init };
                Expression::Override(self.output.overrides.append(constant, NO_SPAN))
            }
            _ => {
                let variable = naga::GlobalVariable { name, init, ..self.describe_variable(id)? };
                Expression::GlobalVariable(self.output.global_variables.append(variable, NO_SPAN))
            }
        };
        self.globals.insert(id, expression.clone());
        Ok(expression)
    }

    fn describe_variable(&mut self, id: GlobalId) -> Result<naga::GlobalVariable> {
        let global = &self.module.globals[id];
        let mut atomic_paths = self.atomic_paths.remove(&id).unwrap_or_default();
        let mut memory_decorations = MemoryDecorations::empty();
        let (space, ty) = match self.module.types.as_object(global.ty).filter(|object| object.kind.is_buffer()) {
            Some(object) if object.kind == ObjectKind::ConstantBuffer => {
                let is_push_constant = global.binding.form == BufferForm::PushConstant;
                let space = if is_push_constant { AddressSpace::Immediate } else { AddressSpace::Uniform };
                (space, self.get_type(object.element)?)
            }
            Some(object) => {
                // WGSL has no coherent variables, but its atomic accesses are coherent.
                let is_coherent = object.globally_coherent && object.access != Access::Read;
                let access = convert_access_mode(global.binding.access_mode);
                if is_coherent && object.element == Type::U32 && access.contains(StorageAccess::STORE) {
                    atomic_paths.push(MemberPath::new());
                } else if is_coherent && access.contains(StorageAccess::STORE) {
                    memory_decorations = MemoryDecorations::COHERENT;
                }
                let element = self.get_memory_type(object.element, &atomic_paths, 0)?;
                let is_array = object.kind == ObjectKind::StructuredBuffer;
                (AddressSpace::Storage { access }, if is_array { self.get_array_type(element, 0)? } else { element })
            }
            None if global.storage.is_handle_storage() => (AddressSpace::Handle, self.get_resource_type(global)?),
            None if global.storage == Storage::Workgroup => {
                (AddressSpace::WorkGroup, self.get_memory_type(global.ty, &atomic_paths, 0)?)
            }
            None => (AddressSpace::Private, self.get_type(global.ty)?),
        };
        let slot = if space == AddressSpace::Immediate { None } else { global.binding.vk };
        let binding = slot.map(|slot| naga::ResourceBinding { group: slot.set.unwrap_or(0), binding: slot.binding });
        Ok(naga::GlobalVariable { name: None, space, binding, ty, init: None, memory_decorations })
    }

    /// Returns the module-scope constant for the array or struct constant `value`.
    pub fn get_aggregate_constant(&mut self, value: Value) -> Result<Handle<naga::Constant>> {
        if let Some(&cached) = self.constants.get(&value) {
            return Ok(cached);
        }
        let ty = self.get_type(self.module.constants.get_type(value))?;
        let constant =
            naga::Constant { name: Some("table".to_owned()), ty, init: self.build_constant_expression(value)? };
        let handle = self.output.constants.append(constant, NO_SPAN);
        self.constants.insert(value, handle);
        Ok(handle)
    }

    fn build_constant_expression(&mut self, value: Value) -> Result<Handle<Expression>> {
        let mut arena = std::mem::take(&mut self.output.global_expressions);
        let result = self.append_constant(&mut arena, value, &mut |_| {});
        self.output.global_expressions = arena;
        result
    }

    /// Appends the expressions for the constant `value` to `arena`, and calls `emit` with those that need an `Emit`.
    pub fn append_constant(
        &mut self,
        arena: &mut Arena<Expression>,
        value: Value,
        emit: &mut dyn FnMut(Handle<Expression>),
    ) -> Result<Handle<Expression>> {
        let constants = &self.module.constants;
        let ty = constants.get_type(value);
        let expression = match (constants.get(value), ty.get_scalar()) {
            (Some(Constant::Scalar(bits)), Some(scalar)) => Expression::Literal(convert_literal(scalar, bits)),
            (Some(Constant::Composite(&[only])), Some(_)) => return self.append_constant(arena, only, emit),
            (Some(Constant::Composite(&[first, ..])), Some(_))
                if ty.is_vector() && constants.get_splat_bits(value).is_some() =>
            {
                Expression::Splat {
                    size: convert_size(ty.get_width()),
                    value: self.append_constant(arena, first, emit)?,
                }
            }
            (Some(Constant::Composite(elements)), _) => {
                let components = elements.iter().map(|&element| self.append_constant(arena, element, emit));
                Expression::Compose { components: components.collect::<Result<_>>()?, ty: self.get_type(ty)? }
            }
            _ => Expression::ZeroValue(self.get_type(ty)?),
        };
        // naga enables `f16` only if the module declares that type.
        self.get_type(ty)?;
        let needs_emit = !expression.needs_pre_emit();
        let handle = arena.append(expression, NO_SPAN);
        if needs_emit {
            emit(handle);
        }
        Ok(handle)
    }
}

pub fn convert_access_mode(mode: Option<AccessMode>) -> StorageAccess {
    match mode {
        None | Some(AccessMode::Read) => StorageAccess::LOAD,
        Some(AccessMode::Write) => StorageAccess::STORE,
        Some(AccessMode::ReadWrite) => StorageAccess::LOAD | StorageAccess::STORE,
    }
}

fn convert_literal(scalar: hlslc_ir::Scalar, bits: u64) -> Literal {
    match convert_scalar(scalar) {
        naga::Scalar::BOOL => Literal::Bool(bits != 0),
        naga::Scalar::I32 => Literal::I32(bits as i32),
        naga::Scalar::U32 => Literal::U32(bits as u32),
        naga::Scalar::I64 => Literal::I64(bits as i64),
        naga::Scalar::U64 => Literal::U64(bits),
        naga::Scalar::F16 => Literal::F16(half::f16::from_bits(bits as u16)),
        naga::Scalar::F32 => Literal::F32(f32::from_bits(bits as u32)),
        _ => Literal::F64(fold::to_float(scalar, bits)),
    }
}
