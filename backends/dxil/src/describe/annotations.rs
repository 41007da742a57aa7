//! Type annotations: the names, offsets and HLSL types of struct members, and payload access qualifiers.

use crate::kinds::ComponentType;
use crate::metadata::{Item, TagList, build_optional_tuple, build_tuple, field_tag as tag, items};
use crate::types::{StructSource, TypeConverter};
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{GlobalId, Member, Module, Norm, Op, Stage, Type, ValueKind, view};
use hlslc_llvm::{self as llvm, MetadataId};
use hlslc_support::{Set, Span};

/// Returns the buffer members that `module` reads. A member index of `None` represents all members of the buffer.
fn collect_used_members(module: &Module) -> Set<(GlobalId, Option<usize>)> {
    let mut used = Set::default();
    for function in module.functions.values().iter().filter(|function| function.ops.contains(Op::BufferElement)) {
        for (index, inst) in
            function.insts.iter().enumerate().filter(|(_, inst)| matches!(inst.op, Op::Access | Op::Load))
        {
            let operands = function.get_operands(index);
            if let Some(element) = function.match_view::<view::BufferElement>(view::Load::new(operands).pointer)
                && let Some(handle) = function.match_view::<view::Handle>(element.handle)
                && let ValueKind::Global(global) = handle.global.get_kind()
            {
                let member = if inst.op == Op::Access {
                    module.constants.get_scalar_bits(view::Access::new(operands).index)
                } else {
                    None
                };
                used.insert((global, member.map(|member| member as usize)));
            }
        }
    }
    used
}

fn build_field_annotation(
    module: &Module,
    llvm: &mut llvm::Module,
    member: &Member,
    name: &str,
    offset: u32,
    is_used: bool,
) -> Option<MetadataId> {
    let (leaf, _) = module.types.strip_arrays(member.ty);
    let mut tags = TagList::default();
    tags.add_optional_tag(tag::NAME, member.bit_fields.is_empty().then_some(name));
    let orientation = if member.row_major { 1 } else { 2 };
    tags.add_optional_tag(
        tag::MATRIX,
        leaf.is_matrix().then(|| build_tuple(llvm, [leaf.get_row_count(), leaf.get_width(), orientation])),
    );
    tags.add_tag(tag::OFFSET, offset);
    tags.add_optional_tag(
        tag::COMPONENT,
        leaf.get_scalar().map(|scalar| ComponentType::from_scalar(scalar, member.norm) as u32),
    );
    tags.add_optional_tag(tag::USED, is_used.then_some(true));
    let bit_field = |field: &hlslc_ir::BitField| {
        let name = &module.names[field.name];
        let component = ComponentType::from_scalar(field.scalar, Norm::None) as u32;
        build_tuple(
            llvm,
            items![
                tag::NAME,
                name,
                tag::OFFSET,
                field.first_bit,
                tag::COMPONENT,
                component,
                tag::BIT_WIDTH,
                field.bits
            ],
        )
    };
    let bit_fields: Vec<_> = member.bit_fields.iter().map(bit_field).collect();
    tags.add_optional_tag(tag::BIT_FIELDS, build_optional_tuple(llvm, &bit_fields));
    tags.add_optional_tag(tag::VECTOR_SIZE, leaf.is_vector().then(|| leaf.get_width()));
    tags.to_metadata(llvm)
}

/// Builds the operands of `dx.typeAnnotations`.
pub(super) fn build_type_annotations(
    module: &Module,
    llvm: &mut llvm::Module,
    types: &TypeConverter,
) -> Vec<MetadataId> {
    const STRUCTS: u32 = 0;
    let used = collect_used_members(module);
    let mut layouts = Layouts::new(LayoutRule::ConstantBuffer);
    let mut structs = vec![Item::I32(STRUCTS)];
    for &(llvm_type, source) in types.struct_sources.iter() {
        let mut annotation = Vec::<Item>::new();
        let (ty, buffer) = match source {
            StructSource::Struct(ty) => (ty, None),
            StructSource::Block(global, ty) => (ty, Some(global)),
            StructSource::Element(object, variable) => {
                let default_member = Member::new(Default::default(), object.element, Span::NONE);
                let member = Member { row_major: object.row_major, norm: object.norm, ..default_member };
                let name = variable.map_or("h", |global| &module.names[module.globals[global].name]);
                annotation.push(layouts.get_layout(&module.types, member.ty, member.row_major).size.into());
                annotation.push(build_field_annotation(module, llvm, &member, name, 0, variable.is_some()).into());
                (Type::VOID, None)
            }
        };
        if let Some(definition) = module.types.as_struct(ty).filter(|definition| !definition.members.is_empty()) {
            annotation.push(layouts.get_layout(&module.types, ty, false).size.into());
            for (index, (member, &offset)) in
                definition.members.iter().zip(layouts.get_member_offsets(&module.types, ty)).enumerate()
            {
                let is_used = buffer
                    .is_some_and(|global| used.contains(&(global, Some(index))) || used.contains(&(global, None)));
                annotation.push(
                    build_field_annotation(module, llvm, member, &module.names[member.name], offset, is_used).into(),
                );
            }
        }
        if !annotation.is_empty() {
            structs.extend(items![llvm.get_undef(llvm_type), build_tuple(llvm, annotation)]);
        }
    }
    if structs.len() > 1 { vec![build_tuple(llvm, structs)] } else { Vec::new() }
}

/// Builds the operand of `dx.dxrPayloadAnnotations`.
pub(super) fn build_payload_annotations(
    module: &Module,
    llvm: &mut llvm::Module,
    types: &mut TypeConverter,
) -> Option<MetadataId> {
    const STRUCTS: u32 = 0;
    const ACCESS: u32 = 0;
    if module.stage != Stage::Library || module.model.0 < 6 {
        return None;
    }
    let mut structs = vec![Item::I32(STRUCTS)];
    for payload in &module.payload_qualifiers {
        // Each stage has four bits: bit 0 for read access and bit 1 for write access.
        let spread = |stages: u8| (0..4).map(|stage| u32::from(stages >> stage & 1) << (4 * stage)).sum::<u32>();
        let member = |&(reads, writes): &(u8, u8)| build_tuple(llvm, [ACCESS, spread(reads) | spread(writes) << 1]);
        let members: Vec<_> = payload.members.iter().map(member).collect();
        let ty = types.convert_type(module, llvm, payload.ty);
        structs.extend(items![llvm.get_undef(ty), build_tuple(llvm, members)]);
    }
    (structs.len() > 1).then(|| build_tuple(llvm, structs))
}
