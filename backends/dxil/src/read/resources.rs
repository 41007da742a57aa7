//! Reads `dx.resources`.

use super::{ReadError, Result};
use crate::kinds::{ComponentType, ResourceKind};
use crate::metadata::resource_tag as tag;
use crate::module::Resource;
use hlslc_ir::RegisterClass;
use hlslc_llvm::{self as llvm, MetadataView, Type, TypeId};
use hlslc_support::Span;

/// Returns each resource and its type, in the order of [`DxilModule::resources`](crate::module::DxilModule::resources).
pub(super) fn read_resources(llvm: &llvm::Module) -> Result<Vec<(Resource, TypeId)>> {
    let lists = llvm.get_first_named_operand("dx.resources");
    let mut resources = Vec::new();
    for class in RegisterClass::ALL {
        for (index, record) in lists.get_operand(class as usize).iter_operands().enumerate() {
            let resource = read_resource(llvm, class, record).ok_or_else(|| {
                let name = record.get_operand(2).as_str();
                ReadError::InvalidValue("resource record", format!("{class:?} record {index} ('{name}')"))
            })?;
            resources.push(resource);
        }
    }
    resources.sort_by_key(|(resource, _)| resource.get_sort_key());
    Ok(resources)
}

fn count_scalars(types: &llvm::Types, ty: TypeId) -> u32 {
    match types[ty] {
        Type::Array { element, length } | Type::Vector { element, length } => {
            count_scalars(types, element).saturating_mul(length)
        }
        Type::Struct { ref fields, .. } => {
            fields.iter().map(|&field| count_scalars(types, field)).fold(0, u32::saturating_add)
        }
        _ => 1,
    }
}

fn read_resource(llvm: &llvm::Module, class: RegisterClass, record: MetadataView) -> Option<(Resource, TypeId)> {
    let [id, _, _, space, register, count, class_fields @ ..] = record.to_u32_array::<10>();
    let symbol = record.get_operand(1).as_value()?;
    let Type::Pointer { pointee: ty, .. } = llvm.types[llvm.get_value_type(symbol)] else { return None };
    let tags = record.iter_operands().last()?;
    let mut resource = Resource {
        name: record.get_operand(2).as_str().into(),
        span: Span::NONE,
        class,
        kind: ResourceKind::from_code(class_fields[0]),
        id,
        space,
        register,
        count,
        symbol: llvm.find_base_constant(symbol).as_global(),
        component: ComponentType::from_code(tags.find_tag(tag::COMPONENT).as_u32()),
        component_count: 0,
        size: tags.find_tag(tag::STRIDE).as_u32(),
        sample_count: 0,
        feedback_kind: tags.find_tag(tag::FEEDBACK_KIND).as_u32(),
        is_comparison_sampler: false,
        is_globally_coherent: false,
        is_reorder_coherent: tags.find_tag(tag::REORDER_COHERENT).as_u32() != 0,
        is_rasterizer_ordered: false,
        has_counter: false,
        has_64_bit_atomics: tags.find_tag(tag::ATOMIC_64).as_u32() != 0,
    };
    match (class, class_fields) {
        (RegisterClass::ShaderResource, [_, sample_count, ..]) => resource.sample_count = sample_count,
        (RegisterClass::UnorderedAccess, [_, is_coherent, has_counter, is_ordered]) => {
            resource.is_globally_coherent = is_coherent != 0;
            resource.has_counter = has_counter != 0;
            resource.is_rasterizer_ordered = is_ordered != 0;
        }
        (RegisterClass::ConstantBuffer, [size, ..]) => {
            resource.kind = ResourceKind::ConstantBuffer;
            resource.size = size;
        }
        (RegisterClass::Sampler, [mode, ..]) => {
            resource.kind = ResourceKind::Sampler;
            resource.is_comparison_sampler = mode == 1;
        }
    }
    if resource.kind.has_texels() {
        let texel = llvm.types.get_member_type(llvm.types.strip_arrays(ty), 0);
        resource.component_count = texel.map_or(0, |texel| count_scalars(&llvm.types, texel));
    }
    (resource.kind != ResourceKind::Invalid && count > 0).then_some((resource, ty))
}
