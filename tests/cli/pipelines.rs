//! `--pipeline` in job lists.

use crate::common::Project;

const VERTEX: &str = "
    void main(out float4 position : SV_Position, out float2 uv : TEXCOORD
#if FOG
              , out float fog : DISTANCE
#endif
    ) {
        position = 0;
        uv = 0;
#if FOG
        fog = 0;
#endif
    }";

const PIXEL: &str = "
    float4 main(float4 position : SV_Position, float2 uv : TEXCOORD
#if FOG
                , float fog : DISTANCE
#endif
    ) : SV_Target { return uv.x * GAIN; }";

const JOBS: &str = "-T ps_6_0 pixel.hlsl -D FOG={0,1} -D GAIN={1,2} -Fo out/p{FOG}{GAIN}.bin --pipeline lit
                    -T vs_6_0 vertex.hlsl -D FOG={0,1} -Fo out/v{FOG}.bin --pipeline=lit";

fn create_project() -> Project {
    Project::new(&[("vertex.hlsl", VERTEX), ("pixel.hlsl", PIXEL), ("jobs.txt", JOBS)])
}

#[test]
fn pairs_permutations_with_equal_macro_values() {
    let project = create_project();
    project.succeed("build jobs.txt -spirv");
    project.succeed("build jobs.txt");
    project.succeed("build jobs.txt").assert_contains("6 up to date");

    project.write("jobs.txt", JOBS.replace("-D FOG={0,1} -Fo out/v{FOG}", "-Fo out/v"));
    let message = "in pipeline 'lit', 'main' does not match 'main': input 'DISTANCE0' has no matching output";
    project.fail("build jobs.txt").assert_contains(message).assert_contains("3 failed");
    project.fail("test jobs.txt --bless").assert_contains(message);
}

#[test]
fn incremental_build_reports_a_mismatch_until_it_is_fixed() {
    let project = create_project();
    project.succeed("build jobs.txt");
    project.write("pixel.hlsl", PIXEL.replace("float2 uv", "float3 uv"));
    project.succeed("build jobs.txt --filter pixel");
    for _ in 0..2 {
        project
            .fail("build jobs.txt")
            .assert_contains("'TEXCOORD0' has type 'float2' as an output, but 'float3' as an input");
    }
    project.write("pixel.hlsl", PIXEL);
    project.succeed("build jobs.txt");
}

#[test]
fn rejects_invalid_pipelines() {
    let project = create_project();
    project.write("jobs.txt", JOBS.replace("=lit", "=unlit"));
    project
        .fail("build jobs.txt")
        .assert_contains("in pipeline 'unlit', no other stage is compiled for the same target");
    project.write("jobs.txt", JOBS.replace("=lit", ""));
    project.fail("build jobs.txt").assert_contains("jobs.txt:2: --pipeline requires a name");
}
