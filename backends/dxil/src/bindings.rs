//! Register allocation for the resources that remain in use after dead-code elimination.

use crate::Options;
use hlslc_ir::{self as ir, BufferForm, GlobalId, Object, ObjectKind, RegisterClass, Stage};
use hlslc_support::{Diagnostic, Result, Span, bail};
use std::collections::BTreeMap;

/// The register or space of a resource that a library leaves unbound, or the count of an unbounded array.
pub const UNBOUND: u32 = u32::MAX;

/// A used resource variable and its register range.
#[derive(Clone, Copy, Debug)]
pub struct RegisterRange {
    pub global: GlobalId,
    /// The range ID within the resource's register class.
    pub id: u32,
    pub space: u32,
    /// `u32::MAX` if a library leaves the register unbound.
    pub register: u32,
    /// `u32::MAX` for an unbounded array.
    pub count: u32,
    pub has_counter: bool,
    /// The global variable that represents the resource in a library.
    pub symbol: Option<hlslc_llvm::GlobalId>,
}

/// Returns the element type and the element count of the resource `global`.
pub fn get_resource_type(module: &ir::Module, global: GlobalId) -> Option<(Object, u32)> {
    let (element, count) = module.types.strip_arrays(module.globals[global].ty);
    Some((module.types.as_object(element)?, if count == 0 { UNBOUND } else { count }))
}

/// The allocated registers of one register class and space.
pub struct RegisterSpace<Owner> {
    /// Maps the first register of each range to its last register and its resource.
    ranges: BTreeMap<u32, (u32, Owner)>,
    /// All registers below this register are allocated.
    first_free_register: u32,
}

pub fn compute_last_register(first: u32, count: u32) -> Option<u32> {
    if count == UNBOUND { Some(u32::MAX) } else { first.checked_add(count - 1) }
}

impl<Owner> Default for RegisterSpace<Owner> {
    fn default() -> Self {
        Self { ranges: BTreeMap::new(), first_free_register: 0 }
    }
}

impl<Owner: Copy> RegisterSpace<Owner> {
    /// Reserves `first..=last` for `owner`. On overlap, reserves nothing and returns the conflicting resource.
    pub fn reserve_range(&mut self, first: u32, last: u32, owner: Owner) -> Option<Owner> {
        match self.ranges.range(..=last).next_back() {
            Some((_, &(end, other))) if end >= first => return Some(other),
            _ => self.ranges.insert(first, (last, owner)),
        };
        while let Some(next) = self.ranges.get(&self.first_free_register).and_then(|range| range.0.checked_add(1)) {
            self.first_free_register = next;
        }
        None
    }

    /// Reserves the lowest free range of `count` registers for `owner`, and returns its first register.
    pub fn allocate_range(&mut self, count: u32, owner: Owner) -> Option<u32> {
        let mut first = self.first_free_register;
        for (&start, &(end, _)) in self.ranges.range(first..) {
            if compute_last_register(first, count)? < start {
                break;
            }
            first = end.checked_add(1)?;
        }
        self.reserve_range(first, compute_last_register(first, count)?, owner);
        Some(first)
    }
}

fn get_binding_span(global: &ir::Global) -> Span {
    global.binding.register.map_or(global.span, |register| register.span)
}

/// Returns the used resources, sorted by register class and ID. In that order, each resource without an explicit
/// register is assigned the lowest free register.
pub fn assign_registers(module: &ir::Module, options: &Options, is_used: &[bool]) -> Result<Vec<RegisterRange>> {
    let default_space = options.auto_binding_space.or((module.stage != Stage::Library).then_some(0));
    let mut candidates: Vec<(RegisterClass, bool, RegisterRange)> = Vec::new();
    for (id, global) in module.globals.iter().filter(|(_, global)| global.storage.is_handle_storage()) {
        let Some((object, count)) = get_resource_type(module, id) else { continue };
        let (number, space) = global.binding.register.map_or((None, None), |slot| (slot.number, slot.space));
        if is_used[id.index()] || options.legacy_resource_reservation && number.is_some() {
            let is_in_first_space = number.is_some() || global.binding.form == BufferForm::Globals;
            let space = space.or(is_in_first_space.then_some(0)).or(default_space).unwrap_or(UNBOUND);
            let register = number.unwrap_or(UNBOUND);
            let resource =
                RegisterRange { global: id, id: 0, space, register, count, has_counter: false, symbol: None };
            let sorts_last = match object.kind {
                ObjectKind::ConstantBuffer => global.binding.form != BufferForm::Globals,
                kind => kind == ObjectKind::TextureBuffer,
            };
            candidates.push((object.get_register_class(), sorts_last, resource));
        }
    }
    candidates.sort_by_key(|(class, sorts_last, _)| (*class, *sorts_last));

    let mut spaces: BTreeMap<(RegisterClass, u32), RegisterSpace<GlobalId>> = BTreeMap::new();
    for (class, _, resource) in candidates.iter().filter(|candidate| candidate.2.register != UNBOUND) {
        let global = &module.globals[resource.global];
        let Some(last) = compute_last_register(resource.register, resource.count) else {
            bail!(
                get_binding_span(global),
                "register range of resource '{}' exceeds the maximum register number (first register {}, count {})",
                &module.names[global.name],
                resource.register,
                resource.count
            );
        };
        let other =
            spaces.entry((*class, resource.space)).or_default().reserve_range(resource.register, last, resource.global);
        // A library's resources may overlap, because each shader uses only a subset.
        let is_conflict = |other: &GlobalId| is_used[other.index()] && is_used[resource.global.index()];
        if let Some(other) = other.filter(is_conflict)
            && module.stage != Stage::Library
        {
            let other = &module.globals[other];
            let name = &module.names[global.name];
            let other_name = &module.names[other.name];
            let binding = format!("{}{}, space{}", class.to_letter(), resource.register, resource.space);
            let message = format!("resource '{name}' at register {binding} overlaps with resource '{other_name}'");
            let error = Diagnostic::error(get_binding_span(global), message);
            return Err(error.with_note(get_binding_span(other), format!("'{other_name}' is bound here")));
        }
    }

    let mut resources = Vec::with_capacity(candidates.len());
    let mut next_ids = [0; 4];
    for (class, _, mut resource) in candidates.into_iter().filter(|candidate| is_used[candidate.2.global.index()]) {
        if resource.register == UNBOUND && default_space.is_some() {
            let space = spaces.entry((class, resource.space)).or_default();
            let global = &module.globals[resource.global];
            let Some(first) = space.allocate_range(resource.count, resource.global) else {
                let name = &module.names[global.name];
                bail!(
                    global.span,
                    "register space {} has no free '{}' register range for resource '{name}' (count {})",
                    resource.space,
                    class.to_letter(),
                    resource.count
                );
            };
            resource.register = first;
        }
        resource.id = next_ids[class as usize];
        next_ids[class as usize] += 1;
        resources.push(resource);
    }
    Ok(resources)
}
