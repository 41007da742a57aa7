//! Selects the expression trees to regroup. Only the root of a tree may have several uses.

use crate::context::Context;
use crate::propagate_flags::find_invariant_instructions;
use hlslc_ir::{Constant, Flags, Function, Module, ObjectKind, Op, Scalar, Value, fold, view};
use hlslc_support::Map;
use smallvec::SmallVec;
use std::ops::Range;

/// Maximum depth of the tree of a product.
const MAX_PRODUCT_DEPTH: u32 = 8;
/// Maximum number of products that move to their addend. Their operands stay in registers until it is available.
const MAX_MOVED_PRODUCTS: u32 = 4;
/// The magnitudes of the constants that may move. Other factors can overflow, and other addends are usually meant to
/// round a value or to keep it from zero.
const FACTOR_RANGE: Range<f64> = 1e-9..1e9;
const ADDEND_RANGE: Range<f64> = 1e-2..4096.0;
/// Maximum width of a dot product that is replaced by its products.
const MAX_EXPANDED_WIDTH: u32 = 4;

#[derive(Clone, Copy)]
pub struct Factor {
    pub value: Value,
    pub is_divisor: bool,
    pub is_splat: bool,
    /// The factor is `normalize(value)`.
    pub is_normalized: bool,
}

#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    pub is_negated: bool,
    /// `value` is a `Dot` or a `MatrixMul` that is replaced by its products.
    pub is_expanded: bool,
}

type Factors = SmallVec<[Factor; 6]>;
type Terms = SmallVec<[Term; 4]>;

/// The replacement of the root of a tree.
pub enum Recipe {
    Forward(Value),
    /// `v * a * b = v * (a * b)`, where `a` and `b` are scalars and `v` is a vector, or they are constants.
    Product(Factors),
    /// `dot(v * a, w) = dot(v, w) * a`
    ScaledDot([Factors; 2]),
    /// `(a * b + c * d) + e = (e + a * b) + c * d`
    Sum {
        addend: Option<Term>,
        terms: Terms,
    },
    /// `(1 - a) * b = b - a * b`, and `(a + k) * m = a * m + k * m` for the constants `k` and `m`.
    Distribute {
        sum: usize,
        factor: Value,
    },
}

#[derive(Clone, Copy, Default)]
struct Node {
    use_count: u8,
    /// The number of products whose sum is this value, or zero if the sum has any other term.
    product_count: u8,
    has_recipe: bool,
}

pub struct Plan {
    nodes: Vec<Node>,
    recipes: Map<usize, Recipe>,
}

impl Plan {
    /// Returns `None` if no tree profits from regrouping.
    pub fn from_context(context: &Context) -> Option<Self> {
        let function = &context.function;
        let iter_live = || (0..function.insts.len()).filter(|&index| context.liveness.is_live(index));
        let mut nodes = vec![Node::default(); function.insts.len()];
        for operand in iter_live().flat_map(|index| function.get_operands(index)).filter(|operand| operand.is_inst()) {
            nodes[operand.index()].use_count = nodes[operand.index()].use_count.saturating_add(1);
        }
        let mut planner = Planner {
            context,
            module: context.module,
            function,
            is_invariant: find_invariant_instructions(context),
            plan: Self { nodes, recipes: Map::default() },
            root: 0,
        };
        iter_live().for_each(|index| planner.plan_instruction(index));
        if planner.plan.recipes.is_empty() { None } else { Some(planner.plan) }
    }

    pub fn get_recipe(&self, index: usize) -> Option<&Recipe> {
        if self.nodes[index].has_recipe { self.recipes.get(&index) } else { None }
    }
}

struct Planner<'c, 'a> {
    context: &'c Context<'a>,
    module: &'c Module,
    function: &'c Function,
    /// Empty if the function has no invariant output.
    is_invariant: Vec<bool>,
    plan: Plan,
    /// The root of the current tree.
    root: usize,
}

fn count_scalars(factors: &[Factor]) -> usize {
    factors.iter().filter(|factor| factor.is_splat || factor.is_normalized).count()
}

impl<'c> Planner<'c, '_> {
    fn is_relaxed(&self, index: usize) -> bool {
        let inst = &self.function.insts[index];
        inst.ty.get_scalar() == Some(Scalar::F32) && !inst.ty.is_matrix() && !inst.flags.contains(Flags::PRECISE)
    }

    /// Returns the definition of `value` if the current tree can include it.
    fn match_inner_node(&self, value: Value) -> Option<(Op, &'c [Value])> {
        let definition = self.function.get_definition(value)?;
        let liveness = &self.context.liveness;
        let is_exclusive = self.plan.nodes[value.index()].use_count == 1
            && liveness.get_parent(value.index()) == liveness.get_parent(self.root);
        (is_exclusive && self.is_relaxed(value.index())).then_some(definition)
    }

    fn plan_instruction(&mut self, index: usize) {
        let op = self.function.insts[index].op;
        let plan_root = match op {
            Op::Mul | Op::Div => Self::plan_product,
            Op::Dot | Op::MatrixMul => Self::plan_inner_product,
            Op::Add | Op::Sub => Self::plan_sum,
            Op::Sample | Op::SampleLevel => Self::plan_cube_direction,
            _ => return,
        };
        self.root = index;
        if !self.is_relaxed(index) || self.is_invariant.get(index) == Some(&true) {
            return;
        }
        if let Some(recipe) = plan_root(self, op, self.function.get_operands(index)) {
            self.set_recipe(index, recipe);
        }
    }

    fn set_recipe(&mut self, index: usize, recipe: Recipe) {
        self.plan.nodes[index].has_recipe = true;
        self.plan.recipes.insert(index, recipe);
    }

    /// A cube map lookup does not depend on the length of its direction.
    fn plan_cube_direction(&mut self, _op: Op, operands: &[Value]) -> Option<Recipe> {
        let view::Sampling { texture, coordinate, .. } = view::Sampling::new(operands);
        let Some((Op::Normalize, &[direction])) = self.match_inner_node(coordinate) else { return None };
        if self.module.types.as_object(self.module.get_value_type(self.function, texture))?.kind
            == ObjectKind::TextureCube
        {
            self.set_recipe(coordinate.index(), Recipe::Forward(direction));
        }
        None
    }

    fn plan_product(&mut self, op: Op, operands: &[Value]) -> Option<Recipe> {
        let view::Binary { left, right } = view::Binary::new(operands);
        self.plan.nodes[self.root].product_count = 1;
        let mut factors = Factors::new();
        self.collect_factors(left, false, MAX_PRODUCT_DEPTH, &mut factors);
        self.collect_factors(right, op == Op::Div, MAX_PRODUCT_DEPTH, &mut factors);
        if count_scalars(&factors) > 1 && self.can_regroup(&factors) {
            return Some(Recipe::Product(factors));
        }
        if op == Op::Div {
            return None;
        }
        let recipe = self.plan_distribution(left, right).or_else(|| self.plan_distribution(right, left))?;
        self.plan.nodes[self.root].product_count = 0;
        Some(recipe)
    }

    /// Appends the factors of `value` to `factors`. A divisor is not split, because its factors may overflow.
    fn collect_factors(&self, value: Value, is_divisor: bool, depth: u32, factors: &mut Factors) {
        match self.match_inner_node(value) {
            Some((op @ (Op::Mul | Op::Div), &[left, right])) if !is_divisor && depth > 0 => {
                self.collect_factors(left, false, depth - 1, factors);
                self.collect_factors(right, op == Op::Div, depth - 1, factors);
            }
            Some((Op::Normalize, &[value])) if !is_divisor => {
                factors.push(Factor { value, is_divisor, is_splat: false, is_normalized: true });
            }
            _ => factors.push(Factor { value, is_divisor, is_splat: self.is_splat(value), is_normalized: false }),
        }
    }

    /// Returns true if `factors` include a vector, and no constant that is unsafe to move.
    fn can_regroup(&self, factors: &[Factor]) -> bool {
        factors.iter().any(|factor| !factor.is_splat)
            && factors.iter().all(|factor| self.is_movable(factor.value, &FACTOR_RANGE))
    }

    /// Returns false if `value` has a constant component whose magnitude is neither zero nor in `range`.
    fn is_movable(&self, value: Value, range: &Range<f64>) -> bool {
        let is_in_range = |component: Value| {
            self.get_splat_number(component).is_none_or(|number| number == 0.0 || range.contains(&number.abs()))
        };
        is_in_range(value) && self.get_components(value).iter().all(|&component| is_in_range(component))
    }

    /// Returns the elements of `value` if it is a composite constant or a `Construct`, and otherwise an empty slice.
    fn get_components(&self, value: Value) -> &'c [Value] {
        match self.module.constants.get(value) {
            Some(Constant::Composite(components)) => components,
            _ => self.function.match_op(Op::Construct, value).unwrap_or_default(),
        }
    }

    fn is_splat(&self, value: Value) -> bool {
        match self.function.get_definition(value) {
            Some((Op::Construct, [first, others @ ..])) | Some((Op::Shuffle, [_, _, first, others @ ..])) => {
                others.iter().all(|other| other == first)
            }
            _ => self.module.constants.get_splat_bits(value).is_some(),
        }
    }

    fn get_splat_number(&self, value: Value) -> Option<f64> {
        self.module.constants.get_splat_bits(value).map(|bits| fold::to_float(Scalar::F32, bits))
    }

    fn plan_distribution(&self, sum: Value, factor: Value) -> Option<Recipe> {
        let (Op::Add | Op::Sub, &[left, right]) = self.match_inner_node(sum)? else { return None };
        let addend = self.get_splat_number(right).or_else(|| self.get_splat_number(left))?;
        if self.count_products(left) + self.count_products(right) > 0 || !self.is_movable(factor, &FACTOR_RANGE) {
            return None;
        }
        // The product with the addend must be exact, so that a sum of zero still results in zero.
        let is_exact = match self.get_splat_number(factor) {
            Some(number) => f64::from((addend * number) as f32) == addend * number,
            None => addend.abs() == 1.0,
        };
        is_exact.then_some(Recipe::Distribute { sum: sum.index(), factor })
    }

    fn plan_inner_product(&mut self, op: Op, operands: &[Value]) -> Option<Recipe> {
        let view::Binary { left, right } = view::Binary::new(operands);
        let width = self.module.get_value_type(self.function, left).get_width();
        if width > MAX_EXPANDED_WIDTH {
            return None;
        }
        if self.has_identity_component(left) || self.has_identity_component(right) {
            let term = Term { value: Value::from_inst(self.root), is_negated: false, is_expanded: true };
            return Some(Recipe::Sum { addend: None, terms: Terms::from_slice(&[term]) });
        }
        if op == Op::Dot {
            let mut factors = [Factors::new(), Factors::new()];
            self.collect_factors(left, false, MAX_PRODUCT_DEPTH, &mut factors[0]);
            self.collect_factors(right, false, MAX_PRODUCT_DEPTH, &mut factors[1]);
            let has_scalar = factors.iter().any(|factors| count_scalars(factors) > 0);
            if has_scalar && factors.iter().all(|factors| self.can_regroup(factors)) {
                self.plan.nodes[self.root].product_count = 1;
                return Some(Recipe::ScaledDot(factors));
            }
        }
        self.plan.nodes[self.root].product_count = width as u8;
        None
    }

    /// Returns true if a component of `vector` is the constant zero or one.
    fn has_identity_component(&self, vector: Value) -> bool {
        let components = self.get_components(vector);
        components.iter().any(|&component| matches!(self.get_splat_number(component), Some(0.0 | 1.0)))
    }

    /// Returns the number of products whose sum is `value`, or zero if the current tree cannot include them all.
    fn count_products(&self, value: Value) -> u32 {
        self.match_inner_node(value).map_or(0, |_| self.plan.nodes[value.index()].product_count.into())
    }

    fn plan_sum(&mut self, op: Op, operands: &[Value]) -> Option<Recipe> {
        let view::Binary { left, right } = view::Binary::new(operands);
        let [left_count, right_count] = [left, right].map(|operand| self.count_products(operand));
        if left_count > 0 && right_count > 0 {
            self.plan.nodes[self.root].product_count = (left_count + right_count).try_into().unwrap_or(u8::MAX);
        }
        let left = Term { value: left, is_negated: false, is_expanded: false };
        let right = Term { value: right, is_negated: op == Op::Sub, is_expanded: false };
        // A single product is already fused with the addition.
        let (addend, products) = match (left_count, right_count) {
            (1, _) | (_, 1) => return None,
            (_, 2..=MAX_MOVED_PRODUCTS) => (left, right),
            (2..=MAX_MOVED_PRODUCTS, _) => (right, left),
            _ => return None,
        };
        if !self.is_movable(addend.value, &ADDEND_RANGE) {
            return None;
        }
        let mut terms = Terms::new();
        self.collect_terms(products.value, products.is_negated, &mut terms);
        Some(Recipe::Sum { addend: Some(addend), terms })
    }

    /// Appends the terms of `value`, a sum of products, to `terms`.
    fn collect_terms(&self, value: Value, is_negated: bool, terms: &mut Terms) {
        if let Some((op @ (Op::Add | Op::Sub), &[left, right])) = self.function.get_definition(value) {
            self.collect_terms(left, is_negated, terms);
            self.collect_terms(right, is_negated != (op == Op::Sub), terms);
        } else {
            terms.push(Term { value, is_negated, is_expanded: self.plan.nodes[value.index()].product_count > 1 });
        }
    }
}
