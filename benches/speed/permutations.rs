//! Compares `hlslc build` with one process per job, on 1,000 permutations of a shader with 5,000 lines of includes.

use crate::{HLSLC, generate_material_header, measure_min_time, run_in_parallel, run_silently, to_milliseconds};
use std::fs;
use std::process::Command;

const SHADER: &str = "#include \"materials.hlsli\"
#define JOIN(a, b) a##b
#define LAYER(n) JOIN(layer, n)
float4 main(float3 normal : NORMAL, float2 uv : UV) : SV_Target {
    return float4(LAYER(A)(LAYER(B)(LAYER(C)(1, normal, uv), normal, uv), normal, uv), 1);
}";

pub fn run_benchmark() {
    let values = "{0,1,2,3,4,5,6,7,8,9}";
    let prepare = || {
        let directory = tempfile::tempdir().unwrap();
        let list = format!("-T ps_6_0 main.hlsl -D A={values} -D B={values} -D C={values} -Fo {{A}}{{B}}{{C}}.dxil");
        for (name, text) in
            [("materials.hlsli", &*generate_material_header(1000)), ("main.hlsl", SHADER), ("jobs.txt", &list)]
        {
            fs::write(directory.path().join(name), text).unwrap();
        }
        directory
    };
    let build_directory = prepare();
    let process_directory = prepare();
    let build = || assert!(run_silently(Command::new(HLSLC).args(["build", "jobs.txt"]).current_dir(&build_directory)));
    let clean_build_time = measure_min_time(1, build);
    let no_op_build_time = measure_min_time(5, build);
    let job = |n: &usize| {
        let flags = format!("-T ps_6_0 main.hlsl -DA={} -DB={} -DC={} -Fo {n}.dxil", n / 100, n / 10 % 10, n % 10);
        assert!(run_silently(Command::new(HLSLC).args(flags.split(' ')).current_dir(&process_directory)));
    };
    let process_time = measure_min_time(1, || run_in_parallel(&(0..1000).collect::<Vec<_>>(), job));
    println!("hlslc build          {:8.0} ms", to_milliseconds(clean_build_time));
    println!(
        "one process a job    {:8.0} ms, {:.1} times as long",
        to_milliseconds(process_time),
        process_time.div_duration_f64(clean_build_time)
    );
    println!("with nothing changed {:8.0} ms", to_milliseconds(no_op_build_time));
}
