//! The system value table: valid signature points, allowed types, and their interpretation in Direct3D.

/// A stage input or output interface whose values have semantics. The order matches DXIL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SignaturePoint {
    VertexIn,
    VertexOut,
    /// The non-patch parameters of a patch-constant function.
    PatchConstantIn,
    /// The non-patch parameters of a hull shader.
    HullIn,
    HullControlPointIn,
    HullControlPointOut,
    PatchConstantOut,
    /// The non-patch parameters of a domain shader.
    DomainIn,
    DomainControlPointIn,
    DomainOut,
    GeometryVertexIn,
    /// The non-vertex parameters of a geometry shader.
    GeometryIn,
    GeometryOut,
    PixelIn,
    PixelOut,
    /// Also used by node shaders.
    ComputeIn,
    MeshIn,
    MeshVertexOut,
    MeshPrimitiveOut,
    AmplificationIn,
}

/// A bit set of [`SignaturePoint`]s.
type SignaturePointSet = u32;

macro_rules! points {
    ($($point:ident)*) => { 0 $(| 1 << SignaturePoint::$point as u32)* };
}

impl SignaturePoint {
    fn is_in(self, points: SignaturePointSet) -> bool {
        points & 1 << self as u32 != 0
    }

    pub fn is_output(self) -> bool {
        self.is_in(
            points!(VertexOut HullControlPointOut PatchConstantOut DomainOut GeometryOut PixelOut MeshVertexOut MeshPrimitiveOut),
        )
    }

    /// Returns true if variables at this point are arrays with one element per control point, vertex or primitive.
    pub fn is_arrayed(self) -> bool {
        self.is_in(
            points!(HullControlPointIn HullControlPointOut DomainControlPointIn GeometryVertexIn MeshVertexOut MeshPrimitiveOut),
        )
    }

    /// Returns true if values at this point have an interpolation mode in a Direct3D signature.
    pub fn is_interpolated(self) -> bool {
        self.is_in(VERTEX_DATA | points!(MeshVertexOut MeshPrimitiveOut))
    }

    /// Returns the interpretation of a user-defined semantic at this point, or `None` if such semantics are not
    /// allowed.
    pub fn get_user_semantic_interpretation(self) -> Option<Interpretation> {
        let is_allowed = self.is_in(VERTEX_DATA | UNINTERPRETED_DATA | points!(MeshVertexOut MeshPrimitiveOut));
        if is_allowed { Some(Interpretation::Arbitrary) } else { None }
    }

    /// Returns a description of this signature point for diagnostics.
    pub fn get_description(self) -> &'static str {
        use SignaturePoint::*;
        match self {
            VertexIn => "an input of a vertex shader",
            VertexOut => "an output of a vertex shader",
            PatchConstantIn => "an input of a patch-constant function",
            HullIn => "an input of a hull shader",
            HullControlPointIn => "an input control point of a hull shader",
            HullControlPointOut => "an output control point of a hull shader",
            PatchConstantOut => "an output of a patch-constant function",
            DomainIn => "an input of a domain shader",
            DomainControlPointIn => "a control point of a domain shader",
            DomainOut => "an output of a domain shader",
            GeometryVertexIn => "an input vertex of a geometry shader",
            GeometryIn => "an input of a geometry shader",
            GeometryOut => "an output of a geometry shader",
            PixelIn => "an input of a pixel shader",
            PixelOut => "an output of a pixel shader",
            ComputeIn => "an input of a compute shader",
            MeshIn => "an input of a mesh shader",
            MeshVertexOut => "an output vertex of a mesh shader",
            MeshPrimitiveOut => "an output primitive of a mesh shader",
            AmplificationIn => "an input of an amplification shader",
        }
    }
}

/// The Direct3D interpretation of a semantic at one signature point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpretation {
    /// A packed element that the fixed-function pipeline interprets.
    SystemValue,
    /// A packed element that the pipeline generates. Packed after all other elements.
    Generated,
    /// A packed element that the pipeline does not interpret, regardless of its semantic name.
    Arbitrary,
    /// Read with a dedicated operation, and absent from the signature.
    NotInSignature,
    /// Listed in the signature without a register.
    NotPacked,
    Target,
    TessFactor,
    /// Read with a dedicated operation, but listed in the signature without a register.
    Shadow,
    ClipCull,
}

/// The scalar types that a system value may be declared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueClass {
    /// A float of up to 32 bits.
    Float,
    /// An integer of up to 32 bits.
    Integer,
    /// A `bool`, or an integer that represents a `bool`.
    Bool,
    /// Any scalar of up to 32 bits.
    Any,
}

/// The types that a system value may be declared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueShape {
    pub class: ValueClass,
    pub min_components: u8,
    /// Also the component count of the built-in value, if that count is fixed.
    pub max_components: u8,
    /// Exclusive upper bound of the semantic index, counting each array element.
    pub indices: u32,
}

struct SystemValueInfo {
    name: &'static str,
    shape: ValueShape,
    /// Signature points, their interpretation, and the minimum shader model 6 minor version.
    direct3d: &'static [(SignaturePointSet, Interpretation, u8)],
}

/// The inter-stage signature points that carry per-vertex data.
const VERTEX_DATA: SignaturePointSet = points!(
    VertexOut HullControlPointIn HullControlPointOut DomainControlPointIn DomainOut GeometryVertexIn GeometryOut PixelIn
);
/// The signature points that accept any semantic but treat per-vertex system values as user-defined.
const UNINTERPRETED_DATA: SignaturePointSet = points!(VertexIn PatchConstantOut DomainIn);
const THREADS: SignaturePointSet = points!(ComputeIn MeshIn AmplificationIn);
const PATCH: SignaturePointSet = points!(PatchConstantOut DomainIn);
const MESH_VERTEX_DATA: SignaturePointSet = VERTEX_DATA | points!(MeshVertexOut);
const PRIMITIVE_DATA: SignaturePointSet = VERTEX_DATA | points!(MeshPrimitiveOut);
const VERTEX_IN: SignaturePointSet = points!(VertexIn);
const PIXEL_IN: SignaturePointSet = points!(PixelIn);
const PIXEL_OUT: SignaturePointSet = points!(PixelOut);

macro_rules! system_values {
    ($($variant:ident $name:literal $class:ident $min:literal..=$max:literal, $indices:expr,
        [$($points:expr => $kind:ident $minor:literal),*];)*) => {
        /// A semantic that starts with `SV_`. The discriminant is the DXIL semantic kind minus one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum SystemValue { $($variant),* }

        impl SystemValue {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        static TABLE: &[SystemValueInfo] = &[$(SystemValueInfo {
            name: $name,
            shape: ValueShape {
                class: ValueClass::$class,
                min_components: $min,
                max_components: $max,
                indices: $indices,
            },
            direct3d: &[$(($points, Interpretation::$kind, $minor)),*],
        }),*];
    };
}

system_values! {
    VertexId "SV_VertexID" Integer 1..=1, 1, [VERTEX_IN => SystemValue 0];
    InstanceId "SV_InstanceID" Integer 1..=1, 1,
        [VERTEX_IN => SystemValue 0, VERTEX_DATA => Arbitrary 0];
    Position "SV_Position" Float 4..=4, 1,
        [MESH_VERTEX_DATA => SystemValue 0, UNINTERPRETED_DATA => Arbitrary 0];
    RenderTargetArrayIndex "SV_RenderTargetArrayIndex" Integer 1..=1, 1,
        [PRIMITIVE_DATA => SystemValue 0, UNINTERPRETED_DATA => Arbitrary 0];
    ViewportArrayIndex "SV_ViewportArrayIndex" Integer 1..=1, 1,
        [PRIMITIVE_DATA => SystemValue 0, UNINTERPRETED_DATA => Arbitrary 0];
    ClipDistance "SV_ClipDistance" Float 1..=4, u32::MAX,
        [MESH_VERTEX_DATA => ClipCull 0, UNINTERPRETED_DATA => Arbitrary 0];
    CullDistance "SV_CullDistance" Float 1..=4, u32::MAX,
        [MESH_VERTEX_DATA => ClipCull 0, UNINTERPRETED_DATA => Arbitrary 0];
    OutputControlPointId "SV_OutputControlPointID" Integer 1..=1, 1, [points!(HullIn) => NotInSignature 0];
    DomainLocation "SV_DomainLocation" Float 1..=3, 1, [points!(DomainIn) => NotInSignature 0];
    PrimitiveId "SV_PrimitiveID" Integer 1..=1, 1,
        [points!(PatchConstantIn HullIn DomainIn) => NotInSignature 0, points!(GeometryIn) => Shadow 0,
            points!(GeometryOut PixelIn) => Generated 0, points!(MeshPrimitiveOut) => SystemValue 0];
    GsInstanceId "SV_GSInstanceID" Integer 1..=1, 1, [points!(GeometryIn) => NotInSignature 0];
    SampleIndex "SV_SampleIndex" Integer 1..=1, 1, [PIXEL_IN => Shadow 0];
    IsFrontFace "SV_IsFrontFace" Bool 1..=1, 1, [points!(GeometryOut PixelIn) => Generated 0];
    Coverage "SV_Coverage" Integer 1..=1, 1, [PIXEL_IN => NotInSignature 0, PIXEL_OUT => NotPacked 0];
    InnerCoverage "SV_InnerCoverage" Integer 1..=1, 1, [PIXEL_IN => NotInSignature 0];
    Target "SV_Target" Any 1..=4, 8, [PIXEL_OUT => Target 0];
    Depth "SV_Depth" Float 1..=1, 1, [PIXEL_OUT => NotPacked 0];
    DepthLessEqual "SV_DepthLessEqual" Float 1..=1, 1, [PIXEL_OUT => NotPacked 0];
    DepthGreaterEqual "SV_DepthGreaterEqual" Float 1..=1, 1, [PIXEL_OUT => NotPacked 0];
    StencilRef "SV_StencilRef" Integer 1..=1, 1, [PIXEL_OUT => NotPacked 0];
    DispatchThreadId "SV_DispatchThreadID" Integer 1..=3, 1, [THREADS => NotInSignature 0];
    GroupId "SV_GroupID" Integer 1..=3, 1, [THREADS => NotInSignature 0];
    GroupIndex "SV_GroupIndex" Integer 1..=1, 1, [THREADS => NotInSignature 0];
    GroupThreadId "SV_GroupThreadID" Integer 1..=3, 1, [THREADS => NotInSignature 0];
    TessFactor "SV_TessFactor" Float 1..=4, 4, [PATCH => TessFactor 0];
    InsideTessFactor "SV_InsideTessFactor" Float 1..=2, 2, [PATCH => TessFactor 0];
    ViewId "SV_ViewID" Integer 1..=1, 1,
        [points!(VertexIn PatchConstantIn HullIn DomainIn GeometryIn PixelIn MeshIn) => NotInSignature 1];
    Barycentrics "SV_Barycentrics" Float 3..=3, 2, [PIXEL_IN => NotPacked 1];
    ShadingRate "SV_ShadingRate" Integer 1..=1, 1,
        [PRIMITIVE_DATA => SystemValue 4];
    CullPrimitive "SV_CullPrimitive" Bool 1..=1, 1,
        [PIXEL_IN => NotInSignature 0, points!(MeshPrimitiveOut) => NotPacked 0];
    StartVertexLocation "SV_StartVertexLocation" Integer 1..=1, 1, [VERTEX_IN => NotInSignature 8];
    StartInstanceLocation "SV_StartInstanceLocation" Integer 1..=1, 1, [VERTEX_IN => NotInSignature 8];
}

impl SystemValue {
    /// Looks up `name`, a semantic without its index, case-insensitively.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.name().eq_ignore_ascii_case(name))
    }

    fn get_info(self) -> &'static SystemValueInfo {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.get_info().name
    }

    pub fn shape(self) -> ValueShape {
        self.get_info().shape
    }

    /// Returns the DXIL semantic kind. Kind zero denotes a user-defined semantic.
    pub fn to_dxil_kind(self) -> u8 {
        self as u8 + 1
    }

    /// Returns the interpretation at `point` and the minimum shader model 6 minor version, or `None` if not allowed.
    pub fn find_rule(self, point: SignaturePoint) -> Option<(Interpretation, u8)> {
        self.get_info().direct3d.iter().find(|rule| point.is_in(rule.0)).map(|&(_, kind, minor)| (kind, minor))
    }

    pub fn get_interpretation(self, point: SignaturePoint) -> Option<Interpretation> {
        self.find_rule(point).map(|(kind, _)| kind)
    }
}

#[cfg(test)]
mod tests {
    use super::SignaturePoint::*;
    use super::*;

    #[test]
    fn interprets_position_only_between_stages() {
        let position = SystemValue::from_name("sv_POSITION").unwrap();
        assert_eq!(position.get_interpretation(VertexIn), Some(Interpretation::Arbitrary));
        assert_eq!(position.get_interpretation(PixelOut), None);
    }

    #[test]
    fn maps_system_values_to_dxil_kinds() {
        let kinds = [SystemValue::VertexId, SystemValue::Target, SystemValue::StartInstanceLocation];
        assert_eq!(kinds.map(SystemValue::to_dxil_kind), [1, 16, 32]);
    }
}
