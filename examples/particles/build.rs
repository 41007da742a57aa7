//! Compiles the kernel to WGSL and generates Rust host structs for it.

fn main() {
    hlslc::host::Build::new().shader("step", "step.hlsl", "-T cs_6_0 -spirv --emit wgsl");
}
