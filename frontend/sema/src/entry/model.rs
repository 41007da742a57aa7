//! The options and the results of the entry point checks.

use crate::{FunctionId, LocalId, Variable};
use hlslc_ir::{self as ir, ShaderModel, Stage, TargetInfo, Varying};
use hlslc_support::Symbol;
use smallvec::SmallVec;

/// The options of [`check_roots`](super::check_roots).
#[derive(Clone, Debug, Default)]
pub struct EntryOptions {
    /// `-T`
    pub stage: Stage,
    /// `-T`
    pub model: ShaderModel,
    /// `-E`: the entry point name. Unused for a library.
    pub entry: String,
    pub target: TargetInfo,
    /// `-default-linkage`: whether a library exports functions without `export`. `None` uses the profile's default.
    pub default_linkage: Option<DefaultLinkage>,
    /// `-exports`: each item is `name`, or `alias,alias=name`; items may also be joined by `;`.
    pub exports: Vec<String>,
    /// `-export-shaders-only`
    pub export_shaders_only: bool,
    /// `-enable-payload-qualifiers`, or a shader model from 6.7 on.
    pub payload_qualifiers: bool,
    /// `-Gec`: legacy semantics such as `COLOR` and `VPOS` map to system values.
    pub backward_compatible: bool,
}

/// The argument of `-default-linkage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefaultLinkage {
    Internal,
    External,
}

/// A function for which code is generated.
#[derive(Debug)]
pub enum Root {
    EntryPoint(Box<CheckedEntryPoint>),
    Export { function: FunctionId, name: Symbol },
}

#[derive(Debug)]
pub struct CheckedEntryPoint {
    /// The stage and its attributes. Lowering sets the fields that refer to IR functions, globals and types.
    pub point: ir::EntryPoint,
    pub main: StageFunction,
    pub patch_constant_function: Option<StageFunction>,
    /// The inputs and outputs of both functions.
    pub elements: Vec<SignatureElement>,
}

/// An entry point function or a patch constant function.
#[derive(Debug)]
pub struct StageFunction {
    pub id: FunctionId,
    pub parameters: Vec<EntryParameter>,
    /// The outputs that the return value is stored to.
    pub result: Option<InterfaceNode>,
}

#[derive(Debug)]
pub struct EntryParameter {
    pub local: LocalId,
    pub binding: ParameterBinding,
    /// The outputs that the parameter is stored to after the body.
    pub output: Option<InterfaceNode>,
}

/// What a parameter refers to on entry.
#[derive(Debug)]
pub enum ParameterBinding {
    Uninitialized,
    /// Inputs, or the vertex or primitive outputs of a mesh shader.
    Varyings(InterfaceNode),
    /// A geometry shader stream, with the outputs of its vertex type.
    Stream(InterfaceNode),
    /// A ray payload, hit attributes or the data of a callable shader.
    RayData,
    NodeInput,
    /// An index into the node's outputs.
    NodeOutput(u32),
    MeshPayload,
    MeshIndices,
}

/// Maps a value to signature elements. Each `index` is into [`CheckedEntryPoint::elements`].
#[derive(Debug)]
pub enum InterfaceNode {
    /// An element whose outer `array_depth` dimensions belong to the enclosing `Array` nodes.
    Element { index: usize, array_depth: usize },
    /// A system value of three components that is declared with a fourth, which reads as zero.
    PaddedElement { index: usize },
    /// A struct, with one node for each field that starts a storage unit.
    Struct(Vec<InterfaceNode>),
    /// An array, which adds a dimension to each element inside it.
    Array(Box<InterfaceNode>),
}

/// One input or output.
#[derive(Debug)]
pub struct SignatureElement {
    /// The parameter, return value or field that declares the element.
    pub variable: Variable,
    pub varying: Varying,
    /// The numeric type inside all array dimensions.
    pub element_type: ir::Type,
    /// The array dimensions, outermost first.
    pub lengths: SmallVec<[u32; 2]>,
    pub is_precise: bool,
    /// Whether the element reads as zero and is absent from the interface.
    pub is_constant_zero: bool,
}
