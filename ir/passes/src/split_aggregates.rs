//! Splits a local struct into one local for each member, so that only the dynamically indexed members stay in memory.

use crate::context::Context;
use crate::rewriter::{Pass, Rewriter};
use hlslc_ir::{Builder, Flags, Op, Type, Value, Values, view};
use hlslc_support::{Map, Result};

pub fn run_pass(context: &mut Context) -> Result<bool> {
    if context.options.disable_optimizations {
        return Ok(false);
    }
    let function = &context.function;
    let types = &context.module.types;
    let is_struct =
        |&local: &usize| types.get_pointee(function.insts[local].ty).is_some_and(|ty| types.as_struct(ty).is_some());
    let mut usages: Map<Value, Usage> = context
        .iter_live(Op::Local)
        .filter(is_struct)
        .map(|local| (Value::from_inst(local), Usage::default()))
        .collect();
    if usages.is_empty() {
        return Ok(false);
    }
    for (index, inst) in function.insts.iter().enumerate().filter(|&(index, _)| context.liveness.is_live(index)) {
        let operands = function.get_operands(index);
        let is_pointer =
            |operand: &&Value| matches!(function.get_definition(**operand), Some((Op::Local | Op::Access, _)));
        for &pointer in operands.iter().filter(is_pointer) {
            let Some(usage) = usages.get_mut(&function.find_pointer_root(pointer)) else { continue };
            match inst.op {
                Op::Access => usage.is_dynamically_indexed |= !view::Access::new(operands).index.is_constant(),
                Op::Store => usage.store_count += 1,
                Op::Load => {}
                _ => usage.escapes = true,
            }
        }
    }
    // `promote` handles a struct that has only constant indices or only its initializing store.
    usages.retain(|_, usage| usage.is_dynamically_indexed && usage.store_count > 1 && !usage.escapes);
    let locals: Map<Value, Option<Storage>> = usages.into_keys().map(|local| (local, None)).collect();
    if locals.is_empty() {
        return Ok(false);
    }
    context.rewrite_function(&mut SplitAggregates { locals })
}

#[derive(Default)]
struct Usage {
    is_dynamically_indexed: bool,
    store_count: usize,
    /// True if an instruction other than an access, a load or a store uses the address, and so the struct's layout.
    escapes: bool,
}

/// The replacement of a local or of one of its members.
enum Storage {
    Pointer(Value),
    Members(Vec<Storage>),
}

impl Storage {
    fn allocate(builder: &mut Builder, ty: Type, flags: Flags) -> Self {
        let types = &mut builder.module.types;
        let Some(definition) = types.as_struct(ty) else {
            let pointer_type = types.intern_pointer(ty);
            return Self::Pointer(builder.emit_with_flags(Op::Local, flags, pointer_type, &[Value::NONE]));
        };
        let member_types: Vec<Type> = definition.members.iter().map(|member| member.ty).collect();
        Self::Members(member_types.into_iter().map(|member| Self::allocate(builder, member, flags)).collect())
    }

    fn emit_load(&self, builder: &mut Builder, ty: Type) -> Value {
        let members = match self {
            Self::Pointer(pointer) => return builder.emit_load(*pointer),
            Self::Members(members) => members,
        };
        let mut values = Values::new();
        for (index, member) in (0..).zip(members) {
            values.push(member.emit_load(builder, builder.module.types.get_element_type(ty, index)));
        }
        builder.emit_construct(ty, &values)
    }

    fn emit_store(&self, builder: &mut Builder, value: Value) {
        let members = match self {
            Self::Pointer(pointer) => return builder.emit_store(*pointer, value),
            Self::Members(members) => members,
        };
        // Extract all members first, because `value` may be a lazy load of the memory that the stores modify.
        for (member, value) in members.iter().zip(builder.extract_elements(value)) {
            member.emit_store(builder, value);
        }
    }
}

struct SplitAggregates {
    /// The storage of each split local, once its `Local` instruction has been rewritten.
    locals: Map<Value, Option<Storage>>,
}

impl SplitAggregates {
    /// Returns the storage of `pointer` if it addresses a split local, or a member that is reached through structs only.
    fn find_storage(&self, rewriter: &Rewriter, pointer: Value) -> Option<&Storage> {
        let Some(view::Access { base, index }) = rewriter.source.match_view(pointer) else {
            return self.locals.get(&pointer)?.as_ref();
        };
        let Storage::Members(members) = self.find_storage(rewriter, base)? else { return None };
        members.get(rewriter.builder.get_constant_index(index)? as usize)
    }
}

impl Pass for SplitAggregates {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let inst = rewriter.source.insts[index];
        let operands = rewriter.source.get_operands(index);
        let result = Value::from_inst(index);
        match inst.op {
            Op::Local if self.locals.contains_key(&result) => {
                let ty = rewriter.builder.module.types.get_pointee(inst.ty).expect("a Local has a pointer type");
                self.locals.insert(result, Some(Storage::allocate(&mut rewriter.builder, ty, inst.flags)));
                return Ok(Value::NONE);
            }
            Op::Access => match self.find_storage(rewriter, result) {
                Some(&Storage::Pointer(pointer)) => return Ok(pointer),
                Some(Storage::Members(_)) => return Ok(Value::NONE),
                None => {}
            },
            Op::Load => {
                if let Some(storage) = self.find_storage(rewriter, view::Load::new(operands).pointer) {
                    return Ok(storage.emit_load(&mut rewriter.builder, inst.ty));
                }
            }
            Op::Store => {
                let view::Store { pointer, value } = view::Store::new(operands);
                if let Some(storage) = self.find_storage(rewriter, pointer) {
                    let value = rewriter.map_value(value);
                    storage.emit_store(&mut rewriter.builder, value);
                    return Ok(Value::NONE);
                }
            }
            _ => {}
        }
        Ok(rewriter.copy_instruction(index))
    }
}
