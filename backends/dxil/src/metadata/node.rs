//! The properties of a work graph's nodes.

use super::{TagList, build_optional_tuple, build_tuple, items};
use crate::module::{Node, NodeId, NodePort};
use hlslc_llvm::{self as llvm, MetadataId};

pub mod tag {
    pub const LAUNCH: u32 = 13;
    pub const IS_PROGRAM_ENTRY: u32 = 14;
    pub const ID: u32 = 15;
    pub const LOCAL_ROOT_ARGUMENTS: u32 = 16;
    pub const SHARES_INPUT_OF: u32 = 17;
    pub const DISPATCH_GRID: u32 = 18;
    pub const RECURSION_DEPTH: u32 = 19;
    pub const INPUTS: u32 = 20;
    pub const OUTPUTS: u32 = 21;
    pub const MAX_DISPATCH_GRID: u32 = 22;
}

pub mod port_tag {
    pub const ID: u32 = 0;
    pub const FLAGS: u32 = 1;
    pub const RECORD: u32 = 2;
    pub const MAX_RECORDS: u32 = 3;
    pub const SHARED_WITH: u32 = 4;
    pub const ARRAY_SIZE: u32 = 5;
    pub const SPARSE: u32 = 6;
    pub const RECORD_SIZE: u32 = 0;
    pub const RECORD_GRID: u32 = 1;
    pub const RECORD_ALIGNMENT: u32 = 2;
}

fn build_node_id(llvm: &mut llvm::Module, id: &NodeId) -> MetadataId {
    build_tuple(llvm, items![id.name.as_str(), id.index])
}

fn build_port_record(llvm: &mut llvm::Module, port: &NodePort) -> Option<MetadataId> {
    let mut tags = TagList::default();
    tags.add_tag(port_tag::FLAGS, port.flags);
    if port.record_size > 0 {
        let mut record = TagList::default();
        record.add_tag(port_tag::RECORD_SIZE, port.record_size);
        record.add_optional_tag(port_tag::RECORD_GRID, port.dispatch_grid.map(|grid| build_tuple(llvm, grid)));
        record.add_tag(port_tag::RECORD_ALIGNMENT, port.record_alignment);
        tags.add_tag(port_tag::RECORD, record.to_metadata(llvm));
    }
    if port.max_records > 0 || port.target.is_some() {
        tags.add_tag(port_tag::MAX_RECORDS, port.max_records);
    }
    if let Some(target) = &port.target {
        tags.add_nonzero_tag(port_tag::ARRAY_SIZE, port.array_size);
        tags.add_optional_tag(port_tag::SHARED_WITH, port.max_records_shared_with);
        tags.add_optional_tag(port_tag::SPARSE, port.allows_sparse_nodes.then_some(true));
        tags.add_tag(port_tag::ID, build_node_id(llvm, target));
    }
    tags.to_metadata(llvm)
}

pub(super) fn add_node_properties(llvm: &mut llvm::Module, node: &Node, tags: &mut TagList) {
    tags.add_tag(tag::LAUNCH, node.launch);
    tags.add_optional_tag(tag::IS_PROGRAM_ENTRY, node.is_program_entry.then_some(true));
    tags.add_tag(tag::ID, build_node_id(llvm, &node.id));
    tags.add_tag(tag::LOCAL_ROOT_ARGUMENTS, node.local_root_arguments_index.unwrap_or(u32::MAX));
    tags.add_optional_tag(tag::SHARES_INPUT_OF, node.shares_input_of.as_ref().map(|other| build_node_id(llvm, other)));
    tags.add_optional_tag(tag::DISPATCH_GRID, node.dispatch_grid.map(|grid| build_tuple(llvm, grid)));
    tags.add_optional_tag(tag::MAX_DISPATCH_GRID, node.max_dispatch_grid.map(|grid| build_tuple(llvm, grid)));
    tags.add_nonzero_tag(tag::RECURSION_DEPTH, node.max_recursion_depth);
    for (tag, ports) in [(tag::INPUTS, &node.inputs), (tag::OUTPUTS, &node.outputs)] {
        let ports: Vec<_> = ports.iter().map(|node_port| build_port_record(llvm, node_port)).collect();
        tags.add_optional_tag(tag, build_optional_tuple(llvm, &ports));
    }
}
