//! The `hlslc` command: a thin layer over the library.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

/// Bypasses the Rust runtime's initialization, which reads `/proc/self/maps` to set up its stack overflow handler. That
/// costs 5% of a small compile, and the compile runs on a separate stack anyway.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[allow(unsafe_code, reason = "this is the C entry point, and no other symbol is named main")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    (std::panic::catch_unwind(|| hlslc_cli::main(None)).ok() != Some(std::process::ExitCode::SUCCESS)).into()
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    hlslc_cli::main(None)
}
