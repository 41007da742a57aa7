//! Reads `dx.entryPoints`.

use super::{ReadError, Result};
use crate::kinds::ComponentType;
use crate::metadata::{element_tag, node_tag, port_tag, tag};
use crate::module::{Entry, Flags, Geometry, Mesh, Node, NodeId, NodePort, Tessellation};
use crate::signature::{Element, MAX_ROWS, Signatures};
use hlslc_ir::{Interpolation, Interpretation, Stage, SystemValue, WaveSize};
use hlslc_llvm::{self as llvm, MetadataView};
use hlslc_support::Span;

pub(super) fn read_entries(llvm: &llvm::Module, module_stage: Stage) -> Result<Vec<Entry>> {
    // A library's first record describes the library.
    let records = llvm.iter_named_operands("dx.entryPoints").skip(usize::from(module_stage == Stage::Library));
    records
        .enumerate()
        .map(|(index, record)| {
            read_entry(llvm, module_stage, record).map_err(|reason| {
                let name = record.get_operand(1).as_str();
                ReadError::InvalidValue("entry point record", format!("entry point {index} ('{name}'): {reason}"))
            })
        })
        .collect()
}

fn read_entry(llvm: &llvm::Module, module_stage: Stage, record: MetadataView) -> std::result::Result<Entry, String> {
    let properties = record.get_operand(4);
    let stage = match module_stage {
        Stage::Library => {
            let code = properties.find_tag(tag::STAGE).to_option().ok_or("the stage property is missing")?.as_u32();
            *Stage::ALL.get(code as usize).ok_or_else(|| format!("unknown stage code {code}"))?
        }
        stage => stage,
    };
    let mut signatures = Signatures::default();
    for (elements, list) in signatures.elements.iter_mut().zip(record.get_operand(2).iter_operands()) {
        let results = (0_u32..).zip(list.iter_operands()).map(|(id, record)| {
            read_element(id, record).ok_or_else(|| {
                let name = record.get_operand(1).as_str();
                format!("signature element {id} ('{name}') has invalid operands {:?}", record.to_u32_array::<10>())
            })
        });
        *elements = results.collect::<std::result::Result<_, String>>()?;
    }
    let wave_size =
        properties.find_tag(tag::WAVE_SIZE_RANGE).to_option().or(properties.find_tag(tag::WAVE_SIZE).to_option());
    let root_signature = properties.find_tag(tag::ROOT_SIGNATURE).get_operand(0).as_value().map(|array| {
        let bytes = llvm.get_constant_operands(array).iter().filter_map(|&byte| llvm.get_constant_bits(byte));
        bytes.map(|byte| byte as u8).collect()
    });
    let mut entry = Entry {
        stage,
        span: Span::NONE,
        function: record
            .get_operand(0)
            .as_value()
            .and_then(|value| value.as_function())
            .ok_or("operand 0 is not a function")?,
        patch_constant_function: None,
        signatures,
        root_signature,
        threads: properties.find_tag(tag::THREADS).to_u32_array(),
        wave_size: wave_size.map(|size| size.to_u32_array()).map(|[min, max, preferred]| WaveSize {
            min,
            max,
            preferred,
        }),
        early_depth_stencil: properties.find_tag(tag::FLAGS).as_u64() & Flags::EARLY_DEPTH_STENCIL.bits() != 0,
        payload_size: properties.find_tag(tag::PAYLOAD_SIZE).as_u32(),
        attribute_size: properties.find_tag(tag::ATTRIBUTE_SIZE).as_u32(),
        geometry: Geometry::default(),
        tessellation: Tessellation::default(),
        mesh: Mesh::default(),
        node: Node::default(),
    };
    read_stage_properties(&mut entry, properties).ok_or("the patch constant function is missing")?;
    Ok(entry)
}

fn read_stage_properties(entry: &mut Entry, properties: MetadataView) -> Option<()> {
    match entry.stage {
        Stage::Geometry => {
            let [input_primitive, max_vertices, stream_mask, output_topology, instance_count] =
                properties.find_tag(tag::GEOMETRY).to_u32_array();
            entry.geometry = Geometry { input_primitive, max_vertices, stream_mask, output_topology, instance_count };
        }
        Stage::Domain => {
            [entry.tessellation.domain, entry.tessellation.input_points] =
                properties.find_tag(tag::DOMAIN).to_u32_array();
        }
        Stage::Hull => {
            let state = properties.find_tag(tag::HULL);
            let [_, input_points, output_points, domain, partitioning, output_primitive, max_factor] =
                state.to_u32_array();
            let max_factor = f32::from_bits(max_factor);
            entry.tessellation =
                Tessellation { input_points, output_points, domain, partitioning, output_primitive, max_factor };
            entry.patch_constant_function = Some(state.get_operand(0).as_value()?.as_function()?);
        }
        Stage::Mesh => {
            let state = properties.find_tag(tag::MESH);
            let [_, max_vertices, max_primitives, topology, payload_size] = state.to_u32_array();
            entry.mesh = Mesh { max_vertices, max_primitives, topology };
            entry.threads = state.get_operand(0).to_u32_array();
            entry.payload_size = payload_size;
        }
        Stage::Amplification => {
            let state = properties.find_tag(tag::AMPLIFICATION);
            entry.threads = state.get_operand(0).to_u32_array();
            entry.payload_size = state.get_operand(1).as_u32();
        }
        Stage::Node => entry.node = read_node(properties),
        _ => {}
    }
    Some(())
}

/// Reads the signature element at index `id`.
fn read_element(id: u32, record: MetadataView) -> Option<Element> {
    use Interpolation::*;
    #[rustfmt::skip]
    const INTERPOLATIONS: [Interpolation; 8] = [
        Undefined, Constant, Linear, LinearCentroid, LinearNoPerspective, LinearNoPerspectiveCentroid, LinearSample,
        LinearNoPerspectiveSample,
    ];
    let [stored_id, _, component, kind, _, interpolation, rows, columns, row, column] = record.to_u32_array();
    let system_value = match kind.checked_sub(1) {
        Some(index) => Some(*SystemValue::ALL.get(index as usize)?),
        None => None,
    };
    let start = (row != u32::MAX).then_some((row, column));
    let tags = record.get_operand(10);
    let element = Element {
        span: Span::NONE,
        id,
        split_count: 1,
        name: record.get_operand(1).as_str().into(),
        indices: record.get_operand(4).iter_operands().map(MetadataView::as_u32).collect(),
        system_value,
        interpretation: match system_value {
            None => Interpretation::Arbitrary,
            Some(SystemValue::Target) => Interpretation::Target,
            Some(_) if start.is_none() => Interpretation::NotPacked,
            Some(_) => Interpretation::SystemValue,
        },
        interpolation: *INTERPOLATIONS.get(interpolation as usize)?,
        component: ComponentType::from_code(component),
        rows,
        columns,
        stream: tags.find_tag(element_tag::STREAM).as_u32(),
        start,
        usage_mask: tags.find_tag(element_tag::USED_MASK).as_u32() as u8,
        dynamic_index_mask: tags.find_tag(element_tag::INDEXED_MASK).as_u32() as u8,
    };
    let has_valid_shape =
        (1..=MAX_ROWS).contains(&rows) && (1..=4).contains(&columns) && element.indices.len() == rows as usize;
    let is_in_bounds = start.is_none() || row.saturating_add(rows) <= MAX_ROWS && column.saturating_add(columns) <= 4;
    (stored_id == id && has_valid_shape && is_in_bounds && element.stream < 4).then_some(element)
}

fn read_node_id(record: MetadataView) -> NodeId {
    NodeId { name: record.get_operand(0).as_str().into(), index: record.get_operand(1).as_u32() }
}

fn read_node(properties: MetadataView) -> Node {
    let find = |tag| properties.find_tag(tag).to_option();
    let read_ports = |tag| properties.find_tag(tag).iter_operands().map(read_port).collect();
    Node {
        launch: properties.find_tag(node_tag::LAUNCH).as_u32(),
        id: read_node_id(properties.find_tag(node_tag::ID)),
        is_program_entry: properties.find_tag(node_tag::IS_PROGRAM_ENTRY).as_u32() != 0,
        local_root_arguments_index: find(node_tag::LOCAL_ROOT_ARGUMENTS)
            .map(MetadataView::as_u32)
            .filter(|&index| index != u32::MAX),
        shares_input_of: find(node_tag::SHARES_INPUT_OF).map(read_node_id),
        dispatch_grid: find(node_tag::DISPATCH_GRID).map(MetadataView::to_u32_array),
        max_dispatch_grid: find(node_tag::MAX_DISPATCH_GRID).map(MetadataView::to_u32_array),
        max_recursion_depth: properties.find_tag(node_tag::RECURSION_DEPTH).as_u32(),
        inputs: read_ports(node_tag::INPUTS),
        outputs: read_ports(node_tag::OUTPUTS),
    }
}

fn read_port(tags: MetadataView) -> NodePort {
    let record = tags.find_tag(port_tag::RECORD);
    NodePort {
        flags: tags.find_tag(port_tag::FLAGS).as_u32(),
        target: tags.find_tag(port_tag::ID).to_option().map(read_node_id),
        record_size: record.find_tag(port_tag::RECORD_SIZE).as_u32(),
        record_alignment: record.find_tag(port_tag::RECORD_ALIGNMENT).as_u32(),
        dispatch_grid: record.find_tag(port_tag::RECORD_GRID).to_option().map(MetadataView::to_u32_array),
        max_records: tags.find_tag(port_tag::MAX_RECORDS).as_u32(),
        max_records_shared_with: tags.find_tag(port_tag::SHARED_WITH).to_option().map(MetadataView::as_u32),
        array_size: tags.find_tag(port_tag::ARRAY_SIZE).as_u32(),
        allows_sparse_nodes: tags.find_tag(port_tag::SPARSE).as_u32() != 0,
    }
}
