//! Source-level debug information: functions, variables and inlined call sites.

use crate::{Module, Type};
use hlslc_support::{Span, Symbol};

#[derive(Clone, Copy, Debug)]
pub struct SourceFunction {
    pub name: Symbol,
    pub span: Span,
}

/// A local variable or parameter, or one of its scalar, vector or handle leaves.
#[derive(Clone, Copy, Debug)]
pub struct SourceVariable {
    pub name: Symbol,
    pub span: Span,
    pub ty: Type,
    /// For a leaf, the index of the aggregate variable. The leaves directly follow it, in order.
    pub aggregate: Option<u32>,
    /// The index in the function's parameter list, or `None` for a local variable.
    pub parameter: Option<u32>,
}

/// An inlined call site, or a lexical block in an inlined or root function.
#[derive(Clone, Copy, Debug)]
pub struct SourceCall {
    /// Index into [`Module::source_functions`].
    pub function: u32,
    /// The call, or the start of the block, in the enclosing scope.
    pub call_site: Origin,
    /// For a lexical block, a number that identifies it in the source.
    pub block: Option<u32>,
}

/// Identifies a [`SourceCall`]. The default denotes code that is not inlined, or that has no debug information.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallId(u16);

/// A source span with its inlined call stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub span: Span,
    pub call: CallId,
}

impl Module {
    /// Registers `call` and returns its ID, or `None` if the 16-bit ID space is exhausted.
    pub fn add_source_call(&mut self, call: SourceCall) -> Option<CallId> {
        let id = CallId((self.source_calls.len() + 1).try_into().ok()?);
        self.source_calls.push(call);
        Some(id)
    }

    /// Returns the call site `id`, or `None` for code that is not inlined.
    pub fn get_source_call(&self, id: CallId) -> Option<SourceCall> {
        Some(self.source_calls[usize::from(id.0.checked_sub(1)?)])
    }
}
