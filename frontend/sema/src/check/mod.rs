//! Checker state. The `Checker` methods are split across submodules by language construct.

mod built_in;
mod decl;
mod expr;
mod indexer;
mod recovery;
mod scope;
mod stmt;
mod switch;
mod symbol_table;
mod template;
mod types;

pub use built_in::{classify_name, collect_built_in_names};
pub use stmt::iter_attribute_names;

use crate::constant::ConstantTable;
use crate::index::ReferenceIndex;
use crate::lint::{LintContext, Lints};
use crate::recursion::{ExceededLimit, RecursionCounter};
use crate::{
    Annotations, BufferId, Expr, ExprId, ExprKind, FunctionId, LocalId, Modifiers, Options, Program, Scope, ScopeId,
    StmtId, Type, TypeKind,
};
use decl::{FunctionInfo, RecordInfo};
use hlslc_ast::{self as ast, Ast};
use hlslc_support::{
    Arena, Diagnostic, Diagnostics, LanguageVersion, Map, Names, Result, Set, Span, Symbol, ensure, limits,
};
use indexer::Indexer;
use smallvec::SmallVec;
use symbol_table::{Entity, SymbolTable};

use template::{Template, TemplateArguments, TemplateBindings, TemplateId};

type Exprs = SmallVec<[ExprId; 8]>;

/// A type with its qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct QualifiedType {
    ty: Type,
    modifiers: Modifiers,
}

impl From<Type> for QualifiedType {
    fn from(ty: Type) -> Self {
        Self { ty, modifiers: Modifiers::empty() }
    }
}

/// The lexical context of the construct being checked.
#[derive(Clone, Copy)]
struct Context {
    scope: ScopeId,
    /// Index of the first local binding of the current function. Lower indices belong to other functions.
    first_binding: u32,
    /// Index of the first local binding of the innermost block.
    block_start: u32,
    /// The scope that contains local structs, and the number of local bindings already copied into that scope.
    local_scope: Option<(ScopeId, u32)>,
    function: Option<FunctionId>,
    buffer: Option<BufferId>,
    in_loop: bool,
    in_switch: bool,
    /// Whether a constant condition makes the current code unreachable.
    is_unreachable: bool,
    /// Whether the checker is inside `sizeof` or `__decltype`, where calls do not instantiate function bodies.
    is_unevaluated: bool,
    /// Whether the checker is inside a template, where function bodies are checked only when called.
    in_template: bool,
}

const INSTANTIATION_NOTE: &str = "in instantiation of template requested here";

pub(crate) struct Checker<'a> {
    ast: &'a Ast,
    names: &'a mut Names,
    matrix_packing: &'a dyn Fn(Span) -> Option<bool>,
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    program: Program,
    symbols: SymbolTable,
    context: Context,
    recursion: RecursionCounter,
    has_reported_node_limit: bool,
    has_global_using_directive: bool,
    /// Number of errors so far, including suppressed errors.
    error_count: usize,
    /// Parallel to [`Program::functions`].
    functions: Vec<FunctionInfo>,
    /// Functions keyed by [`compute_signature_key`](Self::compute_signature_key), so that lookup time is independent of
    /// the overload count.
    signatures: Map<u64, SmallVec<[FunctionId; 2]>>,
    /// Parallel to [`Program::records`].
    records: Vec<RecordInfo>,
    templates: Arena<Template>,
    bindings: TemplateBindings,
    instances: Map<(TemplateId, TemplateArguments), Entity>,
    /// The point of instantiation of each template instantiation in progress.
    instantiation_stack: Vec<Span>,
    instantiation_count: usize,
    /// Worklist of called template functions whose bodies are not checked yet.
    pending_instantiations: Vec<FunctionId>,
    /// Methods whose bodies are checked after the outermost enclosing struct is complete.
    deferred_methods: Vec<FunctionId>,
    /// Stack of the statements of all unfinished blocks.
    stmt_stack: Vec<StmtId>,
    /// Stack of the enclosing `switch` statements.
    switches: Vec<switch::SwitchState>,
    constants: ConstantTable,
    lints: Lints,
    /// `None` unless a reference index was requested.
    indexer: Option<Box<Indexer>>,
    /// The parameters that are passed, directly or transitively, to `GetAttributeAtVertex`.
    per_vertex_parameters: Set<LocalId>,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(
        ast: &'a Ast,
        names: &'a mut Names,
        matrix_packing: &'a dyn Fn(Span) -> Option<bool>,
        options: &'a Options,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        // The capacities slightly exceed the needs of typical shaders, to avoid reallocation.
        let mut program = Program {
            exprs: Arena::with_capacity(ast.exprs.len()),
            stmts: Arena::with_capacity(ast.stmts.len() * 9 / 8),
            locals: Arena::with_capacity(ast.types.len()),
            functions: Arena::with_capacity(ast.functions.len()),
            expr_lists: hlslc_support::Pool::with_capacity(ast.exprs.len() / 4),
            ..Program::default()
        };
        program.annotations.add(Annotations::default());
        let scope =
            program.scopes.add(Scope { name: Symbol::default(), parent: None, record: None, is_namespace: true });
        Self {
            symbols: SymbolTable::new(names.symbol_count(), ast.functions.len() * 2),
            ast,
            names,
            matrix_packing,
            options,
            diagnostics,
            program,
            context: Context::from_scope(scope, 0, false),
            recursion: RecursionCounter::default(),
            has_reported_node_limit: false,
            has_global_using_directive: false,
            error_count: 0,
            functions: Vec::with_capacity(ast.functions.len()),
            signatures: Map::with_capacity_and_hasher(ast.functions.len(), Default::default()),
            records: Vec::new(),
            templates: Arena::default(),
            bindings: TemplateBindings::default(),
            instances: Map::default(),
            instantiation_stack: Vec::new(),
            pending_instantiations: Vec::new(),
            deferred_methods: Vec::new(),
            stmt_stack: Vec::new(),
            switches: Vec::new(),
            instantiation_count: 0,
            constants: ConstantTable::default(),
            per_vertex_parameters: Set::default(),
            lints: Lints::default(),
            indexer: None,
        }
    }

    pub(crate) fn check_translation_unit(mut self) -> Program {
        self.check_top_level();
        self.program
    }

    pub(crate) fn index_translation_unit(mut self, completion_marker: Option<Symbol>) -> (Program, ReferenceIndex) {
        self.indexer = Some(Box::new(Indexer::new(completion_marker)));
        self.check_top_level();
        self.finish_index();
        (self.program, self.indexer.expect("the indexer was created above").index)
    }

    fn check_top_level(&mut self) {
        let first_diagnostic = self.diagnostics.list.len();
        self.check_declarations(self.ast.top_level);
        self.instantiate_pending_functions();
        crate::extent::assign_extents(self.ast, &mut self.diagnostics.list[first_diagnostic..]);
    }

    /// Reports the error in `result`, if any, with its instantiation backtrace, so that checking can continue.
    fn recover_from_error<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report_error(error)).ok()
    }

    #[cold]
    fn report_error(&mut self, mut error: Box<Diagnostic>) {
        self.error_count += 1;
        let request = |function: Option<FunctionId>| self.functions[function?.index()].request;
        let callers = std::iter::successors(request(self.context.function), |current| request(current.caller));
        for span in self.instantiation_stack.iter().rev().copied().chain(callers.map(|request| request.span)).take(6) {
            error = error.with_note(span, INSTANTIATION_NOTE);
        }
        self.diagnostics.report_error(error);
    }

    /// Runs the recursive `check`, enforcing the nesting depth and node count limits.
    #[inline]
    fn with_recursion_guard<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Err(limit) = self.recursion.enter_node() {
            return Err(self.build_limit_error(limit, span));
        }
        let result = check(self);
        self.recursion.exit_node();
        result
    }

    #[cold]
    fn build_limit_error(&mut self, limit: ExceededLimit, span: Span) -> Box<Diagnostic> {
        if limit == ExceededLimit::NodeCount {
            self.report_node_limit(span);
            return Diagnostic::new_cascading_error();
        }
        let max_depth = limits::MAX_EXPRESSION_DEPTH;
        Diagnostic::error(span, format!("expression and statement nesting depth exceeds the limit of {max_depth}"))
    }

    /// Reports the node count limit once, even in contexts that discard errors.
    #[cold]
    fn report_node_limit(&mut self, span: Span) {
        if !std::mem::replace(&mut self.has_reported_node_limit, true) {
            let message = format!(
                "program exceeds the limit of {} operations after template instantiation",
                limits::MAX_CHECKED_NODES
            );
            self.report_error(Diagnostic::error(span, message));
        }
    }

    /// Runs `check` in a new block scope, then restores the context and the local bindings.
    #[inline]
    fn with_block_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer_context = self.context;
        let binding_count = self.symbols.get_binding_count();
        self.context.block_start = binding_count;
        let result = check(self);
        self.symbols.truncate_bindings(binding_count);
        self.context = outer_context;
        result
    }

    /// Runs `check` in `scope`, with the locals of the current function hidden.
    fn with_scope<T>(&mut self, scope: ScopeId, in_template: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        self.with_block_scope(|this| {
            this.context = Context::from_scope(scope, this.symbols.get_binding_count(), in_template);
            check(this)
        })
    }

    #[inline]
    fn borrow_lints(&mut self) -> (&Lints, LintContext<'_>) {
        (&self.lints, LintContext { program: &self.program, names: self.names, diagnostics: self.diagnostics })
    }

    fn is_version_at_least(&self, version: LanguageVersion) -> bool {
        self.options.language >= version
    }

    fn require_version(&self, version: LanguageVersion, feature: &str, span: Span) -> Result<()> {
        let year = || format!("{version:?}").split_off(1);
        ensure!(self.is_version_at_least(version), span, "{feature} require -HV {} or later", year());
        Ok(())
    }

    fn intern_name(&mut self, name: &str) -> Symbol {
        let symbol = self.names.intern(name);
        self.symbols.resize_slots(self.names.symbol_count());
        symbol
    }

    fn format_type(&self, ty: Type) -> String {
        self.program.format_type(ty, self.names)
    }

    fn get_type_kind(&self, ty: Type) -> TypeKind {
        self.program.types.get_kind(ty)
    }

    fn get_span(&self, syntax: ast::ExprId) -> Span {
        self.ast.exprs[syntax].span
    }

    #[inline]
    fn get_expr_type(&self, expr: ExprId) -> Type {
        self.program.exprs[expr].ty
    }

    #[inline]
    fn add_expr(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.program.exprs.add(Expr { kind, ty, span })
    }
}

impl Context {
    fn from_scope(scope: ScopeId, first_binding: u32, in_template: bool) -> Self {
        Self {
            scope,
            first_binding,
            block_start: first_binding,
            local_scope: None,
            function: None,
            buffer: None,
            in_loop: false,
            in_switch: false,
            is_unreachable: false,
            is_unevaluated: false,
            in_template,
        }
    }
}
