//! The inputs and outputs of a stage.

use crate::{Interpretation, Norm, SignaturePoint, SystemValue};
use hlslc_support::{Span, Symbol};

/// An interpolation mode. The order matches DXIL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// Unspecified in the source. Interpolated values default to `Linear` for floats and `Constant` for other types.
    #[default]
    Undefined,
    Constant,
    Linear,
    LinearCentroid,
    LinearNoPerspective,
    LinearNoPerspectiveCentroid,
    LinearSample,
    LinearNoPerspectiveSample,
}

impl Interpolation {
    pub fn is_centroid(self) -> bool {
        matches!(self, Self::LinearCentroid | Self::LinearNoPerspectiveCentroid)
    }

    pub fn is_sample(self) -> bool {
        matches!(self, Self::LinearSample | Self::LinearNoPerspectiveSample)
    }

    pub fn is_no_perspective(self) -> bool {
        matches!(self, Self::LinearNoPerspective | Self::LinearNoPerspectiveCentroid | Self::LinearNoPerspectiveSample)
    }
}

/// The signature element properties of an `Input` or `Output` global.
///
/// The global has the declared type: a scalar, vector or matrix, or an array of such. If `point` [is
/// arrayed](SignaturePoint::is_arrayed), an outer array adds one element per vertex, control point or primitive. A hull
/// shader invocation stores only to the element at its own control point index.
#[derive(Clone, Debug)]
pub struct Varying {
    pub point: SignaturePoint,
    /// The semantic name without its index, with the source's letter case.
    pub name: Symbol,
    /// The semantic as spelled in the source, or with the index inherited from an enclosing semantic.
    pub spelling: Symbol,
    /// The semantic index of each signature row: one per array element, per row of a `row_major` matrix, or per column
    /// of a column-major matrix. The indices are consecutive, except for members of an array of structs.
    pub indices: Vec<u32>,
    /// Set even if the system value has no meaning at `point`: see [`Self::get_interpretation`].
    pub system_value: Option<SystemValue>,
    /// The declared interpolation mode.
    pub interpolation: Interpolation,
    pub row_major: bool,
    pub norm: Norm,
    /// The geometry shader output stream index.
    pub stream: u32,
    /// True for an entire `out` or `inout` parameter, false for a struct member or a return value.
    pub is_parameter: bool,
    /// `[[vk::location]]`
    pub location: Option<(u32, Span)>,
    /// `[[vk::index]]`
    pub blend_index: Option<u32>,
    /// `[[vk::builtin]]`
    pub built_in: Option<VkBuiltIn>,
}

impl Varying {
    pub fn new(point: SignaturePoint, name: Symbol, system_value: Option<SystemValue>) -> Self {
        Self {
            point,
            name,
            spelling: name,
            indices: vec![0],
            system_value,
            interpolation: Interpolation::Undefined,
            row_major: false,
            norm: Norm::None,
            stream: 0,
            is_parameter: false,
            location: None,
            blend_index: None,
            built_in: None,
        }
    }

    /// Returns the semantic index of the first row.
    pub fn get_semantic_index(&self) -> u32 {
        self.indices.first().copied().unwrap_or(0)
    }

    pub fn get_interpretation(&self) -> Interpretation {
        self.system_value.and_then(|value| value.get_interpretation(self.point)).unwrap_or(Interpretation::Arbitrary)
    }
}

/// A built-in that has no system value semantic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VkBuiltIn {
    PointSize,
    HelperInvocation,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    DeviceIndex,
    ViewportMask,
}
