//! `hlslc test`: compares the output of each job with a golden file.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use hlslc_driver::jobs::{Job, MUST_FAIL, PipelineChecker};
use hlslc_driver::{Compiler, Emit, Source};
use pico_args::Arguments;

use super::golden_files::{GoldenFiles, compute_golden_names, compute_image_name, is_image_name};
use super::golden_images::check_golden_image;
use super::pool::Schedule;
use super::{Settings, format_count, normalize};
use crate::artifacts::CompileResult;
use crate::inputs::lock_ignoring_poison;
use crate::{Error, InputFiles, Result, Runner, runner, to_exit_code};

const HELP: &str = "\
Compiles jobs and compares each job's disassembly, or the output selected by --emit, with a golden file.

Usage: hlslc test LIST|DIRECTORY [OPTIONS] [FLAGS]

LIST is a job list, as for 'hlslc build'; its output files are not written. In a DIRECTORY, each .hlsl file
declares its jobs in comments, one per line:

  // hlslc: -T ps_6_0 -spirv -D SHADOWS={0,1}

A job with --fails must fail to compile, and its diagnostics are compared. A job with options of 'hlslc run',
such as --buffer, --texture and --expect, is also run on a GPU, and the textures that it writes are compared with
golden images. The stage interfaces of the jobs with the same --pipeline NAME are checked.

Options:
  --bless           update the golden files, and delete those that it wrote for jobs that no longer exist
  --golden DIR      the golden file directory; the default is LIST.golden, or DIRECTORY/golden
  --filter TEXT     select the jobs whose source, profile, entry point or permutation contains TEXT
  -j, --jobs N      use N threads
  --color WHEN      always, never or auto
";

/// A failure that no golden file can accept.
#[derive(Debug, thiserror::Error)]
enum TestFailure {
    #[error("compilation succeeded, but the job is marked {}", MUST_FAIL)]
    UnexpectedSuccess,
    #[error("compilation failed\n{0}")]
    Compile(hlslc_driver::Error),
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
    Kernel(Vec<Error>),
}

/// The text to compare with a golden file.
type TestResult = std::result::Result<String, TestFailure>;

pub fn run_tests(mut arguments: Arguments, runner: Option<&dyn Runner>) -> Result {
    if crate::handle_help_option(&mut arguments, HELP)? {
        return Ok(ExitCode::SUCCESS);
    }
    let bless_mode = arguments.contains("--bless");
    let golden_directory: Option<PathBuf> = arguments.opt_value_from_str("--golden")?;
    let settings = Settings::from_arguments(arguments)?;
    let files = InputFiles::with_root(&settings.directory);
    let list = settings.read_jobs(&settings.find_job_files()?, &files)?;
    let mut jobs = Vec::new();
    let mut schedule = Schedule::new(&settings.directory);
    for index in 0..list.count_jobs() {
        let mut job = list.expand_job(index, &files)?;
        let options = &mut job.command.invocation.options;
        options.listing = options.emit == Emit::Binary;
        options.colour = false;
        if settings.matches_filter(&job) {
            if runner.is_none() && job.requires_gpu() {
                return runner::delegate_to_runner();
            }
            schedule.add_job(&job, None);
        }
        jobs.push(job);
    }
    if schedule.count_jobs() == 0 {
        return Err(Error::NoTests(settings.path.clone()));
    }
    let mut golden = GoldenFiles::open(&settings, golden_directory)?;

    let compiler = Compiler::new();
    let session = compiler.session_with_files(&files);
    let results = Mutex::new(std::collections::BTreeMap::new());
    let pipelines = Mutex::new(PipelineChecker::default());
    schedule.run_jobs(&session, settings.thread_count, |batch, index| {
        let job = &jobs[index];
        let result = batch.compile(&Source::path(job.get_input_path()), &job.command.invocation.options);
        if let Ok(output) = &result {
            lock_ignoring_poison(&pipelines).add_job(job, output);
        }
        let text = format_job_output(job, &result);
        lock_ignoring_poison(&results).insert(index, text);
    });

    let mut names = compute_golden_names(&jobs);
    let mut report = TestReport { bless_mode, use_color: settings.use_color, ..TestReport::default() };
    // The image names of a job that failed to run are unknown, so no image can be identified as an orphan.
    let mut has_unknown_images = false;
    for (index, mut text) in std::mem::take(&mut *lock_ignoring_poison(&results)) {
        let job = &jobs[index];
        let mut has_blessed_image = false;
        if let Some(runner) = runner
            && job.requires_gpu()
            && text.is_ok()
        {
            let mut errors = Vec::new();
            let images = runner.test_kernel(job, &session, &settings.directory);
            for image in images.map_err(|error| errors.push(error)).unwrap_or_default() {
                let name = compute_image_name(&names[index], &*image);
                match check_golden_image(&*image, &mut golden, &name, bless_mode) {
                    Ok(is_blessed) => has_blessed_image |= is_blessed,
                    Err(error) => errors.push(error),
                }
                names.push(name);
            }
            if !errors.is_empty() {
                text = Err(TestFailure::Kernel(errors));
            }
        }
        has_unknown_images |= job.requires_gpu() && text.is_err();
        report.compare_with_golden(job, &mut golden, &names[index], text, has_blessed_image)?;
    }
    for error in lock_ignoring_poison(&pipelines).check_pipelines(&list) {
        let index = error.job_indices[error.job_indices.len() - 1];
        report.record_failure(&format_subject(&jobs[index]), &error.diagnostic.message);
    }
    // Command-line flags such as `-spirv` change the names, so the files of a run without them are not orphans.
    if settings.filter.is_none() && settings.common_arguments.is_empty() {
        for name in golden.find_orphans(&names) {
            if has_unknown_images && is_image_name(&name) {
                continue;
            }
            if bless_mode {
                golden.remove_file(&name)?;
            } else {
                let path = golden.get_path(&name);
                report.record_failure(&path.display().to_string(), "golden file does not belong to any job");
            }
        }
    }
    if bless_mode {
        golden.save_manifest()?;
    }
    report.print_summary()
}

fn format_subject(job: &Job) -> String {
    format!("{} ({})", job.format_description(), job.template.origin)
}

/// Returns the text to compare with the golden file of `job`, or an error if `result` fails the test regardless.
fn format_job_output(job: &Job, result: &CompileResult) -> TestResult {
    let output = match (result, job.template.expects_failure()) {
        (Ok(output), false) => output,
        (Ok(_), true) => return Err(TestFailure::UnexpectedSuccess),
        (Err(error), false) => return Err(TestFailure::Compile(error.clone())),
        (Err(error), true) => return Ok(error.to_string()),
    };
    let code = || String::from_utf8_lossy(&output.code);
    let body = match job.command.invocation.options.emit {
        Emit::Binary => normalize::normalize_listing(output.listing.as_deref().unwrap_or_default()),
        Emit::Listing => normalize::normalize_listing(&code()),
        emit if emit.is_text() => code().into_owned(),
        _ => output.code.chunks(4).map(|word| format!("{word:02x?}\n")).collect(),
    };
    Ok(output.warnings.iter().map(|warning| warning.rendered.as_str()).chain([body.as_str()]).collect())
}

#[derive(Default)]
struct TestReport {
    bless_mode: bool,
    use_color: bool,
    text: String,
    /// Each job whose instruction count changed, with the old and new counts.
    changes: Vec<(String, usize, usize)>,
    passed: usize,
    blessed: usize,
    failed: usize,
}

impl TestReport {
    fn apply_color(&self, code: u8, text: &str) -> String {
        if self.use_color { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }

    fn record_failure(&mut self, subject: &str, error: &str) {
        self.failed += 1;
        self.text += &format!("{} {subject}: {}\n\n", self.apply_color(31, "FAIL"), error.trim_end());
    }

    /// Compares `new` with the golden file `name`, or writes it if blessing.
    fn compare_with_golden(
        &mut self,
        job: &Job,
        golden: &mut GoldenFiles,
        name: &str,
        new: TestResult,
        has_blessed_image: bool,
    ) -> Result<()> {
        let path = &golden.get_path(name);
        let subject = format_subject(job);
        let Ok(new) = new.map_err(|error| self.record_failure(&subject, &error.to_string())) else { return Ok(()) };
        // Git may have converted the line endings.
        let new = new.replace("\r\n", "\n");
        let old = std::fs::read_to_string(path).ok().map(|text| text.replace("\r\n", "\n"));
        let counts = old.as_deref().map(|old| [old, &new].map(normalize::count_instructions));
        self.changes
            .extend(counts.filter(|[old, new]| old != new).map(|[old, new]| (job.format_description(), old, new)));
        match old {
            Some(old) if old == new => {
                golden.add_to_manifest(name);
                if has_blessed_image {
                    self.blessed += 1;
                } else {
                    self.passed += 1;
                }
            }
            _ if self.bless_mode => match golden.find_other_owner(name) {
                Some(list) if old.is_some() => {
                    let reason = "belongs to another job list; use a separate --golden directory";
                    self.record_failure(&subject, &format!("{} {reason} for '{list}'", path.display()));
                }
                _ => {
                    golden.write_file(name, new.as_bytes())?;
                    self.blessed += 1;
                }
            },
            Some(old) => self.record_failure(
                &subject,
                &format!("output differs from {}\n{}", path.display(), self.format_diff(&old, &new)),
            ),
            None => self.record_failure(&subject, &format!("missing golden file {}", path.display())),
        }
        Ok(())
    }

    fn format_diff(&self, old: &str, new: &str) -> String {
        let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(old, new);
        let paint = |line: &str| match line.bytes().next() {
            Some(b'-') => self.apply_color(31, line),
            Some(b'+') => self.apply_color(32, line),
            Some(b'@') => self.apply_color(36, line),
            _ => line.to_owned(),
        };
        diff.unified_diff().to_string().lines().map(|line| paint(line) + "\n").collect()
    }

    fn print_summary(mut self) -> Result {
        if !self.changes.is_empty() {
            self.text += "Instructions:\n    before     after    change  job\n";
            for (job, old, new) in &self.changes {
                self.text += &format!("{old:>10}{new:>10}{:>+10}  {job}\n", *new as i64 - *old as i64);
            }
            self.text.push('\n');
        }
        let Self { passed, blessed, failed, .. } = self;
        let total = format_count(passed + blessed + failed, "test");
        let hint = if failed > 0 && !self.bless_mode { "; --bless accepts the changes" } else { "" };
        crate::print_colored_output(&format!(
            "{}{total}: {passed} passed, {blessed} blessed, {failed} failed{hint}\n",
            self.text
        ))?;
        Ok(to_exit_code(failed == 0))
    }
}
