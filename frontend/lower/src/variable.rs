//! Local variables. Depending on its usage, each becomes an SSA value, a builder variable or memory.

use crate::Lowerer;
use crate::mod_ref::VariableRef;
use crate::place::{Place, Root};
use hlslc_ir::{self as ir, Value};
use hlslc_sema::{self as sema, ExprId, LocalId, Modifiers};
use hlslc_support::{Result, Warning};

/// Maximum scalar count of a mutable array kept in SSA form, because a loop that assigns to it carries every element.
const MAX_SSA_SCALARS: u64 = 256;
/// The same limit for a struct without arrays. The `promote` pass creates phis only for the members that are assigned.
pub const MAX_SSA_STRUCT_SCALARS: u64 = 512;

/// How a variable is used.
#[derive(Clone, Copy)]
pub struct Usage {
    pub may_change: bool,
    /// Whether an array in the variable may be indexed dynamically.
    pub may_be_indexed: bool,
    pub needs_address: bool,
    /// Whether the `promote` pass should decide if the variable gets phis.
    pub prefers_memory: bool,
}

impl Usage {
    pub const ANY_VALUE: Self =
        Self { may_change: true, may_be_indexed: true, needs_address: false, prefers_memory: false };
}

impl Lowerer<'_> {
    pub(crate) fn get_local_usage(&self, id: LocalId) -> Usage {
        let local = &self.program.locals[id];
        let local_use = self.shared.summaries.get_local_use(id);
        Usage {
            may_change: local_use.writes,
            may_be_indexed: local.is_indexed || local.is_referenced,
            needs_address: local_use.addresses,
            prefers_memory: self.shared.summaries.prefers_memory(VariableRef::from_local(id)),
        }
    }

    pub(crate) fn declare_local(&mut self, id: LocalId, initializer: Option<ExprId>) -> Result<()> {
        let local = &self.program.locals[id];
        if self.get_spirv_storage(&local.variable).is_none() && !self.lower_decorations(&local.variable).is_empty() {
            let message = format!(
                "decoration is ignored on a local variable without [[vk::ext_storage_class]]: '{}'",
                self.get_name(local.variable.name)
            );
            self.diagnostics.report_warning(Warning::IgnoredAttributes, local.variable.span, message);
        }
        // While the initializer is lowered, only `allocate_uninitialized` can provide a place for the variable.
        self.shared.locals[id.index()] = None;
        let place = match initializer {
            Some(initializer) => self.bind_local(id, initializer, |_| false)?,
            None => self.allocate_local(&local.variable, self.get_local_usage(id), None)?,
        };
        self.shared.locals[id.index()] = Some(place);
        if self.frame.debug_function.is_some() {
            self.declare_debug_local(id, None);
        }
        Ok(())
    }

    /// Returns the place of local or parameter `id`, initialized from `source`. An array in memory is aliased instead
    /// of copied if neither side is modified; `is_source_unmodified` decides that for a writable `source`.
    pub(crate) fn bind_local(
        &mut self,
        id: LocalId,
        source: ExprId,
        is_source_unmodified: impl FnOnce(&mut Self) -> bool,
    ) -> Result<Place> {
        let variable = &self.program.locals[id].variable;
        let usage = self.get_local_usage(id);
        let ty = self.lower_type(variable.ty);
        let is_always_copied =
            variable.modifiers.contains(Modifiers::PRECISE) || ty.is_numeric() || !self.contains_array(ty);
        let value = if usage.may_change || is_always_copied {
            self.lower_value(source)?
        } else {
            let place = self.lower_place(source)?;
            let is_private = place.as_pointer().is_some_and(|pointer| self.is_private(pointer));
            if matches!(place.root, Root::Pointer(_) | Root::Split(_)) && self.is_read_only(&place)
                || is_private && is_source_unmodified(self)
            {
                return Ok(place);
            }
            self.load_place(&place)
        };
        self.allocate_local(variable, usage, Some(value))
    }

    /// Returns a place for local `id` when its own initializer refers to it.
    pub(crate) fn allocate_uninitialized(&mut self, id: LocalId) -> Result<Place> {
        let local = &self.program.locals[id];
        self.allocate_local(&local.variable, self.get_local_usage(id), None)
    }

    /// Adapts `value` to a variable with `modifiers`: a descriptor heap handle inherits their coherence.
    pub(crate) fn apply_coherence(&mut self, value: Value, modifiers: Modifiers) -> Value {
        match self.builder.function().match_op(ir::Op::HeapHandle, value) {
            Some(&[index]) if modifiers.intersects(Modifiers::COHERENCE) => {
                let ty = self.make_coherent(self.builder.get_type(value), modifiers);
                self.builder.emit_op(ir::Op::HeapHandle, ty, &[index])
            }
            _ => value,
        }
    }

    /// Allocates storage for a `variable` whose lifetime is within the root, and initializes it to `value`.
    pub(crate) fn allocate_local(
        &mut self,
        variable: &sema::Variable,
        usage: Usage,
        value: Option<Value>,
    ) -> Result<Place> {
        let ty = self.lower_type(variable.ty);
        let is_precise = variable.modifiers.contains(Modifiers::PRECISE);
        if let Some(storage) = self.get_spirv_storage(variable) {
            let global = self.create_global(variable.name, variable.span, storage, ty);
            self.builder.module.globals[global].decorations = self.lower_decorations(variable);
            let place = self.deref_pointer(Value::from_global(global));
            if let Some(value) = value {
                self.store_place(&place, value)?;
            }
            return Ok(place);
        }
        let scalar_count = self.program.count_leaves(variable.ty);
        self.shared.has_uninitialized |= value.is_none();
        let is_large = scalar_count > MAX_SSA_STRUCT_SCALARS && !ty.is_numeric();
        let defers_promotion = usage.may_change && (usage.prefers_memory || is_large) && !self.contains_object(ty);
        if defers_promotion && !self.contains_array(ty) {
            // Promotion allocates the slots that `create_variable` would count against the instruction limit.
            self.shared.step_count += self.builder.count_slots(ty) as usize;
        }
        let is_in_memory = usage.needs_address
            || defers_promotion
            || (usage.may_be_indexed || usage.may_change && scalar_count > MAX_SSA_SCALARS && !ty.is_numeric())
                && self.contains_array(ty);
        let value = match value.map(|value| self.apply_coherence(value, variable.modifiers)) {
            Some(value) if is_precise => self.mark_precise(value),
            Some(value) => self.mark_precise_fields(value, variable.ty),
            None if usage.needs_address
                && self.builder.module.types.as_object(ty).is_some()
                && !self.contains_ray_query(ty) =>
            {
                Value::NONE
            }
            None if scalar_count <= MAX_SSA_SCALARS && !self.contains_object(ty) => self.builder.emit_undef(ty),
            None => self.build_default_value(ty),
        };
        let is_immutable = is_in_memory && !usage.may_change && !usage.needs_address && !value.is_none();
        let source = match self.builder.function().match_op(ir::Op::Load, value) {
            Some(operands) if is_immutable => Some(operands[0]),
            _ => None,
        };
        let source = source.map(|pointer| self.deref_pointer(pointer)).filter(|place| self.is_read_only(place));
        let root = if let Some(source) = source {
            source.root
        } else if is_immutable && value.is_constant() {
            Root::Value(value)
        } else if is_in_memory {
            let pointer = self.builder.emit_local(ty);
            if !value.is_none() {
                self.builder.emit_store(pointer, value);
            }
            Root::Pointer(pointer)
        } else if usage.may_change {
            let variable = self.create_variable(ty);
            self.builder.write_variable(variable, value);
            Root::Variable(variable)
        } else {
            Root::Value(value)
        };
        Ok(Place { is_precise, ..Place::new(root, ty) })
    }
}
