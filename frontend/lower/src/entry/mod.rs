//! Lowering of the entry points that semantic analysis has checked: loads the inputs, inlines the body and stores the
//! outputs.

mod clip_planes;
mod parameters;
mod unwritten;
mod varyings;

use crate::place::{Path, Place};
use crate::{Lowerer, Unit};
use hlslc_ir::{self as ir, EntryPoint, GlobalId, Signature, Stage};
use hlslc_sema::{AttributeKind, CheckedEntryPoint, InterfaceNode, StageFunction, Variable};
use hlslc_support::Result;

/// An entry point under construction.
pub(crate) struct EntryState<'a> {
    pub checked: &'a CheckedEntryPoint,
    pub point: EntryPoint,
    /// The global of each signature element that has been declared.
    element_globals: Vec<Option<GlobalId>>,
}

impl EntryState<'_> {
    /// Returns the signature of an entry point function that has no parameters.
    pub fn create_signature(&self) -> Signature {
        let EntryPoint { name, span, .. } = self.point;
        Signature { name, mangled_name: name, span, ..Signature::default() }
    }
}

impl Unit<'_> {
    pub(crate) fn lower_entry_point(&mut self, checked: &CheckedEntryPoint) -> Result<()> {
        let function = self.module.functions.add(ir::Function::default());
        let point = EntryPoint { function, ..checked.point.clone() };
        let mut entry = EntryState { checked, point, element_globals: vec![None; checked.elements.len()] };
        self.abi.lower_entry_functions(self, &mut entry)?;
        self.module.entry_points.push(entry.point);
        Ok(())
    }

    /// Lowers `function` to an IR function of its own.
    pub(crate) fn lower_stage_root(
        &mut self,
        signature: Signature,
        function: &StageFunction,
        entry: &mut EntryState,
    ) -> Result<ir::Function> {
        let mut lowerer = self.create_stage_lowerer(signature, &entry.point);
        lowerer.initialize_statics(&[function.id], false)?;
        lowerer.lower_stage_function(function, entry, true)?;
        Ok(lowerer.builder.finish_function())
    }

    pub(crate) fn create_stage_lowerer(&mut self, signature: Signature, point: &EntryPoint) -> Lowerer<'_> {
        let span = signature.span;
        let mut lowerer = self.create_lowerer(signature);
        lowerer.builder.span = span;
        lowerer.stage = Some(point.stage);
        lowerer.partitioning = (point.stage == Stage::Hull).then_some(point.tessellation.partitioning);
        lowerer
    }
}

impl Lowerer<'_> {
    /// Loads the inputs of `stage_function`, inlines its body and stores its outputs.
    pub(crate) fn lower_stage_function(
        &mut self,
        stage_function: &StageFunction,
        entry: &mut EntryState,
        is_tail_call: bool,
    ) -> Result<()> {
        let id = stage_function.id;
        let function = &self.program.functions[id];
        let mut output_variables = Vec::new();
        if let Some(node) = &stage_function.result {
            output_variables.push((&function.result, node, None));
        }
        for (index, parameter) in stage_function.parameters.iter().enumerate() {
            let place = self.lower_entry_parameter(parameter, index, entry)?;
            if let Some(node) = &parameter.output {
                output_variables.push((&self.program.locals[parameter.local].variable, node, Some(place.clone())));
            }
            self.shared.locals[parameter.local.index()] = Some(place);
        }
        let is_control_point_function =
            entry.point.stage == Stage::Hull && std::ptr::eq(stage_function, &entry.checked.main);
        let mut outputs = Vec::new();
        for (variable, node, from) in output_variables {
            outputs.push((from, self.declare_output(variable, node, is_control_point_function, entry)));
        }

        let result = self.inline_function(id, None, is_tail_call && outputs.is_empty() && self.payload.is_none())?;
        self.builder.span = function.end;
        for (from, to) in outputs {
            let value = from.map_or(result, |from| self.load_place(&from));
            self.store_place(&to, value)?;
            if self.shared.has_uninitialized && self.options.target.has_packed_signatures {
                self.check_output_written(to.clone(), value, function.result.span)?;
            }
            if let Some(planes) = self.find_attribute(&function.result, AttributeKind::ClipPlanes) {
                self.emit_clip_distances(planes, to, value, &mut entry.point.interface)?;
            }
        }
        self.write_back_payload()
    }

    /// Declares the outputs for an `out` parameter or the return value, and returns their place.
    fn declare_output(
        &mut self,
        variable: &Variable,
        node: &InterfaceNode,
        is_control_point: bool,
        entry: &mut EntryState,
    ) -> Place {
        let ty = self.lower_type(variable.ty);
        let storage = self.declare_varyings(node, entry);
        if !is_control_point {
            return self.get_node_place(storage, ty, Path::new());
        }
        let ty = self.builder.module.types.intern_array(ty, entry.point.tessellation.output_points);
        let control_point_id = self.load_control_point_id(entry);
        let patch = self.get_node_place(storage, ty, Path::new());
        self.project_index(patch, control_point_id)
    }
}
