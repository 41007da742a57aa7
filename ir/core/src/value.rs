//! Operands, and interned constants.

use crate::{GlobalId, Scalar, Type, Types, fold};
use hashbrown::HashTable;
use hlslc_support::{List, Pool, Symbol, widen_hash};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// An operand: an instruction result, a constant, a pointer to a global, or an immediate such as a member index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// An index into [`Function::insts`](crate::Function::insts).
    Inst(usize),
    /// A dense index for per-constant tables. [`Constants::get`] returns the constant's data.
    Constant(usize),
    Global(GlobalId),
    Immediate(u32),
    None,
}

const TAG_SHIFT: u32 = 30;
const PAYLOAD_MASK: u32 = (1 << TAG_SHIFT) - 1;

impl Value {
    /// An absent optional operand, or the result of a void operation.
    pub const NONE: Value = Value(!0);

    #[inline]
    pub const fn from_inst(index: usize) -> Value {
        Value(index as u32)
    }

    #[inline]
    pub const fn from_global(id: GlobalId) -> Value {
        Value(2 << TAG_SHIFT | id.index() as u32)
    }

    /// Creates an immediate operand. `number` must be less than 2³⁰ − 1.
    #[inline]
    pub const fn from_immediate(number: u32) -> Value {
        Value(3 << TAG_SHIFT | number)
    }

    #[inline]
    pub fn get_kind(self) -> ValueKind {
        match self.0 >> TAG_SHIFT {
            0 => ValueKind::Inst(self.index()),
            1 => ValueKind::Constant(self.index()),
            2 => ValueKind::Global(GlobalId::new(self.index())),
            _ if self.is_none() => ValueKind::None,
            _ => ValueKind::Immediate(self.as_u32()),
        }
    }

    /// The index of an instruction, a constant or a global.
    #[inline]
    pub const fn index(self) -> usize {
        self.as_u32() as usize
    }

    /// Returns the value of an immediate.
    #[inline]
    pub const fn as_u32(self) -> u32 {
        self.0 & PAYLOAD_MASK
    }

    #[inline]
    pub const fn is_inst(self) -> bool {
        self.0 >> TAG_SHIFT == 0
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        self.0 >> TAG_SHIFT == 1
    }

    #[inline]
    pub fn as_global(self) -> Option<GlobalId> {
        (self.0 >> TAG_SHIFT == 2).then(|| GlobalId::new(self.index()))
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    #[inline]
    pub fn to_option(self) -> Option<Value> {
        if self.is_none() { None } else { Some(self) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant<'a> {
    /// The value at the width of [`Scalar::get_bit_width`], zero-extended. A bool is 0 or 1.
    Scalar(u64),
    /// Components, rows, elements or members.
    Composite(&'a [Value]),
    /// A zero-initialized array or struct, or an uninitialized handle. Never a numeric type.
    Zero,
    /// A string literal, such as a `printf` format. Has type void.
    String(Symbol),
}

#[derive(Clone, Copy, Debug)]
enum StoredConstant {
    Inline(Constant<'static>),
    Composite(List<Value>),
}

/// The constant interner. Equal constants have the same [`Value`].
#[derive(Clone, Debug, Default)]
pub struct Constants {
    entries: Vec<(Type, StoredConstant)>,
    elements: Pool<Value>,
    interned: HashTable<(Value, u32)>,
}

impl Constants {
    /// Returns the exclusive upper bound of constant indices.
    pub fn get_index_bound(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn get_type(&self, constant: Value) -> Type {
        self.entries[constant.index()].0
    }

    /// Returns the data of `value`, or `None` if `value` is not a constant.
    #[inline]
    pub fn get(&self, value: Value) -> Option<Constant<'_>> {
        if !value.is_constant() {
            return None;
        }
        Some(match self.entries[value.index()].1 {
            StoredConstant::Inline(constant) => constant,
            StoredConstant::Composite(list) => Constant::Composite(&self.elements[list]),
        })
    }

    /// Returns the bits of `value` if it is a scalar constant.
    #[inline]
    pub fn get_scalar_bits(&self, value: Value) -> Option<u64> {
        if let Some(Constant::Scalar(bits)) = self.get(value) { Some(bits) } else { None }
    }

    /// Returns the component bits of `value` if it is a scalar constant or a splat vector constant.
    #[inline]
    pub fn get_splat_bits(&self, value: Value) -> Option<u64> {
        match self.get(value)? {
            Constant::Composite([first, rest @ ..]) if rest.iter().all(|component| component == first) => {
                self.get_scalar_bits(*first)
            }
            Constant::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_zero(&self, value: Value) -> bool {
        match self.get(value) {
            Some(Constant::Scalar(0) | Constant::Zero) => true,
            Some(Constant::Composite(elements)) => {
                self.get_type(value).is_numeric() && elements.iter().all(|&element| self.is_zero(element))
            }
            _ => false,
        }
    }

    fn intern_constant(&mut self, ty: Type, constant: Constant) -> Value {
        let hash = FxBuildHasher.hash_one((ty, constant)) as u32;
        let is_equal = |&(old, cached_hash): &(Value, u32)| {
            cached_hash == hash && self.get_type(old) == ty && self.get(old) == Some(constant)
        };
        if let Some(&(old, _)) = self.interned.find(widen_hash(hash), is_equal) {
            return old;
        }
        let value = Value(1 << TAG_SHIFT | self.entries.len() as u32);
        let stored = match constant {
            Constant::Scalar(bits) => StoredConstant::Inline(Constant::Scalar(bits)),
            Constant::Composite(elements) => StoredConstant::Composite(self.elements.add(elements)),
            Constant::Zero => StoredConstant::Inline(Constant::Zero),
            Constant::String(text) => StoredConstant::Inline(Constant::String(text)),
        };
        self.entries.push((ty, stored));
        self.interned.insert_unique(widen_hash(hash), (value, hash), |entry| widen_hash(entry.1));
        value
    }

    /// Interns a scalar constant. `bits` is truncated to the width of `scalar`.
    pub fn intern_scalar(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.intern_constant(Type::from_scalar(scalar), Constant::Scalar(fold::truncate_bits(scalar, bits)))
    }

    pub fn intern_string(&mut self, text: Symbol) -> Value {
        self.intern_constant(Type::VOID, Constant::String(text))
    }

    /// Interns a composite constant of type `ty`. All `elements` must be constants.
    pub fn intern_composite(&mut self, ty: Type, elements: &[Value]) -> Value {
        let is_zero = !ty.is_numeric() && elements.iter().all(|&element| self.is_zero(element));
        self.intern_constant(ty, if is_zero { Constant::Zero } else { Constant::Composite(elements) })
    }

    /// Interns a scalar, vector or matrix of type `ty` with `bits` in every component.
    pub fn intern_splat(&mut self, ty: Type, bits: u64) -> Value {
        let mut value = self.intern_scalar(ty.get_component_type(), bits);
        if ty.get_width() > 1 {
            value = self.intern_composite(
                ty.with_width(ty.get_width()),
                &crate::Values::from_elem(value, ty.get_width() as usize),
            );
        }
        if ty.is_matrix() { self.intern_composite(ty, &[value; 4][..ty.get_row_count() as usize]) } else { value }
    }

    pub fn intern_zero(&mut self, ty: Type) -> Value {
        if ty.is_numeric() { self.intern_splat(ty, 0) } else { self.intern_constant(ty, Constant::Zero) }
    }

    /// Returns component, row, element or member `index` of `constant`, or zero if `index` is out of bounds.
    pub fn get_element(&mut self, types: &Types, constant: Value, index: u32) -> Value {
        match self.get(constant) {
            Some(Constant::Composite(elements)) if (index as usize) < elements.len() => elements[index as usize],
            Some(Constant::Scalar(_)) => constant,
            _ => self.intern_zero(types.get_element_type(self.get_type(constant), index)),
        }
    }
}
