//! The properties of an overload that other phases read, so that none of them matches its name.

use hlslc_ir::{Effect, Op};

/// Identifies an intrinsic that semantic analysis treats specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicId {
    Select,
    GetAttributeAtVertex,
    StaticPointerCast,
}

/// How a call on scalar constants is folded, so that its result can size an array and keep a literal type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstantFolding {
    /// Applies the operation to the arguments.
    Apply(Op),
    /// Applies the binary operation to a constant left operand and the argument.
    ApplyWithLeftOperand(Op, f64),
    /// Reinterprets the bits of a 32-bit argument.
    Bitcast,
}

bitflags::bitflags! {
    /// The effects of a call, other than those on its `out` and `inout` arguments.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct IntrinsicEffects: u8 {
        /// The result may depend on memory, on the receiver or on the time of the call.
        const READS_STATE = 1;
        /// The call must not be removed: it writes memory, synchronizes, discards or emits output.
        const HAS_SIDE_EFFECTS = 2;
        /// The result depends on other lanes.
        const CONVERGENT = 4;
        /// The call ends the shader invocation.
        const TERMINATES_SHADER = 8;
    }
}

impl IntrinsicEffects {
    pub(crate) fn from_op(op: Op) -> Self {
        match op.effect() {
            Effect::PerComponent | Effect::Pure => Self::empty(),
            Effect::Read | Effect::Unique => Self::READS_STATE,
            Effect::Convergent => Self::CONVERGENT,
            Effect::Write | Effect::Fence | Effect::Control => Self::READS_STATE | Self::HAS_SIDE_EFFECTS,
        }
    }
}
