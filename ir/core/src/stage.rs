//! Stages, entry points and their interfaces.

mod attributes;
mod varying;

pub use attributes::*;
pub use varying::*;

use crate::{FunctionId, GlobalId};
use hlslc_support::{Span, Symbol};

/// The `x` of shader model 6.x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShaderModel(pub u8);

/// A shader stage. The order matches DXIL's shader kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Domain,
    #[default]
    Compute,
    Library,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Mesh,
    Amplification,
    Node = 15,
}

impl Stage {
    #[rustfmt::skip]
    pub const ALL: [Stage; 16] = {
        use Stage::*;
        [Pixel, Vertex, Geometry, Hull, Domain, Compute, Library, RayGeneration, Intersection, AnyHit, ClosestHit, Miss,
            Callable, Mesh, Amplification, Node]
    };

    /// Returns the stage name used in `[shader("…")]`.
    pub fn name(self) -> &'static str {
        #[rustfmt::skip]
        const NAMES: [&str; 16] = [
            "pixel", "vertex", "geometry", "hull", "domain", "compute", "library", "raygeneration", "intersection",
            "anyhit", "closesthit", "miss", "callable", "mesh", "amplification", "node",
        ];
        NAMES[self as usize]
    }

    /// Whether this is a stage of a ray-tracing pipeline.
    pub fn is_ray_tracing(self) -> bool {
        (Stage::RayGeneration as u8..=Stage::Callable as u8).contains(&(self as u8))
    }

    /// Returns true if the stage executes in thread groups.
    pub fn has_thread_groups(self) -> bool {
        matches!(self, Stage::Compute | Stage::Mesh | Stage::Amplification | Stage::Node)
    }
}

/// A set of stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stages(pub u16);

impl Stages {
    pub const ALL: Stages = Stages(!0);
    pub const PIXEL: Stages = Stages::from_slice(&[Stage::Pixel]);
    pub const DERIVATIVES: Stages =
        Stages::from_slice(&[Stage::Pixel, Stage::Compute, Stage::Mesh, Stage::Amplification, Stage::Node]);

    pub const fn from_slice(stages: &[Stage]) -> Stages {
        match stages {
            [] => Stages(0),
            [first, rest @ ..] => Stages(1 << *first as u16 | Stages::from_slice(rest).0),
        }
    }

    pub fn contains(self, stage: Stage) -> bool {
        self.0 >> stage as u16 & 1 != 0
    }
}

/// A shader entry point. Attributes that do not apply to `stage` keep their default values.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// For DXIL, a ray-tracing stage uses its function's mangled name instead.
    pub name: Symbol,
    pub span: Span,
    pub stage: Stage,
    /// Returns void and has no parameters, except that DXIL ray-tracing stages take pointers to their payload and
    /// attributes. For SPIR-V these are globals in `interface`.
    pub function: FunctionId,
    /// For DXIL, the second root function of a hull shader. For SPIR-V, `function` runs this code after a barrier.
    pub patch_constant_function: Option<FunctionId>,
    /// All inputs and outputs, including unused ones: the return value, then the parameters in order, then the inputs
    /// and outputs of the patch-constant function.
    pub interface: Vec<GlobalId>,
    pub threads: [u32; 3],
    pub wave_size: Option<WaveSize>,
    /// The argument of `[RootSignature]` and its source span.
    pub root_signature: Option<(Symbol, Span)>,
    pub early_depth_stencil: bool,
    pub wave_ops_include_helper_lanes: bool,
    pub geometry: Geometry,
    pub tessellation: Tessellation,
    pub mesh: Mesh,
    pub node: Node,
    /// The execution modes that `vk::` attributes request.
    pub execution_modes: Vec<ExecutionMode>,
}

impl EntryPoint {
    pub fn new(name: Symbol, span: Span, stage: Stage, function: FunctionId) -> Self {
        Self {
            name,
            span,
            stage,
            function,
            patch_constant_function: None,
            interface: Vec::new(),
            threads: [1; 3],
            wave_size: None,
            root_signature: None,
            early_depth_stencil: false,
            wave_ops_include_helper_lanes: false,
            geometry: Geometry::default(),
            tessellation: Tessellation::default(),
            mesh: Mesh::default(),
            node: Node::default(),
            execution_modes: Vec::new(),
        }
    }
}
