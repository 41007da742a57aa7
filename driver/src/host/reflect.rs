//! Passes the bindings and locations assigned by each back end to reflection.

use hlslc_ir::layout::LayoutRule;
use hlslc_ir::{Global, Module, Storage};
use hlslc_reflect::{Assignments, Placement, ReflectError, Reflection, Slot, Target, reflect_module};

pub(crate) fn reflect_spirv(
    module: &Module,
    output: &hlslc_spirv::Output,
    options: &hlslc_spirv::Options,
) -> Result<Reflection, ReflectError> {
    let slot = |slot: hlslc_spirv::Slot| Slot { set: slot.set, binding: slot.binding };
    let mut placements = vec![Placement::default(); module.globals.len()];
    for binding in &output.bindings {
        let counter = binding.counter.map(slot);
        let format = binding.format.map(str::to_owned);
        placements[binding.global] = Placement { slot: Some(slot(binding.slot)), counter, format, location: None };
    }
    for variable in &output.locations {
        placements[variable.global].location = Some((variable.location, variable.component));
    }
    let rule = |global: &Global| options.get_layout_rule(&module.types, global);
    let mut reflection = reflect_module(module, &Assignments { target: Target::Spirv, placements, rule: &rule })?;
    if let (Some(name), [entry]) = (&options.entry_point_name, &mut reflection.entry_points[..]) {
        entry.name.clone_from(name);
    }
    Ok(reflection)
}

pub(crate) fn reflect_dxil(module: &Module, output: &hlslc_dxil::Output) -> Result<Reflection, ReflectError> {
    let mut placements = vec![Placement::default(); module.globals.len()];
    for (placement, global) in placements.iter_mut().zip(module.globals.values()) {
        // A resource that is omitted from the container keeps the register declared in the source.
        let declared =
            global.binding.register.and_then(|register| Some((register.space.unwrap_or(0), register.number?)));
        placement.slot = declared.map(|(set, binding)| Slot { set, binding });
    }
    for binding in &output.bindings {
        let slot = Some(Slot { set: binding.space, binding: binding.register });
        let counter = if binding.has_counter { slot } else { None };
        placements[binding.global] = Placement { slot, counter, ..Default::default() };
    }
    for variable in &output.locations {
        placements[variable.global].location = Some((variable.location, variable.component));
    }
    let rule = |global: &Global| {
        let object = module.types.as_object(module.types.strip_arrays(global.ty).0);
        let is_tbuffer = object.is_some_and(|object| object.kind == hlslc_ir::ObjectKind::TextureBuffer);
        if global.storage == Storage::Uniform || is_tbuffer {
            LayoutRule::ConstantBuffer
        } else {
            LayoutRule::Structured
        }
    };
    reflect_module(module, &Assignments { target: Target::Dxil, placements, rule: &rule })
}
