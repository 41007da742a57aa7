//! Measures a warm library compile of a 200-line shader on one and two threads, and compares it with a DXC process.

use crate::{generate_material_shader, measure_min_time, run_silently, to_milliseconds};
use hlslc::{Compiler, Options, Source};
use std::process::Command;

const COMPILE_COUNT: u32 = 1000;

pub fn run_benchmark(dxc: Option<&str>) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("material.hlsl");
    std::fs::write(&path, generate_material_shader(36, 16)).unwrap();
    let compiler = Compiler::new();
    for (target, flags) in [("DXIL", &["-T", "ps_6_0"][..]), ("SPIR-V", &["-T", "ps_6_0", "-spirv"])] {
        let options = Options::parse(flags).unwrap();
        let compile_repeatedly =
            || (0..COMPILE_COUNT).for_each(|_| drop(compiler.compile(Source::path(&path), &options).unwrap()));
        let measure_threads = |count| {
            measure_min_time(3, || {
                std::thread::scope(|scope| (0..count).for_each(|_| drop(scope.spawn(compile_repeatedly))))
            })
        };
        let single_thread_time = measure_threads(1);
        let two_thread_time = measure_threads(2);
        let time_per_compile = single_thread_time / COMPILE_COUNT;
        print!(
            "{target:6} {:.3} ms a compile; two threads do {:.2} times as many",
            to_milliseconds(time_per_compile),
            2.0 * single_thread_time.div_duration_f64(two_thread_time)
        );
        if let Some(dxc) = dxc {
            let output = directory.path().join("out");
            let dxc_time = measure_min_time(10, || {
                assert!(run_silently(Command::new(dxc).args(flags).arg(&path).arg("-Fo").arg(&output)))
            });
            print!("; a DXC process takes {:.0} times as long", dxc_time.div_duration_f64(time_per_compile));
        }
        println!();
    }
}
