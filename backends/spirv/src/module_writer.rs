//! The state of the module being written, and its errors, variables and constants.

use crate::binary::{Binary, Id, Words};
use crate::debug::DebugState;
use crate::features::{Extension, Features};
use crate::types::TypeCache;
use crate::variables::{Variable, VariableKey, Variables};
use crate::{Options, Output, TargetEnv};
use hlslc_ir::{Constant, EntryPoint, FunctionId, GlobalId, Module, Scalar, Type, Value};
use hlslc_support::{Diagnostic, Map, Result, Set, SourceMap, Span, Symbol};
use rspirv::spirv::{AddressingModel, Capability, MemoryModel, Op as Spv, StorageClass};

/// The maximum ID bound that every driver must support.
const DEFAULT_MAX_ID: u32 = 0x3f_ffff;

/// Writes everything outside function bodies: types, constants, variables, features and debug information.
pub struct ModuleWriter<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub sources: &'a SourceMap,
    pub binary: Binary,
    pub features: Features,
    pub types: TypeCache,
    pub debug: DebugState,
    constants: Vec<Id>,
    /// Cached IDs of small `u32` constants, used as member indices. Zero means not yet declared, as for `glsl_set`.
    small_constants: [Id; 32],
    pub glsl_set: Id,
    pub variables: Variables,
    pub functions: Map<FunctionId, Id>,
    /// A helper function that contains only `OpKill`.
    pub kill_function: Option<Id>,
    /// The assigned location and component of each stage variable.
    pub locations: Map<GlobalId, (u32, u32)>,
    /// The payload variables that have a location.
    pub located_payloads: Set<Id>,
    /// The entry point being written, whose stage determines the capabilities of built-ins. `None` in an export.
    pub entry_point: Option<&'a EntryPoint>,
    /// The groupshared variable that the entry point, an amplification shader, passes as its payload.
    pub task_payload: Option<GlobalId>,
    pub output: Output,
    /// The source location for errors.
    pub span: Span,
}

impl<'a> ModuleWriter<'a> {
    pub fn new(module: &'a Module, options: &'a Options, sources: &'a SourceMap) -> Self {
        Self {
            module,
            options,
            sources,
            binary: Binary::default(),
            features: Features::new(options),
            types: TypeCache::new(&module.types),
            debug: DebugState::default(),
            constants: vec![0; module.constants.get_index_bound()],
            small_constants: [0; 32],
            glsl_set: 0,
            variables: Variables::default(),
            functions: Map::default(),
            kill_function: None,
            locations: Map::default(),
            located_payloads: Set::default(),
            entry_point: None,
            task_payload: None,
            output: Output::default(),
            span: module.entry_points.first().map_or(Span::NONE, |entry| entry.span),
        }
    }

    pub fn emit_module(mut self) -> Result<Output> {
        self.require_capability(Capability::Shader)?;
        self.declare_inline_features();
        if self.options.vulkan_memory_model {
            self.require_capability(Capability::VulkanMemoryModel)?;
        }
        self.types.has_arrays_of_rows = self.has_members_in_matrix_padding();
        self.emit_debug_sources()?;
        self.write_root_functions()?;
        self.assign_bindings()?;
        self.write_memory_model();
        self.features.write_declarations(&mut self.binary.features);

        self.check_id_limit()?;
        let too_long = || {
            Diagnostic::error(
                self.span,
                "instruction exceeds the SPIR-V limit of 65535 words; an array, switch or name is too long",
            )
        };
        let words = self.binary.into_words(self.options.target_env.minor_version()).ok_or_else(too_long)?;
        Ok(Output { words, ..self.output })
    }

    pub fn assign_interface(mut self) -> Result<Output> {
        for entry in &self.module.entry_points {
            self.assign_locations(entry)?;
        }
        self.assign_bindings_from_uses()?;
        Ok(self.output)
    }

    fn write_memory_model(&mut self) {
        let is_physical = self.features.has_capability(Capability::PhysicalStorageBufferAddresses);
        let addressing = if is_physical { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        let model = if self.has_vulkan_memory_model() { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        self.binary.memory_model.push(Spv::MemoryModel, &[addressing as u32, model as u32]);
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        self.features.has_capability(Capability::VulkanMemoryModel)
    }

    /// Whether the target is SPIR-V 1.`minor` or later.
    pub fn is_version_at_least(&self, minor: u32) -> bool {
        self.options.target_env.minor_version() >= minor
    }

    /// Creates an error at the source location of the instruction or declaration being written.
    #[cold]
    pub fn make_error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        self.make_error_at(self.span, message)
    }

    /// Creates an error at `span`, or at the entry point if `span` is `Span::NONE`.
    #[cold]
    pub fn make_error_at(&self, span: Span, message: impl Into<String>) -> Box<Diagnostic> {
        let span = if span == Span::NONE { self.entry_point.map_or(self.span, |entry| entry.span) } else { span };
        Diagnostic::error(span, message)
    }

    /// Creates the error for an IR module that violates `invariant`.
    #[cold]
    pub fn make_internal_error(&self, invariant: &str) -> Box<Diagnostic> {
        self.make_error(format!("internal compiler error: {invariant}"))
    }

    /// Returns an error if the ID bound exceeds the limit.
    #[inline]
    pub fn check_id_limit(&self) -> Result<()> {
        let max_id = self.options.max_id.unwrap_or(DEFAULT_MAX_ID);
        if self.binary.get_id_bound() > max_id {
            return Err(self.make_error(format!(
                "module exceeds the limit of {max_id} SPIR-V IDs; use -fspv-max-id to raise the limit"
            )));
        }
        Ok(())
    }

    pub fn resolve_symbol(&self, symbol: Symbol) -> &'a str {
        &self.module.names[symbol]
    }

    pub fn require_capability(&mut self, capability: Capability) -> Result<()> {
        if self.features.add_capability(capability as u32)
            && let Some(extension) = Extension::from_capability(capability)
        {
            self.require_extension(extension)?;
        }
        Ok(())
    }

    pub fn require_extension(&mut self, extension: Extension) -> Result<()> {
        if !self.features.is_extension_allowed(extension) {
            let name = extension.name();
            return Err(self.make_error(format!(
                "SPIR-V extension '{name}' is required but not enabled; use -fspv-extension={name}"
            )));
        }
        self.features.add_extension(extension);
        Ok(())
    }

    pub fn require_environment(&mut self, min_env: TargetEnv, feature: &str) -> Result<()> {
        if !self.is_version_at_least(min_env.minor_version()) {
            return Err(self.make_error(format!("{feature} require -fspv-target-env={} or later", min_env.name())));
        }
        Ok(())
    }

    /// Returns the variable for `key` and marks it as used by the current function. Calls `declare` on first use.
    pub fn get_or_declare_variable(
        &mut self,
        key: VariableKey,
        declare: impl FnOnce(&mut Self) -> Result<(Id, StorageClass)>,
    ) -> Result<Variable> {
        if let Some(variable) = self.variables.mark_used(key) {
            return Ok(variable);
        }
        let (id, class) = declare(self)?;
        Ok(self.variables.add_variable(key, id, class))
    }

    pub fn declare_variable(
        &mut self,
        class: StorageClass,
        ty: Id,
        name: &str,
        initializer: Option<Id>,
    ) -> (Id, StorageClass) {
        let pointer = self.binary.intern_pointer_type(class, ty);
        let id = self.binary.allocate_id();
        self.binary.globals.push_parts(Spv::Variable, &[pointer, id, class as u32], initializer.as_slice());
        self.binary.set_name(id, name);
        (id, class)
    }

    /// Returns the ID of the IR constant `value`.
    pub fn get_constant(&mut self, value: Value) -> Result<Id> {
        if self.constants[value.index()] == 0 {
            let ty = self.module.constants.get_type(value);
            self.constants[value.index()] = match self.module.constants.get(value) {
                Some(Constant::Scalar(bits)) => self.get_splat_constant(ty, bits),
                Some(Constant::String(text)) => self.binary.intern_string(self.resolve_symbol(text)),
                Some(Constant::Composite(&[only])) if ty.is_matrix() => self.get_constant(only)?,
                Some(Constant::Composite(parts)) => {
                    let parts: Words = parts.iter().map(|&part| self.get_constant(part)).collect::<Result<_>>()?;
                    let ty = self.get_type_id(ty)?;
                    self.binary.intern_constant(Spv::ConstantComposite, ty, &parts)
                }
                // Buffer pointers and inline SPIR-V types may have no null value.
                _ if self.module.types.contains_object(ty) => self.get_undef(ty)?,
                _ => {
                    let ty = self.get_type_id(ty)?;
                    self.binary.intern_constant(Spv::ConstantNull, ty, &[])
                }
            };
        }
        Ok(self.constants[value.index()])
    }

    /// Returns a scalar or vector constant of type `ty` with `bits` in each component.
    pub fn get_splat_constant(&mut self, ty: Type, bits: u64) -> Id {
        let scalar = get_component_type(ty);
        let scalar_type = self.get_numeric_type_id(Type::from_scalar(scalar));
        let component = match scalar {
            Scalar::Bool if bits == 0 => self.binary.intern_constant(Spv::ConstantFalse, scalar_type, &[]),
            Scalar::Bool => self.binary.intern_constant(Spv::ConstantTrue, scalar_type, &[]),
            _ => self.binary.intern_constant(Spv::Constant, scalar_type, &encode_literal(scalar, bits)),
        };
        if ty.get_width() == 1 {
            return component;
        }
        let vector = self.get_numeric_type_id(ty);
        self.binary.intern_constant(Spv::ConstantComposite, vector, &[component; 4][..ty.get_width() as usize])
    }

    pub fn get_u32_constant(&mut self, number: u32) -> Id {
        match self.small_constants.get(number as usize) {
            Some(0) => {
                self.small_constants[number as usize] = self.get_splat_constant(Type::U32, number.into());
                self.small_constants[number as usize]
            }
            Some(&id) => id,
            None => self.get_splat_constant(Type::U32, number.into()),
        }
    }

    pub fn get_f32_constant(&mut self, ty: Type, number: f32) -> Id {
        self.get_splat_constant(ty, number.to_bits().into())
    }

    /// Returns a constant of type `ty` with the value 1 in each component.
    pub fn get_one_constant(&mut self, ty: Type) -> Id {
        let bits = match get_component_type(ty) {
            Scalar::F16 => 0x3c00,
            Scalar::F32 | Scalar::MinF16 => 1f32.to_bits().into(),
            Scalar::F64 => 1f64.to_bits(),
            _ => 1,
        };
        self.get_splat_constant(ty, bits)
    }

    pub fn get_undef(&mut self, ty: Type) -> Result<Id> {
        let ty = self.get_type_id(ty)?;
        Ok(self.binary.intern_constant(Spv::Undef, ty, &[]))
    }
}

/// Returns the component type of `ty`, which must be numeric.
#[track_caller]
pub fn get_component_type(ty: Type) -> Scalar {
    ty.get_scalar().expect("operand must have a numeric type")
}

/// Returns the component type that selects the interpolation and location size of a stage variable of type `ty`.
/// Structs and inline SPIR-V types are not interpolated and have 32-bit components, like `uint`.
pub fn get_interface_scalar(ty: Type) -> Scalar {
    if ty.is_numeric() { get_component_type(ty) } else { Scalar::U32 }
}

/// Maps each element of `array` in order, and stops at the first error.
pub fn try_map<T, U, const N: usize>(array: [T; N], mut map: impl FnMut(T) -> Result<U>) -> Result<[U; N]>
where
    U: Copy + Default,
{
    let mut results = [U::default(); N];
    for (result, element) in results.iter_mut().zip(array) {
        *result = map(element)?;
    }
    Ok(results)
}

/// Encodes `bits` as the literal operand words of a constant or a switch case.
pub fn encode_literal(scalar: Scalar, bits: u64) -> Words {
    match scalar {
        Scalar::I16 => Words::from_slice(&[bits as i16 as u32]),
        Scalar::U16 | Scalar::F16 => Words::from_slice(&[bits as u16 as u32]),
        _ => Words::from_slice(&[bits as u32, (bits >> 32) as u32][..scalar.get_bit_width() as usize / 32]),
    }
}
