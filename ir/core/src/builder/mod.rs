//! The instruction builder. Performs constant folding, simplification, value numbering and SSA construction on the fly.

mod algebra;
mod bit_patterns;
mod composite;
mod conditions;
mod constant;
mod control;
mod debug;
mod flatten;
mod integer;
mod memory;
mod ranges;
mod values;
mod variables;

pub use control::Region;
pub use flatten::get_speculation_cost;
pub use ranges::IntegerRange;
pub use variables::Variable;

use crate::{CallId, Effect, Flags, Function, Inst, Module, Op, Origin, Signature, Type, Value, view};
use hashbrown::HashTable;
use hlslc_support::{Span, widen_hash};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// A small vector of values.
pub type Values = SmallVec<[Value; 8]>;

/// Enables the optional rewrites of a [`Builder`].
#[derive(Clone, Copy, Debug, Default)]
pub struct OptimizationFlags {
    /// Enables if-conversion.
    pub optimize: bool,
    /// With `fast_math`, enables float identities that discard an operand, such as `x * 0 = 0`.
    pub fold_identities: bool,
    /// Enables float rewrites that are not bit-exact on instructions without [`Flags::PRECISE`].
    pub fast_math: bool,
}

pub struct Builder<'m> {
    pub module: &'m mut Module,
    /// The source span of subsequently emitted instructions.
    pub span: Span,
    pub call: CallId,
    pub optimization_flags: OptimizationFlags,
    function: Function,
    /// The flags of the instruction being simplified or expanded, which its replacement instructions inherit.
    pub inherited_flags: Flags,
    /// Value numbering table: reusable instructions with their hashes.
    value_numbers: HashTable<(Value, u32)>,
    control: control::Control,
    slots: variables::Slots,
    writes: memory::Writes,
}

impl<'m> Builder<'m> {
    pub fn new(module: &'m mut Module, signature: Signature) -> Self {
        Self::with_capacity(module, signature, 32)
    }

    /// Creates a builder with space preallocated for `capacity` instructions.
    pub fn with_capacity(module: &'m mut Module, signature: Signature, capacity: usize) -> Self {
        let insts = Vec::with_capacity(capacity);
        let pool = hlslc_support::Pool::with_capacity(capacity * 2);
        let mut builder = Self {
            module,
            span: signature.span,
            call: CallId::default(),
            optimization_flags: OptimizationFlags::default(),
            function: Function { signature, insts, pool, ops: Default::default() },
            inherited_flags: Flags::empty(),
            value_numbers: HashTable::with_capacity(capacity * 3 / 4),
            control: control::Control::new(capacity),
            slots: Default::default(),
            writes: Default::default(),
        };
        for index in 0..builder.function.signature.parameters.len() {
            let ty = builder.function.signature.parameters[index];
            builder.append_instruction(Op::Parameter, Flags::empty(), ty, &[Value::from_immediate(index as u32)]);
        }
        builder
    }

    /// Sets the `origin` of subsequently emitted instructions, and returns the previous origin.
    #[inline]
    pub fn set_origin(&mut self, origin: Origin) -> Origin {
        Origin {
            span: std::mem::replace(&mut self.span, origin.span),
            call: std::mem::replace(&mut self.call, origin.call),
        }
    }

    /// The function under construction.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Returns the completed function. If the end of the body is reachable, emits a return of zero.
    pub fn finish_function(mut self) -> Function {
        let result = self.make_placeholder(self.function.signature.result);
        self.emit_return(result);
        self.function
    }

    pub fn get_parameter(&self, index: usize) -> Value {
        Value::from_inst(index)
    }

    #[inline]
    pub fn get_type(&self, value: Value) -> Type {
        self.module.get_value_type(&self.function, value)
    }

    /// Returns true if `value` is in scope at the insertion point.
    pub fn is_visible(&self, value: Value) -> bool {
        self.control.is_visible(value)
    }

    /// Emits `op`, which must not be a control flow operation. May return a constant or an existing value.
    #[inline]
    pub fn emit_op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_with_flags(op, self.inherited_flags, ty, operands)
    }

    pub fn emit_with_flags(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        if !self.is_reachable() {
            return self.fold_constant(op, ty, operands).unwrap_or_else(|| self.make_placeholder(ty));
        }
        let outer = std::mem::replace(&mut self.inherited_flags, flags & Flags::PRECISE);
        let simplified = self.simplify_instruction(op, ty, operands);
        self.inherited_flags = outer;
        if let Some(value) = simplified {
            return value;
        }
        match op.effect() {
            Effect::Unique | Effect::Control => self.append_instruction(op, flags, ty, operands),
            Effect::Write | Effect::Fence => {
                let value = self.append_instruction(op, flags, ty, operands);
                self.record_write(op, operands);
                if ty == Type::VOID { Value::NONE } else { value }
            }
            _ => self.find_or_append(op, flags, ty, operands),
        }
    }

    #[inline]
    fn simplify_instruction(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        match op {
            Op::Construct => self.simplify_construct(ty, operands),
            Op::Extract => self.simplify_extract(view::Extract::new(operands)),
            Op::ExtractDynamic => self.simplify_extract_dynamic(ty, view::ExtractDynamic::new(operands)),
            Op::Shuffle => self.simplify_shuffle(ty, operands),
            Op::Select => self.simplify_select(ty, view::Select::new(operands)),
            Op::Load => self.simplify_load(ty, view::Load::new(operands).pointer),
            Op::Store => self.simplify_store(view::Store::new(operands)),
            Op::Precise if self.module.types.is_aggregate(ty) && !view::Unary::new(operands).value.is_constant() => {
                Some(self.map_elements(op, ty, operands))
            }
            _ if op.effect() == Effect::PerComponent && ty.is_matrix() => Some(self.map_elements(op, ty, operands)),
            Op::Div | Op::Rem
                if !ty.is_float() && self.has_folded_zero_component(view::Binary::new(operands).right) =>
            {
                let view::Binary { left, right } = view::Binary::new(operands);
                Some(self.emit_guarded_division(op, left, right))
            }
            _ => self.fold_constant(op, ty, operands).or_else(|| self.simplify_arithmetic(op, ty, operands)),
        }
    }

    /// Returns the placeholder result of type `ty` for an unreachable instruction.
    fn make_placeholder(&mut self, ty: Type) -> Value {
        if ty == Type::VOID { Value::NONE } else { self.make_zero(ty) }
    }

    /// Value numbering: returns an equivalent instruction that is still valid, or appends a new instruction.
    fn find_or_append(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let hash = FxBuildHasher.hash_one((op, ty, operands)) as u32;
        let function = &self.function;
        let is_equivalent = |&(old, cached_hash): &(Value, u32)| {
            let inst = &function.insts[old.index()];
            cached_hash == hash && inst.op == op && inst.ty == ty && &function.pool[inst.operands] == operands
        };
        let next = Value::from_inst(function.insts.len());
        let min_index = self.get_min_reusable_index(op, operands);
        match self.value_numbers.find_mut(widen_hash(hash), is_equivalent) {
            Some(&mut (old, _)) if old.index() >= min_index && self.control.is_visible(old) => {
                self.function.insts[old.index()].flags |= flags;
                return old;
            }
            Some(stale) => stale.0 = next,
            None => drop(self.value_numbers.insert_unique(widen_hash(hash), (next, hash), |entry| widen_hash(entry.1))),
        }
        self.append_instruction(op, flags, ty, operands)
    }

    #[inline]
    fn append_instruction(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let operands = self.function.pool.add(operands);
        self.function.insts.push(Inst { op, flags, ty, span: self.span, call: self.call, operands });
        self.function.ops.insert(op);
        self.control.record_instruction();
        Value::from_inst(self.function.insts.len() - 1)
    }

    /// Returns the operands of `value` if it is an `op` instruction with exactly `N` operands.
    #[inline]
    fn match_operands<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        self.function.match_op(op, value)?.try_into().ok()
    }
}
