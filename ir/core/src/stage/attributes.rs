//! Per-stage entry point attributes. Explicit enum discriminants match DXIL.

use crate::{GlobalId, Type};
use hlslc_support::{Span, Symbol};

/// `[WaveSize(min, max, preferred)]`. An omitted argument is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveSize {
    pub min: u32,
    pub max: u32,
    pub preferred: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputPrimitive {
    Point,
    Line,
    Triangle,
    LineAdjacency,
    TriangleAdjacency,
    /// A patch with the given control point count.
    Patch(u32),
}

impl Default for InputPrimitive {
    fn default() -> Self {
        Self::NONE
    }
}

impl InputPrimitive {
    /// For DXIL only: the shader has no input vertices.
    pub const NONE: Self = Self::Patch(0);

    pub fn get_vertex_count(self) -> u32 {
        match self {
            Self::Point => 1,
            Self::Line => 2,
            Self::Triangle => 3,
            Self::LineAdjacency => 4,
            Self::TriangleAdjacency => 6,
            Self::Patch(points) => points,
        }
    }

    pub fn to_dxil_value(self) -> u32 {
        match self {
            Self::NONE => 0,
            Self::LineAdjacency => 6,
            Self::TriangleAdjacency => 7,
            Self::Patch(points) => 7 + points,
            _ => self.get_vertex_count(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StreamTopology {
    #[default]
    Points = 1,
    LineStrip = 3,
    TriangleStrip = 5,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    pub input: InputPrimitive,
    pub output: StreamTopology,
    /// The number of output streams, from 0 to 4.
    pub stream_count: u32,
    pub max_vertices: u32,
    pub instance_count: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Domain {
    Isoline = 1,
    #[default]
    Triangle,
    Quad,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partitioning {
    #[default]
    Integer = 1,
    Pow2,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TessellatorOutput {
    #[default]
    Point = 1,
    Line,
    TriangleCw,
    TriangleCcw,
}

/// Tessellation attributes. A domain shader sets only `domain` and `input_points`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tessellation {
    pub domain: Domain,
    pub partitioning: Partitioning,
    pub output: TessellatorOutput,
    pub input_points: u32,
    pub output_points: u32,
    pub max_factor: f32,
    /// For SPIR-V, either the hull or the domain shader may specify the domain and the partitioning.
    pub has_domain: bool,
    pub has_partitioning: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MeshTopology {
    /// DXIL has no point topology and treats this value as undefined.
    Point,
    Line,
    #[default]
    Triangle,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Mesh {
    pub topology: MeshTopology,
    pub max_vertices: u32,
    pub max_primitives: u32,
    /// An `Output` array with one vector of vertex indices per primitive. Has no `Varying`.
    pub indices: Option<GlobalId>,
    /// A global with `Storage::TaskPayload`.
    pub payload: Option<GlobalId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeLaunch {
    #[default]
    Broadcasting = 1,
    Coalescing,
    Thread,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeId {
    pub name: Symbol,
    pub index: u32,
}

/// An input or an output of a node.
#[derive(Clone, Debug)]
pub struct NodePort {
    /// An object type whose element type is the record type.
    pub ty: Type,
    pub span: Span,
    /// The target node of an output.
    pub id: NodeId,
    pub max_records: u32,
    /// The index of the output named by `[MaxRecordsSharedWith]`.
    pub max_records_shared_with: Option<u32>,
    /// Zero if the port is not an array, and `u32::MAX` if it is an unbounded array.
    pub array_size: u32,
    pub allows_sparse_nodes: bool,
    /// `[NodeTrackRWInputSharing]` on the record.
    pub tracks_sharing: bool,
    /// The member index path to the record's `SV_DispatchGrid`. Empty if the record has no such member.
    pub dispatch_grid: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub launch: NodeLaunch,
    pub id: NodeId,
    pub is_program_entry: bool,
    pub local_root_arguments_index: Option<u32>,
    pub shares_input_of: Option<NodeId>,
    pub dispatch_grid: Option<[u32; 3]>,
    pub max_dispatch_grid: Option<[u32; 3]>,
    pub max_recursion_depth: u32,
    pub input: Option<NodePort>,
    pub outputs: Vec<NodePort>,
}

/// An execution mode that a `vk::` attribute requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecutionMode {
    DepthUnchanged,
    PostDepthCoverage,
    EarlyAndLateTests,
    StencilRefUnchangedFront,
    StencilRefGreaterEqualFront,
    StencilRefLessEqualFront,
    StencilRefUnchangedBack,
    StencilRefGreaterEqualBack,
    StencilRefLessEqualBack,
    /// The argument of `[[vk::spvexecutionmode]]`.
    Inline(u32),
}
