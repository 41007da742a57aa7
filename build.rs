//! Sets linker arguments that minimize the startup time of the `hlslc` executable.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The shared libraries that the standard library links, and the static archives that replace each of them.
const LIBRARIES: [(&str, &[&str]); 3] =
    [("libc.so", &["libc.a", "libgcc_eh.a", "libgcc.a"]), ("libm.so", &["libm.a"]), ("libgcc_s.so", &["libgcc_eh.a"])];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // Respect a user-specified linker or link mode. Not every linker supports linker scripts.
    let has_custom_linking = env::var_os("RUSTC_LINKER").is_some()
        || ["link", "crt-static", "sanitizer"].iter().any(|word| flags.contains(word));
    if target("OS") != "linux"
        || target("ENV") != "gnu"
        || has_custom_linking
        || env::var_os("CARGO_FEATURE_CLI").is_none()
    {
        return;
    }
    // A position-independent executable must relocate every pointer in its static tables at startup.
    add_link_argument("-no-pie");
    // Cargo cannot link a single binary statically, so linker scripts named after the shared libraries shadow them.
    if let Some(directory) = write_linker_scripts() {
        add_link_argument("-static");
        add_link_argument(&format!("-L{}", directory.display()));
    }
}

fn add_link_argument(argument: &str) {
    println!("cargo::rustc-link-arg-bin=hlslc={argument}");
}

/// Writes a linker script for each of [`LIBRARIES`] and returns their directory, or `None` if an archive is missing.
fn write_linker_scripts() -> Option<PathBuf> {
    let directory = PathBuf::from(env::var_os("OUT_DIR")?);
    for (shared, archives) in LIBRARIES {
        let paths =
            archives.iter().map(|name| Some(format!("\"{}\"", find_archive(name)?))).collect::<Option<Vec<_>>>()?;
        std::fs::write(directory.join(shared), format!("GROUP({})\n", paths.join(" "))).ok()?;
    }
    Some(directory)
}

fn find_archive(archive: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={archive}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim_end().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}
