//! Semantic analysis: name resolution, type checking and template instantiation. Converts the AST into a typed
//! [`Program`].

mod attribute;
mod check;
mod constant;
mod entry;
mod extent;
pub mod index;
mod ir_types;
mod lint;
mod mangle;
mod options;
mod program;
mod recursion;
mod tree;
mod types;

pub use attribute::{Annotations, Argument, Attribute, AttributeKind, PayloadAccess, Register, get_u32_argument};
pub use check::{classify_name, collect_built_in_names, iter_attribute_names};
pub use constant::to_ir_scalar;
pub use entry::{
    CheckedEntryPoint, DefaultLinkage, EntryOptions, EntryParameter, InterfaceNode, ParameterBinding, Root,
    SignatureElement, StageFunction, check_roots,
};
pub use hlslc_ast::{BinaryOp, Modifiers, Name, Numeric, Scalar, Shape};
pub use ir_types::{get_norm, lower_numeric, lower_scalar};
pub use mangle::mangle_function;
pub use options::Options;
pub use program::*;
pub use tree::{Components, Expr, ExprId, ExprKind, Hint, Stmt, StmtId, StmtKind};
pub use types::{Object, SpirvType, Transient, Type, TypeKind, Types};

use hlslc_ast::Ast;
use hlslc_support::{Diagnostics, Names, Span, Symbol};

/// Checks a translation unit. `matrix_packing` returns whether `#pragma pack_matrix` selects row-major matrices at a
/// source location.
pub fn check_translation_unit(
    ast: &Ast,
    names: &mut Names,
    matrix_packing: &dyn Fn(Span) -> Option<bool>,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Program {
    check::Checker::new(ast, names, matrix_packing, options, diagnostics).check_translation_unit()
}

/// Like [`check_translation_unit`], and also builds the reference index. The index lists the names that are valid in
/// place of the identifier `completion_marker`. The program includes uninstantiated templates, so it must not be
/// lowered.
pub fn index_translation_unit(
    ast: &Ast,
    names: &mut Names,
    matrix_packing: &dyn Fn(Span) -> Option<bool>,
    options: &Options,
    completion_marker: Option<Symbol>,
    diagnostics: &mut Diagnostics,
) -> (Program, index::ReferenceIndex) {
    check::Checker::new(ast, names, matrix_packing, options, diagnostics).index_translation_unit(completion_marker)
}
