//! Inline SPIR-V declared with `vk::ext_` attributes and `vk::SpirvType`.

use crate::{Type, Value};
use hlslc_support::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpirvOperand {
    /// A 32-bit literal word.
    Literal(u32),
    String(Symbol),
    /// The ID of a constant or of a specialization constant's global.
    Id(Value),
    Type(Type),
}

/// `OpDecorate`. Emitted as `OpDecorateId` if an operand is an `Id`, and as `OpDecorateString` if an operand is a
/// `String`.
#[derive(Clone, Debug, PartialEq)]
pub struct Decoration {
    pub number: u32,
    pub operands: Vec<SpirvOperand>,
}

/// The definition of an [`ObjectKind::Spirv`](crate::ObjectKind).
#[derive(Clone, Debug, PartialEq)]
pub struct SpirvType {
    pub opcode: u32,
    /// `None` for an opaque type.
    pub size_and_alignment: Option<(u32, u32)>,
    pub operands: Vec<SpirvOperand>,
}

/// A function with `[[vk::ext_instruction]]`.
#[derive(Clone, Debug)]
pub struct SpirvInstruction {
    pub opcode: u32,
    /// The extended instruction set, or `None` for a core instruction.
    pub set: Option<Symbol>,
    /// Bit `n` is set if operand `n` is a constant that is emitted as a literal.
    pub literals: u64,
    /// The decorations of the result.
    pub decorations: Vec<Decoration>,
}

#[derive(Clone, Debug, Default)]
pub struct InlineSpirv {
    pub capabilities: Vec<u32>,
    pub extensions: Vec<Symbol>,
    /// Indexed by the first operand of `Op::SpirvInstruction`.
    pub instructions: Vec<SpirvInstruction>,
}
