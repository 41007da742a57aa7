//! Translates regions to statements. Legalization has left only branches that a `break` or a `continue` expresses.

use crate::function::{ExpressionHandle, FunctionContext};
use hlslc_ir::{Function, Op, Type, Value, view};
use hlslc_support::{Result, ensure};
use naga::{Block, Expression, Literal, Statement, SwitchCase, SwitchValue, UnaryOperator};

/// The nesting limit of Chrome's compiler, which counts a statement and its block separately, less a margin for
/// expressions.
const MAX_NESTING_DEPTH: u32 = 100;

/// Returns the statement for the `Exit` or `Continue` at `index`, or `None` if control falls through.
pub fn translate_branch(function: &Function, index: usize) -> Option<Statement> {
    let header = view::Branch::new(function.get_operands(index)).header;
    match (function.insts[index].op, function.insts[header].op) {
        (Op::Continue, _) => Some(Statement::Continue),
        (_, Op::Loop | Op::Switch) => Some(Statement::Break),
        _ => None,
    }
}

impl FunctionContext<'_, '_> {
    /// Appends the statements of the block that starts at `index`, and returns the index of the marker that ends it.
    pub fn write_statements(&mut self, mut index: usize) -> Result<usize> {
        let source = self.source;
        while let Some(inst) = source.insts.get(index) {
            self.writer.span = if inst.span == hlslc_support::Span::NONE { self.entry.span } else { inst.span };
            match inst.op {
                Op::Else | Op::Case | Op::Continuing | Op::Repeat | Op::End => break,
                Op::If => self.write_if(index)?,
                Op::Switch => self.write_switch(index)?,
                Op::Loop => self.write_loop(index)?,
                Op::Block => drop(self.write_statements(index + 1)?),
                Op::Exit | Op::Continue => {
                    translate_branch(source, index).into_iter().for_each(|branch| self.add_statement(branch))
                }
                Op::Return => self.write_return(),
                Op::Unreachable => {}
                _ => self.write_instruction(index)?,
            }
            index = if inst.op.is_region_header() { source.get_region_end(index) + 1 } else { index + 1 };
        }
        Ok(index)
    }

    /// Returns the block of statements that `write` appends, and its result. The block is `depth` levels deeper.
    pub fn build_block<T>(&mut self, depth: u32, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Block, T)> {
        self.nesting_depth += depth;
        ensure!(
            self.nesting_depth <= MAX_NESTING_DEPTH || !self.writer.options.is_for_browser,
            self.writer.span,
            "branches and loops are nested too deeply for WGSL after inlining: depth {} exceeds the limit of \
             {MAX_NESTING_DEPTH}",
            self.nesting_depth
        );
        let outer = std::mem::take(&mut self.block);
        let result = write(self)?;
        self.nesting_depth -= depth;
        Ok((std::mem::replace(&mut self.block, outer), result))
    }

    pub fn add_not(&mut self, condition: ExpressionHandle) -> ExpressionHandle {
        self.add_expression(Expression::Unary { op: UnaryOperator::LogicalNot, expr: condition }, &[condition])
    }

    fn write_if(&mut self, header: usize) -> Result<()> {
        let condition = self.get_value(view::Condition::new(self.source.get_operands(header)).condition)?;
        let (accept, else_marker) = self.build_block(2, |this| this.write_statements(header + 1))?;
        let (reject, _) = self.build_block(2, |this| this.write_statements(else_marker + 1))?;
        if accept.is_empty() {
            let condition = self.add_not(condition);
            self.add_statement(Statement::If { condition, accept: reject, reject: accept });
        } else {
            self.add_statement(Statement::If { condition, accept, reject });
        }
        Ok(())
    }

    fn write_switch(&mut self, header: usize) -> Result<()> {
        let source = self.source;
        let view::Switch { selector } = view::Switch::new(source.get_operands(header));
        let is_signed = self.get_type(selector) == Type::I32;
        let mut selector_value = self.get_value(selector)?;
        if self.get_type(selector) == Type::BOOL {
            selector_value = self.add_conversion(selector_value, naga::Scalar::U32);
        }
        let mut cases = Vec::new();
        let mut marker = source.find_block_end(header + 1);
        while source.insts[marker].op == Op::Case {
            for &label in view::Case::new(source.get_operands(marker)).labels {
                let value = match self.module.constants.get_scalar_bits(label) {
                    None => SwitchValue::Default,
                    Some(bits) if is_signed => SwitchValue::I32(bits as i32),
                    Some(bits) => SwitchValue::U32(bits as u32),
                };
                cases.push(SwitchCase { value, body: Block::new(), fall_through: true });
            }
            let (mut body, next_marker) = self.build_block(3, |this| this.write_statements(marker + 1))?;
            if matches!(body.last(), Some(Statement::Break)) {
                body.cull(body.len() - 1..);
            }
            if let Some(last) = cases.last_mut().filter(|last| last.fall_through) {
                *last = SwitchCase { value: last.value, body, fall_through: false };
            }
            marker = next_marker;
        }
        self.add_statement(Statement::Switch { selector: selector_value, cases });
        Ok(())
    }

    fn write_loop(&mut self, header: usize) -> Result<()> {
        let (mut body, marker) = self.build_block(2, |this| this.write_statements(header + 1))?;
        if matches!(body.last(), Some(Statement::Continue)) {
            body.cull(body.len() - 1..);
        }
        let (continuing, break_if) = self.build_block(4, |this| {
            let repeat = this.write_statements(marker + 1)?;
            this.translate_exit_condition(header, repeat)
        })?;
        self.add_statement(Statement::Loop { body, continuing, break_if });
        Ok(())
    }

    fn translate_exit_condition(&mut self, header: usize, repeat: usize) -> Result<Option<ExpressionHandle>> {
        let view::Condition { condition } = view::Condition::new(self.source.get_operands(repeat));
        if self.module.constants.get_scalar_bits(condition) != Some(1) {
            let condition = self.get_value(condition)?;
            return Ok(Some(self.add_not(condition)));
        }
        // WGSL rejects a loop without an exit.
        let has_exit = !self.source.get_operands(self.source.get_region_end(header)).is_empty();
        Ok(if has_exit { None } else { Some(self.declare_expression(Expression::Literal(Literal::Bool(false)))) })
    }

    pub fn write_discard(&mut self, condition: Value) -> Result<()> {
        let condition = self.get_value(condition)?;
        self.add_statement(Statement::If {
            condition,
            accept: Block::from_vec(vec![Statement::Kill]),
            reject: Block::new(),
        });
        Ok(())
    }
}
