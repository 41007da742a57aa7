//! Sparse conditional constant propagation. The builder already folds acyclic code, so this pass only finds the loop
//! header phis that are constant because every assignment of another value is unreachable.

use crate::context::Context;
use crate::liveness::Liveness;
use hlslc_ir::{Builder, Effect, Function, Op, Signature, Type, Value, Values, view};
use hlslc_support::{Map, Result};

/// Maximum number of evaluations of the function. Each one but the last disproves at least one assumption.
const MAX_ITERATIONS: usize = 8;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let function = &context.function;
    let phis = context.iter_live(Op::Loop).flat_map(|header| function.get_phi_range(header));
    let mut candidates: Vec<usize> =
        phis.filter(|&phi| context.liveness.is_live(phi) && !is_accumulator(function, phi)).collect();
    if !candidates.iter().any(|&phi| view::LoopPhi::new(function.get_operands(phi)).initial.is_constant()) {
        return Ok(false);
    }
    let mut evaluator = Evaluator {
        builder: Builder::new(context.module, Signature::default()),
        function,
        liveness: &context.liveness,
        constants: Vec::new(),
        is_reachable: Vec::new(),
    };
    // Assume that each candidate keeps its initial value, and drop the candidates for which that is not true.
    for _ in 0..MAX_ITERATIONS {
        evaluator.evaluate_function(&candidates);
        let old_count = candidates.len();
        candidates.retain(|&phi| evaluator.is_invariant(phi));
        let constants = candidates.iter().filter_map(|&phi| Some((phi, evaluator.constants[phi]?)));
        let replacements: Map<usize, Value> = constants.collect();
        if candidates.len() == old_count || replacements.is_empty() {
            return Ok(context.replace_uses(&replacements));
        }
    }
    Ok(false)
}

/// Returns true if the loop header `phi` is a counter or a sum, which is unlikely to be a constant.
fn is_accumulator(function: &Function, phi: usize) -> bool {
    let next = view::LoopPhi::new(function.get_operands(phi)).next;
    matches!(function.get_definition(next), Some((Op::Add | Op::Sub | Op::Mad, _)))
}

/// Returns the constant result of the pure `op`, where `None` in `operands` denotes an unknown value.
pub fn fold_partial(builder: &mut Builder, op: Op, ty: Type, operands: &[Option<Value>]) -> Option<Value> {
    let constants = &builder.module.constants;
    if let (Op::Select, &[Some(condition), if_true, if_false]) = (op, operands) {
        return if constants.get_splat_bits(condition)? != 0 { if_true } else { if_false };
    }
    let is_absorbing = |value: &Value| match op {
        Op::And => constants.is_zero(*value),
        _ => op == Op::Or && ty == Type::BOOL && !constants.is_zero(*value),
    };
    if let Some(absorbing) = operands.iter().flatten().copied().find(is_absorbing) {
        return Some(absorbing);
    }
    let operands: Values = operands.iter().copied().collect::<Option<_>>()?;
    let result = match op {
        Op::Shuffle | Op::ExtractDynamic => builder.emit_op(op, ty, &operands),
        _ => builder.fold_constant(op, ty, &operands)?,
    };
    result.is_constant().then_some(result)
}

struct Evaluator<'a> {
    /// Used only for constant folding.
    builder: Builder<'a>,
    function: &'a Function,
    liveness: &'a Liveness,
    /// The constant value of each instruction, if it has one.
    constants: Vec<Option<Value>>,
    is_reachable: Vec<bool>,
}

impl Evaluator<'_> {
    fn get_constant(&self, value: Value) -> Option<Value> {
        if value.is_inst() { self.constants[value.index()] } else { Some(value) }
    }

    /// Returns true if the `If` or `Repeat` at `index` is reachable and its condition may equal `is_true`.
    fn may_branch(&self, index: usize, is_true: bool) -> bool {
        let condition = self.get_constant(self.function.get_condition(index));
        let constants = &self.builder.module.constants;
        self.is_reachable[index] && condition.is_none_or(|condition| constants.is_zero(condition) != is_true)
    }

    /// Returns true if the `Exit`, `Continue` or `Repeat` instruction `edge` may branch to its merge marker.
    fn is_edge_taken(&self, edge: Value) -> bool {
        if self.function.insts[edge.index()].op == Op::Repeat {
            self.may_branch(edge.index(), false)
        } else {
            self.is_reachable[edge.index()]
        }
    }

    /// Returns true if the last evaluation is consistent with the loop header `phi` keeping its initial value.
    fn is_invariant(&self, phi: usize) -> bool {
        let header = self.liveness.get_parent(phi).expect("a phi belongs to a region");
        let next = view::LoopPhi::new(self.function.get_operands(phi)).next;
        let repeats = self.may_branch(self.function.get_region_end(header) - 1, true);
        !repeats || self.constants[phi].is_some() && self.constants[phi] == self.get_constant(next)
    }

    /// Evaluates each instruction once. The loop header phis in the sorted `candidates` have their initial values.
    fn evaluate_function(&mut self, candidates: &[usize]) {
        let function = self.function;
        self.constants = vec![None; function.insts.len()];
        self.is_reachable = vec![false; function.insts.len()];
        let mut is_reachable = true;
        let mut marker = 0;
        // For each open switch, the only case that can be taken, if its selector is a constant.
        let mut taken_cases: Map<usize, Option<usize>> = Map::default();
        for (index, inst) in function.insts.iter().enumerate() {
            let operands = function.get_operands(index);
            let get_header = || self.liveness.get_parent(index).expect("a marker belongs to a region");
            match inst.op {
                Op::Else => is_reachable = self.may_branch(get_header(), false),
                Op::Case => {
                    let header = get_header();
                    is_reachable = self.is_reachable[header] && taken_cases[&header].is_none_or(|case| case == index);
                }
                Op::End | Op::Continuing => is_reachable = operands.iter().any(|&edge| self.is_edge_taken(edge)),
                _ => {}
            }
            self.is_reachable[index] = is_reachable;
            match inst.op {
                Op::If => is_reachable = self.may_branch(index, true),
                Op::Switch => _ = taken_cases.insert(index, self.find_taken_case(index)),
                Op::Loop | Op::End | Op::Continuing => marker = index,
                _ if !is_reachable || !self.liveness.is_live(index) => {}
                Op::Phi if function.insts[marker].op != Op::Loop => {
                    self.constants[index] = self.evaluate_phi(marker, operands)
                }
                Op::Phi if candidates.binary_search(&index).is_ok() => {
                    self.constants[index] = self.get_constant(view::LoopPhi::new(operands).initial);
                }
                // The builder has already folded an instruction that has no newly constant operand.
                _ if !operands.iter().any(|operand| operand.is_inst() && self.constants[operand.index()].is_some()) => {
                }
                op if matches!(op.effect(), Effect::Pure | Effect::PerComponent) => {
                    let operands: smallvec::SmallVec<[Option<Value>; 4]> =
                        operands.iter().map(|&operand| self.get_constant(operand)).collect();
                    self.constants[index] = fold_partial(&mut self.builder, op, inst.ty, &operands);
                }
                _ => {}
            }
        }
    }

    fn find_taken_case(&self, header: usize) -> Option<usize> {
        let function = self.function;
        let selector = self.get_constant(view::Switch::new(function.get_operands(header)).selector)?;
        let find_case =
            |label: Value| function.iter_cases(header).find(|&case| function.get_operands(case).contains(&label));
        find_case(selector).or_else(|| find_case(Value::NONE))
    }

    /// Returns the constant that a phi with `operands` has on all taken edges into `marker`.
    fn evaluate_phi(&self, marker: usize, operands: &[Value]) -> Option<Value> {
        let edges = self.function.get_operands(marker).iter().zip(operands);
        let mut values =
            edges.filter(|&(&edge, _)| self.is_edge_taken(edge)).map(|(_, &value)| self.get_constant(value));
        let first = values.next()??;
        values.all(|value| value == Some(first)).then_some(first)
    }
}
