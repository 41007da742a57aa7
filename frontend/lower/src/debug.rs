//! Debug information for source functions and variables.

use crate::Lowerer;
use crate::place::{Place, Root, View};
use hlslc_ir::{CallId, Op, Origin, SourceCall, SourceFunction, SourceVariable, Type, Value, Variable};
use hlslc_sema::{FunctionId, LocalId, StmtId, StmtKind};
use hlslc_support::{Map, Result};

/// Maximum leaf count of a variable that gets debug values.
const MAX_DEBUG_LEAVES: u32 = 64;

/// The index of each function and local in the module's debug information.
#[derive(Default)]
pub struct DebugIndices {
    functions: Map<FunctionId, u32>,
    variables: Map<(LocalId, Type), u32>,
    /// The scope of the latest declaration of each variable, by its index.
    scopes: Map<u32, CallId>,
}

impl Lowerer<'_> {
    /// Begins the debug scope of function `id`, whose parameters are already bound, and returns its debug index.
    pub(crate) fn begin_debug_function(&mut self, id: FunctionId) -> Option<u32> {
        if !self.options.debug_info {
            return None;
        }
        let function = &self.program.functions[id];
        let function_index = *self.shared.debug_indices.functions.entry(id).or_insert_with(|| {
            let hlslc_sema::Variable { name, span, .. } = function.result;
            self.builder.module.source_functions.push(SourceFunction { name, span });
            self.builder.module.source_functions.len() as u32 - 1
        });
        let mut start = Origin { span: function.result.span, call: self.builder.call };
        if start.span != self.builder.function().signature.span {
            let call_site = Origin { span: self.builder.span, ..start };
            start.call =
                self.builder.module.add_source_call(SourceCall { function: function_index, call_site, block: None })?;
        }
        let caller = self.builder.set_origin(start);
        for (&parameter, position) in self.program.local_lists[function.parameters].iter().zip(0..) {
            self.declare_debug_local(parameter, Some(position));
        }
        self.builder.span = caller.span;
        Some(function_index)
    }

    /// Runs `lower` in the lexical block of statement `id`, if its `statements` declare a variable.
    #[inline]
    pub(crate) fn with_debug_block(
        &mut self,
        id: StmtId,
        statements: &[StmtId],
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let enclosing = self.builder.call;
        if let Some(function) = self.frame.debug_function {
            self.begin_debug_block(function, id, statements);
        }
        let result = lower(self);
        self.builder.call = enclosing;
        result
    }

    fn begin_debug_block(&mut self, function: u32, id: StmtId, statements: &[StmtId]) {
        let is_declaration = |&statement: &StmtId| matches!(self.program.stmts[statement].kind, StmtKind::Declare(..));
        let is_function_body = self.frame.body == Some(id);
        if self.options.target.has_structured_debug_info && !is_function_body && statements.iter().any(is_declaration) {
            let call_site = Origin { span: self.program.stmts[id].span, call: self.builder.call };
            let block = SourceCall { function, call_site, block: Some(id.index() as u32) };
            self.builder.call = self.builder.module.add_source_call(block).unwrap_or(call_site.call);
        }
    }

    /// Emits debug information for local `id`, which has just been bound to a place.
    pub(crate) fn declare_debug_local(&mut self, id: LocalId, parameter: Option<u32>) {
        let hlslc_sema::Variable { name, span, .. } = self.program.locals[id].variable;
        let Some(place) = self.shared.locals[id.index()].clone() else { return };
        let has_leaves = self.builder.count_slots(place.ty) <= MAX_DEBUG_LEAVES;
        // These descriptions can change the order of instructions, so optimized code does not get them.
        let is_exhaustive = self.options.unoptimized && self.options.target.has_structured_debug_info;
        let is_tracked = match place.root {
            Root::Variable(_) | Root::Value(_) => has_leaves,
            Root::Pointer(pointer) => is_exhaustive && self.builder.function().match_op(Op::Local, pointer).is_some(),
            Root::Texel(..) | Root::Split(_) => false,
        };
        if !is_tracked || !place.path.is_empty() || !matches!(place.view, View::Whole) {
            return;
        }
        let is_aggregate = self.builder.module.types.is_aggregate(place.ty);
        // A parameter of an unsized array type has a different type in each call.
        let index = self.shared.debug_indices.variables.get(&(id, place.ty)).copied().unwrap_or_else(|| {
            let index = self.builder.module.source_variables.len() as u32;
            let variable = SourceVariable { name, span, ty: place.ty, aggregate: None, parameter };
            self.builder.module.source_variables.push(variable);
            if is_aggregate && has_leaves {
                self.declare_debug_leaves(SourceVariable { aggregate: Some(index), parameter: None, ..variable });
            }
            index
        });
        self.shared.debug_indices.variables.insert((id, place.ty), index);
        self.shared.debug_indices.scopes.insert(index, self.builder.call);
        let first_leaf = index + u32::from(is_aggregate);
        match place.root {
            Root::Variable(variable) => {
                self.emit_debug_values(variable, first_leaf);
                self.shared.locals[id.index()] = Some(Place { debug_index: Some(first_leaf), ..place });
            }
            Root::Value(value) => self.builder.emit_debug_leaves(first_leaf, value, is_exhaustive),
            Root::Pointer(pointer) => {
                self.builder.emit_op(Op::DebugValue, Type::VOID, &[Value::from_immediate(index), pointer]);
            }
            Root::Texel(..) | Root::Split(_) => {}
        }
    }

    /// Adds a debug variable for each scalar or vector leaf of `variable`, with a name such as `light.color`.
    fn declare_debug_leaves(&mut self, variable: SourceVariable) {
        let types = &self.builder.module.types;
        if !types.is_aggregate(variable.ty) {
            return self.builder.module.source_variables.push(variable);
        }
        for index in 0..types.get_element_count(variable.ty) {
            let types = &self.builder.module.types;
            let parent_name = self.get_name(variable.name);
            let name = match types.as_struct(variable.ty).map(|definition| &definition.members[index as usize]) {
                Some(member) if member.is_base => parent_name.to_owned(),
                Some(member) => format!("{parent_name}.{}", self.get_name(member.name)),
                None => format!("{parent_name}[{index}]"),
            };
            let ty = types.get_element_type(variable.ty, index);
            let name = self.intern_name(&name);
            self.declare_debug_leaves(SourceVariable { name, ty, ..variable });
        }
    }

    /// Emits a debug value for each leaf of `variable`, starting at debug index `first`.
    pub(crate) fn emit_debug_values(&mut self, variable: Variable, mut first: u32) {
        if !self.builder.module.types.is_aggregate(variable.ty) {
            let value = self.builder.read_variable(variable);
            let saved_origin = self.builder.set_origin(self.find_debug_origin(first));
            self.builder.emit_debug_leaves(first, value, false);
            self.builder.set_origin(saved_origin);
            return;
        }
        for index in 0..self.builder.module.types.get_element_count(variable.ty) {
            let element = self.builder.get_variable_element(variable, index);
            self.emit_debug_values(element, first);
            first += self.builder.count_slots(element.ty);
        }
    }

    /// Returns the origin of a debug value for the variable `leaf`, which must be in the scope of the declaration. If
    /// a callee modifies the variable, the location is that of the call.
    fn find_debug_origin(&self, leaf: u32) -> Origin {
        let module = &self.builder.module;
        let variable = module.source_variables[leaf as usize].aggregate.unwrap_or(leaf);
        let scope = self.shared.debug_indices.scopes[&variable];
        let mut span = self.builder.span;
        let mut current = self.builder.call;
        while current != scope
            && let Some(call) = module.get_source_call(current)
        {
            if call.block.is_none() {
                span = call.call_site.span;
            }
            current = call.call_site.call;
        }
        Origin { span, call: scope }
    }
}
