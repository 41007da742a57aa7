//! Resolves the operand of each `Evaluate…` and `AttributeAtVertex` to the input that it was loaded from.

use super::context::Context;
use super::rewriter::{Pass, Rewriter};
use hlslc_ir::{Builder, Op, Storage, Value, Values, view};
use hlslc_support::{Result, bail};

const OPERATIONS: [Op; 4] = [Op::EvaluateAtCentroid, Op::EvaluateAtSample, Op::EvaluateSnapped, Op::AttributeAtVertex];

/// Maximum number of values visited while tracing one operand.
const MAX_STEPS: u32 = 256;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    if !OPERATIONS.iter().any(|&op| context.function.ops.contains(op)) {
        return Ok(false);
    }
    context.rewrite_function(&mut ResolveInterpolants)
}

struct ResolveInterpolants;

impl Pass for ResolveInterpolants {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let inst = rewriter.source.insts[index];
        if !OPERATIONS.contains(&inst.op) {
            return Ok(rewriter.copy_instruction(index));
        }
        let view::Evaluate { input, argument } = view::Evaluate::new(rewriter.source.get_operands(index));
        let input = rewriter.map_value(input);
        let argument = argument.map(|argument| rewriter.map_value(argument));
        let mut tracer = InputTracer { builder: &mut rewriter.builder, op: inst.op, argument, steps: 0 };
        let Some(value) = tracer.rebuild_expression(input) else {
            bail!(
                inst.span,
                "attribute evaluation requires an unmodified pixel shader input (operation '{}')",
                inst.op.info().name
            );
        };
        Ok(value)
    }
}

struct InputTracer<'a, 'm> {
    builder: &'a mut Builder<'m>,
    op: Op,
    /// The sample, the offset or the vertex.
    argument: Option<Value>,
    steps: u32,
}

impl InputTracer<'_, '_> {
    fn get_definition(&self, value: Value) -> Option<(Op, Values)> {
        self.builder.function().get_definition(value).map(|(op, operands)| (op, Values::from_slice(operands)))
    }

    /// Rebuilds the expression `value` with each input load replaced by an evaluation of that input.
    fn rebuild_expression(&mut self, value: Value) -> Option<Value> {
        self.steps += 1;
        let ty = self.builder.get_type(value);
        if self.steps > MAX_STEPS {
            return None;
        }
        let (op, mut operands) = self.get_definition(value)?;
        let sources = match op {
            Op::Extract | Op::ExtractDynamic
                if self.builder.get_type(view::ExtractDynamic::new(&operands).composite).is_vector() =>
            {
                0..1
            }
            Op::Convert | Op::Precise => 0..1,
            Op::Shuffle => 0..1 + usize::from(view::Shuffle::new(&operands).second.is_some()),
            Op::Select => 1..3,
            Op::Construct => 0..operands.len(),
            _ => {
                let input = self.find_input_pointer(value)?;
                return Some(self.builder.emit_op(self.op, ty, &[&[input], self.argument.as_slice()].concat()));
            }
        };
        for source in &mut operands[sources] {
            *source = self.rebuild_expression(*source)?;
        }
        Some(self.builder.emit_op(op, ty, &operands))
    }

    /// Returns a pointer to the input element that `value` was loaded from.
    fn find_input_pointer(&mut self, value: Value) -> Option<Value> {
        let (op, operands) = self.get_definition(value)?;
        let (composite, index) = match (op, &operands[..]) {
            (Op::Load, &[pointer]) => {
                let global = self.builder.function().find_pointer_root(pointer).as_global()?;
                return (self.builder.module.globals[global].storage == Storage::Input).then_some(pointer);
            }
            (Op::Extract, &[composite, index]) => (composite, self.builder.make_u32(index.as_u32())),
            (Op::ExtractDynamic, &[composite, index]) => (composite, index),
            _ => return None,
        };
        let aggregate = self.find_input_pointer(composite)?;
        Some(self.builder.emit_access(aggregate, index))
    }
}
