//! Random programs, whose values on the device must equal those of a reference evaluator, on both targets.

mod expression;
mod machine;
mod statement;

use std::io::Write;

use crate::common::Kernel;
use machine::{INPUTS, OUTPUTS, THREADS};

/// dxil-spirv fails to structurize some valid control flow. At most one in this many seeds may be affected.
const SEEDS_PER_TRANSLATION_ERROR: usize = 8;

fn check_programs(flags: &str) {
    let mut untranslated_count = 0;
    for seed in super::get_seed_range(0..16) {
        let mut random = fastrand::Rng::with_seed(seed);
        let program = statement::program(random.fork());
        // Small numbers make conditions go both ways, and large ones reach the high bits.
        let input: Vec<u32> = (0..THREADS * INPUTS).map(|_| random.u32(..) >> random.u32(0..32)).collect();
        let expected: Vec<u32> = input.chunks(INPUTS).flat_map(|input| program.evaluate(input)).collect();
        let kernel = Kernel::new(&program.text).with_flags(flags).with_buffer("input", &input);
        let kernel = kernel.with_zeroed_buffer::<u32>("output", THREADS * OUTPUTS);
        let results = match kernel.find_translation_error() {
            None => kernel.execute_all_targets(),
            Some(error) => {
                // Unlike `eprintln!`, this is not captured by the test harness.
                let mut stderr = std::io::stderr().lock();
                writeln!(stderr, "seed {seed} with {flags}: DXIL is not executed: {error}").unwrap();
                untranslated_count += 1;
                vec![("SPIR-V", kernel.execute_spirv())]
            }
        };
        for (target, buffers) in results {
            let actual: Vec<u32> = buffers.get_values("output");
            assert_eq!(actual, expected, "seed {seed}, {target} with {flags}, input {input:?}:\n{}", program.text);
        }
    }
    let max_count = super::get_seed_range(0..16).count().div_ceil(SEEDS_PER_TRANSLATION_ERROR);
    assert!(untranslated_count <= max_count, "dxil-spirv failed on {untranslated_count} programs with {flags}");
}

#[test]
fn unoptimized_programs_match_reference() {
    check_programs("-O0");
}

#[test]
fn optimized_programs_match_reference() {
    check_programs("-O3");
}

#[test]
fn wgpu_programs_match_reference() {
    check_programs("--wgpu");
}

#[test]
fn wgsl_programs_match_reference() {
    check_programs("--emit wgsl -DNO_64_BIT_TYPES");
}
