//! The file-test runner: reports each case of each file in `tests/filetests` as one test.
//!
//! `docs/testing.md` describes the file format.

mod assertions;
mod bless;
mod case;
mod check;
#[path = "../common/mod.rs"]
pub mod common;
mod diagnostics;
mod pattern;
mod run;
mod values;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use case::Case;

const TEST_DIRECTORY: &str = "tests/filetests";

fn collect_test_files(directory: &Path, paths: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(directory).expect("the test directory is readable") {
        let path = entry.expect("the directory entry is readable").path();
        if path.is_dir() {
            collect_test_files(&path, paths);
        } else if path.extension().is_some_and(|extension| extension == "hlsl" || extension == "ir") {
            paths.push(path);
        }
    }
}

fn test_case(path: &Path, case_name: Option<&str>, should_bless: bool) -> Result<(), String> {
    // The file is read here, because blessing an earlier case may have changed its line numbers.
    let case = Case::load(path, case_name)?;
    let result = run::run_case(&case)?;
    if result.failures.is_empty() || !should_bless {
        return result.into_verdict();
    }
    bless::update_expectations(&case, &result)?;
    run::run_case(&Case::load(path, case_name)?)?.into_verdict()
}

fn create_trials(path: &Path, should_bless: bool) -> Vec<Trial> {
    let file_name = path.strip_prefix(TEST_DIRECTORY).unwrap().display().to_string();
    let case_names = match case::list_case_names(path) {
        Ok(names) => names,
        Err(error) => return vec![Trial::test(file_name, || Err(error.into()))],
    };
    let mut trials = Vec::new();
    for case_name in case_names {
        let test_name = match &case_name {
            Some(case_name) => format!("{file_name}::{case_name}"),
            None => file_name.clone(),
        };
        let path = path.to_owned();
        trials.push(Trial::test(test_name, move || Ok(test_case(&path, case_name.as_deref(), should_bless)?)));
    }
    trials
}

fn main() -> ExitCode {
    std::env::set_current_dir(common::resolve_path("")).expect("the repository root is accessible");
    let mut arguments = Arguments::from_args();
    let should_bless = std::env::var_os("HLSLC_BLESS").is_some_and(|value| value != "0");
    if should_bless {
        // Cases of one file must not rewrite it concurrently.
        arguments.test_threads = Some(1);
    }
    let mut paths = Vec::new();
    collect_test_files(Path::new(TEST_DIRECTORY), &mut paths);
    paths.sort();
    let trials = paths.iter().flat_map(|path| create_trials(path, should_bless)).collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}
