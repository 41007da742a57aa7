//! The entry points of a module. Enumerations are stored as their DXIL codes.

use crate::signature::Signatures;
use hlslc_ir::{Stage, WaveSize};
use hlslc_llvm::{self as llvm, Body, FunctionId};

/// An entry point. Properties that do not apply to `stage` are ignored.
#[derive(Clone, Debug)]
pub struct Entry {
    pub stage: Stage,
    /// `Span::NONE` if the entry point was read from a container.
    pub span: hlslc_support::Span,
    pub function: FunctionId,
    pub patch_constant_function: Option<FunctionId>,
    pub signatures: Signatures,
    /// The contents of an `RTS0` part.
    pub root_signature: Option<Vec<u8>>,
    pub threads: [u32; 3],
    pub wave_size: Option<WaveSize>,
    pub early_depth_stencil: bool,
    pub payload_size: u32,
    pub attribute_size: u32,
    pub geometry: Geometry,
    pub tessellation: Tessellation,
    pub mesh: Mesh,
    pub node: Node,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    pub input_primitive: u32,
    pub max_vertices: u32,
    pub stream_mask: u32,
    /// Zero if the shader has no stream.
    pub output_topology: u32,
    pub instance_count: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tessellation {
    pub input_points: u32,
    pub output_points: u32,
    pub domain: u32,
    pub partitioning: u32,
    pub output_primitive: u32,
    pub max_factor: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Mesh {
    pub max_vertices: u32,
    pub max_primitives: u32,
    pub topology: u32,
}

#[derive(Clone, Debug, Default)]
pub struct NodeId {
    pub name: String,
    pub index: u32,
}

/// A node of a work graph.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub launch: u32,
    pub id: NodeId,
    pub is_program_entry: bool,
    pub local_root_arguments_index: Option<u32>,
    pub shares_input_of: Option<NodeId>,
    pub dispatch_grid: Option<[u32; 3]>,
    pub max_dispatch_grid: Option<[u32; 3]>,
    pub max_recursion_depth: u32,
    pub inputs: Vec<NodePort>,
    pub outputs: Vec<NodePort>,
}

/// An input or an output of a node.
#[derive(Clone, Debug, Default)]
pub struct NodePort {
    pub flags: u32,
    /// The target node of an output, or `None` for an input.
    pub target: Option<NodeId>,
    /// Zero for an empty record.
    pub record_size: u32,
    pub record_alignment: u32,
    /// The offset, component type and width of `SV_DispatchGrid`.
    pub dispatch_grid: Option<[u32; 3]>,
    pub max_records: u32,
    pub max_records_shared_with: Option<u32>,
    /// Zero if the port is not an array, and `u32::MAX` if it is an unbounded array.
    pub array_size: u32,
    pub allows_sparse_nodes: bool,
}

impl Entry {
    /// Returns the body of the entry function, followed by that of the patch-constant function.
    pub fn collect_bodies<'a>(&self, llvm: &'a llvm::Module) -> Vec<&'a Body> {
        let functions = [self.function].into_iter().chain(self.patch_constant_function);
        functions.filter_map(|function| llvm.functions[function].body.as_ref()).collect()
    }
}
