//! The `hlslc-run` executable: `hlslc` linked with wgpu. `hlslc` delegates the commands that require a GPU to it.

fn main() -> std::process::ExitCode {
    hlslc_cli::main(Some(&hlslc_gpu::commands::WgpuRunner))
}
