//! The locations of stage inputs and outputs.

use crate::Location;
use crate::built_ins::find_built_in;

use crate::module_writer::{ModuleWriter, get_interface_scalar};
use hlslc_ir::{EntryPoint, Global, GlobalId, SignaturePoint, Storage, SystemValue, Varying};
use hlslc_support::Result;
use rspirv::spirv::Decoration;

/// Exceeds every device limit. Used to reject a huge array before its locations are allocated.
const MAX_LOCATIONS: u32 = 1 << 16;

struct LocationRequest<'a> {
    id: GlobalId,
    global: &'a Global,
    varying: &'a Varying,
    /// The number of locations required. `components` is the component count per location.
    count: u32,
    components: u32,
}

/// The number of allocated components in each location.
#[derive(Default)]
struct LocationAllocator(Vec<u32>);

impl LocationAllocator {
    fn get_max_used_components(&self, first: u32, count: u32) -> u32 {
        self.0.iter().skip(first as usize).take(count as usize).copied().max().unwrap_or(0)
    }

    fn reserve_range(&mut self, first: u32, count: u32, components: u32) {
        let end = (first + count) as usize;
        self.0.resize(self.0.len().max(end), 0);
        self.0[first as usize..end].fill(components);
    }

    /// Returns the first location and component that can store `variable`. Without `allow_packing`, only empty
    /// locations qualify.
    fn find_free_location(&self, variable: &LocationRequest, allow_packing: bool) -> (u32, u32) {
        let align = if get_interface_scalar(variable.global.ty).get_bit_width() == 64 { 2 } else { 1 };
        let try_location =
            |first: u32| match self.get_max_used_components(first, variable.count).next_multiple_of(align) {
                0 => Some((first, 0)),
                used if allow_packing
                    && used + variable.components <= 4
                    && (first + variable.count) as usize <= self.0.len() =>
                {
                    Some((first, used))
                }
                _ => None,
            };
        (0..).find_map(try_location).unwrap_or_default()
    }
}

impl<'a> ModuleWriter<'a> {
    fn build_location_request(&self, id: GlobalId) -> Option<LocationRequest<'a>> {
        let types = &self.module.types;
        let global = &self.module.globals[id];
        let varying = global.varying.as_ref().filter(|varying| find_built_in(varying).is_none())?;
        let is_placement_decoration =
            |number| number == Decoration::BuiltIn as u32 || number == Decoration::Location as u32;
        let (ty, elements) = types.strip_arrays(if varying.point.is_arrayed() {
            types.get_element_type(global.ty, 0)
        } else {
            global.ty
        });
        let (rows, width) = if ty.get_row_count() == 1 || ty.get_width() == 1 {
            (1, ty.get_row_count() * ty.get_width())
        } else {
            (ty.get_row_count(), ty.get_width())
        };
        let components = width * if get_interface_scalar(ty).get_bit_width() == 64 { 2 } else { 1 };
        let count = elements.saturating_mul(rows * components.div_ceil(4));
        let request = LocationRequest { id, global, varying, count, components: components.min(4) };
        global.decorations.iter().all(|decoration| !is_placement_decoration(decoration.number)).then_some(request)
    }

    pub fn assign_locations(&mut self, entry: &'a EntryPoint) -> Result<()> {
        for storage in [Storage::Input, Storage::Output] {
            let ids = entry.interface.iter().filter(|&&id| self.module.globals[id].storage == storage);
            let variables: Vec<_> = ids.filter_map(|&id| self.build_location_request(id)).collect();
            let explicit = variables.iter().find(|variable| variable.varying.location.is_some());
            let location_count: u64 = variables.iter().map(|variable| u64::from(variable.count)).sum();
            if let Some(last) = variables.last()
                && location_count > MAX_LOCATIONS.into()
            {
                return Err(self.make_error_at(
                    last.global.span,
                    format!("stage variables exceed the limit of {MAX_LOCATIONS} locations, found {location_count}"),
                ));
            } else if explicit.is_some() {
                self.assign_explicit_locations(&variables)?;
            } else {
                self.assign_implicit_locations(variables);
            }
        }
        Ok(())
    }

    fn assign_explicit_locations(&mut self, variables: &[LocationRequest]) -> Result<()> {
        let mut ranges = Vec::new();
        for (variable_index, variable) in variables.iter().enumerate() {
            let name = self.resolve_symbol(variable.varying.spelling);
            let Some((first, span)) = variable.varying.location else {
                let message = format!(
                    "'{name}' requires [[vk::location]] because other variables in its signature have explicit locations"
                );
                return Err(self.make_error_at(variable.global.span, message));
            };
            ranges.push((variable.varying.blend_index.unwrap_or(0), first, variable_index, span, variable.count, name));
            self.record_location(variable, first, 0);
        }
        ranges.sort_unstable();
        for (&(index, first, _, _, count, owner), &(next_index, next, _, span, ..)) in ranges.iter().zip(&ranges[1..]) {
            if index == next_index && next - first < count {
                return Err(self.make_error_at(span, format!("location {next} is already assigned to '{owner}'")));
            }
        }
        Ok(())
    }

    fn assign_implicit_locations(&mut self, variables: Vec<LocationRequest>) {
        use SignaturePoint::*;
        let mut allocator = LocationAllocator::default();
        let (targets, mut rest): (Vec<_>, Vec<_>) =
            variables.into_iter().partition(|variable| variable.varying.system_value == Some(SystemValue::Target));
        for target in targets {
            allocator.reserve_range(target.varying.get_semantic_index().min(MAX_LOCATIONS), target.count, 4);
            self.record_location(&target, target.varying.get_semantic_index(), 0);
        }
        let Some(point) = rest.first().map(|variable| variable.varying.point) else { return };
        let is_alphabetical = self.options.alphabetical_locations;
        let allow_packing = self.options.pack_locations && !is_alphabetical && !matches!(point, VertexIn | PixelOut);
        if allow_packing {
            rest.sort_by_key(|variable| !matches!(variable.varying.point, PatchConstantOut | DomainIn));
        } else if is_alphabetical
            || matches!(point, HullControlPointOut | PatchConstantOut | DomainIn | DomainControlPointIn)
        {
            // Hull and domain shaders declare their control points and patch constants in different orders.
            rest.sort_by_key(|variable| self.resolve_symbol(variable.varying.spelling));
        }
        for variable in rest {
            let (first, component) = allocator.find_free_location(&variable, allow_packing);
            allocator.reserve_range(first, variable.count, component + variable.components);
            self.record_location(&variable, first, component);
        }
    }

    fn record_location(&mut self, variable: &LocationRequest, location: u32, component: u32) {
        self.locations.insert(variable.id, (location, component));
        self.output.locations.push(Location { global: variable.id.index(), location, component });
    }
}
