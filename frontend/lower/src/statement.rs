//! Lowering of statements.

use crate::Lowerer;
use crate::call::ReturnStrategy;
use crate::mod_ref::VariableRef;
use crate::place::Root;
use hlslc_ir::{Flags, Op, Region, Type, Value, Variable};
use hlslc_sema::{ExprId, ExprKind, Hint, Program, StmtId, StmtKind};
use hlslc_support::{Result, bail, ensure, limits};
use smallvec::SmallVec;

/// Maximum nesting depth of `if`s generated for `else if` chains or early returns. Longer chains are flattened into one
/// block.
const MAX_NESTED_IFS: usize = 12;

/// The target regions of `break` and `continue`.
#[derive(Clone, Copy, Default)]
pub struct JumpTargets {
    pub on_break: Option<Region>,
    pub on_continue: Option<Region>,
}

pub fn get_hint_flags(hint: Hint) -> Flags {
    match hint {
        Hint::None | Hint::ForceCase | Hint::Call => Flags::empty(),
        Hint::Branch => Flags::DONT_FLATTEN,
        Hint::Flatten => Flags::FLATTEN,
        Hint::Loop | Hint::FastOpt => Flags::DONT_UNROLL,
        Hint::Unroll(_) => Flags::UNROLL,
    }
}

/// Iterates over `first` and the statements of its `else if` chain.
fn iter_else_chain(program: &Program, first: StmtId) -> impl Iterator<Item = StmtId> {
    std::iter::successors(Some(first), |&id| match program.stmts[id].kind {
        StmtKind::If { else_branch, .. } => else_branch,
        _ => None,
    })
}

/// Whether every path through statement `id` ends in a jump that satisfies `is_jump`.
pub fn always_jumps(program: &Program, id: StmtId, is_jump: fn(&StmtKind) -> bool) -> bool {
    iter_else_chain(program, id).all(|id| match &program.stmts[id].kind {
        &StmtKind::If { then_branch, else_branch, .. } => {
            else_branch.is_some() && always_jumps(program, then_branch, is_jump)
        }
        &StmtKind::Block(list) => {
            program.stmt_lists[list].iter().any(|&statement| always_jumps(program, statement, is_jump))
        }
        other => is_jump(other),
    })
}

fn always_returns(program: &Program, id: StmtId) -> bool {
    always_jumps(program, id, |kind| matches!(kind, StmtKind::Return(_)))
}

/// Whether statement `id` contains a jump that satisfies `is_jump`.
fn contains_jump(program: &Program, id: StmtId, is_jump: fn(&StmtKind) -> bool) -> bool {
    iter_else_chain(program, id).any(|id| match &program.stmts[id].kind {
        &StmtKind::If { then_branch: inner, .. } | &StmtKind::Loop { body: inner, .. } => {
            contains_jump(program, inner, is_jump)
        }
        &StmtKind::Block(list) | &StmtKind::Switch { body: list, .. } => {
            program.stmt_lists[list].iter().any(|&statement| contains_jump(program, statement, is_jump))
        }
        other => is_jump(other),
    })
}

fn may_return(program: &Program, id: StmtId) -> bool {
    contains_jump(program, id, |kind| matches!(kind, StmtKind::Return(_)))
}

/// The position of a function's `return` statements.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ReturnShape {
    /// At most one `return`, as the last statement.
    #[default]
    Once,
    /// Every `return` can be moved to tail position in a branch of an `if`.
    InTail,
    Anywhere,
}

impl ReturnShape {
    pub fn from_body(program: &Program, body: StmtId) -> Self {
        let list =
            if let StmtKind::Block(list) = program.stmts[body].kind { &program.stmt_lists[list] } else { &[body][..] };
        let ends_with_return = list.last().is_some_and(|&id| matches!(program.stmts[id].kind, StmtKind::Return(_)));
        if !list[..list.len() - usize::from(ends_with_return)].iter().any(|&id| may_return(program, id)) {
            Self::Once
        } else if has_only_tail_returns(program, list, 0) {
            Self::InTail
        } else {
            Self::Anywhere
        }
    }
}

/// The structure of a function's trailing statements, from the first that may return.
enum Tail<'a> {
    /// No statement returns before the last one.
    Sequential,
    /// The statements from this index on are equivalent to the given block contents.
    Block(usize, &'a [StmtId]),
    /// The index of an `if`, and the statements that follow its then and else branches.
    If(usize, [&'a [StmtId]; 2]),
    /// Returning requires a jump.
    Jump,
}

fn classify_tail<'a>(program: &'a Program, list: &'a [StmtId]) -> Tail<'a> {
    let Some(index) = list.iter().position(|&id| may_return(program, id)) else { return Tail::Sequential };
    let rest = &list[index + 1..];
    let is_last = || rest.is_empty() || always_returns(program, list[index]);
    match program.stmts[list[index]].kind {
        StmtKind::Return(_) => Tail::Sequential,
        StmtKind::Block(inner) if is_last() => Tail::Block(index, &program.stmt_lists[inner]),
        StmtKind::If { .. } if is_last() => Tail::If(index, [&[], &[]]),
        StmtKind::If { then_branch, else_branch, .. }
            if always_returns(program, then_branch)
                && else_branch.is_none_or(|else_branch| !may_return(program, else_branch)) =>
        {
            Tail::If(index, [&[], rest])
        }
        StmtKind::If { then_branch, else_branch: Some(else_branch), .. }
            if always_returns(program, else_branch) && !may_return(program, then_branch) =>
        {
            Tail::If(index, [rest, &[]])
        }
        _ => Tail::Jump,
    }
}

fn has_only_tail_returns(program: &Program, list: &[StmtId], depth: usize) -> bool {
    match classify_tail(program, list) {
        Tail::Sequential => true,
        Tail::Block(_, inner) => has_only_tail_returns(program, inner, depth),
        Tail::If(index, continuations) if depth < MAX_NESTED_IFS => {
            let StmtKind::If { then_branch, else_branch, .. } = program.stmts[list[index]].kind else {
                return false;
            };
            [&[then_branch], else_branch.as_slice(), continuations[0], continuations[1]]
                .iter()
                .all(|list| has_only_tail_returns(program, list, depth + 1))
        }
        Tail::If(..) | Tail::Jump => false,
    }
}

impl Lowerer<'_> {
    /// Lowers the trailing statements of a function with [`ReturnShape::InTail`].
    pub(crate) fn lower_tail_statements(&mut self, list: &[StmtId]) -> Result<()> {
        let program = self.program;
        match classify_tail(program, list) {
            Tail::Block(index, inner) => {
                self.lower_statements(&list[..index])?;
                self.with_debug_block(list[index], inner, |this| this.lower_tail_statements(inner))
            }
            Tail::If(index, continuations) => {
                self.lower_statements(&list[..index])?;
                let StmtKind::If { condition, then_branch, else_branch, hint } = program.stmts[list[index]].kind else {
                    return Ok(());
                };
                self.with_span(program.stmts[list[index]].span, |this| {
                    this.lower_branch(condition, hint, |this, is_else| {
                        this.lower_tail_statements(if is_else {
                            else_branch.as_slice()
                        } else {
                            std::slice::from_ref(&then_branch)
                        })?;
                        this.lower_tail_statements(continuations[usize::from(is_else)])
                    })
                })
            }
            Tail::Sequential | Tail::Jump => {
                let end = list.iter().position(|&id| matches!(program.stmts[id].kind, StmtKind::Return(_)));
                self.lower_statements(end.map_or(list, |end| &list[..=end]))
            }
        }
    }

    /// Lowers both branches of `condition` with `lower_branch_block`, or only the taken branch if `condition` is constant.
    fn lower_branch(
        &mut self,
        condition: ExprId,
        hint: Hint,
        mut lower_branch_block: impl FnMut(&mut Self, bool) -> Result<()>,
    ) -> Result<()> {
        if !self.builder.is_reachable() {
            return Ok(());
        }
        let condition = self.lower_value(condition)?;
        if let Some(bits) = self.builder.module.constants.get_scalar_bits(condition) {
            return lower_branch_block(self, bits == 0);
        }
        self.builder.begin_if(condition, get_hint_flags(hint));
        lower_branch_block(self, false)?;
        self.builder.begin_else();
        lower_branch_block(self, true)?;
        self.builder.end_region();
        Ok(())
    }

    pub(crate) fn lower_statements(&mut self, list: &[StmtId]) -> Result<()> {
        list.iter().try_for_each(|&id| self.lower_statement(id))
    }

    pub(crate) fn lower_statement(&mut self, id: StmtId) -> Result<()> {
        if !self.builder.is_reachable() {
            return Ok(());
        }
        let span = self.program.stmts[id].span;
        ensure!(
            self.builder.get_region_depth() < limits::MAX_CONTROL_DEPTH,
            span,
            "control flow nesting exceeds the maximum depth of {} after inlining",
            limits::MAX_CONTROL_DEPTH
        );
        self.with_span(span, |this| this.check_instruction_limit().and_then(|()| this.lower_statement_kind(id)))
    }

    fn lower_statement_kind(&mut self, id: StmtId) -> Result<()> {
        let program = self.program;
        match program.stmts[id].kind {
            StmtKind::Expr(expr) => self.discard_value(expr)?,
            StmtKind::Declare(local, initializer) => self.declare_local(local, initializer)?,
            StmtKind::DeclareStatic(global) => self.emit_guarded_initializer(global)?,
            StmtKind::Block(list) => {
                let statements = &program.stmt_lists[list];
                self.with_debug_block(id, statements, |this| this.lower_statements(statements))?
            }
            StmtKind::If { .. } if iter_else_chain(program, id).nth(MAX_NESTED_IFS).is_some() => {
                self.lower_flat_else_chain(id)?
            }
            StmtKind::If { condition, then_branch, else_branch, hint } => {
                self.lower_branch(condition, hint, |this, is_else| {
                    if is_else {
                        this.lower_statements(else_branch.as_slice())
                    } else {
                        this.lower_statement(then_branch)
                    }
                })?
            }
            StmtKind::Loop { .. } => self.lower_loop(id)?,
            StmtKind::Switch { selector, body, hint } => {
                let statements = &program.stmt_lists[body];
                self.with_debug_block(id, statements, |this| this.lower_switch(selector, statements, hint))?
            }
            StmtKind::Case(_) => {
                bail!(self.builder.span, "a 'case' label must be directly inside its 'switch' statement")
            }
            StmtKind::Break => {
                if let Some(region) = self.frame.targets.on_break {
                    self.builder.exit_region(region);
                }
            }
            StmtKind::Continue => {
                if let Some(region) = self.frame.targets.on_continue {
                    self.builder.continue_loop(region);
                }
            }
            StmtKind::Discard => {
                let always = self.builder.make_bool(true);
                self.builder.emit_op(Op::Discard, Type::VOID, &[always]);
            }
            StmtKind::Return(result) => {
                let value = result.map_or(Ok(Value::NONE), |result| self.lower_value(result))?;
                let value = self.apply_coherence(value, self.frame.modifiers);
                match self.frame.result {
                    _ if self.frame.depth == Some(self.builder.get_region_depth()) => {
                        self.frame.direct_result = Some(value)
                    }
                    Some(result) => self.builder.write_variable(result, value),
                    None => {}
                }
                match self.frame.return_strategy {
                    ReturnStrategy::Tail => {}
                    ReturnStrategy::Exit(region) => self.builder.exit_region(region),
                    ReturnStrategy::Return => self.builder.emit_return(Value::NONE),
                }
            }
        }
        Ok(())
    }

    /// Lowers an `else if` chain as sequential `if`s that each exit one enclosing block.
    fn lower_flat_else_chain(&mut self, first: StmtId) -> Result<()> {
        let block = self.builder.begin_block();
        for id in iter_else_chain(self.program, first) {
            let StmtKind::If { condition, then_branch, hint, .. } = self.program.stmts[id].kind else {
                self.lower_statement(id)?;
                break;
            };
            self.lower_branch(condition, hint, |this, is_else| {
                if !is_else {
                    this.lower_statement(then_branch)?;
                    this.builder.exit_region(block);
                }
                Ok(())
            })?;
        }
        self.builder.end_region();
        Ok(())
    }

    fn lower_loop(&mut self, id: StmtId) -> Result<()> {
        let StmtKind::Loop { condition, step, body, hint, is_pre_test } = self.program.stmts[id].kind else {
            return Ok(());
        };
        let is_condition_constant =
            condition.is_none_or(|condition| matches!(self.program.exprs[condition].kind, ExprKind::Constant(_)));
        if is_condition_constant
            && !contains_jump(self.program, body, |kind| matches!(kind, StmtKind::Break | StmtKind::Return(_)))
        {
            self.builder.module.invalid_source_spans.insert(self.builder.span);
        }
        let (mut assigned, debug_variables) = self.find_assigned_variables(id);
        let count = if let Hint::Unroll(count) = hint { count } else { None };
        let trip_limit = match count {
            Some(max_trips) if self.options.target.unroll_count_limits_trip_count => {
                Some((self.builder.declare_variable(Type::U32), self.builder.make_u32(max_trips)))
            }
            _ => None,
        };
        assigned.extend(trip_limit.map(|(counter, _)| counter));
        let region = self.builder.begin_loop(&assigned, get_hint_flags(hint), count);
        // PIX ignores a constant debug value, such as the initial value of a counter, but it tracks the phi.
        for (variable, first_leaf) in debug_variables {
            self.emit_debug_values(variable, first_leaf);
        }
        if let Some((counter, max_trips)) = trip_limit {
            let trips = self.builder.read_variable(counter);
            let one = self.builder.make_u32(1);
            let is_done = self.builder.emit_binary(Op::Ge, trips, max_trips);
            let next = self.builder.emit_binary(Op::Add, trips, one);
            self.builder.write_variable(counter, next);
            self.builder.begin_if(is_done, Flags::empty());
            self.builder.exit_region(region);
            self.builder.end_region();
        }
        if is_pre_test && let Some(condition) = condition {
            self.lower_branch(condition, Hint::None, |this, is_else| {
                if is_else {
                    this.builder.exit_region(region);
                }
                Ok(())
            })?;
        }
        let targets = JumpTargets { on_break: Some(region), on_continue: Some(region) };
        let outer = std::mem::replace(&mut self.frame.targets, targets);
        self.lower_statement(body)?;
        self.frame.targets = outer;
        self.builder.begin_continuing();
        let mut continue_condition = self.builder.make_bool(true);
        if self.builder.is_reachable() {
            if let Some(step) = step {
                self.discard_value(step)?;
            }
            if !is_pre_test && let Some(condition) = condition {
                continue_condition = self.lower_value(condition)?;
            }
        }
        self.builder.end_loop(continue_condition);
        Ok(())
    }

    /// Returns the variables declared outside loop `id` that it may assign to, and those with debug values, each with
    /// its debug index.
    fn find_assigned_variables(&mut self, id: StmtId) -> (SmallVec<[Variable; 16]>, Vec<(Variable, u32)>) {
        let mut debug_variables = Vec::new();
        let names = self.shared.summaries.find_loop_writes(self.program, id);
        let mut variables = SmallVec::<[Variable; 16]>::new();
        for &name in names {
            let places = match name {
                VariableRef::Local(local) => [self.shared.locals[local as usize].as_ref(), None],
                VariableRef::This => [self.frame.this.as_ref(), None],
                VariableRef::Global(global) => {
                    let entry = self.statics.get(&hlslc_sema::GlobalId::new(global as usize));
                    [entry.map(|entry| &entry.place), entry.and_then(|entry| entry.guard.as_ref())]
                }
            };
            for place in places.into_iter().flatten() {
                if let Root::Variable(variable) = place.root {
                    variables.push(variable);
                    if self.options.target.has_structured_debug_info {
                        debug_variables.extend(place.debug_index.map(|first_leaf| (variable, first_leaf)));
                    }
                }
            }
        }
        (variables, debug_variables)
    }
}
