//! Functions: a flat instruction stream in which marker instructions delimit structured regions.
//!
//! ```text
//! If(condition)     Switch(selector)     Block          Loop
//!   block           Case(constants…)       block          Phi(initial, next)…
//! Else                block              End(edges…)      block
//!   block           Case(NONE, …)        Phi…           Continuing(Continue edges…)
//! End(edges…)         block                               Phi…
//! Phi…              End(edges…)                           instructions, and regions with no outward exit
//!                   Phi…                                  Repeat(condition)
//!                                                       End(edges…)
//!                                                       Phi…
//! ```
//!
//! - Every block, including the function body, ends with one terminator: `Exit`, `Continue`, `Return` or
//!   `Unreachable`. There is no fallthrough, and no instruction follows a terminator in its block.
//! - `Exit(header)` exits any enclosing region, and `Continue(header)` branches to any enclosing loop's `Continuing`.
//! - `End` and `Continuing` list their incoming edges. Operand `n` of each following `Phi` is the value on edge `n`.
//!   A `Repeat` whose condition is not the constant true is an edge of its loop's `End`.
//! - An `If` always has an `Else`, and a `Switch` always has a default case.
//! - A value is visible from its definition to the end of its block; loop header phis are visible until the loop's
//!   `End`. Values leave regions only through phis, so a phi may have one operand. Phis are scalars, vectors or handles.
//! - The last operand of a region header is the index of its `End`, as an immediate.

use crate::{CallId, FunctionId, GlobalId, Op, Origin, Type, Value, view};
use hlslc_support::{List, Pool, Span, Symbol};

/// A merge point needs one phi operand for each pair of an incoming edge and an assigned variable. If both counts exceed
/// this value, the variables stay in memory, so that code size remains linear.
pub const MAX_DENSE_MERGE_SIZE: usize = 128;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// Rewrites must preserve the result bit for bit.
        const PRECISE = 1;
        /// On a `Handle` or a `HeapHandle`: the index is not uniform across lanes.
        const NON_UNIFORM = 1 << 1;
        /// On a resource read: a `Status` instruction queries its residency.
        const STATUS = 1 << 2;
        /// `[unroll]`, on a loop that has not been unrolled.
        const UNROLL = 1 << 3;
        /// `[loop]` or `[fastopt]`.
        const DONT_UNROLL = 1 << 4;
        /// `[flatten]`
        const FLATTEN = 1 << 5;
        /// `[branch]`
        const DONT_FLATTEN = 1 << 6;
        /// On a `Loop` that reads coherent memory: it may wait for another thread, so it is live even without results.
        const SPIN_WAIT = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub flags: Flags,
    /// Void if there is no result.
    pub ty: Type,
    pub span: Span,
    /// Stored separately from `span` rather than as an `Origin`, so that it packs with `op` and `flags`.
    pub call: CallId,
    pub operands: List<Value>,
}

impl Inst {
    #[inline]
    pub fn get_origin(&self) -> Origin {
        Origin { span: self.span, call: self.call }
    }
}

impl Op {
    pub fn is_atomic(self) -> bool {
        self == Op::AtomicCompareExchange || <view::Atomic as view::View>::OPS.contains(&self)
    }

    /// Returns true if this operation is a region header.
    #[inline]
    pub fn is_region_header(self) -> bool {
        matches!(self, Op::If | Op::Switch | Op::Block | Op::Loop)
    }
}

/// The linkage of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// An entry point or a patch-constant function.
    #[default]
    Internal,
    /// Exported from a library.
    Export,
    /// An external declaration without a body. Calls are not inlined.
    Import,
}

/// A set of operations.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpSet([u64; 8]);

impl OpSet {
    #[inline]
    pub fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    #[inline]
    pub fn contains(&self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as usize % 64) & 1 != 0
    }
}

/// The properties of a function other than its body. Passes preserve the signature.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: Symbol,
    /// The symbol name in a library.
    pub mangled_name: Symbol,
    pub span: Span,
    pub linkage: Linkage,
    /// Instruction `n` of the body is `Parameter(n)`.
    pub parameters: Vec<Type>,
    pub result: Type,
}

impl Default for Signature {
    fn default() -> Self {
        let name = Symbol::default();
        let linkage = Linkage::Internal;
        Self { name, mangled_name: name, span: Span::NONE, linkage, parameters: Vec::new(), result: Type::VOID }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub signature: Signature,
    /// Empty for an import.
    pub insts: Vec<Inst>,
    pub pool: Pool<Value>,
    /// The operations that occur in `insts`, so that a pass can be skipped without a scan.
    pub ops: OpSet,
}

impl Function {
    /// The operands of the instruction at `index`.
    #[inline]
    pub fn get_operands(&self, index: usize) -> &[Value] {
        &self.pool[self.insts[index].operands]
    }

    /// Returns the operation and operands of `value` if it is an instruction.
    #[inline]
    pub fn get_definition(&self, value: Value) -> Option<(Op, &[Value])> {
        if value.is_inst() { Some((self.insts[value.index()].op, self.get_operands(value.index()))) } else { None }
    }

    /// Returns the operands of `value` if it is an `op` instruction.
    #[inline]
    pub fn match_op(&self, op: Op, value: Value) -> Option<&[Value]> {
        if value.is_inst() && self.insts[value.index()].op == op {
            Some(self.get_operands(value.index()))
        } else {
            None
        }
    }

    /// Returns the index of the `End` that closes the region at `header`.
    #[inline]
    pub fn get_region_end(&self, header: usize) -> usize {
        self.get_operands(header).last().map_or(header, |end| end.index())
    }

    /// Returns the index of the `Else`, `Case`, `Continuing` or `End` that follows the block containing `index`.
    pub fn find_block_end(&self, mut index: usize) -> usize {
        while let Some(inst) = self.insts.get(index) {
            match inst.op {
                op if op.is_region_header() => index = self.get_region_end(index) + 1,
                Op::Else | Op::Case | Op::Continuing | Op::End => break,
                _ => index += 1,
            }
        }
        index
    }

    /// Iterates over the indices of the `Case` markers of the switch at `header`.
    pub fn iter_cases(&self, header: usize) -> impl Iterator<Item = usize> {
        let find_next = |&marker: &usize| Some(self.find_block_end(marker + 1));
        std::iter::successors(find_next(&header), find_next).take_while(|&marker| self.insts[marker].op == Op::Case)
    }

    /// Returns the condition of the `If` or `Repeat` at `index`.
    #[inline]
    pub fn get_condition(&self, index: usize) -> Value {
        view::Condition::new(self.get_operands(index)).condition
    }

    /// Returns the index range of the phis that follow `marker`, a `Loop`, `Continuing` or `End`.
    pub fn get_phi_range(&self, marker: usize) -> std::ops::Range<usize> {
        let count = self.insts[marker + 1..].iter().take_while(|inst| inst.op == Op::Phi).count();
        marker + 1..marker + 1 + count
    }

    /// Returns the base of the access chain of `pointer`, such as a global, `Local`, `Parameter` or `BufferElement`.
    #[inline]
    pub fn find_pointer_root(&self, mut pointer: Value) -> Value {
        while let Some(view::Access { base, .. }) = self.match_view(pointer) {
            pointer = base;
        }
        pointer
    }

    /// Returns the handle that `root`, the base of an access chain, points into.
    pub fn find_pointer_handle(&self, root: Value) -> Option<Value> {
        match self.get_definition(root)? {
            (Op::BufferElement | Op::BytePointer | Op::TexelPointer, operands) => {
                Some(view::Object::new(operands).handle)
            }
            _ => None,
        }
    }

    /// Returns the global that `value` refers to, if `value` is a handle or a pointer into a global or a resource.
    pub fn find_accessed_global(&self, value: Value) -> Option<GlobalId> {
        let root = self.find_pointer_root(value);
        let handle = self.find_pointer_handle(root).unwrap_or(root);
        self.match_view(handle).map_or(root, |view::Handle { global, .. }| global).as_global()
    }

    /// Iterates over the globals among the operands of all instructions, with repetitions.
    pub fn iter_used_globals(&self) -> impl Iterator<Item = GlobalId> {
        self.insts.iter().flat_map(|inst| &self.pool[inst.operands]).filter_map(|operand| operand.as_global())
    }

    /// Returns the base of the access chain of `pointer` and the chain's indices.
    pub fn get_access_path(&self, mut pointer: Value) -> (Value, smallvec::SmallVec<[Value; 4]>) {
        let mut path = smallvec::SmallVec::new();
        while let Some(view::Access { base, index }) = self.match_view(pointer) {
            path.push(index);
            pointer = base;
        }
        path.reverse();
        (pointer, path)
    }

    /// Returns the callee of the `Call` instruction at index `call`.
    pub fn get_callee(&self, call: usize) -> FunctionId {
        view::Call::new(self.get_operands(call)).callee
    }
}
