//! The abstract syntax tree. Names are unresolved: `float3(x)` is a call and `T[2]` a subscript until semantic analysis
//! classifies them.

mod modifiers;
mod numeric;
mod operators;

pub use modifiers::Modifiers;
pub use numeric::{Numeric, Scalar, Shape};
pub use operators::{BinaryOp, UnaryOp};

use hlslc_support::{Arena, Id, List, Pool, Span, Symbol};

pub type ExprId = Id<Expr>;
pub type StmtId = Id<Stmt>;
pub type DeclId = Id<Decl>;
pub type TypeId = Id<TypeSpec>;
pub type Exprs = List<ExprId>;

#[derive(Default)]
pub struct Ast {
    pub exprs: Arena<Expr>,
    pub stmts: Arena<Stmt>,
    pub decls: Arena<Decl>,
    pub types: Arena<TypeSpec>,
    pub records: Arena<Record>,
    pub enums: Arena<Enum>,
    pub functions: Arena<Function>,
    pub expr_lists: Pool<ExprId>,
    pub stmt_lists: Pool<StmtId>,
    pub decl_lists: Pool<DeclId>,
    pub declarators: Pool<Declarator>,
    pub parameters: Pool<Parameter>,
    /// The expressions that are enclosed in parentheses, in ascending order.
    pub parenthesized: Vec<ExprId>,
    pub top_level: List<DeclId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// The classification of a name that the parser needs for disambiguation.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NameClass {
    pub is_type: bool,
    pub is_template: bool,
}

impl NameClass {
    pub const VALUE: Self = Self { is_type: false, is_template: false };
    pub const TYPE: Self = Self { is_type: true, is_template: false };

    pub fn union_with(self, other: Self) -> Self {
        Self { is_type: self.is_type || other.is_type, is_template: self.is_template || other.is_template }
    }
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    /// The location of the expression's operator or name.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    Name(Symbol),
    /// `scope::name`, or `::name`.
    Scoped(Option<ExprId>, Symbol),
    /// `name<arguments>`
    Template(ExprId, Exprs),
    /// A type that does not parse as an expression, such as `unorm float`.
    Type(TypeId),
    Number(Symbol),
    Bool(bool),
    /// The value of adjacent string literals.
    String(Symbol),
    This,
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `a = b`, or with an operator `a += b`.
    Assign(Option<BinaryOp>, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    /// The type, which may be an [`Index`](Self::Index) of one, and the operand.
    Cast(ExprId, ExprId),
    Call(ExprId, Exprs),
    Index(ExprId, Option<ExprId>),
    /// The object, and the member's name or path.
    Member(ExprId, ExprId),
    SizeOf(ExprId),
    /// `{ a, b }`
    List(Exprs),
    /// A variable declared as the condition of a statement.
    Declaration(DeclId),
    /// The omitted size in `[]`, or the name of an unnamed parameter.
    Missing,
}

#[derive(Clone, Copy)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum StmtKind {
    Empty,
    Expr(ExprId),
    Decl(DeclId),
    Block(List<StmtId>),
    /// Each attribute is a name or a call.
    Attributed(Exprs, StmtId),
    If(ExprId, StmtId, Option<StmtId>),
    For {
        init: StmtId,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    While(ExprId, StmtId),
    DoWhile(StmtId, ExprId),
    Switch(ExprId, StmtId),
    /// A label; `None` is `default`.
    Case(Option<ExprId>),
    Break,
    Continue,
    Discard,
    Return(Option<ExprId>),
}

/// The declaration specifiers that precede the declarators.
#[derive(Clone, Copy)]
pub struct TypeSpec {
    pub modifiers: Modifiers,
    pub attributes: Exprs,
    pub base: TypeBase,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum TypeBase {
    Named(ExprId),
    Record(Id<Record>),
    Enum(Id<Enum>),
    /// `__decltype(expression)`
    Decltype(ExprId),
}

/// A declared name with its array dimensions, annotations and initializer.
#[derive(Clone, Copy)]
pub struct Declarator {
    /// A name, a path, or [`ExprKind::Missing`].
    pub name: ExprId,
    pub dimensions: Exprs,
    /// The annotation after each `:`: a semantic, `register(…)`, `packoffset(…)`, a payload access qualifier or a bit
    /// width.
    pub annotations: Exprs,
    pub initializer: Option<ExprId>,
}

/// A parameter of a function or a template.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// `None` for `typename`.
    pub ty: Option<TypeId>,
    pub declarator: Declarator,
}

#[derive(Clone, Copy)]
pub struct Function {
    pub result: TypeId,
    pub declarator: Declarator,
    pub parameters: List<Parameter>,
    pub is_const: bool,
    pub body: Option<StmtId>,
    /// The closing brace.
    pub end: Span,
}

#[derive(Clone, Copy)]
pub struct Record {
    pub name: Option<ExprId>,
    pub is_interface: bool,
    pub is_class: bool,
    pub attributes: Exprs,
    pub bases: Exprs,
    pub members: Option<List<DeclId>>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Enum {
    pub name: Option<ExprId>,
    pub is_scoped: bool,
    pub underlying: Option<TypeId>,
    pub values: Option<List<Declarator>>,
}

#[derive(Clone, Copy)]
pub struct Decl {
    pub kind: DeclKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum DeclKind {
    Empty,
    /// Variables, members or typedefs. An empty declarator list declares only the type.
    Variables(TypeId, List<Declarator>),
    Function(Id<Function>),
    /// A `cbuffer`, or with `is_texture` a `tbuffer`.
    Buffer {
        name: Symbol,
        is_texture: bool,
        attributes: Exprs,
        annotations: Exprs,
        members: List<DeclId>,
    },
    Namespace(Symbol, List<DeclId>),
    Template(List<Parameter>, DeclId),
    /// `template float f<float>(float);`
    InstantiateFunction(Id<Function>),
    /// `template struct S<int>;`
    InstantiateRecord(ExprId),
    /// `using name attributes = type;`
    Alias(Symbol, ExprId, Exprs),
    Using(ExprId),
    UsingNamespace(ExprId),
    StaticAssert(Exprs),
}

impl Ast {
    /// Returns the last segment of `path`, without template arguments.
    pub fn get_unqualified_name(&self, mut path: ExprId) -> Name {
        loop {
            let Expr { kind, span } = self.exprs[path];
            match kind {
                ExprKind::Name(symbol) | ExprKind::Scoped(_, symbol) => return Name { symbol, span },
                ExprKind::Template(name, _) => path = name,
                _ => return Name { symbol: Symbol::default(), span },
            }
        }
    }

    pub fn is_parenthesized(&self, expr: ExprId) -> bool {
        self.parenthesized.binary_search_by_key(&expr.index(), |other| other.index()).is_ok()
    }

    /// Splits the attribute or annotation `expr` into its path and its arguments.
    pub fn as_call(&self, expr: ExprId) -> (ExprId, &[ExprId]) {
        match self.exprs[expr].kind {
            ExprKind::Call(callee, arguments) => (callee, &self.expr_lists[arguments]),
            _ => (expr, &[]),
        }
    }
}
