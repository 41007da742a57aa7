//! Replaces 16-bit integers and minimum-precision types with 32-bit types, and empty structs with `uint`.
//!
//! A 16-bit integer is kept sign- or zero-extended, so each operation that can overflow is followed by a truncation.

use super::bits::{emit_with_constant, get_32_bit_scalar};
use super::{collect_entry_functions, rewrite_function, set_global_type};
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{Constant, Effect, Module, Op, Scalar, Storage, Type, TypeKind, Value, Values, fold};
use hlslc_support::{Map, Result};

pub fn widen_narrow_types(module: &mut Module) -> Result<()> {
    let mut widener = Widener::default();
    for id in module.globals.ids() {
        let global = &module.globals[id];
        if matches!(global.storage, Storage::Private | Storage::Constant | Storage::Workgroup | Storage::SpecConstant) {
            let initializer = global.initializer;
            let ty = widener.widen_type(module, global.ty);
            set_global_type(module, id, ty);
            module.globals[id].initializer = initializer.map(|value| widener.widen_operand(module, value));
        }
    }
    for id in collect_entry_functions(module) {
        let mut function = std::mem::take(&mut module.functions[id]);
        let original_types: Vec<Type> = function.insts.iter().map(|inst| inst.ty).collect();
        let mut is_changed = false;
        for inst in &mut function.insts {
            let ty = widener.widen_type(module, inst.ty);
            is_changed |= std::mem::replace(&mut inst.ty, ty) != ty;
            for operand in &mut function.pool[inst.operands] {
                *operand = widener.widen_operand(module, *operand);
            }
        }
        module.functions[id] = function;
        if is_changed {
            rewrite_function(module, id, &mut TruncateResults { original_types })?;
        }
    }
    Ok(())
}

#[derive(Default)]
struct Widener {
    types: Map<Type, Type>,
    constants: Map<Value, Value>,
}

impl Widener {
    fn widen_type(&mut self, module: &mut Module, ty: Type) -> Type {
        if let Some(scalar) = ty.get_scalar() {
            let is_narrow = scalar.is_min_precision() || matches!(scalar, Scalar::I16 | Scalar::U16);
            return if is_narrow { ty.with_scalar(get_32_bit_scalar(scalar)) } else { ty };
        }
        if let Some(&cached) = self.types.get(&ty) {
            return cached;
        }
        let widened = match module.types.get_kind(ty) {
            TypeKind::Array(element, length) => {
                let element = self.widen_type(module, element);
                module.types.intern_array(element, length)
            }
            TypeKind::Pointer(pointee) => {
                let pointee = self.widen_type(module, pointee);
                module.types.intern_pointer(pointee)
            }
            TypeKind::Struct(id) if module.types.structs[id].members.is_empty() => Type::U32,
            TypeKind::Struct(id) => {
                let mut definition = module.types.structs[id].clone();
                let mut is_changed = false;
                for member in &mut definition.members {
                    let widened = self.widen_type(module, member.ty);
                    is_changed |= std::mem::replace(&mut member.ty, widened) != widened;
                }
                if is_changed { module.types.add_struct(definition) } else { ty }
            }
            _ => ty,
        };
        self.types.insert(ty, widened);
        widened
    }

    /// Widens `value` if it is a constant.
    fn widen_operand(&mut self, module: &mut Module, value: Value) -> Value {
        if !value.is_constant() {
            return value;
        }
        let original = module.constants.get_type(value);
        let ty = self.widen_type(module, original);
        if ty == original {
            return value;
        }
        if let Some(&cached) = self.constants.get(&value) {
            return cached;
        }
        let widened = match (module.constants.get(value), original.get_scalar().zip(ty.get_scalar())) {
            (Some(Constant::Scalar(bits)), Some((from, to))) => {
                module.constants.intern_scalar(to, fold::convert_scalar(from, to, bits))
            }
            (Some(Constant::Composite(elements)), _) => {
                let mut elements = Values::from_slice(elements);
                elements.iter_mut().for_each(|element| *element = self.widen_operand(module, *element));
                module.constants.intern_composite(ty, &elements)
            }
            _ => module.constants.intern_zero(ty),
        };
        self.constants.insert(value, widened);
        widened
    }
}

struct TruncateResults {
    /// The result type of each instruction before widening.
    original_types: Vec<Type>,
}

impl Pass for TruncateResults {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        use Op::*;
        let result = rewriter.copy_instruction(index);
        let op = rewriter.source.insts[index].op;
        let can_overflow = matches!(op, WaveReduce | WavePrefix)
            || op.effect() == Effect::PerComponent && !matches!(op, And | Or | Xor | Shr | Min | Max | Clamp | Rem);
        let builder = &mut rewriter.builder;
        Ok(match self.original_types[index].get_scalar() {
            Some(Scalar::U16) if can_overflow => emit_with_constant(builder, And, result, 0xffff),
            Some(Scalar::I16) if can_overflow => {
                let shifted = emit_with_constant(builder, Shl, result, 16);
                emit_with_constant(builder, Shr, shifted, 16)
            }
            _ => result,
        })
    }
}
