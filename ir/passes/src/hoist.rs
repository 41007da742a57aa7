//! Hoists instructions to a dominator, where value numbering and the driver can merge them:
//!
//! - A load from a constant buffer, or from an element of a read-only buffer, moves to a dominating load from the same
//!   buffer or element. The driver then combines adjacent loads and waits for them once.
//! - A speculatable expression that is computed again where its first result is out of scope moves before the region
//!   that computed it first.
//!
//! This pass only creates a schedule, so that it shares the next rewrite.

use crate::context::Context;
use crate::schedule::Schedule;
use hlslc_ir::{Access, Op, Type, Value, get_speculation_cost, view};
use hlslc_support::{Map, Result};

/// Maximum number of components in a group of loads from a constant buffer, which occupy scalar registers, and from a
/// buffer element, which may occupy vector registers.
const MAX_UNIFORM_COMPONENTS: u32 = 48;
const MAX_ELEMENT_COMPONENTS: u32 = 16;
/// Maximum number of instructions for which hoisting keeps a repeated expression in a register.
const MAX_LIVE_RANGE: usize = 200;
/// The operand count of a `Shuffle` with four components, the largest among speculatable instructions of ordinary width.
const MAX_OPERAND_COUNT: usize = 6;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let has_candidates =
        [Op::BufferElement, Op::If, Op::Switch, Op::Loop].into_iter().any(|op| context.function.ops.contains(op));
    if !has_candidates || context.options.disable_optimizations {
        return Ok(false);
    }
    context.schedule = Schedule::from_anchors(&Hoister::new(context).compute_anchors());
    context.needs_simplification |= !context.schedule.is_empty();
    Ok(false)
}

/// Loads from one buffer that are emitted together.
struct LoadGroup {
    /// The first load, which the others move to.
    leader: usize,
    component_count: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    ty: Type,
    operands: [Value; MAX_OPERAND_COUNT],
}

struct Hoister<'c, 'a> {
    context: &'c Context<'a>,
    /// The instruction that each instruction moves before, or its own index.
    anchors: Vec<u32>,
    /// For each instruction, the first equivalent instruction that is in scope after hoisting.
    representatives: Vec<Value>,
    /// The start marker of the block that contains each instruction, before hoisting.
    blocks: Vec<u32>,
    /// By start marker: whether the block encloses the current instruction. The last element is the function body.
    is_open: Vec<bool>,
    /// The latest instruction inside a region that computes each expression.
    expressions: Map<Expression, usize>,
    /// Whether each instruction is an operand in `expressions`, which avoids most lookups.
    has_recorded_user: Vec<bool>,
    /// By the root pointer of the buffer.
    load_groups: Map<Value, LoadGroup>,
}

impl<'c, 'a> Hoister<'c, 'a> {
    fn new(context: &'c Context<'a>) -> Self {
        let count = context.function.insts.len();
        let mut is_open = vec![false; count + 1];
        is_open[count] = true;
        Self {
            context,
            anchors: (0..count as u32).collect(),
            representatives: (0..count).map(Value::from_inst).collect(),
            blocks: Vec::with_capacity(count),
            is_open,
            expressions: Map::default(),
            has_recorded_user: vec![false; count],
            load_groups: Map::default(),
        }
    }

    fn compute_anchors(mut self) -> Vec<u32> {
        let context = self.context;
        let mut block = context.function.insts.len();
        for (index, inst) in context.function.insts.iter().enumerate() {
            self.blocks.push(block as u32);
            match inst.op {
                Op::If | Op::Switch | Op::Block | Op::Loop | Op::Else | Op::Case | Op::Continuing => {
                    self.is_open[block] &= inst.op.is_region_header();
                    self.is_open[index] = true;
                    block = index;
                }
                Op::End => {
                    self.is_open[block] = false;
                    block = self.blocks[context.liveness.get_parent(index).expect("an End has a header")] as usize;
                }
                _ if !context.liveness.is_live(index) => {}
                _ => {
                    if !self.merge_expression(index) && inst.op == Op::Load {
                        self.group_load(index);
                    }
                }
            }
        }
        self.anchors
    }

    /// Returns true if the instruction at `index`, after hoisting, is in scope at the current instruction.
    fn is_in_scope(&self, index: usize) -> bool {
        self.is_open[self.blocks[self.anchors[index] as usize] as usize]
    }

    fn group_load(&mut self, load: usize) {
        let Context { function, module, .. } = self.context;
        let pointer = view::Load::new(function.get_operands(load)).pointer;
        let (root, path) = function.get_access_path(pointer);
        let Some(element) = function.match_view::<view::BufferElement>(root) else { return };
        let ty = function.insts[load].ty;
        let buffer = module.types.as_object(module.get_value_type(function, element.handle));
        let is_read_only = buffer.is_some_and(|buffer| buffer.access == Access::Read && buffer.is_resource());
        if !is_read_only || !ty.is_numeric() || path.iter().any(|index| index.is_inst()) {
            return;
        }
        let max_count = if element.index.is_some() { MAX_ELEMENT_COMPONENTS } else { MAX_UNIFORM_COMPONENTS };
        let count = ty.get_width() * if ty.is_matrix() { ty.get_row_count() } else { 1 };
        let group = self.load_groups.get(&root).filter(|group| self.is_in_scope(group.leader));
        match group {
            Some(&LoadGroup { leader, component_count }) if component_count + count <= max_count => {
                self.load_groups.insert(root, LoadGroup { leader, component_count: component_count + count });
                self.hoist_load(load, self.anchors[leader]);
            }
            _ => drop(self.load_groups.insert(root, LoadGroup { leader: load, component_count: count })),
        }
    }

    /// Moves `load` and the end of its access chain before `anchor`, which the root of the chain dominates.
    fn hoist_load(&mut self, load: usize, anchor: u32) {
        let mut value = Value::from_inst(load);
        while let Some(view::Pointer { pointer }) = self.context.function.match_view(value) {
            self.anchors[value.index()] = self.anchors[value.index()].min(anchor);
            value = pointer;
        }
    }

    /// Finds an earlier instruction that is equivalent to the one at `index`, and hoists it into scope if necessary.
    /// Returns true on success.
    fn merge_expression(&mut self, index: usize) -> bool {
        let Context { function, liveness, module, .. } = self.context;
        let inst = &function.insts[index];
        let operands = function.get_operands(index);
        if operands.len() > MAX_OPERAND_COUNT {
            return false;
        }
        let mut expression = Expression { op: inst.op, ty: inst.ty, operands: [Value::NONE; MAX_OPERAND_COUNT] };
        let mut may_be_repeated = true;
        for (mapped, &operand) in expression.operands.iter_mut().zip(operands) {
            *mapped = operand;
            if operand.is_inst() {
                *mapped = self.representatives[operand.index()];
                may_be_repeated &= self.has_recorded_user[mapped.index()];
            }
        }
        if may_be_repeated
            && let Some(&first) = self.expressions.get(&expression)
            && (self.is_in_scope(first) || self.hoist_into_scope(first, index))
        {
            self.representatives[index] = Value::from_inst(first);
            return true;
        }
        if liveness.get_parent(index).is_some() && get_speculation_cost(module, function, index).is_some() {
            for operand in expression.operands.iter().filter(|operand| operand.is_inst()) {
                self.has_recorded_user[operand.index()] = true;
            }
            self.expressions.insert(expression, index);
        }
        false
    }

    /// Tries to hoist the instruction `first` so that it is in scope at the equivalent instruction `second`.
    fn hoist_into_scope(&mut self, first: usize, second: usize) -> bool {
        let Context { function, liveness, .. } = self.context;
        let parent = liveness.get_parent(self.anchors[first] as usize);
        let mut ancestors = std::iter::successors(parent, |&inner| liveness.get_parent(inner));
        let Some(header) = ancestors.find(|&header| self.is_open[self.blocks[header] as usize]) else { return false };
        let is_available = |operand: &Value| !operand.is_inst() || self.anchors[operand.index()] as usize <= header;
        let is_hoisted = second - header <= MAX_LIVE_RANGE && function.get_operands(first).iter().all(is_available);
        if is_hoisted {
            self.anchors[first] = header as u32;
        }
        is_hoisted
    }
}
