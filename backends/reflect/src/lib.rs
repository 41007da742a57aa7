//! Shader reflection with one model for both targets, available as Rust types, as JSON, and as Rust or C++ structs
//! whose memory layout matches the shader's.

#![warn(missing_debug_implementations)]

mod build;
mod host;
mod interface;
mod layout;
mod model;
mod vertex;

pub use build::{Assignments, Placement, ReflectError, reflect_module};
pub use host::{RustModule, format_rust_modules};
pub use interface::{InterfaceMismatch, StageElement, check_stage_interface};
pub use layout::*;
pub use model::*;
pub use vertex::{VertexAttribute, VertexLayout};
