//! `hlslc devices`: lists the adapters that can run kernels.

use std::process::ExitCode;

use super::error::RunError;
use crate::{Error, enumerate_adapters, wgpu::Features};

use hlslc_cli as cli;

const FEATURES: [(Features, &str); 7] = [
    (Features::PASSTHROUGH_SHADERS, "pass-through"),
    (Features::SUBGROUP, "waves"),
    (Features::SHADER_F16, "half"),
    (Features::SHADER_F64, "double"),
    (Features::SHADER_INT64, "int64"),
    (Features::EXPERIMENTAL_MESH_SHADER, "mesh shaders"),
    (Features::EXPERIMENTAL_RAY_QUERY, "ray queries"),
];

const USAGE: &str = "Lists the GPU adapters and their features, starting with the default.\n\nUsage: hlslc devices\n";

pub fn list_devices(mut arguments: pico_args::Arguments) -> cli::Result {
    if cli::handle_help_option(&mut arguments, USAGE)? {
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(argument) = arguments.finish().into_iter().next() {
        return Err(RunError::UnexpectedArgument(argument).into());
    }
    let adapters = enumerate_adapters();
    if adapters.is_empty() {
        return Err(RunError::Gpu(Error::NoAdapter).into());
    }
    for adapter in adapters {
        let info = adapter.get_info();
        let features: Vec<_> =
            FEATURES.iter().filter(|row| adapter.features().contains(row.0)).map(|row| row.1).collect();
        let driver = format!("{:?}, {:?}, {} {}", info.device_type, info.backend, info.driver, info.driver_info);
        cli::print_output(format!("{}\n  {driver}\n  {}\n", info.name, features.join(", ")))?;
    }
    Ok(ExitCode::SUCCESS)
}
