//! Handles for instruction operands.

use hlslc_support::Id;
use std::fmt;
use std::num::NonZeroU32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Instruction = 1,
    Constant,
    Global,
    Function,
    Argument,
    Block,
    Metadata,
}

/// A `ValueKind` and an index packed into 4 bytes. Instructions, arguments and blocks are local to a
/// [`Body`](crate::Body).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(NonZeroU32);

impl Value {
    #[inline]
    pub const fn new(kind: ValueKind, index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(((index as u32) << 3 | kind as u32) - 1))
    }

    pub const fn from_argument_index(index: usize) -> Self {
        Self::new(ValueKind::Argument, index)
    }

    #[inline]
    pub const fn kind(self) -> ValueKind {
        match self.0.get() & 7 {
            1 => ValueKind::Instruction,
            2 => ValueKind::Constant,
            3 => ValueKind::Global,
            4 => ValueKind::Function,
            5 => ValueKind::Argument,
            6 => ValueKind::Block,
            _ => ValueKind::Metadata,
        }
    }

    #[inline]
    pub const fn index(self) -> usize {
        (self.0.get() >> 3) as usize
    }

    #[inline]
    pub fn is_instruction(self) -> bool {
        self.kind() == ValueKind::Instruction
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.kind() == ValueKind::Constant
    }

    /// Returns whether the value is an instruction or an argument.
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self.kind(), ValueKind::Instruction | ValueKind::Argument)
    }

    #[inline]
    pub fn as_global(self) -> Option<crate::GlobalId> {
        if self.kind() == ValueKind::Global { Some(Id::new(self.index())) } else { None }
    }

    #[inline]
    pub fn as_function(self) -> Option<crate::FunctionId> {
        if self.kind() == ValueKind::Function { Some(Id::new(self.index())) } else { None }
    }
}

macro_rules! value_from_id {
    ($($kind:ident)*) => {$(
        impl From<Id<crate::$kind>> for Value {
            #[inline]
            fn from(id: Id<crate::$kind>) -> Self {
                Self::new(ValueKind::$kind, id.index())
            }
        }
    )*};
}

value_from_id!(Global Function Metadata);

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}#{}", self.kind(), self.index())
    }
}
