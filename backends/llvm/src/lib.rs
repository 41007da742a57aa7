//! The subset of LLVM 3.7 that DXIL uses: an in-memory module with a bitcode reader, and bitcode and assembly writers.
//!
//! Values are handles. The writers number the values and omit unreferenced constants, declarations and metadata.

mod bitcode;
mod body;
mod metadata;
mod metadata_view;
mod module;
mod numbering;
mod opcode;
mod text;
mod types;
mod value;

pub use bitcode::ReadError;
pub use body::{Block, Body, Instruction, InstructionFlags};
pub use metadata::{Attachment, DebugKind, Field, Location, Metadata, MetadataId};
pub use metadata_view::MetadataView;
pub use module::{Attributes, Constant, Function, FunctionId, Global, GlobalId, Linkage, Module, StringAttribute};
pub use numbering::Contents;
pub use opcode::{AtomicOp, BinaryOp, CastOp, Op, Predicate};
pub use types::{Type, TypeId, Types};
pub use value::{Value, ValueKind};
