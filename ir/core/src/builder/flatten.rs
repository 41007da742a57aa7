//! If-conversion: replaces an `if` whose branches are cheap and speculatable with selects.

use super::Builder;
use super::control::Edges;
use crate::{Effect, Flags, Function, Module, Op, Value, view};

/// Maximum speculation cost, without and with `[flatten]`.
const DEFAULT_BUDGET: usize = 4;
const FLATTEN_BUDGET: usize = 64;
/// Maximum instruction count of a candidate region, including zero-cost and dead instructions.
const MAX_REGION_SIZE: usize = 128;

/// Returns the cost of speculating the instruction at `index` of `function`, or `None` if it is not speculatable.
pub fn get_speculation_cost(module: &Module, function: &Function, index: usize) -> Option<usize> {
    let inst = &function.insts[index];
    let operands = function.get_operands(index);
    let is_static = |index: &Value| !index.is_inst();
    match inst.op {
        Op::Nop
        | Op::DebugValue
        | Op::Undef
        | Op::Extract
        | Op::Construct
        | Op::Shuffle
        | Op::Bitcast
        | Op::Precise => Some(0),
        Op::Div | Op::Rem if !inst.ty.is_float() => {
            let divisor = module.constants.get_splat_bits(view::Binary::new(operands).right)?;
            (1..0x8000).contains(&divisor).then_some(2)
        }
        Op::Add | Op::Sub | Op::Mul | Op::Mad | Op::Neg | Op::Not | Op::And | Op::Or | Op::Xor | Op::Shl | Op::Shr => {
            Some(1)
        }
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Select | Op::Convert | Op::Any | Op::All => Some(1),
        Op::Min | Op::Max | Op::Abs | Op::Saturate => Some(1),
        Op::Dot => Some(2),
        op if op.effect() == Effect::PerComponent => Some(2),
        Op::Length | Op::Normalize | Op::Cross => Some(4),
        // Constant buffers are always bound, so a load from a constant offset is speculatable.
        Op::Handle if view::Handle::new(operands).index.is_none() => Some(0),
        Op::BufferElement if view::BufferElement::new(operands).index.is_none() => Some(0),
        Op::Access if is_static(&view::Access::new(operands).index) => Some(0),
        Op::Load => {
            let (root, path) = function.get_access_path(view::Load::new(operands).pointer);
            let element: view::BufferElement = function.match_view(root)?;
            let handle: view::Handle = function.match_view(element.handle)?;
            (element.index.is_none() && handle.index.is_none() && path.iter().all(is_static)).then_some(1)
        }
        _ => None,
    }
}

impl Builder<'_> {
    pub(super) fn erase_instruction(&mut self, index: usize) {
        let inst = &mut self.function.insts[index];
        (inst.op, inst.operands) = (Op::Nop, Default::default());
    }

    /// Flattens the `if` region at `header` after both branches are closed. Returns true if the region was replaced.
    pub(super) fn flatten_if(&mut self, header: usize, exits: &mut Edges) -> bool {
        let inst = self.function.insts[header];
        let end = self.function.insts.len();
        let (Op::If, &[then_exit, _], ..MAX_REGION_SIZE) = (inst.op, &exits.from[..], end - header) else {
            return false;
        };
        if !self.optimization_flags.optimize || inst.flags.contains(Flags::DONT_FLATTEN) {
            return false;
        }
        let markers = [header, then_exit.index(), then_exit.index() + 1, end - 1];
        let mut body = (header..end).filter(|index| !markers.contains(index));
        let budget = if inst.flags.contains(Flags::FLATTEN) { FLATTEN_BUDGET } else { DEFAULT_BUDGET };
        if body
            .try_fold(budget, |remaining, index| {
                remaining.checked_sub(get_speculation_cost(self.module, &self.function, index)?)
            })
            .is_none()
        {
            return false;
        }
        let condition = self.function.get_condition(header);
        for index in header..end {
            if markers.contains(&index) || self.function.insts[index].op == Op::DebugValue {
                self.erase_instruction(index);
            }
        }
        self.control.move_to_current_block(header);
        self.merge_slots(&mut exits.changes, 2, |builder, incoming| {
            builder.emit_select(condition, incoming[0], incoming[1])
        });
        true
    }
}
