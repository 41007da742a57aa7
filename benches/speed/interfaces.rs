//! Measures the process wall time of each command-line mode on a small shader and a large shader.

use crate::{HLSLC, generate_material_shader, measure_min_time, run_silently, to_milliseconds};
use std::fs;
use std::process::Command;

/// Number of functions that each shader defines and calls.
const SIZES: [usize; 2] = [10, 1000];

/// Each command line, and whether it is expected to succeed.
const COMMAND_LINES: [(&str, bool); 21] = [
    ("-T ps_6_0 good.hlsl -Fo good.dxil", true),
    ("-dumpbin good.dxil", true),
    ("-T lib_6_3 good.hlsl -Fo library.dxil", true),
    ("-T ps_6_3 -E main -link library.dxil -Fo out", true),
    ("-T ps_6_0 good.hlsl -Fo out -Zi -Qembed_debug", true),
    ("-T ps_6_0 good.hlsl -Fo out --emit listing", true),
    ("-T ps_6_0 good.hlsl -Fo out -spirv", true),
    ("-T ps_6_0 good.hlsl -Fo out -spirv -Zi", true),
    ("-T ps_6_0 good.hlsl -Fo out -spirv -fspv-debug=vulkan-with-source", true),
    ("-T ps_6_0 good.hlsl -Fo out -spirv --emit listing", true),
    ("-T ps_6_0 good.hlsl -Fo out -spirv --wgpu", true),
    ("-T ps_6_0 good.hlsl -Fo out -spirv --emit wgsl", true),
    ("-T ps_6_0 good.hlsl -Fo out -spirv --emit msl", true),
    ("-T ps_6_0 good.hlsl -Fo out --emit preprocessed", true),
    ("-T ps_6_0 good.hlsl -Fo out --emit ir", true),
    ("-T ps_6_0 good.hlsl -Fo out --emit reflection", true),
    ("-T ps_6_0 good.hlsl -Fo out --emit rust", true),
    ("-T ps_6_0 good.hlsl -Fo out --emit cpp", true),
    ("-T ps_6_0 bad.hlsl -Fo out", false),
    ("build --force ten-jobs.txt", true),
    ("test ten-jobs.txt", true),
];

pub fn run_benchmark() {
    let directories = SIZES.map(|size| {
        let valid_source = generate_material_shader(size, size);
        let invalid_source = valid_source.replace("normalize(normal)", "normalise(normal)");
        let list = "-T ps_6_0 good.hlsl -D N={0,1,2,3,4,5,6,7,8,9} -Fo {N}.dxil";
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in [("good.hlsl", &*valid_source), ("bad.hlsl", &invalid_source), ("ten-jobs.txt", list)] {
            fs::write(directory.path().join(name), text).unwrap();
        }
        assert!(run_silently(Command::new(HLSLC).args(["test", "ten-jobs.txt", "--bless"]).current_dir(&directory)));
        directory
    });
    println!("{:>8}{:>8}  functions; times in ms", SIZES[0], SIZES[1]);
    for (arguments, is_valid) in COMMAND_LINES {
        for directory in &directories {
            let call = || run_silently(Command::new(HLSLC).args(arguments.split(' ')).current_dir(directory));
            print!("{:8.1}", to_milliseconds(measure_min_time(5, || assert_eq!(call(), is_valid, "{arguments}"))));
        }
        println!("  {arguments}");
    }
}
