//! The subcommands that require a GPU.

mod devices;
mod error;
mod request;
mod results;
mod textures;
mod values;

use std::path::Path;

use error::RunError;
use hlslc_cli::{InputFiles, OutputImage, Result, Runner};
use hlslc_driver::jobs::{Job, to_native_path};
use hlslc_driver::{Files, Session, Source};
use pico_args::Arguments;
use request::RunOptions;

/// Executes the subcommands through wgpu.
#[derive(Debug)]
pub struct WgpuRunner;

impl Runner for WgpuRunner {
    fn run_kernel(&self, arguments: Arguments) -> Result {
        request::run_kernel_command(arguments)
    }

    fn list_devices(&self, arguments: Arguments) -> Result {
        devices::list_devices(arguments)
    }

    fn test_kernel(&self, job: &Job, session: &Session, directory: &Path) -> Result<Vec<Box<dyn OutputImage>>> {
        let mut arguments = Arguments::from_vec(job.test_arguments.iter().map(Into::into).collect());
        let run_options = RunOptions::from_arguments(&mut arguments)?;
        let options = run_options.build_compile_options(&job.command.invocation.options);
        let output = session.compile(Source::path(job.get_input_path()), &options).map_err(RunError::Compile)?;
        let files = InputFiles::with_root(directory);
        let (results, _) = run_options.run_kernel(&output, &files)?;
        results.check_and_save(directory)?;
        Ok(results.collect_unchecked_images()?)
    }
}

fn read_file(files: &dyn Files, path: &str) -> error::Result<Vec<u8>> {
    files.read(&to_native_path(path)).map_err(|error| RunError::Read { path: path.into(), error })
}
