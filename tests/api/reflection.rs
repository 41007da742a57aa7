//! The reflection model.

use hlslc::reflect::{
    Access, Reflection, ResourceKind, Scalar, Shape, Slot, SpecializationConstant, Stage, StageVariable, Storage,
};

use crate::common::{compile, compile_both, read_file};

const KERNEL: &str = "
    struct Item { float3 position; float2x2 turn; };
    cbuffer Frame : register(b1, space2) { float time; float2 size; float weights[2]; int last; };
    StructuredBuffer<Item> items : register(t3);
    AppendStructuredBuffer<float> results : register(u4);
    Texture2D<float4> unused[3] : register(t7);
    groupshared float3 shared_values[10];
    groupshared float idle[100];
    static float scale = 2;
    [numthreads(4, 2, 1)] void main(uint index : SV_GroupIndex) {
        shared_values[index] = items[index].position * time * scale++;
        GroupMemoryBarrierWithGroupSync();
        results.Append(dot(shared_values[last], 1));
    }";

fn collect_offsets(reflection: &Reflection, name: &str) -> Vec<u32> {
    reflection.binding(name).unwrap().element.as_ref().unwrap().members().iter().map(|member| member.offset).collect()
}

#[test]
fn both_targets_report_bindings_use_and_storage() {
    for valid in compile_both(KERNEL, "-T cs_6_0 -Od") {
        let reflection = valid.reflection();
        let rows = reflection.bindings.iter().map(|binding| {
            (
                binding.name.as_str(),
                binding.kind,
                binding.access,
                binding.slot.map(|slot| (slot.set, slot.binding)),
                binding.count,
                binding.used,
            )
        });
        let expected = [
            ("Frame", ResourceKind::ConstantBuffer, Access::Read, Some((2, 1)), Some(1), true),
            ("items", ResourceKind::StructuredBuffer, Access::Read, Some((0, 3)), Some(1), true),
            ("results", ResourceKind::StructuredBuffer, Access::ReadWrite, Some((0, 4)), Some(1), true),
            ("unused", ResourceKind::Texture2d, Access::Read, Some((0, 7)), Some(3), false),
        ];
        assert_eq!(rows.collect::<Vec<_>>(), expected);
        assert_eq!(
            reflection.bindings.iter().map(|binding| binding.counter.is_some()).collect::<Vec<_>>(),
            [false, false, true, false]
        );
        assert_eq!(
            (reflection.entry_points[0].stage, reflection.entry_points[0].thread_group_size),
            (Stage::Compute, Some([4, 2, 1]))
        );
        assert_eq!(reflection.groupshared_bytes, 120);
        let storage = |name| reflection.globals.iter().find(|global| global.name == name).map(|global| global.storage);
        let expected = [Storage::Uniform, Storage::Resource, Storage::Workgroup, Storage::Private];
        assert_eq!(["Frame", "items", "shared_values", "scale"].map(storage), expected.map(Some));
        assert_eq!(serde_json::from_str::<Reflection>(&reflection.to_json()).unwrap(), *reflection);
    }
}

#[test]
fn layouts_follow_layout_flags() {
    let cases = [
        ("", [0, 4, 16, 36], [0, 12], 28),
        ("-spirv -fvk-use-dx-layout", [0, 4, 16, 36], [0, 12], 28),
        ("-spirv", [0, 4, 16, 48], [0, 16], 32),
        ("-spirv -fvk-use-gl-layout", [0, 8, 16, 48], [0, 16], 32),
        ("-spirv -fvk-use-scalar-layout", [0, 4, 12, 20], [0, 12], 28),
    ];
    for (flags, frame, item, stride) in cases {
        let valid = compile(KERNEL, &format!("-T cs_6_0 {flags}"));
        let items = valid.reflection().binding("items").unwrap();
        assert_eq!(
            (collect_offsets(valid.reflection(), "Frame"), collect_offsets(valid.reflection(), "items")),
            (frame.into(), item.into()),
            "{flags}"
        );
        assert_eq!(items.stride, Some(stride), "{flags}");
        let turn = Shape::Matrix { scalar: Scalar::F32, rows: 2, columns: 2, row_major: false, stride: 8 };
        assert_eq!(items.element.as_ref().unwrap().member("turn").unwrap().layout.shape, turn, "{flags}");
    }
}

#[test]
fn stage_variables_have_semantics_types_and_locations() {
    let source = "float4 main(float4 at : SV_Position, float3 normal : NORMAL, uint2 cell : TEXCOORD3) : SV_Target1 {
        return at + normal.x + cell.y;
    }";
    let describe = |list: &[StageVariable]| -> Vec<String> {
        list.iter()
            .map(|binding| {
                format!(
                    "{} {}{} {} {:?}",
                    binding.type_name, binding.semantic, binding.semantic_index, binding.system_value, binding.location
                )
            })
            .collect()
    };
    let [spirv, dxil] = compile_both(source, "-T ps_6_0").map(|valid| valid.reflection().entry_points[0].clone());
    assert_eq!(
        describe(&spirv.inputs),
        ["float4 SV_Position0 true None", "float3 NORMAL0 false Some(0)", "uint2 TEXCOORD3 false Some(1)"]
    );
    assert_eq!(
        describe(&dxil.inputs),
        ["float4 SV_Position0 true Some(0)", "float3 NORMAL0 false Some(1)", "uint2 TEXCOORD3 false Some(2)"]
    );
    assert_eq!([describe(&spirv.outputs), describe(&dxil.outputs)], [["float4 SV_Target1 true Some(1)"]; 2]);
}

#[test]
fn push_and_specialization_constants_have_no_binding() {
    let source = "
        struct Push { float2 offset; uint mode; };
        [[vk::push_constant]] ConstantBuffer<Push> push;
        [[vk::constant_id(7)]] const int samples = 4;
        [[vk::image_format(\"rg16f\")]] RWTexture2D<float2> image : register(u2);
        [numthreads(1, 1, 1)] void main() { image[push.mode.xx] = push.offset * samples; }";
    let valid = compile(source, "-T cs_6_0 -spirv");
    let Reflection { bindings, push_constants, specialization_constants, .. } = valid.reflection();
    assert_eq!(
        bindings.iter().map(|binding| (binding.slot, binding.format.as_deref())).collect::<Vec<_>>(),
        [(Some(Slot { set: 0, binding: 2 }), Some("rg16f"))]
    );
    let push = push_constants.as_ref().unwrap();
    assert_eq!((push.name.as_str(), push.used, push.layout.member("mode").unwrap().offset), ("push", true, 8));
    assert_eq!(
        *specialization_constants,
        [SpecializationConstant { name: "samples".into(), id: 7, scalar: Scalar::I32, default_bits: 4 }]
    );
}

#[test]
fn preserved_resources_are_stable_across_permutations() {
    let source = "Buffer<float> a; Buffer<float> b; float main() : SV_Target { return CHOSEN[0]; }";
    for target in ["", "-spirv"] {
        let [with_a, with_b] = ["a", "b"].map(|chosen| {
            let valid = compile(source, &format!("-T ps_6_0 --keep-unused-resources -DCHOSEN={chosen} {target}"));
            valid
                .reflection()
                .bindings
                .iter()
                .map(|binding| (binding.slot.unwrap().binding, binding.used))
                .collect::<Vec<_>>()
        });
        assert_eq!((with_a, with_b), (vec![(0, true), (1, false)], vec![(0, false), (1, true)]));
    }
}

#[test]
fn every_stage_reports_vertex_and_primitive_counts() {
    let cases = [
        ("tests/fuzz/seeds/tessellation.hlsl", "hs_6_0 -E hull_main", Stage::Hull, [Some(3), Some(3), None]),
        ("tests/fuzz/seeds/tessellation.hlsl", "ds_6_0 -E domain_main", Stage::Domain, [Some(3), None, None]),
        ("tests/fuzz/seeds/tessellation.hlsl", "gs_6_0 -E geometry_main", Stage::Geometry, [Some(3), Some(3), None]),
        ("shaders/tiles.hlsl", "as_6_5 -E cull", Stage::Amplification, [None; 3]),
        ("shaders/tiles.hlsl", "ms_6_5 -E expand", Stage::Mesh, [None, Some(4), Some(2)]),
    ];
    for (file, job, stage, counts) in cases {
        for valid in compile_both(&read_file(file), &format!("-T {job} -fspv-target-env=vulkan1.2")) {
            let entry = &valid.reflection().entry_points[0];
            assert_eq!(
                (entry.stage, [entry.input_vertices, entry.output_vertices, entry.output_primitives]),
                (stage, counts)
            );
        }
    }
    for valid in compile_both(&read_file("tests/fuzz/seeds/rays.hlsl"), "-T lib_6_5 -fspv-target-env=vulkan1.2") {
        let stage = |name| valid.reflection().entry_points.iter().find(|entry| entry.name == name).unwrap().stage;
        assert_eq!(["generate", "consider", "sky"].map(stage), [Stage::RayGeneration, Stage::AnyHit, Stage::Miss]);
    }
}

#[test]
fn renamed_entry_point_is_reflected() {
    let valid = compile(KERNEL, "-T cs_6_0 -spirv -fspv-entrypoint-name=renamed");
    assert_eq!(valid.assert_contains(&["\"renamed\""]).reflection().entry_points[0].name, "renamed");
}
