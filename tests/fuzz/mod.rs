//! Mutated shaders: each produces an error or a valid module, and never a panic.
//!
//! The run is seeded and short. For a long one, set `HLSLC_MUTANTS` to the number of mutants that have to compile,
//! `HLSLC_FIRST_MUTANT` to where their numbers start, and perhaps `HLSLC_SHADERS` to another directory of shaders.

mod libfuzzer;
mod mutate;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use hlslc::{Compiler, Options, Source};

use crate::common;

const SPIRV: &str = "-spirv -fspv-target-env=vulkan1.2";

/// A shader with the flags of one of its jobs.
#[derive(Clone)]
struct Job {
    source: String,
    flags: String,
}

fn read_jobs(directory: &str) -> Vec<Job> {
    let mut jobs = Vec::new();
    for (_, source) in common::read_shaders(directory) {
        jobs.extend(
            common::parse_job_flags(&source).map(|flags| Job { source: source.clone(), flags: flags.to_owned() }),
        );
    }
    jobs
}

/// Compiles and validates, and keeps the shortest example of each kind of failure.
#[derive(Default)]
struct Checker {
    compiler: Compiler,
    /// Many mutants come to the same module, and the validators are slow.
    validated: HashSet<Vec<u8>>,
    failures: BTreeMap<String, (String, String)>,
}

impl Checker {
    /// Whether the job compiles for either target.
    fn check(&mut self, job: &Job) -> bool {
        ["", SPIRV].map(|target| self.check_with(&job.source, &format!("{} {target}", job.flags))).contains(&true)
    }

    fn check_with(&mut self, source: &str, flags: &str) -> bool {
        let Ok(options) = Options::parse(flags.split_whitespace()) else { return false };
        let options = Options { reflect: true, ..options };
        // Named so that it finds the includes of `shaders/`.
        let result = self
            .compiler
            .compile(Source::text(common::resolve_path("shaders/test.hlsl").to_string_lossy(), source), &options);
        let failure = match &result {
            Ok(output) if self.validated.insert(output.code.clone()) => {
                common::validate_module(&output.code, &options).err()
            }
            Err(error) if common::is_internal_error(error) => Some(error.to_string()),
            _ => None,
        };
        if let Some(message) = failure {
            let example = format!("// hlslc: {flags}\n{source}");
            let known = self.failures.entry(classify_error(&message)).or_insert((example.clone(), message.clone()));
            if example.len() < known.0.len() {
                *known = (example, message);
            }
        }
        result.is_ok()
    }

    #[track_caller]
    fn assert_no_failures(self, name: &str) {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(&directory).unwrap();
        let report = self.failures.values().enumerate().map(|(index, (example, message))| {
            let path = directory.join(format!("{index}.hlsl"));
            std::fs::write(&path, example).unwrap();
            format!("{}\n{}\n", path.display(), message.lines().take(5).collect::<Vec<_>>().join("\n"))
        });
        assert!(self.failures.is_empty(), "{}", report.collect::<Vec<_>>().join("\n"));
    }
}

/// A message without the names and numbers that differ between two cases of one failure.
fn classify_error(message: &str) -> String {
    let lines = message.lines().take(2).flat_map(|line| line.split('\'').step_by(2));
    lines.flat_map(str::split_whitespace).filter(|word| word.chars().all(char::is_alphabetic)).take(10).collect()
}

fn read_env_number(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect(name))
}

#[test]
fn the_seeds_are_valid_on_both_targets() {
    for job in read_jobs("tests/fuzz/seeds") {
        common::compile(&job.source, &job.flags);
        common::compile(&job.source, &format!("{} {SPIRV}", job.flags));
    }
}

#[test]
fn truncated_shaders_do_not_crash() {
    let mut checker = Checker::default();
    for job in read_jobs("shaders") {
        for end in (0..job.source.len()).filter(|&end| job.source.is_char_boundary(end)) {
            checker.check(&Job { source: job.source[..end].to_owned(), flags: job.flags.clone() });
        }
        assert!(checker.check(&job), "the whole shader does not compile with {}", job.flags);
    }
    checker.assert_no_failures("truncated");
}

#[test]
fn mutants_that_compile_are_valid() {
    let seeds = match std::env::var("HLSLC_SHADERS") {
        Ok(directory) => read_jobs(&directory),
        Err(_) => [read_jobs("shaders"), read_jobs("tests/fuzz/seeds")].concat(),
    };
    let (requested_count, first) =
        (read_env_number("HLSLC_MUTANTS").unwrap_or(200) as usize, read_env_number("HLSLC_FIRST_MUTANT").unwrap_or(0));
    let mut checker = Checker::default();
    let mutants = (first..).take(requested_count * 20).map(|number| mutate::create_mutant(&seeds, number));
    let compiled = mutants.filter(|mutant| checker.check(mutant)).take(requested_count).count();
    println!("{compiled} mutants compiled, to {} distinct modules", checker.validated.len());
    checker.assert_no_failures(&format!("mutants-from-{first}"));
    assert_eq!(compiled, requested_count, "too few mutants compile for this to test anything");
}
