//! A short, seeded run of each fuzz target, without guidance by coverage.

#[path = "../../fuzz/lib.rs"]
mod targets;

use fastrand::Rng;

use crate::common;

const ITERATION_COUNT: u64 = 400;

fn read_files(directory: &str) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> =
        std::fs::read_dir(common::resolve_path(directory)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().filter(|path| path.is_file()).map(|path| std::fs::read(path).unwrap()).collect()
}

/// Gives the target each seed with a few byte ranges replaced by other ranges or by random bytes.
fn run_target(target: fn(&[u8]), seeds: &[Vec<u8>]) {
    for iteration in 0..ITERATION_COUNT {
        let mut rng = Rng::with_seed(iteration);
        let seed = rng.choice(seeds).expect("there are seeds");
        let mut input = seed.clone();
        for _ in 0..rng.usize(1..4) {
            let [destination, origin] = [&input, seed].map(|bytes| {
                let start = rng.usize(..=bytes.len());
                start..bytes.len().min(start + rng.usize(..12))
            });
            let new = if rng.bool() { seed[origin].to_vec() } else { vec![rng.u8(..)] };
            input.splice(destination, new);
        }
        let result = std::panic::catch_unwind(|| target(&input));
        assert!(result.is_ok(), "iteration {iteration}:\n{}", String::from_utf8_lossy(&input));
    }
}

#[test]
fn preprocessor_and_compiler_handle_mutated_bytes() {
    let seeds = [read_files("shaders"), read_files("tests/fuzz/seeds")].concat();
    run_target(targets::fuzz_preprocessor, &seeds);
    run_target(targets::fuzz_compiler, &seeds);
}

#[test]
fn root_signature_parser_handles_mutated_bytes() {
    run_target(targets::fuzz_root_signature, &read_files("fuzz/root_signatures"));
}

#[test]
fn ir_text_round_trips_and_handles_mutated_bytes() {
    let jobs = [super::read_jobs("shaders"), super::read_jobs("tests/fuzz/seeds")].concat();
    let mut texts = Vec::new();
    for (job, target) in jobs.iter().flat_map(|job| [(job, ""), (job, super::SPIRV)]) {
        let flags = format!("{} {target} -I {} --emit ir", job.flags, common::resolve_path("shaders").display());
        let text = String::from_utf8(common::try_compile(&job.source, &flags).unwrap().code).unwrap();
        assert_eq!(text.parse::<hlslc_ir::Module>().map(|module| module.to_string()).as_ref(), Ok(&text));
        texts.push(text.into_bytes());
    }
    run_target(targets::fuzz_ir_text, &texts);
}

/// Inserted or removed bytes would shift the bitstream, which ends reading at once, so this flips single bits.
#[test]
fn dxil_reader_and_linker_handle_flipped_bits() {
    let source = common::read_file("tests/api/link/values.hlsl");
    let flags = "-T lib_6_6 -DCALLER -DCALLEE -Qstrip_reflect";
    let seeds = [common::try_compile(&source, flags).unwrap().code, common::compile_with_dxc(&source, flags)];
    for iteration in 0..super::read_env_number("HLSLC_MUTANTS").unwrap_or(ITERATION_COUNT) {
        let mut rng = Rng::with_seed(iteration);
        let mut input = rng.choice(&seeds).expect("there are seeds").clone();
        let index = rng.usize(..input.len());
        input[index] ^= 1 << rng.u8(..8);
        assert!(std::panic::catch_unwind(|| targets::fuzz_dxil_reader(&input)).is_ok(), "iteration {iteration}");
    }
}
