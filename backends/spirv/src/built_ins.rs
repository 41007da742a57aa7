//! Maps system values and `vk::` attributes to SPIR-V built-ins and execution modes.

use hlslc_ir::{ExecutionMode, SignaturePoint, SystemValue, Varying, VkBuiltIn};
use rspirv::spirv::{BuiltIn, ExecutionMode as Mode};

/// Returns the built-in of `varying`, or `None` for a variable with a `Location`.
pub fn find_built_in(varying: &Varying) -> Option<BuiltIn> {
    let Some(built_in) = varying.built_in else { return find_system_value_built_in(varying) };
    Some(match built_in {
        VkBuiltIn::PointSize => BuiltIn::PointSize,
        VkBuiltIn::HelperInvocation => BuiltIn::HelperInvocation,
        VkBuiltIn::BaseVertex => BuiltIn::BaseVertex,
        VkBuiltIn::BaseInstance => BuiltIn::BaseInstance,
        VkBuiltIn::DrawIndex => BuiltIn::DrawIndex,
        VkBuiltIn::DeviceIndex => BuiltIn::DeviceIndex,
        VkBuiltIn::ViewportMask => BuiltIn::ViewportMaskNV,
    })
}

fn find_system_value_built_in(varying: &Varying) -> Option<BuiltIn> {
    use SignaturePoint::*;
    use SystemValue::*;
    let point = varying.point;
    let is_vertex_data = point.is_interpolated() && point != MeshPrimitiveOut;
    let is_rasterizer_data = matches!(point, VertexOut | DomainOut | GeometryOut | MeshPrimitiveOut | PixelIn);
    Some(match varying.system_value? {
        VertexId => BuiltIn::VertexIndex,
        InstanceId if point == VertexIn => BuiltIn::InstanceIndex,
        Position if point == PixelIn => BuiltIn::FragCoord,
        Position if is_vertex_data => BuiltIn::Position,
        RenderTargetArrayIndex if is_rasterizer_data => BuiltIn::Layer,
        ViewportArrayIndex if is_rasterizer_data => BuiltIn::ViewportIndex,
        ClipDistance if is_vertex_data => BuiltIn::ClipDistance,
        CullDistance if is_vertex_data => BuiltIn::CullDistance,
        OutputControlPointId | GsInstanceId => BuiltIn::InvocationId,
        DomainLocation => BuiltIn::TessCoord,
        PrimitiveId => BuiltIn::PrimitiveId,
        SampleIndex => BuiltIn::SampleId,
        IsFrontFace if point == PixelIn => BuiltIn::FrontFacing,
        Coverage => BuiltIn::SampleMask,
        InnerCoverage => BuiltIn::FullyCoveredEXT,
        Depth | DepthLessEqual | DepthGreaterEqual => BuiltIn::FragDepth,
        StencilRef => BuiltIn::FragStencilRefEXT,
        DispatchThreadId => BuiltIn::GlobalInvocationId,
        GroupId => BuiltIn::WorkgroupId,
        GroupIndex => BuiltIn::LocalInvocationIndex,
        GroupThreadId => BuiltIn::LocalInvocationId,
        TessFactor => BuiltIn::TessLevelOuter,
        InsideTessFactor => BuiltIn::TessLevelInner,
        ViewId => BuiltIn::ViewIndex,
        Barycentrics if varying.interpolation.is_no_perspective() => BuiltIn::BaryCoordNoPerspKHR,
        Barycentrics => BuiltIn::BaryCoordKHR,
        ShadingRate if point == PixelIn => BuiltIn::ShadingRateKHR,
        ShadingRate if matches!(point, VertexOut | GeometryOut | MeshPrimitiveOut) => BuiltIn::PrimitiveShadingRateKHR,
        CullPrimitive => BuiltIn::CullPrimitiveEXT,
        StartVertexLocation => BuiltIn::BaseVertex,
        StartInstanceLocation => BuiltIn::BaseInstance,
        InstanceId
        | Position
        | RenderTargetArrayIndex
        | ViewportArrayIndex
        | ClipDistance
        | CullDistance
        | IsFrontFace
        | ShadingRate
        | Target => return None,
    })
}

pub fn encode_execution_mode(mode: ExecutionMode) -> u32 {
    let mode = match mode {
        ExecutionMode::Inline(number) => return number,
        ExecutionMode::DepthUnchanged => Mode::DepthUnchanged,
        ExecutionMode::PostDepthCoverage => Mode::PostDepthCoverage,
        ExecutionMode::EarlyAndLateTests => Mode::EarlyAndLateFragmentTestsAMD,
        ExecutionMode::StencilRefUnchangedFront => Mode::StencilRefUnchangedFrontAMD,
        ExecutionMode::StencilRefGreaterEqualFront => Mode::StencilRefGreaterFrontAMD,
        ExecutionMode::StencilRefLessEqualFront => Mode::StencilRefLessFrontAMD,
        ExecutionMode::StencilRefUnchangedBack => Mode::StencilRefUnchangedBackAMD,
        ExecutionMode::StencilRefGreaterEqualBack => Mode::StencilRefGreaterBackAMD,
        ExecutionMode::StencilRefLessEqualBack => Mode::StencilRefLessBackAMD,
    };
    mode as u32
}
