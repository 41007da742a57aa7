//! Splits vector arithmetic and phis into scalars, so that the builder's rules and dead-code elimination apply to each
//! component. Vectors remain as the operands and results of loads, stores and resource operations.

mod expand;

use crate::context::Context;
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{Builder, Effect, Flags, Op, Type, Value, Values, Variable, view};
use hlslc_support::Result;
use smallvec::SmallVec;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    if context.options.target.has_compound_operations {
        return Ok(false);
    }
    context.rewrite_function(&mut Scalarize { min_native_width: context.options.target.min_native_vector_width })
}

struct Scalarize {
    min_native_width: u32,
}

/// Returns true if each component of the result of `op` depends only on the same component of its operands.
fn is_component_wise(op: Op) -> bool {
    use Op::*;
    op.effect() == Effect::PerComponent
        || matches!(op, Select | Precise | NonUniform | Ddx | Ddy | DdxCoarse | DdyCoarse | DdxFine | DdyFine)
}

/// Emits `op` once for each component of the vector type `ty`. A scalar operand applies to all components.
fn emit_per_component(builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Value {
    let operands: SmallVec<[Values; 3]> = operands.iter().map(|&operand| builder.extract_elements(operand)).collect();
    let mut results = Values::new();
    for index in 0..ty.get_width() as usize {
        let scalars: Values = operands.iter().map(|components| components[index % components.len()]).collect();
        results.push(expand::emit_component_wise(builder, op, ty.with_width(1), &scalars));
    }
    builder.emit_construct(ty, &results)
}

impl Scalarize {
    fn is_split(&self, ty: Type) -> bool {
        ty.is_vector() && ty.get_width() < self.min_native_width
    }

    /// Returns the replacement of `op` on `operands`, or `None` to keep the instruction.
    fn split_instruction(&self, builder: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        if is_component_wise(op) {
            if self.is_split(ty) {
                return Some(emit_per_component(builder, op, ty, operands));
            }
            return Some(expand::emit_component_wise(builder, op, ty, operands));
        }
        match (op, operands) {
            (Op::Bitcast, &[value]) if self.is_split(ty) && builder.get_type(value).get_width() == ty.get_width() => {
                Some(emit_per_component(builder, op, ty, operands))
            }
            (Op::Shuffle, _) if self.is_split(ty) => {
                let mut components = Values::new();
                for (vector, index) in view::Shuffle::new(operands).iter_sources() {
                    components.push(builder.emit_extract(vector, index));
                }
                Some(builder.emit_construct(ty, &components))
            }
            // A constructed vector is usually dead. For any other vector, its extracted components may be.
            (Op::DebugValue, &[variable, value])
                if self.is_split(builder.get_type(value))
                    && builder.function().match_op(Op::Construct, value).is_some() =>
            {
                for (index, component) in (0..).zip(builder.extract_elements(value)) {
                    builder.emit_op(op, ty, &[variable, component, Value::from_immediate(index)]);
                }
                Some(Value::NONE)
            }
            (Op::Any | Op::All | Op::Dot, &[vector, ..]) if !self.is_split(builder.get_type(vector)) => None,
            _ => expand::expand_across_components(builder, op, ty, operands),
        }
    }
}

impl Pass for Scalarize {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let inst = rewriter.source.insts[index];
        let operands = rewriter.map_operands(index);
        let builder = &mut rewriter.builder;
        builder.inherited_flags = inst.flags & Flags::PRECISE;
        let replacement = self.split_instruction(builder, inst.op, inst.ty, &operands);
        builder.inherited_flags = Flags::empty();
        if let Some(value) = replacement {
            return Ok(value);
        }
        let value = builder.emit_with_flags(inst.op, inst.flags, inst.ty, &operands);
        // Extract the components at the definition, so that all branches share them and need no phis for them.
        if self.is_split(inst.ty) && inst.op != Op::Construct {
            builder.extract_elements(value);
        }
        Ok(value)
    }

    fn get_phi_type(&self, rewriter: &mut Rewriter, phi: usize) -> Type {
        let ty = rewriter.source.insts[phi].ty;
        if self.is_split(ty) {
            rewriter.builder.module.types.intern_array(ty.with_width(1), ty.get_width())
        } else {
            ty
        }
    }

    fn write_phi(&mut self, rewriter: &mut Rewriter, phi: usize, variable: Variable, value: Value) {
        let builder = &mut rewriter.builder;
        if !self.is_split(rewriter.source.insts[phi].ty) {
            return builder.write_variable(variable, value);
        }
        for (index, component) in (0..).zip(builder.extract_elements(value)) {
            let element = builder.get_variable_element(variable, index);
            builder.write_variable(element, component);
        }
    }

    fn read_phi(&mut self, rewriter: &mut Rewriter, phi: usize, variable: Variable) -> Value {
        let ty = rewriter.source.insts[phi].ty;
        let builder = &mut rewriter.builder;
        if !self.is_split(ty) {
            return builder.read_variable(variable);
        }
        let mut components = Values::new();
        for index in 0..ty.get_width() {
            let element = builder.get_variable_element(variable, index);
            components.push(builder.read_variable(element));
        }
        builder.emit_construct(ty, &components)
    }
}
