//! `dx.resources`: a record for each range of registers.

use super::{Annotator, Item, TagList, build_optional_tuple, build_tuple, items};
use crate::kinds::{ComponentType, ResourceKind};
use crate::module::{DxilModule, Resource};
use hlslc_ir::RegisterClass;
use hlslc_llvm::{self as llvm, CastOp, MetadataId, TypeId, Value};

pub mod tag {
    pub const COMPONENT: u32 = 0;
    pub const STRIDE: u32 = 1;
    pub const FEEDBACK_KIND: u32 = 2;
    pub const ATOMIC_64: u32 = 3;
    pub const REORDER_COHERENT: u32 = 4;
}

/// Builds the resource lists of the four register classes, or returns `None` if all are empty.
pub(super) fn build_resource_lists(
    module: &DxilModule,
    llvm: &mut llvm::Module,
    annotator: &mut dyn Annotator,
    with_names: bool,
) -> Option<MetadataId> {
    let lists = RegisterClass::ALL.map(|class| {
        let mut records = Vec::new();
        for (index, resource) in module.resources.iter().enumerate().filter(|(_, resource)| resource.class == class) {
            let ty = annotator.get_resource_type(llvm, index);
            records.push(build_resource_record(llvm, resource, ty, with_names));
        }
        build_optional_tuple(llvm, &records)
    });
    (!module.resources.is_empty()).then(|| build_tuple(llvm, lists))
}

/// Returns a pointer to `ty`, the type of `resource`. In a library, it is the global variable that the code loads.
fn get_resource_symbol(llvm: &mut llvm::Module, resource: &Resource, ty: TypeId) -> Value {
    let pointer = llvm.types.get_pointer_type(ty, 0);
    match resource.symbol {
        Some(variable) if llvm.globals[variable].pointer_type == pointer => variable.into(),
        Some(variable) => llvm.add_constant_cast(CastOp::Bitcast, pointer, variable.into()),
        None => llvm.get_undef(pointer),
    }
}

fn build_resource_record(llvm: &mut llvm::Module, resource: &Resource, ty: TypeId, with_name: bool) -> MetadataId {
    let symbol = get_resource_symbol(llvm, resource, ty);
    let name = if with_name { resource.name.as_str() } else { "" };
    let mut tags = TagList::default();
    if resource.component != ComponentType::Invalid {
        tags.add_tag(tag::COMPONENT, resource.component as u32);
    }
    if resource.kind == ResourceKind::StructuredBuffer {
        tags.add_tag(tag::STRIDE, resource.size);
    }
    if resource.kind.is_feedback() {
        tags.add_tag(tag::FEEDBACK_KIND, resource.feedback_kind);
    }
    tags.add_nonzero_tag(tag::ATOMIC_64, resource.has_64_bit_atomics.into());
    if resource.is_reorder_coherent {
        tags.add_tag(tag::REORDER_COHERENT, true);
    }

    let kind = resource.kind as u32;
    let class_fields: &[Item] = match resource.class {
        RegisterClass::ShaderResource => &items![kind, resource.sample_count],
        RegisterClass::UnorderedAccess => {
            &items![kind, resource.is_globally_coherent, resource.has_counter, resource.is_rasterizer_ordered]
        }
        RegisterClass::ConstantBuffer => &items![resource.size],
        RegisterClass::Sampler => &items![u32::from(resource.is_comparison_sampler)],
    };
    let common_fields = items![resource.id, symbol, name, resource.space, resource.register, resource.count];
    let tags = tags.to_metadata(llvm);
    build_tuple(llvm, common_fields.into_iter().chain(class_fields.iter().copied()).chain([tags.into()]))
}
