//! Rejects recursion and undefined static members in the code that a root can reach.

use crate::{ExprId, ExprKind, FunctionId, GlobalId, Modifiers, Program, StmtId, StmtKind, Storage};
use hlslc_support::{Diagnostic, Names, Result, Set, Span, bail};

#[derive(Clone, Copy, PartialEq)]
enum VisitState {
    Unvisited,
    OnStack,
    Finished,
}

#[derive(Clone, Copy)]
struct CallSite {
    callee: FunctionId,
    span: Span,
}

struct Frame {
    /// The call that entered this frame.
    call: CallSite,
    /// The index in `pending_calls` of the first call that this frame makes.
    first_call: usize,
}

/// A depth-first search of the call graph. It is iterative, because call chains and `else if` chains can be very deep.
pub struct CallGraphWalker<'a> {
    program: &'a Program,
    states: Vec<VisitState>,
    stack: Vec<Frame>,
    pending_calls: Vec<CallSite>,
    /// The initializers of used statics. They run before the root, so a use of a static is not a call.
    pending_initializers: Vec<ExprId>,
    visited_statics: Set<GlobalId>,
    has_mutable_statics: bool,
    /// The first `static const` member that is used and has no definition.
    undefined_member: Option<GlobalId>,
    statements: Vec<StmtId>,
    expressions: Vec<ExprId>,
}

impl<'a> CallGraphWalker<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            states: vec![VisitState::Unvisited; program.functions.len()],
            stack: Vec::new(),
            pending_calls: Vec::new(),
            pending_initializers: Vec::new(),
            visited_statics: Set::default(),
            has_mutable_statics: false,
            undefined_member: None,
            statements: Vec::new(),
            expressions: Vec::new(),
        }
    }

    /// Returns whether `caller` calls another function `callee`, directly or transitively.
    pub fn is_transitive_caller(
        program: &'a Program,
        caller: FunctionId,
        callee: FunctionId,
        names: &Names,
    ) -> Result<bool> {
        let mut walker = Self::new(program);
        walker.pending_calls.push(CallSite { callee: caller, span: Span::NONE });
        walker.visit_pending_calls(names)?;
        Ok(caller != callee && walker.states[callee.index()] == VisitState::Finished)
    }

    /// Adds the non-`const` global statics, whose initializers an entry point runs even if it does not use them.
    pub fn add_mutable_statics(&mut self) {
        if std::mem::replace(&mut self.has_mutable_statics, true) {
            return;
        }
        for (id, global) in self.program.globals.iter() {
            if global.function.is_none() && !global.variable.modifiers.contains(Modifiers::CONST) {
                self.add_static(id);
            }
        }
    }

    /// Checks the functions that `root` and the initializers of the added and used statics can reach.
    pub fn check_root(&mut self, root: FunctionId, names: &Names) -> Result<()> {
        self.pending_calls.push(CallSite { callee: root, span: Span::NONE });
        self.visit_pending_calls(names)?;
        while let Some(initializer) = self.pending_initializers.pop() {
            self.expressions.push(initializer);
            self.collect_calls();
            self.visit_pending_calls(names)?;
        }
        if let Some(id) = self.undefined_member {
            let global = &self.program.globals[id];
            let name = self.program.format_qualified_name(global.scope, global.variable.name, names);
            bail!(global.variable.span, "static member '{name}' is used but never defined");
        }
        Ok(())
    }

    fn add_static(&mut self, id: GlobalId) {
        let global = &self.program.globals[id];
        if global.initializer.is_none()
            && global.variable.modifiers.contains(Modifiers::CONST)
            && self.program.scopes[global.scope].record.is_some()
            && global.function.is_none()
            && global.variable.annotations == Program::NO_ANNOTATIONS
            && self.program.count_leaves(global.variable.ty) > 0
        {
            self.undefined_member.get_or_insert(id);
        }
        if global.storage == Storage::Private
            && let Some(initializer) = global.initializer
            && self.visited_statics.insert(id)
        {
            self.pending_initializers.push(initializer);
        }
    }

    fn visit_pending_calls(&mut self, names: &Names) -> Result<()> {
        loop {
            while let Some(frame) = self.stack.last()
                && frame.first_call == self.pending_calls.len()
            {
                self.states[frame.call.callee.index()] = VisitState::Finished;
                self.stack.pop();
            }
            let Some(call) = self.pending_calls.pop() else { return Ok(()) };
            match self.states[call.callee.index()] {
                VisitState::Finished => {}
                VisitState::OnStack => return Err(self.build_recursion_error(call, names)),
                VisitState::Unvisited => {
                    self.states[call.callee.index()] = VisitState::OnStack;
                    self.stack.push(Frame { call, first_call: self.pending_calls.len() });
                    self.statements.extend(self.program.functions[call.callee].body);
                    self.collect_calls();
                }
            }
        }
    }

    /// Reports the cycle that `last_call` closes, with a note for each of its calls.
    fn build_recursion_error(&self, last_call: CallSite, names: &Names) -> Box<Diagnostic> {
        let format_name = |id: FunctionId| {
            let function = &self.program.functions[id];
            self.program.format_qualified_name(function.scope, function.result.name, names)
        };
        let mut caller = format_name(last_call.callee);
        let span = self.program.functions[last_call.callee].result.span;
        let mut error = Diagnostic::error(span, format!("recursive call to '{caller}' is not allowed"));
        let cycle = self.stack.iter().map(|frame| frame.call).skip_while(|call| call.callee != last_call.callee);
        for call in cycle.skip(1).chain([last_call]) {
            let callee = format_name(call.callee);
            error = error.with_note(call.span, format!("'{caller}' calls '{callee}' here"));
            caller = callee;
        }
        error
    }

    /// Drains the statement and expression worklists into `pending_calls` and `pending_initializers`.
    fn collect_calls(&mut self) {
        while let Some(id) = self.statements.pop() {
            self.visit_statement(id);
        }
        let first_call = self.pending_calls.len();
        while let Some(id) = self.expressions.pop() {
            self.visit_expression(id);
        }
        // The calls are popped in source order, so that the first recursive call is the one reported.
        self.pending_calls[first_call..].reverse();
    }

    fn visit_statement(&mut self, id: StmtId) {
        let program = self.program;
        match program.stmts[id].kind {
            StmtKind::Expr(expr) => self.expressions.push(expr),
            StmtKind::Declare(_, expr) | StmtKind::Return(expr) => self.expressions.extend(expr),
            StmtKind::DeclareStatic(global) => self.expressions.extend(program.globals[global].initializer),
            StmtKind::Block(list) => self.statements.extend(&program.stmt_lists[list]),
            StmtKind::If { condition, then_branch, else_branch, .. } => {
                self.expressions.push(condition);
                self.statements.extend(else_branch);
                self.statements.push(then_branch);
            }
            StmtKind::Loop { condition, step, body, .. } => {
                self.expressions.extend(condition.into_iter().chain(step));
                self.statements.push(body);
            }
            StmtKind::Switch { selector, body, .. } => {
                self.expressions.push(selector);
                self.statements.extend(&program.stmt_lists[body]);
            }
            StmtKind::Case(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Discard => {}
        }
    }

    fn visit_expression(&mut self, id: ExprId) {
        use ExprKind::*;
        let program = self.program;
        let expr = &program.exprs[id];
        match expr.kind {
            Constant(_) | String(_) | Local(_) | This | Placeholder => {}
            Global(global) => self.add_static(global),
            Field(operand, _)
            | Swizzle(operand, _)
            | BufferContents(operand)
            | HeapEntry(operand)
            | Convert(operand)
            | AggregateSplat(operand)
            | Negate(operand)
            | Not(operand)
            | Ignore(operand)
            | ConvertedOutArgument { lvalue: operand, .. } => self.expressions.push(operand),
            Index(left, right)
            | Binary(_, left, right)
            | Assign(left, right)
            | Comma(left, right)
            | Update { target: left, operand: right, .. } => self.expressions.extend([left, right]),
            Conditional(condition, then_value, else_value) | Select(condition, then_value, else_value) => {
                self.expressions.extend([condition, then_value, else_value])
            }
            Construct(operands) | Intrinsic(_, operands) => self.expressions.extend(&program.expr_lists[operands]),
            Call(callee, arguments) => {
                self.pending_calls.push(CallSite { callee, span: expr.span });
                self.expressions.extend(&program.expr_lists[arguments]);
            }
        }
    }
}
