//! The opcodes of instructions.

/// Integer and float operations share codes: `SDiv` on floats is `fdiv`, and `SRem` is `frem`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// Indexed by bitcode code.
    pub(crate) const ALL: [Self; 13] = {
        use BinaryOp::*;
        [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor]
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    FpTrunc,
    FpExt,
    PtrToInt,
    IntToPtr,
    Bitcast,
    AddrSpaceCast,
}

impl CastOp {
    /// Indexed by bitcode code.
    pub(crate) const ALL: [Self; 13] = {
        use CastOp::*;
        [Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, Bitcast, AddrSpaceCast]
    };
}

/// The conditions of `fcmp`, ordered and unordered, then those of `icmp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    FFalse,
    FOeq,
    FOgt,
    FOge,
    FOlt,
    FOle,
    FOne,
    FOrd,
    FUno,
    FUeq,
    FUgt,
    FUge,
    FUlt,
    FUle,
    FUne,
    FTrue,
    Eq = 32,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl Predicate {
    pub(crate) fn from_code(code: u64) -> Option<Self> {
        use Predicate::*;
        #[rustfmt::skip]
        const ALL: [Predicate; 26] = [
            FFalse, FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne, FTrue,
            Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle,
        ];
        ALL.into_iter().find(|&predicate| predicate as u64 == code)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    UMax,
    UMin,
}

impl AtomicOp {
    /// Indexed by bitcode code.
    pub(crate) const ALL: [Self; 11] = {
        use AtomicOp::*;
        [Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin]
    };
}

/// Instruction opcode. Each variant's comment lists the operands; alignments are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Operands: left, right.
    Binary(BinaryOp),
    /// Operands: left, right.
    Compare(Predicate),
    /// Operands: value.
    Cast(CastOp),
    /// Operands: condition, true value, false value.
    Select,
    /// Operands: callee, arguments.
    Call,
    /// Operands: (value, predecessor block) pairs.
    Phi,
    /// Operands: aggregate.
    ExtractValue(u16),
    /// Operands: aggregate, value.
    InsertValue(u16),
    /// Operands: vector, index.
    ExtractElement,
    /// Operands: vector, value, index.
    InsertElement,
    /// Operands: first vector, second vector, constant mask.
    ShuffleVector,
    /// Operands: the constant `i32 1`. The result type is the pointer type.
    Alloca {
        alignment: u8,
    },
    /// Operands: pointer, indices.
    ElementPointer,
    /// Operands: pointer.
    Load {
        alignment: u8,
    },
    /// Operands: pointer, value.
    Store {
        alignment: u8,
    },
    /// Operands: pointer, value.
    Atomic(AtomicOp),
    /// Operands: pointer, expected value, new value. The result type is the literal struct `{ T, i1 }`.
    CompareExchange,
    /// Operands: target block; or condition, true block, false block.
    Branch,
    /// Operands: selector, default block, (constant, block) pairs.
    Switch,
    /// Operands: optional return value.
    Return,
    Unreachable,
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(self, Self::Branch | Self::Switch | Self::Return | Self::Unreachable)
    }
}
