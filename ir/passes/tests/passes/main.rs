//! Checks with an interpreter that the pipeline, and each pass alone, preserves the result of a function.

mod expressions;
mod interpreter;
mod program;
mod random;
mod text_errors;

use hlslc_ir::{Module, Scalar, TargetInfo, fold, verify_function};
use hlslc_passes::{Options, PIPELINE, PassInfo, run_passes};
use interpreter::{RuntimeValue, run_function};
use program::Program;
use random::Random;
use std::collections::BTreeSet;

/// The relative error that the inexact float rules may introduce in the file tests.
const FLOAT_TOLERANCE: f64 = 1e-4;

fn get_seed_count() -> u64 {
    std::env::var("HLSLC_RANDOM_PROGRAMS").map_or(200, |count| count.parse().unwrap())
}

fn is_equivalent(actual: &RuntimeValue, expected: &RuntimeValue) -> bool {
    let is_close = |((scalar, actual), (_, expected)): ((Scalar, u64), (Scalar, u64))| {
        let number = fold::to_float(scalar, expected);
        let error = (fold::to_float(scalar, actual) - number).abs();
        actual == expected || scalar.is_float() && error <= FLOAT_TOLERANCE * number.abs().max(1.0)
    };
    actual.collect_scalars().into_iter().zip(expected.collect_scalars()).all(is_close)
}

/// Asserts for both targets that `passes` preserve the result of `module` for each of `argument_lists`.
fn check_passes(
    module: &Module,
    passes: &[PassInfo],
    disable_optimizations: bool,
    argument_lists: &[Vec<RuntimeValue>],
) {
    let expected_results: Vec<_> = argument_lists.iter().map(|arguments| run_function(module, arguments)).collect();
    for target in [TargetInfo::DIRECT3D, TargetInfo::VULKAN] {
        let options = Options { disable_optimizations, target, allows_failed_unroll: true, ..Default::default() };
        let mut optimized = module.clone();
        run_passes(&mut optimized, passes, &options, &mut Default::default()).unwrap();
        for (arguments, expected) in argument_lists.iter().zip(&expected_results) {
            let actual = run_function(&optimized, arguments);
            assert!(
                is_equivalent(&actual, expected),
                "{actual:?} != {expected:?} for {arguments:?}\n{module}{optimized}"
            );
        }
    }
}

/// Returns `count` argument lists for the first function of `module`, whose scalars are the results of `generate`.
fn generate_arguments(
    module: &Module,
    count: usize,
    mut generate: impl FnMut(Scalar) -> u64,
) -> Vec<Vec<RuntimeValue>> {
    let parameters = &module.functions.values()[0].signature.parameters;
    (0..count)
        .map(|_| parameters.iter().map(|&ty| RuntimeValue::generate(module, ty, &mut generate)).collect())
        .collect()
}

#[test]
fn passes_preserve_results_of_random_programs() {
    let inputs = [0, 1, 6, 0xdead_beef_u32];
    let argument_lists = inputs.map(|input| vec![RuntimeValue::Scalar(Scalar::U32, input.into())]);
    for seed in 0..get_seed_count() {
        let program = Program::generate(seed);
        for disable_optimizations in [false, true] {
            let module = program.build_module(!disable_optimizations);
            verify_function(&module, &module.functions.values()[0])
                .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{module}"));
            for (&input, arguments) in inputs.iter().zip(&argument_lists) {
                let expected = RuntimeValue::Scalar(Scalar::U32, program.evaluate_result(input).into());
                assert_eq!(run_function(&module, arguments), expected, "seed {seed}\n{module}");
            }
            check_passes(&module, PIPELINE, disable_optimizations, &argument_lists);
            // Successive seeds run each pass alone. Some passes leave their changes to the next rewrite.
            let simplify = *PIPELINE.iter().find(|pass| pass.name == "simplify").unwrap();
            let pass = PIPELINE[seed as usize % PIPELINE.len()];
            check_passes(&module, &[pass, simplify], disable_optimizations, &argument_lists);
        }
    }
}

#[test]
fn integer_rules_preserve_results_of_random_expressions() {
    for seed in 0..get_seed_count() * 4 {
        let module: Module = expressions::generate_function(seed).parse().unwrap();
        let mut random = Random::new(seed);
        check_passes(&module, PIPELINE, false, &generate_arguments(&module, 8, |_| random.generate_boundary_value()));
    }
}

/// Interprets the cases of each file in `tests/filetests/passes` that is named after a pass. Integer arguments are in
/// `0..5` and float arguments are positive, so that indices are in bounds and logarithms are defined.
#[test]
fn passes_preserve_results_of_file_tests() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/filetests/passes");
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut tested_passes = BTreeSet::new();
    let mut random = Random::new(0);
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "ir")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let Some(pass) = PIPELINE.iter().position(|pass| path.file_stem().unwrap() == pass.name) else { continue };
        tested_passes.insert(PIPELINE[pass].name);
        for case in text.split("\n//--- ").skip(1).filter(|case| !case.contains("// Not interpreted")) {
            let code: String =
                case.lines().skip(1).map(|line| format!("{}\n", line.split("//").next().unwrap())).collect();
            let module: Module = code.parse().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            let argument_lists = generate_arguments(&module, 16, |scalar| {
                let number = random.generate_below(5) as u64;
                if scalar.is_float() { fold::from_float(scalar, number as f64 + 0.25) } else { number }
            });
            check_passes(&module, &PIPELINE[pass..=pass], false, &argument_lists);
            check_passes(&module, PIPELINE, false, &argument_lists);
        }
    }
    assert!(tested_passes.contains("scalarize"), "no file tests were found in {directory}");
}
