//! The Direct3D ABI: each resource has its own register, and ray data and patch constants use separate functions and
//! parameters.

use super::Abi;
use crate::entry::EntryState;
use crate::globals::ResourceSplit;
use crate::place::Place;
use crate::{Lowerer, Unit};
use hlslc_ir::{Binding, Linkage, RegisterClass, Signature};
use hlslc_sema::{Global, Program, Variable, mangle_function};
use hlslc_support::{Names, Result, Symbol};

pub struct Direct3DAbi;

impl Abi for Direct3DAbi {
    fn get_global_name(&self, _: &Program, _: &mut Names, global: &Global) -> Symbol {
        global.variable.name
    }

    fn splits_resource_arrays(&self) -> bool {
        true
    }

    fn defers_buffer_resources(&self) -> bool {
        true
    }

    fn keeps_empty_structs(&self) -> bool {
        true
    }

    fn format_element_name(&self, array_name: &str, index: u32, _: u32) -> String {
        format!("{array_name}.{index}")
    }

    /// Resources of the declared register class take consecutive registers. Others are allocated automatically.
    fn bind_split_resource(&self, split: &ResourceSplit, class: RegisterClass, mut binding: Binding) -> Binding {
        if let Some(register) = &mut binding.register {
            let number = if register.letter == Some(class.to_letter()) { register.number } else { None };
            register.number = number.map(|number| number.saturating_add(split.register_counts[class as usize]));
            register.letter = number.map(|_| class.to_letter());
        }
        binding
    }

    fn lower_entry_functions(&self, unit: &mut Unit, entry: &mut EntryState) -> Result<()> {
        let checked = entry.checked;
        let signature = if entry.point.stage.is_ray_tracing() {
            let mut lowerer = unit.create_lowerer(Signature::default());
            lowerer.build_signature(checked.main.id, entry.point.name, Linkage::Internal)?
        } else {
            entry.create_signature()
        };
        let function = unit.lower_stage_root(signature, &checked.main, entry)?;
        unit.module.functions[entry.point.function] = function;

        if let Some(patch_function) = &checked.patch_constant_function {
            let Variable { name, span, .. } = unit.program.functions[patch_function.id].result;
            let mangled_name = mangle_function(unit.program, &unit.module.names, patch_function.id, name);
            let mangled_name = unit.module.names.intern(&mangled_name);
            let signature = Signature { name, mangled_name, span, ..Signature::default() };
            let function = unit.lower_stage_root(signature, patch_function, entry)?;
            entry.point.patch_constant_function = Some(unit.module.functions.add(function));
        }
        Ok(())
    }

    fn bind_ray_parameter(&self, lowerer: &mut Lowerer, _: &Variable, index: usize, _: &mut EntryState) -> Place {
        lowerer.deref_pointer(lowerer.builder.get_parameter(index))
    }

    fn copies_ray_payload(&self) -> bool {
        false
    }
}
