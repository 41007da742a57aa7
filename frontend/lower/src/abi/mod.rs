//! The conventions that map resources and entry points to IR globals and functions, one module for each API.

mod direct3d;
mod vulkan;

use crate::entry::EntryState;
use crate::globals::ResourceSplit;
use crate::place::Place;
use crate::{Lowerer, Unit};
use hlslc_ir::{AbiKind, Binding, RegisterClass, TargetInfo};
use hlslc_sema::{Global, Program, Variable};
use hlslc_support::{Names, Result, Symbol};

pub(crate) fn get_abi(target: &TargetInfo) -> &'static dyn Abi {
    match target.abi {
        AbiKind::Direct3D => &direct3d::Direct3DAbi,
        AbiKind::Vulkan => &vulkan::VulkanAbi,
    }
}

pub(crate) trait Abi {
    /// Returns the name that reflection reports for `global`.
    fn get_global_name(&self, program: &Program, names: &mut Names, global: &Global) -> Symbol;

    /// Whether a bounded resource array inside a struct or a `cbuffer` becomes one global per element.
    fn splits_resource_arrays(&self) -> bool;

    /// Whether resources inside constant buffers are declared after all other resources.
    fn defers_buffer_resources(&self) -> bool;

    /// Whether a struct whose members are all resources remains a member of its constant buffer.
    fn keeps_empty_structs(&self) -> bool;

    /// Returns the name of element `index` of the split array `array_name`, which has `length` elements.
    fn format_element_name(&self, array_name: &str, index: u32, length: u32) -> String;

    /// Returns the binding of the next resource of `split`, given the `binding` that its variable declares.
    fn bind_split_resource(&self, split: &ResourceSplit, class: RegisterClass, binding: Binding) -> Binding;

    /// Lowers the function of `entry`, and the patch constant function of a hull shader.
    fn lower_entry_functions(&self, unit: &mut Unit, entry: &mut EntryState) -> Result<()>;

    /// Returns the storage of parameter `index` of a ray tracing shader.
    fn bind_ray_parameter(
        &self,
        lowerer: &mut Lowerer,
        variable: &Variable,
        index: usize,
        entry: &mut EntryState,
    ) -> Place;

    /// Whether a ray tracing shader modifies a local copy of its payload and writes it back on exit.
    fn copies_ray_payload(&self) -> bool;
}
