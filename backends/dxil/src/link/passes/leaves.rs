//! The leaves of a type: the scalars, pointers and `dx.types` structs that remain when its vectors, arrays and other
//! structs are split.

use crate::link::{LinkError, Result};
use hlslc_llvm::{self as llvm, Constant, Type, TypeId, Types, Value};
use hlslc_support::{Map, limits};
use smallvec::SmallVec;

pub fn is_leaf(types: &Types, ty: TypeId) -> bool {
    match &types[ty] {
        // A literal struct is the result of a `cmpxchg`.
        Type::Struct { name, .. } => name.is_empty() || name.starts_with("dx.types."),
        Type::Array { .. } | Type::Vector { .. } => false,
        _ => true,
    }
}

pub struct Leaf {
    pub ty: TypeId,
    /// The member indices that lead to the leaf.
    pub path: SmallVec<[u32; 4]>,
}

#[derive(Default)]
pub struct LeafCounter(Map<(TypeId, Option<TypeId>), u32>);

impl LeafCounter {
    /// Counts the leaves of `ty`, or with `leaf_type` only those of that type.
    pub fn count_leaves(&mut self, types: &Types, ty: TypeId, leaf_type: Option<TypeId>) -> u32 {
        if is_leaf(types, ty) {
            return leaf_type.is_none_or(|leaf_type| leaf_type == ty).into();
        }
        if let Some(&cached) = self.0.get(&(ty, leaf_type)) {
            return cached;
        }
        let count = self.count_leaves_before(types, ty, types.count_members(ty).unwrap_or(0), leaf_type);
        self.0.insert((ty, leaf_type), count);
        count
    }

    /// Counts the leaves in the members of `ty` that precede `index`.
    pub fn count_leaves_before(&mut self, types: &Types, ty: TypeId, index: u32, leaf_type: Option<TypeId>) -> u32 {
        match &types[ty] {
            Type::Struct { fields, .. } => fields
                .iter()
                .take(index as usize)
                .map(|&field| self.count_leaves(types, field, leaf_type))
                .fold(0, u32::saturating_add),
            _ => self.count_leaves(types, types.get_element_type(ty), leaf_type).saturating_mul(index),
        }
    }

    /// Returns the leaves of `ty` in order.
    pub fn collect_leaves(&mut self, types: &Types, ty: TypeId) -> Result<Vec<Leaf>> {
        if u64::from(self.count_leaves(types, ty, None)) > limits::MAX_INITIALIZER_SCALARS {
            return Err(LinkError::LimitExceeded {
                quantity: "scalar count of a value",
                actual: u64::from(self.count_leaves(types, ty, None)),
                limit: limits::MAX_INITIALIZER_SCALARS,
            });
        }
        let mut leaves = Vec::new();
        let mut stack = vec![Leaf { ty, path: SmallVec::new() }];
        while let Some(node) = stack.pop() {
            if is_leaf(types, node.ty) {
                leaves.push(node);
            } else if self.count_leaves(types, node.ty, None) > 0 {
                for index in (0..types.count_members(node.ty).unwrap_or(0)).rev() {
                    let path = node.path.iter().copied().chain([index]).collect();
                    stack.extend(types.get_member_type(node.ty, index).map(|ty| Leaf { ty, path }));
                }
            }
        }
        Ok(leaves)
    }

    /// Returns the leaves of the constant `value`. Those of an undefined aggregate are zero.
    pub fn split_constant(&mut self, module: &mut llvm::Module, value: Value) -> Result<Vec<Value>> {
        let ty = module.get_value_type(value);
        if is_leaf(&module.types, ty) {
            return Ok(vec![value]);
        }
        let mut components = Vec::new();
        for leaf in self.collect_leaves(&module.types, ty)? {
            let mut member = Some(value);
            for &index in &leaf.path {
                member = match member.map(|member| (member, module.get_constant(member))) {
                    Some((aggregate, Some(Constant::Aggregate(_)))) => {
                        Some(module.get_constant_operands(aggregate)[index as usize])
                    }
                    None | Some((_, Some(Constant::Null | Constant::Undef))) => None,
                    Some(_) => return Err(LinkError::Unsupported("a constant expression of an aggregate type".into())),
                };
            }
            components.push(
                member.filter(|&member| !module.is_undef(member)).unwrap_or_else(|| module.get_null_value(leaf.ty)),
            );
        }
        Ok(components)
    }
}
