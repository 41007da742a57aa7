//! Rewrites phis and selects of handles to operate on indices, so that every resource use refers to a single global.

use super::context::Context;
use super::rewriter::{Pass, Rewriter};
use hlslc_ir::{Function, Op, Scalar, Type, Value, Variable, view};
use hlslc_support::{Diagnostic, Map, Result};

/// Lattice value: the source of the handles in a phi or select.
#[derive(Clone, Copy, PartialEq, Eq)]
enum HandleSource {
    Unassigned,
    /// A resource, or any element of a resource array.
    Global {
        global: Value,
        is_array: bool,
    },
    Heap,
    /// Not a binding, such as a library function parameter. Phis and selects of such handles are not rewritten.
    Other,
    Ambiguous,
}

impl HandleSource {
    fn join_with(self, other: HandleSource) -> HandleSource {
        match (self, other) {
            (HandleSource::Unassigned, source) | (source, HandleSource::Unassigned) => source,
            (HandleSource::Other, _) | (_, HandleSource::Other) => HandleSource::Other,
            _ if self == other => self,
            _ => HandleSource::Ambiguous,
        }
    }
}

pub fn run_pass(context: &mut Context) -> Result<bool> {
    let Some(mut pass) = LegalizeHandles::analyze_function(context)? else { return Ok(false) };
    context.rewrite_function(&mut pass)
}

pub struct LegalizeHandles {
    merges: Map<usize, HandleSource>,
}

impl LegalizeHandles {
    /// Returns `None` if the function has no phi or select of handles to rewrite.
    pub fn analyze_function(context: &Context) -> Result<Option<Self>> {
        let Context { module, function, liveness, .. } = context;
        if !function.ops.contains(Op::Phi) && !function.ops.contains(Op::Select) {
            return Ok(None);
        }
        let is_merge = |&index: &usize| {
            let inst = &function.insts[index];
            matches!(inst.op, Op::Phi | Op::Select)
                && module.types.as_object(inst.ty).is_some()
                && liveness.is_live(index)
        };
        let order: Vec<usize> = (0..function.insts.len()).filter(is_merge).collect();
        let mut pass = Self { merges: order.iter().map(|&index| (index, HandleSource::Unassigned)).collect() };
        let get_incoming =
            |index: usize| &function.get_operands(index)[usize::from(function.insts[index].op == Op::Select)..];
        let mut users: Map<Value, Vec<usize>> = Map::default();
        order.iter().for_each(|&user| {
            get_incoming(user).iter().for_each(|&operand| users.entry(operand).or_default().push(user))
        });
        let mut worklist: Vec<usize> = order.iter().rev().copied().collect();
        while let Some(index) = worklist.pop() {
            let origin = get_incoming(index).iter().fold(HandleSource::Unassigned, |joined, &operand| {
                joined.join_with(pass.get_handle_source(function, operand))
            });
            if pass.merges.insert(index, origin) != Some(origin) {
                worklist.extend(users.get(&Value::from_inst(index)).into_iter().flatten());
            }
        }
        let is_ambiguous =
            |operand: &Value| operand.is_inst() && pass.merges.get(&operand.index()) == Some(&HandleSource::Ambiguous);
        let is_use = |index: &usize| liveness.is_live(*index) && !is_merge(index);
        if order.is_empty() {
            return Ok(None);
        }
        for user in (0..function.insts.len()).filter(is_use) {
            let Some(mut merge) = function.get_operands(user).iter().copied().find(is_ambiguous) else { continue };
            while let Some(&earlier) =
                get_incoming(merge.index()).iter().find(|&operand| is_ambiguous(operand) && *operand < merge)
            {
                merge = earlier;
            }
            let message =
                "local resource is not guaranteed to map to a unique global resource; index a resource array instead";
            let error = Diagnostic::error(function.insts[merge.index()].span, message);
            return Err(error.with_note(function.insts[user].span, "resource is used here"));
        }
        pass.merges.retain(|_, origin| *origin != HandleSource::Other);
        Ok((!pass.merges.is_empty()).then_some(pass))
    }

    fn get_handle_source(&self, function: &Function, handle: Value) -> HandleSource {
        match function.get_definition(handle) {
            None => HandleSource::Unassigned,
            Some((Op::Handle, operands)) => {
                let view::Handle { global, index } = view::Handle::new(operands);
                HandleSource::Global { global, is_array: index.is_some() }
            }
            Some((Op::HeapHandle, _)) => HandleSource::Heap,
            Some(_) => self.merges.get(&handle.index()).copied().unwrap_or(HandleSource::Other),
        }
    }

    /// Returns the index that represents `handle`, an operand of the phi or select at `merge`.
    fn encode_handle(&self, rewriter: &mut Rewriter, merge: usize, handle: Value) -> Value {
        if !self.merges.contains_key(&merge) {
            return handle;
        }
        match rewriter.builder.function().get_definition(handle).and_then(|(_, operands)| operands.last()?.to_option())
        {
            Some(index) => rewriter.builder.emit_convert(index, Scalar::U32),
            None => rewriter.builder.make_u32(0),
        }
    }

    /// The inverse of [`encode_handle`](Self::encode_handle).
    fn decode_handle(&self, rewriter: &mut Rewriter, merge: usize, index: Value) -> Value {
        let ty = rewriter.source.insts[merge].ty;
        match self.merges.get(&merge) {
            None => index,
            Some(&HandleSource::Global { global, is_array }) => {
                rewriter.builder.emit_op(Op::Handle, ty, &[global, if is_array { index } else { Value::NONE }])
            }
            Some(HandleSource::Heap) => rewriter.builder.emit_op(Op::HeapHandle, ty, &[index]),
            Some(_) => rewriter.builder.make_zero(ty),
        }
    }
}

impl Pass for LegalizeHandles {
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        let (true, &[condition, if_true, if_false]) =
            (self.merges.contains_key(&index), rewriter.source.get_operands(index))
        else {
            return Ok(rewriter.copy_instruction(index));
        };
        let [if_true, if_false] =
            [if_true, if_false].map(|handle| self.encode_handle(rewriter, index, rewriter.map_value(handle)));
        let selected = rewriter.builder.emit_select(rewriter.map_value(condition), if_true, if_false);
        Ok(self.decode_handle(rewriter, index, selected))
    }

    fn get_phi_type(&self, rewriter: &mut Rewriter, phi: usize) -> Type {
        if self.merges.contains_key(&phi) { Type::U32 } else { rewriter.source.insts[phi].ty }
    }

    fn write_phi(&mut self, rewriter: &mut Rewriter, phi: usize, variable: Variable, handle: Value) {
        let index = self.encode_handle(rewriter, phi, handle);
        rewriter.builder.write_variable(variable, index);
    }

    fn read_phi(&mut self, rewriter: &mut Rewriter, phi: usize, variable: Variable) -> Value {
        let index = rewriter.builder.read_variable(variable);
        self.decode_handle(rewriter, phi, index)
    }
}
