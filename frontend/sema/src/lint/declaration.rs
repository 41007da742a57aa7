//! Warnings for parts of a declaration that have no effect or not the apparent one.

use super::LintContext;
use crate::{AttributeKind, BufferId, ExprId, ExprKind, Global, GlobalId, Modifiers, Storage, Variable};
use hlslc_support::Warning;

impl LintContext<'_> {
    /// Warns if the storage class of `global` ignores its initializer.
    pub fn check_ignored_initializer(&mut self, global: GlobalId) {
        let Global { variable, storage, .. } = self.program.globals[global];
        let annotations = &self.program.annotations[variable.annotations];
        let name = &self.names[variable.name];
        let (warning, message) = match storage {
            Storage::Uniform if annotations.find_attribute(AttributeKind::VkConstantId).is_none() => (
                Warning::BufferInitializer,
                format!("initializer of uniform variable '{name}' is ignored; declare it 'static' to use this value"),
            ),
            Storage::Workgroup => {
                (Warning::GroupSharedInitializer, format!("initializer of 'groupshared' variable '{name}' is ignored"))
            }
            _ => return,
        };
        self.diagnostics.report_warning(warning, variable.span, message);
    }

    /// Warns if only some members of `buffer` have a `packoffset`.
    pub fn check_mixed_pack_offsets(&mut self, buffer: BufferId) {
        let program = self.program;
        let buffer = &program.buffers[buffer];
        let has_offset = |&member: &GlobalId| {
            program.annotations[program.globals[member].variable.annotations].pack_offset.is_some()
        };
        if buffer.members.iter().any(has_offset) && !buffer.members.iter().all(has_offset) {
            let message = format!("'{}' mixes members with and without 'packoffset'", &self.names[buffer.name]);
            self.diagnostics.report_warning(Warning::PackOffset, buffer.span, message);
        }
    }

    /// Warns if the resource `value` and the `variable` that it initializes differ in `globallycoherent`.
    #[inline]
    pub fn check_coherence(&mut self, variable: &Variable, value: ExprId) {
        let program = self.program;
        let expr = &program.exprs[value];
        if program.types.get_object(expr.ty).is_none()
            || !matches!(expr.kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Index(..))
        {
            return;
        }
        let is_coherent = variable.modifiers.contains(Modifiers::GLOBALLYCOHERENT);
        if is_coherent != program.get_declared_modifiers(value).contains(Modifiers::GLOBALLYCOHERENT) {
            let change = if is_coherent { "adds" } else { "drops" };
            let message = format!(
                "implicit conversion to the type of '{}' {change} 'globallycoherent'",
                &self.names[variable.name]
            );
            self.diagnostics.report_warning(Warning::CoherenceMismatch, expr.span, message);
        }
    }
}
