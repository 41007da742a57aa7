//! Resolves a choice between different resources at each use where a dominating branch decides the choice.

use crate::context::Context;
use crate::legalize_handles::LegalizeHandles;
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{Op, Value, Values, view};
use hlslc_support::Result;

/// Maximum number of nested choices that are resolved for one operand.
const MAX_DEPTH: usize = 64;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    if LegalizeHandles::analyze_function(context).is_ok() {
        return Ok(false);
    }
    context.rewrite_function(&mut ResolveHandles)
}

struct ResolveHandles;

/// Returns the operand that the source select or phi `merge` has at the insertion point, if it is known.
fn find_chosen_operand(rewriter: &Rewriter, merge: Value) -> Option<Value> {
    let source = rewriter.source;
    let select = match source.get_definition(merge)? {
        (Op::Select, operands) => view::Select::new(operands),
        (Op::Phi, &[operand]) => return Some(operand),
        (Op::Phi, &[if_true, if_false]) => {
            let header = Value::from_inst(rewriter.liveness.get_parent(merge.index())?);
            view::Select {
                condition: view::Condition::new(source.match_op(Op::If, header)?).condition,
                if_true,
                if_false,
            }
        }
        _ => return None,
    };
    let is_true = rewriter.builder.evaluate_condition(rewriter.map_value(select.condition).to_option()?)?;
    Some(if is_true { select.if_true } else { select.if_false })
}

/// Creates the handle that the source value `merge` has at the insertion point, if it is known.
fn resolve_handle(rewriter: &mut Rewriter, merge: Value) -> Option<Value> {
    rewriter.builder.module.types.as_object(rewriter.builder.module.get_value_type(rewriter.source, merge))?;
    let choices = std::iter::successors(Some(merge), |&value| find_chosen_operand(rewriter, value));
    let chosen = choices.take(MAX_DEPTH).last()?;
    let view::Handle { global, index } = rewriter.source.match_view(chosen)?;
    let index = match index {
        Some(index) => rewriter.map_value(index).to_option()?,
        None => Value::NONE,
    };
    let ty = rewriter.source.insts[chosen.index()].ty;
    rewriter.builder.is_visible(index).then(|| rewriter.builder.emit_op(Op::Handle, ty, &[global, index]))
}

impl Pass for ResolveHandles {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let inst = rewriter.source.insts[index];
        let mut operands = Values::from_slice(rewriter.source.get_operands(index));
        for operand in &mut operands {
            *operand = resolve_handle(rewriter, *operand).unwrap_or_else(|| rewriter.map_value(*operand));
        }
        Ok(rewriter.builder.emit_with_flags(inst.op, inst.flags, inst.ty, &operands))
    }
}
