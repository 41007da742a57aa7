//! The reference index: for each name in the source, its declaration and its meaning. It is built only on request.

use crate::{BufferId, ExprId, FunctionId, GlobalId, LocalId, Name, RecordId, Type};
use hlslc_intrinsics::{Namespace, Object};
use hlslc_support::{Map, Span, Symbol};
use std::rc::Rc;

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Referent {
    Local(LocalId),
    Global(GlobalId),
    Field(RecordId, u32),
    /// The type and bit pattern of an enumerator, a non-type template argument or a `const` scalar.
    Constant(Type, u64),
    Function(FunctionId),
    /// A function template, or a function whose signature has an error.
    UnresolvedFunction,
    Type(Type),
    /// A struct, alias or variable template, a built-in template, or a template parameter without an argument.
    UnresolvedType,
    /// A variable whose type depends on a template parameter or has an error.
    UnresolvedVariable,
    Namespace,
    Buffer(BufferId),
    Intrinsic(Namespace),
    /// A method of a built-in object type.
    Method(Object),
    /// An intrinsic or a built-in method, with the resolved call.
    IntrinsicCall(ExprId),
    /// A swizzle, with its result type.
    Swizzle(Type),
}

/// The role of a name. Where a name has several references, the smallest role is the most specific.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Declaration,
    Use,
    /// A member of the overload set that the name denotes before overload resolution.
    Candidate,
}

#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub name: Name,
    /// The span of the name in the entity's first declaration, or [`Span::NONE`] for a built-in.
    pub declaration: Span,
    pub referent: Referent,
    pub role: Role,
}

/// What precedes a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameContext {
    Unqualified,
    /// The name before `::`.
    Qualified(Symbol),
    /// The type of the object before `.`.
    Member(Type),
}

/// The declared names that are valid in place of the completion marker.
pub struct CompletionCandidates {
    pub context: NameContext,
    /// Innermost scope first.
    pub entries: Vec<(Symbol, Referent)>,
}

#[derive(Default)]
pub struct ReferenceIndex {
    /// In checking order. A name in a template has references for each instantiation.
    pub references: Vec<Reference>,
    /// The type and components of each numeric `const` variable with a constant initializer, keyed by its declaration.
    pub constant_values: Map<Span, (Type, Rc<[u64]>)>,
    /// `None` unless the checker reached the completion marker.
    pub completion: Option<CompletionCandidates>,
}
