//! Computes instruction liveness and region nesting.

use hlslc_ir::{Effect, Flags, Function, Op, Value, view};
use hlslc_support::Map;

const NO_PARENT: u32 = u32::MAX;

pub struct Liveness {
    live: Vec<bool>,
    /// The header of the enclosing region of each instruction. For a marker or a phi, the header of its own region.
    parents: Vec<u32>,
}

/// The live instructions whose dependencies are not marked yet. Most dependencies precede their users, so a backward
/// sweep finds them, and only those behind the sweep need a list.
struct Worklist {
    /// The sweep has not reached the instructions before this index.
    sweep_index: usize,
    revisited: Vec<u32>,
}

impl Worklist {
    #[inline]
    fn pop(&mut self, live: &[bool]) -> Option<usize> {
        if let Some(index) = self.revisited.pop() {
            return Some(index as usize);
        }
        self.sweep_index = live[..self.sweep_index].iter().rposition(|&is_live| is_live)?;
        Some(self.sweep_index)
    }
}

impl Liveness {
    pub fn from_function(function: &Function) -> Self {
        let count = function.insts.len();
        let mut liveness = Self { live: vec![false; count], parents: Vec::with_capacity(count) };
        let mut worklist = Worklist { sweep_index: count, revisited: Vec::new() };
        // A store to a local is live only if another live instruction uses the local.
        let mut local_stores: Map<Value, Vec<Value>> = Map::default();
        let mut open = NO_PARENT;
        let mut merged = NO_PARENT;
        for (index, inst) in function.insts.iter().enumerate() {
            liveness.parents.push(if inst.op == Op::Phi { merged } else { open });
            let is_needed = match inst.op {
                op if op.is_region_header() => {
                    (open, merged) = (index as u32, index as u32);
                    inst.flags.contains(Flags::SPIN_WAIT)
                        || inst.op == Op::Loop && function.get_operands(function.get_region_end(index)).is_empty()
                }
                Op::Continuing => {
                    merged = open;
                    false
                }
                Op::End => {
                    (open, merged) = (liveness.parents[open as usize], open);
                    false
                }
                Op::Store if function.ops.contains(Op::Local) => {
                    let root = function.find_pointer_root(view::Store::new(function.get_operands(index)).pointer);
                    let is_local = function.match_op(Op::Local, root).is_some();
                    if is_local {
                        local_stores.entry(root).or_default().push(Value::from_inst(index));
                    }
                    !is_local
                }
                Op::Return | Op::Unreachable | Op::Parameter => true,
                op => matches!(op.effect(), Effect::Write | Effect::Fence),
            };
            if is_needed {
                liveness.mark_live(Value::from_inst(index), &mut worklist);
            }
        }
        while let Some(index) = worklist.pop(&liveness.live) {
            liveness.mark_dependencies(function, index, &mut worklist);
            if function.insts[index].op == Op::Local {
                for store in local_stores.remove(&Value::from_inst(index)).unwrap_or_default() {
                    liveness.mark_live(store, &mut worklist);
                }
            }
        }
        liveness
    }

    #[inline]
    fn mark_live(&mut self, value: Value, worklist: &mut Worklist) {
        if !value.is_inst() {
            return;
        }
        let index = value.index();
        if index >= worklist.sweep_index && !self.live[index] {
            worklist.revisited.push(value.as_u32());
        }
        self.live[index] = true;
    }

    fn mark_dependencies(&mut self, function: &Function, index: usize, worklist: &mut Worklist) {
        if let Some(parent) = self.get_parent(index) {
            self.mark_live(Value::from_inst(parent), worklist);
        }
        function.get_operands(index).iter().for_each(|&operand| self.mark_live(operand, worklist));
        if function.insts[index].op.is_region_header() {
            let end = function.get_region_end(index);
            if function.insts[index].op == Op::Loop {
                self.mark_live(Value::from_inst(end - 1), worklist);
            }
            let mut marker = index;
            while marker < end {
                marker = function.find_block_end(marker + 1);
                self.mark_live(Value::from_inst(marker), worklist);
            }
        }
    }

    pub fn mark_dead(&mut self, index: usize) {
        self.live[index] = false;
    }

    #[inline]
    pub fn is_live(&self, index: usize) -> bool {
        self.live[index]
    }

    #[inline]
    pub fn get_parent(&self, index: usize) -> Option<usize> {
        Some(self.parents[index]).filter(|&parent| parent != NO_PARENT).map(|parent| parent as usize)
    }
}
