//! Measures the duration of each phase for each example shader and target.

use hlslc::{Compiler, Options, Source};

const SHADERS: [(&str, &str, &str); 5] = [
    ("lit", "vs_6_0", "vertex_main"),
    ("lit", "ps_6_0", "pixel_main"),
    ("histogram", "cs_6_0", "main"),
    ("matrix_product", "cs_6_0", "main"),
    ("prefix_sum", "cs_6_0", "main"),
];

pub fn run_benchmark() {
    for (name, profile, entry) in SHADERS {
        for (target, flag) in [("DXIL", ""), ("SPIR-V", "-spirv")] {
            let options = Options { time_phases: true, ..Options::parse(["-T", profile, "-E", entry, flag]).unwrap() };
            let source = Source::path(format!("{}/shaders/{name}.hlsl", env!("CARGO_MANIFEST_DIR")));
            let compile = |_| Compiler::new().compile(source.clone(), &options).unwrap().phases;
            let runs: Vec<_> = (0..200).map(compile).collect();
            print!("{name:15} {profile} {target:6}");
            for (index, (phase, _)) in runs[0].iter().enumerate() {
                let best = runs.iter().map(|run| run[index].1).min().unwrap();
                print!("  {phase} {:3} µs", best.as_micros());
            }
            println!();
        }
    }
}
