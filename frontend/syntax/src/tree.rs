//! AST construction helpers for the grammar actions.

use crate::classify::Terminal;
use crate::names::NameTable;
use hlslc_ast::{
    Ast, BinaryOp, Decl, DeclId, DeclKind, Declarator, Expr, ExprId, ExprKind, Exprs, Modifiers, NameClass, Parameter,
    Record, Stmt, StmtId, StmtKind, TypeBase, TypeId, TypeSpec, UnaryOp,
};
use hlslc_preprocess::Kind;
use hlslc_support::{Arena, List, Pool, Span, sym};
use std::cell::RefCell;

/// An operator whose right operand has not been parsed yet.
#[derive(Clone, Copy)]
pub enum PendingOperator {
    Prefix(Terminal),
    Cast(ExprId, Span),
    Infix(ExprId, Terminal),
    Conditional(ExprId, ExprId, Span),
}

/// Modifiers and attributes. `attributes` is the start mark of an unfinished list in `Ast::expr_lists`.
#[derive(Clone, Copy)]
pub struct Specifiers {
    pub modifiers: Modifiers,
    pub attributes: u32,
}

pub struct AstBuilder<'a> {
    pub ast: Ast,
    declared: &'a RefCell<NameTable>,
    operator_stack: Vec<PendingOperator>,
}

/// Maps a binary or compound assignment token to its `BinaryOp`.
fn get_binary_operator(kind: Kind) -> Option<BinaryOp> {
    Some(match kind {
        Kind::Plus | Kind::PlusEqual => BinaryOp::Add,
        Kind::Minus | Kind::MinusEqual => BinaryOp::Subtract,
        Kind::Star | Kind::StarEqual => BinaryOp::Multiply,
        Kind::Slash | Kind::SlashEqual => BinaryOp::Divide,
        Kind::Percent | Kind::PercentEqual => BinaryOp::Remainder,
        Kind::ShiftLeft | Kind::ShiftLeftEqual => BinaryOp::ShiftLeft,
        Kind::ShiftRight | Kind::ShiftRightEqual => BinaryOp::ShiftRight,
        Kind::Amp | Kind::AmpEqual => BinaryOp::BitAnd,
        Kind::Pipe | Kind::PipeEqual => BinaryOp::BitOr,
        Kind::Caret | Kind::CaretEqual => BinaryOp::BitXor,
        Kind::Less => BinaryOp::Less,
        Kind::Greater => BinaryOp::Greater,
        Kind::LessEqual => BinaryOp::LessEqual,
        Kind::GreaterEqual => BinaryOp::GreaterEqual,
        Kind::EqualEqual => BinaryOp::Equal,
        Kind::BangEqual => BinaryOp::NotEqual,
        Kind::AmpAmp => BinaryOp::And,
        Kind::PipePipe => BinaryOp::Or,
        _ => return None,
    })
}

impl PendingOperator {
    /// Returns the operator precedence; 0 for assignments and `?:`.
    fn get_precedence(self) -> u8 {
        match self {
            Self::Prefix(_) | Self::Cast(..) => u8::MAX,
            Self::Infix(_, operator) => operator.kind.get_precedence().unwrap_or(0),
            Self::Conditional(..) => 0,
        }
    }
}

impl<'a> AstBuilder<'a> {
    pub fn new(declared: &'a RefCell<NameTable>, token_count: usize) -> Self {
        // Capacities slightly exceed the ratios measured on real shaders, to avoid reallocation.
        let exprs = Arena::with_capacity(token_count * 3 / 4);
        let stmts = Arena::with_capacity(token_count / 9);
        let expr_lists = Pool::with_capacity(token_count / 8);
        let declarators = Pool::with_capacity(token_count / 16);
        let types = Arena::with_capacity(token_count / 10);
        let decls = Arena::with_capacity(token_count / 12);
        let ast = Ast { exprs, stmts, expr_lists, declarators, types, decls, ..Ast::default() };
        Self { ast, declared, operator_stack: Vec::new() }
    }

    #[inline]
    pub fn add_expr(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.ast.exprs.add(Expr { kind, span })
    }

    #[inline]
    pub fn add_stmt(&mut self, kind: StmtKind, span: Span) -> StmtId {
        self.ast.stmts.add(Stmt { kind, span })
    }

    #[inline]
    pub fn add_decl(&mut self, kind: DeclKind, span: Span) -> DeclId {
        self.ast.decls.add(Decl { kind, span })
    }

    pub fn get_expr_span(&self, expr: ExprId) -> Span {
        self.ast.exprs[expr].span
    }

    pub fn finish_expr_list(&mut self, mark: Option<u32>) -> Exprs {
        mark.map_or(List::EMPTY, |mark| self.ast.expr_lists.finish_list(mark))
    }

    // An operator chain is identified by the length of `operator_stack` at the start of the chain.

    pub fn begin_chain(&self) -> u32 {
        self.operator_stack.len() as u32
    }

    pub fn push_operator(&mut self, chain: u32, operator: PendingOperator) -> u32 {
        self.operator_stack.push(operator);
        chain
    }

    #[inline]
    pub fn push_infix(&mut self, chain: u32, operand: ExprId, operator: Terminal) -> u32 {
        // Operators with precedence 0 are right-associative.
        let left = self.reduce_operators(chain, operand, operator.kind.get_precedence().unwrap_or(1));
        self.push_operator(chain, PendingOperator::Infix(left, operator))
    }

    pub fn push_conditional(&mut self, chain: u32, operand: ExprId, then_value: ExprId, span: Span) -> u32 {
        let condition = self.reduce_operators(chain, operand, 1);
        self.push_operator(chain, PendingOperator::Conditional(condition, then_value, span))
    }

    /// Reduces the pending operators of `chain` whose precedence is at least `min_precedence`.
    pub fn reduce_operators(&mut self, chain: u32, mut right: ExprId, min_precedence: u8) -> ExprId {
        while self.operator_stack.len() > chain as usize
            && let Some(operator) = self.operator_stack.pop_if(|pending| pending.get_precedence() >= min_precedence)
        {
            right = match operator {
                PendingOperator::Prefix(operator) => self.build_unary(operator, right),
                PendingOperator::Cast(ty, span) => self.add_expr(ExprKind::Cast(ty, right), span),
                PendingOperator::Infix(left, operator) => self.build_binary(left, operator, right),
                PendingOperator::Conditional(condition, then_value, span) => {
                    self.add_expr(ExprKind::Conditional(condition, then_value, right), span)
                }
            };
        }
        right
    }

    fn build_unary(&mut self, operator: Terminal, operand: ExprId) -> ExprId {
        let op = match operator.kind {
            Kind::Plus => UnaryOp::Plus,
            Kind::Minus => UnaryOp::Negate,
            Kind::Bang => UnaryOp::Not,
            Kind::Tilde => UnaryOp::Complement,
            Kind::PlusPlus => UnaryOp::PreIncrement,
            Kind::MinusMinus => UnaryOp::PreDecrement,
            _ => return self.add_expr(ExprKind::SizeOf(operand), operator.span),
        };
        self.add_expr(ExprKind::Unary(op, operand), operator.span)
    }

    pub fn build_postfix(&mut self, operand: ExprId, operator: Terminal) -> ExprId {
        let op = if operator.kind == Kind::PlusPlus { UnaryOp::PostIncrement } else { UnaryOp::PostDecrement };
        self.add_expr(ExprKind::Unary(op, operand), operator.span)
    }

    pub fn build_binary(&mut self, left: ExprId, operator: Terminal, right: ExprId) -> ExprId {
        let kind = match (get_binary_operator(operator.kind), operator.kind.get_precedence()) {
            (Some(op), Some(_)) => ExprKind::Binary(op, left, right),
            (op, _) => ExprKind::Assign(op, left, right),
        };
        self.add_expr(kind, operator.span)
    }

    pub fn begin_specifiers(&self) -> Specifiers {
        Specifiers { modifiers: Modifiers::empty(), attributes: self.ast.expr_lists.begin_list() }
    }

    pub fn add_modifier(&self, specifiers: Specifiers, keyword: Terminal) -> Specifiers {
        Specifiers {
            modifiers: specifiers.modifiers | Modifiers::from_keyword(keyword.text).unwrap_or_default(),
            ..specifiers
        }
    }

    pub fn add_type(&mut self, specifiers: Specifiers, base: TypeBase, span: Span) -> TypeId {
        let attributes = self.ast.expr_lists.finish_list(specifiers.attributes);
        self.ast.types.add(TypeSpec { modifiers: specifiers.modifiers, attributes, base, span })
    }

    pub fn add_trailing_modifier(&mut self, ty: TypeId, keyword: Terminal) -> TypeId {
        self.ast.types[ty].modifiers |= Modifiers::from_keyword(keyword.text).unwrap_or_default();
        ty
    }

    pub fn add_type_expr(&mut self, ty: TypeId) -> ExprId {
        self.add_expr(ExprKind::Type(ty), self.ast.types[ty].span)
    }

    /// Registers `name` in the classifier's name table.
    pub fn declare_name(&mut self, name: ExprId, class: NameClass, is_overloadable: bool) {
        let mut declared = self.declared.borrow_mut();
        match self.ast.exprs[name].kind {
            ExprKind::Name(name) => declared.declare_name(name, class, is_overloadable),
            _ => declared.after_template_head = false,
        }
    }

    pub fn add_variable(&mut self, ty: TypeId, declarator: Declarator) -> u32 {
        let is_type = self.ast.types[ty].modifiers.contains(Modifiers::TYPEDEF);
        self.declare_name(declarator.name, NameClass { is_type, is_template: false }, false);
        self.ast.declarators.push(declarator)
    }

    pub fn finish_variables(&mut self, ty: TypeId, mark: u32) -> DeclId {
        let declarators = self.ast.declarators.finish_list(mark);
        self.add_decl(DeclKind::Variables(ty, declarators), self.ast.types[ty].span)
    }

    pub fn add_parameter(&mut self, ty: Option<TypeId>, declarator: Declarator) -> u32 {
        let class = if ty.is_some() { NameClass::VALUE } else { NameClass::TYPE };
        self.declared.borrow_mut().declare_parameter(self.ast.get_unqualified_name(declarator.name).symbol, class);
        self.ast.parameters.push(Parameter { ty, declarator })
    }

    /// Adds a template template parameter. Its nested parameter list is discarded.
    pub fn add_template_template_parameter(&mut self, declarator: Declarator) -> u32 {
        let mut declared = self.declared.borrow_mut();
        declared.after_template_head = false;
        declared.declare_parameter(
            self.ast.get_unqualified_name(declarator.name).symbol,
            NameClass { is_type: true, is_template: true },
        );
        self.ast.parameters.push(Parameter { ty: None, declarator })
    }

    /// Builds a declarator that has only an optional `name` and `initializer`.
    pub fn build_simple_declarator(
        &mut self,
        name: Option<Terminal>,
        span: Span,
        initializer: Option<ExprId>,
    ) -> Declarator {
        let name = match name {
            Some(name) => self.add_expr(ExprKind::Name(name.text), name.span),
            None => self.add_expr(ExprKind::Missing, span),
        };
        Declarator { name, dimensions: List::EMPTY, annotations: List::EMPTY, initializer }
    }

    pub fn add_record(
        &mut self,
        keyword: Terminal,
        attributes: Option<u32>,
        name: Option<ExprId>,
    ) -> hlslc_support::Id<Record> {
        if let Some(name) = name {
            self.declare_name(name, NameClass::TYPE, true);
        }
        let attributes = self.finish_expr_list(attributes);
        let is_interface = keyword.text == sym::INTERFACE;
        let span = name.map_or(keyword.span, |name| self.get_expr_span(name));
        self.ast.records.add(Record {
            name,
            is_interface,
            is_class: keyword.text == sym::CLASS,
            attributes,
            bases: List::EMPTY,
            members: None,
            span,
        })
    }

    pub fn end_template_head(&mut self) {
        self.declared.borrow_mut().after_template_head = true;
    }

    pub fn skip_block(&mut self) {
        self.declared.borrow_mut().skip_block = true;
    }
}
