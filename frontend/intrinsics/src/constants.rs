//! Built-in constants and structs.

use crate::{Namespace, Type};
use hlslc_ast::{Scalar, Shape};

/// Every constant is a `uint`.
pub static CONSTANTS: &[(&str, u32)] = &[
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 0x01),
    ("RAY_FLAG_FORCE_NON_OPAQUE", 0x02),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 0x04),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x08),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("RAY_FLAG_FORCE_OMM_2_STATE", 0x400),
    ("RAYQUERY_FLAG_NONE", 0),
    ("RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS", 1),
    ("COMMITTED_NOTHING", 0),
    ("COMMITTED_TRIANGLE_HIT", 1),
    ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0),
    ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
    ("HIT_KIND_NONE", 0),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 0xFE),
    ("HIT_KIND_TRIANGLE_BACK_FACE", 0xFF),
    // Direct3D misspells `DEFINITIONS` in these names.
    ("STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS", 4),
    ("RAYTRACING_PIPELINE_FLAG_NONE", 0),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("RAYTRACING_PIPELINE_FLAG_ALLOW_OPACITY_MICROMAPS", 0x400),
    ("SAMPLER_FEEDBACK_MIN_MIP", 0),
    ("SAMPLER_FEEDBACK_MIP_REGION_USED", 1),
    ("UAV_MEMORY", 1),
    ("GROUP_SHARED_MEMORY", 2),
    ("NODE_INPUT_MEMORY", 4),
    ("NODE_OUTPUT_MEMORY", 8),
    ("ALL_MEMORY", 15),
    ("GROUP_SYNC", 1),
    ("GROUP_SCOPE", 2),
    ("DEVICE_SCOPE", 4),
    ("REORDER_SCOPE", 8),
];

static VK_CONSTANTS: &[(&str, u32)] = &[
    ("CrossDeviceScope", 0),
    ("DeviceScope", 1),
    ("WorkgroupScope", 2),
    ("SubgroupScope", 3),
    ("InvocationScope", 4),
    ("QueueFamilyScope", 5),
];

/// Enum type names that alias `uint`. A constant may be qualified with any of these names.
pub static ENUMS: &[&str] =
    &["RAY_FLAG", "RAYQUERY_FLAG", "COMMITTED_STATUS", "CANDIDATE_TYPE", "MEMORY_TYPE_FLAG", "BARRIER_SEMANTIC_FLAG"];

/// Returns the value of the built-in `uint` constant `name` in `namespace`.
pub fn find_constant(namespace: Namespace, name: &str) -> Option<u32> {
    let table = match namespace {
        Namespace::Global => CONSTANTS,
        Namespace::Vk => VK_CONSTANTS,
        Namespace::Dx | Namespace::HitObject => &[],
    };
    table.iter().find(|&&(constant_name, _)| constant_name == name).map(|&(_, value)| value)
}

pub struct BuiltInStruct {
    pub name: &'static str,
    pub fields: &'static [(&'static str, Type)],
    /// `None` for a subobject.
    pub id: Option<StructId>,
}

impl BuiltInStruct {
    const fn with_id(self, id: StructId) -> Self {
        Self { id: Some(id), ..self }
    }
}

const fn define_struct(name: &'static str, fields: &'static [(&'static str, Type)]) -> BuiltInStruct {
    BuiltInStruct { name, fields, id: None }
}

const UINT: Type = Type::Numeric(Scalar::Uint, Shape::Scalar);
const FLOAT: Type = Type::Numeric(Scalar::Float, Shape::Scalar);
const FLOAT2: Type = Type::Numeric(Scalar::Float, Shape::Vector(2));
const FLOAT3: Type = Type::Numeric(Scalar::Float, Shape::Vector(3));
const STRING: Type = Type::String;

/// Identifies a built-in struct, which a user-defined struct of the same name is distinct from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructId {
    RayDesc,
    TriangleIntersectionAttributes,
    TrianglePositions,
}

pub static STRUCTS: &[BuiltInStruct] = &[
    define_struct("RayDesc", &[("Origin", FLOAT3), ("TMin", FLOAT), ("Direction", FLOAT3), ("TMax", FLOAT)])
        .with_id(StructId::RayDesc),
    define_struct("BuiltInTriangleIntersectionAttributes", &[("barycentrics", FLOAT2)])
        .with_id(StructId::TriangleIntersectionAttributes),
    define_struct("BuiltInTrianglePositions", &[("p0", FLOAT3), ("p1", FLOAT3), ("p2", FLOAT3)])
        .with_id(StructId::TrianglePositions),
];

/// Struct types of the state subobjects that describe a ray-tracing pipeline.
pub static SUBOBJECTS: &[BuiltInStruct] = &[
    define_struct("StateObjectConfig", &[("Flags", UINT)]),
    define_struct("GlobalRootSignature", &[("Data", STRING)]),
    define_struct("LocalRootSignature", &[("Data", STRING)]),
    define_struct("SubobjectToExportsAssociation", &[("Subobject", STRING), ("Exports", STRING)]),
    define_struct("RaytracingShaderConfig", &[("MaxPayloadSizeInBytes", UINT), ("MaxAttributeSizeInBytes", UINT)]),
    define_struct("RaytracingPipelineConfig", &[("MaxTraceRecursionDepth", UINT)]),
    define_struct("RaytracingPipelineConfig1", &[("MaxTraceRecursionDepth", UINT), ("Flags", UINT)]),
    define_struct("TriangleHitGroup", &[("AnyHit", STRING), ("ClosestHit", STRING)]),
    define_struct(
        "ProceduralPrimitiveHitGroup",
        &[("AnyHit", STRING), ("ClosestHit", STRING), ("Intersection", STRING)],
    ),
];
