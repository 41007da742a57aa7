//! Static variables. Each root initializes the statics that it uses in declaration order, and promotes most to SSA
//! variables.

use crate::Lowerer;
use crate::mod_ref::{VariableRef, is_literal};
use crate::place::{Place, Root};
use crate::variable::Usage;
use hlslc_ir::{self as ir, Flags, Op, Type, Value};
use hlslc_sema::{FunctionId, GlobalId, Modifiers, Storage};
use hlslc_support::{Result, bail, ensure};

pub struct Static {
    pub place: Place,
    /// The flag that records whether the initializer has run, if it does not run unconditionally on entry.
    pub guard: Option<Place>,
}

/// How a root uses a global.
#[derive(Clone, Copy, Default)]
struct GlobalUse {
    is_used: bool,
    is_written: bool,
    is_addressed: bool,
}

impl Lowerer<'_> {
    pub(crate) fn get_global_place(&mut self, id: GlobalId) -> Result<Place> {
        let global = &self.program.globals[id];
        let variable = &global.variable;
        if let Some(existing) = self.statics.get(&id) {
            return Ok(existing.place.clone());
        }
        if global.storage == Storage::Private && !self.is_spirv_variable(id) {
            // Reached from an earlier static's initializer. Unless this static is a constant, it is still zero.
            let ty = self.lower_type(variable.ty);
            let is_const = variable.modifiers.contains(Modifiers::CONST);
            let value = match global.initializer {
                Some(initializer) if is_const && self.shared.summaries.is_invariant(self.program, initializer) => {
                    self.lower_value(initializer)?
                }
                _ => self.builder.make_zero(ty),
            };
            return Ok(self.create_temporary(value));
        }
        let Some(node) = self.shared.global_storage[id.index()] else {
            bail!(
                self.builder.span,
                "global '{}' has no storage and cannot be used in this context",
                self.get_name(variable.name)
            )
        };
        let ty = self.lower_type(variable.ty);
        let place = self.get_node_place(node, ty, Default::default());
        Ok(Place { is_precise: variable.modifiers.contains(Modifiers::PRECISE), ..place })
    }

    /// Initializes the statics of a root that runs `functions`. If `is_export`, the statics persist across calls.
    pub(crate) fn initialize_statics(&mut self, functions: &[FunctionId], is_export: bool) -> Result<()> {
        let (uses, calls_import) = self.analyze_global_uses(functions, is_export);
        self.shared.summaries.check_call_graph()?;
        let is_shared = self.options.stage == ir::Stage::Library && (is_export || calls_import);
        // An initializer may call a function that refers to a later static, so constant-initialized statics go first.
        for is_computed in [false, true] {
            for (id, global) in self.program.globals.iter().filter(|(id, _)| uses[id.index()].is_used) {
                let global_use = uses[id.index()];
                match global.storage {
                    Storage::Private
                        if global.initializer.is_some_and(|initializer| !is_literal(self.program, initializer))
                            != is_computed => {}
                    Storage::Private if self.is_spirv_variable(id) => {}
                    Storage::Private => {
                        self.with_span(global.variable.span, |this| this.initialize_static(id, global_use, is_shared))?
                    }
                    Storage::Uniform if global_use.is_written && !is_computed && self.options.backward_compatible => {
                        let uniform = self.get_global_place(id)?;
                        let value = self.load_place(&uniform);
                        let usage = Usage::ANY_VALUE;
                        let place = self.allocate_local(&global.variable, usage, Some(value))?;
                        self.statics.insert(id, Static { place, guard: None });
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Returns how `functions` use each global, including through initializers, and whether any calls an import.
    fn analyze_global_uses(&mut self, functions: &[FunctionId], is_export: bool) -> (Vec<GlobalUse>, bool) {
        let program = self.program;
        let summaries = &mut self.shared.summaries;
        let mut uses = vec![GlobalUse::default(); program.globals.len()];
        let mut worklist: Vec<_> =
            functions.iter().map(|&id| summaries.analyze_function(program, id).clone()).collect();
        for (id, global) in program.globals.iter() {
            // An initializer with side effects runs even if the static is never read.
            if global.storage == Storage::Private
                && global.function.is_none()
                && !is_export
                && let Some(initializer) = global.initializer
                && !is_literal(program, initializer)
            {
                let summary = summaries.analyze_expression(program, initializer);
                if summary.has_effects || !summary.written.is_empty() {
                    uses[id.index()].is_used = true;
                    worklist.push(summary);
                }
            }
        }
        let mut calls_import = false;
        while let Some(summary) = worklist.pop() {
            calls_import |= summary.calls_import;
            for id in summary.iter_globals() {
                let global_use = &mut uses[id.index()];
                let global = &program.globals[id];
                global_use.is_written |= summary.may_write(VariableRef::from_global(id));
                global_use.is_addressed |= summary.takes_address(VariableRef::from_global(id));
                if !std::mem::replace(&mut global_use.is_used, true) {
                    worklist.extend(
                        global.initializer.map(|initializer| summaries.analyze_expression(program, initializer)),
                    );
                }
            }
        }
        (uses, calls_import)
    }

    fn initialize_static(&mut self, id: GlobalId, global_use: GlobalUse, is_shared: bool) -> Result<()> {
        let global = &self.program.globals[id];
        let variable = &global.variable;
        let ty = self.lower_type(global.variable.ty);
        let is_const = variable.modifiers.contains(Modifiers::CONST);
        let is_lazy = global.function.is_some()
            && global
                .initializer
                .is_some_and(|initializer| !self.shared.summaries.is_invariant(self.program, initializer));
        let contains_object = self.contains_object(ty);
        let is_rejected = is_shared
            && !is_const
            && self.builder.function().signature.linkage == ir::Linkage::Export
            && self.contains_resource(ty);
        ensure!(
            !is_rejected,
            variable.span,
            "a static resource used by an exported function must be 'const', but '{}' is not",
            self.get_name(variable.name)
        );
        let is_shared = is_shared && !is_const && !contains_object;
        let is_in_memory =
            is_shared || global_use.is_addressed || self.options.unoptimized && !is_const && !contains_object;

        // The static reads as zero while its own initializer runs.
        let zero = self.builder.make_zero(ty);
        let place = self.create_temporary(zero);
        self.statics.insert(id, Static { place, guard: None });
        let is_guarded = is_lazy
            || is_shared
                && global
                    .initializer
                    .is_some_and(|initializer| !self.shared.summaries.is_invariant(self.program, initializer));
        let value = match global.initializer {
            Some(initializer) if !is_guarded => self.lower_value(initializer)?,
            _ => self.build_default_value(ty),
        };
        let needs_store = !value.is_constant();
        let place = if is_in_memory {
            self.declare_private_global(id, ty, if needs_store { zero } else { value })
        } else {
            let prefers_memory = self.shared.summaries.prefers_memory(VariableRef::from_global(id));
            let usage = Usage { may_change: global_use.is_written, prefers_memory, ..Usage::ANY_VALUE };
            self.allocate_local(variable, usage, Some(value))?
        };
        let is_guarded = is_guarded || is_shared && needs_store;
        if is_in_memory && needs_store && !is_guarded {
            self.store_place(&place, value)?;
        }
        let guard = if is_guarded { Some(self.create_init_guard(id, is_shared)) } else { None };
        self.statics.insert(id, Static { place, guard });
        if global.function.is_none() { self.emit_guarded_initializer(id) } else { Ok(()) }
    }

    /// Returns the place of the memory-backed static `id`, which all roots share, and declares it on first use.
    fn declare_private_global(&mut self, id: GlobalId, ty: Type, initializer: Value) -> Place {
        let variable = &self.program.globals[id].variable;
        let node = self.shared.global_storage[id.index()].unwrap_or_else(|| {
            let global = self.create_global(variable.name, variable.span, ir::Storage::Private, ty);
            self.builder.module.globals[global].initializer = Some(initializer);
            self.create_global_node(global, 0)
        });
        self.shared.global_storage[id.index()] = Some(node);
        Place {
            is_precise: variable.modifiers.contains(Modifiers::PRECISE),
            ..self.get_node_place(node, ty, Default::default())
        }
    }

    fn create_init_guard(&mut self, id: GlobalId, is_shared: bool) -> Place {
        let false_value = self.builder.make_bool(false);
        if !is_shared {
            let guard = self.builder.declare_variable(Type::BOOL);
            self.builder.write_variable(guard, false_value);
            return Place::new(Root::Variable(guard), Type::BOOL);
        }
        let global = self.shared.guards.get(&id).copied().unwrap_or_else(|| {
            let variable = &self.program.globals[id].variable;
            let name = self.intern_name(&format!("{}.initialized", self.get_name(variable.name)));
            self.create_global(name, variable.span, ir::Storage::Private, Type::BOOL)
        });
        self.builder.module.globals[global].initializer = Some(false_value);
        self.shared.guards.insert(id, global);
        self.deref_pointer(Value::from_global(global))
    }

    /// Runs the initializer of static `id` if it has a guard that is not yet set.
    pub(crate) fn emit_guarded_initializer(&mut self, id: GlobalId) -> Result<()> {
        let global = &self.program.globals[id];
        let (Some(Static { place, guard: Some(guard) }), Some(initializer)) =
            (self.statics.get(&id), global.initializer)
        else {
            return Ok(());
        };
        let place = place.clone();
        let guard = guard.clone();
        let has_run = self.load_place(&guard);
        let true_value = self.builder.make_bool(true);
        let is_first = self.builder.emit_unary(Op::Not, has_run);
        self.builder.begin_if(is_first, Flags::empty());
        if self.builder.is_reachable() {
            let value = self.lower_value(initializer)?;
            let value = self.apply_coherence(value, global.variable.modifiers);
            self.store_place(&place, value)?;
        }
        self.builder.end_region();
        self.store_place(&guard, true_value)
    }
}
