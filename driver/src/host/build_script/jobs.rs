//! Job lists and permutations in a `build.rs`.

use std::io::Write;
use std::path::{Path, PathBuf};

use hlslc_support::Set;

use super::Build;
use crate::Disk;
use crate::jobs::{self, Job, JobError, JobList, PipelineChecker};

impl<W: Write> Build<W> {
    /// Compiles the shader at `path` once for each permutation of `flags`, which have the syntax of a job list line.
    /// `{NAME}` in `name` expands to the value of the permutation macro `NAME`.
    ///
    /// ```no_run
    /// // Writes lit_0.rs and lit_1.rs.
    /// # use hlslc_driver as hlslc;
    /// hlslc::host::Build::new().compile_permutations("lit_{FOG}", "lit.hlsl", "-T ps_6_0 -D FOG={0,1}");
    /// ```
    pub fn compile_permutations(&mut self, name: &str, path: impl AsRef<Path>, flags: &str) -> &mut Self {
        let mut list = JobList::default();
        let result = list.add_line(name.to_owned(), flags, Some(&path.as_ref().to_string_lossy())).and_then(|()| {
            self.compile_jobs(&list, Path::new(""), |job| Some(job.template.substitute_variables(name, job.index)))
        });
        if let Err(error) = result {
            self.emit_directive("error", &error.to_string());
        }
        self
    }

    /// Compiles every job of the job list at `path`, as [`compile_shader`](Self::compile_shader) does. A job's name is
    /// the file name of its `-Fo` without the last extension, so `-Fo out/lit_{FOG}.spv` writes `lit_0.rs` and so on.
    pub fn compile_job_list(&mut self, path: impl AsRef<Path>) -> &mut Self {
        if let Err(error) = self.try_compile_job_list(path.as_ref()) {
            self.emit_directive("error", &error.to_string());
        }
        self
    }

    fn try_compile_job_list(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        self.emit_dependency(path);
        let mut list = JobList::default();
        list.add_list(path, &jobs::read_text(&Disk::default(), path)?)?;
        let get_name = |job: &Job| {
            let output_path = jobs::to_native_path(job.command.invocation.outputs.code.as_deref()?);
            Some(output_path.file_stem()?.to_string_lossy().into_owned())
        };
        Ok(self.compile_jobs(&list, path.parent().unwrap_or(Path::new("")), get_name)?)
    }

    /// Compiles the jobs of `list`, whose paths are relative to `directory`.
    fn compile_jobs(
        &mut self,
        list: &JobList,
        directory: &Path,
        get_name: impl Fn(&Job) -> Option<String>,
    ) -> Result<(), JobError> {
        let files = Disk::with_root(directory);
        let mut names = Set::default();
        let mut pipelines = PipelineChecker::default();
        for index in (0..list.count_jobs()).filter(|&index| !list.get_template(index).expects_failure()) {
            let job = list.expand_job(index, &files)?;
            let origin = &job.template.origin;
            let Some(name) = get_name(&job) else {
                self.emit_directive("error", &format!("{origin}: a job in a build script requires -Fo to name it"));
                continue;
            };
            if !names.insert(PathBuf::from(&name)) {
                self.emit_directive("error", &format!("{origin}: multiple jobs have the name '{name}'"));
                continue;
            }
            for path in &job.command.extra_inputs {
                self.emit_dependency(&directory.join(path));
            }
            let source_path = directory.join(job.get_input_path());
            let mut options = job.command.invocation.options.clone();
            for include_directory in &mut options.include_folders {
                *include_directory = directory.join(&*include_directory).to_string_lossy().into_owned();
            }
            if let Some(output) = self.compile_to_module(&name, &source_path, &options) {
                pipelines.add_job(&job, &output);
            }
        }
        for error in pipelines.check_pipelines(list) {
            let origin = &list.get_template(error.job_indices[0]).origin;
            self.emit_directive("error", &format!("{origin}: {}", error.diagnostic.message));
        }
        Ok(())
    }
}
