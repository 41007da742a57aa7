//! Declares a global for each signature element.

use super::EntryState;
use crate::Lowerer;
use crate::split_variable::{Step, StorageNode, StorageNodeId};
use hlslc_ir::{GlobalId, Scalar, SignaturePoint, Storage, SystemValue, Type, Value, Varying};
use hlslc_sema::{InterfaceNode, Variable};

impl Lowerer<'_> {
    /// Declares the inputs or outputs in `node` and returns their storage.
    pub(super) fn declare_varyings(&mut self, node: &InterfaceNode, entry: &mut EntryState) -> StorageNodeId {
        let storage = match node {
            &InterfaceNode::Element { index, array_depth } => {
                let global = self.declare_element(index, entry);
                return self.create_global_node(global, array_depth);
            }
            &InterfaceNode::PaddedElement { index } => {
                let global = self.declare_element(index, entry);
                let element = &entry.checked.elements[index];
                let scalar = element.element_type.get_scalar().expect("a signature element is numeric");
                let zero = self.create_zero_global(&element.variable, Type::from_scalar(scalar));
                let mut components = Vec::new();
                for component in 0..3 {
                    let path = [Step::Constant(component)][..].into();
                    let leaf = StorageNode::Leaf { global, is_in_buffer: false, path };
                    components.push(self.shared.storage_nodes.add(leaf));
                }
                components.push(self.create_global_node(zero, 0));
                StorageNode::Aggregate(components)
            }
            InterfaceNode::Struct(fields) => {
                StorageNode::Aggregate(fields.iter().map(|field| self.declare_varyings(field, entry)).collect())
            }
            InterfaceNode::Array(element) => StorageNode::Array(self.declare_varyings(element, entry)),
        };
        self.shared.storage_nodes.add(storage)
    }

    /// Returns the global of signature element `index`, declaring it on first use.
    fn declare_element(&mut self, index: usize, entry: &mut EntryState) -> GlobalId {
        if let Some(global) = entry.element_globals[index] {
            return global;
        }
        let element = &entry.checked.elements[index];
        let mut ty = element.element_type;
        for &length in element.lengths.iter().rev() {
            ty = self.builder.module.types.intern_array(ty, length);
        }
        if element.is_constant_zero {
            return self.create_zero_global(&element.variable, ty);
        }
        let storage = if element.varying.point.is_output() { Storage::Output } else { Storage::Input };
        let id = self.create_global(element.varying.spelling, element.variable.span, storage, ty);
        let decorations = self.lower_decorations(&element.variable);
        let global = &mut self.builder.module.globals[id];
        global.precise = element.is_precise;
        global.decorations = decorations;
        global.varying = Some(element.varying.clone());
        entry.point.interface.push(id);
        entry.element_globals[index] = Some(id);
        id
    }

    fn create_zero_global(&mut self, variable: &Variable, ty: Type) -> GlobalId {
        let global = self.create_global(variable.name, variable.span, Storage::Constant, ty);
        let zero = self.builder.make_zero(ty);
        self.builder.module.globals[global].initializer = Some(zero);
        global
    }

    /// Loads `SV_OutputControlPointID`, declaring the input if the hull shader does not.
    pub(crate) fn load_control_point_id(&mut self, entry: &mut EntryState) -> Value {
        let system_value = SystemValue::OutputControlPointId;
        let declared =
            entry.point.interface.iter().copied().rfind(|&global| self.is_system_value(global, system_value));
        let global = declared.unwrap_or_else(|| {
            let name = self.intern_name(system_value.name());
            let global = self.create_global(name, self.builder.span, Storage::Input, Type::U32);
            let varying = Varying::new(SignaturePoint::HullIn, name, Some(system_value));
            self.builder.module.globals[global].varying = Some(varying);
            entry.point.interface.push(global);
            global
        });
        let id = self.builder.emit_load(Value::from_global(global));
        self.builder.emit_convert(id, Scalar::U32)
    }
}
