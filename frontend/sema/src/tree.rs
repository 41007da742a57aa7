//! Typed expressions and statements. Every conversion is an explicit node, and no node reachable from a function has a
//! literal type.

use crate::{FunctionId, GlobalId, LocalId, Type};
use hlslc_ast::BinaryOp;
use hlslc_intrinsics::Intrinsic;
use hlslc_support::{Id, List, Span, Symbol};

pub type ExprId = Id<Expr>;
pub type StmtId = Id<Stmt>;

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

/// Lvalue-to-rvalue conversion is implicit. A `Field`, `Index` or `Swizzle` of an lvalue is an lvalue.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// The bit pattern of a scalar at the width of its type, zero-extended. Minimum-precision types and `WideHalf` use
    /// 32 bits.
    Constant(u64),
    /// A string literal, used as the format string of `printf`.
    String(Symbol),
    Local(LocalId),
    Global(GlobalId),
    /// The implicit object of a method, as an lvalue.
    This,
    /// A field access, by index into [`Record::fields`](crate::Record). A base struct is also a field.
    Field(ExprId, u32),
    /// An element of an array or vector, or a row of a matrix. The index is an integer scalar of any type.
    Index(ExprId, ExprId),
    /// Selects components of a scalar, vector or matrix to form any numeric shape: swizzles, splats and truncations.
    Swizzle(ExprId, Components),
    /// Dereferences a `ConstantBuffer<T>` or `TextureBuffer<T>` to its `T`.
    BufferContents(ExprId),
    /// `ResourceDescriptorHeap[index]` or `SamplerDescriptorHeap[index]`, with the resource type of its destination.
    HeapEntry(ExprId),
    /// Converts the scalar type and preserves the shape. Either type may be an enum, and both types may have the same
    /// representation.
    Convert(ExprId),
    /// A constructor, initializer list or flat cast. The operands are flattened to leaves (scalars, with matrices in
    /// row-major order, and objects), and each leaf is converted to the next leaf of the result. Excess leaves are
    /// dropped. `RayQuery<flags>()` has no operands and creates a new query.
    Construct(List<ExprId>),
    /// A struct or array with every scalar leaf converted from the scalar operand. Object leaves remain uninitialized.
    AggregateSplat(ExprId),
    Negate(ExprId),
    /// `!` on booleans, and `~` on integers.
    Not(ExprId),
    /// Both operands have the same type, even for shifts. Both are always evaluated, even for `&&` and `||`.
    Binary(BinaryOp, ExprId, ExprId),
    /// A scalar condition and two operands, of which only the selected operand is evaluated. Also represents
    /// short-circuiting `&&` and `||`.
    Conditional(ExprId, ExprId, ExprId),
    /// A condition that is scalar or has the result's shape, and two operands that are both evaluated.
    Select(ExprId, ExprId, ExprId),
    /// An lvalue and a value of the same type. The value is evaluated first and is the result.
    Assign(ExprId, ExprId),
    /// `target op= operand`, `++` and `--`. `operand` has the shape of `target` and is evaluated first. The old value
    /// is converted to the type of `operand`, and the result is converted back to the type of `target`.
    Update {
        op: BinaryOp,
        target: ExprId,
        operand: ExprId,
        returns_old_value: bool,
    },
    /// Evaluates both operands and returns the second.
    Comma(ExprId, ExprId),
    /// Evaluates the operand and discards the result, for a cast to `void`.
    Ignore(ExprId),
    /// A call with one argument per parameter, preceded by the object (possibly an rvalue) if the function has `this`.
    /// The argument of an `out` or `inout` parameter is an lvalue of the parameter type, or a `ConvertedOutArgument`.
    Call(FunctionId, List<ExprId>),
    /// Like `Call`. Each argument has the type of the resolved parameter, and the object of a method comes first.
    /// Object subscripts are also methods; the category of the intrinsic determines whether the result is an lvalue.
    Intrinsic(Intrinsic, List<ExprId>),
    /// An `out` or `inout` argument whose type differs from the parameter type, which is the type of this node.
    /// `copy_in` converts the value of `lvalue` and `copy_out` converts the value of the parameter; in both,
    /// `Placeholder` represents the source value.
    ConvertedOutArgument {
        lvalue: ExprId,
        copy_in: Option<ExprId>,
        copy_out: ExprId,
    },
    Placeholder,
}

/// The operand component index for each result component. Both are in row-major order. Sixteen indices are stored: a
/// longer result is either the identity or a splat.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Components(u64);

impl Components {
    pub(crate) const IDENTITY: Self = Self(0xfedc_ba98_7654_3210);

    pub fn new(indices: impl IntoIterator<Item = u32>) -> Self {
        Self(
            indices
                .into_iter()
                .take(16)
                .enumerate()
                .map(|(index, component)| u64::from(component) << (4 * index))
                .sum(),
        )
    }

    pub fn get(self, index: u32) -> u32 {
        if self == Self::IDENTITY { index } else { (self.0 >> (4 * index.min(15)) & 15) as u32 }
    }

    /// Iterates over the first `count` indices, where `count` is the component count of the result type.
    pub fn iter_indices(self, count: u32) -> impl Iterator<Item = u32> + Clone {
        (0..count).map(move |index| self.get(index))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// A statement kind. All conditions are `bool` scalars.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Expr(ExprId),
    /// Declares a local, with an initializer of its type or uninitialized.
    Declare(LocalId, Option<ExprId>),
    /// Declares a `static` local. Its initializer runs the first time control reaches this statement.
    DeclareStatic(GlobalId),
    Block(List<StmtId>),
    /// An `else if` chain is nested in `else_branch` and can be very deep.
    If {
        condition: ExprId,
        then_branch: StmtId,
        else_branch: Option<StmtId>,
        hint: Hint,
    },
    /// `continue` jumps to `step` and then to `condition`. `is_pre_test` is false only for `do` loops.
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
        is_pre_test: bool,
        hint: Hint,
    },
    /// `selector` is a 32-bit or 64-bit integer. Labels are direct children of `body`, and control falls through
    /// labels.
    Switch {
        selector: ExprId,
        body: List<StmtId>,
        hint: Hint,
    },
    /// A case label, with its value encoded in the selector's type. `None` is `default`.
    Case(Option<u64>),
    Break,
    Continue,
    Discard,
    /// The value has the function's return type, which may be `void`.
    Return(Option<ExprId>),
}

/// The control flow attribute of a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Hint {
    #[default]
    None,
    Branch,
    Flatten,
    ForceCase,
    Call,
    Loop,
    FastOpt,
    /// `[unroll]`, with the maximum iteration count if specified.
    Unroll(Option<u32>),
}
