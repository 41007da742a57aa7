//! Validation of the resources that a shader uses.

use crate::bindings::get_resource_type;
use crate::kinds::{ComponentType, ResourceKind};
use crate::module::{DxilModule, Resource};
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{self as ir, RegisterClass, Stage};
use hlslc_support::{Result, bail, ensure};

const MAX_CBUFFER_BYTES: u32 = 65_536;
const MAX_STRUCTURED_ELEMENT_BYTES: u32 = 2_048;

/// Checks that no members of a buffer overlap, which only the IR can tell.
pub fn validate_buffer_layouts(module: &ir::Module) -> Result<()> {
    let mut layouts = Layouts::new(LayoutRule::ConstantBuffer);
    let mut objects = module.globals.iter().filter_map(|(id, _)| get_resource_type(module, id));
    if let Some(member) = objects.find_map(|(object, _)| layouts.find_overlapping_member(&module.types, object.element))
    {
        bail!(member.span, "offset of constant buffer member '{}' overlaps another member", &module.names[member.name]);
    }
    Ok(())
}

pub(super) fn validate_resources(module: &DxilModule) -> Result<()> {
    for resource in &module.resources {
        let &Resource { ref name, span, kind, component, size, .. } = resource;
        let is_allowed = !resource.is_rasterizer_ordered || matches!(module.stage, Stage::Pixel | Stage::Library);
        ensure!(
            is_allowed,
            span,
            "rasterizer-ordered view '{name}' is only allowed in pixel shaders, but is used in {} shaders",
            module.stage.name()
        );
        let is_writable_multisampled = resource.class == RegisterClass::UnorderedAccess && kind.is_multisampled();
        ensure!(
            !is_writable_multisampled || module.minor_version >= 7,
            span,
            "writable multisampled texture '{name}' requires shader model 6.7 or later, but the target is 6.{}",
            module.minor_version
        );
        ensure!(
            !matches!(component, ComponentType::SNormF16 | ComponentType::UNormF16),
            span,
            "'unorm' or 'snorm' resource '{name}' requires a 32-bit 'float' component type, found a 16-bit type"
        );
        let (subject, limit) = match kind {
            ResourceKind::ConstantBuffer => ("constant buffer ", MAX_CBUFFER_BYTES),
            ResourceKind::StructuredBuffer => ("an element of structured buffer ", MAX_STRUCTURED_ELEMENT_BYTES),
            _ => continue,
        };
        ensure!(size <= limit, span, "size of {subject}'{name}' is {size} bytes, which exceeds the maximum of {limit}");
    }
    Ok(())
}
