//! Promotes locals and private globals to SSA values where their accesses permit, and removes unread variables.

use super::context::Context;
use super::rewriter::{Pass, Rewriter};
use hlslc_ir::{Flags, Global, MAX_DENSE_MERGE_SIZE, Module, Op, Storage, Type, TypeKind, Value, Variable, view};
use hlslc_support::{Map, Result, Set};

/// Maximum element count of a mutable array that is promoted to SSA values.
const MAX_PROMOTED_ARRAY_LENGTH: u32 = 4096;

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let is_private = |global: &Global| global.storage == Storage::Private;
    if !context.function.ops.contains(Op::Local) && !context.module.globals.values().iter().any(is_private) {
        return Ok(false);
    }
    let Some(mut pass) = Promote::analyze_function(context) else { return Ok(false) };
    context.rewrite_function(&mut pass)?;
    context.needs_simplification = context.function.ops.contains(Op::End);
    Ok(true)
}

/// Access summary of a local or global.
#[derive(Default)]
struct Usage {
    escapes: bool,
    is_read: bool,
    /// Whether a load and a store, respectively, use a non-constant array index.
    dynamic_load: bool,
    dynamic_store: bool,
    /// True if a store follows a load, or is in a different block than the declaration.
    is_mutated: bool,
    last_store: usize,
    /// True if the phis of the variable would contribute to a quadratic operand count.
    is_densely_merged: bool,
}

#[derive(Clone, Copy)]
enum PromotionState {
    Unread,
    /// Written in straight-line code before any read, so the variable is a single SSA value after `last_store`.
    Initializing {
        value: Value,
        elements: Option<Variable>,
        last_store: usize,
    },
    Mutable(Option<Variable>),
}

struct Promote {
    states: Map<Value, PromotionState>,
    /// The keys of `states` that are globals, in deterministic order.
    globals: Vec<Value>,
    /// For each load, store and access, the root variable of its pointer if that variable is promoted.
    roots: Vec<Value>,
    /// The `DebugValue` that declares each local as the storage of a source variable.
    debug_declarations: Map<Value, usize>,
}

impl Promote {
    /// Returns `None` if nothing can be promoted. Private globals without handles stay in memory unless `owns_globals`.
    fn analyze_function(context: &Context) -> Option<Self> {
        let Context { module, function, liveness, owns_globals, .. } = context;
        let is_candidate = |root: Value| match root.as_global().map(|id| &module.globals[id]) {
            Some(global) => {
                global.storage == Storage::Private && (*owns_globals || module.types.contains_object(global.ty))
            }
            None => function.match_op(Op::Local, root).is_some(),
        };
        let mut roots = vec![Value::NONE; function.insts.len()];
        let mut is_dynamic = vec![false; function.insts.len()];
        let mut usages: Map<Value, Usage> = Map::default();
        let mut large_merges = Vec::new();
        for (index, inst) in function.insts.iter().enumerate().filter(|&(index, _)| liveness.is_live(index)) {
            let operands = function.get_operands(index);
            let root_of = |pointer: Value| {
                if !pointer.is_inst() {
                    (pointer.as_global().is_some() && is_candidate(pointer)).then_some(pointer)
                } else if matches!(function.insts[pointer.index()].op, Op::Local | Op::Access) {
                    roots[pointer.index()].to_option()
                } else {
                    None
                }
            };
            match inst.op {
                Op::Local => roots[index] = Value::from_inst(index),
                Op::End | Op::Continuing if operands.len() > MAX_DENSE_MERGE_SIZE => large_merges.push(index),
                Op::Access | Op::Load | Op::Store => {
                    let pointer = view::Pointer::new(operands).pointer;
                    let Some(root) = root_of(pointer) else { continue };
                    let dynamic = pointer.is_inst() && is_dynamic[pointer.index()];
                    roots[index] = root;
                    let usage = usages.entry(root).or_default();
                    if inst.op == Op::Access {
                        let aggregate = module
                            .types
                            .get_pointee(module.get_value_type(function, pointer))
                            .expect("the base of an Access is a pointer");
                        let needs_memory = !aggregate.is_numeric() || aggregate.is_long_vector();
                        is_dynamic[index] = dynamic || needs_memory && !view::Access::new(operands).index.is_constant();
                    } else if inst.op == Op::Load {
                        usage.is_read = true;
                        usage.dynamic_load |= dynamic;
                    } else {
                        let parent_scope = if root.is_inst() { liveness.get_parent(root.index()) } else { None };
                        usage.is_mutated |= usage.is_read || liveness.get_parent(index) != parent_scope;
                        usage.dynamic_store |= dynamic;
                        usage.last_store = index;
                    }
                }
                _ => operands
                    .iter()
                    .filter_map(|&operand| root_of(operand))
                    .for_each(|root| usages.entry(root).or_default().escapes = true),
            }
        }
        for marker in large_merges {
            for root in find_densely_merged_roots(context, &roots, marker) {
                usages.entry(root).or_default().is_densely_merged = true;
            }
        }
        let pointee = |root: Value| {
            module.types.get_pointee(module.get_value_type(function, root)).expect("a local or global is a pointer")
        };
        let states: Map<Value, PromotionState> = usages
            .iter()
            .filter_map(|(&root, usage)| Some((root, choose_promotion_state(module, pointee(root), usage)?)))
            .collect();
        let mut globals: Vec<Value> = states.keys().copied().filter(|root| !root.is_inst()).collect();
        globals.sort_unstable();
        roots
            .iter_mut()
            .filter(|root| !root.is_none() && !states.contains_key(root))
            .for_each(|root| *root = Value::NONE);
        let mut debug_declarations = Map::default();
        if function.ops.contains(Op::DebugValue) {
            for index in (0..function.insts.len()).filter(|&index| function.insts[index].op == Op::DebugValue) {
                let value = view::DebugValue::new(function.get_operands(index)).value;
                if states.contains_key(&value) {
                    debug_declarations.entry(value).or_insert(index);
                }
            }
        }
        (!states.is_empty()).then_some(Self { states, globals, roots, debug_declarations })
    }

    /// Initializes the promotion state of `root` to `initial`, or to zero if `initial` is `None`.
    fn declare_variable(&mut self, rewriter: &mut Rewriter, root: Value, ty: Type, initial: Option<Value>) {
        let builder = &mut rewriter.builder;
        match self.states.get_mut(&root) {
            Some(PromotionState::Initializing { value, elements, .. }) => {
                (*value, *elements) = (initial.unwrap_or_else(|| builder.make_zero(ty)), None)
            }
            Some(PromotionState::Mutable(variable)) => {
                let new = *variable.insert(builder.declare_variable(ty));
                initial.into_iter().for_each(|initial| builder.write_variable(new, initial));
            }
            _ => {}
        }
    }

    fn rewrite_load(&self, rewriter: &mut Rewriter, root: Value, path: &[Value]) -> Value {
        let builder = &mut rewriter.builder;
        let (aggregate, rest) = match self.states[&root] {
            PromotionState::Initializing { value, .. } => (value, path),
            PromotionState::Mutable(Some(variable)) => {
                let (element, rest) = resolve_constant_path(builder, variable, path);
                (builder.read_variable(element), rest)
            }
            _ => return Value::NONE,
        };
        rest.iter().fold(aggregate, |element, &index| builder.emit_extract_dynamic(element, index))
    }

    fn rewrite_store(&mut self, rewriter: &mut Rewriter, index: usize, path: &[Value], mut new: Value) {
        let root = self.roots[index];
        let builder = &mut rewriter.builder;
        let is_precise = match root.as_global() {
            Some(id) => builder.module.globals[id].precise,
            None => rewriter.source.insts[root.index()].flags.contains(Flags::PRECISE),
        };
        if is_precise {
            new = builder.emit_op(Op::Precise, builder.get_type(new), &[new]);
        }
        match self.states.get_mut(&root) {
            Some(PromotionState::Initializing { value, elements, .. }) if path.is_empty() => {
                (*value, *elements) = (new, None)
            }
            Some(PromotionState::Initializing { value, elements, last_store }) => {
                let variable = *elements.get_or_insert_with(|| {
                    let variable = builder.declare_variable(builder.get_type(*value));
                    builder.write_variable(variable, *value);
                    variable
                });
                assign_element(builder, variable, path, new);
                if index == *last_store {
                    *value = builder.read_variable(variable);
                }
            }
            Some(&mut PromotionState::Mutable(Some(variable))) => assign_element(builder, variable, path, new),
            _ => {}
        }
    }
}

/// Returns the variables that would need phis at `marker`, if more than [`MAX_DENSE_MERGE_SIZE`] of their elements are
/// assigned. Omits the variables that a nested loop accesses, because unrolling may depend on their values.
fn find_densely_merged_roots(context: &Context, roots: &[Value], marker: usize) -> Set<Value> {
    let function = &context.function;
    let header = context.liveness.get_parent(marker).expect("a marker belongs to a region");
    let mut assigned_elements = Set::default();
    let mut loop_roots = Set::default();
    let mut loop_end = 0;
    for (index, &root) in roots.iter().enumerate().take(marker).skip(header + 1) {
        let op = function.insts[index].op;
        if op == Op::Loop {
            loop_end = loop_end.max(function.get_region_end(index));
        }
        if root.is_none() || root.is_inst() && root.index() > header {
            continue;
        }
        if index < loop_end {
            loop_roots.insert(root);
        } else if op == Op::Store {
            assigned_elements.insert(function.get_access_path(view::Store::new(function.get_operands(index)).pointer));
        }
    }
    if assigned_elements.len() <= MAX_DENSE_MERGE_SIZE {
        return Set::default();
    }
    assigned_elements.into_iter().map(|(root, _)| root).filter(|root| !loop_roots.contains(root)).collect()
}

fn choose_promotion_state(module: &Module, ty: Type, usage: &Usage) -> Option<PromotionState> {
    let is_dynamic = usage.dynamic_load || usage.dynamic_store;
    if usage.escapes {
        None
    } else if !usage.is_read {
        Some(PromotionState::Unread)
    } else if !usage.is_mutated && !usage.dynamic_store {
        Some(PromotionState::Initializing { value: Value::NONE, elements: None, last_store: usage.last_store })
    } else {
        // Handles cannot be stored in memory.
        (!is_dynamic && !usage.is_densely_merged && is_small_type(module, ty) || module.types.contains_object(ty))
            .then_some(PromotionState::Mutable(None))
    }
}

/// Emits the debug values for a store of `value` to `path` of the local that `declaration` declares.
fn emit_debug_store(rewriter: &mut Rewriter, declaration: usize, path: &[Value], value: Value) -> Option<()> {
    let builder = &mut rewriter.builder;
    let variable = view::DebugValue::new(rewriter.source.get_operands(declaration)).variable;
    let mut ty = builder.module.source_variables[variable].ty;
    let mut leaf = variable as u32;
    if builder.module.types.is_aggregate(ty) {
        leaf = builder.module.source_variables.get(variable + 1)?.aggregate? + 1;
    }
    let mut component = None;
    for &step in path {
        let index =
            builder.get_constant_index(step).filter(|&index| index < builder.module.types.get_element_count(ty))?;
        if ty.is_vector() {
            component = Some(index);
        } else {
            leaf += builder.get_slot_offset(ty, index);
        }
        ty = builder.module.types.get_element_type(ty, index);
    }
    let scope = std::mem::replace(&mut builder.call, rewriter.source.insts[declaration].call);
    match component {
        Some(index) => {
            let operands = [Value::from_immediate(leaf), value, Value::from_immediate(index)];
            builder.emit_op(Op::DebugValue, Type::VOID, &operands);
        }
        None => builder.emit_debug_leaves(leaf, value, true),
    }
    builder.call = scope;
    Some(())
}

fn is_small_type(module: &Module, ty: Type) -> bool {
    let (element, count) = module.types.strip_arrays(ty);
    count <= MAX_PROMOTED_ARRAY_LENGTH
        && match module.types.get_kind(element) {
            TypeKind::Struct(id) => {
                module.types.structs[id].members.iter().all(|member| is_small_type(module, member.ty))
            }
            _ => true,
        }
}

/// Returns the element of `variable` selected by the leading constant indices of `path`, and the remaining indices.
fn resolve_constant_path<'p>(
    builder: &mut hlslc_ir::Builder,
    mut variable: Variable,
    mut path: &'p [Value],
) -> (Variable, &'p [Value]) {
    while let [step, rest @ ..] = path
        && builder.module.types.is_aggregate(variable.ty)
        && let Some(index) = builder.get_constant_index(*step)
        && index < builder.module.types.get_element_count(variable.ty)
    {
        (variable, path) = (builder.get_variable_element(variable, index), rest);
    }
    (variable, path)
}

fn assign_element(builder: &mut hlslc_ir::Builder, variable: Variable, path: &[Value], new: Value) {
    fn replace_element(builder: &mut hlslc_ir::Builder, aggregate: Value, path: &[Value], new: Value) -> Value {
        let [step, rest @ ..] = path else { return new };
        let old = if rest.is_empty() { new } else { builder.emit_extract_dynamic(aggregate, *step) };
        let element = replace_element(builder, old, rest, new);
        builder.emit_insert_dynamic(aggregate, *step, element)
    }
    let (element, rest) = resolve_constant_path(builder, variable, path);
    let old = if rest.is_empty() { new } else { builder.read_variable(element) };
    let value = replace_element(builder, old, rest, new);
    builder.write_variable(element, value);
}

impl Pass for Promote {
    fn begin_function(&mut self, rewriter: &mut Rewriter) {
        for root in std::mem::take(&mut self.globals) {
            let Some(global) = root.as_global().map(|id| &rewriter.builder.module.globals[id]) else { continue };
            let ty = global.ty;
            let initial = global.initializer;
            self.declare_variable(rewriter, root, ty, initial);
        }
    }

    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let root = self.roots[index];
        let source = rewriter.source;
        if root.is_none() {
            return Ok(rewriter.copy_instruction(index));
        }
        let inst = source.insts[index];
        let operands = source.get_operands(index);
        let path = |rewriter: &Rewriter| {
            source
                .get_access_path(view::Pointer::new(operands).pointer)
                .1
                .iter()
                .map(|&step| rewriter.map_value(step))
                .collect::<hlslc_ir::Values>()
        };
        match inst.op {
            Op::Local => {
                let ty = rewriter.builder.module.types.get_pointee(inst.ty).expect("a Local has a pointer type");
                self.declare_variable(rewriter, root, ty, None);
            }
            Op::Load => {
                let path = path(rewriter);
                return Ok(self.rewrite_load(rewriter, root, &path));
            }
            Op::Store => {
                let path = path(rewriter);
                let value = rewriter.map_value(view::Store::new(operands).value);
                self.rewrite_store(rewriter, index, &path, value);
                if let Some(&declaration) = self.debug_declarations.get(&root) {
                    emit_debug_store(rewriter, declaration, &path, value);
                }
            }
            _ => {}
        }
        Ok(Value::NONE)
    }

    fn collect_loop_variables(&mut self, rewriter: &mut Rewriter, header: usize, assigned: &mut Vec<Variable>) {
        let source = rewriter.source;
        for store in (header..source.get_region_end(header)).filter(|&index| source.insts[index].op == Op::Store) {
            let root = self.roots[store];
            let is_outside = !root.is_inst() || root.index() < header;
            if let (true, Some(&PromotionState::Mutable(Some(variable)))) = (is_outside, self.states.get(&root)) {
                let (_, path) = source.get_access_path(view::Store::new(source.get_operands(store)).pointer);
                assigned.push(resolve_constant_path(&mut rewriter.builder, variable, &path).0);
            }
        }
    }
}
