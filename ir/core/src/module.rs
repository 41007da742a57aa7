//! The IR module: globals, functions and entry points.

mod binding;
mod debug;
mod inline_spirv;
mod library;

pub use binding::*;
pub use debug::*;
pub use inline_spirv::*;
pub use library::*;

use crate::{Constants, EntryPoint, Function, Linkage, ShaderModel, Stage, Type, Types, Value, ValueKind, Varying};
use hlslc_support::{Arena, Id, Names, Span, Symbol};

pub type GlobalId = Id<Global>;
pub type FunctionId = Id<Function>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// Per-invocation storage.
    Private,
    /// A read-only lookup table with a constant initializer.
    Constant,
    Workgroup,
    /// A constant buffer or constant buffer array. Has an object type and is read through a `Handle`.
    Uniform,
    /// Any other resource or resource array.
    Resource,
    Input,
    Output,
    /// For SPIR-V: a specialization constant, a scalar whose initializer the application may override.
    SpecConstant,
    /// The payload that an amplification shader passes to a mesh shader.
    TaskPayload,
    /// For SPIR-V: the payload parameter of a hit or miss shader.
    IncomingPayload,
    /// For SPIR-V: the parameter of a callable shader.
    IncomingCallable,
    /// For SPIR-V: the attributes parameter of a hit shader.
    HitAttributes,
    /// For SPIR-V: a variable of the storage class in `[[vk::ext_storage_class]]`.
    Spirv(u32),
}

impl Storage {
    /// Returns true if a `Load` from a global with this storage class is lowered to a `Handle`.
    pub fn is_handle_storage(self) -> bool {
        matches!(self, Self::Uniform | Self::Resource)
    }

    pub fn is_read_only(self) -> bool {
        self.is_handle_storage()
            || matches!(
                self,
                Self::Constant | Self::Input | Self::SpecConstant | Self::TaskPayload | Self::HitAttributes
            )
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Symbol,
    pub span: Span,
    pub storage: Storage,
    /// The type of the stored value.
    pub ty: Type,
    /// The pointer type of the global's [`Value`].
    pub pointer: Type,
    /// A constant, for `Private`, `Constant` and `SpecConstant` storage.
    pub initializer: Option<Value>,
    pub precise: bool,
    /// For `Uniform`, `Resource` and `SpecConstant` storage.
    pub binding: Binding,
    /// For `Input` and `Output` storage.
    pub varying: Option<Varying>,
    pub decorations: Vec<Decoration>,
}

impl Global {
    pub fn new(types: &mut Types, name: Symbol, span: Span, storage: Storage, ty: Type) -> Self {
        Self {
            name,
            span,
            storage,
            ty,
            pointer: types.intern_pointer(ty),
            initializer: None,
            precise: false,
            binding: Binding::default(),
            varying: None,
            decorations: Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Module {
    pub names: Names,
    pub types: Types,
    pub constants: Constants,
    /// In declaration order. Includes unused resources, because they affect SPIR-V binding numbers.
    pub globals: Arena<Global>,
    pub functions: Arena<Function>,
    pub entry_points: Vec<EntryPoint>,
    /// The profile's stage, which may be [`Stage::Library`].
    pub stage: Stage,
    pub model: ShaderModel,
    pub subobjects: Vec<Subobject>,
    pub payload_qualifiers: Vec<PayloadQualifiers>,
    pub inline_spirv: InlineSpirv,
    /// The locations of the integer divisions by zero, the unguarded out-of-bounds vector indices and the loops without
    /// an exit in the source. They can be errors if they reach the output, unlike those that optimization produces.
    pub invalid_source_spans: hlslc_support::Set<hlslc_support::Span>,
    /// For debug information: each inlined function, in order of first use.
    pub source_functions: Vec<SourceFunction>,
    /// For debug information: the inlined call sites, indexed by [`CallId`].
    pub source_calls: Vec<SourceCall>,
    /// For debug information: the variables that `DebugValue` and `Local` refer to by index.
    pub source_variables: Vec<SourceVariable>,
}

impl Module {
    /// Returns the type of `value`, an operand in `function`. Immediates have type void.
    #[inline]
    pub fn get_value_type(&self, function: &Function, value: Value) -> Type {
        match value.get_kind() {
            ValueKind::Inst(index) => function.insts[index].ty,
            ValueKind::Constant(_) => self.constants.get_type(value),
            ValueKind::Global(id) => self.globals[id].pointer,
            ValueKind::Immediate(_) | ValueKind::None => Type::VOID,
        }
    }

    /// Returns the entry points, patch-constant functions and exports, without duplicates.
    pub fn collect_roots(&self) -> Vec<FunctionId> {
        let mut is_root: Vec<bool> =
            self.functions.values().iter().map(|function| function.signature.linkage == Linkage::Export).collect();
        for entry in &self.entry_points {
            for id in entry.patch_constant_function.into_iter().chain([entry.function]) {
                is_root[id.index()] = true;
            }
        }
        self.functions.ids().filter(|id| is_root[id.index()]).collect()
    }
}
