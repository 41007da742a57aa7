//! Debug values of aggregates.

use super::Builder;
use crate::{Op, Type, Value};

impl Builder<'_> {
    /// Binds the source variables from index `first_leaf` to the numeric leaves of `value`. Unless `may_extract` is set,
    /// skips the leaves that would need a new instruction, which could change the generated code.
    pub fn emit_debug_leaves(&mut self, mut first_leaf: u32, value: Value, may_extract: bool) {
        let ty = self.get_type(value);
        if !self.module.types.is_aggregate(ty) {
            if ty.is_numeric() {
                self.emit_op(Op::DebugValue, Type::VOID, &[Value::from_immediate(first_leaf), value]);
            }
        } else if may_extract || value.is_constant() || self.function.match_op(Op::Construct, value).is_some() {
            for element in self.extract_elements(value) {
                self.emit_debug_leaves(first_leaf, element, may_extract);
                first_leaf += self.count_slots(self.get_type(element));
            }
        }
    }
}
