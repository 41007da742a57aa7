//! Detects system value outputs that are never written, which Direct3D rejects.

use crate::Lowerer;
use crate::place::{Place, Root};
use hlslc_ir::{Interpretation, Op, Scalar, Value};
use hlslc_support::{Result, Span, ensure};

impl Lowerer<'_> {
    /// Reports an error at `function` if a system value component of `value`, which was stored to `output`, is
    /// uninitialized.
    pub(super) fn check_output_written(&mut self, output: Place, value: Value, function: Span) -> Result<()> {
        let Root::Pointer(pointer) = output.root else {
            for index in 0..self.builder.module.types.get_element_count(output.ty) {
                let element = self.project_constant_index(output.clone(), index);
                let value = self.builder.emit_extract(value, index);
                self.check_output_written(element, value, function)?;
            }
            return Ok(());
        };
        let Some(id) = self.builder.function().find_pointer_root(pointer).as_global() else { return Ok(()) };
        let global = &self.builder.module.globals[id];
        let name = global.name;
        let interpretation = global.varying.as_ref().map(|varying| varying.get_interpretation());
        // For an array, Direct3D requires only that at least one element is written.
        if matches!(interpretation, None | Some(Interpretation::Arbitrary | Interpretation::Target))
            || self.builder.module.types.is_aggregate(output.ty)
            || output.ty.get_scalar() == Some(Scalar::Bool)
        {
            return Ok(());
        }
        for component in self.builder.extract_components(value) {
            let is_written = self.builder.function().match_op(Op::Undef, component).is_none();
            ensure!(is_written, function, "not all components of output '{}' are written", self.get_name(name));
        }
        Ok(())
    }
}
