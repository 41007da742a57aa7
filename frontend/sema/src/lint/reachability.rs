//! Reachability analysis for the missing-return warning.

use crate::{ExprId, ExprKind, Program, StmtId, StmtKind};

bitflags::bitflags! {
    /// The ways control can leave a statement, excluding `return`.
    #[derive(Clone, Copy)]
    struct Exits: u8 {
        const FALLTHROUGH = 1;
        const BREAK = 2;
        const CONTINUE = 4;
    }
}

/// Computes how control leaves the statements of a program.
pub(super) struct ReachabilityAnalysis<'a> {
    pub program: &'a Program,
}

impl ReachabilityAnalysis<'_> {
    pub fn can_reach_end(&self, body: StmtId) -> bool {
        if let StmtKind::Block(list) = self.program.stmts[body].kind
            && let Some(&last) = self.program.stmt_lists[list].last()
            && let StmtKind::Return(_) = self.program.stmts[last].kind
        {
            return false;
        }
        self.compute_exits(body).contains(Exits::FALLTHROUGH)
    }

    fn compute_exits(&self, mut stmt: StmtId) -> Exits {
        let mut exits = Exits::empty();
        while let StmtKind::If { condition, then_branch, else_branch, .. } = self.program.stmts[stmt].kind {
            let constant_condition = self.program.get_folded_bits(condition);
            if constant_condition != Some(0) {
                exits |= self.compute_exits(then_branch);
            }
            match else_branch {
                _ if constant_condition == Some(1) => return exits,
                Some(else_branch) => stmt = else_branch,
                None => return exits | Exits::FALLTHROUGH,
            }
        }
        exits
            | match self.program.stmts[stmt].kind {
                StmtKind::Block(list) => {
                    self.compute_sequence_exits(&self.program.stmt_lists[list], Exits::FALLTHROUGH)
                }
                StmtKind::Loop { condition, body, is_pre_test, .. } => {
                    let body_exits = self.compute_exits(body);
                    let reaches_condition = is_pre_test || body_exits.intersects(Exits::FALLTHROUGH | Exits::CONTINUE);
                    let can_be_false =
                        condition.is_some_and(|condition| self.program.get_folded_bits(condition) != Some(1));
                    if body_exits.contains(Exits::BREAK) || reaches_condition && can_be_false {
                        Exits::FALLTHROUGH
                    } else {
                        Exits::empty()
                    }
                }
                StmtKind::Switch { selector, body, .. } => {
                    let body = &self.program.stmt_lists[body];
                    let body_exits = self.compute_sequence_exits(body, Exits::empty());
                    let falls_through = body_exits.intersects(Exits::FALLTHROUGH | Exits::BREAK)
                        || !self.is_switch_exhaustive(selector, body);
                    body_exits & Exits::CONTINUE | if falls_through { Exits::FALLTHROUGH } else { Exits::empty() }
                }
                StmtKind::Break => Exits::BREAK,
                StmtKind::Continue => Exits::CONTINUE,
                StmtKind::Return(_) => Exits::empty(),
                _ => Exits::FALLTHROUGH,
            }
    }

    fn compute_sequence_exits(&self, statements: &[StmtId], mut exits: Exits) -> Exits {
        for &stmt in statements {
            if exits.contains(Exits::FALLTHROUGH) || matches!(self.program.stmts[stmt].kind, StmtKind::Case(_)) {
                exits = (exits - Exits::FALLTHROUGH) | self.compute_exits(stmt);
            }
        }
        exits
    }

    /// Returns whether a label in `body` always matches `selector`. A `switch` on an enum is assumed to be exhaustive.
    fn is_switch_exhaustive(&self, selector: ExprId, body: &[StmtId]) -> bool {
        let constant_selector = self.program.get_folded_bits(selector);
        let is_matching_label = |&stmt: &StmtId| matches!(self.program.stmts[stmt].kind, StmtKind::Case(label) if label.is_none() || label == constant_selector);
        let is_enum = matches!(self.program.exprs[selector].kind, ExprKind::Convert(operand) if self.program.exprs[operand].ty.as_numeric().is_none());
        is_enum || body.iter().any(is_matching_label)
    }
}
