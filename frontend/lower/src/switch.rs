//! Lowering of `switch`. The IR has no fall-through, so sections that fall through share one case, and each is guarded
//! by a test of whether the selector matched its labels or those of an earlier section.

use crate::Lowerer;
use crate::statement::{always_jumps, get_hint_flags};
use crate::variable::Usage;
use hlslc_ir::{Flags, Op, Value};
use hlslc_sema::{ExprId, Hint, StmtId, StmtKind};
use hlslc_support::Result;
use std::ops::Range;

/// Consecutive case labels and the statements that follow them.
struct Section<'a> {
    /// The section's range in the label list of the whole switch.
    labels: Range<usize>,
    body: &'a [StmtId],
    falls_through: bool,
}

fn is_jump(kind: &StmtKind) -> bool {
    matches!(kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_))
}

impl Lowerer<'_> {
    pub(crate) fn lower_switch(&mut self, selector: ExprId, body: &[StmtId], hint: Hint) -> Result<()> {
        let program = self.program;
        let selector = self.lower_value(selector)?;
        let scalar = self.builder.get_type(selector).get_scalar().expect("a switch selector is an integer");
        let is_label = |&id: &StmtId| matches!(program.stmts[id].kind, StmtKind::Case(_));
        let mut labels = Vec::new();
        let mut sections = Vec::new();
        let mut first_label = 0;
        for run in body.chunk_by(|a, b| is_label(a) == is_label(b)) {
            for &id in run {
                match program.stmts[id].kind {
                    StmtKind::Case(bits) => labels.push(
                        bits.map_or(Value::NONE, |bits| self.builder.module.constants.intern_scalar(scalar, bits)),
                    ),
                    // The local remains in scope under later labels.
                    StmtKind::Declare(local, _) => {
                        let usage = Usage { may_change: true, ..self.get_local_usage(local) };
                        let place = self.allocate_local(&program.locals[local].variable, usage, None)?;
                        self.shared.locals[local.index()] = Some(place);
                    }
                    _ => {}
                }
            }
            if !is_label(&run[0]) && first_label < labels.len() {
                let falls_through = !run.iter().any(|&id| always_jumps(program, id, is_jump));
                sections.push(Section { labels: first_label..labels.len(), body: run, falls_through });
                first_label = labels.len();
            }
        }
        if first_label < labels.len() {
            sections.push(Section { labels: first_label..labels.len(), body: &[], falls_through: false });
        }

        if selector.is_constant() {
            let find_section =
                |label: Value| sections.iter().position(|section| labels[section.labels.clone()].contains(&label));
            let chosen = &sections[find_section(selector).or(find_section(Value::NONE)).unwrap_or(sections.len())..];
            let outer = self.frame.targets.on_break.replace(self.builder.begin_block());
            chosen.iter().try_for_each(|section| self.lower_switch_section(section.body))?;
            self.frame.targets.on_break = outer;
            self.builder.end_region();
            return Ok(());
        }
        let region = self.builder.begin_switch(selector, get_hint_flags(hint));
        let outer = self.frame.targets.on_break.replace(region);
        for chain in sections.split_inclusive(|section| !section.falls_through) {
            self.lower_fallthrough_chain(selector, &labels, chain)?;
        }
        self.frame.targets.on_break = outer;
        self.builder.end_region();
        Ok(())
    }

    /// Lowers `chain`, in which every section but the last falls through, as one case.
    fn lower_fallthrough_chain(&mut self, selector: Value, labels: &[Value], chain: &[Section]) -> Result<()> {
        let Some((last, earlier)) = chain.split_last() else { return Ok(()) };
        self.builder.begin_case(&labels[chain[0].labels.start..last.labels.end]);
        let labels_of = |section: &Section| &labels[section.labels.clone()];
        // From `default` on, a section is entered unless the selector matches a label of a later section.
        let default =
            earlier.iter().position(|section| labels_of(section).contains(&Value::NONE)).unwrap_or(earlier.len());
        let mut has_entered = vec![Value::NONE; earlier.len()];
        let mut matches_label = self.builder.make_bool(false);
        for index in 0..default {
            matches_label = self.emit_label_match(matches_label, selector, labels_of(&chain[index]));
            has_entered[index] = matches_label;
        }
        matches_label = self.builder.make_bool(false);
        for index in (default..earlier.len()).rev() {
            matches_label = self.emit_label_match(matches_label, selector, labels_of(&chain[index + 1]));
            has_entered[index] = self.builder.emit_unary(Op::Not, matches_label);
        }
        for (section, condition) in earlier.iter().zip(has_entered) {
            self.builder.begin_if(condition, Flags::empty());
            self.lower_switch_section(section.body)?;
            self.builder.end_region();
        }
        self.lower_switch_section(last.body)
    }

    fn emit_label_match(&mut self, accumulated: Value, selector: Value, labels: &[Value]) -> Value {
        labels.iter().fold(accumulated, |accumulated, &label| {
            let equals = self.builder.emit_binary(Op::Eq, selector, label);
            self.builder.emit_binary(Op::Or, accumulated, equals)
        })
    }

    fn lower_switch_section(&mut self, body: &[StmtId]) -> Result<()> {
        for &id in body {
            match self.program.stmts[id].kind {
                StmtKind::Declare(local, Some(initializer)) if self.builder.is_reachable() => {
                    let value = self.lower_value(initializer)?;
                    let value = self.apply_coherence(value, self.program.locals[local].variable.modifiers);
                    if let Some(place) = self.shared.locals[local.index()].clone() {
                        self.store_place(&place, value)?;
                    }
                }
                StmtKind::Declare(..) => {}
                _ => self.lower_statement(id)?,
            }
        }
        Ok(())
    }
}
