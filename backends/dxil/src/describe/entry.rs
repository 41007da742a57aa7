//! Converts the attributes of an IR entry point to their DXIL description.

use crate::kinds::{ComponentType, compute_node_flags};
use crate::module::{Entry, Geometry, Mesh, Node, NodeId, NodePort, Tessellation};
use crate::operations::{DxOp, find_dx_calls};
use crate::signature::{Signatures, compute_mesh_payload_size};
use hlslc_ir::layout::{LayoutRule, Layouts};
use hlslc_ir::{self as ir, Norm, Stage, Type};
use hlslc_llvm as llvm;
use hlslc_support::Map;

/// Describes `entry_point`, except for its root signature.
pub(super) fn describe_entry(
    module: &ir::Module,
    llvm: &llvm::Module,
    functions: &Map<ir::FunctionId, llvm::FunctionId>,
    entry_point: &ir::EntryPoint,
    signatures: Signatures,
) -> Entry {
    let ir::EntryPoint { stage, geometry, tessellation, mesh, .. } = *entry_point;
    let function = functions[&entry_point.function];
    let [payload_size, attribute_size] = match &llvm.functions[function].body {
        _ if stage == Stage::Mesh => [compute_mesh_payload_size(module, entry_point), 0],
        Some(body) => compute_payload_sizes(llvm, body, stage),
        None => [0; 2],
    };
    Entry {
        stage,
        span: entry_point.span,
        function,
        patch_constant_function: entry_point.patch_constant_function.map(|function| functions[&function]),
        signatures,
        root_signature: None,
        threads: entry_point.threads,
        wave_size: entry_point.wave_size,
        early_depth_stencil: entry_point.early_depth_stencil,
        payload_size,
        attribute_size,
        geometry: Geometry {
            input_primitive: geometry.input.to_dxil_value(),
            max_vertices: geometry.max_vertices,
            stream_mask: (1 << geometry.stream_count) - 1,
            output_topology: if geometry.stream_count == 0 { 0 } else { geometry.output as u32 },
            instance_count: geometry.instance_count.max(1),
        },
        tessellation: Tessellation {
            input_points: tessellation.input_points,
            output_points: tessellation.output_points,
            domain: tessellation.domain as u32,
            partitioning: tessellation.partitioning as u32,
            output_primitive: tessellation.output as u32,
            max_factor: tessellation.max_factor,
        },
        mesh: Mesh {
            max_vertices: mesh.max_vertices,
            max_primitives: mesh.max_primitives,
            topology: mesh.topology as u32,
        },
        node: if stage == Stage::Node { describe_node(module, &entry_point.node) } else { Node::default() },
    }
}

/// Returns the sizes of the payload and the attributes of a ray-tracing or amplification shader.
fn compute_payload_sizes(llvm: &llvm::Module, body: &llvm::Body, stage: Stage) -> [u32; 2] {
    let compute_size = |pointer| {
        llvm.types.compute_size_and_alignment(llvm.types.get_element_type(pointer), llvm.native_16_bit).0 as u32
    };
    if stage == Stage::Amplification {
        let dispatch = find_dx_calls(llvm, body).find(|&(_, dx)| dx == DxOp::DispatchMesh);
        let payload = dispatch.and_then(|(call, _)| body.operands(call).last());
        return [payload.map_or(0, |&payload| compute_size(body.get_value_type(llvm, payload))), 0];
    }
    [0, 1].map(|index| body.parameters.get(index).map_or(0, |&parameter| compute_size(parameter)))
}

fn describe_node_id(module: &ir::Module, id: ir::NodeId) -> NodeId {
    NodeId { name: module.names[id.name].into(), index: id.index }
}

fn describe_node(module: &ir::Module, node: &ir::Node) -> Node {
    let describe_output = |port: &ir::NodePort| NodePort {
        target: Some(describe_node_id(module, port.id)),
        ..describe_port(module, port)
    };
    Node {
        launch: node.launch as u32,
        id: describe_node_id(module, node.id),
        is_program_entry: node.is_program_entry,
        local_root_arguments_index: node.local_root_arguments_index,
        shares_input_of: node.shares_input_of.map(|id| describe_node_id(module, id)),
        dispatch_grid: node.dispatch_grid,
        max_dispatch_grid: node.max_dispatch_grid,
        max_recursion_depth: node.max_recursion_depth,
        inputs: node.input.iter().map(|port| describe_port(module, port)).collect(),
        outputs: node.outputs.iter().map(describe_output).collect(),
    }
}

fn describe_port(module: &ir::Module, port: &ir::NodePort) -> NodePort {
    let types = &module.types;
    let mut layouts = Layouts::new(LayoutRule::Structured);
    let object = types.as_object(port.ty);
    let record = object.map_or(Type::VOID, |object| object.element);
    let (offset, grid) = port.dispatch_grid.iter().fold((0, record), |(offset, ty), &member| {
        (offset + layouts.get_member_offsets(types, ty)[member as usize], types.get_element_type(ty, member))
    });
    let (grid, length) = types.strip_arrays(grid);
    let component = if port.dispatch_grid.is_empty() { None } else { grid.get_scalar() };
    let layout = layouts.get_layout(types, record, false);
    NodePort {
        flags: object.map_or(0, |object| compute_node_flags(&object, port.tracks_sharing)),
        target: None,
        record_size: layout.size,
        record_alignment: layout.align,
        dispatch_grid: component
            .map(|scalar| [offset, ComponentType::from_scalar(scalar, Norm::None) as u32, grid.get_width() * length]),
        max_records: port.max_records,
        max_records_shared_with: port.max_records_shared_with,
        array_size: port.array_size,
        allows_sparse_nodes: port.allows_sparse_nodes,
    }
}
