//! The Vulkan ABI: a resource array has one binding, ray data is global, and a hull shader is a single function.

mod resources;

use super::Abi;
use crate::entry::EntryState;
use crate::globals::ResourceSplit;
use crate::place::Place;
use crate::{Lowerer, Unit};
use hlslc_ir::{BarrierMode, Binding, Flags, Op, RegisterClass, Stage, Storage, Type, Value};
use hlslc_sema::{Global, Program, Variable};
use hlslc_support::{Names, Result, Symbol};

pub struct VulkanAbi;

impl Abi for VulkanAbi {
    fn get_global_name(&self, program: &Program, names: &mut Names, global: &Global) -> Symbol {
        if global.scope == Program::GLOBAL_SCOPE {
            return global.variable.name;
        }
        let name = program.format_qualified_name(global.scope, global.variable.name, names);
        names.intern(&name)
    }

    fn splits_resource_arrays(&self) -> bool {
        false
    }

    fn defers_buffer_resources(&self) -> bool {
        false
    }

    fn keeps_empty_structs(&self) -> bool {
        false
    }

    /// All dimensions of an array share one flattened index.
    fn format_element_name(&self, array_name: &str, index: u32, length: u32) -> String {
        let subscripted = array_name.strip_suffix(']').and_then(|prefix| prefix.rsplit_once('['));
        let (stem, outer_index) = match subscripted {
            Some((stem, digits)) => (stem, digits.parse().expect("this function formatted the subscript")),
            None => (array_name, 0),
        };
        format!("{stem}[{}]", length.saturating_mul(outer_index) + index)
    }

    /// The first resource takes the declared binding, and the others follow it.
    fn bind_split_resource(&self, split: &ResourceSplit, _: RegisterClass, binding: Binding) -> Binding {
        if split.resource_count == 0 { binding } else { Binding { follows_previous: true, ..Binding::default() } }
    }

    fn lower_entry_functions(&self, unit: &mut Unit, entry: &mut EntryState) -> Result<()> {
        let checked = entry.checked;
        let signature = entry.create_signature();
        let Some(patch_function) = &checked.patch_constant_function else {
            let function = unit.lower_stage_root(signature, &checked.main, entry)?;
            unit.module.functions[entry.point.function] = function;
            return Ok(());
        };
        let mut lowerer = unit.create_stage_lowerer(signature, &entry.point);
        lowerer.initialize_statics(&[checked.main.id, patch_function.id], false)?;
        lowerer.lower_stage_function(&checked.main, entry, false)?;

        // Invocation 0 runs the patch constant function after all control points are written.
        lowerer.builder.emit_op(Op::Barrier, Type::VOID, &[Value::from_immediate(BarrierMode::SYNC.bits())]);
        let control_point_id = lowerer.load_control_point_id(entry);
        let zero = lowerer.builder.make_u32(0);
        let is_first = lowerer.builder.emit_binary(Op::Eq, control_point_id, zero);
        lowerer.builder.begin_if(is_first, Flags::empty());
        lowerer.lower_stage_function(patch_function, entry, false)?;
        lowerer.builder.end_region();
        let function = lowerer.builder.finish_function();
        unit.module.functions[entry.point.function] = function;
        Ok(())
    }

    fn bind_ray_parameter(
        &self,
        lowerer: &mut Lowerer,
        variable: &Variable,
        index: usize,
        entry: &mut EntryState,
    ) -> Place {
        let storage = match (index, entry.point.stage) {
            (0, Stage::Callable) => Storage::IncomingCallable,
            (0, _) => Storage::IncomingPayload,
            _ => Storage::HitAttributes,
        };
        let ty = lowerer.lower_type(variable.ty);
        let global = lowerer.create_global(variable.name, variable.span, storage, ty);
        entry.point.interface.push(global);
        lowerer.deref_pointer(Value::from_global(global))
    }

    fn copies_ray_payload(&self) -> bool {
        true
    }
}
