//! The pass framework: copies the live instructions of a function through the builder, with hooks to replace
//! instructions.

mod nesting;

use super::liveness::Liveness;
use super::redundant_phis::find_redundant_phis;
use super::rotate_loops::LoopTest;
use super::schedule::Schedule;
use hlslc_ir::{Builder, Flags, Function, Module, Op, OptimizationFlags, Region, Type, Value, Values, Variable, view};
use hlslc_support::{Map, Result, ensure, limits};
use smallvec::SmallVec;

/// Hooks that customize how a [`Rewriter`] copies a function.
pub trait Pass: Sized {
    /// Returns the number of body copies for the loop at `header`, or `None` to keep the loop.
    fn get_unroll_count(&mut self, _rewriter: &mut Rewriter, _header: usize) -> Option<usize> {
        None
    }

    fn begin_function(&mut self, _rewriter: &mut Rewriter) {}

    /// Emits instructions before each return.
    fn prepare_return(&mut self, _rewriter: &mut Rewriter) {}

    /// Rewrites the non-control-flow instruction at `index` and returns its replacement value.
    fn rewrite_instruction(&mut self, rewriter: &mut Rewriter, index: usize) -> Result<Value> {
        Ok(rewriter.copy_instruction(index))
    }

    /// Appends to `assigned` the pass's variables that the loop at `header` assigns.
    fn collect_loop_variables(&mut self, _rewriter: &mut Rewriter, _header: usize, _assigned: &mut Vec<Variable>) {}

    /// Returns the type of the variable that represents `phi` on its incoming edges.
    fn get_phi_type(&self, rewriter: &mut Rewriter, phi: usize) -> Type {
        rewriter.source.insts[phi].ty
    }

    /// Assigns `value`, an operand of `phi`, to its `variable`.
    fn write_phi(&mut self, rewriter: &mut Rewriter, _phi: usize, variable: Variable, value: Value) {
        rewriter.builder.write_variable(variable, value);
    }

    /// Returns the value of `phi` from its `variable`.
    fn read_phi(&mut self, rewriter: &mut Rewriter, _phi: usize, variable: Variable) -> Value {
        rewriter.builder.read_variable(variable)
    }
}

/// The identity pass.
impl Pass for () {}

/// The branch target of the edges into an `End` or `Continuing`.
#[derive(Clone, Copy)]
enum Target {
    /// The end of the current block, because the region has no markers or is an `if`.
    Fallthrough,
    /// The instructions after the `End`, which are copied in place of its only edge.
    Successor,
    Exit(Region),
    Continue(Region),
}

pub struct Rewriter<'a> {
    pub builder: Builder<'a>,
    pub source: &'a Function,
    pub liveness: &'a Liveness,
    /// The exit test of each loop to rotate, by the index of the loop's header.
    pub rotated_loops: Map<usize, LoopTest>,
    pub schedule: Schedule,
    redundant_phis: Map<usize, Value>,
    values: Vec<Value>,
    /// For each edge, its target marker and its position in that marker's edge list.
    edges: Map<usize, (usize, usize)>,
    targets: Map<usize, Target>,
    /// The regions that absorb the rest of their block, each with the marker that they exit to.
    absorbing_regions: Map<usize, usize>,
    phi_variables: Map<usize, Variable>,
    step_count: usize,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        module: &'a mut Module,
        source: &'a Function,
        liveness: &'a Liveness,
        optimization_flags: OptimizationFlags,
    ) -> Self {
        let mut builder = Builder::with_capacity(module, source.signature.clone(), source.insts.len());
        builder.optimization_flags = optimization_flags;
        let values = vec![Value::NONE; source.insts.len()];
        Self {
            builder,
            source,
            liveness,
            values,
            schedule: Schedule::default(),
            rotated_loops: Map::default(),
            redundant_phis: find_redundant_phis(source, liveness),
            edges: Map::default(),
            targets: Map::default(),
            absorbing_regions: Map::default(),
            phi_variables: Map::default(),
            step_count: 0,
        }
    }

    pub fn run_pass(mut self, pass: &mut impl Pass) -> Result<Function> {
        pass.begin_function(&mut self);
        self.copy_block(pass, 0)?;
        Ok(self.builder.finish_function())
    }

    /// Maps `value` from the source function to the new function.
    #[inline]
    pub fn map_value(&self, value: Value) -> Value {
        if value.is_inst() { self.values[value.index()] } else { value }
    }

    /// Maps the operands of the source instruction at `index` to the new function.
    #[inline]
    pub fn map_operands(&self, index: usize) -> Values {
        let mut operands = Values::from_slice(self.source.get_operands(index));
        operands.iter_mut().for_each(|operand| *operand = self.map_value(*operand));
        operands
    }

    #[inline]
    pub fn copy_instruction(&mut self, index: usize) -> Value {
        let inst = self.source.insts[index];
        // Most instructions have one or two operands, which need no list.
        let operands: &[Value] = match *self.source.get_operands(index) {
            [operand] => &[self.map_value(operand)],
            [left, right] => &[self.map_value(left), self.map_value(right)],
            _ => &self.map_operands(index),
        };
        self.builder.emit_with_flags(inst.op, inst.flags, inst.ty, operands)
    }

    /// Copies instructions from `index` until the end of the block or until the code is unreachable.
    fn copy_block(&mut self, pass: &mut impl Pass, mut index: usize) -> Result<()> {
        let source = self.source;
        while self.builder.is_reachable() {
            let inst = &source.insts[index];
            let is_live = self.liveness.is_live(index) && !self.schedule.is_moved(index);
            self.copy_moved_instructions(pass, index)?;
            self.builder.set_origin(inst.get_origin());
            match inst.op {
                op if op.is_region_header() => {
                    if self.absorbs_successor(index) {
                        self.copy_absorbing_region(pass, index)?;
                        break;
                    }
                    if is_live {
                        self.copy_region(pass, index)?;
                    }
                    index = source.get_region_end(index);
                }
                Op::Exit | Op::Continue => self.copy_branch(pass, index)?,
                Op::Return => {
                    pass.prepare_return(self);
                    let value = view::Return::new(source.get_operands(index)).value;
                    self.builder.emit_return(value.map_or(Value::NONE, |value| self.map_value(value)));
                }
                Op::Unreachable => self.builder.emit_unreachable(),
                Op::Parameter => self.values[index] = Value::from_inst(index),
                Op::DebugValue => self.copy_debug_value(pass, index)?,
                Op::Phi | Op::Nop => {}
                _ if !is_live && inst.op != Op::Repeat => {}
                Op::Repeat => break,
                _ => self.values[index] = pass.rewrite_instruction(self, index)?,
            }
            if matches!(inst.op, Op::Exit | Op::Continue) {
                break;
            }
            index += 1;
            self.step_count += 1;
        }
        let size = self.step_count.max(self.builder.function().insts.len());
        ensure!(
            size <= limits::MAX_INSTRUCTIONS,
            self.builder.span,
            "shader exceeds the limit of {} instructions after inlining and loop unrolling, found {size}",
            limits::MAX_INSTRUCTIONS
        );
        Ok(())
    }

    /// Copies the instructions that the schedule moves before `anchor`.
    #[inline]
    fn copy_moved_instructions(&mut self, pass: &mut impl Pass, anchor: usize) -> Result<()> {
        if !self.schedule.is_anchor(anchor) {
            return Ok(());
        }
        for index in self.schedule.get_moved_before(anchor) {
            self.builder.set_origin(self.source.insts[index as usize].get_origin());
            self.values[index as usize] = pass.rewrite_instruction(self, index as usize)?;
        }
        self.builder.set_origin(self.source.insts[anchor].get_origin());
        Ok(())
    }

    fn copy_debug_value(&mut self, pass: &mut impl Pass, index: usize) -> Result<()> {
        let value = view::DebugValue::new(self.source.get_operands(index)).value;
        if !value.is_inst() || self.liveness.is_live(value.index()) && !self.map_value(value).is_none() {
            pass.rewrite_instruction(self, index)?;
        }
        Ok(())
    }

    /// Returns the live, non-redundant phis after `marker`.
    fn collect_live_phis(&self, marker: usize) -> SmallVec<[usize; 16]> {
        let is_needed = |phi: &usize| self.liveness.is_live(*phi) && !self.redundant_phis.contains_key(phi);
        self.source.get_phi_range(marker).filter(is_needed).collect()
    }

    /// Declares a variable for each live phi after `marker`. Must be called before the region is opened.
    fn prepare_merge(&mut self, pass: &impl Pass, marker: usize) {
        for phi in self.collect_live_phis(marker) {
            let ty = pass.get_phi_type(self, phi);
            let variable = self.builder.declare_variable(ty);
            self.phi_variables.insert(phi, variable);
        }
        if self.source.insts[marker].op != Op::Loop {
            let edges = self.source.get_operands(marker).iter().enumerate();
            self.edges.extend(edges.map(|(position, edge)| (edge.index(), (marker, position))));
        }
    }

    fn write_phi_variables(&mut self, pass: &mut impl Pass, marker: usize, position: usize) {
        if !self.builder.is_reachable() {
            return;
        }
        for phi in self.collect_live_phis(marker) {
            let value = self.map_value(self.source.get_operands(phi)[position]);
            let variable = self.phi_variables[&phi];
            pass.write_phi(self, phi, variable, value);
        }
    }

    fn read_phi_variables(&mut self, pass: &mut impl Pass, marker: usize) {
        for phi in self.collect_live_phis(marker) {
            let variable = self.phi_variables[&phi];
            self.values[phi] = pass.read_phi(self, phi, variable);
        }
        for phi in self.source.get_phi_range(marker) {
            if let Some(&value) = self.redundant_phis.get(&phi) {
                self.values[phi] = self.map_value(value);
            }
        }
    }

    fn copy_branch(&mut self, pass: &mut impl Pass, edge: usize) -> Result<()> {
        let (marker, position) = self.edges[&edge];
        let target = self.targets[&marker];
        if let Target::Successor = target {
            return self.copy_successor(pass, marker);
        }
        self.write_phi_variables(pass, marker, position);
        match target {
            Target::Fallthrough | Target::Successor => {}
            Target::Exit(region) => self.builder.exit_region(region),
            Target::Continue(region) => self.builder.continue_loop(region),
        }
        Ok(())
    }

    fn copy_if(&mut self, pass: &mut impl Pass, header: usize) -> Result<()> {
        let source = self.source;
        self.builder.begin_if(self.map_value(source.get_condition(header)), source.insts[header].flags);
        self.copy_block(pass, header + 1)?;
        self.builder.begin_else();
        self.copy_block(pass, source.find_block_end(header + 1) + 1)?;
        self.end_region(source.get_region_end(header));
        Ok(())
    }

    fn copy_region(&mut self, pass: &mut impl Pass, header: usize) -> Result<()> {
        let source = self.source;
        let end = self.source.get_region_end(header);
        self.prepare_merge(pass, end);
        match source.insts[header].op {
            Op::If => {
                self.targets.insert(end, Target::Fallthrough);
                self.copy_if(pass, header)?;
            }
            Op::Switch => self.copy_switch(pass, header, end)?,
            Op::Loop => self.copy_loop(pass, header, end)?,
            _ => self.copy_as_block_region(pass, header + 1, end)?,
        }
        self.read_phi_variables(pass, end);
        Ok(())
    }

    fn end_region(&mut self, end: usize) {
        self.builder.set_origin(self.source.insts[end].get_origin());
        self.builder.end_region();
    }

    /// Copies the block starting at `first` as a `Block` region whose exits are the edges into `merge`.
    fn copy_as_block_region(&mut self, pass: &mut impl Pass, first: usize, merge: usize) -> Result<()> {
        if self.nest_early_exits(first, merge) {
            self.targets.insert(merge, Target::Fallthrough);
            return self.copy_block(pass, first);
        }
        let region = self.builder.begin_block();
        self.targets.insert(merge, Target::Exit(region));
        self.copy_block(pass, first)?;
        self.end_region(merge);
        Ok(())
    }

    /// Returns the marker and the labels of each case of the switch at `header` that `selector` can select.
    fn collect_reachable_cases(&self, header: usize, selector: Value) -> Vec<(usize, Values)> {
        let scalar = self.builder.get_type(selector).get_component_type();
        let range = self.builder.compute_conditional_range(selector);
        let constants = &self.builder.module.constants;
        let mut cases = Vec::new();
        let mut label_count = 0;
        for case in self.source.iter_cases(header) {
            let mut labels = Values::from_slice(self.source.get_operands(case));
            labels.retain(|label| constants.get_scalar_bits(*label).is_none_or(|bits| range.contains(scalar, bits)));
            label_count += labels.iter().filter(|label| !label.is_none()).count();
            if !labels.is_empty() {
                cases.push((case, labels));
            }
        }
        // If the labels cover the range, the default is unreachable, and the last case with a label replaces it.
        if label_count > 0 && label_count as i128 >= range.count_values() {
            cases.retain(|(_, labels)| labels[..] != [Value::NONE]);
            if !cases.iter().any(|(_, labels)| labels.contains(&Value::NONE))
                && let Some((_, labels)) = cases.last_mut()
            {
                *labels = Values::from_slice(&[Value::NONE]);
            }
        }
        cases
    }

    fn copy_switch(&mut self, pass: &mut impl Pass, header: usize, end: usize) -> Result<()> {
        let source = self.source;
        let selector = self.map_value(view::Switch::new(source.get_operands(header)).selector);
        let cases = self.collect_reachable_cases(header, selector);
        if let [(case, _)] = cases[..] {
            return self.copy_as_block_region(pass, case + 1, end);
        }
        if self.try_nest_cases(pass, header)? {
            return Ok(());
        }
        let region = self.builder.begin_switch(selector, source.insts[header].flags);
        self.targets.insert(end, Target::Exit(region));
        for (case, labels) in cases {
            self.builder.set_origin(source.insts[case].get_origin());
            self.builder.begin_case(&labels);
            self.copy_block(pass, case + 1)?;
        }
        self.end_region(end);
        Ok(())
    }

    fn copy_loop(&mut self, pass: &mut impl Pass, header: usize, end: usize) -> Result<()> {
        let source = self.source;
        let continuing = source.find_block_end(header + 1);
        self.prepare_merge(pass, header);
        self.write_phi_variables(pass, header, 0);
        let never_repeats = source.get_operands(continuing).is_empty()
            || self.builder.module.constants.is_zero(source.get_condition(end - 1));
        let trip_count = if never_repeats { Some(1) } else { pass.get_unroll_count(self, header) };
        if let Some(trip_count) = trip_count {
            return self.unroll_loop(pass, header, trip_count);
        }
        let Some(&test) = self.rotated_loops.get(&header) else { return self.emit_loop(pass, header, None) };
        let is_entered = self.emit_rotated_test(pass, header, test)?;
        self.builder.begin_if(is_entered, Flags::empty());
        if self.builder.is_reachable() {
            self.builder.set_origin(source.insts[header].get_origin());
            self.emit_loop(pass, header, Some(test))?;
        }
        self.end_region(end);
        Ok(())
    }

    /// Copies the loop at `header` as a loop, and moves `rotated_test` from its top to its latch.
    fn emit_loop(&mut self, pass: &mut impl Pass, header: usize, rotated_test: Option<LoopTest>) -> Result<()> {
        let source = self.source;
        let continuing = source.find_block_end(header + 1);
        let end = source.get_region_end(header);
        self.prepare_merge(pass, continuing);
        let mut assigned: Vec<Variable> =
            self.collect_live_phis(header).iter().map(|phi| self.phi_variables[phi]).collect();
        pass.collect_loop_variables(self, header, &mut assigned);
        let count = view::Loop::new(source.get_operands(header)).unroll_count;
        let region = self.builder.begin_loop(&assigned, source.insts[header].flags, count);
        self.targets.extend([(end, Target::Exit(region)), (continuing, Target::Continue(region))]);
        if let Some(test) = rotated_test {
            // The body may use values that the test computes. The other copied instructions are dead.
            self.copy_loop_test(pass, header, test)?;
            self.copy_block(pass, source.get_region_end(test.branch) + 1)?;
        } else {
            self.read_phi_variables(pass, header);
            self.copy_block(pass, header + 1)?;
        }
        self.builder.begin_continuing();
        let mut condition = self.copy_continuing_block(pass, header, continuing)?;
        if let Some(test) = rotated_test
            && self.builder.is_reachable()
        {
            condition = self.emit_rotated_test(pass, header, test)?;
        }
        self.builder.end_loop(condition);
        Ok(())
    }

    /// Copies the instructions from the loop `header` to its exit `test` for the current values of the header phis.
    fn copy_loop_test(&mut self, pass: &mut impl Pass, header: usize, test: LoopTest) -> Result<()> {
        self.read_phi_variables(pass, header);
        for index in self.source.get_phi_range(header).end..test.branch {
            self.copy_moved_instructions(pass, index)?;
            self.builder.set_origin(self.source.insts[index].get_origin());
            if self.source.insts[index].op == Op::DebugValue {
                self.copy_debug_value(pass, index)?;
            } else if self.liveness.is_live(index) {
                self.values[index] = pass.rewrite_instruction(self, index)?;
            }
        }
        Ok(())
    }

    /// Evaluates the exit `test` of a rotated loop and assigns the loop's results. Returns the condition under which
    /// the next iteration runs.
    fn emit_rotated_test(&mut self, pass: &mut impl Pass, header: usize, test: LoopTest) -> Result<Value> {
        self.copy_loop_test(pass, header, test)?;
        let (end, position) = self.edges[&test.exit];
        self.write_phi_variables(pass, end, position);
        self.builder.set_origin(self.source.insts[test.branch].get_origin());
        let condition = self.map_value(self.source.get_condition(test.branch));
        Ok(if test.exits_if_true { self.builder.emit_unary(Op::Not, condition) } else { condition })
    }

    /// Copies the continuing block of the loop at `header`, and returns the back edge condition.
    fn copy_continuing_block(&mut self, pass: &mut impl Pass, header: usize, continuing: usize) -> Result<Value> {
        let repeat = self.source.get_region_end(header) - 1;
        self.read_phi_variables(pass, continuing);
        self.copy_block(pass, continuing + 1)?;
        if !self.builder.is_reachable() {
            return Ok(self.builder.make_bool(true));
        }
        self.write_phi_variables(pass, header, 1);
        if let Some(&(end, position)) = self.edges.get(&repeat) {
            self.write_phi_variables(pass, end, position);
        }
        Ok(self.map_value(self.source.get_condition(repeat)))
    }

    /// Unrolls the loop at `header`, which must exit within `trip_count` iterations.
    fn unroll_loop(&mut self, pass: &mut impl Pass, header: usize, trip_count: usize) -> Result<()> {
        let continuing = self.source.find_block_end(header + 1);
        let end = self.source.get_region_end(header);
        let outer_block = self.builder.begin_block();
        self.targets.insert(end, Target::Exit(outer_block));
        for _ in 0..trip_count {
            if !self.builder.is_reachable() {
                break;
            }
            self.read_phi_variables(pass, header);
            // Fresh variables per iteration keep the loop's variables out of the merge at the end of the iteration.
            self.prepare_merge(pass, header);
            self.prepare_merge(pass, continuing);
            self.copy_as_block_region(pass, header + 1, continuing)?;
            let should_repeat = self.copy_continuing_block(pass, header, continuing)?;
            self.builder.begin_if(should_repeat, Flags::empty());
            self.builder.begin_else();
            self.builder.exit_region(outer_block);
            self.builder.end_region();
        }
        self.builder.emit_unreachable();
        self.end_region(end);
        Ok(())
    }
}
