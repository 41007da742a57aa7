//! The records of entry points: their signatures, and the properties of each stage.

use super::{TagList, build_array_tuple, build_optional_tuple, build_tuple, items, node};
use crate::module::{DxilModule, Entry, Flags};
use crate::signature::Element;
use hlslc_ir::Stage;
use hlslc_llvm::{self as llvm, MetadataId, Types, Value};

pub mod tag {
    pub const FLAGS: u32 = 0;
    pub const GEOMETRY: u32 = 1;
    pub const DOMAIN: u32 = 2;
    pub const HULL: u32 = 3;
    pub const THREADS: u32 = 4;
    pub const AUTO_BINDING_SPACE: u32 = 5;
    pub const PAYLOAD_SIZE: u32 = 6;
    pub const ATTRIBUTE_SIZE: u32 = 7;
    pub const STAGE: u32 = 8;
    pub const MESH: u32 = 9;
    pub const AMPLIFICATION: u32 = 10;
    pub const WAVE_SIZE: u32 = 11;
    pub const ROOT_SIGNATURE: u32 = 12;
    pub const WAVE_SIZE_RANGE: u32 = 23;
}

pub mod element_tag {
    pub const STREAM: u32 = 0;
    pub const INDEXED_MASK: u32 = 2;
    pub const USED_MASK: u32 = 3;
}

/// Builds the function, name, signatures and properties of each entry point. A library's own record comes first.
pub(super) fn build_entry_records(module: &DxilModule, llvm: &mut llvm::Module) -> Vec<[Option<MetadataId>; 4]> {
    let mut records = Vec::new();
    let mut entries: Vec<_> = module.entries.iter().collect();
    entries.sort_by_key(|entry| &llvm.functions[entry.function].name);
    if module.is_library() {
        let mut tags = build_module_tags(module);
        let space = module.auto_binding_space;
        tags.add_optional_tag(tag::AUTO_BINDING_SPACE, space.map(|space| build_tuple(llvm, [space])));
        records.push([None, Some(llvm.add_metadata_string("")), None, tags.to_metadata(llvm)]);
    }
    for entry in entries {
        let name = llvm.functions[entry.function].name.clone();
        let function = llvm.get_metadata_value(entry.function.into());
        let name = llvm.add_metadata_string(&name);
        let lists = entry.signatures.elements.each_ref().map(|elements| {
            let records: Vec<_> = elements.iter().map(|item| build_element_record(llvm, item)).collect();
            build_optional_tuple(llvm, &records)
        });
        let signatures = lists.iter().any(Option::is_some).then(|| build_tuple(llvm, lists));
        records.push([Some(function), Some(name), signatures, build_entry_properties(module, llvm, entry)]);
    }
    records
}

fn build_module_tags(module: &DxilModule) -> TagList<'static> {
    let mut tags = TagList::default();
    tags.add_optional_tag(tag::FLAGS, Some(module.flags.bits()).filter(|&bits| bits != 0));
    tags
}

fn build_element_record(llvm: &mut llvm::Module, element: &Element) -> MetadataId {
    let mut tags = TagList::default();
    tags.add_nonzero_tag(element_tag::STREAM, element.stream);
    tags.add_nonzero_tag(element_tag::INDEXED_MASK, element.dynamic_index_mask.into());
    tags.add_nonzero_tag(element_tag::USED_MASK, element.usage_mask.into());
    let (row, column) = element.start.unwrap_or((u32::MAX, u32::MAX));
    let record = items![
        element.id,
        element.name.as_str(),
        element.component as u8,
        element.get_semantic_kind(),
        build_tuple(llvm, element.indices.iter().copied()),
        element.interpolation as u8,
        element.rows,
        element.columns as u8,
        row,
        column as u8,
        tags.to_metadata(llvm),
    ];
    build_tuple(llvm, record)
}

fn build_entry_properties(module: &DxilModule, llvm: &mut llvm::Module, entry: &Entry) -> Option<MetadataId> {
    let mut tags = if module.is_library() { TagList::default() } else { build_module_tags(module) };
    if module.is_library() {
        if entry.early_depth_stencil {
            tags.add_tag(tag::FLAGS, Flags::EARLY_DEPTH_STENCIL.bits());
        }
        tags.add_tag(tag::STAGE, entry.stage as u32);
    }
    if entry.stage == Stage::Node {
        node::add_node_properties(llvm, &entry.node, &mut tags);
    }
    add_stage_properties(llvm, entry, &mut tags);
    match entry.wave_size {
        Some(size) if module.minor_version < 8 => tags.add_tag(tag::WAVE_SIZE, build_tuple(llvm, [size.min])),
        Some(size) => tags.add_tag(tag::WAVE_SIZE_RANGE, build_tuple(llvm, [size.min, size.max, size.preferred])),
        None => {}
    }
    if module.is_library() {
        tags.add_tag(tag::AUTO_BINDING_SPACE, build_tuple(llvm, [0u32]));
        let bytes = entry.root_signature.as_ref().map(|bytes| bytes.iter().copied().map(u32::from));
        tags.add_optional_tag(tag::ROOT_SIGNATURE, bytes.map(|bytes| build_array_tuple(llvm, Types::I8, bytes)));
    }
    tags.to_metadata(llvm)
}

fn add_stage_properties(llvm: &mut llvm::Module, entry: &Entry, tags: &mut TagList) {
    let geometry = entry.geometry;
    let patch = entry.tessellation;
    let mesh = entry.mesh;
    let threads = build_tuple(llvm, entry.threads);
    match entry.stage {
        Stage::Compute | Stage::Node => tags.add_tag(tag::THREADS, threads),
        Stage::Geometry => {
            let state = [
                geometry.input_primitive,
                geometry.max_vertices,
                geometry.stream_mask,
                geometry.output_topology,
                geometry.instance_count,
            ];
            tags.add_tag(tag::GEOMETRY, build_tuple(llvm, state));
        }
        Stage::Domain => tags.add_tag(tag::DOMAIN, build_tuple(llvm, [patch.domain, patch.input_points])),
        Stage::Hull => {
            let state = items![
                Value::from(entry.patch_constant_function.unwrap_or(entry.function)),
                patch.input_points,
                patch.output_points,
                patch.domain,
                patch.partitioning,
                patch.output_primitive,
                llvm.get_f32(patch.max_factor),
            ];
            tags.add_tag(tag::HULL, build_tuple(llvm, state));
        }
        Stage::Mesh => {
            let state = items![threads, mesh.max_vertices, mesh.max_primitives, mesh.topology, entry.payload_size];
            tags.add_tag(tag::MESH, build_tuple(llvm, state));
        }
        Stage::Amplification => {
            tags.add_tag(tag::AMPLIFICATION, build_tuple(llvm, items![threads, entry.payload_size]))
        }
        Stage::Miss | Stage::Callable => tags.add_tag(tag::PAYLOAD_SIZE, entry.payload_size),
        Stage::AnyHit | Stage::ClosestHit => {
            tags.add_tag(tag::PAYLOAD_SIZE, entry.payload_size);
            tags.add_tag(tag::ATTRIBUTE_SIZE, entry.attribute_size);
        }
        _ => {}
    }
}
