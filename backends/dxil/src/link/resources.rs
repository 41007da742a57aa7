//! Merges the libraries' declarations of each resource, and assigns registers.

use super::{Library, LinkError, Result};
use crate::bindings::{RegisterSpace, UNBOUND, compute_last_register};
use crate::kinds::ResourceKind;
use crate::metadata::field_tag;
use crate::module::Resource;
use hlslc_llvm::GlobalId;
use hlslc_support::Map;

/// A resource of the linked module.
pub struct LinkedResource {
    pub resource: Resource,
    /// The index of each library that uses the resource, and the resource's index in that library.
    pub declarations: Vec<(usize, usize)>,
    /// Whether the optimized code uses the resource.
    pub is_used: bool,
}

#[derive(Default)]
pub struct LinkedResources {
    pub list: Vec<LinkedResource>,
    indices_by_name: Map<String, usize>,
    /// The index of the resource that each placeholder variable represents.
    pub indices_by_variable: Map<GlobalId, usize>,
}

/// Returns the name and offset of each member of the constant buffer at `index`, or `None` without reflection data.
fn collect_member_layout(library: &Library, index: usize) -> Option<Vec<(&str, u32)>> {
    let reflection = library.get_reflection();
    let annotation =
        *library.index_annotations().get(&reflection.llvm.types.strip_arrays(reflection.resource_types[index]))?;
    let fields = annotation.iter_operands().skip(1).filter_map(|field| {
        Some((field.find_tag(field_tag::NAME).to_option()?.as_str(), field.find_tag(field_tag::OFFSET).as_u32()))
    });
    Some(fields.collect())
}

fn have_same_type(first: &Resource, second: &Resource) -> bool {
    let get_key = |resource: &Resource| {
        let flags = [resource.is_comparison_sampler, resource.is_rasterizer_ordered];
        (
            resource.class,
            resource.kind,
            resource.count,
            resource.component,
            resource.component_count,
            resource.size,
            flags,
        )
    };
    get_key(first) == get_key(second)
}

impl LinkedResources {
    /// Adds the resource at `index` in `library`, which `variable` represents. Resources with one name are merged.
    pub fn add_declaration(
        &mut self,
        libraries: &[&Library],
        library: usize,
        index: usize,
        variable: GlobalId,
    ) -> Result<()> {
        let declared = &libraries[library].code.dxil.resources[index];
        let linked_index = *self.indices_by_name.entry(declared.name.clone()).or_insert(self.list.len());
        self.indices_by_variable.insert(variable, linked_index);
        let Some(linked) = self.list.get_mut(linked_index) else {
            let resource = Resource { symbol: None, has_64_bit_atomics: false, ..declared.clone() };
            self.list.push(LinkedResource { resource, declarations: vec![(library, index)], is_used: false });
            return Ok(());
        };
        let (first_library, first_index) = linked.declarations[0];
        let resource = &mut linked.resource;
        if resource.register == UNBOUND && (declared.register != UNBOUND || declared.space != UNBOUND) {
            resource.register = declared.register;
            resource.space = declared.space;
        }
        let has_same_register =
            declared.register == UNBOUND || (declared.register, declared.space) == (resource.register, resource.space);
        let has_same_members = resource.kind != ResourceKind::ConstantBuffer || {
            let layouts = collect_member_layout(libraries[first_library], first_index)
                .zip(collect_member_layout(libraries[library], index));
            layouts.is_none_or(|(first, second)| first == second)
        };
        if !have_same_type(resource, declared) || !has_same_register || !has_same_members {
            let libraries = [first_library, library].map(|index| libraries[index].name.clone());
            return Err(LinkError::IncompatibleResource { name: declared.name.clone(), libraries });
        }
        resource.has_counter |= declared.has_counter;
        resource.is_globally_coherent |= declared.is_globally_coherent;
        resource.is_reorder_coherent |= declared.is_reorder_coherent;
        linked.declarations.push((library, index));
        Ok(())
    }

    /// Assigns IDs to the used resources in the order of their names, as DXC's linker does. With a `default_space`,
    /// each unbound resource gets the lowest free register in that order.
    pub fn assign_registers(&mut self, default_space: Option<u32>, allows_overlap: bool) -> Result<()> {
        let mut used: Vec<_> =
            self.list.iter_mut().filter(|linked| linked.is_used).map(|linked| &mut linked.resource).collect();
        used.sort_by(|first, second| first.name.cmp(&second.name));
        let mut spaces = Map::<_, RegisterSpace<usize>>::default();
        for (index, resource) in used.iter().enumerate().filter(|(_, resource)| resource.register != UNBOUND) {
            let last = compute_last_register(resource.register, resource.count).ok_or_else(|| {
                let Resource { name, register, count, .. } = &**resource;
                let detail = format!("resource '{name}' has first register {register} and count {count}");
                LinkError::new_invalid_value("register range", detail)
            })?;
            let other = spaces.entry((resource.class as u8, resource.space)).or_default().reserve_range(
                resource.register,
                last,
                index,
            );
            if let Some(other) = other
                && !allows_overlap
            {
                return Err(LinkError::OverlappingRegisters([used[other].name.clone(), resource.name.clone()]));
            }
        }
        let mut next_ids = [0; 4];
        for (index, resource) in used.into_iter().enumerate() {
            resource.id = next_ids[resource.class as usize];
            next_ids[resource.class as usize] += 1;
            if let Some(default_space) = default_space
                && resource.register == UNBOUND
            {
                if resource.space == UNBOUND {
                    resource.space = default_space;
                }
                let register = spaces
                    .entry((resource.class as u8, resource.space))
                    .or_default()
                    .allocate_range(resource.count, index);
                resource.register = register.ok_or_else(|| LinkError::NoFreeRegisters(resource.name.clone()))?;
            }
        }
        Ok(())
    }
}
