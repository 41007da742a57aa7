//! The library API, and the outputs that a file test cannot check as text.

mod build_script;
mod compiler;
mod container;
mod diagnostics;
mod host_structs;
mod limits;
mod link;
mod options;
mod reflection;
mod spirv_debug;
mod stage_interfaces;
mod textures;
mod wgpu;
