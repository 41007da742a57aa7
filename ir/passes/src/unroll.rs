//! Selects loops for unrolling by simulating their counters with constant folding.

use super::Options;
use super::context::Context;
use super::propagate_constants::fold_partial;
use super::rewriter::{Pass, Rewriter};
use hlslc_ir::{Effect, Flags, Function, Op, Value, view};
use hlslc_support::{Map, Result, limits};

pub fn run_pass(context: &mut Context) -> Result<bool> {
    if !context.function.ops.contains(Op::Loop) || !may_unroll_any_loop(context) {
        return Ok(false);
    }
    let mut pass = Unroll { options: context.options, has_unrolled: false };
    context.rewrite_function(&mut pass)?;
    context.needs_simplification = pass.has_unrolled && context.function.ops.contains(Op::End);
    Ok(pass.has_unrolled)
}

/// Decides without a rewrite whether any loop may be unrolled. A rewrite can fold the bound of a loop to a constant, so
/// a loop that must be unrolled always counts.
fn may_unroll_any_loop(context: &mut Context) -> bool {
    let headers: Vec<usize> = context.iter_live(Op::Loop).collect();
    let Context { module, function, liveness, options, optimization_flags, .. } = context;
    let rewriter = &mut Rewriter::new(module, function, liveness, *optimization_flags);
    headers.into_iter().any(|header| match compute_trip_count_limit(rewriter, header, options) {
        Some(limits::MAX_UNROLL_COUNT) => true,
        Some(limit) => compute_trip_count(rewriter, header, limit).is_some(),
        None => false,
    })
}

struct Unroll<'a> {
    options: &'a Options,
    has_unrolled: bool,
}

impl Pass for Unroll<'_> {
    fn get_unroll_count(&mut self, rewriter: &mut Rewriter, header: usize) -> Option<usize> {
        let limit = compute_trip_count_limit(rewriter, header, self.options)?;
        compute_trip_count(rewriter, header, limit).inspect(|_| self.has_unrolled = true)
    }
}

/// Maximum unrolled instruction count without `[unroll]`: by default, and if unrolling allows an array to be promoted.
const DEFAULT_THRESHOLD: usize = 48;
const ARRAY_PROMOTION_THRESHOLD: usize = 160;

/// Returns the maximum trip count at which the loop at `header` is unrolled, or `None` if it is never unrolled.
fn compute_trip_count_limit(rewriter: &Rewriter, header: usize, options: &Options) -> Option<usize> {
    let source = rewriter.source;
    let liveness = rewriter.liveness;
    let body = || (header..source.get_region_end(header)).filter(|&index| liveness.is_live(index));
    let flags = source.insts[header].flags;
    let is_requested = flags.contains(Flags::UNROLL)
        && (options.target.unrolls_irregular_loops || !body().any(|index| is_irregular(source, index, header)));
    let limit = if is_requested || body().any(|index| requires_constant_operand(rewriter, index)) {
        limits::MAX_UNROLL_COUNT
    } else if flags.contains(Flags::DONT_UNROLL) || !options.target.unrolls_small_loops || options.disable_optimizations
    {
        return None;
    } else {
        let has_cost = |op: Op| {
            op == Op::Case || op.effect() != Effect::Control && !matches!(op, Op::Extract | Op::Construct | Op::Access)
        };
        let size = body().filter(|&index| has_cost(source.insts[index].op)).count().max(1);
        let budget = if body().any(|index| is_dynamic_local_access(rewriter, index)) {
            ARRAY_PROMOTION_THRESHOLD
        } else {
            DEFAULT_THRESHOLD
        };
        (budget / size).clamp(1, 16)
    };
    Some(limit)
}

/// Returns the number of iterations that the loop at `header` starts, if it completes at most `limit`.
fn compute_trip_count(rewriter: &mut Rewriter, header: usize, limit: usize) -> Option<usize> {
    let source = rewriter.source;
    // A top-tested loop starts one more iteration than it completes.
    let is_top_tested = source.get_condition(source.get_region_end(header) - 1).is_constant();
    LoopSimulator { rewriter, header, constants: Map::default() }.compute_trip_count(limit + usize::from(is_top_tested))
}

/// Returns true if the instruction at `index` in the loop at `header` implies a `break`, `continue`, `return` or a
/// nested loop that is not unrolled.
fn is_irregular(source: &Function, index: usize, header: usize) -> bool {
    let operands = source.get_operands(index);
    match source.insts[index].op {
        Op::Loop => {
            !source.insts[index].flags.contains(Flags::UNROLL)
                || source.get_operands(source.get_region_end(index)).len() > 1
        }
        Op::Continuing => operands.len() > 1,
        Op::Exit | Op::Continue => view::Branch::new(operands).header < header,
        op => op == Op::Return,
    }
}

fn is_dynamic_local_access(rewriter: &Rewriter, index: usize) -> bool {
    let source = rewriter.source;
    source.insts[index].op == Op::Access
        && view::Access::new(source.get_operands(index)).index.is_inst()
        && source.match_op(Op::Local, source.find_pointer_root(Value::from_inst(index))).is_some()
}

/// Returns true if the instruction at `index` has a non-constant operand that must be a constant to be legal.
fn requires_constant_operand(rewriter: &Rewriter, index: usize) -> bool {
    let inst = &rewriter.source.insts[index];
    let operands = rewriter.source.get_operands(index);
    match inst.op {
        Op::Sample | Op::SampleLevel | Op::SampleGrad => {
            view::Sampling::new(operands).offset.is_some_and(Value::is_inst)
        }
        Op::TexelLoad => view::TexelLoad::new(operands).offset.is_some_and(Value::is_inst),
        Op::EmitVertex | Op::EndPrimitive => view::Stream::new(operands).stream.is_inst(),
        Op::Select | Op::Phi => {
            rewriter.builder.module.types.as_object(inst.ty).is_some() && merges_distinct_resources(rewriter, index)
        }
        Op::ExtractDynamic => rewriter.builder.module.types.contains_object(inst.ty),
        Op::Access => {
            let types = &rewriter.builder.module.types;
            is_dynamic_local_access(rewriter, index)
                && types.get_pointee(inst.ty).is_some_and(|ty| types.contains_object(ty))
        }
        _ => false,
    }
}

/// Returns true if the phi or select at `index` merges different resources, which an index cannot represent.
fn merges_distinct_resources(rewriter: &Rewriter, index: usize) -> bool {
    let source = rewriter.source;
    let mut globals = source
        .get_operands(index)
        .iter()
        .filter_map(|&operand| source.match_view::<view::Handle>(operand))
        .map(|handle| handle.global);
    globals.next().is_some_and(|first| globals.any(|other| other != first))
}

struct LoopSimulator<'c, 'a> {
    rewriter: &'c mut Rewriter<'a>,
    header: usize,
    /// The value of each instruction in the current iteration, or `None` if it is not a constant.
    constants: Map<usize, Option<Value>>,
}

/// Maximum recursion depth when evaluating an exit condition.
const MAX_DEPTH: u32 = 64;

impl LoopSimulator<'_, '_> {
    fn compute_trip_count(mut self, limit: usize) -> Option<usize> {
        let source = self.rewriter.source;
        let tests = self.collect_exit_conditions();
        let phis: Vec<usize> =
            source.get_phi_range(self.header).filter(|&phi| self.rewriter.liveness.is_live(phi)).collect();
        for iteration in 0..limit {
            let edge_index = usize::from(iteration > 0);
            let values: Vec<_> = phis
                .iter()
                .map(|&phi| (phi, self.evaluate_value(source.get_operands(phi)[edge_index], MAX_DEPTH)))
                .collect();
            self.constants.clear();
            self.constants.extend(values);
            let mut has_constant_condition = false;
            for &(condition, exit_value) in &tests {
                match self.evaluate_condition(condition, MAX_DEPTH) {
                    Some(is_true) if is_true == exit_value => return Some(iteration + 1),
                    outcome => has_constant_condition |= outcome.is_some(),
                }
            }
            // A condition such as `i < 4 && found` is unknown until the last iteration, so continue while any phi is
            // constant.
            if !has_constant_condition && phis.iter().all(|phi| self.constants[phi].is_none()) {
                break;
            }
        }
        None
    }

    /// Returns the exit conditions that every completed iteration evaluates, each with the value that exits the loop.
    fn collect_exit_conditions(&self) -> Vec<(Value, bool)> {
        let source = self.rewriter.source;
        let header = self.header;
        let exits_loop = |terminator: usize| match (source.insts[terminator].op, source.get_operands(terminator)) {
            (Op::Exit, [region]) => region.index() <= header,
            (Op::Continue, [region]) => region.index() < header,
            _ => true,
        };
        let continuing = source.find_block_end(header + 1);
        let first_continue = source.get_operands(continuing).first().map_or(continuing, |edge| edge.index());
        let mut tests = vec![(source.get_condition(source.get_region_end(header) - 1), false)];
        let mut index = header + 1;
        while index < first_continue {
            let op = source.insts[index].op;
            if op.is_region_header() {
                let end = source.get_region_end(index);
                if op == Op::If && end < first_continue && self.rewriter.liveness.is_live(index) {
                    let branches = [(source.find_block_end(index + 1) - 1, true), (end - 1, false)];
                    let leaving = branches.into_iter().filter(|&(terminator, _)| exits_loop(terminator));
                    tests.extend(leaving.map(|(_, side)| (source.get_condition(index), side)));
                }
                index = end;
            }
            index += 1;
        }
        tests.retain(|&(condition, _)| condition.is_inst());
        tests
    }

    fn evaluate_condition(&mut self, condition: Value, depth: u32) -> Option<bool> {
        let constant = self.evaluate_value(condition, depth)?;
        self.rewriter.builder.module.constants.get_splat_bits(constant).map(|bits| bits != 0)
    }

    fn evaluate_value(&mut self, value: Value, depth: u32) -> Option<Value> {
        if !value.is_inst() {
            return Some(value);
        }
        if value.index() < self.header {
            let mapped = self.rewriter.map_value(value);
            return mapped.is_constant().then_some(mapped);
        }
        if let Some(&cached) = self.constants.get(&value.index()) {
            return cached;
        }
        self.constants.insert(value.index(), None);
        let result = self.evaluate_instruction(value.index(), depth.checked_sub(1)?);
        self.constants.insert(value.index(), result);
        result
    }

    fn evaluate_instruction(&mut self, index: usize, depth: u32) -> Option<Value> {
        let source = self.rewriter.source;
        let inst = source.insts[index];
        let operands = source.get_operands(index);
        match inst.op {
            Op::Phi => {
                let header = self.rewriter.liveness.get_parent(index)?;
                if source.insts[header].op == Op::If
                    && operands.len() == 2
                    && let Some(is_true) = self.evaluate_condition(source.get_condition(header), depth)
                {
                    return self.evaluate_value(operands[usize::from(!is_true)], depth);
                }
                let first = self.evaluate_value(*operands.first()?, depth)?;
                operands.iter().all(|&other| self.evaluate_value(other, depth) == Some(first)).then_some(first)
            }
            op if matches!(op.effect(), Effect::Pure | Effect::PerComponent) => {
                let values: Vec<Option<Value>> =
                    operands.iter().map(|&operand| self.evaluate_value(operand, depth)).collect();
                fold_partial(&mut self.rewriter.builder, op, inst.ty, &values)
            }
            _ => None,
        }
    }
}
