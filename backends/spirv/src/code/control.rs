//! Structured control flow.
//!
//! A SPIR-V branch can exit only the innermost loop or switch, whereas the IR can exit any enclosing region. A
//! multi-level exit branches to each intermediate merge block, where a flag selects the next branch and phis forward
//! its values. A block or `if` that is exited from a nested region is wrapped in a single-case switch.

use crate::binary::{Id, Words};
use crate::code::FunctionContext;
use crate::module_writer::{ModuleWriter, encode_literal, get_component_type};
use hlslc_ir::{Flags, Function, Inst, Op, Type, Value, view};
use hlslc_support::Result;
use rspirv::spirv::{LoopControl, NonsemanticShaderDebuginfo100Op as Info, Op as Spv, SelectionControl};

const MAX_CASES: usize = 16_383;

/// A control-flow edge whose destination is a region marker.
struct Edge {
    from: Id,
    /// The header of the region that the edge exits or continues. `marker` is that region's `End` or `Continuing`.
    region_start: usize,
    marker: usize,
    /// The incoming value for each phi after `marker`.
    values: Words,
}

/// Identifies a block of a region by its nesting depth and the index of its start marker.
#[derive(Clone, Copy)]
pub struct BlockScope(usize, usize);

#[derive(Default)]
struct Region {
    region_start: usize,
    /// The index of the marker that starts the current block.
    block_marker: usize,
    /// Whether this is a block region that is exited only at its end, and so needs no branch.
    is_transparent: bool,
    is_loop: bool,
    /// Whether a branch inside any number of nested `if`s may target `merge`.
    is_breakable: bool,
    merge: Id,
    /// The unreachable merge block of an `if` that is wrapped in a switch.
    inner_merge: Option<Id>,
    /// The label of the next block or of the continue target; zero for an empty block.
    next_label: Id,
    header: Id,
    /// Word offsets of the loop header's phi operands, which are patched with the back-edge values.
    back_edges: Words,
    is_continuing: bool,
    exits: Vec<Edge>,
    continues: Vec<Edge>,
}

#[derive(Default)]
pub struct ControlFlow {
    regions: Vec<Region>,
    /// Per jump instruction: its target marker, and its index among that marker's incoming edges.
    edges: Vec<(u32, u32)>,
    /// Per region header: whether the region is exited from a nested region.
    has_nested_exit: Vec<bool>,
    /// The current block, or zero after a terminator.
    block: Id,
}

impl ControlFlow {
    pub fn new(function: &Function, first_block: Id) -> Self {
        let mut edges = vec![(0, 0); function.insts.len()];
        let mut has_nested_exit = vec![false; function.insts.len()];
        let mut region_stack = Vec::new();
        for (index, inst) in function.insts.iter().enumerate() {
            match inst.op {
                Op::If | Op::Switch | Op::Block | Op::Loop => region_stack.push(index),
                Op::Exit => {
                    let region_start = view::Branch::new(function.get_operands(index)).header;
                    has_nested_exit[region_start] |= region_stack.last() != Some(&region_start);
                }
                Op::End | Op::Continuing => {
                    for (edge_index, edge) in (0..).zip(function.get_operands(index)) {
                        edges[edge.index()] = (index as u32, edge_index);
                    }
                    region_stack.truncate(region_stack.len() - usize::from(inst.op == Op::End));
                }
                _ => {}
            }
        }
        Self { regions: Vec::new(), edges, has_nested_exit, block: first_block }
    }

    pub fn get_current_scope(&self) -> BlockScope {
        BlockScope(self.regions.len(), self.regions.last().map_or(0, |region| region.block_marker))
    }

    /// Whether values defined in the given scope dominate the current position.
    pub fn is_scope_active(&self, BlockScope(depth, marker): BlockScope) -> bool {
        depth == 0 || self.regions.get(depth - 1).is_some_and(|region| region.block_marker == marker)
    }
}

impl ModuleWriter<'_> {
    fn check_case_count(&self, count: usize) -> Result<()> {
        if count > MAX_CASES {
            return Err(self.make_error(format!("switch exceeds the SPIR-V limit of {MAX_CASES} cases, found {count}")));
        }
        Ok(())
    }
}

impl FunctionContext<'_, '_> {
    pub(super) fn emit_control_flow(&mut self, inst: &Inst, operands: &[Value]) -> Result<()> {
        let inst_index = self.inst_index;
        match inst.op {
            Op::If => self.begin_if(view::Condition::new(operands).condition, inst.flags)?,
            Op::Switch => self.begin_switch(view::Switch::new(operands).selector, inst.flags)?,
            Op::Block => {
                let region = self.begin_region();
                self.flow.regions.push(Region { is_transparent: !region.is_breakable, ..region });
            }
            Op::Loop => self.begin_loop(inst.flags)?,
            Op::Else | Op::Case => {
                let label = self.get_innermost_region().next_label;
                self.get_innermost_region().next_label += 1;
                if label != 0 {
                    self.emit_label(label);
                }
            }
            Op::Continuing => {
                let region = self.get_innermost_region();
                region.is_continuing = true;
                let label = region.next_label;
                let edges = std::mem::take(&mut region.continues);
                self.emit_label(label);
                self.emit_merge(&edges)?;
            }
            Op::Repeat => self.emit_back_edge(view::Condition::new(operands).condition)?,
            Op::End => self.end_region()?,
            // The header already emitted the branch for a block that contains only a jump.
            Op::Exit | Op::Continue | Op::DebugValue if self.flow.block == 0 => {}
            Op::Exit | Op::Continue => {
                let edge = self.build_edge(inst_index, view::Branch::new(operands).header)?;
                match self.get_innermost_region() {
                    region if region.is_transparent && region.region_start == edge.region_start => {
                        region.exits.push(edge)
                    }
                    _ => self.emit_jump(edge),
                }
            }
            Op::Return => {
                self.end_interlock();

                let value = view::Return::new(operands).value.map(|value| self.get_value_id(value)).transpose()?;
                self.emit_terminator(if value.is_some() { Spv::ReturnValue } else { Spv::Return }, value.as_slice());
            }
            Op::Unreachable => self.emit_terminator(Spv::Unreachable, &[]),
            Op::DebugValue if self.options.debug.vulkan => {
                let view::DebugValue { variable, value, .. } = view::DebugValue::new(operands);
                if self.has_id(value) {
                    let value = self.get_value_id(value)?;
                    self.emit_debug_variable(Info::DebugValue, variable, value);
                }
            }
            _ => {}
        }
        if matches!(inst.op, Op::If | Op::Else | Op::Case | Op::Block | Op::Loop | Op::Continuing) {
            self.get_innermost_region().block_marker = inst_index;
        }
        Ok(())
    }

    fn get_innermost_region(&mut self) -> &mut Region {
        self.flow.regions.last_mut().expect("a region marker must be inside a region")
    }

    pub fn is_in_block(&self) -> bool {
        self.flow.block != 0
    }

    pub(super) fn is_in_continuing(&self) -> bool {
        self.flow.regions.iter().any(|region| region.is_continuing)
    }

    fn emit_label(&mut self, label: Id) {
        self.emit_void_op(Spv::Label, &[label]);
        self.flow.block = label;
        self.writer.debug.reset_location();
    }

    fn emit_terminator(&mut self, op: Spv, operands: &[u32]) {
        self.emit_void_op(op, operands);
        self.flow.block = 0;
    }

    /// Emits a terminator that ends the invocation inside a block. Subsequent code goes into an unreachable block.
    pub(super) fn end_invocation(&mut self, op: Spv, operands: &[u32]) -> Id {
        self.emit_terminator(op, operands);
        let label = self.writer.binary.allocate_id();
        self.emit_label(label);
        0
    }

    /// Emits an `if` without an `else`. `emit_body` returns whether it terminated its block.
    pub(super) fn emit_if_then(
        &mut self,
        condition: Id,
        emit_body: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let then = self.writer.binary.allocate_id();
        let merge = self.writer.binary.allocate_id();
        self.emit_void_op(Spv::SelectionMerge, &[merge, 0]);
        self.emit_terminator(Spv::BranchConditional, &[condition, then, merge]);
        self.emit_label(then);
        if !emit_body(self)? {
            self.emit_terminator(Spv::Branch, &[merge]);
        }
        self.emit_label(merge);
        Ok(())
    }

    /// Emits a switch with the cases `0..count` and a phi of their results. Any other `selector` value yields zero.
    pub(super) fn emit_indexed_switch(
        &mut self,
        selector: Id,
        count: u32,
        ty: Option<Type>,
        mut emit_case: impl FnMut(&mut Self, u32) -> Result<Id>,
    ) -> Result<Id> {
        self.writer.check_case_count(count as usize)?;
        let merge = self.writer.binary.allocate_id();
        let labels = (0..count).map(|_| self.writer.binary.allocate_id()).collect::<Words>();
        let cases = (0..).zip(&labels).flat_map(|(number, &label)| [number, label]);
        let mut zero = 0;
        if let Some(ty) = ty {
            let ty = self.writer.get_type_id(ty)?;
            zero = self.writer.binary.intern_constant(Spv::ConstantNull, ty, &[]);
        }
        let mut results = Words::from_slice(&[zero, self.flow.block]);
        self.emit_void_op(Spv::SelectionMerge, &[merge, 0]);
        self.emit_terminator(Spv::Switch, &[selector, merge].into_iter().chain(cases).collect::<Words>());
        for (number, label) in (0..).zip(labels) {
            self.writer.check_id_limit()?;
            self.emit_label(label);
            results.extend([emit_case(self, number)?, self.flow.block]);
            self.emit_terminator(Spv::Branch, &[merge]);
        }
        self.emit_label(merge);
        match ty {
            Some(ty) => self.emit_op(Spv::Phi, ty, &results),
            None => Ok(0),
        }
    }

    /// Begins a block or `if` region, wrapping it in a switch if it has a nested exit.
    fn begin_region(&mut self) -> Region {
        let region_start = self.inst_index;
        let merge = self.writer.binary.allocate_id();
        let is_breakable = self.flow.has_nested_exit[region_start];
        if is_breakable {
            let zero = self.writer.get_u32_constant(0);
            let only_case = self.writer.binary.allocate_id();
            self.emit_void_op(Spv::SelectionMerge, &[merge, 0]);
            self.emit_terminator(Spv::Switch, &[zero, only_case]);
            self.emit_label(only_case);
        }
        Region { region_start, merge, is_breakable, ..Region::default() }
    }

    fn begin_if(&mut self, condition: Value, flags: Flags) -> Result<()> {
        let function = self.function;
        let inst_index = self.inst_index;
        let condition = self.get_value_id(condition)?;
        let mut region = self.begin_region();
        if region.is_breakable {
            region.inner_merge = Some(self.writer.binary.allocate_id());
        }
        let selection_merge = region.inner_merge.unwrap_or(region.merge);
        self.flow.regions.push(region);

        // The header branches directly to the target of a jump-only block. It does so for both blocks only if exactly
        // one targets the merge block.
        let mut targets = [0; 2];
        let mut labels = [0; 2];
        for (side, start) in [inst_index + 1, function.find_block_end(inst_index + 1) + 1].into_iter().enumerate() {
            let first = start + function.insts[start..].iter().take_while(|inst| inst.op == Op::DebugValue).count();
            if matches!(function.insts[first].op, Op::Exit | Op::Continue) {
                let edge = self.build_edge(first, view::Branch::new(function.get_operands(first)).header)?;
                let (target, edges) = self.resolve_branch_target(&edge);
                if side == 0
                    || labels[0] != 0
                    || target != targets[0] && [target, targets[0]].contains(&selection_merge)
                {
                    edges.push(edge);
                    targets[side] = target;
                    continue;
                }
            }
            labels[side] = self.writer.binary.allocate_id();
            targets[side] = labels[side];
        }
        self.emit_void_op(Spv::SelectionMerge, &[selection_merge, get_selection_control(flags)]);
        self.emit_terminator(Spv::BranchConditional, &[condition, targets[0], targets[1]]);
        if labels[0] != 0 {
            self.emit_label(labels[0]);
        }
        self.get_innermost_region().next_label = labels[1];
        Ok(())
    }

    fn begin_switch(&mut self, selector: Value, flags: Flags) -> Result<()> {
        let function = self.function;
        let region_start = self.inst_index;
        let scalar = get_component_type(self.get_value_type(selector));
        let mut operands = vec![self.get_value_id(selector)?, 0];
        let merge = self.writer.binary.allocate_id();
        let mut case = region_start + 1;
        while function.insts[case].op == Op::Case {
            let label = self.writer.binary.allocate_id();
            if function.get_operands(case).contains(&Value::NONE) {
                operands[1] = label;
            } else {
                let numbers = function
                    .get_operands(case)
                    .iter()
                    .filter_map(|&case_value| self.module.constants.get_scalar_bits(case_value));
                operands.extend(numbers.flat_map(|bits| encode_literal(scalar, bits).into_iter().chain([label])));
            }
            case = function.find_block_end(case + 1);
        }
        self.writer.check_case_count((operands.len() - 2) / (encode_literal(scalar, 0).len() + 1))?;
        self.emit_void_op(Spv::SelectionMerge, &[merge, get_selection_control(flags)]);
        self.emit_terminator(Spv::Switch, &operands);
        let region = Region { region_start, merge, is_breakable: true, next_label: merge + 1, ..Region::default() };
        self.flow.regions.push(region);
        Ok(())
    }

    fn begin_loop(&mut self, flags: Flags) -> Result<()> {
        let function = self.function;
        let region_start = self.inst_index;
        let preheader = self.flow.block;
        let [header, first, next_label, merge] = [(); 4].map(|()| self.writer.binary.allocate_id());
        self.emit_terminator(Spv::Branch, &[header]);
        self.emit_label(header);
        let mut back_edges = Words::new();
        for phi in function.get_phi_range(region_start) {
            let initial = self.get_value_id(function.get_operands(phi)[0])?;
            self.results[phi] = self.emit_op(Spv::Phi, function.insts[phi].ty, &[initial, preheader, 0, 0])?;
            back_edges.push(self.code.words.len() as u32 - 2);
        }
        let mut control = LoopControl::empty();
        control.set(LoopControl::DONT_UNROLL, flags.contains(Flags::DONT_UNROLL));
        control.set(LoopControl::UNROLL, flags.contains(Flags::UNROLL) && control.is_empty());
        self.emit_void_op(Spv::LoopMerge, &[merge, next_label, control.bits()]);
        self.emit_terminator(Spv::Branch, &[first]);
        self.emit_label(first);
        let region = Region { region_start, merge, next_label, header, back_edges, ..Region::default() };
        self.flow.regions.push(Region { is_loop: true, is_breakable: true, ..region });
        Ok(())
    }

    fn emit_back_edge(&mut self, condition: Value) -> Result<()> {
        let function = self.function;
        let block = self.flow.block;
        let region = self.get_innermost_region();
        let region_start = region.region_start;
        let header = region.header;
        let merge = region.merge;
        for (phi, word_offset) in function.get_phi_range(region_start).zip(std::mem::take(&mut region.back_edges)) {
            let next = self.get_value_id(function.get_operands(phi)[1])?;
            self.code.words[word_offset as usize..][..2].copy_from_slice(&[next, block]);
        }
        if self.module.constants.get_scalar_bits(condition) == Some(1) {
            self.emit_terminator(Spv::Branch, &[header]);
            return Ok(());
        }
        let edge = self.build_edge(self.inst_index, region_start)?;
        let condition = self.get_value_id(condition)?;
        self.get_innermost_region().exits.push(edge);
        self.emit_terminator(Spv::BranchConditional, &[condition, header, merge]);
        Ok(())
    }

    /// Builds the edge from the current block for the instruction at index `jump`.
    fn build_edge(&mut self, jump: usize, region_start: usize) -> Result<Edge> {
        let function = self.function;
        let (marker, edge_index) = self.flow.edges[jump];
        let phis = function.get_phi_range(marker as usize);
        let values = phis
            .map(|phi| self.get_value_id(function.get_operands(phi)[edge_index as usize]))
            .collect::<Result<_>>()?;
        Ok(Edge { from: self.flow.block, region_start, marker: marker as usize, values })
    }

    fn emit_jump(&mut self, edge: Edge) {
        let (label, edges) = self.resolve_branch_target(&edge);
        edges.push(edge);
        self.emit_terminator(Spv::Branch, &[label]);
    }

    /// Returns the outermost block that a single SPIR-V branch can target for `edge`, and that block's incoming edges.
    fn resolve_branch_target(&mut self, edge: &Edge) -> (Id, &mut Vec<Edge>) {
        let is_continue = self.function.insts[edge.marker].op == Op::Continuing;
        let regions = &mut self.flow.regions;
        let target = regions.partition_point(|region| region.region_start < edge.region_start);
        let between = &regions[target + 1..];
        let inner_loop = between.iter().rposition(|region| region.is_loop);
        let inner_breakable = || between.iter().rposition(|region| region.is_breakable);
        let stop = match inner_loop {
            None if is_continue => None,

            None if !regions[target].is_loop => inner_breakable(),
            _ => inner_loop,
        };
        let region = &mut regions[stop.map_or(target, |stop| target + 1 + stop)];
        if is_continue && stop.is_none() {
            (region.next_label, &mut region.continues)
        } else {
            (region.merge, &mut region.exits)
        }
    }

    fn end_region(&mut self) -> Result<()> {
        let region = self.flow.regions.pop().expect("an `End` marker must have a matching region");
        if let Some(label) = region.inner_merge {
            self.emit_label(label);
            self.emit_terminator(Spv::Unreachable, &[]);
        }
        if !self.is_in_block() {
            self.emit_label(region.merge);
        }
        self.emit_merge(&region.exits)
    }

    /// Emits the phis of the current marker, and forwards the `edges` that target an outer marker.
    fn emit_merge(&mut self, edges: &[Edge]) -> Result<()> {
        let function = self.function;
        let marker = self.inst_index;
        for (phi, id) in function.get_phi_range(marker).zip(self.emit_phis(marker, edges)?) {
            self.results[phi] = id;
        }
        let mut outer_targets: Vec<_> =
            edges.iter().filter(|edge| edge.marker != marker).map(|edge| (edge.marker, edge.region_start)).collect();
        outer_targets.sort_unstable();
        outer_targets.dedup();
        let mut forwarded_edges = Vec::new();
        for (marker, region_start) in outer_targets {
            let flag = self.emit_phi(Type::BOOL, edges, |this, edge| {
                Ok(this.writer.get_splat_constant(Type::BOOL, (edge.marker == marker).into()))
            })?;
            let values = self.emit_phis(marker, edges)?;
            forwarded_edges.push((flag, Edge { from: 0, region_start, marker, values }));
        }
        for (flag, edge) in forwarded_edges {
            self.emit_if_then(flag, |this| {
                this.emit_jump(Edge { from: this.flow.block, ..edge });
                Ok(true)
            })?;
        }
        Ok(())
    }

    /// Emits the phis after `marker`. Their incoming value is undefined on edges that target another marker.
    fn emit_phis(&mut self, marker: usize, edges: &[Edge]) -> Result<Words> {
        let function = self.function;
        let mut ids = Words::new();
        for (phi_index, phi) in function.get_phi_range(marker).enumerate() {
            let ty = function.insts[phi].ty;
            ids.push(self.emit_phi(ty, edges, |this, edge| {
                if edge.marker == marker { Ok(edge.values[phi_index]) } else { Ok(this.writer.get_undef(ty)?) }
            })?);
        }
        Ok(ids)
    }

    fn emit_phi(&mut self, ty: Type, edges: &[Edge], get_value: impl Fn(&mut Self, &Edge) -> Result<Id>) -> Result<Id> {
        let mut operands = Words::new();
        for edge in edges {
            operands.extend([get_value(self, edge)?, edge.from]);
        }
        match operands.first() {
            None => Ok(self.writer.get_undef(ty)?),
            Some(&only) if operands.iter().step_by(2).all(|&value| value == only) => Ok(only),
            Some(_) => self.emit_op(Spv::Phi, ty, &operands),
        }
    }
}

fn get_selection_control(flags: Flags) -> u32 {
    let mut control = SelectionControl::empty();
    control.set(SelectionControl::DONT_FLATTEN, flags.contains(Flags::DONT_FLATTEN));
    control.set(SelectionControl::FLATTEN, flags.contains(Flags::FLATTEN) && control.is_empty());
    control.bits()
}
