//! A job's bytes and diagnostics depend on its inputs alone, not on the jobs that share a compiler with it.

mod generate;

use hlslc::{Compiler, Disk, Error, Options, Output, Source};

use crate::common::Project;
use generate::generate_project;

/// The code if the job succeeded, and the rendered diagnostics.
type JobResult = (Option<Vec<u8>>, String);

fn summarize_result(result: Result<Output, Error>) -> JobResult {
    match result {
        Ok(output) => (Some(output.code), output.warnings.iter().map(ToString::to_string).collect()),
        Err(error) => (None, error.to_string()),
    }
}

/// Returns the number of jobs that succeeded, and the number of jobs.
fn check_seed(seed: u64) -> (usize, usize) {
    let random_project = generate_project(seed);
    let project = Project::new(&[]);
    for (name, text) in &random_project.files {
        project.write(name, text);
    }
    let create_compiler = || Compiler::with_files(Disk::with_root(project.path("")));
    let mut jobs = Vec::new();
    let mut list = String::new();
    for (index, (source_name, flags)) in random_project.jobs.iter().enumerate() {
        let source = Source::path(source_name);
        let options = Options::parse(flags.split_whitespace()).unwrap();
        let expected = summarize_result(create_compiler().compile(source.clone(), &options));
        jobs.push((source, options, expected));
        list += &format!("{flags} {source_name} -Fo out/{index}\n");
    }

    let compiler = create_compiler();
    let session = compiler.session();
    std::thread::scope(|scope| {
        for thread_index in 0..3 {
            let mut order: Vec<usize> = (0..jobs.len()).collect();
            fastrand::Rng::with_seed(seed * 3 + thread_index).shuffle(&mut order);
            let (jobs, session, descriptions) = (&jobs, &session, &random_project.jobs);
            scope.spawn(move || {
                let mut batch = session.create_batch();
                for index in order {
                    let (source, options, expected) = &jobs[index];
                    let actual = summarize_result(batch.compile(source, options));
                    assert_eq!(actual.1, expected.1, "seed {seed}: diagnostics of {:?}", descriptions[index]);
                    assert!(actual.0 == expected.0, "seed {seed}: code of {:?}", descriptions[index]);
                }
            });
        }
    });

    project.write("jobs.txt", list);
    let success_count = jobs.iter().filter(|(_, _, expected)| expected.0.is_some()).count();
    let build = project.command(&format!("build jobs.txt -j {}", 1 + seed % 4)).output().unwrap();
    assert_eq!(build.status.success(), success_count == jobs.len(), "seed {seed}");
    for (index, (_, _, expected)) in jobs.iter().enumerate() {
        let actual = std::fs::read(project.path(&format!("out/{index}"))).ok();
        assert!(actual == expected.0, "seed {seed}: output of {:?}", random_project.jobs[index]);
    }
    (success_count, jobs.len())
}

#[test]
fn random_job_lists_match_single_compiles() {
    let mut success_count = 0;
    let mut job_count = 0;
    for seed in super::get_seed_range(0..20) {
        let counts = check_seed(seed);
        success_count += counts.0;
        job_count += counts.1;
    }
    println!("{success_count} of {job_count} jobs compile");
    assert!(success_count > job_count / 3, "only {success_count} of {job_count} jobs compile");
    assert!(success_count < job_count, "no job exercises an error");
}
