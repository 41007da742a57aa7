//! Assigns Metal's argument table indices and writes Metal Shading Language.

use crate::TranslateError;
use naga::back::{msl, pipeline_constants};
use naga::valid::ModuleInfo;
use naga::{AddressSpace, Module, ResourceBinding, StorageAccess, TypeInner};
use std::collections::BTreeMap;

/// The indices in Metal's buffer, texture and sampler tables.
#[derive(Clone, Debug, Default)]
pub struct MetalSlots {
    /// The index of each resource in the table for its kind.
    pub resources: BTreeMap<ResourceBinding, u32>,
    /// The buffer index of the push constants.
    pub push_constants: u32,
    /// The buffer index of naga's table of buffer sizes.
    pub buffer_sizes: u32,
}

#[derive(Clone, Copy)]
enum ArgumentTable {
    Buffers,
    Textures,
    Samplers,
}

fn get_argument_table(module: &Module, global: &naga::GlobalVariable) -> ArgumentTable {
    match module.types[global.ty].inner {
        TypeInner::Image { .. } => ArgumentTable::Textures,
        TypeInner::Sampler { .. } => ArgumentTable::Samplers,
        _ => ArgumentTable::Buffers,
    }
}

fn iter_resources(module: &Module) -> impl Iterator<Item = (ResourceBinding, &naga::GlobalVariable)> {
    module.global_variables.iter().filter_map(|(_, global)| Some((global.binding?, global)))
}

/// Numbers buffers, textures and samplers each from zero, ordered by group and binding. The push constants use the
/// next buffer index, followed by the buffer size table.
pub fn assign_metal_slots(module: &Module) -> MetalSlots {
    let mut counts = [0; 3];
    let mut resources = BTreeMap::new();
    for (binding, global) in iter_resources(module).collect::<BTreeMap<_, _>>() {
        let count = &mut counts[get_argument_table(module, global) as usize];
        resources.insert(binding, *count);
        *count += 1;
    }
    let buffer_count = counts[ArgumentTable::Buffers as usize];
    MetalSlots { resources, push_constants: buffer_count, buffer_sizes: buffer_count + 1 }
}

/// Writes the validated `module` as Metal Shading Language 3.1. Specialization constants use their default values.
pub fn write_msl(module: &Module, info: &ModuleInfo) -> Result<String, TranslateError> {
    let resources = build_resource_map(module).map_err(|_| TranslateError::TooManyMetalSlots)?;
    let per_entry_point_map = module.entry_points.iter().map(|entry| (entry.name.clone(), resources.clone())).collect();
    let options =
        msl::Options { lang_version: (3, 1), per_entry_point_map, fake_missing_bindings: false, ..Default::default() };
    let (module, info) = pipeline_constants::process_overrides(module, info, None, &Default::default())
        .map_err(|error| TranslateError::Msl(error.into()))?;
    let (text, translation) = msl::write_string(&module, &info, &options, &Default::default())
        .map_err(|error| TranslateError::Msl(error.into()))?;
    match translation.entry_point_names.into_iter().find_map(Result::err) {
        Some(error) => Err(TranslateError::Msl(error.into())),
        None => Ok(text),
    }
}

fn build_resource_map(module: &Module) -> Result<msl::EntryPointResources, std::num::TryFromIntError> {
    let slots = assign_metal_slots(module);
    let mut resources = msl::BindingMap::new();
    for (binding, global) in iter_resources(module) {
        let index = slots.resources[&binding].try_into()?;
        let mutable = matches!(global.space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE));
        let mut target = msl::BindTarget { mutable, ..Default::default() };
        match get_argument_table(module, global) {
            ArgumentTable::Buffers => target.buffer = Some(index),
            ArgumentTable::Textures => target.texture = Some(index),
            ArgumentTable::Samplers => target.sampler = Some(msl::BindSamplerTarget::Resource(index)),
        }
        resources.insert(binding, target);
    }
    Ok(msl::EntryPointResources {
        resources,
        immediates_buffer: Some(slots.push_constants.try_into()?),
        sizes_buffer: Some(slots.buffer_sizes.try_into()?),
    })
}
