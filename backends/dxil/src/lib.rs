//! The DXIL back end: lowers optimized IR to an LLVM 3.7 module and writes that module as a signed container.
//!
//! `translate` traverses each root function once and scalarizes it through `builder`, and `bindings` assigns registers
//! to the live resources. `validate` rejects what the DXIL validator would reject. `describe` builds the `DxilModule`,
//! from which `metadata` and `container` are written. `read` recovers that description from a container, and `link`
//! combines libraries that have been read.

mod bindings;
mod builder;
mod container;
mod debug;
mod describe;
mod kinds;
mod link;
mod metadata;
mod module;
mod operations;
mod options;
mod read;
mod signature;
mod translate;
mod types;
mod validate;

pub use container::{Binding, Location, Output, extract_reflection, extract_root_signature, read_debug_name};
pub use describe::compile_root_signature;
pub use hlslc_container::Container;
pub use hlslc_container::root_signature::Version as RootSignatureVersion;
pub use link::{Library, LinkError, LinkOptions, link};
pub use metadata::{field_tag, index_struct_annotations};
pub use options::{ContainerOptions, DebugOptions, Denormals, Options};
pub use read::{ReadError, disassemble, is_dxil, read_container_or_pdb, read_llvm_module, verify_root_signature};

use hlslc_ir as ir;
use hlslc_support::{Diagnostics, Result, SourceMap};

/// Compiles an optimized module to a signed container.
pub fn emit(module: &mut ir::Module, options: &Options, sources: &SourceMap, _: &mut Diagnostics) -> Result<Output> {
    let lowered = translate::translate_module(module, options)?;
    validate::validate_buffer_layouts(module)?;
    describe::write_lowered_module(module, lowered, options, sources)
}
