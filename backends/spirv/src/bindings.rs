//! Descriptor sets and binding numbers.
//!
//! Every declared resource gets a binding, even if unused. The order is: resources with `[[vk::binding]]`, resources
//! with a register, the remaining resources in declaration order, and finally used counters and descriptor heaps.

use crate::features::Extension;
use crate::formats::Format;
use crate::module_writer::ModuleWriter;
use crate::resources::{Resource, ResourceView, get_image_dimensions};
use crate::variables::VariableKey;
use crate::{Binding, Slot};
use hlslc_ir::{BufferForm, GlobalId, Op, view};
use hlslc_support::{Map, Result, Set};
use rspirv::spirv::{Decoration, Op as Spv};
use std::collections::BTreeMap;

/// The allocated bindings, as a map from the first slot of each range to its exclusive end binding.
#[derive(Default)]
struct BindingAllocator(BTreeMap<Slot, u32>);

impl BindingAllocator {
    /// Returns the end of an allocated range that overlaps the `count` bindings starting at `slot`.
    fn find_overlap(&self, slot: Slot, count: u32) -> Option<u32> {
        let last = Slot { binding: slot.binding.saturating_add(count - 1), ..slot };
        self.0.range(Slot { binding: 0, ..slot }..=last).next_back().map(|run| *run.1).filter(|&end| end > slot.binding)
    }

    fn reserve_range(&mut self, mut slot: Slot, count: u32) {
        let mut end = slot.binding.saturating_add(count);
        // Adjacent ranges are merged so that a search skips them in one step.
        while let Some((&start, &old_end)) =
            self.0.range(Slot { binding: 0, ..slot }..=Slot { binding: end, ..slot }).next_back()
            && old_end >= slot.binding
        {
            self.0.remove(&start);
            (slot, end) = (slot.min(start), end.max(old_end));
        }
        self.0.insert(slot, end);
    }

    /// Allocates the first `count` consecutive free bindings at or after `slot`.
    fn allocate_range(&mut self, mut slot: Slot, count: u32) -> Slot {
        while let Some(end) = self.find_overlap(slot, count) {
            slot.binding = end;
        }
        self.reserve_range(slot, count);
        slot
    }
}

/// A binding request for a counter, or for a resource and the resources that follow it in the same struct.
struct BindingRequest {
    id: GlobalId,
    resource: Resource,
    is_counter: bool,
    /// The number of bindings required.
    count: u32,
    slot: Option<Slot>,
}

impl ModuleWriter<'_> {
    /// Assigns the bindings of all resources, and decorates the declared variables with them.
    pub fn assign_bindings(&mut self) -> Result<()> {
        let mut is_used = vec![false; self.module.globals.len()];
        for key in &self.variables.declared {
            if let VariableKey::Global(id, _) = key {
                is_used[id.index()] = true;
            }
        }
        if self.options.preserve_bindings {
            for resource in &self.collect_resources() {
                if resource.has_implicit_counter() {
                    self.declare_resource_variables(resource, ResourceView::Counter)?;
                }
                self.declare_resource_variables(resource, ResourceView::Primary)?;
            }
        }

        let get_counted_buffer =
            |key: &VariableKey| if let VariableKey::Counter(id, _) = *key { Some(id) } else { None };
        let counted_buffers: Vec<_> = self.variables.declared.iter().filter_map(get_counted_buffer).collect();
        let mut allocator = BindingAllocator::default();
        let slots = self.allocate_bindings(&is_used, &counted_buffers, &mut allocator)?;
        self.decorate_bindings(&slots, &mut allocator)
    }

    /// Assigns the bindings of all resources for the uses in the entry points, without declaring variables.
    pub fn assign_bindings_from_uses(&mut self) -> Result<()> {
        let mut is_used = vec![false; self.module.globals.len()];
        let mut counted_buffers = Vec::new();
        for function in self.module.entry_points.iter().map(|entry| &self.module.functions[entry.function]) {
            function.iter_used_globals().for_each(|id| is_used[id.index()] = true);
            for (index, inst) in function.insts.iter().enumerate() {
                if matches!(inst.op, Op::IncrementCounter | Op::DecrementCounter) {
                    let buffer = view::Object::new(function.get_operands(index)).handle;
                    counted_buffers.extend(function.find_accessed_global(buffer));
                }
            }
        }
        self.allocate_bindings(&is_used, &counted_buffers, &mut BindingAllocator::default()).map(drop)
    }

    fn collect_resources(&self) -> Vec<Resource> {
        self.module.globals.ids().filter_map(|id| self.get_global_resource(id)).collect()
    }

    /// Records the bindings in the output, and returns the slot of each resource (false) and of each counter (true).
    fn allocate_bindings(
        &mut self,
        is_used: &[bool],
        counted_buffers: &[GlobalId],
        allocator: &mut BindingAllocator,
    ) -> Result<Map<(GlobalId, bool), Slot>> {
        let resources = self.collect_resources();
        // If any struct contains resources, DXC allocates one binding per element for every resource array.
        let counts_elements =
            self.options.flatten_resource_arrays || resources.iter().any(|resource| resource.binding.follows_previous);
        let count = |this: &Self, id: GlobalId| {
            let is_counted = counts_elements || this.module.globals[id].binding.is_split;
            if is_counted { this.get_descriptor_count(id).unwrap_or(1).max(1) } else { 1 }
        };
        let mut requests = self.collect_binding_requests(&resources, counted_buffers, count);
        self.allocate_slots(&mut requests, allocator)?;

        let mut slots: Map<(GlobalId, bool), Slot> = requests
            .iter()
            .map(|request| ((request.id, request.is_counter), request.slot.unwrap_or_default()))
            .collect();
        let mut next = Slot::default();
        for (id, resource) in resources
            .iter()
            .filter(|resource| requires_binding(resource))
            .filter_map(|resource| Some((resource.global?, resource)))
        {
            let slot = *slots.entry((id, false)).or_insert(next);
            next = Slot { binding: slot.binding.saturating_add(count(self, id)), ..slot };
            let used = is_used[id.index()];
            // DXC does not validate the format of an unused image array.
            let has_format = get_image_dimensions(resource.object.kind).is_some()
                && (used || self.get_descriptor_count(id).is_none());
            let format = if has_format { Some(self.resolve_image_format(resource)?) } else { None };
            let format = format.filter(|&format| format != Format::UNKNOWN).map(Format::get_name);
            let counter = slots.get(&(id, true)).copied();
            self.output.bindings.push(Binding { global: id.index(), slot, counter, used, format });
        }
        Ok(slots)
    }

    fn collect_binding_requests(
        &self,
        resources: &[Resource],
        counted_buffers: &[GlobalId],
        count: impl Fn(&Self, GlobalId) -> u32,
    ) -> Vec<BindingRequest> {
        let request =
            |id, resource, is_counter| BindingRequest { id, resource, is_counter, count: count(self, id), slot: None };

        let mut requests: Vec<BindingRequest> = Vec::new();
        for &resource in resources.iter().filter(|resource| requires_binding(resource)) {
            let Some(id) = resource.global else { continue };
            match requests.iter_mut().rfind(|request| !request.is_counter) {
                Some(first) if resource.binding.follows_previous => {
                    first.count = first.count.saturating_add(count(self, id))
                }
                _ => requests.push(request(id, resource, false)),
            }
            if resource.has_implicit_counter() {
                requests.push(request(id, resource, true));
            }
        }
        let mut counted = Set::default();
        for &id in counted_buffers {
            if let Some(resource) = self.get_global_resource(id)
                && !resource.has_implicit_counter()
                && counted.insert(id)
            {
                requests.push(request(id, resource, true));
            }
        }
        requests
    }

    fn allocate_slots(&mut self, requests: &mut [BindingRequest], allocator: &mut BindingAllocator) -> Result<()> {
        let options = self.options;
        for slot in [options.resource_heap_slot, options.sampler_heap_slot, options.counter_heap_slot].iter().flatten()
        {
            allocator.reserve_range(*slot, 1);
        }
        for uses_register in [false, true] {
            for request in requests.iter_mut().filter(|request| request.slot.is_none()) {
                request.slot =
                    if uses_register { self.find_register_slot(request)? } else { self.find_attribute_slot(request) };

                if let Some(slot) = request.slot {
                    allocator.reserve_range(slot, request.count);
                }
            }
        }
        for request in requests.iter_mut().filter(|request| request.slot.is_none()) {
            let is_globals = request.resource.binding.form == BufferForm::Globals;
            let given = if is_globals { options.globals_slot } else { None };
            let set = given.map_or_else(|| self.get_descriptor_set(request), |slot| slot.set);
            let class = request.resource.object.get_register_class().to_letter();
            let shift =
                if options.auto_shift_bindings && !request.is_counter { self.get_binding_shift(class, set) } else { 0 };
            request.slot = Some(match given {
                Some(slot) => Slot { binding: slot.binding.wrapping_add(shift), set },
                None => allocator.allocate_range(Slot { set, binding: shift }, request.count),
            });
        }
        Ok(())
    }

    fn get_descriptor_set(&self, request: &BindingRequest) -> u32 {
        let binding = request.resource.binding;
        binding
            .vk
            .map_or(binding.register.and_then(|register| register.space), |attribute| attribute.set)
            .unwrap_or(self.options.default_set)
    }

    fn get_binding_shift(&self, class: char, set: u32) -> u32 {
        let mut shifts = self.options.shifts.iter().filter(|shift| shift.class == class);
        let for_all = shifts.clone().rfind(|shift| shift.space.is_none());
        shifts.rfind(|shift| shift.space == Some(set)).or(for_all).map_or(0, |shift| shift.amount)
    }

    fn find_attribute_slot(&mut self, request: &BindingRequest) -> Option<Slot> {
        let binding = request.resource.binding;
        let number = if request.is_counter { binding.counter } else { binding.vk.map(|attribute| attribute.binding) };
        if !self.options.register_bindings.is_empty() {
            return None;
        }
        Some(Slot { set: self.get_descriptor_set(request), binding: number? })
    }

    fn find_register_slot(&mut self, request: &BindingRequest) -> Result<Option<Slot>> {
        let options = self.options;
        let resource = &request.resource;
        let register = if request.is_counter { None } else { resource.binding.register };
        let number = register.and_then(|register| register.number);
        let class =
            register.and_then(|register| register.letter).unwrap_or(resource.object.get_register_class().to_letter());
        if options.register_bindings.is_empty() {
            let set = self.get_descriptor_set(request);
            let class = if class == 's' && resource.binding.combined_image_sampler { 't' } else { class };
            return Ok(
                number.map(|number| Slot { set, binding: number.wrapping_add(self.get_binding_shift(class, set)) })
            );
        }
        let space = register.and_then(|register| register.space).unwrap_or(options.default_set);
        let mapping = options
            .register_bindings
            .iter()
            .rfind(|mapping| (mapping.class, Some(mapping.number), mapping.space) == (class, number, space));
        let for_globals = if resource.binding.form == BufferForm::Globals { options.globals_slot } else { None };
        let slot = mapping.map(|mapping| mapping.slot).or(for_globals);
        if slot.is_none() {
            let global = &self.module.globals[request.id];
            let prefix = if request.is_counter { "the counter of " } else { "" };
            return Err(self.make_error_at(
                global.span,
                format!("missing -fvk-bind-register mapping for {prefix}'{}'", self.resolve_symbol(global.name)),
            ));
        }
        Ok(slot)
    }

    fn decorate_bindings(
        &mut self,
        slots: &Map<(GlobalId, bool), Slot>,
        allocator: &mut BindingAllocator,
    ) -> Result<()> {
        let options = self.options;
        let declared = std::mem::take(&mut self.variables.declared);
        let get_heap_index = |key: &VariableKey| match *key {
            VariableKey::Heap(ty) => self
                .module
                .types
                .as_object(ty)
                .map(|object| usize::from(object.get_register_class().to_letter() == 's')),
            VariableKey::HeapAlias64 => Some(0),
            VariableKey::CounterHeap => Some(2),
            _ => None,
        };
        let heaps: Vec<_> = declared.iter().map(get_heap_index).collect();
        let mut heap_slots = [options.resource_heap_slot, options.sampler_heap_slot, options.counter_heap_slot];
        for (_, slot) in heap_slots.iter_mut().enumerate().filter(|(heap, _)| heaps.contains(&Some(*heap))) {
            slot.get_or_insert_with(|| allocator.allocate_range(Slot::default(), 1));
        }
        for (key, heap) in declared.into_iter().zip(heaps) {
            let (slot, part) = match key {
                VariableKey::Global(id, part) | VariableKey::Alias64(id, part) => {
                    (slots.get(&(id, false)).copied(), part)
                }
                VariableKey::Counter(id, part) => (slots.get(&(id, true)).copied(), part),
                _ => (heap.and_then(|heap| heap_slots[heap]), 0),
            };
            let (Some(slot), id) = (slot, self.variables.get_id(key)) else { continue };
            self.binary.decorate(id, Decoration::DescriptorSet, &[slot.set]);
            self.binary.decorate(id, Decoration::Binding, &[slot.binding.wrapping_add(part)]);
            match key {
                VariableKey::Counter(global, part) if options.reflect => {
                    self.require_extension(Extension::HlslFunctionality)?;
                    if let Some(buffer) =
                        self.variables.find_variable(VariableKey::Global(global, part)).filter(|buffer| buffer.id > id)
                    {
                        self.binary
                            .decorations
                            .push(Spv::DecorateId, &[buffer.id, Decoration::CounterBuffer as u32, id]);
                    }
                }
                VariableKey::Alias64(global, part) => {
                    for alias in [id, self.variables.get_id(VariableKey::Global(global, part))] {
                        self.binary.decorate(alias, Decoration::Aliased, &[]);
                    }
                }

                _ => {}
            }
        }
        Ok(())
    }
}

fn requires_binding(resource: &Resource) -> bool {
    matches!(resource.binding.form, BufferForm::Template | BufferForm::Block | BufferForm::Globals)
}
