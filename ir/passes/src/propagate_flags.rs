//! Propagates `precise` backward to a value's dependencies, and `NonUniformResourceIndex` forward to handles.

use super::context::Context;
use super::liveness::Liveness;
use hlslc_ir::{Effect, Flags, Function, GlobalId, Inst, Module, Op, Stage, Storage, SystemValue, Value, view};
use hlslc_support::{Map, Result};

pub fn run_precise_pass(context: &mut Context) -> Result<bool> {
    if context.options.strict {
        mark_all_precise(&mut context.function);
    } else if context.has_precise_values {
        propagate_precise(context.module, &mut context.function, &context.liveness);
        context.optimization_flags.fast_math = true;
        context.needs_simplification = true;
    }
    Ok(false)
}

pub fn run_non_uniform_pass(context: &mut Context) -> Result<bool> {
    if context.function.ops.contains(Op::NonUniform) {
        propagate_non_uniform(&mut context.function);
    }
    Ok(false)
}

/// Returns true if `function` or any global in `module` is marked `precise`.
pub fn has_precise_values(module: &Module, function: &Function) -> bool {
    function.ops.contains(Op::Precise)
        || module.globals.values().iter().any(|global| global.precise)
        || function.insts.iter().any(|inst| inst.flags.contains(Flags::PRECISE))
}

fn can_be_precise(op: Op) -> bool {
    op.effect() != Effect::Control && op != Op::Local
}

/// Adds to `worklist` the conditions that select among the edges into the merge blocks of the region at `header`.
fn push_region_conditions(function: &Function, liveness: &Liveness, header: usize, worklist: &mut Vec<Value>) {
    let mut edges = function.get_operands(function.get_region_end(header)).to_vec();
    match function.insts[header].op {
        Op::Loop => edges.extend(function.get_operands(function.find_block_end(header + 1))),
        Op::If | Op::Switch => worklist.extend(function.get_operands(header).first()),
        _ => {}
    }
    for edge in edges {
        worklist.extend(function.match_op(Op::Repeat, edge).into_iter().flatten());
        let ancestors = std::iter::successors(liveness.get_parent(edge.index()), |&inner| liveness.get_parent(inner));
        worklist.extend(ancestors.take_while(|&ancestor| ancestor != header).map(Value::from_inst));
    }
}

/// Marks the data and control dependencies of each precise value.
fn propagate_precise(module: &Module, function: &mut Function, liveness: &Liveness) {
    let is_precise = |inst: &Inst| inst.op == Op::Precise || inst.flags.contains(Flags::PRECISE);
    let is_dependency = find_dependencies(function, liveness, is_precise, |id| module.globals[id].precise);
    for (inst, is_dependency) in function.insts.iter_mut().zip(is_dependency) {
        if is_dependency && can_be_precise(inst.op) && inst.op != Op::Store {
            inst.flags |= Flags::PRECISE;
        }
    }
}

/// Returns, for each instruction, whether it affects rasterization, so that two shaders that compute it alike must
/// agree on its value. The result is empty if no instruction does.
pub fn find_invariant_instructions(context: &Context) -> Vec<bool> {
    use SystemValue::*;
    let globals = &context.module.globals;
    let is_rasterizer_output = |id: GlobalId| {
        globals[id].storage == Storage::Output
            && matches!(
                globals[id].varying.as_ref().and_then(|varying| varying.system_value),
                Some(Position | ClipDistance | CullDistance | Depth | DepthLessEqual | DepthGreaterEqual)
            )
    };
    let has_rasterizer_output = globals.ids().any(is_rasterizer_output);
    // A later stage may compute the position from any output.
    let precedes_position = match context.module.stage {
        Stage::Vertex | Stage::Domain => !has_rasterizer_output,
        stage => stage == Stage::Hull,
    };
    if !has_rasterizer_output && !precedes_position && !context.function.ops.contains(Op::Discard) {
        return Vec::new();
    }
    let is_invariant = |id| is_rasterizer_output(id) || precedes_position && globals[id].storage == Storage::Output;
    find_dependencies(&context.function, &context.liveness, |inst| inst.op == Op::Discard, is_invariant)
}

/// Returns, for each instruction, whether it is a data or control dependency of an instruction that satisfies
/// `is_root` or of a global that satisfies `is_root_global`.
fn find_dependencies(
    function: &Function,
    liveness: &Liveness,
    is_root: impl Fn(&Inst) -> bool,
    is_root_global: impl Fn(GlobalId) -> bool,
) -> Vec<bool> {
    let mut worklist = Vec::new();
    let mut stored: Map<Value, Vec<Value>> = Map::default();
    for (index, inst) in function.insts.iter().enumerate() {
        if let (Op::Store, &[pointer, _]) = (inst.op, function.get_operands(index)) {
            let root = function.find_pointer_root(pointer);
            stored.entry(root).or_default().push(Value::from_inst(index));
            if root.as_global().is_some_and(&is_root_global) {
                worklist.push(root);
            }
        } else if is_root(inst) {
            worklist.push(Value::from_inst(index));
        }
    }
    let mut seen = vec![false; function.insts.len()];
    while let Some(value) = worklist.pop() {
        worklist.extend(stored.remove(&value).into_iter().flatten());
        if !value.is_inst() || std::mem::replace(&mut seen[value.index()], true) {
            continue;
        }
        let index = value.index();
        match function.insts[index].op {
            op if op.is_region_header() => push_region_conditions(function, liveness, index, &mut worklist),
            Op::Store | Op::Discard => {
                let ancestors = std::iter::successors(liveness.get_parent(index), |&inner| liveness.get_parent(inner));
                worklist.extend(ancestors.map(Value::from_inst));
                worklist.extend(function.get_operands(index).last());
            }
            op => {
                if op == Op::Phi {
                    worklist.extend(liveness.get_parent(index).map(Value::from_inst));
                }
                worklist.extend_from_slice(function.get_operands(index));
            }
        }
    }
    seen
}

/// Marks every eligible instruction in `function` as precise, for `-Gis`.
fn mark_all_precise(function: &mut Function) {
    function.insts.iter_mut().filter(|inst| can_be_precise(inst.op)).for_each(|inst| inst.flags |= Flags::PRECISE);
}

fn propagate_non_uniform(function: &mut Function) {
    let mut users: Map<Value, Vec<Value>> = Map::default();
    let mut worklist = Vec::new();
    for (index, inst) in function.insts.iter().enumerate() {
        let user = Value::from_inst(index);
        let operands = function.get_operands(index);
        let is_variable = |root: Value| root.as_global().is_some() || function.match_op(Op::Local, root).is_some();
        match inst.op {
            Op::NonUniform => worklist.push(user),
            Op::Store => {
                let view::Store { pointer, value } = view::Store::new(operands);
                let root = function.find_pointer_root(pointer);
                if is_variable(root) {
                    users.entry(value).or_default().push(root);
                }
            }
            Op::Load => {
                users.entry(function.find_pointer_root(view::Load::new(operands).pointer)).or_default().push(user)
            }
            op if op == Op::Phi || matches!(op.effect(), Effect::Pure | Effect::PerComponent) => {
                operands
                    .iter()
                    .filter(|operand| operand.is_inst())
                    .for_each(|&operand| users.entry(operand).or_default().push(user));
            }
            _ => {}
        }
    }
    while let Some(value) = worklist.pop() {
        match function.get_definition(value) {
            Some((Op::Handle | Op::HeapHandle, _)) => function.insts[value.index()].flags |= Flags::NON_UNIFORM,
            _ => worklist.extend(users.remove(&value).into_iter().flatten()),
        }
    }
}
