//! Benchmarks the example kernels on the default device, passing the SPIR-V of hlslc and of DXC directly to the driver.

use crate::{measure_min_time, run_silently, to_milliseconds};
use hlslc::host::Kernel;
use hlslc::host::gpu::{Gpu, Route};
use hlslc::{Compiler, Options, Source};
use std::process::Command;

const FLAGS: &str = "-T cs_6_0 -spirv -fspv-target-env=vulkan1.1 -fvk-t-shift 10 0 -fvk-u-shift 20 0";
const WORD_COUNT: usize = 1 << 22;
const MATRIX_SIZE: u32 = 512;

/// A kernel's name, its thread group counts, and the word count of each of its buffers.
type Case = (&'static str, [u32; 3], &'static [(&'static str, usize)]);

const CASES: [Case; 3] = [
    ("prefix_sum", [WORD_COUNT as u32 / 256, 1, 1], &[("values", WORD_COUNT), ("block_totals", WORD_COUNT / 256)]),
    (
        "matrix_product",
        [MATRIX_SIZE / 16, MATRIX_SIZE / 16, 1],
        &[("left", 1 << 18), ("right", 1 << 18), ("product", 1 << 18)],
    ),
    ("histogram", [WORD_COUNT as u32 / 256, 1, 1], &[("data", WORD_COUNT), ("counts", 256)]),
];

const CONSTANTS: [(&str, &[u32]); 2] = [("Sizes", &[MATRIX_SIZE; 3]), ("$Globals", &[4 * WORD_COUNT as u32])];

pub fn run_benchmark(dxc: &str) {
    let gpu = Gpu::open(None).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let options = Options { reflect: true, ..Options::parse(FLAGS.split(' ')).unwrap() };
    for (name, groups, buffers) in CASES {
        let path = format!("{}/shaders/{name}.hlsl", env!("CARGO_MANIFEST_DIR"));
        let module = directory.path().join(name);
        let hlslc_output = Compiler::new().compile(Source::path(&path), &options).unwrap();
        assert!(run_silently(Command::new(dxc).args(FLAGS.split(' ')).arg(&path).arg("-Fo").arg(&module)));
        let mut dxc_output = hlslc_output.clone();
        dxc_output.code = std::fs::read(module).unwrap();
        let [hlslc_time, dxc_time] = [hlslc_output, dxc_output].map(|output| {
            let mut kernel = Kernel::new(&output, Route::Passthrough).unwrap();
            for &(buffer, word_count) in buffers {
                kernel.set(buffer, (0..word_count).flat_map(|word| (word as f32).to_le_bytes()).collect()).unwrap();
            }
            for (buffer, values) in CONSTANTS
                .iter()
                .filter(|(buffer, _)| output.reflection.iter().any(|reflection| reflection.binding(buffer).is_some()))
            {
                kernel.set(buffer, bytemuck::cast_slice(values).to_vec()).unwrap();
            }
            to_milliseconds(measure_min_time(9, || kernel.run(&gpu, groups).unwrap()))
        });
        println!("{name:15} {hlslc_time:7.1} ms beside {dxc_time:7.1} ms");
    }
}
