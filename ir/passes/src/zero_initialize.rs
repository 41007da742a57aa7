//! Zero-initializes large local arrays with loops, so that code size is independent of array length.

use super::context::Context;
use super::rewriter::{Pass, Rewriter};
use hlslc_ir::{Builder, Flags, Function, Module, Op, Type, TypeKind, Types, Value};
use hlslc_support::Result;

/// Maximum element count of an array that is zero-initialized without a loop.
const MAX_UNROLLED_ELEMENTS: u32 = 32;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let is_zero_store = |index| match_zero_store(context.module, &context.function, index).is_some();
    if !context.function.ops.contains(Op::Local) || !context.iter_live(Op::Store).any(is_zero_store) {
        return Ok(false);
    }
    context.rewrite_function(&mut ZeroInitialize)
}

struct ZeroInitialize;

fn contains_large_array(types: &Types, ty: Type) -> bool {
    let (element, count) = types.strip_arrays(ty);
    let members = types.as_struct(element).map_or(&[][..], |definition| &definition.members);
    count > MAX_UNROLLED_ELEMENTS || members.iter().any(|member| contains_large_array(types, member.ty))
}

/// Returns the pointer operand if the instruction at `index` stores zero to a local that contains a large array.
fn match_zero_store(module: &Module, function: &Function, index: usize) -> Option<Value> {
    let (Op::Store, &[pointer, value]) = (function.insts[index].op, function.get_operands(index)) else { return None };
    let is_local = || function.match_op(Op::Local, function.find_pointer_root(pointer)).is_some();
    let is_large = || contains_large_array(&module.types, module.constants.get_type(value));
    (module.constants.is_zero(value) && is_large() && is_local()).then_some(pointer)
}

fn emit_zero_fill(builder: &mut Builder, pointer: Value) {
    let ty = builder.get_pointee_type(pointer);
    let count = builder.module.types.get_element_count(ty);
    let fill_element = |builder: &mut Builder, index| {
        let element = builder.emit_access(pointer, index);
        emit_zero_fill(builder, element);
    };
    if !contains_large_array(&builder.module.types, ty) {
        let zero = builder.make_zero(ty);
        builder.emit_store(pointer, zero);
    } else if let TypeKind::Array(..) = builder.module.types.get_kind(ty) {
        let counter = builder.declare_variable(Type::U32);
        builder.begin_loop(&[counter], Flags::DONT_UNROLL, None);
        let index = builder.read_variable(counter);
        fill_element(builder, index);
        builder.begin_continuing();
        let index = builder.read_variable(counter);
        let one = builder.make_u32(1);
        let count = builder.make_u32(count);
        let next = builder.emit_binary(Op::Add, index, one);
        builder.write_variable(counter, next);
        let should_repeat = builder.emit_binary(Op::Lt, next, count);
        builder.end_loop(should_repeat);
    } else {
        for member in 0..count {
            let member = builder.make_u32(member);
            fill_element(builder, member);
        }
    }
}

impl Pass for ZeroInitialize {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let Some(pointer) = match_zero_store(rewriter.builder.module, rewriter.source, index) else {
            return Ok(rewriter.copy_instruction(index));
        };
        let pointer = rewriter.map_value(pointer);
        emit_zero_fill(&mut rewriter.builder, pointer);
        Ok(Value::NONE)
    }
}
