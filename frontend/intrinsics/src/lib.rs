//! HLSL built-ins: intrinsic functions, object types and their methods, constants and structs.
//!
//! Each [`IntrinsicOverload`] in the static table has a name, a signature pattern and an IR lowering. The type checker
//! finds candidates with [`find_function_overloads`] or [`find_method_overloads`] and selects an overload with
//! [`resolve_overload`]. Lowering then calls [`expand_intrinsic`].

mod constants;
mod expand;
mod objects;
mod pattern;
mod properties;
mod resolve;
mod table;
mod term;
mod types;

pub use constants::{BuiltInStruct, CONSTANTS, ENUMS, STRUCTS, SUBOBJECTS, StructId, find_constant};
pub use expand::{Invocation, expand_intrinsic};
pub use objects::{Access, Dimension, Object, ObjectInfo, ObjectKind, Template};
pub use properties::{ConstantFolding, IntrinsicEffects, IntrinsicId};
pub use resolve::{Argument, CallSite, Mismatch, Parameter, ResolvedOverload, format_signature, resolve_overload};
pub use table::{
    Category, Intrinsic, IntrinsicOverload, MIPS, SAMPLE, SUBSCRIPT, find_function_overloads, find_method_overloads,
    iter_function_names, iter_method_names,
};
pub use types::{Direction, Namespace, ResolvedType, Type};
