//! The target description. The shared phases read these properties and never test which back end runs.

/// The order in which call arguments are evaluated, which HLSL leaves unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EvaluationOrder {
    LeftToRight,
    RightToLeft,
}

/// The convention that maps resources and entry point parameters to IR globals and functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AbiKind {
    Direct3D,
    Vulkan,
}

macro_rules! define_targets {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = [$direct3d:expr, $vulkan:expr, $webgpu:expr];)*) => {
        /// The properties of a target. Each is named for what it decides.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct TargetInfo {
            $($(#[$doc])* pub $name: $ty,)*
        }

        impl TargetInfo {
            /// DXIL for Direct3D 12.
            pub const DIRECT3D: Self = Self { $($name: $direct3d),* };
            /// `-spirv`
            pub const VULKAN: Self = Self { $($name: $vulkan),* };
            /// `--wgpu`, `--emit wgsl` and `--emit msl`
            pub const WEBGPU: Self = Self { $($name: $webgpu),* };
        }
    };
}

impl TargetInfo {
    /// Returns [`DIRECT3D`](Self::DIRECT3D) for `model`. DXIL has vector instructions from shader model 6.9.
    pub fn from_direct3d_model(model: crate::ShaderModel) -> Self {
        if model.0 >= 9 { Self { min_native_vector_width: 2, ..Self::DIRECT3D } } else { Self::DIRECT3D }
    }
}

impl Default for TargetInfo {
    fn default() -> Self {
        Self::VULKAN
    }
}

use EvaluationOrder::{LeftToRight, RightToLeft};

// The columns are [Direct3D, Vulkan, WebGPU]. Where HLSL leaves a choice, the value matches DXC.
define_targets! {
    // Language semantics.

    /// The `vk` namespace and the `vk::` attributes exist. Otherwise semantic analysis discards these attributes.
    has_vk_namespace: bool = [false, true, true];
    /// The `dx` namespace exists, and shader model 6.9 enables long vectors, `reordercoherent` and ray query flags.
    has_dx_extensions: bool = [true, false, false];
    argument_evaluation_order: EvaluationOrder = [RightToLeft, LeftToRight, LeftToRight];
    /// `[unroll(n)]` ends the loop after `n` iterations, regardless of its condition.
    unroll_count_limits_trip_count: bool = [true, false, false];
    /// An entry of either descriptor heap converts to both samplers and other resources.
    allows_cross_heap_conversion: bool = [false, true, true];
    /// A scalar can be cast to a struct that contains objects.
    allows_splat_to_objects: bool = [false, true, true];
    /// A method that modifies an object in read-only memory operates on a copy. Otherwise the call is rejected.
    copies_read_only_objects: bool = [false, true, true];

    // Optimization policy.

    /// The target has vector instructions of every width, and instructions for compound operations such as `Lerp` and
    /// `MatrixMul`. Otherwise the `scalarize` pass runs and expands those operations.
    has_compound_operations: bool = [false, true, true];
    /// The `scalarize` pass splits the arithmetic on vectors with fewer components than this.
    min_native_vector_width: u32 = [u32::MAX, 2, 2];
    /// `x * 0` and similar float identities fold even with `-Od`, so that the resources of `x` become unused.
    always_folds_float_identities: bool = [true, false, false];
    /// A loop with a cheap condition tests it before the loop and in the latch.
    rotates_loops: bool = [true, false, false];
    /// Small loops are unrolled without `[unroll]`. Otherwise they are left to the driver.
    unrolls_small_loops: bool = [true, false, false];
    /// `[unroll]` is applied to a loop with irregular control flow. Otherwise it remains a hint.
    unrolls_irregular_loops: bool = [true, false, false];

    // Debug information.

    /// Debug information has lexical blocks, and describes aggregates as a whole instead of by their leaves.
    has_structured_debug_info: bool = [true, false, false];

    // ABI.

    /// A shader that `-exports` names is also exported as an ordinary function.
    exports_shaders_as_functions: bool = [true, false, false];
    abi: AbiKind = [AbiKind::Direct3D, AbiKind::Vulkan, AbiKind::Vulkan];
    /// A `RayQuery` can be selected at run time. Otherwise an indexed call branches to each array element.
    has_ray_query_values: bool = [true, false, false];

    // Entry point rules.

    /// Thread counts, output counts and tessellation factors have fixed limits. Otherwise the device sets them.
    has_fixed_stage_limits: bool = [true, false, false];
    has_node_shaders: bool = [true, false, false];
    /// The output records `[WaveSize]`. Otherwise the pipeline sets the wave size.
    has_wave_size: bool = [true, false, false];
    /// A mesh shader can output points. Otherwise `point` leaves the topology undefined.
    has_point_mesh_topology: bool = [false, true, true];
    /// A library function with a stage-specific attribute is an entry point even without `[shader]`.
    infers_stage_from_attributes: bool = [true, false, false];
    /// An attribute that does not apply to the stage is ignored instead of rejected.
    ignores_inapplicable_attributes: bool = [false, true, true];
    /// `[domain]` and `[partitioning]` may be omitted, because either tessellation stage can declare them.
    has_optional_tessellation_attributes: bool = [false, true, true];
    /// A geometry shader must declare its input primitive, and a mesh shader both its vertices and its indices.
    requires_primitive_declarations: bool = [false, true, true];
    allows_empty_ray_parameters: bool = [false, true, true];
    /// Inputs and outputs form Direct3D signatures, which restrict their types, names and combinations.
    has_packed_signatures: bool = [true, false, false];

    // Validation.

    /// A stage or an operation is rejected below its minimum shader model.
    enforces_shader_model: bool = [true, false, false];
    /// `[unroll]` on a loop whose bound is a run-time value is diagnosed.
    requires_constant_unroll_bound: bool = [true, false, false];
    /// A constant index outside a vector in a constant buffer, or a negative one into a resource array, is rejected if
    /// the access always executes.
    checks_constant_buffer_indices: bool = [true, false, false];
    /// An integer division whose divisor is the constant zero in the source is rejected.
    rejects_source_division_by_zero: bool = [true, false, false];
    /// The output is restricted to the features that naga accepts.
    requires_naga_compatibility: bool = [false, false, true];
}
