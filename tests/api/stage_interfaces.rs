//! Vertex layouts, the check of consecutive stages, and host code for several entry points.

use std::process::Command;

use hlslc::reflect::{Reflection, check_stage_interface};

use super::host_structs::{assert_success, run_crate};
use crate::common::{self, Project};

const TARGETS: [&str; 2] = ["", "-spirv"];

fn reflect(source: &str, flags: &str) -> Reflection {
    common::compile(source, flags).reflection().clone()
}

fn list_mismatches(producer: &Reflection, consumer: &Reflection) -> Vec<String> {
    let mismatches = check_stage_interface(producer.target, &producer.entry_points[0], &consumer.entry_points[0]);
    mismatches.iter().map(ToString::to_string).collect()
}

#[test]
fn reports_each_mismatch_between_vertex_and_pixel_shader() {
    let vertex = "struct Output { float4 a : A; float4 b[2] : B; float4 position : SV_Position; };
                  Output main() { return (Output)0; }";
    let cases: [(&str, &[&str]); 5] = [
        ("float4 a : a0, float4 b0 : B0, float4 b1 : B1, bool front : SV_IsFrontFace", &[]),
        ("float3 a : A", &[]),
        ("int4 a : A", &["'A0' has type 'float4' as an output, but 'int4' as an input"]),
        ("float4 b : B1", &["'B1' has location 2 as an output, but location 0 as an input"]),
        ("float4 a : A, float4 b[3] : B", &["input 'B2' has no matching output"]),
    ];
    for target in TARGETS {
        let producer = reflect(vertex, &format!("-T vs_6_0 {target}"));
        for (parameters, expected) in cases {
            let consumer = reflect(
                &format!("float main({parameters}) : SV_Target {{ return 0; }}"),
                &format!("-T ps_6_0 {target}"),
            );
            assert_eq!(list_mismatches(&producer, &consumer), expected, "{parameters} {target}");
            assert_eq!(list_mismatches(&consumer, &producer), ["the vertex stage cannot follow the pixel stage"]);
        }
    }
}

#[test]
fn checks_patches_and_mesh_outputs() {
    let source = r#"
        struct Point { float3 position : DATA; };
        struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float2 bias : BIAS; };
        Patch compute_patch() { return (Patch)1; }
        [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
        [patchconstantfunc("compute_patch")]
        Point hull(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) { return points[id]; }
        [domain("tri")] float4 domain(Patch patch, const OutputPatch<Point, COUNT> points) : SV_Position {
            return points[0].position.x + patch.bias.x;
        }"#;
    for target in TARGETS {
        let hull = reflect(source, &format!("-T hs_6_0 -E hull -D COUNT=3 {target}"));
        let domain = |count| reflect(source, &format!("-T ds_6_0 -E domain -D COUNT={count} {target}"));
        assert_eq!(list_mismatches(&hull, &domain(3)), [""; 0]);
        assert_eq!(
            list_mismatches(&hull, &domain(4)),
            ["the output patch has 3 control points, but the input patch has 4"]
        );

        let tiles = common::read_file("shaders/tiles.hlsl");
        let [mesh, pixel] =
            ["ms_6_5 -E expand", "ps_6_5 -E paint"].map(|job| reflect(&tiles, &format!("-T {job} {target}")));
        assert_eq!(list_mismatches(&mesh, &pixel), [""; 0]);
    }
}

const MESH: &str = "
    struct Light { float3 color; float range; };
    cbuffer Scene : register(b1) { float4x4 transform; Light lights[LIGHT_COUNT]; };
    float4 vertex_main(float3 position : POSITION, uint id : SV_VertexID, half3 normal : NORMAL,
                       uint2 joints[2] : JOINTS, float3x2 basis : BASIS) : SV_Position {
        return mul(transform, position.xyzz);
    }
    float4 pixel_main() : SV_Target { return lights[0].range; }";

#[test]
fn vertex_layout_has_one_attribute_per_location() {
    let common_attributes =
        [("float32x3", 0, 106, 6), ("float16x4", 12, 97, 10), ("uint32x2", 20, 101, 17), ("uint32x2", 28, 101, 17)];
    // SPIR-V has a location for each row of a matrix, and DXIL for each column of a column-major matrix.
    let columns = [("float32x3", 36, 106, 6), ("float32x3", 48, 106, 6)];
    let rows = [("float32x2", 36, 103, 16), ("float32x2", 44, 103, 16), ("float32x2", 52, 103, 16)];
    for (flags, matrix_attributes) in [("", &columns[..]), ("-Zpr", &rows), ("-spirv", &rows)] {
        let reflection =
            reflect(MESH, &format!("-T vs_6_2 -E vertex_main -enable-16bit-types -D LIGHT_COUNT=1 {flags}"));
        let layout = reflection.entry_points[0].compute_vertex_layout(reflection.target);
        assert_eq!((layout.stride, layout.attributes.len()), (60, 4 + matrix_attributes.len()));
        for (attribute, expected) in layout.attributes.iter().zip(common_attributes.iter().chain(matrix_attributes)) {
            let name = attribute.format_webgpu_name();
            assert_eq!(
                (name.as_str(), attribute.offset, attribute.get_vk_format(), attribute.get_dxgi_format()),
                *expected
            );
        }
    }
}

#[test]
fn cpp_headers_of_one_source_share_their_structs() {
    let main = r#"
        #include <type_traits>
        #include "vertex.h"
        #include "pixel.h"
        static_assert(std::is_same_v<mesh::vertex_main::Scene, mesh::pixel_main::Scene>);
        static_assert(sizeof(mesh::Scene) == 80 && mesh::SCENE_BINDING == 1);
        static_assert(sizeof(mesh::VertexMainInput) == mesh::VERTEX_STRIDE);
        static_assert(mesh::VERTEX_ATTRIBUTES[3].offset == offsetof(mesh::VertexMainInput, joints1));
        #include "permutation.h"
        static_assert(sizeof(mesh::vertex_main::Scene) == 80 && sizeof(mesh::Light) == 16);"#;
    let project = Project::new(&[("mesh.hlsl", MESH), ("main.cpp", main)]);
    project.succeed("mesh.hlsl --emit cpp -T vs_6_0 -E vertex_main -D LIGHT_COUNT=1 -Fo vertex.h");
    project.succeed("mesh.hlsl --emit cpp -T ps_6_0 -E pixel_main -D LIGHT_COUNT=1 -Fo pixel.h");
    project.succeed("mesh.hlsl --emit cpp -T ps_6_0 -E pixel_main -D LIGHT_COUNT=2 -Fo permutation.h");
    let arguments = ["-std=c++17", "-Wall", "-Werror", "-fsyntax-only", "main.cpp"];
    assert_success(Command::new("c++").args(arguments).current_dir(project.path("")));
}

#[test]
fn rust_modules_of_one_source_share_their_structs() {
    let project = Project::new(&[("mesh.hlsl", MESH)]);
    let stages =
        ["-T vs_6_0 -E vertex_main -D LIGHT_COUNT=1 -spirv", "-T ps_6_0 -E pixel_main -D LIGHT_COUNT=1 -spirv"];
    hlslc::host::Build::with_output(project.path(""), Vec::new()).compile_entry_points(
        "mesh",
        project.path("mesh.hlsl"),
        &stages,
    );
    let main = r#"
        mod mesh { include!("mesh.rs"); }
        fn main() {
            assert_eq!(size_of::<mesh::Scene>(), 80);
            assert_eq!((mesh::pixel_main::SCENE_BINDING, mesh::pixel_main::ENTRY_POINT), (1, "pixel_main"));
            assert_ne!(mesh::vertex_main::CODE, mesh::pixel_main::CODE);
            assert_eq!(size_of::<mesh::VertexMainInput>(), mesh::vertex_main::VERTEX_STRIDE as usize);
            let attribute = mesh::vertex_main::VERTEX_ATTRIBUTES[3];
            assert_eq!((attribute.semantic, attribute.semantic_index, attribute.location), ("JOINTS", 1, 3));
        }"#;
    run_crate(&project.path(""), main);
}
