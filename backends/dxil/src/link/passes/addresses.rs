//! Decomposes pointers into a variable and an access path, and finds the variables whose address escapes.

use super::leaves::{LeafCounter, is_leaf};
use hlslc_llvm::{self as llvm, Body, CastOp, Constant, Op, Type, TypeId, Value};
use hlslc_support::{Map, Set};

#[derive(Clone, Copy)]
pub enum Step {
    /// Skips `index` values of the type `element`.
    Element { element: TypeId, index: Value },
    /// Selects a field of the struct `parent`.
    Field { parent: TypeId, index: u32 },
}

pub struct Address {
    pub root: Value,
    /// The casts and `getelementptr`s from the root to the pointer.
    pub chain: Vec<Value>,
}

/// The access path of an [`Address`].
pub struct AccessPath {
    pub steps: Vec<Step>,
    /// The type in memory. It differs from the pointee type if the pointer reinterprets a scalar.
    pub stored_type: TypeId,
}

/// Returns the operands of `value` if it is a `getelementptr` or a cast between pointers.
pub fn get_derivation<'a>(module: &'a llvm::Module, body: &'a Body, value: Value) -> Option<&'a [Value]> {
    const CASTS: [CastOp; 2] = [CastOp::Bitcast, CastOp::AddrSpaceCast];
    let operands = match module.get_constant(value) {
        Some(Constant::ElementPointer(_)) => module.get_constant_operands(value),
        Some(Constant::Cast(op, _)) if CASTS.contains(&op) => module.get_constant_operands(value),
        None if value.is_instruction() => match body[value].op {
            Op::ElementPointer => body.operands(value),
            Op::Cast(op) if CASTS.contains(&op) => body.operands(value),
            _ => return None,
        },
        _ => return None,
    };
    (is_pointer(module, body, value) && is_pointer(module, body, operands[0])).then_some(operands)
}

fn is_pointer(module: &llvm::Module, body: &Body, value: Value) -> bool {
    matches!(module.types[body.get_value_type(module, value)], Type::Pointer { .. })
}

impl Address {
    pub fn new(module: &llvm::Module, body: &Body, pointer: Value) -> Self {
        let mut address = Self { root: pointer, chain: Vec::new() };
        while let Some(operands) = get_derivation(module, body, address.root) {
            address.chain.push(address.root);
            address.root = operands[0];
        }
        address.chain.reverse();
        address
    }
}

#[derive(Default)]
pub struct AddressAnalysis {
    pub leaf_counter: LeafCounter,
    /// For pairs of types, whether the leaves of the second are a prefix of the leaves of the first.
    prefixes: Map<(TypeId, TypeId), bool>,
}

impl AddressAnalysis {
    fn is_prefix(&mut self, module: &llvm::Module, aggregate: TypeId, prefix: TypeId) -> bool {
        *self.prefixes.entry((aggregate, prefix)).or_insert_with(|| {
            let [aggregate, prefix] = [aggregate, prefix].map(|ty| {
                let leaves = self.leaf_counter.collect_leaves(&module.types, ty).ok()?;
                Some(leaves.iter().map(|leaf| leaf.ty).collect::<Vec<_>>())
            });
            aggregate.zip(prefix).is_some_and(|(aggregate, prefix)| aggregate.starts_with(&prefix))
        })
    }

    /// Returns the access path of `address`, or `None` if a cast changes the layout.
    pub fn compute_path(&mut self, module: &llvm::Module, body: &Body, address: &Address) -> Option<AccessPath> {
        let types = &module.types;
        let get_pointee = |pointer| types.get_element_type(body.get_value_type(module, pointer));
        let mut ty = get_pointee(address.root);
        let mut steps = Vec::new();
        for &pointer in &address.chain {
            let operands = get_derivation(module, body, pointer)?;
            let Some((&first, rest)) = operands[1..].split_first() else {
                let target = get_pointee(pointer);
                match (&types[ty], &types[target]) {
                    (Type::Int(from) | Type::Float(from), Type::Int(to) | Type::Float(to)) if from == to => {}
                    _ if ty == target || self.is_prefix(module, ty, target) => ty = target,
                    _ => return None,
                }
                continue;
            };
            steps.push(Step::Element { element: ty, index: first });
            for &index in rest {
                if is_leaf(types, ty) {
                    return None;
                }
                if let Type::Struct { .. } = types[ty] {
                    let index = module.get_constant_bits(index)? as u32;
                    steps.push(Step::Field { parent: ty, index });
                    ty = types.get_member_type(ty, index)?;
                } else {
                    ty = types.get_element_type(ty);
                    steps.push(Step::Element { element: ty, index });
                }
            }
        }
        Some(AccessPath { steps, stored_type: ty })
    }

    /// Returns the roots of the pointers that `body` uses other than to access memory through an [`AccessPath`].
    pub fn find_escaping_variables(&mut self, module: &llvm::Module, body: &Body) -> Set<Value> {
        let mut escaping = Set::default();
        for instruction in body.iter_instructions().filter(|&value| get_derivation(module, body, value).is_none()) {
            let is_access = matches!(
                body[instruction].op,
                Op::Load { .. } | Op::Store { .. } | Op::Atomic(_) | Op::CompareExchange
            );
            for (index, &operand) in body.operands(instruction).iter().enumerate() {
                if is_pointer(module, body, operand) {
                    let address = Address::new(module, body, operand);
                    if !is_access || index > 0 || self.compute_path(module, body, &address).is_none() {
                        escaping.insert(address.root);
                    }
                }
            }
        }
        escaping
    }
}
