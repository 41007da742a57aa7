//! The Rust tests of the `hlslc` package, in one binary so that the compiler and wgpu are linked once.

mod api;
mod cli;
pub mod common;
mod differential;
mod fuzz;
mod lsp;
