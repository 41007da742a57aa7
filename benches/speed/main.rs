//! Benchmark entry point. `docs/performance.md` describes each benchmark and lists the current results.

mod compare_dxc;
mod device;
mod interfaces;
mod library;
mod permutations;
mod phases;
mod scaling;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const HLSLC: &str = env!("CARGO_BIN_EXE_hlslc");
const USAGE: &str = "usage: cargo bench --bench speed -- phases | interfaces | scaling [NAME] | permutations | library [DXC] | device DXC | beside-dxc DXC LIST";

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["phases"] => phases::run_benchmark(),
        ["scaling", ref name @ ..] => scaling::run_benchmark(name.first().unwrap_or(&"")),
        ["interfaces"] => interfaces::run_benchmark(),
        ["permutations"] => permutations::run_benchmark(),
        ["library", ref dxc @ ..] => library::run_benchmark(dxc.first().copied()),
        ["device", dxc] => device::run_benchmark(dxc),
        ["beside-dxc", dxc, list] => compare_dxc::run_benchmark(dxc, list.as_ref()),
        _ => eprintln!("{USAGE}"),
    }
}

/// Returns the minimum duration of `run_count` calls of `workload`, which is the sample with the least noise.
fn measure_min_time(run_count: usize, mut workload: impl FnMut()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        workload();
        start.elapsed()
    };
    (0..run_count).map(time).min().unwrap_or_default()
}

fn to_milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Runs `command` with its output discarded, and returns whether it succeeded.
fn run_silently(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

/// Calls `run` for each of `jobs`, with one worker thread per core.
fn run_in_parallel<T: Sync>(jobs: &[T], run: impl Fn(&T) + Sync) {
    let queue = std::sync::Mutex::new(jobs.iter());
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next).for_each(&run));
        }
    });
}

/// Concatenates `line(index)` and a newline for each index in `0..count`.
fn generate_lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Generates a pixel shader that defines `function_count` material functions and calls the first `call_count`.
fn generate_material_shader(function_count: usize, call_count: usize) -> String {
    let calls = generate_lines(call_count, |n| format!("    color = layer{n}(color, normal, uv);"));
    let main =
        "[shader(\"pixel\")] float4 main(float3 color : COLOR, float3 normal : NORMAL, float2 uv : UV) : SV_Target";
    format!("{}{main} {{\n{calls}    return float4(color, 1);\n}}\n", generate_material_header(function_count))
}

/// Generates a header with `function_count` five-line material functions.
fn generate_material_header(function_count: usize) -> String {
    let function = |n| {
        format!(
            "float3 layer{n}(float3 color, float3 normal, float2 uv) {{
    float3 texel = albedo.Sample(smooth, uv * {n}.5).rgb;
    float light = saturate(dot(normalize(normal), tints[{n} % 16].xyz));
    return light > 0.25 ? lerp(color, texel, light) : color * exp2(-light);
}}"
        )
    };
    "Texture2D albedo; SamplerState smooth; cbuffer Material { float4 tints[16]; };\n".to_owned()
        + &generate_lines(function_count, function)
}
