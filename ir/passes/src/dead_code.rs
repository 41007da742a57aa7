//! Dead-code elimination, the final pass. Also removes the `Precise` and `NonUniform` annotations.

use super::liveness::Liveness;
use hlslc_ir::{Function, Inst, Op, Value, view};
use hlslc_support::Pool;

pub fn eliminate_dead_code(source: &Function, liveness: &Liveness) -> Function {
    let count = source.insts.len();
    let mut value_map = vec![Value::NONE; count];
    let mut kept = Vec::with_capacity(count);
    for (index, inst) in source.insts.iter().enumerate() {
        let operands = source.get_operands(index);
        let is_available = |value: Value| !value.is_inst() || liveness.is_live(value.index());
        let is_kept = match inst.op {
            Op::Precise | Op::NonUniform => {
                let value = view::Unary::new(operands).value;
                value_map[index] = if value.is_inst() { value_map[value.index()] } else { value };
                false
            }
            Op::DebugValue => {
                is_available(view::DebugValue::new(operands).value)
                    && liveness.get_parent(index).is_none_or(|parent| liveness.is_live(parent))
            }
            _ => liveness.is_live(index),
        };
        if is_kept {
            value_map[index] = Value::from_inst(kept.len());
            kept.push(index);
        }
    }
    let insts = Vec::with_capacity(kept.len());
    let pool = Pool::with_capacity(kept.len() * 2);
    let mut function = Function { signature: source.signature.clone(), insts, pool, ops: Default::default() };
    for index in kept {
        let inst = source.insts[index];
        let list = function.pool.add(source.get_operands(index));
        let operands = &mut function.pool[list];
        operands
            .iter_mut()
            .filter(|operand| operand.is_inst())
            .for_each(|operand| *operand = value_map[operand.index()]);
        if inst.op.is_region_header()
            && let Some(end) = operands.last_mut()
        {
            *end = Value::from_immediate(value_map[end.index()].as_u32());
        }
        function.insts.push(Inst { operands: list, ..inst });
        function.ops.insert(inst.op);
    }
    function
}
