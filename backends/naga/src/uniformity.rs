//! WGSL's uniformity analysis, which requires every barrier to be in provably uniform control flow.
//!
//! The analysis builds a dependency graph of values and control flow states, and searches it from each barrier. A load
//! from groupshared memory that it reaches becomes a `workgroupUniformLoad`. Any other source of non-uniformity is an
//! error. A local variable is one node for the entire function, which is more conservative than WGSL.

use crate::control::translate_branch;
use hlslc_ir::{AccessMode, Effect, Function, Module, Op, Storage, SystemValue, view};
use hlslc_support::{Diagnostic, Result, Set};
use naga::Statement;

/// A node of the graph: an instruction index, or a greater number for a control flow state.
type Node = usize;

/// The ways in which a statement can complete: WGSL's behaviors.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Behaviors {
    falls_through: bool,
    breaks: bool,
    continues: bool,
    returns: bool,
}

impl Behaviors {
    const NEXT: Self = Self { falls_through: true, breaks: false, continues: false, returns: false };

    fn union(self, other: Self) -> Self {
        Self {
            falls_through: self.falls_through || other.falls_through,
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
            returns: self.returns || other.returns,
        }
    }
}

struct Graph<'a> {
    function: &'a Function,
    /// The nodes that must be uniform for each node to be uniform.
    dependencies: Vec<Vec<Node>>,
}

/// Returns the indices of the loads in `function` that must be uniform loads.
pub fn find_uniform_loads(module: &Module, function: &Function) -> Result<Set<usize>> {
    let mut uniform_loads = Set::default();
    if !function.ops.contains(Op::Barrier) {
        return Ok(uniform_loads);
    }
    let mut graph = Graph { function, dependencies: vec![Vec::new(); function.insts.len()] };
    let entry_state = graph.add_state(Vec::new());
    graph.analyze_block(0, entry_state);

    let mut is_visited = vec![false; graph.dependencies.len()];
    for (barrier, inst) in function.insts.iter().enumerate().filter(|(_, inst)| inst.op == Op::Barrier) {
        let mut worklist = vec![barrier];
        while let Some(node) = worklist.pop() {
            if std::mem::replace(&mut is_visited[node], true) {
                continue;
            }
            worklist.extend(&graph.dependencies[node]);
            match function.insts.get(node).map(|_| classify_instruction(module, function, node)) {
                None | Some(Uniformity::FollowsOperands) => {}
                Some(Uniformity::WorkgroupLoad) => drop(uniform_loads.insert(node)),
                Some(Uniformity::Divergent(source)) => {
                    let message = format!(
                        "WGSL requires a barrier to be in uniform control flow, but this barrier depends on {source}; \
                         move it out of the branch, loop or early return that depends on that value"
                    );
                    return Err(Diagnostic::error(inst.span, message)
                        .with_note(function.insts[node].span, "the non-uniform value is read here"));
                }
            }
        }
    }
    Ok(uniform_loads)
}

enum Uniformity {
    FollowsOperands,
    WorkgroupLoad,
    /// Contains a description of the source.
    Divergent(&'static str),
}

fn classify_instruction(module: &Module, function: &Function, index: usize) -> Uniformity {
    let op = function.insts[index].op;
    if op.effect() == Effect::Convergent {
        return Uniformity::Divergent("the result of a wave operation");
    }
    if op.is_atomic() {
        return Uniformity::Divergent("the result of an atomic operation");
    }
    if !matches!(op, Op::Load | Op::TexelLoad) {
        return Uniformity::FollowsOperands;
    }
    let Some(id) = function.find_accessed_global(view::Load::new(function.get_operands(index)).pointer) else {
        return Uniformity::FollowsOperands;
    };
    let global = &module.globals[id];
    let system_value = global.varying.as_ref().and_then(|varying| varying.system_value);
    match global.storage {
        Storage::Workgroup => Uniformity::WorkgroupLoad,
        Storage::Input if system_value != Some(SystemValue::GroupId) => Uniformity::Divergent("a thread index"),
        Storage::Private => Uniformity::Divergent("a static variable"),
        _ if global.binding.access_mode == Some(AccessMode::ReadWrite) => {
            Uniformity::Divergent("a value from a writable resource")
        }
        _ => Uniformity::FollowsOperands,
    }
}

impl Graph<'_> {
    fn add_state(&mut self, dependencies: Vec<Node>) -> Node {
        self.dependencies.push(dependencies);
        self.dependencies.len() - 1
    }

    /// Analyzes the block that starts at `index` in the control flow state `state`. Returns the index of the marker
    /// that ends it, its final state and its behaviors.
    fn analyze_block(&mut self, mut index: usize, mut state: Node) -> (usize, Node, Behaviors) {
        let function = self.function;
        let mut behaviors = Behaviors::NEXT;
        while let Some(inst) = function.insts.get(index) {
            if matches!(inst.op, Op::Else | Op::Case | Op::Continuing | Op::End) {
                break;
            }
            let operands = function.get_operands(index).iter().filter(|operand| operand.is_inst());
            self.dependencies[index].extend(operands.map(|operand| operand.index()));
            if inst.op != Op::Local {
                self.dependencies[index].push(state);
            }
            let mut completion = Behaviors::NEXT;
            match inst.op {
                op if op.is_region_header() => {
                    let final_state;
                    (final_state, completion) = self.analyze_region(index);
                    // Control flow reconverges after a statement that always falls through.
                    if completion != Behaviors::NEXT {
                        state = final_state;
                    }
                    index = function.get_region_end(index);
                }
                Op::Exit | Op::Continue => match translate_branch(function, index) {
                    Some(Statement::Break) => completion = Behaviors { breaks: true, ..Behaviors::default() },
                    Some(_) => completion = Behaviors { continues: true, ..Behaviors::default() },
                    None => {}
                },
                Op::Return => completion = Behaviors { returns: true, ..Behaviors::default() },
                Op::Repeat => state = index,
                Op::Store => {
                    let root = function.find_pointer_root(view::Store::new(function.get_operands(index)).pointer);
                    if function.match_op(Op::Local, root).is_some() {
                        self.dependencies[root.index()].push(index);
                    }
                }
                _ => {}
            }
            behaviors = Behaviors { falls_through: false, ..behaviors }.union(completion);
            index += 1;
        }
        (index, state, behaviors)
    }

    /// Returns the final state and the behaviors of the region at `header`, whose node is the state of its blocks.
    fn analyze_region(&mut self, header: usize) -> (Node, Behaviors) {
        let function = self.function;
        let op = function.insts[header].op;
        let end = function.get_region_end(header);
        let mut marker = if op == Op::Switch { function.find_block_end(header + 1) } else { header };
        let mut final_states = Vec::new();
        let mut behaviors = Behaviors::default();
        while marker < end {
            let (next_marker, state, block_behaviors) = self.analyze_block(marker + 1, header);
            final_states.push(state);
            behaviors = behaviors.union(block_behaviors);
            marker = next_marker;
        }
        match op {
            Op::Switch => {
                behaviors =
                    Behaviors { falls_through: behaviors.falls_through || behaviors.breaks, breaks: false, ..behaviors }
            }
            Op::Loop => {
                // Each iteration depends on the previous one.
                self.dependencies[header].extend(&final_states);
                behaviors = Behaviors { returns: behaviors.returns, ..Behaviors::NEXT };
            }
            _ => {}
        }
        (self.add_state(final_states), behaviors)
    }
}
