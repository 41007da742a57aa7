//! The IR verifier. Debug builds run it after every pass.
//!
//! - Regions are properly nested, each region header refers to its `End`, and each block ends with one terminator.
//! - A marker lists exactly its incoming edges, and each phi has one operand per edge.
//! - Each operand is visible at its use. A phi operand is visible on the corresponding edge.
//! - Operand types match the operation.

use crate::{Effect, Function, Module, Op, Type, TypeKind, Types, Value};

type VerifyResult = Result<(), String>;

fn check_invariant(is_valid: bool, message: &str) -> VerifyResult {
    if is_valid { Ok(()) } else { Err(message.to_owned()) }
}

/// Verifies `function` and returns a description of the first violated invariant.
pub fn verify_function(module: &Module, function: &Function) -> VerifyResult {
    let add_location = |index: usize| move |message: String| format!("%{index}: {message}");
    let visible_until = check_structure(function)?;
    let is_visible =
        |value: Value, user: usize| !value.is_inst() || value.index() < user && user <= visible_until[value.index()];
    let mut marker = 0;
    for (index, inst) in function.insts.iter().enumerate() {
        let operands = function.get_operands(index);
        let result = match inst.op {
            Op::Loop | Op::End | Op::Continuing => {
                marker = index;
                Ok(())
            }
            Op::Exit | Op::Continue => Ok(()),
            Op::Phi => {
                let loop_edges = [
                    Value::from_inst(marker),
                    Value::from_inst(function.get_region_end(marker).wrapping_sub(1) & 0xfff_ffff),
                ];
                let edges =
                    if function.insts[marker].op == Op::Loop { &loop_edges } else { function.get_operands(marker) };
                let is_valid = edges.len() == operands.len()
                    && matches!(get_previous_op(function, index), Op::Phi | Op::Loop | Op::End | Op::Continuing)
                    && operands.iter().zip(edges).all(|(&value, edge)| is_visible(value, edge.index()));
                check_invariant(is_valid, "phi operands do not match the incoming edges")
            }
            _ => check_invariant(
                operands.iter().all(|&value| is_visible(value, index)),
                "operand is used outside the scope of its definition",
            ),
        };
        result.and_then(|()| check_types(module, function, index)).map_err(add_location(index))?;
    }
    Ok(())
}

fn get_previous_op(function: &Function, index: usize) -> Op {
    index.checked_sub(1).map_or(Op::Nop, |previous| function.insts[previous].op)
}

/// Checks the region structure, and returns the last index at which each instruction is visible.
fn check_structure(function: &Function) -> Result<Vec<usize>, String> {
    let is_terminator = |op: Op| matches!(op, Op::Exit | Op::Continue | Op::Return | Op::Unreachable | Op::Repeat);
    let count = function.insts.len();
    let mut visible_until = vec![count; count];
    let mut edge_counts = vec![[0usize; 2]; count];
    // Stack of open regions: the header index and the end index of the current block.
    let mut open_regions: Vec<(usize, usize)> = Vec::new();
    for (index, inst) in function.insts.iter().enumerate() {
        let fail = |message: &str| Err(format!("%{index}: {message}"));
        let operands = function.get_operands(index);
        let previous = get_previous_op(function, index);
        let ends_block = matches!(inst.op, Op::Else | Op::Case | Op::Continuing | Op::End);
        if ends_block != (is_terminator(previous) || previous == Op::Switch) {
            return fail("a block must end with exactly one terminator");
        }
        let is_header_phi = inst.op == Op::Phi
            && open_regions.last().is_some_and(|&(header, _)| {
                visible_until[index - 1] == function.get_region_end(header) || index - 1 == header
            });
        visible_until[index] = open_regions
            .last()
            .map_or(count, |&(header, end)| if is_header_phi { function.get_region_end(header) } else { end - 1 });
        match inst.op {
            op if op.is_region_header() && function.get_region_end(index) >= count => {
                return fail("region header has no matching End");
            }
            op if op.is_region_header() => open_regions.push((index, function.find_block_end(index + 1))),
            Op::Exit | Op::Continue => {
                match open_regions.iter().rfind(|region| operands == [Value::from_inst(region.0)]) {
                    Some(&(header, _)) => edge_counts[header][usize::from(inst.op == Op::Continue)] += 1,
                    None => return fail("branch target is not an enclosing region"),
                }
            }
            _ if ends_block => {
                let Some((header, _)) = open_regions.pop() else { return fail("marker is outside any open region") };
                let jumps =
                    operands.iter().filter(|&&edge| edge.is_inst() && function.insts[edge.index()].op != Op::Repeat);
                if matches!(inst.op, Op::End | Op::Continuing)
                    && jumps.count() != edge_counts[header][usize::from(inst.op != Op::End)]
                {
                    return fail("edge list does not match the branches to this marker");
                }
                if inst.op != Op::End {
                    open_regions.push((header, function.find_block_end(index + 1)));
                } else if function.get_region_end(header) != index {
                    return fail("region header refers to a different End");
                }
            }
            _ => {}
        }
    }
    check_invariant(
        open_regions.is_empty() && function.insts.last().is_some_and(|last| is_terminator(last.op)),
        "function body has an unclosed region or no terminator",
    )?;
    Ok(visible_until)
}

/// Returns true if the types `first` and `second` are interchangeable. Handles may differ in their qualifiers.
fn is_compatible(types: &Types, first: Type, second: Type) -> bool {
    match (types.get_kind(first), types.get_kind(second)) {
        (TypeKind::Object(_), TypeKind::Object(_)) => true,
        (TypeKind::Array(first, a), TypeKind::Array(second, b)) => a == b && is_compatible(types, first, second),
        _ => first == second,
    }
}

fn check_types(module: &Module, function: &Function, index: usize) -> VerifyResult {
    let inst = function.insts[index];
    let operands = function.get_operands(index);
    let types = &module.types;
    let ty = |position: usize| {
        operands.get(position).map_or(Type::VOID, |&operand| module.get_value_type(function, operand))
    };
    let all_operands_match = |expected: &dyn Fn(usize) -> Type| {
        (0..operands.len()).all(|position| is_compatible(types, ty(position), expected(position)))
    };
    let is_valid = match inst.op {
        Op::If | Op::Repeat | Op::Discard => ty(0) == Type::BOOL,
        Op::Return => ty(0) == function.signature.result,
        Op::Phi => all_operands_match(&|_| inst.ty) && !types.is_aggregate(inst.ty),
        Op::Construct => {
            operands.len() == types.get_element_count(inst.ty) as usize
                && all_operands_match(&|position| types.get_element_type(inst.ty, position as u32))
        }
        Op::Extract => operands.get(1).map(|index| index.as_u32()).is_some_and(|index| {
            (index < types.get_element_count(ty(0)) || types.as_struct(ty(0)).is_none())
                && is_compatible(types, types.get_element_type(ty(0), index), inst.ty)
        }),
        Op::Select => {
            is_compatible(types, ty(1), inst.ty)
                && is_compatible(types, ty(2), inst.ty)
                && (ty(0) == Type::BOOL || ty(0) == inst.ty.with_scalar(crate::Scalar::Bool))
        }
        Op::Load => types.get_pointee(ty(0)) == Some(inst.ty),
        Op::Store => types.get_pointee(ty(0)).is_some_and(|pointee| is_compatible(types, pointee, ty(1))),
        Op::Access => types.get_pointee(ty(0)).is_some() && ty(1).is_scalar(),
        op if op.effect() == Effect::PerComponent => {
            inst.ty.get_scalar().is_some_and(|scalar| ty(0).is_numeric() && ty(0).with_scalar(scalar) == inst.ty)
                && all_operands_match(&|_| ty(0))
        }
        _ => true,
    };
    if is_valid {
        Ok(())
    } else {
        Err(format!("operand or result types do not match operation '{}'", inst.op.info().name))
    }
}
