//! Marks the loops that may wait for a write by another thread group, so that they are not removed as dead code.

use hlslc_ir::{Effect, Flags, Function, Op, Types, Value};

/// Sets [`Flags::SPIN_WAIT`] on the innermost loop around each read of a `globallycoherent` object.
pub fn mark_spin_waits(types: &Types, function: &mut Function) {
    let mut open_loops: Vec<usize> = Vec::new();
    for index in 0..function.insts.len() {
        let op = function.insts[index].op;
        match open_loops.last() {
            _ if op == Op::Loop => open_loops.push(index),
            Some(&header) if function.get_region_end(header) == index => drop(open_loops.pop()),
            Some(&header)
                if op.effect() == Effect::Read && is_coherent(types, function, function.get_operands(index)[0]) =>
            {
                function.insts[header].flags |= Flags::SPIN_WAIT
            }
            _ => {}
        }
    }
}

fn is_coherent(types: &Types, function: &Function, pointer_or_handle: Value) -> bool {
    let root = function.find_pointer_root(pointer_or_handle);
    let handle = match function.get_definition(root) {
        Some((Op::BufferElement | Op::BytePointer | Op::NodeRecord, &[handle, _])) => handle,
        _ => root,
    };
    handle.is_inst()
        && types.as_object(function.insts[handle.index()].ty).is_some_and(|object| object.globally_coherent)
}
