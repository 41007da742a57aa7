//! The intrinsic overload tables, one per category, and their hash index by name.

mod bits;
mod hit_object;
mod math;
mod memory;
mod ray;
mod stage;
mod tessellation;
mod texture;
mod wave;

use crate::expand::Lowering::{self, *};
use crate::expand::{CallExpansion, Operands, Terms, emit_read, emit_read_with_status};
use crate::pattern::{
    ANY_REAL, ANY_SAMPLER, BOOL, BOOLS, Components, ELEMENT, FLOAT, INT, INTEGER, INTEGER_16_32, INTEGER_32,
    INTEGER_64, Kind, L, M, N, NUMBER, ONLY_16_BITS, ONLY_32_BITS, ONLY_DOUBLE, ONLY_FLOAT, ONLY_INTEGER,
    ONLY_SIGNED_16_32, ONLY_UNSIGNED, Pattern, REAL, Role, STATUS, STRUCT, ShapePattern, Size, TEMPLATE, UINT, UINT64,
    VALUE, VOID, match_argument_type, match_object, match_scalar,
};
use crate::term::Term;
use crate::{ConstantFolding, Direction, IntrinsicEffects, IntrinsicId, Namespace, Object};
use hlslc_ir::{Builder, Op, Type, Value};
use std::fmt;

/// Method name that represents `object[index]`.
pub const SUBSCRIPT: &str = "[]";
/// Method name that represents `texture.mips[level][position]`. Both indices are arguments.
pub const MIPS: &str = "mips[][]";
/// Method name that represents `texture.sample[sample][position]`. Both indices are arguments.
pub const SAMPLE: &str = "sample[][]";

/// Handle of an overload. Handles are compared by address.
pub type Intrinsic = &'static IntrinsicOverload;

/// One overload of an intrinsic function or method.
pub struct IntrinsicOverload {
    pub name: &'static str,
    pub category: Category,
    pub id: Option<IntrinsicId>,
    pub folding: Option<ConstantFolding>,
    /// The effects that [`get_effects`](Self::get_effects) cannot derive from the signature and the lowering.
    declared_effects: IntrinsicEffects,
    owner: Owner,
    /// `InOut` if the method modifies its receiver, which the expansion then gets as a pointer.
    pub receiver_direction: Direction,
    pub(crate) result: Pattern,
    parameters: &'static [Pattern],
    pub(crate) lowering: Lowering,
}

/// Value category of a call. `Memory` and `Texel` are assignable if the object is writable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Value,
    /// The expansion returns a pointer.
    Memory,
    /// The expansion loads a texel, which has no address.
    Texel,
}

#[derive(Clone, Copy)]
enum Owner {
    Function(Namespace),
    /// A method of the object types that satisfy the predicate.
    Method(fn(Object) -> bool),
}

const fn define_function(
    name: &'static str,
    result: Pattern,
    parameters: &'static [Pattern],
    lowering: Lowering,
) -> IntrinsicOverload {
    IntrinsicOverload {
        name,
        category: Category::Value,
        id: None,
        folding: None,
        declared_effects: IntrinsicEffects::empty(),
        owner: Owner::Function(Namespace::Global),
        receiver_direction: Direction::In,
        result,
        parameters,
        lowering,
    }
}

const fn define_vk_function(
    name: &'static str,
    result: Pattern,
    parameters: &'static [Pattern],
    lowering: Lowering,
) -> IntrinsicOverload {
    define_function(name, result, parameters, lowering).with_namespace(Namespace::Vk)
}

const fn define_method(
    receiver_predicate: fn(Object) -> bool,
    name: &'static str,
    result: Pattern,
    parameters: &'static [Pattern],
    lowering: Lowering,
) -> IntrinsicOverload {
    IntrinsicOverload {
        owner: Owner::Method(receiver_predicate),
        ..define_function(name, result, parameters, lowering)
    }
}

impl IntrinsicOverload {
    const fn with_category(self, category: Category) -> Self {
        Self { category, ..self }
    }

    const fn with_namespace(self, namespace: Namespace) -> Self {
        Self { owner: Owner::Function(namespace), ..self }
    }

    const fn with_id(self, id: IntrinsicId) -> Self {
        Self { id: Some(id), ..self }
    }

    const fn with_folding(self, folding: ConstantFolding) -> Self {
        Self { folding: Some(folding), ..self }
    }

    /// Makes the overload foldable with the single operation that it emits.
    const fn into_foldable(self) -> Self {
        let Emit(op) = self.lowering else { panic!("the overload does not emit a single operation") };
        self.with_folding(ConstantFolding::Apply(op))
    }

    const fn with_effects(self, declared_effects: IntrinsicEffects) -> Self {
        Self { declared_effects, ..self }
    }

    pub fn get_effects(&self) -> IntrinsicEffects {
        let mut effects = self.declared_effects;
        if let Emit(op) | EmitWithImmediate(op, _) | ExpandOp(op, _) = self.lowering {
            effects |= IntrinsicEffects::from_op(op);
        }
        if self.is_method() {
            effects |= IntrinsicEffects::READS_STATE;
        }
        // An overload with no result and no output exists only for its side effects.
        let has_output = self.parameters.iter().any(|pattern| pattern.direction == Direction::Out);
        if matches!(self.result.kind, Kind::Void) && !has_output {
            effects |= IntrinsicEffects::HAS_SIDE_EFFECTS;
        }
        effects
    }

    /// Returns whether this is a method, whose receiver precedes the arguments.
    pub fn is_method(&self) -> bool {
        matches!(self.owner, Owner::Method(_))
    }

    /// Returns whether the call accesses the stage interface (stream methods and patch subscripts), so that the
    /// lowering crate must translate it.
    pub fn needs_interface(&self) -> bool {
        matches!(self.lowering, Interface)
    }

    pub(crate) fn needs_partitioning(&self) -> bool {
        tessellation::is_tessellation_intrinsic(self)
    }

    /// Returns the direction of the parameter at `index`, not counting the receiver.
    pub fn get_parameter_direction(&self, object: Option<Object>, index: usize) -> Direction {
        self.iter_parameters(object).nth(index).map_or(Direction::In, |pattern| pattern.direction)
    }

    /// Iterates over the parameters that exist on the receiver type `object`.
    pub(crate) fn iter_parameters(&self, object: Option<Object>) -> impl Iterator<Item = &'static Pattern> + use<> {
        self.parameters.iter().filter(move |pattern| pattern.applies_to(object))
    }

    /// Returns whether parameter `index` is a payload or a struct of hit attributes.
    pub fn is_payload_parameter(&self, index: usize) -> bool {
        self.parameters.get(index).is_some_and(|pattern| matches!(pattern.kind, Kind::Struct))
    }

    pub(crate) fn has_reference(&self) -> bool {
        self.parameters.first().is_some_and(|first| first.direction == Direction::Reference)
    }

    fn is_function_of(&self, namespace: Namespace) -> bool {
        matches!(self.owner, Owner::Function(owner_namespace) if owner_namespace == namespace)
    }

    fn is_method_of(&self, object: Object) -> bool {
        matches!(self.owner, Owner::Method(predicate) if predicate(object))
    }
}

impl Eq for IntrinsicOverload {}
impl PartialEq for IntrinsicOverload {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for IntrinsicOverload {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Returns the overloads of the intrinsic function `name`, in resolution order.
pub fn find_function_overloads(
    namespace: Namespace,
    name: &str,
) -> impl Iterator<Item = &'static IntrinsicOverload> + Clone {
    find_overloads(name).filter(move |overload| overload.is_function_of(namespace))
}

/// Returns the overloads of the method `name` of `object`, in resolution order.
pub fn find_method_overloads(object: Object, name: &str) -> impl Iterator<Item = &'static IntrinsicOverload> + Clone {
    find_overloads(name).filter(move |overload| overload.is_method_of(object))
}

/// Iterates over the function names in `namespace`, for typo correction.
pub fn iter_function_names(namespace: Namespace) -> impl Iterator<Item = &'static str> {
    iter_overloads().filter(move |overload| overload.is_function_of(namespace)).map(|overload| overload.name)
}

/// Iterates over the method names of `object`, for typo correction.
pub fn iter_method_names(object: Object) -> impl Iterator<Item = &'static str> {
    iter_overloads().filter(move |overload| overload.is_method_of(object)).map(|overload| overload.name)
}

static TABLES: [&[IntrinsicOverload]; 9] = [
    math::OVERLOADS,
    bits::OVERLOADS,
    texture::OVERLOADS,
    memory::OVERLOADS,
    wave::OVERLOADS,
    ray::OVERLOADS,
    hit_object::OVERLOADS,
    stage::OVERLOADS,
    tessellation::OVERLOADS,
];

fn iter_overloads() -> impl Iterator<Item = &'static IntrinsicOverload> {
    TABLES.iter().copied().flatten()
}

const SLOT_COUNT: usize = 2048;
const EMPTY_SLOT: (u8, u8) = (u8::MAX, 0);

/// Hash table of (table index, overload index), built at compile time. Linear probing visits the overloads of a name in
/// declaration order.
static INDEX: [(u8, u8); SLOT_COUNT] = {
    let mut index = [EMPTY_SLOT; SLOT_COUNT];
    let mut table_index = 0;
    while table_index < TABLES.len() {
        let mut overload_index = 0;
        assert!(TABLES[table_index].len() <= 256);
        while overload_index < TABLES[table_index].len() {
            let mut slot = hash_name(TABLES[table_index][overload_index].name);
            while index[slot].0 != EMPTY_SLOT.0 {
                slot = (slot + 1) % SLOT_COUNT;
            }
            index[slot] = (table_index as u8, overload_index as u8);
            overload_index += 1;
        }
        table_index += 1;
    }
    index
};

const fn hash_name(name: &str) -> usize {
    let bytes = name.as_bytes();
    let mut hash = 0u32;
    let mut index = 0;
    while index < bytes.len() {
        hash = (hash ^ bytes[index] as u32).wrapping_mul(0x9E37_79B1);
        index += 1;
    }
    (hash >> 16) as usize % SLOT_COUNT
}

fn find_overloads(name: &str) -> impl Iterator<Item = &'static IntrinsicOverload> + Clone {
    let slots = (hash_name(name)..).map(|slot| INDEX[slot % SLOT_COUNT]).take_while(|&entry| entry != EMPTY_SLOT);
    slots
        .map(|(table_index, overload_index)| &TABLES[table_index as usize][overload_index as usize])
        .filter(move |overload| overload.name == name)
}
