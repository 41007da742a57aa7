//! Resolves the names of resources, array elements (`NAME[INDEX]`) and counters (`NAME.counter`).

use hlslc_reflect::{Binding, Reflection, Slot};

use super::KernelError;

/// The suffix appended to a structured buffer's name to refer to its counter.
pub const COUNTER_SUFFIX: &str = ".counter";

pub(super) const MAX_ARRAY_LENGTH: u32 = 1 << 16;

/// A resource, an element of a resource array, or the counter of either.
#[derive(Clone, Copy)]
pub(crate) struct Descriptor<'a> {
    pub binding: &'a Binding,
    pub slot: Slot,
    /// The index in the binding array at `slot`, or `None` if the descriptor has that slot to itself.
    pub array_index: Option<u32>,
    pub is_counter: bool,
}

/// Splits `NAME[INDEX]` into its parts.
pub(crate) fn split_index(name: &str) -> Option<(&str, u32)> {
    let (name, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((name, index.parse().ok()?))
}

impl<'a> Descriptor<'a> {
    pub fn from_name(reflection: &'a Reflection, name: &str) -> Result<Self, KernelError> {
        let find_element = |name: &str| match reflection.binding(name) {
            Some(binding) => Some((binding, None)),
            None => split_index(name).and_then(|(name, index)| Some((reflection.binding(name)?, Some(index)))),
        };
        let create_unknown_error =
            || KernelError::UnknownResource { name: name.to_owned(), available: list_resource_names(reflection) };
        let resource = find_element(name);
        let is_counter = resource.is_none();
        let (binding, index) =
            resource.or_else(|| find_element(name.strip_suffix(COUNTER_SUFFIX)?)).ok_or_else(create_unknown_error)?;
        let mut slot = if is_counter { binding.counter.ok_or_else(create_unknown_error)? } else { get_slot(binding)? };
        let count = binding.count.unwrap_or(MAX_ARRAY_LENGTH);
        let array_index = match index {
            Some(index) if index >= count => {
                return Err(KernelError::IndexOutOfBounds { name: binding.name.clone(), index, count });
            }
            _ if count == 1 => None,
            None => return Err(KernelError::MissingIndex(binding.name.clone())),
            Some(index) if binding.is_split => {
                slot.binding = slot.binding.wrapping_add(index);
                None
            }
            Some(index) => Some(index),
        };
        Ok(Self { binding, slot, array_index, is_counter })
    }
}

pub(super) fn get_slot(binding: &Binding) -> Result<Slot, KernelError> {
    binding.slot.ok_or_else(|| KernelError::MissingBinding(binding.name.clone()))
}

pub(crate) fn list_resource_names(reflection: &Reflection) -> Vec<String> {
    reflection.bindings.iter().map(|binding| binding.name.clone()).collect()
}
