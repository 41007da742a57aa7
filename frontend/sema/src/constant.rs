//! The constant evaluator. The checker folds scalars as it builds nodes; vectors, matrices and aggregates are evaluated
//! here on demand.

use crate::recursion::RecursionCounter;
use crate::{BinaryOp, Expr, ExprId, ExprKind, Global, LocalId, Modifiers, Program, Scalar, Shape, Storage, Type};
use hlslc_ir::{self as ir, Op, fold};
use hlslc_support::Map;
use std::rc::Rc;

/// Returns the IR scalar type that stores constants of type `scalar`.
pub fn to_ir_scalar(scalar: Scalar) -> ir::Scalar {
    match scalar {
        Scalar::Bool => ir::Scalar::Bool,
        Scalar::Int16 => ir::Scalar::I16,
        Scalar::Uint16 => ir::Scalar::U16,
        Scalar::Int | Scalar::Min16Int => ir::Scalar::I32,
        Scalar::Uint | Scalar::Min16Uint | Scalar::PackedInt8 | Scalar::PackedUint8 => ir::Scalar::U32,
        Scalar::Int64 | Scalar::LiteralInt => ir::Scalar::I64,
        Scalar::Uint64 => ir::Scalar::U64,
        Scalar::Half => ir::Scalar::F16,
        Scalar::Float | Scalar::WideHalf | Scalar::Min16Float => ir::Scalar::F32,
        Scalar::Double | Scalar::LiteralFloat => ir::Scalar::F64,
    }
}

pub(crate) fn convert_bits(from: Scalar, to: Scalar, bits: u64) -> u64 {
    fold::convert_scalar(to_ir_scalar(from), to_ir_scalar(to), bits)
}

pub(crate) fn fold_operation(op: Op, scalar: Scalar, operands: &[u64]) -> Option<u64> {
    fold::evaluate_op(op, to_ir_scalar(scalar), operands)
}

pub(crate) fn to_ir_op(op: BinaryOp) -> Op {
    use Op::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Lt, Gt, Le, Ge, Eq, Ne, And, Or][op as usize]
}

/// The evaluator state that lasts for a translation unit.
#[derive(Default)]
pub(crate) struct ConstantTable {
    /// The initializers of non-scalar `const` locals.
    local_initializers: Map<LocalId, ExprId>,
    /// The leaves of each initializer evaluated so far, or `None` if it is not constant.
    evaluated_initializers: Map<ExprId, Option<Rc<[u64]>>>,
}

impl ConstantTable {
    /// Records the initializer `value` of the `const` variable `local`, unless it is clearly not a constant aggregate.
    pub fn add_const_local(&mut self, program: &Program, local: LocalId, value: ExprId) {
        let Expr { kind, ty, .. } = program.exprs[value];
        let is_simple = matches!(kind, ExprKind::Construct(_) | ExprKind::Global(_) | ExprKind::Swizzle(..));
        if is_simple && ty.as_numeric().is_none_or(|numeric| numeric.shape != Shape::Scalar) {
            self.local_initializers.insert(local, value);
        }
    }
}

/// Evaluates typed expressions. Each method returns `None` if the expression is not constant or exceeds a limit.
pub(crate) struct ConstantEvaluator<'a> {
    pub program: &'a Program,
    pub table: &'a mut ConstantTable,
    pub recursion: &'a mut RecursionCounter,
}

impl ConstantEvaluator<'_> {
    /// Evaluates the single-component constant `expr` and converts it to the scalar type `to`.
    pub fn evaluate_scalar_as(&mut self, expr: ExprId, to: Scalar) -> Option<u64> {
        let from = self
            .program
            .get_numeric_type(self.program.exprs[expr].ty)
            .filter(|numeric| numeric.shape.count_components() == 1)?
            .scalar;
        let bits = self.program.get_folded_bits(expr).or_else(|| self.evaluate_constant(expr)?.first().copied())?;
        Some(convert_bits(from, to, bits))
    }

    /// Evaluates the constant scalar or vector `expr` and converts each component to `uint`.
    pub fn evaluate_uint_components(&mut self, expr: ExprId) -> Option<Vec<i64>> {
        let from = self.program.get_scalar_type(self.program.exprs[expr].ty)?;
        Some(self.evaluate_constant(expr)?.iter().map(|&bits| convert_bits(from, Scalar::Uint, bits) as i64).collect())
    }

    /// Evaluates the constant expression `expr` to one bit pattern per leaf.
    pub fn evaluate_constant(&mut self, expr: ExprId) -> Option<Rc<[u64]>> {
        let Expr { kind, ty, .. } = self.program.exprs[expr];
        // Evaluated leaves are not truncated to bit-field widths, so bit-field reads are not constant.
        if self.program.is_bit_field(expr) {
            return None;
        }
        self.recursion.enter_node().ok()?;
        let leaves = self.evaluate_expr_kind(kind, ty);
        self.recursion.exit_node();
        leaves
    }

    fn evaluate_initializer(&mut self, value: ExprId) -> Option<Rc<[u64]>> {
        if let Some(cached) = self.table.evaluated_initializers.get(&value) {
            return cached.clone();
        }
        // Cache `None` first, so that a self-referencing initializer does not recurse.
        self.table.evaluated_initializers.insert(value, None);
        let leaves = self.evaluate_constant(value);
        self.table.evaluated_initializers.insert(value, leaves.clone());
        leaves
    }

    fn evaluate_expr_kind(&mut self, kind: ExprKind, ty: Type) -> Option<Rc<[u64]>> {
        let leaf_count = self.program.count_leaves(ty) as usize;
        match kind {
            ExprKind::Constant(bits) => Some([bits].into()),
            ExprKind::Local(local) => self.evaluate_initializer(*self.table.local_initializers.get(&local)?),
            ExprKind::Global(global) => {
                let Global { variable, storage, initializer, .. } = self.program.globals[global];
                let is_constant = storage == Storage::Private && variable.modifiers.contains(Modifiers::CONST);
                if is_constant { self.evaluate_initializer(initializer?) } else { None }
            }
            ExprKind::Field(base, index) => {
                let record = self.program.types.get_record(self.program.exprs[base].ty)?;
                let start = self.program.records[record].field_leaf_offsets[index as usize];
                Some(self.evaluate_constant(base)?.get(start as usize..)?.get(..leaf_count)?.into())
            }
            ExprKind::Index(base, index) => {
                let start = (self.evaluate_scalar_as(index, Scalar::Int64)? as usize).checked_mul(leaf_count)?;
                Some(self.evaluate_constant(base)?.get(start..)?.get(..leaf_count)?.into())
            }
            ExprKind::Swizzle(base, components) => {
                let leaves = self.evaluate_constant(base)?;
                components.iter_indices(leaf_count as u32).map(|index| leaves.get(index as usize).copied()).collect()
            }
            ExprKind::Convert(operand) => self.evaluate_construct(&[operand], ty),
            ExprKind::AggregateSplat(operand) if leaf_count <= 256 => {
                self.evaluate_construct(&vec![operand; leaf_count], ty)
            }
            ExprKind::Construct(operands) => self.evaluate_construct(&self.program.expr_lists[operands], ty),
            ExprKind::Negate(operand) => self.evaluate_componentwise(Op::Neg, operand, operand),
            ExprKind::Not(operand) => self.evaluate_componentwise(Op::Not, operand, operand),
            ExprKind::Binary(op, left, right) => self.evaluate_componentwise(to_ir_op(op), left, right),
            ExprKind::Conditional(condition, then_expr, else_expr)
            | ExprKind::Select(condition, then_expr, else_expr) => {
                let is_true = self.evaluate_scalar_as(condition, Scalar::Bool)? != 0;
                self.evaluate_constant(if is_true { then_expr } else { else_expr })
            }
            _ => None,
        }
    }

    fn evaluate_componentwise(&mut self, op: Op, left: ExprId, right: ExprId) -> Option<Rc<[u64]>> {
        let scalar = self.program.get_scalar_type(self.program.exprs[left].ty)?;
        let first = self.evaluate_constant(left)?;
        let second = if left == right { first.clone() } else { self.evaluate_constant(right)? };
        first.iter().zip(&*second).map(|(&a, &b)| fold_operation(op, scalar, &[a, b])).collect()
    }

    fn evaluate_construct(&mut self, operands: &[ExprId], ty: Type) -> Option<Rc<[u64]>> {
        let mut leaves = Vec::new();
        let count = self.program.count_leaves(ty) as usize;
        for &operand in operands {
            for (leaf_index, &bits) in self.evaluate_constant(operand)?.iter().enumerate().take(count - leaves.len()) {
                let from = self
                    .program
                    .get_scalar_type(self.program.get_leaf_type(self.program.exprs[operand].ty, leaf_index as u64))?;
                leaves.push(convert_bits(
                    from,
                    self.program.get_scalar_type(self.program.get_leaf_type(ty, leaves.len() as u64))?,
                    bits,
                ));
            }
        }
        Some(leaves.into())
    }
}
