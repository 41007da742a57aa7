//! Writes the IR as a SPIR-V module.
//!
//! Each root function is emitted in a single pass. Types, constants and variables are declared on first use, together
//! with their capabilities and extensions, so a module has no unused declarations.

mod binary;
mod bindings;
mod built_ins;
mod code;
mod debug;
mod disassemble;
mod entry;
mod features;
mod formats;
mod headers;
mod interface;
mod locations;
mod memory;
mod modes;
mod module_writer;
mod options;
mod output;
mod packing;
mod resources;
mod types;
mod variables;

pub use disassemble::disassemble;
pub use features::list_extension_names;
pub use headers::find_builtin_header;
pub use options::{BufferLayout, DebugInfo, Options, RegisterBinding, Shift, Slot, TargetEnv};
pub use output::{Binding, Location, Output};

use hlslc_ir::Module;
use hlslc_support::{Diagnostics, Result, SourceMap};

/// Emits an optimized IR module as SPIR-V.
pub fn emit_module(module: &mut Module, options: &Options, sources: &SourceMap, _: &mut Diagnostics) -> Result<Output> {
    module_writer::ModuleWriter::new(module, options, sources).emit_module()
}

/// Assigns the bindings and locations of `module` as [`emit_module`] does, but emits no code. The counters that get a
/// binding are those that the entry points update.
pub fn assign_interface(module: &Module, options: &Options, sources: &SourceMap) -> Result<Output> {
    module_writer::ModuleWriter::new(module, options, sources).assign_interface()
}
