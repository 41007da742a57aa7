//! Simplified HLSL type representation for intrinsic overload resolution.

use crate::Object;
use hlslc_ast::{Scalar, Shape};

/// Namespace of a built-in name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    /// The global namespace.
    Global,
    /// `vk::`, which exists for SPIR-V only.
    Vk,
    /// `dx::`, which exists for DXIL only.
    Dx,
    /// The static methods of `dx::HitObject`.
    HitObject,
}

/// Type of an argument or of an object's elements. An enum is represented by its underlying type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Numeric(Scalar, Shape),
    Object(Object),
    String,
    /// The built-in `RayDesc` struct.
    RayDesc,
    /// Any other struct.
    Struct,
    /// An array, `void`, or an absent type.
    Other,
}

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResolvedType {
    Void,
    /// A concrete numeric type; never a literal type.
    Numeric(Scalar, Shape),
    /// The type of the argument at this index.
    Argument(usize),
    /// The object's first template argument.
    Element,
    /// The call's explicit template argument.
    Template,
    /// This object type, instantiated with the receiver's template argument if it is a template.
    Object(Object),
    /// `vk::BufferPointer` with the call's template arguments. The alignment defaults to the argument's alignment.
    BufferPointer,
}

/// Parameter passing mode. All modes except `In` and `Address` require a modifiable lvalue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    /// Written, then converted to the argument's type.
    Out,
    /// Copied in and out.
    InOut,
    /// Passed by reference without conversion; used for the destination of an atomic.
    Reference,
    /// Passed by read-only pointer: the argument's address if it is an lvalue, otherwise a temporary copy.
    Address,
}
