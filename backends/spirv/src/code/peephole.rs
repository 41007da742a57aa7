//! Peephole patterns that replace several IR instructions with one SPIR-V instruction.

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use hlslc_ir::{Function, Op, Type, Value, ValueKind, view};
use hlslc_support::Result;
use rspirv::spirv::Op as Spv;
use smallvec::{SmallVec, smallvec};

/// An opcode and operands that bypass intermediate `Construct`s and `Extract`s. Immediate operands are literals.
pub struct Peephole(Spv, SmallVec<[Value; 4]>);

/// If `value` is extracted from a vector, returns the vector, its type and the component index.
fn match_vector_extract(function: &Function, value: Value) -> Option<(Value, Type, u32)> {
    let &[vector, index] = function.match_op(Op::Extract, value)? else { return None };
    if !vector.is_inst() {
        return None;
    }
    let ty = function.insts.get(vector.index())?.ty;
    ty.is_vector().then_some((vector, ty, index.as_u32()))
}

fn match_vector_construct(function: &Function, ty: Type, parts: &[Value]) -> Option<Peephole> {
    let sources: SmallVec<[_; 4]> = parts.iter().map(|&part| match_vector_extract(function, part)).collect();
    let is_component_of = |position: usize, vector, index: usize| matches!(sources.get(position), Some(&Some((v, _, i))) if (v, i as usize) == (vector, index));
    for &(vector, ..) in sources.iter().flatten().filter(|source| source.1 == ty) {
        let mut changed = (0..parts.len()).filter(|&position| !is_component_of(position, vector, position));
        if let (Some(position), None) = (changed.next(), changed.next()) {
            return Some(Peephole(
                Spv::CompositeInsert,
                smallvec![parts[position], vector, Value::from_immediate(position as u32)],
            ));
        }
    }
    let mut joined = SmallVec::new();
    let mut position = 0;
    while position < parts.len() {
        let is_complete_vector = |&(vector, ty, _): &(Value, Type, u32)| {
            (0..ty.get_width() as usize).all(|index| is_component_of(position + index, vector, index))
        };
        let (part, width) = sources[position]
            .filter(is_complete_vector)
            .map_or((parts[position], 1), |source| (source.0, source.1.get_width() as usize));
        joined.push(part);
        position += width;
    }
    (2..parts.len()).contains(&joined.len()).then_some(Peephole(Spv::CompositeConstruct, joined))
}

pub fn match_peephole(function: &Function, index: usize) -> Option<Peephole> {
    let inst = &function.insts[index];
    let operands = function.get_operands(index);
    match inst.op {
        Op::Mul if inst.ty.is_vector() && inst.ty.is_float() => {
            let view::Binary { left, right } = view::Binary::new(operands);
            [(left, right), (right, left)].into_iter().find_map(|(splat, vector)| {
                let view::Construct { elements } = function.match_view(splat)?;
                let scaled = Peephole(Spv::VectorTimesScalar, smallvec![vector, elements[0]]);
                elements.iter().all(|&element| element == elements[0]).then_some(scaled)
            })
        }
        Op::Construct if inst.ty.is_vector() => match_vector_construct(function, inst.ty, operands),
        Op::Extract => {
            let view::Extract { composite, index } = view::Extract::new(operands);
            let view::Extract { composite: aggregate, index: outer_index } = function.match_view(composite)?;
            // A matrix with one row or column has one less level of indexing in SPIR-V.
            let is_flat = |value: Value| {
                let ty = function.insts[value.index()].ty;
                ty.is_matrix() && (ty.get_row_count() == 1 || ty.get_width() == 1)
            };
            let [outer_index, index] = [outer_index, index].map(Value::from_immediate);
            let path = Peephole(Spv::CompositeExtract, smallvec![aggregate, outer_index, index]);
            (aggregate.is_inst() && !is_flat(aggregate) && !is_flat(composite)).then_some(path)
        }
        _ => None,
    }
}

/// Returns, for each instruction, whether peepholes bypass all of its uses.
pub fn find_bypassed_instructions(function: &Function) -> Vec<bool> {
    let mut is_skipped: Vec<bool> =
        function.insts.iter().map(|inst| matches!(inst.op, Op::Construct | Op::Extract)).collect();
    let keep = |is_skipped: &mut [bool], operands: &[Value]| {
        operands.iter().filter(|operand| operand.is_inst()).for_each(|operand| is_skipped[operand.index()] = false);
    };
    // Only phis have forward references.
    for (index, _) in function.insts.iter().enumerate().filter(|(_, inst)| inst.op == Op::Phi) {
        keep(&mut is_skipped, function.get_operands(index));
    }
    for index in (0..function.insts.len()).rev() {
        if !is_skipped[index] && function.insts[index].op != Op::DebugValue {
            let peephole = match_peephole(function, index);
            keep(&mut is_skipped, peephole.as_ref().map_or(function.get_operands(index), |peephole| &peephole.1));
        }
    }
    is_skipped
}

impl FunctionContext<'_, '_> {
    pub(super) fn emit_peephole(&mut self, Peephole(op, operands): Peephole, ty: Type) -> Result<Id> {
        let mut words = Words::new();
        for operand in operands {
            words.push(match operand.get_kind() {
                ValueKind::Immediate(literal) => literal,
                _ => self.get_value_id(operand)?,
            });
        }
        if op == Spv::VectorTimesScalar {
            Ok(self.emit_arithmetic(op, ty, &words))
        } else {
            self.emit_op(op, ty, &words)
        }
    }
}
