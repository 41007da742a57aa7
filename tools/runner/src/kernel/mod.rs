//! Runs a compiled compute or pixel shader with resources bound by name.

mod error;
pub(crate) mod names;
mod pixel;
mod textures;

pub use error::KernelError;
pub use names::COUNTER_SUFFIX;

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use hlslc_driver::{Output, printf};
use hlslc_reflect::{Access, Binding, EntryPoint, Reflection, ResourceKind, Stage, Target};

use crate::draw::RenderTargets;
use crate::{Gpu, PrintfOutput, Resource, Resources, Route, Shader};
use names::{Descriptor, MAX_ARRAY_LENGTH, get_slot};

/// A compute or pixel shader with its resources.
///
/// Constant buffers, push constants and counters are zero-initialized. Every other used resource must be set. An element
/// of a resource array has the name `NAME[INDEX]`.
#[derive(Clone, Debug)]
pub struct Kernel<'a> {
    output: &'a Output,
    shader: Shader<'a>,
    reflection: &'a Reflection,
    entry_point: &'a EntryPoint,
    bind_group_layouts: OnceLock<crate::Result<Vec<Vec<wgpu::BindGroupLayoutEntry>>>>,
    resources: Resources,
    render_targets: RenderTargets,
    /// The constant inputs of a pixel shader, keyed by location.
    inputs: BTreeMap<u32, Vec<f64>>,
}

impl<'a> Kernel<'a> {
    /// Creates a kernel from `output`, which must be a compute or pixel shader compiled to SPIR-V with reflection.
    pub fn new(output: &'a Output, route: Route) -> Result<Self, KernelError> {
        let reflection = output.reflection.as_ref().filter(|reflection| reflection.target == Target::Spirv);
        let reflection = reflection.ok_or(KernelError::MissingReflection)?;
        let find_entry_point = |stage| reflection.entry_points.iter().find(|entry| entry.stage == stage);
        let entry_point = find_entry_point(Stage::Compute).or_else(|| find_entry_point(Stage::Pixel));
        let entry_point = entry_point.ok_or(KernelError::MissingEntryPoint)?;
        let mut kernel = Self {
            output,
            shader: Shader::from_output(output, &entry_point.name, route),
            reflection,
            entry_point,
            bind_group_layouts: OnceLock::new(),
            resources: Resources::default(),
            render_targets: RenderTargets::new(),
            inputs: BTreeMap::new(),
        };
        if let Some(block) = &reflection.push_constants {
            kernel.resources.push_constants = vec![0; block.layout.size as usize];
        }
        let mut used_slots = BTreeMap::new();
        for binding in kernel.iter_used_bindings() {
            if binding.count.is_some_and(|count| count > MAX_ARRAY_LENGTH) {
                return Err(KernelError::ArrayTooLong(binding.name.clone()));
            }
            let slot = get_slot(binding)?;
            if let Some(other) = used_slots.insert(slot, &binding.name) {
                return Err(KernelError::OverlappingResources {
                    first: other.clone(),
                    second: binding.name.clone(),
                    slot,
                });
            }
            for name in kernel.list_element_names(binding) {
                if binding.kind == ResourceKind::ConstantBuffer {
                    kernel.set(&name, vec![0])?;
                }
                if binding.counter.is_some() {
                    kernel.set(&(name + COUNTER_SUFFIX), Vec::new())?;
                }
            }
        }
        kernel.reset_printf_buffer()?;
        Ok(kernel)
    }

    /// Returns the kernel's bindings and layouts.
    pub fn reflection(&self) -> &'a Reflection {
        self.reflection
    }

    /// Returns the stage of the entry point, which is compute or pixel.
    pub fn get_stage(&self) -> Stage {
        self.entry_point.stage
    }

    /// Sets the contents of the buffer, counter (`NAME.counter`) or push constant block `name` to `bytes`.
    pub fn set(&mut self, name: &str, mut bytes: Vec<u8>) -> Result<(), KernelError> {
        if self.reflection.push_constants.as_ref().is_some_and(|block| block.name == name) {
            bytes.resize(bytes.len().max(self.resources.push_constants.len()), 0);
            self.resources.push_constants = bytes;
            return Ok(());
        }
        let Descriptor { binding, is_counter, .. } = Descriptor::from_name(self.reflection, name)?;
        let min_size = if is_counter { 4 } else { get_min_buffer_size(binding) };
        bytes.resize(bytes.len().max(min_size), 0);
        let resource = match binding.kind {
            ResourceKind::ConstantBuffer => Resource::Uniform(bytes),
            ResourceKind::StructuredBuffer | ResourceKind::ByteAddressBuffer | ResourceKind::TextureBuffer => {
                Resource::Storage { bytes, writable: binding.access != Access::Read }
            }
            _ => return Err(KernelError::NotABuffer(name.to_owned())),
        };
        self.set_resource(name, resource)
    }

    /// Binds `resource` to the binding `name` without checking it against the declaration.
    pub fn set_resource(&mut self, name: &str, resource: Resource) -> Result<(), KernelError> {
        let Descriptor { binding, slot, array_index, .. } = Descriptor::from_name(self.reflection, name)?;
        // An unused resource may share its slot with a used one.
        if !binding.used && self.iter_used_bindings().any(|other| other.slot == Some(slot)) {
            return Ok(());
        }
        let key = (slot.set, slot.binding);
        match (array_index, self.resources.bindings.get_mut(&key)) {
            // The other elements of an unused array need not be set.
            (Some(_), _) if !binding.used => None,
            (Some(index), Some(Resource::Array(elements))) => elements.insert(index, resource),
            (Some(index), _) => self.resources.bindings.insert(key, Resource::Array([(index, resource)].into())),
            (None, _) => self.resources.bindings.insert(key, resource),
        };
        Ok(())
    }

    /// Dispatches `groups` thread groups. Writes persist in the resources, for [`Kernel::get`] and subsequent runs.
    pub fn run(&mut self, gpu: &Gpu, groups: [u32; 3]) -> Result<(), KernelError> {
        self.check_requirements(gpu, Stage::Compute)?;
        self.reset_printf_buffer()?;
        Ok(gpu.dispatch(self.shader, &mut self.resources, groups)?)
    }

    /// Returns the median GPU time of [`Kernel::run`], without changing any resource.
    pub fn measure_run(&self, gpu: &Gpu, groups: [u32; 3]) -> Result<Duration, KernelError> {
        self.check_requirements(gpu, Stage::Compute)?;
        Ok(gpu.measure_dispatch(self.shader, &self.resources, groups)?)
    }

    /// Returns the current contents of the buffer, counter, texture or render target `name`.
    pub fn get(&self, name: &str) -> Result<&[u8], KernelError> {
        if self.find_render_target(name).is_some() {
            return Ok(&self.get_texture(name)?.texels);
        }
        let resource = self.find_resource(Descriptor::from_name(self.reflection, name)?);
        resource.and_then(Resource::as_bytes).ok_or_else(|| KernelError::UnreadableResource(name.to_owned()))
    }

    /// Returns the names of the render targets and of the writable buffers, counters and textures that the shader uses.
    pub fn list_outputs(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.iter_render_targets().map(|output| pixel::format_target_name(output.index)).collect();
        let is_output = |binding: &&Binding| binding.access != Access::Read && binding.name != printf::BUFFER_NAME;
        for binding in self.iter_used_bindings().filter(is_output) {
            for name in self.list_element_names(binding) {
                let counter_name = binding.counter.map(|_| name.clone() + COUNTER_SUFFIX);
                names.push(name);
                names.extend(counter_name);
            }
        }
        names
    }

    /// Returns the `printf` messages of the last run or draw. The shader must be compiled with `Options::printf_buffer`.
    pub fn read_printf_output(&self) -> PrintfOutput {
        PrintfOutput::from_buffer(self.get(printf::BUFFER_NAME).unwrap_or_default(), &self.output.printf_calls)
    }

    fn reset_printf_buffer(&mut self) -> Result<(), KernelError> {
        if self.reflection.binding(printf::BUFFER_NAME).is_some() {
            self.set(printf::BUFFER_NAME, vec![0; printf::BUFFER_WORD_COUNT as usize * size_of::<u32>()])?;
        }
        Ok(())
    }

    /// Returns an error unless the shader has `stage`, every used resource is bound, and `gpu` satisfies `[WaveSize]`.
    fn check_requirements(&self, gpu: &Gpu, stage: Stage) -> Result<(), KernelError> {
        if self.entry_point.stage != stage {
            let expected = if stage == Stage::Pixel { "pixel" } else { "compute" };
            return Err(KernelError::WrongStage { name: self.entry_point.name.clone(), expected });
        }
        for name in self.iter_used_bindings().flat_map(|binding| self.list_element_names(binding)) {
            if self.find_resource(Descriptor::from_name(self.reflection, &name)?).is_none() {
                return Err(KernelError::UnboundResource(name));
            }
        }
        let supported = [gpu.info.subgroup_min_size, gpu.info.subgroup_max_size];
        match self.entry_point.wave_size {
            Some(required) if supported[0] < required[0] || supported[1] > required[1] => {
                Err(KernelError::WaveSize { required, supported, adapter: gpu.info.name.clone() })
            }
            _ => Ok(()),
        }
    }

    fn iter_used_bindings(&self) -> impl Iterator<Item = &'a Binding> + use<'a> {
        self.reflection.bindings.iter().filter(|binding| binding.used)
    }

    /// Returns the name of `binding`, or of each of its elements. An unbounded array ends at its last bound element.
    fn list_element_names(&self, binding: &Binding) -> Vec<String> {
        let resource = binding.slot.and_then(|slot| self.resources.bindings.get(&(slot.set, slot.binding)));
        let count = match (binding.count, resource) {
            (Some(1), _) => return vec![binding.name.clone()],
            (Some(count), _) => count,
            (None, Some(Resource::Array(elements))) => elements.keys().next_back().map_or(1, |index| index + 1),
            (None, _) => 1,
        };
        (0..count).map(|index| format!("{}[{index}]", binding.name)).collect()
    }

    fn find_resource(&self, Descriptor { slot, array_index, .. }: Descriptor) -> Option<&Resource> {
        match (self.resources.bindings.get(&(slot.set, slot.binding))?, array_index) {
            (Resource::Array(elements), Some(index)) => elements.get(&index),
            (resource, None) => Some(resource),
            _ => None,
        }
    }
}

/// Returns the minimum size of the buffer for `binding`, which is one complete element.
fn get_min_buffer_size(binding: &Binding) -> usize {
    binding.stride.or(binding.element.as_ref().map(|element| element.size)).unwrap_or(4) as usize
}
