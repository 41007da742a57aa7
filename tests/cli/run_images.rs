//! `hlslc run` and `hlslc test` with textures, pixel shaders, resource arrays and `printf`.

use hlslc_gpu::{Texture, wgpu::TextureFormat};

use crate::common::{self, Project, get_device};

const ROUTES: [&str; 2] = ["", "--passthrough"];

const GRADIENT: &str = "float4 main(float2 uv : TEXCOORD) : SV_Target { return float4(uv, 0.25, 1); }";

const COPY: &str = "
    Texture2D<float4> input;
    RWTexture2D<float4> output;
    [numthreads(2, 2, 1)] void main(uint2 id : SV_DispatchThreadID) { output[id] = input[id] * 2; }";

fn read_texels(project: &Project, name: &str) -> Vec<[f64; 4]> {
    let image = Texture::decode_image(&project.read(name), Some(TextureFormat::Rgba32Float)).unwrap();
    image.iter_texels().unwrap().collect()
}

#[test]
fn saves_and_loads_png_exr_and_raw_texels() {
    let project = Project::with_device(&[("gradient.hlsl", GRADIENT), ("copy.hlsl", COPY)]);
    let saves = "--save SV_Target=a.exr --save SV_Target=a.png --save SV_Target0=a.bin";
    let output = project.succeed(&format!("run gradient.hlsl -T ps_6_0 --texture SV_Target=2x2:rgba16float {saves}"));
    assert_eq!(output.stdout, "");
    let gradient = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
    assert_eq!(read_texels(&project, "a.exr"), gradient.map(|[u, v]| [u, v, 0.25, 1.0]));
    assert_eq!(Texture::decode_image(&project.read("a.png"), None).unwrap().texels[4..8], [191, 64, 64, 255]);
    assert_eq!(project.read("a.bin")[..8], [0, 0x34, 0, 0x34, 0, 0x34, 0, 0x3c]);

    for route in ROUTES {
        for input in ["a.exr", "a.bin:2x2:rgba16float"] {
            let output =
                project.succeed(&format!("run copy.hlsl {route} --texture input={input} --texture output=2x2"));
            output.assert_contains("output[1] = 1.5, 0.5, 0.5, 2.0\n");
        }
        let textures = "--texture input=a.png --texture output=2x2:rgba8unorm";
        project.succeed(&format!("run copy.hlsl {route} {textures} --save output=b.bin"));
        assert_eq!(project.read("b.bin")[4..8], [255, 128, 128, 255]);
    }
}

#[test]
fn binds_samplers_cube_maps_volumes_and_depth_textures() {
    let source = "
        Texture2D<float> image; TextureCube<float> cube; Texture3D<uint> volume; Texture2D<float> depth;
        SamplerState state; SamplerComparisonState comparison;
        RWStructuredBuffer<float> output;
        [numthreads(1, 1, 1)] void main() {
            output[0] = image.SampleLevel(state, float2(1.125, 0.5), 0);
            output[1] = cube.SampleLevel(state, float3(0, -1, 0), 0);
            output[2] = volume[uint3(0, 1, 2)];
            output[3] = depth.SampleCmpLevelZero(comparison, 0.5, 0.25);
        }";
    let project = Project::with_device(&[("kernel.hlsl", source)]);
    project.write("image.bin", [0, 255]);
    project.write("depth.bin", [0, 128]);
    let strip = Texture::new_2d(1, 6, TextureFormat::R8Unorm, vec![0, 0, 0, 255, 0, 77]);
    project.write("strip.png", strip.encode_image(hlslc_gpu::ImageFormat::Png).unwrap());
    let textures = "--texture image=image.bin:2x1:r8unorm --texture cube=strip.png --texture volume=strip.png:1x2x3 \
                    --texture depth=depth.bin:1x1 --buffer output=zeros:4 --tolerance 0.01";
    for (state, comparison, expected) in [
        ("nearest", "less", "1,1,77,1"),
        ("nearest,repeat", "greater", "0,1,77,0"),
        ("linear,repeat", "less", "0.25,1,77,1"),
    ] {
        let samplers = format!("--sampler state={state} --sampler comparison={comparison}");
        project.succeed(&format!("run kernel.hlsl {textures} {samplers} --expect output={expected}"));
    }
}

#[test]
fn binds_resource_arrays() {
    let source = "
        Texture2D<float> images[2];
        RWStructuredBuffer<float> outputs[2];
        [numthreads(1, 1, 1)] void main(uint id : SV_GroupID) { outputs[1 - id][0] += images[id][uint2(0, 0)]; }";
    let project = Project::with_device(&[("kernel.hlsl", source)]);
    project.write("first.bin", 3f32.to_le_bytes());
    project.write("second.bin", 5f32.to_le_bytes());
    let command = "run kernel.hlsl --groups 2 --buffer outputs[0]=10 --buffer outputs[1]=20 \
                   --texture images[0]=first.bin:1x1:r32float";
    for route in ROUTES {
        let output = project.succeed(&format!("{command} {route} --texture images[1]=second.bin:1x1:r32float"));
        assert_eq!(output.stdout, "outputs[0] = 15.0\noutputs[1] = 23.0\n");
        project
            .fail(&format!("{command} {route}"))
            .assert_contains("'images[1]' is used by the kernel but is not bound");
        project.fail(&format!("{command} {route} --texture images[2]=1x1")).assert_contains("index 2 is out of bounds");
        project.fail(&format!("{command} {route} --texture images=1x1")).assert_contains("such as 'images[0]'");
    }
}

#[test]
fn draws_to_several_targets_with_constant_inputs() {
    let source = "
        RWStructuredBuffer<uint> count;
        void main(float4 position : SV_Position, noperspective float2 uv : TEXCOORD, float3 normal : NORMAL,
                  int id : ID, float2x2 basis : BASIS, out float4 color : SV_Target0, out int4 ids : SV_Target2) {
            InterlockedAdd(count[0], 1);
            if (position.x < 1) discard;
            color = float4(uv.x, normal.yz, basis[1].y);
            ids = id;
        }";
    let project = Project::with_device(&[("pixel.hlsl", source)]);
    for route in ROUTES {
        let inputs = "--input normal=0,-1,0.5 --input ID0=-7 --input BASIS1=3,4 --buffer count=0";
        let output =
            project.succeed(&format!("run pixel.hlsl -T ps_6_0 {route} --texture SV_Target=2x1:rgba32float {inputs}"));
        let expected = "SV_Target0[0] = 0.0, 0.0, 0.0, 0.0\nSV_Target0[1] = 0.75, -1.0, 0.5, 4.0\n\
                        SV_Target2[0] = 0, 0, 0, 0\nSV_Target2[1] = -7, -7, -7, -7\ncount = 2\n";
        assert_eq!(output.stdout, expected);
    }
}

#[test]
fn default_target_has_the_channels_of_the_output() {
    let source = "TYPE main(float2 a : A, float2 b : B) : SV_Target { return (TYPE)b.x; }";
    let project = Project::with_device(&[("pixel.hlsl", source)]);
    for (ty, expected) in [("float", "SV_Target0 = 1.0\n"), ("uint2", "= 1, 1\n"), ("float3", "= 1.0, 1.0, 1.0\n")] {
        let options = "-pack-optimized --texture SV_Target=1x1 --input B=1,0";
        project.succeed(&format!("run pixel.hlsl -T ps_6_0 -D TYPE={ty} {options}")).assert_contains(expected);
    }
}

#[test]
fn rejects_invalid_textures_and_inputs() {
    let project = Project::with_device(&[("gradient.hlsl", GRADIENT), ("copy.hlsl", COPY)]);
    project.write("truncated.png", b"\x89PNG\r\n\x1a\n\0");
    project.write("truncated.exr", b"\x76\x2f\x31\x01\x02\0");
    let cases = [
        ("copy.hlsl --texture input=2x2:rgb8", "unknown texture format 'rgb8'; expected one of r8unorm"),
        ("copy.hlsl --texture input=0x2", "invalid texture size 0x2"),
        ("copy.hlsl --texture input=99999x99999", "invalid texture size 99999x99999"),
        ("copy.hlsl --texture input=2x2x2", "has size 2x2x2; expected one layer"),
        ("copy.hlsl --texture input=2x2:r32uint", "expected a float or normalized format"),
        ("copy.hlsl --texture input=copy.hlsl", "neither a PNG nor an EXR image"),
        ("copy.hlsl --texture input=copy.hlsl:1x1", "expected 4 for its size and format"),
        ("copy.hlsl --texture input=truncated.png", "invalid image"),
        ("copy.hlsl --texture input=truncated.exr", "invalid image"),
        ("copy.hlsl --texture output=2x2:rgba8unorm-srgb", "has format rgba8unorm-srgb; expected rgba32float"),
        ("copy.hlsl --sampler input=linear", "'input' is not a sampler"),
        ("copy.hlsl --sampler input=cubic", "invalid setting 'cubic'"),
        ("gradient.hlsl -T ps_6_0 --input NORMAL=1", "available inputs: TEXCOORD0"),
        ("gradient.hlsl -T ps_6_0 --input TEXCOORD=1", "requires 2 finite values"),
        ("gradient.hlsl -T ps_6_0 --groups 2", "--groups applies only to a compute shader"),
    ];
    for (arguments, message) in cases {
        project.fail(&format!("run {arguments}")).assert_contains(message);
    }
}

#[test]
fn compares_with_an_expected_image() {
    let project = Project::with_device(&[("gradient.hlsl", GRADIENT)]);
    let command = "run gradient.hlsl -T ps_6_0 --texture SV_Target=2x2";
    project.succeed(&format!("{command} --save SV_Target=expected.png"));
    let expected = project.read("expected.png");
    let command = format!("{command} --expect SV_Target=expected.png");
    project.succeed(&format!("{command} --tolerance 0"));
    project.fail(&format!("{command} --save SV_Target=expected.png")).assert_contains("would overwrite an input");

    project.write("gradient.hlsl", GRADIENT.replace("0.25", "all(uv > 0.5) ? 0.35 : 0.25"));
    project.succeed(&format!("{command} --tolerance 0.11"));
    project.fail(&command).assert_contains("1 of 4 texels differ, by up to 0.0980 at (1, 1)");
    assert_eq!(project.read("expected.png"), expected);
    assert!(read_texels(&project, "expected.actual.png")[3][2] > 0.34);
    let is_highlighted: Vec<_> =
        read_texels(&project, "expected.diff.png").iter().map(|texel| texel[0] == 1.0).collect();
    assert_eq!(is_highlighted, [false, false, false, true]);
    project.fail(&command.replace("2x2", "3x2")).assert_contains("image size is 3x2, expected 2x2");
}

#[test]
fn golden_test_blesses_and_compares_images() {
    let job = "-T ps_6_0 shader.hlsl -spirv --emit reflection --texture SV_Target=4x4";
    let project = Project::with_device(&[("shader.hlsl", GRADIENT), ("jobs.txt", job)]);
    let list_images = || {
        let names = project.list("jobs.golden").into_iter();
        names.filter_map(|name| Some(name.split_once("SV_Target0.")?.1.to_owned())).collect::<Vec<_>>()
    };
    project.fail("test jobs.txt").assert_contains("missing golden image");
    project.succeed("test jobs.txt --bless");
    project.write("shader.hlsl", GRADIENT.replace("0.25", "0.254"));
    project.succeed("test jobs.txt");

    project.write("shader.hlsl", GRADIENT.replace("0.25", "0.5"));
    project.fail("test jobs.txt").assert_contains("16 of 16 texels differ");
    assert_eq!(list_images(), ["golden.actual.png", "golden.diff.png", "golden.png"]);
    project.succeed("test jobs.txt --bless").assert_contains("1 blessed");
    project.succeed("test jobs.txt");

    project.write("shader.hlsl", "syntax error");
    project.fail("test jobs.txt --bless");
    assert_eq!(list_images(), ["golden.png"]);

    project.write("shader.hlsl", GRADIENT);
    project.write("jobs.txt", format!("{job}:rgba32float"));
    project.succeed("test jobs.txt --bless");
    assert_eq!(list_images(), ["golden.exr"]);
}

#[test]
fn printf_formats_messages() {
    let source = r#"
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            for (int i = id.x; i < 2; ++i) printf("i = %d\n", i - 1);
            printf("%v3u|%5.2f|%-4d|%04X|%#x|%u|%d|100%%", id + uint3(1, 2, 3), -1.5, 7, 255, 16, -1, id.x == 0);
            printf("%e %g %g %v2f %ld %lu %d", 1234.5, 0.5, 1e10, float2(1, 2), int64_t(id.x) - 5000000000ll, 1ull << 40);
        }"#;
    let project = Project::with_device(&[("kernel.hlsl", source)]);
    let expected = "i = -1\ni = 0\n1, 2, 3|-1.50|7   |00FF|0x10|4294967295|1|100%\n\
                    1.234500e+03 0.5 1e+10 1.000000, 2.000000 -5000000000 1099511627776 %d\n";
    for flags in ["", "-Od", "--passthrough", "--time"] {
        let output = project.succeed(&format!("run kernel.hlsl {flags}"));
        let (messages, time) = output.stdout.split_once("GPU time: ").unwrap_or((&output.stdout, ""));
        assert_eq!(messages, expected);
        assert_eq!(time.ends_with(" ms\n"), flags == "--time");
    }
}

#[test]
fn printf_reports_dropped_messages() {
    let source = r#"[numthreads(64, 1, 1)] void main() { printf("", (float4x4)0, (float4x4)0); }"#;
    let output = Project::with_device(&[("kernel.hlsl", source)]).succeed("run kernel.hlsl --groups 1000");
    let dropped_count = 64_000 - output.stdout.lines().count();
    assert!(dropped_count > 0 && dropped_count < 64_000);
    output.assert_contains(&format!("{dropped_count} messages were dropped"));
}

#[test]
fn wave_size_is_honored_or_rejected() {
    let source = "
        RWStructuredBuffer<uint> output;
        [WaveSize(SIZE)] [numthreads(128, 1, 1)] void main() { output[0] = WaveGetLaneCount(); }";
    let project = Project::with_device(&[("kernel.hlsl", source)]);
    let info = &get_device().info;
    for size in [4, 8, 16, 32, 64] {
        let command = format!("run kernel.hlsl -D SIZE={size} --buffer output=0 --expect output={size}");
        if [info.subgroup_min_size, info.subgroup_max_size] == [size; 2] {
            project.succeed(&command);
        } else {
            project.fail(&command).assert_contains(&format!("[WaveSize] requires {size} to {size} lanes"));
        }
    }
    project.succeed("run kernel.hlsl -T cs_6_8 -D SIZE=4,128 --buffer output=0");
}

/// Runs the commands in docs/kernels.md and compares their output with its pictures.
#[test]
fn example_shaders_match_the_documented_images() {
    let project = Project::with_device(&[]);
    for name in ["neon", "wipe", "wave_sum"] {
        project.write(&format!("{name}.hlsl"), common::read_file(&format!("shaders/{name}.hlsl")));
    }
    for name in ["neon.png", "bloom.png", "wipe.png"] {
        project.write(name, std::fs::read(common::resolve_path("docs/images").join(name)).unwrap());
    }
    let options = "-T ps_6_0 --texture SV_Target=512x256 --tolerance 0.02";
    project.succeed(&format!("run neon.hlsl {options} --expect SV_Target=neon.png"));
    let images = "--texture images[0]=neon.png --texture images[1]=bloom.png --sampler image_sampler=linear";
    project.succeed(&format!("run wipe.hlsl {options} {images} --expect SV_Target=wipe.png"));
    let output = project.succeed("run wave_sum.hlsl -T cs_6_8 --buffer values=range:64 --buffer total=0");
    output.assert_contains("values  0 to ").assert_contains("total = 2016\n");
}
