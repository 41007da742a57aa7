//! Records the values and the storage of source variables, for debug information.

use super::FunctionContext;
use super::lvalue::{Index, LValue, Memory};
use crate::debug::{Assignment, Piece};
use hlslc_ir::{self as ir, Op, view};
use hlslc_llvm::Value;
use hlslc_support::Result;

impl FunctionContext<'_, '_> {
    pub(super) fn record_debug_assignment(&mut self, debug_value: view::DebugValue, origin: ir::Origin) -> Result<()> {
        let view::DebugValue { variable, value, component } = debug_value;
        let ty = self.get_type(value);
        let mut pieces = Vec::new();
        match self.function.get_definition(value) {
            Some((Op::Local, _)) => {
                let (lvalue, _) = self.resolve_pointer(value)?;
                if matches!(lvalue.memory, Memory::Variable(_)) && !self.module.types.contains_object(lvalue.ty) {
                    self.collect_storage(&lvalue, &[], &mut pieces)?;
                }
            }
            // The scalars of a native vector are usually dead.
            Some((op, _)) if op != Op::Construct && self.is_native_vector(ty) => {
                pieces.push((Piece::Components(0..ty.get_width()), self.get_native_value(value)));
            }
            _ => {
                let scalars = (component.unwrap_or(0)..).zip(self.get_components(value));
                pieces.extend(scalars.map(|(index, scalar)| (Piece::Components(index..index + 1), scalar)));
            }
        }
        let function = self.function_id;
        let block = self.builder.body.current();
        let position = self.builder.body.get_index_bounds().0;
        for (piece, value) in pieces {
            self.writer.assignments.push(Assignment { function, variable, piece, value, origin, block, position });
        }
        Ok(())
    }

    /// Appends to `pieces` the `alloca` of each numeric member of `lvalue`, which is at `member_path` of a local.
    fn collect_storage(
        &mut self,
        lvalue: &LValue,
        member_path: &[u32],
        pieces: &mut Vec<(Piece, Value)>,
    ) -> Result<()> {
        if lvalue.ty.is_scalar() {
            let array = self.emit_address(lvalue)?.and_then(|(_, array)| array);
            pieces.extend(array.map(|array| (Piece::Storage(member_path.to_vec()), array)));
            return Ok(());
        }
        let is_struct = self.module.types.as_struct(lvalue.ty).is_some();
        let element_count = self.module.types.get_element_count(lvalue.ty);
        // All elements of an array, a matrix or a vector are in the same `alloca`.
        let projected_count = if is_struct { element_count } else { element_count.min(1) };
        for index in 0..projected_count {
            let Some(element) = self.project_element(lvalue, Index::Constant(index)) else { continue };
            let mut element_path = member_path.to_vec();
            if is_struct {
                element_path.push(index);
            }
            self.collect_storage(&element, &element_path, pieces)?;
        }
        Ok(())
    }
}
