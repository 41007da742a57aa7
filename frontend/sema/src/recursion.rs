//! The limits on nesting depth and on total work, shared by the checker and the constant evaluator.

use hlslc_support::limits;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ExceededLimit {
    Depth,
    NodeCount,
}

#[derive(Default)]
pub(crate) struct RecursionCounter {
    /// Current nesting depth of expressions, statements and declarations.
    depth: usize,
    /// Number of expressions, statements and declarations visited so far.
    node_count: usize,
}

impl RecursionCounter {
    /// Counts a nested node. On success, the caller must call [`exit_node`](Self::exit_node).
    #[inline]
    pub fn enter_node(&mut self) -> Result<(), ExceededLimit> {
        self.node_count += 1;
        if self.is_past_node_limit() {
            return Err(ExceededLimit::NodeCount);
        }
        if self.depth >= limits::MAX_EXPRESSION_DEPTH {
            return Err(ExceededLimit::Depth);
        }
        self.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn exit_node(&mut self) {
        self.depth -= 1;
    }

    pub fn is_past_node_limit(&self) -> bool {
        self.node_count > limits::MAX_CHECKED_NODES
    }
}
