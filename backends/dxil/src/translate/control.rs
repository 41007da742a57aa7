//! Lowers structured regions to basic blocks and phis.

use super::FunctionContext;
use crate::builder::{Components, Reuse, get_register_type};
use hlslc_ir::{self as ir, Flags, Op, Scalar, view};
use hlslc_llvm::{self as llvm, Block, Linkage, Types, Value};
use hlslc_support::{Map, Result, bail, ensure};
use smallvec::SmallVec;

/// Maximum case label count of a switch that may be lowered to a chain of comparisons.
const MAX_COMPARISON_CHAIN_LABELS: usize = 16;

/// A region that is being translated.
struct ActiveRegion {
    header_index: usize,
    merge: Block,
    /// The entry blocks of the remaining branches or cases, in reverse order. `None` if statically unreachable.
    pending_blocks: SmallVec<[Option<Block>; 2]>,
    /// The wave operation count at the start of the current branch or case.
    initial_wave_op_count: u32,
    loop_state: Option<LoopState>,
}

/// The loop-specific state of an [`ActiveRegion`].
struct LoopState {
    preheader: Block,
    header: Block,
    continuing: Block,
    /// Blocks with an edge to `continuing` that is never taken.
    false_edges: Vec<Block>,
    has_exit: bool,
    /// The latch, if it has a never-taken edge to the merge block that the IR does not have.
    false_exit: Option<Block>,
}

#[derive(Default)]
pub struct ControlFlowState {
    region_stack: Vec<ActiveRegion>,
    /// The block that each reachable `Exit`, `Continue` and `Repeat` terminates.
    edges: Map<usize, Block>,
    pub wave_op_count: u32,
    pub mesh_payload: Option<Value>,
    /// The block in which `OutputComplete` was called on each node output record handle.
    pub completed_records: Map<Value, Block>,
}

impl FunctionContext<'_, '_> {
    pub(super) fn translate_body(&mut self) -> Result<()> {
        let function = self.function;
        let mut index = 0;
        while let Some(inst) = function.insts.get(index) {
            self.builder.set_origin(inst.get_origin());
            let operands = function.get_operands(index);
            let is_reachable = match inst.op {
                Op::If => self.lower_if(index, view::Condition::new(operands).condition),
                Op::Switch => self.lower_switch(index, view::Switch::new(operands).selector)?,
                Op::Block => self.open_unconditional_region(index, SmallVec::new()),
                Op::Loop => self.lower_loop(index)?,
                Op::Else | Op::Case => self.enter_next_block(),
                Op::Continuing => self.lower_continuing(index)?,
                Op::Repeat => self.lower_repeat(index, view::Condition::new(operands).condition),
                Op::End => self.lower_region_end(index)?,
                Op::Exit | Op::Continue | Op::Return | Op::Unreachable => {
                    self.lower_terminator(index).map(|()| false)?
                }
                Op::Phi | Op::Parameter => true,
                Op::DebugValue => {
                    self.record_debug_assignment(view::DebugValue::new(operands), inst.get_origin())?;
                    true
                }
                _ => self.translate_instruction(index).map(|()| true)?,
            };
            index = if is_reachable { index + 1 } else { function.find_block_end(index + 1) };
        }
        Ok(())
    }

    fn push_region(&mut self, header_index: usize, merge: Block, blocks: SmallVec<[Option<Block>; 2]>) {
        self.control_flow.region_stack.push(ActiveRegion {
            header_index,
            merge,
            pending_blocks: blocks,
            initial_wave_op_count: self.control_flow.wave_op_count,
            loop_state: None,
        });
    }

    /// Opens a region whose first block always executes, followed by `pending_blocks`.
    fn open_unconditional_region(&mut self, header_index: usize, pending_blocks: SmallVec<[Option<Block>; 2]>) -> bool {
        let merge = self.builder.open_region();
        let first = self.builder.add_block();
        self.builder.emit_branch(first);
        self.push_region(header_index, merge, pending_blocks);
        self.builder.enter_block(first)
    }

    fn enter_next_block(&mut self) -> bool {
        let Some(region) = self.control_flow.region_stack.last_mut() else { return false };
        region.initial_wave_op_count = self.control_flow.wave_op_count;
        region.pending_blocks.pop().flatten().is_some_and(|block| self.builder.enter_block(block))
    }

    fn apply_branch_hint(&mut self, header_index: usize, branch: Value) {
        let flags = self.function.insts[header_index].flags;
        let keep_branch = if flags.intersects(Flags::FLATTEN | Flags::DONT_FLATTEN) {
            Some(!flags.contains(Flags::FLATTEN))
        } else {
            self.options.prefer_flow_control
        };
        if let Some(keep) = keep_branch {
            self.builder.attach_branch_hint(branch, keep);
        }
    }

    fn lower_if(&mut self, header_index: usize, condition: ir::Value) -> bool {
        let condition = self.get_first_component(condition);
        let function = self.function;
        let merge = self.builder.open_region();
        let first = self.builder.add_block();
        let last = function.get_region_end(header_index) - 1;
        let has_empty_else = function.insts[last - 1].op == Op::Else
            && function.insts[last].op == Op::Exit
            && view::Branch::new(function.get_operands(last)).header == header_index;
        let blocks = match self.builder.get_constant_bits(condition) {
            Some(bits) => {
                self.builder.emit_branch(first);
                if bits != 0 { [None, Some(first)] } else { [Some(first), None] }
            }
            None => {
                let second = (!has_empty_else).then(|| self.builder.add_block());
                if has_empty_else {
                    self.control_flow.edges.insert(last, self.builder.body.current());
                }
                let branch = self.builder.emit_conditional_branch(condition, first, second.unwrap_or(merge));
                self.apply_branch_hint(header_index, branch);
                [second, Some(first)]
            }
        };
        self.push_region(header_index, merge, blocks.into());
        self.enter_next_block()
    }

    fn lower_switch(&mut self, header_index: usize, selector: ir::Value) -> Result<bool> {
        let scalar = self.get_scalar_type(selector)?;
        let selector = self.get_first_component(selector);
        let function = self.function;
        let has_outward_jump = self.has_jump_out_of_switch(header_index);
        let merge = self.builder.open_region();
        let mut operands = vec![selector, merge.into()];
        let mut blocks = Vec::new();
        let mut case = header_index + 1;
        while function.insts[case].op == Op::Case {
            let block = self.builder.add_block();
            for &label in function.get_operands(case) {
                match label.to_option() {
                    Some(label) => operands.extend([self.get_first_component(label), block.into()]),
                    None => operands[1] = block.into(),
                }
            }
            blocks.push(Some(block));
            case = function.find_block_end(case + 1);
        }
        if selector.is_constant() {
            let taken = operands[2..].chunks(2).find(|case| case[0] == selector).map_or(operands[1], |case| case[1]);
            self.builder.emit_terminator(llvm::Op::Branch, &[taken]);
        } else if operands.len() <= 2 + 2 * MAX_COMPARISON_CHAIN_LABELS && has_outward_jump {
            self.emit_comparison_chain(scalar, &operands);
        } else {
            let branch = self.builder.emit_terminator(llvm::Op::Switch, &operands);
            self.apply_branch_hint(header_index, branch);
        }
        self.push_region(header_index, merge, blocks.into_iter().rev().collect());
        Ok(false)
    }

    /// Returns whether the switch at `header_index` contains a jump past its merge block. Simple returns from a
    /// function that consists mainly of the switch are ignored.
    fn has_jump_out_of_switch(&self, header_index: usize) -> bool {
        let function = self.function;
        let block = self
            .control_flow
            .region_stack
            .last()
            .map(|region| region.header_index)
            .filter(|&index| function.insts[index].op == Op::Block);
        let mut body_range = header_index + 1..function.get_region_end(header_index);
        let is_flat = !function.insts[body_range.clone()].iter().any(|inst| matches!(inst.op, Op::Loop | Op::Switch));
        body_range.any(|index| match function.insts[index].op {
            Op::Exit | Op::Continue => {
                let target = view::Branch::new(function.get_operands(index)).header;
                target < header_index && !(is_flat && Some(target) == block)
            }
            op => op == Op::Return && !(is_flat && self.control_flow.region_stack.is_empty()),
        })
    }

    /// Lowers the `switch` with `operands` to a chain of conditional branches. Drivers that restructure control flow,
    /// such as vkd3d-proton, often fail on a switch whose cases jump to different targets.
    fn emit_comparison_chain(&mut self, scalar: Scalar, operands: &[Value]) {
        let selector = operands[0];
        let default = operands[1];
        let cases: Vec<&[Value]> = operands[2..].chunks(2).filter(|case| case[1] != default).collect();
        for labels in cases.chunk_by(|a, b| a[1] == b[1]) {
            let false_value = self.builder.module.get_i1(false);
            let matches = labels.iter().fold(false_value, |any, label| {
                let is_match = self.builder.emit_op(Op::Eq, scalar, &[selector, label[0]]);
                self.builder.emit_op(Op::Or, Scalar::Bool, &[any, is_match])
            });
            let next = self.builder.add_block();
            self.builder.emit_terminator(llvm::Op::Branch, &[matches, labels[0][1], next.into()]);
            self.builder.enter_block(next);
        }
        self.builder.emit_terminator(llvm::Op::Branch, &[default]);
    }

    /// Returns the LLVM type of each component of `phi`.
    fn get_phi_type(&mut self, phi: usize, incoming: Value) -> Result<llvm::TypeId> {
        let inst = &self.function.insts[phi];
        match (inst.ty.get_scalar(), self.module.types.as_object(inst.ty)) {
            (Some(scalar), _) if self.is_native_vector(inst.ty) => {
                Ok(self.builder.module.types.get_vector_type(get_register_type(scalar), inst.ty.get_width()))
            }
            (Some(scalar), _) => Ok(get_register_type(scalar)),
            (_, Some(object)) if object.kind == ir::ObjectKind::RayQuery => Ok(Types::I32),
            (_, Some(object)) if object.kind == ir::ObjectKind::HitObject => {
                Ok(self.builder.get_signature_type(b'O', Types::VOID))
            }
            _ if self.builder.module.is_undef(incoming) => {
                bail!(inst.span, "resource variable may be used uninitialized")
            }
            _ => Ok(self.builder.get_type(incoming)),
        }
    }

    fn lower_loop(&mut self, header_index: usize) -> Result<bool> {
        let preheader = self.builder.body.current();
        self.open_unconditional_region(header_index, SmallVec::new());
        let header = self.builder.body.current();
        let continuing = self.builder.add_block();
        if let Some(region) = self.control_flow.region_stack.last_mut() {
            region.loop_state = Some(LoopState {
                preheader,
                header,
                continuing,
                false_edges: Vec::new(),
                has_exit: false,
                false_exit: None,
            });
        }
        self.builder.record_fence();
        for phi in self.function.get_phi_range(header_index) {
            let mut components = self.get_phi_values(view::LoopPhi::new(self.function.get_operands(phi)).initial);
            for component in &mut components {
                let ty = self.get_phi_type(phi, *component)?;
                *component = self.builder.append_instruction(llvm::Op::Phi, ty, &[*component, preheader.into()]);
            }
            self.results[phi] = self.append_scalars(&components);
        }
        self.unpack_vector_phis(header_index);
        Ok(true)
    }

    /// Translates the phis after the `Continuing` or `End` at `marker_index`, whose block must be the current block.
    fn lower_merge_phis(&mut self, marker_index: usize, false_edges: &[Block]) -> Result<()> {
        let function = self.function;
        let blocks: SmallVec<[Option<Block>; 4]> = function
            .get_operands(marker_index)
            .iter()
            .map(|edge| self.control_flow.edges.get(&edge.index()).copied())
            .collect();
        for phi in function.get_phi_range(marker_index) {
            self.builder.set_origin(function.insts[phi].get_origin());
            let edges = function.get_operands(phi).iter().zip(&blocks);
            let values: SmallVec<[_; 4]> =
                edges.filter_map(|(&value, &block)| Some((block?, self.get_phi_values(value)))).collect();
            let ty = function.insts[phi].ty;
            let count = if self.is_native_vector(ty) { 1 } else { self.count_scalars(ty) as usize };
            let mut components = Components::new();
            for component in 0..count {
                let mut incoming: SmallVec<[Value; 8]> =
                    values.iter().flat_map(|(block, values)| [values[component], (*block).into()]).collect();
                let first = incoming.first().copied().unwrap_or_else(|| self.builder.get_undef());
                let ty = self.get_phi_type(phi, first)?;
                false_edges
                    .iter()
                    .for_each(|&block| incoming.extend([self.builder.module.get_null_value(ty), block.into()]));
                components.push(self.builder.emit_phi(ty, &incoming));
            }
            self.results[phi] = self.append_scalars(&components);
        }
        self.unpack_vector_phis(marker_index);
        Ok(())
    }

    fn lower_continuing(&mut self, marker_index: usize) -> Result<bool> {
        let Some(loop_state) = self.control_flow.region_stack.last().and_then(|region| region.loop_state.as_ref())
        else {
            return Ok(false);
        };
        let false_edges = loop_state.false_edges.clone();
        let is_reachable = self.builder.enter_block(loop_state.continuing);
        if is_reachable {
            self.lower_merge_phis(marker_index, &false_edges)?;
        }
        Ok(is_reachable)
    }

    fn lower_repeat(&mut self, index: usize, condition: ir::Value) -> bool {
        let mut condition = self.get_first_component(condition);
        let needs_false_exit = self.builder.get_constant_bits(condition) == Some(1) && self.has_folded_all_exits();
        if needs_false_exit {
            // The validator rejects a loop without an exit, even if the loop never executes.
            condition = self.emit_opaque_true();
        }
        let latch = self.builder.body.current();
        let Some(ActiveRegion { header_index, merge, loop_state: Some(loop_state), .. }) =
            self.control_flow.region_stack.last_mut()
        else {
            return false;
        };
        let header_index = *header_index;
        let merge = *merge;
        let preheader = loop_state.preheader;
        let header = loop_state.header;
        let bits = self.builder.get_constant_bits(condition);
        loop_state.has_exit |= bits != Some(1);
        if needs_false_exit {
            loop_state.false_exit = Some(latch);
        } else if bits != Some(1) {
            self.control_flow.edges.insert(index, latch);
        }
        let branch = match bits {
            Some(0) => {
                self.builder.emit_branch(merge);
                return false;
            }
            Some(_) => self.builder.emit_branch(header),
            None => self.builder.emit_conditional_branch(condition, header, merge),
        };
        if self.function.insts[header_index].flags.contains(Flags::DONT_UNROLL) {
            self.builder.disable_unrolling(branch);
        }
        for phi in self.function.get_phi_range(header_index) {
            let view::LoopPhi { initial, next } = view::LoopPhi::new(self.function.get_operands(phi));
            let initial = self.get_phi_values(initial);
            let next = self.get_phi_values(next);
            for (component, value) in self.get_phi_values(ir::Value::from_inst(phi)).into_iter().enumerate() {
                self.builder
                    .body
                    .set_operands(value, &[initial[component], preheader.into(), next[component], latch.into()]);
            }
        }
        false
    }

    /// Whether the innermost region is a loop that has an exit in the source, but none after folding.
    fn has_folded_all_exits(&self) -> bool {
        self.control_flow.region_stack.last().is_some_and(|region| {
            region.loop_state.as_ref().is_some_and(|loop_state| !loop_state.has_exit)
                && !self.module.invalid_source_spans.contains(&self.function.insts[region.header_index].span)
        })
    }

    fn lower_region_end(&mut self, marker_index: usize) -> Result<bool> {
        let Some(region) = self.control_flow.region_stack.pop() else { return Ok(false) };
        let span = self.function.insts[region.header_index].span;
        ensure!(
            region.loop_state.as_ref().is_none_or(|loop_state| loop_state.has_exit),
            span,
            "loop has no exit; infinite loops are not allowed in DXIL"
        );
        let is_reachable = self.builder.close_region();
        if is_reachable {
            let false_exit = region.loop_state.and_then(|loop_state| loop_state.false_exit);
            self.lower_merge_phis(marker_index, false_exit.as_slice())?;
        }
        Ok(is_reachable)
    }

    /// Translates a terminator.
    fn lower_terminator(&mut self, index: usize) -> Result<()> {
        let op = self.function.insts[index].op;
        let operands = self.function.get_operands(index);
        let is_jump = matches!(op, Op::Exit | Op::Continue);
        let target = if is_jump {
            let view::Branch { header } = view::Branch::new(operands);
            self.control_flow.region_stack.iter().rposition(|region| region.header_index == header)
        } else {
            None
        };
        let first_exited_depth = target.map_or(0, |target| target + usize::from(op == Op::Continue));
        let has_wave_ops = self
            .control_flow
            .region_stack
            .last()
            .is_some_and(|region| region.initial_wave_op_count != self.control_flow.wave_op_count);
        let mut innermost_loop = None;
        for (depth, region) in self.control_flow.region_stack.iter_mut().enumerate().skip(first_exited_depth) {
            if let Some(loop_state) = &mut region.loop_state {
                loop_state.has_exit = true;
                innermost_loop = Some(depth);
            }
        }
        if let Some(depth) = innermost_loop
            && has_wave_ops
            && op != Op::Unreachable
        {
            self.add_false_continue_edge(depth);
        }
        match target.map(|target| &self.control_flow.region_stack[target]) {
            Some(region) => {
                let continuing = match &region.loop_state {
                    Some(loop_state) if op == Op::Continue => Some(loop_state.continuing),
                    _ => None,
                };
                self.control_flow.edges.insert(index, self.builder.body.current());
                self.builder.emit_branch(continuing.unwrap_or(region.merge));
            }
            None if op == Op::Return => self.lower_return(view::Return::new(operands).value)?,
            // The opaque exit of a loop leads here. The validator allows `unreachable` only after a terminating call.
            None if self.function.insts[..index].last().is_some_and(|inst| inst.op == Op::End) => {
                self.emit_null_return()
            }
            None => _ = self.builder.emit_terminator(llvm::Op::Unreachable, &[]),
        }
        Ok(())
    }

    /// Emits a true condition that the driver does not fold.
    fn emit_opaque_true(&mut self) -> Value {
        let module = &mut self.builder.module;
        let variable = *self.writer.break_condition.get_or_insert_with(|| {
            let ty = module.types.get_array_type(Types::I32, 1);
            let id = module.add_global("dx.break.cond", ty, 0);
            let zeros = module.get_null_value(ty);
            let global = &mut module.globals[id];
            (global.initializer, global.linkage, global.is_constant) = (Some(zeros), Linkage::Internal, true);
            id.into()
        });
        let zero = self.builder.get_i32(0);
        let pointer = self.builder.emit_element_pointer(Types::I32, &[variable, zero, zero]);
        let loaded = self.builder.emit_load(Reuse::Always, pointer);
        self.builder.emit_op(Op::Eq, Scalar::U32, &[loaded, zero])
    }

    /// Adds a never-taken edge from the current block to the continue block of the loop at `depth`, on a condition that
    /// is opaque to the driver. A driver treats a block that always exits a loop as outside the loop, and would execute
    /// its wave operations only after all lanes have exited.
    fn add_false_continue_edge(&mut self, depth: usize) {
        let is_exiting = self.emit_opaque_true();
        let current = self.builder.body.current();
        let next = self.builder.add_block();
        if let Some(loop_state) = &mut self.control_flow.region_stack[depth].loop_state {
            loop_state.false_edges.push(current);
            self.builder.emit_conditional_branch(is_exiting, next, loop_state.continuing);
            self.builder.enter_block(next);
        }
    }
}
