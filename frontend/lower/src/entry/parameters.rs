//! Binds entry point parameters to inputs, streams, node ports, mesh outputs and payloads.

use super::EntryState;
use crate::Lowerer;
use crate::place::{Path, Place};
use hlslc_ir::{NodePort, Op, Storage, Value};
use hlslc_sema::{EntryParameter, Modifiers, ParameterBinding, Variable};
use hlslc_support::Result;

impl Lowerer<'_> {
    /// Returns the place that the body accesses for `parameter`, which is at `index` in the parameter list.
    pub(super) fn lower_entry_parameter(
        &mut self,
        parameter: &EntryParameter,
        index: usize,
        entry: &mut EntryState,
    ) -> Result<Place> {
        let variable = &self.program.locals[parameter.local].variable;
        let ty = self.lower_type(variable.ty);
        let incoming = self.bind_parameter(variable, &parameter.binding, index, entry);
        let usage = self.get_local_usage(parameter.local);
        let is_out = variable.modifiers.contains(Modifiers::OUT);
        let is_copied_payload =
            is_out && matches!(parameter.binding, ParameterBinding::RayData) && self.abi.copies_ray_payload();
        let is_aliased = is_out && parameter.output.is_none() && !is_copied_payload;
        if let Some(place) = &incoming
            && (is_aliased || !usage.may_change && self.contains_array(ty))
        {
            return Ok(Place { is_precise: variable.modifiers.contains(Modifiers::PRECISE), ..place.clone() });
        }
        let value = incoming.as_ref().map(|place| self.load_place(place));
        let place = self.allocate_local(variable, usage, value)?;
        if is_copied_payload && let Some(payload) = incoming {
            self.payload = Some((place.clone(), payload));
        }
        Ok(place)
    }

    /// Declares the storage that `binding` describes.
    fn bind_parameter(
        &mut self,
        variable: &Variable,
        binding: &ParameterBinding,
        index: usize,
        entry: &mut EntryState,
    ) -> Option<Place> {
        let ty = self.lower_type(variable.ty);
        Some(match binding {
            ParameterBinding::Uninitialized => return None,
            ParameterBinding::Varyings(node) => {
                let storage = self.declare_varyings(node, entry);
                self.get_node_place(storage, ty, Path::new())
            }
            ParameterBinding::Stream(node) => {
                let storage = self.declare_varyings(node, entry);
                let stream_index = self.builder.make_u32(self.streams.len() as u32);
                self.streams.push(storage);
                self.create_temporary(stream_index)
            }
            ParameterBinding::RayData => self.abi.bind_ray_parameter(self, variable, index, entry),
            ParameterBinding::NodeInput => {
                let port = entry.point.node.input.as_mut().expect("a node with an input parameter has an input port");
                self.bind_node_port(variable, port, 0)
            }
            &ParameterBinding::NodeOutput(port_index) => {
                self.bind_node_port(variable, &mut entry.point.node.outputs[port_index as usize], port_index)
            }
            ParameterBinding::MeshPayload => {
                let global = self.create_global(variable.name, variable.span, Storage::TaskPayload, ty);
                entry.point.mesh.payload = Some(global);
                self.deref_pointer(Value::from_global(global))
            }
            ParameterBinding::MeshIndices => {
                let global = self.create_global(variable.name, variable.span, Storage::Output, ty);
                entry.point.mesh.indices = Some(global);
                self.deref_pointer(Value::from_global(global))
            }
        })
    }

    fn bind_node_port(&mut self, variable: &Variable, port: &mut NodePort, port_index: u32) -> Place {
        port.ty = self.lower_declared_type(variable);
        let handle = self.builder.emit_op(Op::NodeHandle, port.ty, &[Value::from_immediate(port_index)]);
        self.create_temporary(handle)
    }

    /// Copies a ray tracing shader's local payload back to the incoming payload before the shader exits.
    pub(crate) fn write_back_payload(&mut self) -> Result<()> {
        let Some((local_copy, incoming)) = self.payload.clone() else { return Ok(()) };
        let value = self.load_place(&local_copy);
        self.store_place(&incoming, value)
    }
}
